"""Errors that come in numbers are found, and what only looks like them is left alone."""

import warnings

import numpy as np
import pandas as pd
import pytest
import tables
from planted import clean_table

from pandas_outlier import OutlierWarning
from pandas_outlier._engine.evidence import to_base_10

pytestmark = pytest.mark.filterwarnings("ignore:Filler")


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def parcels(rng, rows=2_000):
    return pd.DataFrame(
        {"kg": rng.normal(40, 6, rows).round(1), "depot": rng.choice(list("xyz"), rows)}
    )


@pytest.mark.parametrize("count", [1, 2, 3, 6, 15, 60, 400])
def test_a_gross_slip_is_found_at_every_share(rng, count):
    frame = parcels(rng)
    frame.loc[: count - 1, "kg"] *= 1_000
    found = frame.outliers.find()
    tables.assert_finds(found, range(count))
    if count > 3:
        assert f"as if multiplied by 1,000, like {count - 1} other rows;" in found.reason[0]


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (lambda kg: (kg * 28.3495).round(1), "multiplied by 28.3495"),
        (lambda kg: -kg, "given the wrong sign"),
        (lambda kg: kg * 0 - 999, "looks like a filler"),
        (lambda kg: kg * 1.8 + 32, "in degrees Fahrenheit"),
    ],
)
def test_the_cause_is_named(rng, slip, words):
    frame = parcels(rng)
    frame.loc[:79, "kg"] = slip(frame.kg[:80])
    found = frame.outliers.find()
    tables.assert_finds(found, range(80))
    assert words in found.reason[0]


@pytest.mark.parametrize("value", [4_321, 777.5, -321])
def test_a_remote_value_in_many_rows_is_a_filler_although_no_customary_code(rng, value):
    frame = parcels(rng, 600)
    frame.loc[:11, "kg"] = value
    report = frame.outliers.report()
    assert report.issues.key.tolist() == [f"kg: filler {value}"]
    assert sorted(report.cells.position) == list(range(12))


def test_wild_values_of_any_size_do_not_hide_each_other(rng):
    frame = parcels(rng)
    frame.loc[:19, "kg"] = rng.uniform(120, 220, 20).round(1)
    tables.assert_finds(frame.outliers.find(), range(20))


def test_a_population_that_a_column_accounts_for_is_no_error(rng):
    frame = parcels(rng).assign(sort="box")
    frame.loc[1_900:, "sort"] = "pallet"
    frame.loc[(frame.sort == "pallet") | (frame.index < 30), "kg"] *= 10
    tables.assert_finds(frame.outliers.find(), range(30))


def test_two_like_values_in_a_small_group_of_a_wide_table(rng):
    frame = (
        tables.noise(3_000, 26)
        .drop(columns="bad")
        .assign(u=1.0, v=0.0, age=rng.integers(18, 90, 3_000))
    )
    frame[["u", "v"]], frame["course"] = (
        rng.normal(size=(3_000, 2)),
        rng.choice(list("pqrs"), 3_000),
    )
    frame.loc[:40, "course"], frame.loc[:40, "age"] = (
        "first year",
        [75, 73, *rng.integers(18, 43, 39)],
    )
    assert frame.outliers.find().column.reindex([0, 1]).tolist() == ["age", "age"]


@pytest.mark.parametrize("degrees", [1, 3, 1_000])
@pytest.mark.parametrize(("rows", "columns", "repeats"), [(200, 60, 3), (6_000, 5, 1)])
def test_at_most_one_ordinary_row_in_ten_to_the_evidence(rng, degrees, rows, columns, repeats):
    frames = (pd.DataFrame(rng.standard_t(degrees, (rows, columns))) for _ in range(repeats))
    evidence = pd.concat(frame.outliers.find(top=0.2).evidence for frame in frames)
    for power in (1, 2, 3):
        # Two hundred rows cannot show how heavy a tail is. docs/method.md gives this limit.
        allowed = rows * repeats / 10**power * (3 if rows < 1_000 and degrees < 5 else 1)
        assert (evidence >= power).sum() <= allowed + 3 * np.sqrt(allowed)
    assert (evidence >= 1).sum() > rows * repeats / 1_000


def test_text_columns_that_mostly_agree_stay_within_the_bound(rng):
    first = rng.choice(["ash", "elm", "oak", "yew", "fir"], 10_000)
    second = np.where(rng.random(10_000) < 0.01, rng.permutation(first), first)
    assert len(pd.DataFrame({"a": first, "b": second}).outliers.find()) <= 10


def test_a_long_tail_is_no_crowd():
    assert (
        not clean_table("skewed", 4_000, seed=3).outliers.find().reason.str.contains("like").any()
    )


@pytest.fixture
def hours(rng):
    at = pd.date_range("2024-05-01", periods=24 * 50, freq="h")
    return pd.DataFrame(
        {
            "at": at,
            "kw": (300 + 90 * np.cos(at.hour / 24 * 2 * np.pi) + rng.normal(0, 8, len(at))).round(
                1
            ),
        }
    )


def test_a_shifted_run_and_a_stuck_one_are_found_whole(hours):
    hours.loc[300:313, "kw"] += 80
    hours.loc[800:824, "kw"] = hours.kw[800]
    found = hours.outliers.find(time="at")
    tables.assert_finds(found, [*range(300, 314), *range(801, 825)], others=4)
    assert "stuck at that value" in found.reason[810]


def test_one_obvious_time_column_is_suggested(hours):
    with pytest.warns(OutlierWarning, match="'at' holds dates, and 'kw' follows them.*time='at'"):
        hours.outliers.find()
    with pytest.warns(OutlierWarning, match="time='day' and context='shop'"):
        tables.daily_sales(200).outliers.find()


