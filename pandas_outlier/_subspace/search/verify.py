"""Compute a subspace's profile on all rows, stopping early if the subspace is refuted."""

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._geometry.space import Columns
from pandas_outlier._subspace.profile import Profile
from pandas_outlier._subspace.scaled_problem import ScaledProblem
from pandas_outlier._subspace.search.pruning import PruningRule
from pandas_outlier._subspace.search.screen import MOST_SUSPECTED

# The likeliest sparse rows are tried in growing rounds, up to this many times the first round.
_MORE_SUSPECTS = 9
# Rows are taken in batches of this many distances, to limit memory and to allow an early stop.
_DISTANCES_AT_ONCE = 1_000_000


def verify(
    problem: ScaledProblem, columns: Columns, pruning_rule: PruningRule | None, run: Run
) -> tuple[Profile, bool]:
    """Return the subspace's profile, and whether it passes the pruning rule.

    Normal rows are added in batches, the likeliest sparse ones first. More rows can only raise the
    largest k-distances, so a partial profile is an optimistic bound, and is returned as soon as it
    fails. A profile that passes is exact, and so is any profile without a rule.
    """
    run.check()
    neighbors, kept = problem.neighbors(columns, run), problem.budget + 1
    outlier_dist = problem.counting_itself(neighbors.distances(problem.outliers))
    normal_dist, rows = np.zeros((kept, problem.k)), np.full((kept, problem.k), -1, dtype=np.int32)
    pending = np.ones(problem.normal_count, dtype=bool)

    def include(batch: np.ndarray) -> None:
        nonlocal normal_dist, rows
        pending[batch] = False
        normal_dist, rows = _keep_largest(normal_dist, rows, neighbors.distances(batch), batch, run)

    def current() -> tuple[Profile, bool]:
        profile = Profile(
            columns, problem.space.tolerance(columns), normal_dist, rows, outlier_dist
        )
        return profile, pruning_rule is None or bool(
            pruning_rule.passes(problem, profile.bounds, columns)[0]
        )

    if len(problem.protected):
        # A protected row's distances fill the whole list, so no budget can contest it.
        normal_dist += neighbors.distances(problem.protected).max(axis=0)
        pending[problem.protected] = False
    count = kept + kept // 2 + 8
    most = min(MOST_SUSPECTED * problem.normal_count, _MORE_SUSPECTS * count)
    while pruning_rule is not None and count < most:
        suspects = problem.suspects(columns, count, run)
        include(suspects[pending[suspects]])
        if not (partial := current())[1]:
            return partial
        count *= 8 if count < 100 else 3
    rest = np.flatnonzero(pending)
    if len(rest) > kept:
        rest = neighbors.tree_order(rest[~neighbors.has_k_copies()[rest]])
    step = max(4 * kept, _DISTANCES_AT_ONCE // problem.k)
    for start in range(0, len(rest), step):
        include(rest[start : start + step])
        if start + step < len(rest) and not (partial := current())[1]:
            return partial
    return current()


def _keep_largest(
    normal_dist: np.ndarray, rows: np.ndarray, distances: np.ndarray, batch: np.ndarray, run: Run
) -> tuple[np.ndarray, np.ndarray]:
    """Merge a batch into the largest k-distances so far, and return those and their rows.

    `distances` has shape (len(batch), k). Each k is merged separately, and the results keep the
    shape (budget + 1, k) and descend along the first axis.
    """
    matters = (distances > normal_dist[-1]).any(axis=1)
    if not matters.any():
        return normal_dist, rows
    distances, batch, kept = distances[matters], batch[matters], len(normal_dist)
    new_dist = np.empty(normal_dist.T.shape)
    new_rows = np.empty(normal_dist.T.shape, dtype=np.int32)
    step = max(1, _DISTANCES_AT_ONCE // (kept + len(batch)))
    for start in range(0, normal_dist.shape[1], step):
        run.check()
        ks = slice(start, start + step)
        values = np.concatenate([normal_dist.T[ks], distances.T[ks]], axis=1)
        top = np.argpartition(values, -kept, axis=1)[:, -kept:]
        each = np.arange(len(values))[:, None]
        top = top[each, np.argsort(-values[each, top], axis=1)]
        old = top < kept
        new_dist[ks] = values[each, top]
        new_rows[ks] = np.where(old, rows.T[ks][each, top * old], batch[(top - kept) * ~old])
    return new_dist.T, new_rows.T
