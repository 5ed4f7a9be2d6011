"""What marks a cluster, in words: `high price`, and what that comes to beside the other rows."""

import math
from collections.abc import Sequence

from pandas_outlier._clusters.profile import Trait
from pandas_outlier._render.clusters.facts import SelectionPicture
from pandas_outlier._render.values import show_column, show_count, show_share, show_value
from pandas_outlier._table.field import DAY, Field
from pandas_outlier._warnings import listing

_MOST_LISTED = 30


def selection_text(picture: SelectionPicture) -> str:
    lines = [
        f"- {cluster} ({show_count(size, 'row')}): {marks_text(fields, traits)}"
        for cluster, size, fields, traits in zip(
            picture.clusters[:_MOST_LISTED],
            picture.sizes,
            picture.fields,
            picture.traits,
            strict=False,
        )
    ]
    if len(picture.clusters) > _MOST_LISTED:
        lines.append(f"- and {len(picture.clusters) - _MOST_LISTED:,} more clusters")
    return "\n".join([f'Features by cluster, best first ("{picture.heuristic}"):', *lines])


def marks_text(fields: Sequence[Field], traits: Sequence[Trait]) -> str:
    """Only the features on which the cluster differs."""
    marks = [
        trait_text(*pair)
        for pair in zip(fields, traits, strict=True)
        if pair[1].direction != "typical"
    ]
    return listing(marks) or "no selected feature sets it apart"


def trait_text(field: Field, trait: Trait) -> str:
    name = show_column(field.label)
    if trait.level is not None:
        name += f" = {trait.level}" if field.is_category else " missing"
    return f"{name} ({trait.direction})"


def centers_text(field: Field, trait: Trait) -> str:
    """The cluster's, and the other rows'."""
    centers = [center for center in (trait.center, trait.others) if not math.isnan(center)]
    if trait.level is not None:
        level = f"{trait.level} in " * (trait.direction == "typical")
        return level + " vs ".join(map(show_share, centers))
    # Three digits, or as many as it takes to tell the two apart.
    sizes = [abs(center) / 10 for center in centers] + [
        abs(trait.center / 2 - trait.others / 2)
    ] * (trait.direction != "typical")
    size = min((size for size in sizes if size > 0), default=1)
    decimals = max(0, 1 - math.floor(math.log10(size))) if field.kind == "number" or size < 1 else 0
    if field.kind == "date" and size > DAY:
        centers = [round(center / DAY) * DAY for center in centers]
    return " vs ".join(show_value(field, center, min(decimals, 300)) for center in centers)
