"""Planted causes, the expert's workflow, and what the result says."""

import dataclasses
import json
from types import SimpleNamespace

import brute_force
import numpy as np
import pandas as pd
import pytest
import tables
from ortools.sat.python import cp_model
from planted import PLANTED, parity_table

from pandas_outlier import OutlierWarning
from pandas_outlier._common.run import Run
from pandas_outlier._subspace.objectives import Quality
from pandas_outlier._subspace.search import schedule, search
from pandas_outlier._subspace.solvers.cover import load_solver
from pandas_outlier._subspace.solvers.request import Candidate, Request


@pytest.mark.parametrize("seed", range(2))
def test_outliers_far_along_one_column_of_eight_are_described_by_it_alone(seed):
    result = tables.shifted(300, 8, seed=seed).outliers.describe_subspace("bad")
    assert (result.status, result.features, result.gap) == ("optimal", ["c"], 18)


@pytest.mark.parametrize("background", ["normal", "uniform", "heavy"])
def test_a_parity_pattern_is_found_and_proved(background):
    result = parity_table(6_000, 10, background).outliers.describe_subspace("flag")
    assert (result.status, result.features) == ("optimal", PLANTED)


def test_the_default_call_dispatches_to_cp_sat_and_python_constraint_does_not(monkeypatch):
    calls, solve = [], cp_model.CpSolver.solve
    monkeypatch.setattr(cp_model.CpSolver, "solve", lambda *a: calls.append(1) or solve(*a))
    tables.shifted().outliers.describe_subspace("bad", solver="python-constraint")
    assert not calls
    tables.shifted().outliers.describe_subspace("bad")
    assert calls


@pytest.mark.parametrize("solver", ["cp-sat", "python-constraint"])
@pytest.mark.parametrize("options", [{}, {"objective": "size", "min_gap": 10}])
def test_two_causes_each_get_their_own_outliers(solver, options):
    frame = tables.two_causes()
    result = frame.outliers.describe_subspace("bad", n_subspaces=2, solver=solver, **options)
    found = [(subspace.features, subspace.outliers.tolist()) for subspace in result.subspaces]
    assert found == [(["b", "d"], [0, 1, 2, 3]), (["f"], [4, 5, 6])]
    assert result.features == ["b", "d", "f"]
    brute_force.recount(frame, "bad", result)


def test_a_mislabelled_outlier_is_contested_first_and_refine_explains_it():
    frame = tables.off_the_line()
    frame.loc[77, ["b", "d"]] = [1.9, -0.3]
    result = frame.outliers.describe_subspace("bad", max_contested=5, neighbors="normal")
    assert result.contested[0] == 77
    refined = result.refine(outliers=[77])
    assert (refined.features, refined.explained.tolist()) == (["b", "d"], [0, 1, 2, 3, 77])
    assert 77 not in result.refine(normal=[77]).refine().contested
    assert refined.refine(normal=77).explained.tolist() != refined.explained.tolist()
    with pytest.raises(ValueError, match="outliers and normal both name 77"):
        result.refine(outliers=[77], normal=[77])
    verdicts = pd.Series(frame.index == 77)
    for mask in (verdicts, verdicts.astype(int), verdicts.astype("boolean")):
        assert result.refine(outliers=mask).subspaces == refined.subspaces
    with pytest.raises(ValueError, match="the mask has missing values"):
        result.refine(outliers=verdicts.astype("boolean").where(verdicts))
    with pytest.raises(KeyError, match="no row is labelled 4000"):
        result.refine(outliers=[4000])


@pytest.mark.parametrize(("outliers", "is_chosen"), [(19, False), (20, True)])
def test_the_default_chooses_its_budget_from_twenty_outliers_up(outliers, is_chosen):
    frame = tables.noise(300, 3, outliers)
    frame.loc[frame.bad, "b"] = np.linspace(1.7, 2.4, outliers)

    def budget(**options):
        return frame.outliers.describe_subspace("bad", **options).settings["max_contested"]

    assert budget(max_contested="auto") > budget(objective="coverage") == 2
    assert budget() == (budget(max_contested="auto") if is_chosen else 2)


def test_many_outliers_that_all_lie_apart_contest_no_row():
    found = tables.shifted(300, 3, 25).outliers.describe_subspace("bad")
    assert (found.objective, found.settings["max_contested"]) == ("gap", 0)


