"""`find_similar` beside extra trees, from a few known outliers.

python examples/benchmarks/similar.py DATA_FOLDER [precision speed]
"""

import sys
import time
import tracemalloc
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from baselines import show
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import average_precision_score

import pandas_outlier

MOST_ROWS, DRAWS = 5_000, 2


def tables(folder):
    """Yield a name, the features, and a mask of all the outliers."""
    for path in sorted((folder / "labelled").glob("*.csv.gz")):
        frame = pd.read_csv(path)
        yield path.name.split(".")[0], frame.drop(columns="outlier"), frame.outlier == 1
    plates = pd.read_csv(folder / "jobs" / "steel_plates.csv.gz")
    for fault in sorted(set(plates.fault) - {"Other"}):
        yield f"plates, {fault}", plates.drop(columns="fault"), plates.fault == fault
    machines = pd.read_csv(folder / "ai4i2020.csv.gz")
    readings = machines.loc[:, "Type":].iloc[:, :6]
    for failure in ("HDF", "PWF", "OSF"):
        yield f"machines, {failure}", readings, machines[failure] == 1
    diamonds = pd.read_csv(folder / "diamonds.csv.gz")
    yield "diamonds, fair cut", diamonds.drop(columns="cut"), diamonds.cut == "Fair"
    digits, digit = load_digits(return_X_y=True, as_frame=True)
    yield "digits, 8", digits, digit == 8
    tumors, is_benign = load_breast_cancer(return_X_y=True, as_frame=True)
    yield "tumors, malignant", tumors, is_benign == 0


def samples(folder):
    for name, frame, is_outlier in tables(folder):
        rows = np.random.default_rng(0).permutation(len(frame))[:MOST_ROWS]
        yield name, frame.iloc[rows].reset_index(drop=True), is_outlier.to_numpy()[rows]


def draw(among, count, seed):
    """Return a mask of `count` random rows of the mask `among`."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(among))[:count]
    return np.isin(np.arange(len(among)), rows)


def by_trees(frame, is_known):
    inputs = pd.get_dummies(frame)
    trees = ExtraTreesClassifier(200, min_samples_leaf=10, class_weight="balanced", random_state=0)
    return trees.fit(inputs, is_known).predict_proba(inputs)[~is_known, 1]


def by_find_similar(frame, is_known):
    """Return the scores of the other rows, and whether the call warned of chance."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", pandas_outlier.OutlierWarning)
        ranked = frame.outliers.find_similar(is_known, max_explained=0)
    return ranked.score.sort_index(), any("chance" in str(each.message) for each in caught)


def precision(folder):
    lines = {}
    for name, frame, is_outlier in samples(folder):
        draws = []
        for seed, count in product(range(DRAWS), (1, 5)):
            is_known = draw(is_outlier, count, seed)
            ours, is_warned = by_find_similar(frame, is_known)
            ways = {f"ours, {count}": ours, f"trees, {count}": by_trees(frame, is_known)}
            hidden = is_outlier[~is_known]
            draws.append({way: average_precision_score(hidden, s) for way, s in ways.items()})
            if count > 1:
                draws.append({"warned": float(is_warned)})
        any_rows = draw(np.ones(len(frame)), 5, len(lines))
        draws.append({"warned of random rows": float(by_find_similar(frame, any_rows)[1])})
        lines[name] = pd.DataFrame(draws).mean()
    show("Average precision on the other outliers, from 1 and from 5 known", lines)


def cpu_seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def speed(_):
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(size=(1_000_000, 20))).add_prefix("x")
    frame.iloc[:500, :2] *= 20
    is_known, quarter = frame.index < 5, len(frame) // 4
    frame[:1_000].outliers.find_similar(is_known[:1_000])  # Loads the libraries.
    tracemalloc.start()
    fewer = cpu_seconds(frame[:quarter].outliers.find_similar, is_known[:quarter])
    seconds = cpu_seconds(frame.outliers.find_similar, is_known)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"\n1,000,000 x 20: {seconds:.1f} s of CPU, {seconds / fewer:.1f} times a quarter's")
    print(f"Peak memory beside the table: {peak / frame.memory_usage().sum():.1f} times the table")
    print(f"Time: {seconds / cpu_seconds(by_trees, frame, is_known):.2f} times that of extra trees")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", pandas_outlier.OutlierWarning)
    benchmarks = {part.__name__: part for part in (precision, speed)}
    for name in sys.argv[2:] or benchmarks:
        benchmarks[name](Path(sys.argv[1]))
