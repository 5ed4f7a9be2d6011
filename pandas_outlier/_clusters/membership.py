"""Read cluster labels, and tell clusters from noise."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._common import limits
from pandas_outlier._common.arguments import as_list
from pandas_outlier._common.warnings import Notices, quoted, warn
from pandas_outlier._table import text
from pandas_outlier._table.cells import distinct_values, note_near_levels, read_category
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import level_text
from pandas_outlier._table.labels import RowValues
from pandas_outlier._table.redacted import recognize

# This stands in place of a cluster's position for a row in no cluster, as in DBSCAN.
NOISE = -1
# This stands there for a row that is not used at all, such as one without a score.
LEFT_OUT = -2

# A negative integer, alone or behind a prefix as in "Cluster -1" and "segment=-1". In "A-1" and
# "A - 1" the hyphen only joins two parts of a name.
_NEGATIVE = re.compile(r"\s*-0*[1-9]\d*(\.0*)?\s*|[^\W\d_]+(\s|_|\s?[=:#]\s?)-1\s*")


@dataclass(frozen=True)
class ClusterNames:
    """Hold the labels of the clusters and of noise as text, and the label of their column.

    `column` is None if the labels were given as an array.
    """

    column: Hashable
    clusters: tuple[str, ...]
    noise: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Membership:
    """Hold the cluster of each row."""

    names: ClusterNames
    codes: np.ndarray  # Each row's position in `names.clusters`, or NOISE, or LEFT_OUT.
    column: Column  # Each row's own label, noise labels included.

    def take(self, rows: np.ndarray) -> "Membership":
        return Membership(self.names, self.codes[rows], self.column.take(rows))


def read_clusters(given: RowValues, noise: Any, rows: np.ndarray, warn_of_cast: bool) -> Membership:
    """Return the cluster of each row, with the clusters in natural order.

    Only labels that occur in the mask `rows` make a cluster. Rows with a missing label or with one
    of the `noise` labels are noise.
    """
    series = given.series
    column, notices = read_category(series.name, series), Notices()
    if warn_of_cast and not all(isinstance(v, str) for v in distinct_values(series)[1]):
        warn(f"The cluster label {series.name!r} is not text, and was cast to text.")
    note_near_levels(column, notices)
    notices.emit()
    labels = _labels_in(column, rows)
    noise = _read_noise(noise, column, labels)
    clusters = tuple(sorted(set(labels) - set(noise), key=_natural_order))
    fix = f"Check that {series.name!r} is the column of cluster labels."
    limits.refuse_above(limits.CLUSTERS, len(clusters), "clusters", fix)
    return _membership(column, ClusterNames(given.column, clusters, noise), rows)


def _read_noise(noise: Any, column: Column, labels: list[str]) -> tuple[str, ...]:
    """Return the noise labels as text. By default they are the negative ones, with a warning."""
    if noise is None:
        noise = [label for label in labels if _NEGATIVE.fullmatch(label)]
        if noise:
            warn(
                f"Rows of {column.label!r} labelled {quoted(noise)} are noise, and are measured "
                "against the nearest cluster. Pass noise= to choose other labels, or noise=[] to "
                "treat every label as a cluster."
            )
    texts = tuple(filter(None, map(level_text, as_list(noise))))
    # DBSCAN may well have found no noise, but a name that matches nothing is a mistake.
    if absent := [
        n for n in texts if n not in column.field.level_texts and not _NEGATIVE.fullmatch(n)
    ]:
        warn(
            f"noise names {quoted(absent)}, but {column.label!r} holds {quoted(labels)}. "
            "Check the spelling."
        )
    return texts


def read_new_clusters(series: pd.Series, known: ClusterNames, rows: np.ndarray) -> Membership:
    """Return which known cluster each new row is in. A label that is new counts as noise."""
    column = read_category(series.name, series)
    clusters, noise = (
        tuple(str(level_text(name)) for name in recognize(names, series))
        for names in (known.clusters, known.noise)
    )
    known = replace(known, clusters=clusters, noise=noise)
    expected = set(clusters + noise)
    if new := [label for label in _labels_in(column, rows) if label not in expected]:
        warn(
            f"New cluster labels in {series.name!r}: {quoted(new)}. Their rows are treated as "
            "noise, and measured against the nearest known cluster."
        )
    return _membership(column, known, rows)


def _labels_in(column: Column, rows: np.ndarray) -> list[str]:
    """Return the labels that occur in the mask `rows`, without the missing one."""
    return list(filter(None, compress(column.field.level_texts, np.bincount(column.values[rows]))))


def _membership(column: Column, names: ClusterNames, rows: np.ndarray) -> Membership:
    position: dict[str | None, int] = {label: j for j, label in enumerate(names.clusters)}
    lookup = np.array(
        [position.get(level, NOISE) for level in column.field.level_texts], dtype=np.int16
    )
    return Membership(names, np.where(rows, lookup[column.values], LEFT_OUT), column)


def _natural_order(label: str) -> tuple[float, Sequence[Any], str]:
    """Return a sort key that orders numbers by value, and then text, with "c2" before "c10"."""
    number = float(label) if text.NUMBER.fullmatch(label.strip()) else np.inf
    parts = re.split(r"(\d+)", label)
    return number, [int(part) if j % 2 else part for j, part in enumerate(parts)], label
