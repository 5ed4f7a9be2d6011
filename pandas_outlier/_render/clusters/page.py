"""Selected features as HTML."""

from collections.abc import Sequence

from pandas_outlier._render.clusters import text
from pandas_outlier._render.clusters.facts import SelectionFacts
from pandas_outlier._render.html import paragraph, table, view
from pandas_outlier._render.values import show_label

_MOST_FEATURES = 10


def selection_view(facts: SelectionFacts, pictures: Sequence[str]) -> str:
    clusters, note = facts.largest(text.MOST_LISTED), text.legend(facts)
    if (n_out := len(clusters[0].features)) > _MOST_FEATURES:
        note += f" Showing {_MOST_FEATURES} of {n_out:,} features; .profile() has them all."
    marks = [
        [
            cluster.name,
            text.size_text(cluster, facts),
            "; ".join(text.feature_text(*pair) for pair in cluster.features[:_MOST_FEATURES]),
        ]
        for cluster in clusters
    ]
    worst = [
        [home.name, show_label(row.label), text.score_text(row), text.why_text(row, home)]
        for home in [*clusters, facts.noise]
        for row in home.worst
    ]
    parts = [
        *pictures,
        table(["Cluster", "Size", "Features, best first"], marks),
        paragraph("note", note),
    ]
    if worst:
        parts += [
            paragraph("title", "The highest outlier scores in each cluster"),
            table(["Cluster", "Row", "Score", "Why"], worst),
        ]
    return view(text.headline(facts), parts)
