"""Fitted clusters with their names and chosen features: all that it takes to measure a row."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pandas_outlier._clusters.model import Chosen, FittedClusters
from pandas_outlier._options.clusters import DistanceOptions
from pandas_outlier._results import layouts
from pandas_outlier._run import Run
from pandas_outlier._table.clustered_rows import ClusteredRows, read_optional_scores
from pandas_outlier._table.clusters import NOISE, ClusterNames, read_new_clusters
from pandas_outlier._table.column import group_rows
from pandas_outlier._table.schema import read_new_rows
from pandas_outlier._table.table import check_frame


@dataclass(frozen=True, eq=False)
class SelectedClusters:
    fitted: FittedClusters
    names: ClusterNames
    chosen: Chosen
    positions: tuple[int, ...]  # Where each covariate was in the frame.
    outlier: Hashable  # The score's column, or None.

    @property
    def used(self) -> list[int]:
        """The covariates that some cluster chose, in the frame's order."""
        return sorted(set().union(*self.chosen), key=self.positions.__getitem__)

    def read(self, frame: pd.DataFrame, outlier: Hashable, cluster: Hashable) -> ClusteredRows:
        """New rows. `outlier` and `cluster` are None where the columns kept their names."""
        names, schema = check_frame(frame), self.fitted.schema
        if outlier is None and self.outlier in names:
            outlier = self.outlier
        scores, in_use = read_optional_scores(frame, names, outlier)
        position = names.position("cluster", self.names.column if cluster is None else cluster)
        membership = read_new_clusters(frame.iloc[:, position], self.names, in_use)
        # Finding a noise row's nearest cluster takes every covariate.
        has_noise = (membership.codes == NOISE).any()
        needed = range(len(schema)) if has_noise else sorted(self.used)
        columns = dict(zip(needed, read_new_rows(frame, (schema[j] for j in needed)), strict=True))
        return ClusteredRows(frame.index, columns, membership, scores)

    def hosts(self, rows: ClusteredRows, run: Run) -> np.ndarray:
        return self.fitted.hosts(list(rows.columns.values()), rows.membership.codes, run)

    def measure(
        self, rows: ClusteredRows, options: DistanceOptions, run: Run
    ) -> layouts.Measurements:
        fitted, codes = self.fitted, rows.membership.codes
        statistics = fitted.robust_statistics if options.robust else fitted.statistics
        owners = np.where(codes == NOISE, self.hosts(rows, run), codes)
        shape = max(map(len, self.chosen)), len(codes)
        feature, distance = np.full(shape, -1, dtype=np.int16), np.full(shape, np.nan)
        center, spread = np.full((2, *shape), np.nan) if options.layout == "long" else (None, None)
        run.stage("Measuring clusters", len(self.chosen))
        for owner, members in enumerate(group_rows(owners, len(self.chosen))):
            for rank, j in enumerate(self.chosen[owner]):
                values = rows.columns[j].values[members]
                found = statistics[fitted.stand_in[owner], j].deviation(values)
                feature[rank, members] = j
                distance[rank, members] = found.normed if options.normed else found.difference
                if center is not None and spread is not None:
                    center[rank, members], spread[rank, members] = found.center, found.spread
            run.advance()
        columns = {j: rows.columns[j] for j in self.used}
        return layouts.Measurements(columns, feature, distance, center, spread)

    def interpret(self, rows: ClusteredRows, options: DistanceOptions, run: Run) -> pd.DataFrame:
        found = self.measure(rows, options, run)
        if options.layout == "pairs":
            return layouts.pairs(found, rows.index)
        if options.layout == "wide":
            return layouts.wide(found, rows.index, options.normed)
        return layouts.long(found, rows.index, rows.membership.column, rows.scores)
