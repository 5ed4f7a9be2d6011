"""Gather, once, what a selection's summary, plot and page show."""

from collections.abc import Collection
from typing import Any

import numpy as np

from pandas_outlier._clusters.model import ChosenClusters
from pandas_outlier._clusters.options import DistanceOptions
from pandas_outlier._clusters.profile import Trait, traits
from pandas_outlier._clusters.results import layouts
from pandas_outlier._clusters.results.measuring import measure
from pandas_outlier._clusters.scores import FAR, FarCell, farthest_cells
from pandas_outlier._clusters.views.data import (
    ClusterData,
    ClusterOutlier,
    RowProfile,
    SelectionData,
)
from pandas_outlier._common.run import Run
from pandas_outlier._display.values import as_pandas, show_label
from pandas_outlier._table.clustered_rows import ClusteredRows
from pandas_outlier._table.clusters import NOISE
from pandas_outlier._table.column import Column, group_rows
from pandas_outlier._table.field import Field

_WORST_ROWS = 3  # Of each cluster.


def gather_view_data(
    selected: ChosenClusters, rows: ClusteredRows, heuristic: str, unseparated: Collection[int]
) -> SelectionData:
    codes, schema = rows.membership.codes, selected.fitted.schema
    members, noise = group_rows(codes, len(selected.chosen)), np.flatnonzero(codes == NOISE)
    by_column = _traits(selected, rows, unseparated)
    clusters = [
        ClusterData(
            name,
            len(members[c]),
            [(schema[j], by_column[j][c]) for j in selected.chosen[c]],
            describe_outliers(selected, rows, _worst(rows.scores, members[c])),
        )
        for c, name in enumerate(selected.names.clusters)
    ]
    worst = describe_outliers(selected, rows, _worst(rows.scores, noise))
    return SelectionData(heuristic, clusters, ClusterData("noise", len(noise), [], worst))


def _traits(
    selected: ChosenClusters, rows: ClusteredRows, unseparated: Collection[int]
) -> dict[int, dict[int, Trait]]:
    """By column, and then by each cluster that chose it."""
    found = {}
    for j in selected.used:
        clusters = [c for c, features in enumerate(selected.chosen) if j in features]
        own = traits(rows.columns[j], rows.membership.codes, clusters, unseparated)
        found[j] = dict(zip(clusters, own, strict=True))
    return found


def _worst(scores: np.ndarray, among: np.ndarray) -> np.ndarray:
    scored = among[~np.isnan(scores[among])]
    return scored[np.argsort(-scores[scored], kind="stable")[:_WORST_ROWS]]


def describe_outliers(
    selected: ChosenClusters, rows: ClusteredRows, positions: np.ndarray
) -> list[ClusterOutlier]:
    """Return, for the rows at these positions, the cells that add most to their scores."""
    rows, fitted, found = rows.take(positions), selected.fitted, []
    columns, codes = [*rows.columns.values()], rows.membership.codes
    references = fitted.reference_clusters(columns, codes, fitted.scored, Run()).tolist()
    for slot, (label, reference) in enumerate(zip(rows.index.tolist(), references, strict=True)):
        features = selected.chosen[reference if codes[slot] == NOISE else codes[slot]]
        cells = farthest_cells(fitted, rows.columns, slot, reference)
        named = [(fitted.schema[cell.column], cell, cell.column in features) for cell in cells]
        cluster = selected.names.clusters[reference]
        found.append(ClusterOutlier(label, cluster, float(rows.scores[slot]), named))
    return found


def row_profiles(
    selected: ChosenClusters, rows: ClusteredRows, positions: np.ndarray
) -> list[RowProfile]:
    """Each row on its cluster's features, and on any other column in which it is far out."""
    rows, profiles = rows.take(positions), []
    for label in rows.index[rows.membership.codes < NOISE].tolist():
        raise ValueError(f"rows: {label!r} has no outlier score, so it was left out.")
    found = measure(selected, rows, DistanceOptions(), Run())
    for slot, outlier_row in enumerate(
        describe_outliers(selected, rows, np.arange(len(positions)))
    ):
        distances = dict(zip(found.feature[:, slot].tolist(), found.distance[:, slot], strict=True))
        distances |= {
            c.column: c.distance for _, c, _ in outlier_row.cells if abs(c.distance) >= FAR
        }
        names = [_cell_name(rows.columns[j], slot) for j in distances]
        profiles.append(
            RowProfile(
                outlier_row.label, outlier_row.cluster, names, np.array([*distances.values()])
            )
        )
    return profiles


def _cell_name(column: Column, row: int) -> str:
    name = show_label(column.label)
    return f"{name}={column.field.level_name(column.values[row])}" if column.is_category else name


def as_dict(data: SelectionData) -> dict[str, Any]:
    def members(cluster: ClusterData) -> dict[str, Any]:
        return {
            "rows": cluster.size,
            "share": cluster.size / data.rows,
            "worst_rows": list(map(_outlier_as_dict, cluster.worst)),
        }

    clusters = [
        {"cluster": each.name, "features": [layouts.trait_line(*pair) for pair in each.features]}
        | members(each)
        for each in data.clusters
    ]
    return {
        "heuristic": data.heuristic,
        "clusters": clusters,
        "noise": members(data.noise),
    }


def _outlier_as_dict(outlier_row: ClusterOutlier) -> dict[str, Any]:
    columns = [
        {"column": field.label, **_in_own_units(field, cell)}
        | {"distance": cell.distance, "selected": is_selected}
        for field, cell, is_selected in outlier_row.cells
    ]
    return {
        "row": outlier_row.label,
        "score": outlier_row.score,
        "cluster": outlier_row.cluster,
        "columns": columns,
    }


def _in_own_units(field: Field, cell: FarCell) -> dict[str, Any]:
    if field.is_category:
        return {"value": field.level_texts[int(cell.value)], "center": cell.center}
    value, center = as_pandas(field, np.array([cell.value, cell.center]))
    return {"value": value, "center": center}
