"""Clean a raw CSV file, with the fixes that a reviewer has read and kept.

python examples/clean_table.py TABLE.csv FOLDER

The first run writes report.html, review.xlsx, suspects.csv and cleaned.csv to FOLDER. It only
strips whitespace, since any other fix may change a value that is right. To go further, save
review.xlsx as reviewed.xlsx and read it. In its sheet "Fixes", keep only the lines that you agree
with; those marked "likely" have the best evidence. In "Issues", keep only what is fine as it
stands. Then run this again. Without arguments, it works on a generated table.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import pandas_outlier  # noqa: F401


def clean(table_path, folder):
    # Read as text, every cell that is not fixed goes back to the file as it came.
    table, folder = pd.read_csv(table_path, dtype=str, keep_default_na=False), Path(folder)
    warnings.filterwarnings("ignore", "Cast .* from text to")  # The summary names those columns.
    folder.mkdir(parents=True, exist_ok=True)
    report = table.outliers.report(title=Path(table_path).name, n_reasons=3)
    fixes, left = report.fixes.query("sure"), report
    if (folder / "reviewed.xlsx").exists():
        sheets = pd.read_excel(folder / "reviewed.xlsx", ["Fixes", "Issues"])
        fixes = sheets["Fixes"]
        left = report.repair(fixes=fixes).outliers.report(title="Left", accept=sheets["Issues"])
    print(left.summary())
    report.to_html(folder / "report.html")
    report.to_excel(folder / "review.xlsx")
    report.repair(fixes=fixes).to_csv(folder / "cleaned.csv", index=False)
    report.cells.to_csv(folder / "suspects.csv", index=False)
    print(f"Applied {len(fixes):,} of {len(report.fixes):,} fixes.")


def parcels(rows=3_000):
    """With weights in grams, fillers, misspellings, wrong totals, refunds and repeated rows."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"depot": rng.choice(["Leeds", "Bristol", "Glasgow"], rows)})
    table["litres"] = rng.uniform(5, 60, rows).round(1)
    table["kg"] = (0.2 * table.litres * rng.normal(1, 0.05, rows)).round(2)
    table["postage"] = (3 + 0.6 * table.kg * rng.normal(1, 0.05, rows)).round(2)
    table["insurance"] = rng.uniform(0.5, 4, rows).round(2)
    table["total"] = (table.postage + table.insurance).round(2)
    table["paid"] = rng.normal(20, 3, rows).round(2)
    wrong = rng.permutation(rows)
    table.loc[wrong[:60], "kg"] = (1_000 * table.kg).round()
    table.loc[wrong[60:85], "depot"] = table.depot.str.upper()
    table.loc[wrong[140:150], "depot"] = table.depot + " "
    table.loc[wrong[85:97], "litres"] = -999
    table.loc[wrong[97:101], "total"] = (table.total + 1.8).round(2)
    table.loc[wrong[101:131], "paid"] = -table.paid
    table["paid"] = table.paid.map("{:.2f} €".format).str.replace(".", ",")
    return pd.concat([table, table.loc[wrong[200:215]]])


if __name__ == "__main__":
    if len(sys.argv) == 3:
        sys.exit(clean(*sys.argv[1:]))
    if len(sys.argv) > 1:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        raw, review = Path(scratch) / "parcels.csv", Path(scratch) / "review.xlsx"
        parcels().to_csv(raw, index=False)
        clean(raw, scratch)
        print("\nThe reviewer agrees with every fix but one: negative payments are refunds.")
        sheets = pd.read_excel(review, ["Fixes", "Issues"])
        with pd.ExcelWriter(review.with_name("reviewed.xlsx")) as book:
            sheets["Fixes"].query("cause != 'sign'").to_excel(book, sheet_name="Fixes")
            sheets["Issues"].query("cause == 'sign'").to_excel(book, sheet_name="Issues")
        clean(raw, scratch)
        print("One total is left: its insurance may be the wrong cell, so no fix was suggested.")
