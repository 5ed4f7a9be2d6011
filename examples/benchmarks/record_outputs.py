"""Record what every public method returns on real tables, to check that a refactoring is exact.

python examples/benchmarks/record_outputs.py DATA_FOLDER OUTPUT_FOLDER [audit monitor explain ...]

Run it before and after a change, and compare the two folders with `diff -r`. Each output is a
text file. Numbers in tables are written with nine significant digits.
"""

import json
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest

import pandas_outlier


def read(folder, name, rows=1_500):
    frame = pd.read_csv(folder / f"{name}.csv.gz", low_memory=False)
    return frame.sample(min(rows, len(frame)), random_state=0).sort_index()


def saved(model):
    """Return the text of the model's file, and the model that is loaded from it."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "model.json"
        model.save(path)
        return path.read_text(encoding="utf-8"), pandas_outlier.load(path)


def report_outputs(name, report):
    for table in ("issues", "cells", "fixes", "columns"):
        yield f"{name}.{table}", getattr(report, table)
    yield f"{name}.summary", f"{report.verdict}\n{report.summary()}"
    yield f"{name}.to_dict", report.to_dict()


def audit(folder):
    for path in sorted([*folder.glob("fixed/*.gz"), *folder.glob("incidents/*.gz")]):
        name = f"{path.parent.name}/{path.name.removesuffix('.csv.gz')}"
        frame = read(folder, name)
        report = frame.outliers.report(n_reasons=3)
        yield from report_outputs(name, report)
        yield f"{name}.repair", report.repair(fixes="likely")
    taxis = read(folder, "incidents/taxis")
    yield "find", taxis.outliers.find(top=30, n_reasons=2)
    yield "find_rows", taxis.outliers.find(top=30, look_for="rows")
    report = taxis.outliers.report(checks=["fare < 100", "tip <= total"], unique="pickup")
    yield from report_outputs("checks", report)
    yield from report_outputs("accepted", taxis.outliers.report(accept=report.issues[::2]))
    yield "page", report.to_html()
    homes = pd.read_csv(folder / "texas_housing.csv.gz", nrows=1_500)
    yield "series", homes.outliers.find(top=30, context="city", time="month_start")


def monitor(folder):
    feeds = {
        "taxis": ("taxis", "pickup", "2019-03-15", "2019-03-16", "fare"),
        "texas": ("texas_housing", "month_start", "2007-01-01", "2007-02-01", "median"),
        "retail": ("feeds/retail", "InvoiceDate", "2010-12-15", "2010-12-16", "UnitPrice"),
    }
    for name, (file, time, start, end, amount) in feeds.items():
        frame = pd.read_csv(folder / f"{file}.csv.gz", parse_dates=[time])
        baseline = frame[frame[time] < start].outliers.fit(time=time)
        batch = frame[(frame[time] >= start) & (frame[time] < end)]
        yield f"{name}.summary", baseline.summary()
        yield f"{name}.find", baseline.find(batch, top=20)
        batches = {
            "ordinary": batch,
            "scaled": batch.assign(**{amount: batch[amount] * 100}),
            "missing": batch.assign(**{amount: np.nan}),
            "doubled": pd.concat([batch, batch], ignore_index=True),
            "late": batch.assign(**{time: batch[time] + pd.Timedelta(hours=5)}),
            "halved": batch[::2],
        }
        for fault, rows in batches.items():
            yield from report_outputs(f"{name}.{fault}", baseline.report(rows))
    yield from report_outputs("loaded", saved(baseline)[1].report(batch))


def explain(folder):
    truth = pd.read_csv(folder / "wrong_cells/truth.csv")
    for name, wrong in truth.groupby("table"):
        frame = read(folder, f"wrong_cells/{name}", 800)
        flags = pd.Series(frame.index.isin(wrong.row), frame.index)
        yield name, frame.outliers.explain(flags)
    yield "long", frame.outliers.explain(flags, layout="long")
    yield "baseline", frame.outliers.fit(flags).explain(frame[flags])
    yield from report_outputs("report", frame.outliers.report(flags))


def models(folder):
    frame = read(folder, "wholesale")
    forest = IsolationForest(n_estimators=30, random_state=0).fit(frame)
    for layout in ("rows", "columns"):
        yield layout, frame.outliers.explain_model(forest, top=10, layout=layout)


def clusters(folder):
    frame = read(folder, "jobs/card_holders").select_dtypes("number").dropna()
    frame["cluster"] = KMeans(4, n_init=1, random_state=0).fit_predict(np.log1p(frame)).astype(str)
    frame["outlier"] = frame.outliers.score()
    yield "score", frame["outlier"]
    for heuristic in ("discriminating", "least_variance", "pred_outlier"):
        selection = frame.outliers.selectfeatures(n_out=3, heuristic=heuristic)
        yield f"{heuristic}.summary", selection.summary()
        yield f"{heuristic}.profile", selection.profile()
        yield f"{heuristic}.interpret", selection.interpret(layout="long")
    text, loaded = saved(selection)
    yield "file", text
    yield "loaded", loaded.score(frame)
    yield "page", selection.to_html()


def descriptions(folder):
    for name in ("annthyroid", "wilt", "yeast"):
        frame = read(folder, f"labelled/{name}", 800)
        for method in ("describe_subspace", "describe_rules"):
            found = getattr(frame.outliers, method)("outlier")
            yield f"{name}.{method}.summary", found.summary()
            yield f"{name}.{method}.to_frame", found.to_frame()
            text, loaded = saved(found)
            yield f"{name}.{method}.file", text
            yield f"{name}.{method}.match", loaded.match(frame)
        yield f"{name}.sql", f"{found.to_query()}\n{found.to_sql()}"
    frame = pd.read_csv(folder / "labelled/wilt.csv.gz", nrows=1_000)
    yield "all_subspaces", frame.outliers.all_subspaces(frame.iloc[:, 1], top=2, ignore="outlier")


def as_text(output):
    if isinstance(output, pd.DataFrame | pd.Series):
        return output.to_csv(float_format="%.9g")
    return output if isinstance(output, str) else json.dumps(output, indent=1)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", pandas_outlier.OutlierWarning)
    for record in (audit, monitor, explain, models, clusters, descriptions):
        if record.__name__ in sys.argv[3:] or not sys.argv[3:]:
            for name, output in record(Path(sys.argv[1])):
                path = Path(sys.argv[2], record.__name__, f"{name}.txt")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(as_text(output), encoding="utf-8")
