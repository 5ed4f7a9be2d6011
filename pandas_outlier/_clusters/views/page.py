"""Selected features as HTML."""

from collections.abc import Sequence
from pathlib import Path

from pandas_outlier._clusters.views import text
from pandas_outlier._clusters.views.data import SelectionData
from pandas_outlier._display import html
from pandas_outlier._display.values import show_label

_TEMPLATE = Path(__file__).with_name("selection.html.jinja")
_MOST_FEATURES = 10  # Of one cluster. More would not be read in a cell of a table.


def selection_view(data: SelectionData, pictures: Sequence[html.Picture]) -> str:
    """Return the HTML of each cluster's features and of its highest-scoring rows."""
    clusters, note = data.largest(text.MOST_LISTED), text.legend(data)
    if (n_out := len(clusters[0].features)) > _MOST_FEATURES:
        note += f" Showing {_MOST_FEATURES} of {n_out:,} features; .profile() has them all."
    marks = [
        [
            cluster.name,
            text.size_text(cluster, data),
            "; ".join(text.feature_text(*pair) for pair in cluster.features[:_MOST_FEATURES]),
        ]
        for cluster in clusters
    ]
    worst = [
        [home.name, show_label(row.label), text.score_text(row), text.why_text(row, home)]
        for home in [*clusters, data.noise]
        for row in home.worst
    ]
    return html.render(
        _TEMPLATE,
        headline=text.headline(data),
        pictures=pictures,
        clusters=marks,
        note=note,
        outliers=worst,
    )
