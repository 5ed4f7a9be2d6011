"""Pictures of a selection: a card for each cluster and feature, and rows against their cluster."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pandas_outlier._clusters.profile import CENTRAL_SHARE, Trait
from pandas_outlier._clusters.scores import FAR
from pandas_outlier._clusters.views import text
from pandas_outlier._clusters.views.data import ClusterData, RowProfile, SelectionData
from pandas_outlier._display.canvas import GRAY, LITERAL, apply_theme, name, new_figure
from pandas_outlier._display.theme import Theme
from pandas_outlier._display.values import show_column, show_label
from pandas_outlier._table.field import Field

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_CLUSTERS, _MOST_RANKS, _MOST_FEATURES = 20, 5, 30
_CARD_WIDTH, _CARD_HEIGHT = 2.0, 0.85  # Inches.
# A line of a card holds at most so many letters, and fills at most this share of its width.
_LETTERS, _FILLED = 26, 0.92
_POINTS_PER_INCH = 72
_DIRECTIONS = {
    "high": ("▲", "#f6b39c"),
    "low": ("▼", "#9cc9f0"),
    "middle": ("◆", "#b5dfb0"),
    "spread out": ("↔", "#d6c2ee"),
    "typical": ("=", "#e3e6ea"),
}
_WORST_ROW = "#fbe8a6"
_MARKERS = "osD^vP"
_HOLLOW: dict[str, Any] = {"fillstyle": "none", "markersize": 8}


class _Card(NamedTuple):
    title: str
    lines: list[str]
    color: str


def plot_selection(data: SelectionData, ax: "Axes | None", shown: bool = True) -> "Axes":
    clusters = data.largest(_MOST_CLUSTERS)
    cards, n_out = list(map(_cards, clusters)), len(clusters[0].features)
    ranks = min(n_out, _MOST_RANKS)
    headings = [f"feature {rank + 1}" for rank in range(ranks)] + ["highest-scoring row"]
    across, down = len(cards[0]), len(cards)
    if ax is None:
        ax = new_figure((_CARD_WIDTH * (across + 1), _CARD_HEIGHT * (down + 1)), shown).subplots()
    ax.set(xlim=(0, across), ylim=(down, 0))
    ax.set_xticks(np.arange(across) + 1 / 2, headings[:across])
    labels = [_heading(cluster, data) for cluster in clusters]
    ax.set_yticks(np.arange(down) + 1 / 2, labels, **LITERAL)
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.spines[:].set_visible(False)
    ax.set_xlabel("the cluster vs the other rows" + _part(ranks, n_out, "first"))
    ax.set_ylabel("cluster" + _part(down, len(data.clusters), "largest"))
    _draw_cards(ax, cards)
    return ax


def _heading(cluster: ClusterData, data: SelectionData) -> str:
    title = f"cluster {cluster.name}" if cluster.name.isdigit() else cluster.name
    return f"{name(title, _LETTERS, 2)}\n{text.size_text(cluster, data)}"


def _cards(cluster: ClusterData) -> list[_Card]:
    cards = [_feature_card(*pair) for pair in cluster.features[:_MOST_RANKS]]
    for outlier_row in cluster.worst[:1]:
        lines = []
        for field, cell, _ in outlier_row.cells[:1]:
            value, usual = text.cell_figures(field, cell)
            against = f"like {usual} of rows" if field.is_category else f"mean {usual}"
            lines = [show_column(field.label), f"is {value}", against]
        title = f"row {show_label(outlier_row.label)}"
        cards.append(_Card(title, lines, _WORST_ROW))
    return cards


def _feature_card(field: Field, trait: Trait) -> _Card:
    sign, color = _DIRECTIONS[trait.direction]
    figures = text.figures_text(field, trait)
    words = trait.direction if trait.level is None else trait.level
    if trait.ranges:
        words += f"; {CENTRAL_SHARE:.0%} have"
    lines = [figures] if len(figures) <= _LETTERS else figures.replace(" vs ", "\nvs ").split("\n")
    return _Card(show_column(field.label), [f"{sign} {words}", *lines], color)


def _draw_cards(ax: "Axes", cards: list[list[_Card]]) -> None:
    """Text that is too large for its card, as in a small Axes, shrinks to fit."""
    from matplotlib.patches import Rectangle

    figure = ax.get_figure(root=True)
    assert figure is not None
    figure.draw_without_rendering()  # The layout settles the size of the Axes.
    width, height = _FILLED * ax.bbox.width / len(cards[0]), ax.bbox.height / len(cards)
    style: dict[str, Any] = {"color": "black", "ha": "center", "va": "center", "gid": "own color"}
    style |= {"in_layout": False, **LITERAL}
    for y, line in enumerate(cards):
        for x, card in enumerate(line):
            ax.add_patch(Rectangle((x, y), 1, 1, facecolor=card.color, edgecolor="white", lw=2))
            texts = [name(each, _LETTERS) for each in (card.title, *card.lines)]
            for slot, words in enumerate(texts):
                level, weight = y + (slot + 1) / (len(texts) + 1), "normal" if slot else "bold"
                drawn = ax.text(x + 1 / 2, level, words, weight=weight, **style)
                _shrink(drawn, width, height / (len(texts) + 1))
    for heading in ax.get_xticklabels():
        _shrink(heading, width, height)


def _shrink(words: Any, width: float, height: float) -> None:
    """To a box of so many pixels."""
    from matplotlib.textpath import text_to_path

    font, pixels = words.get_fontproperties(), words.figure.dpi / _POINTS_PER_INCH
    length = text_to_path.get_text_width_height_descent(words.get_text(), font, ismath=False)[0]
    size = words.get_size()
    words.set_size(size / max(1, length * pixels / width, size * pixels / height))


def selection_figure(data: SelectionData, theme: Theme) -> "Figure":
    figure = plot_selection(data, None, shown=False).get_figure(root=True)
    assert figure is not None
    return apply_theme(figure, theme, "Each cluster's size and features, against the other rows")


def plot_profiles(profiles: Sequence[RowProfile], ax: "Axes | None") -> "Axes":
    everything = list(dict.fromkeys(feature for row in profiles for feature in row.features))
    features = everything[:_MOST_FEATURES]
    if ax is None:
        ax = new_figure((10, max(3.6, 1.4 + 0.36 * len(features))), shown=True).subplots()
    distances = np.concatenate([row.distances for row in profiles])
    edge = 1.15 * np.abs(distances[np.isfinite(distances)]).max(initial=3)
    handles: list[Any] = [ax.axvspan(-FAR, FAR, color=GRAY, alpha=0.18, linewidth=0)]
    labels = [f"within {FAR} standard deviations"]
    ax.axvline(0, color=GRAY, linewidth=1)
    for slot, row in enumerate(profiles):
        shift = 0.6 * ((slot + 0.5) / len(profiles) - 0.5)
        handles += _draw_profile(ax, row, slot, features, shift, edge)
        labels.append(f"row {name(row.label, 20)}, cluster {name(row.cluster, 24)}")
    for unusual, marker, label in ((np.isnan, "o", "missing"), (np.isinf, ">", "infinite")):
        if unusual(distances).any():
            handles += ax.plot([], [], marker, color=GRAY, **_HOLLOW)
            labels.append(label)
    ax.set_xlim(-1.12 * edge, 1.12 * edge)
    ax.set_ylim(len(features) - 0.5, -0.5)
    ax.set_yticks(range(len(features)), [name(feature) for feature in features], **LITERAL)
    ax.set_xlabel("standard deviations from the cluster's mean")
    ax.set_ylabel("feature" + _part(len(features), len(everything), "first"))
    legend = ax.legend(
        handles, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9
    )
    for entry in legend.get_texts():
        entry.set(**LITERAL)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _draw_profile(
    ax: "Axes", row: RowProfile, slot: int, features: list[str], shift: float, edge: float
) -> list[Any]:
    """Returns its marks, for the legend. A hollow one is missing, or lies beyond the `edge`."""
    drawn = [rank for rank, feature in enumerate(row.features) if feature in features]
    y = np.array([features.index(row.features[rank]) + shift for rank in drawn])
    x, color = row.distances[drawn].clip(-edge, edge), f"C{slot}"
    ax.hlines(y, 0, x, color=color, linewidth=1)
    shape = _MARKERS[slot % len(_MARKERS)]
    marks = ax.plot(np.where(np.abs(x) < edge, x, np.nan), y, shape, color=color)
    for which, marker in ((np.isnan(x), "o"), (x == edge, ">"), (x == -edge, "<")):
        ax.plot(np.nan_to_num(x[which]), y[which], marker, color=color, **_HOLLOW)
    return marks


def _part(shown: int, total: int, which: str) -> str:
    return "" if shown == total else f" (the {which} {shown} of {total:,})"
