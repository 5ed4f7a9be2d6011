"""Refine rules on all rows: optimize each threshold, and prune what does not earn its place."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache, reduce
from itertools import product
from operator import methodcaller

import numpy as np

from pandas_outlier._common.statistics import present
from pandas_outlier._rules import chance
from pandas_outlier._rules.conditions import Bound, Condition, Conditions, Sign, Term
from pandas_outlier._rules.problem import RuleProblem
from pandas_outlier._rules.terms import cost_of
from pandas_outlier._table.field import Field

# Past this many significant digits, the values of a pair differ by rounding error alone.
_PAIR_DIGITS = 10
_INCLUSIVE: tuple[Sign, Sign] = ">=", "<="


def refine(problem: RuleProblem, rules: list[Conditions], n_tested: int) -> list[Conditions]:
    """Return the rules after coordinate ascent on their thresholds and backward elimination.

    Each round moves every threshold to its best place, and then removes one rule or condition. A
    removal is allowed if it does not lower the value, or if what is removed is not significant and
    `min_precision` still holds. No rules are returned unless the final value is positive.
    `n_tested` is the number of terms that the search could choose from.
    """
    evaluator = Evaluator(problem)
    while True:
        for r, rule in enumerate(rules):
            for c, condition in enumerate(rule):
                if isinstance(condition, Bound):
                    tries = _with_best_bounds(evaluator, rules, r, c, condition)
                    rules = max(tries, key=evaluator.value)
        value = evaluator.value(rules)
        simpler = [
            fewer
            for fewer, is_insignificant in _simpler(evaluator, rules, n_tested)
            if evaluator.value(fewer) >= value
            or (is_insignificant and evaluator.keeps_precision(fewer))
        ]
        if not simpler:
            return rules if value > 0 else []
        rules = max(simpler, key=evaluator.value)


def widen_bounds(problem: RuleProblem, rules: list[Conditions]) -> list[Conditions]:
    """Return the rules with each bound moved out to a gap in the data, if they are imprecise.

    With a few outliers inside a cluster of normal rows, the best threshold is at the last outlier,
    which by chance may lie well inside the cluster. This applies only under information gain, and
    where the rules match more normal rows than outliers.
    """
    evaluator = Evaluator(problem)
    tp, fp = evaluator.confusion(rules)
    if not problem.uses_information_gain or fp <= tp:
        return rules
    return [tuple(_at_widest_gap(evaluator, rule, c) for c in range(len(rule))) for rule in rules]


def _at_widest_gap(evaluator: "Evaluator", rule: Conditions, c: int) -> Condition:
    """Return condition c of the rule, with its threshold moved out to a wide gap between values.

    It moves no further than `most_rows_by_chance` allows. The nearest gap that is over half as wide
    as the widest is taken.
    """
    bound = rule[c]
    if not isinstance(bound, Bound):
        return bound
    deciding = evaluator.meeting(rule[:c] + rule[c + 1 :])
    column, side = bound.term.column(evaluator.problem.columns), 1 if bound.is_lower else -1
    tp, fp = evaluator.confusion([rule])
    values = np.sort(side * column.values[deciding & np.isfinite(column.values)])[::-1]
    beyond = values[tp + fp - 1 : chance.most_rows_by_chance(tp, fp)]
    if len(beyond) < 2:
        return bound
    gaps = -np.diff(beyond)
    # This is the last value before that gap.
    last = beyond[np.argmax(gaps > gaps.max() / 2)]
    return _moved(bound, side * last, column.field)


class Evaluator:
    """Evaluate rules exactly, with a cached mask for each condition.

    Masks are over all rows of the columns, but only the problem's rows are counted.
    """

    def __init__(self, problem: RuleProblem) -> None:
        self.problem = problem
        self._holds = cache(methodcaller("holds", problem.columns))
        self.is_outlier, self.is_normal = np.zeros((2, problem.size), dtype=bool)
        self.is_outlier[problem.outliers] = self.is_normal[problem.normal] = True
        self.is_known = self.is_outlier | self.is_normal

    def meeting(self, rule: Conditions) -> np.ndarray:
        """Return a mask of the problem's rows that meet every condition of one rule."""
        return reduce(np.logical_and, map(self._holds, rule), self.is_known)

    def matching(self, rules: list[Conditions]) -> np.ndarray:
        """Return a mask of the problem's rows that meet any of the rules."""
        return reduce(np.logical_or, map(self.meeting, rules), np.zeros_like(self.is_known))

    def counts(self, mask: np.ndarray) -> tuple[int, int]:
        """Return how many outliers and normal rows the mask holds."""
        return int(np.count_nonzero(mask & self.is_outlier)), int(
            np.count_nonzero(mask & self.is_normal)
        )

    def confusion(self, rules: list[Conditions]) -> tuple[int, int]:
        """Return the true and false positives of a rule set."""
        return self.counts(self.matching(rules))

    def keeps_precision(self, rules: list[Conditions]) -> bool:
        return bool(self.problem.objective.value(*self.confusion(rules)) >= 0)

    def value(self, rules: list[Conditions]) -> float:
        """Return the objective of a rule set, less the price of its conditions."""
        objective, cost = self.problem.objective, sum(cost_of(c) for rule in rules for c in rule)
        return float(objective.value(*self.confusion(rules))) - objective.price * cost


