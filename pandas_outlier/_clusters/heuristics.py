"""Rank each cluster's covariates by one of the note's three heuristics.

A column's *signature* is a unit vector, whose dot product with another's is their correlation.
Columns that correlate very highly are *near-copies*, and take only one place in a ranking.
"""

from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._clusters.clustering import Clustering, unwrapped
from pandas_outlier._clusters.regressions import (
    Design,
    Encoding,
    build_design,
    has_long_tail,
    l1_logistic_path,
    lasso,
    ranks,
    z_scores,
)
from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import content_order, present, spaced_sample
from pandas_outlier._geometry.scaling import moments
from pandas_outlier._table.column import Column

# The leading weights settle long before all rows are in a fit, so a cluster is sampled to this.
_ROWS_INSIDE = 1_500
# The other rows are more varied, so more of them are sampled.
_ROWS_OUTSIDE = 4_500
_ENCODINGS: tuple[Encoding, ...] = ("ranks", "values", "ranks and distance")
# No further encoding is tried once only this share of the variance in membership is unexplained.
_GOOD_ENOUGH = 0.08
# In a very large cluster the Lasso takes this many of the highest scores, which matter most.
_HIGHEST_SCORES = 5_000
# It adds a sample of this many other rows.
_OTHER_SCORES = 45_000
# Columns are near-copies above this correlation, at which one explains 90% of the other's variance.
_NEAR_COPY = 0.95
# Above this one they differ only by units and rounding.
_SAME_BUT_FOR_ROUNDING = 0.999
# This many rows estimate such high correlations to within 0.005.
_CORRELATED_ROWS = 2_000
# Only this many leading columns are compared, since the work grows with the square of their number.
_MOST_COMPARED = 300
# A table is sparse if this share of its cells are 0 or False, as with word counts or baskets.
_SPARSE = 0.6
# A difference of two shares is beyond chance at this many standard errors.
_BEYOND_CHANCE = 3
# An effect is negligible if its standard deviation is under this share of the largest effect's.
_NEGLIGIBLE = 0.05


class Effect(NamedTuple):
    """Say which values of a feature raise the score. "level" means the one that `level` names."""

    raised_by: Literal["high", "low", "extreme", "middle", "level", "none"] = "none"
    level: str | None = None


class Ranking(NamedTuple):
    """Hold one cluster's features, best first, with their weights or variances."""

    features: np.ndarray
    scores: np.ndarray
    effects: tuple[Effect, ...] = ()  # Only "pred_outlier" has them.


def discriminating(clustering: Clustering, n_out: int, seed: int, run: Run) -> dict[int, Ranking]:
    """Return the columns that best tell each cluster from all other rows, including the noise."""
    rows = _in_content_order(clustering)
    shared = rows, _signatures(clustering, rows), _sparse_columns(clustering, rows), n_out, seed
    return _for_each_cluster(_discriminate, clustering, run, *shared)


def pred_outlier(
    clustering: Clustering, scores: np.ndarray, n_out: int, seed: int, run: Run
) -> dict[int, Ranking]:
    """Return the columns that best predict the score in each cluster, with infinities capped."""
    finite = scores[np.isfinite(scores)]
    capped = scores.clip(finite.min(), finite.max()) if len(finite) else np.sign(scores)
    return _for_each_cluster(_predict_score, clustering, run, capped, n_out, seed)


def least_variance(
    clustering: Clustering, skip_constant: bool, n_out: int, run: Run
) -> dict[int, Ranking]:
    """Return the columns whose variance in each cluster is the smallest share of the table's.

    Near-copies of an earlier column come last, after any column with fewer than two values.
    """
    signatures, rankings = _signatures(clustering, _in_content_order(clustering)), {}
    shares = [_variance_shares(clustering, j, run) for j in range(len(clustering.columns))]
    for cluster, variances in zip(clustering.non_singletons, np.transpose(shares), strict=True):
        last = np.isnan(variances) | (skip_constant & (variances == 0))
        # In single precision, variances that differ by rounding error alone are tied.
        order = np.lexsort((variances.astype(np.float32), last))
        is_copy = _representatives(order, signatures)[order] != order
        features = order[np.argsort(is_copy, kind="stable")][:n_out]
        rankings[cluster] = Ranking(features, variances[features])
    return rankings


