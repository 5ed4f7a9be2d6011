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
    explained = np.zeros(len(request.offers[0].cost), dtype=bool)
    is_contested = np.zeros(max(offer.rows.max(initial=0) for offer in request.offers) + 1, bool)
    contested = features = 0
    picks: list[tuple[Offer, int]] = []
    for slot in range(slots):
        run.check()
        budget = demand.contested * (slot + 1) // slots if thrift else demand.contested
        best: tuple[int, Offer, int] | None = None
        for offer in request.offers:
            if features + offer.size > demand.features:
                continue
            extra = np.cumsum(~is_contested[offer.rows[:budget]])
            gained = ~explained & (offer.cost <= (extra <= budget - contested).sum())
            worth = int(gained.sum()) - request.price * offer.size
            if gained.any() and worth > (best[0] if best else 0 if picks else -np.inf):
                best = worth, offer, int(offer.cost[gained].max())
        if best:
            _, offer, paid = best
            picks.append((offer, paid))
            explained |= offer.cost <= paid
            is_contested[offer.rows[:paid]] = True
            contested, features = int(np.count_nonzero(is_contested)), features + offer.size
    return int(explained.sum()), picks
