"""All the overall findings of a case."""

from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd

from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.overall.batch import Batch
from pandas_outlier._reasons.overall.changes import changes
from pandas_outlier._reasons.overall.clocks import far_off_time
from pandas_outlier._reasons.overall.finding import Overall
from pandas_outlier._reasons.overall.moments import moments
from pandas_outlier._reasons.overall.repeats import OtherColumns, repeats
from pandas_outlier._table.column import combined_codes

# The share of rows that look wrong must grow by this angle: from none to 0.25%, or from 1% to 2.2%.
# Errors come in bursts, so it counts as several tries.
_LARGE, _TRIES = 0.1, 10


@np.errstate(all="ignore")
def overall_findings(
    case: Case, others: OtherColumns, absent: Collection[Hashable], stretches: np.ndarray | None
) -> list[Overall]:
    """The strongest first. What only follows from another finding is left out.

    `stretches` are those of a baseline's history.
    """
    found, copies = list(moments(case)), list(repeats(case, others))
    if stretches is not None:
        batch = Batch(case, stretches)
        if copies and _repeats_as_usual(batch):
            copies = []
        found += _of_a_batch(batch, absent, "gap" in {own.kind for own in found}, bool(copies))
    repeated = [own.figure for own in found if own.kind == "repeat"]
    found += [own for own in copies if own.figure not in repeated]
    return sorted(found, key=lambda own: -own.surprise)


def _of_a_batch(
    batch: Batch, absent: Collection[Hashable], has_gaps: bool, has_copies: bool
) -> list[Overall]:
    """Copies explain the count of rows. So do absent moments, and a series' share of it too."""
    told = [("share", (j,)) for j in batch.rows.context_positions if has_gaps]
    found = changes(batch, absent, counts=not (has_copies or has_gaps))
    return [*(own for own in found if (own.kind, own.columns) not in told), *far_off_time(batch)]


@np.errstate(all="ignore")
def has_more_odd_rows(case: Case, stretches: np.ndarray, odd: np.ndarray) -> bool:
    """`odd` is 1 for each row that looks wrong, 0 for one that does not, and else NaN."""
    return Batch(case, stretches).has_more(odd, _LARGE, _TRIES)


def _repeats_as_usual(batch: Batch) -> bool:
    """Whether the history's periods repeat as many of their rows."""
    codes = combined_codes([column.values for column in batch.columns])
    is_copy = pd.DataFrame({0: codes, 1: batch.periods.slots}).duplicated().to_numpy()
    if batch.rows.time is not None:
        is_copy = is_copy | (batch.is_new & np.isin(codes, codes[~batch.is_new]))
    return not batch.has_more(is_copy.astype(float))
