"""The picture of an issue: the suspects among comparable rows, in the user's units."""

from typing import TYPE_CHECKING, Any

import numpy as np

import pandas_outlier._display.canvas as canvas
from pandas_outlier._audit.views.data import ROLES, Bars, Scatter
from pandas_outlier._display.html import Theme
from pandas_outlier._display.ruler import Ruler

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SUSPECT, _COMPARABLE, _OTHER = ROLES
_MARKS: dict[str, dict[str, Any]] = {
    _OTHER: canvas.MARKS["normal"],
    _COMPARABLE: {"color": "#2f8fd8", "marker": "s", "s": 10, "alpha": 0.6, "linewidths": 0},
    _SUSPECT: canvas.MARKS["explained"] | {"s": 30, "zorder": 3},
}
_WIDTH = 8  # In inches, which fills the page's width.
_MOST_RANGES = 25  # More lines for usual ranges would merge into a block.


def issue_figure(picture: Scatter | Bars, alt_text: str, theme: Theme) -> "Figure":
    """Return a bar chart or a scatter plot."""
    if isinstance(picture, Bars):
        figure = canvas.new_figure((_WIDTH, 0.8 + 0.28 * len(picture.names)), shown=False)
        _draw_bars(figure.subplots(), picture)
    else:
        figure = canvas.new_figure((_WIDTH, 1.9 if picture.against is None else 3.2), shown=False)
        _draw_scatter(figure.subplots(), picture)
    return canvas.apply_theme(figure, theme, alt_text)


def _draw_bars(ax: "Axes", bars: Bars) -> None:
    """Draw the number of rows at each level, with the suspect levels in red."""
    colors = [canvas.RED if is_suspect else canvas.GRAY for is_suspect in bars.is_suspect]
    drawn = ax.barh(range(len(bars.rows)), bars.rows, color=colors)
    texts = ax.bar_label(drawn, [f"{rows:,}" for rows in bars.rows], padding=4)
    ax.set_yticks(range(len(bars.rows)), [canvas.name(n) for n in bars.names], **canvas.LITERAL)
    for text, is_suspect in zip(texts, bars.is_suspect, strict=True):
        if is_suspect:
            text.set(color=canvas.RED, weight="bold", gid="own color")
    ax.set_xlabel(f"{bars.counted}, by {canvas.name(bars.label, 60)}", **canvas.LITERAL)
    ax.set(xticks=[], xlim=(0, 1.12 * max(bars.rows)), ylim=(len(bars.rows) - 0.4, -0.6))
    ax.spines[["top", "right", "bottom"]].set_visible(False)


def _draw_scatter(ax: "Axes", scatter: Scatter) -> None:
    """Draw the suspect column against another, or as a strip plot if there is no other.

    The suspects are marked, each with the range that is usual among its comparable rows.
    """
    is_suspect, against = scatter.roles == _SUSPECT, scatter.against
    # Names of levels read best down the side.
    is_across = against is None or (against.is_category and not scatter.suspect.is_category)
    own_axis, other_axis = (ax.xaxis, ax.yaxis) if is_across else (ax.yaxis, ax.xaxis)
    ruler = Ruler(own_axis, scatter.suspect, is_suspect)
    if against is None:
        other = canvas.lanes(ax, [_OTHER, _SUSPECT], is_suspect)
    else:
        other = Ruler(other_axis, against, is_suspect).positions
    x, y = (ruler.positions, other) if is_across else (other, ruler.positions)
    if scatter.is_series and len(np.unique(x)) == len(x):
        ax.plot(np.sort(x), y[np.argsort(x)], color=canvas.GRAY, linewidth=1, zorder=0)
    for role, marks in _MARKS.items():
        if (rows := scatter.roles == role).any():
            ax.scatter(x[rows], y[rows], label=role, **marks)
    ranged = np.flatnonzero(~np.isnan(scatter.usual).any(axis=0))[:_MOST_RANGES]
    if against is not None and len(ranged):
        lines = ax.hlines if is_across else ax.vlines
        low, high = (ruler.at(ends) for ends in scatter.usual[:, ranged])
        lines(other[ranged], low, high, "#1a7f37", lw=2, alpha=0.8, label="usual range", zorder=2)
    canvas.finish(ax, columns=4)
    if scatter.caption:
        ax.set_title(
            canvas.name(scatter.caption, 80), loc="left", size=10, pad=22, **canvas.LITERAL
        )
