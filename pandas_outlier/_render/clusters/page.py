"""Selected features as HTML."""

import math
from collections.abc import Sequence

from pandas_outlier._clusters.profile import Trait
from pandas_outlier._render.clusters.facts import RowProfile, SelectionPicture
from pandas_outlier._render.clusters.text import centers_text, trait_text
from pandas_outlier._render.html import paragraph, table, view
from pandas_outlier._render.values import show_column, show_label
from pandas_outlier._table.field import Field

_MOST_CLUSTERS, _MOST_FEATURES = 30, 10


def selection_view(
    picture: SelectionPicture, worst: Sequence[RowProfile], pictures: Sequence[str]
) -> str:
    clusters, n_out = len(picture.fields), len(picture.fields[0])
    ranks = range(min(n_out, _MOST_FEATURES))
    lines = [
        [
            picture.clusters[c],
            f"{picture.sizes[c]:,}",
            "\n".join(_trait(picture.fields[c][r], picture.traits[c][r]) for r in ranks),
        ]
        for c in range(min(clusters, _MOST_CLUSTERS))
    ]
    note = "The cluster's mean or share, against that of the other rows."
    if len(lines) < clusters or len(ranks) < n_out:
        note += (
            f" Showing {len(lines)} of {clusters:,} clusters and {len(ranks)} of {n_out:,} "
            "features; .features has them all."
        )
    rows = [
        [
            show_label(row.label),
            row.cluster,
            f"{row.score:.3g}",
            *(f"{row.features[r]} ({_signed(row.distances[r])})" for r in ranks),
        ]
        for row in worst
    ]
    numbered = [f"Feature {rank + 1}" for rank in ranks]
    parts = [
        table(["Cluster", "Rows", "Features, best first"], lines),
        paragraph("note", note),
        *pictures,
    ]
    if rows:
        parts += [
            paragraph("title", "The highest outlier scores"),
            table(["Row", "Cluster", "Score", *numbered], rows),
            paragraph("note", "In brackets: standard deviations from the cluster's mean."),
        ]
    return view(f'The columns that matter to each cluster, by "{picture.heuristic}"', parts)


def _trait(field: Field, trait: Trait) -> str:
    name = show_column(field.label) if trait.direction == "typical" else trait_text(field, trait)
    return f"{name}: {centers_text(field, trait)}"


def _signed(distance: float) -> str:
    return "missing" if math.isnan(distance) else f"{distance:+.1f}"
