"""The whole job: read a table, audit it, take a review into account, repair it, and keep a log.

python examples/clean_table.py TABLE.csv FOLDER

FOLDER gets report.html, review.xlsx, cleaned.csv and log.csv. To review, save review.xlsx as
accepted.xlsx, keep in its sheets "Reasons" and "Overall" only the lines that are fine, and run
this again. Without arguments, it works on a generated table.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import pandas_outlier  # noqa: F401


def clean(table_path, folder):
    table, folder, accept = pd.read_csv(table_path), Path(folder), None
    if (folder / "accepted.xlsx").exists():
        accept = list(pd.read_excel(folder / "accepted.xlsx", ["Reasons", "Overall"]).values())
    report = table.outliers.report(title=Path(table_path).name, n_reasons=3, accept=accept)
    print(report.summary())
    report.to_html(folder / "report.html")
    report.to_excel(folder / "review.xlsx")
    report.repair().to_csv(folder / "cleaned.csv", index=False)
    report.cells.to_csv(folder / "log.csv", index=False)
    print(f"Mended {report.cells.repairable.sum():,} of {len(report.cells):,} suspect cells.")


def parcels(rows=3_000):
    """With weights in grams, fillers, misspellings and wrong totals."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"depot": rng.choice(["Leeds", "Bristol", "Glasgow"], rows)})
    table["litres"] = rng.uniform(5, 60, rows).round(1)
    table["kg"] = (0.2 * table.litres * rng.normal(1, 0.05, rows)).round(2)
    table["postage"] = (3 + 0.6 * table.kg * rng.normal(1, 0.05, rows)).round(2)
    table["insurance"] = rng.uniform(0.5, 4, rows).round(2)
    table["total"] = (table.postage + table.insurance).round(2)
    wrong = rng.permutation(rows)
    table.loc[wrong[:60], "kg"] = (1_000 * table.kg).round()
    table.loc[wrong[60:85], "depot"] = table.depot.str.upper()
    table.loc[wrong[85:97], "litres"] = -999
    table.loc[wrong[97:101], "total"] = (table.total + 1.8).round(2)
    return table


if __name__ == "__main__":
    if len(sys.argv) == 3:
        sys.exit(clean(*sys.argv[1:]))
    if len(sys.argv) > 1:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        parcels().to_csv(Path(scratch) / "parcels.csv", index=False)
        clean(Path(scratch) / "parcels.csv", scratch)
