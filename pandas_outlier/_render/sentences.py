"""A comparison as a sentence that can be pasted into a message."""

import math

from pandas_outlier._reasons.comparison import Cell, Comparison, Condition
from pandas_outlier._render.values import show_column, show_count, show_list, show_value

NO_REASON = "Nothing clearly sets this row apart from the normal rows."


def sentence(facts: Comparison) -> str:
    target = facts.target
    opening = f"{show_column(target.column.label)} is {_show(target)}"
    given = show_list([_condition(condition) for condition in facts.conditions])
    which = f" with {given}" if given else ""
    rows, n = f"normal rows{which}", f"(n={facts.peers:,})"
    if facts.pattern == "no peers":
        lacking = "" if target.column.is_category or math.isnan(target.value) else " have a value"
        return f"{opening}; no {rows}{lacking} to compare it with."
    if facts.pattern == "outside":
        return f"{opening}; {rows} have {_span(target, facts.low, facts.high)} {n}."
    if facts.pattern == "tail":
        side = 0 if target.value <= (facts.low + facts.high) / 2 else 1
        word = {"date": ("early", "late"), "duration": ("short", "long")}.get(
            target.column.kind, ("low", "high")
        )[side]
        return (
            f"{opening}; at least 90% of {rows} have {_span(target, facts.low, facts.high)} {n}, "
            f"and only {facts.count:,} of them {'is' if facts.count == 1 else 'are'} this {word}."
        )
    few = _few(facts.count, facts.peers, which)
    if facts.pattern == "gap":
        low, high = _show(target, facts.low), _show(target, facts.high)
        return f"{opening}; {few} a value between {low} and {high}."
    text = f"{opening}; {few} {'it missing' if _is_missing(target, target.value) else 'that value'}"
    if target.column.is_category and facts.low != target.value:
        share = "all" if facts.usual == facts.peers else f"{facts.usual:,}"
        usual = _show(target, facts.low)
        verb = "has" if share == "1" else "have"
        text += f" ({share} {verb} {'it missing' if _is_missing(target, facts.low) else usual})"
    return text + "."


def _few(count: int, peers: int, which: str) -> str:
    some = "none" if not count else f"only {count:,}" if count <= peers / 10 else f"{count:,}"
    return (
        f"{some} of the {show_count(peers, 'normal row')}{which} {'has' if count < 2 else 'have'}"
    )


def _condition(condition: Condition) -> str:
    cell, name = condition.cell, show_column(condition.cell.column.label)
    if condition.low is None or condition.high is None:
        return f"{name} {'' if _is_missing(cell, cell.value) else '= '}{_show(cell)}"
    return f"{name} near {_show(cell)} ({_span(cell, condition.low, condition.high)})"


def _is_missing(cell: Cell, value: float) -> bool:
    return (
        cell.column.field.levels[int(value)] is None
        if cell.column.is_category
        else math.isnan(value)
    )


def _span(cell: Cell, low: float, high: float) -> str:
    return _show(cell, low) if low == high else f"{_show(cell, low)} to {_show(cell, high)}"


def _show(cell: Cell, value: float | None = None) -> str:
    return show_value(cell.column.field, cell.value if value is None else value, cell.decimals)
