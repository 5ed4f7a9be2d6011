"""Suggest subspaces from a small sample, so that the exact search starts with a high bar."""

from collections.abc import Callable, Iterator

import numpy as np

from pandas_outlier._geometry.space import Columns, smallest
from pandas_outlier._run import Run
from pandas_outlier._subspace.catalog import Family
from pandas_outlier._subspace.scaled_problem import ScaledProblem

# Enough to rank subspaces roughly, at a tenth of a second for each size.
_ROWS = 300
_PROBES = 20
_OUTLIERS = 24
# Subspaces of each size: one for so many normal rows, within bounds. A short table is quickly
# swept.
_ROWS_PER_SUBSPACE = 10
_LEAST_SUBSPACES = 1_000
_MOST_SUBSPACES = 5_000
_RUNNERS_UP = 4
_DISTANCES_AT_ONCE = 500_000

BeamScores = dict[int, np.ndarray]


def beam_search(
    problem: ScaledProblem, useful: Callable[[int], bool], known: BeamScores, run: Run
) -> Iterator[Columns]:
    """Each size's favorite as soon as it is known, and the runners-up at the end.

    `known` keeps each size's figures, which are the same for every objective.
    """
    rng, catalog = np.random.default_rng(problem.seed), problem.catalog
    sample = rng.choice(problem.normal_count, min(problem.normal_count, _ROWS), replace=False)
    outliers = rng.permutation(problem.outliers)[:_OUTLIERS]
    most = np.clip(problem.normal_count // _ROWS_PER_SUBSPACE, _LEAST_SUBSPACES, _MOST_SUBSPACES)
    beam: list[Columns] = []
    later: dict[Columns, float] = {}
    for size in catalog.sizes:
        if not useful(size):
            break
        if not beam or catalog.count([size]) <= most:
            families = list(catalog.families(size))
        else:
            prefixes = beam[: max(1, most // catalog.width // max(1, size - 2))]
            families = [Family(prefix, catalog.additions(prefix)) for prefix in prefixes]
        families = [family for family in families if len(family.extensions)]
        if not families:
            break
        members = [family.member(i) for family in families for i in range(len(family.extensions))]
        if size not in known:
            known[size] = np.vstack(
                [_isolation(problem, f, outliers, sample, run) for f in families]
            )
        isolation = known[size]
        score = isolation.mean(axis=1)
        order = np.argsort(-score, kind="stable")
        beam = list(dict.fromkeys(members[i] for i in order))
        yield beam[0]
        picks = list(order[1 : 1 + _RUNNERS_UP])
        if problem.n_subspaces > 1:
            picks += list(isolation.argmax(axis=0))  # Each outlier's own favorite.
        later |= {members[i]: score[i] for i in picks}
    yield from sorted(later, key=lambda columns: -later[columns])


def _isolation(
    problem: ScaledProblem, family: Family, outliers: np.ndarray, sample: np.ndarray, run: Run
) -> np.ndarray:
    """(subspaces, outliers), from 0 to 1. One half is as isolated as a sparse normal row."""
    space, rows, k = problem.space, np.append(outliers, sample[:_PROBES]), min(4, len(sample))
    prefix, parts = space.summed(family.prefix, rows[:, None], sample[None]), []
    step = max(1, _DISTANCES_AT_ONCE // prefix.size)
    for start in range(0, len(family.extensions), step):
        run.check()
        summed = space.terms(family.extensions[start : start + step], rows[:, None], sample[None])
        summed += prefix
        parts.append(smallest(summed.clip(max=1e30).astype(np.float32), k).astype(float))
    found = space.root(np.concatenate(parts)).clip(max=1e200)
    # A probe is in the sample, so its first neighbor is itself.
    outlier_dist = found[:, : len(outliers), max(k - 2, 0)]
    probes = found[:, len(outliers) :, k - 1]
    normal_dist = np.sort(probes, axis=1)[:, -1 - probes.shape[1] // 10, None]
    tolerance = problem.space.tolerances[family.extensions, None]
    return outlier_dist / (outlier_dist + normal_dist + 1e3 * tolerance).clip(1e-300)
