"""How often `explain` names an outlier's exact subspace in the HiCS tables, beside two baselines.

python examples/benchmarks/hidden_subspaces.py DATA_FOLDER    (needs the "benchmark" extra)
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import shap
from baselines import timed
from sklearn.ensemble import IsolationForest

import pandas_outlier  # noqa: F401


def told_the_size(importance, truth):
    """A baseline is right if its top columns, as many as a true subspace has, are that subspace."""
    hits = [
        any(set(importance.loc[row].nlargest(len(true)).index) == true for true in subspaces)
        for row, subspaces in truth.items()
    ]
    return np.mean(hits)


def evaluate(values, truth):
    flagged = values.index.isin(truth.index)
    reasons, seconds = timed(values.copy().assign(flag=flagged).outliers.explain, "flag")
    exact = np.mean([set(reasons.features[row]) in subspaces for row, subspaces in truth.items()])
    z_scores = ((values - values[~flagged].mean()) / values[~flagged].std()).abs()
    forest = IsolationForest(random_state=0).fit(values)
    # SHAP explains the depth in the trees, and a small depth marks an outlier.
    shares = -shap.TreeExplainer(forest).shap_values(values[flagged])
    shares = pd.DataFrame(shares, values.index[flagged], values.columns)
    return {
        "outliers": len(truth),
        "explain": exact,
        "seconds": seconds,
        "z-scores": told_the_size(z_scores, truth),
        "SHAP": told_the_size(shares, truth),
    }


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder, lines = Path(sys.argv[1]) / "hics", {}
    for name, known in pd.read_csv(folder / "truth.csv").groupby("dataset"):
        values = pd.read_csv(folder / f"{name}.csv.gz").filter(like="var_")
        truth = known.features.str.split().map(set).groupby(known.row).agg(list)
        lines[f"{values.shape[1]} columns"] = evaluate(values, truth)
    table = pd.DataFrame(lines).T
    table.loc["mean"] = table.mean()
    print(table.round(2).to_string())
