"""DBSCAN calls some wines noise. How far is each from its nearest cluster, and on what?"""

from sklearn.cluster import DBSCAN
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale

import pandas_outlier  # noqa: F401

wine = load_wine(as_frame=True).data
labelled = wine.assign(cluster=DBSCAN(eps=2.3, min_samples=5).fit_predict(scale(wine)).astype(str))

distances = (
    labelled.assign(outlier=lambda df: df.outliers.score(noise=[-1]))
    .outliers.selectfeatures(n_out=3, heuristic="pred_outlier", noise=[-1])
    .interpret()
)
print(distances[labelled.cluster == "-1"].head().round(1).to_string(), end="\n\n")

reasons = labelled.outliers.explain("cluster", outlier_value="-1")
for row, reason in reasons.nlargest(5, "strength").reason.items():
    print(f"Row {row}: {reason}")
