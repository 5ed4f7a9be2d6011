"""How surprising a deviation is, given those of ordinary rows.

Surprise is minus the natural log of the chance of one as large. Past the rows at hand, that chance
is extrapolated by a tail that errs on the heavy side.
"""

from dataclasses import dataclass

import numpy as np

# Deviations count as they are up to this many units, and by their logarithm beyond. An exponential
# tail on that scale is a power law on the real one.
_KNEE = 4.0
# The tail is this share of the rows on each side, or at least so many rows.
_TAIL_SHARE, _TAIL_ROWS = 0.03, 10
# The largest of those may be the very errors that are sought, so only their number counts.
_DISTRUSTED = 0.25
# Few rows say little about a tail, so a Gaussian's is mixed in, with the weight of so many rows.
_GAUSSIAN_DECAY, _PRIOR_ROWS = 0.45, 6
# No tail falls faster than this, in units: a value just past a hard limit is no sensation.
_STEEPEST = 0.25


@dataclass(frozen=True)
class _Side:
    start: float
    at_start: float  # The surprise there.
    decay: float
    rows: float  # How many the decay was estimated from.

    def surprise(self, sizes: np.ndarray) -> np.ndarray:
        # This form allows for the decay being an estimate.
        beyond = self.rows * np.log1p((sizes - self.start).clip(0) / (self.rows * self.decay))
        return self.at_start * np.minimum(sizes / self.start, 1) ** 2 + beyond


@dataclass(frozen=True)
class Tails:
    unit: float  # Like a standard deviation.
    below: _Side
    above: _Side

    def surprise(self, deviations: np.ndarray) -> np.ndarray:
        """0 where a deviation is NaN."""
        sizes = np.nan_to_num(_drawn_in(np.abs(deviations), self.unit))
        return np.where(deviations < 0, self.below.surprise(sizes), self.above.surprise(sizes))

    def reach(self, side: int) -> float:
        """The size of deviation where the tail begins: ordinary rows mostly stay within it."""
        start = (self.above if side > 0 else self.below).start
        return float(np.sinh(start / _KNEE) * _KNEE * self.unit)


def fit_tails(deviations: np.ndarray, step: float = 0.0) -> Tails:
    """From deviations around 0, without NaN. `step` is the least that can be recorded."""
    ordered = np.sort(deviations)
    sizes = np.sort(np.abs(ordered))
    # Of a Gaussian, 80% lie within 1.28 standard deviations.
    usual = sizes[int(0.8 * (len(sizes) - 1))] / 1.28 if len(sizes) else 0.0
    unit = max(float(usual), step / 2, 1e-12)
    least = max(_STEEPEST, step / unit / 2)
    below, above = -ordered[ordered < 0], ordered[ordered > 0][::-1]
    return Tails(
        unit, *(_fit_side(_drawn_in(side, unit), len(sizes), least) for side in (below, above))
    )


def _fit_side(descending: np.ndarray, total: int, least_decay: float) -> _Side:
    count = min(max(_TAIL_ROWS, int(_TAIL_SHARE * total)), len(descending))
    start = max(float(descending[count]) if count < len(descending) else 0.0, 0.5)
    excess = (descending[:count] - start).clip(0)
    excess = excess[excess > 0]
    distrusted = int(np.ceil(_DISTRUSTED * len(excess)))
    cap = excess[distrusted] if distrusted < len(excess) else 0.0
    rows = len(excess) - distrusted + _PRIOR_ROWS
    decay = (np.minimum(excess, cap).sum() + _PRIOR_ROWS * _GAUSSIAN_DECAY) / rows
    # Both sides together hold twice the rows of one.
    at_start = np.log(max(1.0, (total + 1) / (2 * count + 1)))
    return _Side(start, float(at_start), max(float(decay), least_decay), rows)


def _drawn_in(sizes: np.ndarray, unit: float) -> np.ndarray:
    return _KNEE * np.arcsinh(sizes / (_KNEE * unit))


def surprise_by_rank(
    values: np.ndarray, ordinary: np.ndarray, least_decay: float, own: int = 0
) -> np.ndarray:
    """By rank among the `ordinary` values, and past the top few by an exponential tail.

    With `own=1` the values are the ordinary ones, and each leaves itself out.
    """
    ranked, tail = np.sort(ordinary), min(25, max(1, len(ordinary) // 3))
    start = ranked[max(0, len(ranked) - tail - 1)]
    total, excess = (ranked[-tail:] - start).sum(), (values - start).clip(0)
    as_high = len(ranked) - np.searchsorted(ranked, np.minimum(values, start + 1e-10))
    as_high = np.where(excess > 0, tail, as_high)
    spread = np.maximum(total - own * excess, tail * least_decay)
    return np.log((len(ranked) + 1) / (as_high + 1)) + tail * np.log1p(excess / spread)
