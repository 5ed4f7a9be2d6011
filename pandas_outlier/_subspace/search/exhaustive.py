"""Go through every subspace of one size, in parallel batches."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._run import OutOfTime, Run
from pandas_outlier._subspace.catalog import Family
from pandas_outlier._subspace.profile import Profile
from pandas_outlier._subspace.scaled_problem import Attempt
from pandas_outlier._subspace.search.pruning import Bar, Floors
from pandas_outlier._subspace.search.screen import screen
from pandas_outlier._subspace.search.verify import examine

# Rounds grow until they outweigh a dispatch, but stay short, to share better bars soon.
_ROUND_SECONDS = 0.2


@dataclass
class _Findings:
    outliers: np.ndarray  # Those that refute most come first.
    passed: list[Profile] = field(default_factory=list)
    floors: list[tuple[Columns, np.ndarray]] = field(default_factory=list)
    finished: bool = False


def sweep(
    attempt: Attempt,
    size: int,
    bar: Callable[[], Bar],
    keep: Callable[[Profile], None],
    floors: Floors,
    known: frozenset[Columns],
    run: Run,
) -> None:
    """Hand each subspace that passes the current bar to `keep`. Returning means none was missed."""
    run.stage(f"Subspaces of {size}", attempt.catalog.count([size]))
    families, per_task, workers = _pieces(attempt, size, run), 1, run.workers
    task_run = run if workers == 1 else run.quiet()
    # At random, since outliers that follow each other in a table are often alike.
    outliers = np.random.default_rng(0).permutation(attempt.outliers)
    while batch := list(islice(families, per_task * workers)):
        started, work = time.monotonic(), [(family, floors.of(family)) for family in batch]
        if workers > 1:  # Or each worker would put the columns in order for itself.
            attempt.lines.of(range(attempt.catalog.width), run)
        tasks = [
            (attempt, work[slot::workers], bar(), outliers, known, task_run)
            for slot in range(min(workers, len(work)))
        ]
        results = list(run.map(_check_batch, tasks))
        for findings in results:
            outliers = findings.outliers
            for columns, floor in findings.floors:
                floors.learn(columns, floor)
            for profile in findings.passed:
                keep(profile)
        if not all(findings.finished for findings in results):
            raise OutOfTime
        run.advance(sum(len(family.endings) for family in batch))
        quick = time.monotonic() - started < _ROUND_SECONDS * min(workers, 3)
        per_task = min(2 * per_task, 1_024) if quick else max(1, per_task // 2)


def _pieces(attempt: Attempt, size: int, run: Run) -> Iterator[Family]:
    most = 8 if size == 1 and attempt.reference > 4_000 else 128
    for family in attempt.catalog.families(size):
        run.check()
        for start in range(0, len(family.endings), most):
            yield family.only(slice(start, start + most))


def _check_batch(
    attempt: Attempt,
    work: list[tuple[Family, np.ndarray]],
    bar: Bar,
    outliers: np.ndarray,
    known: frozenset[Columns],
    run: Run,
) -> _Findings:
    # Some backends hand over read-only arrays, and others share them.
    findings, size = _Findings(np.array(outliers)), len(work[0][0].stem) + 1
    demands = bar.demands(attempt, size)
    try:
        for family, floors in work:
            run.check()
            floors = np.array(floors)
            survivors = screen(attempt, family, floors, findings.outliers, demands, run)
            if size < 3:
                findings.floors += [(family.member(i), floor) for i, floor in enumerate(floors)]
            for columns in map(survivors.member, range(len(survivors.endings))):
                if columns in known:
                    continue
                profile, passed = examine(attempt, columns, bar, run)
                findings.floors.append((columns, profile.sparse[-1].copy()))
                if passed:
                    findings.passed.append(profile)
                    bar = bar.after(attempt, profile.evidence, columns)
                    demands = bar.demands(attempt, size)
    except OutOfTime:
        return findings
    findings.finished = True
    return findings
