"""A scheduled job: judge today's file by a saved baseline, and fail if anything looks wrong.

python examples/daily_job.py BASELINE.json TODAY.csv REASONS.csv

It exits with 1 if there are reasons. Make the baseline once, from a table of past rows:

    history.outliers.fit().save("baseline.json")

Without arguments, it shows both steps on a table that scikit-learn ships.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.datasets import load_wine

import pandas_outlier


def judge(baseline_path, today_path, reasons_path):
    baseline = pandas_outlier.load(baseline_path)
    today = pd.read_csv(today_path)
    reasons = baseline.find(today)
    reasons.to_csv(reasons_path, index_label="row")
    print(f"{len(reasons):,} of {len(today):,} rows look wrong.")
    for row, reason in reasons.reason.head(10).items():
        print(f"Row {row}: {reason}")
    return 1 if len(reasons) else 0


def demonstrate(folder):
    wines = load_wine(as_frame=True).frame
    today = wines.sample(10, random_state=0)
    wines.drop(today.index).outliers.fit().save(folder / "baseline.json")
    today.iloc[3, today.columns.get_loc("alcohol")] *= 10
    today.to_csv(folder / "today.csv", index=False)
    status = judge(folder / "baseline.json", folder / "today.csv", folder / "reasons.csv")
    print(f"The job would exit with {status}.")


if __name__ == "__main__":
    if len(sys.argv) == 4:
        sys.exit(judge(*sys.argv[1:]))
    if len(sys.argv) > 1:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        demonstrate(Path(scratch))