def test_contested_rows_are_ranked_by_count_and_then_by_distance():
    x = [*np.linspace(0, 1, 40), 10, 10.1, -20, 30, -90]
    frame = pd.DataFrame({"x": [*x, 1000], "bad": np.arange(46) == 45})
    result = frame.outliers.describe_subspace("bad", max_contested=5, scale=None, radius=1)
    assert result.contested[:3].tolist() == [44, 42, 43]
    assert set(result.contested[3:]) == {40, 41}


def test_a_repeated_label_is_refined_only_where_it_is_unambiguous():
    frame = tables.off_the_line()
    frame.loc[77, ["b", "d"]] = [1.9, -0.3]
    result = frame.set_axis(frame.index % 100).outliers.describe_subspace("bad", max_contested=1)
    assert result.refine(outliers=result.contested).to_frame().role.iloc[77] == "explained"
    with pytest.raises(ValueError, match="several rows are labelled 50.*boolean mask"):
        result.refine(outliers=[50])


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    age = rng.integers(5, 26, 2_000)
    height = 32 + 2.1 * np.minimum(age, 18) + rng.normal(0, 2, 2_000)
    frame = pd.DataFrame({"age": age, "height": height.round(), "income": rng.normal(size=2_000)})
    frame.loc[0, ["age", "height"]] = [8, 72]
    return frame.assign(bad=frame.index == 0)


def test_a_six_foot_eight_year_old_is_described_by_height_alone(people):
    result = people.outliers.describe_subspace("bad", context="age")
    assert (result.features, result.gap) == (["height"], 18)
    assert "height is 72; normal rows with age = 8 have" in result.summary()
    others = pd.DataFrame({"age": [8, 8, 20], "height": [71, 49, 71]})
    assert result.match(others).tolist() == [True, False, False]


def test_small_context_groups_draw_a_warning_to_bin(people):
    with pytest.warns(OutlierWarning, match="context 'income'.*Bin the column"):
        result = people[:200].outliers.describe_subspace("bad", context="income")
    assert "context groups are so small" in result.summary()


@pytest.mark.parametrize("options", [{}, {"metric": "l2", "scale": "robust"}, {"objective": "gap"}])
def test_isolation_counts_each_new_row_and_the_original_normal_rows(options):
    frame, new = tables.two_causes(), tables.two_causes(60, seed=5).drop(columns="bad")
    new.loc[10:30, "d"] += np.linspace(0, 2, 21)
    new.loc[31, "f"] = np.nan
    result = frame.outliers.describe_subspace("bad", n_subspaces=2, **options)
    both = pd.concat([frame[~frame.bad], new], ignore_index=True)
    is_new, settings = both.index >= len(both) - 60, result.settings | {"neighbors": "normal"}
    counts = [
        brute_force.count(brute_force.distances(both, is_new, s.features, settings), s.radius)
        for s in result.subspaces
    ]
    expected = (np.min(counts, axis=0) < result.k_outlier)[is_new]
    assert 7 < expected.sum() < 30
    with pytest.warns(OutlierWarning, match="missing values in 'f'"):
        assert result.match(new, criterion="isolated").tolist() == expected.tolist()
    assert result.match(new[:0]).tolist() == []
    with pytest.raises(KeyError, match="no column 'd'"):
        result.match(new.drop(columns="d"))
    with pytest.raises(ValueError, match="'d' held numbers"):
        result.match(new.assign(d="high"))


def test_a_new_category_is_isolated_but_not_similar_and_draws_a_warning():
    frame = tables.noise(100, 1).assign(plan=["w", "x", "p", "p", *["q", "r"] * 48])
    with pytest.warns(OutlierWarning, match="restated"):
        result = frame.outliers.describe_subspace("bad")
    new = pd.DataFrame({"plan": ["q", "new", "p"]})
    for criterion, matches_new in [("isolated", True), ("similar", False)]:
        with pytest.warns(OutlierWarning, match="New categories in 'plan'"):
            assert result.match(new, criterion=criterion).tolist() == [False, matches_new, True]


