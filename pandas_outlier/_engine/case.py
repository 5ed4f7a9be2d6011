"""The rows that are put to the engine."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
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
    # Identifiers and the like. Only the checks of text and the laws see them.
    identifiers: tuple[Column, ...] = ()

    def __len__(self) -> int:
        return len(self.features[0].values)

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """The features, the codes, the context, and the time. Findings name positions in this."""
        return self.features + self.identifiers + self.keys

    @property
    def keys(self) -> tuple[Column, ...]:
        return self.context + (() if self.time is None else (self.time,))

    @cached_property
    def clock(self) -> Column | None:
        """What orders the rows in time: the time, or else the first date, or else a year."""
        dates = [column for column in self.features if column.kind == "date"]
        years = [column for column in self.features if column.field.is_year]
        return self.time or next(iter(dates + years), None)

    @property
    def width(self) -> int:
        """Of the features and the codes, which are the cells that can be wrong."""
        return len(self.features) + len(self.identifiers)

    @property
    def context_positions(self) -> range:
        return range(self.width, self.width + len(self.context))

    def holding(self, columns: Sequence[Column]) -> "Rows":
        """Other rows, whose columns come in the order of `columns`."""
        count, width, end = len(self.features), self.width, self.context_positions.stop
        time = None if self.time is None else columns[end]
        features, identifiers, context = map(
            tuple, (columns[:count], columns[count:width], columns[width:end])
        )
        return Rows(features, context, time, identifiers)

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
    moved: Rows | None = None  # The same rows, as baseline/ and midnight.py move them.
    memo: dict[Any, Any] = field(default_factory=dict)  # What several checks need of all rows.

    @property
    def judged(self) -> Rows:
        """The rows as the checks see them."""
        return self.rows if self.moved is None else self.moved

    def on_the_clock(self, j: int) -> np.ndarray:
        """Feature j as it goes on in time: not moved back, but counted on past midnight."""
        return (
            np.fmax(self.rows.features[j].values, self.judged.features[j].values)
            if j in self._clock_times
            else self.rows.features[j].values
        )

    @cached_property
    def _clock_times(self) -> set[int]:
        """Only these are moved in the reference rows."""
        return {
            j
            for j in range(len(self.rows.features))
            if self.moved and self.way_back(j, np.flatnonzero(self.reference)).any()
        }

    def way_back(self, j: int, rows: np.ndarray | int) -> np.ndarray:
        """What was taken off column j."""
        if self.moved is None:
            return np.zeros(np.shape(rows))
        true, judged = self.rows.columns[j].values, self.moved.columns[j].values
        return np.nan_to_num(true[rows] - judged[rows])
