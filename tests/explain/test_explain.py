import numpy as np
import pandas as pd
import pytest
import tables
from planted import PLANTED, parity_table

from pandas_outlier import OutlierWarning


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


@pytest.mark.parametrize(("rows", "seed"), [(500, 0), (1_500, 1), (12_000, 2)])
def test_each_kind_of_cause_is_found_and_ordinary_rows_get_no_reason(rows, seed):
    frame, expected = every_kind(rows, seed)
    reasons = frame.outliers.explain("bad")
    assert reasons.columns.tolist() == ["features", "strength", "reason"]
    assert reasons.features[:8].tolist() == expected
    assert (reasons.strength[:8] > 2).all()
    silent = reasons[8:][reasons.features[8:].str.len() == 0]
    assert len(silent) >= 36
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
    assert frame.outliers.explain("bad", max_features=4).features.tolist() == [[]] * 3


def test_strength_is_isolation_over_what_95_percent_of_normal_rows_reach():
    x = np.random.default_rng(0).uniform(0, 1, 60)
    frame = pd.DataFrame({"x": [*x, 1.6], "bad": np.arange(61) == 60})
    knee = 3 * 1.482602218505602 * np.median(np.abs(x - np.median(x)))
    tamed = np.arcsinh((frame.x.to_numpy() - np.median(x)) / knee)
    nearest = np.sort(np.abs(tamed[:, None] - tamed[:60]), axis=1)
    expected = nearest[60, :5].mean() / np.quantile(nearest[:60, 1:6].mean(axis=1), 0.95)
    assert frame.outliers.explain("bad").strength.item() == pytest.approx(expected)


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
    assert reasons.evidence[reasons.clear].min() > reasons.evidence[~reasons.clear].max()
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
    assert "also unusual in 13 more columns" in line.reason


def test_a_level_that_was_flagged_whole_is_not_its_own_proof():
    frame = tables.shifted(2_000, outliers=6).assign(plan="basic")
    frame.loc[1:5, ["c", "plan"]] = [0.0, "trial"]
    reasons = frame.outliers.explain("bad", layout="long", n_reasons=1)
    assert reasons.reason[1].startswith("plan is trial, as in 4 other rows (all flagged);")
    assert reasons.evidence.idxmax() == 0
