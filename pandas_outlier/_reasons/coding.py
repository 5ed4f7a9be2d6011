"""One column as the checks see it: an amount where the cell holds one, and a state."""

import math
from dataclasses import dataclass, field

import numpy as np

from pandas_outlier._statistics import LARGEST, difference, median, present, typical_deviation
from pandas_outlier._table.column import Column
from pandas_outlier._table.fillers import find_fillers

# The states of a number. The mode is one value that many rows share, most often 0.
AMOUNT, MODE, MISSING, FILLER = range(4)
# A value is the mode if it holds half of the rows, or this share and many times any other's.
_SPIKE_SHARE, _SPIKE_HEIGHT = 0.1, 4
# A filler in fewer rows than this share is just a far value.
_COMMON_FILLER = 0.015
# A number with so few distinct values also sorts rows into groups, as a category does.
_FEW_VALUES = 12
# Amounts are logged where the upper tail is this many times as long as the lower.
_SKEWED = 1.6
_FARTHEST = 1e12  # In units. Squares and sums of this keep their meaning.
_MOST_BINS, _ROWS_PER_BIN = 12, 40


@dataclass(frozen=True)
class Scale:
    """Turns a column's values into amounts around 0, by their difference or by their ratio."""

    center: float
    unit: float
    step: float  # The least difference that the column records.
    knee: float | None = None  # If set, values well above this are logged.

    def __call__(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            if self.knee is not None:
                values = np.arcsinh((values / self.knee).clip(-LARGEST, LARGEST))
            return ((values - self.center) / self.unit).clip(-_FARTHEST, _FARTHEST)

    def back(self, amounts: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            values = amounts * self.unit + self.center
            return (values if self.knee is None else np.sinh(values) * self.knee).clip(
                -LARGEST, LARGEST
            )

    def step_at(self, amounts: np.ndarray | float) -> np.ndarray:
        """What one step of the column comes to there."""
        if self.knee is None:
            return np.asarray(self.step / self.unit)
        logs = np.clip(amounts * self.unit + self.center, -300, 300)
        return self.step / self.knee / np.cosh(logs) / self.unit


@dataclass(frozen=True, eq=False)
class Coding:
    """For a category only `states` is set, and its levels are the states."""

    states: int
    linear: Scale = field(default=Scale(0, 1, 1))
    logged: Scale | None = None
    is_skewed: bool = False
    mode: float = math.nan
    fillers: tuple[float, ...] = ()
    few_values: np.ndarray | None = None
    edges: np.ndarray = field(default_factory=lambda: np.empty(0))  # Between bins of amounts.

    @property
    def scale(self) -> Scale:
        """The one on which the column by itself looks most even."""
        return self.logged if self.logged and self.is_skewed else self.linear

    def state(self, column: Column) -> np.ndarray:
        """Levels that the reference rows lack share the last state."""
        if column.is_category:
            return np.minimum(column.values, self.states - 1)
        states = np.isnan(column.values) * np.int8(MISSING)
        states[column.values == self.mode] = MODE
        for filler in self.fillers:
            states[column.values == filler] = FILLER
        return states

    def bin(self, column: Column, states: np.ndarray) -> np.ndarray:
        """The state, with amounts told apart by their size."""
        if column.is_category:
            return states
        return np.where(
            states == AMOUNT, self.states + np.searchsorted(self.edges, column.values), states
        )


def fit_coding(column: Column) -> Coding:
    if column.is_category:
        return Coding(len(column.field.levels) + 1)
    values = present(column.values)
    fillers = tuple(
        value for value, rows in find_fillers(column) if rows > _COMMON_FILLER * len(values)
    )
    values = np.sort(values[~np.isin(values, fillers)] if fillers else values)
    if not len(values):
        return Coding(4)
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    distinct, counts = values[starts], np.diff(starts, append=len(values))
    mode = _mode(distinct, counts)
    amounts = values[values != mode] if len(distinct) > 1 else values
    center = median(amounts)
    step = _step(distinct, center, column.field.epsilon)
    unit = max(typical_deviation(difference(amounts, center)), step)
    low, high = (float(amounts[int(q * (len(amounts) - 1))]) for q in (0.05, 0.95))
    is_few = len(distinct) <= min(_FEW_VALUES, len(values) / 5)
    bins = min(_MOST_BINS, len(amounts) // _ROWS_PER_BIN + 1)
    edges = (
        distinct[:-1] if is_few else np.unique(amounts[np.arange(1, bins) * len(amounts) // bins])
    )
    return Coding(
        states=4,
        linear=Scale(center, unit, step),
        logged=_log_scale(column, values, amounts, step),
        is_skewed=high - center > _SKEWED * (center - low),
        mode=mode,
        fillers=fillers,
        few_values=distinct if is_few else None,
        edges=edges,
    )


def _mode(distinct: np.ndarray, counts: np.ndarray) -> float:
    first, total = counts.argmax(), counts.sum()
    second = np.delete(counts, first).max(initial=0)
    is_spike = counts[first] >= max(_SPIKE_SHARE * total, _SPIKE_HEIGHT * second)
    is_majority = counts[first] > total / 2
    return float(distinct[first]) if counts[first] > 2 and (is_spike or is_majority) else math.nan


def _step(distinct: np.ndarray, center: float, epsilon: float) -> float:
    rounding = max(8 * epsilon * abs(center), 1e-300)
    gaps = difference(distinct[1:], distinct[:-1])
    if (gaps > rounding).any():
        return float(gaps[gaps > rounding].min())
    return rounding if gaps.sum() > rounding else max(rounding, 1e-9 * abs(center))


def _log_scale(
    column: Column, values: np.ndarray, amounts: np.ndarray, step: float
) -> Scale | None:
    """None where ratios mean nothing, or say no more than differences do."""
    if column.kind == "date" or column.field.is_clock or column.field.offset:
        return None
    positive = amounts[amounts > 0]
    if values[len(values) // 100] < 0 or not len(positive):
        return None
    low, high = float(positive[len(positive) // 100]), float(positive[-1 - len(positive) // 100])
    if high < 1.3 * low:
        return None
    knee = max(min(step, low), low / 20)
    logs = Scale(0, 1, step, knee)(amounts)
    center = median(logs)
    return Scale(center, typical_deviation(logs - center) or 1.0, step, knee)
