"""Run CP-SAT safely, and the two small models that choose among checked subspaces."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from ortools.sat.python import cp_model

from pandas_outlier._run import Run
from pandas_outlier._subspace.cover import Reply, Request
from pandas_outlier._subspace.quality import SIGN, Key

FOUND = (cp_model.OPTIMAL, cp_model.FEASIBLE)
PROVED = (cp_model.OPTIMAL, cp_model.INFEASIBLE)


def solve(
    model: cp_model.CpModel,
    run: Run,
    on_bound: Callable[[float], None] | None = None,
    **parameters: Any,
) -> tuple[cp_model.CpSolver, Any]:
    solver = cp_model.CpSolver()
    # One worker is the only setting that repeats exactly.
    solver.parameters.num_workers = 1
    # Otherwise CP-SAT swallows Ctrl-C, and the next one kills the process.
    solver.parameters.catch_sigint_signal = False
    # On these models a thorough presolve costs more than it saves.
    solver.parameters.max_presolve_iterations = 1
    solver.parameters.cp_model_probing_level = 0
    if run.remaining < math.inf:
        solver.parameters.max_time_in_seconds = max(run.remaining, 0.0)
    for name, value in parameters.items():
        setattr(solver.parameters, name, value)
    solver.best_bound_callback = on_bound
    status = run.wait_for(lambda: solver.solve(model), solver.stop_search)
    if status == cp_model.MODEL_INVALID:
        raise RuntimeError(f"pandas_outlier built an invalid CP-SAT model: {model.validate()}")
    return solver, status


def choose_one(keys: Sequence[Key], run: Run) -> int:
    """The candidate with the best objective and tie-breaks; the first, if several are equal."""
    rank = {key: place for place, key in enumerate(sorted(set(keys)))}
    model = cp_model.CpModel()
    chosen = [model.new_bool_var("") for _ in keys]
    model.add_exactly_one(chosen)
    worth = [rank[key] * len(keys) - slot for slot, key in enumerate(keys)]
    model.maximize(cp_model.LinearExpr.weighted_sum(chosen, worth))
    solver, status = solve(model, run.within(math.inf))
    assert status == cp_model.OPTIMAL
    return next(slot for slot, literal in enumerate(chosen) if solver.value(literal))


def choose_cover(request: Request, run: Run) -> Reply:
    """The covering model. `pays[s][p]` means that offer s is used, at a price of at least p."""
    model, demand = cp_model.CpModel(), request.demand
    contested: dict[int, Any] = defaultdict(lambda: model.new_bool_var(""))
    explainers: dict[int, list[Any]] = defaultdict(list)
    pays = []
    for offer in request.offers:
        run.check()
        literals = {price: model.new_bool_var("") for price in offer.steps(demand.contested)}
        paid = 0
        cheaper: list[Any] = []
        for price, literal in literals.items():
            implied = [contested[row] for row in offer.rows[paid:price].tolist()] + cheaper
            model.add_bool_and(implied).only_enforce_if(literal)
            paid, cheaper = price, [literal]
        for outlier, price in enumerate(offer.price.tolist()):
            if price in literals:
                explainers[outlier].append(literals[price])
        pays.append(literals)

    explained = [model.new_bool_var("") for _ in explainers]
    for literal, ways in zip(explained, explainers.values(), strict=True):
        model.add_bool_or([~literal, *ways])
    used = [next(iter(literals.values())) for literals in pays]
    totals = {
        "explained": cp_model.LinearExpr.sum(explained),
        "features": cp_model.LinearExpr.weighted_sum(used, [o.size for o in request.offers]),
        "contested": cp_model.LinearExpr.sum(list(contested.values())),
    }
    model.add(cp_model.LinearExpr.sum(used) <= request.most)
    for name, total in totals.items():
        model.add(SIGN[name] * total >= SIGN[name] * getattr(demand, name))
    if request.goal is not None:
        model.maximize(SIGN[request.goal] * totals[request.goal])

    # The linear relaxation of a covering model is tight, so let the solver use all of it.
    solver, status = solve(
        model, run, linearization_level=2, add_lp_constraints_lazily=False, symmetry_level=0
    )
    picks = []
    for offer, literals in zip(request.offers, pays, strict=True):
        prices = [p for p, literal in literals.items() if status in FOUND and solver.value(literal)]
        if prices:
            picks.append((offer, max(prices)))
    return Reply(picks, finished=status in PROVED)
