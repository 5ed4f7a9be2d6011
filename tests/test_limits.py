"""Refusals past the documented limits, and large inputs within them, under a cap on memory."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import tables

from pandas_outlier._common import limits

UNDER_A_CAP = """
import resource
import numpy as np, pandas as pd, pandas_outlier, pytest
import ortools.sat.python.cp_model, scipy.spatial, sklearn.linear_model

used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_DATA, (used + 2**30,) * 2)
with pytest.raises(MemoryError):
    np.ones(2**29)

def refused(rows, columns, message):
    frame = pd.DataFrame(np.broadcast_to(0.0, (rows, columns)), copy=False)
    for method in ("describe_subspace", "all_subspaces", "explain", "score"):
        with pytest.raises(ValueError, match=message):
            getattr(frame.outliers, method)(0)

refused(20_000_001, 30, "Too many rows: 20,000,001.*Sample")
refused(3, 20_002, "Too many columns: 20,001.*features=")
refused(10_000_000, 100, "Too many cells.*sample the rows")

rng, rows = np.random.default_rng(0), 60_000
frame = pd.DataFrame({"x": rng.normal(size=rows), "y": rng.normal(size=rows)})
frame["shop"] = [f"shop {row % 20_000}" for row in range(rows)]
frame.loc[:3, "x"] = [20, 22, 24, 26]
known = frame.assign(bad=frame.index < 4)
assert known.outliers.describe_subspace("bad", require="shop", k_max=5).features == ["x", "shop"]
assert known.outliers.explain("bad").features.tolist() == [["x"]] * 4
frame["cluster"] = np.where(frame.y > 0, "high", "low")
frame["outlier"] = frame.outliers.score()
for heuristic in ("discriminating", "pred_outlier", "least_variance"):
    assert frame.outliers.interpret(heuristic=heuristic).shape == (rows, 6)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory the Linux way")
def test_under_a_cap_on_memory():
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    child = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP], capture_output=True, text=True, env=one_thread
    )
    assert child.returncode == 0, child.stderr


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((50, 3), {"k_max": 501}, "k_max must be a whole number from 1 to 500"),
        ((220_000, 1, 105_000), {"k_max": 500}, "distances to track.*Lower k_max"),
    ],
)
@pytest.mark.parametrize("method", ["describe_subspace", "all_subspaces"])
def test_searches_past_a_limit_are_refused(method, shape, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(tables.noise(*shape).outliers, method)("bad", **options)


def test_the_limit_of_python_constraint_is_on_its_model_and_not_on_the_table(monkeypatch):
    found = tables.shifted(5_000, 26).outliers.describe_subspace("bad", solver="python-constraint")
    assert (found.status, found.features) == ("optimal", ["c"])
    monkeypatch.setattr(limits, "PYTHON_CONSTRAINT_SUBSPACES", 1)
    with pytest.raises(ValueError, match='python-constraint to choose among.*"cp-sat"'):
        tables.two_causes().outliers.describe_subspace(
            "bad", n_subspaces=2, solver="python-constraint"
        )


def test_too_many_clusters_or_levels_are_refused():
    with pytest.raises(ValueError, match="Too many clusters: 10,001"):
        pd.DataFrame({"x": 1.0, "cluster": np.arange(10_001)}).outliers.score()
    frame = pd.DataFrame({"code": pd.Categorical(np.arange(1_000_001)), "cluster": "one"})
    with pytest.raises(ValueError, match="Too many categories in 'code'"):
        frame.outliers.score(features="code")
