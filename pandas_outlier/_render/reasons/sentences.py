"""A reason as a sentence that can be pasted into a message."""

import math
from collections.abc import Mapping
from dataclasses import replace

from pandas_outlier._reasons.facts.comparison import (
    Breach,
    Cell,
    Comparison,
    Estimate,
    Likeness,
    Part,
    Stretch,
)
from pandas_outlier._reasons.facts.reason import Diagnosis, Reason
from pandas_outlier._render.values import show_column, show_count, show_list, show_share, show_value
from pandas_outlier._table.digits import rounded
from pandas_outlier._table.field import YEAR, Field

NO_REASON = "Nothing clearly sets this row apart from the normal rows."
_WEAK = "This is weak evidence."
_NAMED_COLUMNS, _LONGEST_QUOTE = 3, 300


def reason_sentence(reason: Reason, noun: str) -> str:
    """`noun` is what the reference rows are called: "normal row", say."""
    text = _whole_reason(reason, noun)
    return text if reason.is_clear else f"{text} {_WEAK}"


def verdict(reason: Reason, noun: str) -> str:
    """For a table that has no column to say that a reason is weak."""
    text = _whole_reason(reason, noun)
    return text if reason.is_clear else f"{NO_REASON} Most unusual, but weak: {text}"


def _whole_reason(reason: Reason, noun: str) -> str:
    facts = reason.facts
    cause = "" if reason.diagnosis is None else _cause(reason.diagnosis, facts.target)
    if isinstance(facts, Comparison):
        text = sentence(facts, noun, cause)
    elif isinstance(facts, Breach):
        text = filled_in(facts.words, facts, noun, cause)
    else:
        text = _estimate(facts, cause) if isinstance(facts, Estimate) else _stretch(facts)
    if reason.diagnosis is not None and reason.diagnosis.slip.cause == "filler":
        text += ' It looks like a filler for "not known".'
    if reason.rival is not None and not (isinstance(facts, Breach) and len(reason.columns) > 2):
        own, other = (show_column(cell.field.label) for cell in (facts.target, reason.rival))
        text += f" Either {own} or {other} may be the wrong one."
    if reason.also_far:
        named = [_is(cell) for cell in reason.also_far[:_NAMED_COLUMNS]]
        such_as = ", such as" if len(reason.also_far) > len(named) else ""
        more = show_count(len(reason.also_far), "more column")
        text += f" The row is also unusual in {more}{such_as}: {show_list(named)}."
    if reason.small_context is not None:
        context, rows = reason.small_context
        few = f"Only {show_count(rows, noun)} {_has(rows)}" if rows else f"No {noun} has"
        text += f" {few} {conditions_text(context)}, so it is compared with the whole table."
    return text


def filled_in(template: str, facts: Breach, noun: str = "row", cause: str = "") -> str:
    parts = {"name": facts.target.field, "value": facts.target, **facts.parts}
    return fill(template, parts, slip=cause, rows=f"{noun}s")


def fill(template: str, parts: Mapping[str, Part], **words: str) -> str:
    return template.format(**words, **{name: _part(part) for name, part in parts.items()})


def _part(part: Part) -> str:
    if isinstance(part, tuple):
        return show_list([_part(each) for each in part])
    if isinstance(part, Cell):
        return _show(part)
    if isinstance(part, Field):
        return show_column(part.label)
    if isinstance(part, str):
        return repr(part if len(part) <= _LONGEST_QUOTE else part[:_LONGEST_QUOTE] + "…")
    return show_share(part) if isinstance(part, float) else f"{part:,}"


def slip_text(diagnosis: Diagnosis, cell: Cell) -> str:
    """What was done to the right value. Nothing for a filler, which leaves none."""
    slip = diagnosis.slip
    if diagnosis.partner is not None:
        return f"swapped with {show_column(diagnosis.partner.field.label)}"
    if slip.cause == "offset":
        return f"{_size(cell, abs(slip.offset))} too {direction(cell, slip.offset > 0)}"
    if slip.cause == "scale" and slip.offset:
        return f"in degrees {'Fahrenheit' if slip.factor > 1 else 'Celsius'}"
    if slip.cause == "scale":
        # A unit is best known by its factor above 1. A rate may be quoted either way.
        is_divided = slip.factor < 1 and float(f"{slip.factor:.4g}") != slip.factor
        is_divided |= slip.factor < 1 and math.log10(slip.factor).is_integer()
        factor = float(f"{1 / slip.factor if is_divided else slip.factor:.4g}")
        return f"{'divided' if is_divided else 'multiplied'} by {factor:,.12g}"
    return "given the wrong sign" * (slip.cause == "sign")


