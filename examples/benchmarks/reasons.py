"""`find` and `explain` beside outliertree, LOF, IsolationForest, z-scores and SHAP.

python examples/benchmarks/reasons.py DATA_FOLDER [cells rows flags diamonds texas clean speed]
(needs the "benchmark" extra)
"""

import sys
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from baselines import fastest, show, timed
from planted import CLEAN_SHAPES, clean_table, correlated_table
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score
from sklearn.neighbors import LocalOutlierFactor
from slips import plant_lone_cells

import pandas_outlier  # noqa: F401


def z_scores(frame):
    numbers = frame.select_dtypes("number")
    return ((numbers - numbers.mean()) / numbers.std()).dropna(axis=1, how="all").fillna(0)


def with_forest_score(frame):
    z = z_scores(frame)
    return frame.assign(score=-IsolationForest(random_state=0).fit(z).score_samples(z))


def outliertree_scores(frame):
    from outliertree import OutlierTree

    words = frame.select_dtypes(exclude="number").columns
    frame = frame.astype(dict.fromkeys(words, object))
    found = OutlierTree(nthreads=2).fit(frame, outliers_print=None, return_outliers=True)
    return (1 - found.outlier_score).fillna(0)


def our_scores(frame, **keywords):
    return frame.outliers.find(top=len(frame), **keywords).evidence.sort_index()


def cells(folder):
    names = "ai4i2020", "ames", "churn", "diamonds", "penguins_raw", "taxis"
    frames = {name: pd.read_csv(folder / f"{name}.csv.gz")[:10_000] for name in names}
    compare_cells("planted here", {name: plant_lone_cells(frame) for name, frame in frames.items()})
    if (path := folder / "wrong_cells/truth.csv").exists():
        given = pd.read_csv(path).groupby("table")
        compare_cells(
            "as given", {n: (pd.read_csv(path.with_name(f"{n}.csv.gz")), t) for n, t in given}
        )


def compare_cells(title, tables):
    import shap

    finding, naming = {}, {}
    for name, (frame, truth) in tables.items():
        is_wrong, z = frame.index.isin(truth.row), z_scores(frame)
        forest = IsolationForest(random_state=0).fit(z)
        scores = {
            "find": our_scores(frame),
            "outliertree": outliertree_scores(frame),
            "LOF": -LocalOutlierFactor().fit(z).negative_outlier_factor_,
            "forest": -forest.score_samples(z),
            "z-scores": z.abs().max(axis=1),
        }
        finding[name] = {way: average_precision_score(is_wrong, s) for way, s in scores.items()}
        reasons = frame.assign(wrong=is_wrong).outliers.explain("wrong", layout="long", n_reasons=1)
        # SHAP explains the depth in the trees, and a small depth marks an outlier.
        shares = shap.TreeExplainer(forest).shap_values(z.loc[truth.row])
        named = {
            "explain": reasons.column[truth.row],
            "SHAP": z.columns[shares.argmin(axis=1)],
            "z-scores": z.loc[truth.row].abs().idxmax(axis=1),
        }
        naming[name] = {way: np.mean(list(c) == truth.column) for way, c in named.items()}
    show(f"Rows with a wrong cell, {title}: average precision", finding)
    show("The wrong cell is named", naming)


def rows(folder):
    lines = {}
    for path in sorted((folder / "labelled").glob("*.csv.gz")):
        frame = pd.read_csv(path)
        is_rare, z = frame.pop("outlier"), z_scores(frame)
        scores = {
            "find": our_scores(frame, look_for="rows"),
            "forest": -IsolationForest(random_state=0).fit(z).score_samples(z),
            "LOF": -LocalOutlierFactor().fit(z).negative_outlier_factor_,
            "outliertree": outliertree_scores(frame),
            "z-scores": z.abs().max(axis=1),
        }
        lines[path.name.split(".")[0]] = {
            way: average_precision_score(is_rare, s) for way, s in scores.items()
        }
    show('A rare class, look_for="rows": average precision', lines)


