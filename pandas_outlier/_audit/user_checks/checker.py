"""Find the rows that violate the caller's `checks=` and `unique=`.

A check runs as code, as in `DataFrame.query`. Its text only ever comes from the caller, never from
a table or a saved file.
"""

from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._audit.user_checks.evaluation import CONSTANTS, Evaluator, parse_check
from pandas_outlier._audit.user_checks.integers import widened
from pandas_outlier._audit.user_checks.operands import Operand
from pandas_outlier._audit.user_checks.options import UserChecks
from pandas_outlier._table.cells import plain
from pandas_outlier._table.column import Column
from pandas_outlier._table.names import Names


class Broken(NamedTuple):
    """A check that some rows violate, or, if `rows` is empty, one that could judge no row."""

    name: str | None  # None for `unique`.
    text: str
    columns: list[int]  # The positions in the frame of the columns that it names.
    rows: np.ndarray  # The positions of the rows that violate it.


class Checker:
    """Applies checks to the user's own frame.

    `read` has the columns that the report has read, by label. Only their formats are used, where
    a check compares text with numbers or dates.
    """

    def __init__(self, frame: pd.DataFrame, read: Mapping[Hashable, Column]) -> None:
        self._frame, self._read, self._names = frame, read, Names(frame)
        self._columns: dict[int, Operand] = {}

    def broken(self, user_checks: UserChecks) -> Iterator[Broken]:
        """Yield the checks that are violated or that judged no row, with `unique` last."""
        outcomes: list[tuple[str | None, str, list[int], Operand]] = [
            (name, text, *self._check(name, text)) for name, text in user_checks.checks.items()
        ]
        if key := self._names.positions("unique", user_checks.unique):
            outcomes.append((None, "", key, self._is_first_of_its_key(key)))
        for name, text, columns, holds in outcomes:
            rows = np.flatnonzero(holds.is_false)
            if len(rows) or np.all(holds.unknown):
                yield Broken(name, text, columns, rows)

    def numbers(self, j: int) -> np.ndarray | None:
        """Return a column as floats if it holds numbers, even as text, or else None."""
        column = self._column(j)
        if column.text is not None and column.text.kind == "number":
            column = Operand(column.text.read("number"))
        return column.value.to_numpy(float, na_value=np.nan) if column.kind == "number" else None

    def _is_first_of_its_key(self, key: list[int]) -> Operand:
        """Return whether each row is the first with its cells. A missing cell repeats nothing."""
        cells = pd.DataFrame({j: self._frame.iloc[:, j].array for j in key})
        return Operand(~cells.duplicated(), cells.isna().to_numpy(bool).any(axis=1))

    def _check(self, name: str, text: str) -> tuple[list[int], Operand]:
        """Return the positions of the columns that a check names, and where it holds."""
        try:
            tree, names = parse_check(text)
            with np.errstate(all="ignore"):
                holds = Evaluator(self._lookup).evaluate(tree)
        except Warning:  # The caller has turned warnings into errors.
            raise
        except Exception as error:  # The text may raise anything.
            raise ValueError(f"The check {name!r} cannot be evaluated: {error}") from error
        columns = self._names.positions("checks", [own for own in names if own in self._names])
        is_by_row = isinstance(holds.value, pd.Series) and len(holds.value) == len(self._frame)
        if not (columns and is_by_row and holds.is_boolean):
            raise ValueError(
                f"The check {name!r} must name a column, and be true or false for each row. "
                "To compare two values, write ==."
            )
        return columns, holds

    def _lookup(self, name: str) -> Operand:
        """Return what a name means to `DataFrame.eval`: a column, the index or a constant."""
        index = self._frame.index
        if name in self._names:
            return self._column(self._names.position("checks", name))
        if name == "index" or name in index.names:
            level = index.get_level_values(name) if name in index.names else index
            return Operand.of(level.to_series(index))
        if name in CONSTANTS:
            return Operand(CONSTANTS[name])
        raise NameError(f"there is no column {name!r}")

    def _column(self, j: int) -> Operand:
        """Return a column of the frame as an operand, in a plain dtype with wide integers."""
        if j not in self._columns:
            series, read = self._frame.iloc[:, j], self._read.get(self._names.labels[j])
            if isinstance(series.dtype, pd.SparseDtype | pd.ArrowDtype):
                series = pd.Series(plain(series).array, series.index, name=series.name)
            if series.dtype.kind in "iu":
                series = widened(series)
            self._columns[j] = Operand.of(series, field=read.field if read else None)
        return self._columns[j]
