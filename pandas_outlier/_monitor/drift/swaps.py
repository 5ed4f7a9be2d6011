"""Detect two columns whose values have changed places in a batch."""

import math

import numpy as np
import pandas as pd

from pandas_outlier._audit.table_checks.finding import TableFinding
from pandas_outlier._display.values import show_column
from pandas_outlier._monitor.drift.batch import Batch

# Numbers are compared at these quantiles.
_QUANTILES = np.linspace(0.1, 0.9, 9)


def swap(batch: Batch, j: int) -> TableFinding | None:
    """Return a finding if column `j` and another each hold what the other used to hold.

    Distributions are compared by the L1 distance between their profiles. Swapping the columns back
    must bring each closer to its history, and halve the sum of their distances. This is no
    significance test: it only explains a change in column `j` that was already found.
    """

    def distance(new: int, old: int) -> float:
        """Return how far column `new` in the batch is from column `old` in recent periods."""
        now, usual = (
            _profile(batch, k, mask) for k, mask in ((new, batch.is_new), (old, batch.is_recent))
        )
        # A column that arrived empty resembles no other.
        return now.sub(usual, fill_value=0).abs().sum() if now.count() else math.inf

    j_unswapped = distance(j, j)
    for k, other in enumerate(batch.columns):
        if (
            other.kind != batch.columns[j].kind
            or other.kind == "date"
            or distance(j, k) >= j_unswapped
        ):
            continue
        k_unswapped, k_swapped = distance(k, k), distance(k, j)
        if k_swapped < k_unswapped and 2 * (k_swapped + distance(j, k)) < j_unswapped + k_unswapped:
            pair = min(j, k), max(j, k)
            first, second = (batch.columns[each].label for each in pair)
            text = (
                f"{show_column(first)} and {show_column(second)} look swapped in the "
                f"{batch.is_new.sum():,} rows: each has the values that the other has in the "
                "baseline."
            )
            return TableFinding(
                "shift", pair, neg_log_p=0, text=text, covers="values", key=f"swapped with {second}"
            )
    return None


def _profile(batch: Batch, j: int, among: np.ndarray) -> pd.Series:
    """Summarize a column's distribution in the masked rows, for comparison with other columns.

    A category gives the share of each level, by its text. A number gives its deciles on an arcsinh
    scale, and its share of whole values, which is weighted like half of the deciles together.
    """
    column = batch.columns[j].take(among)
    if column.is_category:
        texts = np.array(column.field.level_texts, dtype=object)[column.values]
        return pd.Series(texts).value_counts(normalize=True)
    values = pd.Series(column.values + column.field.offset).dropna()
    profile = values.quantile(_QUANTILES).map(math.asinh)
    profile["whole"] = len(_QUANTILES) / 2 * (values % 1 == 0).mean()
    return profile
