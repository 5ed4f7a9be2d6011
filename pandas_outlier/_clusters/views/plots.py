"""Draw each cluster's features against the other rows, and given rows against their cluster."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from pandas_outlier._clusters.clustering import day_around, day_length
from pandas_outlier._clusters.description import (
    FAR,
    ClusterDescription,
    ClusterOutlier,
    SelectionDescription,
)
from pandas_outlier._clusters.views import text
from pandas_outlier._common.statistics import present
from pandas_outlier._display.canvas import GRAY, LITERAL, RED, apply_theme, name, new_figure
from pandas_outlier._display.html import Theme
from pandas_outlier._display.values import show_column, show_label
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import DAY

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# More clusters would make the picture longer than two screens.
_MOST_CLUSTERS = 20
# More panels side by side would not fit on a page.
_MOST_RANKS = 5
# A plot of given rows is at most this many inches tall.
_TALLEST = 30
# A panel is this wide and high in inches, with its title and its ticks.
_PANEL_SIZE = np.array([2.3, 1.4])
# A line of a panel's title holds this many letters.
_LETTERS = 32
# As a share of a panel's height from its top, its title ends here.
_TITLE = 0.28
# The baseline of its two histograms is here.
_BASELINE = 0.62
# Each histogram takes this share of the height.
_HEIGHT = 0.2
# It takes this share of the width.
_WIDTH = 0.84
# A histogram has this many bins, which are still distinct in so small a panel.
_BINS = 24
# The names of this many levels fit side by side. Any others share a bar.
_MOST_LEVELS = 4
# An axis leaves out this share at each end, so that a few extreme values do not squeeze the rest.
_TAIL = 0.005
# An axis is logarithmic if it reaches this many times as far from 0 as the upper quartile of the
# amounts. That ratio is 2.4 for normal data around 0, and 3.8 for exponential data.
_LONG_TAIL = 3.5
_BLUE = "#2f8fd8"


def plot_selection(data: SelectionDescription, ax: "Axes | None", shown: bool = True) -> "Axes":
    """Draw a grid of panels in one Axes, with a line for each cluster and one for the noise.

    Each feature has a panel. With a score, a last one shows the column in which the cluster's worst
    row lies farthest out. The panel in line y and place x is the unit square at (x, y).
    """
    groups, n_out = data.largest(_MOST_CLUSTERS), len(data.clusters[0].features)
    ranks = min(n_out, _MOST_RANKS)
    across, down = ranks + data.noise.rows.has_scores, len(groups)
    if ax is None:
        width, height = _PANEL_SIZE * (max(across, 2) + 0.8, down + 0.5)
        ax = new_figure((width, height), shown).subplots()
    ax.set(xlim=(0, across), ylim=(down, 0), xticks=[], frame_on=False)
    labels = [f"{name(text.title(each), 24, 2)}\n{text.size_text(each)}" for each in groups]
    ax.set_yticks(np.arange(down) + 0.5, labels, **LITERAL)
    ax.tick_params(length=0)
    legend = (
        f"features{_part(ranks, n_out, 'first')}: the cluster in blue, the other rows in gray\n"
        'heights are square roots of counts, and "log" marks a logarithmic axis'
    )
    if across > ranks:
        legend += "\nred: its worst row, and in outline the next two (an arrow is off the scale)"
    ax.set_xlabel(legend, fontsize=9)
    ax.set_ylabel("cluster" + _part(_MOST_CLUSTERS, len(data.clusters), "largest"))
    # In an Axes that is too small for the grid, the text shrinks with the panels.
    inches = np.divide(ax.bbox.size, (across, down)) / ax.figure.dpi
    size = 9 * min(1, 1.4 * (inches / _PANEL_SIZE).min())
    style = {"ha": "center", "va": "top", "size": 0.85 * size, "in_layout": False} | LITERAL
    write = partial(cast(Any, ax).text, **style)
    for y, cluster in enumerate(groups):
        panels = dict(enumerate((f.column, text.caption(f)) for f in cluster.features[:ranks]))
        for row in cluster.worst[:1]:
            for cell in row.cells[:1]:
                caption = f"worst row {show_label(row.label)}: {text.cell_value(cell)}"
                panels[ranks] = cell.column, caption
        for x, (column, caption) in panels.items():
            title = name(show_column(column.label), _LETTERS, 2)
            write(x + 0.5, y + _TITLE, title, va="bottom", size=0.9 * size, weight="bold")
            write(x + 0.5, y + _TITLE + 0.02, name(caption, _LETTERS + 8))
            if x == ranks and any(column is each.column for each in cluster.features[:ranks]):
                write(x + 0.5, y + _BASELINE - _HEIGHT / 2, "(drawn on the left)")
                continue
            left, baseline = x + (1 - _WIDTH) / 2, y + _BASELINE
            for place, words in _draw_panel(ax, left, baseline, column, cluster).items():
                side = "left" if place == 0 else "right" if place == 1 else "center"
                write(left + _WIDTH * place, baseline + _HEIGHT + 0.02, words, ha=side)
    return ax


def _draw_panel(
    ax: "Axes", left: float, baseline: float, column: Column, cluster: ClusterDescription
) -> dict[float, str]:
    """Draw the cluster's histogram above the baseline and the others' below, and return the ticks.

    Heights are square roots of the counts, as in a rootogram, so that a spike at zero does not
    flatten the rest. Each histogram is scaled to its own highest bar.
    """
    lay_out = _lay_out_levels if column.is_category else _lay_out_numbers
    places, ticks = lay_out(column, cluster)
    edges = np.linspace(0, 1, _BINS + 1)
    others = cluster.in_use & ~cluster.is_member
    for rows, side, color in ((cluster.is_member, -_HEIGHT, _BLUE), (others, _HEIGHT, GRAY)):
        heights = np.sqrt(np.histogram(present(places[rows]).clip(0, 1), edges)[0])
        tops = baseline + side * heights / max(1, heights.max())
        ax.stairs(tops, left + _WIDTH * edges, baseline=baseline, fill=True, color=color)
    ax.hlines(baseline, left, left + _WIDTH, color=GRAY, linewidth=0.5)
    for rank, place in enumerate(places[[row.position for row in cluster.worst]]):
        marker = "<" if place < 0 else ">" if place > 1 else "o"
        x, fill = left + _WIDTH * place.clip(-0.03, 1.03), "none" if rank else RED
        ax.plot(x, baseline, marker, color=RED, markersize=5, markerfacecolor=fill)
    return ticks


def _lay_out_levels(
    column: Column, cluster: ClusterDescription
) -> tuple[np.ndarray, dict[float, str]]:
    """Return each row's place from 0 to 1, and the ticks.

    The worst row's level and the commonest ones get a bar of their own.
    """
    count = len(column.field.levels)
    groups = cluster.is_member, cluster.in_use
    shares = np.add(*(np.bincount(column.values, rows / rows.sum(), count) for rows in groups))
    is_worst = np.isin(np.arange(count), column.values[[row.position for row in cluster.worst[:1]]])
    shown = np.lexsort((-shares, ~is_worst))[: _MOST_LEVELS - (count > _MOST_LEVELS)]
    names = [*map(column.field.level_name, shown), "(other)"][: min(count, _MOST_LEVELS)]
    slots = np.full(count, len(shown))
    slots[shown] = np.arange(len(shown))
    middles = (np.arange(len(names)) + 1 / 2) / len(names)
    ticks = [name(each, _LETTERS // len(names)) for each in names]
    return middles[slots[column.values]], dict(zip(middles, ticks, strict=True))


def _lay_out_numbers(
    column: Column, cluster: ClusterDescription
) -> tuple[np.ndarray, dict[float, str]]:
    """Return each row's place, which is from 0 to 1 if it is on the axis, and the ticks.

    The axis covers nearly all of the cluster and of the table. A long tail is compressed by an
    inverse hyperbolic sine, which is like a logarithm but takes 0 and negative values too.
    """
    day = day_around(column.values[cluster.is_member], day_length(column))
    values = day.unwrap(column.values).clip(-1e300, 1e300)  # So that the range is finite.
    known = [
        own for rows in (cluster.is_member, cluster.in_use) if len(own := present(values[rows]))
    ]
    ends = np.array([np.quantile(own, [_TAIL, 1 - _TAIL], method="nearest") for own in known])
    low, high = (ends.min(), ends.max()) if np.ptp(ends) else (known[-1].min(), known[-1].max())
    amounts = np.abs(known[-1][known[-1] != 0])
    ticks = np.array([low, low / 2 + high / 2, high])
    places = np.append(ticks, values)
    with np.errstate(over="ignore"):  # What overflows is off the scale.
        is_log = (
            len(amounts)
            and column.kind != "date"
            and max(-low, high) > _LONG_TAIL * np.quantile(amounts, 0.75)
        )
        if is_log:
            knee = max(np.quantile(amounts, 0.1), (high - low) * 1e-12)
            middle = knee * np.sinh(np.arcsinh(ticks[::2] / knee).mean())
            places[1] = ticks[1] = float(f"{middle:.1g}")
            places = np.arcsinh(places / knee)
        places = (places - places[0]) / (places[2] - places[0] or 1)
    labels = text.values_text(column.field, [*map(day.wrap, ticks)], [high - low])
    if max(map(len, labels)) > _LETTERS // 3:  # Long labels leave room for two.
        labels[1] = ""
    labels[1] += " (log)" if is_log else ""
    return places[3:], {places[t]: name(labels[t], _LETTERS // 2 + 3) for t in range(3)}


def selection_figure(data: SelectionDescription, theme: Theme) -> "Figure":
    figure = cast("Figure", plot_selection(data, None, shown=False).figure)
    return apply_theme(figure, theme, "Histograms of each cluster's features, against the rest")


def plot_profiles(
    profiles: Sequence[tuple[ClusterOutlier, dict[Column, float]]], ax: "Axes | None"
) -> "Axes":
    """Draw a bar for each z-score, labelled with its column and the row's value."""
    distances = np.array([distance for _, own in profiles for distance in own.values()])
    edge = 1.1 * np.abs(distances[np.isfinite(distances)]).max(initial=3)
    if ax is None:
        ax = new_figure((10, min(1.5 + 0.25 * len(distances), _TALLEST)), shown=True).subplots()
    ax.axvspan(-FAR, FAR, color=GRAY, alpha=0.2, lw=0, label=f"within {FAR} standard deviations")
    labels: list[str] = []
    for row, own in profiles:
        lengths = np.nan_to_num(np.clip([*own.values()], -edge, edge))
        entry = f"row {name(row.label, 20)} against cluster {name(row.cluster, 24)}"
        ax.barh(len(labels) + np.arange(len(own)), lengths, label=entry)
        for column in own:
            value = text.values_text(column.field, [column.values[row.position]], [DAY])[0]
            labels.append(f"{name(column.label, 40)} = {name(value)}")
    ax.set_yticks(range(len(labels)), labels, **LITERAL)
    ax.set(xlim=(-edge, edge), ylim=(len(labels), -1), ylabel="feature")
    ax.set_xlabel("standard deviations from the cluster's mean (a bar to the edge is infinite)")
    for line in ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False).get_texts():
        line.set(**LITERAL)
    return ax


def _part(shown: int, total: int, which: str) -> str:
    return "" if shown >= total else f" (the {which} {shown} of {total:,})"
