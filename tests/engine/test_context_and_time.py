import numpy as np
import pandas as pd
import pytest
import tables

from pandas_outlier import OutlierWarning


def test_a_value_is_judged_within_its_context_and_a_small_one_borrows():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"site": ["cold", "warm"] * 200 + ["new"] * 2})
    frame["degrees"] = (np.where(frame.site == "cold", 0, 20) + rng.normal(size=402)).round(1)
    frame.loc[[0, 401], "degrees"] = [20, 900]
    found = frame.outliers.find(context="site")
    assert sorted(found.index) == [0, 401]
    assert found.peers[0] == "site == 'cold'"
    assert found.reason[401].endswith(
        "Only 2 rows have site = new, so it is compared with the whole table."
    )
    by_index = frame.set_index("site", append=True).outliers.find(context="site")
    assert by_index.reason.tolist() == found.reason.tolist()


def spoilt_sales():
    """Each wrong figure is an ordinary one for its shop, on another day."""
    sales = tables.daily_sales()
    wrong = sales.index[(sales.day.dt.day_of_week == 5) & (sales.day.dt.month == 7)][[0, 9, 18]]
    sales.loc[wrong, "sales"] = (sales.sales[wrong] * 0.6).round()
    return sales, sorted(wrong)


def test_time_shows_what_the_context_alone_cannot():
    sales, wrong = spoilt_sales()
    assert not set(sales.drop(columns="day").outliers.find(context="shop").index) & set(wrong)
    found = sales.outliers.find(context="shop", time="day")
    assert sorted(found.index[:3]) == wrong
    assert len(found) <= 5
    line, before = found.loc[wrong[0]], sales.sales[wrong[0] - 1]
    assert (line.kind, line.value < line.low) == ("time", True)
    assert f"after {before:,.0f} and before" in line.reason
    assert "the weekday" in line.reason


def test_steps_may_be_uneven_and_rows_unsorted():
    sales, wrong = spoilt_sales()
    kept = sales.index.isin(wrong) | (np.random.default_rng(0).random(len(sales)) < 0.6)
    uneven = sales[kept].sample(frac=1, random_state=0).set_index(["shop", "day"], append=True)
    found = uneven.outliers.find(context="shop", time="day", top=3)
    assert sorted(found.index.get_level_values(0)) == wrong


def test_dates_in_the_index_draw_a_hint():
    one_shop = tables.daily_sales().query("shop == 'north'").set_index("day")[["sales"]]
    with pytest.warns(OutlierWarning, match="use time='day'"):
        one_shop.outliers.find()


def test_time_needs_an_order_and_a_role_of_its_own():
    sales = tables.daily_sales()
    with pytest.raises(ValueError, match="'shop', which has no order"):
        sales.outliers.find(time="shop")
    with pytest.raises(ValueError, match="both time and context"):
        sales.outliers.find(time="day", context="day")


def test_a_value_beyond_a_long_pause_is_not_named_as_a_neighbor():
    sales = tables.daily_sales(400).drop(index=range(101, 120))
    sales.loc[100, "sales"] *= 1.5
    reason = sales.outliers.find(context="shop", time="day", top=5).reason[100]
    assert f", after {sales.sales[99]:.0f};" in reason


def test_the_only_large_context_may_be_the_missing_one():
    frame = tables.noise().drop(columns="bad")
    frame.loc[7::20, "a"], frame.loc[0, "b"] = np.nan, 50
    assert frame.outliers.find(context="a").column.to_dict() == {0: "b"}


def test_calm_spells_at_the_mode_do_not_make_every_move_odd():
    rng, sight = np.random.default_rng(0), np.full(8_000, 10.0)
    for start in range(10, 7_900, 80):
        fog = rng.integers(0, 8) + rng.normal(0, 1.2, 8).cumsum()
        sight[start : start + 16] = fog.clip(0.25, 9).round(2).repeat(2)
    frame = pd.DataFrame({"at": pd.date_range("2024", periods=8_000, freq="h"), "sight": sight})
    assert len(frame.outliers.find(time="at")) <= 3


def test_a_warm_day_does_not_blame_the_month_that_the_time_bears_out():
    at, rng = pd.date_range("2023", periods=8_760, freq="h"), np.random.default_rng(0)
    temp = 50 - 25 * np.cos(np.arange(8_760) / 8_760 * np.pi) + rng.normal(0, 1, 8_760)
    temp += 45 * np.exp(-np.square((np.arange(8_760) - 500) / 8))
    frame = pd.DataFrame({"at": at, "month": at.month, "temp": temp.round(1)})
    frame.loc[5_000, "month"] = 77
    assert frame.outliers.find(time="at").query("column == 'month'").index.tolist() == [5_000]


def test_the_equal_rows_of_one_moment_are_not_stuck():
    rng, days = np.random.default_rng(0), np.arange(100).repeat(10)
    lead = (50 + 30 * np.sin(days / 10) + rng.normal(0, 3, len(days))).round(1)
    frame = pd.DataFrame({"day": pd.Timestamp("2025") + pd.to_timedelta(days, "D"), "lead": lead})
    group = pd.concat([frame, frame.iloc[[500] * 30]], ignore_index=True)
    assert not group.outliers.find(time="day").reason.str.contains("stuck").any()
    frame.loc[500:549, "lead"] = frame.lead[500]
    assert frame.outliers.find(time="day").reason[range(500, 550)].str.contains("stuck").all()


def test_copies_within_a_day_make_no_time_series():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"day": pd.date_range("2024", periods=11).repeat(3_000)})
    frame["item"] = rng.choice(list("abcdefghijklmnopqrst"), len(frame))
    frame["quantity"] = rng.integers(1, 30, len(frame))
    baseline = frame[:-3_000].outliers.fit(time="day")
    lines = baseline.explain(frame[-3_000:], layout="long")
    assert "time" not in set(lines.kind)
