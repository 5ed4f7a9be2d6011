"""The slips that turn a right value into a wrong one."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from pandas_outlier._reasons.cells import Cells
from pandas_outlier._table.field import DAY, YEAR, Field
from pandas_outlier._table.fillers import is_filler_code

Cause = Literal["scale", "sign", "offset", "swap", "filler", "run", "spelling", "form", "law"]

# Pounds, miles, inches, feet, calories, gallons, ounces, knots, square feet; spans of time; bytes.
_UNITS = (2.20462, 1.609344, 2.54, 25.4, 3.28084, 4.184, 3.78541, 28.3495, 1.852, 10.7639,
          3.6, 12, 24, 60, 3_600, 1_024)  # fmt: skip


@dataclass(frozen=True)
class Slip:
    """The wrong value is the right one times `factor`, plus `offset`; or another column's."""

    cause: Cause
    target: int
    factor: float = 1.0
    offset: float = 0.0  # For a filler, its value.
    partner: int = -1
    # Whether its size is known well enough to undo it.
    is_pinned: bool = field(default=True, compare=False)

    def undo(self, cells: Cells) -> dict[int, np.ndarray]:
        """By feature. What a filler or a run hides is unknown."""
        values = cells.values(self.target)
        if self.cause == "swap":
            shift = (
                cells.columns[self.target].field.offset - cells.columns[self.partner].field.offset
            )
            return {self.target: cells.values(self.partner) - shift, self.partner: values + shift}
        if self.cause in ("filler", "run"):
            return {self.target: np.full(len(values), np.inf)}
        return {self.target: (values - self.offset) / self.factor}


def nearest_known_factor(factor: float, error: float) -> float | None:
    """A power of ten or else a unit, if the factor is one but for this relative error."""
    power = 10.0 ** np.clip(round(math.log10(factor)), -300, 300)
    units = (known for unit in _UNITS for known in (unit, 1 / unit))
    unit = min(units, key=lambda known: abs(math.log(known / factor)))
    return next((k for k in (power, unit) if k != 1 and abs(math.log(k / factor)) <= error), None)


def is_pinned(known: float | None, found: float, error: float) -> bool:
    """Whether a factor is right to 1%: by the data alone, or as the only known one near."""
    if known is None:
        return error < 0.005
    if abs(math.log10(known) - round(math.log10(known))) < 1e-9:
        return abs(math.log(known / found)) < 0.15
    near = [unit for unit in _UNITS if abs(abs(math.log(found)) - math.log(unit)) < 2 * error]
    return len(near) <= 1 and error < 0.06


def roundest(value: float, error: float, is_time: bool = False) -> float:
    """The number with the fewest digits within the error. For seconds, also in larger units."""
    units = (YEAR, DAY, 3_600, 60, 1) if is_time else (1,)
    for digits in range(1, 7):
        for unit in units:
            short = float(f"{value / unit:.{digits}g}")
            if abs(short * unit - value) <= error and (unit == 1 or short.is_integer()):
                return short * unit
    return value


def slip_of_one(target: int, field: Field, value: float, low: float, high: float) -> Slip | None:
    """What needs no crowd to be believed, given the usual range.

    A usual filler, a century, or a sign or power of ten that hits a range too narrow for luck.
    """
    width = high - low
    if not math.isfinite(value + width) or low <= value <= high or field.is_clock:
        return None
    is_negative = value < 0 <= low and field.kind == "number"
    if is_filler_code(field, value) and (
        is_negative or not low - 3 * width < value < high + 3 * width
    ):
        return Slip("filler", target, offset=value)
    if field.kind == "date" or field.is_year:
        century = 100 * (1 if field.is_year else YEAR)
        offset = century * round((value - (low + high) / 2) / century)
        fits = width < century / 4 and low - width / 2 <= value - offset <= high + width / 2
        return Slip("offset", target, offset=offset) if fits and offset else None
    if field.kind != "number" or field.offset:
        return None
    least, most = sorted((abs(low), abs(high)))
    if not (value and low * high > 0 and most < 1.6 * least and math.isfinite(value / least)):
        return None
    ratio = value / (low / 2 + high / 2)
    factor = -1.0 if ratio < 0 else 10.0 ** round(math.log10(max(ratio, 1e-9)))
    margin = width / 5
    if (
        factor == 1
        or not 1e-7 < abs(factor) < 1e7
        or not low - margin <= value / factor <= high + margin
    ):
        return None
    return Slip("sign" if factor < 0 else "scale", target, factor)
