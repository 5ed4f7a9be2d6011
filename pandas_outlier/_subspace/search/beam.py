"""Suggest subspaces by a beam search on a sample, so that pruning starts from a good incumbent."""

from collections.abc import Callable, Iterator

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._geometry.space import Columns, smallest
from pandas_outlier._subspace.catalog import Family
from pandas_outlier._subspace.scaled_problem import ScaledProblem

# This many normal rows rank the subspaces roughly, in about a tenth of a second for each size.
_ROWS = 300
# This many of them are queried, which is enough to estimate a sparse normal row's k-distance.
_PROBES = 20
# This many outliers are queried, since the time grows with their number.
_OUTLIERS = 24
# One subspace of each size is scored for this many normal rows. A longer table is slower to
# enumerate, so a good incumbent is worth more.
_ROWS_PER_SUBSPACE = 10
# Scoring this many subspaces of a size is cheap for any table.
_LEAST_SUBSPACES = 1_000
# Scoring more than this would delay the exact search.
_MOST_SUBSPACES = 5_000
# The sample ranks roughly, so this many subspaces after the best of a size are suggested too.
_RUNNERS_UP = 4

# For each size, this holds the isolation scores, with shape (n_subspaces, n_outliers).
BeamScores = dict[int, np.ndarray]


def beam_search(
    problem: ScaledProblem, useful: Callable[[int], bool], known: BeamScores, run: Run
) -> Iterator[Columns]:
    """Yield the best subspace of each size as soon as it is known, and then the runners-up.

    Subspaces are ranked by the mean isolation of the sampled outliers. A size with few subspaces is
    scored in full, and a larger one extends the best subspaces of the size before. The search stops
    at the first size that is not `useful`. `known` caches the scores, which do not depend on the
    objective.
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
            picks += list(isolation.argmax(axis=0))  # Add each outlier's best subspace.
        later |= {members[i]: score[i] for i in picks}
    yield from sorted(later, key=lambda columns: -later[columns])


def _isolation(
    problem: ScaledProblem, family: Family, outliers: np.ndarray, sample: np.ndarray, run: Run
) -> np.ndarray:
    """Return a score from 0 to 1 for each subspace and outlier, higher where it is more isolated.

    The score is `a / (a + b)`. Here a is the outlier's distance to its third nearest sampled row,
    and b is about the 90th percentile of that distance among the probes. So one half means as
    isolated as a sparse normal row.
    """
    space, rows, k = problem.space, np.append(outliers, sample[:_PROBES]), min(4, len(sample))
    prefix, nearest = space.summed(family.prefix, rows[:, None], sample), []
    for j in family.extensions.tolist():
        run.check()
        summed = prefix + space.term(j, rows[:, None], sample)
        nearest.append(smallest(summed.clip(max=1e30).astype(np.float32), k))
    found = space.root(np.array(nearest, dtype=float))
    # A probe is in the sample, so its first neighbor is itself.
    outlier_dist = found[:, : len(outliers), max(k - 2, 0)]
    probes = found[:, len(outliers) :, k - 1]
    normal_dist = np.sort(probes, axis=1)[:, -1 - probes.shape[1] // 10, None]
    tolerance = problem.space.tolerances[family.extensions, None]
    return outlier_dist / (outlier_dist + normal_dist + 1e3 * tolerance).clip(1e-300)
