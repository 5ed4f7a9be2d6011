"""Shrink a covering problem by removing what no good enough choice can contain.

A *step* is a candidate at one cost, and its value is the outliers that it explains less the price
of its features. Put the steps of any choice in greedy order, so that each adds the most to those
before it. Coverage is submodular, so a later step adds no more than it would to the first two
alone, and no more than the second added to the first. That bounds the value of every choice from
its first two steps.
"""

import math

import numpy as np

from pandas_outlier._subspace.solvers.request import Candidate, Request

# Past this many steps, comparing every two takes longer than the solver would.
_MOST_STEPS = 3_000
# The same holds past this many outliers, since each comparison goes through them all.
_MOST_OUTLIERS = 3_000
# Bit sets are compared in chunks of this many 64-bit words, to limit memory.
_WORDS_AT_ONCE = 2_000_000


def prune_candidates(request: Request) -> list[Candidate]:
    """Return the candidates that could be in a choice worth `least_value`, with their costs capped.

    A step is kept if it reaches that value alone, or as the first, the second or a later step of a
    choice whose upper bound does. A candidate keeps all costs up to its costliest such step.
    Problems that are too large, or have no `least_value`, are returned unchanged.
    """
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
    # Two steps fit together if they are of different candidates, and within both limits.
    fit = _contested_together(candidates, owners, costs) <= budget
    fit &= (owners[:, None] != owners) & (sizes[:, None] + sizes <= request.required.features)
    # adds[a, b] is the marginal gain of step b after step a.
    adds = np.where(fit, values - _overlaps(explains), -np.inf)
    # A first, cheap bound uses only what each further step adds to the first.
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    by_candidate = np.maximum.reduceat(
        np.where(values[:, None] >= values, adds, -np.inf), starts, 1
    )
    others = request.most - 2
    best = np.sort(by_candidate.clip(0), axis=1)[:, ::-1][:, :others].sum(axis=1)
    bound = values[:, None] + adds + np.minimum(best[:, None], others * adds.clip(0))
    first, second = np.nonzero((bound >= least) & (values[:, None] >= values))
    is_needed = values >= least
    # For each step, find the costliest step of each candidate that fits beside it, or -1. It
    # explains all that the cheaper ones do, so it stands in for them.
    costliest = np.maximum.reduceat(np.where(fit, np.arange(len(steps)), -1), starts, axis=1)
    words = np.packbits(np.pad(explains, ((0, 0), (0, -explains.shape[1] % 64))), axis=1)
    words = np.ascontiguousarray(words).view(np.uint64)
    chunk = 1 + _WORDS_AT_ONCE // (len(starts) * words.shape[1])
    # The pairs that are left get a tighter bound, from what each third step adds to both.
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


def _overlaps(masks: np.ndarray) -> np.ndarray:
    """Return the size of the intersection of every two rows of a Boolean matrix."""
    floats = masks.astype(np.float32)
    return floats @ floats.T


def _contested_together(
    candidates: list[Candidate], owners: np.ndarray, costs: np.ndarray
) -> np.ndarray:
    """Return how many rows every two steps contest together, with shape (n_steps, n_steps).

    This is the sum of their costs less their overlap, in which only the rows of several candidates
    can be.
    """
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
    return costs[:, None] + costs - _overlaps(ranks[owners] < costs[:, None])
