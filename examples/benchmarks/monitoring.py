"""`fit`: false alerts, and the cost of a report.

python examples/benchmarks/monitoring.py DATA_FOLDER [alerts cost report]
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
    for part in (alerts, cost, report):
        if part.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            part(Path(sys.argv[1]))
