"""Search for rules, and measure on rows that the search did not see how good they are."""

from dataclasses import dataclass

import numpy as np

from pandas_outlier._rules.problem import RuleProblem
from pandas_outlier._rules.rounding import rounded_rule
from pandas_outlier._rules.search import search
from pandas_outlier._rules.settle import AS_GOOD, Tally
from pandas_outlier._run import OutOfTime, Run
from pandas_outlier._table.conditions import Conditions, meets_any

# With fewer outliers, a held-out figure would be mostly noise.
LEAST_TO_VALIDATE = 10
# Leaving out a third of the rows costs little once there are many outliers.
_FOLDS, _FOLDS_IF_MANY, _MANY_OUTLIERS = 5, 3, 90


@dataclass(frozen=True)
class HeldOut:
    """Counts over all folds."""

    hits: int
    false: int
    folds: int


@dataclass(frozen=True, eq=False)
class RuleOutcome:
    rules: list[Conditions]  # Their thresholds are not rounded yet.
    held_out: HeldOut | None = None
    is_cut_short: bool = False


def describe(problem: RuleProblem, run: Run) -> RuleOutcome:
    """Rules with pairs must beat those without on held-out rows, where there are enough."""
    tally, rules = Tally(problem), list[Conditions]()
    try:
        run.stage("Seeking rules", 1 + problem.options.arithmetic)
        rules = plain = search(problem, False, run)
        run.advance()
        if problem.options.arithmetic:
            paired = search(problem, True, run)
            has_pairs = any(condition.term.operation for rule in paired for condition in rule)
            if tally.value(paired) > tally.value(plain) + AS_GOOD * (has_pairs and bool(plain)):
                rules = paired
        run.check()
        if len(problem.outliers) < LEAST_TO_VALIDATE:
            return RuleOutcome(rules)
        if not rules:
            return RuleOutcome([], HeldOut(0, 0, 0))
        has_pairs = any(condition.term.operation for rule in rules for condition in rule)
        best = RuleOutcome(rules, _validate(problem, has_pairs, run))
        # Plain rules will do no better on new rows than on these.
        at_best = HeldOut(*tally.counts(tally.matching(plain)), 0)
        if (
            has_pairs
            and plain
            and _merit(problem, best) <= _merit(problem, RuleOutcome(plain, at_best))
        ):
            other = RuleOutcome(plain, _validate(problem, False, run))
            best = max(other, best, key=lambda outcome: _merit(problem, outcome))
    except OutOfTime:
        return RuleOutcome(rules, None, is_cut_short=True)
    assert best.held_out is not None
    if best.held_out.hits * len(problem.normal) <= best.held_out.false * len(problem.outliers):
        return RuleOutcome([], HeldOut(0, 0, 0))
    return best


def _merit(problem: RuleProblem, outcome: RuleOutcome) -> float:
    """On new rows a precision is missed by a little half of the time, which is no failure."""
    aim, held_out = problem.aim, outcome.held_out
    assert held_out is not None
    hits, false = held_out.hits, held_out.false
    merit = float(aim.value(hits, false))
    if aim.min_precision is not None:
        merit = hits / aim.outliers * min(1, hits / max(1, hits + false) / aim.min_precision) ** 2
    return merit - aim.price * sum(map(len, outcome.rules))


def _validate(problem: RuleProblem, with_pairs: bool, run: Run) -> HeldOut:
    folds = _FOLDS if len(problem.outliers) < _MANY_OUTLIERS else _FOLDS_IF_MANY
    run.stage("Validating rules", folds)
    counts = np.zeros(2, dtype=int)
    tasks = ((problem, with_pairs, fold, folds, run.quiet()) for fold in range(folds))
    for own in run.map(_try_fold, tasks):
        counts += own
        run.advance()
    return HeldOut(int(counts[0]), int(counts[1]), folds)


def _try_fold(
    problem: RuleProblem, with_pairs: bool, fold: int, folds: int, run: Run
) -> tuple[int, int]:
    """Search without the fold, and count its outliers and normal rows that match."""
    run.check()
    lists, held = (problem.outliers, problem.normal), slice(fold, None, folds)
    training, columns = problem.on(*(np.delete(rows, held) for rows in lists)), problem.columns
    is_seen = np.zeros(problem.size, dtype=bool)
    is_seen[training.outliers] = is_seen[training.normal] = True
    rules = search(training, with_pairs, run)
    run.check()  # A search that was cut short is not the one that the user got.
    rules = [rounded_rule(rule, columns, columns, is_seen) for rule in rules]
    matches = meets_any(rules, columns, problem.size)
    return int(matches[problem.outliers[held]].sum()), int(matches[problem.normal[held]].sum())
