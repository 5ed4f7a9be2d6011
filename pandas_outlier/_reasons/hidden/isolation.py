"""How isolated rows are from the normal rows, and how surprising that is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pandas_outlier._geometry.neighbors import Neighbors
from pandas_outlier._geometry.scaling import fit_tamed_scaling
from pandas_outlier._geometry.space import Columns, Geometry, Space, smallest
from pandas_outlier._run import Run
from pandas_outlier._statistics import content_order, spaced_sample
from pandas_outlier._table.column import Column
from pandas_outlier._table.labels import Labels

_NEIGHBORS = 5
_SAMPLED_ROWS, _PROBES = 5_000, 1_500
_TAIL_ROWS = 25
# In standard deviations: a different category, and the least distance that means anything.
_MISMATCH, _RESOLUTION = 3.0, 0.02
# No direction is stretched as if it were thinner than this.
_THINNEST = 0.1


class Judgement(NamedTuple):
    """One subspace. Surprise is minus the log of the chance that a normal row is as isolated."""

    isolation: np.ndarray
    strength: np.ndarray
    surprise: np.ndarray
    normal_surprise: np.ndarray  # Of the probes: normal rows judged as if they were outliers.


class Isolation:
    """Rows are a sample of the normal rows, the other normal rows, and then the outliers."""

    def __init__(self, columns: Sequence[Column], labels: Labels, seed: int, run: Run) -> None:
        scalings = []
        for column in columns:
            run.check()
            scalings.append(fit_tamed_scaling(column, labels.normal, labels.known))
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
        self.space = Space(Geometry(tuple(scalings), "l2", _MISMATCH), columns, self.rows, run)

    def judge(self, columns: Columns, run: Run, on_all_rows: bool = False) -> Judgement:
        reference = self.normal_count if on_all_rows else self.sampled
        k = min(_NEIGHBORS, max(1, reference // 4))
        space = self.space.excerpt(columns, np.append(np.arange(reference), self.outliers))
        _decorrelate(space, self.sampled)
        rows = np.append(self.probes, reference + np.arange(len(self.outliers)))
        found = Neighbors(space, tuple(range(len(columns))), reference, k + 1, run).distances(rows)
        normal = np.nan_to_num(found[: len(self.probes), 1:], posinf=0).mean(axis=1).round(9)
        isolation = found[len(self.probes) :, :k].mean(axis=1).round(9)
        ordinary = max(np.quantile(normal, 0.95), _RESOLUTION)
        return Judgement(isolation, isolation / ordinary, *_surprise(isolation, normal))

    def part_played(self, row: int, columns: Columns, j: int) -> tuple[float, float]:
        """The share of an outlier's isolation that is left without column j, and a chance.

        That is the chance of its having so few neighbors, were the normal rows' j shuffled.
        """
        from scipy.special import pdtr

        outlier, among = self.outliers[row : row + 1], slice(self.sampled)
        rest = self.space.summed(tuple(c for c in columns if c != j), outlier, among)
        own, k = self.space.term(j, outlier, among), min(_NEIGHBORS, self.sampled)
        squares = smallest(rest + own, k) * (1 - 1e-9)
        left = np.sqrt(smallest(rest.copy(), k)).sum() / (np.sqrt(squares).sum() or 1)
        room = squares[:, None] - rest[rest < squares[-1]]
        expected = np.searchsorted(np.sort(own), room).sum(axis=1) / self.sampled
        # Inside the radius of its k-th neighbor, the row has k - 1.
        return float(left), float(pdtr(np.arange(k), expected).min())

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


def _decorrelate(space: Space, normal: int) -> None:
    """Stretch the directions in which normal rows hardly vary, so that a broken relation shows."""
    numeric = np.flatnonzero(~space.is_category).tolist()
    gaps = np.zeros(space.values.shape[1], dtype=bool)
    for missing in space.missing.values():
        gaps |= missing
    sample = space.values[numeric, :normal][:, ~gaps[:normal]]
    if len(numeric) < 2 or sample.shape[1] < 10 * len(numeric):
        return
    variances, axes = np.linalg.eigh(np.cov(sample))
    stretch = axes / np.sqrt(variances.clip(_THINNEST**2)) @ axes.T
    # A missing value sits at the median, off the relation, and must not count as breaking it.
    space.values[numeric] = np.where(gaps, space.values[numeric], stretch @ space.values[numeric])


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
