"""The features that quote a row's most extreme cell agree on which cell that is."""

import re

import numpy as np
import pandas as pd

import pandas_outlier  # noqa: F401


def two_segments():
    """Row 0 is far beyond its segment in `age`, but has a higher z-score in `refunds`."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"cluster": np.repeat(["a", "b"], 300)})
    frame["age"] = (rng.uniform(20, 40, 600) + 100 * (frame.cluster == "b")).round(1)
    frame["refunds"] = rng.exponential(1, 600).round(2)
    frame["visits"] = rng.normal(50, 5, 600).round(1)
    frame.loc[1:5, "refunds"] = 30
    frame.loc[0, ["age", "refunds"]] = [66, 33]
    return frame


def first_column(text):
    return re.search("age|refunds|visits", text)[0]


def test_the_cluster_summary_explain_and_subspace_examples_lead_with_the_same_cell():
    frame = two_segments()
    flags, own = frame.index == 0, frame[:300].drop(columns="cluster")
    assert ((own - own.mean()) / own.std()).loc[0].idxmax() == "refunds"
    reason = frame.outliers.explain(flags, context="cluster").reason[0]
    wide = frame.outliers.explain(flags, context="cluster", layout="wide")
    scored = frame.assign(outlier=frame.outliers.score())
    clusters = scored.outliers.selectfeatures(n_out=2).summary()
    subspace = frame.outliers.describe_subspace(
        flags, context="cluster", require=["age", "refunds"], max_features=2
    ).summary()
    quoted = [re.search(r"[Rr]ow 0\b(.*)", text)[1] for text in (clusters, subspace)]
    assert [*map(first_column, [reason, *quoted]), wide.loc[0].idxmax()] == ["age"] * 4
