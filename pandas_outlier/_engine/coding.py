"""Encode each cell as a state and, if it holds a number, a robustly standardized amount."""

import math
import sys
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pandas_outlier._common.statistics import LARGEST, difference, median, middle, typical_deviation
from pandas_outlier._table.column import Column
from pandas_outlier._table.fillers import find_fillers, is_filler_code

# The states of a number. The mode is one value that many rows share, most often 0. A cell is
# unknown if it holds a filler or is masked as an outlier. Masked cells hold infinity.
_STATES = 4
AMOUNT, MODE, MISSING, UNKNOWN = range(_STATES)
# What more than this share of the rows have is how the table is made, and no error.
MAX_CONTAMINATION = 0.3
# A value that this share of the rows have is common.
COMMON = 0.01
# What less than this share of the rows have is unusual.
UNUSUAL = 0.05
# A number with so few distinct values also sorts rows into groups, as a category does.
_FEW_VALUES = 12
# A value needs this many rows to form a group.
_VALUE_ROWS = 5
# A quantile bin gets about this many rows or more, so that shares within it mean something.
_BIN_ROWS = 40
# A filler that is no customary code lies this many times the column's width beyond it.
_REMOTE = 3
# Zeros are compared with this many values above them, so that one rare value does not decide.
_BESIDE = 3
# Amounts stop here, where their squares and sums still keep their meaning.
_LARGEST_AMOUNT = 1e12
# Values within this many machine epsilons differ only by floating-point error.
_FLOAT_STEPS = 8
# A constant column has no step of its own, so it gets this share of its value.
_CONSTANT_STEP = 1e-9
# A column is skewed if its top twentieth starts so many times as far out as its bottom one.
_SKEWED = 1.6
# Logs tell no more than differences where large values are less than so many times the small ones.
_LEAST_RATIO = 1.3


class Scale(NamedTuple):
    """Standardize values as `(f(value) - center) / unit`. The results are called amounts.

    `f` is the identity, or `arcsinh(value / knee)`, which acts as a log and accepts zeros.
    """

    center: float
    unit: float  # The median deviation from the center.
    step: float  # The least difference that the column records.
    knee: float | None = None  # If set, the scale is linear below this, and logarithmic above.

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if self.knee is not None:
            values = np.arcsinh(values / self.knee)
        return ((values - self.center) / self.unit).clip(-_LARGEST_AMOUNT, _LARGEST_AMOUNT)

    @property
    def is_log(self) -> bool:
        return self.knee is not None

    def inverse(self, amounts: np.ndarray) -> np.ndarray:
        """Return the values that have these standardized amounts."""
        values = amounts * self.unit + self.center
        return (values if self.knee is None else np.sinh(values) * self.knee).clip(
            -LARGEST, LARGEST
        )

    def jacobian(self, values: np.ndarray) -> np.ndarray | float:
        """Return the Jacobian of the inverse transform, in recording steps per unit of amount.

        For the arcsinh, `hypot(value, knee)` is approximated by the larger of the two.
        """
        size = 1.0 if self.knee is None else np.maximum(np.abs(values), self.knee)
        return self.unit * size / self.step

    def rounding(self, amounts: np.ndarray) -> np.ndarray | float:
        """Return half a recording step, in standardized units, at each of these amounts."""
        return 1 / (2 * self.jacobian(amounts if self.knee is None else self.inverse(amounts)))

    @property
    def central_rounding(self) -> float:
        """Return half a recording step at the center, in standardized units."""
        return float(self.rounding(np.array(0.0)))


@dataclass(frozen=True, eq=False)
class Coding:
    """Hold the scales, special values and bins of a column. A category's states are its levels."""

    states: int
    scales: tuple[Scale, ...] = (Scale(0, 1, 1),)  # The one on which it looks most even first.
    mode: float = math.nan
    fillers: tuple[float, ...] = ()
    few_values: np.ndarray | None = None
    edges: np.ndarray = field(default_factory=lambda: np.empty(0))  # Between bins of amounts.

    @property
    def scale(self) -> Scale:
        return self.scales[0]

    def state(self, column: Column) -> np.ndarray:
        """Return each cell's state. Levels that the reference rows lack share the last one."""
        if column.is_category:
            return np.minimum(column.values, self.states - 1)
        states = np.where(np.isnan(column.values), np.int8(MISSING), np.int8(AMOUNT))
        states[column.values == self.mode] = MODE
        for value in (*self.fillers, math.inf):
            states[column.values == value] = UNKNOWN
        return states