def _cause(diagnosis: Diagnosis, cell: Cell) -> str:
    text, others = slip_text(diagnosis, cell), show_count(diagnosis.others, "other row")
    return text and f", as if {text}" + f", like {others}" * bool(diagnosis.others)


def _size(cell: Cell, size: float) -> str:
    """Of a difference between two values."""
    if cell.field.kind == "number":
        return show_value(Field(None, "number"), size, cell.decimals)
    years = size / (YEAR)
    if years.is_integer():
        return show_count(int(years), "year")
    return show_value(Field(None, "duration"), size, cell.decimals)


def _stretch(facts: Stretch) -> str:
    target, (moment, first, last) = facts.target, facts.moments
    which = f" with {conditions_text(facts.context)}" * bool(facts.context)
    run = f"a run of {facts.alike + 1:,} rows{which} from {_show(first)} to {_show(last)}"
    opening = f"{_is(target)} at {_condition(Likeness(moment))}"
    if not facts.shift:
        return f"{opening}; it is stuck at that value for {run}."
    off = f"about {_size(target, abs(facts.shift))} too {direction(target, facts.shift > 0)}"
    return f"{opening}; it is {off} for the rows around {run}, which are all off alike."


def sentence(facts: Comparison, noun: str = "normal row", cause: str = "") -> str:
    """With a `cause`, which counts the rows that share it, other counts of those are left out."""
    target, which = (
        facts.target,
        f" with {conditions_text(facts.conditions)}" * bool(facts.conditions),
    )
    opening = _is(target) + cause
    if cause:
        facts = replace(facts, flagged=0)
    elif facts.is_mostly_copies:
        others = "other comparable row" if facts.conditions else "other row"
        opening += f", as in {show_count(facts.copies, others)}"
    if facts.form == "no peers":
        other, lacking = "other " * facts.is_peer, " have a value" * (not target.is_level)
        return f"{opening}; no {other}{noun}s{which}{lacking} to compare it with."
    if facts.form in ("outside", "tail", "rank"):
        return f"{opening}; {_far_out(facts, noun, which, bool(cause))}."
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
    span, n = _span(facts.target, facts.low, facts.high), f"(n={facts.peers:,})"
    this_far = f"this {direction(facts.target, facts.is_high)}"
    also = _flagged_too(facts, this_far)
    if facts.form == "outside" and facts.is_peer:
        return f"of the {show_count(facts.peers, noun)}{which}, all others have {span}"
    if facts.form == "outside":
        return f"{noun}s{which} have {span} {n}{also}"
    others = f"{facts.count:,} of them {_are(facts.count)}"
    if facts.is_peer:
        others = f"{show_count(facts.count, 'other')} {_are(facts.count)}"
    if facts.form == "rank":
        median = _show(replace(facts.target, decimals=facts.target.decimals + 1), facts.center)
        typical = f"{noun}s{which} have a median of {median} {n}"
        return (
            typical
            if facts.is_mostly_copies or has_cause
            else f"{typical}, and {others} {this_far}{also}"
        )
    bulk = f"at least 90% of {noun}s{which} have {span} {n}"
    if facts.is_mostly_copies or has_cause:
        return bulk
    return f"{bulk}, and {f'only {others}' if facts.count else 'no other is'} {this_far}{also}"


def _share(facts: Comparison, peers: str) -> str:
    target, usual = facts.target, replace(facts.target, value=facts.center)
    commonest = ""
    if target.field.is_category and usual.value != target.value:
        is_all = facts.usual == facts.peers - facts.is_peer
        share = ("all others" if facts.is_peer else "all") if is_all else f"{facts.usual:,}"
        verb = "have" if is_all else _has(facts.usual)
        commonest = f"{share} {verb} {'it missing' if usual.is_missing else _show(usual)}"
    # That the normal rows lack a value says nothing if all rows that have it were flagged.
    if facts.flagged and not facts.count:
        who = "both" if facts.flagged == 1 else "all"
        if not target.field.is_category:
            commonest = "all have a value" if target.is_missing else "all have other values"
        return f" ({who} flagged); of {peers}, {commonest}"
    if facts.is_peer and facts.copies:
        return f"; of {peers}, {commonest}" if commonest else f" among {peers}"
    text = f"; {_few(facts, peers)} {'it missing' if target.is_missing else 'that value'}"
    return f"{text} ({commonest})" if commonest else text


