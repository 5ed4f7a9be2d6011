"""Find the outliers among new rows, and backtest how many the history's own rows would have had."""

from dataclasses import replace

import numpy as np

from pandas_outlier._common.arguments import count_or_share
from pandas_outlier._common.run import Run
from pandas_outlier._engine.answers import find_rows
from pandas_outlier._engine.case import Case
from pandas_outlier._engine.engine import Engine
from pandas_outlier._engine.options import Ranking
from pandas_outlier._engine.reasoning import RowFindings
from pandas_outlier._monitor.folds import N_FOLDS
from pandas_outlier._monitor.history import History
from pandas_outlier._monitor.known_formats import without_known_formats

# With a time column, this share of the folds is held out. The rest must still make a baseline.
_LAST = 0.35
# These options ask for every row with a significant finding.
_CLEAR_ROWS = Ranking()


def find_new_rows(engine: Engine, case: Case, options: Ranking, run: Run) -> RowFindings:
    """Return the findings about the new rows, except for formats that the history has too.

    If the user asked for the `top` rows and some of them are dropped for that reason, the search is
    repeated with a larger number, so that enough remain.
    """
    asked = np.flatnonzero(case.is_new)
    row_findings = find_rows(engine, case, asked, options, run)
    kept = without_known_formats(row_findings)
    if options.top is not None and len(kept.by_row) < len(row_findings.by_row):
        count = count_or_share("top", options.top, len(asked))
        count += len(find_rows(engine, case, asked, _CLEAR_ROWS, run).by_row)
        options = replace(options, top=min(count, len(asked)))
        kept = without_known_formats(find_rows(engine, case, asked, options, run))
    return kept


def replay(history: History, run: Run) -> np.ndarray:
    """Return 1 for each history row that is flagged when held out, 0 if it is not, or NaN.

    This estimates the usual rate of flagged rows, which the verdict compares a batch with. With a
    time column, the last folds are checked against the earlier ones, and the earlier ones get NaN.
    Otherwise it is two-fold cross-validation on alternating folds.
    """
    folds, odd = history.folds, np.full(len(history.rows), np.nan)
    parts = [folds % 2 == 0, folds % 2 == 1]
    if history.rows.time is not None:
        parts = [folds >= (1 - _LAST) * N_FOLDS]
    for is_judged in parts:
        if is_judged.any() and np.sum(~is_judged) > 1:
            past = replace(history, rows=history.rows.take(~is_judged))
            case = past.case(history.rows.take(is_judged))
            row_findings = find_new_rows(past.engine(), case, _CLEAR_ROWS, run)
            odd[is_judged] = np.isin(
                np.flatnonzero(case.is_new), [own[0].row for own in row_findings.by_row]
            )
    return odd