def _variance_shares(clustering: Clustering, j: int, run: Run) -> list[float]:
    """Return the variance of column j in each cluster, as a share of that in the whole table.

    A category's variance is its Gini impurity. A long-tailed column is replaced by its ranks. Its
    few huge values make up most of the table's variance, so it would otherwise look tight in every
    cluster that lacks them.
    """
    column, length, in_use = clustering.columns[j], clustering.day_lengths[j], clustering.in_use
    values, unit, shares = column.values, clustering.scalings[j].unit, []
    if not (column.is_category or length) and has_long_tail(values[in_use]):
        values = ranks(np.where(in_use, values, np.nan))
        unit = np.nanstd(values)
    for cluster in clustering.non_singletons:
        run.check()
        own = Column(column.field, unwrapped(values[clustering.members[cluster]], length))
        shares.append(
            (moments(own, ddof=1)[1] / unit) ** 2 if len(present(own.values)) > 1 else np.nan
        )
    return shares


def _for_each_cluster(
    rank: Callable[..., Ranking], clustering: Clustering, run: Run, *arguments: Any
) -> dict[int, Ranking]:
    """Return `rank(clustering, cluster, *arguments, run)` by cluster, computed by the workers."""
    clusters = clustering.non_singletons
    run.stage("Ranking features", len(clusters))
    tasks = ((clustering, cluster, *arguments, run) for cluster in clusters)
    rankings = {}
    for cluster, ranking in zip(clusters, run.map(rank, tasks), strict=True):
        rankings[cluster] = ranking
        run.advance()
    return rankings


def _in_content_order(clustering: Clustering) -> np.ndarray:
    """Return the rows in use, sorted so that a sample of them does not depend on the row order."""
    order = content_order(clustering.standardized(slice(None)))
    return order[clustering.in_use[order]]


def _discriminate(
    clustering: Clustering,
    cluster: int,
    order: np.ndarray,
    signatures: np.ndarray,
    sparse: list[int],
    n_out: int,
    seed: int,
    run: Run,
) -> Ranking:
    """Return the `n_out` columns with the largest weights in an L1 logistic regression.

    No one penalty or scale of the inputs suits all tables, so several are tried: ranks, which tame
    long tails; plain values; and ranks with their distance from the cluster's center, for a cluster
    that lies between or around the others. Each fit proposes its leading columns, and the proposal
    wins with which a small decision tree best predicts held-out rows. Ties go to the earlier one.
    """
    is_inside = clustering.codes[order] == cluster
    inside = spaced_sample(order[is_inside], _ROWS_INSIDE, seed)
    rows = np.append(inside, spaced_sample(order[~is_inside], _ROWS_OUTSIDE, seed))
    target = 1.0 * (np.arange(len(rows)) < len(inside))
    presence = np.zeros(len(clustering.columns))
    for j in sparse:
        has = 1.0 * _is_present(clustering.columns[j].take(rows))
        presence[j] = z_scores(has) @ z_scores(target) / np.sqrt(len(rows))
    ranked = build_design(clustering, rows, len(inside), "ranks")
    proposals: dict[frozenset[int], tuple[float, Ranking]] = {}
    for encoding in _ENCODINGS:
        design = build_design(clustering, rows, len(inside), encoding) if proposals else ranked
        # Of the fits that propose the same columns, the lightest penalty orders them best.
        for ranking in [*_proposals(design, target, presence, signatures, n_out, run)][::-1]:
            if (key := frozenset(ranking.features)) not in proposals:
                proposals[key] = _brier_score(ranked, ranking.features, target), ranking
        error, best = min(proposals.values(), key=itemgetter(0))
        if error < _GOOD_ENOUGH * target.var():
            break
    return best


