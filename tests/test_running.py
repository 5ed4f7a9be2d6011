"""Threads, processes, a Dask cluster, progress bars and imports."""

import errno
import importlib.util
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
import tables
from answers import METHODS

from pandas_outlier._common import progress
from pandas_outlier._common.run import OutOfTime, Run
from pandas_outlier._geometry.sorted_columns import SpaceArrays


def all_answers(frame, **keywords):
    result = frame.outliers.describe_subspace("bad", n_subspaces=2, max_features=2, **keywords)
    p_value = result.significance(5, time_limit=None, **keywords)
    return [[answer(frame, **keywords) for answer in METHODS], result.subspaces, p_value]


def test_calls_from_several_threads():
    frames = [tables.two_causes(120, seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(all_answers, frames)) == list(map(all_answers, frames))


@pytest.mark.parametrize("backend", ["threading", "loky"])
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
        "judge",
        "_discriminate",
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
    monkeypatch.setattr(progress, "_BAR_DELAY", 0)
    assert not shows_a_bar()
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert shows_a_bar()
    assert not shows_a_bar(progress=False)
    monkeypatch.setattr(progress, "_BAR_DELAY", 1e6)
    assert not shows_a_bar()


def test_importing_the_package_loads_no_heavy_library():
    script = "import sys, pandas_outlier; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert {
        "ortools",
        "sklearn",
        "matplotlib",
        "constraint",
        "numba",
        "sqlglot",
        "jinja2",
    }.isdisjoint(loaded.stdout.split())
    assert "pandas_outlier" in loaded.stdout.split()


def thread_name(_):
    time.sleep(0.05)
    return threading.current_thread().name


def test_the_n_jobs_of_a_parallel_config_is_honored():
    with joblib.parallel_config(n_jobs=3):
        assert len(set(Run().map(thread_name, [(i,) for i in range(12)]))) == 3
        assert len(set(Run(n_jobs=1).map(thread_name, [(i,) for i in range(3)]))) == 1


def test_a_deadline_does_not_start_afresh_in_a_task_that_waited(monkeypatch):
    sent, now = pickle.dumps(Run(50)), time.time()
    monkeypatch.setattr(time, "time", lambda: now + 60)
    with pytest.raises(OutOfTime):
        pickle.loads(sent).check()


def test_an_interrupt_stops_the_tasks_on_a_dask_cluster():
    from distributed import Client, Event, LocalCluster

    def task(is_endless, run):
        if not is_endless:
            return Event("started").wait(60)
        Event("started").set()
        try:
            while True:
                run.check()
        except OutOfTime:
            Event("stopped").set()

    def interrupted():
        with Run(100) as run:
            # Dask's backend hands results over only once all are in, so the wait has a thread.
            tasks = [(is_endless, run.quiet()) for is_endless in (True, False)]
            waiting.submit(on_the_cluster, run, tasks)
            assert Event("started").wait(60)
            raise KeyboardInterrupt

    def on_the_cluster(run, tasks):
        with joblib.parallel_config(backend="dask"):
            return list(run.map(task, tasks))

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 2}
    with (
        LocalCluster(n_workers=1, **local) as cluster,
        Client(cluster),
        ThreadPoolExecutor() as waiting,
    ):
        with pytest.raises(KeyboardInterrupt):
            interrupted()
        assert Event("stopped").wait(60)


def in_a_fresh_process(script):
    head = "import sys, pandas as pd, pandas_outlier\n"
    head += "frame = pd.DataFrame({'a': [*range(0, 9000, 3), 99999], 'y': [0] * 3000 + [1]})\n"
    return subprocess.run([sys.executable, "-c", head + script], capture_output=True, text=True)


def test_without_or_tools_the_error_names_the_other_solver_and_that_one_works():
    done = in_a_fresh_process(
        "sys.modules['ortools'] = None\n"
        "print(frame.outliers.describe_subspace('y', solver='python-constraint').status)\n"
        "frame.outliers.describe_subspace('y')"
    )
    assert done.stdout == "optimal\n"
    assert "OR-Tools could not be loaded" in done.stderr
    assert 'solver="python-constraint"' in done.stderr.splitlines()[-1]


def test_no_library_is_loaded_while_the_clock_runs():
    done = in_a_fresh_process(
        "from pandas_outlier._common.run import Run\n"
        "Run.__enter__ = lambda run: print(*sys.modules) or run\n"
        "frame.outliers.describe_subspace('y')"
    )
    assert {"ortools", "scipy.spatial"} <= set(done.stdout.split())


def test_a_small_table_waits_for_no_compiler_and_none_is_needed():
    done = in_a_fresh_process(
        "import os, numpy\n"
        "print(frame.outliers.describe_subspace('y').status)\n"
        "os.environ['NUMBA_DISABLE_JIT'] = '1'\n"
        "tall = type(frame)(numpy.random.default_rng(0).normal(size=(9_000, 4)))\n"
        "tall.iloc[0, 0] = 99\n"
        "print(tall.assign(y=tall[0] > 9).outliers.describe_subspace('y').status)\n"
        "print('numba' in sys.modules)"
    )
    assert done.stdout.split() == ["optimal", "optimal", "False"]


def test_threads_inside_a_worker_process_draw_no_warning(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "_config", {"daemon": True})
    assert len(tables.shifted().outliers.find(ignore="bad", n_jobs=2)) == 4


LOOP = """
from pandas_outlier._subspace.search.compiling import compiled

@compiled
def pick(space, rows):
    return space.values[rows[0]]
"""


@pytest.fixture
def run_a_loop(tmp_path, monkeypatch):
    """Each call starts as a new process does, with only the cache on disk to go by."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    (tmp_path / "loop.py").write_text(LOOP)

    def run(writeable=True):
        spec = importlib.util.spec_from_file_location("loop", tmp_path / "loop.py")
        monkeypatch.setitem(sys.modules, "loop", module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        values, rows = np.array([3.0, 7.0]), np.array([1])
        values.flags.writeable = rows.flags.writeable = writeable
        return module.pick(SpaceArrays(*[values] * 7, 1.0, 1), rows)

    return run


def test_a_loop_runs_where_its_cache_cannot_be_saved(run_a_loop, monkeypatch, tmp_path):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    assert run_a_loop() == 7
    assert not list(tmp_path.rglob("*.nbc"))


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("kept", [0, 40])
def test_a_cache_that_was_cut_short_is_written_anew(run_a_loop, tmp_path, pattern, kept):
    run_a_loop()
    [file] = tmp_path.rglob(pattern)
    file.write_bytes(file.read_bytes()[:kept])
    assert run_a_loop() == 7
    assert file.stat().st_size > kept


def test_the_read_only_arrays_of_a_worker_process_need_no_second_compiling(run_a_loop, tmp_path):
    assert run_a_loop() == run_a_loop(writeable=False) == 7
    assert len(list(tmp_path.rglob("*.nbc"))) == 1
