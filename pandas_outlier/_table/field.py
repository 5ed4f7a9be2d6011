"""Describe a column apart from its values."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import tzinfo
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

import numpy as np

from pandas_outlier._table.date_format import DateFormat
from pandas_outlier._table.number_format import NumberFormat

Kind = Literal["number", "date", "duration", "category"]

# How the frame holds a number, date or duration: in a dtype made for it, as Python objects or text
# that `astype` can convert, as periods, or in another way. For categories, "objects" means that
# text is mixed with other values.
Storage = Literal["native", "objects", "periods", "other"]

TextFormat = NumberFormat | DateFormat
# These formats, by kind, are the text that pandas and databases cast without being told how.
PLAIN: dict[str, TextFormat] = {
    "number": NumberFormat(is_plain=True),
    "date": DateFormat(is_plain=True),
}

# This is the relative precision of a float64.
DOUBLE_EPSILON = float(np.finfo(float).eps)
# A week has this many days.
WEEKDAYS = 7
# The lengths of time below are in seconds, as all stored dates and durations are.
HOUR = 3_600
DAY = 86_400
YEAR = 365.25 * DAY
# These are the years 1700 and 2250. Outside them pandas may fail to apply a time zone.
ZONED_YEARS = -8.5e9, 8.8e9
# Each kind has at most this many decimals: microseconds, which reach the year 9999, nanoseconds,
# and those of the smallest float.
FINEST_DECIMALS = {"date": 6, "duration": 9, "number": 330}


@dataclass(frozen=True, eq=False)
class Field:
    """Hold what it takes to read new rows as the first ones were read, and to show a value.

    A number has `levels` only if it is an ordered category that serves as the time.
    """

    label: Hashable
    kind: Kind
    levels: tuple[Hashable, ...] = ()  # In the user's own types. None is the missing level.
    offset: int = 0  # Taken off the values where a float could not hold all their digits.
    zone: tzinfo | None = None
    epsilon: float = DOUBLE_EPSILON  # Relative precision of the stored values.
    text_format: TextFormat | None = None  # Of numbers or dates that the frame holds as text.
    storage: Storage = "native"
    # Some cells are missing only because they were infinite, blank or unreadable.
    lost_cells: bool = False
    is_year: bool = False
    is_clock: bool = False  # A time of day, as a duration since the hour `offset`.
    # These are set if the frame has another label that `DataFrame.query` takes for this one, or
    # one that differs from it only by case.
    clashes_in_query: bool = False
    clashes_by_case: bool = False

    @property
    def was_text(self) -> bool:
        return self.text_format is not None

    @property
    def is_formatted(self) -> bool:
        """Return whether the column was text that a plain cast would refuse or misread."""
        return self.text_format is not None and not self.text_format.is_plain

    @cached_property
    def digits(self) -> int:
        """Return how many significant digits the stored values can hold."""
        return int(-math.log10(self.epsilon)) + (self.epsilon > DOUBLE_EPSILON)

    @property
    def float_type(self) -> type[np.floating]:
        types: tuple[type[np.floating], ...] = np.float64, np.float32, np.float16
        return next(each for each in types if np.finfo(each).eps == self.epsilon)

    def stored(self, number: float) -> float:
        """Return a number in the column's precision, as pandas compares it with the column."""
        if self.epsilon == DOUBLE_EPSILON:
            return number
        with np.errstate(over="ignore"):
            return float(self.float_type(number))

    @cached_property
    def is_category(self) -> bool:
        return self.kind == "category"

    @cached_property
    def level_texts(self) -> tuple[str | None, ...]:
        """Return the text of each level. Two values with equal texts are the same level."""
        return tuple(map(level_text, self.levels))

    @cached_property
    def holds_text(self) -> bool:
        return any(isinstance(level, str) for level in self.levels)

    @cached_property
    def is_boolean(self) -> bool:
        return set(self.level_texts) <= {"True", "False", None}

    @cached_property
    def missing_code(self) -> int:
        """Return the position of the missing level, or -1 if there is none."""
        return self.level_texts.index(None) if None in self.level_texts else -1

    def level_name(self, code: int) -> str:
        return self.level_texts[code] or "missing"


def level_text(value: Any) -> str | None:
    """Return a value as the name of a level, or None if it is blank. 2.0 and 2 are both "2"."""
    if value is None:
        return None
    if isinstance(value, str):
        return str(value) if value.strip() else None
    if isinstance(value, float | np.floating | Decimal) and float(value).is_integer():
        return str(int(value))
    return str(value)
