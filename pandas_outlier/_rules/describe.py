"""Search for rules, and measure by cross-validation how well they do on new rows."""

from dataclasses import dataclass, replace

import numpy as np

from pandas_outlier._common.run import OutOfTime, Run
from pandas_outlier._rules.chance import LEAST_TO_VALIDATE
from pandas_outlier._rules.conditions import Conditions, meets_any
from pandas_outlier._rules.problem import RuleProblem
from pandas_outlier._rules.refine import AS_GOOD, Evaluator, has_pairs, widen_bounds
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


@dataclass(frozen=True)
class Confusion:
    """Hold the true positives (`hits`) and false positives (`false`) of a rule set.

    `outliers` is the number of outliers that it could have matched.
    """

    hits: int
    false: int
    outliers: int

    @property
    def precision(self) -> float:
        return self.hits / max(1, self.hits + self.false)

    @property
    def recall(self) -> float:
        return self.hits / self.outliers

    @property
    def f1(self) -> float:
        return 2 * self.hits / (self.outliers + self.hits + self.false)


@dataclass(frozen=True, eq=False)
class RuleOutcome:
    """Hold the rules, and their cross-validated counts if there were enough outliers and time."""

    rules: list[Conditions]  # Their thresholds are not rounded yet.
    held_out: Confusion | None = None  # The counts are summed over the folds.
    is_cut_short: bool = False


def describe(problem: RuleProblem, run: Run) -> RuleOutcome:
    """Return the best rules found and their cross-validated counts, or no rules if none is useful.

    Rules on single columns are sought first, by F1 or else by information gain where F1 misleads.
    Rules with pairs of columns replace them only if they are clearly better. With too few outliers
    to validate, loose bounds are widened instead.

    Each fold repeats the search, but the choices of objective and of whether to use pairs are made
    once, with all rows. The held-out counts are slightly optimistic for that reason.
    """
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
    return replace(outcome, rules=[], held_out=outcome.held_out and Confusion(0, 0, 1))


def _f1_misleads(problem: RuleProblem, rules: list[Conditions]) -> bool:
    """Return whether F1 may have rewarded the rules for their breadth, or for a chance slice.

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
    """Return whether normal rows match nearly as often as outliers do."""
    tp, fp = Evaluator(problem).confusion(rules)
    return fp / len(problem.normal) > _TOO_OFTEN * tp / len(problem.outliers)


def _plain_or_paired(problem: RuleProblem, plain: list[Conditions], run: Run) -> list[Conditions]:
    """Search with pairs of columns too, and return those rules if they beat the `plain` ones."""
    evaluator, paired = Evaluator(problem), search(problem, True, run)
    lead = 0.0
    if plain and has_pairs(paired):
        # If no held-out rows can expose a chance pair, it must gain a whole condition's price more.
        lead = problem.objective.price if len(problem.outliers) < LEAST_TO_VALIDATE else AS_GOOD
    return paired if evaluator.value(paired) > evaluator.value(plain) + lead else plain


def _validated(
    problem: RuleProblem, rules: list[Conditions], plain: list[Conditions], run: Run
) -> RuleOutcome:
    """Cross-validate the rules, and fall back on the `plain` ones if those do as well held out."""
    if not rules:
        return RuleOutcome([], Confusion(0, 0, 1))
    best = RuleOutcome(rules, _validate(problem, has_pairs(rules), run))
    # Plain rules are unlikely to beat their training counts, which may save validating them.
    tp, fp = Evaluator(problem).confusion(plain)
    at_best = RuleOutcome(plain, Confusion(tp, fp, len(problem.outliers)))
    if (
        has_pairs(rules)
        and plain
        and _held_out_score(problem, best) <= _held_out_score(problem, at_best)
    ):
        other = RuleOutcome(plain, _validate(problem, False, run))
        best = max(other, best, key=lambda outcome: _held_out_score(problem, outcome))
    return best


def _is_useful(problem: RuleProblem, outcome: RuleOutcome) -> bool:
    """Return False if the rules hardly filter, or their held-out lift is at most 1."""
    if problem.options.min_precision is None and _hardly_filter(problem, outcome.rules):
        return False
    held_out, normal = outcome.held_out, len(problem.normal)
    return held_out is None or held_out.hits * normal > held_out.false * len(problem.outliers)


def _held_out_score(problem: RuleProblem, outcome: RuleOutcome) -> float:
    """Return the objective on the held-out counts, less the price of the conditions.

    On new rows, `min_precision` is missed by a little about half of the time. So here it is a soft
    constraint: the recall is multiplied by the squared share of that precision that is reached.
    """
    objective, held_out = problem.objective, outcome.held_out
    assert held_out is not None
    score = float(objective.value(held_out.hits, held_out.false))
    if objective.min_precision is not None:
        score = held_out.recall * min(1, held_out.precision / objective.min_precision) ** 2
    return score - objective.price * sum(map(len, outcome.rules))


def count_folds(outliers: int) -> int:
    return _FOLDS if outliers < _MANY_OUTLIERS else _FOLDS_IF_MANY


def _validate(problem: RuleProblem, with_pairs: bool, run: Run) -> Confusion:
    """Return the counts of a stratified k-fold cross-validation of the search."""
    folds = count_folds(len(problem.outliers))
    run.stage("Validating rules", folds)
    counts = np.zeros(2, dtype=int)
    tasks = ((problem, with_pairs, fold, folds, run.quiet()) for fold in range(folds))
    for own in run.map(_try_fold, tasks):
        counts += own
        run.advance()
    return Confusion(int(counts[0]), int(counts[1]), len(problem.outliers))


def _try_fold(
    problem: RuleProblem, with_pairs: bool, fold: int, folds: int, run: Run
) -> tuple[int, int]:
    """Search and round without the fold, and return the fold's true and false positives."""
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