def flags(folder):
    lines = {}
    for name in ("diamonds", "ames", "nsl_kdd"):
        frame = pd.read_csv(folder / f"{name}.csv.gz")
        if name == "nsl_kdd":
            frame = frame[frame.label == "normal"].drop(columns=["label", "category"])
        reasons, seconds = timed(with_forest_score(frame).outliers.explain, "score", top=50)
        lines[name] = {"clear": reasons.features.map(bool).mean(), "seconds": seconds}
    show("A forest's top 50 that get a clear reason", lines)


def diamonds(folder):
    frame = pd.read_csv(folder / "diamonds.csv.gz")
    print(*frame.outliers.find(top=4).reason, frame.outliers.report(), sep="\n")
    sizes = frame[["x", "y", "z"]]
    ratios = sizes.div(frame.carat ** (1 / 3), axis=0)
    is_wrong = (np.log((ratios / ratios.median()).clip(1e-9)).abs() > 1) & sizes.notna()
    named, wrong = frame.outliers.find(top=100).column, is_wrong[is_wrong.any(axis=1)]
    hits = sum(bool(cells.get(named.get(row))) for row, cells in wrong.iterrows())
    print(
        f"\nDiamonds with a zero or a slipped point, named in the top 100: {hits} of {len(wrong)}"
    )


def texas(folder):
    frame, hits = pd.read_csv(folder / "texas_housing.csv.gz").drop(columns="volume"), []
    for seed in range(10):
        rng, spoilt = np.random.default_rng(seed), frame.copy()
        changed = rng.choice(frame.index[frame.sales.notna()], 30, replace=False)
        spoilt.loc[changed, "sales"] = (frame.sales[changed] * rng.choice([0.5, 2], 30)).round()
        found = spoilt.outliers.find(top=40, context="city", time="month_start")
        hits.append(int(found.index.isin(changed).sum()))
    print(f"\nTexas, 30 sales halved or doubled, in the top 40: {hits}, mean {np.mean(hits):.1f}")


def clean(_):
    lines = {}
    for shape in CLEAN_SHAPES:
        counts = np.zeros(4)
        for size, repeats in ((15, 30), (60, 15), (300, 8), (3_000, 3), (50_000, 1)):
            for seed in range(repeats):
                frame = clean_table(shape, size, seed)
                flagged = frame.assign(flag=frame.index < min(100, size // 10))
                reasons = flagged.outliers.explain("flag")
                found = frame.outliers.find()
                counts += len(found), size, reasons.features.map(bool).sum(), len(reasons)
        lines[shape] = {"find": counts[0] / counts[1], "explain": counts[2] / counts[3]}
    show("Clean tables: percent of rows with a clear reason", pd.DataFrame(lines) * 100)


def speed(folder):
    tables = {name: pd.read_csv(folder / f"{name}.csv.gz") for name in ("diamonds", "ames")}
    tables["100,000 x 20"] = correlated_table(100_000, 20)
    for name, frame in tables.items():
        ours, theirs = fastest(frame.outliers.find), fastest(outliertree_scores, frame)
        print(f"{name}: {ours:.1f} s, {ours / theirs:.2f} times outliertree's {theirs:.1f} s")
    at = pd.date_range("2020", periods=9_000, freq="h")
    hourly = correlated_table(27_000, 8).assign(
        site=np.repeat(list("abc"), 9_000), at=np.tile(at, 3)
    )
    hourly["x0"] += 5 * np.sin(hourly["at"].dt.hour / 24 * 2 * np.pi)
    with_time = fastest(hourly.outliers.find, context="site", time="at")
    print(f"With context and time: {with_time / fastest(hourly.outliers.find):.1f} times as long")
    tall = correlated_table(1_000_000, 20)
    print(f"Ten times the rows: {fastest(tall.outliers.find) / ours:.1f} times the time")
    tracemalloc.start()
    tall.outliers.find()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"Peak allocation: {peak / tall.memory_usage().sum():.1f} times the table")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", UserWarning)
    benchmarks = {f.__name__: f for f in (cells, rows, flags, diamonds, texas, clean, speed)}
    for name in sys.argv[2:] or benchmarks:
        benchmarks[name](Path(sys.argv[1]))
