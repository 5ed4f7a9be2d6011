"""The order in which an attempt is attacked. docs/method.md walks through it."""

import math
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import count

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._run import OutOfTime, Run
from pandas_outlier._subspace.catalog import Family
from pandas_outlier._subspace.objectives import Quality
from pandas_outlier._subspace.profile import Profile
from pandas_outlier._subspace.scaled_problem import Attempt
from pandas_outlier._subspace.search import schedule
from pandas_outlier._subspace.search.anneal import Annealer, choose_aim
from pandas_outlier._subspace.search.beam import scout
from pandas_outlier._subspace.search.cache import Groundwork
from pandas_outlier._subspace.search.exhaustive import sweep
from pandas_outlier._subspace.search.pool import Pool
from pandas_outlier._subspace.search.proof import Proof
from pandas_outlier._subspace.search.pruning import Bar, MustBeat
from pandas_outlier._subspace.search.screen import screen
from pandas_outlier._subspace.search.verify import examine
from pandas_outlier._subspace.solution import Solution
from pandas_outlier._subspace.solvers.request import Solver


class _Matched(Exception):
    """The best solution is as good as the rival."""


class Search:
    def __init__(
        self,
        attempt: Attempt,
        solver: Solver,
        run: Run,
        patience: float,
        rival: Quality | None,
        groundwork: Groundwork,
    ) -> None:
        """Gives up after a `patience` share of the time, unless a solution has turned up.

        With a `rival`, it only finds out whether some solution is as good. Its status is void.
        """
        settling = schedule.SETTLING_PER_DISTANCE * attempt.budget * attempt.k
        run = run.until(
            run.deadline - min(settling, schedule.MOST_SETTLING * max(run.remaining, 0))
        )
        self._attempt, self._rival = attempt, rival
        self._pool = Pool(attempt, solver, attempt.needed_to_tie(rival))
        self._proof, self._floors = Proof(self._pool), groundwork.floors(attempt)
        self._groundwork = groundwork
        self._tried: set[Columns] = set()
        self._rng = np.random.default_rng(attempt.seed)
        self._outliers = np.random.default_rng(0).permutation(attempt.outliers)
        one = attempt.n_subspaces == 1
        exploring = schedule.EXPLORING_FOR_ONE if one else schedule.EXPLORING_FOR_SEVERAL
        self._whole_run, self._patient_run = run, run.share(patience)
        self._exploring_end = run.share(exploring).deadline
        self._run = run.share(exploring * patience)

    def solve(self) -> tuple[Solution | None, Proof]:
        if self._proof.is_complete:  # No pair of k is allowed.
            return None, self._proof
        with suppress(_Matched):
            with suppress(OutOfTime):
                self._explore()
            run = self._whole_run if self._pool.best else self._patient_run
            with suppress(OutOfTime):
                self._pool.choose(run.share(schedule.LAST_CHOICE))
            with suppress(OutOfTime):
                overtime = run.within(max(run.remaining, 0) + schedule.DROPPING_OVERTIME)
                self._drop_features(overtime, exactly=True)
        self._groundwork.profiles |= self._pool.profiles
        if self._rival is not None:
            return self._pool.best, self._proof
        self._pool.catch_up(self._whole_run.within(math.inf))
        return self._pool.chosen, self._proof

    def _explore(self) -> None:
        attempt, proof, run = self._attempt, self._proof, self._run
        self._start_from_known_profiles()
        run.stage("Scouting")
        self._try(scout(attempt, self._pool.could_use, self._groundwork.scouted, run), run)
        self._polish(run)
        while proof.sizes_left and attempt.catalog.count(proof.sizes_left[:1]) <= schedule.QUICK:
            self._sweep_next_size()
        if proof.subspaces_left > schedule.QUICK:
            will_sweep = proof.subspaces_left <= schedule.ENUMERABLE
            share = schedule.ANNEALING_BEFORE_A_SWEEP if will_sweep else schedule.ANNEALING_ALONE
            restarts = min(
                schedule.RESTARTS, proof.subspaces_left // schedule.SUBSPACES_PER_RESTART
            )
            with suppress(OutOfTime):
                self._anneal(restarts, run.share(share))
        if self._is_too_wide:
            self._search_wide_table()
        while proof.sizes_left:
            if proof.is_complete and proof.subspaces_left > schedule.WORTH_A_TIE_BREAK:
                break
            self._sweep_next_size()

    def _start_from_known_profiles(self) -> None:
        attempt, pool = self._attempt, self._pool
        # The latest are the likeliest to be the best, and then spare the pool the others.
        for profile in reversed(self._groundwork.profiles_within(attempt.budget)):
            columns = profile.columns
            if pool.bar(len(columns)).passes(attempt, profile.evidence, columns)[0]:
                pool.add(profile)
            self._tried.add(columns)
        self._note_progress()

    @property
    def _is_too_wide(self) -> bool:
        return not self._proof.is_complete and self._proof.subspaces_left > schedule.ENUMERABLE

    def _try(self, candidates: Iterable[Columns], run: Run) -> None:
        pool = self._pool
        for columns in candidates:
            if columns in self._tried or not pool.could_use(len(columns)):
                continue
            run.check()
            bar = pool.bar(len(columns))
            # A check that has begun may finish: anything else would need one as long.
            overtime = run.until(max(run.deadline, self._exploring_end))
            if self._survives_screening(columns, bar, overtime):
                profile, passed = examine(self._attempt, columns, bar, overtime)
                self._floors.learn(columns, profile.sparse[-1])
                if passed:
                    pool.add(profile)
            self._tried.add(columns)  # Only now, since a full pool refuses it.
            self._note_progress()

    def _survives_screening(self, columns: Columns, bar: Bar, run: Run) -> bool:
        attempt, family = self._attempt, Family(columns[:-1], np.array(columns[-1:]))
        floors, demands = self._floors.of(family), bar.demands(attempt, len(columns))
        survivors = screen(attempt, family, floors, self._outliers, demands, run)
        self._floors.learn(columns, floors[0])
        return len(survivors.endings) > 0

    def _polish(self, run: Run) -> None:
        self._pool.combine(run)
        self._drop_features(run)

    def _note_progress(self) -> None:
        best, key = self._pool.best, self._attempt.objective.key
        if best is not None:
            self._run.deadline = self._exploring_end
            if self._rival is not None and key(best.quality) >= key(self._rival):
                raise _Matched

    def _sweep_next_size(self) -> None:
        pool, size = self._pool, self._proof.sizes_left[0]

        def keep(profile: Profile) -> None:
            pool.add(profile)
            self._note_progress()

        bar = partial(self._sweep_bar, size)
        sweep(self._attempt, size, bar, keep, self._floors, frozenset(self._tried), self._run)
        self._proof.record_sweep(size)
        # Where outliers may stay unexplained, the exact choice is slow and seldom rules out a size.
        look = pool.choose if self._attempt.objective.explains_all else pool.combine
        with suppress(OutOfTime):
            look(self._run.share(schedule.CHOOSING_BETWEEN_SIZES))
        self._note_progress()

    def _sweep_bar(self, size: int) -> Bar:
        attempt = self._attempt
        is_exhaustive = attempt.catalog.count(attempt.catalog.sizes) <= schedule.QUICK
        if self._rival is not None and attempt.n_subspaces == 1 and is_exhaustive:
            return MustBeat(self._rival)
        return self._pool.bar(size, self._proof.swept)

    def _anneal(self, restarts: int | None, run: Run) -> None:
        run.stage("Local search", restarts)
        few_enough = schedule.ENUMERABLE if restarts is None else schedule.QUICK
        spare = schedule.RESTARTS_AFTER_PROOF
        for restart in count() if restarts is None else range(restarts):
            run.check()
            if self._proof.is_complete:
                spare -= 1
            if self._proof.subspaces_left <= few_enough or spare < 0:
                return
            if restart % schedule.RESTARTS_PER_SAMPLE == 0:
                annealer = Annealer(self._attempt, self._rng)
            aim = choose_aim(self._pool, restart, max(self._proof.sizes_left), self._rng)
            self._try(annealer.descend(aim, run), run)
            self._polish(run)
            run.advance()

    def _search_wide_table(self) -> None:
        """With few rows: solve the paper's model, check on the real values, rule out, repeat."""
        run = self._run
        if self._attempt.has_cp_sat:
            from pandas_outlier._subspace.solvers import pairwise
        if not (self._attempt.has_cp_sat and pairwise.fits(self._attempt)):
            if run.remaining < math.inf:
                self._anneal(None, run)
            return
        run.stage("CP-SAT on pairs of rows")
        model = pairwise.PairwiseModel(self._attempt, run)
        while self._is_too_wide:
            run.check()
            suggested, finished = model.improve_on(self._pool.best)
            self._try(suggested, run)
            self._pool.choose(run, set(suggested))
            self._proof.record_pairwise_bound(-math.inf if finished else model.bound)
            self._note_progress()

    def _drop_features(self, run: Run, exactly: bool = False) -> None:
        """Until no feature of the best solution can go without loss."""
        pool, before = self._pool, None
        while pool.best is not before and pool.best is not None:
            before, without_one = pool.best, self._attempt.catalog.without_one
            smaller = [less for columns in before.columns for less in without_one(columns)]
            self._try((columns for columns in smaller if len(columns) > self._proof.swept), run)
            (pool.choose if exactly else pool.combine)(run, {*before.columns, *smaller})
        self._note_progress()
