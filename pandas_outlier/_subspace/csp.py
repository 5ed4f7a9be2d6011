"""The covering problem for python-constraint, a backtracking solver in Python."""

from typing import Any, NamedTuple

import numpy as np
from constraint import BacktrackingSolver, FunctionConstraint, Problem, Unassigned

from pandas_outlier._run import OutOfTime, Run
from pandas_outlier._subspace.cover import Reply, Request
from pandas_outlier._subspace.quality import SIGN


class _Choice(NamedTuple):
    """An offer at one price."""

    offer: int
    price: int
    features: int
    explained: frozenset[int]
    contested: frozenset[int]


def choose_cover(request: Request, run: Run) -> Reply:
    """A variable per subspace, whose values are the choices, or 0 for none.

    The library has no objective, so each solution tightens the demand on the next. It has no
    time limit either, so the constraint looks at the clock.
    """
    choices = [_Choice(-1, 0, 0, frozenset(), frozenset())]
    for s, offer in enumerate(request.offers):
        for price in offer.steps(request.demand.contested):
            explained = frozenset(np.flatnonzero(offer.price <= price).tolist())
            rows = frozenset(offer.rows[:price].tolist())
            choices.append(_Choice(s, price, offer.size, explained, rows))
    most_by_one = max(len(choice.explained) for choice in choices)
    demand = request.demand._asdict()

    def totals(values: tuple[Any, ...]) -> dict[str, int]:
        """At best, for the variables that have no value yet."""
        made = [choices[value] for value in values if value is not Unassigned]
        explained = len(frozenset().union(*(choice.explained for choice in made)))
        return {
            "explained": explained + most_by_one * (len(values) - len(made)),
            "features": sum(choice.features for choice in made),
            "contested": len(frozenset().union(*(choice.contested for choice in made))),
        }

    def meets_demand(*values: Any) -> bool:
        run.check()
        return all(
            SIGN[name] * (total - demand[name]) >= 0 for name, total in totals(values).items()
        )

    def in_order(first: int, second: int) -> bool:
        return second == 0 or choices[first].offer > choices[second].offer

    model, slots = (
        Problem(BacktrackingSolver()),
        list(range(min(request.most, len(request.offers)))),
    )
    model.addVariables(slots, list(range(len(choices))))
    for slot in slots[1:]:
        model.addConstraint(in_order, (slot - 1, slot))
    model.addConstraint(FunctionConstraint(meets_demand, assigned=False), slots)

    picks = []
    try:
        for solution in model.getSolutionIter():
            values = tuple(solution.values())
            if not meets_demand(*values):  # Forward checking may have seen an older demand.
                continue
            picks = [(request.offers[choices[v].offer], choices[v].price) for v in values if v]
            if request.goal is None:
                break
            demand[request.goal] = totals(values)[request.goal] + SIGN[request.goal]
    except OutOfTime:
        return Reply(picks, finished=False)
    return Reply(picks)
