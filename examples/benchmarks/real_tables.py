"""The default call on tables whose causes are known.

python examples/benchmarks/real_tables.py DATA_FOLDER
"""

import sys
import warnings
from pathlib import Path

import pandas as pd

import pandas_outlier

FLAGS = ["TWF", "HDF", "PWF", "OSF", "RNF"]


def show(name, result):
    outliers = len(result.explained) + len(result.unexplained)
    print(f"{name}: {len(result.explained)} of {outliers}, {result.status}, {result.runtime:.1f} s")
    for subspace in result.subspaces:
        print("   ", ", ".join(subspace.features))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", pandas_outlier.OutlierWarning)  # Identifiers and constants.
    runs = pd.read_csv(Path(sys.argv[1]) / "ai4i2020.csv.gz")
    for cause in ("PWF", "OSF", "TWF", "HDF"):
        others = [flag for flag in (*FLAGS, "Machine_failure") if flag != cause]
        rows = runs[(runs.Machine_failure == 0) | (runs[cause] == 1)]
        show(f"AI4I {cause}", rows.outliers.describe_subspace(cause, ignore=others))
    show(
        "AI4I, all failures",
        runs.outliers.describe_subspace("Machine_failure", ignore=FLAGS, n_subspaces=3),
    )

    connections = pd.read_csv(Path(sys.argv[1]) / "nsl_kdd.csv.gz")
    for attack in ("teardrop", "smurf", "neptune"):
        rows = connections[connections.label.isin(["normal", attack])]
        show(
            f"NSL-KDD {attack}",
            rows.outliers.describe_subspace("label", outlier_value=attack, ignore="category"),
        )
