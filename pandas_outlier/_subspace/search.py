"""The order in which a problem is attacked, and what the outcome proves."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np

from pandas_outlier._run import OutOfTime, Run
from pandas_outlier._subspace import cpsat, pairwise
from pandas_outlier._subspace.anneal import Annealer, choose_aim
from pandas_outlier._subspace.cover import Solver
from pandas_outlier._subspace.pool import Pool
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.profile import Profile, examine
from pandas_outlier._subspace.quality import Bar, Key, MustBeat
from pandas_outlier._subspace.scout import scout
from pandas_outlier._subspace.screen import Clues
from pandas_outlier._subspace.solution import Solution
from pandas_outlier._subspace.space import Columns
from pandas_outlier._subspace.sweep import sweep

# Numbers of subspaces: so few that enumeration comes first, and so few that it is tried at all.
QUICK = 30_000
ENUMERABLE = 2_000_000
RESTARTS = 60


@dataclass(frozen=True)
class Outcome:
    solution: Solution | None
    status: str
    bound: int | None


class _Matched(Exception):
    """The description is as good as the one it was to match."""


class Search:
    def __init__(
        self, problem: Problem, solver: str, run: Run, patience: float, to_match: Key | None = None
    ) -> None:
        """Gives up after a `patience` share of the time, unless a description has turned up."""
        self._problem, self._to_match = problem, to_match
        self._pool = Pool(problem, _cover_solver(problem, solver))
        self._clues, self._whole_run = Clues(problem), run
        # Time is kept back for choosing among the subspaces found, and for dropping features.
        exploring = 0.92 if self._pool.solver is None else 0.75
        self._last_deadline = run.share(exploring).deadline
        self._run, self._patience_end = run.share(exploring * patience), run.share(patience)
        self._tried: set[Columns] = set()
        self._swept, self._bound = 0, math.inf
        self._rng = np.random.default_rng(problem.seed)

    def solve(self) -> Outcome:
        if not len(self._problem.k_outliers):
            return Outcome(None, "infeasible", None)
        with suppress(_Matched):
            with suppress(OutOfTime):
                self._explore()
            run = self._whole_run if self._pool.best else self._patience_end
            with suppress(OutOfTime):
                self._pool.combine(run.share(0.7), exactly=True)
            with suppress(OutOfTime):
                self._drop_features(run.within(max(run.remaining, 0) + 0.3), exactly=True)
        return self._outcome()

    def _explore(self) -> None:
        problem, run = self._problem, self._run
        run.stage("Scouting")
        self._try(scout(problem, self._pool.could_use, run), run)
        self._polish(run)
        while self._sizes_left and problem.catalog.count(self._sizes_left[:1]) <= QUICK:
            self._sweep_next_size()
        if self._work_left > QUICK:
            with suppress(OutOfTime):
                self._anneal(RESTARTS, run.share(0.1 if self._work_left <= ENUMERABLE else 0.6))
        if self._too_wide and pairwise.fits(problem):
            self._solve_pairwise()
        elif self._too_wide and run.remaining < math.inf:
            self._anneal(None, run)
        # Once the objective is proved, only the tie-breaks are left, and they are worth less time.
        while self._sizes_left and (not self._proved or self._work_left <= 10 * QUICK):
            self._sweep_next_size()

    @property
    def _too_wide(self) -> bool:
        return not self._proved and self._work_left > ENUMERABLE

    @property
    def _sizes_left(self) -> list[int]:
        return [
            s for s in self._problem.catalog.sizes if s > self._swept and self._pool.could_use(s)
        ]

    @property
    def _work_left(self) -> int:
        return self._problem.catalog.count(self._sizes_left)

    @property
    def _best_possible(self) -> float:
        """The proved bound on the signed objective; minus infinity if there is no description."""
        pool, left = self._pool, self._sizes_left
        best = -math.inf if pool.key is None else pool.key[0]
        unchecked: float = pool.ceiling
        if pool.settled and not left:
            unchecked = -math.inf
        elif pool.settled and self._problem.objective == "size":
            unchecked = -left[0]
        return max(best, min(unchecked, self._bound))

    @property
    def _proved(self) -> bool:
        return self._best_possible == (-math.inf if self._pool.key is None else self._pool.key[0])

    def _try(self, candidates: Iterable[Columns], run: Run) -> None:
        pool = self._pool
        for columns in candidates:
            if columns in self._tried or not pool.could_use(len(columns)):
                continue
            run.check()
            # A check that has begun may finish: anything else would need one as long.
            overtime = run.until(max(run.deadline, self._last_deadline))
            profile, passed = examine(self._problem, columns, pool.bar(len(columns)), overtime)
            self._clues.learn(columns, profile.sparse[-1])
            if passed:
                pool.add(profile)
            self._tried.add(columns)  # Only now, since a full pool refuses it.
            self._note_progress()

    def _polish(self, run: Run) -> None:
        self._pool.combine(run, exactly=False)
        self._drop_features(run)

    def _note_progress(self) -> None:
        if self._pool.key is not None:
            self._run.deadline = self._last_deadline
            if self._to_match is not None and self._pool.key >= self._to_match:
                raise _Matched

    def _sweep_next_size(self) -> None:
        pool, size = self._pool, self._sizes_left[0]

        def keep(profile: Profile) -> None:
            pool.add(profile)
            self._note_progress()

        bar = partial(self._sweep_bar, size)
        sweep(self._problem, size, bar, keep, self._clues, frozenset(self._tried), self._run)
        self._swept = size
        # For coverage the exact choice is slow, and seldom rules out a size.
        exactly = self._problem.objective != "coverage" or self._problem.n_subspaces == 1
        with suppress(OutOfTime):
            pool.combine(self._run.share(0.3), exactly)
        self._note_progress()

    def _sweep_bar(self, size: int) -> Bar:
        exhaustive = self._problem.catalog.count(self._problem.catalog.sizes) <= QUICK
        if self._to_match is not None and self._pool.solver is None and exhaustive:
            return MustBeat(self._to_match)
        return self._pool.bar(size, self._swept)

    def _anneal(self, restarts: int | None, run: Run) -> None:
        run.stage("Local search", restarts)
        enough = ENUMERABLE if restarts is None else QUICK
        spare = 3  # Restarts spent on fewer features, once the objective is proved.
        for restart in count() if restarts is None else range(restarts):
            run.check()
            spare -= self._proved
            if self._work_left <= enough or spare < 0:
                return
            if restart % 10 == 0:
                annealer = Annealer(self._problem, self._rng)
            aim = choose_aim(self._pool, restart, max(self._sizes_left), self._rng)
            self._try(annealer.descend(aim, run), run)
            self._polish(run)
            run.advance()

    def _solve_pairwise(self) -> None:
        """Solve, check on the real values, rule that choice out, and repeat."""
        run = self._run
        run.stage("CP-SAT on pairs of rows")
        model = pairwise.PairwiseModel(self._problem, run)
        while self._too_wide:
            run.check()
            suggested, finished = model.improve_on(self._pool.best)
            self._try(suggested, run)
            self._pool.combine(run, True, [c for c in set(suggested) if c in self._pool.profiles])
            self._bound = -math.inf if finished else model.bound
            self._note_progress()

    def _drop_features(self, run: Run, exactly: bool = False) -> None:
        """Until no feature of the best description can go without loss."""
        pool, before = self._pool, None
        while pool.best is not before and pool.best is not None:
            before = pool.best
            held = [part.profile.columns for part in before.parts]
            smaller = [less for c in held for less in self._problem.catalog.without_one(c)]
            self._try((c for c in smaller if len(c) > self._swept), run)
            pool.combine(run, exactly, [c for c in {*held, *smaller} if c in pool.profiles])
        self._note_progress()

    def _outcome(self) -> Outcome:
        solution, bound = self._pool.best, self._best_possible
        if self._pool.singles:
            finalists = sorted(self._pool.singles, key=lambda s: s.parts[0].profile.columns)
            keys = [finalist.quality.key(self._problem.objective) for finalist in finalists]
            solution = finalists[cpsat.choose_one(keys, self._whole_run)]
        if bound == -math.inf:
            return Outcome(None, "infeasible", None)
        status = "unknown" if solution is None else "optimal" if self._proved else "feasible"
        return Outcome(solution, status, abs(int(bound)))


def _cover_solver(problem: Problem, solver: str) -> Solver | None:
    if solver == "python-constraint":
        from pandas_outlier._subspace import csp

        return csp.choose_cover
    return cpsat.choose_cover if problem.n_subspaces > 1 else None
