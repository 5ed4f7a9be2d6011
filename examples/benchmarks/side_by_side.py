"""The slow calls, timed in this checkout and in a rival: for a change that claims speed.

python examples/benchmarks/side_by_side.py DATA_FOLDER RIVAL [subspaces reasons]

RIVAL is the folder of another checkout, or "numpy" for this one without numba.
"""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import pandas as pd
from baselines import fastest, timed
from planted import correlated_table, parity_table
from real_tables import known_causes, outcome, slow_calls
from reasons import with_forest_score

import pandas_outlier


def subspaces(folder):
    outcome(parity_table(200_000, 8), {})  # Loads the libraries and the compiled loops.
    for name, frame, keywords in [*known_causes(folder), *slow_calls(folder)]:
        answer, seconds = timed(outcome, frame, keywords)
        yield name, answer.split(":")[0], min(seconds, timed(outcome, frame, keywords)[1])


def reasons(folder):
    ames = with_forest_score(pd.read_csv(folder / "ames.csv.gz"))
    yield "explain, 50 rows of ames", "", fastest(ames.outliers.explain, "score", top=50)
    frame = correlated_table(1_001_000, 20)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "baseline.json"
        frame[:-1_000].outliers.fit().save(path)
        seconds = fastest(lambda: pandas_outlier.load(path).find(frame[-1_000:]))
    yield "load, and judge 1,000 rows", "", seconds


def measured(folder, parts, environment):
    command = [sys.executable, __file__, folder, "--json", *parts]
    lines = json.loads(subprocess.check_output(command, env=os.environ | environment))
    return pd.DataFrame(lines, columns=["call", "answer", "seconds"]).set_index("call")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", UserWarning)
    folder, rival, *parts = sys.argv[1:]
    if rival == "--json":
        chosen = [part for part in (subspaces, reasons) if part.__name__ in parts or not parts]
        print(json.dumps([line for part in chosen for line in part(Path(folder))]))
    else:
        setting = {"NUMBA_DISABLE_JIT": "1"} if rival == "numpy" else {"PYTHONPATH": rival}
        here, there = measured(folder, parts, {}), measured(folder, parts, setting)
        table = here.join(there.add_suffix(" there"))
        table["times as fast"] = table["seconds there"] / table.seconds
        print(table.round(2).to_string())
