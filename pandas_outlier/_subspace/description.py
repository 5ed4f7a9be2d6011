"""Hold the answer to a problem: a solution if one was found, and what is proved about it."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from pandas_outlier._geometry.space import Geometry
from pandas_outlier._subspace.objectives import Key, Objective
from pandas_outlier._subspace.solution import ChosenSubspace, Solution

Status = Literal["optimal", "infeasible", "feasible", "unknown"]


@dataclass(frozen=True, eq=False)
class Description:
    """Hold the outcome of a search.

    "optimal" and "infeasible" are proofs. With the other statuses the search was cut short, and
    `bound` is the best value of the goal that was not ruled out.
    """

    objective: Objective
    budget: int
    status: Status
    bound: int | None = None
    # This is the status of the gap objective, if "auto" fell back on coverage.
    strict_status: Status | None = None
    solution: Solution | None = None
    geometry: Geometry = field(default=Geometry((), "l1"))  # The radii are in its units.
    # These are positions in the frame. The likeliest unlabelled outliers come first in `contested`.
    explained: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))
    contested: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))
    f1: float | None = None  # It is set only if the budget was chosen by F1.

    @property
    def is_proved(self) -> bool:
        """Return whether this status, and that of any objective tried before, is a proof."""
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
        """Return a sort key that is larger for a better description.

        Under "auto", one that explains all outliers beats any that fell back on coverage. Among
        those whose budget was chosen automatically, F1 alone decides.
        """
        if self.solution is None:
            return 0, ()
        if self.f1 is not None:
            return 1, (self.f1,)
        return 1 if self.strict_status else 2, self.objective.key(self.solution.quality)
