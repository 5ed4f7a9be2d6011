"""Say how each column of a frame was read, and report those that are held as text."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pandas_outlier._audit.issues.keys import key_of
from pandas_outlier._audit.views.data import ColumnData, FixData, IssueData
from pandas_outlier._common.warnings import Notices
from pandas_outlier._display.values import as_pandas, show_column, show_count
from pandas_outlier._table.cells import read_column
from pandas_outlier._table.column import Column
from pandas_outlier._table.conversion import converted
from pandas_outlier._table.identifiers import looks_like_identifiers
from pandas_outlier._table.table import is_identifier


@dataclass(frozen=True, eq=False)
class Readings:
    """A frame, and the way in which the report read each of its columns."""

    frame: pd.DataFrame
    read: Mapping[Hashable, Column]  # The columns that were read, in the frame's rows only.
    identifiers: Collection[Hashable]
    unexamined: Collection[Hashable]
    ignored: Collection[Hashable]

    def held_as_text(self) -> Iterator[tuple[Column, IssueData, FixData]]:
        """Yield each column of numbers or dates that is held as text.

        It comes with an issue that says so, and a fix that converts it.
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
                converts=(j, column.field),
            )
            yield column, issue, fix

    def line(self, j: int, issues: Counter[Hashable]) -> ColumnData:
        """Return the line of `Report.columns` for the column at this position.

        `issues` counts the issues of each column, by its label.
        """
        label, series = self.frame.columns[j], self.frame.iloc[:, j]
        examined, low, high = label not in self.unexamined, None, None
        column = (examined and self.read.get(label)) or read_column(label, series, Notices())
        if column is None:
            kind, values = "text", series.dropna().map(str).to_numpy()
        else:
            kind, values = self._kind(label, column), column.values[~column.missing]
            if len(values) and not column.is_category:
                low, high = as_pandas(column.field, np.array([values.min(), values.max()]))
        return ColumnData(
            column=label,
            read_as=kind,
            examined=examined,
            missing=len(series) - len(values),
            distinct=len(pd.unique(values)),
            low=low,
            high=high,
            issues=issues[label],
            note=self._note(label, column),
        )

    def _kind(self, label: Hashable, column: Column) -> str:
        """Return the `read_as` of a column. An identifier is shown as a "code"."""
        if label in self.identifiers:
            return "code"
        if label in self.unexamined and column.is_category and is_identifier(column):
            return "code" if looks_like_identifiers(column) else "text"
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
        if label not in self.read:
            return "It says which rows are flagged."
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
