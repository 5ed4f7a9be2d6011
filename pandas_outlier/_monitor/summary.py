"""Describe a baseline in words: its columns, the laws that it learnt, and what its file holds."""

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import present
from pandas_outlier._display.description import Section
from pandas_outlier._display.values import show_column, show_count, show_list, show_value
from pandas_outlier._engine.case import Rows
from pandas_outlier._monitor.history import History
from pandas_outlier._table.column import Column
from pandas_outlier._table.digits import recorded_decimals
from pandas_outlier._table.personal import holds_identifiers


@np.errstate(all="ignore")
def summary_sections(history: History, held_out_flags: np.ndarray, run: Run) -> list[Section]:
    """Return the sections of `Baseline.summary`. A law that several contexts have is told once."""
    rows, flags = history.rows, present(held_out_flags)
    names, laws = [show_column(column.label) for column in rows.columns], dict[str, str]()
    for part in history.engine.parts(history.engine.case, np.arange(len(rows)), run):
        for check in part.checklist.checks:
            if law := check.law(names):
                laws.setdefault(law.statement, f"{law.statement}, {law.support}.")
    wrong = f"{int(flags.sum()):,} of {show_count(len(flags), 'row')} looked wrong"
    return [
        Section("Columns", list(map(_column_text, rows.features + rows.keys))),
        Section("Laws", list(laws.values()) or ["None was found."]),
        Section("Held-out rows of the history", [f"{wrong} to a baseline of the other rows."]),
        Section("A saved file holds", _file_lines(rows)),
    ]


def _column_text(column: Column) -> str:
    """Return a column's range or its number of levels, and how often it is missing."""
    field, n_missing = column.field, int(column.missing.sum())
    text = "no values"
    if column.is_category:
        text = show_count(sum(level is not None for level in field.level_texts), "level")
    elif len(values := present(column.values)):
        low, high = float(values.min()), float(values.max())
        decimals = recorded_decimals(field, values, high / 2 - low / 2 or 1.0)
        text = f"{show_value(field, low, decimals)} to {show_value(field, high, decimals)}"
    missing = f", missing in {show_count(n_missing, 'row')}" if n_missing else ""
    return f"{show_column(column.label)}: {text}{missing}."


def _file_lines(rows: Rows) -> list[str]:
    """Return sentences that say which columns a saved file would hold, and in what form."""
    private = [column for column in rows.features + rows.context if holds_identifiers(column)]
    clear, hidden = (
        show_list([show_column(column.label) for column in columns])
        for columns in (
            [column for column in rows.features + rows.keys if column not in private],
            [*private, *rows.identifiers],
        )
    )
    lines = [f"The real values of {show_count(len(rows), 'row')} in {clear}."] if clear else []
    if hidden:
        lines.append(
            f"For {hidden}, only each value's format, such as AA-999. "
            "With secret=, also a keyed digest that recognizes the value in new rows."
        )
    lines.append("The names of all columns.")
    return [*lines, "For each row, which part of the history it is in and whether it looked wrong."]
