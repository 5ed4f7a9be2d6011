"""Find a good set of rules. It is a local search, and proves nothing."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from pandas_outlier._rules import chance
from pandas_outlier._rules.bins import Bins, Stratum
from pandas_outlier._rules.grow import Grower, Steps
from pandas_outlier._rules.pool import Pool
from pandas_outlier._rules.problem import RuleProblem
from pandas_outlier._rules.refine import plainer, settle
from pandas_outlier._rules.terms import choose_terms
from pandas_outlier._run import OutOfTime, Run
from pandas_outlier._table.conditions import Conditions, Term, meets_any

# Rules are sought among so many outliers, and a share of the normal rows within bounds.
_OUTLIERS = 4_000
_NORMAL_SHARE, _LEAST_NORMAL, _MOST_NORMAL = 0.05, 12_000, 40_000
# A sample is coarse if one of its normal rows stands for more rows than this share of the outliers.
_COARSE = 0.01
# How many times each rule is grown anew, with the others held.
_PASSES = 2


def search(problem: RuleProblem, with_pairs: bool, run: Run) -> list[Conditions]:
    """Once it has chosen its terms, it returns the best so far when time runs out."""
    terms, tried = choose_terms(problem, with_pairs, run)
    if problem.outline_price:
        tried = chance.NO_CLAIM
    size = int(np.clip(_NORMAL_SHARE * len(problem.normal), _LEAST_NORMAL, _MOST_NORMAL))
    outliers, normal = _sample(problem.outliers, _OUTLIERS), _sample(problem.normal, size)
    rules = _search_sample(problem, terms, [outliers, normal], tried, run)
    best = settle(problem, rules, tried)
    if rules and normal.weight > max(1, _COARSE * len(problem.outliers)) and run.remaining > 0:
        # Look again, and closely at the normal rows that decide the precision.
        is_near = meets_any(rules, problem.columns, problem.size)[problem.normal]
        near, far = _sample(problem.normal[is_near], size), _sample(problem.normal[~is_near], size)
        rules = _search_sample(problem, terms, [outliers, near, far], tried, run)
        best = max(best, settle(problem, rules, tried), key=lambda settled: settled.value)
    return plainer(problem, best.rules, terms, tried) if run.remaining > 0 else best.rules


def _sample(rows: np.ndarray, size: int) -> Stratum:
    return Stratum(rows[:size], max(1.0, len(rows) / size))


def _search_sample(
    problem: RuleProblem, terms: list[Term], strata: Sequence[Stratum], tried: int, run: Run
) -> list[Conditions]:
    bins = Bins(problem, terms, strata)
    pool = Pool(problem, bins)
    with suppress(OutOfTime):
        fill(pool, problem, bins, tried, run)
    return [tuple(map(bins.condition, steps)) for steps in pool.chosen]


def fill(pool: Pool, problem: RuleProblem, bins: Bins, tried: int, run: Run) -> None:
    grown: dict[frozenset[Steps], Grower] = {}

    def beside(others: list[Steps], rule: Steps = ()) -> Grower:
        """Grow rules, and polish this one, on the rows that the others leave."""
        key = frozenset(others)
        if key not in grown:
            taken = np.any([np.zeros(bins.size, dtype=bool), *map(bins.mask, others)], axis=0)
            grown[key] = Grower(problem, bins, taken, tried)
            grown[key].grow(run)
        if rule:
            grown[key].polish(rule, grown[key].for_the_aim, run)
        pool.add(grown[key].candidates)
        return grown[key]

    # One precise rule after another gives each cause a rule of its own.
    precise: list[Steps] = []
    while len(precise) < pool.most:
        grower = beside(precise)
        pool.improve()
        best = grower.best(grower.if_precise)
        if best is None or best.hits <= best.false * (problem.options.min_precision is None):
            break
        precise.append(best.steps)
    pool.improve(precise)
    for _ in range(_PASSES):
        before = pool.value
        for slot in range(pool.most):
            if slot <= len(rules := pool.chosen):
                beside(rules[:slot] + rules[slot + 1 :], *rules[slot : slot + 1])
                pool.improve()
        if pool.value < before + problem.aim.price:
            break
