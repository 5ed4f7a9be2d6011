"""Hold what all descriptions of outliers show: a summary in sections, and a role for each row."""

from typing import NamedTuple

import numpy as np

from pandas_outlier._common.statistics import spaced_sample

# A contested row is a normal one that the description takes for an outlier.
ROLES = ("normal", "contested", "explained", "unexplained")
# More points than these make a picture slower, and no clearer.
_DRAWN = {"normal": 5_000, "contested": 1_000, "explained": 1_000, "unexplained": 1_000}


class Section(NamedTuple):
    """Hold one titled list of a summary."""

    title: str
    lines: list[str]


class Summary(NamedTuple):
    """Hold the text of a summary, for printing or for a page."""

    headline: str
    sections: list[Section]


def as_text(summary: Summary) -> str:
    """Return the headline, and then each section as a title with a bulleted list."""
    blocks = ["\n- ".join([f"{title}:", *lines]) for title, lines in summary.sections]
    return "\n\n".join([summary.headline, *blocks])


def sample_by_role(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, dict[str, int]]:
    """Return the rows to draw, their roles, and the number of all rows in each role.

    `codes` has each row's position in `ROLES`, or -1 for a row that is not to be drawn.
    """
    everyone = {role: np.flatnonzero(codes == code) for code, role in enumerate(ROLES)}
    rows = np.concatenate([spaced_sample(everyone[role], _DRAWN[role], 0) for role in ROLES])
    return rows, np.array(ROLES)[codes[rows]], {role: len(everyone[role]) for role in ROLES}
