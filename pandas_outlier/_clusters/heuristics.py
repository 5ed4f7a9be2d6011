"""The note's three ways to rank each cluster's covariates.

Sood, "Interpreting Outliers from Clustering Algorithms".
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pandas_outlier._clusters.clustering import Clustering
from pandas_outlier._clusters.multiples import find_multiples
from pandas_outlier._clusters.regressions import Design, build_design, l1_linear, l1_logistic
from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import content_order, mean_and_sd, spaced_sample
from pandas_outlier._geometry.scaling import moments

# The order of the leading weights settles long before all rows are in the fit.
_ROWS_INSIDE, _ROWS_OUTSIDE = 2_500, 7_500
# In a larger cluster the Lasso takes the highest scores, and a sample of the others.
_HIGHEST_SCORES, _OTHER_SCORES = 5_000, 45_000
# Seeking multiples compares each of so many leading columns with each other.
_MOST_COMPARED = 1_000


class Ranking(NamedTuple):
    order: np.ndarray  # Covariates, best first.
    scores: np.ndarray  # By covariate.
    is_unseparated: bool = False  # No line separates the cluster, so distances were used too.


def discriminating(clustering: Clustering, seed: int, run: Run) -> dict[int, Ranking]:
    order = content_order(clustering.standardized(slice(None)))
    order = order[clustering.codes[order] >= 0]
    return _for_each_cluster(_fit_logistic, clustering, run, order, seed)


def pred_outlier(
    clustering: Clustering, scores: np.ndarray, seed: int, run: Run
) -> dict[int, Ranking]:
    finite = scores[np.isfinite(scores)]
    capped = scores.clip(finite.min(), finite.max()) if len(finite) else np.sign(scores)
    return _for_each_cluster(_fit_lasso, clustering, run, capped, seed)


def least_variance(clustering: Clustering, skip_constant: bool, run: Run) -> dict[int, Ranking]:
    return _for_each_cluster(_variances, clustering, run, skip_constant)


def with_one_slot_for_multiples(
    rankings: dict[int, Ranking], clustering: Clustering, are_weights: bool, run: Run
) -> dict[int, Ranking]:
    """A column that repeats another comes last. A regression may have split their weight."""
    best = np.min([np.argsort(ranking.order) for ranking in rankings.values()], axis=0)
    leading = np.sort(np.argsort(best, kind="stable")[:_MOST_COMPARED]).tolist()
    repeats = find_multiples(clustering, leading, run)
    merged = {}
    for cluster, (order, scores, is_unseparated) in rankings.items():
        # The one that stays takes the better place of the two.
        order = np.array([*dict.fromkeys(repeats.get(j, j) for j in order.tolist()), *repeats])
        if are_weights and repeats:
            scores = np.bincount(
                [repeats.get(j, j) for j in range(len(scores))], scores, len(scores)
            )
            order = order[np.argsort(-scores[order].round(9), kind="stable")]
        merged[cluster] = Ranking(order, scores, is_unseparated)
    return merged


def _for_each_cluster(
    rank: Callable[..., Ranking], clustering: Clustering, run: Run, *arguments: Any
) -> dict[int, Ranking]:
    run.stage("Ranking features", len(clustering.non_singletons))
    tasks = ((clustering, cluster, *arguments, run) for cluster in clustering.non_singletons)
    rankings = {}
    for cluster, ranking in zip(clustering.non_singletons, run.map(rank, tasks), strict=True):
        rankings[int(cluster)] = ranking
        run.advance()
    return rankings


def _fit_logistic(
    clustering: Clustering, cluster: int, order: np.ndarray, seed: int, run: Run
) -> Ranking:
    is_inside = clustering.codes[order] == cluster
    inside = spaced_sample(order[is_inside], _ROWS_INSIDE, seed)
    outside = spaced_sample(order[~is_inside], _ROWS_OUTSIDE, seed)
    target = np.repeat([1.0, 0.0], [len(inside), len(outside)])
    rows = np.concatenate([inside, outside])
    ranking, cell_scores = _logistic_ranking(
        build_design(clustering, rows, around=None), target, run
    )
    at_worst = l1_logistic(np.empty((0, len(rows))), target, run)[1]  # Without any column.
    if cell_scores < at_worst / 2:  # The note's model accounts for most of who is in the cluster.
        return ranking
    # No line separates a cluster that lies between others, or inside or around them.
    design = build_design(clustering, rows, around=slice(len(inside)))
    bent, bent_misfit = _logistic_ranking(design, target, run)
    # Distances must add more than luck would, and half as much again as the line gave.
    needed = max(np.log(design.terms.size + 1), (at_worst - cell_scores) / 2)
    return bent._replace(is_unseparated=True) if cell_scores - bent_misfit > needed else ranking


def _logistic_ranking(design: Design, target: np.ndarray, run: Run) -> tuple[Ranking, float]:
    """And the loss plus 1 for each weight, as Akaike has it, since enough noise fits anything."""
    weights, loss = l1_logistic(design.terms, target, run)
    ranking = _by_weight(design.weight_by_covariate(weights), design.evidence(target))
    return ranking, loss + np.count_nonzero(weights)


def _fit_lasso(
    clustering: Clustering, cluster: int, scores: np.ndarray, seed: int, run: Run
) -> Ranking:
    rows = clustering.members[cluster]
    if len(rows) > _HIGHEST_SCORES + _OTHER_SCORES:
        rows = rows[content_order(clustering.standardized(rows))]
        highest, others = np.split(
            rows[np.argsort(-scores[rows], kind="stable")], [_HIGHEST_SCORES]
        )
        rows = np.append(highest, spaced_sample(others, _OTHER_SCORES, seed))
    mean, sd = mean_and_sd(scores[rows])
    design = build_design(clustering, rows, around=slice(None))
    if sd == 0 or not len(design.terms):
        # Nothing predicts a constant. What varies in the cluster is all there is to go by.
        variances = _variances(clustering, cluster, False, run).scores
        return _by_weight(np.zeros(len(variances)), np.nan_to_num(variances))
    target = (scores[rows] - mean) / sd
    weights = l1_linear(design.terms, target, run)
    return _by_weight(design.weight_by_covariate(weights), design.evidence(target))


def _by_weight(weights: np.ndarray, evidence: np.ndarray) -> Ranking:
    return Ranking(np.lexsort((-evidence.round(9), -weights.round(9))), weights)


def _variances(clustering: Clustering, cluster: int, skip_constant: bool, run: Run) -> Ranking:
    variances = np.full(len(clustering.columns), np.nan)
    for j, column in enumerate(clustering.columns):
        run.check()
        own = column.take(clustering.members[cluster])
        if column.is_category or (~own.missing).sum() > 1:
            variances[j] = (moments(own, ddof=1)[1] / clustering.scalings[j].unit) ** 2
    last = np.isnan(variances) | (skip_constant & (variances == 0))
    # In single precision, variances that differ by rounding error alone are tied.
    return Ranking(np.lexsort((variances.astype(np.float32), last)), variances)
