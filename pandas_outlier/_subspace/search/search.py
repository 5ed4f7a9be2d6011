"""Run the stages of the search for one objective and one budget."""

import math
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import count

import numpy as np

from pandas_outlier._common.run import OutOfTime, Run
from pandas_outlier._geometry.space import Columns
from pandas_outlier._subspace.catalog import Family
from pandas_outlier._subspace.objectives import Quality
from pandas_outlier._subspace.profile import Profile
from pandas_outlier._subspace.scaled_problem import ScaledProblem
from pandas_outlier._subspace.search import schedule
from pandas_outlier._subspace.search.anneal import Annealer, choose_goal
from pandas_outlier._subspace.search.beam import beam_search
from pandas_outlier._subspace.search.cache import SearchCache
from pandas_outlier._subspace.search.exhaustive import enumerate_size
from pandas_outlier._subspace.search.pool import Pool
from pandas_outlier._subspace.search.proof import Proof
from pandas_outlier._subspace.search.pruning import MustBeat, PruningRule
from pandas_outlier._subspace.search.screen import screen
from pandas_outlier._subspace.search.verify import verify
from pandas_outlier._subspace.solution import Solution
from pandas_outlier._subspace.solvers.request import Solver


class _TargetReached(Exception):
    """Stop a search whose incumbent is as good as its target."""