def fit_coding(column: Column, fillers: tuple[float, ...] | None = None) -> Coding:
    """Return the coding fitted to a column's finite values.

    Fillers and the mode are set aside before the scales are estimated. If outliers have been masked
    in `column`, pass the `fillers` that were found before masking.
    """
    if column.is_category:
        return Coding(len(column.field.levels) + 1)
    values = np.sort(column.values[np.isfinite(column.values)])
    fillers = _fillers(Column(column.field, values), fillers)
    values = values[~np.isin(values, fillers)]
    if not len(values):
        return Coding(_STATES)
    distinct, counts = np.unique(values, return_counts=True)
    mode = _mode(column, distinct, counts)
    amounts = values[values != mode] if len(distinct) > 1 else values
    is_few = len(distinct) <= min(_FEW_VALUES, len(values) / _VALUE_ROWS)
    bins = min(_FEW_VALUES, len(amounts) // _BIN_ROWS + 1)
    edges = np.unique(amounts[np.arange(1, bins) * len(amounts) // bins])
    return Coding(
        states=_STATES,
        scales=_scales(column, amounts, distinct, is_few),
        mode=mode,
        fillers=fillers,
        few_values=distinct if is_few else None,
        edges=distinct[:-1] if is_few else edges,
    )


def _fillers(column: Column, known: tuple[float, ...] | None) -> tuple[float, ...]:
    """Return the `known` fillers, and other repeated values that seem to stand for "unknown".

    A filler lies apart from the other values, and is 0, a customary code or very remote. Once
    outliers have been masked, any extreme value would look remote, so only the first fit asks that.
    """
    found = set(known or ())
    for value, rows in find_fillers(column):
        low, high = np.quantile(column.values[column.values != value], [COMMON, 1 - COMMON])
        is_remote = known is None and max(value - high, low - value) / _REMOTE > high - low
        is_filler = is_remote or value == 0 or is_filler_code(column.field, value)
        if is_filler and 1 < rows <= MAX_CONTAMINATION * len(column.values):
            found.add(value)
    return tuple(sorted(found))


def _mode(column: Column, distinct: np.ndarray, counts: np.ndarray) -> float:
    """Return the column's point mass, which is modelled apart from its other values, or NaN.

    That is a value that over half of the rows have. Failing that it is 0, if the column is
    zero-inflated: zeros are not rare, and twice as frequent as each of the next few values.
    """
    if counts.max() > max(2, counts.sum() / 2):
        return float(distinct[counts.argmax()])
    if column.kind == "date" or column.field.offset:
        return math.nan
    beside = counts[distinct > 0][:_BESIDE].max(initial=0)
    least = max(_VALUE_ROWS, COMMON / 2 * counts.sum(), 2 * beside)
    return 0.0 if counts[distinct == 0].sum() >= least else math.nan


def _step(column: Column, center: float, distinct: np.ndarray, is_few: bool) -> float:
    """Return the resolution: the least spacing of the values, or the median one if few."""
    rounding = max(_FLOAT_STEPS * column.field.epsilon * abs(center), sys.float_info.min)
    spacings = difference(distinct[1:], distinct[:-1])
    if len(real := spacings[spacings > rounding]):
        return float(middle(real) if is_few else real.min())
    return rounding if spacings.sum() > rounding else max(rounding, _CONSTANT_STEP * abs(center))


def _scales(
    column: Column, amounts: np.ndarray, distinct: np.ndarray, is_few: bool
) -> tuple[Scale, ...]:
    """Return the linear scale and, where ratios are meaningful, a log scale.

    `amounts` holds the sorted raw values. The log scale comes first if they are skewed away from 0.
    There is none for dates, for columns with both signs, or for a narrow range of ratios.
    """
    center = median(amounts)
    step = _step(column, center, distinct, is_few)
    linear = Scale(center, max(typical_deviation(difference(amounts, center)), step), step)
    sizes = -amounts[::-1] if center < 0 else amounts
    outer = int(COMMON * len(sizes))
    inner = int(UNUSUAL * len(sizes))
    least, low, high, most = sizes[[outer, inner, -1 - inner, -1 - outer]].tolist()
    has_no_zero = column.kind == "date" or column.field.is_clock or column.field.offset
    if has_no_zero or least < 0 or most <= _LEAST_RATIO * least:
        return (linear,)
    knee = max(min(step, least or step), UNUSUAL * least)
    logs = Scale(0, 1, step, knee)(amounts)
    logged = Scale(median(logs), typical_deviation(logs - median(logs)) or 1.0, step, knee)
    is_skewed = high - abs(center) > _SKEWED * (abs(center) - low)
    return (logged, linear) if is_skewed else (linear, logged)
