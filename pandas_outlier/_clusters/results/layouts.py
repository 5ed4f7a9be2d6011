"""Arrange distances as one of the three tables that `interpret` returns."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._display.values import as_pandas
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import DAY, Field


class Measurements(NamedTuple):
    """Hold arrays of shape (rank, row). `feature` is a position in `columns`, or -1 for none."""

    columns: list[Column]  # They are in the frame's order.
    feature: np.ndarray
    distance: np.ndarray
    figures: dict[str, np.ndarray]  # For the long layout, it has "center" and "spread".


def label_index(labels: Sequence[Hashable]) -> pd.Index:
    """Return an Index that keeps 1 an integer beside 2.5, and a tuple as one label."""
    mixed = len(set(map(type, labels))) > 1
    return pd.Index(labels, dtype=object if mixed else None, tupleize_cols=False)


def pairs(found: Measurements, index: pd.Index) -> pd.DataFrame:
    """Return the columns `feature_1, distance_1, ...`, with a line for each row."""
    data = {}
    for rank, features in enumerate(found.feature):
        data[f"feature_{rank + 1}"] = _names(found.columns, features, with_levels=True)
        data[f"distance_{rank + 1}"] = pd.Series(found.distance[rank], copy=False)
    return _with_index(data, index)


def wide(found: Measurements, index: pd.Index, normed: bool) -> pd.DataFrame:
    """Return a column of distances for each feature, with NaN where a row's cluster lacks it."""
    # The extra line takes the distances of feature -1.
    distances = np.full((len(found.columns) + 1, len(index)), np.nan)
    np.put_along_axis(distances, found.feature, found.distance, axis=0)
    data = {
        j: as_pandas(Field(column.label, "duration"), distances[j])
        if not normed and column.kind in ("date", "duration")
        else distances[j]
        for j, column in enumerate(found.columns)
    }
    labels = [column.label for column in found.columns]
    result = _with_index(data, index)
    are_tuples = all(isinstance(label, tuple) for label in labels)
    result.columns = pd.Index(labels) if are_tuples else label_index(labels)
    return result


def long(found: Measurements, index: pd.Index, cluster: Column, scores: np.ndarray) -> pd.DataFrame:
    """Return a line for each row and feature, with the figures that its distance comes from.

    Dates and durations are in seconds, and `level` has them as text. A category's value is 1, that
    of its indicator.
    """
    keep = found.feature.T >= 0
    keep[:, 0] = True  # A row that was left out stays, as one line of missing values.
    rows, ranks = np.nonzero(keep)
    feature = found.feature[ranks, rows]
    value, center = np.full(len(rows), np.nan), found.figures["center"][ranks, rows]
    level = np.full(len(rows), None, dtype=object)
    for j, column in enumerate(found.columns):
        lines = np.flatnonzero(feature == j)
        cells = column.values[rows[lines]]
        if column.is_category:
            value[lines], level[lines] = 1.0, np.array(_level_names(column), dtype=object)[cells]
            continue
        value[lines] = cells + float(column.field.offset)
        center[lines] += float(column.field.offset)
        if column.field.is_clock:
            value[lines], center[lines] = value[lines] % DAY, center[lines] % DAY
        if column.kind != "number":
            level[lines] = as_pandas(column.field, cells).astype(str)
            level[lines[np.isnan(cells)]] = None
    data = {
        "cluster": pd.Series(cluster.field.level_texts).array.take(cluster.values[rows]),
        "outlier": scores[rows],
        "rank": ranks + 1,
        "feature": _names(found.columns, feature, with_levels=False),
        "value": value,
        "level": pd.Series(level),
        "center": center,
        "spread": found.figures["spread"][ranks, rows],
        "distance": found.distance[ranks, rows],
    }
    return _with_index(data, index[rows])


def _with_index(data: dict[Any, Any], index: pd.Index) -> pd.DataFrame:
    # Set afterwards, so that pandas aligns nothing on an index with repeated labels.
    result = pd.DataFrame(data, copy=False)
    result.index = index.copy()
    return result


def _level_names(column: Column) -> list[str]:
    return list(map(column.field.level_name, range(len(column.field.levels))))


def _names(columns: list[Column], features: np.ndarray, with_levels: bool) -> pd.Series:
    """Return each row's feature label. With `with_levels`, a category's reads `plan=gold`."""
    names, codes = [column.label for column in columns], features.astype(int)
    for j, column in enumerate(columns):
        if with_levels and column.is_category and (rows := features == j).any():
            codes[rows] = len(names) + column.values[rows]
            names += [f"{column.label}={level}" for level in _level_names(column)]
    labels = label_index(names)
    if codes.min() < 0:
        labels = labels.astype(object) if labels.dtype.kind in "iub" else labels
        return pd.Series(labels.take(codes, fill_value=np.nan))
    return pd.Series(labels.take(codes))
