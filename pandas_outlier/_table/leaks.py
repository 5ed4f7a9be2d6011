"""Warn of label leakage: features that give the outlier label away, and so hide its cause."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pandas_outlier._common.statistics import present, spaced_sample
from pandas_outlier._common.warnings import Notices
from pandas_outlier._table.column import Column, combined_codes
from pandas_outlier._table.labels import Labels

_RESTATES = (
    "The outlier label is restated by {}: it can be predicted almost perfectly from that column "
    "alone, which may hide the real cause. If the column was derived from the label, list it in "
    "ignore=."
)
_IS_THE_SCORE = (
    "One cutoff on {} separates the outliers from all the normal rows. If that column is the "
    "score from which the outliers were chosen, it hides the real cause: list it in ignore=."
)
# Detectors' scores usually have one of these words in their label.
_SCORE_NAME = re.compile(
    r"score|anomal|outlier|decision|mahalanobis|(^|[^a-z])(lof|proba?)($|[^a-z])", re.IGNORECASE
)
# A cutoff through a smooth tail leaves a gap of about one step between neighboring values. A gap
# of more than this many steps is a real separation.
_STEPS = 5
# The step is averaged over this many of the most extreme normal rows.
_TAIL_ROWS = 5
# A detector's score has a rank correlation above this with how extreme a row is in other columns.
_LEAST_CORRELATION = 0.45
# This many normal rows are enough to estimate that correlation.
_SAMPLED_ROWS = 2_000


def warn_of_leaks(columns: Sequence[Column], labels: Labels) -> None:
    """Warn of each column that restates the label, or that seems to be the detector's score."""
    notices, known = Notices(), labels.known
    for column in columns:
        if _is_flag_or_category(column):
            if _restates(column.values[known], labels.outlier[known]):
                notices.add(_RESTATES, column.label)
        elif column.kind == "number" and _looks_like_the_score(column, columns, labels):
            notices.add(_IS_THE_SCORE, column.label)
    notices.emit()


def _is_flag_or_category(column: Column) -> bool:
    def flags(values: np.ndarray) -> bool:
        return bool(((values == 0) | (np.abs(values) == 1) | np.isnan(values)).all())

    return column.is_category or (flags(column.values[:20]) and flags(column.values))


def _restates(values: np.ndarray, outlier: np.ndarray) -> bool:
    """Return whether the majority label of each level predicts nearly all labels.

    The errors may be a tenth of the smaller class, and levels must average two rows or more.
    """
    codes = combined_codes([values])
    rows, outliers = np.bincount(codes), np.bincount(codes, outlier)
    wrong = np.minimum(outliers, rows - outliers).sum()
    if (outliers[rows == 1] == 0).any():
        # Where normal rows have one-off levels too, such a level would be guessed normal.
        wrong += outliers[rows == 1].sum()
    return wrong <= 0.1 * min(outlier.sum(), (~outlier).sum()) and 2 * len(rows) <= len(codes)


def _looks_like_the_score(column: Column, columns: Sequence[Column], labels: Labels) -> bool:
    """Return whether the labels seem to have been made by putting a threshold on this column.

    The column must separate the two classes perfectly. A real cause may do so too, so one more sign
    is needed: the label sounds like a score, the threshold cuts through a smooth tail, or among
    normal rows the column has a high Spearman correlation with the mean squared distance of the
    other columns' ranks from their middle.
    """
    flagged = column.values[labels.outlier] / 4  # This keeps differences from overflowing.
    first = column.values[np.argmax(labels.normal)] / 4
    if not ((flagged > first).all() or (flagged < first).all()):
        return False
    side = 1 if flagged[0] > first else -1
    flagged, normal = side * flagged, side * present(column.values[labels.normal]) / 4
    gap = flagged.min() - normal.max()
    if gap <= 0 or len(normal) <= _TAIL_ROWS:
        return False
    if _SCORE_NAME.search(str(column.label)):
        return True
    step = np.ptp(np.partition(normal, -_TAIL_ROWS - 1)[-_TAIL_ROWS - 1 :]) / _TAIL_ROWS
    if len(flagged) >= _TAIL_ROWS and gap <= _STEPS * step:
        return True
    rows = spaced_sample(np.flatnonzero(labels.normal), _SAMPLED_ROWS, 0)
    others = [
        other.values[rows] for other in columns if other is not column and not other.is_category
    ]
    if len(others) < 2 or len(rows) < 30:
        return False
    farness = (pd.DataFrame(np.array(others).T).rank(pct=True) - 0.5).pow(2).mean(axis=1)
    ranks = pd.DataFrame({"score": side * column.values[rows], "farness": farness}).rank()
    return bool(ranks.corr().to_numpy()[0, 1] > _LEAST_CORRELATION)
