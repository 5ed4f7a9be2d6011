"""An IsolationForest flags rows but gives no reasons. `explain` takes its -1 and 1 as they are."""

from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import IsolationForest

import pandas_outlier  # noqa: F401

tumors = load_breast_cancer(as_frame=True).data
flags = IsolationForest(contamination=0.015, random_state=0).fit_predict(tumors)

reasons = tumors.assign(flag=flags).outliers.explain("flag")
for row, reason in reasons.sort_values("strength", ascending=False).reason.items():
    print(f"Row {row}: {reason}")