def _estimate(facts: Estimate, cause: str) -> str:
    target, within = facts.target, f" for {conditions_text(facts.context)}" * bool(facts.context)
    expected = f"about {_show(target, facts.center)}"
    if facts.low < facts.high:
        expected += f" (usually {_span(target, facts.low, facts.high)})"
    if facts.moment is None:
        opening, cells = _is(target), facts.given
        if (apart := _as_time_apart(facts)) is not None:
            opening, expected, cells = f"{opening}, {apart[0]}", apart[1], cells[1:]
        given = [_condition(Likeness(cell)) for cell in cells]
        given += [show_count(facts.unnamed, "more column")] * bool(facts.unnamed)
        basis = f"from {show_list(given)}, " * bool(given)
        text = f"{opening}{cause}; {basis}a model{within} estimates {expected}"
    else:
        basis = show_list(["the rows around it", *(f"the {cycle}" for cycle in facts.cycles)])
        text = (
            f"{_is(target)} at {_condition(Likeness(facts.moment))}{_neighbors(facts)}{cause}; "
            f"from {basis}, a model{within} estimates {expected}"
        )
    if facts.alike and not cause:
        side = "above" if target.value > facts.center else "below"
        others = f"{show_count(facts.alike, 'other row')} {_are(facts.alike)}"
        text += f", and {others} also far {side} {'its' if facts.alike == 1 else 'their'} estimate"
    return f"{text}."


def _as_time_apart(facts: Estimate) -> tuple[str, str] | None:
    """Of two dates, what is odd is the time between them: what that is, and what was expected."""
    own, other = facts.target, facts.given[0] if facts.given else None
    if other is None or other.is_missing or {own.field.kind, other.field.kind} != {"date"}:
        return None
    if (own.field.zone is None) != (other.field.zone is None):
        return None
    origin = other.value + (other.field.offset - own.field.offset)
    sign = 1 if facts.center >= origin else -1

    def span(value: float, sign: int = sign) -> str:
        return show_value(Field(None, "duration"), sign * (value - origin) + 0.0, own.decimals)

    words, side = (
        {1: "after", -1: "before"},
        1 if own.value > origin else -1 if own.value < origin else sign,
    )
    expected = f"about {span(facts.center)} {words[sign]}"
    if facts.low < facts.high:
        near, far = (facts.low, facts.high)[::sign]
        expected += (
            f" (usually {span(near if sign * (near - origin) > 0 else origin)} to {span(far)})"
        )
    return f"{span(own.value, side)} {words[side]} {show_column(other.field.label)}", expected


def _neighbors(facts: Estimate) -> str:
    sides = {"after": facts.before, "before": facts.after}
    known = [f"{word} {_show(facts.target, v)}" for word, v in sides.items() if not math.isnan(v)]
    return f", {show_list(known)}" if known else ""


def _flagged_too(facts: Comparison, where: str) -> str:
    if not facts.flagged or facts.is_mostly_copies:
        return ""
    return f"; {show_count(facts.flagged, 'other flagged row')} {_are(facts.flagged)} {where} too"


def _few(facts: Comparison, peers: str) -> str:
    count = facts.count
    if facts.is_peer:
        some = show_count(count, "other") if count else "no other"
    else:
        some = f"{count:,}" if count else "none"
    return f"{'only ' * (0 < count <= facts.peers / 10)}{some} of {peers} {_has(max(count, 1))}"


def direction(cell: Cell, is_high: bool) -> str:
    if cell.field.kind == "date" or cell.field.is_clock:
        return "late" if is_high else "early"
    if cell.field.kind == "duration":
        return "long" if is_high else "short"
    return "high" if is_high else "low"


def conditions_text(conditions: tuple[Likeness, ...]) -> str:
    return show_list([_condition(condition) for condition in conditions])


def _condition(condition: Likeness) -> str:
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


def _is(cell: Cell) -> str:
    return f"{show_column(cell.field.label)} is {_show(cell)}"


def _span(cell: Cell, low: float, high: float) -> str:
    return _show(cell, low) if low == high else f"{_show(cell, low)} to {_show(cell, high)}"


def _show(cell: Cell, value: float | None = None) -> str:
    return show_value(cell.field, cell.value if value is None else value, cell.decimals)
