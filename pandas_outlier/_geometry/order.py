"""Order rows by their content, so that a sample depends on neither row order nor units."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import content_order
from pandas_outlier._geometry.scaling import fit_arcsinh_scaling
from pandas_outlier._table.column import Column


def in_content_order(columns: Sequence[Column], among: np.ndarray, run: Run) -> np.ndarray:
    """Return the positions of the rows in the mask `among`, in an order set by their values.

    The sort key is a weighted sum of the absolute scaled values. Shuffling the frame therefore
    gives the same sequence of rows, except among those whose keys tie.
    """

    def scaled() -> Iterator[np.ndarray]:
        for column in columns:
            run.check()
            values = fit_arcsinh_scaling(column, among, among)(column.values[among] * 1.0)
            yield np.nan_to_num(values, nan=math.e)  # At 0, it would tie with the median.

    return np.flatnonzero(among)[content_order(scaled())]
