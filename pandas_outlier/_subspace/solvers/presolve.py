"""Leave out the offers, and the costs, that no choice of the requested value can hold.

A step is an offer at one cost. Put the steps of any choice in order, each next being the one that
adds most. Later ones add no more than they would beside the first two alone, which bounds the
choice from those two.
"""

import math

import numpy as np

from pandas_outlier._subspace.solvers.request import Candidate, Request

# Past so many steps or outliers, comparing every two steps takes longer than the solver would.
_MOST_STEPS = 3_000
_MOST_OUTLIERS = 3_000
_WORDS_AT_ONCE = 2_000_000


def prune_candidates(request: Request) -> list[Candidate]:
    candidates, budget, least = request.candidates, request.required.contested, request.least_value
    steps = [
        (slot, cost)
        for slot, candidate in enumerate(candidates)
        for cost in candidate.steps(budget)
    ]
    can_bound = request.most > 1 and least > -math.inf and len(candidates[0].cost) <= _MOST_OUTLIERS
    if not can_bound or not 1 < len(steps) <= _MOST_STEPS:
        return candidates
    owners, costs = np.array(steps).T
    explains = np.array([candidate.cost for candidate in candidates])[owners] <= costs[:, None]
    explains = explains[:, explains.any(axis=0)]
    sizes = np.array([candidate.size for candidate in candidates])[owners]
    values = explains.sum(axis=1) - request.price * sizes
    fit = _contested_together(candidates, owners, costs) <= budget
    fit &= (owners[:, None] != owners) & (sizes[:, None] + sizes <= request.required.features)
    # What the second step adds to the first.
    adds = np.where(fit, values - overlaps(explains), -np.inf)
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    by_candidate = np.maximum.reduceat(
        np.where(values[:, None] >= values, adds, -np.inf), starts, 1
    )
    others = request.most - 2
    best = np.sort(by_candidate.clip(0), axis=1)[:, ::-1][:, :others].sum(axis=1)
    bound = values[:, None] + adds + np.minimum(best[:, None], others * adds.clip(0))
    first, second = np.nonzero((bound >= least) & (values[:, None] >= values))
    is_needed = values >= least
    # For each step, the dearest step of each offer that fits beside it, or -1.
    costliest = np.maximum.reduceat(np.where(fit, np.arange(len(steps)), -1), starts, axis=1)
    words = np.packbits(np.pad(explains, ((0, 0), (0, -explains.shape[1] % 64))), axis=1)
    words = np.ascontiguousarray(words).view(np.uint64)
    chunk = 1 + _WORDS_AT_ONCE // (len(starts) * words.shape[1])
    for start in range(0, len(first), chunk):
        a, b = first[start : start + chunk], second[start : start + chunk]
        total, thirds = values[a] + adds[a, b], np.minimum(costliest[a], costliest[b])
        if others:
            unexplained = ~(words[a] | words[b])[:, None]
            gains = np.bitwise_count(words[thirds] & unexplained).sum(axis=2, dtype=int)
            gains = np.where(thirds >= 0, gains - request.price * sizes[thirds], -np.inf)
            gains = np.minimum(gains, adds[a, b][:, None])
            top = np.sort(gains.clip(0), axis=1)[:, ::-1][:, :others]
            without_last = total + top[:, : others - 1].sum(axis=1)
            is_needed[thirds[without_last[:, None] + gains >= least]] = True
            total = total + top.sum(axis=1)
        is_needed[a[total >= least]] = is_needed[b[total >= least]] = True
    most = np.maximum.reduceat(np.where(is_needed, costs, -1), starts)
    return [
        candidate._replace(cost=np.where(candidate.cost <= cap, candidate.cost, budget + 1))
        for candidate, cap in zip(
            (candidates[slot] for slot in owners[starts]), most.tolist(), strict=True
        )
        if cap >= 0
    ]


def overlaps(masks: np.ndarray) -> np.ndarray:
    floats = masks.astype(np.float32)
    return floats @ floats.T


def _contested_together(
    candidates: list[Candidate], owners: np.ndarray, costs: np.ndarray
) -> np.ndarray:
    """For every two steps. Only rows that several offers contest can be counted twice."""
    reached = [
        candidate.rows[: costs[owners == slot].max(initial=0)]
        for slot, candidate in enumerate(candidates)
    ]
    rows, counts = np.unique(np.concatenate(reached), return_counts=True)
    rows = rows[counts > 1]
    ranks = np.full((len(candidates), len(rows)), np.iinfo(np.int32).max)
    for slot, own in enumerate(reached):
        is_shared = np.isin(own, rows)
        ranks[slot, np.searchsorted(rows, own[is_shared])] = np.flatnonzero(is_shared)
    return costs[:, None] + costs - overlaps(ranks[owners] < costs[:, None])
