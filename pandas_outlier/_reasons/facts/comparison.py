"""The facts behind a sentence: a row's value, and what comparable rows have."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from pandas_outlier._reasons.causes import Cause
from pandas_outlier._table.field import Field

Form = Literal["outside", "gap", "tail", "most", "rank", "share", "filled", "no peers"]


@dataclass(frozen=True)
class Cell:
    field: Field
    value: float
    decimals: int = dataclasses.field(compare=False)

    @property
    def is_missing(self) -> bool:
        if self.field.is_category:
            return self.value == self.field.missing_code
        return math.isnan(self.value)

    @property
    def name(self) -> str:
        """Its value in a key, whatever digits the column has."""
        if self.field.is_category:
            return self.field.level_name(int(self.value))
        return "missing" if self.is_missing else f"{self.value + self.field.offset:.12g}"

    @property
    def is_level(self) -> bool:
        """Whether it is compared by being equal, having no size."""
        return self.field.is_category or math.isnan(self.value)


@dataclass(frozen=True)
class Likeness:
    """Peers lie from `low` to `high`, both included. Without them, they share the row's value."""

    cell: Cell
    low: float | None = None
    high: float | None = None
    # The range lies around the cell, or is a fixed class, or holds all values, or all those
    # that are above or below `mark`.
    form: Literal["near", "class", "present", "above", "below"] = "near"
    mark: float = dataclasses.field(default=math.nan, compare=False)


@dataclass(frozen=True)
class Comparison:
    """What `form` says of the peers' values in the target column, the row itself aside:

    - outside: all are from `low` to `high`.
    - gap: only `count` are strictly between `low` and `high`.
    - tail: `count` are as far out as the row, and at least 90% are from `low` to `high`.
    - most: `usual` are from `low` to `high`. Other suspects would stretch any wider range.
    - rank: `count` are as far out, which is many. `center` is their median.
    - share: `count` have the row's category, or are missing as it is; `usual` have level `center`.
    - filled: the row has a value, and `usual` have none.
    """

    target: Cell
    conditions: tuple[Likeness, ...]
    peers: int  # With the row itself, if it `is_peer`.
    form: Form
    is_peer: bool = False
    center: float = math.nan
    low: float = math.nan
    high: float = math.nan
    count: int = 0
    usual: int = 0
    is_high: bool = False
    copies: int = 0  # Other rows that meet the conditions and have this value, flagged or not.
    flagged: int = 0  # Other flagged rows that `count` would take in, were they peers.
    has_gaps: bool = False  # Some rows meet the conditions, but lack the value that peers need.
    clarity: float = 0.0
    is_lone: bool = True  # Whether next to no trusted peer is as far out.

    @property
    def usual_range(self) -> tuple[float, float]:
        """The ends of a gap are none, nor is a range that holds the value."""
        return (math.nan, math.nan) if self.form in ("gap", "rank") else (self.low, self.high)

    @property
    def makes_its_point(self) -> bool:
        return self.is_lone and self.form not in ("rank", "no peers")

    @property
    def is_mostly_copies(self) -> bool:
        return 2 * self.copies >= max(1, self.count + self.flagged)

    @property
    def alike(self) -> int:
        return self.copies if self.is_mostly_copies else self.count + self.flagged


@dataclass(frozen=True)
class Estimate:
    """What a model of other columns, or the course of time, leads one to expect."""

    target: Cell
    center: float
    low: float
    high: float
    alike: int  # Other rows that are far from their own estimate, on the same side.
    context: tuple[Likeness, ...]
    given: tuple[Cell, ...] = ()
    unnamed: int = 0  # How many more columns the model uses.
    moment: Cell | None = None
    before: float = math.nan
    after: float = math.nan
    cycles: tuple[str, ...] = ()

    @property
    def usual_range(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def makes_its_point(self) -> bool:
        return not math.isnan(self.low)


@dataclass(frozen=True)
class Stretch:
    """A run of rows in time, which are stuck at one value or else are all off by about `shift`."""

    target: Cell
    moments: tuple[Cell, Cell, Cell]  # The row's own, and the run's first and last.
    alike: int  # The run's other rows.
    shift: float
    context: tuple[Likeness, ...]
    usual_range: tuple[float, float] = (math.nan, math.nan)
    makes_its_point: bool = True

    @property
    def center(self) -> float:
        return self.target.value - self.shift if self.shift else math.nan


# What a template may show. A tuple is shown as a list.
Part = Cell | Field | int | float | str | tuple[Cell | Field, ...]


@dataclass(frozen=True, kw_only=True)
class Breach:
    """A cell that breaks a law. Its check words it, in templates for `str.format`.

    Those may use the `parts`, the target's `name` and `value`, the `slip` that explains it, and
    what the reference `rows` are called. A field is shown by its name, and a cell by its value.
    """

    target: Cell
    cause: Cause
    words: str
    title: str  # Of its pattern.
    parts: Mapping[str, Part]
    alike: int
    right: float | str | None = None  # What the law has in its place, if it is sure of that.
    center: float = math.nan
    found: str | None = None  # The cell's text, where that could not be read.
    context: tuple[Likeness, ...] = ()  # What comparable rows share with it, and how many do.
    peers: int | None = None
    usual_range: tuple[float, float] = (math.nan, math.nan)
    makes_its_point: bool = True
