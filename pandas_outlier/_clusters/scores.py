"""The note's measures of how suspicious a row is."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pandas_outlier._clusters.model import FittedClusters, NumberStatistics
from pandas_outlier._clusters.options import ScoreMethod
from pandas_outlier._common.run import Run
from pandas_outlier._common.warnings import quoted, warn
from pandas_outlier._table.column import Column, group_rows

# Keeps a covariance invertible where columns are copies of each other.
_RIDGE = 1e-9
_CELLS_AT_ONCE = 4_000_000


def score_rows(
    fitted: FittedClusters,
    columns: Sequence[Column],
    codes: np.ndarray,
    method: ScoreMethod,
    run: Run,
) -> np.ndarray:
    """The methods "mahalanobis" and "percentile" learn from the members among these rows."""
    groups = group_rows(fitted.reference_clusters(columns, codes, run), len(fitted.stand_in))
    scores = np.full(len(codes), np.nan)
    infinite: set[int] = set()
    run.stage("Scoring clusters", len(fitted.non_singletons))
    tasks = (
        (fitted, c, [column.values[groups[c]] for column in columns], codes[groups[c]], method, run)
        for c in fitted.non_singletons
    )
    for cluster, found in zip(fitted.non_singletons, run.map(_score_cluster, tasks), strict=True):
        scores[groups[cluster]] = found[0]
        infinite |= found[1]
        run.advance()
    if np.isinf(scores).any():
        warn(
            f"Some rows score infinity: in {quoted(columns[j].label for j in sorted(infinite))} "
            "they differ from a cluster that has no spread there. Pass such columns in ignore= "
            "for finite scores."
        )
    return scores


def _score_cluster(
    fitted: FittedClusters,
    cluster: int,
    values: Sequence[np.ndarray],
    codes: np.ndarray,
    method: ScoreMethod,
    run: Run,
) -> tuple[np.ndarray, set[int]]:
    is_member = codes == cluster
    squares, measured = np.zeros((2, len(codes)))
    correlated, infinite = [], set()
    for j, cells in enumerate(values):
        run.check()
        statistics = fitted.statistics[cluster, j]
        normed = statistics.deviation(cells).normed
        known = ~np.isnan(normed)
        if np.isinf(normed).any():
            infinite.add(j)
        measured += known
        if (
            method == "mahalanobis"
            and isinstance(statistics, NumberStatistics)
            and statistics.spread > 0
        ):
            correlated.append(normed)
        else:
            squares += np.where(known, normed, 0) ** 2
    if correlated:
        squares += run.wait_for(lambda: _mahalanobis(np.array(correlated).T, is_member, run))
    # A row with missing cells is scaled up to the full width, so that gaps do not hide it.
    distance = np.sqrt(squares * len(values) / np.where(measured, measured, np.nan))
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
    complete_rows = _fill_gaps(normed, covariance, run)
    inverse = np.linalg.pinv(covariance, 1e-12, hermitian=True)
    return (complete_rows @ inverse * complete_rows).sum(axis=1).clip(0)


def _fill_gaps(normed: np.ndarray, covariance: np.ndarray, run: Run) -> np.ndarray:
    """With the values that the row's others predict. Those add nothing to its distance."""
    missing, filled = np.isnan(normed), np.nan_to_num(normed)
    if not missing.any():
        return filled
    precision = np.linalg.inv(covariance + _RIDGE * np.eye(len(covariance)))
    counts = missing.sum(axis=1)
    for count in np.unique(counts[counts > 0]).tolist():
        alike = np.flatnonzero(counts == count)
        for rows in np.array_split(alike, 1 + len(alike) * count**2 // _CELLS_AT_ONCE):
            run.check()
            gaps = np.nonzero(missing[rows])[1].reshape(len(rows), count)
            pull = np.take_along_axis(filled[rows] @ precision, gaps, axis=1)
            blocks = precision[gaps[:, :, None], gaps[:, None, :]]
            filled[rows[:, None], gaps] = -np.linalg.solve(blocks, pull[..., None])[..., 0]
    return filled


# A cell is far from its cluster's mean at so many standard deviations.
FAR = 2
_MOST_CELLS = 3


class FarCell(NamedTuple):
    """For a category, `center` is the share of the cluster that has the row's level."""

    column: int
    value: float
    center: float
    spread: float
    distance: float  # In spreads.


def farthest_cells(
    fitted: FittedClusters, columns: Mapping[int, Column], rows: np.ndarray, reference: int
) -> list[list[FarCell]]:
    """For each row: its farthest cell, and others that are far and at least half as far."""
    by_row: list[list[FarCell]] = [[] for _ in rows]
    for j, column in columns.items():
        values = column.values[rows]
        found = fitted.statistics[reference, j].deviation(values)
        figures = np.broadcast_arrays(values, found.center, found.spread, found.normed)
        for cells, own in zip(by_row, np.transpose(figures).tolist(), strict=True):
            cells.append(FarCell(j, *own))
    return [_leading([cell for cell in cells if not np.isnan(cell.distance)]) for cells in by_row]


def _leading(cells: list[FarCell]) -> list[FarCell]:
    ranked = sorted(cells, key=lambda cell: -abs(cell.distance))[:_MOST_CELLS]
    return ranked[:1] + [
        cell for cell in ranked[1:] if abs(cell.distance) >= max(FAR, abs(ranked[0].distance) / 2)
    ]
