"""Choose the best few among the candidate rules, by local search with swaps."""

from collections.abc import Iterable

import numpy as np

from pandas_outlier._rules.bins import Bins
from pandas_outlier._rules.grow import BinRule, Candidate
from pandas_outlier._rules.problem import RuleProblem


class Pool:
    """Hold the candidate rules as bit sets over the sample, and the best set of them so far.

    `rules` maps each rule to its row in `words` and `costs`. `value` is the best set's objective,
    less the price of its conditions.
    """

    def __init__(self, problem: RuleProblem, bins: Bins) -> None:
        self.objective, self.most = problem.objective, problem.options.max_rules
        self._bins, self.weights = bins, bins.word_weights
        # The first is no rule at all, so that taking one out is a swap too.
        self.rules: dict[BinRule, int] = {(): 0}
        self.words = np.zeros((1, len(self.weights)), dtype=np.uint64)
        self.costs = np.zeros(1)
        self._chosen, self.value = [0] * self.most, 0.0

    @property
    def chosen(self) -> list[BinRule]:
        rules = list(self.rules)
        return [rules[slot] for slot in self._chosen if slot]

    def add(self, candidates: Iterable[Candidate]) -> None:
        new = [found for found in candidates if found.rule not in self.rules]
        for found in new:
            self.rules[found.rule] = len(self.rules)
        words = [self._bins.packed(self._bins.mask(found.rule)) for found in new]
        self.words = np.vstack([self.words, *words])
        self.costs = np.append(self.costs, [found.cost for found in new])

    def improve(self, start: Iterable[BinRule] | None = None) -> None:
        """Make the best swap of one rule until none helps, and keep the result if it is a new best.

        This steepest ascent begins at the best set so far, or at `start`.
        """
        chosen = list(self._chosen) if start is None else [self.rules[rule] for rule in start]
        chosen += [0] * (self.most - len(chosen))
        value = -np.inf
        while True:
            swaps = [self._values_beside(chosen[:i] + chosen[i + 1 :]) for i in range(self.most)]
            slot, new = np.unravel_index(np.argmax(swaps), (self.most, len(self.costs)))
            if swaps[slot][new] <= value + 1e-9:
                break
            value, chosen[slot] = float(swaps[slot][new]), int(new)
        if value > self.value + 1e-9:
            self._chosen, self.value = chosen, value

    def _values_beside(self, others: list[int]) -> np.ndarray:
        """Return, for each candidate, the penalized objective of the set of it and these others."""
        taken = np.bitwise_or.reduce(self.words[[0, *others]])
        tp, fp = (np.bitwise_count(self.words | taken) @ self.weights).T
        cost = self.costs[others].sum() + self.costs
        return (self.objective.value(tp, fp) - self.objective.price * cost).round(10)
