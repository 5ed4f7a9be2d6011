"""`fit`, and what a Baseline says of new rows."""

import dataclasses
import datetime as dt
import io
import pickle
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import tables

from pandas_outlier import OutlierWarning
from pandas_outlier._monitor import history

SLIPS = {0: "total", 1: "country", 2: "shipped", 3: "city", 4: "weight"}


def with_slips(frame):
    frame = frame.copy()
    frame.loc[0, "total"] *= 10
    frame.loc[1, "country"] = "AT" if frame.country[1] != "AT" else "NO"
    frame.loc[2, "shipped"] += pd.Timedelta(days=3_653)
    frame.loc[3, "city"] = "Olso"
    frame.loc[4, "weight"] = np.nan
    return frame


@pytest.fixture(scope="module")
def baseline():
    return tables.orders(2_000).outliers.fit()


@pytest.fixture
def new():
    return with_slips(tables.orders(200, seed=1))


def test_it_finds_the_entry_errors_and_nothing_else(baseline, new):
    found = baseline.find(new)
    assert found.column.to_dict() == SLIPS
    assert list(found) == list(new.outliers.find())
    assert found.evidence.is_monotonic_decreasing
    assert len(baseline.find(new, top=0.1)) == 20


def test_explain_answers_every_row(baseline, new):
    rows = baseline.explain(new[:8].set_axis(list("abcdefgg")))
    assert (list(rows), "".join(rows.index)) == (["features", "strength", "reason"], "abcdefgg")
    assert all(SLIPS[row] in rows.features.iloc[row] for row in SLIPS)
    long = baseline.explain(new, layout="long", n_reasons=1)
    assert long.index.equals(new.index)
    assert long.column[:5].to_dict() == SLIPS


def test_peers_are_rows_of_the_history(baseline, new):
    lines = baseline.explain(new[:40], layout="long").dropna(subset="peers")
    assert [len(tables.orders(2_000).query(q)) for q in lines.peers] == lines.n_peers.tolist()


@pytest.mark.filterwarnings("ignore:The context")
@pytest.mark.parametrize("context", [None, "city"])
@pytest.mark.parametrize("layout", ["rows", "long"])
def test_a_rows_reasons_depend_on_no_other_new_row(new, context, layout):
    alone, together = (tables.orders(400).outliers.fit(context=context) for _ in range(2))
    new.loc[6:9, "product"] = ["sofa", "sofa", "bed", None]
    one_by_one = [alone.explain(new[row : row + 1], layout=layout) for row in range(12)]
    pd.testing.assert_frame_equal(
        pd.concat(one_by_one), together.explain(new, layout=layout).loc[:11]
    )


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_new_rows_may_come_in_another_order_and_dtype(baseline, new, backend):
    other = new.assign(note="extra").iloc[::-1, ::-1].convert_dtypes(dtype_backend=backend)
    other = other.astype({"unit price": "float32", "city": "category"})
    pd.testing.assert_frame_equal(
        baseline.find(other).sort_index(), baseline.find(new).sort_index()
    )


@pytest.mark.parametrize(("old", "young"), [("float32", "float64"), ("float64", "float32")])
def test_a_value_is_the_same_in_either_precision(old, young):
    frame = tables.noise(2_000).drop(columns="bad").assign(rate=0.1)
    assert frame.astype(old).outliers.fit().find(frame[:20].astype(young)).empty


def test_a_new_level_is_a_reason_only_where_those_are_unusual():
    frame, rng = tables.orders(2_000), np.random.default_rng(0)
    frame["buyer"] = [f"buyer {n}" for n in rng.zipf(1.3, len(frame))]
    found = frame.outliers.fit().find(
        frame[:2].assign(buyer="buyer 987654", city=[frame.city[0], "Olso"])
    )
    assert found.column.to_dict() == {1: "city"}


def test_constants_and_twins_are_watched():
    frame = tables.noise(2_000).drop(columns="bad").eval("twice = 2 * a").assign(unit="kg", rate=5)
    new = frame[:4].assign(unit=["kg", "lb", "kg", "kg"], rate=[5, 5, 50, 5])
    new.loc[3, "twice"] += 1
    found = frame.outliers.fit().find(new).column
    assert (found[1], found[2], len(found)) == ("unit", "rate", 3)
    assert found[3] in ("a", "twice")


def test_flagged_rows_are_left_out_and_a_few_errors_do_no_harm():
    frame = tables.shifted(1_000, outliers=8)
    assert "(n=992)" in frame.outliers.fit("bad").find(frame[:1]).reason.item()
    assert frame.outliers.fit(ignore="bad").find(frame[:1]).column.item() == "c"
    assert "992 rows" in repr(frame[8:].outliers.fit("bad"))


