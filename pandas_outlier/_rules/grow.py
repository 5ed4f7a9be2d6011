"""Grow candidate rules for the outliers that other rules leave, by a beam search."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pandas_outlier._rules import chance
from pandas_outlier._rules.bins import Bins, Step
from pandas_outlier._rules.problem import RuleProblem
from pandas_outlier._run import Run

Steps = tuple[Step, ...]  # Sorted, so that a rule has one spelling.
Guide = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

# Each guide keeps so many rules in the beam.
_KEPT = 2
# A good rule has one of its conditions chosen anew, at most so many times over.
_POLISHES = 3
# At a very high min_precision, a normal row still counts as only so many outliers while growing.
_DEAREST_NORMAL_ROW = 10


class Candidate(NamedTuple):
    steps: Steps
    hits: float
    false: float

    @property
    def cost(self) -> float:
        return sum(step.cost for step in self.steps)


class Grower:
    """`taken` masks the rows that other rules match. Counts are of the rest."""

    def __init__(self, problem: RuleProblem, bins: Bins, taken: np.ndarray, tried: int) -> None:
        self._problem, self._bins, self._free, self._tried = problem, bins, ~taken, tried
        self._taken, self._left = bins.counts(taken), bins.counts(~taken)
        self._found: dict[Steps, Candidate] = {}
        self._extended: set[Steps] = set()

    @property
    def candidates(self) -> list[Candidate]:
        return list(self._found.values())

    def grow(self, run: Run) -> None:
        beam: list[Steps] = [()]
        for left in reversed(range(self._problem.options.max_conditions)):
            run.check()
            guides = [self.for_the_aim, self.if_precise]
            beam = self._extend(beam, guides + [self._broad, self._telling] * (left > 0))
        for guide in (self.for_the_aim, self.if_precise):
            if best := self.best(guide):
                self.polish(best.steps, guide, run)

    def polish(self, steps: Steps, guide: Guide, run: Run) -> None:
        """Drop, replace or add one condition, for as long as that helps."""
        for _ in range(_POLISHES):
            run.check()
            parents = [steps[:slot] + steps[slot + 1 :] for slot in range(len(steps))]
            for parent in filter(None, parents):
                self._note(Candidate(parent, *self._bins.counts(self._mask(parent))))
            if len(steps) < self._problem.options.max_conditions:
                parents.append(steps)
            self._extend(parents, [self.for_the_aim, self.if_precise])
            best = self.best(guide)
            if best is None or best.steps == steps:
                return
            steps = best.steps

    def best(self, guide: Guide) -> Candidate | None:
        if not (found := self.candidates):
            return None
        return found[int(guide(*np.array([(c.hits, c.false, c.cost) for c in found]).T).argmax())]

    def for_the_aim(self, hits: np.ndarray, false: np.ndarray, cost: np.ndarray) -> np.ndarray:
        aim = self._problem.aim
        return aim.value(hits + self._taken[0], false + self._taken[1]) - aim.price * cost

    def if_precise(self, hits: np.ndarray, false: np.ndarray, cost: np.ndarray) -> np.ndarray:
        """What a rule is worth among several good ones. The aim alone favors one that is loose."""
        aim = self._problem.aim
        least = aim.min_precision or 0.5
        odds = least / max(1 - least, least / _DEAREST_NORMAL_ROW)
        return (hits - odds * false) / aim.outliers - aim.price * cost

    def _broad(self, hits: np.ndarray, false: np.ndarray, cost: np.ndarray) -> np.ndarray:
        """A first condition should keep the outliers, and leave the precision to later ones."""
        outliers, normal = self._left
        return hits / max(outliers, 1) - false / max(normal, 1) - self._problem.aim.price * cost

    def _telling(self, hits: np.ndarray, false: np.ndarray, cost: np.ndarray) -> np.ndarray:
        """The z-score of the share of outliers, which finds a cause that only some of them have."""
        rows, usual = hits + false, self._left[0] / max(sum(self._left), 1)
        return (hits - usual * rows - cost) / np.sqrt(rows + 1 / max(usual, 1e-9))

    def _mask(self, steps: Steps) -> np.ndarray:
        return self._bins.mask(steps) & self._free

    def _extend(self, parents: Sequence[Steps], guides: Sequence[Guide]) -> list[Steps]:
        """Each guide's best rules with one more condition. They differ in parent or term."""
        parents = [steps for steps in dict.fromkeys(parents) if steps not in self._extended]
        if not parents:
            return []
        self._extended.update(parents)
        bins, masks = self._bins, [self._mask(steps) for steps in parents]
        options = bins.options(masks)
        hits, false = options.hits, options.false
        costs = np.array([sum(s.cost for s in steps) for steps in parents], dtype=np.float32)
        costs = costs[:, None, None] + bins.costs
        narrows = false < np.array([bins.counts(mask)[1] for mask in masks])[:, None, None] - 0.25
        if self._problem.require or self._problem.never_together:
            allowed, needed = np.array([self._allowed(steps) for steps in parents]).swapaxes(0, 1)
            narrows = (narrows | needed[..., None]) & allowed[..., None]
        costs[~narrows | (hits < 0.25)] = np.inf
        children = []
        for guide in guides:
            merits = guide(hits, false, costs)
            choices, by_term = merits.argmax(axis=-1), merits.max(axis=-1)
            for flat in np.argsort(-by_term, axis=None, kind="stable")[:_KEPT].tolist():
                parent, term = divmod(flat, len(bins.terms))
                if by_term[parent, term] == -np.inf:
                    break
                at = parent, term, int(choices[parent, term])
                steps = tuple(sorted({*parents[parent], bins.step(options, *at)}))
                children.append(steps)
                self._note(Candidate(steps, float(hits[at]), float(false[at])))
        return children

    def _allowed(self, steps: Steps) -> tuple[list[bool], list[bool]]:
        """Which terms may come next, and which bring a required column. Those come first."""
        problem, terms = self._problem, self._bins.terms
        held = [terms[step.term] for step in steps]
        lacking = problem.require - {label for term in held for label in term.labels}
        needed = [not lacking.isdisjoint(term.labels) for term in terms]
        allowed = [
            (is_needed or not lacking) and problem.allows([*held, term])
            for term, is_needed in zip(terms, needed, strict=True)
        ]
        return allowed, needed

    def _note(self, found: Candidate) -> None:
        if found.steps in self._found:
            return
        terms = [self._bins.terms[step.term] for step in found.steps]
        is_real = chance.beats_luck((found.hits, found.false), self._left, found.cost, self._tried)
        if is_real and self._problem.is_complete(terms):
            self._found[found.steps] = found
