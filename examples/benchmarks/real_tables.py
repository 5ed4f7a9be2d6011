"""The default `describe_subspace` on real and on hard tables.

python examples/benchmarks/real_tables.py DATA_FOLDER
"""

import sys
import warnings
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from baselines import timed
from planted import PLANTED, parity_table

import pandas_outlier

FLAGS = ["TWF", "HDF", "PWF", "OSF", "RNF"]


def attack(folder, name):
    connections = pd.read_csv(folder / "nsl_kdd.csv.gz").drop(columns="category")
    rows = connections[connections.label.isin(["normal", name])]
    return rows.drop(columns="label").assign(flag=rows.label == name)


def known_causes(folder):
    runs = pd.read_csv(folder / "ai4i2020.csv.gz")
    for cause in ("PWF", "OSF", "TWF", "HDF"):
        rows = runs[(runs.Machine_failure == 0) | (runs[cause] == 1)]
        rows = rows.drop(columns=FLAGS).rename(columns={"Machine_failure": "flag"})
        yield f"AI4I {cause}", rows, {}
    for name in ("teardrop", "smurf"):
        yield f"NSL-KDD {name}", attack(folder, name), {}


def slow_calls(folder):
    yield "churn", pd.read_csv(folder / "churn.csv.gz").rename(columns={"churn": "flag"}), {}
    ames = pd.read_csv(folder / "ames.csv.gz")
    yield "ames above 450,000", ames.assign(flag=ames.pop("price") > 450_000), {}
    yield "NSL-KDD neptune", attack(folder, "neptune"), {}
    runs = pd.read_csv(folder / "ai4i2020.csv.gz").drop(columns=FLAGS)
    runs = runs.rename(columns={"Machine_failure": "flag"})
    yield "AI4I, all, 3 subspaces", runs, {"n_subspaces": 3}
    yield "AI4I, all, 3 subspaces, 1% contested", runs, {"n_subspaces": 3, "max_contested": 0.01}
    yield "100,000 x 30, heavy tails", parity_table(100_000, 30, "heavy", 50, ordinary=10), {}
    yield "10,000 x 100", parity_table(10_000, 100, outliers=20), {}


def outcome(frame, keywords):
    found = frame.outliers.describe_subspace("flag", **keywords)
    outliers = len(found.explained) + len(found.unexplained)
    columns = "; ".join(", ".join(subspace.features) for subspace in found.subspaces)
    return f"{len(found.explained)} of {outliers}, {found.status}: {columns}"


def noise_columns():
    """Count the descriptions that add a noise column to the two planted ones."""
    taken = 0
    for seed in range(40):
        outliers = (5, 10, 20, 50)[seed % 4]
        frame = parity_table(2_000, 15, outliers=outliers, ordinary=outliers // 3, seed=seed)
        frame["x05"] *= np.sign(frame.pop("x07"))
        taken += not set(frame.outliers.describe_subspace("flag").features) <= set(PLANTED)
    print(f"A noise column in {taken} of 40 planted tables with some ordinary outliers")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", pandas_outlier.OutlierWarning)  # Identifiers and constants.
    folder = Path(sys.argv[1])
    outcome(parity_table(200_000, 8), {})  # Loads the libraries and the compiled loops.
    for name, frame, keywords in chain(known_causes(folder), slow_calls(folder)):
        print("{}: {}; {:.1f} s".format(name, *timed(outcome, frame, keywords)))
    noise_columns()
