"""The options of a subspace description, checked, with columns as positions in the table."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pandas_outlier import _arguments, _limits
from pandas_outlier._table.names import as_list

OBJECTIVES = ("auto", "gap", "size", "coverage")


@dataclass(frozen=True, eq=False)
class Options:
    max_features: int
    n_subspaces: int
    max_contested: float | None
    objective: str
    min_gap: int
    k_min: int
    k_max: int
    k_normal: int | None
    k_outlier: int | None
    radius: float | tuple[float, ...] | None
    metric: str
    scale: str | None
    neighbors: str | None
    solver: str
    seed: int
    require: tuple[int, ...] = ()
    never_together: tuple[tuple[int, int], ...] = ()

    @cached_property
    def grid(self) -> np.ndarray | None:
        return None if self.radius is None else np.unique(self.radius)

    @property
    def attempts(self) -> tuple[str, ...]:
        return ("gap", "coverage") if self.objective == "auto" else (self.objective,)

    @property
    def counted(self) -> str:
        """Who counts as a neighbor."""
        return self.neighbors or ("all" if self.objective in ("gap", "size") else "normal")

    def budget(self, objective: str, normal_rows: int) -> int:
        """The paper's w_max."""
        default = 0.01 if objective == "coverage" else 0
        given = default if self.max_contested is None else self.max_contested
        budget = _arguments.count_or_share("max_contested", given, normal_rows)
        if budget >= normal_rows:
            raise ValueError(
                f"max_contested={given} would let all {normal_rows:,} normal rows be sparse, "
                "which any subspace satisfies. Pass a smaller count, or a share below 1."
            )
        return budget


def check_options(given: dict[str, Any]) -> Options:
    whole, one_of = _arguments.whole, _arguments.one_of
    k_min = whole("k_min", given["k_min"], 1)
    k_max = whole("k_max", given["k_max"], 1, _limits.K_MAX)
    min_gap = whole("min_gap", given["min_gap"], 0)
    fixed = {k: whole(k, given[k], 1) for k in ("k_normal", "k_outlier") if given[k] is not None}
    _check_k_order(k_min, k_max, min_gap, fixed)
    neighbors = given["neighbors"]
    return Options(
        max_features=whole("max_features", given["max_features"], 1),
        n_subspaces=whole("n_subspaces", given["n_subspaces"], 1),
        max_contested=given["max_contested"],
        objective=one_of("objective", given["objective"], OBJECTIVES),
        min_gap=min_gap,
        k_min=k_min,
        k_max=k_max,
        k_normal=fixed.get("k_normal"),
        k_outlier=fixed.get("k_outlier"),
        radius=_check_radius(given["radius"]),
        metric=one_of("metric", given["metric"], ("l1", "l2", "hamming")),
        scale=one_of("scale", given["scale"], ("standard", "robust", "log", None)),
        neighbors=one_of("neighbors", neighbors, ("all", "normal", None)),
        solver=one_of("solver", given["solver"], ("cp-sat", "python-constraint")),
        seed=_arguments.seed(given["random_state"]),
    )


def _check_k_order(k_min: int, k_max: int, min_gap: int, fixed: dict[str, int]) -> None:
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
    if radius is None:
        return None
    radii = as_list(radius)
    if not radii or not all(_arguments.is_number(r) and 0 <= r < np.inf for r in radii):
        raise ValueError(
            f"radius must be None, a number of at least 0, or a sequence of them; got {radius!r}."
        )
    return tuple(map(float, radii)) if isinstance(radius, Iterable) else float(radii[0])
