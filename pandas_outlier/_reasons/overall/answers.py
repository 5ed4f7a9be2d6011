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


@np.errstate(all="ignore")
def overall_findings(
    case: Case,
    others: OtherColumns,
    absent: Collection[Hashable],
    is_sample: bool,
    stretches: np.ndarray | None = None,
) -> list[Overall]:
    """The strongest first. What only follows from another finding is left out."""
    found, copies = list(moments(case)), list(repeats(case, others))
    repeated = [own.figure for own in found if own.kind == "repeat"]
    batch = Batch(case, is_sample, stretches) if case.is_new.any() else None
    if batch and copies and _repeats_as_usual(batch):
        copies = []
    found += [own for own in copies if own.figure not in repeated]
    if batch:
        has_gaps = any(own.kind == "gap" for own in found)
        changed = changes(batch, absent, counts=not (copies or has_gaps))
        # A series that lacks moments has a smaller share of the rows.
        told = [("share", (j,)) for j in case.rows.context_positions if has_gaps]
        found += [own for own in changed if (own.kind, own.columns) not in told]
        found += far_off_time(batch)
    return sorted(found, key=lambda own: -own.surprise)


def _repeats_as_usual(batch: Batch) -> bool:
    """Whether the history's periods repeat as many of their rows."""
    codes = pd.Series(combined_codes([column.values for column in batch.columns]))
    return batch.periods.is_dated and batch.is_usual(codes.duplicated().to_numpy())
