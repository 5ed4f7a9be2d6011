"""Hold the rows that clusters are learned from, and treat their times of day as circular."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pandas_outlier._clusters.membership import LEFT_OUT
from pandas_outlier._common.statistics import present
from pandas_outlier._geometry.scaling import fit_z_scores
from pandas_outlier._table.column import Column, group_rows
from pandas_outlier._table.field import DAY

# This matches "hour", "pickup_hour" and "HourOfDay", but not "hours" or "pay per hour".
_HOUR_LABEL = re.compile(r"(?i:(?<![a-z])(?<!per.)(hour|hr))(?![a-z])|(?<=[a-z])(?<!Per)Hour(?!s)")


class Clustering:
    """Hold the covariates, and each row's cluster as a code from 0, or NOISE, or LEFT_OUT."""

    def __init__(self, columns: Sequence[Column], codes: np.ndarray, count: int) -> None:
        """Group the rows of `count` clusters, and standardize the columns on the rows in use."""
        self.columns = tuple(columns)
        self.codes = codes
        self.members = group_rows(codes, count)
        self.in_use = codes != LEFT_OUT
        self.non_singletons = [c for c, rows in enumerate(self.members) if len(rows) > 1]
        if not self.non_singletons:
            raise ValueError(
                "No cluster has more than one row, so there is nothing to measure against. "
                "Check cluster= and noise=."
            )
        self.singletons = np.setdiff1d(np.arange(count), self.non_singletons)
        in_use = slice(None) if self.in_use.all() else self.in_use  # A slice makes no copy.
        self.scalings = tuple(fit_z_scores(column.take(in_use)) for column in self.columns)
        self.day_lengths = tuple(map(day_length, self.columns))

    def standardized(self, rows: np.ndarray | slice) -> Iterator[np.ndarray]:
        """Yield each column as z-scores of the whole table, with 0 for a missing value."""
        for column, scaling in zip(self.columns, self.scalings, strict=True):
            yield np.nan_to_num(scaling(column.values[rows]), copy=False)


def day_length(column: Column) -> float:
    """Return the length of a day in the column's units, or 0 if it holds no time of day.

    A number counts as the hour of the day if its label says so, and its values lie from 0 to 24
    and come within two hours of midnight on both sides.
    """
    if column.field.is_clock:
        return DAY
    if column.kind != "number" or not _HOUR_LABEL.search(str(column.label)):
        return 0
    hours = present(column.values)
    return 24 if 0 <= hours.min(initial=24) <= 2 and 22 <= hours.max(initial=0) <= 24 else 0


class Day(NamedTuple):
    """A day that is cut open at `start`, so that times on both sides of midnight can be averaged.

    With a `length` of 0 the column is not circular, and both methods change nothing.
    """

    start: float = 0.0
    length: float = 0.0

    def unwrap(self, values: np.ndarray) -> np.ndarray:
        """Move times by a whole day into this one. An impossible time, such as hour 99, stays."""
        if not self.length:
            return values
        is_time = (values >= 0) & (values <= self.length)
        return np.where(is_time, (values - self.start) % self.length + self.start, values)

    def wrap(self, value: float) -> float:
        return value % self.length if self.length else value


def day_around(values: np.ndarray, length: float) -> Day:
    """Return the day of this length whose middle is the circular mean of the values.

    Values that are spread evenly have no circular mean, and get the day that starts at 0.
    """
    if not length:
        return Day()
    resultant = -np.exp(2j * np.pi * present(values) / length).sum().round(6)
    turn = np.angle(resultant) / (2 * np.pi) if resultant else 0
    return Day(round(float(turn * length), 6), length)


def unwrapped(values: np.ndarray, length: float) -> np.ndarray:
    """Return times on the day that is centered on them. With a `length` of 0, nothing changes."""
    return day_around(values, length).unwrap(values)
