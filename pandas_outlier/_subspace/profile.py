"""Check one subspace on every row, and stop as soon as it is refuted."""

from dataclasses import dataclass

import numpy as np

from pandas_outlier._run import Run
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.quality import Bar, Evidence
from pandas_outlier._subspace.space import Columns


@dataclass(frozen=True, eq=False)
class Profile:
    """All that the problem needs to know about a subspace. The last axis is k.

    `sparse` holds, for each k, the largest k-th neighbor distances among normal rows: one more
    than may be contested, in descending order. `rows` says whose they are.
    """

    columns: Columns
    tolerance: float
    sparse: np.ndarray
    rows: np.ndarray
    reach: np.ndarray  # The outliers' neighbor distances.

    @property
    def evidence(self) -> Evidence:
        tolerance = np.array([self.tolerance])
        return Evidence(len(self.columns), tolerance, self.sparse[None], self.reach[None])


def examine(problem: Problem, columns: Columns, bar: Bar | None, run: Run) -> tuple[Profile, bool]:
    """The profile and whether it passes. One that fails may cover only the rows that refute it."""
    run.check()
    neighbors, kept = problem.neighbors(columns, run), problem.budget + 1
    reach = problem.counting_itself(neighbors.distances(problem.outliers))
    sparse, rows = np.zeros((kept, problem.k)), np.full((kept, problem.k), -1, dtype=np.int32)
    pending = np.ones(problem.normal_count, dtype=bool)

    def include(batch: np.ndarray) -> None:
        nonlocal sparse, rows
        pending[batch] = False
        sparse, rows = _keep_largest(sparse, rows, neighbors.distances(batch), batch)

    def current() -> tuple[Profile, bool]:
        profile = Profile(columns, problem.space.tolerance(columns), sparse, rows, reach)
        return profile, bar is None or bool(bar.passes(problem, profile.evidence, columns)[0])

    if len(problem.protected):
        # Filling the whole list, a protected row can never be contested within the budget.
        sparse += neighbors.distances(problem.protected).max(axis=0)
        pending[problem.protected] = False
    count = kept + kept // 2 + 8
    while bar is not None and problem.normal_count > 150 and count < problem.normal_count / 4:
        suspects = problem.suspects(columns, count)
        include(suspects[pending[suspects]])
        if not (partial := current())[1]:
            return partial
        count *= 8 if count < 500 else 3
    pending &= ~neighbors.crowded()[: problem.normal_count]
    rest = neighbors.tree_order(np.flatnonzero(pending))
    step = max(4 * kept, 1_000_000 // problem.k)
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
