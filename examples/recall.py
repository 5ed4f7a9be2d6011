"""Find the rules that known failures meet, and write the rows of a second file that match.

python examples/recall.py KNOWN.csv FLEET.csv RECALL.csv --failed COLUMN [--ignore COLUMN ...]
python examples/recall.py --demo FOLDER    (generates the two input files there first)
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import pandas_outlier  # noqa: F401


def generated_cars(count, faulty, seed):
    """A bolt's torque should follow its diameter. In the first `faulty` cars it is too low."""
    rng = np.random.default_rng(seed)
    diameter = rng.uniform(8, 14, count)
    diameter[:faulty] = rng.uniform(12, 14, faulty)
    torque = 9 * diameter + rng.uniform(-3, 3, count)
    torque[:faulty] -= rng.uniform(25, 35, faulty)
    return pd.DataFrame(
        {
            "vin": [f"V{seed}-{number:05}" for number in range(count)],
            "plant": rng.choice(["north", "south"], count),
            "mileage": rng.integers(1_000, 90_000, count),
            "bolt_mm": diameter.round(2),
            "torque_nm": torque.round(1),
            "failed": np.arange(count) < faulty,
        }
    )


def write_demo(folder):
    folder.mkdir(parents=True, exist_ok=True)
    known, fleet, recall = (str(folder / name) for name in ("known.csv", "fleet.csv", "recall.csv"))
    generated_cars(2_000, 20, seed=1).to_csv(known, index=False)
    generated_cars(5_000, 12, seed=2).drop(columns="failed").to_csv(fleet, index=False)
    return [known, fleet, recall, "--failed", "failed", "--ignore", "vin"]


def main(arguments):
    if len(arguments) == 2 and arguments[0] == "--demo":
        arguments = write_demo(Path(arguments[1]))
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("known", "fleet", "recall"):
        parser.add_argument(name)
    parser.add_argument("--failed", required=True, help="the column that marks failures")
    parser.add_argument("--ignore", nargs="+", help="columns that are not features")
    options = parser.parse_args(arguments)

    known = pd.read_csv(options.known)
    description = known.outliers.describe_rules(options.failed, ignore=options.ignore)
    print(description.summary())
    if not description.rules:
        sys.exit(1)
    print(f"\nIn SQL: WHERE {description.to_sql()}")
    matches = description.match(pd.read_csv(options.fleet))
    # Read again as text, so that identifiers such as 00123 are written as they came.
    as_written = pd.read_csv(options.fleet, dtype=str, keep_default_na=False)
    as_written[matches].to_csv(options.recall, index=False)
    print(f"\nWrote {matches.sum():,} of {len(matches):,} rows to {options.recall}.")


if __name__ == "__main__":
    main(sys.argv[1:])
