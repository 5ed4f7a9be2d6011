"""`describe_rules` beside a tuned depth-3 tree, RIPPER, pysubgroup and boosting.

python examples/benchmarks/rules.py DATA_FOLDER [accuracy chance honesty speed sets]
(needs the "benchmark" extra)
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from baselines import show, timed
from planted import CLEAN_SHAPES, clean_table, ruled_table
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import f1_score, precision_recall_curve
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

import pandas_outlier  # noqa: F401

CAUSES = ["TWF", "HDF", "PWF", "OSF", "RNF"]


def tasks(folder):
    """Each table with its labels, and the keywords for `describe_rules`."""
    runs = pd.read_csv(folder / "ai4i2020.csv.gz")
    failed, readings = runs.Machine_failure == 1, runs.drop(columns=["Machine_failure", *CAUSES])
    readings = readings.drop(columns=["UDI", "Product ID"])
    for name, cause in {"heat": "HDF", "power": "PWF", "overstrain": "OSF"}.items():
        kept = ~failed | (runs[cause] == 1)
        yield f"AI4I {name}", readings[kept], runs[cause][kept] == 1, {}
    yield "AI4I all, six rules", readings, failed, {"max_rules": 6}
    for path in sorted((folder / "labelled").glob("*.csv.gz")):
        frame = pd.read_csv(path)
        yield path.name.split(".")[0], frame.drop(columns="outlier"), frame.outlier == 1, {}


def best_cutoff(labels, scores):
    precision, recall, cutoffs = precision_recall_curve(labels, scores)
    f1 = (2 * precision * recall / (precision + recall + 1e-12))[:-1]
    return f1.max(), cutoffs[f1.argmax()]


def tree(known, labels, new):
    """Its class weight and its cutoff are tuned on the known rows."""
    tuned = []
    for weight in (1, 3, 10, (~labels).sum() / labels.sum()):
        model = DecisionTreeClassifier(max_depth=3, class_weight={0: 1, 1: weight}, random_state=0)
        model.fit(known, labels.astype(int))
        tuned.append((*best_cutoff(labels, model.predict_proba(known)[:, 1]), model))
    _, cutoff, model = max(tuned, key=lambda each: each[0])
    return model.predict_proba(new)[:, 1] >= cutoff


def boosting(known, labels, new):
    model = HistGradientBoostingClassifier(random_state=0)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    scores = cross_val_predict(model, known, labels, cv=folds, method="predict_proba")[:, 1]
    return model.fit(known, labels).predict_proba(new)[:, 1] >= best_cutoff(labels, scores)[1]


def ripper(known, labels, new):
    from wittgenstein import RIPPER

    model = RIPPER(random_state=0)
    model.fit(known.reset_index(drop=True), labels.to_numpy(), pos_class=True)
    return np.array(model.predict(new.reset_index(drop=True)), dtype=bool)


def subgroups(known, labels, new):
    """The best of its ten subgroups of depth 3, by F1 on the known rows."""
    import pysubgroup

    selectors = pysubgroup.create_selectors(known, intervals_only=False)
    target, quality = pysubgroup.BinaryTarget("y", True), pysubgroup.StandardQF(0.5)
    task = pysubgroup.SubgroupDiscoveryTask(
        known.assign(y=labels), target, selectors, quality, depth=3
    )
    found = [result[1] for result in pysubgroup.BeamSearch().execute(task).results]
    return max(found, key=lambda group: f1_score(labels, group.covers(known))).covers(new)


PEERS = {"tree": tree, "RIPPER": ripper, "pysubgroup": subgroups, "boosting": boosting}


def accuracy(folder):
    lines = {}
    for name, frame, labels, keywords in tasks(folder):
        numbers, folds = pd.get_dummies(frame, dtype=float), []
        for known, new in StratifiedKFold(2, shuffle=True, random_state=0).split(frame, labels):
            y, truth = labels.iloc[known], labels.iloc[new]
            found = frame.iloc[known].assign(y=y).outliers.describe_rules("y", **keywords)
            line = {"rules": f1_score(truth, found.match(frame.iloc[new]))}
            for peer, predict in PEERS.items():
                line[peer] = f1_score(truth, predict(numbers.iloc[known], y, numbers.iloc[new]))
            folds.append(line | {"conditions": sum(len(rule.conditions) for rule in found.rules)})
        lines[name] = pd.DataFrame(folds).mean()
        if name.startswith("AI4I"):
            rules = frame.assign(y=labels).outliers.describe_rules("y", **keywords).rules
            print(name, *rules, sep="\n  ")
    show("AI4I: held-out F1", {name: line for name, line in lines.items() if "AI4I" in name})
    show("A rare class: held-out F1", {n: line for n, line in lines.items() if "AI4I" not in n})


def chance(_):
    found = []
    for seed in range(120):
        rng = np.random.default_rng(seed)
        frame = clean_table(CLEAN_SHAPES[seed % 6], rng.choice([100, 1_000, 10_000]), seed)
        frame["y"] = rng.permutation(len(frame)) < len(frame) * rng.choice([0.02, 0.05, 0.3])
        found.append(bool(frame.outliers.describe_rules("y").rules))
    print(f"\nRandom labels: rules in {sum(found)} of {len(found)} tables")


def honesty(_):
    errors = []
    for seed in range(30):
        rows, noise = (1_000, 3_000, 10_000)[seed % 3], (0, 0.1, 0.3, 0.5, 0.6)[seed % 5]
        found = ruled_table(rows, 10, noise, seed).outliers.describe_rules("flag")
        fresh = ruled_table(100_000, 10, noise, seed + 100)
        matches = found.match(fresh)
        true = np.array(
            [fresh.flag[matches].sum() / max(1, matches.sum()), matches[fresh.flag].mean()]
        )
        held_out = [found.held_out_precision, found.held_out_recall] - true
        errors.append([*held_out, *([found.precision, found.recall] - true)])
    columns = ["held-out precision", "held-out recall", "precision", "recall"]
    errors = pd.DataFrame(errors, columns=columns)
    table = pd.DataFrame({"mean": errors.mean(), "mean size": errors.abs().mean()})
    print(f"\nFigures less those on fresh rows\n{table.round(3).to_string()}")


def speed(_):
    ruled_table(500, 10).outliers.describe_rules("flag")  # Loads the libraries.
    for noise in (0.1, 0.5):
        small = ruled_table(10_000, 10, noise)
        ours, frame = timed(small.outliers.describe_rules, "flag")[1], small.drop(columns="flag")
        for name in ("RIPPER", "pysubgroup"):
            PEERS[name](frame[:500], small.flag[:500], frame[:9])
            theirs = timed(PEERS[name], frame, small.flag, frame[:9])[1]
            print(f"10,000 x 10, noise {noise}: {ours:.2f} s, {ours / theirs:.2f} of {name}'s time")
    tall = ruled_table(1_000_000, 20, 0.1)
    ours = timed(tall.outliers.describe_rules, "flag")[1]
    theirs = timed(DecisionTreeClassifier(max_depth=3).fit, tall.drop(columns="flag"), tall.flag)[1]
    print(f"1,000,000 x 20: {ours:.1f} s, {ours / theirs:.2f} of one depth-3 tree's time")


def sets(folder):
    """Whether CP-SAT would pick a better set from the same candidates than the swaps do."""
    from pandas_outlier._rules import search

    pools, fill, lines = [], search.fill, {}
    search.fill = lambda pool, *rest: pools.append(pool) or fill(pool, *rest)
    for name, frame, labels, keywords in tasks(folder):
        pools.clear()
        frame.assign(y=labels).outliers.describe_rules("y", **keywords)
        value, seconds = timed(best_set, pools[1])  # The search of all rows, with pairs.
        lines[name] = {"swaps": pools[1].value, "CP-SAT": value, "seconds": seconds}
    search.fill = fill
    show("F1 less the price of the conditions, on the rows given", lines)


def best_set(pool, seconds=10):
    """F1 is a ratio, so the model is solved for the F1 so far, until that no longer rises."""
    from ortools.sat.python import cp_model

    bits = np.unpackbits(pool.words.view(np.uint8), axis=1).astype(bool)
    groups, members = np.unique(bits.T, axis=0, return_inverse=True)
    tp, fp = (np.bincount(members.ravel(), w) for w in pool.weights.repeat(64, axis=0).T)
    best, chosen = pool.value, [pool.rules[steps] for steps in pool.chosen]
    while True:
        met = groups[:, chosen].any(axis=1)
        f1, total = (
            pool.objective.value(tp @ met, fp @ met),
            pool.objective.outliers + (tp + fp) @ met,
        )
        model = cp_model.CpModel()
        takes = [model.new_bool_var("") for _ in pool.costs]
        model.add(sum(takes) <= pool.most)
        gain = -sum(
            pool.objective.price * total * c * t for c, t in zip(pool.costs, takes, strict=True)
        )
        for group, worth in zip(groups, 2 * tp - f1 * (tp + fp), strict=True):
            if group.any():
                is_met = model.new_bool_var("")
                model.add_max_equality(is_met, [takes[rule] for rule in np.flatnonzero(group)])
                gain += worth * is_met
        model.maximize(gain)
        solver = cp_model.CpSolver()
        solver.parameters.max_time_in_seconds, solver.parameters.num_workers = seconds, 8
        if solver.solve(model) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            return best
        chosen = [rule for rule, take in enumerate(takes) if solver.value(take)]
        met = groups[:, chosen].any(axis=1)
        value = (
            pool.objective.value(tp @ met, fp @ met)
            - pool.objective.price * pool.costs[chosen].sum()
        )
        if value <= best + 1e-9:
            return best
        best = float(value)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore")
    benchmarks = {f.__name__: f for f in (accuracy, chance, honesty, speed, sets)}
    for name in sys.argv[2:] or benchmarks:
        benchmarks[name](Path(sys.argv[1]))
