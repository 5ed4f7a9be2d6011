"""The answer to a problem: a solution if one was found, and what is proved about it."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from pandas_outlier._geometry.space import Geometry
from pandas_outlier._subspace.objectives import Key, Objective
from pandas_outlier._subspace.solution import ChosenSubspace, Solution

Status = Literal["optimal", "infeasible", "feasible", "unknown"]


@dataclass(frozen=True, eq=False)
class Description:
    objective: Objective
    budget: int
    status: Status
    bound: int | None = None
    strict_status: Status | None = None  # How "gap" ended, where "auto" went on to "coverage".
    solution: Solution | None = None
    geometry: Geometry = field(default=Geometry((), "l1"))  # The radii are in its units.
    # Positions in the frame. Contested rows come most doubtful first.
    explained: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))
    contested: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))
    f1: float | None = None  # Only where the budget was chosen for it.

    @property
    def is_proved(self) -> bool:
        return self.status in ("optimal", "infeasible") and self.strict_status != "unknown"

    @property
    def precision(self) -> float:
        return len(self.explained) / max(1, len(self.explained) + len(self.contested))

    @property
    def subspaces(self) -> tuple[ChosenSubspace, ...]:
        return () if self.solution is None else self.solution.subspaces

    @property
    def features(self) -> list[int]:
        return sorted({j for subspace in self.subspaces for j in subspace.columns})

    @property
    def merit(self) -> tuple[int, Key]:
        """Larger is better. Under "auto", any strict description beats any fallback."""
        if self.solution is None:
            return 0, ()
        if self.f1 is not None:
            return 2, (self.f1,)
        return 1 if self.strict_status else 2, self.objective.key(self.solution.quality)
