"""Say what marks each cluster and why its worst rows score high, in the table's own units."""

import math
from collections.abc import Sequence

from pandas_outlier._clusters.description import (
    ClusterDescription,
    ClusterOutlier,
    FarCell,
    Feature,
    SelectionDescription,
)
from pandas_outlier._clusters.profile import CENTRAL_SHARE
from pandas_outlier._common.warnings import listing
from pandas_outlier._display.description import Section, Summary
from pandas_outlier._display.query import Inexpressible
from pandas_outlier._display.values import (
    show_column,
    show_count,
    show_label,
    show_share,
    show_value,
)
from pandas_outlier._rules.views.query import rules_query
from pandas_outlier._rules.views.text import rule_text
from pandas_outlier._table.field import DAY, Field

# Nobody reads about more clusters than this, so only the largest are listed.
_MOST_LISTED = 30
# A float has no more decimals than this.
_MOST_DECIMALS = 300
# The second sentence is shown only if there are scores.
_LEGEND = [
    '"A vs B" compares the cluster with all other rows, by their means unless it says otherwise. '
    "Missing numbers are left out.",
    'The rows listed have the highest outlier scores. An "sd" is a standard deviation of the '
    "cluster's ordinary rows.",
]
_EFFECTS = {
    "high": "high values raise the score",
    "low": "low values raise the score",
    "extreme": "both high and low values raise the score",
    "middle": "middling values raise the score",
    "level": '"{}" raises the score',
    "none": "hardly moves the score",
}


def selection_text(data: SelectionDescription) -> str:
    """Return the short form that a selection prints as, with one line for each cluster."""
    lines = [f'Features by cluster, best first ("{data.heuristic}"):']
    for cluster in data.clusters[:_MOST_LISTED]:
        marks = listing(
            f"{show_column(feature.column.label)} ({_mark(feature)})"
            for feature in cluster.features
            if feature.is_notable
        )
        size = show_count(cluster.size, "row")
        lines.append(f"{cluster.name} ({size}): {marks or 'no selected feature sets it apart'}")
    if (more := len(data.clusters) - _MOST_LISTED) > 0:
        lines.append(f"and {more:,} more clusters")
    return "\n- ".join(lines)


def summarize(data: SelectionDescription) -> Summary:
    """Return a legend, a section for each of the largest clusters, and one for any noise."""
    clusters, rows = len(data.clusters), int(data.noise.in_use.sum())
    headline = (
        f"What marks {show_count(clusters, 'cluster')} in {show_count(rows, 'row')}, by "
        f'"{data.heuristic}".'
    )
    if clusters > _MOST_LISTED:
        headline += (
            f" Showing {_MOST_LISTED} of {clusters:,} clusters, the largest; "
            ".to_dict() has them all."
        )
    legend = Section("How to read this", _LEGEND[: 1 + data.noise.rows.has_scores])
    return Summary(headline, [legend, *map(_section, data.largest(_MOST_LISTED))])


def _section(cluster: ClusterDescription) -> Section:
    """Return the lines on the features, the rule and the worst rows of a cluster, or of noise."""
    lines = list(map(_feature_text, cluster.features))
    if cluster.size > 1 and not any(feature.is_notable for feature in cluster.features):
        lines.append(f"{'None of these' if lines else 'No column'} sets it apart by itself.")
    if not cluster.is_noise:
        lines.append(f"Rule: {_definition_text(cluster)}")
    lines += [_outlier_text(row, cluster) for row in cluster.worst]
    return Section(
        f"{title(cluster)} ({size_text(cluster)})", lines or ["This row is in no cluster."]
    )


def title(cluster: ClusterDescription) -> str:
    return "Noise" if cluster.is_noise else f"Cluster {cluster.name}"


def size_text(cluster: ClusterDescription) -> str:
    return f"{show_count(cluster.size, 'row')}, {show_share(cluster.share)}"


def _mark(feature: Feature) -> str:
    """Return in a few words what a feature does to the score, or else how the cluster differs."""
    if feature.effect:
        return _EFFECTS[feature.effect.raised_by].format(feature.effect.level)
    return feature.trait.direction if feature.trait.level is None else _figures_text(feature)


