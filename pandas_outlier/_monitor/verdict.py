"""Compare a batch with its history: run the drift checks, and judge its share of suspect rows."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pandas_outlier._audit.issues.severity import Verdict
from pandas_outlier._audit.table_checks.finding import TableFinding
from pandas_outlier._audit.table_checks.other_columns import OtherColumns
from pandas_outlier._common.run import Run
from pandas_outlier._engine.case import Case
from pandas_outlier._engine.options import Ranking
from pandas_outlier._monitor.drift.batch import MIN_ROWS_FOR_SHARE, Batch
from pandas_outlier._monitor.drift.changes import changes
from pandas_outlier._monitor.drift.repeats import repeated_rows
from pandas_outlier._monitor.drift.shifted_dates import far_off_time
from pandas_outlier._monitor.history import N_FOLDS, History
from pandas_outlier._monitor.known_formats import find_new_rows

# The share of flagged rows must grow by this effect size (Cohen's h): from none to 0.25%, or from
# 1% to 2.2%.
_MIN_EFFECT = 0.1
# Errors come in bursts, so their p-value is corrected as if for this many tests.
_BURST_TESTS = 10
# With a time column, this share of the folds is held out. The rest must still make a baseline.
_HELD_OUT = 0.35


@dataclass(frozen=True, eq=False)
class HistoryComparison:
    """The monitor's side of a report on a batch. It implements the audit's `HistoryJudge`."""

    folds: np.ndarray  # The fold of each row of the history.
    # This returns the result of `held_out_flags`. That is slow, so it is called only when needed.
    past_flags: Callable[[], np.ndarray]

    def table_findings(
        self,
        case: Case,
        gaps: list[TableFinding],
        others: OtherColumns,
        absent: Collection[Hashable],
    ) -> tuple[list[TableFinding], list[TableFinding]]:
        """Return the findings about drift, and those about copies that are unusual for the feed.

        Drift is left out where the `gaps` of a regular series or the copies explain it. Both
        explain an unusual row count, and gaps also explain a change in a series' share of the rows.

        `others` holds the batch's columns that the baseline does not read, and `absent` the labels
        of the identifiers that the batch did not bring.
        """
        batch = Batch(case, self.folds)
        copies = repeated_rows(batch, others)
        has_gaps = any(finding.kind == "gap" for finding in gaps)
        explained = [("share", (j,)) for j in case.rows.context_positions if has_gaps]
        found = changes(batch, absent, counts=not (copies or has_gaps))
        drift = [finding for finding in found if (finding.kind, finding.columns) not in explained]
        return [*drift, *far_off_time(batch)], [copies] if copies else []

    @np.errstate(all="ignore")
    def verdict(self, case: Case, rows: Sequence[int]) -> tuple[Verdict, float | None]:
        """Return the verdict on a batch with these suspect rows, and their usual share.

        The batch fails if its share of suspect rows is significantly higher than in a backtest of
        the history. With too few suspect rows to estimate a share, it only warns.

        `rows` holds their positions in the case. The audit has already settled a batch with no
        suspect row, or with a finding that fails it.
        """
        if len(rows) < MIN_ROWS_FOR_SHARE:
            return "warn", None
        past = self.past_flags()
        flags = np.append(past, np.isin(np.flatnonzero(case.is_new), rows))
        has_more = Batch(case, self.folds).has_more(flags, _MIN_EFFECT, _BURST_TESTS)
        return "fail" if has_more else "warn", float(np.nan_to_num(pd.Series(past).mean()))


def held_out_flags(history: History, run: Run) -> np.ndarray:
    """Return 1 for each history row that is flagged when held out, 0 if it is not, or NaN.

    This estimates the usual rate of flagged rows, which the verdict compares a batch with. With a
    time column, the last folds are checked against the earlier ones, and the earlier ones get NaN.
    Otherwise it is two-fold cross-validation on alternating folds.
    """
    folds, flags = history.folds, np.full(len(history.rows), np.nan)
    parts = [folds % 2 == 0, folds % 2 == 1]
    if history.rows.time is not None:
        parts = [folds >= (1 - _HELD_OUT) * N_FOLDS]
    for is_judged in parts:
        if is_judged.any() and np.sum(~is_judged) > 1:
            past = replace(history, rows=history.rows.take(~is_judged))
            case = past.case(history.rows.take(is_judged))
            row_findings = find_new_rows(past.engine, case, Ranking(), run)
            flags[is_judged] = np.isin(
                np.flatnonzero(case.is_new), [findings[0].row for findings in row_findings.by_row]
            )
    return flags
