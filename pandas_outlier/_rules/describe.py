"""Search for rules, and measure on rows that the search did not see how good they are."""

from dataclasses import dataclass, replace

import numpy as np

from pandas_outlier._rules.chance import LEAST_TO_VALIDATE
from pandas_outlier._rules.problem import RuleProblem
from pandas_outlier._rules.refine import AS_GOOD, Evaluator, has_pairs, widen_bounds
from pandas_outlier._rules.rounding import rounded_rule
from pandas_outlier._rules.search import search
from pandas_outlier._run import OutOfTime, Run
from pandas_outlier._table.conditions import Conditions, meets_any

# Leaving out a third of the rows costs little once there are many outliers.
_FOLDS = 5
_FOLDS_IF_MANY = 3
_MANY_OUTLIERS = 90
# Rules are no filter if a normal row matches over two thirds as often as an outlier does.
_TOO_OFTEN = 0.66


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
    rules = list[Conditions]()
    try:
        run.stage("Seeking rules", 1 + problem.options.arithmetic)
        if problem.options.min_precision is None and len(problem.outliers) < LEAST_TO_VALIDATE:
            problem = replace(problem, uses_information_gain=True)
        rules = plain = search(problem, False, run)
        if _f1_misleads(problem, plain):
            problem = replace(problem, uses_information_gain=True)
            rules = plain = search(problem, False, run)
        run.advance()
        if problem.options.arithmetic:
            rules = _plain_or_paired(problem, plain, run)
        run.check()
        if len(problem.outliers) < LEAST_TO_VALIDATE:
            outcome = RuleOutcome(widen_bounds(problem, rules))
        else:
            outcome = _validated(problem, rules, plain, run)
    except OutOfTime:
        outcome = RuleOutcome(rules, None, is_cut_short=True)
    if _is_useful(problem, outcome):
        return outcome
    return replace(outcome, rules=[], held_out=outcome.held_out and HeldOut(0, 0, 0))


def _f1_misleads(problem: RuleProblem, rules: list[Conditions]) -> bool:
    """Whether F1 may have rewarded the rules for their breadth, or for a lucky slice.

    Where outliers are common, matching every row has a good F1. Where the rules catch few, so does
    a thin slice of rows that happens to hold two or three of them.
    """
    if problem.uses_information_gain or problem.options.min_precision is not None:
        return False
    objective = problem.objective
    tp, fp = Evaluator(problem).confusion(rules)
    loses_to_everything = objective.value(tp, fp) <= objective.value(
        objective.outliers, objective.normal
    )
    return bool(loses_to_everything or _hardly_filter(problem, rules) or tp < LEAST_TO_VALIDATE)


def _hardly_filter(problem: RuleProblem, rules: list[Conditions]) -> bool:
    tp, fp = Evaluator(problem).confusion(rules)
    return fp / len(problem.normal) > _TOO_OFTEN * tp / len(problem.outliers)


def _plain_or_paired(problem: RuleProblem, plain: list[Conditions], run: Run) -> list[Conditions]:
    evaluator, paired = Evaluator(problem), search(problem, True, run)
    lead = 0.0
    if plain and has_pairs(paired):
        # Without held-out rows to show up a lucky pair, it must earn a whole condition more.
        lead = problem.objective.price if len(problem.outliers) < LEAST_TO_VALIDATE else AS_GOOD
    return paired if evaluator.value(paired) > evaluator.value(plain) + lead else plain


def _validated(
    problem: RuleProblem, rules: list[Conditions], plain: list[Conditions], run: Run
) -> RuleOutcome:
    """Rules with pairs must beat the plain ones on held-out rows too."""
    if not rules:
        return RuleOutcome([], HeldOut(0, 0, 0))
    best = RuleOutcome(rules, _validate(problem, has_pairs(rules), run))
    # Plain rules will do no better on new rows than on these.
    at_best = RuleOutcome(plain, HeldOut(*Evaluator(problem).confusion(plain), 0))
    if (
        has_pairs(rules)
        and plain
        and _held_out_score(problem, best) <= _held_out_score(problem, at_best)
    ):
        other = RuleOutcome(plain, _validate(problem, False, run))
        best = max(other, best, key=lambda outcome: _held_out_score(problem, outcome))
    return best


def _is_useful(problem: RuleProblem, outcome: RuleOutcome) -> bool:
    """Not if the rules hardly filter, or do no better than chance on held-out rows."""
    if problem.options.min_precision is None and _hardly_filter(problem, outcome.rules):
        return False
    held_out, normal = outcome.held_out, len(problem.normal)
    return held_out is None or held_out.hits * normal > held_out.false * len(problem.outliers)


def _held_out_score(problem: RuleProblem, outcome: RuleOutcome) -> float:
    """On new rows a precision is missed by a little half of the time, which is no failure."""
    objective, held_out = problem.objective, outcome.held_out
    assert held_out is not None
    tp, fp = held_out.hits, held_out.false
    score = float(objective.value(tp, fp))
    if objective.min_precision is not None:
        score = (
            tp / objective.outliers * min(1, tp / max(1, tp + fp) / objective.min_precision) ** 2
        )
    return score - objective.price * sum(map(len, outcome.rules))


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