def _proposals(
    design: Design,
    target: np.ndarray,
    presence: np.ndarray,
    signatures: np.ndarray,
    n_out: int,
    run: Run,
) -> Iterator[Ranking]:
    """Yield the leading columns at each penalty, until far more than `n_out` have a weight.

    `presence` is the z-statistic for the cluster having a sparse column more often than the other
    rows do, and is 0 for any other column. What the cluster lacks comes after what it has.
    """
    evidence = design.evidence(target)
    for weights in l1_logistic_path(design.terms, target, run):
        importance = design.importance(weights)
        leads = (presence > _BEYOND_CHANCE) | ((importance > 0) & (presence >= 0))
        yield _by_importance(importance, evidence, ~leads, signatures, n_out)
        if np.count_nonzero(importance) > 2 * n_out + 5:
            break


def _brier_score(design: Design, features: np.ndarray, target: np.ndarray) -> float:
    """Return the mean squared error of a small tree on these columns, in two-fold validation."""
    from sklearn.tree import DecisionTreeRegressor

    # The constant keeps the matrix from being empty.
    inputs = np.column_stack([target * 0, *design.terms[np.isin(design.owner, features)]])
    tree = DecisionTreeRegressor(max_depth=6, min_samples_leaf=3, random_state=0)
    errors = target.copy()
    # `cross_val_predict` would hand these tiny fits to a Dask cluster, whatever its n_jobs.
    for held, seen in ((0, 1), (1, 0)):
        errors[held::2] -= tree.fit(inputs[seen::2], target[seen::2]).predict(inputs[held::2])
    return round(np.mean(errors**2), 9)


def _is_present(column: Column) -> np.ndarray:
    """Return where the column is neither 0, False nor missing. Other categories always are."""
    if column.is_category:
        absent = ("False", None) if column.field.is_boolean else ()
        return np.array([text not in absent for text in column.field.level_texts])[column.values]
    return np.abs(column.values + float(column.field.offset)) > 0


def _sparse_columns(clustering: Clustering, rows: np.ndarray) -> list[int]:
    """Return the columns that most rows lack, or none unless the table as a whole is sparse.

    In a dense table, having none of something, such as cash advances, may well define a cluster.
    """
    sample = spaced_sample(rows, _CORRELATED_ROWS, seed=0)
    absent = 1 - np.array([_is_present(each.take(sample)).mean() for each in clustering.columns])
    return np.flatnonzero((absent > 0.5) & (absent.mean() > _SPARSE)).tolist()


def _predict_score(
    clustering: Clustering, cluster: int, scores: np.ndarray, n_out: int, seed: int, run: Run
) -> Ranking:
    """Return the columns with the largest effects in a Lasso of the score, within one cluster.

    A score such as a distance rises on both sides of the center, where a straight line would see
    nothing. So each number also enters by its distance from the mean. Columns without a weight
    follow by their correlation with the score's ranks, or by their variance if it is constant.
    """
    rows = clustering.members[cluster]
    rows = rows[content_order(clustering.standardized(rows))]
    if len(rows) > _HIGHEST_SCORES + _OTHER_SCORES:
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        others = spaced_sample(rows[_HIGHEST_SCORES:], _OTHER_SCORES, seed)
        rows = np.append(rows[:_HIGHEST_SCORES], others)
    design = build_design(clustering, rows, len(rows), "values and distance")
    target, weights = z_scores(scores[rows]), np.zeros(len(design.terms))
    if target.any() and len(weights):
        weights, evidence = lasso(design.terms, target, run), design.evidence(ranks(scores[rows]))
    else:
        evidence = np.array([values.var() for values in clustering.standardized(rows)])
    # Columns that agree but for their outliers are no copies here, since those drive the score.
    signatures = _signatures(clustering, rows, of_ranks=False)
    ranking = _by_importance(design.importance(weights), evidence, 0 * evidence, signatures, n_out)
    effects = [
        _effect(clustering, j, rows, design.effect(weights, j))
        if importance > _NEGLIGIBLE * ranking.scores[0]
        else Effect()
        for j, importance in zip(ranking.features, ranking.scores, strict=True)
    ]
    return ranking._replace(effects=tuple(effects))


