"""Which cells put a row far from its cluster, whether their columns were selected or not."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pandas_outlier._clusters.model import FittedClusters
from pandas_outlier._table.column import Column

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
    fitted: FittedClusters, columns: Mapping[int, Column], rows: np.ndarray, host: int
) -> list[list[FarCell]]:
    """For each row: its farthest cell, and others that are far and at least half as far."""
    by_row: list[list[FarCell]] = [[] for _ in rows]
    for j, column in columns.items():
        values = column.values[rows]
        found = fitted.statistics[host, j].deviation(values)
        figures = np.broadcast_arrays(values, found.center, found.spread, found.normed)
        for cells, own in zip(by_row, np.transpose(figures).tolist(), strict=True):
            cells.append(FarCell(j, *own))
    return [_leading([cell for cell in cells if not np.isnan(cell.distance)]) for cells in by_row]


def _leading(cells: list[FarCell]) -> list[FarCell]:
    ranked = sorted(cells, key=lambda cell: -abs(cell.distance))[:_MOST_CELLS]
    return ranked[:1] + [
        cell for cell in ranked[1:] if abs(cell.distance) >= max(FAR, abs(ranked[0].distance) / 2)
    ]
