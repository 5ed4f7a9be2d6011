"""A feed that is judged each day: what is ordinary in it, and what names a break."""

import numpy as np
import pandas as pd
import pytest

from pandas_outlier._audit.table_checks.run import table_findings
from pandas_outlier._monitor import api
from pandas_outlier._monitor.reading import read_batch
from pandas_outlier._monitor.verdict import HistoryComparison

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")


def unfitted(history, **keywords):
    """Table-level findings need no engine, so these tests do not wait for one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(api, "prepare", lambda engine, run: None)
        return history.outliers.fit(**keywords)


def findings(baseline, new):
    """By their sentences."""
    case, history = (
        read_batch(baseline._history, new),
        HistoryComparison(baseline._history.folds, list),
    )
    found = table_findings(case, lambda rows, with_ids: 0 * rows, (), history)
    return {own.text: own for own in found}


def visits(first, days=1, seed=1, size=600):
    rng, dates = np.random.default_rng(seed), pd.date_range(first, periods=days)
    counts = rng.poisson(size * np.where(dates.day_of_week > 4, 0.6, 1))
    rows = counts.sum()
    hours = rng.normal(14, 3, rows).clip(0, 23.9)
    return pd.DataFrame(
        {
            "at": dates.repeat(counts) + pd.to_timedelta((3_600 * hours).round(), "s"),
            "country": rng.choice(["DE", "FR", "UK", "US", "BR"], rows),
            "browser": rng.choice(["chrome", "safari", "firefox"], rows),
            "paid": rng.random(rows) < 0.3,
            "basket": rng.lognormal(3, 0.5, rows).round(2),
            "seconds": rng.lognormal(5, 0.7, rows).round(),
        }
    )


@pytest.fixture(scope="module")
def shop():
    return unfitted(visits("2025-01-06", 35, seed=0), time="at")


@pytest.mark.parametrize("days", [1, 7])
def test_ordinary_days_and_weeks_are_quiet(shop, days):
    for seed, first in enumerate(pd.date_range("2025-02-10", periods=8, freq="3D"), 1):
        assert not findings(shop, visits(first, days, seed))


def is_german(frame):
    return frame.country == "DE"


def is_german_safari(frame):
    return is_german(frame) & (frame.browser == "safari")


BREAKS = {
    "less True, country = DE": (
        lambda f: f.assign(paid=f.paid & ~is_german(f)),
        "paid is True in 0% of the 115 rows with country = DE; in the baseline, 31%.",
    ),
    "up, browser = safari, country = DE": (
        lambda f: f.assign(basket=f.basket.mask(is_german_safari(f), 100 * f.basket)),
        "browser = safari and country = DE; in the baseline, 20.39. It looks multiplied by 100.",
    ),
    "more missing, country = DE": (
        lambda f: f.assign(basket=f.basket.mask(is_german(f))),
        "basket is missing in 100% of the 115 rows with country = DE; in the baseline, never.",
    ),
    "less DE": (lambda f: f[~is_german(f)], "country is DE in none of the"),
    "less DE, browser = safari": (
        lambda f: f[~is_german_safari(f)],
        "country is DE in 0% of the",
    ),
    "renamed DE to Germany": (
        lambda f: f.replace({"country": {"DE": "Germany"}}),
        "in the baseline, never. It looks like a new name for DE, which had 20% and is absent.",
    ),
    "swapped with seconds": (
        lambda f: f.assign(basket=f.seconds, seconds=f.basket),
        "basket and seconds look swapped",
    ),
    "swapped with country": (
        lambda f: f.assign(browser=f.country, country=f.browser),
        "browser and country look swapped",
    ),
    "late": (lambda f: f.assign(at=f["at"] + pd.Timedelta(hours=5)), "at looks 5 hours late"),
    "early": (lambda f: f.assign(at=f["at"] - pd.Timedelta(hours=8)), "at looks 8 hours early"),
    "up": (lambda f: f.assign(basket=1.2 * f.basket), "basket has a median of 2"),
    "few rows": (lambda f: f[::2], "rows in the period from 2025-02-11; in the baseline"),
}


@pytest.mark.parametrize("key", BREAKS)
def test_a_break_is_one_finding_that_names_its_cause(shop, key):
    spoil, words = BREAKS[key]
    found = findings(shop, spoil(visits("2025-02-11")))
    assert [own.key for own in found.values()] == [key], list(found)
    assert words in next(iter(found))


def test_two_causes_are_two_findings(shop):
    day = visits("2025-02-11").assign(seconds=np.nan)
    day.loc[is_german(day), "basket"] *= 100
    found = {own.key: own for own in findings(shop, day).values()}
    assert set(found) == {"more missing", "up, country = DE"}
    rows = np.array(found["up, country = DE"].rows) - len(shop._history.rows)
    assert rows.tolist() == np.flatnonzero(is_german(day)).tolist()


def test_a_day_that_is_lost_from_a_week_is_named(shop):
    week = visits("2025-02-10", 7)
    (words,) = findings(shop, week[week["at"].dt.day != 12])
    assert words.startswith("at has 0 rows in the period from 2025-02-12;")


@pytest.mark.parametrize("short_day", ["2025-02-04", "2025-02-11", "2025-02-13"])
@pytest.mark.parametrize("hours", [range(9), range(15, 24)])
def test_a_day_of_the_history_that_was_cut_short_makes_no_whole_day_odd(short_day, hours):
    rng, at = np.random.default_rng(0), pd.date_range("2025-02-04", "2025-02-26", freq="5min")[:-1]
    warmth = np.where(at.day_of_week > 4, 16, 21) - 3 * np.cos(at.hour / 24 * 2 * np.pi)
    frame = pd.DataFrame({"at": at, "celsius": rng.normal(warmth, 0.3)})
    is_lost = (at.normalize() == short_day) & ~at.hour.isin(hours)
    baseline = unfitted(frame[(at < "2025-02-14") & ~is_lost], time="at")
    for date in ("2025-02-14", "2025-02-18", "2025-02-20"):
        day = frame[at.normalize() == date]
        assert not findings(baseline, day)
    assert [own.key for own in findings(baseline, day.eval("celsius = 2 * celsius")).values()] == [
        "up"
    ]


def test_a_whole_tuesday_is_ordinary_though_the_only_one_before_was_cut_short():
    history = visits("2025-02-05", 9, seed=0)
    history = history[~history["at"].between("2025-02-11 11:00", "2025-02-12")]
    baseline, day = unfitted(history, time="at"), visits("2025-02-18")
    assert not findings(baseline, day)
    assert [own.key for own in findings(baseline, day[::30]).values()] == ["few rows"]


def test_summer_time_is_no_shifted_clock(shop):
    day = visits("2025-02-11")
    assert not findings(shop, day.assign(at=day["at"] + pd.Timedelta(hours=1)))


@pytest.mark.parametrize(("share", "is_found"), [(0.56, False), (0.63, True)])
def test_a_share_must_change_by_a_tenth_however_sure_it_is(share, is_found):
    def flags(share):
        return pd.DataFrame({"paid": np.random.default_rng(0).random(20_000) < share})

    assert bool(findings(unfitted(flags(0.5)), flags(share))) == is_found


@pytest.mark.parametrize(("swing", "is_found"), [(0.0, True), (0.3, False)])
def test_a_change_is_judged_by_how_much_the_historys_days_differ(swing, is_found):
    history, day = visits("2025-01-06", 35, seed=0, size=300), visits("2025-02-11", size=300)
    weather = np.random.default_rng(0).lognormal(0, swing, 366)
    history["basket"] *= weather[history["at"].dt.day_of_year]
    found = findings(unfitted(history, time="at"), day.assign(basket=1.4 * day.basket))
    assert bool(found) == is_found


def order_lines(first, days, seed):
    rng, dates = np.random.default_rng(seed), pd.date_range(first, periods=days)
    orders = pd.DataFrame({"day": dates.repeat(60), "order": np.arange(60 * days)})
    orders["order"] += 60 * dates[0].day_of_year
    orders["CustomerID"] = rng.integers(1_000, 3_000, len(orders))
    orders["country"] = rng.choice(["UK", "FR", "NL"], len(orders), p=[0.9, 0.07, 0.03])
    sizes = np.ceil(rng.lognormal(1.5, 0.8, len(orders))).astype(int)
    lines = orders.loc[orders.index.repeat(sizes)].reset_index(drop=True)
    return lines.assign(price=rng.lognormal(1, 1, len(lines)).round(3))


@pytest.fixture(scope="module")
def wholesaler():
    return unfitted(order_lines("2025-01-01", 40, seed=0), time="day")


def test_one_large_order_is_one_draw_and_order_numbers_run_on(wholesaler):
    day = order_lines("2025-02-20", 1, seed=1)
    large = day[-1:].assign(country="NL").loc[day.index[-1:].repeat(100)]
    large["price"] = np.linspace(20, 30, 100)
    assert not findings(wholesaler, pd.concat([day, large]))


def test_a_loss_of_rows_names_its_segment_though_few_orders_are_left(wholesaler):
    day = order_lines("2025-02-10", 1, seed=1)
    (words,) = findings(wholesaler, day[(day.country != "UK") | (day.index == 0)])
    assert "UK" in words


def test_dearer_articles_show_through_the_days_mix():
    def sales(first, days, seed):
        rng, dates = np.random.default_rng(seed), pd.date_range(first, periods=days)
        frame = pd.DataFrame({"day": dates.repeat(200), "article": rng.integers(0, 30, 200 * days)})
        frame["price"] = (1.12**frame.article * rng.normal(1, 0.02, len(frame))).round(3)
        return frame.astype({"article": str}).assign(article=lambda own: "no. " + own.article)

    baseline, day = unfitted(sales("2025-01-01", 30, 0), time="day"), sales("2025-01-31", 1, 1)
    assert not findings(baseline, day)
    assert [own.key for own in findings(baseline, day.eval("price = 1.2 * price")).values()] == [
        "up"
    ]


def test_a_season_that_the_history_had_is_ordinary():
    rng, months = np.random.default_rng(0), pd.date_range("2019", periods=72, freq="MS")
    frame = pd.DataFrame({"month": months.repeat(40)})
    frame["sales"] = rng.normal(100, 10, len(frame)) * np.where(frame.month.dt.month == 12, 2, 1)
    baseline = unfitted(frame[frame.month < "2024-11"], time="month")
    november, december = frame[-80:-40], frame[-40:]
    assert not findings(baseline, december)
    assert findings(baseline, november.eval("sales = 2 * sales"))


def test_a_series_may_lack_as_many_moments_as_it_always_did():
    rng, at = np.random.default_rng(0), pd.date_range("2025-01-01", periods=24 * 61, freq="h")
    frame = pd.DataFrame({"at": at, "kw": rng.normal(300, 9, len(at))})
    baseline, day = unfitted(frame[:-24][rng.random(24 * 60) > 0.04], time="at"), frame[-24:]
    assert not findings(baseline, day.drop(day.index[5]))
    (words,) = findings(baseline, day.drop(day.index[5:12]))
    assert "lacks 7 time points: 2025-03-02 05:00:00," in words


@pytest.mark.parametrize("rows", [2, 9])
def test_a_history_of_a_few_rows_makes_no_findings(rows):
    day = visits("2025-02-11").drop(columns=["at", "country", "browser", "paid"])
    assert not findings(unfitted(day[:rows]), day[rows : 2 * rows])


def test_each_segment_that_changed_is_named(shop):
    day = visits("2025-02-11")
    day.loc[day.country.isin(["DE", "FR"]), "basket"] *= 100
    keys = {own.key for own in findings(shop, day).values()}
    assert keys == {"up, country = DE", "up, country = FR"}


def test_a_feed_may_go_on_growing():
    def day(number):
        date = pd.Timestamp("2025-01-06") + pd.Timedelta(days=number)
        return visits(date, seed=number, size=60 * 1.02**number)

    baseline = unfitted(pd.concat(map(day, range(49)), ignore_index=True), time="at")
    assert not findings(baseline, day(86))
    assert [own.key for own in findings(baseline, day(50)[::3]).values()] == ["few rows"]


def test_one_of_many_shops_that_always_came_is_missed():
    shops = [f"shop {number}" for number in range(200)]
    frame = pd.DataFrame({"day": pd.date_range("2025", periods=15).repeat(200), "shop": shops * 15})
    frame["sold"] = np.random.default_rng(0).normal(100, 9, len(frame))
    (words,) = findings(unfitted(frame[:-200], time="day"), frame[-199:])
    assert words.startswith("shop is shop 0 in none of the 199 rows")


def test_a_misspelling_gets_the_same_reason_among_many_new_levels():
    rng = np.random.default_rng(0)
    towns = rng.choice(["Bristol", "Leeds", "Glasgow"], 900)
    baseline = pd.DataFrame({"town": towns, "x": rng.normal(size=900)}).outliers.fit()
    new = pd.DataFrame({"town": [*(f"q{i}z" for i in range(10_001)), "Bristl"], "x": 0.1})
    alone, among_many = (baseline.find(rows).reason[10_001] for rows in (new[-1:], new))
    assert alone == among_many
    assert "another spelling of 'Bristol'" in alone


def test_a_flag_that_was_only_recorded_lately_makes_no_groups():
    history, day = visits("2025-01-06", 60, seed=0, size=100), visits("2025-03-07", size=100)
    for frame in (history, day):
        answers = pd.Series(np.where(frame.index % 2, "yes", "no"))
        frame["agreed"] = answers.where(frame["at"] > "2025-02-20")
    baseline = unfitted(history, time="at")
    assert not findings(baseline, day)
    assert [own.key for own in findings(baseline, day[day.browser != "safari"]).values()] == [
        "less safari"
    ]


def test_a_number_that_runs_with_the_date_predicts_no_new_day():
    rng, days = np.random.default_rng(0), np.arange(150).repeat(30)
    frame = pd.DataFrame({"day": pd.Timestamp("2025") + pd.to_timedelta(days, "D"), "age": days})
    frame["rate"] = 100 + 40 * np.cos(days / 15) + rng.normal(0, 1, len(days))
    baseline = unfitted(frame[days < 120], time="day")
    assert not any(findings(baseline, frame[days == day]) for day in range(125, 150, 5))


def test_a_week_may_vary_more_than_a_day_does():
    rng, at = np.random.default_rng(0), pd.date_range("2025-01-06", periods=24 * 98, freq="h")
    frame = pd.DataFrame({"at": at, "hPa": rng.normal(1_000, 8, 98).repeat(24)})
    frame["hPa"] += rng.normal(0, 1, len(at))
    assert not findings(unfitted(frame[: -24 * 7], time="at"), frame[-24 * 7 :])


@pytest.mark.parametrize("rows", [7, 92])
def test_a_shift_is_put_down_to_a_segment_of_any_size(rows):
    def readings(first, days, seed):
        frame = pd.DataFrame({"day": pd.date_range(first, periods=days).repeat(100)})
        frame["site"] = np.where(frame.index % 100 < rows, "north", "south")
        return frame.assign(hPa=np.random.default_rng(seed).normal(1_000, 8, len(frame)))

    baseline = unfitted(readings("2025-01-01", 40, 0), time="day")
    day = readings("2025-02-10", 1, 1)
    (words,) = findings(baseline, day.assign(hPa=day.hPa.mask(day.site == "north", 3 * day.hPa)))
    assert f"in the {rows} rows with site = north;" in words
    (words,) = findings(baseline, day.eval("hPa = 3 * hPa"))
    assert "site" not in words


def test_two_prices_that_rise_together_past_the_history_predict_nothing():
    rng, day = np.random.default_rng(0), pd.date_range("2020", periods=1_530)
    level = 100 * np.exp(0.3 * np.sin(np.arange(len(day)) ** 1.2 / 200))
    level[-30:] = 1.15 * level.max()
    frame = pd.DataFrame({"day": day, "low": level * rng.normal(0.99, 0.002, len(day))})
    frame["high"] = level * rng.normal(1.01, 0.002, len(day))
    assert not findings(unfitted(frame[:1_300], time="day"), frame[-30:])


def test_a_sentence_says_when_its_figure_is_of_the_last_days():
    history = visits("2025-01-06", 70, seed=0, size=100)
    history.loc[(history["at"] < "2025-02-20") & (history.index % 2 == 0), "basket"] = np.nan
    history.loc[history.index % 20 == 1, "basket"] = np.nan
    day = visits("2025-03-17", size=100).assign(basket=np.nan, seconds=np.nan)
    history.loc[history.index % 20 == 3, "seconds"] = np.nan
    baseline = unfitted(history, time="at")
    (words,) = findings(baseline, day.assign(seconds=history.seconds))
    assert words.endswith("lately in the baseline, 5%.")
    (words,) = findings(baseline, day.assign(basket=history.basket[-100:].reset_index().basket))
    assert words.endswith("; in the baseline, 5%.")


def test_a_rare_level_that_came_only_lately_may_be_absent():
    rng, days = np.random.default_rng(1), pd.date_range("2024", periods=301).repeat(15)
    is_other = (days > "2024-10-05") & (days < days[-1]) & (rng.random(len(days)) < 0.1)
    frame = pd.DataFrame({"day": days, "kind": np.where(is_other, "other", "theft")})
    assert not findings(unfitted(frame[:-15], time="day"), frame[-15:])


@pytest.mark.parametrize("rows", [1_190, 1_201, 1_333])
def test_a_flag_that_is_nearly_always_one_is_judged_and_never_shifts(rows):
    """It equals the quarter in some samples of the rows, and its spread is rounding error."""
    frame = pd.DataFrame({"at": pd.date_range("2025", periods=rows + 400, freq="h"), "sent": 1})
    frame.loc[[4, 5, 44], "sent"] = 0
    baseline = frame[:rows].outliers.fit(time="at")
    for size in (24, 48, 168, 336):
        assert baseline.report(frame[rows : rows + size]).verdict == "pass"


def test_a_category_that_has_been_empty_for_weeks_is_ordinary_and_draws_no_warning():
    history, day = visits("2025-01-06", 60, seed=0, size=50), visits("2025-03-07", size=50)
    for frame in (history, day):
        frame["browser"] = frame.browser.where(frame["at"] < "2025-02-01")
    assert not findings(unfitted(history, time="at"), day)