def _feature_text(feature: Feature) -> str:
    """Return a line such as "spend (low): median 52 vs 310" or "plan: gold in 40% vs 3%"."""
    mark, figures = _mark(feature), _figures_text(feature)
    aside = "" if mark in ("typical", figures) else f" ({mark})"
    return f"{show_column(feature.column.label)}{aside}: {figures}"


def caption(feature: Feature) -> str:
    """Return how the cluster differs in a feature, for a plot that names the column already."""
    mark = _mark(feature)
    return f"{mark}: {_figures_text(feature)}" if mark in ("high", "low", "typical") else mark


def _figures_text(feature: Feature) -> str:
    """Return the cluster's figure and that of the other rows, with as many digits as they need."""
    field, trait = feature.column.field, feature.trait
    if trait.ranges:
        width = min(abs(high / 2 - low / 2) for low, high in trait.ranges)
        texts = [
            " to ".join(dict.fromkeys(values_text(field, ends, [width]))) for ends in trait.ranges
        ]
        return f"{CENTRAL_SHARE:.0%} of rows have {' vs '.join(texts)}"
    centers = [center for center in (trait.center, trait.others) if not math.isnan(center)]
    if trait.statistic == "share":
        return f"{trait.level} in {' vs '.join(map(show_share, centers))}"
    is_shown = trait.direction != "typical" or field.kind == "date"
    apart = [abs(trait.center / 2 - trait.others / 2)] * is_shown
    statistic = "" if trait.statistic == "mean" else f"{trait.statistic} "
    return statistic + " vs ".join(values_text(field, centers, apart))


def values_text(field: Field, values: Sequence[float], to_show: list[float]) -> list[str]:
    """Return values with three digits, or enough `to_show` differences of these sizes.

    Dates lose their time of day, unless such a difference is a day or less.
    """
    if field.kind == "date" and min(to_show, default=math.inf) > DAY:
        return [show_value(field, value, 0).split()[0] for value in values]
    sizes = [max(map(abs, values), default=0) / 10, *to_show]
    size = min((size for size in sizes if 0 < size < math.inf), default=1)
    decimals = max(0, 1 - math.floor(math.log10(size))) if field.kind == "number" or size < 1 else 0
    return [show_value(field, value, min(decimals, _MOST_DECIMALS)) for value in values]


def _definition_text(cluster: ClusterDescription) -> str:
    """Return the cluster's rule with its precision and recall in words, or that it has none."""
    if cluster.definition is None:
        return "no simple rule on these features matches the cluster well"
    rules, precision, recall = cluster.definition
    try:
        rule = rules_query(rules)
    except Inexpressible:  # A reader can still use it.
        rule = ", or ".join(map(rule_text, rules))
    return (
        f"{rule} (matches {show_share(recall)} of the cluster; "
        f"{show_share(precision)} of the matches are in it)"
    )


def _outlier_text(row: ClusterOutlier, home: ClusterDescription) -> str:
    """Return a sentence with the score of a row of the cluster `home`, and its farthest cells."""
    whose = "the cluster" if row.cluster == home.name else f"cluster {row.cluster}"
    why = "; ".join(_cell_text(cell, whose) for cell in row.cells) or "it has no value to measure"
    if row.cells and not row.cells[0].is_far:
        why = f"no one column is far out. At the farthest, {why}"
    score = f"{row.score:,.0f}" if 10**2 <= abs(row.score) < 10**9 else f"{row.score:.3g}"
    return f"Row {show_label(row.label)} scores {score}: {why}."


def _cell_text(cell: FarCell, whose: str) -> str:
    """Return a cell's value beside its cluster's center, or beside the share that has its level."""
    field, side = cell.column.field, "above" if cell.distance > 0 else "below"
    if field.is_category:
        against = f"found in {show_share(cell.center)} of {whose}"
    else:
        usual = values_text(field, [cell.center], [cell.spread])[0]
        against = f"{abs(cell.distance):,.1f} sd {side} {whose}'s usual {usual}"
        if cell.spread == 0:
            against = f"all of {whose} has {usual}"
        elif cell.beyond_range:
            against += ", and far outside its range"
    return f"{show_column(field.label)} is {cell_value(cell)} ({against})"


def cell_value(cell: FarCell) -> str:
    """Return a row's value with more digits than a mean gets, since a reader may look it up."""
    return values_text(cell.column.field, [cell.value], [min(cell.spread / 10**2, DAY)])[0]
