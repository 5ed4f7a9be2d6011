"""How well `explain` says why rows were flagged, beside z-scores.

python examples/benchmarks/flagged_rows.py DATA_FOLDER [detectors chance causes width]
"""

import sys
import time
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from baselines import show
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest

import pandas_outlier  # noqa: F401


def customer_tables(folder):
    for name in ("jobs/card_holders", "jobs/accounts", "wholesale"):
        frame = pd.read_csv(folder / f"{name}.csv.gz").select_dtypes("number")
        frame = frame.drop(columns=["Channel", "Region"], errors="ignore")
        yield Path(name).name, frame.fillna(frame.median())


def z_scores(frame, normal):
    return ((frame - normal.mean()) / np.maximum(normal.std(), 1e-9)).abs()


def against_the_range(frame, flags, groups=None):
    """Return the shares of flagged rows that get a reason, and whose far cell is named.

    A cell is far if it lies half of the normal rows' range beyond it. The z-scores name as many
    columns as `explain` may.
    """
    context = None if groups is None else "group"
    table = frame if groups is None else frame.assign(group=groups)
    features = table.outliers.explain(flags, context=context).features
    ours, theirs = [], []
    for row, named in features.items():
        normal = frame[~flags if groups is None else ~flags & (groups == groups[row])]
        low, high, values = normal.min(), normal.max(), frame.loc[row]
        excess = (np.maximum(low - values, values - high) / (high - low))[high > low]
        if excess.max() >= 0.5:
            far = set(excess[excess >= 0.5].nlargest(3).index)
            ours.append(not far.isdisjoint(named))
            theirs.append(not far.isdisjoint(z_scores(values, normal).nlargest(5).index))
    return {
        "answered": features.map(bool).mean(),
        "far cell named": pd.Series(ours, dtype=float).mean(),
        "by z-scores": pd.Series(theirs, dtype=float).mean(),
    }


def detectors(folder):
    """Rows that a forest flags, rows far from their cluster, and samples of another tissue."""
    lines = {}
    for name, frame in customer_tables(folder):
        forest = IsolationForest(contamination=0.01, random_state=0).fit(frame)
        lines[f"{name}, forest"] = against_the_range(frame, forest.predict(frame) < 0)
        logs = np.log1p(frame - frame.min())
        clusters = KMeans(5, n_init=3, random_state=0).fit_predict(
            (logs - logs.mean()) / logs.std()
        )
        distances = (
            frame.groupby(clusters).transform(lambda own: z_scores(own, own) ** 2).sum(axis=1)
        )
        flags = (distances.rank(ascending=False) <= 50).to_numpy()
        lines[f"{name}, clusters"] = against_the_range(frame, flags, clusters)
    genes = pd.read_csv(folder / "jobs/genes.csv.gz")
    tissues = genes.pop("tissue")
    pairs = {"kidney": "endometrium", "hippocampus": "cerebellum", "colon": "placenta"}
    for usual, odd in pairs.items():
        frame = pd.concat([genes[tissues == odd][:3], genes[tissues == usual]], ignore_index=True)
        lines[f"{odd} among {usual}"] = against_the_range(frame, frame.index < 3)
    show("Flagged rows", lines)


def chance(folder):
    """Rows that are flagged at random should seldom get a reason."""
    lines = {}
    for name, frame in customer_tables(folder):
        flags = np.random.default_rng(0).permutation(len(frame)) < min(300, len(frame) // 5)
        lines[name] = {"answered": frame.outliers.explain(flags).features.map(bool).mean()}
    show("Ordinary rows, flagged at random", lines)


def causes(folder):
    """Incidents whose cause is known, each against the normal periods."""
    lines = {}
    for name in ("plant", "services"):
        frame = pd.read_csv(folder / f"jobs/{name}.csv.gz")
        incidents, known, hits = frame.pop("incident"), frame.pop("cause").str.split("|"), []
        normal = frame[incidents.isna()]
        for _, faulty in frame.groupby(incidents):
            both = pd.concat([faulty, normal])
            flags = np.arange(len(both)) < len(faulty)
            features, wide = (
                both.outliers.explain(flags).features,
                both.outliers.explain(flags, layout="wide"),
            )
            for row, z in z_scores(faulty, normal).iterrows():
                named = features[row], wide.loc[row].nlargest(3).index, z.nlargest(3).index
                hits.append([not set(known[row]).isdisjoint(columns) for columns in named])
        measures = "among features", "in the top three", "by z-scores"
        lines[name] = dict(zip(measures, np.mean(hits, axis=0), strict=True))
    show("A known cause is named", lines)


def width(_):
    """Time and memory on 64 rows, the shape of a gene expression study, as columns are added."""
    rng, seconds = np.random.default_rng(0), {}
    values = rng.normal(size=(64, 5)) @ rng.normal(size=(5, 6_830)) + rng.normal(size=(64, 6_830))
    flags = np.arange(64) < 6
    values[:3] += rng.normal(0, 3, (3, 6_830))  # The other three flagged rows are ordinary.
    for columns in (683, 6_830):
        start = time.process_time()
        pd.DataFrame(values[:, :columns]).outliers.explain(flags)
        seconds[columns] = time.process_time() - start
    print(f"683 columns: {seconds[683]:.1f} s. 6,830 columns: {seconds[6_830]:.1f} s.")
    print(f"Ten times the columns: {seconds[6_830] / seconds[683]:.1f} times the time")
    tracemalloc.start()
    pd.DataFrame(values).outliers.explain(flags)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"Peak allocation: {peak / 1e6:.0f} MB, {peak / values.nbytes:.0f} times the table")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", UserWarning)
    benchmarks = {f.__name__: f for f in (detectors, chance, causes, width)}
    for name in sys.argv[2:] or benchmarks:
        benchmarks[name](Path(sys.argv[1]))
