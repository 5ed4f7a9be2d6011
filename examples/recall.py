"""Describe the cars that have failed, and write a ranked list of the cars to inspect next.

python examples/recall.py KNOWN.csv FLEET.csv RECALL.csv --failed COLUMN [--ignore COLUMN ...]
python examples/recall.py --demo FOLDER    (generates the two input files there first)

KNOWN.csv has the rows whose outcome is known, and FLEET.csv the rows to choose from. RECALL.csv
gets the 50 of those (or --count) that are most like the failures, each with its reason.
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
    generated_cars(2_000, 8, seed=1).to_csv(known, index=False)
    generated_cars(5_000, 12, seed=2).drop(columns="failed").to_csv(fleet, index=False)
    return [known, fleet, recall, "--failed", "failed", "--ignore", "vin"]


def inspection_list(failures, fleet, ignore, count):
    """Return the `count` rows of the fleet that are most like the failures, with their reasons."""
    cars = pd.concat([failures, fleet[failures.columns]], keys=["failed", "fleet"])
    has_failed = cars.index.get_level_values(0) == "failed"
    ranked = cars.outliers.find_similar(has_failed, ignore=ignore, max_explained=count)
    ranked = ranked.loc["fleet"].head(count)
    return pd.DataFrame(
        {
            "rank": range(1, len(ranked) + 1),
            "score": ranked.score.round(2),
            "nearest_known_row": [row for _, row in ranked.nearest],
            "reason": ranked.reason,
        }
    )


def main(arguments):
    if len(arguments) == 2 and arguments[0] == "--demo":
        arguments = write_demo(Path(arguments[1]))
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("known", "fleet", "recall"):
        parser.add_argument(name)
    parser.add_argument("--failed", required=True, help="the column that is True or 1 for failures")
    parser.add_argument("--ignore", nargs="+", help="columns that are not features")
    parser.add_argument("--count", type=int, default=50, help="how many rows to list")
    options = parser.parse_args(arguments)

    known, fleet = pd.read_csv(options.known), pd.read_csv(options.fleet)
    print(known.outliers.describe_subspace(options.failed, ignore=options.ignore).summary())

    failures = known[known[options.failed] == 1].drop(columns=options.failed)
    chosen = inspection_list(failures, fleet, options.ignore, options.count)
    # Read again as text, so that identifiers such as 00123 are written as they came.
    as_written = pd.read_csv(options.fleet, dtype=str, keep_default_na=False)
    listed = pd.concat([as_written.loc[chosen.index], chosen], axis=1)
    listed.to_csv(options.recall, index=False)
    print(f"\nWrote {len(listed):,} of {len(fleet):,} rows to {options.recall}. The first are:")
    for row, reason in chosen.reason.head(3).items():
        print(f"Row {row}: {reason}")


if __name__ == "__main__":
    main(sys.argv[1:])
