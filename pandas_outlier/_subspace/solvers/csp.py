"""Solve the covering problem with python-constraint, a backtracking solver in pure Python."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from constraint import BacktrackingSolver, FunctionConstraint, Problem, Unassigned

from pandas_outlier._common import limits
from pandas_outlier._common.run import OutOfTime, Run
from pandas_outlier._subspace.objectives import Criterion, Quality
from pandas_outlier._subspace.solvers.request import Reply, Request


class _Choice(NamedTuple):
    """Hold a candidate at one cost, with the outliers it explains and the rows it contests."""

    candidate: int
    cost: int
    features: int
    explained: frozenset[int]
    contested: frozenset[int]


def choose_cover(request: Request, run: Run) -> Reply:
    """Solve the request exactly, by branch and bound.

    There is a variable for each pick, whose values are the choices, or 0 for none. The picks must
    be in descending order of candidate, which breaks their symmetry. The library has no objective,
    so each solution tightens the requirement on the next. It has no time limit either, so the
    constraint checks the deadline.
    """
    what = "subspaces for python-constraint to choose among"
    fix = 'Use solver="cp-sat", or lower max_features or n_subspaces.'
    limits.refuse_above(limits.PYTHON_CONSTRAINT_SUBSPACES, len(request.candidates), what, fix)
    choices = [_Choice(-1, 0, 0, frozenset(), frozenset())]
    for s, candidate in enumerate(request.candidates):
        for cost in candidate.steps(request.required.contested):
            explained = frozenset(np.flatnonzero(candidate.cost <= cost).tolist())
            rows = frozenset(candidate.rows[:cost].tolist())
            choices.append(_Choice(s, cost, candidate.size, explained, rows))
    most_by_one = max(len(choice.explained) for choice in choices)
    required, least_value = request.required, request.least_value

    def totals(values: Iterable[Any]) -> Quality:
        """Return optimistic totals, in which each open variable explains the most at no cost."""
        made = [choices[value] for value in values if value is not Unassigned]
        explained = len(set().union(*(choice.explained for choice in made)))
        return required._replace(
            explained=explained + most_by_one * (len(slots) - len(made)),
            features=sum(choice.features for choice in made),
            contested=len(set().union(*(choice.contested for choice in made))),
        )

    def is_feasible(*values: Any) -> bool:
        run.check()
        found = totals(values)
        return found.explained - request.price * found.features >= least_value and all(
            found.signed(criterion) >= required.signed(criterion) for criterion in Criterion
        )

    def in_order(first: int, second: int) -> bool:
        return second == 0 or choices[first].candidate > choices[second].candidate

    model = Problem(BacktrackingSolver())
    slots = list(range(min(request.most, len(request.candidates))))
    model.addVariables(slots, list(range(len(choices))))
    for slot in slots[1:]:
        model.addConstraint(in_order, (slot - 1, slot))
    model.addConstraint(FunctionConstraint(is_feasible, assigned=False), slots)

    picks = []
    try:
        for solution in model.getSolutionIter():
            values = tuple(solution.values())
            if not is_feasible(*values):  # Forward checking may have seen an older requirement.
                continue
            picks = [
                (request.candidates[choices[v].candidate], choices[v].cost) for v in values if v
            ]
            if request.goal is None:
                break
            found, goal = totals(values), request.goal
            if goal is Criterion.EXPLAINED:
                least_value = found.explained - request.price * found.features + 1
            else:
                required = required.having(goal, found.get(goal) + goal.sign)
    except OutOfTime:
        return Reply(picks, finished=False)
    return Reply(picks)
