"""Define the types of entry error, with how each is undone, worded and recognized."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np
import pandas as pd

from pandas_outlier._common.statistics import present
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.findings.comparison import Cell
from pandas_outlier._engine.fitting.calendar import local_dates
from pandas_outlier._table.column import Column
from pandas_outlier._table.digits import decimals_of, rounded
from pandas_outlier._table.field import YEAR, Field
from pandas_outlier._table.fillers import is_filler_code

Cause = Literal["scale", "sign", "offset", "swap", "filler", "spelling", "form", "law"]

# These factors convert pounds, miles, inches, feet, calories, gallons, ounces, knots, square feet,
# spans of time and bytes.
_UNITS = (2.20462, 1.609344, 2.54, 25.4, 3.28084, 4.184, 3.78541, 28.3495, 1.852, 10.7639,
          3.6, 12, 24, 60, 3_600, 1_024)  # fmt: skip
# This factor and offset turn degrees Celsius into Fahrenheit.
_FAHRENHEIT = 1.8, 32
# Moving the decimal point by one place multiplies a value by this.
DECADE = 10.0
# A year written with two digits is misread by a multiple of this.
_CENTURY = 100
# Eight known units are below this factor, from miles to calories, so they are easily confused.
_SMALL_UNIT = 5
# Nobody misplaces a decimal point by more places.
_MOST_PLACES = 9
# A suggested value must be right to this share, whatever was rounded away.
_PRECISE = 0.01
# An error type is named only if undoing it would bring an arbitrary outlier into the usual range
# with at most this probability.
MAX_CHANCE_FIT = 0.2
# A value such as 999 is taken for a filler if it lies this many widths beyond the usual range.
_FAR_WIDTHS = 3
# Beyond this many seconds from 1970, pandas may be unable to apply a time zone.
_ZONED_SECONDS = 8e9


@dataclass(frozen=True)
class ErrorType(ABC):
    """Describe one way in which a right value of the `target` column becomes a wrong one.

    Equal instances stand for the same error, so they serve as keys to count the rows that share it.
    """

    target: int
    # Whether the data rule out similar factors. If not, it finds rows but is never named.
    is_identified: bool = field(default=True, compare=False, kw_only=True)
    cause: ClassVar[Cause]
    note: ClassVar[str] = ""  # A sentence that follows the reason.
    # Whether undoing it only comes near the right value, so that a law may know better.
    is_approximate: ClassVar[bool] = True

    @property
    @abstractmethod
    def words(self) -> tuple[str, str]:
        """Return templates for what was done to the right value, and for what undoes it."""

    @abstractmethod
    def undo(self, cells: Cells) -> dict[int, np.ndarray]:
        """Return, by feature, all rows' values with the error undone, for the checks to score."""

    @abstractmethod
    def right(self, cells: tuple[Cell, ...], decimals: int | None) -> tuple[float, ...]:
        """Return the values to suggest for one row's `columns`, or an empty tuple if unsure."""

    @property
    def columns(self) -> tuple[int, ...]:
        """Return the columns whose cells the error makes wrong, with the target first."""
        return (self.target,)

    @property
    def title(self) -> str:
        """Return a template for the title of the error's issue."""
        return f"{{name}} is as if {self.words[0]}"

    def keys(self, cells: tuple[Cell, ...]) -> tuple[int, str, str]:
        """Return the column, the issue key and the fix key, given one row's `columns`."""
        return self.target, *self.words

    @property
    def jacobian(self) -> float:
        """Return the factor by which the error multiplies differences between values."""
        return 1.0

    @cached_property
    def is_power_of_ten(self) -> bool:
        """Return whether the error is a misplaced decimal point."""
        return self.jacobian != 1 and math.log10(self.jacobian).is_integer()

    @property
    def reverse(self) -> "ErrorType":
        """Return the opposite error, such as dividing instead of multiplying."""
        return self

    def alternatives(self, value: float) -> tuple[float, ...]:
        """Return the right values that similar errors would imply for this recorded value."""
        return ()


