"""Score how suspicious each row is in its cluster."""

from collections.abc import Sequence

import numpy as np

from pandas_outlier._clusters.model import FittedClusters, NumberStatistics
from pandas_outlier._clusters.options import ScoreMethod
from pandas_outlier._common.run import Run
from pandas_outlier._table.column import Column, group_rows

# Z-scores are clipped here, so that the sum of their squares is finite.
_LARGEST_Z = 1e150
# A row with a z-score beyond this is left out of the covariance, which it would dominate.
_GROSS_Z = 5
# No direction has less variance than this. Otherwise a column that is the sum of two others but for
# a few cents would decide the ranking.
_LEAST_EIGENVALUE = 0.05**2
# Missing values are filled in batches of about this many numbers, to bound the memory.
_CELLS_AT_ONCE = 4_000_000


def score_rows(
    fitted: FittedClusters,
    columns: Sequence[Column],
    codes: np.ndarray,
    method: ScoreMethod,
    run: Run,
) -> np.ndarray:
    """Return each row's score against its reference cluster, or NaN if it has no value at all.

    The methods "mahalanobis" and "percentile" also learn from the members among these rows, so
    they suit only the rows that the clusters were fitted on.
    """
    references = fitted.reference_clusters(columns, codes, fitted.scored, run)
    groups, scores = group_rows(references, len(fitted.stand_in)), np.full(len(codes), np.nan)
    run.stage("Scoring clusters", len(fitted.scored))
    tasks = (
        (fitted, c, [column.values[groups[c]] for column in columns], codes[groups[c]], method, run)
        for c in fitted.scored
    )
    for cluster, found in zip(fitted.scored, run.map(_score_cluster, tasks), strict=True):
        scores[groups[cluster]] = found
        run.advance()
    return scores


def _score_cluster(
    fitted: FittedClusters,
    cluster: int,
    values: Sequence[np.ndarray],
    codes: np.ndarray,
    method: ScoreMethod,
    run: Run,
) -> np.ndarray:
    """Return the scores of the rows that are measured against one cluster.

    The distance is the root of the summed squared z-scores. "mahalanobis" first decorrelates those
    of the numeric columns, and "percentile" gives the share of the members that are nearer.
    """
    is_member = codes == cluster
    squares, measured = np.zeros((2, len(codes)))
    correlated = []
    for j, cells in enumerate(values):
        run.check()
        statistics = fitted.score_statistics[cluster, j]
        normed = statistics.deviation(cells).normed.clip(-_LARGEST_Z, _LARGEST_Z)
        measured += ~np.isnan(normed)
        if method == "mahalanobis" and isinstance(statistics, NumberStatistics):
            # A column that the cluster never has must not make all of its rows incomplete.
            if statistics.spread > 0:
                correlated.append(normed)
        else:
            squares += np.nan_to_num(normed) ** 2
    if correlated:
        squares += run.wait_for(lambda: _mahalanobis(np.array(correlated).T, is_member, run))
    # A row with missing cells is scaled up to the full width, so that they do not hide it.
    distance = np.sqrt(squares * (len(values) / np.where(measured, measured, np.nan)))
    if method != "percentile":
        return distance
    nearer = np.searchsorted(np.sort(distance[is_member]), distance * (1 - 1e-12))
    return np.where(np.isnan(distance), np.nan, nearer / is_member.sum())


def _mahalanobis(normed: np.ndarray, is_member: np.ndarray, run: Run) -> np.ndarray:
    """Return squared Mahalanobis distances of z-scores, each over the columns that the row has.

    The covariance is that of the complete members, with missing values at the mean if those are
    too few. Gross cells are set to the mean too. Where a column's spread was borrowed from other
    clusters, its z-scores have a variance below 1, and the rest is added as uncorrelated noise.
    """
    members, width = normed[is_member], normed.shape[1]
    is_complete = ~np.isnan(members).any(axis=1)
    is_used = np.abs(members) <= _GROSS_Z
    members = np.where(is_used, members, 0)
    sample = members[is_complete] if is_complete.sum() > 2 * width else members
    variances = np.square(members).sum(axis=0) / (is_used.sum(axis=0) - 1).clip(1)
    covariance = np.cov(sample, rowvar=False) + np.diag((1 - variances).clip(0))
    if len(sample) <= 2 * width:
        # With so few rows every member is about equally far away, unless the estimate is shrunk.
        weight = width / (width + len(sample))
        covariance = (1 - weight) * covariance + weight * np.eye(width)
    eigenvalues, axes = np.linalg.eigh(covariance)
    whitening = axes / np.sqrt(eigenvalues.clip(_LEAST_EIGENVALUE))
    return np.square(_impute(normed, whitening @ whitening.T, run) @ whitening).sum(axis=1)


def _impute(normed: np.ndarray, precision: np.ndarray, run: Run) -> np.ndarray:
    """Return the rows with each missing value replaced by its conditional mean.

    For a Gaussian with precision matrix P, that is `-inv(P[m, m]) @ P[m, o] @ x[o]`, where m
    are the missing columns and o the observed ones. It adds nothing to the Mahalanobis distance.
    Rows with equally many missing values are solved together.
    """
    missing, filled = np.isnan(normed), np.nan_to_num(normed)
    counts = missing.sum(axis=1)
    for count in np.unique(counts[counts > 0]).tolist():
        alike = np.flatnonzero(counts == count)
        for rows in np.array_split(alike, 1 + len(alike) * count**2 // _CELLS_AT_ONCE):
            run.check()
            absent = np.nonzero(missing[rows])[1].reshape(len(rows), count)
            pull = np.take_along_axis(filled[rows] @ precision, absent, axis=1)
            blocks = precision[absent[:, :, None], absent[:, None, :]]
            filled[rows[:, None], absent] = -np.linalg.solve(blocks, pull[..., None])[..., 0]
    return filled
