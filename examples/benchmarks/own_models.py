"""`explain_model` beside a greedy reset to the median, and beside SHAP's top columns reset so.

python examples/benchmarks/own_models.py DATA_FOLDER [changes gross ranks contributions speed]
(needs the "benchmark" and "test" extras)
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from baselines import show, timed
from planted import correlated_table
from pyod.models.copod import COPOD
from pyod.models.ecod import ECOD
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.ensemble import IsolationForest
from sklearn.impute import SimpleImputer
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import OneClassSVM

import pandas_outlier  # noqa: F401

TOP, MOST = 25, 5
TABLES = {
    "diamonds": [],
    "taxis": ["pickup", "dropoff", "pickup_zone", "dropoff_zone"],
    "churn": ["state"],
    "ai4i2020": ["UDI", "Product ID", "Machine_failure", "TWF", "HDF", "PWF", "OSF", "RNF"],
}
MODELS = {
    "forest": lambda: IsolationForest(random_state=0),
    "LOF": lambda: LocalOutlierFactor(novelty=True),
    "SVM": lambda: OneClassSVM(nu=0.05),
    "KMeans": lambda: KMeans(6, random_state=0),
}


def fitted(frame, model):
    """The pipeline, and its score."""
    numbers = list(frame.select_dtypes("number"))
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
        (OneHotEncoder(sparse_output=False), [c for c in frame if c not in numbers]),
    )
    pipeline = make_pipeline(encoder, model).fit(frame)
    if isinstance(model, KMeans):
        return pipeline, lambda rows: pipeline.transform(rows).min(axis=1)
    return pipeline, lambda rows: -pipeline.decision_function(rows)


def reset(rows, usual, chosen):
    """`chosen` masks the cells."""
    return rows.assign(**{c: rows[c].mask(chosen[:, j], usual[c]) for j, c in enumerate(rows)})


def greedy(rows, usual, score, cutoff):
    chosen = np.zeros(rows.shape, dtype=bool)
    for _ in range(MOST):
        is_open = score(reset(rows, usual, chosen)) > cutoff
        tries = np.array(
            [score(reset(rows, usual, chosen | one)) for one in np.eye(rows.shape[1], dtype=bool)]
        )
        chosen[is_open, np.where(chosen.T, np.inf, tries).argmin(axis=0)[is_open]] = True
    return chosen


def shap_values(frame, rows, score, background):
    """By the model-agnostic explainer, which takes categories as codes."""
    import shap

    levels = {c: frame[c].unique() for c in frame.select_dtypes(exclude="number")}

    def coded(own):
        codes = {c: pd.Index(known).get_indexer(own[c]) for c, known in levels.items()}
        return own.assign(**codes).to_numpy(float)

    def ask(values):
        own = pd.DataFrame(values, columns=frame.columns)
        return score(own.assign(**{c: known[own[c].astype(int)] for c, known in levels.items()}))

    masker = shap.maskers.Independent(coded(frame.sample(background, random_state=0)))
    return shap.PermutationExplainer(ask, masker, seed=0)(coded(rows), silent=True).values


def by_shap(frame, rows, usual, score, cutoff):
    order, chosen = (
        np.argsort(-shap_values(frame, rows, score, 10)),
        np.zeros(rows.shape, dtype=bool),
    )
    for step in range(MOST):
        is_open = score(reset(rows, usual, chosen)) > cutoff
        chosen[is_open, order[is_open, step]] = True
    return chosen


def samples(folder):
    for name, dropped in TABLES.items():
        frame = pd.read_csv(folder / f"{name}.csv.gz").drop(columns=dropped, errors="ignore")
        frame = frame.dropna().sample(3_000, random_state=0).reset_index(drop=True)
        yield name, frame.astype(dict.fromkeys(frame.select_dtypes("number"), float))


def changes(folder):
    lines = {}
    for name, frame in samples(folder):
        usual = {
            c: frame[c].median() if frame[c].dtype == float else frame[c].mode()[0] for c in frame
        }
        baseline = frame.outliers.fit()
        for kind, model in MODELS.items():
            pipeline, score = fitted(frame, model())
            found = frame.outliers.explain_model(pipeline, top=TOP, time_limit=None)
            rows, cutoff = frame.loc[found.index], np.sort(score(frame))[-len(found) - 1]
            ours = pd.DataFrame([{**rows.loc[i], **own} for i, own in found.changes.items()])
            ways = {"ours": (ours, found.features.map(len).mean())}
            for way, chosen in (
                ("greedy", greedy(rows, usual, score, cutoff)),
                ("SHAP", by_shap(frame, rows, usual, score, cutoff)),
            ):
                ways[way] = reset(rows, usual, chosen), chosen.sum(axis=1).mean()
            lines[f"{name}, {kind}"] = {
                f"{what} {way}": figure
                for way, (changed, cells) in ways.items()
                for what, figure in (
                    ("cleared", np.mean(score(changed) <= cutoff + 1e-9)),
                    ("cells", cells),
                    ("odd", len(baseline.find(changed)) / len(changed)),
                )
            }
    show(
        "Share cleared, cells changed, and share that a baseline finds odd",
        {k: dict(sorted(v.items())) for k, v in lines.items()},
    )


def gross(folder):
    """Rows with two to five cells that are each 25 standard deviations too high."""
    lines, rng = {}, np.random.default_rng(0)
    for name, frame in samples(folder):
        frame = frame.select_dtypes("number")
        planted, usual = frame.copy(), frame.median()
        for row in range(TOP):
            columns = rng.choice(frame.columns, 2 + row % 4, replace=False)
            planted.loc[row, columns] = (usual + 25 * frame.std())[columns]
        for kind, model in MODELS.items():
            pipeline, score = fitted(frame, model())
            cutoff = np.quantile(score(frame), 0.99)
            flagged = planted[:TOP][score(planted[:TOP]) > cutoff]
            found = planted.outliers.explain_model(
                pipeline, threshold=cutoff, rows=flagged.index, time_limit=None
            )
            far = ((flagged - usual) / frame.std()).abs()
            extreme = far.rank(axis=1, ascending=False, method="first").to_numpy() <= MOST
            lines[f"{name}, {kind}"] = {
                "ours": found.cleared.mean(),
                "extreme cells reset": np.mean(score(reset(flagged, usual, extreme)) < cutoff),
            }
    show("Share of gross rows cleared", lines)


def ranks(folder):
    """Detectors that rank a row among the others, so that each change moves every score."""
    lines = {}
    for name, frame in samples(folder):
        frame = frame.select_dtypes("number")
        for model in (ECOD(), COPOD()):
            found, seconds = timed(frame.outliers.explain_model, model.fit(frame), time_limit=None)
            lines[f"{name}, {type(model).__name__}"] = {
                "flagged": len(found),
                "cleared": found.cleared.mean(),
                "cells": found.features.map(len).mean(),
                "seconds": seconds,
            }
    show("ECOD and COPOD", lines)


def cleared_by_the_largest(values, rows, usual, model):
    """The share of flags that go when the 1, 3 or 5 largest contributions are reset, on average."""
    places = np.argsort(np.argsort(-values, axis=1), axis=1)
    return np.mean([model.predict(reset(rows, usual, places < count)) == 1 for count in (1, 3, 5)])


def contributions(folder):
    """The wide layout beside TreeSHAP, for an isolation forest that flags 1% of the rows."""
    import shap

    lines = {}
    shap.TreeExplainer(IsolationForest().fit(np.eye(3)))  # Its first call imports more modules.
    for name in ("jobs/card_holders", "jobs/accounts", "wholesale", "churn", "ames", "diamonds"):
        frame = pd.read_csv(folder / f"{name}.csv.gz").select_dtypes("number")[:10_000]
        frame = frame.fillna(frame.median()).astype(float)
        model = IsolationForest(contamination=0.01, random_state=0).fit(frame)
        start = time.process_time()
        ours = frame.outliers.explain_model(model, layout="wide")
        seconds, rows = time.process_time() - start, frame.loc[ours.index]
        start = time.process_time()
        theirs = -shap.TreeExplainer(model).shap_values(rows)  # It explains the path length.
        lines[name] = {
            "seconds": seconds,
            "SHAP's seconds": time.process_time() - start,
            "cleared": cleared_by_the_largest(ours.to_numpy(), rows, frame.median(), model),
            "by SHAP": cleared_by_the_largest(theirs, rows, frame.median(), model),
        }
    show("Flags cleared by resetting the top columns to their medians", lines)


def speed(_):
    frame = correlated_table(100_000, 20)
    pipeline, score = fitted(frame[:10_000], IsolationForest(random_state=0))
    explain = frame[:10_000].outliers.explain_model
    found, seconds = timed(explain, pipeline, top=100)
    shap_values(frame, frame[:1], score, 100)  # Compiles it.
    theirs = timed(shap_values, frame, frame.loc[found.index], score, 100)[1]
    print(f"\n100 rows of 20 columns: {seconds:.1f} s, {seconds / theirs:.3f} of SHAP's time")
    print(
        f"Four times the flagged rows: {timed(explain, pipeline, top=400)[1] / seconds:.1f} times"
    )
    longer = timed(frame.outliers.explain_model, pipeline, top=100)[1]
    print(f"Ten times the table: {longer / seconds:.1f} times")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", UserWarning)
    for part in (changes, gross, ranks, contributions, speed):
        if part.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            part(Path(sys.argv[1]))