@dataclass(frozen=True)
class Factor(ErrorType):
    """Describe another unit or a misplaced decimal point: `wrong = right * factor + offset`."""

    factor: float
    offset: float = 0.0  # Only temperatures have one.
    cause = "scale"

    @classmethod
    def near(cls, target: int, factor: float, error: float) -> "Factor | None":
        """Return the known factor within `error` of this one on the log scale, or None.

        The result `is_identified` if no other known factor is a plausible alternative.
        """
        if (known := nearest_known_factor(factor, error)) is None:
            return None
        if known == nearest_power(known):
            # No unit is as large as a hundred, but several are about ten.
            is_identified = (
                abs(math.log10(known)) > 1 or abs(math.log(known / factor)) < MAX_CHANCE_FIT
            )
            return cls(target, known, is_identified=is_identified)
        units = [unit for unit in _UNITS if abs(abs(math.log(factor)) - math.log(unit)) < error]
        return cls(target, known, is_identified=len(units) == 1 and error < MAX_CHANCE_FIT / 2)

    @cached_property
    def words(self) -> tuple[str, str]:
        if self.offset:
            wrong, right = ("Fahrenheit", "Celsius")[:: 1 if self.factor > 1 else -1]
            return f"in degrees {wrong}", f"convert to degrees {right}"
        if self.factor > 1:
            return f"multiplied by {self.factor:,.10g}", f"divide by {self.factor:,.10g}"
        return f"divided by {1 / self.factor:,.10g}", f"multiply by {1 / self.factor:,.10g}"

    @property
    def jacobian(self) -> float:
        return abs(self.factor)

    @property
    def is_small(self) -> bool:
        """Return whether it is among the units that lie close together, as miles and pounds do."""
        return 1 / _SMALL_UNIT < self.jacobian < _SMALL_UNIT

    @property
    def reverse(self) -> "Factor":
        return Factor(self.target, 1 / self.factor, -self.offset / self.factor)

    def undo(self, cells: Cells) -> dict[int, np.ndarray]:
        return {self.target: (cells.values(self.target) - self.offset) / self.factor}

    def alternatives(self, value: float) -> tuple[float, ...]:
        right = value / self.factor
        return (right * DECADE, right / DECADE) if self.is_power_of_ten else ()

    def right(self, cells: tuple[Cell, ...], decimals: int | None) -> tuple[float, ...]:
        """Return the value with the factor undone, or an empty tuple if rounding lost too much.

        `decimals` is the column's usual number. Moving the decimal point keeps all digits. A
        converted unit gets the fewest decimals, from the usual number up, that reproduce the
        recorded value when converted back.
        """
        (cell,) = cells
        right = float(f"{(cell.value - self.offset) / self.factor:.{cell.field.digits}g}")
        own = decimals_of(cell.field, cell.value)
        if decimals is None:
            return (right,)
        # A value that was made small and then rounded has lost digits for good.
        lost = DECADE ** -max(own, decimals) / 2 / self.jacobian
        is_whole = self.is_power_of_ten and own > decimals
        if not is_whole and lost > max(_PRECISE * abs(right), DECADE**-decimals / 2):
            return ()
        if self.is_power_of_ten:
            return (right,)
        # With the column's decimals, and more where those would not give the found value back.
        for tried in range(decimals, cell.field.digits):
            reproduced = rounded(right, tried) * self.factor + self.offset
            if abs(reproduced - cell.value) <= DECADE**-own / 2:
                return (rounded(right, tried),)
        return (right,)


@dataclass(frozen=True)
class Sign(ErrorType):
    """Describe a number with the wrong sign."""

    cause = "sign"
    words = "given the wrong sign", "turn the sign"

    def undo(self, cells: Cells) -> dict[int, np.ndarray]:
        values = cells.values(self.target)
        return {self.target: np.where(np.isinf(values), values, -values)}

    def right(self, cells: tuple[Cell, ...], decimals: int | None) -> tuple[float, ...]:
        return (-cells[0].value,)


@dataclass(frozen=True)
class Century(ErrorType):
    """Describe a date or a year that is off by whole centuries."""

    years: int
    cause = "offset"

    @property
    def words(self) -> tuple[str, str]:
        years = f"{abs(self.years):,} years"
        if self.years > 0:
            return f"{years} too late", f"take off {years}"
        return f"{years} too early", f"add {years}"

    def undo(self, cells: Cells) -> dict[int, np.ndarray]:
        year = 1 if cells.columns[self.target].field.is_year else YEAR
        return {self.target: cells.values(self.target) - self.years * year}

    def right(self, cells: tuple[Cell, ...], decimals: int | None) -> tuple[float, ...]:
        """Return the same day and local time in the right century, if the calendar has it."""
        value, field = cells[0].value, cells[0].field
        if field.is_year:
            return (value - self.years,)
        found = pd.Timestamp(np.datetime64(math.floor(value) + field.offset, "s"), tz="UTC")
        try:
            wall = found.tz_convert(field.zone).tz_localize(None) - pd.DateOffset(years=self.years)
            right = wall.tz_localize(field.zone or "UTC", True, "shift_forward")
        except (ValueError, OverflowError, NotImplementedError):  # Beyond Python's calendar.
            return ()
        return (value + round(right.timestamp() - found.timestamp()),)


@dataclass(frozen=True)
class DayAndMonth(ErrorType):
    """Describe a date whose day was read as its month."""

    cause = "swap"
    words = "its day and month were swapped", "swap day and month"
    title = "{name} has day and month swapped"
    is_approximate = False

    def undo(self, cells: Cells) -> dict[int, np.ndarray]:
        return {self.target: _day_for_month(cells.columns[self.target])}

    def right(self, cells: tuple[Cell, ...], decimals: int | None) -> tuple[float, ...]:
        return tuple(
            present(_day_for_month(Column(cells[0].field, np.array([cells[0].value])))).tolist()
        )


