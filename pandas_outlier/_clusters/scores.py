"""The note's measures of how suspicious a row is."""

from collections.abc import Hashable

import numpy as np

from pandas_outlier._clusters.model import Clusters, group_rows
from pandas_outlier._run import Run

METHODS = ("distance", "mahalanobis", "percentile")


def score_rows(clusters: Clusters, method: str, run: Run) -> tuple[np.ndarray, list[Hashable]]:
    """The scores, and the columns on which some row is infinitely far off."""
    hosts = clusters.hosts(clusters.columns, clusters.codes, run)
    groups = group_rows(hosts, len(clusters.members))
    scores = np.full(len(hosts), np.nan)
    infinite: set[int] = set()
    run.stage("Scoring clusters", len(clusters.larger))
    tasks = ((clusters, c, groups[c], method, run) for c in clusters.larger)
    for cluster, found in zip(clusters.larger, run.map(_score_cluster, tasks), strict=True):
        scores[groups[cluster]] = found[0]
        infinite |= found[1]
        run.advance()
    return scores, [clusters.columns[j].label for j in sorted(infinite)]


def _score_cluster(
    clusters: Clusters, cluster: int, rows: np.ndarray, method: str, run: Run
) -> tuple[np.ndarray, set[int]]:
    is_member = clusters.codes[rows] == cluster
    squares, measured = np.zeros((2, len(rows)))
    correlated, infinite = [], set()
    for j, column in enumerate(clusters.columns):
        run.check()
        deviation = clusters.deviation(cluster, j, column.values[rows])
        normed = deviation.normed
        if column.is_category:
            # So that, like a number, it adds 1 to the average member's square, whatever its levels.
            normed /= np.sqrt(max(1, len(np.unique(column.values[rows[is_member]])) - 1))
        known = ~np.isnan(normed)
        if np.isinf(normed).any():
            infinite.add(j)
        measured += known
        if method == "mahalanobis" and not column.is_category and deviation.spread > 0:
            correlated.append(normed)
        else:
            squares += np.where(known, normed, 0) ** 2
    if correlated:
        squares += run.wait_for(lambda: _mahalanobis(np.array(correlated).T, is_member, run))
    # A row with missing cells is scaled up to the full width, so that gaps do not hide it.
    distance = np.sqrt(squares * len(clusters.columns) / np.where(measured, measured, np.nan))
    if method != "percentile":
        return distance, infinite
    nearer = np.searchsorted(np.sort(distance[is_member]), distance * (1 - 1e-12))
    return np.where(np.isnan(distance), np.nan, nearer / is_member.sum()), infinite


def _mahalanobis(normed: np.ndarray, is_member: np.ndarray, run: Run) -> np.ndarray:
    """Squared distances, each over the columns that the row has."""
    known, width = ~np.isnan(normed), normed.shape[1]
    complete = is_member & known.all(axis=1)
    sample = normed[complete] if complete.sum() > 2 * width else np.nan_to_num(normed[is_member])
    covariance = np.atleast_2d(np.cov(sample, rowvar=False))
    if len(sample) <= 2 * width:
        # With so few rows every member is about equally far away, unless the estimate is shrunk.
        weight = width / (width + len(sample))
        covariance = (1 - weight) * covariance + weight * np.eye(width)
    packed = np.ascontiguousarray(np.packbits(known, axis=1))
    _, patterns = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)
    squares = np.zeros(len(normed))
    for rows in group_rows(patterns, patterns.max() + 1):
        run.check()
        has = known[rows[0]]
        if has.any():
            inverse = np.linalg.pinv(covariance[np.ix_(has, has)], 1e-12, hermitian=True)
            part = normed[np.ix_(rows, has)]
            squares[rows] = (part @ inverse * part).sum(axis=1).clip(0)
    return squares
