"""Say what marks each cluster and why its worst rows score high, in the table's own units."""

import math
from collections.abc import Sequence

from pandas_outlier._clusters.description import (
    FAR,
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
MOST_LISTED = 30
# A float has no more decimals than this.
_MOST_DECIMALS = 300
_EFFECTS = {
    "high": "high values raise the score",
    "low": "low values raise the score",
    "extreme": "both high and low values raise the score",
    "middle": "middling values raise the score",
    "level": "{} raises the score",
    "none": "hardly moves the score",
}


def selection_text(data: SelectionDescription) -> str:
    """Return the short form that a selection prints as, with one line for each cluster."""
    lines = [
        f"- {cluster.name} ({show_count(cluster.size, 'row')}): "
        + (
            listing(filter(None, map(_mark, cluster.features)))
            or "no selected feature sets it apart"
        )
        for cluster in data.clusters[:MOST_LISTED]
    ]
    if len(data.clusters) > MOST_LISTED:
        lines.append(f"- and {len(data.clusters) - MOST_LISTED:,} more clusters")
    return "\n".join([f'Features by cluster, best first ("{data.heuristic}"):', *lines])


def _mark(feature: Feature) -> str:
    """Return a feature in a few words, or nothing if the cluster is typical in it."""
    trait = feature.trait
    if feature.effect:
        return f"{show_column(feature.column.label)} ({effect_text(feature)})"
    words = trait.direction if trait.level is None else figures_text(feature)
    return "" if trait.direction == "typical" else f"{_subject(feature)} ({words})"


def summarize(data: SelectionDescription) -> Summary:
    """Return a section for each of the largest clusters, and one for the noise if there is any."""
    sections = []
    for cluster in shown_groups(data, MOST_LISTED):
        lines = feature_lines(cluster)
        if cluster is not data.noise:
            lines.append(f"Rule: {definition_text(cluster)}")
        for row in cluster.worst:
            why = why_text(row, cluster)
            lines.append(f"Row {show_label(row.label)} scores {score_text(row)}: {why}")
        lines = lines or ["This row is in no cluster."]
        title = "Noise" if cluster is data.noise else f"Cluster {cluster.name}"
        sections.append(Section(f"{title} ({size_text(cluster)})", lines))
    return Summary(f"{headline(data)} {legend(data)}", sections)


def shown_groups(data: SelectionDescription, most: int) -> list[ClusterDescription]:
    return [each for each in [*data.largest(most), data.noise] if each.size]


def headline(data: SelectionDescription) -> str:
    clusters, rows = show_count(len(data.clusters), "cluster"), int(data.noise.in_use.sum())
    return f'What marks {clusters} in {show_count(rows, "row")}, by "{data.heuristic}".'


def legend(data: SelectionDescription) -> str:
    """Return the sentences that say how to read the figures, and which clusters were left out."""
    text = (
        "Figures compare the cluster with the other rows, and are means unless they say otherwise."
    )
    if data.noise.rows.has_scores:
        text += (
            " An sd is a standard deviation in the cluster, without its most extreme values, and "
            "borrowed from the other clusters where it hardly varies."
        )
    if len(data.clusters) > MOST_LISTED:
        text += (
            f" Showing {MOST_LISTED} of {len(data.clusters):,} clusters, the largest; "
            ".to_dict() has them all."
        )
    return text


def size_text(cluster: ClusterDescription) -> str:
    return f"{show_count(cluster.size, 'row')}, {show_share(cluster.share)}"


def feature_lines(cluster: ClusterDescription) -> list[str]:
    """Return a line for each feature, and say so if none of them sets the cluster apart."""
    lines = list(map(_feature_text, cluster.features))
    is_typical = all(each.trait.direction == "typical" for each in cluster.features)
    if is_typical and cluster.size > 1 and not cluster.effects:
        lines.append(f"{'None of these' if lines else 'No column'} sets it apart by itself.")
    return lines


def _feature_text(feature: Feature) -> str:
    """Return a line such as "spend (low): median 52 vs 310", or one that gives its effect."""
    trait, figures = feature.trait, figures_text(feature)
    if feature.effect:
        level = "" if trait.level is None else f"{trait.level} in "
        return f"{show_column(feature.column.label)}: {effect_text(feature)} ({level}{figures})"
    direction = "" if trait.direction == "typical" else f" ({trait.direction})"
    return f"{_subject(feature)}{direction}: {figures}"


def caption(feature: Feature) -> str:
    """Return how the cluster differs in a feature, for a plot that names the column already."""
    trait = feature.trait
    return (
        trait.direction
        if trait.ranges
        else f"{trait.level or trait.direction}: {figures_text(feature)}"
    )


def effect_text(feature: Feature) -> str:
    assert feature.effect is not None
    return _EFFECTS[feature.effect.raised_by].format(f'"{feature.effect.level}"')


def _subject(feature: Feature) -> str:
    name, level = show_column(feature.column.label), feature.trait.level
    return name if level is None else f"{name} {'= ' * feature.column.is_category}{level}"


def figures_text(feature: Feature) -> str:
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
        return " vs ".join(map(show_share, centers))
    apart = [] if trait.direction == "typical" else [abs(trait.center / 2 - trait.others / 2)]
    statistic = "" if trait.statistic == "mean" else f"{trait.statistic} "
    return statistic + " vs ".join(values_text(field, centers, apart))


def values_text(field: Field, values: Sequence[float], to_show: list[float]) -> list[str]:
    """Return values with three digits, or enough `to_show` differences of these sizes."""
    sizes = [max(map(abs, values), default=0) / 10, *to_show]
    size = min((size for size in sizes if 0 < size < math.inf), default=1)
    decimals = max(0, 1 - math.floor(math.log10(size))) if field.kind == "number" or size < 1 else 0
    if field.kind == "date" and size > DAY:
        values = [round(value / DAY) * DAY for value in values]
    return [show_value(field, value, min(decimals, _MOST_DECIMALS)) for value in values]


def definition_text(cluster: ClusterDescription) -> str:
    """Return the cluster's rule with its precision and recall in words, or that it has none."""
    if cluster.definition is None:
        return "none that is simple and good"
    rules, precision, recall = cluster.definition
    try:
        rule = rules_query(rules)
    except Inexpressible:  # A reader can still use it.
        rule = ", or ".join(map(rule_text, rules))
    return (
        f"{rule} (matches {show_share(recall)} of the cluster; "
        f"{show_share(precision)} of the matches are in it)"
    )


def score_text(row: ClusterOutlier) -> str:
    return f"{row.score:,.0f}" if 10**2 <= abs(row.score) < 10**9 else f"{row.score:.3g}"


def why_text(row: ClusterOutlier, home: ClusterDescription) -> str:
    """Return the cells that put a row of the cluster `home` far out, as the end of a sentence."""
    if not row.cells:
        return "it has no value to measure."
    whose = "the cluster" if row.cluster == home.name else f"cluster {row.cluster}"
    text = "; ".join(_cell_text(cell, whose) for cell in row.cells)
    if abs(row.cells[0].distance) < FAR and not row.cells[0].is_beyond_range:
        return f"no one column is far out. At the farthest, {text}."
    return f"{text}."


def _cell_text(cell: FarCell, whose: str) -> str:
    """Return a cell's value beside its cluster's mean, or beside the share that has its level."""
    field, side = cell.column.field, "above" if cell.distance > 0 else "below"
    if field.is_category:
        against = f"as in {show_share(cell.center)} of {whose}"
    else:
        usual = values_text(field, [cell.center], [cell.spread])[0]
        against = f"{abs(cell.distance):,.1f} sd {side} {whose}'s {usual}"
        if cell.spread == 0:
            against = f"all of {whose} has {usual}"
        elif cell.is_beyond_range and abs(cell.distance) < FAR:
            against = f"a small step, but far {side} the rest of {whose}"
    unselected = "" if cell.is_selected else ", not selected"
    return f"{show_column(field.label)} is {cell_value(cell)} ({against}{unselected})"


def cell_value(cell: FarCell) -> str:
    """Return a row's value with more digits than a mean gets, since a reader may look it up."""
    return values_text(cell.column.field, [cell.value], [min(cell.spread / 10**2, DAY)])[0]
