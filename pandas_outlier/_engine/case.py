"""Hold the rows that the engine works on, and say which of them are the reference."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from pandas_outlier._engine.hhmm_times import unwrap_midnight
from pandas_outlier._table.column import Column

# This stands for all the context columns among the positions of a check's inputs.
CONTEXT = -1
# This stands for the time column there.
TIME = -2
# A context with fewer reference rows is too small to be modelled by itself.
LEAST_CONTEXT_ROWS = 8


@dataclass(frozen=True, eq=False)
class Rows:
    """Hold the columns of some rows, by role. Only features and identifiers can be blamed."""

    features: tuple[Column, ...]
    context: tuple[Column, ...] = ()
    time: Column | None = None
    identifiers: tuple[Column, ...] = ()  # Only the checks of text and the laws see these.

    def __len__(self) -> int:
        return len(self.features[0].values)

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """Return the features, identifiers, context and time. Findings name positions in this."""
        return self.features + self.identifiers + self.keys

    @property
    def keys(self) -> tuple[Column, ...]:
        """Return the context columns, followed by the time column if there is one."""
        return self.context + (() if self.time is None else (self.time,))

    @cached_property
    def date_column(self) -> Column | None:
        """Return the column that dates the rows: the time, else the first date, else a year."""
        dates = [column for column in self.features if column.kind == "date"]
        years = [column for column in self.features if column.field.is_year]
        return self.time or next(iter(dates + years), None)

    @property
    def width(self) -> int:
        """Return the number of columns that can be blamed."""
        return len(self.features) + len(self.identifiers)

    @property
    def context_positions(self) -> range:
        """Return where the context columns are in `columns`."""
        return range(self.width, self.width + len(self.context))

    def holding(self, columns: Sequence[Column]) -> "Rows":
        """Return rows with these columns, each in the role that its position has here."""
        count = len(self.features)
        width = self.width
        end = self.context_positions.stop
        time = None if self.time is None else columns[end]
        features, identifiers, context = map(
            tuple, (columns[:count], columns[count:width], columns[width:end])
        )
        return Rows(features, context, time, identifiers)

    def take(self, rows: np.ndarray | slice) -> "Rows":
        return self.holding([column.take(rows) for column in self.columns])

    def followed_by(self, new: "Rows") -> "Rows":
        """Return these rows with the new ones appended."""
        pairs = zip(self.columns, new.columns, strict=True)
        return self.holding([old.followed_by(more) for old, more in pairs])


@dataclass(frozen=True, eq=False)
class Case:
    """Hold the reference rows and the rows in question as one table. A row may be both.

    `rows` has the values as recorded, which findings quote. The checks are fitted on `judged` and
    score it. The two differ where values were adjusted to be comparable, and `offset` leads back.
    """

    rows: Rows
    reference: np.ndarray  # A mask of the rows that show what is ordinary.
    counted: np.ndarray  # A mask of the rows that figures such as "like 3 other rows" include.
    # A mask of the rows that were appended to the table that the engine was made for. They never
    # affect a fit, and in time series they are forecast.
    is_new: np.ndarray
    adjusted: Rows | None = None
    memo: dict[Any, Any] = field(default_factory=dict)  # A cache that the checks share.

    @classmethod
    def of(
        cls,
        rows: Rows,
        reference: np.ndarray,
        *,
        counted: np.ndarray | None = None,
        is_new: np.ndarray | None = None,
        adjusted: Rows | None = None,
    ) -> "Case":
        """Return a case in which, by default, the reference rows are counted and no row is new.

        `adjusted` is the same rows with other values for the checks to score, such as detrended
        ones. In addition, times of day that are written as HHMM are unwrapped at midnight.
        """
        judged = adjusted or rows
        if (features := unwrap_midnight(judged.features, reference)) != judged.features:
            judged = replace(judged, features=features)
        return cls(
            rows,
            reference,
            reference if counted is None else counted,
            np.zeros_like(reference) if is_new is None else is_new,
            None if judged is rows else judged,
        )

    @property
    def judged(self) -> Rows:
        """Return the rows as the checks see them."""
        return self.adjusted or self.rows

    def offset(self, j: int, rows: np.ndarray | int) -> np.ndarray:
        """Return recorded minus adjusted values of column j. Add this to a check's estimate."""
        if self.adjusted is None:
            return np.zeros(np.shape(rows))
        return np.nan_to_num(
            self.rows.columns[j].values[rows] - self.adjusted.columns[j].values[rows]
        )

    def series_values(self, j: int) -> np.ndarray:
        """Return feature j for a time series model, which follows trends by itself.

        The values are unwrapped at midnight, but have none of the caller's adjustments.
        """
        return unwrap_midnight([self.rows.features[j]], self.reference)[0].values
