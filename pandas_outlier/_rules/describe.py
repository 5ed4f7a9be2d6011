"""Search for rules, and measure by cross-validation how well they do on new rows."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pandas_outlier._common.run import OutOfTime, Run
from pandas_outlier._rules.chance import LEAST_TO_VALIDATE
from pandas_outlier._rules.conditions import Conditions
from pandas_outlier._rules.problem import RuleProblem
from pandas_outlier._rules.refine import Evaluator, widen_bounds
from pandas_outlier._rules.rounding import rounded_rule
from pandas_outlier._rules.search import search

# With five folds, each search still sees most of the few outliers.
_FOLDS = 5
# Three folds are quicker, and leaving out a third costs little where there are many outliers.
_FOLDS_IF_MANY = 3
# From this many outliers on, each of three folds holds thirty.
_MANY_OUTLIERS = 90
# Rules are no filter if their false positive rate is above this share of their recall.
_TOO_OFTEN = 0.66
# Rules with arithmetic must beat those without by at least this much of the objective.
_LEAST_LEAD = 0.01


@dataclass(frozen=True)
class Confusion:
    """Hold the true and false positives of a rule set, and the outliers that it could match."""

    tp: int
    fp: int
    outliers: int

    @property
    def precision(self) -> float:
        return self.tp / max(1, self.tp + self.fp)

    @property
    def recall(self) -> float:
        return self.tp / self.outliers

    @property
    def f1(self) -> float:
        return 2 * self.tp / (self.outliers + self.tp + self.fp)


_NO_MATCHES = Confusion(0, 0, 1)


class RuleOutcome(NamedTuple):
    """Hold the rules, and their cross-validated counts if there were enough outliers and time."""

    rules: list[Conditions]  # Their thresholds are not rounded yet.
    held_out: Confusion | None  # The counts are summed over the folds.
    is_cut_short: bool


def describe(problem: RuleProblem, run: Run) -> RuleOutcome:
    """Return the best rules found and their cross-validated counts, or no rules if none is useful.

    Rules on single columns are sought first, by F1 or else by information gain where F1 misleads.
    Rules with pairs of columns replace them only if they are clearly better. With too few outliers
    to validate, loose bounds are widened instead. Rules are dropped if they hardly filter, or if
    they match held-out outliers no more often than held-out normal rows.

    Each fold repeats the search, but the choices of objective and of whether to use pairs are made
    once, with all rows. The held-out counts are slightly optimistic for that reason.
    """
    rules, held_out, is_cut_short = list[Conditions](), None, False
    can_validate = len(problem.outliers) >= LEAST_TO_VALIDATE
    is_free = problem.options.min_precision is None  # Otherwise the user has set the objective.
    try:
        run.stage("Seeking rules", 1 + problem.options.arithmetic)
        if can_validate or not is_free:  # With too few outliers, F1 is sure to mislead.
            rules = search(problem, False, run)
        if is_free and _f1_misleads(problem, rules):
            problem = replace(problem, uses_information_gain=True)
            rules = search(problem, False, run)
        run.advance()
        if problem.options.arithmetic:
            rules = _plain_or_paired(problem, rules, run)
        run.check()
        if not can_validate:
            rules = widen_bounds(problem, rules)
        else:
            held_out = _validate(problem, _count_pairs(rules) > 0, run) if rules else _NO_MATCHES
    except OutOfTime:
        is_cut_short = True
    if (is_free and _relative_rate(problem, *Evaluator(problem).confusion(rules)) > _TOO_OFTEN) or (
        held_out and _relative_rate(problem, held_out.tp, held_out.fp) >= 1
    ):
        rules, held_out = [], held_out and _NO_MATCHES
    return RuleOutcome(rules, held_out, is_cut_short)


def _relative_rate(problem: RuleProblem, tp: int, fp: int) -> float:
    """Return the false positive rate over the true positive rate, which is 1 by chance."""
    return fp * len(problem.outliers) / (tp * len(problem.normal)) if tp else np.inf


def _f1_misleads(problem: RuleProblem, rules: list[Conditions]) -> bool:
    """Return whether F1 may have rewarded the rules for their breadth, or for a chance slice.

    Where outliers are common, matching every row has a good F1. Where the rules catch few, so does
    a thin slice of rows that happens to hold two or three of them.
    """
    f1, (tp, fp) = problem.objective.value, Evaluator(problem).confusion(rules)
    return (
        tp < LEAST_TO_VALIDATE
        or _relative_rate(problem, tp, fp) > _TOO_OFTEN
        or bool(f1(tp, fp) <= f1(len(problem.outliers), len(problem.normal)))
    )


def _plain_or_paired(problem: RuleProblem, plain: list[Conditions], run: Run) -> list[Conditions]:
    """Search with pairs of columns too, and return those rules if they beat the `plain` ones.

    Arithmetic is harder to read and likelier to fit by chance, so each pair must gain the price of
    one more condition.
    """
    evaluator, paired = Evaluator(problem), search(problem, True, run)
    pairs = _count_pairs(paired)
    lead = max(_LEAST_LEAD, problem.objective.price * pairs) if plain and pairs else 0
    return paired if evaluator.value(paired) > evaluator.value(plain) + lead else plain


def _count_pairs(rules: list[Conditions]) -> int:
    return sum(bool(condition.term.operation) for rule in rules for condition in rule)


def count_folds(outliers: int) -> int:
    return _FOLDS if outliers < _MANY_OUTLIERS else _FOLDS_IF_MANY


def _validate(problem: RuleProblem, with_pairs: bool, run: Run) -> Confusion:
    """Return the counts of a stratified k-fold cross-validation of the search."""
    folds = count_folds(len(problem.outliers))
    run.stage("Validating rules", folds)
    tp = fp = 0
    tasks = ((problem, with_pairs, slice(k, None, folds), run.quiet()) for k in range(folds))
    for own_tp, own_fp in run.map(_try_fold, tasks):
        tp, fp = tp + own_tp, fp + own_fp
        run.advance()
    return Confusion(tp, fp, len(problem.outliers))


def _try_fold(problem: RuleProblem, with_pairs: bool, held: slice, run: Run) -> tuple[int, int]:
    """Search and round without the `held` rows, and return their true and false positives."""
    training = problem.on(np.delete(problem.outliers, held), np.delete(problem.normal, held))
    rules = search(training, with_pairs, run)
    run.check()  # A search that was cut short is not the one that the user got.
    columns, is_seen = problem.columns, Evaluator(training).is_known
    rules = [rounded_rule(rule, columns, columns, is_seen) for rule in rules]
    return Evaluator(problem.on(problem.outliers[held], problem.normal[held])).confusion(rules)
