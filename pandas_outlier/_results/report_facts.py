"""Gather what a report shows."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.patterns import Pattern, roll_up
from pandas_outlier._reasons.reason import Reason
from pandas_outlier._render.facts import PatternFacts
from pandas_outlier._render.report_page import MOST_PICTURES
from pandas_outlier._render.report_text import pattern_text
from pandas_outlier._results.pattern_pictures import Illustrator
from pandas_outlier._run import Run

# Columns that were not examined often name the row, so the first few are shown beside it.
_NAMING_COLUMNS, _TELLING_COLUMNS = 2, 5


def gather_patterns(
    frame: pd.DataFrame,
    case: Case,
    reasons: Sequence[Sequence[Reason]],
    positions: Sequence[int],
    unexamined: Sequence[Hashable],
    run: Run,
) -> list[PatternFacts]:
    """`positions` says where each feature is in the frame."""
    line_of = {own[0].row: line for line, own in enumerate(reasons)}
    illustrator = Illustrator(case, frame.index, np.array(list(line_of), dtype=int))
    keys = {column.label for column in case.rows.columns[len(positions) :]}
    keys |= set(unexamined[:_NAMING_COLUMNS])
    naming = [j for j, label in enumerate(frame.columns) if label in keys]

    def columns(pattern: Pattern) -> list[int]:
        rows = [reasons[line_of[reason.row]] for reason in pattern.reasons]
        suspects = Counter(reason.columns[0] for own in rows for reason in own)
        partners = Counter(j for own in rows for j in own[0].columns)
        telling = [pattern.target] + [j for j, _ in (suspects + partners).most_common()]
        telling = [positions[j] for j in dict.fromkeys(telling)]
        return list(
            dict.fromkeys([*telling[:_TELLING_COLUMNS], *naming, *telling, *range(frame.shape[1])])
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
