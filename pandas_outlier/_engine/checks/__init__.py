"""The checks of single cells, a file each.

Of a cell's checks that object to it, an exact one words the reason. Otherwise the first in this
order does, since it is the plainest. The last repairs the cell, since it knows most.
"""

from pandas_outlier._engine.checks import (
    date_parts,
    extreme,
    fillers,
    forms,
    formulas,
    groups,
    keys,
    levels,
    mappings,
    missingness,
    order,
    pairings,
    regression,
    runs,
    signs,
    spelling,
    systematic_errors,
    time,
    totals,
    unparsed,
)
from pandas_outlier._engine.protocol import Fitter

FITTERS: tuple[Fitter, ...] = (
    runs.fit,
    extreme.fit,
    levels.fit,
    groups.fit,
    pairings.fit,
    regression.fit,
    time.fit,
    date_parts.fit,
    unparsed.fit,
    spelling.fit,
    forms.fit,
    keys.fit,
    missingness.fit,
    mappings.fit,
    formulas.fit,
    order.fit,
    totals.fit,
    signs.fit,
    systematic_errors.fit,
    fillers.fit,
)
# These need no trusted cells, so the loop starts with them.
STARTERS: tuple[Fitter, ...] = (
    extreme.fit,
    levels.fit,
    signs.fit,
    systematic_errors.fit,
    fillers.fit,
)
