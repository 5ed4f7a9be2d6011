"""Define the part of a feature selection that applies to new rows, and can be saved."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._clusters.membership import NOISE, read_new_clusters
from pandas_outlier._clusters.model import ChosenClusters
from pandas_outlier._clusters.results.layouts import label_index
from pandas_outlier._clusters.saved import save_clusters
from pandas_outlier._clusters.scores import score_rows
from pandas_outlier._common.docstrings import with_passages
from pandas_outlier._common.options import PerRow
from pandas_outlier._common.run import Run
from pandas_outlier._common.warnings import warn
from pandas_outlier._persist.file import FilePath
from pandas_outlier._table.labels import row_values
from pandas_outlier._table.names import Names
from pandas_outlier._table.redacted import Secret
from pandas_outlier._table.schema import read_new_rows


@dataclass(frozen=True, eq=False, repr=False)
class ClusterModel:
    """Each cluster's statistics and features. It serves `interpret` as `selected_features`."""

    _selected: ChosenClusters

    @property
    def features(self) -> pd.DataFrame:
        """The selected labels, with a row per cluster and columns 1 to `n_out`, best first."""
        labels = label_index([field.label for field in self._selected.fitted.schema])
        return self._by_cluster([labels.take(rank) for rank in np.array(self._selected.chosen).T])

    def score(
        self,
        new: pd.DataFrame,
        *,
        cluster: PerRow = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.Series:
        """Score new rows as `df.outliers.score()` does, but against the clusters as first seen.

        Parameters
        ----------
        new : DataFrame
            Rows with all the covariates. Without cluster labels, each goes to its nearest cluster.
        cluster : column label, Series or array, optional
            The labels, unless they are in a column of the same name as before.
        n_jobs : int, optional
            The number of workers, as in joblib.
        progress : bool, optional
            Force the progress bar on or off.

        Returns
        -------
        Series
            Named "outlier", with the index of `new`.

        Raises
        ------
        KeyError
            If `new` lacks a column.
        ValueError
            If a column is of another kind than it was.
        """
        fitted, known, names = self._selected.fitted, self._selected.names, Names(new)
        columns = read_new_rows(new, fitted.schema)
        if cluster is None and known.column not in names:
            lacking = "cluster=" if known.column is None else f"column {known.column!r}"
            warn(f"There is no {lacking}, so each row is scored against its nearest cluster.")
            codes = np.full(len(new), NOISE)
        else:
            given = row_values(new, names, "cluster", known.column if cluster is None else cluster)
            everyone = np.ones(len(new), dtype=bool)
            codes = read_new_clusters(given.series, known, everyone).codes
        with Run(None, n_jobs, progress) as run:
            scores = score_rows(fitted, columns, codes, "distance", run)
        return pd.Series(scores, index=new.index.copy(), name="outlier")

    @with_passages
    def save(self, path: FilePath, *, secret: Secret = None) -> None:
        """Write a JSON file that `pandas_outlier.load` opens as a ClusterModel. It holds no rows.

        <saving>
        """
        save_clusters(path, secret, self._selected)

    def __repr__(self) -> str:
        return f"Features by cluster, best first:\n{self.features}"

    def _by_cluster(self, ranks: list[Any]) -> pd.DataFrame:
        index = pd.Index(self._selected.names.clusters, name=self._selected.names.column)
        return pd.DataFrame(dict(enumerate(ranks, 1))).set_axis(index)
