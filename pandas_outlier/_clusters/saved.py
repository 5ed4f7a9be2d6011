"""Write a cluster model as JSON, and read it back."""

from itertools import chain

import numpy as np

from pandas_outlier._clusters.clustering import Day
from pandas_outlier._clusters.membership import ClusterNames
from pandas_outlier._clusters.model import (
    ByClusterAndColumn,
    ChosenClusters,
    FittedClusters,
    LevelStatistics,
    NumberStatistics,
    Statistics,
    finite,
)
from pandas_outlier._clusters.redaction import redact_clusters
from pandas_outlier._common import limits
from pandas_outlier._persist.columns import (
    field_to_json,
    read_field,
    read_scaling,
    require_distinct,
    scaling_to_json,
)
from pandas_outlier._persist.file import FilePath, Json, write_file
from pandas_outlier._persist.node import Node, number_to_json
from pandas_outlier._persist.redaction import Redactor
from pandas_outlier._persist.values import read_value, value_to_json
from pandas_outlier._table.field import DAY, Field
from pandas_outlier._table.redacted import RedactedLevel, Secret, key_of
from pandas_outlier._table.schema import Schema


def save_clusters(path: FilePath, secret: Secret, selected: ChosenClusters) -> None:
    """Write a cluster model without its identifiers."""
    levels = (level for field in selected.fitted.schema for level in field.levels)
    redactor = Redactor(secret, key_of(chain(selected.names.clusters, levels)))
    write_file(path, "clusters", _clusters_to_json(redact_clusters(selected, redactor)), redactor)


def _clusters_to_json(selected: ChosenClusters) -> Json:
    """Return the columns, and for each cluster its features and its statistics in every column."""
    fitted, names = selected.fitted, selected.names

    def by_column(statistics: ByClusterAndColumn, cluster: int) -> list[Json | None]:
        found = (statistics.get((cluster, j)) for j in range(len(fitted.schema)))
        return [None if each is None else _statistics_to_json(each) for each in found]

    return {
        "cluster column": value_to_json(names.column),
        "outlier column": value_to_json(selected.outlier),
        "noise": list(map(value_to_json, names.noise)),
        "columns": [
            field_to_json(field) | {"position": int(position), "scaling": scaling_to_json(scaling)}
            for field, position, scaling in zip(
                fitted.schema, selected.positions, fitted.scalings, strict=True
            )
        ],
        "clusters": [
            {
                "name": value_to_json(name),
                "features": [int(j) for j in selected.chosen[cluster]],
                "measured against": int(fitted.stand_in[cluster]),
                "statistics": by_column(fitted.statistics, cluster),
                "robust statistics": by_column(fitted.robust_statistics, cluster),
                "score statistics": by_column(fitted.score_statistics, cluster),
            }
            for cluster, name in enumerate(names.clusters)
        ],
    }


def read_clusters(root: Node) -> ChosenClusters:
    """Return a file's cluster model, checking that it has every statistic that a row needs."""
    columns, clusters = (
        root.get("columns").items(1),
        root.get("clusters").items(1, limits.CLUSTERS),
    )
    schema = tuple(map(read_field, columns))
    require_distinct(root.get("columns"), schema)
    n_out = len(clusters[0].get("features").items(1))
    chosen = [
        [j.position(len(schema)) for j in node.get("features").exactly(n_out)] for node in clusters
    ]
    stand_in = [node.get("measured against").position(len(clusters)) for node in clusters]
    statistics = _read_all_statistics(clusters, schema, "statistics")
    robust_statistics = _read_all_statistics(clusters, schema, "robust statistics")
    for node, reference, features in zip(clusters, stand_in, chosen, strict=True):
        is_whole = all((reference, j) in statistics for j in range(len(schema)))
        is_whole &= all((reference, j) in robust_statistics for j in features)
        node.get("measured against").require(
            is_whole and stand_in[reference] == reference, "a cluster with all its statistics"
        )
    scalings = tuple(read_scaling(node.get("scaling")) for node in columns)
    # A file without statistics for the score is scored by the plain ones.
    key = "score statistics" if "score statistics" in clusters[0] else "statistics"
    score_statistics = {
        (cluster, j): finite(own, scalings[j].unit)
        for (cluster, j), own in _read_all_statistics(clusters, schema, key).items()
    }
    fitted = FittedClusters(
        schema, scalings, np.array(stand_in), statistics, robust_statistics, score_statistics
    )
    root.get("clusters").require(
        len(statistics) == len(fitted.non_singletons) * len(schema)
        and 0 < len(score_statistics) == len(fitted.scored) * len(schema)
        and score_statistics.keys() <= statistics.keys(),
        "clusters that have statistics in all columns or in none",
    )
    names = ClusterNames(
        read_value(root.get("cluster column")),
        tuple(_read_name(node.get("name")) for node in clusters),
        tuple(map(_read_name, root.get("noise").items())),
    )
    return ChosenClusters(
        fitted,
        names,
        chosen,
        tuple(node.get("position").whole(0) for node in columns),
        read_value(root.get("outlier column")),
        identifying=None if root.get("version").whole() < 4 else frozenset(),
    )


def _read_name(node: Node) -> str:
    name = read_value(node)
    return name if isinstance(name, RedactedLevel) else node.text()


def _statistics_to_json(statistics: Statistics) -> Json:
    if isinstance(statistics, LevelStatistics):
        return {"levels": statistics.codes.tolist(), "rows": statistics.counts.tolist()}
    center, spread, day = statistics
    figures = {"center": number_to_json(center), "spread": number_to_json(spread)}
    return {**figures, "day": list(day)} if day.length else figures


def _read_all_statistics(clusters: list[Node], schema: Schema, key: str) -> ByClusterAndColumn:
    return {
        (cluster, j): _read_statistics(node, schema[j], key)
        for cluster, own in enumerate(clusters)
        for j, node in enumerate(own.get(key).exactly(len(schema)))
        if node.value is not None
    }


def _read_statistics(node: Node, field: Field, key: str) -> Statistics:
    if not field.is_category:
        day = Day(*(part.number(-DAY, DAY) for part in node.get("day", [0, 0]).exactly(2)))
        return NumberStatistics(node.get("center").number(), node.get("spread").number(), day)
    codes = [code.position(len(field.levels)) for code in node.get("levels").items(1)]
    counts = [count.whole(1, limits.ROWS) for count in node.get("rows").exactly(len(codes))]
    node.require(codes == sorted(set(codes)) and sum(counts) > 1, "ordered levels of several rows")
    return LevelStatistics(
        np.array(codes),
        np.array(counts),
        len(field.levels),
        robust=key == "robust statistics",
        is_capped=key == "score statistics",
    )
