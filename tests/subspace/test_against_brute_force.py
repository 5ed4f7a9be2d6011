"""Every route through the solvers gives the brute force's status, objective and tie-breaks."""

import itertools
import math

import brute_force
import numpy as np
import pandas as pd
import pytest
import tables

from pandas_outlier._common.run import OutOfTime, Run
from pandas_outlier._subspace.search import pool, schedule, screen, search

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")


@pytest.fixture(autouse=True)
def half_of_them_compiled(request, monkeypatch):
    """Tables this small would never reach the compiled screening."""
    screen.load_kernels()  # Or compiling would count against a call's time limit.
    monkeypatch.setattr(screen, "is_small", lambda *_: sum(request.node.name.encode()) % 2 == 0)


def quality(result):
    sizes = [len(subspace.features) for subspace in result.subspaces]
    margin = min(subspace.margin for subspace in result.subspaces)
    return len(result.explained), sum(sizes), result.gap, len(result.contested), margin


def objective_value(objective, quality):
    return quality[{"coverage": 0, "size": 1, "gap": 2}[objective]]


def assert_matches(frame, result, expected, ties=True):
    assert result.status == ("infeasible" if expected is None else "optimal")
    if expected is None:
        assert (result.subspaces, result.features, result.gap, result.bound) == ((), [], None, None)
        return
    brute_force.recount(frame, "bad", result)
    value = objective_value(result.objective, expected)
    assert objective_value(result.objective, quality(result)) == result.bound == value
    if ties:
        assert quality(result) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("seed", range(250))
def test_both_solvers_with_options_in_combination(seed):
    frame = tables.tiny(seed)
    options = tables.random_options(frame, seed)
    expected = brute_force.solve(frame, "bad", **options)
    for solver in ("cp-sat", "python-constraint"):
        result = frame.outliers.describe_subspace("bad", solver=solver, **options)
        assert_matches(frame, result, expected)


def use_the_pairwise_model_alone(monkeypatch):
    for name in ("QUICK", "ENUMERABLE", "RESTARTS", "WORTH_A_TIE_BREAK"):
        monkeypatch.setattr(schedule, name, 0)
    monkeypatch.setattr(search, "beam_search", lambda *_: ())
    monkeypatch.setattr(
        search, "enumerate_size", lambda *_: pytest.fail("The table was enumerated.")
    )


@pytest.mark.parametrize("seed", range(300, 360))
def test_the_pairwise_model_alone_finds_and_proves_the_optimum(seed, monkeypatch):
    use_the_pairwise_model_alone(monkeypatch)
    frame = tables.tiny(seed)
    options = tables.random_options(frame, seed)
    result = frame.outliers.describe_subspace("bad", **options)
    assert_matches(frame, result, brute_force.solve(frame, "bad", **options), ties=False)


def assert_claims_only_the_truth(frame, result, expected):
    if result.status in ("optimal", "infeasible"):
        assert_matches(frame, result, expected, ties=False)
        return
    if result.subspaces:
        brute_force.recount(frame, "bad", result)
    if expected and result.bound is not None:
        sign = -1 if result.objective == "size" else 1
        assert sign * result.bound >= sign * objective_value(result.objective, expected)


@pytest.mark.parametrize("seed", range(400, 425))
def test_a_search_that_is_cut_short_anywhere_claims_only_the_truth(seed, monkeypatch):
    frame = tables.tiny(seed)
    options = tables.random_options(frame, seed)
    expected = brute_force.solve(frame, "bad", **options)
    for allowed in (3, 8, 13, 21, 34, 55):
        checks = itertools.count()

        def check(run, checks=checks, allowed=allowed):
            if run.deadline < np.inf and next(checks) >= allowed:
                raise OutOfTime

        monkeypatch.setattr(Run, "check", check)
        result = frame.outliers.describe_subspace("bad", **options)
        assert_claims_only_the_truth(frame, result, expected)


@pytest.mark.parametrize("seed", [48, 81, 155])
def test_running_out_of_room_proves_nothing(seed, monkeypatch):
    monkeypatch.setattr(pool, "_MOST_DISTANCES", 1)
    monkeypatch.setattr(schedule, "QUICK", 0)
    monkeypatch.setattr(search, "beam_search", lambda *_: ())
    frame = tables.tiny(seed)
    options = tables.random_options(frame, seed) | {"n_subspaces": 2}
    result = frame.outliers.describe_subspace("bad", **options)
    assert_claims_only_the_truth(frame, result, brute_force.solve(frame, "bad", **options))


def solve_as_auto(frame, options):
    """The objective, its price as docs/method.md gives it, and the best description."""
    options = {"neighbors": "normal"} | options
    prices = {
        "gap": math.ceil(options["k_max"] / 10),
        "coverage": int(1.5 + frame.bad.sum() ** 0.5 / 8),
    }
    for objective, price in prices.items():
        if best := brute_force.solve(frame, "bad", objective, price=price, **options):
            break
    return objective, price, best


def auto_case(seed):
    frame = tables.tiny(seed, rows=14)
    frame["bad"] |= np.random.default_rng(seed).random(14) < 0.2
    options = tables.random_options(frame, seed) | {"k_max": (6, 12)[seed % 4 == 0]}
    return frame, {name: value for name, value in options.items() if name != "objective"}


