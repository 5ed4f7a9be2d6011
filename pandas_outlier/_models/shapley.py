"""Estimate Shapley values of a model's score, by sampling orders of the columns.

The value of a set of parts is the mean score of a flagged row that keeps those parts, and takes
all the others from an unflagged *background* row (interventional Shapley values). The estimator is
permutation sampling (Strumbelj and Kononenko, 2014) with antithetic pairs (Mitchell et al., 2022).

In each *walk*, a flagged row turns into one background row, a part at a time, and each part is
credited with the fall in score at its step. The falls of a walk sum to the row's score minus the
background row's, so that sum has no sampling error. Each background row has two walks in opposite
orders, which together are exact for a score in which parts interact only in pairs.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from pandas_outlier._common.run import OutOfTime, Run
from pandas_outlier._models.row_pool import CELLS_AT_ONCE, RowPool
from pandas_outlier._models.scorers import Scorer

# All the flagged rows together get about so many model evaluations, if the bounds below allow it.
_EVALUATIONS = 40_000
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
    after = _walk(pool, players, turns, run)
    before = np.roll(after, 1, axis=2)
    before[:, :, 0] = pool.scores[pool.flagged, None]
    with np.errstate(invalid="ignore"):  # A score may be infinite.
        falls = np.where(before == after, 0, before - after)
        means = np.take_along_axis(falls, turns[None], axis=2).mean(axis=1)
    for line, row, own in zip(values, pool.flagged.tolist(), means, strict=True):
        line[[pool.column_of(row, part) for part in players]] = own
    values[np.isnan(after).any(axis=(1, 2))] = np.nan
    return values


def _walk(pool: RowPool, players: Sequence[int], turns: np.ndarray, run: Run) -> np.ndarray:
    """Return the score after each step of each walk, with shape `(n_flagged, n_walks, n_steps)`.

    `turns[walk, player]` is the step at which that part takes the background row's value. Scores
    that the time did not reach are NaN.
    """
    changes_at = np.full((len(turns), len(pool.parts)), np.inf)  # The other parts never change.
    changes_at[:, players] = turns
    scores = np.full((len(pool.flagged), *turns.shape), np.nan)
    size = max(1, CELLS_AT_ONCE // len(pool.parts))

    def tasks() -> Iterator[tuple[np.ndarray, np.ndarray, Run]]:
        for start in range(0, scores.size, size):
            trials = np.arange(start, min(start + size, scores.size))
            slot, walk, step = np.unravel_index(trials, scores.shape)
            rows, is_changed = pool.flagged[slot], changes_at[walk] <= step[:, None]
            yield np.where(is_changed, walk[:, None] % pool.donor_count, rows[:, None]), rows, run

    run.stage("Estimating Shapley values", scores.size)
    with suppress(OutOfTime):
        for number, batch in enumerate(run.map(pool.score, tasks())):
            scores.flat[number * size : (number + 1) * size] = batch
            run.advance(len(batch))
    return scores
