"""Turn a table's columns into the numeric matrix that the classifiers get."""

from collections.abc import Sequence

import numpy as np

from pandas_outlier._common.statistics import difference, mean_and_sd, present
from pandas_outlier._table.column import Column

# A category gets indicators for at most this many levels: the commonest among the known outliers.
_MOST_LEVELS = 20
# An indicator takes this value, so that a different level is about as far as a different number.
_INDICATOR = 1.5
# A z-score is capped here, which keeps it within single precision.
_LARGEST_Z = 1e6


class Encoding:
    """Encode each column as a few inputs of similar scale.

    A number or date gives two: its rank-based normal score, which spreads out a skewed column, and
    the inverse hyperbolic sine of its z-score, which keeps the gaps in its tails. A missing value
    is 0 in both, and has an indicator. A category gives an indicator for each level that a known
    outlier has, since the other levels all say the same. `owners` has the column of each input.
    """

    def __init__(self, columns: Sequence[Column], known: np.ndarray, sample: np.ndarray) -> None:
        """Learn the levels from the rows `known`, and the scales from those and `sample`."""
        self._columns, rows = columns, np.append(known, sample)
        self._encoders = [
            _Levels(column.values[known]) if column.is_category else _Scores(column.values[rows])
            for column in columns
        ]
        widths = [len(inputs) for inputs in self._inputs(known[:1])]
        self.owners = np.repeat(np.arange(len(columns)), widths)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Return the inputs of some rows, with shape `(n_rows, n_inputs)`."""
        return np.column_stack([each for inputs in self._inputs(rows) for each in inputs])

    def _inputs(self, rows: np.ndarray) -> list[list[np.ndarray]]:
        pairs = zip(self._columns, self._encoders, strict=True)
        return [encode(column.values[rows]) for column, encode in pairs]


class _Levels:
    """Encode a category as indicators of the known outliers' levels."""

    def __init__(self, codes: np.ndarray) -> None:
        levels, counts = np.unique(codes, return_counts=True)
        self._levels = levels[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]]

    def __call__(self, codes: np.ndarray) -> list[np.ndarray]:
        return [_INDICATOR * (codes == level) for level in self._levels]


class _Scores:
    """Encode a number by its place in a sample. Tied values share their middle rank."""

    def __init__(self, sample: np.ndarray) -> None:
        from scipy.special import ndtri

        values = present(sample)
        self._has_missing = len(values) < len(sample)
        values = values if len(values) else np.zeros(1)
        self._knots, counts = np.unique(values, return_counts=True)
        self._normal_scores = ndtri((counts.cumsum() - counts / 2) / len(values))
        self._mean, self._sd = mean_and_sd(values)

    def __call__(self, values: np.ndarray) -> list[np.ndarray]:
        with np.errstate(over="ignore"):
            z = (difference(values, self._mean) / (self._sd or 1)).clip(-_LARGEST_Z, _LARGEST_Z)
        scores = [np.interp(values, self._knots, self._normal_scores), np.arcsinh(z)]
        missing = [_INDICATOR * np.isnan(values)] if self._has_missing else []
        return [np.nan_to_num(score, posinf=0, neginf=0) for score in scores] + missing
