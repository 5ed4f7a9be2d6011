"""Where to look for a row's reason.

A row can hide only in a combination of columns that has structure among the normal rows, so
such combinations come first. Small subspaces are all tried too, as far as that is affordable.
"""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._reasons.rows.hidden.isolation import Isolation
from pandas_outlier._run import Run

# Each subspace takes a tree. A hundred columns in small groups give some 500 related sets.
_MOST_RELATED, _MOST_OF_A_SIZE = 500, 200
_PARTNERS = 4
_SMALL_COMPONENT = 8
_MOST_INTERACTION_WORK = 4e10
_MOST_INTERACTIONS = 60


def candidate_families(
    isolation: Isolation, max_features: int, run: Run
) -> Iterator[tuple[list[Columns], float]]:
    """Families of subspaces, each with the log of how many it was picked from."""
    width = len(isolation.space.values)
    yield [(j,) for j in range(width)], math.log(width)
    if max_features < 2 or width < 2:
        return
    related = structured_sets(isolation, max_features, _MOST_RELATED, _MOST_INTERACTION_WORK, run)
    yield related, math.log(max(len(related), width))
    for size in range(2, min(3, max_features, width) + 1):
        everything = math.comb(width, size)
        if everything <= _MOST_OF_A_SIZE:
            yield list(combinations(range(width), size)), math.log(max(everything, width))
        else:
            yield _extreme_sets(isolation, size)[:_MOST_OF_A_SIZE], math.log(everything)


def structured_sets(
    isolation: Isolation, max_features: int, most: int, work: float, run: Run
) -> list[Columns]:
    """They depend on the reference rows alone. `work` bounds the multiplications for parities."""
    related = _dependent_sets(_binned(isolation), max_features, run)[:most]
    return related + _interactions(isolation, max_features, work, run)


def _binned(isolation: Isolation) -> np.ndarray:
    """(columns, sampled normal rows) of small codes: quantile bins, or the commonest levels."""
    space = isolation.space
    wide = len(space.values) > 500
    rows = isolation.probes if wide else np.arange(isolation.sampled)
    count = 3 if wide else int(np.clip(np.sqrt(len(rows) / 25), 2, 8))
    bins = np.empty((len(space.values), len(rows)), dtype=np.int8)
    for j, column in enumerate(space.values):
        values = column[rows].round(9)
        levels, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
        if space.is_category[j] or len(levels) <= count:
            bins[j] = np.argsort(np.argsort(-sizes, kind="stable")).clip(max=count - 1)[codes]
        else:
            bins[j] = ((np.cumsum(sizes) - sizes / 2) * count / len(rows)).astype(int)[codes]
        if j in space.missing:
            bins[j, space.missing[j][rows]] = count
    return bins


