"""Rows as the engine takes them."""

from dataclasses import dataclass, replace

import numpy as np

from pandas_outlier._table.column import Column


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

    def without_context(self) -> "Rows":
        return replace(self, context=())
