"""Solve the covering problem with the greedy heuristic for maximum coverage."""

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._subspace.solvers.request import Candidate, Reply, Request


def choose_greedily(request: Request, run: Run) -> Reply:
    """Return the better of two greedy choices, with and without rationing the budget.

    The reply is empty if that choice falls short of the request, which proves nothing.
    """
    required = request.required
    tries = [_greedy_picks(request, True, run)]
    if required.contested > 0:
        tries.append(_greedy_picks(request, False, run))
    values = [found - request.price * sum(o.size for o, _ in picks) for found, picks in tries]
    explained, picks = tries[int(np.argmax(values))]
    is_enough = explained >= required.explained and max(values) >= request.least_value
    return Reply(picks if is_enough else [])


def _greedy_picks(
    request: Request, ration_budget: bool, run: Run
) -> tuple[int, list[tuple[Candidate, int]]]:
    """Return the number of explained outliers and the picks, taking the largest net gain each time.

    A row that is already contested is free for later picks. With `ration_budget`, the first i of n
    picks may use only i / n of the budget, so that the first does not spend it all.
    """
    required, slots = request.required, min(request.most, len(request.candidates))
    costs = np.array([candidate.cost for candidate in request.candidates])
    rows = np.array([candidate.rows[: required.contested] for candidate in request.candidates])
    sizes = np.array([candidate.size for candidate in request.candidates])
    explained = np.zeros(costs.shape[1], dtype=bool)
    is_contested = np.zeros(rows.max(initial=0) + 1, dtype=bool)
    contested = features = 0
    picks: list[tuple[Candidate, int]] = []
    for slot in range(slots):
        run.check()
        budget = required.contested * (slot + 1) // slots if ration_budget else required.contested
        extra = np.cumsum(~is_contested[rows[:, :budget]], axis=1)
        gained = ~explained & (costs <= (extra <= budget - contested).sum(axis=1)[:, None])
        is_open = gained.any(axis=1) & (features + sizes <= required.features)
        gains = np.where(is_open, gained.sum(axis=1) - request.price * sizes, -np.inf)
        best = int(gains.argmax())
        if gains[best] > (0 if picks else -np.inf):
            candidate, paid = request.candidates[best], int(costs[best, gained[best]].max())
            picks.append((candidate, paid))
            explained |= candidate.cost <= paid
            is_contested[candidate.rows[:paid]] = True
            contested, features = int(np.count_nonzero(is_contested)), features + candidate.size
    return int(explained.sum()), picks