def _dependence(bins: np.ndarray, run: Run) -> Iterator[np.ndarray]:
    """For each column, its chi-square with every other, as standard normal scores."""
    width, rows = bins.shape
    indicators = (bins[:, None, :] == np.arange(bins.max() + 1)[:, None]).astype(np.float32)
    sizes = indicators.sum(axis=2)
    flat = (indicators / np.sqrt(sizes.clip(1))[:, :, None]).reshape(-1, rows)
    levels, freedom = indicators.shape[1], (sizes > 0).sum(axis=1) - 1
    step = max(1, 2_000_000 // len(flat) // levels)
    for start in range(0, width, step):
        run.check()
        cells = np.square(flat[start * levels : (start + step) * levels] @ flat.T)
        chi_square = rows * (cells.reshape(-1, levels, width, levels).sum(axis=(1, 3)) - 1)
        degrees = np.outer(freedom[start : start + step], freedom).clip(1)
        # Wilson and Hilferty's cube root.
        variance = 2 / (9 * degrees)
        yield from (np.cbrt(chi_square / degrees) - 1 + variance) / np.sqrt(variance)


def _dependent_sets(bins: np.ndarray, max_features: int, run: Run) -> list[Columns]:
    """Sets of columns that depend on each other, the most tightly knit first."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.special import ndtri

    width = len(bins)
    # About one false link is let in, since a missed link costs more than a few extra sets.
    cutoff = -ndtri(min(0.01, 1 / math.comb(width, 2)))
    links: dict[tuple[int, int], float] = {}
    sets: set[Columns] = set()
    for j, scores in enumerate(_dependence(bins, run)):
        scores[j] = -np.inf
        strongest = np.argsort(-scores.round(3), kind="stable")[: 2 * _PARTNERS].tolist()
        partners = [other for other in strongest if scores[other] > cutoff]
        links |= {(min(j, other), max(j, other)): float(scores[other]) for other in partners}
        sets |= _subsets([j, *partners[:_PARTNERS]], max_features)
    if not links:
        return []
    graph = coo_array((np.ones(len(links)), tuple(np.array(list(links)).T)), shape=(width, width))
    component = connected_components(graph, directed=False)[1]
    for label in np.flatnonzero(np.bincount(component) <= _SMALL_COMPONENT):
        sets |= _subsets(np.flatnonzero(component == label).tolist(), max_features)

    def looseness(columns: Columns) -> tuple[float, Columns]:
        scores = [links.get(pair, 0.0) for pair in combinations(columns, 2)]
        return -round(sum(scores) / len(scores) / len(columns), 3), columns

    return sorted(sets | set(links), key=looseness)


def _subsets(columns: list[int], max_features: int) -> set[Columns]:
    sizes = range(2, min(max_features, len(columns)) + 1)
    return {subset for size in sizes for subset in combinations(sorted(columns), size)}


def _interactions(isolation: Isolation, max_features: int, work: float, run: Run) -> list[Columns]:
    """Sets whose signs multiply to one side too often, though no pair need show it (parity)."""
    space, rows = isolation.space, isolation.probes
    values = space.values[:, rows]
    for j in np.flatnonzero(space.is_category):
        codes, sizes = np.unique(values[j], return_inverse=True, return_counts=True)[1:]
        values[j] = (np.argsort(np.argsort(-sizes, kind="stable")) % 2)[codes]
    signs = (values > values.mean(axis=1, keepdims=True)).astype(np.float32)
    # A lopsided column's products are driven by a few rows, and would crowd out the real sets.
    usable = np.flatnonzero(np.abs(signs.mean(axis=1) - 0.5) < 0.35)
    signs = signs[usable] - signs[usable].mean(axis=1, keepdims=True)
    signs /= signs.std(axis=1, keepdims=True)
    found: list[tuple[float, Columns]] = []
    for size in range(3, min(max_features, len(usable), 5) + 1):
        tests = math.comb(len(usable), size)
        if tests * len(rows) * size**2 > work:
            break
        cutoff = math.sqrt(2 * math.log(max(tests, 100)) * len(rows))
        for stem in combinations(range(len(usable) - 2), size - 2):
            run.check()
            later = signs[stem[-1] + 1 :]
            sums = np.triu(np.abs((later * signs[list(stem)].prod(axis=0)) @ later.T), 1)
            for pair in np.argwhere(sums > max(cutoff, 0.9 * sums.max(initial=0)))[:3]:
                members = usable[[*stem, *(pair + stem[-1] + 1)]]
                found.append((-round(float(sums[tuple(pair)]), 1), tuple(members.tolist())))
    return [columns for _, columns in sorted(found)[:_MOST_INTERACTIONS]]


def _extreme_sets(isolation: Isolation, size: int) -> list[Columns]:
    """Each outlier's most extreme columns, the commonest sets first."""
    extremity = np.abs(isolation.space.values[:, isolation.asked].T).round(9)
    extremity[:, isolation.space.is_category] = 0
    top = np.sort(np.argsort(-extremity, axis=1, kind="stable")[:, :size], axis=1)
    sets, counts = np.unique(top, axis=0, return_counts=True)
    return list(map(tuple, sets[np.argsort(-counts, kind="stable")].tolist()))
