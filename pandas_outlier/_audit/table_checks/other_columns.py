"""The columns of a frame that no check reads, such as free text. They still tell rows apart."""

import math
from collections.abc import Collection, Hashable
from functools import cached_property

import numpy as np
import pandas as pd

from pandas_outlier._table.cells import take_rows
from pandas_outlier._table.column import combined_codes
from pandas_outlier._table.identifiers import are_serial

# A text names its row if at least this share of the rows have a text of their own.
_NEARLY_UNIQUE = 0.9


class OtherColumns:
    """The columns of `frame` whose labels are not among those `examined`."""

    def __init__(self, frame: pd.DataFrame, examined: Collection[Hashable]) -> None:
        self._frame = frame
        self._others = [j for j, label in enumerate(frame.columns) if label not in examined]

    @cached_property
    def _without_ids(self) -> list[int]:
        return [j for j in self._others if not are_serial(self._frame.iloc[:, j].tolist())]

    def __call__(self, rows: np.ndarray, with_ids: bool) -> np.ndarray:
        """Return a code for each of these rows, which is equal where the rows agree.

        Serial numbers count only `with_ids`.
        """
        columns = self._frame.iloc[:, self._others if with_ids else self._without_ids]
        own = take_rows(columns, rows.tolist())
        return combined_codes([np.zeros(len(rows)), *(_texts(cells) for _, cells in own.items())])

    @cached_property
    def text_collisions(self) -> float:
        """How many pairs of rows would have the same name or free text by chance.

        The first word of a text is taken to be independent of the rest. So common personal names
        collide often, and longer phrases hardly ever. Without a nearly unique text, it is infinite.
        """
        found, all_pairs = [math.inf], max(1, math.comb(len(self._frame), 2))
        for j in self._without_ids:
            texts = _texts(self._frame.iloc[:, j])
            if len(set(texts)) >= _NEARLY_UNIQUE * len(texts):
                first, _, rest = np.array([text.partition(" ") for text in texts], dtype=object).T
                found.append(equal_pairs(first) * equal_pairs(rest) / all_pairs)
        return min(found)


def _texts(cells: pd.Series) -> np.ndarray:
    return np.array([*map(str, cells.array)], dtype=object)


def equal_pairs(values: np.ndarray) -> float:
    """Return how many pairs of the values are equal."""
    counts = np.bincount(pd.factorize(values, use_na_sentinel=False)[0])
    return float(counts @ (counts - 1.0)) / 2
