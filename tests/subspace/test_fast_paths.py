"""Trees and screening come into play only on larger tables. They must change no answer."""

import os
import subprocess
import sys

import brute_force
import numpy as np
import pandas as pd
import pytest
import tables

from pandas_outlier._common.run import Run
from pandas_outlier._geometry.neighbors import Neighbors
from pandas_outlier._subspace.results import description
from pandas_outlier._subspace.search import exhaustive, frontier, screen, search
from pandas_outlier._subspace.search.verify import verify

pytestmark = pytest.mark.filterwarnings("ignore::pandas_outlier.OutlierWarning")


def mixed(rows, seed):
    rng = np.random.default_rng(seed)
    columns = {
        "heavy": rng.standard_t(2, rows),
        "flat": rng.random(rows),
        "tenths": rng.poisson(2, rows) * 0.1,
        "gappy": np.where(rng.random(rows) < 0.02, np.nan, rng.normal(size=rows)),
        "few": rng.choice(["p", "q", "r"], rows, p=[0.9, 0.09, 0.01]),
        "many": np.char.add("z", rng.geometric(0.04, rows).astype(str)),
    }
    frame = pd.DataFrame(columns).assign(bad=np.arange(rows) < rng.integers(2, 25))
    frame.loc[frame.bad & (rng.random(rows) < 0.7), "flat"] += rng.random() * 0.7
    frame.loc[frame.bad & (rng.random(rows) < 0.5), "tenths"] += 0.6
    return frame


@pytest.mark.parametrize("metric", ["l1", "l2", "hamming"])
@pytest.mark.parametrize(("context", "neighbors"), [([], "all"), (["few"], "normal")])
def test_trees_give_the_distances_and_counts_of_a_full_matrix(metric, context, neighbors):
    frame = mixed(300, 0)
    options = {"metric": metric, "context": context, "neighbors": neighbors}
    result = frame.outliers.describe_subspace("bad", max_features=1, **options)
    settings, problem, width = result.settings, result._problem, len(result._table.columns)
    space, normal = problem.space(problem.fit_geometry(Run()), Run()), problem.normal_count
    for subset in range(1, 2**width):
        columns = tuple(j for j in range(width) if subset >> j & 1)
        features = result._table.labels(columns)
        matrix = brute_force.distances(frame, frame.bad.to_numpy(), features, settings)
        matrix = matrix[problem.rows[:normal]]
        found = Neighbors(space, columns, problem.reference, 12, Run())
        rows = np.arange(normal)
        np.testing.assert_allclose(found.distances(rows), np.sort(matrix)[:, :12], atol=1e-9)
        radius = (0.4, 1.0, 2.5)[subset % 3]
        assert found.counts(rows, radius).tolist() == brute_force.count(matrix, radius).tolist()


