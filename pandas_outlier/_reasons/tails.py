"""How surprising a deviation is, given those of ordinary rows.

Surprise is minus the natural log of the chance of one as large. Deviations are in units of a robust
spread. A tail is a generalized Pareto distribution, averaged over the shapes and sizes that its
rows allow, so that few rows make it heavy and cautious.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pandas_outlier._reasons.coding import LARGEST_CROWD
from pandas_outlier._reasons.partition import NEGLIGIBLE

# log(1 + shape * excess) is exponential, so these run from an exponential tail to a power law.
_SHAPES = np.array([0.01, 0.06, 0.15, 0.3, 0.6, 1.2, 2.5])[:, None]
# The excesses over its start at which a tail is worked out: closely at first, then far and wide.
_EXCESSES = np.concatenate([[0], np.geomspace(0.3, 100, 24), np.logspace(2, 26, 40)[1:]])
_LOG_EXCESSES = np.log1p(_SHAPES * _EXCESSES)
# The next step of a scale is no sensation, so ties count in full only four spreads out.
_PAST_TIES = np.minimum(_EXCESSES / 4, 1)
# Short of its tail a side is normal. These shares of the way there have these of the surprise.
_INNER_WAYS, _INNER_SURPRISES = np.array([[0, 0.33, 0.67], [0, 0.24, 0.57]])
# One row in so many is unusual. A tail has as many, but some forty if a quarter can be spared.
_ONE_IN, _ROWS_FOR_A_SHAPE, _LARGEST_TAIL = 20, 40, 0.25
# The farthest rows of a tail may be errors that come alone. Of this share, only the number counts.
_CENSORED = 0.1
# Before it has seen any, a tail acts as if so many rows had the mean excess of a normal tail.
_PRIOR_ROWS, _NORMAL_EXCESS = 3, 0.5
# No tail falls off much faster, since a value just past a hard limit is no sensation.
_LEAST_TOTALS = np.log1p(_NORMAL_EXCESS / 2 * _SHAPES)
# Where the last twentieth starts at these deviations, each shape is beforehand so many times as
# likely as the next heavier one. The first deviation is that of normal rows.
_STARTS, _ODDS_OF_LIGHTER = (1.7, 2.0, 2.6), (5, 1.2, 0.5)
# That start is unsure, so it is taken to be farther out: by this much at most.
_START_ERROR = 0.15
# A crowd starts beyond this deviation, at a gap that a power law has once in e to this power.
_CROWD_START, _GAP_SURPRISE = 5, 11
# From this `lightness` on, a tail is expected to be exponential.
_VERY_LIGHT = 3
# Gaps are compared with those of a tail that falls off as a cube, or more slowly.
_LEAST_MEAN_GAP = 1 / 3
# Past one row in 8,000, a surprise by rank is a guess. It then grows by this many times its log.
_SURE_SURPRISE, _GUESSED_GROWTH = 9, 4
# A tail by rank has so many rows, if they can be spared.
_RANKED_TAIL = 25


@dataclass(frozen=True, eq=False)
class Tails:
    """The surprise at some deviations, from far below to far above. 0 is the middle one."""

    knots: np.ndarray
    surprises: np.ndarray

    def surprise(self, deviations: np.ndarray) -> np.ndarray:
        """0 where a deviation is NaN."""
        return np.fmax(np.interp(deviations, self.knots, self.surprises), 0)

    def log_density(self, deviations: np.ndarray) -> np.ndarray:
        slopes = np.abs(np.diff(self.surprises) / np.diff(self.knots))
        slope = slopes.take(np.searchsorted(self.knots, deviations) - 1, mode="clip")
        return np.log(slope / 2) - np.interp(deviations, self.knots, self.surprises)

    def reach(self, surprise: float) -> tuple[float, float]:
        """The deviations on both sides that are so surprising."""
        signed = np.copysign(self.surprises, self.knots)
        below, above = np.interp([-surprise, surprise], signed, self.knots).tolist()
        return below, above

    @cached_property
    def usual(self) -> tuple[float, float]:
        """Nineteen in twenty rows stay within these deviations."""
        return self.reach(math.log(_ONE_IN))


def fit_tails(
    deviations: np.ndarray,
    is_distrusted: np.ndarray | None = None,
    censored: float = _CENSORED,
    lightness: float = 1.0,
) -> Tails:
    """Distrusted rows count only among the censored, so that distrust does not feed on itself.

    With none `censored`, the tails take in every row as an ordinary one. `lightness` says
    how much likelier light tails are beforehand than usual.
    """
    known = ~np.isnan(deviations)
    aside = known & (False if is_distrusted is None else is_distrusted)
    ordered, distrusted = np.sort(deviations[known & ~aside]), deviations[aside]
    below = _fit_side(-ordered, int(np.sum(distrusted < 0)), censored, lightness)
    above = _fit_side(ordered[::-1], int(np.sum(distrusted > 0)), censored, lightness)
    return Tails(np.append(-below[0][:0:-1], above[0]), np.append(below[1][:0:-1], above[1]))


def _fit_side(
    descending: np.ndarray, distrusted: int, censored: float, lightness: float
) -> tuple[np.ndarray, np.ndarray]:
    """Deviations from 0 up, and the surprise at each."""
    size = len(descending)
    count = max(size // _ONE_IN, min(_ROWS_FOR_A_SHAPE, int(_LARGEST_TAIL * size)))
    crowd = _crowd_apart(descending, lightness) if censored else 0
    room = max(2, int(censored * count)) if censored else 0
    rest, aside = np.append(descending[crowd:], 0), min(room, distrusted + crowd)
    start = max(rest[count], _NORMAL_EXCESS)
    excess = rest[:count][rest[:count] > start + NEGLIGIBLE] - start
    seen = excess[room - aside :]
    last_twentieth = rest[size // _ONE_IN] + min(_START_ERROR, 2 / math.sqrt(size + 1))
    odds = lightness * float(np.interp(last_twentieth, _STARTS, _ODDS_OF_LIGHTER))
    beyond = _surprise_of_excesses(seen, aside + len(excess) - len(seen), odds)
    # Where rows tie at the start, as those on a short scale do, fewer than `count` are beyond it.
    beyond += math.log((count + 1) / (min(count, len(excess) + aside) + 1)) * _PAST_TIES
    at_start = math.log(max(2, (size + 1) / (2 * count + 1)))
    return (
        np.append(start * _INNER_WAYS, start + _EXCESSES),
        np.append(at_start * _INNER_SURPRISES, at_start + beyond),
    )


def _surprise_of_excesses(seen: np.ndarray, unseen: int, odds: float) -> np.ndarray:
    """At each of `_EXCESSES`, given some that descend, and how many more are larger than those.

    For one shape, the logs are exponential, at a rate that has a gamma prior. The shapes are then
    mixed by how well they fit, and by the `odds` of each against the next.
    """
    sums = np.log1p(_SHAPES * seen).sum(axis=1, keepdims=True)
    prior, rows = _PRIOR_ROWS * np.log1p(_SHAPES * _NORMAL_EXCESS), len(seen) + _PRIOR_ROWS
    totals = prior + sums + unseen * np.log1p(_SHAPES * seen.max(initial=0))
    fits = len(seen) * np.log(_SHAPES) - sums + _PRIOR_ROWS * np.log(prior) - rows * np.log(totals)
    fits -= math.log(odds) * np.arange(len(_SHAPES))[:, None]
    chances = fits - rows * np.log1p(_LOG_EXCESSES / np.maximum(totals, rows * _LEAST_TOTALS))
    most = chances.max(axis=0)
    mixed = most + np.log(np.exp(chances - most).sum(axis=0))
    return mixed[0] - mixed


def _crowd_apart(descending: np.ndarray, lightness: float) -> int:
    """How many rows lie beyond a gap that no long tail has, however many they are.

    The deviation must double across it. Less will do where the tails should be very light, as on a
    log scale: a short way there is a large factor in the values.
    """
    least_gap = math.log(2) / (lightness if lightness >= _VERY_LIGHT else 1)
    count = int(np.sum(descending[: int(LARGEST_CROWD * len(descending))] > _CROWD_START))
    gaps = -np.diff(np.log(descending[: 2 * count + _ONE_IN].clip(1)))
    # In a tail that falls off as a power, the gaps times their ranks are alike and exponential.
    weighed = np.arange(1, len(gaps) + 1) * gaps
    for rank in np.flatnonzero(gaps[:count] > least_gap)[::-1].tolist():
        usual = max(_LEAST_MEAN_GAP, weighed[rank + 1 :].mean())
        has_a_tail = descending[rank + 1] > _STARTS[0]
        if has_a_tail and weighed[rank] > (_GAP_SURPRISE + math.log(count)) * usual:
            return rank + 1
    return 0


def surprise_by_rank(
    values: np.ndarray, ordinary: np.ndarray, least_decay: float, leaves_out: bool = False
) -> np.ndarray:
    """By rank among the `ordinary` values, and past the top few by an exponential tail.

    With `leaves_out` the values are the ordinary ones, and each is judged by the others.
    """
    ranked = np.sort(ordinary)
    tail = min(_RANKED_TAIL, max(1, int(_LARGEST_TAIL * len(ranked))))
    start = ranked[max(0, len(ranked) - tail - 1)]
    total, excess = (ranked[-tail:] - start).sum(), (values - start).clip(0)
    as_high = np.where(excess > 0, tail, len(ranked) - np.searchsorted(ranked, values))
    spread = np.maximum(total - excess if leaves_out else total, tail * least_decay)
    return np.log((len(ranked) + 1) / (as_high + 1)) + tail * np.log1p(excess / spread)


def tempered(surprise: np.ndarray) -> np.ndarray:
    """For a light tail, whose surprise grows too fast once it is past all the rows at hand."""
    beyond = (surprise - _SURE_SURPRISE).clip(0)
    return surprise - beyond + _GUESSED_GROWTH * np.log1p(beyond / _GUESSED_GROWTH)
