"""The rows that are put to the engine."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pandas_outlier._table.column import Column

# In place of a feature's position, among the columns that a check is given.
CONTEXT, TIME = -1, -2
# A context with fewer reference rows cannot be a table of its own.
LEAST_CONTEXT_ROWS = 8


@dataclass(frozen=True, eq=False)
class Rows:
    features: tuple[Column, ...]
    context: tuple[Column, ...] = ()
    time: Column | None = None

    def __len__(self) -> int:
        return len(self.features[0].values)

    @property
    def columns(self) -> tuple[Column, ...]:
        """The features, the context, and then the time. Findings name positions in this."""
        return self.features + self.context + (() if self.time is None else (self.time,))

    @property
    def context_positions(self) -> range:
        return range(len(self.features), len(self.features) + len(self.context))

    def holding(self, columns: "list[Column] | tuple[Column, ...]") -> "Rows":
        """Other rows, whose columns come in the order of `columns`."""
        width, end = len(self.features), len(self.features) + len(self.context)
        time = None if self.time is None else columns[end]
        return Rows(tuple(columns[:width]), tuple(columns[width:end]), time)

    def take(self, rows: np.ndarray | slice) -> "Rows":
        return self.holding([column.take(rows) for column in self.columns])

    def followed_by(self, new: "Rows") -> "Rows":
        pairs = zip(self.columns, new.columns, strict=True)
        return self.holding([old.followed_by(more) for old, more in pairs])


@dataclass(frozen=True, eq=False)
class Case:
    """One table holds the reference rows and the rows in question. A row may be both."""

    rows: Rows
    reference: np.ndarray  # A mask of the rows that show what is ordinary.
    counted: np.ndarray  # A mask of the rows that count where others share an oddity.
    is_new: np.ndarray  # A mask of the rows that came after a baseline was fitted.
    moved: Rows | None = None  # The same rows with later dates moved back, as in later.py.
    memo: dict[Any, Any] = field(default_factory=dict)  # What several checks need of all rows.

    @property
    def judged(self) -> Rows:
        """The rows as the checks see them."""
        return self.rows if self.moved is None else self.moved

    def way_back(self, j: int, rows: np.ndarray | int) -> np.ndarray:
        """What was taken off feature j."""
        true, judged = self.rows.features[j].values, self.judged.features[j].values
        return np.nan_to_num(true[rows] - judged[rows])
