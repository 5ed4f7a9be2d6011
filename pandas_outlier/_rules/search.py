"""Find a good set of rules by sequential covering and local search."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from pandas_outlier._common.run import OutOfTime, Run
from pandas_outlier._rules import chance
from pandas_outlier._rules.bins import Bins, Stratum
from pandas_outlier._rules.conditions import Conditions, Term, meets_any
from pandas_outlier._rules.grow import BinRule, RuleGrower
from pandas_outlier._rules.pool import Pool
from pandas_outlier._rules.problem import RuleProblem
from pandas_outlier._rules.refine import Evaluator, refine
from pandas_outlier._rules.terms import choose_terms

# Rules are grown on at most this many outliers, which is enough to place coarse bins.
_OUTLIERS = 4_000
# This share of the normal rows is sampled, so that a longer table gets a larger sample.
_NORMAL_SHARE = 0.05
# Up to this many normal rows are cheap enough to use in full.
_LEAST_NORMAL = 12_000
# The sample stops at this many, since every step of the search goes through it.
_MOST_NORMAL = 40_000
# A sample is too coarse to judge precision if one normal row's weight exceeds this share of the
# outliers.
_COARSE = 0.01
# Each rule is grown again, with the others held fixed, at most this many times.
_PASSES = 2


def search(problem: RuleProblem, with_pairs: bool, run: Run) -> list[Conditions]:
    """Return the best rule set found, with thresholds that are not yet rounded.

    Rules are grown on a weighted sample and refined on all rows. If that sample was coarse, the
    search is repeated on one that is stratified by whether a normal row matched, and the better
    result is kept. Once the terms are chosen, running out of time returns the best so far.
    """
    terms, n_tested = choose_terms(problem, with_pairs, run)
    if problem.summary_price:
        n_tested = chance.NO_TEST
    size = int(np.clip(_NORMAL_SHARE * len(problem.normal), _LEAST_NORMAL, _MOST_NORMAL))
    outliers, normal = _sample(problem.outliers, _OUTLIERS), _sample(problem.normal, size)
    rules = _search_sample(problem, terms, [outliers, normal], n_tested, run)
    best = refine(problem, rules, n_tested)
    if rules and normal.weight > max(1, _COARSE * len(problem.outliers)) and run.remaining > 0:
        # The normal rows that match decide the precision, so they get a stratum of their own.
        is_near = meets_any(rules, problem.columns, problem.size)[problem.normal]
        near, far = _sample(problem.normal[is_near], size), _sample(problem.normal[~is_near], size)
        rules = _search_sample(problem, terms, [outliers, near, far], n_tested, run)
        best = max(best, refine(problem, rules, n_tested), key=Evaluator(problem).value)
    return best


def _sample(rows: np.ndarray, size: int) -> Stratum:
    """Return the first `size` of these shuffled rows, weighted to stand for them all."""
    return Stratum(rows[:size], max(1.0, len(rows) / size))


def _search_sample(
    problem: RuleProblem, terms: list[Term], strata: Sequence[Stratum], n_tested: int, run: Run
) -> list[Conditions]:
    """Return the best rule set on a binned sample, whose first stratum holds the outliers."""
    bins = Bins(problem, terms, strata)
    pool = Pool(problem, bins)
    with suppress(OutOfTime):
        fill(pool, problem, bins, n_tested, run)
    return [tuple(map(bins.condition, rule)) for rule in pool.chosen]


def fill(pool: Pool, problem: RuleProblem, bins: Bins, n_tested: int, run: Run) -> None:
    """Grow candidate rules into the pool, which keeps the best set of them.

    The first phase is sequential covering: grow a precise rule, set aside the rows that it matches,
    and repeat. The second resembles the optimization phase of RIPPER: each rule is grown again on
    the rows that the others leave. Unlike in either, every candidate is kept, and the set is chosen
    again from all of them after each step.
    """
    grown: dict[frozenset[BinRule], RuleGrower] = {}

    def beside(others: list[BinRule], rule: BinRule = ()) -> RuleGrower:
        """Grow rules, and polish `rule`, on the rows that `others` leave. Add all to the pool."""
        key = frozenset(others)
        if key not in grown:
            taken = np.any([~bins.mask(()), *map(bins.mask, others)], axis=0)
            grown[key] = RuleGrower(problem, bins, taken, n_tested)
            grown[key].grow(run)
        if rule:
            grown[key].polish(rule, grown[key].objective_value, run)
        pool.add(grown[key].candidates)
        return grown[key]

    # One precise rule after another gives each cause a rule of its own.
    precise: list[BinRule] = []
    while len(precise) < pool.most:
        grower = beside(precise)
        pool.improve()
        best = grower.best(grower.cost_measure)
        if best is None or best.tp <= best.fp * (problem.options.min_precision is None):
            break
        precise.append(best.rule)
    pool.improve(precise)
    for _ in range(_PASSES):
        before = pool.value
        for slot in range(pool.most):
            if slot <= len(rules := pool.chosen):
                beside(rules[:slot] + rules[slot + 1 :], *rules[slot : slot + 1])
                pool.improve()
        if pool.value < before + problem.objective.price:
            break
