"""Kuo and Davidson's experiments, run again.

python examples/benchmarks/paper.py DATA_FOLDER
"""

import json
import sys
import warnings
from pathlib import Path

import baselines
import numpy as np
import pandas as pd

import pandas_outlier

RADII = np.arange(1, 201) / 100
SETTINGS = {"scale": None, "max_features": 10, "k_max": 20, "radius": RADII}
SECONDS = 10


def word_shares(counts):
    """50 hardware posts and then 6 outliers, with each row divided by its sum."""
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0)
    return shares.copy().assign(off_topic=np.arange(len(shares)) >= 50)


def show(result):
    print(f"  {result.status}: k_normal={result.k_normal}, k_outlier={result.k_outlier}")
    for subspace in result.subspaces:
        print(
            f"  radius {subspace.radius:g}, {len(subspace.outliers)} outliers:", *subspace.features
        )


def ten_draws(folder):
    print(f"Experiment 2, one subspace, {SECONDS} s for each draw")
    counts = pd.read_csv(folder / "newsgroups_paper.csv.gz").drop(columns="group")
    lines = []
    for draw in json.loads((folder / "newsgroups_paper_draws.json").read_text()):
        frame = word_shares(counts.iloc[draw["rows"]])
        result = frame.outliers.describe_subspace(
            "off_topic", objective="gap", time_limit=SECONDS, **SETTINGS
        )
        values, outlier = frame.drop(columns="off_topic").to_numpy(), frame.off_topic.to_numpy()
        theirs, _ = baselines.paper_encoding(values, outlier, 10, SECONDS, RADII)
        lines.append((result.gap, result.status, result.runtime, theirs, draw["best_known_gap"]))
    table = pd.DataFrame(
        lines, columns=["gap", "status", "seconds", "paper's encoding", "best known"]
    )
    print(table.round(1).to_string())
    print(f"Mean gap {table.gap.fillna(0).mean():.1f}; best known {table['best known'].mean():.1f}")


def named_words(folder):
    posts = pd.read_csv(folder / "newsgroups_words.csv.gz").drop(columns="n_tokens")
    # An off-topic post with none of the words cannot be told from anything.
    posts = posts[posts.drop(columns="group").sum(axis=1) > 0]
    groups = sorted(posts.group.unique(), key=lambda group: "hardware" not in group)
    draws = zip(groups, (50, 3, 3), strict=True)
    sample = pd.concat(posts[posts.group == group].sample(n, random_state=0) for group, n in draws)
    frame = word_shares(sample.drop(columns="group"))
    print("\nExperiment 2 with named words: the largest gap in one subspace")
    show(frame.outliers.describe_subspace("off_topic", objective="gap", **SETTINGS))
    print("The fewest words in two subspaces, with a gap of at least 5")
    show(
        frame.outliers.describe_subspace(
            "off_topic", objective="size", n_subspaces=2, min_gap=5, **SETTINGS
        )
    )


def generated_scans():
    print(
        "\nExperiment 1's shape, on GENERATED noise (22 x 351, 3 arbitrary outliers), not on scans"
    )
    values = np.tanh(np.random.default_rng(0).normal(0.3, 0.3, (22, 351)))
    frame = pd.DataFrame(values).assign(demented=np.arange(22) >= 19)
    radii = np.arange(21) / 2
    result = frame.outliers.describe_subspace(
        "demented", objective="gap", scale=None, k_max=10, max_features=30, radius=radii
    )
    show(result)
    print(f"  {result.runtime:.1f} s; p = {result.significance(19, time_limit=120):.2f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", pandas_outlier.OutlierWarning)  # Unused words are constant.
    ten_draws(Path(sys.argv[1]))
    named_words(Path(sys.argv[1]))
    generated_scans()
