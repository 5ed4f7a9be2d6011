"""Name the role of each row in a description, and sample the rows of each role for a plot."""

import numpy as np

from pandas_outlier._common.statistics import spaced_sample

# A contested row is a normal one that the description takes for an outlier.
ROLES = ("normal", "contested", "explained", "unexplained")
# More points than these make a picture slower, and no clearer.
_DRAWN = {"normal": 5_000, "contested": 1_000, "explained": 1_000, "unexplained": 1_000}


def sample_by_role(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, dict[str, int]]:
    """Return the rows to draw, their roles, and the number of all rows in each role.

    `codes` has each row's position in `ROLES`, or -1 for a row that is not to be drawn.
    """
    everyone = {role: np.flatnonzero(codes == code) for code, role in enumerate(ROLES)}
    rows = np.concatenate([spaced_sample(everyone[role], _DRAWN[role], 0) for role in ROLES])
    return rows, np.array(ROLES)[codes[rows]], {role: len(everyone[role]) for role in ROLES}
