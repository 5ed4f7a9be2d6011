"""What marks a cluster and why its worst rows score high, in words and in the table's units."""

import math
from collections.abc import Sequence

from pandas_outlier._clusters.profile import CENTRAL_SHARE, Trait
from pandas_outlier._clusters.scores import FAR, FarCell
from pandas_outlier._clusters.views.data import ClusterData, ClusterOutlier, SelectionData
from pandas_outlier._common.warnings import listing
from pandas_outlier._display.sections import Section, Summary
from pandas_outlier._display.values import (
    show_column,
    show_count,
    show_label,
    show_share,
    show_value,
)
from pandas_outlier._table.field import DAY, Field

MOST_LISTED = 30
_MOST_DECIMALS = 300  # A float has no more.


def selection_text(data: SelectionData) -> str:
    lines = [
        f"- {cluster.name} ({show_count(cluster.size, 'row')}): {_marks_text(cluster)}"
        for cluster in data.clusters[:MOST_LISTED]
    ]
    if len(data.clusters) > MOST_LISTED:
        lines.append(f"- and {len(data.clusters) - MOST_LISTED:,} more clusters")
    return "\n".join([f'Features by cluster, best first ("{data.heuristic}"):', *lines])


def _marks_text(cluster: ClusterData) -> str:
    """Only the features on which the cluster differs. A level comes with its shares."""
    marks = [
        f"{subject(field, trait)} "
        f"({trait.direction if trait.level is None else figures_text(field, trait)})"
        for field, trait in cluster.features
        if trait.direction != "typical"
    ]
    return listing(marks) or "no selected feature sets it apart"


def summarize(data: SelectionData) -> Summary:
    sections = [
        Section(
            f"Cluster {cluster.name} ({size_text(cluster, data)})",
            _feature_lines(cluster) + _outlier_lines(cluster),
        )
        for cluster in data.largest(MOST_LISTED)
    ]
    if data.noise.size:
        lines = _outlier_lines(data.noise) or ["These rows are in no cluster."]
        sections.append(Section(f"Noise ({size_text(data.noise, data)})", lines))
    return Summary(f"{headline(data)} {legend(data)}", sections)


def headline(data: SelectionData) -> str:
    return (
        f"What marks {show_count(len(data.clusters), 'cluster')} in "
        f'{show_count(data.rows, "row")}, by "{data.heuristic}".'
    )


def legend(data: SelectionData) -> str:
    text = "Figures are the cluster's mean or share vs that of the other rows."
    if data.clusters[0].worst:
        text += " An sd is a standard deviation in the cluster."
    if len(data.clusters) > MOST_LISTED:
        text += (
            f" Showing {MOST_LISTED} of {len(data.clusters):,} clusters, the largest; "
            ".to_dict() has them all."
        )
    return text


def size_text(cluster: ClusterData, data: SelectionData) -> str:
    return f"{show_count(cluster.size, 'row')}, {show_share(cluster.size / data.rows)}"


def feature_text(field: Field, trait: Trait) -> str:
    direction = "" if trait.direction == "typical" else f" ({trait.direction})"
    central = f"{CENTRAL_SHARE:.0%} of rows have " if trait.ranges else ""
    return f"{subject(field, trait)}{direction}: {central}{figures_text(field, trait)}"


def subject(field: Field, trait: Trait) -> str:
    name = show_column(field.label)
    if trait.level is None:
        return name
    return f"{name} = {trait.level}" if field.is_category else f"{name} missing"


def figures_text(field: Field, trait: Trait) -> str:
    """The cluster's, and the other rows'."""
    if trait.ranges:
        width = min(high / 2 - low / 2 for low, high in trait.ranges)
        texts = [_values_text(field, ends, [width]) for ends in trait.ranges]
        return " vs ".join(" to ".join(dict.fromkeys(ends)) for ends in texts)
    centers = [center for center in (trait.center, trait.others) if not math.isnan(center)]
    if trait.level is not None:
        return " vs ".join(map(show_share, centers))
    apart = [] if trait.direction == "typical" else [abs(trait.center / 2 - trait.others / 2)]
    return " vs ".join(_values_text(field, centers, apart))


def _values_text(field: Field, values: Sequence[float], to_show: list[float]) -> list[str]:
    """With three digits, or as many as it takes `to_show` differences of these sizes."""
    sizes = [max(map(abs, values), default=0) / 10, *to_show]
    size = min((size for size in sizes if 0 < size < math.inf), default=1)
    decimals = max(0, 1 - math.floor(math.log10(size))) if field.kind == "number" or size < 1 else 0
    if field.kind == "date" and size > DAY:
        values = [round(value / DAY) * DAY for value in values]
    return [show_value(field, value, min(decimals, _MOST_DECIMALS)) for value in values]


def _feature_lines(cluster: ClusterData) -> list[str]:
    lines = [feature_text(*pair) for pair in cluster.features]
    if all(trait.direction == "typical" for _, trait in cluster.features):
        lines.append("None of these sets it apart by itself.")
    return lines


def _outlier_lines(cluster: ClusterData) -> list[str]:
    return [
        f"Row {show_label(row.label)} scores {score_text(row)}: {why_text(row, cluster)}"
        for row in cluster.worst
    ]


def score_text(row: ClusterOutlier) -> str:
    return f"{row.score:,.0f}" if abs(row.score) >= 10**2 else f"{row.score:.3g}"


def why_text(row: ClusterOutlier, home: ClusterData) -> str:
    if not row.cells:
        return "it has no value to measure."
    whose = "the cluster" if row.cluster == home.name else f"cluster {row.cluster}"
    text = "; ".join(_cell_text(*cell, whose) for cell in row.cells)
    if abs(row.cells[0][1].distance) < FAR:
        return f"no one column is far out. At the farthest, {text}."
    return f"{text}."


def _cell_text(field: Field, cell: FarCell, is_selected: bool, whose: str) -> str:
    value, usual = cell_figures(field, cell)
    side = "above" if cell.distance > 0 else "below"
    against = f"{abs(cell.distance):,.1f} sd {side} {whose}'s {usual}"
    if field.is_category:
        against = f"as in {usual} of {whose}"
    elif math.isinf(cell.distance):
        against = f"all of {whose} has {usual}"
    unselected = "" if is_selected else ", not selected"
    return f"{show_column(field.label)} is {value} ({against}{unselected})"


def cell_figures(field: Field, cell: FarCell) -> tuple[str, str]:
    """The row's value, and the cluster's mean, or its share of that level."""
    if field.is_category:
        return show_value(field, cell.value, 0), show_share(cell.center)
    # The row's own value has more digits, and a date its time of day, since it can be looked up.
    value = _values_text(field, [cell.value], [min(cell.spread / 10**2, DAY)])
    return value[0], _values_text(field, [cell.center], [cell.spread])[0]
