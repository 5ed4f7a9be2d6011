"""Find the rows that an argument names."""

from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._common.arguments import as_list, is_number


def find_rows(
    index: pd.Index, argument: str, labels: Any, prefer: np.ndarray | None = None
) -> np.ndarray:
    """Return the positions of the rows that index labels or a boolean mask select.

    A label that several rows share selects them all. If `prefer` is given, exactly one of them must
    be among those positions, and only that one is selected.
    """
    one_tuple = isinstance(labels, tuple) and isinstance(index, pd.MultiIndex)
    items = (
        [labels] if one_tuple and labels and not isinstance(labels[0], tuple) else as_list(labels)
    )
    if _is_mask(items, len(index)):
        if pd.isna(items).any():
            raise ValueError(f"{argument}: the mask has missing values. Fill them with False.")
        if len(items) != len(index):
            raise ValueError(f"{argument}: a mask needs {len(index):,} values; got {len(items):,}.")
        if isinstance(labels, pd.Series) and not labels.index.equals(index):
            raise ValueError(f"{argument}: the mask's index is not the frame's, in its order.")
        return np.flatnonzero(items)
    everything, rows = np.arange(len(index)), []
    for label in items:
        if index.is_unique and label in index:
            found = np.atleast_1d(everything[index.get_loc(label)])
        else:
            found = index.get_indexer_for(pd.Index([label]))
            found = found[found >= 0]
        if not len(found):
            raise KeyError(f"{argument}: no row is labelled {label!r}.")
        if len(found) > 1 and prefer is not None:
            found = np.intersect1d(found, prefer)
            if len(found) != 1:
                raise ValueError(
                    f"{argument}: several rows are labelled {label!r}. "
                    "Pass a boolean mask over the frame's rows instead."
                )
        rows += found.tolist()
    return np.array(rows, dtype=int)


def _is_mask(items: list[Any], rows: int) -> bool:
    """Return whether the items are booleans, or a 0 or 1 for every row, and so are no labels."""
    known = [item for item in items if not pd.api.types.is_scalar(item) or pd.notna(item)]
    if known and all(isinstance(item, bool | np.bool_) for item in known):
        return True
    return len(items) == rows > 2 and all(is_number(item) and item in (0, 1) for item in known)
