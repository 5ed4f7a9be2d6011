"""Threads, processes, a Dask cluster, progress bars and imports."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import joblib
import pandas as pd
import pytest
import tables
from answers import METHODS

from pandas_outlier import _progress


def all_answers(frame, **keywords):
    result = frame.outliers.describe_subspace("bad", n_subspaces=2, max_features=2, **keywords)
    p_value = result.significance(5, time_limit=None, **keywords)
    return [[answer(frame, **keywords) for answer in METHODS], result.subspaces, p_value]


def test_calls_from_several_threads():
    frames = [tables.two_causes(120, seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(all_answers, frames)) == list(map(all_answers, frames))


@pytest.mark.parametrize("backend", ["threading", "loky", "multiprocessing"])
def test_workers_give_the_same_answer(backend):
    frame = tables.two_causes(200)
    with joblib.parallel_config(backend=backend):
        found = all_answers(frame, n_jobs=2)
    assert found == all_answers(frame)


def test_a_dask_cluster_does_the_work_and_gives_the_same_answer():
    from distributed import Client, LocalCluster, get_task_stream

    frame = tables.two_causes(200)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, **local) as cluster,
        Client(cluster),
        get_task_stream() as stream,
        joblib.parallel_config(backend="dask"),
    ):
        found = all_answers(frame)
    assert found == all_answers(frame)
    ran = " ".join(str(task["key"]) for task in stream.data)
    for work in (
        "_check_batch",
        "_judge_batch",
        "_fit_logistic",
        "_score_cluster",
        "_search",
    ):
        assert work in ran


def test_results_cross_processes():
    frame = tables.two_causes()
    result = frame.outliers.describe_subspace("bad", n_subspaces=2)
    selection = tables.clustered().outliers.selectfeatures()
    result.to_html()  # Fills the caches, which must travel too.
    script = (
        "import pickle, sys; result, selection = pickle.load(sys.stdin.buffer); "
        "pickle.dump((result.refine().summary(), selection.interpret()), sys.stdout.buffer)"
    )
    sent = pickle.dumps((result, selection))
    other = subprocess.run(
        [sys.executable, "-c", script], input=sent, capture_output=True, check=True
    )
    summary, distances = pickle.loads(other.stdout)
    assert summary == result.summary()
    pd.testing.assert_frame_equal(distances, selection.interpret())


@pytest.mark.parametrize("answer", METHODS)
def test_progress_bars(answer, capsys, monkeypatch):
    def shows_a_bar(**keywords):
        answer(tables.two_causes(100), **keywords)
        return "%|" in capsys.readouterr().err

    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    assert shows_a_bar(progress=True)
    monkeypatch.setattr(_progress, "_BAR_DELAY", 0)
    assert not shows_a_bar()
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert shows_a_bar()
    assert not shows_a_bar(progress=False)
    monkeypatch.setattr(_progress, "_BAR_DELAY", 1e6)
    assert not shows_a_bar()


def test_importing_the_package_loads_no_heavy_library():
    script = "import sys, pandas_outlier; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert {"ortools", "sklearn", "matplotlib", "constraint"}.isdisjoint(loaded.stdout.split())
    assert "pandas_outlier" in loaded.stdout.split()
