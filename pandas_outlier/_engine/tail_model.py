"""Convert standardized deviations into anomaly scores by modelling their tails.

A score is `-log p`, where p is the probability of a deviation as large. Tails are fitted by peaks
over threshold. Instead of taking the maximum likelihood estimate, the generalized Pareto
distribution is averaged over a posterior of shapes and scales, so that few rows give a heavy,
cautious tail.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pandas_outlier._engine.coding import MAX_CONTAMINATION
from pandas_outlier._engine.group_statistics import NEGLIGIBLE

# The grid of tail shapes, from nearly exponential to a heavy power law. For each of them, log(1 +
# shape * excess) is taken to be exponential.
_SHAPES = np.array([0.01, 0.06, 0.15, 0.3, 0.6, 1.2, 2.5])[:, None]
# Scores are tabulated at these excesses over the threshold, densely at first.
_EXCESSES = np.concatenate([[0], np.geomspace(0.3, 100, 24), np.logspace(2, 26, 40)[1:]])
# These are the transformed excesses, one row for each shape.
_LOG_EXCESSES = np.log1p(_SHAPES * _EXCESSES)
# The next value on a discrete scale is ordinary, so ties count in full only four spreads out.
_PAST_TIES = np.minimum(_EXCESSES / 4, 1)
# Below the threshold, scores are tabulated at these shares of it.
_INNER_FRACTIONS = np.array([0, 0.33, 0.67])
# There a side is taken as normal, which gives these shares of the score at the threshold.
_INNER_SCORES = np.array([0, 0.24, 0.57])
# The tail is the most extreme row in this many, the usual 5%.
_ONE_IN = 20
# In small samples the tail is extended to this many rows, which a shape needs.
_ROWS_FOR_A_SHAPE = 40
# It never takes more than this share of the rows, or it would model the center.
_LARGEST_TAIL = 0.25
# This share of the tail, the most extreme, may be errors and is therefore right-censored.
_CENSORED = 0.1
# The prior on the tail's scale weighs as much as this many rows.
_PRIOR_ROWS = 3
# Those rows have about the mean excess of a normal tail.
_NORMAL_EXCESS = 0.5
# This floors the tail's scale, since a value just past a hard limit is not remarkable.
_LEAST_TOTALS = np.log1p(_NORMAL_EXCESS / 2 * _SHAPES)
# The prior on shapes is interpolated between these 95th percentiles. The first is normal.
_PERCENTILES = (1.7, 2.0, 2.6)
# At those percentiles, these are the prior odds of each shape against the next heavier one.
_ODDS_OF_LIGHTER = (5, 1.2, 0.5)
# The percentile is an estimate, so it is raised by up to this much to be cautious.
_PERCENTILE_ERROR = 0.15
# A separate cluster of errors is sought only beyond this deviation.
_CLUSTER_START = 5
# The spacing before it must have this -log p under a power law, so that false finds are rare.
_SPACING_SCORE = 11
# From this `lightness` on, a tail is expected to be exponential.
_VERY_LIGHT = 3
# Spacings are compared with those of a tail that falls off as a cube, or more slowly.
_LEAST_MEAN_SPACING = 1 / 3
# Beyond this score, about one row in 8,000, a score by rank is an extrapolation.
_DAMPED_FROM = 9
# The excess then grows only logarithmically, on this scale.
_DAMPING_SCALE = 4
# A tail by rank has so many rows, if they can be spared.
_RANKED_TAIL = 25


@dataclass(frozen=True, eq=False)
class TailModel:
    """Tabulate the two-sided `-log p` at increasing deviations, for linear interpolation."""

    knots: np.ndarray
    scores: np.ndarray

    def neg_log_p(self, deviations: np.ndarray) -> np.ndarray:
        """Return `-log p` for each deviation, and 0 for NaN."""
        return np.fmax(np.interp(deviations, self.knots, self.scores), 0)

    def log_density(self, deviations: np.ndarray) -> np.ndarray:
        """Return the log density, as the derivative of the one-sided probability `p / 2`."""
        slopes = np.abs(np.diff(self.scores) / np.diff(self.knots))
        slope = slopes.take(np.searchsorted(self.knots, deviations) - 1, mode="clip")
        return np.log(slope / 2) - np.interp(deviations, self.knots, self.scores)

    @cached_property
    def usual(self) -> tuple[float, float]:
        """Return the interval of deviations that holds 95% of ordinary rows."""
        signed = np.copysign(self.scores, self.knots)
        below, above = np.interp([-math.log(_ONE_IN), math.log(_ONE_IN)], signed, self.knots)
        return below, above


def fit_tail_model(
    deviations: np.ndarray,
    is_masked: np.ndarray | bool = False,
    censored: float = _CENSORED,
    lightness: float = 1.0,
) -> TailModel:
    """Return the tails fitted separately to each side of the deviations, ignoring NaN.

    Rows masked as outliers count only as censored observations. Dropping them would thin the tail,
    and mask yet more rows on the next pass. With `censored=0`, no row is censored or set aside as a
    cluster of errors. `lightness` multiplies the prior odds of lighter tails.
    """
    known = ~np.isnan(deviations)
    set_aside = known & is_masked
    ordered = np.sort(deviations[known & ~set_aside])
    masked = deviations[set_aside]
    below = _fit_side(-ordered, int(np.sum(masked < 0)), censored, lightness)
    above = _fit_side(ordered[::-1], int(np.sum(masked > 0)), censored, lightness)
    return TailModel(np.append(-below[0][:0:-1], above[0]), np.append(below[1][:0:-1], above[1]))


def _fit_side(
    descending: np.ndarray, masked: int, censored: float, lightness: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return increasing deviations from 0, and the two-sided `-log p` at each.

    `descending` holds all deviations, signed so that this side comes first, and `masked` counts
    this side's masked outliers, which are not among them. A separate cluster of errors is removed,
    and the threshold is put at the 95th percentile, or lower in a small sample. The score there is
    empirical, and the generalized Pareto fit continues it.

    The share `censored` of the tail is right-censored. Masked rows and the cluster fill that quota
    first, and the largest remaining excesses fill the rest. The higher the 95th percentile is, the
    more the prior favors heavy tails.
    """
    size = len(descending)
    count = max(size // _ONE_IN, min(_ROWS_FOR_A_SHAPE, int(_LARGEST_TAIL * size)))
    cluster = _separate_cluster_size(descending, lightness) if censored else 0
    most_censored = max(2, int(censored * count)) if censored else 0
    rest = np.append(descending[cluster:], 0)
    set_aside = min(most_censored, masked + cluster)
    threshold = max(rest[count], _NORMAL_EXCESS)
    excess = rest[:count][rest[:count] > threshold + NEGLIGIBLE] - threshold
    observed = excess[most_censored - set_aside :]
    percentile_95 = rest[size // _ONE_IN] + min(_PERCENTILE_ERROR, 2 / math.sqrt(size + 1))
    odds = lightness * float(np.interp(percentile_95, _PERCENTILES, _ODDS_OF_LIGHTER))
    beyond = _excess_scores(observed, set_aside + len(excess) - len(observed), odds)
    # Where rows tie at the start, as those on a short scale do, fewer than `count` are beyond it.
    beyond += math.log((count + 1) / (min(count, len(excess) + set_aside) + 1)) * _PAST_TIES
    at_threshold = math.log(max(2, (size + 1) / (2 * count + 1)))
    return (
        np.append(threshold * _INNER_FRACTIONS, threshold + _EXCESSES),
        np.append(at_threshold * _INNER_SCORES, at_threshold + beyond),
    )


def _excess_scores(observed: np.ndarray, n_censored: int, odds: float) -> np.ndarray:
    """Return `-log` of the posterior predictive survival function at each of `_EXCESSES`.

    `observed` holds the observed excesses, and `n_censored` counts those censored at the largest of
    them. For one shape, `y = log(1 + shape * excess)` is exponential with a conjugate gamma prior
    on its rate, so the predictive survival is `(1 + y / total) ** -rows`. The shapes are averaged
    by marginal likelihood, with prior `odds` for each against the next heavier one.
    """
    sums = np.log1p(_SHAPES * observed).sum(axis=1, keepdims=True)
    prior = _PRIOR_ROWS * np.log1p(_SHAPES * _NORMAL_EXCESS)
    rows = len(observed) + _PRIOR_ROWS
    totals = prior + sums + n_censored * np.log1p(_SHAPES * observed.max(initial=0))
    fits = (
        len(observed) * np.log(_SHAPES) - sums + _PRIOR_ROWS * np.log(prior) - rows * np.log(totals)
    )
    fits -= math.log(odds) * np.arange(len(_SHAPES))[:, None]
    chances = fits - rows * np.log1p(_LOG_EXCESSES / np.maximum(totals, rows * _LEAST_TOTALS))
    mixed = np.logaddexp.reduce(chances)
    return mixed[0] - mixed


def _separate_cluster_size(descending: np.ndarray, lightness: float) -> int:
    """Return how many of the largest deviations form a cluster apart from the tail, or 0.

    Under a Pareto tail, the spacings of the sorted logs times their ranks are independent and
    exponential (Renyi's representation). A spacing separates a cluster if it is far above the mean
    of the later ones, with a Bonferroni correction. The deviation must also double across it. Less
    will do where tails should be very light, as on a log scale.
    """
    least_spacing = math.log(2) / (lightness if lightness >= _VERY_LIGHT else 1)
    count = int(np.sum(descending[: int(MAX_CONTAMINATION * len(descending))] > _CLUSTER_START))
    spacings = -np.diff(np.log(descending[: 2 * count + _ONE_IN].clip(1)))
    # Under a Pareto tail, these weighted spacings share one exponential distribution.
    normalized = np.arange(1, len(spacings) + 1) * spacings
    for rank in np.flatnonzero(spacings[:count] > least_spacing)[::-1].tolist():
        usual = max(_LEAST_MEAN_SPACING, normalized[rank + 1 :].mean())
        has_a_tail = descending[rank + 1] > _PERCENTILES[0]
        if has_a_tail and normalized[rank] > (_SPACING_SCORE + math.log(count)) * usual:
            return rank + 1
    return 0


def neg_log_p_by_rank(
    values: np.ndarray, ordinary: np.ndarray, least_mean_excess: float, leaves_out: bool = False
) -> np.ndarray:
    """Return `-log p` of each value from its rank among `ordinary`, with a fitted upper tail.

    Past the threshold of the top few, excesses are taken as exponential with an unknown rate, which
    gives a Lomax predictive distribution. `least_mean_excess` is a floor on the mean excess. With
    `leaves_out`, the values are the ordinary ones, and each is left out of that mean.
    """
    ranked = np.sort(ordinary)
    tail = min(_RANKED_TAIL, max(1, int(_LARGEST_TAIL * len(ranked))))
    threshold = ranked[max(0, len(ranked) - tail - 1)]
    total = (ranked[-tail:] - threshold).sum()
    excess = (values - threshold).clip(0)
    as_high = np.where(excess > 0, tail, len(ranked) - np.searchsorted(ranked, values))
    spread = np.maximum(total - excess if leaves_out else total, tail * least_mean_excess)
    return np.log((len(ranked) + 1) / (as_high + 1)) + tail * np.log1p(excess / spread)


def damped(neg_log_p: np.ndarray) -> np.ndarray:
    """Return the scores damped logarithmically where they extrapolate far beyond the data."""
    beyond = (neg_log_p - _DAMPED_FROM).clip(0)
    return neg_log_p - beyond + _DAMPING_SCALE * np.log1p(beyond / _DAMPING_SCALE)
