"""Define the objectives and tie-breaks that make one solution better than another."""

import math
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, Literal, NamedTuple

import numpy as np

from pandas_outlier._subspace.options import ObjectiveName, WhoCounts

# Margins that agree to this many decimals differ by rounding error alone.
_MARGIN_DECIMALS = 9
# This is the least difference between two margins that their rounding cannot undo.
MARGIN_STEP = 2 * 10**-_MARGIN_DECIMALS
# A noise column moves a few rows across the radius, which can widen the gap by a tenth of k_max.
_K_PER_PRICE = 10
# It also changes the number of explained outliers. Like any count, that varies by chance in
# proportion to its square root, and an eighth of the root is charged.
_ROOTS_PER_PRICE = 8

Key = tuple[Any, ...]  # An objective's value and its tie-breaks. Larger is better.


class Criterion(Enum):
    """Name a field of Quality, and say whether more of it (1) or less (-1) is better."""

    EXPLAINED = "explained", 1
    FEATURES = "features", -1
    GAP = "gap", 1
    CONTESTED = "contested", -1
    MARGIN = "margin", 1

    def __init__(self, field: str, sign: int) -> None:
        self.field, self.sign = field, sign


class Quality(NamedTuple):
    """Hold the figures by which solutions are compared: numbers for one, or arrays for many.

    They are the number of explained outliers, the number of features summed over the subspaces, the
    gap `k_normal - k_outlier`, the number of contested rows, and the smallest `margin`. Where a
    Quality is a requirement, each field is the worst value allowed.
    """

    explained: Any
    features: Any
    gap: Any
    contested: Any
    margin: Any

    def get(self, criterion: Criterion) -> Any:
        return getattr(self, criterion.field)

    def signed(self, criterion: Criterion) -> Any:
        """Return the criterion's value, negated if less is better."""
        return criterion.sign * self.get(criterion)

    def having(self, criterion: Criterion, value: Any) -> "Quality":
        return self._replace(**{criterion.field: value})


@dataclass(frozen=True)
class Objective:
    """Rank solutions lexicographically: by the goal less a penalty, and then by the tie-breaks.

    The paper maximizes the gap, and suggests minimizing the features. Coverage, the penalty and the
    tie-breaks are additions.
    """

    name: Literal["gap", "size", "coverage"]
    goal: Criterion
    tie_breaks: tuple[Criterion, ...]
    default_contested: float = 0
    default_neighbors: WhoCounts = "all"
    price: int = 0  # The penalty on the goal for each feature.

    @property
    def explains_all(self) -> bool:
        """Return whether a solution must explain every outlier."""
        return self.goal is not Criterion.EXPLAINED

    def value(self, quality: Quality) -> Any:
        """Return `signed goal - price * features`, which is maximized and which a status is about.

        The price is added as a negative, since OR-Tools 9.12 cannot subtract all its expressions.
        """
        return quality.signed(self.goal) + -self.price * quality.features

    def priced(self, outliers: int, k_max: int) -> "Objective":
        """Return this objective with an L0 penalty, so that no column enters for a chance gain.

        The price of a feature is `ceil(k_max / 10)` for the gap, and otherwise `floor(1.5 +
        sqrt(outliers) / 8)`. Both are heuristics.
        """
        if self.goal is Criterion.GAP:
            return replace(self, price=math.ceil(k_max / _K_PER_PRICE))
        return replace(self, price=math.floor(1.5 + math.sqrt(outliers) / _ROOTS_PER_PRICE))

    def key(self, quality: Quality) -> Key:
        """Return the value and the tie-breaks as a tuple that is larger for a better solution."""
        return self.value(quality), *map(quality.signed, self.tie_breaks)


# Every objective ends with these tie-breaks.
_LAST = Criterion.CONTESTED, Criterion.MARGIN
# This is the paper's objective: the largest k_normal - k_outlier that explains all outliers.
GAP = Objective("gap", Criterion.GAP, (Criterion.FEATURES, *_LAST))
# This is the paper's alternative: the fewest features that explain all outliers.
SIZE = Objective("size", Criterion.FEATURES, (Criterion.GAP, *_LAST))
# This explains as many outliers as possible, since real tables seldom allow all of them.
COVERAGE = Objective(
    "coverage",
    Criterion.EXPLAINED,
    (Criterion.FEATURES, Criterion.GAP, *_LAST),
    # Real tables have sparse normal rows, and outliers that lie close together.
    default_contested=0.01,
    default_neighbors="normal",
)

# The objectives of a name are solved in turn, until one has a solution.
OBJECTIVES_BY_NAME: dict[ObjectiveName, tuple[Objective, ...]] = {
    "auto": (GAP, COVERAGE),
    "gap": (GAP,),
    "size": (SIZE,),
    "coverage": (COVERAGE,),
}


def f1_score(explained: Any, contested: Any, outliers: int) -> Any:
    """Return F1, with explained outliers as true positives and contested rows as false ones."""
    return 2 * explained / (outliers + explained + contested)


def margin(low: Any, high: Any) -> np.ndarray:
    """Return `1 - low / high`, the relative width of the interval of radii that work.

    It is rounded, and lies between 0 and 1.
    """
    return np.round(1 - low / np.maximum(np.maximum(low, high), 1e-300), _MARGIN_DECIMALS)
