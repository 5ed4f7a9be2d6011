"""A broken check of the caller's as an issue, with its reasons and its cells."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from pandas_outlier._render.reasons.keys import key_of
from pandas_outlier._render.report.facts import IssueFacts
from pandas_outlier._render.values import show_cell, show_column, show_label, show_list
from pandas_outlier._results.reasons.review import Reviewer
from pandas_outlier._results.reasons.tables import as_texts, column_labels, long_table
from pandas_outlier._results.report.cells import WrongCell
from pandas_outlier._table.stated import Broken, Checker


class BrokenCheck:
    """Without the rows that a review has accepted."""

    def __init__(
        self, frame: pd.DataFrame, broken: Broken, checker: Checker, reviewer: Reviewer
    ) -> None:
        self._frame, self.columns, self.is_unique = frame, broken.columns, broken.name is None
        self._labels = [frame.columns[j] for j in broken.columns]
        names = show_list([show_column(label) for label in self._labels])
        if broken.name is None:
            self.key = key_of("unique", names)
            self.title = f"{names} must be unique" + (" together" if broken.columns[1:] else "")
            ending = ", as in an earlier row, though that must be unique."
        else:
            self.key, self.title = (
                key_of("check", broken.name),
                f"the check {broken.name!r} is broken",
            )
            text = "" if broken.name == broken.text else f" ({broken.text})"
            ending = f", which breaks the check {broken.name!r}{text}."
        first, rows = checker.values(broken.columns[0]), broken.rows
        self._is_number = first.dtype.kind in "iuf"
        numbers = (
            first.iloc[rows].to_numpy(float, na_value=np.nan)
            if self._is_number
            else np.full(len(rows), np.nan)
        )
        sentences = np.array([opening + ending for opening in self._openings(rows)], dtype=object)
        # Only the number of a check on one column says how far it is broken.
        self._has_a_range = self._is_number and len(self.columns) == 1 and not self.is_unique
        sizes = numbers if self._has_a_range else np.full(len(rows), np.nan)
        is_kept = ~reviewer.accepts_breaches(self.key, sizes, first, sentences)
        self.rows, self._numbers, self._sentences = (
            rows[is_kept],
            numbers[is_kept],
            sentences[is_kept],
        )

    def _found(self, j: int, rows: np.ndarray) -> list[object]:
        return list(self._frame.iloc[:, j].array[rows])

    def _openings(self, rows: np.ndarray) -> Iterator[str]:
        cells = [
            [f"{show_column(label)} is {show_cell(value)}" for value in self._found(j, rows)]
            for j, label in zip(self.columns, self._labels, strict=True)
        ]
        return (show_list(list(own)) for own in zip(*cells, strict=True))

    def issue(self) -> IssueFacts:
        count, label = len(self.rows), show_label(self._frame.index[self.rows[0]])
        rows = "row" if count == 1 else f"{count:,} rows, such as row"
        example = show_list([*self._openings(self.rows[:1])])
        sizes = self._numbers if self._has_a_range else np.array([math.nan])
        return IssueFacts(
            key=self.key,
            column=self._labels[0],
            cause="check",
            severity="error",
            positions=self.rows.tolist(),
            low=float(np.fmin.reduce(sizes)),
            high=float(np.fmax.reduce(sizes)),
            evidence=math.inf,  # No chance is involved.
            title=self.title,
            text=f"{self.title}: {rows} {label}, where {example}.",
            shown=self.columns,
        )

    def cells(self) -> Iterator[WrongCell]:
        for j in self.columns:
            lines = zip(self.rows.tolist(), self._found(j, self.rows), self._sentences, strict=True)
            for row, found, reason in lines:
                yield WrongCell(row, j, found, cause="check", key=self.key, reason=reason)

    def reasons(self) -> pd.DataFrame:
        """Indexed by position. The evidence is infinite, since no chance is involved."""
        count, empty = len(self.rows), long_table([], pd.Index([]), "row", 1)
        levels = [
            None if self._is_number else show_cell(v)
            for v in self._found(self.columns[0], self.rows)
        ]
        table = empty.reindex(range(count)).assign(
            rank=1,
            column=column_labels([self._labels[0]] * count),
            value=self._numbers,
            level=as_texts(levels),
            n_alike=count - 1,
            kind=as_texts(["relation"] * count),
            evidence=math.inf,
            clear=True,
            reason=as_texts(self._sentences.tolist()),
        )
        return table.set_axis(self.rows)
