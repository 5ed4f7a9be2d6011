"""Gather what a report shows."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd

from pandas_outlier._options.reasons import LookFor
from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.facts.reason import Reason
from pandas_outlier._reasons.overall.answers import overall_findings
from pandas_outlier._reasons.overall.counts import no_rows
from pandas_outlier._reasons.overall.finding import Overall
from pandas_outlier._reasons.patterns import Pattern, roll_up
from pandas_outlier._reasons.policy.evidence import to_base_10
from pandas_outlier._render.reasons.sentences import fill
from pandas_outlier._render.report.facts import PatternFacts, ReportFacts
from pandas_outlier._render.report.page import MOST_PICTURES
from pandas_outlier._render.report.text import pattern_text, remedy
from pandas_outlier._render.rules.facts import RuleFacts
from pandas_outlier._results.reasons.review import Reviewer
from pandas_outlier._results.reasons.tables import as_texts, long_table
from pandas_outlier._results.report.cells import wrong_cells
from pandas_outlier._results.report.pictures import Illustrator
from pandas_outlier._results.report.report import Report
from pandas_outlier._run import Run
from pandas_outlier._table.cells import take_rows
from pandas_outlier._table.column import combined_codes
from pandas_outlier._table.names import Names

# Columns that were not examined often name the row, so the first few are shown beside it.
_NAMING_COLUMNS, _TELLING_COLUMNS = 2, 5


@dataclass(frozen=True, eq=False, kw_only=True)
class Judged:
    """A frame, and all the reasons of some of its rows. They are the last rows of the case."""

    frame: pd.DataFrame
    case: Case
    reasons: Sequence[Sequence[Reason]]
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
    frame, case, reasons = judged.frame, judged.case, judged.reasons
    names, first_row = Names(frame), len(case.rows) - len(frame)
    blamable = [column.label for column in case.rows.columns[: case.rows.width]]
    positions = [names.position("features", label) if label in names else -1 for label in blamable]
    held = {column.label for column in case.rows.columns}
    examined = {*held, *judged.also_used} - set(judged.unread)
    unexamined = [label for label in names.labels if label not in examined]
    rows = take_rows(frame, [own[0].row - first_row for own in reasons])
    table = long_table(reasons, rows.index, judged.noun, judged.n_reasons)
    found = _overall(judged, [j for j, label in enumerate(names.labels) if label not in held])
    overall = _overall_table(
        [f for f in found if not judged.reviewer.accepts(_label(f, case), f.kind)], case
    )
    patterns = _by_text(roll_up([reason for own in reasons for reason in own], case, found), case)
    texts = {reason: text for text, pattern in patterns.items() for reason in pattern.reasons}
    cells = list(wrong_cells(frame, case.rows, reasons, positions, texts))
    line_of = {own[0].row - first_row: line for line, own in enumerate(reasons)}
    suspects, suggestions = [list[int]() for _ in reasons], [dict[int, object]() for _ in reasons]
    for cell in cells:
        suspects[line_of[cell.row]].append(cell.column)
        if cell.is_repairable:
            suggestions[line_of[cell.row]][cell.column] = cell.suggested
    sentences = iter(table.reason)
    facts = ReportFacts(
        title=title,
        look_for=judged.look_for,
        examined=judged.examined,
        rows=rows,
        suspects=suspects,
        suggestions=suggestions,
        sentences=[[next(sentences) for _ in own[: judged.n_reasons]] for own in reasons],
        strongest=sorted(range(len(reasons)), key=lambda line: -reasons[line][0].evidence),
        patterns=_patterns(
            judged, patterns, rows.index, positions, _naming(frame, case, unexamined), run
        ),
        unexamined=unexamined,
        unreadable=[label for label in unexamined if label not in judged.ignored],
        overall=overall.reason.tolist(),
        left_out=judged.reviewer.left_out,
        rules=judged.rules,
    )
    return Report(facts, table, overall, cells, frame.copy())


def _overall(judged: Judged, other_columns: Sequence[int]) -> list[Overall]:
    frame = judged.frame

    def others(rows: np.ndarray) -> np.ndarray:
        own = take_rows(frame.iloc[:, list(other_columns)], rows.tolist())
        texts = [
            np.array(list(map(str, own.iloc[:, j].array)), dtype=object)
            for j in range(own.shape[1])
        ]
        return combined_codes([np.zeros(len(rows)), *texts])

    absent = {column.label for column in judged.case.rows.codes} - set(frame.columns)
    return (
        overall_findings(judged.case, others, absent, judged.is_sample)
        if len(frame)
        else [no_rows()]
    )


def _label(finding: Overall, case: Case) -> Hashable:
    return case.rows.columns[finding.columns[0]].label if finding.columns else None


def _overall_table(findings: Sequence[Overall], case: Case) -> pd.DataFrame:
    labels = [_label(finding, case) for finding in findings]
    is_text = all(isinstance(label, str | None) for label in labels)
    return pd.DataFrame(
        {
            "column": as_texts(labels) if is_text else pd.Series(labels, dtype=object),  # type: ignore[arg-type]
            "kind": as_texts([finding.kind for finding in findings]),
            "evidence": to_base_10(
                np.array([finding.surprise for finding in findings], dtype=float)
            ),
            "reason": as_texts([fill(finding.words, finding.parts) for finding in findings]),
        }
    )


def _by_text(patterns: Sequence[Pattern], case: Case) -> dict[str, Pattern]:
    """A pattern is known by its text, so those that read alike are one."""
    found: dict[str, Pattern] = {}
    for pattern in patterns:
        if (first := found.get(text := pattern_text(pattern, case.rows))) is not None:
            sizes = np.append(first.sizes, pattern.sizes)
            pattern = replace(first, reasons=first.reasons + pattern.reasons, sizes=sizes)
        found[text] = pattern
    return found


def _naming(frame: pd.DataFrame, case: Case, unexamined: Sequence[Hashable]) -> list[int]:
    """Where the columns are that help a reader to know a row."""
    keys = {column.label for column in case.rows.keys}
    naming = {*unexamined, *(column.label for column in case.rows.codes)}
    head, labels = frame.head(100), list(frame.columns)
    varied = (
        j
        for j, label in enumerate(labels)
        if label in naming and len(set(map(str, head.iloc[:, j]))) > 1
    )
    return [j for j, label in enumerate(labels) if label in keys] + list(
        islice(varied, _NAMING_COLUMNS)
    )


def _patterns(
    judged: Judged,
    patterns: dict[str, Pattern],
    labels: pd.Index,
    positions: Sequence[int],
    naming: Sequence[int],
    run: Run,
) -> list[PatternFacts]:
    """Largest first. A row is only in the pattern of its first reason."""
    case, reasons = judged.case, judged.reasons
    line_of, firsts = (
        {own[0].row: line for line, own in enumerate(reasons)},
        {own[0] for own in reasons},
    )
    illustrator = Illustrator(case, dict(zip(line_of, labels, strict=True)))

    def columns(lines: Sequence[int]) -> list[int]:
        rows = [reasons[line] for line in lines[:200]]
        suspects = Counter(
            j for own in rows for reason in own for j in {reason.columns[0], *reason.fix}
        )
        partners = Counter(j for own in rows for j in own[0].columns)
        telling = [rows[0][0].columns[0]] + [j for j, _ in (suspects + partners).most_common()]
        telling = [positions[j] for j in dict.fromkeys(telling)]
        shown = dict.fromkeys([*telling[:_TELLING_COLUMNS], *naming, *telling, *sorted(positions)])
        return [j for j in shown if j >= 0]

    found: list[PatternFacts] = []
    for text, pattern in sorted(patterns.items(), key=lambda each: -each[1].gravity):
        run.check()
        if lines := [line_of[reason.row] for reason in pattern.reasons if reason in firsts]:
            is_clear = pattern.issue.against != "nothing"
            found.append(
                PatternFacts(
                    text=text,
                    is_clear=is_clear,
                    lines=lines,
                    columns=columns(lines),
                    picture=illustrator.picture(pattern)
                    if is_clear and len(found) < MOST_PICTURES
                    else None,
                    example=line_of[pattern.typical(firsts.__contains__).row],
                    gravity=pattern.gravity,
                    remedy=remedy(pattern),
                    is_overall=pattern.issue.against == "batch",
                )
            )
    return sorted(found, key=lambda pattern: -len(pattern.lines))
