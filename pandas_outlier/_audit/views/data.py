"""The data from which a report's summary, page, pictures and workbook are made."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._audit.issues.severity import Severity, Verdict
from pandas_outlier._engine.options import LookFor
from pandas_outlier._explain.triage import Triage
from pandas_outlier._rules.views.data import RuleData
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
    counted: str  # Which rows the bars count, in words.


@dataclass(frozen=True)
class Listing:
    """For text and laws, which no plot shows: some wrong values, and what they should be."""

    header: list[str]
    lines: list[list[str]]


@dataclass(frozen=True, kw_only=True)
class IssueData:
    """A line of `Report.issues`."""

    key: str
    column: Hashable
    cause: str | None
    severity: Severity = "doubt"
    positions: list[int]  # In the frame.
    low: float = math.nan
    high: float = math.nan
    evidence: float = math.nan  # As in `find`: -log10 of a probability.
    title: str
    text: str
    shown: Sequence[int] = ()  # The positions of the columns that a user's check names.
    repeats: bool = False  # Whether its rows may be dropped.


@dataclass(frozen=True, kw_only=True)
class FixData:
    """A line of `Report.fixes`."""

    key: str
    column: Hashable
    cause: str | None
    cells: int
    fix: str
    found: Any
    suggested: Any
    witness: str | None  # With one, the fix is likely.
    sure: bool = False  # Whether `repair` applies it by default.


class RowData(NamedTuple):
    """What a report says about one row. Columns are given by their position in the frame."""

    issue: str | None  # The title of its first issue, if it has a clear reason.
    sentences: list[str]
    suspects: set[int]  # The columns that have a clear reason.
    suggestions: dict[int, Any]  # The new value for each column that has a fix.


@dataclass(frozen=True)
class Section:
    """The rows of one issue on the page, or those without a clear reason."""

    issue: IssueData | None
    count: int
    positions: list[int]  # Of the first rows in the frame, the strongest first.
    rows: pd.DataFrame
    columns: list[int]  # Positions in the frame, the most telling first.
    sentences: dict[int, str]  # What this issue says of a row, by its position.
    picture: list[Panel] | Bars | Listing | None


@dataclass(frozen=True)
class ReportData:
    """Everything that the summary, the page and the workbook of a report show."""

    title: str | None
    look_for: LookFor | None  # None where rows were flagged.
    examined: int
    verdict: Verdict
    has_baseline: bool
    usually_wrong: float | None  # The share of a baseline's own rows, if the verdict turns on it.
    rows: dict[int, RowData]  # The rows that are reported on, by their position in the frame.
    values: pd.DataFrame  # Those rows of the frame, in the same order.
    columns: list[int]  # The positions of the columns that the page and the workbook may show.
    issues: list[IssueData]
    fixes: list[FixData]
    sections: list[Section]  # Of the first issues.
    misread: str | None  # How the file seems to have been misread.
    unexamined: list[Hashable]  # Those of these columns that were not examined.
    unreadable: list[Hashable]  # The columns that were not examined, and not ignored on purpose.
    table_level: int  # How many issues are about the table as a whole.
    left_out: int  # Findings that were accepted or within tolerance.
    rules: RuleData | None  # Only if they are good.
    triage: Triage  # The types of flagged rows. It is empty without flags.

    @property
    def suspect_rows(self) -> int:
        """The number of rows that have a clear reason."""
        return sum(bool(row.suspects) for row in self.rows.values())
