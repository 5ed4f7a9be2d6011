"""Seeded tables with known answers."""

import numpy as np
import pandas as pd


def noise(rows=200, columns=5, outliers=4, seed=0):
    """Columns a, b, c, ... of pure noise. The first rows are flagged in `bad`."""
    rng = np.random.default_rng(seed)
    names = list("abcdefghijklmnopqrstuvwxyz"[:columns]) if columns <= 26 else None
    frame = pd.DataFrame(rng.normal(size=(rows, columns)), columns=names)
    return frame.assign(bad=np.arange(rows) < outliers)


def shifted(rows=200, columns=5, outliers=4, seed=0):
    """The outliers are far out along column c."""
    frame = noise(rows, columns, outliers, seed)
    frame.loc[frame.bad, "c"] = 14 + np.arange(outliers) * 1.5
    return frame


def off_the_line(rows=400, columns=5, seed=0):
    """Normal rows have d close to b. Four outliers do not, though each value is ordinary."""
    frame, rng = noise(rows, columns, 4, seed), np.random.default_rng(seed + 1)
    frame["b"] = rng.uniform(-2, 2, rows)
    frame["d"] = frame.b + rng.uniform(-0.1, 0.1, rows)
    frame.loc[:3, ["b", "d"]] = [[1.5, -1.5], [-1.5, 1.4], [1.2, -1.0], [-1.0, 1.3]]
    return frame


def two_causes(rows=400, seed=0):
    """Rows 0 to 3 break the line of b and d; rows 4 to 6 are far out along f."""
    frame = off_the_line(rows, 6, seed)
    frame.loc[4:6, "f"] = [12, 14, -13]
    frame.loc[4:6, "bad"] = True
    return frame


def clustered(rows=600, seed=0):
    """Cluster "0" is shifted along a, "1" along b (downwards), and "2" along c."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 7)), columns=list("abcdefg"))
    label = np.arange(rows) % 3
    for cluster, (column, shift) in enumerate({"a": 6, "b": -6, "c": 6}.items()):
        frame.loc[label == cluster, column] += shift
    return frame.assign(cluster=label.astype(str), outlier=rng.random(rows))


def orders(rows=1_000, seed=0):
    """A clean table of numbers, categories and dates that depend on each other."""
    rng = np.random.default_rng(seed)
    cities = {"Oslo": "NO", "Bergen": "NO", "Porto": "PT", "Lisbon": "PT", "Graz": "AT"}
    prices = {"pen": 2.5, "lamp": 40.0, "chair": 85.0, "desk": 260.0}
    frame = pd.DataFrame(
        {"city": rng.choice(list(cities), rows), "product": rng.choice(list(prices), rows)}
    )
    frame["country"] = frame.city.map(cities)
    frame["quantity"] = rng.integers(1, 30, rows)
    frame["unit price"] = (frame["product"].map(prices) * rng.uniform(0.9, 1.1, rows)).round(2)
    frame["total"] = (frame.quantity * frame["unit price"]).round(2)
    frame["weight"] = rng.lognormal(1, 0.5, rows).round(2)
    frame["ordered"] = pd.Timestamp("2024") + pd.to_timedelta(rng.integers(0, 700, rows), "D")
    return frame.assign(shipped=frame.ordered + pd.to_timedelta(rng.integers(1, 6, rows), "D"))


def daily_sales(days=800, seed=0):
    """Three shops of different size, each with a season and busy Saturdays."""
    rng, day = np.random.default_rng(seed), pd.date_range("2023-01-01", periods=days)
    shape = np.exp(-0.4 * np.cos(day.day_of_year / 365 * 2 * np.pi) + 0.3 * (day.day_of_week == 5))
    shops = [
        pd.DataFrame({"shop": shop, "day": day, "sales": size * shape * rng.normal(1, 0.03, days)})
        for shop, size in {"north": 200, "south": 900, "west": 4_000}.items()
    ]
    return pd.concat(shops, ignore_index=True).round({"sales": 0})


def tiny(seed, rows=None, columns=None):
    """A small table of mixed columns, full of tied distances, with outliers that may stand out."""
    rng = np.random.default_rng(seed)
    rows, columns = rows or int(rng.integers(8, 15)), columns or int(rng.integers(2, 5))
    bad = rng.permutation(rows) < rng.integers(1, 4)
    data = {}
    for j in range(columns):
        kind = rng.choice(["whole", "tenths", "smooth", "gappy", "words"])
        pushed = bad & (rng.random(rows) < 0.4)
        if kind == "words":
            data[f"x{j}"] = np.where(pushed, "z", rng.choice(["p", "q"], rows))
            continue
        values = rng.random(rows) * 4 if kind == "smooth" else rng.integers(1, 5, rows) * 1.0
        values += pushed * rng.integers(1, 9, rows)
        if kind == "gappy":
            values[rng.permutation(rows)[:2]] = np.nan
        data[f"x{j}"] = values * 0.1 if kind == "tenths" else values
    return pd.DataFrame(data).assign(bad=bad)


def random_options(frame, seed):
    """Options of every kind, in combination. May add a context column to the frame."""
    rng = np.random.default_rng(seed + 10_000)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    usable = [c for c in frame if c != "bad" and frame[c].nunique(dropna=False) > 1]
    options = {
        "objective": pick("gap", "size", "coverage"),
        "n_subspaces": pick(1, 1, 2, 2, 3),
        "max_features": pick(1, 2, 3),
        "max_contested": pick(0, 0, 1, 2),
        "neighbors": pick("all", "normal"),
        "metric": pick("l1", "l1", "l2", "hamming"),
        "scale": pick("standard", None, "robust", "log"),
        "k_max": pick(4, 5, 6),
        "min_gap": pick(0, 0, 1),
        "radius": pick(None, None, None, (0.1, 0.2, 0.5, 1, 2, 3), 1.0),
    }
    if options["n_subspaces"] == 3:
        options["max_features"] = min(2, options["max_features"])
    options |= pick({}, {}, {}, {"k_min": 3}, {"k_normal": 4}, {"k_outlier": 3})
    options |= pick({}, {}, {"require": usable[:1]})
    if len(usable) > 1:
        options |= pick({}, {}, {"never_together": [tuple(usable[:2])]})
    if rng.random() < 0.2:
        frame["group"] = rng.integers(0, 2, len(frame))
        options["context"] = ["group"]
    return options


def customers(rows=2_000, seed=0):
    """A key, a postcode that fixes its town, and an amount."""
    rng = np.random.default_rng(seed)
    towns = np.array(["Málaga", "Granada", "Sevilla", "Cordoba", "Jerez de la Frontera", "Huelva"])
    place = rng.integers(0, 60, rows)
    keys = seed * 100_000 + rng.permutation(60_000)[:rows]
    return pd.DataFrame(
        {
            "account": [f"ES-{key:06}" for key in keys],
            "postcode": [f"K{200 + p}" for p in place],
            "town": towns[place % 6],
            "owed": rng.lognormal(4, 0.4, rows).round(2),
        }
    )


def assert_finds(found, rows, others=2):
    """All of these rows, and at most so many others."""
    assert set(rows) - set(found.index) == set()
    assert len(set(found.index) - set(rows)) <= others