def _effect(clustering: Clustering, j: int, rows: np.ndarray, fitted: np.ndarray) -> Effect:
    """Return which values of column j raise the score, given its `fitted` effect on these rows.

    The effect at the lowest and at the highest value is compared with that at the median. Both
    ends count if they move the score the same way, and one at least a third as much as the other.
    """
    column = clustering.columns[j].take(rows)
    if column.is_category:
        return Effect("level", column.field.level_name(column.values[fitted.argmax()]))
    if column.missing[fitted.argmax()] and fitted.max() > 0 >= fitted[~column.missing].max():
        return Effect("level", "missing")
    values = unwrapped(column.values, clustering.day_lengths[j])
    ordered = fitted[np.argsort(values)[: np.count_nonzero(~column.missing)]]
    low, high = ordered[[0, -1]] - ordered[len(ordered) // 2]
    if not (low or high):
        return Effect("level", "not missing")
    if low * high > 0 and 3 * min(abs(low), abs(high)) > max(abs(low), abs(high)):
        return Effect("extreme" if high > 0 else "middle")
    return Effect("high" if high > low else "low")


def _by_importance(
    importance: np.ndarray,
    evidence: np.ndarray,
    is_deferred: np.ndarray,
    signatures: np.ndarray,
    n_out: int,
) -> Ranking:
    """Return the `n_out` most important columns. Ties go by `evidence`, and deferred ones follow.

    A regression splits one weight among near-copies, so their representative gets the sum, and the
    other copies come last.
    """
    columns, weakness = np.arange(len(importance)), -evidence.round(9)
    kept = _representatives(np.lexsort((weakness, -importance.round(9), is_deferred)), signatures)
    merged = np.bincount(kept, importance, len(columns))
    is_deferred = np.bincount(kept, is_deferred == 0, len(columns)) == 0
    features = np.lexsort((weakness, -merged.round(9), is_deferred, kept != columns))[:n_out]
    return Ranking(features, merged[features])


def _signatures(clustering: Clustering, rows: np.ndarray, of_ranks: bool = True) -> np.ndarray:
    """Return a unit vector for each column, such that their dot products are the correlations.

    With `of_ranks` those are Spearman's, on a sample of the rows. Levels are numbered in order of
    appearance, so that two categories that match one to one have a correlation of 1.
    """
    sample = spaced_sample(rows, _CORRELATED_ROWS, seed=0) if of_ranks else rows
    found = []
    for column in (each.take(sample) for each in clustering.columns):
        values = 1.0 * pd.factorize(column.values)[0] if column.is_category else column.values
        found.append(z_scores(ranks(values) if of_ranks else values))
    return np.array(found) / np.sqrt(len(sample))


def _representatives(order: np.ndarray, signatures: np.ndarray) -> np.ndarray:
    """Return, for each column, the one that stands for it and its near-copies.

    That is the copy that comes first in `order`. Among columns that differ only by rounding, such
    as minutes and their charge, it is the one with the most distinct values.
    """
    kept, leading = np.arange(len(order)), order[:_MOST_COMPARED]
    similarity = np.abs(signatures[leading] @ signatures[leading].T)
    for correlations in similarity:
        is_copy = correlations > _NEAR_COPY
        if is_copy.sum() > 1:
            same = np.sort(leading[correlations >= min(_SAME_BUT_FOR_ROUNDING, correlations.max())])
            kept[leading[is_copy]] = max(same, key=lambda j: len(np.unique(signatures[j])))
        similarity[is_copy] = similarity[:, is_copy] = 0  # Each column joins only one group.
    return kept
