"""What all plots share: figures, themes, and users' text kept as text."""

import textwrap
from collections.abc import Hashable
from typing import Any

from pandas_outlier._render.theme import Theme
from pandas_outlier._render.values import show_label

try:
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.text import Text
except ImportError as error:
    raise ImportError(
        'Plots need matplotlib: pip install matplotlib, or install the "plot" extra.'
    ) from error

# Without these, matplotlib reads "$" and "_" as the start of a formula.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def require_matplotlib() -> None:
    if matplotlib.__version_info__ < (3, 10):
        raise ImportError(f"Plots need matplotlib 3.10 or later; this is {matplotlib.__version__}.")


def name(label: Hashable, width: int = 28, lines: int = 1) -> str:
    """A label that fits. A long one loses its middle, since names often differ at the end."""
    text, room = " ".join(show_label(label).split()), width * lines - 2 * (lines - 1)
    if len(text) > room:
        text = text[: room - room // 3 - 1] + "…" + text[-(room // 3) :]
    return textwrap.fill(text, width)


def new_figure(size: tuple[float, float], shown: bool) -> Figure:
    """A figure that pyplot shows, or one that touches no global state and is safe on any thread."""
    require_matplotlib()
    if not shown:
        return Figure(figsize=size, layout="constrained")
    import matplotlib.pyplot as plt

    return plt.figure(figsize=size, layout="constrained")


def apply_theme(figure: Figure, theme: Theme, alt_text: str) -> Figure:
    figure.set_label(alt_text)
    for ax in figure.axes:
        ax.set_facecolor(theme.paper)
        ax.tick_params(colors=theme.ink, which="both")
        for spine in ax.spines.values():
            spine.set_color(theme.ink)
    for text in figure.findobj(Text):
        if text.get_gid() != "own color":
            text.set_color(theme.ink)
    return figure