def test_month_ends_are_a_season(rng):
    day = pd.date_range("2021-01-01", periods=1_000)
    frame = pd.DataFrame(
        {"day": day, "paid": (rng.normal(400, 15, 1_000) + 900 * day.is_month_end).round()}
    )
    frame.loc[[89, 200], "paid"] = [400, 1_300]
    tables.assert_finds(frame.outliers.find(time="day"), [89, 200])


def test_where_nothing_can_choose_it_says_or(rng):
    frame = pd.DataFrame({"km": rng.uniform(1, 30, 2_000).round(1)})
    frame["fare"] = (2 * frame.km + rng.normal(0, 1, 2_000)).round(2)
    frame.loc[0] = [5, 50]
    assert frame.outliers.find().reason[0].endswith("may be the wrong one.")
    frame["minutes"] = (3 * frame.km + rng.normal(0, 1.5, 2_000)).round()
    assert frame.outliers.find().column[0] == "fare"
    assert "Either" not in frame.outliers.find().reason[0]


def test_events_that_happen_to_follow_each_other_are_no_run(rng):
    at = pd.date_range("2024-05-01", periods=3_000, freq="7min")
    tolls = pd.DataFrame({"at": at, "toll": 5.76 * (rng.random(3_000) < 0.06)})
    tolls.loc[2_900:2_903, "toll"] = 5.76
    assert tolls[:2_800].outliers.fit(time="at").find(tolls[2_800:]).empty


def test_a_large_factor_is_not_named_where_it_would_leave_next_to_nothing(rng):
    frame = pd.DataFrame({"litres": rng.uniform(5, 60, 3_000).round(1)})
    frame["kg"] = (0.2 * frame.litres * rng.normal(1, 0.05, 3_000)).round(2)
    frame.loc[:59, "kg"] *= 1_000
    frame.loc[70] = [39.6, 41.5]
    reasons = frame.outliers.find().reason
    assert "1,000, like 59 other rows" in reasons[0]
    assert "multiplied" not in reasons[70]


def test_evidence_is_minus_the_log_of_a_chance_to_base_ten():
    chances = np.array([1e-3, 1e-6, 1e-20])
    assert to_base_10(-np.log(chances)) == pytest.approx([3, 6, 20], abs=0.001)


def test_an_empty_corner_is_never_as_sure_as_a_gross_value(rng):
    """Distances between rows have light tails, which say little of what lies far beyond them."""
    angle = rng.uniform(0, 2 * np.pi, 2_000)
    ring = pd.DataFrame({"x": np.cos(angle), "y": np.sin(angle), "bad": np.arange(2_000) == 0})
    ring.loc[0, ["x", "y"]] = 0
    line = ring.outliers.explain("bad", layout="long").iloc[0]
    assert line.clear
    assert line.evidence < 10


def test_dates_that_nothing_follows_are_not_suggested_as_time(rng, hours):
    with warnings.catch_warnings(record=True, action="always") as caught:
        hours.assign(kw=rng.permutation(hours.kw)).outliers.find()
    assert caught == []


def test_a_slip_in_one_column_is_not_believed_of_its_partner(rng):
    frame = pd.DataFrame({"km": rng.lognormal(2, 0.9, 4_000).round(1)})
    frame["fuel"] = (0.7 * frame.km * rng.normal(1, 0.03, 4_000)).round(2)
    frame.loc[:149, "km"] *= 10
    report = frame.outliers.report()
    assert report.issues.key[0] == "km: multiplied by 10"
    assert set(report.cells.query("position < 150").column) == {"km"}


def test_a_running_total_does_not_excuse_a_spell_in_another_unit(rng):
    frame = pd.DataFrame({"at": pd.date_range("2024", periods=2_000, freq="h")})
    frame["temp"] = 15 + 6 * np.sin(frame.index / 24 * 2 * np.pi) + rng.normal(0, 0.4, 2_000)
    frame["meter"] = rng.uniform(1, 3, 2_000).cumsum()
    frame.loc[500:560, "temp"] = frame.temp[500:561] * 1.8 + 32
    tables.assert_finds(
        frame.round({"temp": 1, "meter": 1}).outliers.find(time="at"), range(500, 561)
    )


@pytest.mark.parametrize("seed", [5, 9])
def test_a_long_tail_in_the_difference_of_two_like_columns_is_no_swap(seed):
    rng = np.random.default_rng(seed)
    own, gap = rng.normal(27, 5, 2_000).round(), 3 + 2 * rng.standard_t(3, 2_000)
    frame = pd.DataFrame({"own": own, "partner": (own + gap).round()})
    assert "swap" not in set(frame.outliers.report().cells.cause)


def test_swapped_columns_that_overlap_are_found(rng):
    high = rng.normal(125, 15, 2_000)
    frame = pd.DataFrame({"high": high, "low": 30 + 0.4 * high + rng.normal(0, 8, 2_000)}).round()
    frame.iloc[:60] = frame.iloc[:60, ::-1].to_numpy()
    swapped = frame.outliers.report().cells.query("cause == 'swap'").index.unique()
    assert len(swapped) > 30
    assert swapped.max() < 60


@pytest.mark.parametrize("count", [4, 15])
@pytest.mark.parametrize("spoil", [lambda v: 37 * v, lambda v: v + 3_000, lambda v: -v - 500])
def test_remote_numbers_do_not_hide_each_other_in_a_small_table(rng, count, spoil):
    frame = pd.DataFrame({"age": rng.uniform(20, 60, 120).round(1), "other": rng.normal(size=120)})
    frame.loc[: count - 1, "age"] = spoil(frame.age[:count])
    assert sorted(frame.outliers.find().index) == list(range(count))
