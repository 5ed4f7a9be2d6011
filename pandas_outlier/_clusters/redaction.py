"""Take personal identifiers out of a cluster model before it is saved."""

from dataclasses import replace

import numpy as np

from pandas_outlier._clusters.membership import ClusterNames
from pandas_outlier._clusters.model import (
    ByClusterAndColumn,
    ChosenClusters,
    FittedClusters,
    LevelStatistics,
    NumberStatistics,
)
from pandas_outlier._persist.redaction import Redactor, needs_identifiers, refuse_personal_label
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import Field
from pandas_outlier._table.personal import (
    are_personal_numbers,
    holds_identifiers,
    personal_levels,
)
from pandas_outlier._table.redacted import RedactedLevel

_SELECTED = "a selected feature"


def redact_clusters(selected: ChosenClusters, redactor: Redactor) -> ChosenClusters:
    """Return the model with identifiers hidden, and without the columns that must be left out."""
    fitted, used = selected.fitted, selected.used
    fields = {
        j: field
        for j in range(len(fitted.schema))
        if (field := _redact_field(selected, j, _SELECTED if j in used else None, redactor))
    }
    slots = {j: slot for slot, j in enumerate(fields)}

    def kept(statistics: ByClusterAndColumn) -> ByClusterAndColumn:
        return {(cluster, slots[j]): own for (cluster, j), own in statistics.items() if j in slots}

    return replace(
        selected,
        fitted=replace(
            fitted,
            schema=tuple(fields.values()),
            scalings=tuple(fitted.scalings[j] for j in fields),
            statistics=kept(fitted.statistics),
            robust_statistics=kept(fitted.robust_statistics),
            score_statistics=kept(fitted.score_statistics),
        ),
        names=_redact_names(selected.names, redactor),
        chosen=[[slots[j] for j in own] for own in selected.chosen],
        positions=tuple(selected.positions[j] for j in fields),
    )


def _redact_field(
    selected: ChosenClusters, j: int, role: str | None, redactor: Redactor
) -> Field | None:
    """Return the field of column j as a file may hold it, or None if it must be left out.

    The model holds no rows, so a category is judged by its counts.
    """
    fitted, field = selected.fitted, selected.fitted.schema[j]
    if field.is_category:
        statistics = (fitted.statistics[cluster, j] for cluster in fitted.non_singletons)
        counted = [own for own in statistics if isinstance(own, LevelStatistics)]
        rows = np.concatenate([np.repeat(own.codes, own.counts) for own in counted])
        column = redactor.column(Column(field, rows), role)
        return column.field if column else None
    refuse_personal_label(field.label)
    known = selected.identifying
    if not (_has_personal_centers(fitted, j) if known is None else j in known):
        return field
    if role:
        raise needs_identifiers(field.label, role, can_have_digests=False)
    redactor.leave_out(field.label, is_category=False)
    return None


def _has_personal_centers(fitted: FittedClusters, j: int) -> bool:
    """Return whether the column's centers look like identifiers, such as card numbers.

    This is for older files, which do not say. A median is a real value, and so is the mean of a
    cluster that holds one customer.
    """
    field, everything = (
        fitted.schema[j],
        [*fitted.statistics.items(), *fitted.robust_statistics.items()],
    )
    centers = (
        own.center for (_, k), own in everything if k == j and isinstance(own, NumberStatistics)
    )
    numbers = sorted({field.offset + round(own) for own in centers if np.isfinite(own)})
    if field.kind != "number" or not numbers or numbers[0] <= 0:
        return False
    return are_personal_numbers(field.label, numbers, do_repeat=True)


def _redact_names(names: ClusterNames, redactor: Redactor) -> ClusterNames:
    """Hide the clusters' names if any is an identifier. A number keeps equal formats apart."""
    field = Field(names.column, "category", names.clusters + names.noise)
    # Each name stands for several rows, so the names do not count as near-unique text.
    rows = Column(field, np.repeat(np.arange(len(field.levels)), 2))
    if not (holds_identifiers(rows) or personal_levels(field).any()):
        return names
    if redactor.key is None:
        raise needs_identifiers(names.column, "the cluster label", can_have_digests=True)

    def hide(number: int, name: str) -> str:
        if isinstance(name, RedactedLevel) or (own := redactor.hide(name)) is None:
            return name
        return RedactedLevel.of(f"{own} #{number}", own.key, own.digest)

    hidden = tuple(
        hide(number, name) for number, name in enumerate(names.clusters + names.noise, 1)
    )
    return replace(
        names, clusters=hidden[: len(names.clusters)], noise=hidden[len(names.clusters) :]
    )
