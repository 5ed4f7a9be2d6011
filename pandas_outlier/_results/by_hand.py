"""`interpret` with features that the user chose: an edited `.features` table, or a dict."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from pandas_outlier._results.clustered import (
    Chosen,
    Clustered,
    View,
    read_clustered,
    refuse_selecting,
)
from pandas_outlier._run import Run
from pandas_outlier._table.field import level_text
from pandas_outlier._table.names import Names, as_list
from pandas_outlier._warnings import quoted


def interpret_by_hand(
    frame: pd.DataFrame, selected: Any, given: dict[str, Any], view: View, run: Run
) -> pd.DataFrame:
    refuse_selecting(given, allowed=("outlier", "cluster", "noise", "features", "ignore"))
    names, by_hand = Names(frame), _read(selected)
    named = selected.index.name if isinstance(selected, pd.DataFrame) else None
    cluster = given.get("cluster", named if named in names else "cluster")
    outlier = given.get("outlier", "outlier" if "outlier" in names else None)
    picked = [label for labels in by_hand.values() for label in labels]
    clustered = read_clustered(
        frame,
        outlier,
        cluster,
        given.get("noise"),
        given.get("features"),
        given.get("ignore"),
        picked,
    )
    return clustered.interpret(clustered.rows, _choose(clustered, names, by_hand), view, run)


def _read(selected: Any) -> dict[str | None, list[Hashable]]:
    """Column labels by cluster."""
    if isinstance(selected, pd.DataFrame):
        items = [(label, list(row.dropna())) for label, row in selected.astype(object).iterrows()]
    elif isinstance(selected, Mapping):
        items = [(label, as_list(columns)) for label, columns in selected.items()]
    else:
        raise TypeError(
            "selected_features must be the result of selectfeatures, its .features table, or a "
            f"dict of {{cluster: [columns]}}; got {type(selected).__name__}."
        )
    by_hand = {level_text(label): list(dict.fromkeys(columns)) for label, columns in items}
    if len(by_hand) < len(items):
        raise ValueError(f"selected_features names a cluster twice: {quoted(k for k, _ in items)}.")
    if not any(by_hand.values()):
        raise ValueError("selected_features names no column.")
    return by_hand


def _choose(
    clustered: Clustered, names: Names, by_hand: dict[str | None, list[Hashable]]
) -> Chosen:
    labels, stand_in = clustered.rows.membership.clusters, clustered.clusters.stand_in
    absent = [labels[c] for c in clustered.clusters.larger if labels[c] not in by_hand]
    if absent:
        raise ValueError(
            f"selected_features has no entry for cluster {quoted(absent)}; it has "
            f"{quoted(by_hand)}. Add one, or list the label in noise=."
        )
    chosen = []
    for cluster, label in enumerate(labels):
        columns = by_hand.get(label, by_hand[labels[stand_in[cluster]]])
        found = [clustered.table.index_of(names.position("selected_features", c)) for c in columns]
        if None in found:
            unusable = columns[found.index(None)]
            raise ValueError(f"selected_features: {unusable!r} cannot be used (see the warning).")
        chosen.append([j for j in found if j is not None])
    return chosen
