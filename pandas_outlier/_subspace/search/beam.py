"""Suggest subspaces from a small sample, so that the exact search starts with a high bar."""

from collections.abc import Callable, Iterator

import numpy as np

from pandas_outlier._geometry.space import Columns, smallest
from pandas_outlier._run import Run
from pandas_outlier._subspace.catalog import Family
from pandas_outlier._subspace.scaled_problem import Attempt

# Enough to rank subspaces roughly, at a tenth of a second for each size.
_ROWS, _PROBES, _OUTLIERS = 300, 20, 24
# Subspaces of each size: one for so many normal rows, within bounds. A short table is quickly
# swept.
_ROWS_PER_SUBSPACE, _LEAST_SUBSPACES, _MOST_SUBSPACES = 10, 1_000, 5_000
_RUNNERS_UP = 4
_DISTANCES_AT_ONCE = 500_000

Scouted = dict[int, np.ndarray]


def scout(
    attempt: Attempt, useful: Callable[[int], bool], known: Scouted, run: Run
) -> Iterator[Columns]:
    """Each size's favorite as soon as it is known, and the runners-up at the end.

    `known` keeps each size's figures, which are the same for every objective.
    """
    rng, catalog = np.random.default_rng(attempt.seed), attempt.catalog
    sample = rng.choice(attempt.normal_count, min(attempt.normal_count, _ROWS), replace=False)
    outliers = rng.permutation(attempt.outliers)[:_OUTLIERS]
    most = np.clip(attempt.normal_count // _ROWS_PER_SUBSPACE, _LEAST_SUBSPACES, _MOST_SUBSPACES)
    beam: list[Columns] = []
    later: dict[Columns, float] = {}
    for size in catalog.sizes:
        if not useful(size):
            break
        if not beam or catalog.count([size]) <= most:
            families = list(catalog.families(size))
        else:
            stems = beam[: max(1, most // catalog.width // max(1, size - 2))]
            families = [Family(stem, catalog.additions(stem)) for stem in stems]
        families = [family for family in families if len(family.endings)]
        if not families:
            break
        members = [family.member(i) for family in families for i in range(len(family.endings))]
        if size not in known:
            known[size] = np.vstack(
                [_isolation(attempt, f, outliers, sample, run) for f in families]
            )
        isolation = known[size]
        promise = isolation.mean(axis=1)
        order = np.argsort(-promise, kind="stable")
        beam = list(dict.fromkeys(members[i] for i in order))
        yield beam[0]
        picks = list(order[1 : 1 + _RUNNERS_UP])
        if attempt.n_subspaces > 1:
            picks += list(isolation.argmax(axis=0))  # Each outlier's own favorite.
        later |= {members[i]: promise[i] for i in picks}
    yield from sorted(later, key=lambda columns: -later[columns])


def _isolation(
    attempt: Attempt, family: Family, outliers: np.ndarray, sample: np.ndarray, run: Run
) -> np.ndarray:
    """(subspaces, outliers), from 0 to 1. One half is as isolated as a sparse normal row."""
    space, rows, k = attempt.space, np.append(outliers, sample[:_PROBES]), min(4, len(sample))
    stem, parts = space.summed(family.stem, rows[:, None], sample[None]), []
    step = max(1, _DISTANCES_AT_ONCE // stem.size)
    for start in range(0, len(family.endings), step):
        run.check()
        summed = space.terms(family.endings[start : start + step], rows[:, None], sample[None])
        summed += stem
        parts.append(smallest(summed.clip(max=1e30).astype(np.float32), k).astype(float))
    found = space.root(np.concatenate(parts)).clip(max=1e200)
    # A probe is in the sample, so its first neighbor is itself.
    reach, probes = found[:, : len(outliers), max(k - 2, 0)], found[:, len(outliers) :, k - 1]
    sparse = np.sort(probes, axis=1)[:, -1 - probes.shape[1] // 10, None]
    tolerance = attempt.space.tolerances[family.endings, None]
    return reach / (reach + sparse + 1e3 * tolerance).clip(1e-300)
