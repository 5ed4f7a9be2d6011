"""An order of the rows that depends neither on the frame's nor on the units."""

from collections.abc import Iterator, Sequence

import numpy as np

from pandas_outlier._geometry.scaling import fit_arcsinh_scaling
from pandas_outlier._run import Run
from pandas_outlier._statistics import content_order
from pandas_outlier._table.column import Column


def in_content_order(columns: Sequence[Column], among: np.ndarray, run: Run) -> np.ndarray:
    """The masked rows. Any sample that is drawn from them is the same in a shuffled frame."""

    def scaled() -> Iterator[np.ndarray]:
        for column in columns:
            run.check()
            yield np.nan_to_num(
                fit_arcsinh_scaling(column, among, among)(column.values[among] * 1.0)
            )

    return np.flatnonzero(among)[content_order(scaled())]
