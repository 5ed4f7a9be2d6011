"""The title and the sentence of an issue."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from pandas_outlier._audit.issues.grouping import Issue
from pandas_outlier._common.warnings import listing
from pandas_outlier._display.values import show_column, show_label, show_list
from pandas_outlier._engine.case import Rows
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.views.sentences import filled_in

# A title names at most this many other columns or issues, so that it fits on a line or two.
_NAMED = 2
# The title of the weak issues names nothing but their columns, so it has room for more.
_NAMED_WEAK_COLUMNS = 4


def _compared_by(issue: Issue, rows: Rows) -> str:
    """Return words for the other columns that every finding of the issue rests on."""
    partners = Counter(j for finding in issue.findings for j in finding.columns[1:])
    shared = [rows.columns[j] for j, count in partners.items() if count == len(issue.findings)]
    if issue.findings[0].kind == "time":
        shared = [rows.columns[-1]]
    named = (shared if partners or shared else rows.context)[:_NAMED]
    if not named:
        return "the rest of its row"
    return f"its {show_list([show_column(column.label) for column in named])}"


def issue_title(issue: Issue, rows: Rows) -> str:
    """Return the title of an issue, such as "kg is high for its litres".

    The titles of the issues that are listed under it follow. If the first title is not true of all
    their rows, it says of how many it is.
    """
    rows_by_title = defaultdict[str, set[int]](set)
    for own in issue.members():
        title = filled_in(own.topic.title, own.findings[0], against=_compared_by(own, rows))
        rows_by_title[title].update(finding.row for finding in own.findings)
    title, *others = rows_by_title
    if (count := len(rows_by_title[title])) < len(set().union(*rows_by_title.values())):
        title += f" in {count:,} of these rows"
    return f"{title} (also: {listing(others, _NAMED)})" if others else title


def weak_title(findings: Sequence[Finding]) -> str:
    """Return the title of the line that collects the weak issues."""
    columns = dict.fromkeys(show_column(finding.cell.field.label) for finding in findings)
    return f"Some values of {listing(columns, _NAMED_WEAK_COLUMNS)} are slightly unusual"


def issue_text(title: str, count: int, label: Hashable, example: str) -> str:
    """Return the sentence of an issue with `count` rows. `example` is said of the row `label`."""
    rows = "row" if count == 1 else f"{count:,} rows, such as row"
    return f"{title}: {rows} {show_label(label)}, where {example}"
