"""Find perfectly collinear columns, which are the same up to units and sign, as x and 2 * x are.

Each row must agree to within its own rounding error. A correlation would not do, since one huge row
can bring it close to 1 for unrelated columns.
"""

import math
from collections.abc import Sequence

import numpy as np

from pandas_outlier._common.statistics import middle, present, typical_deviation
from pandas_outlier._table.column import Column

# A sample of about this many rows rules out most pairs before all rows are compared.
_SAMPLED_ROWS = 2_000
# A converted column may have come through a few steps of arithmetic, each with its own rounding.
_ROUNDINGS = 64
# However coarse the stored precision is, no row may be off by more than this relative error.
_MOST_ERROR = 1e-3


def find_collinear(columns: Sequence[Column], rows: np.ndarray) -> list[list[int]]:
    """Return the groups of numeric columns that are collinear on these rows, as positions.

    Comparing every pair would take quadratic time. So each column is centered, scaled, clipped and
    reduced to three random projections, whose absolute values do not depend on its units or sign.
    Only columns whose projections nearly agree are compared row by row.
    """
    sample = rows[:: max(1, len(rows) // _SAMPLED_ROWS)]
    weights = np.random.default_rng(0).normal(size=(len(sample), 3))

    def projections(column: Column) -> list[float]:
        """Return the absolute random projections of the column's robustly scaled sample."""
        values = column.values[sample] / 4  # This keeps differences from overflowing.
        known = present(values)
        shifted = np.nan_to_num(values - np.median(known if len(known) else 0))
        unit = typical_deviation(shifted) or 1.0
        return np.abs(shifted.clip(-unit, unit) / unit @ weights).tolist()

    # Collinear columns have the same projections, so they sort close together.
    found: list[tuple[list[float], list[int]]] = []
    for at, j in sorted((projections(c), j) for j, c in enumerate(columns) if not c.is_category):
        near = (group for other, group in found[-50:] if math.dist(at, other) < 1e-2)
        group = next((g for g in near if _on_a_line(columns[g[0]], columns[j], rows)), None)
        if group is None:
            found.append((at, [j]))
        else:
            group.append(j)
    return [group for _, group in found if len(group) > 1]


def _on_a_line(first: Column, second: Column, rows: np.ndarray) -> bool:
    """Return whether the rows lie on one sloping line in the two columns, up to rounding error.

    The line runs from the row at the first column's median to the row farthest from it. Both
    columns must be missing in the same rows.
    """
    x, y = first.values[rows] / 4, second.values[rows] / 4
    if np.isnan(x).all() or (np.isnan(x) != np.isnan(y)).any():
        return False
    x, y = present(x), present(y)
    near = np.argmax(x == middle(x))
    far = np.abs(x - x[near]).argmax()
    if x[far] == x[near] or y[far] == y[near]:
        return False
    along, rounding = [], np.zeros(len(x))
    for values, column in ((x, first), (y, second)):
        length, size = values[far] - values[near], np.abs(values) + abs(values[near])
        with np.errstate(over="ignore"):
            along.append((values - values[near]) / length)
            rounding += column.field.epsilon * (size + size[far] * np.abs(along[0])) / abs(length)
    most = _MOST_ERROR * np.maximum(np.abs(along[0]), typical_deviation(along[0]))
    return bool((np.abs(along[0] - along[1]) <= np.minimum(_ROUNDINGS * rounding, most)).all())
