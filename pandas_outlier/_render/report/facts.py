"""The facts that a report's words and pictures are made from."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._options.reasons import LookFor
from pandas_outlier._render.rules.facts import RuleFacts
from pandas_outlier._table.column import Column


@dataclass(frozen=True)
class Panel:
    """A sample of the rows: along the suspect column, and maybe along what it is set against."""

    suspect: Column
    against: Column | None
    roles: np.ndarray  # "other", "comparable" or "suspect". Suspects come first, by strength.
    totals: dict[str, int]
    labels: list[Hashable]  # Of the suspects.
    usual: np.ndarray  # (2, suspects): the ends of the usual range, or NaN.
    is_series: bool = False
    caption: str = ""


@dataclass(frozen=True)
class Bars:
    """Rows by level, for a category that is rare or a value that is missing."""

    label: Hashable
    names: list[str]
    rows: list[int]
    is_suspect: list[bool]


@dataclass(frozen=True)
class Listing:
    """For text and laws, which no plot shows: some wrong values, and what they should be."""

    header: list[str]
    lines: list[list[str]]


@dataclass(frozen=True)
class PatternFacts:
    text: str
    is_clear: bool
    lines: list[int]  # Positions in the report's rows, the strongest first.
    columns: list[int]  # Positions in the frame, the most telling first.
    picture: list[Panel] | Bars | Listing | None
    example: int  # A typical one of its lines.
    gravity: float
    remedy: str
    is_overall: bool  # An overall finding tells of it already.


@dataclass(frozen=True)
class ReportFacts:
    title: str | None
    look_for: LookFor | None  # None where rows were flagged.
    examined: int
    rows: pd.DataFrame  # Those reported on, with all their columns.
    suspects: list[list[int]]  # For each of them, positions in the frame. Only clear ones.
    sentences: list[list[str]]
    strongest: list[int]  # All the rows, by their evidence.
    patterns: list[PatternFacts]
    unexamined: list[Hashable]  # Columns.
    rules: RuleFacts | None  # Only if they are good.
    unreadable: list[Hashable]  # Those of the unexamined columns that were not left out on purpose.
    overall: list[str]
    left_out: int  # Findings that were accepted or within tolerance.
    suggestions: list[dict[int, Any]]  # For each row, by position in the frame.

    @property
    def gravest_first(self) -> list[PatternFacts]:
        """Rows without a clear reason tell least, so they come last however many they are."""
        return sorted(self.patterns, key=lambda p: (not p.is_clear, not p.is_overall, -p.gravity))
