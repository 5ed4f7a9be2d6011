"""A report in words: its headline, its patterns and its rules."""

from pandas_outlier._reasons.case import Rows
from pandas_outlier._reasons.facts.comparison import Breach, Cell
from pandas_outlier._reasons.patterns import Pattern
from pandas_outlier._render.reasons.sentences import (
    conditions_text,
    direction,
    filled_in,
    slip_text,
)
from pandas_outlier._render.report.facts import PatternFacts, ReportFacts
from pandas_outlier._render.rules.facts import RuleFacts
from pandas_outlier._render.values import (
    show_column,
    show_count,
    show_label,
    show_list,
    show_share,
    show_value,
)
from pandas_outlier._warnings import listing

_LISTED_PATTERNS, _NAMED_PARTNERS = 6, 2
_REMEDIES = {
    "scale": ("another unit or a slipped point", "undo the factor"),
    "sign": ("a wrong sign", "turn it"),
    "offset": ("an offset", "take it off"),
    "swap": ("swapped fields", "swap them back"),
    "filler": ('a filler for "not known"', "make it missing"),
    "spelling": ("a misspelling", "use the usual spelling"),
    "form": ("a malformed cell", "tidy it"),
    "law": ("a broken law", "use the value that the law gives"),
}


def pattern_text(pattern: Pattern, rows: Rows) -> str:
    issue, reason = pattern.issue, pattern.own_reasons[0]
    if issue.against == "nothing":
        return "No clear reason"
    cell, way = reason.facts.target, issue.way
    name, side = show_column(rows.columns[issue.target].label), direction(cell, way == "high")
    if issue.against == "batch":
        return f"{name} is {'missing' if way == 'missing' else 'off'} in much of the batch"
    if issue.against == "date":
        earlier = show_column(rows.columns[issue.partner].label)
        return f"the time from {earlier} to {name} is {'long' if way == 'high' else 'short'}"
    if issue.slip is not None and reason.diagnosis is not None:
        if issue.slip.cause == "swap":
            return f"{name} and {show_column(rows.columns[issue.slip.partner].label)} are swapped"
        how = slip_text(reason.diagnosis, cell)
        return f"{name} is as if {how}" if how else f"{name} is {_value(cell)}, a filler"
    if issue.shared is not None and issue.shared[1]:
        return f"{name} is {_value(issue.shared[0])} for {conditions_text(issue.shared[1])}"
    if isinstance(reason.facts, Breach):
        return filled_in(reason.facts.title, reason.facts)
    if issue.against == "time":
        how = "is stuck at one value" if way == "stuck" else ""
        return f"{name} {how or f'is {side} for its {show_column(rows.columns[-1].label)}'}"
    against = _set_against(pattern, rows)
    if way in ("missing", "filled"):
        text = f"{name} is missing" if way == "missing" else f"{name} is filled in"
        return f"{text}, which is unusual for {against}" if against else text
    # Of a single number, its direction tells more than its value.
    is_same = all(other.facts.target == cell for other in pattern.reasons)
    if is_same and (len(pattern.reasons) > 1 or way == "other" or cell.value == 0):
        text, how = f"{name} is {_value(cell)}", "unusual" if way == "other" else side
        return f"{text}, which is {how} for {against}" if against else text
    if way == "other":
        return f"{name} does not fit {against}" if against else f"{name} has a rare value"
    return f"{name} is {side} for {against}" if against else f"{name} is unusually {side}"


def _value(cell: Cell) -> str:
    return show_value(cell.field, cell.value, cell.decimals)


def _set_against(pattern: Pattern, rows: Rows) -> str:
    """Only columns that every one of the reasons rests on are named."""
    is_relation, reasons = pattern.issue.against == "row", pattern.own_reasons
    shared = [
        rows.columns[j] for j, count in pattern.partners if is_relation and count == len(reasons)
    ]
    if is_relation and not shared:
        return "the rest of its row"
    is_within = all(reason.small_context is None for reason in reasons)
    named = shared[:_NAMED_PARTNERS] or rows.context[: _NAMED_PARTNERS * is_within]
    return f"its {show_list([show_column(column.label) for column in named])}" if named else ""


def remedy(pattern: Pattern) -> str:
    """Its cause, and what `repair` does about it. Nothing if the cause is not known."""
    cause, count = pattern.reasons[0].cause, len(pattern.reasons)
    if cause not in _REMEDIES or any(reason.cause != cause for reason in pattern.reasons):
        return ""
    (what, fix), fixed = _REMEDIES[cause], sum(bool(reason.fix) for reason in pattern.reasons)
    if not fixed:
        return f"Cause: {what}. No fix is sure."
    return f"Cause: {what}. Fix: {fix}" + (
        "." if fixed == count else f", in {fixed:,} of {count:,} cells."
    )


