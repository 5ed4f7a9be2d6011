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

# log(1 + bend * excess) is exponential, so these run from an exponential tail to a power law.
_BENDS = np.array([0.01, 0.06, 0.15, 0.3, 0.6, 1.2, 2.5])[:, None]
# The excesses at which a tail is worked out.
_KNOTS = np.concatenate([[0], np.geomspace(0.3, 100, 24), np.geomspace(150, 1e26, 40)])
# The farthest rows of a tail may be errors that come alone. Of this share, only the number counts.
_CENSORED = 0.1


@dataclass(frozen=True, eq=False)
class Tails:
    """The surprise at each knot, from far below to far above. Between the sides it is normal."""

    knots: np.ndarray
    surprises: np.ndarray

    def surprise(self, deviations: np.ndarray) -> np.ndarray:
        """0 where a deviation is NaN."""
        part = np.fmax(deviations * (1 / self.knots[len(_KNOTS)]), 0)
        part = np.fmax(deviations * (1 / self.knots[len(_KNOTS) - 1]), part)
        surprise = part * (0.57 + 0.43 * part) * self.surprises[len(_KNOTS)]
        far = np.flatnonzero(part > 1)
        surprise[far] = np.interp(deviations[far], self.knots, self.surprises)
        return surprise

    def log_density(self, deviations: np.ndarray) -> np.ndarray:
        below, above = self.knots[len(_KNOTS) - 1 : len(_KNOTS) + 1]
        slopes = np.abs(np.diff(self.surprises) / np.diff(self.knots))
        slope = slopes[(np.searchsorted(self.knots, deviations) - 1).clip(0, len(slopes) - 1)]
        far = np.log(slope / 2) - np.interp(deviations, self.knots, self.surprises)
        sigmas = math.sqrt(max(0.1, 1.8 * self.surprises[len(_KNOTS)] - 1.2))  # To the tail.
        part = np.maximum(deviations / below, deviations / above)
        near = -np.square(sigmas * part) / 2 - math.log(1.25 * (above - below) / sigmas)
        return np.where(part > 1, far, near)

    def reach(self, surprise: float) -> tuple[float, float]:
        """The deviations on both sides that are so surprising."""
        sides = slice(len(_KNOTS) - 1, None, -1), slice(len(_KNOTS), None)
        below, above = (float(np.interp(surprise, self.surprises[s], self.knots[s])) for s in sides)
        return below, above

    @cached_property
    def usual(self) -> tuple[float, float]:
        """Nineteen in twenty rows stay within these deviations."""
        return self.reach(math.log(20))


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
    # A twentieth of the rows on each side. Its shape takes some forty, if they can be spared.
    count = max(len(ordered) // 20, min(40, len(ordered) // 4))
    below = _fit_side(-ordered, count, int((distrusted < 0).sum()), censored, lightness)
    above = _fit_side(ordered[::-1], count, int((distrusted > 0).sum()), censored, lightness)
    return Tails(np.append(-below[0][::-1], above[0]), np.append(below[1][::-1], above[1]))


def _fit_side(
    descending: np.ndarray, count: int, distrusted: int, censored: float, lightness: float
) -> tuple[np.ndarray, np.ndarray]:
    crowd = _crowd_apart(descending) if censored else 0
    room = max(2, int(censored * count)) if censored else 0
    start = max(float(descending[crowd + count]) if crowd + count < len(descending) else 0, 0.5)
    excess = descending[crowd : crowd + count] - start
    excess = excess[excess > 1e-9]
    aside = min(room, distrusted + crowd)
    seen = excess[room - aside :]
    room = aside + len(excess) - len(seen)
    weight = 1 + len(seen) // 200  # Of a long tail, every few rows show as much as all.
    logs = np.log1p(_BENDS * seen[weight // 2 :: weight])
    sums, rows = weight * logs.sum(axis=1, keepdims=True), weight * logs.shape[1]
    # A gamma prior of three rows that fall off as a normal tail does. No tail falls off much
    # faster, since a value just past a hard limit is no sensation.
    prior = 3 * np.log1p(0.5 * _BENDS)
    total = prior + sums + room * np.log1p(_BENDS * seen[:1].sum())
    fit = rows * np.log(_BENDS) - sums + 3 * np.log(prior) - (rows + 3) * np.log(total)
    # Beforehand, a bend is less likely than the last the more the bulk looks normal.
    shoulder = descending[crowd:][len(descending) // 20 :][:1].sum() + min(
        0.15, 2 / math.sqrt(len(descending) + 1)
    )
    fit -= (
        math.log(np.interp(shoulder, [1.7, 2.0, 2.6], [5, 1.2, 0.5]) * lightness)
        * np.arange(len(_BENDS))[:, None]
    )
    total = np.maximum(total, (rows + 3) * np.log1p(0.25 * _BENDS))
    chances = fit - (rows + 3) * np.log1p(np.log1p(_BENDS * _KNOTS) / total)
    most = chances.max(axis=0)
    surprises = -most - np.log(np.exp(chances - most).sum(axis=0))
    at_start = math.log(max(1.5, (len(descending) + 1) / (2 * count + 1)))
    # Where rows tie at the start, as those of an exact sum do, fewer than `count` are beyond it.
    by_ties = max(0, math.log((count + 1) / (len(seen) + room + 1))) * np.minimum(_KNOTS / 4, 1)
    return start + _KNOTS, at_start + by_ties + surprises - surprises[0]


def _crowd_apart(descending: np.ndarray) -> int:
    """How many rows lie too far out to be a long tail, however many they are.

    Of the rows beyond any deviation, even Cauchy's tail has only a quarter beyond four times that.
    """
    far_out = descending[: int(LARGEST_CROWD * len(descending))]
    if not (count := int(np.count_nonzero(far_out > 5))):
        return 0
    # In a tail that falls off as a power, these gaps are alike and exponential.
    logs = -np.diff(np.log(descending[: 2 * count + 21].clip(1)))
    gaps = np.arange(1, len(logs) + 1) * logs
    for rank in np.flatnonzero(logs[:count] > math.log(2))[::-1].tolist():
        if descending[rank + 1] > 1.5 and gaps[rank] > (11 + math.log(count)) * max(
            1 / 3, gaps[rank + 1 :].mean()
        ):
            return rank + 1
    beyond = np.searchsorted(-descending, -(2.0 ** np.arange(2, 42))).tolist()
    for near, middle, far in zip(beyond, beyond[1:], beyond[2:], strict=False):
        is_apart = far >= 7 if far == near else far >= max(14, 2 / 3 * near)
        if is_apart and middle <= LARGEST_CROWD * len(descending):
            return middle
    return 0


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


def tempered(surprise: np.ndarray) -> np.ndarray:
    """For a light tail, whose surprise grows too fast once it is past all the rows at hand."""
    beyond = (surprise - 9).clip(0)
    return surprise - beyond + 4 * np.log1p(beyond / 4)
