"""Measure how well `describe_subspace` selects held-out rows, beside rules and a decision tree.

python examples/benchmarks/few_labels.py DATA_FOLDER [defaults labels]

Each labelled table is cut to 5,000 rows and split three times, with 40% of its rows held out.
"""

import sys
import time
import warnings
from pathlib import Path

import pandas as pd
from baselines import show
from rules import tree
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split

import pandas_outlier


def splits(folder):
    for path in sorted((folder / "labelled").glob("*.csv.gz")):
        frame = pd.read_csv(path).astype({"outlier": bool})
        frame = frame.sample(min(len(frame), 5_000), random_state=0, ignore_index=True)
        for seed in range(3):
            parts = train_test_split(
                frame, test_size=0.4, stratify=frame.outlier, random_state=seed
            )
            yield path.name.split(".")[0], *parts


def means(lines):
    """By table, over its splits."""
    return pd.DataFrame(lines).groupby("table").mean().to_dict("index")


def cpu_timed(function, *arguments, **keywords):
    start = time.process_time()
    return function(*arguments, **keywords), time.process_time() - start


def held_out_f1(found, new, **keywords):
    return f1_score(new.outlier, found.match(new, **keywords)) if found.subspaces else 0.0


def defaults(folder):
    """Show what the chosen budget and the similarity criterion each add to the paper's test."""
    lines = []
    for name, known, new in splits(folder):
        describe = known.outliers.describe_subspace
        describe("outlier", objective="gap")  # This loads the libraries.
        fixed, usual = cpu_timed(describe, "outlier", max_contested=0.01)
        found, seconds = cpu_timed(describe, "outlier")
        few = with_labels(known, 5, False).outliers.describe_subspace("outlier")
        lines.append(
            {
                "table": name,
                "F1": held_out_f1(found, new),
                "isolated": held_out_f1(found, new, criterion="isolated"),
                "1% budget, isolated": held_out_f1(fixed, new, criterion="isolated"),
                "five labels": held_out_f1(few, new),
                "rules": f1_score(new.outlier, known.outliers.describe_rules("outlier").match(new)),
                "optimal": found.status == "optimal",
                "CPU seconds": seconds,
                "with 1% budget": usual,
            }
        )
    show("Held-out F1 of the default call", means(lines))


def with_labels(known, count, keeps_others):
    """So many outliers keep their label. The others are dropped, or pass for normal rows."""
    others = known.index[known.outlier][count or len(known) :]
    if keeps_others:
        return known.assign(outlier=known.outlier & ~known.index.isin(others))
    return known.drop(index=others)


def matches(known, new):
    columns = known.columns.drop("outlier")
    found = known.outliers.describe_subspace("outlier")
    yield "subspace", found.match(new) if found.subspaces else [False] * len(new)
    yield "rules", known.outliers.describe_rules("outlier").match(new)
    yield "tree", tree(known[columns], known.outlier, new[columns])


def labels(folder):
    cases = [(3, False), (5, False), (10, False), (5, True)]
    for count, keeps_others in cases:
        lines = [
            {"table": name}
            | {
                method: f1_score(new.outlier, matched)
                for method, matched in matches(with_labels(known, count, keeps_others), new)
            }
            for name, known, new in splits(folder)
        ]
        others = ", the others among the normal rows" if keeps_others else ""
        show(f"{count or 'All'} outliers labelled{others}: held-out F1", means(lines))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", pandas_outlier.OutlierWarning)
    benchmarks = {f.__name__: f for f in (defaults, labels)}
    for name in sys.argv[2:] or benchmarks:
        benchmarks[name](Path(sys.argv[1]))
