"""Errors in crowds, wrong text, laws and repairs, on real tables.

python examples/benchmarks/errors.py DATA_FOLDER [crowds shares dirty laws unspoilt cost]

`shares` draws docs/shares.png.
"""

import sys
import warnings
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from baselines import fastest, show, timed
from planted import correlated_table
from slips import misspelt, plant, recall_and_precision

import pandas_outlier  # noqa: F401
from pandas_outlier._reasons import checks, model

TABLES = ["ai4i2020", "ames", "churn", "diamonds", "penguins_raw", "taxis", "texas_housing"]


def read(folder, name, rows=5_000):
    frame = pd.read_csv(folder / f"{name}.csv.gz")
    return frame.sample(min(rows, len(frame)), random_state=0).reset_index(drop=True)


def scores(frame, truth):
    report = frame.outliers.report(n_reasons=3)
    is_found, precision = recall_and_precision(report.reasons, truth)
    words = truth[truth.cause == "spelling"].merge(
        report.cells, "left", left_on=["row", "column"], right_on=["position", "column"]
    )
    changes = report.cells.query("repairable").merge(
        truth, "left", left_on=["position", "column"], right_on=["row", "column"]
    )
    right, suggested = (pd.to_numeric(changes[c], errors="coerce") for c in ("right", "suggested"))
    is_right = ((suggested - right).abs() <= 0.01 * right.abs()) | (
        changes.suggested == changes.right
    )
    is_right |= (changes.cause_y == "filler") & changes.suggested.isna()
    return {
        "numbers found": is_found.mean(),
        "misspellings found": words.position.notna().mean(),
        "precision": precision,
        "changes right": is_right.mean(),
        "mended": is_right.sum() / len(truth),
    }


def crowds(folder):
    lines = {}
    for name in TABLES:
        runs = []
        for seed in range(3):
            frame, numbers = plant(read(folder, name), seed)
            frame, words = misspelt(frame, seed)
            runs.append(
                scores(
                    frame, pd.concat([numbers, words][: 1 + bool(len(words))], ignore_index=True)
                )
            )
        lines[name] = pd.DataFrame(runs).mean()
    show("Crowds of errors, planted here", lines)
    if (path := folder / "incidents/truth.csv").exists():
        given = pd.read_csv(path).groupby("table")
        show(
            "The given incidents",
            {n: scores(pd.read_csv(path.with_name(f"{n}.csv.gz")), t) for n, t in given},
        )


def shares(folder):
    from matplotlib.figure import Figure

    counts, figure = (
        [1, 2, 3, 5, 10, 20, 40, 100, 250, 500, 1_000],
        Figure((6.5, 3), layout="tight"),
    )
    ax, lines = figure.subplots(), {}
    for name, column, factor in (
        ("diamonds", "carat", 1_000),
        ("churn", "total_day_calls", 10),
        ("taxis", "fare", 100),
    ):
        frame, found = read(folder, name), []
        for count in counts:
            spoilt = frame.assign(
                **{column: frame[column] * np.where(frame.index < count, factor, 1)}
            )
            found.append(
                (spoilt.outliers.find().query("column == @column").index < count).sum() / count
            )
        lines[label := f"{name}: {column} times {factor:,}"] = dict(zip(counts, found, strict=True))
        ax.semilogx(100 * np.array(counts) / len(frame), found, marker="o", label=label)
    ax.set(xlabel="percent of 5,000 rows that have the slip", ylabel="share found", ylim=(0, 1.05))
    ax.legend(frameon=False)
    figure.savefig(Path(__file__).parents[2] / "docs/shares.png", dpi=110)
    show("Share found, by the rows that have the slip", lines)


def dirty(folder):
    lines = {}
    for name in ("hospital", "flights"):
        paths = [folder / f"dirty/{name}_{which}.csv.gz" for which in ("dirty", "clean")]
        found, right = (pd.read_csv(p, dtype=str, keep_default_na=False).to_numpy() for p in paths)
        frame = pd.read_csv(paths[0])
        report, seconds = timed(frame.outliers.report)
        is_wrong, mask = (found != right) & (found != ""), report.mask().to_numpy() & (found != "")
        fixes = report.cells.query("repairable")
        truth = right[fixes.position, frame.columns.get_indexer(fixes.column)]
        lines[name] = {
            "F1": 2 * (mask & is_wrong).sum() / (mask.sum() + is_wrong.sum()),
            "suggestions right": np.mean(fixes.suggested.map(str) == truth),
            "seconds": seconds,
        }
    show("Standard tables for error detection", lines)


def laws_of(frame):
    """Laws that no row breaks show in no report, so the fitted checks are read."""
    found = set()
    for check in next(
        iter((baseline := frame.outliers.fit())._engine._models.values())
    ).checklist.checks:
        names = [column.label for column in baseline._history.rows.columns]
        if check.is_exact and check.is_result:
            kind = type(check).__name__.removesuffix("Check").lower()
            found.add(
                f"{kind}: {names[check.target]} by {', '.join(names[j] for j in check.given)}"
            )
    return sorted(found) or ["none"]


def laws(folder):
    rng = np.random.default_rng(0)
    independent = pd.DataFrame(
        {
            f"{j}": rng.permutation(c.to_numpy())
            for n in ("churn", "taxis")
            for j, c in read(folder, n).items()
        }
    )
    for name, frame in (
        ("churn", read(folder, "churn")),
        ("taxis", read(folder, "taxis")),
        ("their columns, each shuffled", independent),
    ):
        print(f"\nLaws in {name}", *laws_of(frame), sep="\n  ")


def unspoilt(folder):
    lines = {}
    for name in TABLES:
        frame = pd.read_csv(folder / f"{name}.csv.gz")
        report = frame.outliers.report()
        lines[name] = {
            "rows, percent": 100 * len(report.reasons) / len(frame),
            "changes per 1,000 cells": 1_000 * report.cells.repairable.sum() / frame.size,
        }
    show("Unspoilt tables", lines)


def cost(folder):
    plain = [
        fit
        for fit in checks.FITTERS
        if not any(
            getattr(each, "is_exact", False) is True
            for each in vars(sys.modules[fit.__module__]).values()
        )
    ]
    tables = {
        name: pd.read_csv(folder / f"{name}.csv.gz") for name in ("diamonds", "ames", "taxis")
    }
    for name, frame in (tables | {"100,000 x 20": correlated_table(100_000, 20)}).items():
        seconds = fastest(frame.outliers.find)
        with patch.object(model, "FITTERS", plain):
            without = fastest(frame.outliers.find)
        print(
            f"{name}: {seconds / without:.2f} times as long as without the checks of text and laws"
        )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", UserWarning)
    benchmarks = {f.__name__: f for f in (crowds, shares, dirty, laws, unspoilt, cost)}
    for name in sys.argv[2:] or benchmarks:
        benchmarks[name](Path(sys.argv[1]))
