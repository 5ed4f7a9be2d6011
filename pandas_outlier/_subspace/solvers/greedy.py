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
    explained, picks = max(tries, key=lambda found: found[0])
    return Reply(picks if explained >= demand.explained else [])


def _greedy_picks(request: Request, thrift: bool, run: Run) -> tuple[int, list[tuple[Offer, int]]]:
    """With `thrift`, each pick leaves the later ones their share of the contested rows."""
    demand, slots = request.demand, min(request.most, len(request.offers))
    explained = np.zeros(len(request.offers[0].cost), dtype=bool)
    contested, picks, features = np.empty(0, dtype=int), [], 0
    for slot in range(slots):
        run.check()
        budget = demand.contested * (slot + 1) // slots if thrift else demand.contested
        best: tuple[int, Offer, int] | None = None
        for offer in request.offers:
            if features + offer.size > demand.features:
                continue
            extra = np.cumsum(~np.isin(offer.rows[:budget], contested)) if budget else np.empty(0)
            gained = ~explained & (offer.cost <= (extra <= budget - len(contested)).sum())
            if gained.sum() > (best[0] if best else 0):
                best = int(gained.sum()), offer, int(offer.cost[gained].max())
        if best:
            _, offer, paid = best
            picks.append((offer, paid))
            explained |= offer.cost <= paid
            contested, features = np.union1d(contested, offer.rows[:paid]), features + offer.size
    return int(explained.sum()), picks