class Search:
    """Find the best solution of a scaled problem, and prove as much as time allows.

    This is an anytime algorithm. The pool and the proof are valid at every moment, so OutOfTime may
    end any stage, and only leaves the bound weaker.
    """

    def __init__(
        self,
        problem: ScaledProblem,
        solver: Solver,
        run: Run,
        patience: float,
        target: Quality | None,
        cache: SearchCache,
    ) -> None:
        """Divide the run's time among the stages.

        The search gives up after the share `patience` of its time, unless it has found a solution.
        With a `target`, it only finds out whether some solution is as good, and its status means
        nothing.
        """
        reserved = schedule.FINISHING_PER_DISTANCE * problem.budget * problem.k
        run = run.until(
            run.deadline - min(reserved, schedule.MOST_FINISHING * max(run.remaining, 0))
        )
        self._problem, self._target = problem, target
        self._pool = Pool(problem, solver, problem.needed_to_tie(target))
        self._proof, self._radius_bounds = Proof(self._pool), cache.radius_bounds(problem)
        self._cache = cache
        self._tried: set[Columns] = set()
        self._rng = np.random.default_rng(problem.seed)
        self._outliers = np.random.default_rng(0).permutation(problem.outliers)
        one = problem.n_subspaces == 1
        exploring = schedule.EXPLORING_FOR_ONE if one else schedule.EXPLORING_FOR_SEVERAL
        self._whole_run, self._patient_run = run, run.share(patience)
        self._exploring_end = run.share(exploring).deadline
        self._run = run.share(exploring * patience)

    def solve(self) -> tuple[Solution | None, Proof]:
        """Return the best solution found, or None, and the proof of its status.

        After exploring, the solver chooses among the subspaces in the pool, and needless features
        are dropped.
        """
        if self._proof.is_complete:  # No pair of k is allowed.
            return None, self._proof
        with suppress(_TargetReached):
            with suppress(OutOfTime):
                self._explore()
            run = self._whole_run if self._pool.best else self._patient_run
            with suppress(OutOfTime):
                self._pool.choose(run.share(schedule.LAST_CHOICE))
            with suppress(OutOfTime):
                overtime = run.within(max(run.remaining, 0) + schedule.DROPPING_OVERTIME)
                self._drop_features(overtime, exactly=True)
        self._cache.profiles |= self._pool.profiles
        return self._pool.best, self._proof

    def _explore(self) -> None:
        """Fill the pool with every subspace that could be part of a best solution.

        1. Reuse earlier profiles. Unless that settles it, run a beam search for an incumbent.
        2. Enumerate the sizes that have few subspaces.
        3. If many subspaces are left, improve the incumbent by simulated annealing.
        4. If too many are left to enumerate, use the paper's pairwise model or more annealing.
        5. Enumerate the sizes that are left, unless they are large and could only break ties.
        """
        problem, proof, run = self._problem, self._proof, self._run
        self._start_from_known_profiles()
        if self._cache.exhausted_budget == problem.budget:
            proof.enumerated = problem.catalog.sizes[-1]
            return
        run.stage("Looking for a first solution")
        self._try(beam_search(problem, self._pool.could_use, self._cache.beam_scores, run), run)
        self._improve_best(run)
        while proof.sizes_left and problem.catalog.count(proof.sizes_left[:1]) <= schedule.QUICK:
            self._enumerate_next_size()
        if proof.subspaces_left > schedule.QUICK:
            will_enumerate = proof.subspaces_left <= schedule.ENUMERABLE
            share = (
                schedule.ANNEALING_BEFORE_ENUMERATION
                if will_enumerate
                else schedule.ANNEALING_ALONE
            )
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
            self._enumerate_next_size()

    def _start_from_known_profiles(self) -> None:
        """Add the profiles of earlier searches to the pool, if they pass the pruning rule."""
        problem, pool = self._problem, self._pool
        # The latest profiles are likeliest to be best, and then let the others be pruned.
        for profile in reversed(self._cache.profiles_within(problem.budget)):
            columns = profile.columns
            if pool.pruning_rule(len(columns)).passes(problem, profile.bounds, columns)[0]:
                pool.add(profile)
            self._tried.add(columns)
        self._note_progress()

    @property
    def _is_too_wide(self) -> bool:
        return not self._proof.is_complete and self._proof.subspaces_left > schedule.ENUMERABLE

    def _try(self, candidates: Iterable[Columns], run: Run) -> None:
        """Screen and verify each new subspace, and add those that pass to the pool."""
        pool = self._pool
        for columns in candidates:
            if columns in self._tried or not pool.could_use(len(columns)):
                continue
            run.check()
            pruning_rule = pool.pruning_rule(len(columns))
            # A verification that has begun may finish, since any other would take as long.
            overtime = run.until(max(run.deadline, self._exploring_end))
            if self._survives_screening(columns, pruning_rule, overtime):
                profile, passed = verify(self._problem, columns, pruning_rule, overtime)
                self._radius_bounds.update(columns, profile.normal_dist[-1])
                if passed:
                    pool.add(profile)
            # This comes last, because a full pool raises instead of adding.
            self._tried.add(columns)
            self._note_progress()

    def _survives_screening(self, columns: Columns, pruning_rule: PruningRule, run: Run) -> bool:
        problem, family = self._problem, Family(columns[:-1], np.array(columns[-1:]))
        min_radii = self._radius_bounds.of(family)
        requirements = pruning_rule.requirements(problem, len(columns))
        survivors = screen(problem, family, min_radii, self._outliers, requirements, run)
        self._radius_bounds.update(columns, min_radii[0])
        return len(survivors.extensions) > 0

    def _improve_best(self, run: Run) -> None:
        self._pool.combine(run)
        self._drop_features(run)

    def _note_progress(self) -> None:
        """Once there is an incumbent, allow the full time, and stop if it reaches the target."""
        best, key = self._pool.best, self._problem.objective.key
        if best is not None:
            self._run.deadline = self._exploring_end
            if self._target is not None and key(best.quality) >= key(self._target):
                raise _TargetReached

    def _enumerate_next_size(self) -> None:
        """Test every subspace of the smallest open size, and look for a better combination."""
        pool, size = self._pool, self._proof.sizes_left[0]

        def keep(profile: Profile) -> None:
            pool.add(profile)
            self._note_progress()

        pruning_rule = partial(self._rule_for_size, size)
        enumerate_size(
            self._problem,
            size,
            pruning_rule,
            keep,
            self._radius_bounds,
            frozenset(self._tried),
            self._run,
        )
        self._proof.enumerated = size
        # Where outliers may stay unexplained, the exact choice is slow and seldom rules out a size.
        choose = pool.choose if self._problem.objective.explains_all else pool.combine
        with suppress(OutOfTime):
            choose(self._run.share(schedule.CHOOSING_BETWEEN_SIZES))
        self._note_progress()

    def _rule_for_size(self, size: int) -> PruningRule:
        """Return the pool's pruning rule, or the target's in a small search for one subspace."""
        problem = self._problem
        is_exhaustive = problem.catalog.count(problem.catalog.sizes) <= schedule.QUICK
        if self._target is not None and problem.n_subspaces == 1 and is_exhaustive:
            return MustBeat(self._target)
        return self._pool.pruning_rule(size, self._proof.enumerated)

    def _anneal(self, restarts: int | None, run: Run) -> None:
        """Try what simulated annealing suggests in this many restarts, or without end for None.

        It stops early once few enough subspaces are left to enumerate, or soon after the objective
        is proved.
        """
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
                annealer = Annealer(self._problem, self._rng)
            goal = choose_goal(self._pool, restart, max(self._proof.sizes_left), self._rng)
            self._try(annealer.descend(goal, run), run)
            self._improve_best(run)
            run.advance()

    def _search_wide_table(self) -> None:
        """Search where there are too many subspaces to enumerate.

        With few rows, this is a logic-based Benders loop. CP-SAT solves the paper's model, a
        relaxation, for something better than the incumbent. The suggestion is verified on the real
        values and cut from the model. Once the model is infeasible, the incumbent is optimal. With
        more rows or without CP-SAT, annealing goes on until the deadline. Without a deadline, the
        caller enumerates after all.
        """
        run = self._run
        if self._problem.has_cp_sat:
            from pandas_outlier._subspace.solvers import pairwise
        if not (self._problem.has_cp_sat and pairwise.fits(self._problem)):
            if run.remaining < math.inf:
                self._anneal(None, run)
            return
        run.stage("CP-SAT on pairs of rows")
        model = pairwise.PairwiseModel(self._problem, run)
        while self._is_too_wide:
            run.check()
            suggested, finished = model.improve_on(self._pool.best)
            self._try(suggested, run)
            self._pool.choose(run, set(suggested))
            self._proof.pairwise_bound = -math.inf if finished else model.bound
            self._note_progress()

    def _drop_features(self, run: Run, exactly: bool = False) -> None:
        """Remove features from the incumbent by backward elimination, while that loses nothing.

        With `exactly`, the solver compares the smaller subspaces. Otherwise the greedy heuristic
        does.
        """
        pool, before = self._pool, None
        while pool.best is not before and pool.best is not None:
            before, without_one = pool.best, self._problem.catalog.without_one
            smaller = [less for columns in before.columns for less in without_one(columns)]
            self._try(
                (columns for columns in smaller if len(columns) > self._proof.enumerated), run
            )
            (pool.choose if exactly else pool.combine)(run, {*before.columns, *smaller})
        self._note_progress()
