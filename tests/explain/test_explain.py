import re

import numpy as np
import pandas as pd
import pytest
import tables
from planted import PLANTED, parity_table

from pandas_outlier import OutlierWarning
from pandas_outlier._explain import relations


def every_kind(rows, seed):
    """Rows 0 to 7 each have a cause of their own. Rows 8 to 47 are ordinary, yet flagged."""
    rng = np.random.default_rng(seed)
    frame = tables.noise(rows, 4, outliers=48, seed=seed + 50)
    frame["follows_a"] = frame.a + rng.normal(0, 0.3, rows)
    frame["plan"] = rng.choice(["small", "medium", "large"], rows)
    frame["price"] = frame.plan.map({"small": 10, "medium": 20, "large": 30}) + rng.normal(
        size=rows
    )
    frame["region"] = rng.choice(["north", "south"], rows)
    frame["skewed"] = rng.lognormal(size=rows)
    causes = [
        {"b": 7},
        {"a": 1.4, "follows_a": -1.4},
        {"plan": "small", "price": 30},
        {"region": "moon"},
        {"c": np.nan},
        {"skewed": 300},
        {"follows_a": 15},
        {"d": -6},
    ]
    for row, cause in enumerate(causes):
        frame.loc[row, list(cause)] = list(cause.values())
    frame.loc[100, "region"] = "moon"
    return frame, [list(cause) for cause in causes]


@pytest.mark.parametrize(("rows", "seed"), [(500, 0), (6_000, 2)])
def test_each_kind_of_cause_is_found_and_ordinary_rows_get_no_reason(rows, seed):
    frame, expected = every_kind(rows, seed)
    reasons = frame.outliers.explain("bad")
    assert reasons.columns.tolist() == ["features", "strength", "reason"]
    pairs = list(zip(reasons.features[:8], reasons.reason, expected, strict=False))
    assert all(
        set(named) >= set(cause) and text.split()[0] in cause for named, text, cause in pairs
    )
    assert sum(named == cause for named, _, cause in pairs) >= 6  # Others may be odd by chance.
    assert (reasons.strength[:8] > 1.3).all()
    silent = reasons[8:][reasons.features[8:].str.len() == 0]
    assert len(silent) >= 33
    assert set(silent.strength) == {1}
    opening = "Nothing clearly sets this row apart from the normal rows. Most unusual, but weak: "
    assert silent.reason.str.startswith(opening).all()


@pytest.mark.parametrize("columns", [10, 100])
def test_a_parity_pattern(columns):
    assert parity_table(800, columns).outliers.explain("flag").features.tolist() == [PLANTED] * 5


def test_parity_over_four_columns():
    frame = tables.noise(1_000, 12, outliers=2)
    signs = np.sign(frame[["a", "b", "c"]])
    signs["d"] = signs.prod(axis=1) * np.where(frame.bad, -1, 1)
    frame[list("abcd")] = signs + frame[list("ijkl")].to_numpy()[::-1] * 0.1
    assert frame.outliers.explain("bad").features.tolist() == [list("abcd")] * 2


def test_five_columns_hidden_among_a_hundred():
    """Normal rows are high in four of the five, so every smaller subspace looks full."""
    rng, hidden = np.random.default_rng(0), [3, 21, 40, 77, 98]
    frame = pd.DataFrame(rng.random((1_000, 100)))
    high = np.arange(5) != rng.integers(0, 5, (1_000, 1))
    high[:3] = True
    frame[hidden] = high + rng.normal(0, 0.06, (1_000, 5))
    frame["bad"] = frame.index < 3
    assert frame.outliers.explain("bad").features.tolist() == [hidden] * 3
    assert set(hidden).isdisjoint(frame.outliers.explain("bad", max_features=4).features.sum())


def with_first(values, rows=400, columns=4):
    """Normal noise in which only the first row is flagged, and has these values."""
    frame = tables.noise(rows, columns, outliers=1)
    frame.loc[0, list(values)] = list(values.values())
    return frame


