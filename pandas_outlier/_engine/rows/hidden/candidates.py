"""Propose the subspaces in which a row may be an outlier.

A row with ordinary values can be isolated only in columns that depend on each other, so these
are the sets that are pairwise dependent, and those with an XOR-like interaction.
"""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from pandas_outlier._common.run import Run
from pandas_outlier._engine.group_statistics import DECIMALS, FLOATS_AT_ONCE
from pandas_outlier._engine.rows.hidden.isolation import Isolation
from pandas_outlier._geometry.space import Columns

# A column is combined with this many of its strongest partners, since subsets multiply quickly.
_PARTNERS = 4
# A connected component of at most this many columns has few enough subsets to try them all.
_SMALL_COMPONENT = 8
# Each cell of a contingency table should expect this many rows, for a reliable chi-square.
_ROWS_PER_PAIR = 25
# More bins per column than this reveal no more dependence.
_MOST_BINS = 8
# With more columns than this, testing all pairs on the full sample would take minutes.
_WIDE = 500
# Such tables get this many bins, and fewer rows.
_BINS_IF_WIDE = 3
# No test of dependence uses a higher significance level, however few tests there are.
_LINK_CHANCE = 0.01
# Scores are computed in float32. Rounding them settles ties alike in any order of rows.
_SCORE_DECIMALS = 3
# Parity sets have up to this many columns, since the number of sets explodes with their size.
_LARGEST_PARITY = 5
# Only this many of the strongest are kept, since each costs a neighbor search.
_MOST_PARITIES = 60
# A column with fewer rows on one side has products that a few rows drive.
_LEAST_SIDE = 0.15


def structured_sets(
    isolation: Isolation, max_features: int, most: int, work: float, run: Run
) -> list[Columns]:
    """Return up to `most` sets of pairwise dependent columns, followed by the parity sets.

    Only reference rows are used. `work` bounds the multiplications in the search for parities.
    """
    related = _dependent_sets(_binned(isolation), max_features, run)[:most]
    return related + _parities(isolation, max_features, work, run)


def _binned(isolation: Isolation) -> np.ndarray:
    """Return bin codes of the sampled reference rows, with shape `(n_columns, n_rows)`.

    They serve the chi-square tests. A very wide table uses only the probes, a smaller sample.
    Numbers get quantile bins. Categories, and numbers with few values, get a bin for each of the
    most common levels and one for the rest. A missing number, which `space` holds as 0, is ranked
    with the others and then moved to a bin of its own.
    """
    space = isolation.space
    rows = np.arange(isolation.sampled)
    count = int(np.clip(np.sqrt(len(rows) / _ROWS_PER_PAIR), 2, _MOST_BINS))
    if len(space.values) > _WIDE:
        rows, count = isolation.probes, _BINS_IF_WIDE
    bins = np.empty((len(space.values), len(rows)), dtype=np.int8)
    for j, column in enumerate(space.values):
        values = column[rows].round(DECIMALS)
        if space.is_category[j] or len(np.unique(values)) <= count:
            bins[j] = _ranks_by_size(values).clip(max=count - 1)
        else:
            bins[j] = (pd.Series(values).rank() - 1 / 2) * count // len(rows)
        if j in space.missing:
            bins[j, space.missing[j][rows]] = count
    return bins


def _dependence(bins: np.ndarray, run: Run) -> Iterator[np.ndarray]:
    """Yield, for each column, its dependence on every column as standard normal scores.

    Pearson's chi-square statistics of independence come from one matrix product of indicators. The
    Wilson-Hilferty transform makes them comparable across degrees of freedom.
    """
    width, rows = bins.shape
    indicators = (bins[:, None, :] == np.arange(bins.max() + 1)[:, None]).astype(np.float32)
    sizes = indicators.sum(axis=2)
    flat = (indicators / np.sqrt(sizes.clip(1))[:, :, None]).reshape(-1, rows)
    levels = indicators.shape[1]
    freedom = (sizes > 0).sum(axis=1) - 1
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
    """Return sets of columns that depend on each other, the strongest and smallest first.

    Significant chi-square tests link the columns into a graph. The sets are its edges, the subsets
    of each column with its strongest partners, and the subsets of small connected components.
    """
    from scipy.cluster.hierarchy import DisjointSet
    from scipy.special import ndtri

    width = len(bins)
    # About one false link is let in, since a missed link costs more than a few extra sets.
    cutoff = -ndtri(min(_LINK_CHANCE, 1 / math.comb(width, 2)))
    links: dict[tuple[int, int], float] = {}
    sets = set[Columns]()
    groups = DisjointSet(range(width))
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

    def weakest_last(columns: Columns) -> tuple[float, Columns]:
        """Return a sort key: minus the mean score of the set's pairs, divided by its size."""
        scores = [links.get(pair, 0.0) for pair in combinations(columns, 2)]
        return -round(sum(scores) / len(scores) / len(columns), _SCORE_DECIMALS), columns

    return sorted(sets | set(links), key=weakest_last)


def _subsets(columns: list[int], max_features: int) -> set[Columns]:
    """Return all subsets of the columns that have from two to `max_features` members."""
    sizes = range(2, min(max_features, len(columns)) + 1)
    return {subset for size in sizes for subset in combinations(sorted(columns), size)}


def _parities(isolation: Isolation, max_features: int, work: float, run: Run) -> list[Columns]:
    """Return sets of three to five columns with an XOR-like interaction, the strongest first.

    Such columns can be pairwise independent. Each is split in two at its mean and standardized.
    Under independence, the sum over n rows of a set's product is about normal with variance n, so a
    set is kept if that sum exceeds about `sqrt(2 n log(tests))`, the universal threshold.
    """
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
    """Return each row's level as a rank by frequency, with 0 for the most common."""
    _, codes, sizes = np.unique(levels, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[codes]
