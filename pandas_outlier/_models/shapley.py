"""Estimate Shapley values of a model's score, by sampling orders of the columns.

The value of a set of parts is the mean score of a flagged row that keeps those parts, and takes
all the others from an unflagged *background* row (interventional Shapley values). The estimator is
permutation sampling (Strumbelj and Kononenko, 2014) with antithetic pairs (Mitchell et al., 2022).
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from pandas_outlier._common.run import OutOfTime, Run
from pandas_outlier._models.row_pool import CELLS_AT_ONCE, RowPool
from pandas_outlier._models.scorers import Scorer

# All the flagged rows together get about so many model evaluations, if the bounds below allow it.
_EVALUATIONS = 20_000
# With fewer background rows, the order of a row's largest contributions is too much left to chance.
_FEWEST_BACKGROUND_ROWS = 4
# With this many, the sampling error is about 6% of what one background row would give.
_MOST_BACKGROUND_ROWS = 256
# A relative score takes the whole frame for each evaluation of a row, so it gets only this many.
_RELATIVE_EVALUATIONS_PER_ROW = 200


def choose_background(scorer: Scorer, is_flagged: np.ndarray, width: int) -> np.ndarray:
    """Return the positions of the unflagged rows that all flagged rows are compared with.

    They lie at evenly spaced quantiles of the score, so their mean score is close to that of all
    unflagged rows, unlike a small random sample's. A short table has each row equally often.
    """
    per_row = _EVALUATIONS // max(1, is_flagged.sum())
    if scorer.is_relative:
        per_row = min(per_row, _RELATIVE_EVALUATIONS_PER_ROW)
    size = np.clip(per_row // (2 * width), _FEWEST_BACKGROUND_ROWS, _MOST_BACKGROUND_ROWS)
    rest = np.flatnonzero(~is_flagged)
    if size > len(rest):
        size -= size % len(rest)
    ranks = (np.arange(size) + 0.5) * len(rest) / size
    return rest[np.argsort(scorer.scores[rest], kind="stable")[ranks.astype(int)]]


def contributions(pool: RowPool, players: Sequence[int], seed: int, run: Run) -> np.ndarray:
    """Return the Shapley values of the pool's flagged rows, with shape `(n_flagged, n_columns)`.

    The pool's donors are the background, and only the parts `players` take values from them. A
    one-hot category's value goes to the column of the row's level. A row that the time did not
    reach is all NaN.
    """
    values = np.zeros((len(pool.flagged), pool.rows.shape[1]))
    if not players:
        return values
    turns = np.tile(np.arange(len(players)), (pool.donor_count, 1))
    turns = np.random.default_rng(seed).permuted(turns, axis=1)
    turns = np.vstack([turns, len(players) - 1 - turns])
    step, done = max(1, CELLS_AT_ONCE // (turns.size * len(pool.parts))), 0
    tasks = (
        (pool, pool.flagged[start : start + step], players, turns, run)
        for start in range(0, len(values), step)
    )
    run.stage("Sharing out the scores", len(values))
    with suppress(OutOfTime):
        for batch in run.map(_mean_falls, tasks):
            for falls in batch:
                values[done, [pool.column_of(pool.flagged[done], p) for p in players]] = falls
                done += 1
            run.advance(len(batch))
    values[done:] = np.nan
    return values


def _mean_falls(
    pool: RowPool, rows: np.ndarray, players: Sequence[int], turns: np.ndarray, run: Run
) -> np.ndarray:
    """Return each player's mean effect on the scores of `rows`, with shape `(n_rows, n_players)`.

    In each walk, a row turns into one background row, a part at a time. `turns[walk, player]` is
    the step at which that part changes, and its effect is how far the score then falls. The falls
    of a walk sum to the row's score minus the background row's, so that sum has no sampling error.
    Each background row has two walks in opposite orders, which together are exact for a score in
    which parts interact only in pairs.
    """
    steps = np.full((len(turns), len(pool.parts)), np.inf)  # The other parts never change.
    steps[:, players] = turns
    trials, scores = np.indices((len(rows), *turns.shape)).reshape(3, -1), []
    at_once = max(1, CELLS_AT_ONCE // len(pool.parts))
    for start in range(0, trials.shape[1], at_once):
        slot, walk, step = trials[:, start : start + at_once, None]
        sources = np.where(steps[walk[:, 0]] <= step, walk % pool.donor_count, rows[slot])
        scores.append(pool.ask(run, sources, rows[slot[:, 0]]))
    after = np.concatenate(scores).reshape(len(rows), *turns.shape)
    before = np.roll(after, 1, axis=2)
    before[:, :, 0] = pool.scores[rows, None]
    with np.errstate(invalid="ignore"):  # A score may be infinite.
        falls = np.where(before == after, 0, before - after)
        return np.take_along_axis(falls, turns[None], axis=2).mean(axis=1)
