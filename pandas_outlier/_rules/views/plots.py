"""Plot the rows along up to two terms of each rule, with the matching region shaded."""

import textwrap
from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

import pandas_outlier._display.canvas as canvas
from pandas_outlier._display.html import Theme
from pandas_outlier._display.ruler import Ruler
from pandas_outlier._rules.conditions import Among, Bound, Condition, stored_threshold
from pandas_outlier._rules.views.data import RulePicture
from pandas_outlier._rules.views.text import rule_text, term_text
from pandas_outlier._table.column import Column

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_WORDS = {
    "normal": "normal",
    "contested": "normal, matched",
    "unexplained": "outlier, not matched here",
    "explained": "outlier, matched",
}
Span = tuple[float, float]


def plot_rules(pictures: Sequence[RulePicture], ax: Any, shown: bool = True) -> Any:
    """Draw each rule on its own Axes, and return those. Without `ax`, make a new figure."""
    if ax is None:
        heights = [4.6 if len(picture.terms) > 1 else 3.2 for picture in pictures]
        figure = canvas.new_figure((8, sum(heights)), shown)
        ax = figure.subplots(len(pictures), squeeze=False, height_ratios=heights)[:, 0]
    axes = np.asarray(ax, dtype=object).ravel()
    if len(axes) != len(pictures):
        raise ValueError(
            f"ax must hold an Axes for each of the {len(pictures)} rules; got {len(axes)}."
        )
    for own, picture in zip(axes, pictures, strict=True):
        _draw(own, picture)
    return ax


def rules_figure(pictures: Sequence[RulePicture], theme: Theme) -> "Figure":
    figure = plot_rules(pictures, None, shown=False)[0].figure
    return canvas.apply_theme(figure, theme, "The rows along each rule's conditions")


def _draw(ax: "Axes", picture: RulePicture) -> None:
    """Draw one rule: its rows by role, the region in which they match, and its text as the title.

    With only one term, the outliers and the normal rows each get a horizontal band. The region is
    the product of the intervals in which all conditions on each axis hold.
    """
    is_marked = picture.roles == "explained"
    rulers = [
        Ruler(axis, column, is_marked, term_text(term))
        for axis, term, column in zip(
            (ax.xaxis, ax.yaxis), picture.terms, picture.columns, strict=False
        )
    ]
    x, y = rulers[0].positions, rulers[-1].positions
    if len(rulers) == 1:
        is_outlier = np.isin(picture.roles, ("explained", "unexplained"))
        y = canvas.lanes(ax, ["normal", "outlier"], is_outlier)
        ax.set_ylabel("label")
    for role, marks in canvas.MARKS.items():
        if (rows := picture.roles == role).any():
            entry = canvas.legend_entry(_WORDS[role], rows.sum(), picture.totals[role])
            ax.scatter(x[rows], y[rows], label=entry, rasterized=True, **marks)
    limits = ax.get_xlim(), ax.get_ylim()
    spans = [[limit] for limit in limits]
    for side, (term, ruler) in enumerate(zip(picture.terms, rulers, strict=True)):
        for condition in picture.rule:
            if condition.term == term:
                own = _spans(condition, ruler, picture.columns[side], limits[side])
                spans[side] = [
                    (max(a[0], b[0]), min(a[1], b[1])) for a, b in product(spans[side], own)
                ]
    for across, (low, high) in product(*([s for s in side if s[0] < s[1]] for side in spans)):
        ax.fill_between(across, low, high, facecolor=canvas.RED, alpha=0.12, zorder=0)
    ax.set(xlim=limits[0], ylim=limits[1])
    title = textwrap.fill(textwrap.shorten(rule_text(picture.rule), 240), 85)
    if rest := tuple(c for c in picture.rule if c.term not in picture.terms):
        title += "\n" + textwrap.fill(
            textwrap.shorten(f"Shown: rows with {rule_text(rest)}", 160), 85
        )
    ax.set_title(title, loc="left", fontsize=10, pad=36, **canvas.LITERAL)
    canvas.finish(ax)


def _spans(condition: Condition, ruler: Ruler, column: Column, limits: Span) -> list[Span]:
    """Return the intervals of the axis in which the condition holds."""
    if isinstance(condition, Among):
        holds = condition.holds({column.label: Column(column.field, ruler.levels)})
        others = [(len(holds) - 0.5, limits[1])] * (condition.is_negated and limits[1] > len(holds))
        return [(slot - 0.5, slot + 0.5) for slot in np.flatnonzero(holds).tolist()] + others
    start = limits[0] if ruler.missing_at is None else ruler.missing_at
    if not isinstance(condition, Bound):
        return [(start, limits[1]) if condition.is_negated else (limits[0], start)]
    edge = float(ruler.at(np.array([stored_threshold(condition.threshold, column.field)]))[0])
    return [(edge, limits[1]) if condition.is_lower else (start, edge)]
