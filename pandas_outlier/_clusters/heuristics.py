"""The note's three ways to rank each cluster's covariates.

Sood, "Interpreting Outliers from Clustering Algorithms".
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pandas_outlier._clusters.design import build_design
from pandas_outlier._clusters.model import Clusters, moments
from pandas_outlier._clusters.regressions import l1_linear, l1_logistic
from pandas_outlier._run import Run
from pandas_outlier._statistics import content_order, mean_and_sd, spaced_sample

HEURISTICS = ("discriminating", "pred_outlier", "least_variance")

# The order of the leading weights settles long before all rows are in the fit.
_ROWS_INSIDE, _ROWS_OUTSIDE = 2_500, 7_500
# In a larger cluster the Lasso takes the highest scores, and a sample of the others.
_HIGHEST_SCORES, _OTHER_SCORES = 5_000, 45_000


class Ranking(NamedTuple):
    order: np.ndarray  # Covariates, best first.
    scores: np.ndarray  # By covariate.


def discriminating(clusters: Clusters, seed: int, run: Run) -> list[Ranking]:
    order = content_order(clusters.standardized(slice(None)))
    order = order[clusters.codes[order] >= 0]
    return _for_each_cluster(_fit_logistic, clusters, run, order, seed)


def pred_outlier(clusters: Clusters, scores: np.ndarray, seed: int, run: Run) -> list[Ranking]:
    finite = scores[np.isfinite(scores)]
    capped = scores.clip(finite.min(), finite.max()) if len(finite) else np.sign(scores)
    return _for_each_cluster(_fit_lasso, clusters, run, capped, seed)


def least_variance(clusters: Clusters, skip_constant: bool, run: Run) -> list[Ranking]:
    return _for_each_cluster(_variances, clusters, run, skip_constant)


def _for_each_cluster(
    rank: Callable[..., Ranking], clusters: Clusters, run: Run, *arguments: Any
) -> list[Ranking]:
    run.stage("Ranking features", len(clusters.larger))
    tasks = ((clusters, cluster, *arguments, run) for cluster in clusters.larger)
    rankings = {}
    for cluster, ranking in zip(clusters.larger, run.map(rank, tasks), strict=True):
        rankings[cluster] = ranking
        run.advance()
    return [rankings[cluster] for cluster in clusters.stand_in]


def _fit_logistic(
    clusters: Clusters, cluster: int, order: np.ndarray, seed: int, run: Run
) -> Ranking:
    is_inside = clusters.codes[order] == cluster
    inside = spaced_sample(order[is_inside], _ROWS_INSIDE, seed)
    outside = spaced_sample(order[~is_inside], _ROWS_OUTSIDE, seed)
    target = np.repeat([1.0, 0.0], [len(inside), len(outside)])
    design = build_design(clusters, np.concatenate([inside, outside]), with_deviations=False)
    weights = l1_logistic(design.terms, target, run)
    return _by_weight(design.weight_by_covariate(weights), design.evidence(target))


def _fit_lasso(
    clusters: Clusters, cluster: int, scores: np.ndarray, seed: int, run: Run
) -> Ranking:
    rows = clusters.members[cluster]
    if len(rows) > _HIGHEST_SCORES + _OTHER_SCORES:
        rows = rows[content_order(clusters.standardized(rows))]
        highest, others = np.split(
            rows[np.argsort(-scores[rows], kind="stable")], [_HIGHEST_SCORES]
        )
        rows = np.append(highest, spaced_sample(others, _OTHER_SCORES, seed))
    mean, sd = mean_and_sd(scores[rows])
    design = build_design(clusters, rows, with_deviations=True)
    if sd == 0 or not len(design.terms):
        # Nothing predicts a constant. What varies in the cluster is all there is to go by.
        variances = _variances(clusters, cluster, False, run).scores
        return _by_weight(np.zeros(len(variances)), np.nan_to_num(variances))
    target = (scores[rows] - mean) / sd
    weights = l1_linear(design.terms, target, run)
    return _by_weight(design.weight_by_covariate(weights), design.evidence(target))


def _by_weight(weights: np.ndarray, evidence: np.ndarray) -> Ranking:
    return Ranking(np.lexsort((-evidence.round(9), -weights.round(9))), weights)


def _variances(clusters: Clusters, cluster: int, skip_constant: bool, run: Run) -> Ranking:
    variances = np.full(len(clusters.columns), np.nan)
    for j, column in enumerate(clusters.columns):
        run.check()
        own = column.take(clusters.members[cluster])
        if column.is_category or (~own.missing).sum() > 1:
            variances[j] = (moments(own, ddof=1)[1] / (clusters.overall[j][1] or 1)) ** 2
    last = np.isnan(variances) | (skip_constant & (variances == 0))
    # In single precision, variances that differ by rounding error alone are tied.
    return Ranking(np.lexsort((variances.astype(np.float32), last)), variances)