@pytest.mark.parametrize("context", [None, "shop"])
@pytest.mark.parametrize("shape", ["lognormal", "pareto", "mostly zero", "dates"])
def test_twice_the_largest_normal_value_leads(shape, context):
    rng = np.random.default_rng(1)
    frame = tables.noise(200, 3, outliers=1).assign(shop=np.arange(200) % 2)
    x = rng.pareto(0.7, 200) if shape == "pareto" else rng.lognormal(0, 2, 200)
    x *= (rng.random(200) < 0.1) if shape == "mostly zero" else 1
    x[1::2] *= 100 if context else 1
    x[0] = 2 * (x[2::2] if context else x[1:]).max()
    frame["x"] = pd.Timestamp("2020") + pd.to_timedelta(x.round(), "D") if shape == "dates" else x
    line = frame.outliers.explain("bad", context=context).iloc[0]
    assert "x" in line.features
    assert line.reason.startswith("x is")


def test_a_far_cell_comes_before_a_broken_relation_and_both_are_listed():
    frame = with_first({"a": 1.5, "c": 9})
    frame["b"] = np.where(frame.bad, -1.5, frame.a + frame.b / 100)
    assert frame.outliers.explain("bad").reason[0].startswith("c is 9; normal rows have")
    assert frame.outliers.explain("bad", layout="long").kind.tolist() == ["extreme", "relation"]


def test_a_far_total_is_set_against_its_range_before_its_law():
    frame = tables.noise(400, 2, outliers=1).round(2)
    frame["total"] = (frame.a + frame.b).round(2).mask(frame.bad, 77.25)
    reason = frame.outliers.explain("bad").reason[0]
    assert reason.startswith("total is 77.25; normal rows have")
    assert "but a + b is" in reason


def test_far_cells_are_named_within_the_limits_of_max_features_and_about():
    explain = with_first({"a": 20, "b": -40, "d": 30}).outliers.explain
    assert explain("bad").features[0] == ["a", "b", "d"]
    assert explain("bad", max_features=2).features[0] == ["b", "d"]
    assert explain("bad", about=["a", "c"]).features[0] == ["a"]
    assert list(explain("bad", about=["c", "a"], layout="wide")) == ["a", "c"]


def test_strength_and_the_wide_score_grow_with_the_departure():
    frames = [with_first({"b": value}, columns=2) for value in (0, 4, 6, 20, 500, 1e6)]
    strengths = [frame.outliers.explain("bad").strength[0] for frame in frames]
    scores = [frame.outliers.explain("bad", layout="wide").b[0] for frame in frames]
    assert strengths[0] == 1
    assert (np.diff([strengths, scores]) > 0).all()


def test_the_wide_layout_scores_every_feature_and_marks_each_kind_of_cause():
    frame, expected = every_kind(500, 0)
    frame.insert(0, "twice_b", 2 * frame.b)
    wide = frame.outliers.explain("bad", layout="wide")
    assert list(wide) == list(frame.drop(columns="bad"))
    assert wide.index.tolist() == list(range(48))
    assert wide.twice_b.equals(wide.b)
    for row, cause in enumerate(expected):
        assert set(wide.drop(columns="twice_b").loc[row].nlargest(len(cause)).index) == set(cause)


def test_few_ordinary_rows_get_a_reason_among_skewed_and_correlated_columns():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(np.exp(rng.normal(size=(1_500, 1)) + rng.normal(size=(1_500, 6))))
    assert 0.02 < frame.outliers.explain(frame.index < 500).features.map(bool).mean() < 0.12


def test_a_very_wide_table_gets_its_far_cell_and_its_broken_relation(monkeypatch):
    monkeypatch.setattr(relations, "_WIDE", 20)
    monkeypatch.setattr(relations, "_RELATED_COLUMNS", 6)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 40)))
    frame[31] = frame[17] + frame[31] / 20
    frame.loc[0, 25], frame.loc[1, [17, 31]] = 33, [1, -1]
    features = frame.outliers.explain(frame.index < 2).features
    assert 25 in features[0]
    assert features[1] == [17, 31]
    assert "1 of 300 rows is flagged" in frame.outliers.report(frame.index < 1).summary()


