"""Give the facts of a selection's summary as tables and plain records."""

from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._clusters.description import (
    ClusterDescription,
    FarCell,
    Feature,
    SelectionDescription,
)
from pandas_outlier._clusters.results.layouts import label_index
from pandas_outlier._common.warnings import warn
from pandas_outlier._display.query import Inexpressible
from pandas_outlier._display.values import as_pandas, show_value
from pandas_outlier._rules.views.query import rules_query
from pandas_outlier._table.field import DAY


def profile(data: SelectionDescription) -> pd.DataFrame:
    lines = [
        {"cluster": cluster.name, "rank": rank} | _feature_record(feature)
        for cluster in data.clusters
        for rank, feature in enumerate(cluster.features, start=1)
    ]
    return pd.DataFrame(lines).assign(feature=label_index([line["feature"] for line in lines]))


def rule_record(cluster: ClusterDescription) -> dict[str, Any]:
    """Return the cluster's rule as a query, with its precision and recall, or missing values."""
    if cluster.definition is not None:
        rules, precision, recall = cluster.definition
        try:
            return {"rule": rules_query(rules), "precision": precision, "recall": recall}
        except Inexpressible as error:
            warn(f"The rule of cluster {cluster.name!r} is shown only in the summary. {error}")
    return {"rule": None, "precision": np.nan, "recall": np.nan}


def as_dict(data: SelectionDescription) -> dict[str, Any]:
    clusters = [
        {"cluster": each.name} | _group_record(each) | rule_record(each) for each in data.clusters
    ]
    return {"heuristic": data.heuristic, "clusters": clusters, "noise": _group_record(data.noise)}


def _group_record(cluster: ClusterDescription) -> dict[str, Any]:
    """Return what a cluster and the noise both have: features, a size and the worst rows."""
    worst = [
        {"row": row.label, "score": row.score, "cluster": row.cluster}
        | {"columns": list(map(_cell_record, row.cells))}
        for row in cluster.worst
    ]
    features = list(map(_feature_record, cluster.features))
    return {"features": features, "rows": cluster.size, "share": cluster.share, "worst_rows": worst}


def _feature_record(feature: Feature) -> dict[str, Any]:
    """Return a line of the profile. Dates and durations are in seconds, and as text in `level`."""
    field, (center, others, direction, statistic, level, _) = feature.column.field, feature.trait
    if level is None:
        if field.kind != "number" and not np.isnan(center):
            level = show_value(field, center, 0)
        centers = np.array([center, others]) + float(field.offset)
        center, others = (centers % DAY if field.is_clock else centers).tolist()
    record = {"feature": field.label, "center": center, "others": others, "level": level}
    record |= {"direction": direction, "statistic": statistic}
    if feature.effect:
        record["raised_by"] = feature.effect.level or feature.effect.raised_by
    return record


def _cell_record(cell: FarCell) -> dict[str, Any]:
    field = cell.column.field
    if field.is_category:
        value, center = field.level_texts[int(cell.value)], cell.center
    else:
        value, center = as_pandas(field, np.array([cell.value, cell.center]))
    record = {"column": field.label, "value": value, "center": center}
    return record | {"distance": cell.distance, "selected": cell.is_selected}
