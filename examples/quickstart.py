"""Do four jobs on the wine table that scikit-learn ships.

python examples/quickstart.py [SUBSPACE.png [CLUSTERS.png]]    (pictures need matplotlib)
"""

import sys

import pandas as pd
from sklearn.datasets import load_wine

import pandas_outlier  # noqa: F401

wine = load_wine(as_frame=True).frame

print("1. What marks each grape, and which of its bottles are odd?\n")
bottles = wine.assign(cluster=lambda df: df.pop("target").astype(str))
bottles["outlier"] = bottles.outliers.score()
output = bottles.outliers.selectfeatures(
    outlier="outlier", cluster="cluster", n_out=2, heuristic="discriminating"
)
print(output.summary(), end="\n\n")
distances = bottles.outliers.interpret(selected_features=output, normed=True)
print(distances.loc[bottles.outlier.nlargest(3).index].round(1).to_string(), end="\n\n")

print("2. Five bottles of another grape got in among 130. What gives them away?\n")
mixed = pd.concat([wine[:130], wine[-5:]]).assign(intruder=lambda df: df.pop("target") == 2)
found = mixed.outliers.describe_subspace("intruder", max_features=2)
print(found.summary(), end="\n\n")

print("3. What is most unusual about each of those five?\n")
for row, reason in mixed.outliers.explain("intruder", max_features=2).reason.items():
    print(f"Row {row}: {reason}")

print("\n4. A decimal point has slipped somewhere. Where?\n")
typed = wine.copy()
typed.loc[40, "ash"] *= 10
for row, reason in typed.outliers.find().reason.items():
    print(f"Row {row}: {reason}")

if len(sys.argv) > 1:
    found.plot()[0, 0].figure.savefig(sys.argv[1], dpi=90)
if len(sys.argv) > 2:
    output.plot().figure.savefig(sys.argv[2], dpi=90)
