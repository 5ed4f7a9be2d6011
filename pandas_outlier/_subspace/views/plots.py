"""Plot the rows in each subspace of a description, and their neighbor counts."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import pandas_outlier._display.canvas as canvas
from pandas_outlier._common.run import Run
from pandas_outlier._display.description import sample_by_role
from pandas_outlier._display.html import Theme
from pandas_outlier._display.ruler import MOST_LEVELS, Ruler, jitter
from pandas_outlier._subspace.diagnostics.counting import NeighborCounter
from pandas_outlier._subspace.views.data import ViewData
from pandas_outlier._table.column import Column

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_WORDS = {"unexplained": "outlier, not explained here", "explained": "outlier, explained"}
# Up to this many features, every pair gets a panel. With more, every feature gets a strip.
_MOST_PAIRED = 3
# Tick labels with more characters would overprint in a small panel, and are slanted.
_LONGEST_UPRIGHT = 4


class SubspacePicture(NamedTuple):
    """Hold a sample of the rows in one subspace, with their roles and neighbor counts."""

    columns: list[Column]
    roles: np.ndarray
    counts: np.ndarray  # They stop at `most`.
    most: int
    k_normal: int
    k_outlier: int
    totals: dict[str, int]  # The number of rows of each role in the whole frame.


def sample_pictures(data: ViewData) -> Iterator[SubspacePicture]:
    """Yield the rows to draw for each subspace."""
    problem, solution = data.problem, data.description.solution
    assert solution is not None
    most = max(10, 2 * solution.k_normal)
    for subspace in solution.subspaces:
        codes = data.role_codes(problem.outlier_rows[subspace.explains])
        rows, roles, totals = sample_by_role(codes)
        columns = [
            problem.columns[j].take(rows) for j in data.table.in_frame_order(subspace.columns)
        ]
        counter = NeighborCounter(problem, data.description.geometry, subspace, most, Run())
        counts = counter.capped(rows)
        yield SubspacePicture(
            columns, roles, counts, most, solution.k_normal, solution.k_outlier, totals
        )


def plot_description(pictures: Sequence[SubspacePicture], ax: Any) -> Any:
    """Draw each subspace on its one or two Axes, which are made here if `ax` is None."""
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
    alt_text = "The rows in each subspace, and their counts"
    return canvas.apply_theme(axes[0, 0].figure, theme, alt_text)


def _new_axes(pictures: Sequence[SubspacePicture], shown: bool) -> np.ndarray:
    widths = [len(picture.columns) for picture in pictures]
    heights = [4.3 if width < 3 else max(6.4, 1 + 1.05 * width) for width in widths]
    figure = canvas.new_figure((11, sum(heights)), shown)
    return figure.subplots(
        len(pictures), 2, squeeze=False, width_ratios=[2, 1], height_ratios=heights
    )


def _roles(picture: SubspacePicture) -> Iterator[tuple[str, np.ndarray, str]]:
    """Yield each role that is present, with a mask of its rows and its legend entry."""
    for role in canvas.MARKS:
        rows, total = picture.roles == role, picture.totals[role]
        if total:
            yield role, rows, canvas.legend_entry(_WORDS.get(role, role), rows.sum(), total)


def _draw_rows(ax: "Axes", picture: SubspacePicture) -> None:
    """Draw one scatter plot for up to two features, one per pair for three, or else strips."""
    width = len(picture.columns)
    if width < _MOST_PAIRED:
        _scatter(ax, picture, range(width))
    elif width == _MOST_PAIRED:
        # Numbers show a shape best, so their pair gets the large panel.
        order = sorted(range(width), key=lambda j: picture.columns[j].is_category)
        grid = _room_of(ax).subgridspec(2, 2, height_ratios=[3, 2])
        _draw_panels(
            ax, picture, list(combinations(order, 2)), [grid[0, :], grid[1, 0], grid[1, 1]]
        )
    else:
        grid = _room_of(ax).subgridspec(width, 1)
        _draw_panels(ax, picture, [(j,) for j in range(width)], [grid[j] for j in range(width)])
    canvas.finish(ax)


def _scatter(ax: "Axes", picture: SubspacePicture, features: Sequence[int]) -> None:
    x = _positions(ax.xaxis, picture, features[0])
    y = _positions(ax.yaxis, picture, features[1]) if len(features) == 2 else _lanes(ax, picture)
    for role, rows, legend in _roles(picture):
        ax.scatter(x[rows], y[rows], label=legend, rasterized=True, **canvas.MARKS[role])
    labels = ax.get_xticklabels()
    if max(len(label.get_text()) for label in labels) > _LONGEST_UPRIGHT:
        for label in labels:
            label.set(rotation=35, ha="right", rotation_mode="anchor")


def _positions(axis: Any, picture: SubspacePicture, feature: int) -> np.ndarray:
    """Return the rows' positions on the axis. A few whole numbers are jittered, as levels are."""
    column = picture.columns[feature]
    positions = Ruler(axis, column, picture.roles == "explained").positions
    if column.kind == "number" and not (positions % 1).any() and np.ptp(positions) <= MOST_LEVELS:
        return positions + jitter(len(positions), ord(axis.axis_name))
    return positions


def _room_of(ax: "Axes") -> Any:
    box = ax.get_position()
    sides = {"left": box.x0, "right": box.x1, "bottom": box.y0, "top": box.y1}
    return ax.get_subplotspec() or ax.figure.add_gridspec(1, 1, **sides)[0]


def _draw_panels(
    ax: "Axes", picture: SubspacePicture, features: Sequence[Sequence[int]], places: list[Any]
) -> None:
    """Draw a scatter plot in each of the places. The given Axes shrinks to be the first."""
    ax.set_subplotspec(places[0])
    panels = [ax, *map(ax.figure.add_subplot, places[1:])]
    for panel, own in zip(panels, features, strict=True):
        _scatter(panel, picture, own)
        panel.spines[["top", "right"]].set_visible(False)


def _draw_counts(ax: "Axes", picture: SubspacePicture) -> None:
    """Draw the neighbor counts in a strip for each role, with a line at each of the two k."""
    x, y = picture.counts + jitter(len(picture.counts), 1), _lanes(ax, picture)
    for role, rows, _ in _roles(picture):
        ax.scatter(x[rows], y[rows], rasterized=True, **canvas.MARKS[role])
    # Half a step to the left, so that a count equal to k falls on the dense side.
    for k, text, color, dashes in (
        (picture.k_normal, f"normal rows: at least {picture.k_normal}", canvas.GRAY, "-"),
        (picture.k_outlier, f"explained outliers: below {picture.k_outlier}", canvas.RED, "--"),
    ):
        ax.axvline(k - 0.5, color=color, linestyle=dashes, label=text)
    step = max(1, picture.most // 4)
    ticks = [1, *range(max(step, 2), picture.most - step + 1, step)]
    ax.set_xticks([*ticks, picture.most], [*map(str, ticks), f"{picture.most}+"])
    ax.set_xlim(0, picture.most + 1)
    ax.set_xlabel("rows within the radius, itself included")
    canvas.finish(ax, columns=1)


def _lanes(ax: "Axes", picture: SubspacePicture) -> np.ndarray:
    roles = [role for role, _, _ in _roles(picture)]
    ax.set_ylabel("role")
    names = [role.replace("unexplained", "not explained") for role in roles]
    return canvas.lanes(ax, names, np.array([roles.index(role) for role in picture.roles]))
