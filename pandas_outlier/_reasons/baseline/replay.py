"""Which rows of a batch look wrong, and which of the history's own did when they were new."""

from dataclasses import replace

import numpy as np

from pandas_outlier._arguments import count_or_share
from pandas_outlier._options.reasons import FindOptions
from pandas_outlier._reasons.answers import find_rows
from pandas_outlier._reasons.baseline.history import History
from pandas_outlier._reasons.baseline.stretches import STRETCHES
from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.engine import Engine
from pandas_outlier._reasons.policy.customs import without_customs
from pandas_outlier._reasons.reasoning import Audit
from pandas_outlier._run import Run

# With a time, this share of the stretches is judged.
_LAST = 0.35
_CLEAR_ROWS = FindOptions(None, "values", 1)


def find_new_rows(engine: Engine, case: Case, options: FindOptions, run: Run) -> Audit:
    """As `find_rows`, less what is the history's custom."""
    asked = np.flatnonzero(case.is_new)
    audit = find_rows(engine, case, asked, options, run)
    kept = without_customs(audit)
    if options.top is not None and len(kept.by_row) < len(audit.by_row):
        count = count_or_share("top", options.top, len(asked))
        count += len(find_rows(engine, case, asked, _CLEAR_ROWS, run).by_row)
        options = replace(options, top=min(count, len(asked)))
        kept = without_customs(find_rows(engine, case, asked, options, run))
    return kept


def replay(history: History, run: Run) -> np.ndarray:
    """For each row: 1 if it looks wrong to a baseline of the other stretches, 0 if not, or NaN.

    With a time, only the last are judged, by those before. Otherwise each half is, by the other.
    """
    stretches, odd = history.stretches, np.full(len(history.rows), np.nan)
    parts = [stretches % 2 == 0, stretches % 2 == 1]
    if history.rows.time is not None:
        parts = [stretches >= (1 - _LAST) * STRETCHES]
    for is_judged in parts:
        if is_judged.any() and np.sum(~is_judged) > 1:
            past = replace(history, rows=history.rows.take(~is_judged))
            case = past.case(history.rows.take(is_judged))
            audit = find_new_rows(past.engine(), case, _CLEAR_ROWS, run)
            odd[is_judged] = np.isin(
                np.flatnonzero(case.is_new), [own[0].row for own in audit.by_row]
            )
    return odd
