"""From KMeans to the columns on which the most suspicious tumors differ, in one chain."""

from sklearn.cluster import KMeans
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import scale

import pandas_outlier  # noqa: F401

tumors = load_breast_cancer(as_frame=True).data

worst = (
    tumors.assign(cluster=KMeans(3, random_state=0).fit_predict(scale(tumors)).astype(str))
    .assign(outlier=lambda df: df.outliers.score())
    .outliers.selectfeatures(n_out=3, heuristic="pred_outlier")
    .interpret(layout="long")
    .sort_values(["outlier", "rank"], ascending=[False, True])
    .head(9)
)
print(worst.drop(columns="level").round(3).to_string())
