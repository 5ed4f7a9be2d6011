"""Write fitted subspaces as JSON, and read them back. docs/format.md lists the keys."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from pandas_outlier._common import limits
from pandas_outlier._common.statistics import LARGEST
from pandas_outlier._geometry.space import Geometry, Metric
from pandas_outlier._persist.columns import (
    column_to_json,
    read_column,
    read_scaling,
    require_distinct,
    scaling_to_json,
)
from pandas_outlier._persist.file import FilePath, Json, write_file
from pandas_outlier._persist.node import Node, number_to_json
from pandas_outlier._persist.redaction import Redactor
from pandas_outlier._subspace.model import FittedSubspaces
from pandas_outlier._table.redacted import Secret


def save_subspaces(
    path: FilePath, secret: Secret, fitted: FittedSubspaces, features: Sequence[Hashable]
) -> None:
    """Write the model without its identifiers. `features` are the labels in the frame's order."""
    redactor = Redactor.of_fields(secret, fitted.schema)
    fitted = replace(
        fitted,
        features=tuple(redactor.required(column, "in a subspace") for column in fitted.features),
        context=tuple(map(redactor.context, fitted.context)),
        saved_cutoff=fitted.cutoff if fitted.members else None,
    )
    write_file(path, "subspaces", _subspaces_to_json(fitted, features), redactor)


def _subspaces_to_json(fitted: FittedSubspaces, features: Sequence[Hashable]) -> Json:
    """Return the subspaces, how distances are measured, and the known rows in their columns."""
    geometry = fitted.geometry
    body: Json = {
        "subspaces": [
            {"columns": [int(j) for j in columns], "radius": number_to_json(radius)}
            for columns, radius in zip(fitted.subspaces, fitted.radii, strict=True)
        ],
        "k_outlier": int(fitted.k_outlier),
        "metric": geometry.metric,
        "mismatch": float(geometry.mismatch),
        "rows": fitted.normal_count,
        "columns": [
            {"position": features.index(column.label), "scaling": scaling_to_json(scaling)}
            | column_to_json(column)
            for column, scaling in zip(fitted.features, geometry.scalings, strict=True)
        ],
        "context": [column_to_json(column) for column in fitted.context],
    }
    if fitted.members:
        body["outliers"] = {
            "rows": fitted.row_count - fitted.normal_count,
            "members": [(each - fitted.normal_count).tolist() for each in fitted.members],
            "cutoff": fitted.cutoff,
        }
    return body


def read_subspaces(root: Node) -> tuple[FittedSubspaces, tuple[Hashable, ...]]:
    """Return a file's subspaces, and the labels of their columns in the frame's order."""
    rows, nodes = root.get("rows").whole(1), root.get("columns").items(1)
    subspaces = root.get("subspaces").items(1)
    outliers, members, cutoff = 0, [], None
    if "outliers" in root:  # Formats 1 to 3 hold none.
        get = root.get("outliers").get
        outliers, cutoff = get("rows").whole(1), get("cutoff").number(0, 1)
        for each in get("members").exactly(len(subspaces)):
            members.append([rows + node.position(outliers) for node in each.items(1)])
    fitted = FittedSubspaces(
        features=tuple(read_column(node, rows + outliers) for node in nodes),
        context=tuple(read_column(node, rows + outliers) for node in root.get("context").items()),
        normal_count=rows,
        geometry=Geometry(
            tuple(read_scaling(node.get("scaling")) for node in nodes),
            root.get("metric").choice(get_args(Metric)),
            root.get("mismatch").number(1 / LARGEST**0.5, LARGEST**0.5),
        ),
        subspaces=tuple(
            tuple(j.position(len(nodes)) for j in each.get("columns").items(1))
            for each in subspaces
        ),
        radii=tuple(each.get("radius").number(0) for each in subspaces),
        k_outlier=root.get("k_outlier").whole(1, limits.K_MAX),
        members=tuple(map(np.unique, members)),
        saved_cutoff=cutoff,
    )
    require_distinct(root.get("columns"), fitted.schema)
    order = sorted(range(len(nodes)), key=lambda j: nodes[j].get("position").whole(0))
    return fitted, tuple(fitted.features[j].label for j in order)
