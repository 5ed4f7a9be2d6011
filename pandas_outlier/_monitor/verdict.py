"""Compare a batch with its history: run the drift checks, and judge its share of suspect rows."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pandas_outlier._audit.issues.severity import Verdict
from pandas_outlier._audit.table_checks.duplicates import OtherColumns
from pandas_outlier._audit.table_checks.finding import TableFinding, beyond_chance
from pandas_outlier._engine.case import Case
from pandas_outlier._monitor.drift.batch import MIN_ROWS_FOR_SHARE, Batch
from pandas_outlier._monitor.drift.changes import changes
from pandas_outlier._monitor.drift.shifted_dates import far_off_time
from pandas_outlier._table.column import combined_codes
from pandas_outlier._table.sealed import is_format_only

# The share of flagged rows must grow by this effect size (Cohen's h): from none to 0.25%, or from
# 1% to 2.2%.
_LARGE = 0.1
# Errors and copies come in bursts, so their p-values are corrected as if for this many tests.
_TRIES = 10


@dataclass(frozen=True, eq=False)
class HistoryComparison:
    """The monitor's side of a report on a batch. It implements the audit's `HistoryJudge`."""

    folds: np.ndarray  # The fold of each row of the history.
    # Returns 1 for each row of the history that a baseline of the other folds flags, 0 for each
    # that it does not, and NaN for the rest. This is slow, so it is called only when needed.
    held_out_flags: Callable[[], np.ndarray]

    def table_findings(
        self,
        case: Case,
        gaps: list[TableFinding],
        copies: list[TableFinding],
        others: OtherColumns,
        absent: Collection[Hashable],
    ) -> tuple[list[TableFinding], list[TableFinding]]:
        """Return the findings about drift, and those about copies that are unusual for the feed."""
        batch = Batch(case, self.folds)
        if copies and _repeats_as_usual(batch):
            copies = []
        copies = copies or list(_loaded_twice(batch, others))
        has_gaps = any(finding.kind == "gap" for finding in gaps)
        return _of_a_batch(batch, absent, has_gaps, bool(copies)), copies

    @np.errstate(all="ignore")
    def verdict(self, case: Case, rows: Sequence[int]) -> tuple[Verdict, float | None]:
        """Return the verdict on a batch with these suspect rows, and their usual share.

        The batch fails if its share of suspect rows is significantly higher than in a backtest of
        the history. With too few suspect rows to estimate a share, it only warns.
        """
        if len(rows) < MIN_ROWS_FOR_SHARE:
            return "warn", None
        past = self.held_out_flags()
        flags = np.append(past, np.isin(np.flatnonzero(case.is_new), rows))
        has_more = Batch(case, self.folds).has_more(flags, _LARGE, _TRIES)
        return "fail" if has_more else "warn", float(np.nan_to_num(pd.Series(past).mean()))


def _of_a_batch(
    batch: Batch, absent: Collection[Hashable], has_gaps: bool, has_copies: bool
) -> list[TableFinding]:
    """Return the drift findings that gaps or repeated rows do not already explain.

    Both explain an unusual row count. Gaps in a series also explain a change in its share of the
    rows.
    """
    told = [("share", (j,)) for j in batch.rows.context_positions if has_gaps]
    found = changes(batch, absent, counts=not (has_copies or has_gaps))
    return [*(own for own in found if (own.kind, own.columns) not in told), *far_off_time(batch)]


def _loaded_twice(batch: Batch, others: OtherColumns) -> Iterator[TableFinding]:
    """Yield a finding if every row of the batch comes an even number of times.

    Where the rows of a group are often identical, a double load hardly raises the share of copies.
    It still leaves no row with an odd number of copies. The p-value is the chance of that in each
    of the batch's groups, which is taken from the history by Laplace's rule of succession.
    """
    new = np.flatnonzero(batch.is_new)
    if len(new) % 2:
        return
    codes = combined_codes([batch.groups, *(column.values for column in batch.columns)])
    is_even = pd.Series(np.bincount(codes)[codes] % 2 == 0)
    if not is_even[batch.is_new].all():
        return
    own = pd.Series(combined_codes([codes[new], others(np.arange(len(new)), True)]))
    usual = is_even[batch.is_old].groupby(batch.groups[batch.is_old]).all()
    chance = (usual.sum() + 1) / (len(usual) + 2)
    neg_log_p = beyond_chance(-np.log(chance) * len(np.unique(batch.groups[new])), _TRIES)
    if neg_log_p and not (own.value_counts() % 2).any():
        rows = new[own.groupby(own).cumcount() % 2 == 1].tolist()
        words = "{copies} of the {rows} rows repeat an earlier row of the batch: "
        words += "it looks loaded twice."
        parts = {"copies": len(rows), "rows": len(new)}
        yield TableFinding(
            "repeat", (), neg_log_p, words, parts, key="rows", figure=len(rows), rows=rows
        )


def _repeats_as_usual(batch: Batch) -> bool:
    """Return whether the batch's share of repeated rows is ordinary for the history's periods."""
    codes = combined_codes([column.values for column in batch.columns])
    is_copy = pd.DataFrame({0: codes, 1: batch.periods.slots}).duplicated().to_numpy()
    if batch.rows.time is not None:
        # No new value equals an old one in a column of which only the format was saved.
        known = [column for column in batch.columns if not is_format_only(column.field)]
        codes = combined_codes([column.values for column in known])
        is_copy = is_copy | (batch.is_new & np.isin(codes, codes[~batch.is_new]))
    return not batch.has_more(is_copy.astype(float))