@pytest.mark.filterwarnings("ignore:The outlier label")
def test_new_rows_are_read_as_the_original_ones_were():
    frame = tables.noise(100, 1)
    for old, new in (
        ([True, False], [1, 0]),
        ([1, 0], [True, False]),
        ([True, False], ["TRUE", "false"]),
    ):
        result = frame.assign(x=np.where(frame.bad, *old)).outliers.describe_subspace("bad")
        assert result.match(pd.DataFrame({"x": new})).tolist() == [True, False]
    frame["x"] = np.where(frame.bad, "#DIV/0!", frame.a.abs().round(1).astype(str))
    with pytest.warns(OutlierWarning, match="'x'"):
        result = frame.outliers.describe_subspace("bad", features="x")
    with pytest.warns(OutlierWarning, match="'x'"):
        assert result.match(frame[:1]).tolist() == [True]
    assert "x is missing or unreadable" in result.summary()


def test_to_dict_is_plain_json_and_settings_are_resolved():
    frame = tables.shifted().set_axis(pd.date_range("2024-01-01", periods=200))
    result = frame.outliers.describe_subspace(
        "bad",
        objective="coverage",
        radius=np.array([1.0, 4.0]),
        time_limit=np.inf,
        k_max=np.int8(9),
    )
    values = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert values["subspaces"][0]["outliers"][0] == values["explained"][0] == "2024-01-01T00:00:00"
    assert (values["features"], values["bound"], values["gap"]) == (["c"], 4, 7)
    resolved = {"max_contested": 1, "neighbors": "normal", "features": list("abcde"), "k_max": 9}
    assert resolved.items() <= values["settings"].items()


def test_the_result_is_frozen_and_outlives_changes_to_the_frame():
    frame = tables.shifted()
    result = frame.outliers.describe_subspace("bad")
    expected = frame.outliers.describe_subspace("bad").summary()
    frame.iloc[:, 2] = 0.0
    result.features.clear()
    result.settings["features"].clear()
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.status = "unknown"
    assert (result.summary(), result.features) == (expected, ["c"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k_min": 9, "k_max": 5}, "k_min=9 contradicts k_max=5"),
        ({"k_normal": 30}, "k_normal=30 contradicts k_max=20"),
        ({"k_normal": 3, "k_outlier": 5}, "k_outlier=5 contradicts k_normal=3"),
        ({"k_outlier": 10, "min_gap": 15}, "k_outlier=10 with min_gap=15 contradicts k_max=20"),
        ({"require": list("abcd")}, "require.*max_features=3"),
        ({"require": ["a", "b"], "never_together": ("b", "a")}, "require and never_together"),
        ({"require": "a", "ignore": "a"}, "require names 'a', which is in ignore"),
        ({"require": "a", "context": "a"}, "require names 'a', which is in context"),
        ({"require": "a", "features": ["b"]}, "require names 'a', which is not in features"),
        ({"features": ["a", "bad"]}, "'bad' is in both features and outlier_col"),
        ({"never_together": [("a", "a")]}, "never_together takes pairs"),
        ({"max_contested": 196}, "max_contested=196 would let all"),
        ({"max_contested": 1.5}, "max_contested must be a count"),
        ({"radius": [1, -1]}, "radius must be"),
        ({"metric": "cosine"}, "metric must be one of 'l1', 'l2', 'hamming'"),
        ({"time_limit": -1}, "time_limit must be"),
        ({"n_jobs": 0}, "n_jobs must not be 0"),
    ],
)
def test_bad_or_contradictory_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        tables.shifted().outliers.describe_subspace("bad", **options)


def test_a_wide_table_reaches_the_ceiling_with_no_feature_to_spare():
    frame = tables.noise(22, 200, outliers=3)
    options = {"objective": "gap", "k_max": 8, "max_features": 12}
    result = frame.outliers.describe_subspace("bad", time_limit=None, **options)
    assert (result.status, result.gap) == ("optimal", 6)
    brute_force.recount(frame, "bad", result)
    for dropped in result.features:
        rest = tuple(feature for feature in result.features if feature != dropped)
        smaller = brute_force.solve(frame, "bad", only=rest, **options)
        assert smaller is None or smaller[2] < 6
    assert "significance()" in result.summary()


