"""What makes one description better than another."""

import math
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, Literal, NamedTuple

import numpy as np

from pandas_outlier._options.subspace import ObjectiveName, WhoCounts

# Margins that agree to so many decimals differ by rounding error alone.
_MARGIN_DECIMALS = 9
MARGIN_STEP = 2 * 10**-_MARGIN_DECIMALS
# A noise column moves a few rows across the radius. That can widen the gap by a tenth of its range,
# and changes the number of explained outliers by a fraction of its root, as chance does any count.
_K_PER_PRICE = 10
_ROOTS_PER_PRICE = 8

Key = tuple[Any, ...]  # An objective's value and its tie-breaks. Larger is better.


class Criterion(Enum):
    """A field of Quality, and whether more of it (1) or less (-1) is better."""

    EXPLAINED = "explained", 1
    FEATURES = "features", -1
    GAP = "gap", 1
    CONTESTED = "contested", -1
    MARGIN = "margin", 1

    def __init__(self, field: str, sign: int) -> None:
        self.field, self.sign = field, sign


class Quality(NamedTuple):
    """Numbers for one description, or arrays for many."""

    explained: Any
    features: Any
    gap: Any
    contested: Any
    margin: Any

    def get(self, criterion: Criterion) -> Any:
        return getattr(self, criterion.field)

    def signed(self, criterion: Criterion) -> Any:
        """Larger is better."""
        return criterion.sign * self.get(criterion)

    def having(self, criterion: Criterion, value: Any) -> "Quality":
        return self._replace(**{criterion.field: value})


@dataclass(frozen=True)
class Objective:
    name: Literal["gap", "size", "coverage"]
    goal: Criterion
    tie_breaks: tuple[Criterion, ...]
    default_contested: float = 0
    default_neighbors: WhoCounts = "all"
    price: int = 0  # What each feature takes off the goal.

    @property
    def explains_all(self) -> bool:
        """Whether a description must explain every outlier."""
        return self.goal is not Criterion.EXPLAINED

    def value(self, quality: Quality) -> Any:
        """What a status is a proof about. Larger is better.

        The price is added as a negative, since OR-Tools 9.12 cannot subtract all its expressions.
        """
        return quality.signed(self.goal) + -self.price * quality.features

    def priced(self, outliers: int, k_max: int) -> "Objective":
        """So that a column is not taken on for what it gains by luck."""
        if self.goal is Criterion.GAP:
            return replace(self, price=math.ceil(k_max / _K_PER_PRICE))
        return replace(self, price=math.floor(1.5 + math.sqrt(outliers) / _ROOTS_PER_PRICE))

    def key(self, quality: Quality) -> Key:
        return self.value(quality), *map(quality.signed, self.tie_breaks)


_LAST = Criterion.CONTESTED, Criterion.MARGIN
GAP = Objective("gap", Criterion.GAP, (Criterion.FEATURES, *_LAST))
SIZE = Objective("size", Criterion.FEATURES, (Criterion.GAP, *_LAST))
COVERAGE = Objective(
    "coverage",
    Criterion.EXPLAINED,
    (Criterion.FEATURES, Criterion.GAP, *_LAST),
    # Real tables have sparse normal rows, and outliers that lie close together.
    default_contested=0.01,
    default_neighbors="normal",
)

# Objectives are attempted in turn until one has a description.
OBJECTIVES_BY_NAME: dict[ObjectiveName, tuple[Objective, ...]] = {
    "auto": (GAP, COVERAGE),
    "gap": (GAP,),
    "size": (SIZE,),
    "coverage": (COVERAGE,),
}


def f1_score(explained: Any, contested: Any, outliers: int) -> Any:
    """Explained outliers are its hits, and contested rows its false alarms."""
    return 2 * explained / (outliers + explained + contested)


def margin(low: Any, high: Any) -> np.ndarray:
    """How much room there is for a radius from `low` up to `high`: from 0 to 1."""
    return np.round(1 - low / np.maximum(np.maximum(low, high), 1e-300), _MARGIN_DECIMALS)