def headline(facts: ReportFacts) -> str:
    count, clear = len(facts.rows), sum(map(bool, facts.suspects))
    among = show_count(facts.examined, "row")
    if not facts.examined:
        return "There is nothing to examine."
    if facts.look_for is None:
        who = "all" if clear == count > 1 else f"{clear:,}" if clear else "none"
        reason = f"{who} {'has' if clear < 2 else 'have'} a clear reason"
        return f"{count:,} of {among} {'is' if count == 1 else 'are'} flagged, and {reason}."
    verb = "look{} wrong" if facts.look_for == "values" else "stand{} out"
    verb = verb.format("s" * (clear < 2))
    found = f"{clear:,} of {among} {verb}." if clear else f"None of the {among} clearly {verb}."
    if facts.overall:
        whole = f"{show_count(len(facts.overall), 'finding')} about the table as a whole"
        found = f"There {'is' if len(facts.overall) == 1 else 'are'} {whole}. {found}"
    return found + f" Also listed, on weak evidence: the next {count - clear:,}." * (clear < count)


def rules_text(rules: RuleFacts) -> tuple[str, list[str]]:
    """What to expect of them, and a line for each."""
    held_out = rules.held_out
    assert held_out is not None
    recall, precision = (
        held_out.hits / rules.outliers,
        held_out.hits / (held_out.hits + held_out.false),
    )
    these = "this rule" if len(rules.rules) == 1 else "these rules together"
    return (
        f"On new rows, expect {these} to catch about {show_share(recall)} of the rows that would "
        f"be flagged, and to be right about {show_share(precision)} of the time.",
        [f"{r.text} ({r.outliers:,} flagged, {r.normal:,} not flagged)" for r in rules.rules],
    )


def strongest(facts: ReportFacts, count: int) -> list[str]:
    """The worst errors are often one of a kind, and so in the smallest patterns."""
    firsts = {pattern.lines[0] for pattern in facts.patterns if not pattern.is_overall}
    return [
        f"Row {show_label(facts.rows.index[line])}: {facts.sentences[line][0]}"
        for line in [line for line in facts.strongest if line in firsts][:count]
        if facts.suspects[line]
    ]


def summary(facts: ReportFacts) -> str:
    clear = [p for p in facts.gravest_first if p.is_clear and not p.is_overall]
    lines = [*filter(None, [facts.title]), headline(facts)]
    lines += [f"- {text}" for text in facts.overall[:_LISTED_PATTERNS]]
    if rest_overall := facts.overall[_LISTED_PATTERNS:]:
        lines.append(f"- {show_count(len(rest_overall), 'more such finding')}")
    lines += [f"- {_with_example(pattern, facts)}" for pattern in clear[:_LISTED_PATTERNS]]
    if rest := clear[_LISTED_PATTERNS:]:
        rows = show_count(sum(len(pattern.lines) for pattern in rest), "row")
        lines.append(f"- {show_count(len(rest), 'more pattern')}: {rows}")
    if len(clear) > 1:
        lines += ["The strongest evidence:", *(f"- {text}" for text in strongest(facts, 2))]
    if facts.rules is not None:
        hits, others = facts.rules.hits, show_count(facts.rules.false, "other row")
        which = "this rule" if len(facts.rules.rules) == 1 else "one of these rules"
        lines.append(f"{hits:,} of the flagged rows, and {others}, meet {which}:")
        lines += [f"- {rule.text}" for rule in facts.rules.rules]
    if facts.unreadable and not facts.overall and not any(facts.suspects):
        lines.append(f"Could not examine: {listing(map(show_label, facts.unreadable))}.")
    return "\n".join([*lines, *left_out(facts)])


def left_out(facts: ReportFacts) -> list[str]:
    count = show_count(facts.left_out, "finding")
    return [f"Left out as accepted or within tolerance: {count}."] * bool(facts.left_out)


def _with_example(pattern: PatternFacts, facts: ReportFacts) -> str:
    label, count = show_label(facts.rows.index[pattern.example]), len(pattern.lines)
    rows = f"row {label}" if count == 1 else f"{count:,} rows, such as row {label}"
    return f"{pattern.text}: {rows}" + f". {pattern.remedy}" * bool(pattern.remedy)
