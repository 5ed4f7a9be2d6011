"""Pictures of a description: the rows in each subspace, and their neighbor counts."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pandas_outlier._render.canvas import LITERAL, apply_theme, name, new_figure
from pandas_outlier._render.facts import SubspacePicture
from pandas_outlier._render.theme import Theme
from pandas_outlier._render.values import as_pandas
from pandas_outlier._statistics import mean_and_sd, present
from pandas_outlier._table.column import Column

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Told apart by shape too, for readers who cannot tell the colors apart.
_MARKS: dict[str, dict[str, Any]] = {
    "normal": {"color": "#8b949e", "marker": "o", "s": 9, "alpha": 0.45, "linewidths": 0},
    "contested": {"color": "#e69f00", "marker": "^", "s": 22, "alpha": 0.9, "linewidths": 0},
    "unexplained": {"color": "#2f8fd8", "marker": "x", "s": 26, "linewidths": 1.2},
    "explained": {"color": "#e0452b", "marker": "D", "s": 22, "alpha": 0.9, "linewidths": 0},
}
_MOST_LEVELS, _MOST_LINES = 10, 200
_FARTHEST = 1e300  # Beyond this, the width of an axis overflows.


def plot_description(pictures: Sequence[SubspacePicture], ax: Any) -> Any:
    if ax is None:
        ax = _new_axes(pictures, shown=True)
    axes = np.asarray(ax, dtype=object).ravel()
    if len(axes) not in (len(pictures), 2 * len(pictures)):
        raise ValueError(
            f"ax must hold one or two Axes for each of the {len(pictures)} subspaces; "
            f"got {len(axes)}."
        )
    for picture, (rows_ax, *counts_ax) in zip(
        pictures, axes.reshape(len(pictures), -1), strict=True
    ):
        _draw_rows(rows_ax, picture)
        for other in counts_ax:
            _draw_counts(other, picture)
    return ax


def description_figure(pictures: Sequence[SubspacePicture], theme: Theme) -> "Figure":
    axes = plot_description(pictures, _new_axes(pictures, shown=False))
    return apply_theme(axes[0, 0].figure, theme, "The rows in each subspace, and their counts")


def _new_axes(pictures: Sequence[SubspacePicture], shown: bool) -> np.ndarray:
    heights = [max(4.3, 1.5 + 0.45 * len(picture.columns)) for picture in pictures]
    figure = new_figure((11, sum(heights)), shown)
    return figure.subplots(
        len(pictures), 2, squeeze=False, width_ratios=[3, 2], height_ratios=heights
    )


def _roles(picture: SubspacePicture) -> Iterator[tuple[str, np.ndarray, str]]:
    """Each role that is present, its rows, and its legend."""
    for role in _MARKS:
        rows, total = picture.roles == role, picture.totals[role]
        if total:
            drawn = f"{total:,}" if rows.sum() == total else f"{rows.sum():,} of {total:,}"
            words = {
                "unexplained": "outlier, not explained here",
                "explained": "outlier, explained",
            }
            yield role, rows, f"{words.get(role, role)} ({drawn})"


def _draw_rows(ax: "Axes", picture: SubspacePicture) -> None:
    rng = np.random.default_rng(0)
    if len(picture.columns) > 2:
        _draw_parallel(ax, picture, rng)
    else:
        x = _positions(ax.xaxis, picture.columns[0], picture.roles, rng)
        if len(picture.columns) == 2:
            y = _positions(ax.yaxis, picture.columns[1], picture.roles, rng)
        else:
            y = _lanes(ax, picture, rng)
        for role, rows, legend in _roles(picture):
            ax.scatter(x[rows], y[rows], label=legend, rasterized=True, **_MARKS[role])
    ax.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1.01),
        ncols=2,
        frameon=False,
        fontsize=9,
        borderaxespad=0,
    )
    ax.spines[["top", "right"]].set_visible(False)


def _draw_counts(ax: "Axes", picture: SubspacePicture) -> None:
    rng = np.random.default_rng(0)
    x, y = picture.counts + rng.uniform(-0.25, 0.25, len(picture.counts)), _lanes(ax, picture, rng)
    for role, rows, _ in _roles(picture):
        ax.scatter(x[rows], y[rows], rasterized=True, **_MARKS[role])
    # Half a step to the left, so that a count equal to k falls on the dense side.
    for k, text, color, dashes in (
        (picture.k_normal, f"normal rows: at least k_normal = {picture.k_normal}", "#8b949e", "-"),
        (picture.k_outlier, f"outliers: below k_outlier = {picture.k_outlier}", "#e0452b", "--"),
    ):
        ax.axvline(k - 0.5, color=color, linestyle=dashes, label=text)
    step = max(1, picture.most // 5)
    ticks = [1, *range(max(step, 2), picture.most - step + 1, step)]
    ax.set_xticks([*ticks, picture.most], [*map(str, ticks), f"{picture.most}+"])
    ax.set_xlim(0, picture.most + 1)
    ax.set_xlabel("rows within the radius, itself included")
    ax.legend(
        loc="lower left", bbox_to_anchor=(0, 1.01), frameon=False, fontsize=9, borderaxespad=0
    )
    ax.spines[["top", "right"]].set_visible(False)


def _lanes(ax: "Axes", picture: SubspacePicture, rng: np.random.Generator) -> np.ndarray:
    """A horizontal lane for each role, with the rows scattered across it."""
    roles = [role for role, _, _ in _roles(picture)]
    ax.set_yticks(
        range(len(roles)), [role.replace("unexplained", "not explained") for role in roles]
    )
    ax.set_ylim(-0.6, len(roles) - 0.4)
    ax.set_ylabel("role")
    lanes = np.array([roles.index(role) for role in picture.roles])
    return lanes + rng.uniform(-0.3, 0.3, len(lanes))


def _positions(
    axis: Any, column: Column, roles: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Label the axis, and place the rows along it."""
    from matplotlib import dates, ticker

    label, values = name(column.label, 44, 2), column.values.clip(-_FARTHEST, _FARTHEST) * 1.0
    if column.is_category:
        slots, levels = _level_slots(column, roles)
        slanted = axis.axis_name == "x" and sum(map(len, levels)) > 36
        slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
        axis.set_ticks(range(len(levels)), levels, **slant, **LITERAL)
        axis.set_label_text(label, **LITERAL)
        return slots + rng.uniform(-0.25, 0.25, len(slots))
    if column.kind == "date":
        values = dates.date2num(
            pd.DatetimeIndex(as_pandas(column.field, values)).tz_localize(None).to_numpy()
        )
        locator = dates.AutoDateLocator(minticks=3, maxticks=7)
        axis.set_major_locator(locator)
        axis.set_major_formatter(dates.ConciseDateFormatter(locator))
    elif column.field.is_clock:
        values = (values + column.field.offset) / 3_600
        axis.set_major_locator(ticker.MaxNLocator(7, steps=[1, 2, 3, 6]))
        axis.set_major_formatter(
            lambda hour, _: "{:02}:{:02}".format(*divmod(round(hour * 60) % 1_440, 60))
        )
    elif column.kind == "duration":
        units = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
        longest = np.abs(present(values)).max(initial=0)
        unit = next((unit for unit, size in units.items() if longest >= 3 * size), "seconds")
        label, values = f"{label} ({unit})", values / units[unit]
    else:
        values += column.field.offset
        axis.set_major_locator(
            ticker.MaxNLocator(7, steps=[1, 2, 5, 10], integer=not (present(values) % 1).any())
        )
    missing = np.isnan(values)
    if missing.any():
        low, high = (np.nanmin(values), np.nanmax(values)) if not missing.all() else (0.0, 0.0)
        values[missing] = low - 0.15 * ((high - low) or 1)
        line = axis.axes.axvline if axis.axis_name == "x" else axis.axes.axhline
        line(low - 0.075 * ((high - low) or 1), color="#8b949e", linestyle=":")
        label += f"\n({'left of' if axis.axis_name == 'x' else 'below'} the dotted line: missing)"
    if column.kind == "date":
        # Beside a sentinel such as 9999-12-31, the usual margin would run off the calendar.
        first, last = dates.date2num(np.array(["0001-01-01", "9999-12-31T23"], dtype="M8[h]"))
        margin = 0.05 * np.ptp(values) or 1
        limits = max(first, values.min() - margin), min(last, values.max() + margin)
        axis.axes.set(**{f"{axis.axis_name}lim": limits})
    axis.set_label_text(label, **LITERAL)
    return values


