"""Gather what the page and the workbook say about each row that a report lists."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from pandas_outlier._audit.views.data import IssueData, RowData, WrongCell
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.views.sentences import reason_sentence


def reported_rows(
    findings: Mapping[int, Sequence[Finding]],
    violations: Sequence[WrongCell],
    cells: Sequence[WrongCell],
    issues: Sequence[IssueData],
    noun: str,
    n_reasons: int,
) -> dict[int, RowData]:
    """Return the rows that have a finding or violate a user's check, by position in the frame.

    A row is filed under the first issue that one of its `cells` belongs to. The rows come in the
    order of these issues and then of their evidence, and those without a clear reason come last.
    Each gets up to `n_reasons` sentences, of which the violations are the first.
    """
    sentences, own_cells = defaultdict[int, list[str]](list), defaultdict(list)
    for cell in violations:
        sentences[cell.position].append(cell.reason)
    for row, own in sorted(findings.items(), key=lambda item: -item[1][0].evidence):
        sentences[row] += [reason_sentence(finding, noun) for finding in own[:n_reasons]]
    for cell in [*violations, *cells]:
        own_cells[cell.position].append(cell)
    ranks = {issue.key: rank for rank, issue in enumerate(issues)}
    firsts = {row: min(ranks[cell.key] for cell in own) for row, own in own_cells.items()}
    return {
        row: RowData(
            issue=issues[firsts[row]].title if row in firsts else None,
            sentences=list(dict.fromkeys(sentences[row]))[:n_reasons],
            suspects={cell.column for cell in own_cells[row]},
            suggestions={cell.column: cell.suggested for cell in own_cells[row] if cell.fix},
        )
        for row in sorted(sentences, key=lambda row: firsts.get(row, len(issues)))
    }
