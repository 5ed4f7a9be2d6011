"""How long calls overrun their time limit, and how long they take to answer Ctrl-C.

python examples/benchmarks/responsiveness.py
"""

import signal
import threading
import time
import warnings

import numpy as np
import pandas as pd
from baselines import timed
from planted import PLANTED, clustered_table, parity_table

import pandas_outlier


def noise(rows, columns, outliers):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns)))
    return frame.assign(flag=frame.index < outliers)


def seconds_to_stop(call, after):
    """None if the call ends before it is interrupted."""
    timer = threading.Timer(after, signal.raise_signal, [signal.SIGINT])
    start = time.perf_counter()
    try:
        timer.start()
        call()
        timer.cancel()
        timer.join()  # It may have gone off just now.
    except KeyboardInterrupt:
        return time.perf_counter() - start - after
    return None


def main():
    warnings.simplefilter("ignore", pandas_outlier.OutlierWarning)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    tall, clusters = (
        parity_table(1_000_000, 20, "heavy", 50, 10),
        clustered_table(1_000_000, 50, 10),
    )
    lenient = {"max_contested": 0.3, "k_max": 100}
    noise(50, 3, 2).outliers.describe_subspace("flag")  # Loads the libraries.
    searches = {
        "1,000,000 x 20": (tall, {}),
        "500 x 5,000": (noise(500, 5_000, 20), {"max_features": 10}),
        "60 x 100": (noise(60, 100, 15), {"max_features": 10, "objective": "gap"}),
        "20,000 x 12, three subspaces": (noise(20_000, 12, 400), {"n_subspaces": 3}),
        "400,000 x 4, 30% contested": (
            parity_table(400_000, 8)[[*PLANTED, "x00", "flag"]],
            lenient,
        ),
    }
    calls = {}
    for name, (frame, options) in searches.items():
        describe = frame.outliers.describe_subspace
        overruns = [timed(describe, "flag", time_limit=s, **options)[1] - s for s in (0.5, 3, 20)]
        print(f"{name}: at most {max(*overruns, 0):.2f} s over limits of 0.5, 3 and 20 s")
        calls[name] = lambda d=describe, o=options: d("flag", time_limit=None, **o)
    calls["explain"] = lambda: tall.outliers.explain("flag")
    calls["find"] = lambda: tall.outliers.find()
    calls["describe_rules"] = lambda: tall.outliers.describe_rules("flag", max_rules=6)
    calls["score"] = lambda: clusters.outliers.score(method="mahalanobis")
    for heuristic in ("discriminating", "pred_outlier"):
        calls[heuristic] = lambda h=heuristic: clusters.outliers.interpret(
            heuristic=h, layout="long"
        )
    for name, call in calls.items():
        delays = [seconds_to_stop(call, after) for after in (0.3, 1, 2, 5)]
        print(f"{name}: Ctrl-C takes at most {max(filter(None, delays), default=0):.2f} s")


if __name__ == "__main__":
    main()
