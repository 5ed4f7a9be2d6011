"""The part that each row plays in a description, and a sample of each to draw."""

import numpy as np

from pandas_outlier._common.statistics import spaced_sample

ROLES = ("normal", "contested", "explained", "unexplained")
# More points than these make a picture slower, and no clearer.
_DRAWN = {"normal": 5_000, "contested": 1_000, "explained": 1_000, "unexplained": 1_000}


def sample_by_role(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, dict[str, int]]:
    """From each row's position in ROLES: the rows to draw, their roles, and all rows' counts."""
    everyone = {role: np.flatnonzero(codes == code) for code, role in enumerate(ROLES)}
    rows = np.concatenate([spaced_sample(everyone[role], _DRAWN[role], 0) for role in ROLES])
    return rows, np.array(ROLES)[codes[rows]], {role: len(everyone[role]) for role in ROLES}
