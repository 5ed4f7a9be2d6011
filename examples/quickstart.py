"""Three jobs on the wine table that scikit-learn ships.

python examples/quickstart.py [PICTURE.png]    (the picture needs matplotlib)
"""

import sys

import pandas as pd
from sklearn.datasets import load_wine

import pandas_outlier  # noqa: F401

wine = load_wine(as_frame=True).frame

print("1. A decimal point has slipped somewhere. Where?\n")
typed = wine.copy()
typed.loc[40, "ash"] *= 10
for row, reason in typed.outliers.find().reason.items():
    print(f"Row {row}: {reason}", end="\n\n")

print("2. Five bottles of another grape got in among 130. What gives them away?\n")
mixed = pd.concat([wine[:130], wine[-5:]]).assign(intruder=lambda df: df.pop("target") == 2)
found = mixed.outliers.describe_subspace("intruder", max_features=2)
print(found.summary(), end="\n\n")

print("3. Within each grape, which bottles are odd, and on which columns?\n")
bottles = wine.assign(cluster=lambda df: "grape " + df.pop("target").astype(str))
bottles = bottles.assign(outlier=bottles.outliers.score())
selection = bottles.outliers.selectfeatures(n_out=2, heuristic="pred_outlier")
oddest = bottles.outlier.nlargest(3).index
print(selection, end="\n\n")
print(pd.concat([bottles.cluster, selection.interpret()], axis=1).loc[oddest].round(1).to_string())

if len(sys.argv) > 1:
    found.plot()[0, 0].figure.savefig(sys.argv[1], dpi=90)
