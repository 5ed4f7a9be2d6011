"""Detect a batch that repeats its own rows, or the history's, more often than the feed does."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from pandas_outlier._audit.table_checks.duplicates import later_copies, repeat_finding, row_hashes
from pandas_outlier._audit.table_checks.finding import EVIDENCE_ODDS, TableFinding
from pandas_outlier._audit.table_checks.other_columns import OtherColumns
from pandas_outlier._display.values import show_share
from pandas_outlier._engine.case import Case
from pandas_outlier._monitor.drift.backtest import corrected_evidence
from pandas_outlier._monitor.drift.batch import Batch
from pandas_outlier._table.column import combined_codes
from pandas_outlier._table.sealed import is_format_only

# A history without copies may still have a rate of this many in all its rows (the rule of three).
_UNSEEN_COPIES = 3
# Copies come in bursts, so their p-value is corrected as if for this many tests.
_BURST_TESTS = 10


def repeated_rows(batch: Batch, others: OtherColumns) -> list[TableFinding]:
    """Return the finding about the batch's repeated rows, if there is one."""
    case = batch.case
    columns = list(range(len(case.rows.columns)))
    copies = list(_in_a_batch(case, row_hashes(case, columns), others))
    # Of some identifiers a saved baseline has only the format, so no new row equals it there.
    known = [j for j in columns if not is_format_only(case.rows.columns[j].field)]
    if not copies and known != columns:
        copies = list(_in_a_batch(case, row_hashes(case, known), others))
    if copies and _repeats_as_usual(batch):
        copies = []
    return copies or list(_loaded_twice(batch, others))


def _in_a_batch(case: Case, keys: np.ndarray, others: OtherColumns) -> Iterator[TableFinding]:
    """Yield a finding if new rows repeat each other, or the history, more than its own rows do."""
    old, new, first = keys[case.reference], keys[case.is_new], int(case.is_new.argmax())
    before = 1 - len(pd.unique(old)) / len(old)
    # More rows meet more often. With a date in them they meet only within it, and so as often.
    if not any(column.kind == "date" for column in case.rows.columns):
        some = np.random.default_rng(0).permutation(old)[: max(len(new), EVIDENCE_ODDS // 2)]
        before = 1 - len(pd.unique(some)) / len(some)
    likely = 1 - (1 - min(1, before + _UNSEEN_COPIES / len(old))) ** max(1, len(new) / len(old))
    likely = min(2 * likely, (1 + likely) / 2)
    found = {"repeat an earlier row of the batch": later_copies(new, others)}
    if case.rows.time is not None and 2 * len(new) < len(old):
        found["are in the baseline already"] = np.flatnonzero(np.isin(new, old))
    for what, rows in found.items():
        neg_log_p = _binomial_tail_bound(len(rows), len(new), likely)
        if len(rows) > max(2, likely * len(new)) and neg_log_p > math.log(EVIDENCE_ODDS):
            words = f"{what}; in the baseline, {show_share(before)} of rows are repeats"
            yield repeat_finding(first + rows, len(new), neg_log_p, "rows", words)
            return


def _binomial_tail_bound(count: int, rows: int, share: float) -> float:
    """Return minus the log of the Chernoff bound on a binomial tail probability.

    The tail is that of `count` successes in `rows` trials with probability `share`. The result is
    `rows` times the Kullback-Leibler divergence between the observed and the expected share.
    """
    own, share = count / rows, min(max(share, 1e-12), 1 - 1e-12)
    return rows * sum(p * math.log(p / q) for p, q in ((own, share), (1 - own, 1 - share)) if p)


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
    neg_log_p = corrected_evidence(
        -np.log(chance) * len(np.unique(batch.groups[new])), _BURST_TESTS
    )
    if neg_log_p and not (own.value_counts() % 2).any():
        rows = new[own.groupby(own).cumcount() % 2 == 1]
        words = "repeat an earlier row of the batch, as if it had been loaded twice"
        yield repeat_finding(rows, len(new), neg_log_p, "rows", words)
