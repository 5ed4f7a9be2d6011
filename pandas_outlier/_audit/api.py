"""The steps of a call to `find` or `report`."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from pandas_outlier._audit.accept.reviewer import Reviewer
from pandas_outlier._audit.options import FindOptions, ReportOptions
from pandas_outlier._audit.results.gather import Judged, make_report
from pandas_outlier._audit.results.report import Report
from pandas_outlier._common.options import ColumnChoice, Effort, Flagging
from pandas_outlier._common.run import Run
from pandas_outlier._engine.engine import Engine
from pandas_outlier._engine.options import ReasonOptions
from pandas_outlier._engine.ranking import find_rows
from pandas_outlier._engine.reading import Compared, read_compared
from pandas_outlier._engine.reasoning import RowFindings
from pandas_outlier._engine.views.tables import long_table
from pandas_outlier._explain.api import explain_flagged
from pandas_outlier._explain.triage import NO_TRIAGE, triage
from pandas_outlier._rules.api import describe_table
from pandas_outlier._rules.options import RuleOptions
from pandas_outlier._rules.views.data import RuleData
from pandas_outlier._table.labels import row_values
from pandas_outlier._table.names import Names


def find(
    frame: pd.DataFrame,
    choice: ColumnChoice,
    options: ReasonOptions,
    asking: FindOptions,
    effort: Effort,
) -> pd.DataFrame:
    """Read the frame, and return the table of reasons for its suspect rows."""
    with effort.start() as run:
        compared = read_compared(frame, None, choice, options, run)
        reasons = find_suspects(frame, compared, options, asking, run)[0].by_row
        return long_table(
            reasons, frame.index[[own[0].row for own in reasons]], "row", asking.n_reasons
        )


def find_suspects(
    frame: pd.DataFrame, compared: Compared, options: ReasonOptions, asking: FindOptions, run: Run
) -> tuple[RowFindings, Reviewer]:
    """Return the findings about the frame's suspect rows, and the reviewer that filtered them."""
    engine = Engine.for_table(compared, options)
    reviewer = Reviewer(asking.review, engine.case, frame)
    row_findings = find_rows(engine, engine.case, np.arange(len(frame)), asking.ranking, run)
    return reviewer.kept(row_findings, asking, len(frame)), reviewer


# Rules are worth a reader's time if they reach this F1 on held-out rows.
_GOOD_RULES = 0.5


def report(
    frame: pd.DataFrame,
    flagging: Flagging | None,
    choice: ColumnChoice,
    options: ReasonOptions,
    asking: ReportOptions,
    effort: Effort,
) -> Report:
    """Return a report on what `find` says of the frame, or `explain` of its flagged rows.

    With flags, the report also groups those rows into types, and has any good rules for them.
    """
    with effort.start() as run:
        compared = read_compared(frame, flagging, choice, options, run)
        used, rules, types = [], None, NO_TRIAGE
        if flagging is None:
            row_findings, reviewer = find_suspects(frame, compared, options, asking.finding, run)
        else:
            explanation = explain_flagged(compared, options, run)
            reviewer = Reviewer(asking.finding.review, explanation.row_findings.case, frame)
            row_findings = reviewer.kept(explanation.row_findings, None, len(frame))
            types = triage(explanation, row_findings, frame.index)
            rules = _good_rules(frame, compared, options.seed, run)
            flags = row_values(frame, Names(frame), "outlier_col", flagging.outlier_col)
            if flags.position is not None:
                used.append(frame.columns[flags.position])
        judged = Judged(
            frame=frame,
            row_findings=row_findings,
            n_reasons=asking.finding.n_reasons,
            reviewer=reviewer,
            ignored=_ignored(frame, choice, compared),
            noun="row" if flagging is None else "normal row",
            examined=int(compared.labels.known.sum()),
            look_for=asking.finding.look_for if flagging is None else None,
            user_checks=asking.user_checks,
            also_read=compared.table.columns,
            also_used=used,
            unread=[frame.columns[j] for j, own in compared.table.left_out.items() if own is None],
            rules=rules,
            triage=types,
        )
        return make_report(judged, asking.title, run)


def _ignored(frame: pd.DataFrame, choice: ColumnChoice, compared: Compared) -> list[Hashable]:
    """Return the columns that are in `ignore=`, or not in `features=`."""
    if choice.features is None:
        return list(compared.table.ignored)
    names = Names(frame)
    chosen = set(names.positions("features", choice.features))
    return [label for j, label in enumerate(names.labels) if j not in chosen]


def _good_rules(frame: pd.DataFrame, compared: Compared, seed: int, run: Run) -> RuleData | None:
    """Return rules for the flagged rows, or None unless their held-out F1 is high enough."""
    options = RuleOptions(seed=seed)
    data = describe_table(frame, compared.table, compared.labels, options, {}, run)._data
    return data if data.rules and data.held_out and data.held_out.f1 >= _GOOD_RULES else None
