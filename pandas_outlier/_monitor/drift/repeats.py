"""Detect a batch that repeats its own rows, or the history's, more often than the feed does."""

import math

import numpy as np
import pandas as pd

from pandas_outlier._audit.table_checks.duplicates import later_copies, repeat_finding, row_hashes
from pandas_outlier._audit.table_checks.finding import EVIDENCE_ODDS, TableFinding
from pandas_outlier._audit.table_checks.other_columns import OtherColumns
from pandas_outlier._display.values import show_share
from pandas_outlier._monitor.drift.backtest import corrected_evidence
from pandas_outlier._monitor.drift.batch import MIN_ROWS_FOR_SHARE, Batch
from pandas_outlier._table.column import combined_codes
from pandas_outlier._table.digests import is_format_only

# A history without copies may still have a rate of this many in all its rows (the rule of three).
_UNSEEN_COPIES = 3
# A smaller sample of the history would miss a low rate of copies.
_LEAST_SAMPLE = 1_000
# Copies come in bursts, so their p-value is corrected as if for this many tests.
_BURST_TESTS = 10


def repeated_rows(batch: Batch, others: OtherColumns) -> TableFinding | None:
    """Return a finding if the new rows repeat each other, or the history, unusually often.

    The copies must pass two tests. The backtest (`Batch.has_more`) compares their share with that
    in the history's periods, which allows for copies that come in bursts. A binomial test compares
    it with the rate in the whole history, which allows for large batches having more copies by
    chance. Failing that, `_loaded_twice` looks for a batch in which every row comes an even number
    of times.

    `others` holds the batch's columns that the baseline does not read. Copies within the batch must
    agree in those too. Rows that the history has already are only sought where there is a `time`,
    and not in a batch that is at least half as large as the kept history, since that is probably
    the history itself.
    """
    case, is_new = batch.case, batch.is_new
    new, whole = np.flatnonzero(is_new), row_hashes(case, range(len(batch.columns)))
    # For the backtest, a copy repeats a row of its own period, which is as long as the batch.
    is_copy = pd.DataFrame({0: whole, 1: batch.periods.blocks}).duplicated().to_numpy()
    candidates = [
        ("repeat an earlier row of the batch", whole, new[later_copies(whole[new], others)])
    ]
    if batch.rows.time is not None and 2 * len(new) < np.sum(~is_new):
        # Of some identifiers a saved baseline has only the format, so no new row equals it there.
        known = [j for j, column in enumerate(batch.columns) if not is_format_only(column.field)]
        comparable = row_hashes(case, known)
        is_in_history = is_new & np.isin(comparable, comparable[~is_new])
        is_copy = is_copy | is_in_history
        candidates.append(
            ("are in the baseline already", comparable, np.flatnonzero(is_in_history))
        )
    for what, hashes, rows in candidates:
        if len(rows) < MIN_ROWS_FOR_SHARE:
            continue
        usual, highest = _usual_rate(batch, hashes[~is_new], len(new))
        neg_log_p = _binomial_tail_bound(len(rows), len(new), highest)
        is_many = len(rows) > highest * len(new) and neg_log_p > math.log(EVIDENCE_ODDS)
        if is_many and batch.has_more(is_copy.astype(float)):
            words = f"{what}; in the baseline, {show_share(usual)} of rows are repeats"
            return repeat_finding(rows, len(new), neg_log_p, "rows", words)
    return _loaded_twice(batch, others)


def _usual_rate(batch: Batch, hashes: np.ndarray, size: int) -> tuple[float, float]:
    """Return the history's share of repeated rows, and the highest ordinary one for this `size`.

    More rows repeat each other more often, so the share is measured on a sample as large as the
    batch, and extrapolated if the batch is larger than the history. Rows that hold a date can only
    repeat within that date, so there the whole history is used. The highest ordinary share is
    twice the estimate, but at most halfway from it to 1.

    `hashes` has a hash of each row of the history, and `size` is the batch's number of rows. The
    estimate allows for three copies more than were seen, so it is never 0.
    """
    sample = hashes
    if not any(column.kind == "date" for column in batch.columns):
        sample = np.random.default_rng(0).permutation(hashes)[: max(size, _LEAST_SAMPLE)]
    usual = 1 - len(pd.unique(sample)) / len(sample)
    rate = 1 - (1 - min(1, usual + _UNSEEN_COPIES / len(hashes))) ** max(1, size / len(hashes))
    return usual, min(2 * rate, (1 + rate) / 2)


def _binomial_tail_bound(count: int, rows: int, share: float) -> float:
    """Return minus the log of the Chernoff bound on a binomial tail probability.

    The tail is that of `count` successes in `rows` trials with probability `share`, on whichever
    side of `share` the count lies. The result is `rows` times the Kullback-Leibler divergence
    between the observed and the expected share.
    """
    observed, share = count / rows, min(max(share, 1e-12), 1 - 1e-12)
    return rows * sum(
        p * math.log(p / q) for p, q in ((observed, share), (1 - observed, 1 - share)) if p
    )


def _loaded_twice(batch: Batch, others: OtherColumns) -> TableFinding | None:
    """Return a finding if every row of the batch comes an even number of times.

    Where the rows of a group are often identical, a double load hardly raises the share of copies.
    It still leaves no row with an odd number of copies. The p-value is the chance of that in each
    of the batch's groups, which is taken from the history by Laplace's rule of succession.

    Copies must also agree in `others`, the batch's columns that the baseline does not read. The
    finding blames every second copy.
    """
    new = np.flatnonzero(batch.is_new)
    if len(new) % 2:
        return None
    codes = combined_codes([batch.groups, *(column.values for column in batch.columns)])
    is_even = pd.Series(np.bincount(codes)[codes] % 2 == 0)
    if not is_even[batch.is_new].all():
        return None
    whole_rows = pd.Series(combined_codes([codes[new], others(np.arange(len(new)), True)]))
    usual = is_even[batch.is_old].groupby(batch.groups[batch.is_old]).all()
    chance = (usual.sum() + 1) / (len(usual) + 2)
    neg_log_p = corrected_evidence(
        -np.log(chance) * len(np.unique(batch.groups[new])), _BURST_TESTS
    )
    if neg_log_p and not (whole_rows.value_counts() % 2).any():
        rows = new[whole_rows.groupby(whole_rows).cumcount() % 2 == 1]
        words = "repeat an earlier row of the batch, as if it had been loaded twice"
        return repeat_finding(rows, len(new), neg_log_p, "rows", words)
    return None
