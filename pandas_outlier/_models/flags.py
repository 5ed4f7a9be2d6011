"""Decide which rows a model flags, and the cutoff: the highest score that it lets go."""

from functools import partial

import numpy as np
import pandas as pd

from pandas_outlier._common.options import Flagging
from pandas_outlier._common.run import Run
from pandas_outlier._common.warnings import warn
from pandas_outlier._models.scorers import Scorer
from pandas_outlier._table.labels import read_labels

# `predict` is first compared with the cutoff on so many rows on each side of it.
_COMPARED_ROWS = 200


def find_cutoff(
    scorer: Scorer, frame: pd.DataFrame, flagging: Flagging, is_function: bool, run: Run
) -> float:
    """Return the cutoff that `top` or `threshold` sets, or else the model's own.

    Only a function can have its scores the wrong way round, so only it may get that warning.
    """
    if flagging.top is None and flagging.threshold is None:
        return _own_cutoff(scorer, frame, run)
    sign = -1 if flagging.ascending else 1
    series = pd.Series(sign * scorer.scores, name="score")
    labels = read_labels(series, flagging, needs_outliers=False, may_be_reversed=is_function)
    if flagging.threshold is None:
        return float(scorer.scores[~labels.outlier].max())
    return float(np.nextafter(sign * flagging.threshold, -np.inf))


def _own_cutoff(scorer: Scorer, frame: pd.DataFrame, run: Run) -> float:
    """Return the usual cutoff for such a model, unless its `predict` shows that it has another.

    The rows nearest to the usual cutoff show that, so the whole frame is predicted only if they
    disagree with it, or if a row's score depends on the other rows.
    """
    if scorer.cutoff is None:
        raise ValueError(f"{scorer.name} scores rows, but flags none. Pass top= or threshold=.")
    if scorer.predict is None:
        return scorer.cutoff
    is_flagged = scorer.scores > scorer.cutoff
    if not scorer.is_relative:
        first = max(0, (~is_flagged).sum() - _COMPARED_ROWS)
        near = np.argsort(scorer.scores)[first : first + 2 * _COMPARED_ROWS]
        predicted = run.wait_for(partial(scorer.predict, frame.iloc[near], near)) == 1
        if np.array_equal(predicted, is_flagged[near]):
            return scorer.cutoff
    predicted = run.wait_for(partial(scorer.predict, frame, np.arange(len(frame)))) == 1
    for cutoff in (scorer.cutoff, scorer.scores[~predicted].max(initial=-np.inf)):
        if np.array_equal(predicted, scorer.scores > cutoff):
            return float(cutoff)
    warn(
        f"This {scorer.name} does not predict by a cutoff on its decision_function, so other rows "
        "are flagged here than by its predict. Pass a function from a frame to scores instead."
    )
    return scorer.cutoff
