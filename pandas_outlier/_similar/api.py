"""The steps of `find_similar`: fit on a sample, score every row, and explain the first rows."""

from functools import partial

import numpy as np
import pandas as pd

from pandas_outlier._common.options import ColumnChoice, Effort, Flagging
from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import spaced_sample
from pandas_outlier._common.warnings import warn
from pandas_outlier._engine.views.tables import as_texts
from pandas_outlier._geometry.order import in_content_order
from pandas_outlier._similar.encoding import Encoding
from pandas_outlier._similar.ranker import Ranker, beat_chance, combined, left_out_ranks
from pandas_outlier._similar.sentences import reason
from pandas_outlier._similar.shared import shared_conditions
from pandas_outlier._table.labelled import read_labelled

# At most this many rows of each class are fitted on, so that only the scoring grows with the table.
_SAMPLED_ROWS = 20_000
# This many rows are encoded and scored at a time, which bounds the memory.
_ROWS_AT_ONCE = 10_000
# Reasons draw on this many of the columns that matter most to the ranking.
_REASON_COLUMNS = 12


def find_similar(
    frame: pd.DataFrame,
    flagging: Flagging,
    choice: ColumnChoice,
    max_explained: int,
    seed: int,
    effort: Effort,
) -> pd.DataFrame:
    """Return a line for each row that is no known outlier, the most similar first.

    Samples are drawn by the rows' values, so that shuffling the frame does not change them.
    """
    with effort.start() as run:
        table, labels = read_labelled(frame, flagging, choice, run, keeps_unlabelled=True)
        columns, is_known = table.columns, labels.outlier
        known, sample = (
            spaced_sample(in_content_order(columns, among, run), _SAMPLED_ROWS, seed)
            for among in (is_known, ~is_known)
        )
        encoding = Encoding(columns, known, sample)
        inputs = encoding(known), encoding(sample)
        ranker = run.wait_for(partial(Ranker, *inputs, seed))
        can_check = min(len(known), len(sample)) > 1
        if can_check and not beat_chance(ranks := left_out_ranks(*inputs, seed, run)):
            warn(
                "The ranking may be no better than chance. When each known outlier is left out in "
                f"turn, {ranks.mean():.0%} of the other rows rank above it on average; chance "
                "gives 50%. The known outliers are too few or too unlike each other to confirm the "
                "ranking, so check its first rows before you rely on it."
            )
        rows = np.flatnonzero(~is_known)
        scores, nearest = _score(ranker, encoding, rows, run)
        order = np.argsort(-scores, kind="stable")

        importances = np.bincount(encoding.owners, ranker.importances)
        telling = [columns[j] for j in np.argsort(-importances, kind="stable")[:_REASON_COLUMNS]]
        first = rows[order[:max_explained]]
        shared = shared_conditions(telling, first, known, sample)
    features = [[condition.column.label for condition in own] for own in shared]
    reasons = [reason(own, row, is_known) for own, row in zip(shared, first, strict=True)]
    lines = {
        "score": pd.Series(scores[order]),
        "nearest": pd.Series(frame.index.take(known[nearest[order]]).to_flat_index()),
        "features": pd.Series(features, dtype=object),
        "reason": as_texts(reasons),
    }
    return pd.DataFrame(lines).set_axis(frame.index.take(rows[order]))


def _score(
    ranker: Ranker, encoding: Encoding, rows: np.ndarray, run: Run
) -> tuple[np.ndarray, np.ndarray]:
    """Return the combined score of each of `rows`, and which known outlier is nearest to it."""
    run.stage("Scoring the rows", len(rows))
    starts = range(0, len(rows), _ROWS_AT_ONCE)
    tasks = ((ranker, encoding(rows[start : start + _ROWS_AT_ONCE])) for start in starts)
    scores, nearest = [], []
    for own_scores, own_nearest in run.map(_score_some, tasks):
        scores.append(own_scores)
        nearest.append(own_nearest)
        run.advance(len(own_nearest))
    return combined(np.vstack(scores)), np.concatenate(nearest)


def _score_some(ranker: Ranker, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return ranker.scores(inputs), ranker.nearest(inputs)
