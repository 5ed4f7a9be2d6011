"""Pictures of a selection: clusters by features, and rows against their cluster."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pandas_outlier._render.canvas import LITERAL, apply_theme, finish, name, new_figure
from pandas_outlier._render.clusters.facts import RowProfile, SelectionPicture
from pandas_outlier._render.theme import Theme

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_CLUSTERS, _WORDED_CLUSTERS, _MOST_FEATURES = 20, 7, 30
_DIRECTIONS = {"high": ("▲", "#f6b39c"), "typical": ("=", "#d5d9de"), "low": ("▼", "#9cc9f0")}
_MARKERS = "osD^vP"
_HOLLOW: dict[str, Any] = {"fillstyle": "none", "markersize": 8}


def plot_selection(picture: SelectionPicture, ax: "Axes | None", shown: bool = True) -> "Axes":
    from matplotlib.colors import ListedColormap

    clusters = np.sort(np.argsort(-np.array(picture.sizes), kind="stable")[:_MOST_CLUSTERS])
    by_rank = (picture.fields[c][r] for r in range(len(picture.fields[0])) for c in clusters)
    everything = list(dict.fromkeys(by_rank))
    features = everything[:_MOST_FEATURES]
    # With few clusters there is room to write each direction out.
    is_roomy = len(clusters) <= _WORDED_CLUSTERS
    if ax is None:
        width = 3.6 + (1.0 if is_roomy else 0.42) * len(clusters)
        ax = new_figure((max(6.5, width), max(3.6, 2 + 0.3 * len(features))), shown).subplots()
    shades = np.full((len(features), len(clusters)), np.nan)
    for x, c in enumerate(clusters):
        for rank, (field, trait) in enumerate(
            zip(picture.fields[c], picture.traits[c], strict=True)
        ):
            if field in features:
                y, (arrow, _) = features.index(field), _DIRECTIONS[trait.direction]
                shades[y, x] = list(_DIRECTIONS).index(trait.direction)
                is_named = trait.level is not None and trait.direction != "typical"
                words = f" {name(trait.level if is_named else trait.direction, 9)}" * is_roomy
                style = {"ha": "center", "va": "center", "size": 9, "gid": "own color", **LITERAL}
                ax.text(x, y, f"{rank + 1} {arrow}{words}", color="black", **style)
    colors = ListedColormap([color for _, color in _DIRECTIONS.values()])
    ax.imshow(shades, cmap=colors, aspect="auto", vmin=0, vmax=len(_DIRECTIONS) - 1)
    labels = [name(picture.clusters[c], 18) for c in clusters]
    slanted = max(map(len, labels)) * len(labels) > max(40, 2 * len(labels))
    if slanted and len(clusters) <= 4:
        labels, slanted = (
            [name(picture.clusters[c], 42 // len(clusters), 4) for c in clusters],
            False,
        )
    slant: dict[str, Any] = (
        {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    )
    ax.set_xticks(range(len(clusters)), labels, **slant, **LITERAL)
    ax.set_yticks(range(len(features)), [name(field.label) for field in features], **LITERAL)
    ax.set_xlabel("cluster" + _part(len(clusters), len(picture.clusters), "largest"))
    ax.set_ylabel("feature" + _part(len(features), len(everything), "first"))
    ax.set_title("Each cluster's features, by rank, against the other rows", fontsize=11, pad=26)
    for direction, (arrow, color) in _DIRECTIONS.items():
        ax.plot([], [], "s", color=color, markersize=10, label=f"{arrow} {direction}")
    finish(ax, columns=len(_DIRECTIONS))
    return ax


def selection_figure(picture: SelectionPicture, theme: Theme) -> "Figure":
    figure = plot_selection(picture, None, shown=False).get_figure(root=True)
    assert figure is not None
    return apply_theme(figure, theme, "Each cluster's features, by rank")


def plot_profiles(profiles: Sequence[RowProfile], ax: "Axes | None") -> "Axes":
    everything = list(dict.fromkeys(feature for row in profiles for feature in row.features))
    features = everything[:_MOST_FEATURES]
    if ax is None:
        ax = new_figure((10, max(3.6, 1.4 + 0.36 * len(features))), shown=True).subplots()
    distances = np.concatenate([row.distances for row in profiles])
    edge = 1.15 * np.abs(distances[np.isfinite(distances)]).max(initial=3)
    handles: list[Any] = [ax.axvspan(-2, 2, color="#8b949e", alpha=0.18, linewidth=0)]
    labels = ["within 2 standard deviations"]
    ax.axvline(0, color="#8b949e", linewidth=1)
    for slot, row in enumerate(profiles):
        shift = 0.6 * ((slot + 0.5) / len(profiles) - 0.5)
        drawn = [rank for rank, feature in enumerate(row.features) if feature in features]
        y = np.array([features.index(row.features[rank]) + shift for rank in drawn])
        x = row.distances[drawn].clip(-edge, edge)
        ax.hlines(y, 0, x, color=f"C{slot}", linewidth=1)
        handles += ax.plot(
            np.where(np.abs(x) < edge, x, np.nan),
            y,
            _MARKERS[slot % len(_MARKERS)],
            color=f"C{slot}",
        )
        labels.append(f"row {name(row.label, 20)}, cluster {name(row.cluster, 24)}")
        for which, marker in ((np.isnan(x), "o"), (x == edge, ">"), (x == -edge, "<")):
            ax.plot(np.nan_to_num(x[which]), y[which], marker, color=f"C{slot}", **_HOLLOW)
    for unusual, marker, label in ((np.isnan, "o", "missing"), (np.isinf, ">", "infinite")):
        if unusual(distances).any():
            handles += ax.plot([], [], marker, color="#8b949e", **_HOLLOW)
            labels.append(label)
    ax.set_xlim(-1.12 * edge, 1.12 * edge)
    ax.set_ylim(len(features) - 0.5, -0.5)
    ax.set_yticks(range(len(features)), [name(feature) for feature in features], **LITERAL)
    ax.set_xlabel("standard deviations from the cluster's mean")
    ax.set_ylabel("feature" + _part(len(features), len(everything), "first"))
    legend = ax.legend(
        handles, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9
    )
    for text in legend.get_texts():
        text.set(**LITERAL)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _part(shown: int, total: int, which: str) -> str:
    return "" if shown == total else f" (the {which} {shown} of {total:,})"
