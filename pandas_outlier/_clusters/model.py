"""The clusters as first seen, and how far any row is from them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pandas_outlier._run import Run
from pandas_outlier._statistics import mean_and_sd, median_and_mad, present
from pandas_outlier._table.clusters import NOISE
from pandas_outlier._table.column import Column


class Deviation(NamedTuple):
    """Rows on one feature. For a category, these are of each row's own 0/1 indicator."""

    difference: np.ndarray
    center: np.ndarray | float
    spread: np.ndarray | float

    @property
    def normed(self) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(self.difference == 0, 0.0, self.difference / self.spread)


class Clusters:
    def __init__(self, columns: Sequence[Column], codes: np.ndarray, count: int) -> None:
        self.columns = tuple(columns)
        self.codes = codes
        self.members = group_rows(codes, count)
        self.larger = np.flatnonzero([len(rows) > 1 for rows in self.members])
        if not len(self.larger):
            raise ValueError(
                "No cluster has more than one row, so there is nothing to measure against. "
                "Check cluster= and noise=."
            )
        # A row alone in its cluster would be at distance 0, so another cluster stands in.
        self.stand_in = np.arange(count)
        self.lone = np.setdiff1d(self.stand_in, self.larger)
        if len(self.lone):
            rows = np.concatenate([self.members[c] for c in self.lone])
            self.stand_in[self.lone] = self.nearest(self.columns, rows, Run())

    @cached_property
    def overall(self) -> list[tuple[float, float]]:
        """Each column's mean and standard deviation over the whole table."""
        rows = None if self.codes.min() >= NOISE else self.codes >= NOISE
        return [moments(column if rows is None else column.take(rows)) for column in self.columns]

    def standardized(self, rows: np.ndarray | slice) -> Iterator[np.ndarray]:
        for column, (mean, sd) in zip(self.columns, self.overall, strict=True):
            yield np.nan_to_num(column.values[rows] - mean, copy=False) / (sd or 1)

    def hosts(self, columns: Sequence[Column], codes: np.ndarray, run: Run) -> np.ndarray:
        """The cluster that each row is measured against. Rows left out keep their code."""
        hosts = np.where(codes >= 0, self.stand_in.astype(codes.dtype)[codes.clip(0)], codes)
        noise = np.flatnonzero(codes == NOISE)
        if len(noise):
            hosts[noise] = self.nearest(columns, noise, run)
        return hosts

    def nearest(self, columns: Sequence[Column], rows: np.ndarray, run: Run) -> np.ndarray:
        """By the whole table's scale: by its own, a diffuse cluster would be near to everything."""
        values = [column.values[rows] for column in columns]
        nearest, least = np.full(len(rows), self.larger[0]), np.full(len(rows), np.inf)
        for cluster in self.larger.tolist():
            total = np.zeros(len(rows))
            for j, (mean, sd) in enumerate(self.overall):
                run.check()
                deviation = self.deviation(cluster, j, values[j])
                if self.columns[j].is_category:
                    total += deviation.difference
                elif sd > 0:
                    unknown = np.isnan(deviation.center).all()
                    difference = values[j] - mean if unknown else deviation.difference
                    total += np.nan_to_num(difference / sd) ** 2
            nearest[total < least] = cluster
            least = np.minimum(least, total)
        return nearest

    def deviation(
        self, cluster: int, j: int, values: np.ndarray, robust: bool = False
    ) -> Deviation:
        column = self.columns[j]
        own = column.values[self.members[cluster]]
        if column.is_category:
            return _indicator_deviation(own, values, len(column.field.levels), robust)
        center, spread = (median_and_mad if robust else mean_and_sd)(present(own), 1)
        difference = values - center
        if spread == 0:
            difference[np.abs(difference) <= 2 * np.finfo(float).eps * abs(center)] = 0
        return Deviation(difference, center, spread)


def moments(column: Column, ddof: int = 0) -> tuple[float, float]:
    """Mean and standard deviation. A category's variance is the sum of its indicators'."""
    if not column.is_category:
        return mean_and_sd(present(column.values), ddof)
    rows = len(column.values)
    impurity = 1 - np.square(np.bincount(column.values) / rows).sum()
    return 0.0, float(np.sqrt(impurity * rows / (rows - ddof)))


def group_rows(codes: np.ndarray, count: int) -> list[np.ndarray]:
    """The rows that hold each code from 0 to `count` - 1."""
    order = np.argsort(codes, kind="stable")
    edges = np.searchsorted(codes[order], np.arange(count + 1, dtype=codes.dtype))
    return [order[edges[c] : edges[c + 1]] for c in range(count)]


def _indicator_deviation(own: np.ndarray, codes: np.ndarray, known: int, robust: bool) -> Deviation:
    seen, counts = np.unique(own, return_counts=True)
    slot = np.searchsorted(seen, codes).clip(max=len(seen) - 1)
    count = np.where(seen[slot] == codes, counts[slot], 0)
    if len(seen) > 1:
        count[codes >= known] = counts.min()  # A level never seen before counts as the rarest.
    share = count / len(own)
    spread = np.sqrt(share * (1 - share) * len(own) / (len(own) - 1))
    # An indicator's MAD is 0 unless the rows split exactly in half, so its spread stays as it is.
    center = (np.sign(share - 0.5) + 1) / 2 if robust else share
    return Deviation(1 - center, center, spread)
