"""Where to look for a row's reason.

A row can hide only in a combination of columns that has structure among the normal rows, so
such combinations come first. Small subspaces are all tried too, as far as that is affordable.
"""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._reasons.partition import DECIMALS, FLOATS_AT_ONCE
from pandas_outlier._reasons.rows.hidden.isolation import Isolation
from pandas_outlier._run import Run

# Each subspace takes a tree. A hundred columns in small groups give some 500 related sets.
_MOST_RELATED, _MOST_OF_A_SIZE = 500, 200
# Subspaces of up to so many columns are all tried, if they are few.
_LARGEST_SMALL = 3
# A column is tried with so many others. A group of linked columns this small is tried in all ways.
_PARTNERS, _SMALL_COMPONENT = 4, 8
# Each pair of bins should have so many rows. More bins than these show no more.
_ROWS_PER_PAIR, _MOST_BINS = 25, 8
# Wider tables get few bins and rows, or all their pairs would take minutes.
_WIDE, _BINS_IF_WIDE = 500, 3
# About one false link is let in, since a missed one costs more. But none likelier than this.
_LINK_CHANCE = 0.01
# Scores come from short floats. Rounding them settles ties alike in any order of rows.
_SCORE_DECIMALS = 3
# The search for parities has so many multiplications, and gives sets so large and so many.
_PARITY_WORK, _LARGEST_PARITY, _MOST_PARITIES = 4e10, 5, 60
# A column with fewer rows on one side has products that a few rows drive.
_LEAST_SIDE = 0.15


def candidate_families(
    isolation: Isolation, max_features: int, run: Run
) -> Iterator[tuple[list[Columns], float]]:
    """Families of subspaces, each with the log of how many it was picked from."""
    width = len(isolation.space.values)
    yield [(j,) for j in range(width)], math.log(width)
    if max_features < 2 or width < 2:
        return
    related = structured_sets(isolation, max_features, _MOST_RELATED, _PARITY_WORK, run)
    yield related, math.log(max(len(related), width))
    for size in range(2, min(_LARGEST_SMALL, max_features) + 1):
        if (count := math.comb(width, size)) <= _MOST_OF_A_SIZE:
            yield list(combinations(range(width), size)), math.log(max(count, width))


def structured_sets(
    isolation: Isolation, max_features: int, most: int, work: float, run: Run
) -> list[Columns]:
    """They depend on the reference rows alone. `work` bounds the multiplications for parities."""
    related = _dependent_sets(_binned(isolation), max_features, run)[:most]
    return related + _parities(isolation, max_features, work, run)


def _binned(isolation: Isolation) -> np.ndarray:
    """(columns, sampled normal rows) of small codes: quantile bins, or the commonest levels."""
    space = isolation.space
    rows = np.arange(isolation.sampled)
    count = int(np.clip(np.sqrt(len(rows) / _ROWS_PER_PAIR), 2, _MOST_BINS))
    if len(space.values) > _WIDE:
        rows, count = isolation.probes, _BINS_IF_WIDE
    bins = np.empty((len(space.values), len(rows)), dtype=np.int8)
    for j, column in enumerate(space.values):
        values = column[rows].round(DECIMALS)
        levels, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
        if space.is_category[j] or len(levels) <= count:
            bins[j] = _ranks_by_size(values).clip(max=count - 1)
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
    step = max(1, FLOATS_AT_ONCE // len(flat) // levels)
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
    from scipy.cluster.hierarchy import DisjointSet
    from scipy.special import ndtri

    width = len(bins)
    # About one false link is let in, since a missed link costs more than a few extra sets.
    cutoff = -ndtri(min(_LINK_CHANCE, 1 / math.comb(width, 2)))
    links: dict[tuple[int, int], float] = {}
    sets, groups = set[Columns](), DisjointSet(range(width))
    for j, scores in enumerate(_dependence(bins, run)):
        scores[j] = -np.inf
        strongest = np.argsort(-scores.round(_SCORE_DECIMALS), kind="stable")[
            : 2 * _PARTNERS
        ].tolist()
        partners = [other for other in strongest if scores[other] > cutoff]
        sets |= _subsets([j, *partners[:_PARTNERS]], max_features)
        for other in partners:
            links[min(j, other), max(j, other)] = float(scores[other])
            groups.merge(j, other)
    for group in groups.subsets():
        if len(group) <= _SMALL_COMPONENT:
            sets |= _subsets(list(group), max_features)

    def looseness(columns: Columns) -> tuple[float, Columns]:
        scores = [links.get(pair, 0.0) for pair in combinations(columns, 2)]
        return -round(sum(scores) / len(scores) / len(columns), _SCORE_DECIMALS), columns

    return sorted(sets | set(links), key=looseness)


def _subsets(columns: list[int], max_features: int) -> set[Columns]:
    sizes = range(2, min(max_features, len(columns)) + 1)
    return {subset for size in sizes for subset in combinations(sorted(columns), size)}


def _parities(isolation: Isolation, max_features: int, work: float, run: Run) -> list[Columns]:
    """Sets whose signs multiply to one side too often, though no pair need show it."""
    space, rows = isolation.space, isolation.probes
    values = space.values[:, rows]
    for j in np.flatnonzero(space.is_category):
        values[j] = _ranks_by_size(values[j]) % 2
    signs = (values > values.mean(axis=1, keepdims=True)).astype(np.float32)
    shares = signs.mean(axis=1, keepdims=True)
    usable = np.flatnonzero(np.minimum(shares, 1 - shares) > _LEAST_SIDE)
    signs = ((signs - shares) / signs.std(axis=1, keepdims=True))[usable]
    found: list[tuple[float, Columns]] = []
    # Each set is a stem of some columns, and the pair of later ones that goes best with it.
    for size in range(1, min(max_features, len(usable), _LARGEST_PARITY) - 1):
        tests = math.comb(len(usable), size + 2)
        if tests * len(rows) * (size + 2) ** 2 > work:
            break
        cutoff = math.sqrt(2 * math.log(tests + 1 / _LINK_CHANCE) * len(rows))
        for stem in combinations(range(len(usable) - 2), size):
            run.check()
            later = signs[stem[-1] + 1 :]
            sums = np.triu(np.abs((later * signs[list(stem)].prod(axis=0)) @ later.T), 1)
            if (best := round(float(sums.max()), 1)) > cutoff:
                pair = np.add(divmod(sums.argmax(), len(later)), stem[-1] + 1)
                found.append((-best, tuple(usable[[*stem, *pair]].tolist())))
    return [columns for _, columns in sorted(found)[:_MOST_PARITIES]]


def _ranks_by_size(levels: np.ndarray) -> np.ndarray:
    """0 for the rows with the commonest level, 1 for those with the next, and so on."""
    _, codes, sizes = np.unique(levels, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[codes]
