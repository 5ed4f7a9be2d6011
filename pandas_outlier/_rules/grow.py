"""Grow candidate rules by a general-to-specific beam search, as in CN2."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._rules import chance
from pandas_outlier._rules.bins import BinCondition, Bins
from pandas_outlier._rules.problem import RuleProblem

# A rule's conditions are sorted, so that equal rules are equal tuples.
BinRule = tuple[BinCondition, ...]
# A heuristic scores rules from their true positives, false positives and costs.
Heuristic = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

# Each heuristic keeps this many rules in the beam. Variety comes from having four heuristics.
_BEAM_WIDTH = 2
# A good rule has a condition replaced at most this many times, which bounds the time.
_POLISHES = 3
# Even at a very high min_precision, a false positive costs only this many true ones while growing.
_MOST_FP_COST = 10


class Candidate(NamedTuple):
    """Hold a rule with its weighted counts among the rows that other rules leave."""

    rule: BinRule
    tp: float
    fp: float

    @property
    def cost(self) -> float:
        return sum(condition.cost for condition in self.rule)


class RuleGrower:
    """Grow rules on the rows outside the mask `taken`, which other rules already match.

    CN2 ranks the beam by one heuristic. Here four share it, since a good first condition looks
    different from a good finished rule. Every significant rule that enters the beam becomes a
    candidate.
    """

    def __init__(self, problem: RuleProblem, bins: Bins, taken: np.ndarray, n_tested: int) -> None:
        self._problem, self._bins, self._free, self._n_tested = problem, bins, ~taken, n_tested
        self._taken, self._left = bins.counts(taken), bins.counts(~taken)
        self._found: dict[BinRule, Candidate] = {}
        self._extended: set[BinRule] = set()

    @property
    def candidates(self) -> list[Candidate]:
        return list(self._found.values())

    def grow(self, run: Run) -> None:
        """Add one condition at a time up to `max_conditions`, and then polish the best rules."""
        beam: list[BinRule] = [()]
        for left in reversed(range(self._problem.options.max_conditions)):
            run.check()
            heuristics = [self.objective_value, self.cost_measure]
            beam = self._extend(beam, heuristics + [self._youden_index, self._z_score] * (left > 0))
        for heuristic in (self.objective_value, self.cost_measure):
            if best := self.best(heuristic):
                self.polish(best.rule, heuristic, run)

    def polish(self, rule: BinRule, heuristic: Heuristic, run: Run) -> None:
        """Hill-climb from this rule by dropping, replacing or adding one condition at a time."""
        for _ in range(_POLISHES):
            run.check()
            parents = [rule[:slot] + rule[slot + 1 :] for slot in range(len(rule))]
            for parent in filter(None, parents):
                self._record(Candidate(parent, *self._bins.counts(self._mask(parent))))
            if len(rule) < self._problem.options.max_conditions:
                parents.append(rule)
            self._extend(parents, [self.objective_value, self.cost_measure])
            best = self.best(heuristic)
            if best is None or best.rule == rule:
                return
            rule = best.rule

    def best(self, heuristic: Heuristic) -> Candidate | None:
        """Return the candidate that this heuristic scores highest, or None if there is none."""
        if not (found := self.candidates):
            return None
        return found[int(heuristic(*np.array([(c.tp, c.fp, c.cost) for c in found]).T).argmax())]

    def objective_value(self, tp: np.ndarray, fp: np.ndarray, cost: np.ndarray) -> np.ndarray:
        """Return the objective of the other rules together with this one, less this one's price."""
        objective = self._problem.objective
        return objective.value(tp + self._taken[0], fp + self._taken[1]) - objective.price * cost

    def cost_measure(self, tp: np.ndarray, fp: np.ndarray, cost: np.ndarray) -> np.ndarray:
        """Return `(tp - c * fp) / n_outliers` less the price, which favors a precise rule.

        c is the odds of `min_precision`, or 1 without it, so a rule breaks even at that precision.
        The objective alone would favor one loose rule over the first of several precise ones.
        """
        objective = self._problem.objective
        least = objective.min_precision or 0.5
        odds = least / max(1 - least, least / _MOST_FP_COST)
        return (tp - odds * fp) / objective.outliers - objective.price * cost

    def _youden_index(self, tp: np.ndarray, fp: np.ndarray, cost: np.ndarray) -> np.ndarray:
        """Return the true positive rate less the false positive rate and the price.

        This favors a first condition that keeps the outliers, and leaves precision to later ones.
        """
        outliers, normal = self._left
        return tp / max(outliers, 1) - fp / max(normal, 1) - self._problem.objective.price * cost

    def _z_score(self, tp: np.ndarray, fp: np.ndarray, cost: np.ndarray) -> np.ndarray:
        """Return a smoothed score of the excess of outliers, proportional to a binomial z-score.

        This finds a cause that only some of the outliers have.
        """
        rows, usual = tp + fp, self._left[0] / max(sum(self._left), 1)
        return (tp - usual * rows - cost) / np.sqrt(rows + 1 / max(usual, 1e-9))

    def _mask(self, rule: BinRule) -> np.ndarray:
        return self._bins.mask(rule) & self._free

    def _extend(self, parents: Sequence[BinRule], heuristics: Sequence[Heuristic]) -> list[BinRule]:
        """Return each heuristic's best rules with one more condition, and record them.

        Only the best condition for each parent and term competes, which keeps the beam varied. A
        condition must keep an outlier, and must exclude a normal row or bring in a required column.
        No parent is extended twice.
        """
        parents = [rule for rule in dict.fromkeys(parents) if rule not in self._extended]
        if not parents:
            return []
        self._extended.update(parents)
        bins, masks = self._bins, [self._mask(rule) for rule in parents]
        refinements = bins.refinements(masks)
        tp, fp = refinements.tp, refinements.fp
        costs = np.array([sum(s.cost for s in rule) for rule in parents], dtype=np.float32)
        costs = costs[:, None, None] + bins.costs
        narrows = fp < np.array([bins.counts(mask)[1] for mask in masks])[:, None, None] - 0.25
        if self._problem.require or self._problem.never_together:
            allowed, needed = np.array([self._allowed(rule) for rule in parents]).swapaxes(0, 1)
            narrows = (narrows | needed[..., None]) & allowed[..., None]
        costs[~narrows | (tp < 0.25)] = np.inf
        children = []
        for heuristic in heuristics:
            scores = heuristic(tp, fp, costs)
            choices, by_term = scores.argmax(axis=-1), scores.max(axis=-1)
            for flat in np.argsort(-by_term, axis=None, kind="stable")[:_BEAM_WIDTH].tolist():
                parent, term = divmod(flat, len(bins.terms))
                if by_term[parent, term] == -np.inf:
                    break
                at = parent, term, int(choices[parent, term])
                rule = tuple(sorted({*parents[parent], bins.bin_condition(refinements, *at)}))
                children.append(rule)
                self._record(Candidate(rule, float(tp[at]), float(fp[at])))
        return children

    def _allowed(self, rule: BinRule) -> tuple[list[bool], list[bool]]:
        """Return masks of the terms that may come next, and of those that add a required column.

        While a required column is missing, only the latter may come next.
        """
        problem, terms = self._problem, self._bins.terms
        held = [terms[condition.term] for condition in rule]
        lacking = problem.require - {label for term in held for label in term.labels}
        needed = [not lacking.isdisjoint(term.labels) for term in terms]
        allowed = [
            (is_needed or not lacking) and problem.allows([*held, term])
            for term, is_needed in zip(terms, needed, strict=True)
        ]
        return allowed, needed

    def _record(self, found: Candidate) -> None:
        """Keep the rule as a candidate, if it is significant and holds the required columns."""
        if found.rule in self._found:
            return
        terms = [self._bins.terms[condition.term] for condition in found.rule]
        is_significant = chance.is_significant(
            (found.tp, found.fp), self._left, found.cost, self._n_tested
        )
        if is_significant and self._problem.is_complete(terms):
            self._found[found.rule] = found
