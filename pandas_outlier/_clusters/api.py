"""Carry out `score`, `selectfeatures` and `interpret`, once their keywords are checked."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any, get_args

import numpy as np
import pandas as pd

from pandas_outlier._clusters import heuristics
from pandas_outlier._clusters.clustered_rows import ClusteredRows
from pandas_outlier._clusters.membership import NOISE
from pandas_outlier._clusters.model import Chosen, with_score_statistics
from pandas_outlier._clusters.options import (
    ClusterColumns,
    DistanceOptions,
    ScoreMethod,
    SelectionOptions,
)
from pandas_outlier._clusters.reading import Clustered, read_clustered
from pandas_outlier._clusters.results.measuring import distances, holds_rows, read_rows
from pandas_outlier._clusters.results.model import ClusterModel
from pandas_outlier._clusters.results.selection import FeatureSelection
from pandas_outlier._clusters.scores import score_rows
from pandas_outlier._common import arguments, limits
from pandas_outlier._common.arguments import as_list
from pandas_outlier._common.options import ColumnChoice, Effort, PerRow
from pandas_outlier._common.run import Run
from pandas_outlier._common.warnings import quoted, warn
from pandas_outlier._table.field import level_text
from pandas_outlier._table.names import Names

# The note selects this many features by default.
_DEFAULT_N_OUT = 5


def score(
    frame: pd.DataFrame, columns: ClusterColumns, method: ScoreMethod, effort: Effort
) -> pd.Series:
    """Return each row's outlier score within its cluster, by the given method."""
    arguments.one_of("method", method, get_args(ScoreMethod))
    with effort.start() as run:
        clustered = read_clustered(frame, columns, run)
        covariates, codes = clustered.table.columns, clustered.clustering.codes
        if method == "mahalanobis":
            what, fix = 'columns for "mahalanobis"', 'Use method="distance", or fewer columns.'
            limits.refuse_above(limits.MAHALANOBIS_COLUMNS, len(covariates), what, fix)
        fitted = with_score_statistics(clustered.fitted, clustered.clustering, run)
        scores = score_rows(fitted, covariates, codes, method, run)
    return pd.Series(scores, index=clustered.table.index, name="outlier")


def selectfeatures(
    frame: pd.DataFrame, columns: ClusterColumns, options: SelectionOptions, effort: Effort
) -> FeatureSelection:
    """Rank each cluster's covariates, and return the first `n_out` with the fitted clusters.

    A singleton gets the features of the cluster that stands in for it.
    """
    if columns.outlier is None and options.heuristic == "pred_outlier":
        raise ValueError(
            '"pred_outlier" predicts a score, so outlier must name its column. '
            "df.outliers.score() makes one."
        )
    with effort.start() as run:
        clustered = read_clustered(frame, columns, run)
        covariates = len(clustered.table.columns)
        n_out = min(_DEFAULT_N_OUT, covariates)
        if options.n_out is not None:
            n_out = arguments.whole("n_out", options.n_out, 1, covariates)
        by_cluster = _rank(clustered, options, n_out, run)
        fitted = with_score_statistics(clustered.fitted, clustered.clustering, run)
    rankings = [by_cluster[cluster] for cluster in fitted.stand_in]
    selected = replace(clustered, fitted=fitted).select([r.features.tolist() for r in rankings])
    selection = FeatureSelection(selected, clustered.rows, options.heuristic, rankings)
    _warn_of_idle_features(selection, options, clustered.outlier)
    return selection


def _rank(
    clustered: Clustered, options: SelectionOptions, n_out: int, run: Run
) -> dict[int, heuristics.Ranking]:
    """Return the features of each cluster that has more than one row, by the chosen heuristic."""
    clustering = clustered.clustering
    if options.heuristic == "pred_outlier":
        return heuristics.pred_outlier(clustering, clustered.rows.scores, n_out, options.seed, run)
    if options.heuristic == "least_variance":
        return heuristics.least_variance(clustering, options.skip_constant, n_out, run)
    if len(clustering.members) < 2 and NOISE not in clustering.codes:
        raise ValueError(
            f"There is only one cluster in {clustered.rows.membership.column.label!r}, so "
            '"discriminating" has nothing to tell it from. '
            'Use heuristic="pred_outlier" or "least_variance".'
        )
    return heuristics.discriminating(clustering, n_out, options.seed, run)


