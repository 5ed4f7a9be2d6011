"""The checks of single cells, a file each.

Of a cell's checks that object to it, the first in this order words the reason if it can, since it
is the plainest. The last repairs the cell, since it knows most.
"""

from pandas_outlier._reasons.checks import (
    crowds,
    extreme,
    groups,
    levels,
    pairings,
    regression,
    runs,
    time,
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
    crowds.fit,
)
# These need no trusted cells, so the loop starts with them.
STARTERS: tuple[Fitter, ...] = (extreme.fit, levels.fit, crowds.fit)
