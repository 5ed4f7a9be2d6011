"""A quick first choice of several subspaces."""

import numpy as np

from pandas_outlier._run import Run
from pandas_outlier._subspace.solvers.request import Offer, Reply, Request


def choose_greedily(request: Request, run: Run) -> Reply:
    """A quick first answer. An empty reply from here proves nothing."""
    demand = request.demand
    tries = [_greedy_picks(request, True, run)]
    if demand.contested > 0:
        tries.append(_greedy_picks(request, False, run))
    values = [found - request.price * sum(o.size for o, _ in picks) for found, picks in tries]
    explained, picks = tries[int(np.argmax(values))]
    is_enough = explained >= demand.explained and max(values) >= request.least_value
    return Reply(picks if is_enough else [])


def _greedy_picks(request: Request, thrift: bool, run: Run) -> tuple[int, list[tuple[Offer, int]]]:
    """With `thrift`, each pick leaves the later ones their share of the contested rows."""
    demand, slots = request.demand, min(request.most, len(request.offers))
    costs = np.array([offer.cost for offer in request.offers])
    rows = np.array([offer.rows[: demand.contested] for offer in request.offers])
    sizes = np.array([offer.size for offer in request.offers])
    explained = np.zeros(costs.shape[1], dtype=bool)
    is_contested = np.zeros(rows.max(initial=0) + 1, dtype=bool)
    contested = features = 0
    picks: list[tuple[Offer, int]] = []
    for slot in range(slots):
        run.check()
        budget = demand.contested * (slot + 1) // slots if thrift else demand.contested
        extra = np.cumsum(~is_contested[rows[:, :budget]], axis=1)
        gained = ~explained & (costs <= (extra <= budget - contested).sum(axis=1)[:, None])
        is_open = gained.any(axis=1) & (features + sizes <= demand.features)
        worths = np.where(is_open, gained.sum(axis=1) - request.price * sizes, -np.inf)
        best = int(worths.argmax())
        if worths[best] > (0 if picks else -np.inf):
            offer, paid = request.offers[best], int(costs[best, gained[best]].max())
            picks.append((offer, paid))
            explained |= offer.cost <= paid
            is_contested[offer.rows[:paid]] = True
            contested, features = int(np.count_nonzero(is_contested)), features + offer.size
    return int(explained.sum()), picks
