"""`find_similar` beside extra trees, from a few known outliers.

python examples/benchmarks/similar.py DATA_FOLDER [precision chance speed]
"""

import sys
import time
import tracemalloc
import warnings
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


def precision(folder):
    lines = {}
    for name, frame, is_outlier in samples(folder):
        draws = []
        for seed in range(DRAWS):
            line = {}
            for count in (1, 5):
                is_known = draw(is_outlier, count, seed)
                ours = frame.outliers.find_similar(is_known, max_explained=0).score.sort_index()
                for way, scores in {"ours": ours, "trees": by_trees(frame, is_known)}.items():
                    line[f"{way}, {count}"] = average_precision_score(is_outlier[~is_known], scores)
            draws.append(line)
        lines[name] = pd.DataFrame(draws).mean()
    show("Average precision on the other outliers, from 1 and from 5 known", lines)


def is_warned(frame, is_known):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", pandas_outlier.OutlierWarning)
        frame.outliers.find_similar(is_known, max_explained=0)
    return float(any("chance" in str(each.message) for each in caught))


def chance(folder):
    lines = {
        name: {
            "five outliers": is_warned(frame, draw(is_outlier, 5, seed)),
            "five random rows": is_warned(frame, draw(np.ones(len(frame)), 5, seed)),
        }
        for seed, (name, frame, is_outlier) in enumerate(samples(folder))
    }
    show("Warned that the ranking is no better than chance", lines)


def cpu_seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def speed(_):
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(size=(1_000_000, 20))).add_prefix("x")
    frame.iloc[:500, :2] *= 20
    is_known, quarter = frame.index < 5, len(frame) // 4
    frame[:1_000].outliers.find_similar(is_known[:1_000])  # Loads the libraries.
    seconds = cpu_seconds(frame.outliers.find_similar, is_known)
    fewer = cpu_seconds(frame[:quarter].outliers.find_similar, is_known[:quarter])
    print(f"\n1,000,000 x 20: {seconds:.1f} s of CPU, {seconds / fewer:.1f} times a quarter's")
    tracemalloc.start()
    frame.outliers.find_similar(is_known)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"Peak memory beside the table: {peak / frame.memory_usage().sum():.1f} times the table")
    print(f"Time: {seconds / cpu_seconds(by_trees, frame, is_known):.2f} times that of extra trees")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", pandas_outlier.OutlierWarning)
    benchmarks = {part.__name__: part for part in (precision, chance, speed)}
    for name in sys.argv[2:] or benchmarks:
        benchmarks[name](Path(sys.argv[1]))
