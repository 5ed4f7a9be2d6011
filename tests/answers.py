"""Each public method as a function from a frame to plain values, to compare across inputs.

The frame has covariates and `bad`, as those in tables.py do.
"""

import numpy as np
import pandas as pd
import pytest


def as_clusters(frame):
    """`bad` becomes the score, and rows alternate between two clusters."""
    cluster = np.where(np.arange(len(frame)) % 2, "odd", "even")
    return frame.assign(bad=frame["bad"].astype(float), cluster=cluster)


def unlabelled(frame):
    """In pandas 2, `drop` fails on some of the dtypes that are tried."""
    frame = frame.copy()
    del frame["bad"]
    return frame


def describe(frame, **keywords):
    result = frame.outliers.describe_subspace("bad", max_features=2, **keywords)
    radii = [subspace.radius for subspace in result.subspaces]
    return [result.status, result.gap, *result.features, *radii, *result.to_frame().role]


def all_subspaces(frame, **keywords):
    listed = frame.outliers.all_subspaces("bad", max_features=2, **keywords)
    return [*listed.features.explode(), *listed.gap, *listed.margin]


def explain(frame, **keywords):
    reasons = frame.outliers.explain("bad", max_features=2, **keywords)
    return [*reasons.features.map(str), *reasons.strength]


def find(frame, **keywords):
    reasons = unlabelled(frame).outliers.find(top=4, **keywords)
    return [*reasons.column.map(str), *reasons.kind, *reasons.evidence.round(3)]


def rules(frame, **keywords):
    found = frame.outliers.describe_rules("bad", arithmetic=False, **keywords)
    assert found.match(frame.head(0)).empty
    return [*found.features, found.precision, found.recall, len(found.explained)]


def score(frame, **keywords):
    return unlabelled(as_clusters(frame)).outliers.score(**keywords).tolist()


def interpret(frame, **keywords):
    distances = as_clusters(frame).outliers.interpret(outlier="bad", n_out=3, **keywords)
    return distances.to_numpy().ravel().tolist()


FLAGGED_METHODS = [describe, all_subspaces, explain, rules]
METHODS = [*FLAGGED_METHODS, find, score, interpret]
every_method = pytest.mark.parametrize("answer", METHODS)


def assert_same(found, expected, tolerance=1e-6):
    def loosely(value):
        return (
            pytest.approx(value, rel=tolerance, abs=tolerance)
            if isinstance(value, float)
            else value
        )

    found, expected = ([None if pd.isna(v) else v for v in values] for values in (found, expected))
    assert found == list(map(loosely, expected))
