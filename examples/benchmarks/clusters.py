"""How well three selected columns tell a KMeans cluster from the rest, beside simple alternatives.

python examples/benchmarks/clusters.py DATA_FOLDER

The measure is the cross-validated F1 of a tree that sees only those columns, averaged over five
clusters. The alternatives are the most important columns of a tree on all of them, and those in
which the cluster's mean z-score is largest. The rules' F1 is on the rows that they were made from,
as is that of a tree of depth 3.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from baselines import show
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_predict
from sklearn.tree import DecisionTreeClassifier

import pandas_outlier  # noqa: F401

CUSTOMERS = ["jobs/card_holders", "jobs/accounts", "wholesale"]
OTHERS = ["jobs/steel_plates", "ames", "churn", "taxis"]
BUNDLED = ["wine", "breast_cancer", "digits"]


def tables(folder):
    for name in CUSTOMERS + OTHERS:
        table = pd.read_csv(folder / f"{name}.csv.gz").select_dtypes("number")
        # In the wholesale table these two are codes of categories, and not amounts.
        yield Path(name).name, table.drop(columns=["Channel", "Region"], errors="ignore")
    for name in BUNDLED:
        yield name, getattr(datasets, f"load_{name}")(as_frame=True).data


def segment(table):
    logged = np.log1p(table - table.min())
    model = KMeans(5, n_init=3, random_state=0)
    return model.fit_predict((logged - logged.mean()) / logged.std()).astype(str)


def held_out_f1(columns, is_member):
    tree = DecisionTreeClassifier(max_depth=5, min_samples_leaf=5, random_state=0)
    return f1_score(is_member, cross_val_predict(tree, columns, is_member, cv=3))


def compare(table, labels):
    selection = table.outliers.selectfeatures(None, labels, n_out=3)
    z_scores = ((table - table.mean()) / table.std()).groupby(labels).mean().abs()
    for cluster, (_, precision, recall) in selection.rules.iterrows():
        is_member = labels == cluster
        deep, shallow = (
            DecisionTreeClassifier(max_depth=depth, random_state=0).fit(table, is_member)
            for depth in (4, 3)
        )
        picks = {
            "selected": selection.features.loc[cluster],
            "a tree's": pd.Series(deep.feature_importances_, table.columns).nlargest(3).index,
            "z-scores'": z_scores.loc[cluster].nlargest(3).index,
        }
        yield {name: held_out_f1(table[list(own)], is_member) for name, own in picks.items()} | {
            "rule": np.nan_to_num(2 * precision * recall / (precision + recall)),
            "depth-3 tree": f1_score(is_member, shallow.predict(table)),
        }


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore")
    lines = {}
    for name, table in tables(Path(sys.argv[1])):
        table = table.fillna(table.median()).loc[:, table.nunique() > 1]
        lines[name] = pd.DataFrame(compare(table, segment(table))).mean()
    show("F1 of three columns, and of a rule on them", lines)
