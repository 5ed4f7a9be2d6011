"""The checks of single cells, a file each.

Of a cell's checks that object to it, an exact one words the reason. Otherwise the first in this
order does, since it is the plainest. The last repairs the cell, since it knows most.
"""

from pandas_outlier._reasons.checks import (
    crowds,
    date_parts,
    extreme,
    fillers,
    forms,
    formulas,
    gaps,
    groups,
    keys,
    levels,
    mappings,
    order,
    pairings,
    regression,
    runs,
    signs,
    spelling,
    strays,
    time,
    totals,
)
from pandas_outlier._reasons.protocol import Fitter

FITTERS: tuple[Fitter, ...] = (
    runs.fit,
    extreme.fit,
    levels.fit,
    groups.fit,
    pairings.fit,
    regression.fit,
    time.fit,
    date_parts.fit,
    strays.fit,
    spelling.fit,
    forms.fit,
    keys.fit,
    gaps.fit,
    mappings.fit,
    formulas.fit,
    order.fit,
    totals.fit,
    signs.fit,
    crowds.fit,
    fillers.fit,
)
# These need no trusted cells, so the loop starts with them.
STARTERS: tuple[Fitter, ...] = (extreme.fit, levels.fit, signs.fit, crowds.fit, fillers.fit)
