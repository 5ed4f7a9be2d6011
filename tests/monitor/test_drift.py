"""Findings about a whole batch or table, and what must not become one."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tables
from saved_models import new_rows

from pandas_outlier import load
from pandas_outlier._engine import engine

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")


def table_issues(report):
    """Return the issues that are about the table as a whole, and not about single cells."""
    issues = report.issues
    is_wanted = issues.cause.isin(["share", "shift", "count", "repeat", "gap"])
    return issues[is_wanted].reset_index(drop=True)


def flights(first, days, seed=0, size=200):
    """Local hours are five behind the stamp. Days have their own weather; Sundays are quiet."""
    rng, dates = np.random.default_rng(seed), pd.date_range(first, periods=days)
    counts = rng.poisson(size * np.where(dates.day_of_week == 6, 0.5, 1))
    rows = counts.sum()
    local = dates.repeat(counts) + pd.to_timedelta(rng.integers(5 * 60, 24 * 60, rows), "min")
    delay = (rng.exponential(12, rows) * rng.lognormal(0, 0.15, days).repeat(counts)).round()
    left = local + pd.to_timedelta(delay, "min")
    frame = pd.DataFrame(
        {
            "at": local.tz_localize("UTC") + pd.Timedelta(hours=5),
            "m": local.month,
            "d": local.day,
            "w": local.isocalendar().week.to_numpy(int),
            "h": local.hour,
            "planned": 100 * local.hour + local.minute,
            "left": 100.0 * left.hour + left.minute,
            "delay": delay,
            "airport": rng.choice(["north", "south", "west"], rows),
            "fuel": rng.lognormal(8, 0.3, rows).round(),
        }
    )
    frame.loc[rng.random(rows) < 0.02, ["left", "delay"]] = np.nan
    return frame


@pytest.fixture(scope="module", params=[None, "at"])
def baseline(request):
    return flights("2025-01-01", 31).outliers.fit(time=request.param)


def test_ordinary_days_of_the_next_months_are_quiet(baseline):
    days = [
        flights(day, 1, seed)
        for seed, day in enumerate(pd.date_range("2025-02-01", periods=8, freq="9D"), 1)
    ]
    reports = [baseline.report(day) for day in days]
    assert [line for report in reports for line in table_issues(report).text] == []
    assert sum(len(report.cells) for report in reports) <= 0.003 * sum(map(len, days))


@pytest.mark.parametrize(
    ("broken", "column", "kind", "words"),
    [
        (
            lambda f: f.assign(
                left=f.left.mask(f.index % 2 == 0), delay=f.delay.mask(f.index % 2 == 0)
            ),
            "delay",
            "share",
            "Missing in the same rows: left.",
        ),
        (lambda f: f[f.airport != "west"], "airport", "gap", "is west in none of the"),
        (lambda f: f.replace({"airport": {"west": "east"}}), "airport", None, "airport is"),
        (lambda f: f.assign(fuel=f.fuel * 1_000), "fuel", "shift", "multiplied by 1,000."),
        (lambda f: f.assign(fuel=f.fuel * (f.index % 3 > 0)), "fuel", "share", "fuel is 0 in 3"),
        (lambda f: f.assign(fuel=3_000.0), "fuel", "shift", "3,000 to 3,000"),
        (lambda f: pd.concat([f, f]), None, "repeat", "repeat an earlier row"),
        (lambda f: f[:0], None, "count", "There are no rows."),
    ],
)
def test_a_broken_feed_is_one_finding(baseline, broken, column, kind, words):
    report = baseline.report(broken(flights("2025-02-05", 1, seed=1)))
    (line,) = table_issues(report).itertuples()
    assert (None if pd.isna(line.column) else line.column, line.cause) == (
        column,
        kind or line.cause,
    )
    assert words in line.text
    assert report.summary().splitlines()[1] == f"- {line.text}"
    assert report.verdict == "fail"
    assert len(report.issues) <= 4


def test_the_count_goes_by_the_weekday():
    baseline = flights("2025-01-01", 56).outliers.fit(time="at")
    assert table_issues(baseline.report(flights("2025-03-02", 1))).empty
    assert table_issues(baseline.report(flights("2025-03-04", 1, size=80))).cause.tolist() == [
        "count"
    ]


@pytest.mark.parametrize("rows", [30, 200_000])
def test_a_change_must_be_large_as_well_as_certain(rows):
    def batch(rows, seed, drift):
        rng = np.random.default_rng(seed)
        return pd.DataFrame(
            {"x": rng.normal(drift, 1, rows), "kind": rng.random(rows) < 0.3 + drift / 4}
        )

    assert table_issues(batch(5_000, 0, 0).outliers.fit().report(batch(rows, 1, 0.1))).empty


def test_repeated_rows_count_only_beyond_chance():
    rng = np.random.default_rng(0)
    assert table_issues(pd.DataFrame(rng.integers(0, 12, (2_000, 4))).outliers.report()).empty
    twice = pd.concat([tables.orders(500), tables.orders(500)[:9]])
    assert table_issues(twice.outliers.report()).text.item().startswith("9 of the 509 rows repeat")
    assert table_issues(twice.assign(note=np.arange(509) // 2).outliers.report(ignore="note")).empty


@pytest.mark.parametrize(
    "moments",
    [
        pd.bdate_range("2024-01-01", periods=200),
        pd.date_range("2024-01-01", periods=300, freq="B", tz="Europe/Berlin"),
        pd.date_range("2024-03-20", periods=6_000, freq="h", tz="Europe/Oslo"),
        pd.date_range("2024-03-20", periods=6_000, freq="h", tz="Europe/Oslo").tz_localize(None),
        pd.date_range("2024-01-01", periods=400, tz="America/New_York"),
        pd.date_range("2010-01-31", periods=120, freq="ME"),
        pd.date_range("2010-01-01", periods=120, freq="MS"),
        pd.Index(range(1_900, 2_020)),
    ],
)
def test_absent_and_repeated_moments_by_context(moments):
    frame = pd.DataFrame(
        {"shop": np.repeat(["a", "b"], len(moments)), "at": moments.append(moments)}
    )
    frame["sold"] = np.random.default_rng(0).normal(100, 5, len(frame))
    assert table_issues(frame.outliers.report(context="shop", time="at")).empty
    broken = pd.concat([frame.drop(50), frame.tail(1)])
    lines = table_issues(broken.outliers.report(context="shop", time="at")).set_index("cause").text
    assert sorted(lines.index) == ["gap", "repeat"]
    assert str(moments[50])[:10] in lines["gap"]
    assert lines["gap"].endswith("for shop = a.")
    assert lines["repeat"].endswith("for shop = b.")


def test_a_mapping_that_drifts_is_no_law():
    rng, (day, train) = np.random.default_rng(0), np.divmod(np.arange(100 * 50), 100)
    platform = (train + (day > rng.integers(0, 400, 100)[train])) % 30
    frame = pd.DataFrame({"day": pd.Timestamp("2025") + pd.to_timedelta(day, "D")})
    frame = frame.assign(train=[f"T{t}" for t in train], platform=[f"P{p}" for p in platform])
    tomorrow = frame[-100:].assign(
        day=pd.Timestamp("2025-02-20"), platform=np.roll(frame.platform[-100:], 1)
    )
    assert frame.outliers.fit().find(tomorrow).empty


@pytest.mark.parametrize("keywords", [{}, {"context": "shop", "time": "day"}])
def test_its_own_history_gives_no_more_alerts_than_find(keywords):
    sales = tables.daily_sales(300)
    sales.loc[[50, 400], "sales"] *= 3
    assert len(sales.outliers.fit(**keywords).find(sales)) <= len(sales.outliers.find(**keywords))


def test_a_month_of_daily_figures_catches_a_gross_value():
    history = pd.DataFrame({"share": np.random.default_rng(0).lognormal(-4, 0.6, 31)})
    assert history.outliers.fit().find(pd.DataFrame({"share": [0.02, 4.0]})).index.tolist() == [1]


def test_a_file_of_format_1_gives_table_level_findings():
    stored = load(Path(__file__).parents[1] / "saved/format_1/baseline.json")
    assert "weight" in set(table_issues(stored.report(new_rows().assign(weight=np.nan))).column)


def test_a_baseline_that_was_asked_once_travels_fitted(monkeypatch, tmp_path):
    tables.customers().outliers.fit().save(tmp_path / "baseline.json")
    baseline, new = load(tmp_path / "baseline.json"), tables.customers(20, seed=1).assign(owed=9e5)
    expected = baseline.find(new)
    monkeypatch.setattr(engine, "fit_model", None)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(baseline)).find(new), expected)


def test_the_manuals_recipe_for_dask_gives_the_lines_of_one_call(tmp_path, monkeypatch):
    import dask.dataframe as dd
    from distributed import Client

    baseline, new = tables.orders(2_000).outliers.fit(), tables.orders(3_000, seed=1)
    new.loc[::150, "total"] *= 10
    new.loc[7::400, "city"] = "Bergn"
    dd.from_pandas(new, npartitions=3).to_parquet(tmp_path / "orders", write_index=False)
    manual = (Path(__file__).parents[2] / "docs/monitoring.md").read_text(encoding="utf-8")
    recipe, names = manual.split("```python")[1].split("```")[0], {"baseline": baseline}
    monkeypatch.chdir(tmp_path)
    with Client(n_workers=1, threads_per_worker=2, dashboard_address=None, host="127.0.0.1"):
        exec(recipe, names)
    found, expected = names["found"], baseline.find(new)
    assert len(expected) >= 28
    pd.testing.assert_frame_equal(found.sort_index(), expected.sort_index(), check_dtype=False)


def test_a_day_that_the_history_holds_already_is_said_to():
    at = pd.date_range("2024-03-01", periods=24 * 40, freq="h")
    history = pd.DataFrame({"at": at, "kw": np.random.default_rng(0).normal(300, 9, len(at))})
    found = table_issues(history.outliers.fit(time="at").report(history[-24:]))
    assert found.text.str.startswith("24 of the 24 rows are in the baseline already").any()


def meters(days, first="2025-01-01", seed=0):
    rng, at = np.random.default_rng(seed), pd.date_range(first, periods=24 * days, freq="h")
    frame = pd.DataFrame({"at": at.repeat(4), "meter": list("ABCD") * len(at)})
    frame["kw"] = (np.tile([10, 20, 30, 40], len(at)) + rng.normal(0, 0.5, len(frame))).round(2)
    return frame


@pytest.mark.parametrize(("hours", "lacking"), [(range(6), 18), (range(19, 24), 19)])
def test_a_series_that_stops_or_starts_late_lacks_what_the_others_have(hours, lacking):
    baseline = meters(30).outliers.fit(time="at", context="meter")
    day = meters(1, "2025-01-31", seed=1)
    assert baseline.report(day).verdict == "pass"
    found = table_issues(baseline.report(day[(day.meter != "B") | day["at"].dt.hour.isin(hours)]))
    assert found.cause.tolist() == ["gap"]
    assert f"lacks {lacking} time points" in found.text[0]
    assert found.text[0].endswith("for meter = B.")


def test_a_series_that_always_opens_late_lacks_nothing():
    frame = meters(31)
    frame = frame[(frame.meter != "B") | (frame["at"].dt.hour >= 2)]
    is_old = frame["at"] < "2025-01-31"
    baseline = frame[is_old].outliers.fit(time="at", context="meter")
    assert table_issues(baseline.report(frame[~is_old])).empty


def test_meters_that_climb_at_their_own_pace_are_quiet():
    frame = meters(45)
    frame["kwh"] = frame.groupby("meter").kw.cumsum().round(2)
    days = frame["at"].dt.day_of_year
    baseline = frame[days <= 40].outliers.fit(time="at", context="meter")
    assert sum(len(baseline.find(frame[days == day])) for day in range(41, 46)) <= 1


def test_all_groups_that_stopped_are_named():
    frame = meters(31)
    baseline = frame[:-96].outliers.fit(time="at", context="meter")
    found = table_issues(baseline.report(frame[-96:].query("meter in ['A', 'D']")))
    assert found.text[found.cause == "gap"].tolist() == [
        "meter is B in none of the 48 rows; in the baseline, 25%. Also absent: C."
    ]


def test_a_day_that_is_cut_short_is_no_hourly_batch():
    baseline = flights("2025-01-01", 31).outliers.fit(time="at")
    day = flights("2025-02-03", 1, seed=1).sort_values("at")
    assert "count" in table_issues(baseline.report(day[:30])).cause.tolist()
    assert "count" not in table_issues(baseline.report(day[day.h.between(12, 14)])).cause.tolist()


@pytest.mark.parametrize(
    ("column", "value", "words"),
    [
        ("at", pd.NaT, "at is missing in 100%"),
        ("at", pd.Timestamp(0), "at is years outside the baseline in 96 of the 96 rows"),
        ("key", None, "key is missing in 100%"),
    ],
)
def test_a_lost_time_or_key_is_a_finding(column, value, words):
    frame = meters(11).assign(key=lambda own: [f"K-{i:05}" for i in own.index])
    baseline, day = frame[:-96].outliers.fit(time="at"), frame[-96:]
    assert table_issues(baseline.report(day.drop(columns="key"))).empty
    assert table_issues(baseline.report(day.assign(**{column: value}))).text[0].startswith(words)


@pytest.mark.parametrize(
    ("factor", "words"), [(0.5, "divided by about 2."), (60, "multiplied by 60.")]
)
def test_a_shift_names_a_unit_only_where_it_is_sure(factor, words):
    frame = meters(11)
    day = frame[-96:].assign(kw=frame.kw * factor)
    assert table_issues(frame[:-96].outliers.fit().report(day)).text[0].endswith(words)


def test_the_day_of_the_month_is_no_running_total():
    frame = meters(190).query("meter == 'A'").assign(day=lambda own: own["at"].dt.day)
    baseline = frame[frame["at"] < "2025-06-25"].outliers.fit(time="at")
    assert "day" not in set(baseline.find(frame[-24:]).column)


@pytest.mark.parametrize(("starts_anew", "rows"), [(True, []), (False, [430])])
def test_a_total_that_starts_anew_may_have_done_so_in_a_pause(starts_anew, rows):
    day = pd.date_range("2024", periods=440)
    sales = pd.Series(np.random.default_rng(0).uniform(5, 15, len(day)).round(2))
    so_far = sales.groupby(day.to_period("Q")).cumsum() if starts_anew else sales.cumsum()
    frame = pd.DataFrame({"day": day, "so_far": so_far})
    frame.loc[430:, "so_far"] -= frame.so_far[430] - 0.7 * frame.so_far[360]
    found = frame[:361].outliers.fit(time="day").find(frame[430:])
    assert found.index[found.reason.str.contains("running total")].tolist() == rows


def test_a_day_of_the_year_that_is_counted_another_way_has_no_trend():
    day = pd.date_range("2021", "2024-01-10")
    frame = pd.DataFrame({"date": day, "day_of_year": day.day_of_year + (day.month > 2)})
    assert frame[:-10].outliers.fit(time="date").find(frame[-10:]).empty


def test_copies_that_come_many_rows_later_are_ordinary_if_the_history_has_them():
    rows, values = np.arange(5_000), np.random.default_rng(0).normal(50, 5, (5_000, 3))
    # Of every 250 rows, the last 50 repeat the first 50.
    frame = pd.DataFrame(values[np.where(rows % 250 < 200, rows, rows - 200)], columns=list("abc"))
    baseline, new = frame[:4_000].outliers.fit(), frame[4_000:]
    assert table_issues(baseline.report(new)).empty
    assert table_issues(baseline.report(pd.concat([new, new]))).cause.tolist() == ["repeat"]


def test_a_long_batch_that_overlaps_the_history_keeps_its_usual_share_of_copies():
    at = pd.date_range("2025-01-01", periods=60).repeat(50)
    frame = pd.DataFrame({"at": at, "kg": np.random.default_rng(0).normal(50, 5, len(at))})
    frame = pd.concat([frame, frame[at >= "2025-01-31"][::10]], ignore_index=True)
    baseline = frame[frame["at"] < "2025-02-10"].outliers.fit(time="at")
    assert table_issues(baseline.report(frame[frame["at"] >= "2025-02-07"])).empty


def test_a_column_that_arrives_empty_is_missing_and_not_swapped():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"price": rng.normal(500, 30, 1_200), "fee": rng.normal(3, 0.3, 1_200)})
    new = frame[1_000:].assign(fee=frame.price, price=np.nan)
    missing, shifted = table_issues(frame[:1_000].outliers.fit().report(new)).text
    assert missing.startswith("price is missing in 100% of the 200 rows")
    assert shifted.startswith("fee has a median of 50")


def test_a_slight_shift_of_negative_amounts_among_zeros_does_not_matter():
    rng = np.random.default_rng(0)
    refunds = np.where(rng.random(40_000) < 0.09, rng.normal(-100, 15, 40_000), 0)
    frame = pd.DataFrame({"refund": refunds})
    baseline, new = frame[:32_000].outliers.fit(), frame[32_000:]
    assert table_issues(baseline.report(1.045 * new)).empty
    assert table_issues(baseline.report(1.3 * new)).cause.tolist() == ["shift"]
