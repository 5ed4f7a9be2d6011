"""Describe a baseline in words: its columns, and the laws that it learnt."""

from collections.abc import Iterable, Iterator

from pandas_outlier._common.statistics import present
from pandas_outlier._display.values import show_column, show_count, show_value
from pandas_outlier._engine.case import Rows
from pandas_outlier._engine.protocol import Check
from pandas_outlier._table.column import Column
from pandas_outlier._table.digits import recorded_decimals


def column_text(column: Column) -> str:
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


def law_texts(checks: Iterable[Check], rows: Rows) -> Iterator[str]:
    """Yield each law once, with how often it holds."""
    names, told = [show_column(column.label) for column in rows.columns], set[str]()
    for check in checks:
        if (law := check.law(names)) and law.statement not in told:
            told.add(law.statement)
            yield f"{law.statement}, {law.support}."