@pytest.mark.parametrize("time", [None, "ordered"])
@pytest.mark.parametrize("days", [20, 200, 700])
def test_later_dates_are_no_oddity_but_an_error_in_them_is(time, days):
    def dated(frame, start, loaded):
        ordered = pd.Timestamp(start) + pd.to_timedelta(frame.index % days, "D")
        shipped = ordered + (frame.shipped - frame.ordered)
        frame = frame.assign(ordered=ordered, shipped=shipped, loaded=pd.Timestamp(loaded))
        return frame.assign(year=ordered.year, month=ordered.month) if days > 365 else frame

    old = dated(tables.orders(1_400), "2023-06-01", "2025-06-01")
    new = dated(tables.orders(700, seed=1), "2025-06-01", "2027-06-01")
    new.loc[10, "shipped"] += pd.Timedelta(days=90)
    new.loc[11, "shipped"] = pd.Timestamp("2204-01-01")
    found = old.outliers.fit(time=time).find(new)
    assert found.column[10] in ("ordered", "shipped")
    assert found.column[11] == "shipped"
    assert len(found) <= 4, found.reason.tolist()[:6]


@pytest.mark.parametrize("time", [None, "ordered"])
@pytest.mark.parametrize(("days", "pause"), [(92, 0), (92, 40), (730, 0), (730, 100)])
def test_columns_that_move_on_with_the_date_are_no_oddity(time, days, pause):
    frame = tables.orders(10 * (days + pause + 10))[["total", "ordered", "shipped"]].copy()
    ordered = pd.Timestamp("2022-01-01") + pd.to_timedelta(frame.index * 144, "min")
    frame = frame.assign(ordered=ordered, shipped=ordered + (frame.shipped - frame.ordered))
    frame = frame.assign(number=frame.index // 3, so_far=frame.total.cumsum(), month=ordered.month)
    frame = frame.assign(
        period=ordered.strftime("month %Y-%m"), key=ordered.strftime("%Y%m%d").astype(int)
    )
    new = frame[-100:].copy()
    new.iloc[50, new.columns.get_loc("so_far")] *= 10
    found = frame[: 10 * days].outliers.fit(time=time).find(new)
    assert found.column[new.index[50]] == "so_far"
    assert len(found) <= 5, found.reason.tolist()[:4]


def test_an_estimate_of_a_later_date_is_later_too(baseline):
    new = tables.orders(1).assign(
        ordered=pd.Timestamp("2027-03-01"), shipped=pd.Timestamp("2027-05")
    )
    assert re.search(", 61 days (after ordered|before shipped);", baseline.find(new).reason.item())
    assert re.search("about 3 days (after|before) \\(usually", baseline.find(new).reason.item())


@pytest.fixture(scope="module")
def shops():
    sales = tables.daily_sales(1_000).set_index(["shop", "day"])
    is_old = sales.index.get_level_values("day") < "2025-02-01"
    return sales[is_old].outliers.fit(context="shop", time="day"), sales[~is_old]


def on_days(sales, first, days):
    return sales[sales.index.isin(pd.date_range(first, periods=days), level="day")].copy()


def test_with_time_today_is_judged_by_recent_history(shops):
    baseline, later = shops
    today = on_days(later, "2025-02-01", 1)
    assert baseline.find(today).empty
    today.loc["south", "sales"] = today.sales["south"].item() * 1.3
    found = baseline.find(today)
    assert (found.index.tolist(), found.kind.item()) == ([today.index[1]], "time")


def test_a_jump_that_all_new_rows_share_is_found(shops):
    baseline, later = shops
    week = on_days(later, "2025-02-01", 7)
    week.loc["west", "sales"] = week.sales["west"].to_numpy() * 1.4
    found = baseline.find(week).index
    assert ("west", pd.Timestamp("2025-02-01")) in found
    assert set(found.get_level_values("shop")) == {"west"}


@pytest.mark.parametrize("days", [1, 7])
@pytest.mark.parametrize("first", ["2025-03-15", "2025-07-05"])
def test_months_after_the_history_only_plain_errors_alert(shops, first, days):
    baseline, later = shops
    assert baseline.find(on_days(later, first, days)).empty
    assert len(baseline.find(on_days(later, first, days) * 20)) == 3 * days


def test_an_ordered_category_goes_on_in_its_order():
    weeks = [f"week {n}" for n in range(103)]
    frame = pd.DataFrame({"week": pd.Categorical(weeks, weeks, ordered=True)})
    frame["level"] = np.arange(103) + np.random.default_rng(0).normal(0, 0.3, 103)
    frame.loc[101, "level"] = 50
    old = frame[:100].assign(week=frame.week[:100].cat.remove_unused_categories())
    baseline = old.outliers.fit(time="week")
    assert "at week = week 101" in baseline.find(frame[100:]).reason.iloc[0]
    with pytest.raises(ValueError, match="no place in its order"):
        baseline.find(frame[100:].astype({"week": str}))


def test_a_long_history_is_sampled_but_keeps_small_contexts_and_rare_levels(monkeypatch):
    monkeypatch.setattr(history, "_MOST_ROWS", 600)
    frame = tables.orders(20_000).assign(channel="web", branch="main")
    frame.loc[:3, "channel"], frame.loc[10:39, "branch"] = "phone", "kiosk"
    baseline = frame.outliers.fit(context="branch")
    assert "601 rows, kept from 20,000" in repr(baseline)
    reasons = baseline.explain(frame.loc[[0, 10]].assign(weight=[3, 1e4])).reason
    assert "only 1 of the 571 sampled baseline rows" in reasons[0]
    assert "branch = kiosk have" in reasons[10]
    assert "(n=30)" in reasons[10]
    shuffled = frame.sample(frac=1, random_state=0).outliers.fit(context="branch")
    pd.testing.assert_frame_equal(shuffled.find(frame, top=9), baseline.find(frame, top=9))


def sales_of(shops):
    return pd.DataFrame({"shop": shops, "sale": np.random.default_rng(0).normal(50, 5, len(shops))})


def test_rows_that_are_kept_for_rare_levels_do_not_distort_the_usual_shares(monkeypatch):
    monkeypatch.setattr(history, "_MOST_ROWS", 1_000)
    kiosks = [f"kiosk {first}{second}" for first in "abcdefghij" for second in "abcdefghij"]
    frame = sales_of(["north", "south", "west"] * 10_000 + kiosks * 3)
    frame.loc[30_000:, "sale"] = np.nan
    baseline = frame.sample(frac=1, random_state=0).outliers.fit()
    new = sales_of(["north", "south", "west"] * 300).eval("sale = sale + 0.01")
    assert baseline.report(new).verdict == "pass"
    new.loc[:89, "sale"] = np.nan
    text = baseline.report(new).issues.query("cause == 'share'").text.item()
    assert text.startswith("sale is missing in 10% of the 900 rows")
    assert text.endswith("in the baseline, 1%.")


@pytest.mark.filterwarnings("error:The context 'shop' has new values")
def test_a_rare_context_that_the_sample_missed_is_not_new(monkeypatch):
    monkeypatch.setattr(history, "_MOST_ROWS", 300)
    shops = [f"shop {first}{second}" for first in "abcd" for second in "abcdefghij"]
    kiosks = [f"kiosk {letter}" for letter in "abcde"]
    baseline = sales_of(shops * 150 + kiosks * 3).outliers.fit(context="shop")
    assert baseline.find(sales_of(shops + kiosks)).empty


def test_of_a_long_history_with_time_the_latest_rows_are_kept(monkeypatch):
    monkeypatch.setattr(history, "_MOST_ROWS", 300)
    sales = tables.daily_sales(801)
    is_old = sales.day < sales.day.max()
    baseline = sales[is_old].outliers.fit(context="shop", time="day")
    assert baseline.find(sales[~is_old].eval("sales = 1.3 * sales")).kind.tolist() == ["time"] * 3


def test_an_unparseable_cell_among_a_few_new_numbers_is_missing(baseline):
    new = tables.orders(6, seed=1).astype({"total": str})
    new.loc[2, "total"] = "#DIV/0!"
    with pytest.warns(OutlierWarning, match="Cast 'total' .such as '#DIV/0!'"):
        assert baseline.find(new).level.to_dict() == {2: "#DIV/0!"}


def test_a_lone_row_may_say_that_it_has_no_value(baseline):
    with pytest.warns(OutlierWarning, match="Cast 'total' .such as 'n/a'"):
        assert baseline.find(tables.orders(1).assign(total="n/a")).level.item() == "missing"


@pytest.mark.filterwarnings("ignore:Cast")
@pytest.mark.parametrize(
    "levels",
    [
        pd.Categorical(["01234", "02134", "10001"]),
        pd.Categorical(["01", "01", "A1"]),
        pd.Categorical([Decimal("0.10"), Decimal("0.25"), None]),
        pd.Categorical(pd.date_range("2024", periods=3)),
        pd.to_timedelta([1, 30, -2], "h"),
        [dt.time(23, 30), dt.time(0, 30), None],
    ],
    ids=range(6),
)
def test_rows_that_went_through_a_csv_file_are_the_same_rows(levels):
    frame = tables.noise(1_500, 1).drop(columns="bad")
    frame["odd"] = pd.Series(levels).take(frame.index % 3).set_axis(frame.index)
    baseline, new = frame.outliers.fit(about="odd"), frame[:2]
    again = pd.read_csv(io.StringIO(new.to_csv(index=False)))
    pd.testing.assert_frame_equal(baseline.explain(again), baseline.explain(new))


def test_a_time_that_is_years_off_is_named(shops):
    baseline, later = shops
    today = on_days(later, "2025-02-01", 1).reset_index().assign(day=pd.Timestamp("2204-01-01"))
    with pytest.warns(OutlierWarning, match="'day' is years outside .* 3 rows, such as 2204-01-01"):
        baseline.find(today)


def test_rows_without_their_context_are_not_taken_for_one_series(shops):
    baseline, later = shops
    with pytest.warns(OutlierWarning, match="context 'shop' has new values .None."):
        assert baseline.find(on_days(later, "2025-02-01", 1).reset_index().assign(shop=None)).empty


def test_a_new_context_is_named(shops):
    baseline, later = shops
    with pytest.warns(OutlierWarning, match="context 'shop' has new values .'nort'."):
        baseline.find(on_days(later, "2025-02-01", 1).rename(index={"north": "nort"}))


def test_no_new_rows_give_no_lines(baseline, new):
    assert baseline.find(new[:0]).shape == (0, 14)
    assert baseline.explain(new[:0]).shape == (0, 3)


def test_it_is_frozen_and_crosses_processes(baseline, new):
    with pytest.raises(dataclasses.FrozenInstanceError):
        baseline.features = []
    assert baseline.features == list(new)
    assert pickle.loads(pickle.dumps(baseline)).find(new).equals(baseline.find(new))


def test_mistakes_are_named(baseline, new):
    with pytest.raises(KeyError, match="new rows lack a column: no column 'total'"):
        baseline.find(new.drop(columns="total"))
    with pytest.raises(ValueError, match="'total' held numbers, but"):
        baseline.find(new.assign(total="high"))
    with pytest.raises(TypeError, match="Expected a DataFrame"):
        baseline.find(new.iloc[0])
    with pytest.raises(ValueError, match="outlier_col, which was not given"):
        new.outliers.fit(top=3)
    with pytest.raises(ValueError, match="at least two rows"):
        new[:1].outliers.fit()
    with pytest.warns(OutlierWarning, match="Left out 'note': constant or wholly missing"):
        assert "note" not in new.assign(note=np.nan).outliers.fit().features


def weather(days):
    rng, at = np.random.default_rng(0), pd.date_range("2023", periods=24 * days, freq="h")
    frame = pd.DataFrame({"at": at, "mon": at.month, "month": at.month_name()})
    frame["temp"] = 10 - 10 * np.cos(2 * np.pi * at.day_of_year / 365) + rng.normal(0, 1, len(at))
    return frame.assign(wind=rng.uniform(0, 30, days).repeat(24) + rng.normal(0, 1, len(at)))


@pytest.mark.parametrize("days", [121, 800])
def test_new_rows_are_not_judged_as_of_the_last_month_of_the_history(days):
    """The shorter history has one day of May, and the longer ends in March."""
    frame = weather(days + 150)
    baseline = frame[: 24 * days].outliers.fit(time="at")
    new = frame[24 * days :][: 24 * 30] if days < 365 else frame[-24 * 30 :]
    assert baseline.find(new).column.isin(["mon", "month", "wind"]).sum() < len(new) / 20
    assert (baseline.find(new).column == "temp").sum() < len(new) / 20


def test_a_quantity_that_is_mostly_one_is_not_the_first_quarter():
    rng, at = np.random.default_rng(0), pd.date_range("2023", periods=2_000, freq="h")
    frame = pd.DataFrame({"at": at, "kg": rng.normal(9, 1, len(at))})
    frame["pieces"] = rng.choice([1, 2, 3], len(at), p=[0.94, 0.04, 0.02])
    frame.loc[1_990, "pieces"] = 500
    found = frame[:1_900].outliers.fit(time="at").find(frame[1_900:])
    assert found.column.to_dict() == {1_990: "pieces"}
