"""Suggest subspaces from a small sample, so that the exact search starts with a high bar."""

from collections.abc import Callable, Iterator

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._run import Run
from pandas_outlier._subspace.attempt import Attempt
from pandas_outlier._subspace.catalog import Family
from pandas_outlier._subspace.search.screen import distances_among

# Enough to rank subspaces roughly, at a tenth of a second for each size.
_ROWS, _PROBES, _OUTLIERS = 300, 20, 24
_SUBSPACES_PER_SIZE = 5_000
_RUNNERS_UP = 4


def scout(attempt: Attempt, useful: Callable[[int], bool], run: Run) -> Iterator[Columns]:
    """Each size's favorite as soon as it is known, and the runners-up at the end."""
    rng, catalog = np.random.default_rng(attempt.seed), attempt.catalog
    sample = rng.choice(attempt.normal_count, min(attempt.normal_count, _ROWS), replace=False)
    outliers = rng.permutation(attempt.outliers)[:_OUTLIERS]
    beam: list[Columns] = []
    later: dict[Columns, float] = {}
    for size in catalog.sizes:
        if not useful(size):
            break
        if not beam or catalog.count([size]) <= _SUBSPACES_PER_SIZE:
            families = list(catalog.families(size))
        else:
            stems = beam[: max(1, _SUBSPACES_PER_SIZE // catalog.width // max(1, size - 2))]
            families = [Family(stem, catalog.additions(stem)) for stem in stems]
        families = [family for family in families if len(family.endings)]
        if not families:
            break
        members = [family.member(i) for family in families for i in range(len(family.endings))]
        isolation = np.vstack([_isolation(attempt, f, outliers, sample, run) for f in families])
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
    rows, k, parts = np.append(outliers, sample[:_PROBES]), min(4, len(sample)), []
    for start in range(0, len(family.endings), 500):
        piece = family.only(slice(start, start + 500))
        parts.append(distances_among(attempt, piece, rows, sample[None], k, run))
    found = np.concatenate(parts).clip(max=1e200)
    # A probe is in the sample, so its first neighbor is itself.
    reach, probes = found[:, : len(outliers), max(k - 2, 0)], found[:, len(outliers) :, k - 1]
    sparse = np.sort(probes, axis=1)[:, -1 - probes.shape[1] // 10, None]
    tolerance = attempt.space.tolerances[family.endings, None]
    return reach / (reach + sparse + 1e3 * tolerance).clip(1e-300)
