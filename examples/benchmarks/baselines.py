"""The two sources taken literally, to measure against."""

import time
from itertools import combinations

import numpy as np
import pandas as pd
from ortools.sat.python import cp_model
from scipy.spatial import cKDTree
from sklearn.linear_model import LogisticRegression

UNITS = 10_000  # CP-SAT takes integers.


def timed(function, *arguments, **keywords):
    start = time.perf_counter()
    result = function(*arguments, **keywords)
    return result, time.perf_counter() - start


def fastest(function, *arguments, **keywords):
    """The least seconds of three calls, since a busy machine only ever adds time."""
    return min(timed(function, *arguments, **keywords)[1] for _ in range(3))


def one_check(points):
    """The cost of verifying an answer: all rows' 20 nearest neighbors, on all cores."""
    return cKDTree(points).query(points, k=20, p=1, workers=-1)


def paper_encoding(values, outlier, max_features, time_limit, radii=None, k_max=20):
    """Kuo and Davidson's formulation 1, with a reified Boolean for each pair of rows.

    Returns the gap, or None if no description was found, and whether the result is proved.
    """
    rows, columns = values.shape
    scaled = np.rint(values * UNITS).astype(int)
    model = cp_model.CpModel()
    chosen = [model.new_bool_var("") for _ in range(columns)]
    model.add_linear_constraint(sum(chosen), 1, max_features)
    k_normal, k_outlier = model.new_int_var(1, k_max, ""), model.new_int_var(1, k_max, "")
    model.add(k_outlier <= k_normal)
    if radii is None:
        radius = model.new_int_var(0, int(np.ptp(scaled, axis=0).max()) * max_features, "")
    else:
        grid = cp_model.Domain.from_values([round(r * UNITS) for r in radii])
        radius = model.new_int_var_from_domain(grid, "")
    neighbors = [[1] for _ in range(rows)]
    for i, j in combinations(range(rows), 2):
        near = model.new_bool_var("")
        distance = cp_model.LinearExpr.weighted_sum(chosen, np.abs(scaled[i] - scaled[j]).tolist())
        model.add(distance <= radius).only_enforce_if(near)
        model.add(distance > radius).only_enforce_if(~near)
        neighbors[i].append(near)
        neighbors[j].append(near)
    for row, near in enumerate(neighbors):
        model.add(sum(near) < k_outlier if outlier[row] else sum(near) >= k_normal)
    model.maximize(k_normal - k_outlier)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 2
    solver.parameters.max_time_in_seconds = time_limit
    status = solver.solve(model)
    found = status in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    proved = status in (cp_model.OPTIMAL, cp_model.INFEASIBLE)
    return round(solver.objective_value) if found else None, proved


def note_discriminating(covariates, cluster, n_out):
    """The note's loop: an L1 logistic regression per cluster, on all rows."""
    standardized = ((covariates - covariates.mean()) / covariates.std(ddof=0)).to_numpy()
    picks = {}
    for label in sorted(cluster.unique()):
        model = LogisticRegression(l1_ratio=1, solver="liblinear", random_state=0)
        weights = model.fit(standardized, cluster == label).coef_[0]
        picks[label] = covariates.columns[np.argsort(-np.abs(weights))[:n_out]].tolist()
    return picks


def groupby_z_scores(covariates, cluster):
    groups = covariates.groupby(cluster)
    return (covariates - groups.transform("mean")) / groups.transform("std")


def show(title, lines):
    table = pd.DataFrame(lines).T
    table.loc["mean"] = table.mean()
    print(f"\n{title}\n{table.round(3).to_string()}")
