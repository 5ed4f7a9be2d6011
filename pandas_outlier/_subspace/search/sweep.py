"""Go through every subspace of one size, in parallel batches."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._run import OutOfTime, Run
from pandas_outlier._subspace.attempt import Attempt
from pandas_outlier._subspace.catalog import Family
from pandas_outlier._subspace.profile import Profile
from pandas_outlier._subspace.search.bars import Bar
from pandas_outlier._subspace.search.check import examine
from pandas_outlier._subspace.search.screen import Clues, recent, screen

# Rounds grow until they outweigh a dispatch, but stay short, to share better bars soon.
_ROUND_SECONDS = 0.2


@dataclass
class _Findings:
    witnesses: list[int]
    passed: list[Profile] = field(default_factory=list)
    floors: list[tuple[Columns, np.ndarray]] = field(default_factory=list)
    finished: bool = False


def sweep(
    attempt: Attempt,
    size: int,
    bar: Callable[[], Bar],
    keep: Callable[[Profile], None],
    clues: Clues,
    known: frozenset[Columns],
    run: Run,
) -> None:
    """Hand each subspace that passes the current bar to `keep`. Returning means none was missed."""
    run.stage(f"Subspaces of {size}", attempt.catalog.count([size]))
    families, per_task, workers = _pieces(attempt, size, run), 1, run.workers
    task_run = run if workers == 1 else run.quiet()
    while batch := list(islice(families, per_task * workers)):
        started, work = time.monotonic(), [(family, clues.floors(family)) for family in batch]
        tasks = [
            (attempt, work[slot::workers], bar(), clues.witnesses, known, task_run)
            for slot in range(min(workers, len(work)))
        ]
        results = list(run.map(_check_batch, tasks))
        for findings in results:
            clues.witnesses = findings.witnesses
            for columns, floor in findings.floors:
                clues.learn(columns, floor)
            for profile in findings.passed:
                keep(profile)
        if not all(findings.finished for findings in results):
            raise OutOfTime
        run.advance(sum(len(family.endings) for family in batch))
        quick = time.monotonic() - started < _ROUND_SECONDS * min(workers, 3)
        per_task = min(2 * per_task, 1_024) if quick else max(1, per_task // 2)


def _pieces(attempt: Attempt, size: int, run: Run) -> Iterator[Family]:
    most = min(
        8 if size == 1 and attempt.reference > 4_000 else 128, max(1, 2_000_000 // attempt.k**2)
    )
    for family in attempt.catalog.families(size):
        run.check()
        for start in range(0, len(family.endings), most):
            yield family.only(slice(start, start + most))


def _check_batch(
    attempt: Attempt,
    work: list[tuple[Family, np.ndarray]],
    bar: Bar,
    witnesses: list[int],
    known: frozenset[Columns],
    run: Run,
) -> _Findings:
    findings = _Findings(witnesses)
    try:
        for family, floors in work:
            run.check()
            floors = floors.copy()  # Some backends hand over read-only arrays.
            survivors = screen(attempt, family, floors, findings.witnesses, bar, run)
            if len(family.stem) < 2:
                findings.floors += [(family.member(i), floor) for i, floor in enumerate(floors)]
            for columns in map(survivors.member, range(len(survivors.endings))):
                if columns in known:
                    continue
                profile, passed = examine(attempt, columns, bar, run)
                findings.floors.append((columns, profile.sparse[-1].copy()))
                findings.witnesses = recent([*findings.witnesses, int(profile.rows[0, -1])])
                if passed:
                    findings.passed.append(profile)
                    bar = bar.after(attempt, profile.evidence, columns)
    except OutOfTime:
        return findings
    findings.finished = True
    return findings
