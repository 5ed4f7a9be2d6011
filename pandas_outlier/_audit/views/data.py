"""The data from which a report's summary, page, pictures and workbook are made."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._audit.issues.severity import Severity, Verdict
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.options import LookFor
from pandas_outlier._explain.triage import Triage
from pandas_outlier._rules.views.data import RuleData
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import Field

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


@dataclass(frozen=True, eq=False, kw_only=True)
class IssueData:
    """A line of `Report.issues`."""

    key: str
    column: Hashable
    cause: str | None
    severity: Severity = "doubt"
    positions: list[int]  # The positions of its rows in the frame.
    low: float = math.nan
    high: float = math.nan
    evidence: float = math.nan  # As in `find`: -log10 of a probability.
    title: str
    text: str
    findings: Sequence[Finding] = ()  # The engine's findings behind it, the strongest first.
    shown: Sequence[int] = ()  # The positions of the columns that a user's check names.
    repeats: bool = False  # Whether its rows may be dropped.

    @property
    def rows(self) -> int:
        return len(self.positions)


@dataclass(frozen=True, eq=False, kw_only=True)
class FixData:
    """A line of `Report.fixes`.

    It gives their suggested values to the cells that have its key as their `fix`. The last three
    fields say what else it does.
    """

    key: str
    column: Hashable
    cause: str | None
    cells: int
    fix: str
    found: Any = None
    suggested: Any = None
    witness: str | None = None
    sure: bool = False  # Whether `repair` applies it by default.
    strips: int | None = None  # The position of a column to strip of whitespace.
    converts: tuple[int, Field] | None = None  # A column to convert from text, and its format.
    drops: Sequence[int] = ()  # The positions of the rows to drop.

    @property
    def likely(self) -> bool:
        return self.witness is not None


class WrongCell(NamedTuple):
    """A line of `Report.cells`."""

    position: int  # The position of its row in the frame.
    column: int  # The position of its column.
    found: Any
    cause: str | None
    key: str  # The key of its line of `issues`.
    reason: str
    expected: float = math.nan
    fix: str | None = None  # The key of its line of `fixes`.
    suggested: Any = None
    repairable: bool = False


class ColumnData(NamedTuple):
    """A line of `Report.columns`."""

    column: Hashable
    read_as: str
    examined: bool
    missing: int
    distinct: int
    low: Any
    high: Any
    issues: int
    note: str | None


class RowData(NamedTuple):
    """What a report says about one row. Columns are given by their position in the frame."""

    issue: str | None  # The title of its first issue, if it has a clear reason.
    sentences: list[str]
    suspects: set[int]  # The columns that have a clear reason.
    suggestions: dict[int, Any]  # The new value for each column that has a fix.


class Section(NamedTuple):
    """The rows of one issue on the page, or those without a clear reason."""

    issue: IssueData | None
    size: int  # The number of its rows.
    # The first rows by their position, the strongest first, each with what this issue says of it.
    sentences: dict[int, str | None]
    columns: list[int]  # Positions in the frame, the most relevant first.
    picture: Scatter | Bars | None


@dataclass(frozen=True)
class ReportData:
    """Everything that the summary, the page and the workbook of a report show."""

    frame: pd.DataFrame  # A copy, which the user's later edits cannot reach.
    title: str | None
    look_for: LookFor | None  # None where rows were flagged.
    examined: int
    verdict: Verdict
    has_baseline: bool
    usually_wrong: float | None  # The share of a baseline's own rows, if the verdict turns on it.
    rows: dict[int, RowData]  # The rows that are reported on, by their position in the frame.
    columns: list[int]  # The positions of the columns that the page and the workbook may show.
    issues: list[IssueData]
    cells: list[WrongCell]
    fixes: list[FixData]
    sections: list[Section]  # One for each of the first issues.
    misread: str | None  # How the file seems to have been misread.
    unreadable: list[Hashable]  # The columns that were not examined, and not ignored on purpose.
    table_level: int  # How many issues are about the table as a whole.
    left_out: int  # How many findings were accepted or within tolerance.
    rules: RuleData | None  # Rules for the flagged rows, if good ones were found.
    triage: Triage  # The types of flagged rows. It is empty without flags.

    @property
    def suspect_rows(self) -> int:
        """The number of rows that have a clear reason."""
        return sum(bool(row.suspects) for row in self.rows.values())
