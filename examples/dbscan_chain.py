"""DBSCAN calls some wines noise. What sets them apart, and how far is each from a cluster?"""

from sklearn.cluster import DBSCAN
from sklearn.datasets import load_wine
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pandas_outlier  # noqa: F401

wine = load_wine(as_frame=True).data
model = make_pipeline(StandardScaler(), DBSCAN(eps=2.3, min_samples=5))
labels = model.fit_predict(wine).astype(str)

scores = wine.outliers.score(labels, noise=[-1])
selection = wine.outliers.selectfeatures(scores, labels, n_out=3, noise=[-1])
print(selection.summary(), end="\n\n")
print(selection.interpret()[labels == "-1"].head().round(1).to_string(), end="\n\n")

for row, reason in wine.outliers.explain_model(model).reason.head().items():
    print(f"Row {row}: {reason}")
