"""Define the data behind a sentence: a row's value, and what comparable rows have."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pandas_outlier._table.field import Field, Kind

Form = Literal["outside", "gap", "tail", "most", "rank", "share", "filled", "no peers"]


@dataclass(unsafe_hash=True, slots=True)  # Not frozen, which would be three times as slow to make.
class Cell:
    """Hold one value with its field, and the decimals to which it is shown."""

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
        """Return the value as text for an issue key, independent of the column's decimals."""
        if self.field.is_category:
            return self.field.level_name(int(self.value))
        return "missing" if self.is_missing else f"{self.value + self.field.offset:.12g}"

    @property
    def is_level(self) -> bool:
        """Return whether the value is a category or missing, and so can only be equal or not."""
        return self.field.is_category or math.isnan(self.value)

    def side(self, is_high: bool) -> str:
        """Return the word for a value of this column that is too high, or too low."""
        if self.field.kind == "date" or self.field.is_clock:
            return "late" if is_high else "early"
        if self.field.kind == "duration":
            return "long" if is_high else "short"
        return "high" if is_high else "low"

    def span(self, size: float) -> "Cell":
        """Return a cell for a difference between two values of this column."""
        kind: Kind = "number" if self.field.kind == "number" else "duration"
        return Cell(Field(None, kind), size + 0.0, self.decimals)

    def at(self, value: float) -> "Cell":
        """Return a cell for another value of this column."""
        return Cell(self.field, value, self.decimals)


@dataclass(frozen=True)
class Condition:
    """Select the rows from `low` to `high` inclusive, or without those, with the cell's value."""

    cell: Cell
    low: float | None = None
    high: float | None = None
    # This chooses the wording. The range lies around the cell, or is a fixed bin, or holds all
    # values, or all those that are above or below `mark`.
    form: Literal["near", "class", "present", "above", "below"] = "near"
    mark: float = dataclasses.field(default=math.nan, compare=False)


class Comparison(NamedTuple):
    """Summarize the target column among a row's peers, the reference rows that meet `conditions`.

    `form` says what is claimed of the peers other than the row itself:

    - outside: all are from `low` to `high`.
    - gap: only `as_far` are strictly between `low` and `high`.
    - tail: `as_far` are as far out as the row, and at least 90% are from `low` to `high`.
    - most: `usual` are from `low` to `high`. Other suspects lie beyond that range.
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
    has_missing: bool = False  # Some rows meet the conditions, but lack the value that peers need.
    clarity: float = 0.0  # A heuristic for choosing among several comparisons of one row.
    is_beyond_trusted: bool = True  # Whether next to no trusted peer is as far out.

    @property
    def usual_range(self) -> tuple[float, float]:
        """Return `(low, high)`, or NaN for the forms in which those are no usual range."""
        return (math.nan, math.nan) if self.form in ("gap", "rank") else (self.low, self.high)

    @property
    def shows_outlier(self) -> bool:
        """Return whether these figures show the cell to be unusual."""
        return self.is_beyond_trusted and self.form not in ("rank", "no peers")

    @property
    def is_mostly_copies(self) -> bool:
        """Return whether at least half of the rows that are as far out have this very value."""
        return 2 * self.copies >= max(1, self.as_far + self.flagged)

    @property
    def alike(self) -> int:
        """Return the number of other rows that are unusual in the same way."""
        return self.copies if self.is_mostly_copies else self.as_far + self.flagged


class Count(NamedTuple):
    """Hold a number and a noun, to be shown in the singular or the plural."""

    number: int
    noun: str


class Statement(NamedTuple):
    """Hold a cell to be shown with its column's name, as in "x is 3"."""

    cell: Cell


# What a template may show. Text is quoted, a float is a share, and a tuple is a list. A field is
# shown by its name, and a cell by its value.
TemplateValue = (
    Cell | Field | Condition | Count | Statement | int | float | str | tuple["TemplateValue", ...]
)
