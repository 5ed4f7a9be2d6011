"""One column of a frame, once its dtype no longer matters."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import Literal

import numpy as np
import pandas as pd

Kind = Literal["number", "date", "duration", "category"]


@dataclass(frozen=True, eq=False)
class Column:
    """Floats with NaN for missing, or for a category, positions in `levels`.

    Dates are seconds since 1970 (UTC where there is a zone), and durations are seconds.
    """

    label: Hashable
    kind: Kind
    values: np.ndarray
    levels: tuple[str | None, ...] = ()  # None is the missing level.
    offset: int = 0  # Taken off the values where a float could not hold all their digits.
    zone: tzinfo | None = None
    epsilon: float = float(np.finfo(float).eps)  # Relative precision of the stored values.
    was_text: bool = False
    lost_cells: bool = False  # Some are NaN only because they were infinite or unreadable.

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    @property
    def missing(self) -> np.ndarray:
        if not self.is_category:
            return np.isnan(self.values)
        return self.values == (self.levels.index(None) if None in self.levels else -1)

    def level_name(self, code: int) -> str:
        return self.levels[code] or "missing"

    def take(self, rows: np.ndarray) -> "Column":
        return replace(self, values=self.values[rows])


def combined_codes(keys: Sequence[np.ndarray]) -> np.ndarray:
    """Codes from 0 that are equal where all the keys are."""
    codes = pd.factorize(keys[0], use_na_sentinel=False)[0]
    for key in keys[1:]:
        more, distinct = pd.factorize(key, use_na_sentinel=False)
        codes = pd.factorize(codes * len(distinct) + more)[0]
    return codes


def context_codes(context: Sequence[Column]) -> np.ndarray | None:
    return combined_codes([column.values for column in context]) if context else None
