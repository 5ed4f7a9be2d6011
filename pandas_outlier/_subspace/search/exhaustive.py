"""Test every subspace of one size, in parallel batches."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from pandas_outlier._common.run import OutOfTime, Run
from pandas_outlier._geometry.space import Columns
from pandas_outlier._subspace.catalog import Family
from pandas_outlier._subspace.profile import Profile
from pandas_outlier._subspace.scaled_problem import ScaledProblem
from pandas_outlier._subspace.search.pruning import PruningRule, RadiusBounds
from pandas_outlier._subspace.search.screen import screen
from pandas_outlier._subspace.search.verify import verify

# Batches grow until a round takes this long. That outweighs the cost of dispatching them, and still
# shares a better incumbent soon.
_ROUND_SECONDS = 0.2


@dataclass
class _BatchResult:
    """Hold what a worker found, and whether it got through its whole batch."""

    outliers: np.ndarray  # Those that refute most come first.
    passed: list[Profile] = field(default_factory=list)
    min_radii: list[tuple[Columns, np.ndarray]] = field(default_factory=list)
    finished: bool = False


def enumerate_size(
    problem: ScaledProblem,
    size: int,
    pruning_rule: Callable[[], PruningRule],
    keep: Callable[[Profile], None],
    radius_bounds: RadiusBounds,
    known: frozenset[Columns],
    run: Run,
) -> None:
    """Call `keep` with the profile of each subspace of this size that passes the pruning rule.

    The rule is asked for again in each round, since `keep` may tighten it. Subspaces in `known` are
    skipped. Returning means that no subspace was missed, which proofs rely on. Otherwise OutOfTime
    is raised, after what has passed is handed over.
    """
    run.stage(f"Subspaces of {size}", problem.catalog.count([size]))
    families, per_task, workers = _pieces(problem, size, run), 1, run.workers
    task_run = run if workers == 1 else run.quiet()
    # The outliers are shuffled, since those that follow each other in a table are often alike.
    outliers = np.random.default_rng(0).permutation(problem.outliers)
    while batch := list(islice(families, per_task * workers)):
        started, work = time.monotonic(), [(family, radius_bounds.of(family)) for family in batch]
        if workers > 1:  # Otherwise each worker would sort the columns for itself.
            problem.sorted_columns.of(range(problem.catalog.width), run)
        tasks = [
            (problem, work[slot::workers], pruning_rule(), outliers, known, task_run)
            for slot in range(min(workers, len(work)))
        ]
        results = list(run.map(_check_batch, tasks))
        for result in results:
            outliers = result.outliers
            for columns, min_radius in result.min_radii:
                radius_bounds.update(columns, min_radius)
            for profile in result.passed:
                keep(profile)
        if not all(result.finished for result in results):
            raise OutOfTime
        run.advance(sum(len(family.extensions) for family in batch))
        quick = time.monotonic() - started < _ROUND_SECONDS * min(workers, 3)
        per_task = min(2 * per_task, 1_024) if quick else max(1, per_task // 2)


def _pieces(problem: ScaledProblem, size: int, run: Run) -> Iterator[Family]:
    """Yield the families of this size, cut into pieces that can be shared among workers."""
    most = 8 if size == 1 and problem.reference > 4_000 else 128
    for family in problem.catalog.families(size):
        run.check()
        for start in range(0, len(family.extensions), most):
            yield family.only(slice(start, start + most))


def _check_batch(
    problem: ScaledProblem,
    work: list[tuple[Family, np.ndarray]],
    pruning_rule: PruningRule,
    outliers: np.ndarray,
    known: frozenset[Columns],
    run: Run,
) -> _BatchResult:
    """Screen each family, verify the survivors, and return the profiles and bounds found.

    The rule is tightened within the batch as subspaces pass. If time runs out, the partial result
    is returned with `finished` False.
    """
    # Some backends hand over read-only arrays, and others share them.
    result, size = _BatchResult(np.array(outliers)), len(work[0][0].prefix) + 1
    requirements = pruning_rule.requirements(problem, size)
    try:
        for family, min_radii in work:
            run.check()
            min_radii = np.array(min_radii)
            survivors = screen(problem, family, min_radii, result.outliers, requirements, run)
            if size < 3:
                result.min_radii += [
                    (family.member(i), min_radius) for i, min_radius in enumerate(min_radii)
                ]
            for columns in map(survivors.member, range(len(survivors.extensions))):
                if columns in known:
                    continue
                profile, passed = verify(problem, columns, pruning_rule, run)
                result.min_radii.append((columns, profile.normal_dist[-1].copy()))
                if passed:
                    result.passed.append(profile)
                    pruning_rule = pruning_rule.after(problem, profile.bounds, columns)
                    requirements = pruning_rule.requirements(problem, size)
    except OutOfTime:
        return result
    result.finished = True
    return result
