"""For each check, a small table on which it makes a difference. Row 100 is the one in question."""

import numpy as np
import pandas as pd

ROW = 100
ROWS = 600
EXAMPLES = {}


def example(name, **options):
    """Register a function that makes the table of a check. `options` are those of `find`."""

    def register(make):
        EXAMPLES[name] = lambda: (make(np.random.default_rng(0)), options)
        return make

    return register


def parcels(rng, rows=ROWS):
    kg = rng.normal(40, 6, rows).round(1)
    return pd.DataFrame({"kg": kg, "depot": rng.choice(["Leeds", "Bristol", "Dundee"], rows)})


def power(rng):
    at = pd.date_range("2024-05-01", periods=ROWS, freq="h")
    kw = 300 + 90 * np.cos(np.arange(ROWS) / 24 * 2 * np.pi) + rng.normal(0, 8, ROWS)
    return pd.DataFrame({"hour": at, "kw": kw.round(1)})


def accounts(rng):
    return parcels(rng).assign(account=[f"ES-{k:06}" for k in rng.permutation(ROWS) + 4_000])


def spoilt(frame, column, value, rows=1):
    frame.loc[ROW : ROW + rows - 1, column] = value
    return frame


@example("run", time="hour")
def stuck_meter(rng):
    return spoilt(power(rng), "kw", 310.4, rows=12)


@example("extreme")
def heavy_parcel(rng):
    return spoilt(parcels(rng), "kg", 173.5)


@example("rare level")
def missing_weight(rng):
    return spoilt(parcels(rng, 3_000), "kg", np.nan)


@example("group")
def heavy_letter(rng):
    frame = parcels(rng).assign(sort=np.where(np.arange(ROWS) % 20, "box", "letter"))
    frame.loc[frame.sort == "letter", "kg"] = rng.normal(30, 0.3, ROWS // 20).round(1)
    return spoilt(frame, "kg", 45.0)


@example("rare pair")
def wrong_country(rng):
    city = pd.Series(rng.choice(["Oslo", "Bergen", "Porto", "Lisbon"], 3_000))
    frame = pd.DataFrame(
        {"city": city, "country": np.where(city.isin(["Oslo", "Bergen"]), "NO", "PT")}
    )
    return spoilt(frame, ["city", "country"], ["Oslo", "PT"])


@example("regression")
def dear_ride(rng):
    km = rng.uniform(1, 30, ROWS)
    frame = pd.DataFrame(
        {"km": km, "fare": rng.normal(2 * km, 1), "minutes": rng.normal(3 * km, 2)}
    )
    return spoilt(frame.round(1), ["km", "fare", "minutes"], [5, 45, 15])


@example("time", time="hour")
def spike(rng):
    return spoilt(power(rng), "kw", 230.5)


@example("date part", time="hour")
def warm_days_in_january(rng):
    days = np.arange(2_000) / 6
    temp = 50 - 25 * np.cos(days / 365 * np.pi) + rng.normal(0, 1, len(days))
    temp += 45 * np.exp(-np.square((np.arange(len(days)) - ROW) / 3))
    at = pd.date_range("2023", periods=len(days), freq="4h")
    return pd.DataFrame({"hour": at, "month": at.month, "temp": temp.round(1)})


@example("unparseable")
def letter_in_a_number(rng):
    return spoilt(parcels(rng).astype({"kg": str}), "kg", "4O.5")


@example("spelling")
def mistyped_town(rng):
    return spoilt(parcels(rng), "depot", "Bristl")


@example("form")
def lost_dash(rng):
    return spoilt(accounts(rng), "account", "ES004711")


@example("key")
def repeated_account(rng):
    frame = accounts(rng)
    return spoilt(frame, "account", frame.account[0])


@example("missingness")
def firm_without_turnover(rng):
    frame = pd.DataFrame({"client": np.resize(["firm", "person"], ROWS)})
    frame["turnover"] = rng.normal(500, 60, ROWS).round(1)
    frame.loc[frame.client == "person", "turnover"] = np.nan
    return spoilt(frame, "turnover", np.nan)


@example("mapping")
def wrong_town(rng):
    place = np.arange(ROWS) % 20
    towns = np.array(["Leeds", "Bristol", "Dundee", "Cardiff"])
    frame = pd.DataFrame({"postcode": [f"K{200 + p}" for p in place], "town": towns[place % 4]})
    return spoilt(frame, "town", "Cardiff")


@example("formula")
def wrong_total(rng):
    frame = pd.DataFrame(rng.uniform(10, 90, (ROWS, 2)).round(1), columns=["food", "fuel"])
    frame["total"] = (frame.food + frame.fuel).round(1)
    return spoilt(frame, ["food", "fuel", "total"], [20, 30.5, 53.5])


@example("order")
def flown_before_booked(rng):
    booked = pd.Timestamp("2024") + pd.to_timedelta(rng.integers(0, 300, ROWS), "D")
    flown = booked + pd.to_timedelta(rng.geometric(0.05, ROWS) - 1, "D")
    frame = pd.DataFrame({"booked": booked, "flown": flown})
    return spoilt(frame, "flown", booked[ROW] - pd.Timedelta(days=1))


@example("running total", time="day")
def falling_total(rng):
    frame = pd.DataFrame({"day": pd.date_range("2022", periods=ROWS)})
    frame["meter"] = rng.exponential(20, ROWS).cumsum().round(1)
    return spoilt(frame, "meter", frame.meter[ROW - 1] - 1)


@example("sign")
def negative_amounts(rng):
    frame = parcels(rng).assign(paid=rng.lognormal(4, 0.7, ROWS).round(2))
    return spoilt(frame, "paid", -frame.paid, rows=6)


@example("systematic error")
def grams_among_kilos(rng):
    frame = parcels(rng)
    return spoilt(frame, "kg", (frame.kg * 1_000).round(), rows=20)


@example("filler")
def code_for_unknown(rng):
    return spoilt(parcels(rng), "kg", -999.0, rows=20)
