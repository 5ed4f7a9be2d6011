"""`fit`: false alerts, replays with broken feeds beside Evidently, and the cost of a report.

python examples/benchmarks/monitoring.py DATA_FOLDER [alerts replay cost report]
(`replay` needs the "benchmark" extra, and a pandas that Evidently supports: 2.3 does)
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from baselines import show, timed
from planted import correlated_table

import pandas_outlier

CLEAN = ["ai4i2020", "ames", "churn", "diamonds", "penguins_raw", "taxis", "wholesale"]


def at_random(frame):
    """A small table is split five times, since one alert would be most of a percent."""
    seeds = range(5 if len(frame) < 1_000 else 1)
    return [np.random.default_rng(seed).random(len(frame)) < 0.7 for seed in seeds]


def by_date(dates):
    return [dates < dates.quantile(0.7)]


def alerts(folder):
    frames = {name: pd.read_csv(folder / f"{name}.csv.gz") for name in CLEAN}
    frames["nsl_kdd, normal"] = pd.read_csv(folder / "nsl_kdd.csv.gz").query("label == 'normal'")
    cases = {name: (frame, at_random(frame), {}) for name, frame in frames.items()}
    taxis = pd.read_csv(folder / "taxis.csv.gz", parse_dates=["pickup", "dropoff"])
    cases["taxis, later trips"] = taxis, by_date(taxis.pickup), {}
    texas = pd.read_csv(folder / "texas_housing.csv.gz", parse_dates=["month_start"])
    cases["texas"] = texas, at_random(texas), {"context": "city"}
    over_time = {"context": "city", "time": "month_start"}
    cases["texas, later months"] = texas, by_date(texas.month_start), over_time
    lines = {}
    for name, (frame, splits, keywords) in cases.items():
        shares = [
            len(frame[is_old].outliers.fit(**keywords).find(frame[~is_old])) / (~is_old).sum()
            for is_old in splits
        ]
        by_find = len(frame.outliers.find(**keywords)) / len(frame)
        lines[name] = {"baseline": 100 * np.mean(shares), "find": 100 * by_find}
    show("Alerts on the other 30% of the rows, in percent", lines)


def broken_feeds(amount, other, group):
    """Each turns an ordinary period into a broken one."""
    return {
        "empty": lambda f: f[:0],
        "loaded twice": lambda f: pd.concat([f, f]),
        "cut to a third": lambda f: f[: len(f) // 3],
        "column empty": lambda f: f.assign(**{amount: np.nan}),
        "half missing": lambda f: f.assign(**{amount: f[amount].mask(np.arange(len(f)) % 2 == 0)}),
        "zeros": lambda f: f.assign(**{amount: 0.0}),
        "other unit": lambda f: f.assign(**{amount: 100 * f[amount]}),
        "swapped": lambda f: f.assign(**{amount: f[other], other: f[amount]}),
        "group absent": lambda f: f[f[group] != f[group].mode()[0]],
        "group renamed": lambda f: f.assign(**{group: "new " + f[group]}),
    }


def drifts(history, period):
    """By Evidently's default preset: half of the columns or more have drifted."""
    from evidently import Report
    from evidently.presets import DataDriftPreset

    try:
        result = Report([DataDriftPreset()]).run(period.reset_index(drop=True), history).dict()
    except (ValueError, ZeroDivisionError):  # It refuses an empty column, which is an alarm too.
        return True, True
    share = result["metrics"][0]["value"]["share"]
    return share >= 0.5, share > 0


def replay(folder):
    taxis = pd.read_csv(folder / "taxis.csv.gz", parse_dates=["pickup", "dropoff"])
    texas = pd.read_csv(folder / "texas_housing.csv.gz", parse_dates=["month_start"])
    days, months = taxis.pickup.dt.normalize(), texas.month_start
    cases = {
        "taxis": (
            taxis,
            days,
            days[days >= "2019-03-15"],
            {"time": "pickup"},
            ("fare", "distance", "payment"),
        ),
        "Texas": (
            texas,
            months,
            months[months >= "2013-08"],
            {"time": "month_start", "context": "city"},
            ("median", "sales", "city"),
        ),
    }
    for name, (frame, periods, later, keys, columns) in cases.items():
        lines = []
        for period in sorted(set(later)):
            history, new = frame[periods < period], frame[periods == period]
            baselines = {
                "default": history.outliers.fit(),
                "with time": history.outliers.fit(**keys),
            }
            for feed, spoil in ({"ordinary": lambda f: f} | broken_feeds(*columns)).items():
                reports = {way: baseline.report(spoil(new)) for way, baseline in baselines.items()}
                line = {way: len(report.overall) > 0 for way, report in reports.items()}
                alarms = drifts(
                    history.drop(columns=history.select_dtypes("datetime")),
                    spoil(new).select_dtypes(exclude="datetime"),
                )
                lines.append(
                    line | {"feed": feed, "Evidently": alarms[0], "its columns": alarms[1]}
                )
                if feed == "ordinary":
                    rows = {
                        way: 100 * len(report.reasons) / len(new) for way, report in reports.items()
                    }
                    lines.append(rows | {"feed": "ordinary: percent of rows"})
        table = (
            pd.DataFrame(lines).set_index("feed").astype(float).groupby("feed", sort=False).mean()
        )
        print(f"\n{name}: share of {later.nunique()} periods with an alarm")
        print(table.round(2).to_string())


def cost(_):
    frame = correlated_table(1_001_000, 20)
    old, new = frame[:-1_000], frame[-1_000:]
    new.outliers.fit()  # Loads the libraries.
    baseline, fitting = timed(old.outliers.fit)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "baseline.json"
        baseline.save(path)
        judging = timed(lambda: pandas_outlier.load(path).find(new))[1]
        print(
            f"\n1,000,000 x 20: {path.stat().st_size / 1e6:.1f} MB; fitting takes {fitting:.1f} s, "
            f"and loading and judging 1,000 rows {judging / fitting:.2f} of that"
        )


def report(_):
    frame = correlated_table(500_000, 20) + 30
    for j in range(20):
        frame.iloc[j * 2_500 : (j + 1) * 2_500, j] *= 10
    frame[:1_000].outliers.report().to_html()  # Loads the libraries.
    found, finding = timed(frame.outliers.find)
    page, reporting = timed(lambda: frame.outliers.report().to_html())
    print(
        f"\nA report on {len(found):,} of 500,000 rows: {len(page.encode()) / 1e6:.1f} MB in "
        f"{reporting:.0f} s, {reporting / finding:.1f} times as long as find"
    )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", pandas_outlier.OutlierWarning)
    for part in (alerts, replay, cost, report):
        if part.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            part(Path(sys.argv[1]))
