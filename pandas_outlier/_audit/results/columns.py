"""Say how each column of a frame was read, and report those that are held as text."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._audit.issues.keys import key_of
from pandas_outlier._audit.views.data import FixData, IssueData
from pandas_outlier._common.warnings import Notices
from pandas_outlier._display.values import as_pandas, show_column, show_count
from pandas_outlier._engine.views.tables import as_texts, column_labels
from pandas_outlier._table.cells import read_column
from pandas_outlier._table.column import Column
from pandas_outlier._table.conversion import converted
from pandas_outlier._table.identifiers import holds_identifiers
from pandas_outlier._table.table import is_identifier


@dataclass(frozen=True, eq=False)
class Readings:
    """A frame, and the way in which the report read each of its columns."""

    frame: pd.DataFrame
    read: Mapping[Hashable, Column]  # The columns that were read, in the frame's rows only.
    identifiers: Collection[Hashable]
    unexamined: Collection[Hashable]
    ignored: Collection[Hashable]

    def held_as_text(self) -> Iterator[tuple[int, Column, IssueData, FixData]]:
        """Yield each column of numbers or dates that is held as text.

        It comes with its position in the frame, an issue that says so, and a fix that converts it.
        """
        for j, label in enumerate(self.frame.columns):
            column, series = self.read.get(label), self.frame.iloc[:, j]
            if (
                column is None
                or label in self.identifiers
                or not (text_format := column.field.text_format)
            ):
                continue
            rows = np.flatnonzero(~column.missing)
            if not len(rows) or not isinstance(found := series.iloc[rows[0]], str):
                continue
            title = f"{show_column(label)} is held as text"
            text = f"{title}; it is read as {text_format.words}."
            issue = IssueData(
                key=key_of(label, "held as text"),
                column=label,
                cause="text",
                severity="tidy",
                positions=[],
                evidence=math.inf,  # No chance is involved.
                title=title,
                text=text,
            )
            fix = FixData(
                key=key_of(label, "convert"),
                column=label,
                cause="text",
                cells=int(series.notna().sum()),
                fix=_conversion(column),
                found=found,
                suggested=converted(series.iloc[rows[:1]], column.field).iloc[0],
                witness=None,
            )
            yield j, column, issue, fix

    def table(self, issues: Sequence[IssueData]) -> pd.DataFrame:
        """Return `Report.columns`: a line for each column of the frame."""
        labels, counts = list(self.frame.columns), Counter(issue.column for issue in issues)
        kinds, missing, distinct, low, high, notes = zip(
            *map(self._line, range(len(labels))), strict=True
        )
        data = {
            "column": column_labels(labels),
            "read_as": as_texts(kinds),
            "examined": np.array([label not in self.unexamined for label in labels]),
            "missing": np.array(missing, dtype=np.int64),
            "distinct": np.array(distinct, dtype=np.int64),
            "low": pd.Series(low, dtype=object),
            "high": pd.Series(high, dtype=object),
            "issues": np.array([counts[label] for label in labels], dtype=np.int64),
            "note": as_texts(notes),
        }
        return pd.DataFrame(data)

    def _line(self, j: int) -> tuple[str, int, int, Any, Any, str | None]:
        """Return a column's kind, its missing and distinct cells, its low and high, and a note."""
        label, series = self.frame.columns[j], self.frame.iloc[:, j]
        column = None if label in self.unexamined else self.read.get(label)
        column = column or read_column(label, series, Notices())
        note = self._note(label, column)
        if column is None:
            distinct = series.dropna().map(str).nunique()
            return "text", int(series.isna().sum()), distinct, None, None, note
        values, low, high = column.values[~column.missing], None, None
        if len(values) and not column.is_category:
            low, high = as_pandas(column.field, np.array([values.min(), values.max()]))
        missing, distinct = len(column.values) - len(values), len(pd.unique(values))
        return self._kind(label, column), missing, distinct, low, high, note

    def _kind(self, label: Hashable, column: Column) -> str:
        """Return the `read_as` of a column. An identifier is shown as a "code"."""
        if label in self.identifiers:
            return "code"
        if label in self.unexamined and column.is_category and is_identifier(column):
            return "code" if holds_identifiers(column) else "text"
        return column.kind

    def _note(self, label: Hashable, column: Column | None) -> str | None:
        """Return why a column was not examined, or how its text was read, in words for anyone."""
        if label in self.unexamined:
            if label in self.ignored:
                return "It was not among the columns to examine."
            if column is None:
                return "Its cells cannot safely be read as numbers, dates or categories."
            if is_identifier(column):
                return "Nearly every cell differs, as in names or free text."
            is_constant = len(pd.unique(column.values)) < 2
            return "It is constant, or wholly missing." if is_constant else "The baseline lacks it."
        if label in self.identifiers:
            return "It is an identifier, so it is only checked for its format and for repeats."
        text_format = column and column.field.text_format
        return f"Held as text, and read as {text_format.words}." if text_format else None


def _conversion(column: Column) -> str:
    """Return the conversion of a column in words, with whatever it loses."""
    words = f"convert to {column.kind}s"
    if column.unparsed is not None and (unparsed := int(np.count_nonzero(column.unparsed))):
        words += f", which leaves {show_count(unparsed, 'unreadable cell')} missing unless fixed"
    if getattr(column.field.text_format, "has_limits", False):
        words += ", and reads a limit such as <0.5 as 0.5"
    return words
