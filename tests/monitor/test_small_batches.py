"""Small batches whose rows come in groups: ordinary ones pass, and broken ones are named."""

import numpy as np
import pandas as pd
import pytest
from test_feeds import findings, unfitted

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")


def repairs(seed, visits_per_day=1.7, parts_per_visit=3):
    """Return four years of a garage's visits, with a row for each part that was replaced."""
    rng, days = np.random.default_rng(seed), 1_461
    count = rng.poisson(visits_per_day * days)
    popularity = np.arange(1, 251) ** -1.1
    models = rng.choice(250, count, p=popularity / popularity.sum())
    seconds = np.sort(rng.integers(0, days * 86_400, count))
    visits = pd.DataFrame(
        {
            "at": pd.Timestamp("2021") + pd.to_timedelta(seconds, "s"),
            "visit": [f"V{number:05}" for number in range(count)],
            "model": [f"model {number}" for number in models],
            "fuel": rng.choice(["petrol", "diesel", "electric"], count, p=[0.5, 0.4, 0.1]),
            "km": rng.lognormal(11, 0.5, count).round(),
        }
    )
    visits.loc[rng.random(count) < 0.05, "km"] = np.nan
    sizes = rng.geometric(1 / parts_per_visit, count)
    rows = visits.loc[visits.index.repeat(sizes)].reset_index(drop=True)
    return rows.assign(part=rng.choice(["tyre", "brake", "lamp"], len(rows)))


def split(frame, period="M"):
    """Return a baseline of the first three years, and the batches of the fourth."""
    later = frame[frame["at"] >= "2024"]
    batches = [batch for _, batch in later.groupby(later["at"].dt.to_period(period))]
    return unfitted(frame[frame["at"] < "2024"], time="at"), batches


def dates_only(frame):
    return frame.drop(columns="visit").assign(at=frame["at"].dt.normalize())


LAYOUTS = {
    "an id": lambda frame: frame,
    "a timestamp": lambda frame: frame.drop(columns="visit"),
    "only a date": dates_only,
    "only a date, shuffled": lambda frame: dates_only(frame).sample(frac=1, random_state=0),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_ordinary_months_are_quiet_whatever_marks_the_groups(layout):
    baseline, months = split(LAYOUTS[layout](repairs(0)))
    assert [words for month in months for words in findings(baseline, month)] == []


@pytest.mark.parametrize(
    ("period", "visits_per_day", "parts_per_visit"),
    [("W", 1.7, 3), ("D", 1.7, 3), ("M", 0.3, 6), ("W", 2, 15), ("Q", 1, 3)],
)
def test_ordinary_batches_of_other_sizes_are_quiet(period, visits_per_day, parts_per_visit):
    baseline, batches = split(dates_only(repairs(1, visits_per_day, parts_per_visit)), period)
    assert [words for batch in batches[:12] for words in findings(baseline, batch)] == []


@pytest.fixture(scope="module")
def garage():
    """Return a baseline and an ordinary month, in which model 0 has about a third of the visits."""
    frame = repairs(2).drop(columns="visit").replace({"model": {"model 1": "model 0"}})
    baseline, months = split(frame)
    return baseline, months[2]


BREAKS = {
    "up": lambda f: f.assign(km=1_000 * f.km),
    "more missing": lambda f: f.assign(km=f.km.where(f["at"].dt.day < 16)),
    "renamed diesel to Gasoil": lambda f: f.replace({"fuel": {"diesel": "Gasoil"}}),
    "less diesel": lambda f: f[f.fuel != "diesel"],
    "less model 0": lambda f: f[f.model != "model 0"],
    "more model 7": lambda f: f.assign(model="model 7"),
    "more hydrogen": lambda f: f.assign(fuel=f.fuel.mask(f["at"].dt.day < 9, "hydrogen")),
    "narrower": lambda f: f.assign(km=60_000.0),
    "rows": lambda f: pd.concat([f, f]),
    "few rows": lambda f: f[f["at"].isin(f["at"].unique()[::6])],
}


@pytest.mark.parametrize("key", BREAKS)
def test_a_break_in_a_small_grouped_batch_is_named(garage, key):
    baseline, month = garage
    assert key in [own.key for own in findings(baseline, BREAKS[key](month)).values()]


def test_levels_that_chance_left_out_are_not_listed_beside_a_lost_one(garage):
    baseline, month = garage
    (words,) = findings(baseline, month[month.model != "model 0"])
    assert words.startswith("model is model 0 in none of the")
    assert "more)" not in words


def test_one_very_large_group_is_one_draw(garage):
    baseline, month = garage
    large = month.loc[month.index[-1:].repeat(120)].assign(model="model 200", km=np.nan)
    found = findings(baseline, pd.concat([month, large]))
    assert {own.kind for own in found.values()} <= {"repeat"}


def test_a_group_that_lasts_for_days_is_one_draw():
    rng, stays = np.random.default_rng(0), []
    for start in pd.Timestamp("2021") + pd.to_timedelta(rng.integers(0, 1_440, 300), "D"):
        at = pd.date_range(start, periods=rng.integers(10, 50), freq="6h")
        pulse = rng.normal(rng.normal(75, 9), 3, len(at))
        stays.append(pd.DataFrame({"at": at, "breed": f"breed {rng.integers(90)}", "bpm": pulse}))
    baseline, months = split(pd.concat(stays, ignore_index=True))
    assert [words for month in months for words in findings(baseline, month)] == []


def test_a_property_of_the_day_makes_no_groups():
    rng, days = np.random.default_rng(0), pd.bdate_range("2025-01-06", periods=65)
    frame = pd.DataFrame({"at": days.repeat(200), "rain": rng.gamma(2, 2, 65).repeat(200)})
    frame["paid"], frame["kg"] = rng.normal(40, 6, (2, len(frame)))
    week = frame[-1_000:].assign(paid=frame.paid.mask(frame.index % 20 == 0))
    found = findings(unfitted(frame[:-1_000], time="at"), week)
    assert [own.key for own in found.values()] == ["more missing"]


def test_a_monthly_table_of_many_cities_is_no_sparse_feed():
    months, cities = pd.date_range("2015", periods=61, freq="MS"), [f"c{n}" for n in range(40)]
    frame = pd.DataFrame({"at": months.repeat(40), "city": cities * 61})
    frame["sales"] = np.random.default_rng(0).normal(100, 9, len(frame))
    baseline, month = unfitted(frame[:-40], time="at"), frame[-40:]
    assert [own.key for own in findings(baseline, month[1:]).values()] == ["less c0"]
    assert findings(baseline, month[::2])
