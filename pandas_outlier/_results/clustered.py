"""A frame read as clusters: the common ground of `score`, `selectfeatures` and `interpret`."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier import _arguments
from pandas_outlier._clusters.model import Clusters, group_rows
from pandas_outlier._results import layouts
from pandas_outlier._run import Run
from pandas_outlier._table.clusters import NOISE, Membership, read_clusters, read_new_clusters
from pandas_outlier._table.column import Column
from pandas_outlier._table.labels import read_scores
from pandas_outlier._table.names import Names
from pandas_outlier._table.schema import read_new_rows
from pandas_outlier._table.table import Table, check_frame, choose_columns, read_table
from pandas_outlier._warnings import quoted, warn

Chosen = Sequence[Sequence[int]]  # For each cluster, its features as positions in the table.
View = tuple[bool, str, bool]  # interpret's normed, layout and robust.


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows to measure: those that the clusters came from, or new ones."""

    index: pd.Index
    columns: Mapping[int, Column]
    membership: Membership
    scores: np.ndarray

    def take(self, rows: np.ndarray) -> "Rows":
        known = self.membership
        membership = replace(known, codes=known.codes[rows], column=known.column.take(rows))
        columns = {j: column.take(rows) for j, column in self.columns.items()}
        return Rows(self.index[rows], columns, membership, self.scores[rows])


@dataclass(frozen=True, eq=False)
class Clustered:
    table: Table
    clusters: Clusters
    rows: Rows
    outlier: Hashable | None

    def new_rows(
        self, frame: pd.DataFrame, chosen: Chosen, outlier: Hashable, cluster: Hashable
    ) -> Rows:
        """`outlier` and `cluster` are None where the columns kept their names."""
        names, known = check_frame(frame), self.rows.membership
        if outlier is None and self.outlier in names:
            outlier = self.outlier
        scores, in_use = _read_scores(frame, names, outlier)
        cluster = known.column.label if cluster is None else cluster
        labels = frame.iloc[:, names.position("cluster", cluster)]
        membership = read_new_clusters(labels, known, in_use)
        # Finding a noise row's nearest cluster takes every covariate.
        has_noise = (membership.codes == NOISE).any()
        needed = range(len(self.table.columns)) if has_noise else sorted(set().union(*chosen))
        columns = read_new_rows(frame, (self.table.columns[j].field for j in needed))
        return Rows(frame.index, dict(zip(needed, columns, strict=True)), membership, scores)

    def hosts(self, rows: Rows, run: Run) -> np.ndarray:
        return self.clusters.hosts(list(rows.columns.values()), rows.membership.codes, run)

    def measure(
        self, rows: Rows, chosen: Chosen, normed: bool, robust: bool, detailed: bool, run: Run
    ) -> layouts.Measurements:
        codes = rows.membership.codes
        owners = np.where(codes == NOISE, self.hosts(rows, run), codes)
        shape = max(map(len, chosen)), len(codes)
        feature, distance = np.full(shape, -1, dtype=np.int16), np.full(shape, np.nan)
        center, spread = np.full((2, *shape), np.nan) if detailed else (None, None)
        run.stage("Measuring clusters", len(chosen))
        for owner, members in enumerate(group_rows(owners, len(chosen))):
            for rank, j in enumerate(chosen[owner] if len(members) else ()):
                values = rows.columns[j].values[members]
                found = self.clusters.deviation(self.clusters.stand_in[owner], j, values, robust)
                feature[rank, members] = j
                distance[rank, members] = found.normed if normed else found.difference
                if center is not None and spread is not None:
                    center[rank, members], spread[rank, members] = found.center, found.spread
            run.advance()
        used = {j: rows.columns[j] for j in self.table.in_frame_order(set().union(*chosen))}
        return layouts.Measurements(used, feature, distance, center, spread)

    def interpret(self, rows: Rows, chosen: Chosen, view: View, run: Run) -> pd.DataFrame:
        normed, layout, robust = view
        normed, robust = _arguments.flag("normed", normed), _arguments.flag("robust", robust)
        _arguments.one_of("layout", layout, layouts.LAYOUTS)
        found = self.measure(rows, chosen, normed, robust, layout == "long", run)
        if layout == "pairs":
            return layouts.pairs(found, rows.index)
        if layout == "wide":
            return layouts.wide(found, rows.index, normed)
        return layouts.long(found, rows.index, rows.membership.column, rows.scores)


def read_clustered(
    frame: pd.DataFrame,
    outlier: Hashable | None,
    cluster: Hashable,
    noise: Any,
    features: Any,
    ignore: Any,
    by_hand: Sequence[Hashable] = (),
) -> Clustered:
    """With `outlier=None` there is no score. `by_hand` are the only features to be measured."""
    names = check_frame(frame)
    position = names.position("cluster", cluster)
    roles = {position: "cluster"}
    if outlier is not None:
        if names.position("outlier", outlier) == position:
            raise ValueError(f"outlier and cluster both name {cluster!r}; they must differ.")
        roles[names.position("outlier", outlier)] = "outlier"
    chosen = choose_columns(names, len(frame), features, ignore, roles)
    scores, in_use = _read_scores(frame, names, outlier)
    membership = read_clusters(frame.iloc[:, position], noise, in_use, outlier is not None)
    picked = names.positions("selected_features", list(by_hand))
    sizes = np.bincount(membership.codes[membership.codes >= NOISE] + 1, minlength=2)
    if picked:
        # The other covariates matter only for finding a row's nearest cluster.
        needs_nearest = sizes[0] or (sizes[1:] == 1).any()
        chosen = list(dict.fromkeys(picked + (chosen if needs_nearest else [])))
    wanted = picked if features is None else chosen
    table = read_table(frame, names, chosen, in_use, Run(), wanted, keep_constant=picked)
    clusters = Clusters(table.columns, membership.codes, len(membership.clusters))
    if len(clusters.lone):
        warn(
            f"Clusters of one row ({quoted(membership.clusters[c] for c in clusters.lone)}) "
            "are measured against the nearest larger cluster."
        )
    rows = Rows(frame.index.copy(), dict(enumerate(table.columns)), membership, scores)
    return Clustered(table, clusters, rows, outlier)


def refuse_selecting(given: dict[str, Any], allowed: Sequence[str]) -> None:
    if clashing := [name for name in given if name not in allowed]:
        raise ValueError(
            f"selected_features contradicts {' and '.join(clashing)}: the features are already "
            "chosen. Pass such keywords to selectfeatures, or leave out selected_features."
        )


def _read_scores(
    frame: pd.DataFrame, names: Names, outlier: Hashable | None
) -> tuple[np.ndarray, np.ndarray]:
    """The scores, and which rows are in use."""
    if outlier is None:
        return np.full(len(frame), np.nan), np.ones(len(frame), dtype=bool)
    scores = read_scores(frame.iloc[:, names.position("outlier", outlier)])
    if np.isnan(scores).all():
        raise ValueError(f"The outlier score {outlier!r} is missing in every row.")
    return scores, ~np.isnan(scores)
