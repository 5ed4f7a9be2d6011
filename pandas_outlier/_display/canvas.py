"""Make and style the figures of all plots, and keep users' text from being read as formulas."""

import textwrap
from collections.abc import Hashable
from typing import Any

import numpy as np

from pandas_outlier._display.html import Theme
from pandas_outlier._display.values import show_label

try:
    import matplotlib
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.text import Text
except ImportError as error:
    raise ImportError(
        'Plots need matplotlib: pip install matplotlib, or install the "plot" extra.'
    ) from error

# Without these, matplotlib reads "$" and "_" as the start of a formula.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
# Normal rows are drawn in a gray that shows on both light and dark backgrounds.
GRAY = "#8b949e"
# Outliers are drawn in a red that does so too.
RED = "#e0452b"
# Each role has its own shape as well, for readers who cannot tell the colors apart.
MARKS: dict[str, dict[str, Any]] = {
    "normal": {"color": GRAY, "marker": "o", "s": 9, "alpha": 0.45, "linewidths": 0},
    "contested": {"color": "#e69f00", "marker": "^", "s": 22, "alpha": 0.9, "linewidths": 0},
    "unexplained": {"color": "#2f8fd8", "marker": "x", "s": 26, "linewidths": 1.2},
    "explained": {"color": RED, "marker": "D", "s": 22, "alpha": 0.9, "linewidths": 0},
}


def require_matplotlib() -> None:
    if matplotlib.__version_info__ < (3, 10):
        raise ImportError(f"Plots need matplotlib 3.10 or later; this is {matplotlib.__version__}.")


def name(label: Hashable, width: int = 28, lines: int = 1) -> str:
    """Return a label that fits. A long one loses its middle, since ends often differ."""
    text, room = " ".join(show_label(label).split()), width * lines - 2 * (lines - 1)
    if len(text) > room:
        text = text[: room - room // 3 - 1] + "…" + text[-(room // 3) :]
    return textwrap.fill(text, width)


def new_figure(size: tuple[float, float], shown: bool) -> Figure:
    """Return a pyplot figure if it is to be `shown`, or else one that is safe on any thread."""
    require_matplotlib()
    if not shown:
        return Figure(figsize=size, layout="constrained")
    import matplotlib.pyplot as plt

    return plt.figure(figsize=size, layout="constrained")


def legend_entry(words: str, drawn: int, total: int) -> str:
    return f"{words} ({total:,})" if drawn == total else f"{words} ({drawn:,} of {total:,})"


def finish(ax: Any, columns: int = 2) -> None:
    """Put the legend above the plot, where it hides no row."""
    ax.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1.01),
        ncols=columns,
        frameon=False,
        fontsize=9,
        borderaxespad=0,
    )
    ax.spines[["top", "right"]].set_visible(False)


def lanes(ax: Any, names: list[str], slots: np.ndarray) -> np.ndarray:
    """Give each name a horizontal band, and return a jittered height for each row in its band."""
    ax.set_yticks(range(len(names)), names, **LITERAL)
    ax.set_ylim(-0.6, len(names) - 0.4)
    return slots + np.random.default_rng(0).uniform(-0.3, 0.3, len(slots))


def apply_theme(figure: Figure, theme: Theme, alt_text: str) -> Figure:
    """Color the figure's backgrounds, axes and text for a theme, and label it with `alt_text`."""
    figure.set_label(alt_text)
    for ax in figure.findobj(Axes):
        ax.set_facecolor(theme.paper)
        ax.tick_params(colors=theme.ink, which="both")
        for spine in ax.spines.values():
            spine.set_color(theme.ink)
    for text in figure.findobj(Text):
        if text.get_gid() != "own color":
            text.set_color(theme.ink)
    return figure