def test_the_pairwise_model_improves_on_its_hint(monkeypatch):
    frame = tables.shifted(24, 6, outliers=2)
    frame.loc[1, "c"] = -14
    frame.loc[:1, "e"] = [4.2, -4.2]  # A weaker description, which dropping a feature cannot mend.
    expected = frame.outliers.describe_subspace("bad", objective="gap", k_max=10)
    for name in ("QUICK", "ENUMERABLE", "RESTARTS", "WORTH_A_TIE_BREAK"):
        monkeypatch.setattr(schedule, name, 0)
    hint = frame.outliers.all_subspaces("bad", k_max=10, ignore="c").iloc[-1]
    assert hint.gap < expected.gap
    monkeypatch.setattr(
        search, "beam_search", lambda *_: [tuple(map("abcdef".index, hint.features))]
    )
    result = frame.outliers.describe_subspace("bad", objective="gap", k_max=10, time_limit=None)
    assert (result.status, result.gap, result.bound) == ("optimal", expected.gap, expected.gap)


@pytest.mark.parametrize("seed", [9, 10, 20])
def test_distances_near_the_rounding_error_survive_the_recount(seed):
    frame = tables.noise(600, 2, 150, seed)
    frame[["a", "b"]] = (frame[["a", "b"]] * 0.01 + 47.6).astype("float32")
    result = frame.outliers.describe_subspace(
        "bad", objective="coverage", max_contested=0.2, k_max=6
    )
    assert (result.status, result.bound) == ("optimal", len(result.explained))
    assert (result.to_frame().neighbors_1[frame.bad] < result.k_outlier).sum() == result.bound


@pytest.mark.parametrize(("fill", "dtype"), [(1e8, "float32"), (1e20, "float64")])
@pytest.mark.parametrize("scale", ["standard", "robust"])
@pytest.mark.filterwarnings("ignore:Filler")
def test_one_fill_value_does_not_blur_the_other_rows(fill, dtype, scale):
    frame = tables.shifted(200, 3)
    frame.loc[100, "c"] = fill
    result = frame.astype({"c": dtype}).outliers.describe_subspace(
        "bad", max_contested=1, scale=scale
    )
    assert (result.features, result.gap, result.contested.tolist()) == (["c"], 18, [100])


def test_columns_that_all_exclude_each_other_leave_only_single_ones():
    frame = tables.shifted(60, 26)
    listed = frame.outliers.all_subspaces("bad", never_together=list(frame)[:26], max_features=9)
    assert listed.features.tolist() == [["c"]]


def test_a_huge_search_returns_a_true_status():
    frame = tables.noise(300, 5_000, outliers=30)
    result = frame.outliers.describe_subspace("bad", max_features=10, time_limit=3)
    assert result.status in ("feasible", "unknown")
    assert "time_limit" in result.summary()
    if result.subspaces:
        assert result.bound > len(result.explained)
        brute_force.recount(frame, "bad", result)


def test_a_limit_that_ends_before_the_frame_is_read_proves_nothing():
    frame = tables.shifted()
    result = frame.outliers.describe_subspace("bad", time_limit=1e-9, require=["c", "d"])
    assert (result.status, result.subspaces, len(result.unexplained)) == ("unknown", (), 4)
    with pytest.raises(ValueError, match="time_limit ran out"):
        result.refine()
    with pytest.warns(OutlierWarning, match="The list is incomplete"):
        assert not frame.outliers.all_subspaces("bad", time_limit=1e-9).attrs["complete"]


def test_a_strict_objective_that_is_cut_short_leaves_time_for_the_fallback(monkeypatch):
    explore = search.Search._explore

    def never_ending(self):
        while self._problem.objective.name == "gap":
            self._run.check()
        explore(self)

    monkeypatch.setattr(search.Search, "_explore", never_ending)
    result = tables.shifted().outliers.describe_subspace("bad", time_limit=4)
    assert (result.objective, result.features) == ("coverage", ["c"])
    assert "was found in time" in result.summary()


@pytest.mark.parametrize("solver", ["cp-sat", "python-constraint"])
def test_a_solver_does_not_give_up_on_a_subspace_that_needs_partners(solver):
    candidates = [
        Candidate(SimpleNamespace(columns=(j,)), (np.arange(3) != j) * 1, np.zeros(1, dtype=int))
        for j in range(3)
    ]
    request = Request(candidates, 3, Quality(3, 3, 0, 0, 0), None)
    assert len(load_solver(solver)(request, Run()).picks) == 3
