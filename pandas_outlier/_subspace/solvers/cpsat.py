"""Run OR-Tools' CP-SAT safely, and solve the covering problem with it."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from ortools.sat.python import cp_model

from pandas_outlier._common.run import Run
from pandas_outlier._subspace.objectives import Criterion
from pandas_outlier._subspace.solvers.presolve import prune_candidates
from pandas_outlier._subspace.solvers.request import Candidate, Reply, Request

# With these statuses, the solver holds a solution.
FOUND = (cp_model.OPTIMAL, cp_model.FEASIBLE)
# With these statuses, the solver has finished.
PROVED = (cp_model.OPTIMAL, cp_model.INFEASIBLE)


def solve(
    model: cp_model.CpModel,
    run: Run,
    on_bound: Callable[[float], None] | None = None,
    **parameters: Any,
) -> tuple[cp_model.CpSolver, Any]:
    """Solve the model within the run's deadline, and return the solver and its status.

    `on_bound` is called with each new bound on the objective, and `parameters` go to CP-SAT.
    """
    solver = cp_model.CpSolver()
    # One worker is the only setting that repeats exactly.
    solver.parameters.num_workers = 1
    # Otherwise CP-SAT swallows Ctrl-C, and the next one kills the process.
    solver.parameters.catch_sigint_signal = False
    # On these models a thorough presolve costs more than it saves.
    solver.parameters.max_presolve_iterations = 1
    solver.parameters.cp_model_probing_level = 0
    # This step of the presolve is reported to give a false OPTIMAL or INFEASIBLE (OR-Tools 9.15).
    solver.parameters.presolve_inclusion_work_limit = 0
    if run.remaining < math.inf:
        solver.parameters.max_time_in_seconds = max(run.remaining, 0.0)
    for name, value in parameters.items():
        setattr(solver.parameters, name, value)
    solver.best_bound_callback = on_bound
    status = run.wait_for(lambda: solver.solve(model), solver.stop_search)
    if status == cp_model.MODEL_INVALID:
        raise RuntimeError(f"pandas_outlier built an invalid CP-SAT model: {model.validate()}")
    return solver, status


def choose_cover(request: Request, run: Run) -> Reply:
    """Solve the request exactly, as a 0-1 integer program.

    The literal `pays[s][c]` means that candidate s is used at a cost of at least c. It implies the
    cheaper literals of s, and that the first c rows of s are contested. An outlier is explained
    only if some candidate is paid its cost. The totals of picks, explained outliers, features and
    contested rows are linear in these literals.
    """
    request = request._replace(candidates=prune_candidates(request))
    if not request.candidates:
        return Reply([])
    model, required = cp_model.CpModel(), request.required
    contested, pays = _Contested(model, request), []
    for candidate in request.candidates:
        run.check()
        pays.append(_add_candidate(model, candidate, required.contested, contested))
    used = [next(iter(literals.values())) for literals in pays]
    model.add(cp_model.LinearExpr.sum(used) <= request.most)
    totals = {
        Criterion.EXPLAINED: _add_explained(model, request, pays),
        Criterion.FEATURES: cp_model.LinearExpr.weighted_sum(
            used, [o.size for o in request.candidates]
        ),
        Criterion.CONTESTED: contested.total(),
    }
    for criterion, total in totals.items():
        model.add(criterion.sign * total >= required.signed(criterion))
    # OR-Tools 9.12 cannot subtract a multiple of one variable, but can add its negative.
    totals[Criterion.EXPLAINED] += -request.price * totals[Criterion.FEATURES]
    if request.least_value > -math.inf:
        model.add(totals[Criterion.EXPLAINED] >= int(request.least_value))
    if request.goal is not None:
        model.maximize(request.goal.sign * totals[request.goal])

    # The linear relaxation of a covering model is tight, so let the solver use all of it.
    # Cuts add little to it, and take a fifth of the time.
    solver, status = solve(
        model,
        run,
        linearization_level=2,
        add_lp_constraints_lazily=False,
        symmetry_level=0,
        cut_level=0,
    )
    picks = []
    if status in FOUND:
        for candidate, literals in zip(request.candidates, pays, strict=True):
            if paid := [cost for cost, literal in literals.items() if solver.value(literal)]:
                picks.append((candidate, max(paid)))
    return Reply(picks, finished=status in PROVED)


class _Contested:
    """Count the union of the contested rows.

    Only a row that several candidates may contest needs a literal of its own. The others are
    counted as weights on the literal that contests them.
    """

    def __init__(self, model: cp_model.CpModel, request: Request) -> None:
        budget = request.required.contested
        reached = [o.rows[: max(o.steps(budget), default=0)] for o in request.candidates]
        self._candidates_by_row = np.bincount(np.concatenate(reached))
        self._shared: dict[int, Any] = defaultdict(lambda: model.new_bool_var(""))
        self._own: list[Any] = []

    def add(self, rows: np.ndarray, literal: Any) -> list[Any]:
        """Record that the literal contests these rows, and return the literals it must imply."""
        is_shared = self._candidates_by_row[rows] > 1
        self._own.append(int((~is_shared).sum()) * literal)
        return [self._shared[row] for row in rows[is_shared].tolist()]

    def total(self) -> Any:
        return cp_model.LinearExpr.sum([*self._shared.values(), *self._own])


def _add_candidate(
    model: cp_model.CpModel, candidate: Candidate, budget: int, contested: _Contested
) -> dict[int, Any]:
    """Return a literal for each cost, which contests its rows and implies the cheaper ones."""
    literals = {cost: model.new_bool_var("") for cost in candidate.steps(budget)}
    paid = 0
    cheaper: list[Any] = []
    for cost, literal in literals.items():
        implied = contested.add(candidate.rows[paid:cost], literal) + cheaper
        model.add_bool_and(implied).only_enforce_if(literal)
        paid, cheaper = cost, [literal]
    return literals


def _add_explained(model: cp_model.CpModel, request: Request, pays: list[dict[int, Any]]) -> Any:
    """Return an expression for the number of explained outliers.

    Outliers that have the same cost in every candidate share one weighted literal.
    """
    costs = np.array([candidate.cost for candidate in request.candidates]).clip(
        max=request.required.contested + 1
    )
    alike = Counter(map(tuple, costs.T.tolist()))
    explained = [model.new_bool_var("") for _ in alike]
    for literal, own in zip(explained, alike, strict=True):
        ways = [
            literals[cost] for literals, cost in zip(pays, own, strict=True) if cost in literals
        ]
        model.add_bool_or([~literal, *ways])
    return cp_model.LinearExpr.weighted_sum(explained, list(alike.values()))
