"""The facts behind a sentence: a row's value, and what comparable rows have."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pandas_outlier._table.field import Field, Kind

Form = Literal["outside", "gap", "tail", "most", "rank", "share", "filled", "no peers"]


@dataclass(unsafe_hash=True, slots=True)  # Not frozen, which would be three times as slow to make.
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

    def side(self, is_high: bool) -> str:
        """The word for a value of its column that is too high, or too low."""
        if self.field.kind == "date" or self.field.is_clock:
            return "late" if is_high else "early"
        if self.field.kind == "duration":
            return "long" if is_high else "short"
        return "high" if is_high else "low"

    def span(self, size: float) -> "Cell":
        """A difference between two values of its column."""
        kind: Kind = "number" if self.field.kind == "number" else "duration"
        return Cell(Field(None, kind), size + 0.0, self.decimals)

    def at(self, value: float) -> "Cell":
        """Another value of its column."""
        return Cell(self.field, value, self.decimals)


@dataclass(frozen=True)
class Condition:
    """Peers lie from `low` to `high`, both included. Without them, they share the row's value."""

    cell: Cell
    low: float | None = None
    high: float | None = None
    # The range lies around the cell, or is a fixed class, or holds all values, or all those
    # that are above or below `mark`.
    form: Literal["near", "class", "present", "above", "below"] = "near"
    mark: float = dataclasses.field(default=math.nan, compare=False)


class Comparison(NamedTuple):
    """What `form` says of the peers' values in the target column, the row itself aside:

    - outside: all are from `low` to `high`.
    - gap: only `as_far` are strictly between `low` and `high`.
    - tail: `as_far` are as far out as the row, and at least 90% are from `low` to `high`.
    - most: `usual` are from `low` to `high`. Other suspects would stretch any wider range.
    - rank: `as_far` are as far out, which is many. `center` is their median.
    - share: `as_far` have the row's category, or are missing as it is; `usual` have level `center`.
    - filled: the row has a value, and `usual` have none.
    """

    target: Cell
    conditions: tuple[Condition, ...]
    peers: int  # With the row itself, if it `is_peer`.
    form: Form
    is_peer: bool = False
    center: float = math.nan
    low: float = math.nan
    high: float = math.nan
    as_far: int = 0
    usual: int = 0
    is_high: bool = False
    copies: int = 0  # Other rows that meet the conditions and have this value, flagged or not.
    flagged: int = 0  # Other flagged rows that `as_far` would take in, were they peers.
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
        return 2 * self.copies >= max(1, self.as_far + self.flagged)

    @property
    def alike(self) -> int:
        return self.copies if self.is_mostly_copies else self.as_far + self.flagged


class Count(NamedTuple):
    """So many of a thing, in the singular or the plural."""

    number: int
    noun: str


class Statement(NamedTuple):
    """That a column has this value: "x is 3"."""

    cell: Cell


# What a template may show. Text is quoted, a float is a share, and a tuple is a list. A field is
# shown by its name, and a cell by its value.
Part = Cell | Field | Condition | Count | Statement | int | float | str | tuple["Part", ...]
