"""All the overall findings of a case."""

from collections.abc import Collection, Hashable

import numpy as np

from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.overall.counts import counts
from pandas_outlier._reasons.overall.finding import Overall
from pandas_outlier._reasons.overall.moments import moments
from pandas_outlier._reasons.overall.periods import Batch
from pandas_outlier._reasons.overall.repeats import OtherColumns, repeats
from pandas_outlier._reasons.overall.shares import shares
from pandas_outlier._reasons.overall.shifts import far_off_time, shifts


@np.errstate(all="ignore")
def overall_findings(
    case: Case, others: OtherColumns, absent: Collection[Hashable], is_sample: bool
) -> list[Overall]:
    """The strongest first. What only follows from another finding is left out."""
    found, copies = list(moments(case)), list(repeats(case, others))
    repeated = [own.parts["count"] for own in found if own.kind == "repeat"]
    found += [own for own in copies if own.parts["copies"] not in repeated]
    if case.is_new.any():
        batch = Batch(case)
        columns = batch.columns()
        changes = list(shares(batch, columns, absent))
        told = {j for own in changes for j in own.columns}
        found += changes + list(shifts(batch, [j for j in columns if j not in told]))
        found += far_off_time(batch)
        if not copies and not any(own.kind == "gap" for own in found):
            found += counts(batch, is_sample)
    return sorted(found, key=lambda own: -own.surprise)
