"""How isolated rows are from the normal rows, and how surprising that is."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pandas_outlier._run import Run
from pandas_outlier._statistics import MAD_TO_SD, content_order, present, spaced_sample
from pandas_outlier._subspace.neighbors import Neighbors
from pandas_outlier._subspace.space import Columns, Space, fit_scaling
from pandas_outlier._table.column import Column
from pandas_outlier._table.labels import Labels

_NEIGHBORS = 5
_SAMPLED_ROWS, _PROBES = 5_000, 1_500
_TAIL_ROWS = 25
# In standard deviations: a different category, and the least distance that means anything.
_MISMATCH, _RESOLUTION = 3.0, 0.02


class Judgement(NamedTuple):
    """One subspace. Surprise is minus the log of the chance that a normal row is as isolated."""

    isolation: np.ndarray
    strength: np.ndarray
    surprise: np.ndarray
    normal_surprise: np.ndarray  # Of the probes: normal rows judged as if they were outliers.


class Geometry:
    """Rows are a sample of the normal rows, the other normal rows, and then the outliers."""

    def __init__(self, columns: Sequence[Column], labels: Labels, seed: int, run: Run) -> None:
        scalings = []
        for column in columns:
            run.check()
            scalings.append(_tamed_scaling(column, labels))
        normal = np.flatnonzero(labels.normal)
        scaled = (
            np.nan_to_num(s(c.values[normal])) for s, c in zip(scalings, columns, strict=True)
        )
        normal = normal[content_order(scaled)]
        sample = spaced_sample(normal, _SAMPLED_ROWS, seed)
        rest = np.setdiff1d(normal, sample, assume_unique=True)
        self.rows = np.concatenate([sample, rest, np.flatnonzero(labels.outlier)])
        self.sampled, self.normal_count = len(sample), len(normal)
        self.probes = spaced_sample(np.arange(len(sample)), _PROBES, seed)
        self.outliers = np.arange(len(normal), len(self.rows))
        tolerances = [0.0] * len(columns)
        self.space = Space(columns, scalings, tolerances, self.rows, "l2", run, mismatch=_MISMATCH)

    def judge(self, columns: Columns, run: Run, on_all_rows: bool = False) -> Judgement:
        reference = self.normal_count if on_all_rows else self.sampled
        k = min(_NEIGHBORS, max(1, reference // 4))
        space, local = self.space, columns
        if len(self.rows) > 2 * (reference + len(self.outliers)):
            space = space.excerpt(columns, np.append(np.arange(reference), self.outliers))
            local = tuple(range(len(columns)))
        outliers = np.arange(-len(self.outliers), 0) + space.values.shape[1]
        found = Neighbors(space, local, reference, k + 1, run).distances(
            np.append(self.probes, outliers)
        )
        normal = np.nan_to_num(found[: len(self.probes), 1:], posinf=0).mean(axis=1).round(9)
        isolation = found[len(self.probes) :, :k].mean(axis=1).round(9)
        ordinary = max(np.quantile(normal, 0.95), _RESOLUTION)
        return Judgement(isolation, isolation / ordinary, *_surprise(isolation, normal))

    def judge_rarity(self, j: int) -> Judgement:
        """A category, or being missing, by how few normal rows share it."""
        codes = self.space.missing.get(j, self.space.values[j]).astype(int)
        counts = np.bincount(codes[: self.normal_count], minlength=codes.max() + 1)
        alike = counts[codes[self.outliers]]
        ordered = np.sort(counts)
        rows_in_rarest = np.append(0, np.cumsum(ordered))
        # A normal row in a level of c + 1 has c others like it, as an outlier in a level of c has.
        as_rare = rows_in_rarest[np.searchsorted(ordered, alike + 1, side="right")]
        surprise = -np.log((as_rare + 0.1) / self.normal_count)
        ordinary = ordered[np.searchsorted(rows_in_rarest[1:], 0.05 * self.normal_count)]
        isolation = np.full(len(alike), _MISMATCH)
        return Judgement(isolation, ordinary / (alike + 1), surprise, np.zeros(len(self.probes)))


def _surprise(isolation: np.ndarray, normal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By rank among the normal rows. Past the top few, by an exponential tail fitted to those."""
    ranked, tail = np.sort(normal), min(_TAIL_ROWS, max(1, len(normal) // 3))
    start = ranked[max(0, len(ranked) - tail - 1)]
    total = (ranked[-tail:] - start).sum()

    def surprise(values: np.ndarray, own: int) -> np.ndarray:
        excess = (values - start).clip(0)
        as_isolated = len(ranked) - np.searchsorted(ranked, np.minimum(values, start + 1e-10))
        as_isolated = np.where(excess > 0, tail, as_isolated)
        # This form allows for the tail's own scale being an estimate. A probe leaves itself out.
        spread = np.maximum(total - own * excess, tail * _RESOLUTION)
        return np.log((len(ranked) + 1) / (as_isolated + 1)) + tail * np.log1p(excess / spread)

    return surprise(isolation, 0), surprise(normal, 1)


def _tamed_scaling(column: Column, labels: Labels) -> Callable[[np.ndarray], np.ndarray]:
    """Standardize, with long tails drawn in, so that a few huge values do not flatten the rest."""
    standard = fit_scaling(column, labels.normal, labels.known, "standard")
    if column.is_category:
        return standard
    normal = standard(present(column.values[labels.normal]))
    deviations = np.abs(normal[np.abs(normal) > standard.tolerance])
    if not len(deviations):
        return standard
    knee = 3 * MAD_TO_SD * np.median(deviations)
    unit = np.arcsinh(normal / knee).std() or 1.0
    return lambda values: np.arcsinh(standard(values) / knee) / unit
