"""Gather what a report shows."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from itertools import islice

import pandas as pd

from pandas_outlier._options.reasons import LookFor
from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.facts.reason import Reason
from pandas_outlier._reasons.patterns import Pattern, roll_up
from pandas_outlier._render.report.facts import PatternFacts, ReportFacts
from pandas_outlier._render.report.page import MOST_PICTURES
from pandas_outlier._render.report.text import pattern_text
from pandas_outlier._render.rules.facts import RuleFacts
from pandas_outlier._results.reasons.tables import long_table
from pandas_outlier._results.report.pictures import Illustrator
from pandas_outlier._results.report.report import Report
from pandas_outlier._run import Run
from pandas_outlier._table.cells import take_rows
from pandas_outlier._table.names import Names

# Columns that were not examined often name the row, so the first few are shown beside it.
_NAMING_COLUMNS, _TELLING_COLUMNS = 2, 5


@dataclass(frozen=True, eq=False, kw_only=True)
class Judged:
    """A frame, and the reasons of some of its rows. They are the last rows of the case."""

    frame: pd.DataFrame
    case: Case
    reasons: Sequence[Sequence[Reason]]
    noun: str
    examined: int
    look_for: LookFor | None  # None where rows were flagged.
    also_used: Collection[Hashable] = ()  # Columns that the case does not hold.
    rules: RuleFacts | None = None


def make_report(judged: Judged, title: str | None, run: Run) -> Report:
    frame, case, reasons = judged.frame, judged.case, judged.reasons
    names, first_row = Names(frame), len(case.rows) - len(frame)
    positions = [names.position("features", column.label) for column in case.rows.features]
    used = {*(column.label for column in case.rows.columns), *judged.also_used}
    unexamined = [label for label in names.labels if label not in used]
    rows = take_rows(frame, [own[0].row - first_row for own in reasons])
    table = long_table(reasons, rows.index, judged.noun)
    sentences = iter(table.reason)
    facts = ReportFacts(
        title=title,
        look_for=judged.look_for,
        examined=judged.examined,
        rows=rows,
        suspects=[[positions[r.columns[0]] for r in own if r.is_clear] for own in reasons],
        sentences=[[next(sentences) for _ in own] for own in reasons],
        strongest=sorted(range(len(reasons)), key=lambda line: -reasons[line][0].evidence),
        patterns=_patterns(judged, rows.index, positions, _naming(frame, case, unexamined), run),
        unexamined=unexamined,
        rules=judged.rules,
    )
    return Report(facts, table)


def _naming(frame: pd.DataFrame, case: Case, unexamined: Sequence[Hashable]) -> list[int]:
    """Where the columns are that help a reader to know a row."""
    keys = {column.label for column in case.rows.columns[len(case.rows.features) :]}
    head, labels = frame.head(100), list(frame.columns)
    varied = (
        j
        for j, label in enumerate(labels)
        if label in unexamined and len(set(map(str, head.iloc[:, j]))) > 1
    )
    return [j for j, label in enumerate(labels) if label in keys] + list(
        islice(varied, _NAMING_COLUMNS)
    )


def _patterns(
    judged: Judged, labels: pd.Index, positions: Sequence[int], naming: Sequence[int], run: Run
) -> list[PatternFacts]:
    case, reasons = judged.case, judged.reasons
    line_of = {own[0].row: line for line, own in enumerate(reasons)}
    illustrator = Illustrator(case, dict(zip(line_of, labels, strict=True)))

    def columns(pattern: Pattern) -> list[int]:
        rows = [reasons[line_of[reason.row]] for reason in pattern.reasons]
        suspects = Counter(reason.columns[0] for own in rows for reason in own)
        partners = Counter(j for own in rows for j in own[0].columns)
        telling = [pattern.target] + [j for j, _ in (suspects + partners).most_common()]
        telling = [positions[j] for j in dict.fromkeys(telling)]
        return list(
            dict.fromkeys([*telling[:_TELLING_COLUMNS], *naming, *telling, *sorted(positions)])
        )

    patterns, drawn = [], 0
    for pattern in roll_up([own[0] for own in reasons]):
        run.check()
        is_clear = pattern.against != "nothing"
        drawn += is_clear
        patterns.append(
            PatternFacts(
                text=pattern_text(pattern, case.rows),
                is_clear=is_clear,
                lines=[line_of[reason.row] for reason in pattern.reasons],
                columns=columns(pattern),
                picture=illustrator.picture(pattern)
                if is_clear and drawn <= MOST_PICTURES
                else None,
            )
        )
    return patterns
