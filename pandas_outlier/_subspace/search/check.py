"""Check one subspace on every row, and stop as soon as it is refuted."""

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._run import Run
from pandas_outlier._subspace.attempt import Attempt
from pandas_outlier._subspace.profile import Profile
from pandas_outlier._subspace.search.bars import Bar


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
        sparse, rows = _keep_largest(sparse, rows, neighbors.distances(batch), batch)

    def current() -> tuple[Profile, bool]:
        profile = Profile(columns, attempt.space.tolerance(columns), sparse, rows, reach)
        return profile, bar is None or bool(bar.passes(attempt, profile.evidence, columns)[0])

    if len(attempt.protected):
        # Filling the whole list, a protected row can never be contested within the budget.
        sparse += neighbors.distances(attempt.protected).max(axis=0)
        pending[attempt.protected] = False
    count = kept + kept // 2 + 8
    while bar is not None and attempt.normal_count > 150 and count < attempt.normal_count / 4:
        suspects = attempt.suspects(columns, count)
        include(suspects[pending[suspects]])
        if not (partial := current())[1]:
            return partial
        count *= 8 if count < 500 else 3
    pending &= ~neighbors.crowded()[: attempt.normal_count]
    rest = neighbors.tree_order(np.flatnonzero(pending))
    step = max(4 * kept, 1_000_000 // attempt.k)
    for start in range(0, len(rest), step):
        include(rest[start : start + step])
        if start + step < len(rest) and not (partial := current())[1]:
            return partial
    return current()


def _keep_largest(
    sparse: np.ndarray, rows: np.ndarray, distances: np.ndarray, batch: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    matters = (distances > sparse[-1]).any(axis=1)
    if not matters.any():
        return sparse, rows
    values = np.concatenate([sparse.T, distances[matters].T], axis=1)
    top = np.argpartition(values, -len(sparse), axis=1)[:, -len(sparse) :]
    each = np.arange(len(values))[:, None]
    top = top[each, np.argsort(-values[each, top], axis=1)]
    old = top < len(sparse)
    owners = np.where(old, rows.T[each, top * old], batch[matters][(top - len(sparse)) * ~old])
    return values[each, top].T, owners.T.astype(np.int32)
