"""An IsolationForest flags rows but gives no reasons. Ask it for its own, and then ask the data."""

from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import IsolationForest

import pandas_outlier  # noqa: F401

tumors = load_breast_cancer(as_frame=True).data
forest = IsolationForest(contamination=0.015, random_state=0).fit(tumors)

print("What would have to change for the forest not to flag each row:")
for row, reason in tumors.outliers.explain_model(forest).reason.items():
    print(f"Row {row}: {reason}")

print("\nThe share of flagged rows that name a column, and that it would clear by itself:")
print(tumors.outliers.explain_model(forest, layout="columns").head(3).round(2))

print("\nWhat sets these rows apart in the data:")
reasons = tumors.assign(flag=forest.predict(tumors)).outliers.explain("flag")
for row, reason in reasons.sort_values("strength", ascending=False).reason.items():
    print(f"Row {row}: {reason}")