@pytest.mark.parametrize("seed", range(16))
def test_screening_with_or_without_numba_refutes_only_what_a_full_check_would(seed, monkeypatch):
    frame = mixed((400, 2_500)[seed % 2], seed)
    options = {
        "objective": ("coverage", "auto", "coverage", "gap")[seed // 2 % 4],
        "max_contested": (0, 3, 0.01, 0.05, 0.3)[seed % 5],
        "metric": ("l1", "l2")[seed // 8],
        "neighbors": ("normal", "normal", "all")[seed % 3],
        "k_max": 8,
        "n_subspaces": 1 + (seed in (0, 10)),
        "ignore": "many",
    }
    monkeypatch.setattr(screen, "is_small", lambda *_: False)
    compiled = frame.outliers.describe_subspace("bad", **options).to_dict()
    monkeypatch.setattr(screen, "is_small", lambda *_: True)
    by_trees = frame.outliers.describe_subspace("bad", **options).to_dict()

    def in_full(problem, columns, pruning_rule, run):
        profile, _ = verify(problem, columns, None, run)
        return profile, pruning_rule.passes(problem, profile.bounds, columns)[0]

    monkeypatch.setattr(search, "beam_search", lambda *_: ())
    monkeypatch.setattr(exhaustive, "screen", lambda problem, family, *_: family)
    monkeypatch.setattr(search, "screen", lambda problem, family, *_: family)
    monkeypatch.setattr(exhaustive, "verify", in_full)
    slow = frame.outliers.describe_subspace("bad", **options).to_dict()
    assert compiled | {"runtime": 0} == by_trees | {"runtime": 0} == slow | {"runtime": 0}


@pytest.mark.parametrize("seed", range(2))
def test_shared_distances_give_each_budget_what_its_own_call_would(seed):
    frame = mixed(500, seed + 2)
    options = {"k_max": 6, "max_features": 2}
    chosen = frame.outliers.describe_subspace("bad", max_contested="auto", **options)
    curve = chosen.tradeoff()
    assert curve.max_contested.tolist()[:3] == [0, 1, 2]
    assert chosen.settings["max_contested"] in set(curve.max_contested)
    for line in curve.itertuples(index=False):
        own = frame.outliers.describe_subspace("bad", max_contested=line[0], **options)
        counts = own.gap, len(own.explained), len(own.contested), own.precision, own.recall
        assert line[1:] == (own.features, own.subspaces[0].radius, *counts, own.status)
    f1 = 2 / (1 / curve.precision + 1 / curve.recall)
    assert curve.max_contested[f1.idxmax()] == chosen.settings["max_contested"]


@pytest.mark.parametrize("seed", range(4))
def test_the_search_for_a_budget_misses_no_tie_at_the_budget_that_it_chooses(seed, monkeypatch):
    monkeypatch.setattr(frontier, "_LARGE_BUDGET", (1, 100)[seed // 2])
    frame = mixed(300, seed).round(1).assign(bad=lambda df: df.bad | (df.index < 20))
    options = {"k_max": 5, "objective": ("auto", "coverage")[seed % 2]}
    chosen = frame.outliers.describe_subspace("bad", max_contested="auto", **options).to_dict()
    budget = chosen["settings"]["max_contested"]
    given = frame.outliers.describe_subspace("bad", max_contested=budget, **options).to_dict()
    assert chosen | {"runtime": 0} == given | {"runtime": 0}


def test_a_winner_that_the_search_for_a_budget_skipped_gets_its_own_budget(monkeypatch):
    frame = tables.noise(600, 3, 40)
    frame.loc[frame.bad, "c"] = np.linspace(2, 4, 40)
    exact = frame.outliers.describe_subspace("bad")
    monkeypatch.setattr(frontier, "_MOST_QUERIES", 0)
    monkeypatch.setattr(frontier, "beam_search", lambda *_: [(0,)])
    found = frame.outliers.describe_subspace("bad")
    assert (found.status, found.features) == ("optimal", ["c"])
    assert found.settings["max_contested"] == exact.settings["max_contested"]


@pytest.mark.parametrize("seed", range(2))
def test_a_description_of_a_larger_table_survives_a_recount(seed):
    frame = mixed(900, seed)
    result = frame.outliers.describe_subspace(
        "bad", n_subspaces=1 + seed % 2, max_features=2, k_max=8
    )
    brute_force.recount(frame, "bad", result)


def test_a_table_of_notebook_size_compiles_nothing(tmp_path):
    program = (
        "import numpy, pandas, pandas_outlier\n"
        "frame = pandas.DataFrame(numpy.random.default_rng(0).normal(size=(2_000, 15)))\n"
        "frame.loc[:4, 3] += 9\n"
        "assert frame.outliers.describe_subspace(frame.index < 5).features == [3]"
    )
    empty_cache = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", program], env=empty_cache, check=True)
    assert not list(tmp_path.rglob("*.nbc"))


def test_counts_that_would_take_too_long_stop_at_k_max_with_a_warning(monkeypatch):
    result = tables.shifted(400).outliers.describe_subspace("bad")
    exact = result.to_frame().neighbors_1
    assert result.to_frame(max_count=7).neighbors_1.tolist() == exact.clip(upper=7).tolist()
    monkeypatch.setattr(description, "_MOST_PAIRS_COUNTED", 1_000)
    with pytest.warns(UserWarning, match="stop at k_max=20"):
        assert result.to_frame().neighbors_1.tolist() == exact.clip(upper=20).tolist()
    assert result.to_frame(max_count=np.inf).neighbors_1.tolist() == exact.tolist()
