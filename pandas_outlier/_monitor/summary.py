"""A baseline in words: its columns, and the laws that it learnt."""

from collections.abc import Iterable, Iterator

from pandas_outlier._common.statistics import present
from pandas_outlier._display.values import show_column, show_count, show_list, show_value
from pandas_outlier._engine.case import Rows
from pandas_outlier._engine.checks.exact import ExactCheck
from pandas_outlier._engine.checks.forms import FormCheck
from pandas_outlier._engine.checks.formulas import FormulaCheck
from pandas_outlier._engine.checks.keys import KeyCheck
from pandas_outlier._engine.checks.mappings import MappingCheck
from pandas_outlier._engine.checks.order import OrderCheck
from pandas_outlier._engine.checks.totals import TotalCheck
from pandas_outlier._engine.protocol import Check
from pandas_outlier._table.column import Column
from pandas_outlier._table.digits import recorded_decimals


def column_text(column: Column) -> str:
    """Return a column's range or its number of levels, and how often it is missing."""
    field, gaps = column.field, int(column.missing.sum())
    text = "no values"
    if column.is_category:
        text = show_count(sum(level is not None for level in field.level_texts), "level")
    elif len(values := present(column.values)):
        low, high = float(values.min()), float(values.max())
        decimals = recorded_decimals(field, values, high / 2 - low / 2 or 1.0)
        text = f"{show_value(field, low, decimals)} to {show_value(field, high, decimals)}"
    missing = f", missing in {show_count(gaps, 'row')}" if gaps else ""
    return f"{show_column(column.label)}: {text}{missing}."


def law_texts(checks: Iterable[Check], rows: Rows) -> Iterator[str]:
    """Yield each law once, with how often it holds."""
    names, told = [show_column(column.label) for column in rows.columns], set[str]()
    for check in checks:
        if isinstance(check, ExactCheck) and (law := _law(check, names)) and law not in told:
            told.add(law)
            unit = "steps" if isinstance(check, TotalCheck) else "rows"
            yield f"{law}, in {check.judged - check.broken:,} of {check.judged:,} {unit}."


def _law(check: ExactCheck, names: list[str]) -> str | None:
    """Return the law that a check stands for, or None for a check such as that of spelling."""
    name = names[check.target]
    match check:
        case FormulaCheck():
            result = next(iter(check.equation.powers))
            side = check.side_of(result).format(**{f"c{j}": own for j, own in enumerate(names)})
            return f"{names[result]} is {side}"
        case MappingCheck():
            return f"{name} follows from {show_list([names[j] for j in check.by])}"
        case OrderCheck():
            high, low = (name, names[check.given[0]])[:: check.sign]
            return f"{low} <= {high}"
        case KeyCheck():
            return f"{name} is unique"
        case FormCheck():
            return f"{name} has the form of {check.example!r}"
        case TotalCheck():
            return f"{name} never falls"
    return None
