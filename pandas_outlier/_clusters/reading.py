"""Read a frame as clusters, which is the first step of all three public methods."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pandas_outlier._clusters.clustered_rows import ClusteredRows, find_scores, read_optional_scores
from pandas_outlier._clusters.clustering import Clustering
from pandas_outlier._clusters.membership import NOISE, read_clusters
from pandas_outlier._clusters.model import (
    Chosen,
    ChosenClusters,
    FittedClusters,
    fit_clusters,
    with_robust_statistics,
)
from pandas_outlier._clusters.options import ClusterColumns
from pandas_outlier._common.run import Run
from pandas_outlier._common.warnings import quoted, warn
from pandas_outlier._table.labels import RowValues, row_values, warn_if_made_from_a_feature
from pandas_outlier._table.personal import (
    moments_reveal_identifiers,
    with_identifiers_as_categories,
)
from pandas_outlier._table.table import Table, check_frame, choose_columns, read_table


@dataclass(frozen=True, eq=False)
class Clustered:
    """Hold a frame that has been read, and the statistics of its clusters."""

    table: Table
    rows: ClusteredRows
    clustering: Clustering
    fitted: FittedClusters
    outlier: Hashable  # The score's column, or None.

    def select(self, chosen: Chosen) -> ChosenClusters:
        """Return the model for these features, with their medians and MADs added."""
        fitted = with_robust_statistics(self.fitted, self.clustering, chosen)
        names = self.rows.membership.names
        columns = enumerate(self.table.columns)
        identifying = frozenset(j for j, column in columns if moments_reveal_identifiers(column))
        return ChosenClusters(
            fitted, names, chosen, self.table.positions, self.outlier, identifying
        )


def read_clustered(
    frame: pd.DataFrame, columns: ClusterColumns, run: Run, by_hand: Sequence[Hashable] = ()
) -> Clustered:
    """Read the frame's covariates, cluster labels and scores, and fit each cluster's statistics.

    If the user chose features `by_hand`, only those will be measured.
    """
    names = check_frame(frame)
    frame = with_identifiers_as_categories(frame)
    given = row_values(frame, names, "cluster", columns.cluster)
    score = find_scores(frame, names, columns.outlier)
    chosen = choose_columns(names, len(frame), columns.covariates, _roles(given, score))
    scores, in_use = read_optional_scores(score, len(frame))
    membership = read_clusters(given, columns.noise, in_use, score is not None)
    picked = names.positions("selected_features", list(by_hand))
    if picked:
        # The other covariates matter only for finding a row's nearest cluster.
        sizes = np.bincount(membership.codes[membership.codes >= NOISE] + 1, minlength=2)
        needs_nearest = sizes[0] or (sizes[1:] == 1).any()
        chosen = list(dict.fromkeys(picked + (chosen if needs_nearest else [])))
    wanted = picked if columns.covariates.features is None else chosen
    table = read_table(frame, names, chosen, in_use, run, wanted, keep_constant=picked)
    if not picked and columns.covariates.features is None:
        _warn_of_unwanted_covariates(table, given, score)
    labels = membership.names.clusters
    clustering = Clustering(table.columns, membership.codes, len(labels))
    if len(clustering.singletons):
        warn(
            f"Clusters of one row ({quoted(labels[c] for c in clustering.singletons)}) "
            "are measured against the nearest larger cluster."
        )
    rows = ClusteredRows(table.index, dict(enumerate(table.columns)), membership, scores)
    return Clustered(table, rows, clustering, fit_clusters(clustering, run), score and score.column)


def _roles(cluster: RowValues, score: RowValues | None) -> dict[int, str]:
    """Return, by position in the frame, which argument named the label and score columns."""
    roles = {} if cluster.position is None else {cluster.position: "cluster"}
    if score is not None and score.position is not None:
        if score.position in roles:
            raise ValueError(f"outlier and cluster both name {score.column!r}; they must differ.")
        roles[score.position] = "outlier"
    return roles


def _warn_of_unwanted_covariates(table: Table, cluster: RowValues, score: RowValues | None) -> None:
    warn_if_made_from_a_feature(cluster, table.columns)
    if score is not None:
        warn_if_made_from_a_feature(score, table.columns)
    elif "outlier" in (column.label for column in table.columns):
        warn("'outlier' is used as a covariate. If it is an earlier score, pass it in ignore=.")
