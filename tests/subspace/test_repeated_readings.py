"""Copies of one reading must not make every new reading look isolated."""

import brute_force
import numpy as np
import pandas as pd
import pytest
import tables

from pandas_outlier._common.run import Run
from pandas_outlier._geometry.neighbors import Neighbors
from pandas_outlier._subspace.search import screen

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")


def with_copies(kind, rows=600, outliers=12, seed=0):
    """Only c tells the outliers apart, and it overlaps. Their a and b are new but ordinary."""
    rng, frame = np.random.default_rng(seed), tables.noise(rows, 3, outliers, seed)
    frame.loc[frame.bad, "c"] = np.linspace(2, 6, outliers)
    first_of = {"uneven join": np.sort(rng.integers(0, rows // 6, rows))}.get(kind)
    if first_of is None:
        first_of = np.arange(rows) // (25 if kind == "long hold" else 5)
    source = np.where(frame.bad, frame.index, outliers + first_of)
    copied = {"duplicated rows": "abc", "uneven join": "ab"}.get(kind, "a")
    frame[list(copied)] = frame[list(copied)].to_numpy()[source]
    if kind == "with zeros":
        frame.loc[rows // 2 :, "a"] = 0
    return frame.round(2) if kind == "rounded" else frame


KINDS = ["held", "long hold", "rounded", "with zeros", "duplicated rows", "uneven join"]


@pytest.mark.parametrize("kind", KINDS)
def test_copies_create_no_description_by_default(kind):
    frame = with_copies(kind)
    found = frame.outliers.describe_subspace("bad")
    assert (found.features, found.status) == (["c"], "optimal")
    brute_force.recount(frame, "bad", found)
    assert ("repeat a reading of c" in found.summary()) == (kind == "duplicated rows")


def test_a_named_objective_counts_copies_as_the_paper_does():
    found = with_copies("held").outliers.describe_subspace("bad", objective="gap", max_features=1)
    assert (found.features, len(found.explained)) == (["a"], 12)


@pytest.mark.parametrize("usual", [np.arange(40), np.geomspace(1, 50, 8)], ids=["whole", "few"])
def test_a_value_between_the_usual_ones_of_a_discrete_column_is_still_isolated(usual):
    frame = pd.DataFrame({"x": [*np.repeat(usual, 25), 20.5, 7.5], "bad": False})
    frame.loc[len(frame) - 2 :, "bad"] = True
    assert frame.outliers.describe_subspace("bad").gap == 18


@pytest.mark.parametrize("seed", range(10))
def test_the_optimum_is_that_of_the_brute_force(seed, monkeypatch):
    monkeypatch.setattr(screen, "is_small", lambda *_: seed % 2)
    frame = tables.noise(24, 3, 0, seed).round(2)
    frame = pd.concat([frame, frame.assign(c=frame.c[::-1].to_numpy() + 0.005)[:22]])
    frame = pd.concat([frame, 1.5 * tables.noise(3, 3, 3, 50 + seed).round(2)], ignore_index=True)
    frame["bad"] = frame.index >= 46
    options = {"k_max": 3, "max_features": 2, "max_contested": 3}
    options["neighbors"] = ("normal", "all")[seed % 3 == 0]
    found = frame.outliers.describe_subspace("bad", **options)
    price = found.settings["feature_price"]
    expected = brute_force.solve(frame, "bad", found.objective, price=price, **options)
    assert brute_force.repeated_readings(frame.a[~frame.bad])
    assert found.status == ("optimal" if expected else "infeasible")
    if expected:
        own = len(found.explained), len(found.features), found.gap, len(found.contested)
        assert (*own, found.subspaces[0].margin) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("metric", ["l1", "l2"])
def test_trees_skip_the_same_copies_as_a_full_matrix(metric):
    frame = with_copies("long hold").assign(b=with_copies("uneven join").b)
    frame = frame.assign(c=frame.c / 9, kind=np.where(frame.index % 7, "p", "q"))
    frame.loc[frame.index % 11 == 0, "b"] = np.nan
    found = frame.outliers.describe_subspace("bad", max_features=1, metric=metric, scale=None)
    problem = found._problem
    space = problem.space(problem.fit_geometry(Run()), Run())
    for subset in range(1, 16):
        columns = tuple(j for j in range(4) if subset >> j & 1)
        features = found._table.labels(columns)
        matrix = brute_force.distances(frame, frame.bad.to_numpy(), features, found.settings)
        nearest = Neighbors(space, columns, problem.reference, 4, Run())
        np.testing.assert_allclose(
            nearest.distances(np.arange(problem.normal_count)),
            np.sort(matrix[~frame.bad])[:, :4],
            atol=1e-9,
        )
