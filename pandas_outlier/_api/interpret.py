"""`interpret`, with features from a selection, from a list, or selected on the spot."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._api.clustered import Clustered, read_clustered
from pandas_outlier._api.selectfeatures import selectfeatures
from pandas_outlier._arguments import as_list
from pandas_outlier._clusters.model import Chosen
from pandas_outlier._options.clusters import DistanceOptions, SelectingKeywords, SelectionOptions
from pandas_outlier._options.shared import Effort
from pandas_outlier._results.clusters.measuring import distances, holds_rows, read_rows
from pandas_outlier._results.clusters.model import ClusterModel
from pandas_outlier._results.clusters.selection import FeatureSelection
from pandas_outlier._table.clustered_rows import ClusteredRows
from pandas_outlier._table.field import level_text
from pandas_outlier._table.names import Names
from pandas_outlier._warnings import quoted, warn

SelectedFeatures = ClusterModel | pd.DataFrame | Mapping[Any, Any] | None


def interpret(
    frame: pd.DataFrame,
    selected_features: SelectedFeatures,
    keywords: SelectingKeywords,
    options: DistanceOptions,
    seed: int,
    effort: Effort,
) -> pd.DataFrame:
    if selected_features is None:
        selection = _select_first(frame, keywords, seed, effort)
        return selection.interpret(
            options.normed,
            layout=options.layout,
            order=options.order,
            robust=options.robust,
            progress=effort.progress,
        )
    with effort.start() as run:
        if isinstance(selected_features, ClusterModel):
            keywords.refuse_all_but("outlier", "cluster")
            rows = _rows_to_measure(frame, selected_features, keywords)
            return distances(selected_features._selected, rows, options, run)
        keywords.refuse_all_but("outlier", "cluster", "noise", "features", "ignore")
        names, by_hand = Names(frame), _read(selected_features)
        named = (
            selected_features.index.name if isinstance(selected_features, pd.DataFrame) else None
        )
        columns = keywords.columns(
            named if named in names else "cluster", "outlier" if "outlier" in names else None
        )
        picked = [label for labels in by_hand.values() for label in labels]
        clustered = read_clustered(frame, columns, run, picked)
        selected = clustered.select(_choose(clustered, names, by_hand))
        return distances(selected, clustered.rows, options, run)


def _rows_to_measure(
    frame: pd.DataFrame, model: ClusterModel, keywords: SelectingKeywords
) -> ClusteredRows:
    """Labels and scores that were given as values need not be given again for the same rows."""
    selected, outlier, cluster = model._selected, keywords.outlier, keywords.cluster
    if isinstance(model, FeatureSelection):
        own, labels = model._rows, model._rows.membership.column
        lacks_labels = cluster is None and selected.names.column is None
        lacks_scores = outlier is None and selected.outlier is None and own.has_scores
        if (lacks_labels or lacks_scores) and holds_rows(frame, selected, own):
            texts = np.array(labels.field.level_texts, dtype=object)
            cluster = texts[labels.values] if lacks_labels else cluster
            outlier = own.scores if lacks_scores else outlier
    return read_rows(selected, frame, outlier, cluster)


def _select_first(
    frame: pd.DataFrame, keywords: SelectingKeywords, seed: int, effort: Effort
) -> FeatureSelection:
    if not keywords.given:
        warn(
            "interpret was given no selected_features, so it selected them with the "
            'defaults: outlier="outlier", cluster="cluster", heuristic="discriminating".'
        )
    options = SelectionOptions(
        keywords.n_out,
        "discriminating" if keywords.heuristic is None else keywords.heuristic,
        False if keywords.skip_constant is None else keywords.skip_constant,
        seed,
    )
    return selectfeatures(frame, keywords.columns("cluster", "outlier"), options, effort)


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
    labels, stand_in = clustered.rows.membership.names.clusters, clustered.fitted.stand_in
    absent = [labels[c] for c in clustered.fitted.larger if labels[c] not in by_hand]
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
