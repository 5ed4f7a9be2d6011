"""Put the comparison of a cell with its peers into words."""

from dataclasses import replace

from pandas_outlier._display.values import quote_value, show_column, show_count, show_list
from pandas_outlier._engine.findings.comparison import Cell, Comparison, Condition
from pandas_outlier._table.digits import rounded

# A count is introduced by "only" up to this share of the peers.
_FEW = 0.1


def sentence(comparison: Comparison, noun: str = "normal row", cause: str = "") -> str:
    """Return a comparison as a sentence: the cell's value, and then what its peers have.

    `cause` is a clause that follows the value. It has its own count of the rows that share it.
    """
    target = comparison.target
    opening = statement(comparison.target) + cause
    which = f" with {conditions_text(comparison.conditions)}" if comparison.conditions else ""
    if cause:
        comparison = comparison._replace(flagged=0)
    elif comparison.is_mostly_copies:
        others = "other comparable row" if comparison.conditions else "other row"
        opening += f", as in {show_count(comparison.copies, others)}"
    peers = f"the {show_count(comparison.peers, noun)}{which}"
    match comparison.form:
        case "no peers":
            other = "other " if comparison.is_peer else ""
            lacking = "" if target.is_level else " have a value"
            return f"{opening}; no {other}{noun}s{which}{lacking} to compare it with."
        case "most" | "filled":
            usual = _span(target, comparison) if comparison.form == "most" else "it missing"
            return f"{opening}; {comparison.usual:,} of {peers} {_has(comparison.usual)} {usual}."
        case "gap":
            low = _show(target, comparison.low)
            high = _show(target, comparison.high)
            also = _flagged_too(comparison, "there")
            return f"{opening}; {_few(comparison, peers)} a value between {low} and {high}{also}."
        case "share":
            return f"{opening}{_share(comparison, peers)}."
    return f"{opening}; {_far_out(comparison, noun, which, bool(cause))}."


def _far_out(comparison: Comparison, noun: str, which: str, has_cause: bool) -> str:
    """Return the range or median of the comparable rows, and how many are as far out."""
    span = _span(comparison.target, comparison)
    n = f"(n={comparison.peers:,})"
    this_far = f"this {comparison.target.side(comparison.is_high)}"
    also = _flagged_too(comparison, this_far)
    is_counted = comparison.is_mostly_copies or has_cause
    if comparison.form == "outside":
        among = f"of the {show_count(comparison.peers, noun)}{which}, all others have {span}"
        return among if comparison.is_peer else f"{noun}s{which} have {span} {n}{also}"
    others = f"{comparison.as_far:,} of the {comparison.peers:,} {_are(comparison.as_far)}"
    if comparison.is_peer:
        others = f"{show_count(comparison.as_far, 'other')} {_are(comparison.as_far)}"
    if comparison.form == "rank":
        median = _show(
            replace(comparison.target, decimals=comparison.target.decimals + 1), comparison.center
        )
        typical = f"{noun}s{which} have a median of {median} {n}"
        return typical if is_counted else f"{typical}, and {others} {this_far}{also}"
    bulk = f"at least 90% of {noun}s{which} have {span} {n}"
    others = f"only {others}" if comparison.as_far else "no other is"
    return bulk if is_counted else f"{bulk}, and {others} {this_far}{also}"


def _share(comparison: Comparison, peers: str) -> str:
    """Return the end of a sentence that says how rare a level is among the peers."""
    target = comparison.target
    commonest = _commonest(comparison)
    # That the normal rows lack a value says nothing if all rows that have it were flagged.
    if comparison.flagged and not comparison.as_far:
        who = "both" if comparison.flagged == 1 else "all"
        others = "all have a value" if target.is_missing else "all have other values"
        return f" ({who} flagged); of {peers}, {commonest or others}"
    if comparison.is_peer and comparison.copies:
        return f"; of {peers}, {commonest}" if commonest else f" among {peers}"
    text = f"; {_few(comparison, peers)} {'it missing' if target.is_missing else 'that value'}"
    return f"{text} ({commonest})" if commonest else text


def _commonest(comparison: Comparison) -> str:
    """Return how many rows have the commonest category, unless the row has it itself."""
    usual = comparison.target.at(comparison.center)
    if not usual.field.is_category or usual.value == comparison.target.value:
        return ""
    level = "it missing" if usual.is_missing else _show(usual)
    if comparison.usual == comparison.peers - comparison.is_peer:
        return f"{'all others' if comparison.is_peer else 'all'} have {level}"
    return f"{comparison.usual:,} {_has(comparison.usual)} {level}"


def _flagged_too(comparison: Comparison, where: str) -> str:
    """Return a clause on the other flagged rows that are as far out, if they are worth one."""
    if not comparison.flagged or comparison.is_mostly_copies:
        return ""
    others = show_count(comparison.flagged, "other flagged row")
    return f"; {others} {_are(comparison.flagged)} {where} too"


def _few(comparison: Comparison, peers: str) -> str:
    """Return how many other peers have the cell's level, or lie in its gap.

    An example is "only 2 of the 80 rows have", where `peers` is the text "the 80 rows".
    """
    count = comparison.as_far
    if comparison.is_peer:
        some = show_count(count, "other") if count else "no other"
    else:
        some = f"{count:,}" if count else "none"
    only = "only " if 0 < count <= _FEW * comparison.peers else ""
    return f"{only}{some} of {peers} {_has(max(count, 1))}"


def conditions_text(conditions: tuple[Condition, ...]) -> str:
    return show_list([condition_text(condition) for condition in conditions])


def condition_text(condition: Condition) -> str:
    """Return what the comparable rows share, such as "km near 3 (1.9 to 4.1)"."""
    cell = condition.cell
    name = show_column(condition.cell.field.label)
    if condition.low is None:
        return f"{name} {'' if cell.is_missing else '= '}{_show(cell)}"
    span = _span(cell, condition)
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
    """Return a cell with its column's name, as in "x is 3"."""
    return f"{show_column(cell.field.label)} is {_show(cell)}"


def _span(cell: Cell, bounds: Comparison | Condition) -> str:
    """Return a range as "3 to 5", or as one value if both ends are the same."""
    return " to ".join(_show(cell, end) for end in dict.fromkeys([bounds.low, bounds.high]))


def _show(cell: Cell, value: float | None = None) -> str:
    return quote_value(cell.field, cell.value if value is None else value, cell.decimals)