def _day_for_month(dates: Column) -> np.ndarray:
    """Return the dates with day and month swapped in local time, or NaN where that is no date."""
    known = np.abs(dates.values + dates.field.offset) < _ZONED_SECONDS
    moments = local_dates(dates.take(known))
    wall = moments.tz_localize(None)
    parts = pd.DataFrame({"year": wall.year, "month": wall.day, "day": wall.month})
    swapped = pd.DatetimeIndex(pd.to_datetime(parts, errors="coerce")) + (wall - wall.normalize())
    values = np.where(np.isinf(dates.values), dates.values, np.nan)
    shifts = swapped.tz_localize(moments.tz, "NaT", "NaT") - moments
    values[known] = dates.values[known] + shifts.total_seconds()
    return values


@dataclass(frozen=True)
class Swap(ErrorType):
    """Describe two cells of a row that hold each other's values."""

    partner: int
    cause = "swap"
    words = "swapped with {partner}", "swap with {partner}"
    title = "{name} and {partner} would fit better in each other's place"
    is_approximate = False

    def keys(self, cells: tuple[Cell, ...]) -> tuple[int, str, str]:
        """Return keys that are the same whichever of the two cells is blamed."""
        label = cells[1 if self.target < self.partner else 0].field.label
        return min(self.columns), f"swapped with {label}", f"swap with {label}"

    @property
    def columns(self) -> tuple[int, ...]:
        return self.target, self.partner

    def undo(self, cells: Cells) -> dict[int, np.ndarray]:
        own, other = (cells.columns[j] for j in self.columns)
        shift = own.field.offset - other.field.offset
        return {self.target: other.values - shift, self.partner: own.values + shift}

    def right(self, cells: tuple[Cell, ...], decimals: int | None) -> tuple[float, ...]:
        own, other = cells
        shift = own.field.offset - other.field.offset
        return other.value - shift, own.value + shift


@dataclass(frozen=True)
class Filler(ErrorType):
    """Describe a value, such as -999, that stands for "not known"."""

    value: float
    cause = "filler"
    words = "", "make {value} missing"
    title = "{name} is {value}, a filler"
    note = ' It looks like a filler for "not known".'
    is_approximate = False

    def keys(self, cells: tuple[Cell, ...]) -> tuple[int, str, str]:
        return self.target, f"filler {cells[0].name}", f"make {cells[0].name} missing"

    def undo(self, cells: Cells) -> dict[int, np.ndarray]:
        return {self.target: np.full(len(cells), np.inf)}

    def right(self, cells: tuple[Cell, ...], decimals: int | None) -> tuple[float, ...]:
        return (math.nan,)


def degrees(target: int) -> list[ErrorType]:
    """Return the errors of Fahrenheit among Celsius, and of Celsius among Fahrenheit."""
    return [error_type := Factor(target, *_FAHRENHEIT), error_type.reverse]


def nearest_power(factor: float) -> float:
    """Return the power of ten that is nearest to the factor on a log scale."""
    return DECADE ** round(np.clip(np.log10(factor), -_MOST_PLACES, _MOST_PLACES))


def nearest_known_factor(factor: float, error: float) -> float | None:
    """Return a power of ten, or else a unit's factor, within `error` on the log scale, or None."""
    power = nearest_power(factor)
    units = (known for unit in _UNITS for known in (unit, 1 / unit))
    unit = min(units, key=lambda known: abs(math.log(known / factor)))
    return next((k for k in (power, unit) if k != 1 and abs(math.log(k / factor)) <= error), None)


def lone_error_type(
    target: int, field: Field, value: float, low: float, high: float
) -> ErrorType | None:
    """Return the error type that one value shows, given its usual range `low` to `high`, or None.

    That is a customary filler far outside the range, or an error whose undoing lands in or near it:
    swapped day and month, a wrong century, a wrong sign or a power of ten. The range must be so
    narrow that an arbitrary outlier would land there with a probability under `MAX_CHANCE_FIT`.
    For example, it must span under a fifth of a decade for a power of ten to be named.
    """
    width = high - low
    middle = low / 2 + high / 2
    if not math.isfinite(value + width) or low <= value <= high:
        return None
    is_far = max(low - value, value - high) > _FAR_WIDTHS * width
    if is_filler_code(field, value) and (is_far or value < 0 <= low):
        return Filler(target, value)
    if field.kind == "date":
        swapped = _day_for_month(Column(field, np.array([value])))[0]
        if abs(swapped - middle) <= width < MAX_CHANCE_FIT * YEAR:
            return DayAndMonth(target)
    if field.kind == "date" or field.is_year:
        century = _CENTURY * (1 if field.is_year else YEAR)
        count = round((value - middle) / century)
        if count and abs(value - count * century - middle) <= width < MAX_CHANCE_FIT * century:
            return Century(target, _CENTURY * count)
    if (
        is_amount(field)
        and value
        and low * high > 0
        and abs(math.log10(high / low)) < MAX_CHANCE_FIT
    ):
        factor = -1.0 if value / middle < 0 else nearest_power(value / middle)
        if factor != 1 and abs(value / factor - middle) <= (1 / 2 + MAX_CHANCE_FIT) * width:
            return Sign(target) if factor < 0 else Factor(target, factor)
    return None


def is_amount(field: Field) -> bool:
    """Return whether the column is on a ratio scale, so that its values can be multiplied."""
    return field.kind in ("number", "duration") and not (field.offset or field.is_clock)
