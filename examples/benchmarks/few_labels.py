"""`describe_subspace` on eight labelled tables: its budget, and when to prefer it to rules.

python examples/benchmarks/few_labels.py DATA_FOLDER [budgets labels]

Each table is split three times, with 40% of its rows held out. F1 is that of `match` on those.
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


def budgets(folder):
    lines = []
    for name, known, new in splits(folder):
        describe = known.outliers.describe_subspace
        describe("outlier")  # Loads the libraries and the compiled loops.
        default, usual = cpu_timed(describe, "outlier")
        chosen, seconds = cpu_timed(describe, "outlier", max_contested="auto")
        curve, shared = cpu_timed(chosen.tradeoff)
        apart = sum(cpu_timed(describe, "outlier", max_contested=w)[1] for w in curve.max_contested)
        lines.append(
            {
                "table": name,
                "default F1": f1_score(new.outlier, default.match(new)),
                "auto F1": f1_score(new.outlier, chosen.match(new)),
                "optimal": chosen.status == "optimal",
                "default s": usual,
                "auto s": seconds,
                "ratio": seconds / usual,
                "tradeoff s": shared,
                "its calls apart s": apart,
            }
        )
    show('The default budget and "auto", in seconds of CPU', means(lines))


def with_labels(known, count, keeps_others):
    """So many outliers keep their label. The others are dropped, or pass for normal rows."""
    others = known.index[known.outlier][count or len(known) :]
    if keeps_others:
        return known.assign(outlier=known.outlier & ~known.index.isin(others))
    return known.drop(index=others)


def matches(known, new):
    columns = known.columns.drop("outlier")
    for name, budget in {"subspace": None, "subspace, auto": "auto"}.items():
        found = known.outliers.describe_subspace("outlier", max_contested=budget)
        yield name, found.match(new) if found.subspaces else [False] * len(new)
    yield "rules", known.outliers.describe_rules("outlier").match(new)
    yield "tree", tree(known[columns], known.outlier, new[columns])


def labels(folder):
    cases = [(3, False), (5, False), (10, False), (None, False), (5, True)]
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
    benchmarks = {f.__name__: f for f in (budgets, labels)}
    for name in sys.argv[2:] or benchmarks:
        benchmarks[name](Path(sys.argv[1]))