def _level_slots(column: Column, roles: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The outliers' levels and the commonest get a slot each; the others share one."""
    levels, codes = np.unique(column.values, return_inverse=True)
    normal, explained = np.bincount(codes), np.bincount(codes, roles == "explained")
    shown = np.sort(
        np.argsort(-(normal / normal.sum() + explained / max(explained.sum(), 1)))[:_MOST_LEVELS]
    )
    slots = np.full(len(levels), len(shown))
    slots[shown] = np.arange(len(shown))
    names = [name(column.field.level_name(level), 20) for level in levels[shown]]
    return slots[codes], names + ["(other)"] * (len(levels) > len(shown))


def _draw_parallel(ax: "Axes", picture: SubspacePicture, rng: np.random.Generator) -> None:
    """A line for each row through all the features, each on the normal rows' scale."""
    from matplotlib.collections import LineCollection

    is_normal = np.isin(picture.roles, ("normal", "contested"))
    scaled, labels = [], []
    for lane, column in enumerate(picture.columns):
        values, label = (
            column.values.astype(float),
            name(column.label, 30, 1 + (len(picture.columns) < 7)),
        )
        if column.is_category:
            slots, levels = _level_slots(column, picture.roles)
            spots = np.linspace(-2.5, 2.5, len(levels))
            scaled.append(spots[slots] + rng.uniform(-0.08, 0.08, len(slots)))
            if len(levels) > 4:  # So many names would collide.
                commonest = levels[np.bincount(slots[picture.roles == "explained"]).argmax()]
                label += f"\n(outliers' commonest:\n{commonest})"
            for slot in range(len(levels)) if len(levels) <= 4 else ():
                ax.annotate(
                    name(levels[slot], 10),
                    (spots[slot], lane),
                    (0, 10),
                    textcoords="offset points",
                    ha="center",
                    fontsize=8,
                    **LITERAL,
                )
        else:
            mean, sd = mean_and_sd(present(values[is_normal]))
            if not sd > 0:
                mean, sd = np.nan_to_num(mean), mean_and_sd(present(values))[1] or 1
            scaled.append((values - mean) / sd)
            label += "\n(missing: a break)" if np.isnan(values).any() else ""
        labels.append(label)
    points = np.array(scaled).T
    for role, rows, legend in _roles(picture):
        shift = 0.04 * (1.5 - list(_MARKS).index(role))  # Or one role would hide the others.
        lanes = np.broadcast_to(np.arange(len(labels)) + shift, points.shape)
        chosen = rng.permutation(np.flatnonzero(rows))[
            : _MOST_LINES * (2 if role == "normal" else 1)
        ]
        faint = 0.15 if role == "normal" else float(np.clip(12 / len(chosen), 0.25, 0.9))
        lines = list(np.stack([points[chosen], lanes[chosen]], axis=2))
        ax.add_collection(
            LineCollection(lines, colors=_MARKS[role]["color"], alpha=faint, linewidths=0.9)
        )
        ax.scatter(points[rows], lanes[rows], label=legend, rasterized=True, **_MARKS[role])
    if np.nanmax(np.abs(points)) > 15:
        ax.set_xscale("symlog", linthresh=3, linscale=1.5)
        ax.minorticks_off()
        ax.xaxis.set_major_formatter("{x:g}")
        ticks = [t * s for t in (3, 10, 100, 1e3, 1e5, 1e8) for s in (-1, 1)]
        ax.set_xticks(
            [0, *(t for t in ticks if np.nanmin(points) - 1 <= t <= 3 * np.nanmax(points))]
        )
    ax.set_yticks(range(len(labels)), labels, **LITERAL)
    ax.set_ylim(len(labels) - 0.7, -0.4)
    ax.set_ylabel("feature")
    ax.set_xlabel("standard deviations from the normal rows' mean")
