"""A cell against comparable rows, in words."""

from dataclasses import replace
from functools import lru_cache

from pandas_outlier._display.values import quote_value, show_column, show_count, show_list
from pandas_outlier._engine.findings.comparison import Cell, Comparison, Condition
from pandas_outlier._table.digits import rounded
from pandas_outlier._table.field import Field

_FEW = 0.1  # "Only" so many: up to this share of the peers.


def sentence(facts: Comparison, noun: str = "normal row", cause: str | None = None) -> str:
    """Return a comparison as a sentence. A `cause` has its own count of the rows that share it."""
    which = f" with {conditions_text(facts.conditions)}" if facts.conditions else ""
    opening = statement(facts.target) + (cause or "")
    if cause is not None:
        facts = facts._replace(flagged=0)
    elif facts.is_mostly_copies:
        others = "other comparable row" if facts.conditions else "other row"
        opening += f", as in {show_count(facts.copies, others)}"
    return _compared(facts, opening, noun, which, cause is not None)


def _compared(facts: Comparison, opening: str, noun: str, which: str, has_cause: bool) -> str:
    """Return the `opening`, followed by what the comparable rows have."""
    target = facts.target
    if facts.form == "no peers":
        other, lacking = (
            "other " if facts.is_peer else "",
            "" if target.is_level else " have a value",
        )
        return f"{opening}; no {other}{noun}s{which}{lacking} to compare it with."
    if facts.form in ("outside", "tail", "rank"):
        return f"{opening}; {_far_out(facts, noun, which, has_cause)}."
    peers = f"the {show_count(facts.peers, noun)}{which}"
    if facts.form == "most":
        span = _span(target, facts.low, facts.high)
        return f"{opening}; {facts.usual:,} of {peers} {_has(facts.usual)} {span}."
    if facts.form == "filled":
        return f"{opening}; {facts.usual:,} of {peers} {_has(facts.usual)} it missing."
    if facts.form == "gap":
        low, high = _show(target, facts.low), _show(target, facts.high)
        also = _flagged_too(facts, "there")
        return f"{opening}; {_few(facts, peers)} a value between {low} and {high}{also}."
    return f"{opening}{_share(facts, peers)}."


def _far_out(facts: Comparison, noun: str, which: str, has_cause: bool) -> str:
    """Return the range or median of the comparable rows, and how many are as far out."""
    span, n = _span(facts.target, facts.low, facts.high), f"(n={facts.peers:,})"
    this_far = f"this {facts.target.side(facts.is_high)}"
    also, is_counted = _flagged_too(facts, this_far), facts.is_mostly_copies or has_cause
    if facts.form == "outside":
        among = f"of the {show_count(facts.peers, noun)}{which}, all others have {span}"
        return among if facts.is_peer else f"{noun}s{which} have {span} {n}{also}"
    others = f"{facts.as_far:,} of them {_are(facts.as_far)}"
    if facts.is_peer:
        others = f"{show_count(facts.as_far, 'other')} {_are(facts.as_far)}"
    if facts.form == "rank":
        median = _show(replace(facts.target, decimals=facts.target.decimals + 1), facts.center)
        typical = f"{noun}s{which} have a median of {median} {n}"
        return typical if is_counted else f"{typical}, and {others} {this_far}{also}"
    bulk = f"at least 90% of {noun}s{which} have {span} {n}"
    others = f"only {others}" if facts.as_far else "no other is"
    return bulk if is_counted else f"{bulk}, and {others} {this_far}{also}"


def _share(facts: Comparison, peers: str) -> str:
    target, commonest = facts.target, _commonest(facts)
    # That the normal rows lack a value says nothing if all rows that have it were flagged.
    if facts.flagged and not facts.as_far:
        who = "both" if facts.flagged == 1 else "all"
        others = "all have a value" if target.is_missing else "all have other values"
        return f" ({who} flagged); of {peers}, {commonest or others}"
    if facts.is_peer and facts.copies:
        return f"; of {peers}, {commonest}" if commonest else f" among {peers}"
    text = f"; {_few(facts, peers)} {'it missing' if target.is_missing else 'that value'}"
    return f"{text} ({commonest})" if commonest else text


def _commonest(facts: Comparison) -> str:
    """Return how many rows have the commonest category, unless the row has it itself."""
    usual = facts.target.at(facts.center)
    if not usual.field.is_category or usual.value == facts.target.value:
        return ""
    level = "it missing" if usual.is_missing else _show(usual)
    if facts.usual == facts.peers - facts.is_peer:
        return f"{'all others' if facts.is_peer else 'all'} have {level}"
    return f"{facts.usual:,} {_has(facts.usual)} {level}"


def _flagged_too(facts: Comparison, where: str) -> str:
    if not facts.flagged or facts.is_mostly_copies:
        return ""
    return f"; {show_count(facts.flagged, 'other flagged row')} {_are(facts.flagged)} {where} too"


def _few(facts: Comparison, peers: str) -> str:
    count = facts.as_far
    if facts.is_peer:
        some = show_count(count, "other") if count else "no other"
    else:
        some = f"{count:,}" if count else "none"
    only = "only " if 0 < count <= _FEW * facts.peers else ""
    return f"{only}{some} of {peers} {_has(max(count, 1))}"


def conditions_text(conditions: tuple[Condition, ...]) -> str:
    return show_list([condition_text(condition) for condition in conditions])


def condition_text(condition: Condition) -> str:
    """Return what the comparable rows share, such as "km near 3 (1.9 to 4.1)"."""
    cell, name = condition.cell, show_column(condition.cell.field.label)
    if condition.low is None or condition.high is None:
        return f"{name} {'' if cell.is_missing else '= '}{_show(cell)}"
    span = _span(cell, condition.low, condition.high)
    if condition.form == "near":
        return f"{name} near {_show(cell)} ({span})"
    if condition.form == "present":
        return f"{name} present"
    if condition.form == "class" or rounded(condition.mark, cell.decimals) != condition.mark:
        return f"{name} from {span}"
    return f"{name} {condition.form} {_show(cell, condition.mark)}"


def _has(count: int) -> str:
    return "has" if count == 1 else "have"


def _are(count: int) -> str:
    return "is" if count == 1 else "are"


def statement(cell: Cell) -> str:
    return f"{show_column(cell.field.label)} is {_show(cell)}"


def _span(cell: Cell, low: float, high: float) -> str:
    return _range(cell.field, low, high, cell.decimals)


@lru_cache(maxsize=32)  # The rows of a systematic error share their range.
def _range(field: Field, low: float, high: float, decimals: int) -> str:
    ends = (low,) if low == high else (low, high)
    return " to ".join(quote_value(field, end, decimals) for end in ends)


def _show(cell: Cell, value: float | None = None) -> str:
    return quote_value(cell.field, cell.value if value is None else value, cell.decimals)
