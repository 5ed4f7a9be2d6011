"""One column as the checks see it: an amount where the cell holds one, and a state."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from pandas_outlier._statistics import LARGEST, difference, median, typical_deviation
from pandas_outlier._table.column import Column
from pandas_outlier._table.fillers import find_fillers, is_filler_code

# The states of a number. The mode is one value that many rows share, most often 0. A cell is
# unknown if it holds a filler or is distrusted. The latter hold infinity, which no table does.
AMOUNT, MODE, MISSING, UNKNOWN = range(4)
# What more than this share of the rows have is how the table is made, and no error.
LARGEST_CROWD = 0.3
# A value that this share of the rows have is common.
COMMON = 0.01
# A number with so few distinct values also sorts rows into groups, as a category does.
_FEW_VALUES = 12


@dataclass(frozen=True)
class Scale:
    """Turns a column's values into amounts around 0, by their difference or by their ratio."""

    center: float
    unit: float  # The median deviation from the center.
    step: float  # The least difference that the column records.
    knee: float | None = None  # If set, values well beyond this are logged.

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Amounts stop where their squares and sums still keep their meaning."""
        if self.knee is not None:
            values = np.arcsinh(values / self.knee)
        return ((values - self.center) / self.unit).clip(-1e12, 1e12)

    def back(self, amounts: np.ndarray) -> np.ndarray:
        values = amounts * self.unit + self.center
        return (values if self.knee is None else np.sinh(values) * self.knee).clip(
            -LARGEST, LARGEST
        )

    def stretch(self, values: np.ndarray) -> np.ndarray | float:
        """How many steps of the column one unit of amount comes to, at these values."""
        size = 1.0 if self.knee is None else np.maximum(np.abs(values), self.knee)
        return self.unit * size / self.step

    def rounding(self, amounts: np.ndarray) -> np.ndarray | float:
        """Half a step of the column, as an amount there."""
        return 0.5 / self.stretch(amounts if self.knee is None else self.back(amounts))


@dataclass(frozen=True, eq=False)
class Coding:
    """For a category only `states` is set, and its levels are the states."""

    states: int
    scales: tuple[Scale, ...] = (Scale(0, 1, 1),)  # The one on which it looks most even first.
    mode: float = math.nan
    heaps: tuple[float, ...] = ()  # Other common values that tower over those beside them.
    fillers: tuple[float, ...] = ()
    few_values: np.ndarray | None = None
    edges: np.ndarray = field(default_factory=lambda: np.empty(0))  # Between bins of amounts.

    @property
    def scale(self) -> Scale:
        return self.scales[0]

    def state(self, column: Column) -> np.ndarray:
        """Levels that the reference rows lack share the last state."""
        if column.is_category:
            return np.minimum(column.values, self.states - 1)
        states = np.isnan(column.values) * np.int8(MISSING)
        states[column.values == self.mode] = MODE
        for value in (*self.fillers, math.inf):
            states[column.values == value] = UNKNOWN
        return states


def fit_coding(column: Column, fillers: tuple[float, ...] | None = None) -> Coding:
    """`fillers` are those of the whole column, where this one lacks the distrusted cells."""
    if column.is_category:
        return Coding(len(column.field.levels) + 1)
    values = np.sort(column.values[np.isfinite(column.values)])
    found = [
        (value, rows)
        for value, rows in find_fillers(Column(column.field, values))
        if value == 0
        or is_filler_code(column.field, value)
        # Without its distrusted neighbors, any far value would seem to lie alone.
        or (fillers is None and _is_remote(value, values))
    ]
    fillers = (
        *(fillers or ()),
        *(value for value, rows in found if 1 < rows <= LARGEST_CROWD * len(values)),
    )
    values = values[~np.isin(values, fillers)] if fillers else values
    if not len(values):
        return Coding(4)
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    distinct, counts = values[starts], np.diff(starts, append=len(values))
    mode = _mode(column, distinct, counts)
    amounts = values[values != mode] if len(distinct) > 1 else values
    is_few = len(distinct) <= min(_FEW_VALUES, len(values) / 5)
    bins = min(_FEW_VALUES, len(amounts) // 40 + 1)
    edges = np.unique(amounts[np.arange(1, bins) * len(amounts) // bins])
    return Coding(
        states=4,
        scales=_scales(column, amounts, distinct, is_few),
        mode=mode,
        heaps=() if is_few else tuple(h for h in _heaps(distinct, counts) if h != mode),
        fillers=tuple(dict.fromkeys(fillers)),
        few_values=distinct if is_few else None,
        edges=distinct[:-1] if is_few else edges,
    )


def _is_remote(value: float, ordered: np.ndarray) -> bool:
    """A value that is no usual code must be farther out than a cap or a large portion is."""
    rest = ordered[ordered != value]
    low, high = rest[len(rest) // 100] / 8, rest[-1 - len(rest) // 100] / 8
    return bool(max(value / 8 - high, low - value / 8) > 3 * (high - low))


def _mode(column: Column, distinct: np.ndarray, counts: np.ndarray) -> float:
    """Half of the rows; a tenth that dwarf all other values; or a heap of amounts that are 0."""
    first, total = counts.argmax(), counts.sum()
    is_spike = counts[first] >= max(total / 10, 4 * np.delete(counts, first).max(initial=0))
    if counts[first] > 2 and (is_spike or counts[first] > total / 2):
        return float(distinct[first])
    at = int(distinct.searchsorted(0))
    if column.kind == "date" or column.field.offset or distinct[at:][:1].tolist() != [0]:
        return math.nan
    is_heap = counts[at] >= max(5, COMMON / 2 * total, 2 * counts[at + 1 :][:3].max(initial=0))
    return 0.0 if is_heap else math.nan


def _heaps(distinct: np.ndarray, counts: np.ndarray) -> list[float]:
    common = np.flatnonzero(counts >= max(10, COMMON * counts.sum()))
    common = common[np.argsort(-counts[common], kind="stable")]
    beside = (
        np.delete(counts[max(0, i - 4) : i + 5], min(i, 4)).max(initial=0) for i in map(int, common)
    )
    return [
        float(distinct[i]) for i, most in zip(common, beside, strict=True) if counts[i] > 3 * most
    ]


def _scales(
    column: Column, amounts: np.ndarray, distinct: np.ndarray, is_few: bool
) -> tuple[Scale, ...]:
    """`amounts` ascend. There is no log where ratios mean nothing, or no more than differences."""
    center = median(amounts)
    rounding = max(8 * column.field.epsilon * abs(center), 1e-300)
    gaps = difference(distinct[1:], distinct[:-1])
    real = np.sort(gaps[gaps > rounding])
    if len(real):
        step = float(real[(len(real) - 1) // 2 * is_few])
    else:
        step = rounding if gaps.sum() > rounding else max(rounding, 1e-9 * abs(center))
    linear = Scale(center, max(typical_deviation(difference(amounts, center)), step), step)
    sign = -1 if center < 0 else 1
    least, low, high, most = sign * amounts[::sign][np.array([1, 5, 95, 99]) * len(amounts) // 100]
    if column.kind == "date" or column.field.is_clock or column.field.offset or least < 0:
        return (linear,)
    if not most > 1.3 * least:
        return (linear,)
    logged = Scale(0, 1, step, max(min(step, least or step), least / 20))
    logs = logged(amounts)
    logged = replace(logged, center=median(logs))
    logged = replace(logged, unit=typical_deviation(logs - logged.center) or 1.0)
    is_skewed = high - abs(center) > 1.6 * (abs(center) - low)
    return (logged, linear) if is_skewed else (linear, logged)