def _simpler(
    evaluator: Evaluator, rules: list[Conditions], n_tested: int
) -> Iterator[tuple[list[Conditions], bool]]:
    """Yield each rule set with one rule or condition removed, and whether that was insignificant.

    A rule is tested among the rows that the other rules leave, and a condition among those of them
    that meet the rest of its rule.
    """
    for r, rule in enumerate(rules):
        others = rules[:r] + rules[r + 1 :]
        free = ~evaluator.matching(others)
        own, left = evaluator.counts(evaluator.meeting(rule) & free), evaluator.counts(free)
        yield others, not chance.is_significant(own, left, sum(map(cost_of, rule)), n_tested)
        for c in range(len(rule)):
            rest = rule[:c] + rule[c + 1 :]
            if rest and evaluator.problem.is_complete(condition.term for condition in rest):
                neg_log_p = chance.neg_log_p(
                    *own, *evaluator.counts(evaluator.meeting(rest) & free)
                )
                yield (
                    [*rules[:r], rest, *rules[r + 1 :]],
                    neg_log_p < chance.condition_threshold(n_tested),
                )


def _with_best_bounds(
    evaluator: Evaluator, rules: list[Conditions], r: int, c: int, start: Bound
) -> Iterator[list[Conditions]]:
    """Yield the rule set with `start`, condition c of rule r, at its best threshold.

    For a pair, also yield it with the best bound on either column instead. On coarse bins, a pair
    can look better than one of its columns that is really as good.
    """
    bounds = [start]
    if start.term.operation:
        for field, sign in product(start.term.fields, _INCLUSIVE):
            bounds.append(Bound(Term((field,)), sign, Fraction(field.offset)))
    for bound in bounds:
        rule = (*rules[r][:c], _best_bound(evaluator, rules, r, c, bound), *rules[r][c + 1 :])
        if evaluator.problem.is_complete(each.term for each in rule):
            yield [*rules[:r], rule, *rules[r + 1 :]]


def _best_bound(
    evaluator: Evaluator, rules: list[Conditions], r: int, c: int, bound: Bound
) -> Bound:
    """Return `bound` at its best threshold as condition c of rule r, with all else held fixed.

    Loosening a bound past normal rows alone never helps, so only the outliers' values are tried.
    """
    taken = evaluator.matching(rules[:r] + rules[r + 1 :])
    deciding = evaluator.meeting(rules[r][:c] + rules[r][c + 1 :]) & ~taken
    column, side = bound.term.column(evaluator.problem.columns), 1 if bound.is_lower else -1
    outliers, normal = (
        np.sort(side * present(column.values[deciding & among]))
        for among in (evaluator.is_outlier, evaluator.is_normal)
    )
    cuts = np.unique(outliers[np.isfinite(outliers)])
    if not len(cuts):
        return bound
    if bound.term.operation is not None:
        cuts = _round_cuts(cuts)
    tp, fp = evaluator.counts(taken)
    values = evaluator.problem.objective.value(
        tp + len(outliers) - outliers.searchsorted(cuts),
        fp + len(normal) - normal.searchsorted(cuts),
    )
    return _moved(bound, side * cuts[values.argmax()], column.field)


def _moved(bound: Bound, value: float, field: Field) -> Bound:
    """Return the bound with an inclusive threshold at this stored value of the field."""
    threshold = Fraction(float(value)) + field.offset
    return replace(bound, sign=">=" if bound.is_lower else "<=", threshold=threshold)


def _round_cuts(cuts: np.ndarray) -> np.ndarray:
    """Return each cut rounded to `_PAIR_DIGITS` digits, and also half a last digit lower.

    Trying only these keeps a threshold from splitting a pair's values by their rounding error,
    except at the round number itself.
    """
    sizes = np.abs(cuts).clip(1e-200, 1e200)
    scale = 10.0 ** (_PAIR_DIGITS - 1 - np.floor(np.log10(sizes)))
    steps = np.round(cuts * scale)
    return np.concatenate([(steps - 0.5) / scale, steps / scale])
