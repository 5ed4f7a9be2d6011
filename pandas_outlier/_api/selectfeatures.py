"""`selectfeatures`."""

import numpy as np
import pandas as pd

from pandas_outlier import _arguments
from pandas_outlier._api.clustered import Clustered, read_clustered
from pandas_outlier._clusters import heuristics
from pandas_outlier._options.clusters import ClusterColumns, SelectionOptions
from pandas_outlier._options.shared import Effort
from pandas_outlier._results.clusters.selection import FeatureSelection
from pandas_outlier._run import Run
from pandas_outlier._warnings import quoted, warn

_DEFAULT_N_OUT = 5  # As in the note.


def selectfeatures(
    frame: pd.DataFrame, columns: ClusterColumns, options: SelectionOptions, effort: Effort
) -> FeatureSelection:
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
            n_out = _arguments.whole("n_out", options.n_out, 1, covariates)
        by_cluster = heuristics.with_one_slot_for_multiples(
            _rank(clustered, options, run),
            clustered.clustering,
            options.heuristic != "least_variance",
            run,
        )
    rankings = [by_cluster[cluster] for cluster in clustered.fitted.stand_in]
    chosen = np.array([ranking.order[:n_out] for ranking in rankings])
    scores = np.array([ranking.scores[ranking.order[:n_out]] for ranking in rankings])
    _warn_of_idle_features(clustered, options, chosen, scores)
    selected = clustered.select(chosen.tolist())
    unseparated = frozenset(c for c, ranking in by_cluster.items() if ranking.is_unseparated)
    return FeatureSelection(selected, clustered.rows, options.heuristic, scores, unseparated)


def _rank(
    clustered: Clustered, options: SelectionOptions, run: Run
) -> dict[int, heuristics.Ranking]:
    clustering = clustered.clustering
    if options.heuristic == "pred_outlier":
        return heuristics.pred_outlier(clustering, clustered.rows.scores, options.seed, run)
    if options.heuristic == "least_variance":
        return heuristics.least_variance(clustering, options.skip_constant, run)
    if len(clustering.members) < 2:
        raise ValueError(
            f"There is only one cluster in {clustered.rows.membership.column.label!r}, so "
            '"discriminating" has nothing to tell it from. '
            'Use heuristic="pred_outlier" or "least_variance".'
        )
    return heuristics.discriminating(clustering, options.seed, run)


def _warn_of_idle_features(
    clustered: Clustered, options: SelectionOptions, chosen: np.ndarray, scores: np.ndarray
) -> None:
    idle = [
        clustered.rows.membership.names.clusters[c] for c in np.flatnonzero(~scores.any(axis=1))
    ]
    if options.heuristic == "pred_outlier" and idle:
        score = "the score" if clustered.outlier is None else repr(clustered.outlier)
        warn(
            f"Nothing predicts {score} in cluster {quoted(idle)}, so the features "
            "are merely those that vary most there. Is the score constant?"
        )
    if options.heuristic == "least_variance" and not options.skip_constant and (scores == 0).any():
        warn(
            f"Selected {quoted(clustered.table.labels(set(chosen[scores == 0])))} for being "
            "constant within a cluster, where every distance on it is 0. "
            "skip_constant=True ranks such columns last."
        )
