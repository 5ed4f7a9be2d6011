"""Build the paper's own model for CP-SAT, with a Boolean for each pair of rows.

CP-SAT takes integers. Distances are rounded down where a row needs neighbors, and up where it must
lack them, so the model is a relaxation that every true solution satisfies. Its bounds and its
infeasibility therefore hold for the real values, but a solution of it is only a suggestion, which
must be verified. The labels C1 to C5.5 are those of the paper's constraints.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from ortools.sat.python import cp_model

from pandas_outlier._common.run import Run
from pandas_outlier._geometry.space import Columns, with_tolerance
from pandas_outlier._subspace.objectives import Quality
from pandas_outlier._subspace.scaled_problem import ScaledProblem
from pandas_outlier._subspace.solution import Solution
from pandas_outlier._subspace.solvers import cpsat

# With more terms in the distances, building the model takes longer than a usual time limit.
_MOST_TERMS = 2_000_000
# The same holds for more pairs of rows, each of which takes a Boolean and a constraint.
_MOST_PAIRS = 40_000
# The largest useful radius is this many integer units, so that rounding seldom admits a false
# solution.
_RESOLUTION = 100_000

_sum = cp_model.LinearExpr.sum


def fits(problem: ScaledProblem) -> bool:
    """Return whether the model of this problem is small enough to build."""
    pairs = problem.n_subspaces * problem.space.values.shape[1] ** 2 // 2
    return pairs <= _MOST_PAIRS and pairs * problem.catalog.width <= _MOST_TERMS


class PairwiseModel:
    """Hold a CP-SAT model of formulations 1 to 3, which is tightened between solves.

    The paper's z_ij is true exactly if two rows are within the radius. Here each such literal
    implies only the direction that its row's constraint needs.
    """

    def __init__(self, problem: ScaledProblem, run: Run) -> None:
        """Add the variables, constraints and objective, checking the deadline on the way."""
        self._problem, self._run = problem, run
        self._model = cp_model.CpModel()
        self.bound = math.inf  # This bounds the value of solutions that are not yet ruled out.
        self._round_distances()
        self._add_k()
        self._add_contested_budget()
        self._subspaces = [self._add_subspace() for _ in range(problem.n_subspaces)]
        explainers = []
        for used, features, radius in self._subspaces:
            self._add_dense_normal_rows(used, features, radius)
            explainers.append(self._add_sparse_outliers(used, features, radius))
        self._add_objective(explainers)

    def improve_on(self, best: Solution | None) -> tuple[list[Columns], bool]:
        """Return subspaces that may beat the value of `best`, and True if it is proved none can.

        The first solution found is returned, and is excluded from later solves.
        """
        model = self._model
        if best is not None:
            model.add(self._objective >= self._problem.objective.value(best.quality) + 1)
            self._hint(best)
        solver, status = cpsat.solve(
            model,
            self._run,
            self._note_bound,
            stop_after_first_solution=True,
            random_seed=self._problem.seed,
        )
        if status not in cpsat.FOUND:
            return [], status == cp_model.INFEASIBLE
        chosen = [
            tuple(j for j, literal in enumerate(features) if solver.value(literal))
            for _, features, _ in self._subspaces
        ]
        self._rule_out(chosen)
        return list(filter(None, chosen)), False

    def _note_bound(self, bound: float) -> None:
        if math.isfinite(bound):
            self.bound = min(self.bound, math.floor(bound + 1e-6))

    def _round_distances(self) -> None:
        """Compute the integer distance terms and the domain of the radius.

        `_down` and `_up` have shape (n_columns, n_rows, n_rows), and are raised to the metric's
        power so that a distance is linear in the chosen columns. Terms beyond the largest useful
        radius are capped. A row is outside the radius if its distance is at least `radius +
        _beyond`. That is 1, less any units by which the tolerance has raised a grid value.
        """
        problem, space = self._problem, self._problem.space
        rows = np.arange(space.values.shape[1])
        terms = np.array([space.term(j, rows[:, None], rows) for j in range(problem.catalog.width)])
        self._same_context = np.isfinite(space.summed((), rows[:, None], rows[None]))
        # No normal row needs a radius beyond its farthest neighbor in the largest terms.
        farthest = np.sort(terms[:, : problem.normal_count, : problem.reference], axis=0)
        farthest = farthest[-problem.catalog.sizes[-1] :].sum(axis=0)
        farthest[~self._same_context[: problem.normal_count, : problem.reference]] = np.inf
        needed = np.sort(farthest, axis=1)[:, : problem.k]
        useful = float(needed[np.isfinite(needed)].max()) * (1 + 1e-9)
        grid = None if problem.grid is None else problem.grid**space.power
        if grid is not None:
            grid = grid[: np.searchsorted(grid, useful) + 1]
            useful = float(grid[-1])
        # Integer distances need no rounding. For others, an irrational unit keeps them off the
        # boundaries between radii.
        whole = useful < _RESOLUTION and bool((terms == np.rint(terms)).all())
        unit = 1.0 if whole else (useful or float(terms.max()) or 1.0) * math.sqrt(2) / _RESOLUTION
        top = math.floor(useful / unit) + 1
        scaled = np.minimum(terms / unit, top + 2)
        self._down = np.floor(scaled * (1 if whole else 1 - 1e-12)).astype(np.int64)
        self._up = np.ceil(scaled * (1 if whole else 1 + 1e-12)).astype(np.int64)
        self._radii, self._beyond = cp_model.Domain(0, top), 1
        if grid is not None:
            tolerance = np.sort(space.tolerances)[-problem.catalog.sizes[-1] :].sum()
            radii = np.floor(with_tolerance(space.root(grid), tolerance) ** space.power / unit)
            self._radii = cp_model.Domain.from_values(radii.astype(int).tolist())
            self._beyond = 1 - int((radii - np.floor(grid / unit)).max())

    def _add_k(self) -> None:
        problem, model = self._problem, self._model
        least, most = problem.k_outliers[[0, -1]].tolist()
        self._k_outlier = model.new_int_var(least, most, "k_outlier")
        self._k_normal = model.new_int_var(problem.least_k_normal, problem.k, "k_normal")
        model.add(self._k_normal - self._k_outlier >= problem.min_gap)

    def _add_contested_budget(self) -> None:
        """Add C5.5: at most w_max normal rows are contested, and no protected one is."""
        self._contested = [self._model.new_bool_var("") for _ in range(self._problem.normal_count)]
        self._model.add(_sum(self._contested) <= self._problem.budget)
        self._model.add_bool_and([~self._contested[row] for row in self._problem.protected])

    def _add_subspace(self) -> tuple[Any, list[Any], Any]:
        """Add a subspace, and return its literal for being used, its selector F and its radius."""
        catalog, model = self._problem.catalog, self._model
        used = model.new_bool_var("")
        features = [model.new_bool_var("") for _ in range(catalog.width)]
        model.add(_sum(features) >= used)
        model.add(_sum(features) <= catalog.sizes[-1] * used)
        model.add_bool_and([features[j] for j in catalog.require]).only_enforce_if(used)
        for columns in catalog.apart:
            model.add_at_most_one([features[j] for j in columns])
        return used, features, model.new_int_var_from_domain(self._radii, "")

    def _add_dense_normal_rows(self, used: Any, features: list[Any], radius: Any) -> None:
        """Add C1, C3 and C5: an uncontested normal row has k_normal rows within the radius."""
        problem, model = self._problem, self._model
        near: dict[tuple[int, int], Any] = {}
        for i in range(problem.normal_count):
            self._run.check()
            others = self._others(i)
            for j in others:
                near[i, j] = near[j, i] if (j, i) in near else model.new_bool_var("")
                if j > i:
                    distance = _distance(features, self._down[:, i, j])
                    model.add(distance <= radius).only_enforce_if(near[i, j])
            count = 1 + _sum([near[i, j] for j in others])
            model.add(count >= self._k_normal).only_enforce_if([used, ~self._contested[i]])

    def _add_sparse_outliers(self, used: Any, features: list[Any], radius: Any) -> list[Any]:
        """Add C2: an explained outlier has fewer than k_outlier rows within the radius.

        Return a literal for each outlier, which says that this subspace explains it.
        """
        model, explains = self._model, []
        for i in self._problem.outliers.tolist():
            self._run.check()
            near = {j: model.new_bool_var("") for j in self._others(i)}
            for j, literal in near.items():
                distance = _distance(features, self._up[:, i, j])
                model.add(distance >= radius + self._beyond).only_enforce_if(~literal)
            explains.append(model.new_bool_var(""))
            model.add(1 + _sum(list(near.values())) < self._k_outlier).only_enforce_if(explains[-1])
            model.add_implication(explains[-1], used)
        return explains

    def _add_objective(self, explainers: list[list[Any]]) -> None:
        """Add the objective and C4: an outlier is explained only if some subspace explains it.

        The subspaces are ordered by size, which breaks their symmetry.
        """
        problem, model = self._problem, self._model
        explained = [model.new_bool_var("") for _ in problem.outliers]
        for literal, *ways in zip(explained, *explainers, strict=True):
            model.add_bool_or([~literal, *ways])
        model.add(_sum(explained) >= problem.weakest.explained)
        sizes = [_sum(features) for _, features, _ in self._subspaces]
        for larger, smaller in itertools.pairwise(sizes):
            model.add(larger >= smaller)
        quality = Quality(_sum(explained), _sum(sizes), self._k_normal - self._k_outlier, 0, 0)
        self._objective = problem.objective.value(quality)
        model.maximize(self._objective)

    def _others(self, row: int) -> list[int]:
        others = np.flatnonzero(self._same_context[row, : self._problem.reference])
        return others[others != row].tolist()

    def _hint(self, best: Solution) -> None:
        self._model.clear_hints()
        hints = sorted(best.columns, key=len, reverse=True)
        for columns, (_, features, _) in zip(hints, self._subspaces, strict=False):
            for j, literal in enumerate(features):
                self._model.add_hint(literal, j in columns)

    def _rule_out(self, chosen: Sequence[Columns]) -> None:
        """Add a no-good cut against this choice of columns, which the caller verifies exactly."""
        self._model.add_bool_or(
            ~literal if j in columns else literal
            for columns, (_, features, _) in zip(chosen, self._subspaces, strict=True)
            for j, literal in enumerate(features)
        )


def _distance(features: list[Any], terms: np.ndarray) -> Any:
    columns = np.flatnonzero(terms).tolist()
    return cp_model.LinearExpr.weighted_sum([features[j] for j in columns], terms[columns].tolist())
