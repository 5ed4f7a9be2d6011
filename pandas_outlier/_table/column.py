"""Hold one column of a frame in a form that does not depend on its dtype, and group rows."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._table.field import Field, Kind


@dataclass(frozen=True, eq=False)
class Column:
    """Hold a column's values as one array, with the field that says what they stand for.

    A category holds codes, which are positions in the field's levels. Any other column holds floats
    with NaN for missing, less the field's offset. Dates are seconds since 1970 (in UTC where there
    is a time zone), and durations are seconds.
    """

    field: Field
    values: np.ndarray
    # This has the text of each cell that could not be parsed as a number or date, and else None.
    unparsed: np.ndarray | None = None

    @property
    def label(self) -> Hashable:
        return self.field.label

    @property
    def kind(self) -> Kind:
        return self.field.kind

    @property
    def is_category(self) -> bool:
        return self.field.is_category

    @property
    def missing(self) -> np.ndarray:
        if self.is_category:
            return self.values == self.field.missing_code
        return np.isnan(self.values)

    def take(self, rows: np.ndarray | slice) -> "Column":
        return Column(
            self.field, self.values[rows], None if self.unparsed is None else self.unparsed[rows]
        )

    def followed_by(self, new_rows: "Column") -> "Column":
        """Return these rows and then new ones, which were read with this field or more levels."""
        unparsed = None
        if self.unparsed is not None or new_rows.unparsed is not None:
            unparsed = np.full(len(self.values) + len(new_rows.values), None)
            unparsed[: len(self.values)] = self.unparsed
            unparsed[len(self.values) :] = new_rows.unparsed
        return Column(new_rows.field, np.append(self.values, new_rows.values), unparsed)

    def with_field(self, **changes: Any) -> "Column":
        return replace(self, field=replace(self.field, **changes))


def combined_codes(keys: Sequence[np.ndarray]) -> np.ndarray:
    """Return a group number for each row, from 0. Rows share one if they agree in every key."""
    codes = pd.factorize(keys[0], use_na_sentinel=False)[0]
    for key in keys[1:]:
        more, distinct = pd.factorize(key, use_na_sentinel=False)
        codes = pd.factorize(codes * len(distinct) + more)[0]
    return codes


def context_codes(context: Sequence[Column]) -> np.ndarray | None:
    return combined_codes([column.values for column in context]) if context else None


def group_rows(codes: np.ndarray, count: int) -> list[np.ndarray]:
    """Return, for each code from 0 to `count - 1`, the positions of the rows that hold it."""
    order = np.argsort(codes, kind="stable")
    edges = np.searchsorted(codes[order], np.arange(count + 1, dtype=codes.dtype))
    return [order[edges[c] : edges[c + 1]] for c in range(count)]
