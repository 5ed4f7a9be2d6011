"""A report in words: its headline, its patterns and its rules."""

from pandas_outlier._reasons.case import Rows
from pandas_outlier._reasons.patterns import Pattern
from pandas_outlier._render.reasons.sentences import direction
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

_LISTED_PATTERNS, _NAMED_PARTNERS = 6, 2


def pattern_text(pattern: Pattern, rows: Rows) -> str:
    if pattern.against == "nothing":
        return "No clear reason"
    cell, way = pattern.reasons[0].facts.target, pattern.way
    name, side = show_column(cell.field.label), direction(cell, way == "high")
    if pattern.against == "time":
        assert rows.time is not None
        return f"{name} is {side} for its {show_column(rows.time.label)}"
    against = _set_against(pattern, rows)
    if way in ("missing", "filled"):
        text = f"{name} is missing" if way == "missing" else f"{name} is filled in"
        return f"{text}, which is unusual for {against}" if against else text
    if (shared := pattern.shared_cell) is not None:
        text = f"{name} is {show_value(shared.field, shared.value, shared.decimals)}"
        how = "unusual" if way == "other" else side
        return f"{text}, which is {how} for {against}" if against else text
    if way == "other":
        return f"{name} does not fit {against}" if against else f"{name} has a rare value"
    return f"{name} is {side} for {against}" if against else f"{name} is unusually {side}"


def _set_against(pattern: Pattern, rows: Rows) -> str:
    """Only columns that every one of the reasons rests on are named."""
    shared = [rows.features[j] for j, count in pattern.partners if count == len(pattern.reasons)]
    if pattern.against == "row" and not shared:
        return "the rest of its row"
    is_within = all(reason.small_context is None for reason in pattern.reasons)
    named = shared[:_NAMED_PARTNERS] or rows.context[: _NAMED_PARTNERS * is_within]
    return f"its {show_list([show_column(column.label) for column in named])}" if named else ""


def headline(facts: ReportFacts) -> str:
    count, clear = len(facts.rows), sum(map(bool, facts.suspects))
    among = show_count(facts.examined, "row")
    if facts.look_for is None:
        who = "all" if clear == count > 1 else f"{clear:,}" if clear else "none"
        reason = f"{who} {'has' if clear < 2 else 'have'} a clear reason"
        return f"{count:,} of {among} {'is' if count == 1 else 'are'} flagged, and {reason}."
    verb = "look{} wrong" if facts.look_for == "values" else "stand{} out"
    verb = verb.format("s" * (clear < 2))
    found = f"{clear:,} of {among} {verb}." if clear else f"None of the {among} clearly {verb}."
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
    return [
        f"Row {show_label(facts.rows.index[line])}: {facts.sentences[line][0]}"
        for line in facts.strongest[:count]
        if facts.suspects[line]
    ]


def summary(facts: ReportFacts) -> str:
    clear = [pattern for pattern in facts.patterns if pattern.is_clear]
    lines = [*filter(None, [facts.title]), headline(facts)]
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
    return "\n".join(lines)


def _with_example(pattern: PatternFacts, facts: ReportFacts) -> str:
    label, count = show_label(facts.rows.index[pattern.lines[0]]), len(pattern.lines)
    return f"{pattern.text}: " + (
        f"row {label}" if count == 1 else f"{count:,} rows, such as row {label}"
    )
