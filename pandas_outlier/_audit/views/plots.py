"""The picture of an issue: the suspects among comparable rows, in the user's units."""

from typing import TYPE_CHECKING, Any

import numpy as np

import pandas_outlier._display.canvas as canvas
from pandas_outlier._audit.views.data import Bars, Panel
from pandas_outlier._display.html import Theme
from pandas_outlier._display.ruler import Ruler

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BLUE = "#2f8fd8"
_MARKS: dict[str, dict[str, Any]] = {
    "other": canvas.MARKS["normal"],
    "comparable": {"color": _BLUE, "marker": "s", "s": 10, "alpha": 0.6, "linewidths": 0},
    "suspect": canvas.MARKS["explained"] | {"s": 30, "zorder": 3},
}
_WORDS = {"other": "other rows", "comparable": "comparable rows", "suspect": "these rows"}
_WIDTH = 8  # In inches, which fills the page's width.
_NAMED_ROWS = 3  # More labels would cover the marks.
_MOST_RANGES = 25  # More lines for usual ranges would merge into a block.
# Names that are nearer to each other than these shares of the plot's width and height overlap.
_NAME_ROOM = 0.15, 0.08


def issue_figure(picture: list[Panel] | Bars, alt_text: str, theme: Theme) -> "Figure":
    """Return a bar chart, or a scatter plot for each panel, one above the other."""
    if isinstance(picture, Bars):
        figure = canvas.new_figure((_WIDTH, 0.8 + 0.28 * len(picture.names)), shown=False)
        _draw_bars(figure.subplots(), picture)
    else:
        heights = [1.9 if p.against is None else 2.5 if p.is_series else 3.4 for p in picture]
        figure = canvas.new_figure((_WIDTH, sum(heights)), shown=False)
        for ax, panel in zip(
            figure.subplots(len(picture), squeeze=False).flat, picture, strict=True
        ):
            _draw_panel(ax, panel)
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


def _draw_panel(ax: "Axes", panel: Panel) -> None:
    """Draw the suspect column against another, or as a strip plot if there is no other.

    The suspects are marked, each with the range that is usual among its comparable rows.
    """
    is_suspect, against = panel.roles == "suspect", panel.against
    # Names of levels read best down the side.
    is_across = against is None or (against.is_category and not panel.suspect.is_category)
    own_axis, other_axis = (ax.xaxis, ax.yaxis) if is_across else (ax.yaxis, ax.xaxis)
    ruler = Ruler(own_axis, panel.suspect, is_suspect)
    if against is None:
        other = canvas.lanes(ax, [_WORDS["other"], _WORDS["suspect"]], is_suspect)
    else:
        other = Ruler(other_axis, against, is_suspect).positions
    x, y = (ruler.positions, other) if is_across else (other, ruler.positions)
    if panel.is_series and len(np.unique(x)) == len(x):
        ax.plot(np.sort(x), y[np.argsort(x)], color=canvas.GRAY, linewidth=1, zorder=0)
    for role, marks in _MARKS.items():
        if (rows := panel.roles == role).any():
            entry = _WORDS[role] + " (some)" * bool(rows.sum() < panel.totals[role])
            ax.scatter(x[rows], y[rows], label=entry, **marks)
    ranged = np.flatnonzero(~np.isnan(panel.usual).any(axis=0))[:_MOST_RANGES]
    if against is not None and len(ranged):
        lines = ax.hlines if is_across else ax.vlines
        low, high = (ruler.at(ends) for ends in panel.usual[:, ranged])
        lines(other[ranged], low, high, "#1a7f37", lw=2, alpha=0.8, label="usual range", zorder=2)
    _name_rows(ax, panel, x, y)
    canvas.finish(ax, columns=4)
    if panel.caption:
        ax.set_title(canvas.name(panel.caption, 80), loc="left", size=10, pad=22, **canvas.LITERAL)


def _name_rows(ax: "Axes", panel: Panel, x: np.ndarray, y: np.ndarray) -> None:
    """Write the index label beside each of the strongest suspects, where there is room."""
    ax.autoscale_view()
    points = np.column_stack([x, y])[: len(panel.labels)]
    shares = (ax.transData + ax.transAxes.inverted()).transform(points)
    named: list[int] = []
    for slot, label in enumerate(panel.labels[:_NAMED_ROWS]):
        is_near = (np.abs(shares - shares[slot]) <= _NAME_ROOM).all(axis=1)
        # Among many marks, a name would cover the others.
        if not is_near[named].any() and is_near.sum() <= _NAMED_ROWS:
            named.append(slot)
            is_left = shares[slot, 0] < 0.6
            ax.annotate(
                f"row {canvas.name(label, 24)}",
                (x[slot], y[slot]),
                xytext=(6 if is_left else -6, 0),
                textcoords="offset points",
                ha="left" if is_left else "right",
                va="center",
                fontsize=8,
                **canvas.LITERAL,
            )
