"""The default `describe_subspace` on real and on hard tables.

python examples/benchmarks/real_tables.py DATA_FOLDER [OTHER_CHECKOUT]

With another checkout of this project, the slow calls are also timed there, for a ratio.
"""

import json
import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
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
    yield "AI4I, all", runs.rename(columns={"Machine_failure": "flag"}), {"n_subspaces": 3}
    yield "100,000 x 30, heavy tails", parity_table(100_000, 30, "heavy", 50, ordinary=10), {}
    yield "10,000 x 100", parity_table(10_000, 100, outliers=20), {}


def outcomes(calls):
    parity_table(300, 8).outliers.describe_subspace("flag")  # Loads the libraries.
    for name, frame, keywords in calls:
        found = frame.outliers.describe_subspace("flag", **keywords)
        outliers = len(found.explained) + len(found.unexplained)
        columns = "; ".join(", ".join(subspace.features) for subspace in found.subspaces)
        yield name, [len(found.explained), outliers, found.status, found.runtime, columns]


def line(name, outcome):
    return "{}: {} of {}, {}, {:.1f} s: {}".format(name, *outcome)


def passengers():
    """Two planted columns leave room for a third."""
    taken = 0
    for seed in range(40):
        outliers = (5, 10, 20, 50)[seed % 4]
        frame = parity_table(2_000, 15, outliers=outliers, ordinary=outliers // 3, seed=seed)
        frame["x05"] *= np.sign(frame.pop("x07"))
        taken += not set(frame.outliers.describe_subspace("flag").features) <= set(PLANTED)
    print(f"A noise column in {taken} of 40 planted tables with some ordinary outliers")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    warnings.simplefilter("ignore", pandas_outlier.OutlierWarning)  # Identifiers and constants.
    folder = Path(sys.argv[1])
    if sys.argv[2:] == ["--json"]:
        sys.exit(print(json.dumps(dict(outcomes(slow_calls(folder))))))
    for name, outcome in outcomes(known_causes(folder)):
        print(line(name, outcome))
    passengers()
    theirs, ratios = {}, []
    if len(sys.argv) == 3:
        there = os.environ | {"PYTHONPATH": sys.argv[2]}
        theirs = json.loads(
            subprocess.check_output([sys.executable, __file__, folder, "--json"], env=there)
        )
    for name, outcome in outcomes(slow_calls(folder)):
        print(line(name, outcome))
        if theirs:
            ratios.append(theirs[name][3] / outcome[3])
            print(line(f"    {ratios[-1]:.1f} times faster than the other checkout", theirs[name]))
    if ratios:
        print(f"Geometric mean: {np.exp(np.log(ratios).mean()):.1f} times faster")
