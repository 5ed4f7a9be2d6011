"""The changes of `explain_model` keep what holds in every row of the table."""

import numpy as np
import pandas as pd
import pytest

from pandas_outlier import OutlierWarning

ROWS = 300


def changed(frame, column, **keywords):
    """Return the rows with the highest values of one column, once changed, and their answers."""
    found = frame.outliers.explain_model(lambda rows: rows[column], top=3, **keywords)
    assert found.cleared.all()
    lines = [{**frame.loc[row], **changes} for row, changes in found.changes.items()]
    return pd.DataFrame(lines), found


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def shares(rng):
    frame = pd.DataFrame(100 * rng.dirichlet([9, 7, 5, 4, 3, 2, 1], ROWS), columns=[*"abcdefg"])
    return frame.assign(other=rng.normal(size=ROWS))


@pytest.mark.parametrize("decimals", [0, 1, 12])
@pytest.mark.parametrize("unit", [1, 1e-4])
def test_shares_keep_their_sum_and_the_one_to_blame_leads(shares, decimals, unit):
    frame = shares.round(decimals) * unit + 7
    frame.loc[frame.e.nlargest(40).index[3:], "b"] = np.nan
    rows, found = changed(frame, "e", max_features=1)
    assert (
        ((rows[[*"abcdefg"]] - 7).sum(axis=1) / unit - 100).abs() < 3.5 * 0.1 ** min(decimals, 6)
    ).all()
    assert all(names[0] == "e" and "other" not in names for names in found.features)
    assert found.reason.str.match(r"The model flags it for e = [\d.]+; .*would change too").all()


@pytest.mark.parametrize(
    "derive",
    [
        lambda rows: rows.x + 2 * rows.y,
        lambda rows: (rows.x * rows.y).round(2),
        lambda rows: (rows.x / rows.y).astype("float32"),
        lambda rows: np.log1p(rows.x),
    ],
)
def test_a_derived_column_stays_derived(rng, derive):
    frame = pd.DataFrame(rng.lognormal(2, 1, (ROWS, 3)).round(2), columns=[*"xyz"])
    rows, found = changed(frame.assign(derived=derive), "x")
    assert rows.derived.tolist() == pytest.approx(derive(rows).tolist())
    assert "z" not in found.features.sum()


def test_a_row_that_breaks_the_sum_is_mended_by_one_cell_and_frees_no_other(rng):
    frame = pd.DataFrame(rng.uniform(0, 9, (ROWS, 2)), columns=[*"xy"]).eval("total = x + y")
    frame.loc[0, "total"] = 500
    _, found = changed(frame, "total")
    assert found.features.map(len).tolist() == [1, 3, 3]


def test_a_copy_in_other_units_follows_unless_it_is_itself_mistyped(rng):
    frame = pd.DataFrame({"c": rng.normal(15, 8, ROWS)}).eval("f = 32 + 1.8 * c")
    frame.loc[0, "f"] = 500
    assert changed(frame, "f")[1].features.tolist() == [["f"], ["f", "c"], ["f", "c"]]


def test_correlated_columns_and_a_shared_gross_value_are_not_tied(rng):
    frame = pd.DataFrame(rng.normal(size=(ROWS, 3)), columns=[*"xyz"])
    frame["near"] = frame.x + rng.normal(0, 0.05, ROWS)
    frame.loc[0, ["y", "z"]] = 1e9
    assert changed(frame, "x")[1].features.sum() == ["x"] * 3
    found = frame.outliers.explain_model(lambda rows: rows.y.mask(rows.y > 9, 0), top=3)
    assert found.features.sum() == ["y"] * 3


def test_an_end_stays_after_its_start(rng):
    start = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, ROWS), "D")
    frame = pd.DataFrame(
        {"start": start, "end": start + pd.to_timedelta(rng.integers(0, 90, ROWS), "D")}
    )
    found = frame.outliers.explain_model(
        lambda rows: rows.end.dt.quarter + rows.end.dt.year * 4 > 8099,
        threshold=1,
        rows=frame.start > "2024-10-15",
    )
    rows = pd.DataFrame([{**frame.loc[row], **new} for row, new in found.changes.items()])
    assert len(rows)
    assert found.cleared.all()
    assert (rows.start <= rows.end).all()


def test_a_city_keeps_its_state(rng):
    city = rng.choice(8, ROWS, p=[0.02] + [0.14] * 7)
    frame = pd.DataFrame(
        {"city": [f"c{c}" for c in city], "state": [f"s{(c + 1) // 2}" for c in city]}
    )
    found = frame.outliers.explain_model(lambda rows: rows.state.eq("s0"), threshold=1)
    pairs = set(map(tuple, frame.to_numpy()))
    assert all((new["city"], new["state"]) in pairs for new in found.changes)
    assert found.features.tolist() == [["state", "city"]] * (city == 0).sum()


@pytest.mark.parametrize("drop_first", [False, True])
@pytest.mark.parametrize("scale", [lambda x: (x - x.mean()) / x.std(), lambda x: 2 * x - 1])
def test_scaled_indicators_change_as_one_category(rng, scale, drop_first):
    plans = pd.Series(rng.choice([*"abcd"], ROWS, p=[0.4, 0.3, 0.25, 0.05]))
    frame = scale(pd.get_dummies(plans, prefix="plan", drop_first=drop_first, dtype=float))

    def score(rows):
        assert (rows > 0).sum(axis=1).between(not drop_first, 1).all()
        return rows.plan_d > 0

    found = frame.outliers.explain_model(score, threshold=1)
    rows = pd.DataFrame([{**frame.loc[row], **new} for row, new in found.changes.items()])
    assert found.cleared.all()
    assert (rows > 0).sum(axis=1).between(not drop_first, 1).all()


def test_a_column_that_cannot_change_by_itself_is_named(shares):
    with pytest.warns(OutlierWarning, match="'e' cannot change without columns that are left out"):
        found = shares.outliers.explain_model(lambda rows: rows.e, top=1, about=["e", "other"])
    assert found.changes.item() == {}
    assert found.features.item() == ["e"]


def test_a_number_is_not_replaced_by_a_missing_value(rng):
    frame = pd.DataFrame(rng.normal(size=(ROWS, 2)), columns=[*"xy"])
    frame.loc[frame.y.nlargest(60).index[3:], "x"] = np.nan
    frame.loc[frame.y.nlargest(3).index, "x"] = [7, 8, 9]
    found = frame.outliers.explain_model(lambda rows: rows.x.fillna(0), threshold=5)
    assert [pd.notna(changes["x"]) for changes in found.changes] == [True] * 3


def test_a_zero_in_another_column_does_not_hide_that_a_row_breaks_a_ratio(rng):
    frame = pd.DataFrame({"minutes": rng.uniform(50, 300, ROWS), "calls": rng.poisson(3, ROWS)})
    frame["charge"] = (0.17 * frame.minutes).round(2)
    frame.loc[0, ["charge", "calls"]] = [900, 0]
    assert changed(frame, "charge")[1].features.map(len).tolist() == [1, 2, 2]
