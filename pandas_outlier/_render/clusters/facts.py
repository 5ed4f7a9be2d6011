"""The facts that the words and pictures of clusters are made from."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from pandas_outlier._clusters.profile import Trait
from pandas_outlier._table.field import Field


@dataclass(frozen=True)
class SelectionPicture:
    heuristic: str
    clusters: list[str]
    sizes: list[int]
    fields: list[list[Field]]  # Of each cluster's features.
    traits: list[list[Trait]]


@dataclass(frozen=True)
class RowProfile:
    label: Hashable
    cluster: str
    score: float
    features: list[str]
    distances: np.ndarray
