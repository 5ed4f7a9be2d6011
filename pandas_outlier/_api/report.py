"""`report`."""

from collections.abc import Hashable

import pandas as pd

from pandas_outlier._api.compared import Compared, read_compared
from pandas_outlier._api.describe_rules import describe_table
from pandas_outlier._api.explain import explain_flagged
from pandas_outlier._api.find import find_suspects
from pandas_outlier._options.reasons import ReasonOptions, ReportOptions
from pandas_outlier._options.rules import RuleOptions
from pandas_outlier._options.shared import ColumnChoice, Effort, Flagging
from pandas_outlier._render.facts import ReportFacts, RuleFacts
from pandas_outlier._results.reasons import long_table
from pandas_outlier._results.report import Report
from pandas_outlier._results.report_facts import gather_patterns
from pandas_outlier._run import Run
from pandas_outlier._table.names import Names

# Rules are worth a reader's time if they reach this F1 on rows that they were not sought on.
_GOOD_RULES = 0.5


def report(
    frame: pd.DataFrame,
    flagging: Flagging | None,
    choice: ColumnChoice,
    options: ReasonOptions,
    asking: ReportOptions,
    effort: Effort,
) -> Report:
    with effort.start() as run:
        compared = read_compared(frame, flagging, choice, options, run)
        used = {column.label for column in compared.table.columns + compared.rows.columns}
        if flagging is None:
            case, reasons = find_suspects(compared, options, asking.finding, run)
            noun, rules = "row", None
        else:
            case, reasons = explain_flagged(compared, options, asking.finding.n_reasons, run)
            noun, rules = "normal row", _good_rules(frame, compared, options.seed, run)
            used.add(frame.columns[Names(frame).position("outlier_col", flagging.outlier_col)])
        unexamined: list[Hashable] = [label for label in frame.columns if label not in used]
        patterns = gather_patterns(frame, case, reasons, compared.positions, unexamined, run)
    rows = frame.take([own[0].row for own in reasons])
    table = long_table(reasons, rows.index, noun)
    sentences = iter(table.reason)
    facts = ReportFacts(
        title=asking.title,
        look_for=asking.finding.look_for if flagging is None else None,
        examined=int(compared.labels.known.sum()),
        rows=rows,
        suspects=[[compared.positions[r.columns[0]] for r in own if r.is_clear] for own in reasons],
        sentences=[[next(sentences) for _ in own] for own in reasons],
        patterns=patterns,
        unexamined=unexamined,
        rules=rules,
    )
    return Report(facts, table)


def _good_rules(frame: pd.DataFrame, compared: Compared, seed: int, run: Run) -> RuleFacts | None:
    options = RuleOptions(seed=seed)
    facts = describe_table(frame, compared.table, compared.labels, options, {}, run)._facts
    if not facts.rules or (held_out := facts.held_out) is None:
        return None
    f1 = 2 * held_out.hits / (held_out.hits + held_out.false + facts.outliers)
    return facts if f1 >= _GOOD_RULES else None
