"""The part of a subspace description that applies to new rows."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pandas_outlier._common.docstrings import with_passages
from pandas_outlier._common.options import Effort
from pandas_outlier._common.warnings import listing, quoted, warn
from pandas_outlier._display.values import show_label
from pandas_outlier._persist.file import FilePath
from pandas_outlier._subspace.model import FittedSubspaces
from pandas_outlier._subspace.saved import save_subspaces
from pandas_outlier._table.hidden import Secret, read_recognized_rows


@dataclass(frozen=True, eq=False, repr=False)
class SubspaceModel:
    """A saved SubspaceDescription, once loaded. It holds the normal rows in the chosen columns."""

    _fitted: FittedSubspaces
    _features: tuple[Hashable, ...]
    _effort: Effort

    @property
    def features(self) -> list[Hashable]:
        """The columns of all the subspaces, in the frame's order."""
        return list(self._features)

    def match(self, other: pd.DataFrame) -> pd.Series:
        """Which rows of `other` would be explained, as in `SubspaceDescription.match`.

        Parameters
        ----------
        other : DataFrame
            Rows with the features and the context, in any order and dtype.

        Returns
        -------
        Series of bool

        Raises
        ------
        KeyError
            If `other` lacks a column.
        ValueError
            If a column is of another kind than it was.
        """
        columns = read_recognized_rows(other, self._fitted.schema)
        features = columns[: len(self._features)]
        if unmeasured := [c.label for c in features if not c.is_category and c.missing.any()]:
            warn(
                f"The new rows have missing values in {quoted(unmeasured)}. They sit at the normal "
                "rows' median, a further 1 away, so such rows may go unmatched whatever the truth."
            )
        with self._effort.start_unlimited() as run:
            matches = self._fitted.match(columns, run) if len(other) else np.zeros(0, dtype=bool)
        return pd.Series(matches, index=other.index.copy(), name="match")

    @with_passages
    def save(self, path: FilePath, *, secret: Secret = None) -> None:
        """Write a JSON file that `pandas_outlier.load` opens.

        <saving>
        """
        save_subspaces(path, secret, self._fitted, self._features)

    def __repr__(self) -> str:
        features = self._fitted.features
        lines = [listing(show_label(features[j].label) for j in s) for s in self._fitted.subspaces]
        return "\n- ".join(["A row matches if it has few normal neighbors in any of:", *lines])
