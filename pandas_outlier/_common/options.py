"""Group the keywords that several methods take."""

import copy
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from pandas_outlier._common.run import Run

ColumnLabels = Hashable | Iterable[Hashable]  # This is one label, several, or None.
Groups = Iterable[ColumnLabels] | None
# This is a column label, or a Series or array with a value for each row.
PerRow = Any
RandomState = int | np.random.RandomState | np.random.Generator | None


@dataclass(frozen=True, eq=False)
class ColumnChoice:
    """Hold the keywords that say which columns are features."""

    features: ColumnLabels = None
    ignore: ColumnLabels = None


@dataclass(frozen=True, eq=False)
class Flagging:
    """Hold the keywords that say which rows are outliers."""

    outlier_col: Hashable
    outlier_value: Any = None
    top: float | None = None
    threshold: float | None = None
    ascending: bool = False

    def unless_absent(self) -> "Flagging | None":
        """Return these options, or None without `outlier_col`, for methods where it is optional."""
        if self.outlier_col is not None:
            return self
        unused = [self.outlier_value, self.top, self.threshold]
        if self.ascending or any(value is not None for value in unused):
            raise ValueError(
                "outlier_value, top, threshold and ascending say how to read outlier_col, "
                "which was not given. Pass outlier_col too, or leave them out."
            )
        return None


@dataclass(frozen=True)
class Effort:
    """Hold the workers and time that a call may use, and whether it shows its progress."""

    n_jobs: int | None = None
    progress: bool | None = None
    time_limit: float | None = None

    def start(self) -> Run:
        return Run(self.time_limit, self.n_jobs, self.progress)

    def start_unlimited(self) -> Run:
        """Return a run without a deadline, for work that a result does after its call."""
        return Run(None, self.n_jobs, self.progress)


def settings_of(*options: Any) -> dict[str, Any]:
    """Return a deep copy of the options as one dict, under the names of the public keywords."""
    settings = {field.name: getattr(each, field.name) for each in options for field in fields(each)}
    settings["random_state"] = settings.pop("seed")
    return copy.deepcopy(settings)
