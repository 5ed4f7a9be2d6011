"""From KMeans to a rule for each cluster, and the columns in which the oddest tumors differ."""

from sklearn.cluster import KMeans
from sklearn.datasets import load_breast_cancer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pandas_outlier  # noqa: F401

tumors = load_breast_cancer(as_frame=True).data

model = make_pipeline(StandardScaler(), KMeans(3, random_state=0)).fit(tumors)

segments = tumors.outliers.selectfeatures(None, model.predict(tumors).astype(str), n_out=3)
print(segments.rules.round(2).to_string(), end="\n\n")

worst = (
    tumors.assign(cluster=model.predict(tumors).astype(str))
    .assign(outlier=lambda df: df.outliers.score())
    .outliers.selectfeatures(n_out=3, heuristic="pred_outlier")
    .interpret(layout="long", order="distance")
    .sort_values(["outlier", "rank"], ascending=[False, True])
    .head(9)
)
print(worst.drop(columns="level").round(3).to_string(), end="\n\n")

for row, reason in tumors.outliers.explain_model(model, top=3).reason.items():
    print(f"Row {row}: {reason}")
