"""The rows that break the caller's own checks. Their texts are code, and only the caller's."""

import ast
import re
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._options.stated import Stated
from pandas_outlier._table.cells import read_column
from pandas_outlier._table.column import Column
from pandas_outlier._table.conversion import converted
from pandas_outlier._table.names import Names
from pandas_outlier._warnings import Notices

_QUOTED = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`((?:``|[^`])*)`""")
_ASKS_FOR_GAPS = ("isna", "notna", "isnull", "notnull")


class Broken(NamedTuple):
    name: str | None  # None for `unique`.
    text: str
    columns: list[int]  # Positions in the frame of those that it names.
    rows: np.ndarray


class Checker:
    """It sees numbers and dates as they were read. `read` has the columns that were, by label."""

    def __init__(self, frame: pd.DataFrame, read: Mapping[Hashable, Column]) -> None:
        self._frame, self._read, self._names = frame, read, Names(frame)
        self._values: dict[int, pd.Series] = {}

    def broken(self, stated: Stated) -> Iterator[Broken]:
        found = [self._evaluate(name, text) for name, text in stated.checks.items()]
        if columns := self._names.positions("unique", stated.unique):
            values = pd.DataFrame({j: self.values(j).array for j in columns})
            is_repeat = values.duplicated() & values.notna().all(axis=1)
            found.append(Broken(None, "", columns, np.flatnonzero(is_repeat)))
        return (each for each in found if len(each.rows))

    def values(self, j: int) -> pd.Series:
        if j not in self._values:
            label, series = self._names.labels[j], self._frame.iloc[:, j]
            if series.dtype.kind in "OU":
                column = self._read.get(label) or read_column(label, series, Notices())
                if column is not None and column.field.was_text:
                    series = converted(series, column.field)
            self._values[j] = series
        return self._values[j]

    def _evaluate(self, name: str, text: str) -> Broken:
        try:
            named = self._named(text)
            own = pd.DataFrame({self._names.labels[j]: self.values(j) for j in named}, copy=False)
            holds = own.eval(text, local_dict={}, global_dict={})
        except Exception as error:  # The text may raise anything.
            raise ValueError(f"The check {name!r} cannot be evaluated: {error}") from error
        if not named or not isinstance(holds, pd.Series) or holds.dtype.kind != "b":
            raise ValueError(
                f"The check {name!r} must name a column, and be true or false for each row. "
                "To compare two values, write ==."
            )
        rows = np.flatnonzero(~holds.to_numpy(bool, na_value=True))
        for j, asks_for_gaps in named.items():
            rows = rows if asks_for_gaps else rows[self.values(j).iloc[rows].notna().to_numpy()]
        return Broken(name, text, list(named), rows)

    def _named(self, text: str) -> dict[int, bool]:
        """The columns that a text names, in its order, each with whether it asks for its gaps."""
        labels: dict[str, str] = {}

        def as_a_name(found: re.Match[str]) -> str:
            if found[1] is None:
                return "''"
            labels[name := f"_column_{len(labels)}_"] = found[1].replace("``", "`")
            return name

        nodes = list(ast.walk(ast.parse(_QUOTED.sub(as_a_name, text), mode="eval")))
        asked = {
            n.value for n in nodes if isinstance(n, ast.Attribute) and n.attr in _ASKS_FOR_GAPS
        }
        named: dict[int, bool] = {}
        for node in sorted(
            (n for n in nodes if isinstance(n, ast.Name)), key=lambda n: n.col_offset
        ):
            if (label := labels.get(node.id, node.id)) in self._names:
                j = self._names.position("checks", label)
                named[j] = named.get(j, False) or node in asked
        return named
