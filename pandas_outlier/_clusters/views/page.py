"""Show a selection as HTML."""

from collections.abc import Sequence
from pathlib import Path

from pandas_outlier._clusters.description import SelectionDescription
from pandas_outlier._clusters.views import text
from pandas_outlier._display import html
from pandas_outlier._display.values import show_label

_TEMPLATE = Path(__file__).with_name("selection.html.jinja")
# More features of one cluster would not be read in a cell of a table.
_MOST_FEATURES = 10


def selection_view(data: SelectionDescription, pictures: Sequence[html.Picture]) -> str:
    """Return the HTML of each cluster's features and rule, and of its highest-scoring rows."""
    groups, note = text.shown_groups(data, text.MOST_LISTED), text.legend(data)
    if (n_out := len(groups[0].features)) > _MOST_FEATURES:
        note += f" Showing {_MOST_FEATURES} of {n_out:,} features; .profile() has them all."
    marks = [
        [
            cluster.name,
            text.size_text(cluster),
            "\n".join(f"• {line}" for line in text.feature_lines(cluster)[:_MOST_FEATURES]),
            "" if cluster is data.noise else text.definition_text(cluster),
        ]
        for cluster in groups
    ]
    worst = [
        [home.name, show_label(row.label), text.score_text(row), text.why_text(row, home)]
        for home in groups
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