def _warn_of_idle_features(
    selection: FeatureSelection, options: SelectionOptions, outlier: Hashable
) -> None:
    """Warn if nothing predicts the score in a cluster, or if a constant column was selected."""
    is_zero = selection.scores == 0
    if options.heuristic == "pred_outlier" and len(idle := is_zero.index[is_zero.all(axis=1)]):
        warn(
            f"Nothing predicts {'the score' if outlier is None else repr(outlier)} in cluster "
            f"{quoted(idle)}, so its features are merely the columns that vary most there. Check "
            "whether the score is constant."
        )
    constant = selection.features.to_numpy(object)[is_zero]
    if options.heuristic == "least_variance" and not options.skip_constant and len(constant):
        warn(
            f"Selected {quoted(dict.fromkeys(constant))} for being constant within a cluster, "
            "where every distance on it is 0. Pass skip_constant=True to rank such columns last."
        )


SelectedFeatures = ClusterModel | pd.DataFrame | Mapping[Any, Any]


def interpret(
    frame: pd.DataFrame,
    selected_features: SelectedFeatures,
    given: dict[str, Any],
    options: DistanceOptions,
    effort: Effort,
) -> pd.DataFrame:
    """Return each row's distances to its cluster's center, in the selected features.

    A model brings the statistics that it was fitted with. Features that were chosen by hand are
    measured against this frame's own clusters. `given` has the keywords of `selectfeatures` that
    the user passed.
    """
    with effort.start() as run:
        if isinstance(selected_features, ClusterModel):
            _refuse_all_but(given, "outlier", "cluster")
            rows = _rows_to_measure(frame, selected_features, **given)
            return distances(selected_features._selected, rows, options, run)
        _refuse_all_but(given, "outlier", "cluster", "noise", "features", "ignore")
        names, by_hand = Names(frame), _read(selected_features)
        named = (
            selected_features.index.name if isinstance(selected_features, pd.DataFrame) else None
        )
        columns = ClusterColumns(
            given.get("cluster", named if named in names else "cluster"),
            given.get("outlier", "outlier" if "outlier" in names else None),
            given.get("noise"),
            ColumnChoice(given.get("features"), given.get("ignore")),
        )
        clustered = read_clustered(frame, columns, run, list(chain(*by_hand.values())))
        selected = clustered.select(_choose(clustered, names, by_hand))
        return distances(selected, clustered.rows, options, run)


def _refuse_all_but(given: dict[str, Any], *allowed: str) -> None:
    if clashing := [name for name in given if name not in allowed]:
        raise ValueError(
            f"selected_features contradicts {' and '.join(clashing)}: the features are already "
            "chosen. Pass such keywords to selectfeatures, or leave out selected_features."
        )


def _rows_to_measure(
    frame: pd.DataFrame, model: ClusterModel, outlier: PerRow = None, cluster: PerRow = None
) -> ClusteredRows:
    """Read the frame's rows as the model's own rows were read.

    If these are the very rows that a selection was made from, labels and scores that were given to
    it as arrays need not be given again.
    """
    selected = model._selected
    if isinstance(model, FeatureSelection):
        own, labels = model._rows, model._rows.membership.column
        lacks_labels = cluster is None and selected.names.column is None
        lacks_scores = outlier is None and selected.outlier is None and own.has_scores
        if (lacks_labels or lacks_scores) and holds_rows(frame, selected, own):
            texts = np.array(labels.field.level_texts, dtype=object)
            cluster = texts[labels.values] if lacks_labels else cluster
            outlier = own.scores if lacks_scores else outlier
    return read_rows(selected, frame, outlier, cluster)


def _read(selected: Any) -> dict[str | None, list[Hashable]]:
    """Return the column labels that the user chose for each cluster, from a table or a dict."""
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
    """Return the positions among the covariates of the features that were chosen by hand.

    A singleton without an entry gets the features of its stand-in.
    """
    labels, stand_in = clustered.rows.membership.names.clusters, clustered.fitted.stand_in
    absent = [labels[c] for c in clustered.fitted.non_singletons if labels[c] not in by_hand]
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
