"""Put a report into words: its headline, its verdict and its summary."""

from collections.abc import Sequence
from dataclasses import replace

from pandas_outlier._audit.views.data import FixData, IssueData, ReportData
from pandas_outlier._common.warnings import listing
from pandas_outlier._display.values import show_column, show_count, show_label, show_share
from pandas_outlier._rules.views.data import RuleData

NO_CLEAR_REASON = "No clear reason"
_LISTED_ISSUES = 6  # With more, the summary is no longer a few lines.
_LISTED_FIXES = 3  # They share one line.
_ADVICE = {
    "pass": "",
    "warn": "The issues below deserve a look.",
    "fail": "Someone should look at the issues below before the table is used.",
}
_MARKS = {"error": "Error: ", "doubt": "", "tidy": "To tidy: "}


def headline(data: ReportData) -> str:
    """Return the sentences that count the suspect rows and the issues about the whole table."""
    count, clear = len(data.rows), data.suspect_rows
    among = show_count(data.examined, "row")
    if not data.examined:
        return "There is nothing to examine."
    if data.look_for is None:
        return _of_flagged_rows(count, clear, among)
    verb = ("look{} wrong" if data.look_for == "values" else "stand{} out").format(
        "" if clear > 1 else "s"
    )
    found = f"{clear:,} of {among} {verb}." if clear else f"None of the {among} clearly {verb}."
    if data.table_level:
        affect = "affects" if data.table_level == 1 else "affect"
        found = f"{show_count(data.table_level, 'issue')} {affect} the whole table. {found}"
    weak = f" The report also lists {show_count(count - clear, 'row')} with only weak evidence."
    return found + weak if clear < count else found


def _of_flagged_rows(count: int, clear: int, among: str) -> str:
    who = "all" if clear == count > 1 else f"{clear:,}" if clear else "none"
    reason = f"{who} {'has' if clear < 2 else 'have'} a clear reason"
    return f"{count:,} of {among} {'is' if count == 1 else 'are'} flagged, and {reason}."


def rules_text(rules: RuleData) -> tuple[str, list[str]]:
    """Return a sentence on the rules' held-out recall and precision, and a line for each rule."""
    held_out = rules.held_out
    assert held_out is not None
    these = "this rule" if len(rules.rules) == 1 else "these rules together"
    return (
        f"On new rows, expect {these} to catch about {show_share(held_out.recall)} of the rows "
        f"that would be flagged, and to be right about {show_share(held_out.precision)} of the "
        "time.",
        [f"{r.text} ({r.outliers:,} flagged, {r.normal:,} not flagged)" for r in rules.rules],
    )


def summary(data: ReportData) -> str:
    """Return the text of `Report.summary`, which is written for the analyst who ran the report."""
    lines = [*filter(None, [data.title, data.misread]), headline(data)]
    for own in data.triage.types:
        lines.append(f"- {show_count(len(own.positions), 'row')}: {own.text}")
        lines.append(f"  For example, row {show_label(own.example_label)}: {own.example_reason}")
    # The types have already said what sets the flagged rows apart.
    issues = [own for own in data.issues if not (data.triage.types and own.findings) or own.repeats]
    lines += [f"- {line}" for line in _issue_lines(issues)]
    if rest := len(data.issues) - len(issues):
        lines.append(f"report.issues lists these rows by column, in {show_count(rest, 'issue')}.")
    lines += _fix_lines(data.fixes)
    if data.rules:
        note, rules = rules_text(data.rules)
        lines += ["What the flagged rows share:", *(f"- {rule}" for rule in rules), note]
    if data.unreadable:
        lines.append(f"Could not examine: {listing(map(show_label, data.unreadable))}.")
    return "\n".join([*lines, *left_out(data), *_verdict(data)])


def fold_text_columns(issues: Sequence[IssueData]) -> tuple[list[IssueData], list[IssueData]]:
    """Return the other issues, and one that stands for the columns held as text if there are many.

    In a file that was read as text, every column of numbers is such an issue.
    """
    texts = [issue for issue in issues if issue.cause == "text" and not issue.positions]
    if len(texts) < 2:
        return list(issues), []
    named = listing((show_column(issue.column) for issue in texts), _LISTED_ISSUES)
    title = f"{len(texts):,} columns are held as text ({named})"
    others = [issue for issue in issues if issue not in texts]
    return others, [replace(texts[0], title=title, text=f"{title}.")]


def _issue_lines(issues: Sequence[IssueData]) -> list[str]:
    """Return a line for each of the first issues, and count the others."""
    others, folded = fold_text_columns(issues)
    lines = [_MARKS[issue.severity] + issue.text for issue in others[:_LISTED_ISSUES]]
    if rest := others[_LISTED_ISSUES:]:
        lines.append(show_count(len(rest), "more issue"))
    return lines + [_MARKS[issue.severity] + issue.text for issue in folded]


def _verdict(data: ReportData) -> list[str]:
    """Return the summary's last line, which only a baseline's report has."""
    if data.usually_wrong is None:
        return [f"Verdict: {data.verdict}."] if data.has_baseline else []
    return [f"Verdict: {data.verdict}. {why_the_verdict(data)}"]


def why_the_verdict(data: ReportData) -> str:
    """Return a sentence on what the verdict rests on or asks of a reader, or none if it passes."""
    if data.usually_wrong is not None:
        how = "Clearly more" if data.verdict == "fail" else "Not clearly more"
        return (
            f"{how} rows look wrong than in held-out rows of the history, "
            f"where {show_share(data.usually_wrong)} do."
        )
    return _ADVICE[data.verdict]


def _fix_lines(fixes: Sequence[FixData]) -> list[str]:
    """Return a line each for the sure, the likely and the other fixes, where there are any."""
    lines = []
    if sure := [fix for fix in fixes if fix.sure]:
        cells = show_count(sum(fix.cells for fix in sure), "cell")
        columns = listing(dict.fromkeys(show_column(fix.column) for fix in sure), _LISTED_FIXES)
        lines.append(f"repair() strips whitespace from {cells} ({columns}).")
    if likely := [fix for fix in fixes if fix.witness and not fix.sure]:
        lines.append(f"Likely fixes: {_listed(likely)}.")
    if others := [fix for fix in fixes if not fix.witness]:
        lines.append(f"Possible fixes: {_listed(others)}.")
    return lines


def _listed(fixes: Sequence[FixData]) -> str:
    named = [
        fix.fix if fix.column is None else f"{show_column(fix.column)}: {fix.fix}"
        for fix in fixes[:_LISTED_FIXES]
    ]
    if rest := fixes[_LISTED_FIXES:]:
        named.append(f"{len(rest):,} more")
    return "; ".join(named)


def left_out(data: ReportData) -> list[str]:
    """Return a line that counts the accepted and tolerated findings, if there are any."""
    if not data.left_out:
        return []
    return [f"Left out as accepted or within tolerance: {show_count(data.left_out, 'finding')}."]
