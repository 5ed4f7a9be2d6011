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
    """Return each table's means over its splits."""
    return pd.DataFrame(lines).groupby("table").mean().to_dict("index")


def cpu_timed(function, *arguments, **keywords):
    start = time.process_time()
    return function(*arguments, **keywords), time.process_time() - start


def held_out_f1(found, new, **keywords):
    return f1_score(new.outlier, found.match(new, **keywords)) if found.subspaces else 0.0


def alternatives(known, new):
    """Return the held-out F1 of rules and of a tuned decision tree."""
    columns = known.columns.drop("outlier")
    return {
        "rules": f1_score(new.outlier, known.outliers.describe_rules("outlier").match(new)),
        "tree": f1_score(new.outlier, tree(known[columns], known.outlier, new[columns])),
    }


def defaults(folder):
    """Show what the chosen budget and the similarity criterion each add to the paper's test."""
    lines = []
    for name, known, new in splits(folder):
        describe = known.outliers.describe_subspace
        describe("outlier", max_features=1, max_contested=0)  # This loads the libraries.
        fixed, usual = cpu_timed(describe, "outlier", max_contested=0.01)
        found, seconds = cpu_timed(describe, "outlier")
        lines.append(
            {
                "table": name,
                "F1": held_out_f1(found, new),
                "isolated": held_out_f1(found, new, criterion="isolated"),
                "1% budget, isolated": held_out_f1(fixed, new, criterion="isolated"),
                **alternatives(known, new),
                "optimal": found.status == "optimal",
                "CPU seconds": seconds,
                "with 1% budget": usual,
            }
        )
    show("Held-out F1 of the default call", means(lines))


def labels(folder):
    """Keep the labels of five outliers. The others are dropped, or pass for normal rows."""
    for fate in ("dropped", "among the normal rows"):
        lines = []
        for name, known, new in splits(folder):
            is_hidden = known.outlier & (known.outlier.cumsum() > 5)
            few = known.assign(outlier=known.outlier & ~is_hidden)
            few = few[~is_hidden] if fate == "dropped" else few
            found = few.outliers.describe_subspace("outlier")
            line = {"table": name, "subspace": held_out_f1(found, new)}
            lines.append(line | alternatives(few, new))
        show(f"Held-out F1 from five labelled outliers, with the others {fate}", means(lines))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", pandas_outlier.OutlierWarning)
    benchmarks = {f.__name__: f for f in (defaults, labels)}
    for name in sys.argv[2:] or benchmarks:
        benchmarks[name](Path(sys.argv[1]))