@pytest.mark.parametrize("layout", ["rows", "long", "wide"])
def test_a_baseline_follows_the_same_rules(layout):
    frame = every_kind(500, 0)[0].drop(index=range(8, 48)).round(2)
    normal, new = (frame[mask].drop(columns="bad") for mask in (~frame.bad, frame.bad))
    own = frame.outliers.explain("bad", layout=layout)
    theirs = normal.outliers.fit().explain(new, layout=layout)
    compared = {"rows": ["features"], "long": ["column", "kind"], "wide": list(new)}[layout]
    pd.testing.assert_frame_equal(own[compared], theirs[compared])


def test_the_long_layout_has_a_line_for_every_row_and_calls_the_weak_ones_weak():
    frame, _ = every_kind(1_500, 1)
    frame.loc[0, "region"] = "mars"
    reasons = frame.outliers.explain("bad", layout="long")
    first = reasons[reasons["rank"] == 1]
    assert first.index.tolist() == list(range(48))
    assert set(reasons.column[0]) == {"b", "region"}
    assert first.kind[3:8].tolist() == ["category", "missing", "extreme", "extreme", "extreme"]
    assert first.clear[:8].all()
    assert (reasons.reason.str.endswith("This is weak evidence.") == ~reasons.clear).all()
    assert reasons.evidence[reasons.clear].min() > -np.log10(0.05)
    assert len(frame.outliers.explain("bad", layout="long", n_reasons=1)) == 48


def test_a_broken_relation_is_said_once():
    reasons = tables.off_the_line().outliers.explain("bad", layout="long")
    assert reasons.index.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("rows", [400, 20_000])
def test_unflagged_copies_do_not_hide_a_value(rows):
    frame = tables.noise(rows, 3, outliers=2).round(1)
    frame.loc[:8, "b"] = 77
    with pytest.warns(OutlierWarning, match="Filler"):
        reasons = frame.outliers.explain("bad", layout="long", n_reasons=1)
    assert reasons.reason.str.startswith("b is 77, as in 8 other rows;").all()
    assert reasons.n_alike.tolist() == [8, 8]


def test_a_row_far_out_in_many_columns_and_alarming_in_none():
    frame = tables.noise(2_000, 14, outliers=1)
    frame.iloc[0, :14] = [2.2, -2.2] * 7
    line = frame.outliers.explain("bad", layout="long").iloc[0]
    assert (line.kind, line.clear) == ("many", True)
    line = frame.outliers.explain("bad").iloc[0]
    assert len(line.features) == 5
    assert line.reason.endswith("No one value is decisive, but together they set the row apart.")


def test_a_level_that_was_flagged_whole_is_not_its_own_proof():
    frame = tables.shifted(2_000, outliers=6).assign(plan="basic")
    frame.loc[1:5, ["c", "plan"]] = [0.0, "trial"]
    reasons = frame.outliers.explain("bad", layout="long", n_reasons=1)
    assert reasons.reason[1].startswith("plan is trial, as in 4 other rows (all flagged);")
    assert reasons.evidence.idxmax() == 0


def test_a_relation_about_a_lesser_cell_leads_if_it_is_the_strongest_reason():
    frame = with_first({"a": 1.9, "c": 2.5, "d": 0}, rows=2_000)
    frame["b"] = np.where(frame.bad, -1.9, frame.a + frame.b / 10)
    line = frame.outliers.explain("bad").iloc[0]
    assert line.reason.split()[0] in "ab"
    assert {"a", "b"} <= set(line.features)


def test_a_relation_does_not_hide_that_a_value_is_beyond_all_normal_rows():
    frame = with_first({"a": -1}, rows=2_000)
    frame["b"] = frame.a + frame.b / 10
    frame.loc[0, "b"] = frame.b.max() + 0.1
    assert re.match(r"b is [\d.]+; normal rows have", frame.outliers.explain("bad").reason[0])
