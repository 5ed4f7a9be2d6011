"""Check one subspace on every row, and stop as soon as it is refuted."""

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._run import Run
from pandas_outlier._subspace.profile import Profile
from pandas_outlier._subspace.scaled_problem import Attempt
from pandas_outlier._subspace.search.pruning import Bar
from pandas_outlier._subspace.search.screen import MOST_SUSPECTED, maybe_sparse

# Suspects are checked in growing rounds, up to this many times the first. Then all the rows are.
_MORE_SUSPECTS = 9
_DISTANCES_AT_ONCE = 1_000_000


def examine(attempt: Attempt, columns: Columns, bar: Bar | None, run: Run) -> tuple[Profile, bool]:
    """The profile and whether it passes. One that fails may cover only the rows that refute it."""
    run.check()
    neighbors, kept = attempt.neighbors(columns, run), attempt.budget + 1
    reach = attempt.counting_itself(neighbors.distances(attempt.outliers))
    sparse, rows = np.zeros((kept, attempt.k)), np.full((kept, attempt.k), -1, dtype=np.int32)
    pending = np.ones(attempt.normal_count, dtype=bool)

    def include(batch: np.ndarray) -> None:
        nonlocal sparse, rows
        pending[batch] = False
        sparse, rows = _keep_largest(sparse, rows, neighbors.distances(batch), batch, run)

    def current() -> tuple[Profile, bool]:
        profile = Profile(columns, attempt.space.tolerance(columns), sparse, rows, reach)
        return profile, bar is None or bool(bar.passes(attempt, profile.evidence, columns)[0])

    if len(attempt.protected):
        # Filling the whole list, a protected row can never be contested within the budget.
        sparse += neighbors.distances(attempt.protected).max(axis=0)
        pending[attempt.protected] = False
    count = kept + kept // 2 + 8
    most = min(MOST_SUSPECTED * attempt.normal_count, _MORE_SUSPECTS * count)
    while bar is not None and attempt.normal_count > 150 and count < most:
        suspects = attempt.suspects(columns, count, run)
        include(suspects[pending[suspects]])
        if not (partial := current())[1]:
            return partial
        count *= 8 if count < 100 else 3
    rest = np.flatnonzero(pending)
    if len(rest) < attempt.normal_count:
        rest = maybe_sparse(attempt, columns, rest, sparse[-1], run)
    if len(rest) > kept:
        rest = neighbors.tree_order(rest[~neighbors.crowded()[rest]])
    step = max(4 * kept, _DISTANCES_AT_ONCE // attempt.k)
    for start in range(0, len(rest), step):
        include(rest[start : start + step])
        if start + step < len(rest) and not (partial := current())[1]:
            return partial
    return current()


def _keep_largest(
    sparse: np.ndarray, rows: np.ndarray, distances: np.ndarray, batch: np.ndarray, run: Run
) -> tuple[np.ndarray, np.ndarray]:
    matters = (distances > sparse[-1]).any(axis=1)
    if not matters.any():
        return sparse, rows
    distances, batch, kept = distances[matters], batch[matters], len(sparse)
    new_sparse, new_rows = np.empty(sparse.T.shape), np.empty(sparse.T.shape, dtype=np.int32)
    step = max(1, _DISTANCES_AT_ONCE // (kept + len(batch)))
    for start in range(0, sparse.shape[1], step):
        run.check()
        ks = slice(start, start + step)
        values = np.concatenate([sparse.T[ks], distances.T[ks]], axis=1)
        top = np.argpartition(values, -kept, axis=1)[:, -kept:]
        each = np.arange(len(values))[:, None]
        top = top[each, np.argsort(-values[each, top], axis=1)]
        old = top < kept
        new_sparse[ks] = values[each, top]
        new_rows[ks] = np.where(old, rows.T[ks][each, top * old], batch[(top - kept) * ~old])
    return new_sparse.T, new_rows.T
