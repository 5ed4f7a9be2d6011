"""Speed and memory on generated tables, as ratios to a baseline in the same run.

python examples/benchmarks/speed.py [small large coverage growth first_call select interpret]
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc

import baselines
import numpy as np
from baselines import timed
from planted import PLANTED, clustered_table, parity_table

import pandas_outlier  # noqa: F401


def describe(frame, **options):
    return timed(frame.outliers.describe_subspace, "flag", **options)


def small():
    frame = parity_table(120, 10)
    values = frame.drop(columns="flag")
    scaled = (values / values[~frame.flag].std(ddof=0)).to_numpy()
    (gap, proved), theirs = timed(baselines.paper_encoding, scaled, frame.flag.to_numpy(), 3, 300)
    result, ours = describe(frame, objective="gap")
    print(
        f"120 x 10: gap {result.gap} ({result.status}) in {ours:.3f} s; the paper's encoding: "
        f"gap {gap} ({'proved' if proved else 'not proved'}) in {theirs:.1f} s; "
        f"{theirs / ours:.0f} times faster"
    )


def large():
    for rows, columns in ((100_000, 30), (1_000_000, 20)):
        for background in ("normal", "uniform"):
            frame = parity_table(rows, columns, background)
            result, ours = describe(frame, objective="gap", time_limit=None)
            _, check = timed(baselines.one_check, frame[PLANTED].to_numpy())
            print(
                f"{rows:,} x {columns}, {background} noise: {result.status}, planted subspace "
                f"{result.features == PLANTED}, {ours:.1f} s = {ours / check:.1f} checks"
            )


def coverage():
    for outliers in (5, 50):
        frame = parity_table(100_000, 30, "heavy", outliers, ordinary=outliers // 5)
        result, ours = describe(frame)
        print(
            f"100,000 x 30, heavy tails, default call: {result.objective}, {result.status}, "
            f"{len(result.explained)} of {outliers} explained, planted subspace "
            f"{result.features == PLANTED}, {ours:.1f} s"
        )


def growth():
    seconds = []
    for rows in (100_000, 1_000_000):
        frame = parity_table(rows, 20)
        seconds.append(describe(frame, objective="gap", time_limit=None)[1])
        tracemalloc.start()
        describe(frame, objective="gap", time_limit=None)
        peak, table = tracemalloc.get_traced_memory()[1], frame.memory_usage().sum()
        tracemalloc.stop()
        print(f"{rows:,} x 20: peak {peak / 1e6:.0f} MB = {peak / table:.1f} times the table")
    print(f"Ten times the rows: {seconds[1] / seconds[0]:.1f} times the time")


FIRST_CALL = """
import time, numpy, pandas, pandas_outlier
frame = pandas.DataFrame(numpy.random.default_rng(0).normal(size=(2_000, 20)))
frame.loc[:9, [3, 8]] += 3
start = time.process_time()
frame.outliers.describe_subspace(frame.index < 10)
print(time.process_time() - start)
"""


def first_call():
    """Time a new process's first call, with numba's cache on disk empty and then full."""
    describe(parity_table(200_000, 8))  # A table this large fills the cache.
    with tempfile.TemporaryDirectory() as folder:
        empty, full = (
            float(subprocess.check_output([sys.executable, "-c", FIRST_CALL], env=os.environ | own))
            for own in ({"NUMBA_CACHE_DIR": folder}, {})
        )
    print(f"A first call on 2,000 x 20: {empty:.1f} s with an empty cache, {full:.1f} s after")


def cpu_timed(function, *arguments, **keywords):
    """Return the result and its CPU seconds, which other work on the machine hardly changes."""
    start = time.process_time()
    return function(*arguments, **keywords), time.process_time() - start


def select():
    frame = clustered_table(200_000, 50, 10)
    covariates = frame.drop(columns=["cluster", "outlier"])
    picks, theirs = cpu_timed(baselines.note_discriminating, covariates, frame.cluster, 3)
    print(f"The note's loop, 200,000 x 50: {theirs:.1f} s")
    for heuristic in ("discriminating", "pred_outlier", "least_variance"):
        selection, ours = cpu_timed(frame.outliers.selectfeatures, heuristic=heuristic)
        print(f"{heuristic}: {ours:.2f} s, {theirs / ours:.0f} times faster")
        if heuristic == "discriminating":
            same = [selection.features.loc[c].tolist()[:3] == best for c, best in picks.items()]
            print(f"  the same three leading features in {np.sum(same)} of {len(same)} clusters")


def interpret():
    frame = clustered_table(1_000_000, 50, 10)
    selection = frame.outliers.selectfeatures()
    covariates = frame.drop(columns=["cluster", "outlier"])
    _, theirs = timed(baselines.groupby_z_scores, covariates, frame.cluster)
    print(f"A groupby z-score, 1,000,000 x 50: {theirs:.2f} s")
    for layout in ("pairs", "wide", "long"):
        _, ours = timed(frame.outliers.interpret, selection, layout=layout)
        print(f"interpret, {layout}: {ours:.2f} s, {ours / theirs:.2f} times as long")


if __name__ == "__main__":
    benchmarks = {
        f.__name__: f for f in (small, large, coverage, growth, first_call, select, interpret)
    }
    describe(parity_table(300, 8))  # Loads the libraries, which the baselines have done already.
    for name in sys.argv[1:] or benchmarks:
        benchmarks[name]()
