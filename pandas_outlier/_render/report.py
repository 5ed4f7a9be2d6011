"""The facts that words and pictures are made from."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pandas_outlier._explain.comparison import Comparison
from pandas_outlier._table.column import Column


@dataclass(frozen=True)
class SubspaceFacts:
    features: list[Hashable]
    radius: float
    margin: float
    explained: int
    gains: list[int]  # By feature, where the objective is "coverage".
    examples: list[tuple[Hashable, Comparison]]


@dataclass(frozen=True)
class Report:
    status: str
    objective: str
    bound: int | None
    strict_status: str | None
    settings: dict[str, Any]
    outliers: int
    normal: int
    explained: int
    unexplained: list[Hashable]
    contested: list[Hashable]
    k_normal: int | None
    k_outlier: int | None
    subspaces: list[SubspaceFacts]
    by_chance: float  # Outliers explained by chance in these subspaces,
    by_searching: int  # and in the luckiest ones.
    comes_easily: bool
    skewed: list[Hashable]
    copies: list[Hashable]  # Unexplained outliers that equal a normal row.
    small_groups: bool


@dataclass(frozen=True)
class SubspacePicture:
    """A sample of the rows in one subspace, with every marked row that fits."""

    columns: list[Column]
    roles: np.ndarray
    counts: np.ndarray  # They stop at `most`.
    most: int
    k_normal: int
    k_outlier: int
    totals: dict[str, int]  # Rows of each role in the whole frame.


@dataclass(frozen=True)
class SelectionPicture:
    heuristic: str
    meaning: str  # Of the scores.
    clusters: list[str]
    sizes: list[int]
    features: list[list[Hashable]]
    scores: np.ndarray


@dataclass(frozen=True)
class RowProfile:
    label: Hashable
    cluster: str
    score: float
    features: list[str]
    distances: np.ndarray