@pytest.mark.parametrize("seed", range(120))
def test_auto_is_gap_and_then_coverage_with_a_price_on_each_feature(seed):
    frame, options = auto_case(seed)
    objective, price, expected = solve_as_auto(frame, options)
    for solver in ("cp-sat", "python-constraint"):
        result = frame.outliers.describe_subspace("bad", solver=solver, **options)
        assert (result.objective, result.settings["feature_price"]) == (objective, price)
        assert_matches(frame, result, expected)


def budget_case(seed):
    """A table, options, and the brute force's description for each budget up to half."""
    frame, options = auto_case(seed)
    options |= {"k_max": 6, "n_subspaces": 1 + (seed % 10 == 0), "neighbors": "normal"}
    del options["max_contested"]
    objective = ("auto", "coverage", "auto", "gap", "auto", "size")[seed % 6]
    by_budget = [
        solve_as_auto(frame, options | {"max_contested": budget})[2]
        if objective == "auto"
        else brute_force.solve(frame, "bad", objective, max_contested=budget, **options)
        for budget in range((~frame.bad).sum() // 2 + 1)
    ]
    return frame, options | {"objective": objective}, by_budget


@pytest.mark.parametrize("seed", range(1, 37))
def test_the_chosen_budget_has_the_best_f1_and_tradeoff_has_each_budgets_optimum(seed):
    frame, options, by_budget = budget_case(seed)
    result = frame.outliers.describe_subspace("bad", max_contested="auto", **options)
    chosen = result.settings["max_contested"]
    assert_matches(frame, result, by_budget[chosen])
    scores = [brute_force.f1(frame, "bad", best) for best in by_budget]
    rivals = scores if options["n_subspaces"] == 1 else scores[:3]  # The ladder's first rungs.
    assert scores[chosen] >= max(rivals)
    assert result.precision * result.recall * 2 == pytest.approx(
        scores[chosen] * (result.precision + result.recall)
    )
    for line in result.tradeoff().itertuples():
        best = by_budget[line.max_contested]
        assert line.status == ("optimal" if best else "infeasible")
        if best:
            assert (line.explained, line.gap, line.contested) == (best[0], *best[2:4])


@pytest.mark.parametrize("seed", range(120, 150))
def test_the_pairwise_model_proves_the_priced_optimum_too(seed, monkeypatch):
    use_the_pairwise_model_alone(monkeypatch)
    frame, options = auto_case(seed)
    objective, price, expected = solve_as_auto(frame, options)
    result = frame.outliers.describe_subspace("bad", **options)
    assert (result.objective, result.status) == (objective, "optimal" if expected else "infeasible")
    if expected:
        values = [objective_value(objective, q) - price * q[1] for q in (quality(result), expected)]
        assert values[0] == values[1]


@pytest.mark.parametrize("seed", range(20))
def test_protected_rows_are_never_contested(seed):
    frame = tables.tiny(seed, rows=14)
    options = {"objective": "coverage", "max_contested": 2, "k_max": 5, "neighbors": "normal"}
    options["n_subspaces"] = 1 + seed % 2
    first = frame.outliers.describe_subspace("bad", **options)
    protected = [*first.contested[:1], np.flatnonzero(~frame.bad)[0]]
    expected = brute_force.solve(frame, "bad", protected=protected, **options)
    assert_matches(frame, first.refine(normal=protected), expected)


@pytest.mark.parametrize("solver", ["cp-sat", "python-constraint"])
@pytest.mark.parametrize("seed", range(30))
def test_all_subspaces_lists_exactly_those_that_work(seed, solver):
    frame = tables.tiny(seed)
    options = tables.random_options(frame, seed)
    del options["objective"], options["n_subspaces"]
    candidates = brute_force.allowed_subspaces(frame, "bad", brute_force.DEFAULTS | options)
    solved = {f: brute_force.solve(frame, "bad", "gap", only=f, **options) for f in candidates}
    expected = {features: best for features, best in solved.items() if best}
    listed = frame.outliers.all_subspaces("bad", solver=solver, **options)
    assert sorted(map(tuple, listed.features)) == sorted(expected)
    for line in listed.itertuples():
        _, _, gap, _, margin = expected[tuple(line.features)]
        assert (line.gap, line.margin) == pytest.approx((gap, margin), abs=1e-7)
    assert listed.gap.is_monotonic_decreasing
    assert listed.attrs["complete"]


@pytest.mark.parametrize("seed", range(500, 524))
def test_an_outlier_of_fill_values_changes_no_proof(seed):
    frame = tables.tiny(seed, columns=3)
    frame = pd.concat([frame, frame[frame.bad][:1]], ignore_index=True)
    fill = (999_999, 1e20, 2**63 - 1, -9.96921e36)[seed % 4]
    frame.loc[len(frame) - 1, frame.select_dtypes(float).columns] = float(fill)
    options = {"objective": ("gap", "size", "coverage")[seed % 3], "k_max": 5, "max_contested": 1}
    options |= {"neighbors": "normal", "scale": None}
    result = frame.outliers.describe_subspace("bad", **options)
    assert_matches(frame, result, brute_force.solve(frame, "bad", **options))
