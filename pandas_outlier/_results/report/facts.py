"""Gather what a report shows."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from pandas_outlier._options.reasons import LookFor
from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.facts.finding import Finding
from pandas_outlier._reasons.overall.answers import overall_findings
from pandas_outlier._reasons.overall.counts import no_rows
from pandas_outlier._reasons.overall.finding import Overall
from pandas_outlier._reasons.policy.evidence import to_base_10
from pandas_outlier._reasons.policy.fixes import suggestions
from pandas_outlier._reasons.reasoning import Audit
from pandas_outlier._render.reasons.sentences import fill
from pandas_outlier._render.report.facts import IssueFacts, ReportFacts
from pandas_outlier._render.rules.facts import RuleFacts
from pandas_outlier._results.reasons.review import Reviewer
from pandas_outlier._results.reasons.tables import as_texts, long_table, optional_labels
from pandas_outlier._results.report.cells import WrongCell, wrong_cells
from pandas_outlier._results.report.fixes import fix_lines
from pandas_outlier._results.report.issues import IssueList, explains
from pandas_outlier._results.report.report import Report
from pandas_outlier._results.report.sections import sections
from pandas_outlier._run import Run
from pandas_outlier._table.cells import take_rows
from pandas_outlier._table.column import combined_codes
from pandas_outlier._table.names import Names


@dataclass(frozen=True, eq=False, kw_only=True)
class Judged:
    """A frame, and all the findings of some of its rows. They are the last rows of the case."""

    frame: pd.DataFrame
    audit: Audit
    n_reasons: int
    reviewer: Reviewer
    noun: str
    examined: int
    look_for: LookFor | None  # None where rows were flagged.
    also_used: Collection[Hashable] = ()  # Columns that the case does not hold.
    ignored: Collection[Hashable] = ()
    unread: Collection[Hashable] = ()  # Numbers or dates of which at most the form was examined.
    is_sample: bool = False  # Of a longer history.
    rules: RuleFacts | None = None


def make_report(judged: Judged, title: str | None, run: Run) -> Report:
    frame, case = judged.frame, judged.audit.case
    audit, overall = _reviewed(judged)
    names, first_row = Names(frame), len(case.rows) - len(frame)
    blamable = [column.label for column in case.rows.columns[: case.rows.width]]
    positions = [names.position("features", label) if label in names else -1 for label in blamable]
    unexamined = _unexamined(judged)
    rows = take_rows(frame, [own[0].row - first_row for own in audit.by_row])
    table = long_table(audit.by_row, rows.index, judged.noun, judged.n_reasons)
    suggested, listed = suggestions(audit), IssueList(audit, overall, frame.index, judged.noun)
    issues = listed.lines(suggested)
    cells = list(wrong_cells(frame, audit, positions, listed.patterns, suggested))
    suspects, values = _by_line(cells, [own[0].row - first_row for own in audit.by_row])
    sentences = iter(table.reason.tolist())
    facts = ReportFacts(
        title=title,
        look_for=judged.look_for,
        examined=judged.examined,
        rows=rows,
        suspects=suspects,
        suggestions=values,
        sentences=[list(islice(sentences, len(own[: judged.n_reasons]))) for own in audit.by_row],
        issues=[issue for issue, _ in issues],
        fixes=fix_lines(suggested, cells, issues, case.rows, frame.columns),
        sections=sections(audit, issues, frame, positions, unexamined, judged.noun, run),
        patterns=_patterns(audit, listed.patterns, issues),
        unexamined=unexamined,
        unreadable=[label for label in unexamined if label not in judged.ignored],
        overall=len(overall),
        left_out=judged.reviewer.left_out,
        rules=judged.rules,
    )
    return Report(facts, table, _overall_table(overall, case), cells, frame.copy())


def _reviewed(judged: Judged) -> tuple[Audit, list[Overall]]:
    """An accepted issue about the whole table takes the findings that it explains with it."""
    audit, reviewer = judged.audit, judged.reviewer
    held = {column.label for column in audit.case.rows.columns}
    found = _overall(
        judged, [j for j, label in enumerate(judged.frame.columns) if label not in held]
    )
    accepted = [own for own in found if reviewer.issues.cover(own, audit.case.rows)]
    fine = {each for own in accepted for row in audit.by_row for each in row if explains(own, each)}
    return reviewer.without(audit, fine), [own for own in found if not reviewer.accepts(own)]


def _unexamined(judged: Judged) -> list[Hashable]:
    held = {column.label for column in judged.audit.case.rows.columns}
    examined = {*held, *judged.also_used} - set(judged.unread)
    return [label for label in Names(judged.frame).labels if label not in examined]


def _by_line(
    cells: Sequence[WrongCell], rows: Sequence[int]
) -> tuple[list[list[int]], list[dict[int, tuple[object, bool]]]]:
    """For each of these rows, its suspect columns, and the values that are suggested for them."""
    suspects = {row: list[int]() for row in rows}
    values = {row: dict[int, tuple[object, bool]]() for row in rows}
    for cell in cells:
        suspects[cell.row].append(cell.column)
        if cell.fix is not None:
            values[cell.row][cell.column] = cell.suggested, cell.is_sure
    return list(suspects.values()), list(values.values())


def _patterns(
    audit: Audit, texts: Mapping[Finding, str], issues: Sequence[tuple[IssueFacts, list[Finding]]]
) -> dict[str, list[int]]:
    """A row is only in the pattern of its first finding."""
    patterns = {texts[findings[0]]: list[int]() for _, findings in issues if findings}
    by_evidence = sorted(enumerate(audit.by_row), key=lambda each: -each[1][0].evidence)
    for line, findings in by_evidence:
        patterns.setdefault(texts[findings[0]], []).append(line)
    return {text: lines for text, lines in patterns.items() if lines}


def _overall(judged: Judged, other_columns: Sequence[int]) -> list[Overall]:
    frame = judged.frame

    def others(rows: np.ndarray) -> np.ndarray:
        own = take_rows(frame.iloc[:, list(other_columns)], rows.tolist())
        texts = [
            np.array(list(map(str, own.iloc[:, j].array)), dtype=object)
            for j in range(own.shape[1])
        ]
        return combined_codes([np.zeros(len(rows)), *texts])

    absent = {column.label for column in judged.audit.case.rows.codes} - set(frame.columns)
    return (
        overall_findings(judged.audit.case, others, absent, judged.is_sample)
        if len(frame)
        else [no_rows()]
    )


def _label(finding: Overall, case: Case) -> Hashable:
    return case.rows.columns[finding.columns[0]].label if finding.columns else None


def _overall_table(findings: Sequence[Overall], case: Case) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "column": optional_labels([_label(finding, case) for finding in findings]),
            "kind": as_texts([finding.kind for finding in findings]),
            "evidence": to_base_10(
                np.array([finding.surprise for finding in findings], dtype=float)
            ),
            "reason": as_texts([fill(finding.words, finding.parts) for finding in findings]),
        }
    )
