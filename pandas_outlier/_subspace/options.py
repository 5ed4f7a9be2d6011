"""Check the keywords of `describe_subspace` and `all_subspaces`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from pandas_outlier._common import limits
from pandas_outlier._common.arguments import as_list, is_number, one_of, store, whole
from pandas_outlier._common.options import ColumnLabels, Groups
from pandas_outlier._geometry.scaling import Scale
from pandas_outlier._geometry.space import Metric

ObjectiveName = Literal["auto", "gap", "size", "coverage"]
WhoCounts = Literal["all", "normal"]
SolverName = Literal["cp-sat", "python-constraint"]
MatchCriterion = Literal["similar", "isolated"]
Radius = float | Sequence[float] | np.ndarray | None
Budget = float | Literal["auto"] | None


@dataclass(frozen=True, eq=False, kw_only=True)
class SubspaceOptions:
    """Hold the checked keywords, which `methods.py` documents."""

    max_features: int
    n_subspaces: int
    max_contested: Budget  # Checked once the normal rows are counted.
    objective: ObjectiveName
    min_gap: int
    k_min: int
    k_max: int
    k_normal: int | None
    k_outlier: int | None
    radius: Radius
    metric: Metric
    scale: Scale | None
    neighbors: WhoCounts | None
    require: ColumnLabels
    never_together: Groups
    context: ColumnLabels
    solver: SolverName
    seed: int

    def __post_init__(self) -> None:
        """Store each value in a plain type, and raise ValueError for a bad or contradictory one."""
        given_k = {"k_normal": self.k_normal, "k_outlier": self.k_outlier}
        fixed = {name: whole(name, k, 1) for name, k in given_k.items() if k is not None}
        store(
            self,
            max_features=whole("max_features", self.max_features, 1),
            n_subspaces=whole("n_subspaces", self.n_subspaces, 1),
            min_gap=whole("min_gap", self.min_gap, 0),
            k_min=whole("k_min", self.k_min, 1),
            k_max=whole("k_max", self.k_max, 1, limits.K_MAX),
            radius=_check_radius(self.radius),
            **fixed,
        )
        _check_k_order(self.k_min, self.k_max, self.min_gap, fixed)
        if isinstance(self.max_contested, str) and self.max_contested != "auto":
            raise ValueError(
                'max_contested must be a count, a share below 1, or "auto"; '
                f"got {self.max_contested!r}."
            )
        one_of("objective", self.objective, get_args(ObjectiveName))
        one_of("metric", self.metric, get_args(Metric))
        one_of("scale", self.scale, (*get_args(Scale), None))
        one_of("neighbors", self.neighbors, (*get_args(WhoCounts), None))
        one_of("solver", self.solver, get_args(SolverName))

    @property
    def least_k_normal(self) -> int:
        """Return the smallest k_normal. Every row counts itself, so k_outlier is at least 2."""
        return self.k_normal or (self.k_outlier or max(2, self.k_min)) + self.min_gap

    @property
    def grid(self) -> np.ndarray | None:
        """Return the allowed radii in ascending order, or None if any radius is allowed."""
        return None if self.radius is None else np.unique(self.radius)


def _check_k_order(k_min: int, k_max: int, min_gap: int, fixed: dict[str, int]) -> None:
    """Raise ValueError, naming the two keywords at odds, if no pair of k is allowed."""
    rule = "k_min <= k_outlier, k_outlier + min_gap <= k_normal and k_normal <= k_max must hold"
    for name, k in ({"k_min": k_min} | fixed).items():
        if not k_min <= k <= k_max:
            bound = f"k_max={k_max}" if k > k_max else f"k_min={k_min}"
            raise ValueError(f"{name}={k} contradicts {bound}: {rule}.")
    low = "k_outlier" if "k_outlier" in fixed else "k_min"
    high = "k_normal" if "k_normal" in fixed else "k_max"
    lowest, highest = fixed.get(low, k_min), fixed.get(high, k_max)
    if highest - lowest < min_gap:
        with_gap = f" with min_gap={min_gap}" if min_gap else ""
        raise ValueError(f"{low}={lowest}{with_gap} contradicts {high}={highest}: {rule}.")


def _check_radius(radius: Any) -> float | tuple[float, ...] | None:
    """Return the radius as a float, or a grid of radii as a tuple, or raise ValueError."""
    if radius is None:
        return None
    radii = as_list(radius)
    if not radii or not all(is_number(r) and 0 <= r < np.inf for r in radii):
        raise ValueError(
            f"radius must be None, a number of at least 0, or a sequence of them; got {radius!r}."
        )
    return tuple(map(float, radii)) if isinstance(radius, Iterable) else float(radii[0])
