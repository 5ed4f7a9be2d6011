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

# The legend's names for the suspects, the rows that they were compared with, and the rest.
ROLES = "these rows", "comparable rows", "other rows"


class Scatter(NamedTuple):
    """A sample of rows to plot: their suspect column, and maybe the one that it is set against."""

    suspect: Column
    against: Column | None
    roles: np.ndarray  # Each row's entry of `ROLES`. The suspects come first, by strength.
    usual: np.ndarray  # The ends of each suspect's usual range, or NaN, with shape (2, suspects).
    is_series: bool
    caption: str = ""


class Bars(NamedTuple):
    """The number of rows at each level, for a category that is rare or a value that is missing."""

    label: Hashable
    names: list[str]
    rows: list[int]
    is_suspect: list[bool]
    counted: str  # Which rows the bars count, in words.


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
    picture: Scatter | Bars | None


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
