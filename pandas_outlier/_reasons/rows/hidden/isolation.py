"""How isolated rows are from the normal rows, and how surprising that is."""

from typing import NamedTuple

import numpy as np

from pandas_outlier._geometry.neighbors import Neighbors
from pandas_outlier._geometry.scaling import fit_tamed_scaling
from pandas_outlier._geometry.space import Columns, Geometry, Space, smallest
from pandas_outlier._reasons.case import Rows
from pandas_outlier._reasons.tails import surprise_by_rank
from pandas_outlier._run import Run
from pandas_outlier._statistics import content_order, spaced_sample
from pandas_outlier._table.column import context_codes

_NEIGHBORS = 5
SAMPLED_ROWS = 5_000
# In standard deviations: a different category, and the least distance that means anything.
_MISMATCH, _RESOLUTION = 3.0, 0.02
# A meeting of levels is sparse if chance would fill it with fewer than twice the neighbors sought.
_SPARSE = 2
# No direction is stretched as if it were thinner than this.
_THINNEST = 0.1


class Judgement(NamedTuple):
    """One subspace. Surprise is minus the log of the chance that a normal row is as isolated."""

    strength: np.ndarray  # How many times more isolated than 95% of the normal rows.
    surprise: np.ndarray
    normal_surprise: np.ndarray  # Of the probes: normal rows judged as if they were outliers.


class Isolation:
    """Its rows are a sample of the reference rows, the rest of those, and the asked ones."""

    def __init__(
        self,
        rows: Rows,
        reference: np.ndarray,
        asked: np.ndarray,
        known: np.ndarray,
        seed: int,
        run: Run,
        probes: int = 1_500,
    ) -> None:
        """The `known` rows set the unit of a column in which the reference rows are constant."""
        scalings = []
        for column in rows.features:
            run.check()
            scalings.append(fit_tamed_scaling(column, reference, known))
        normal = np.flatnonzero(reference)
        scaled = (
            np.nan_to_num(s(c.values[normal])) for s, c in zip(scalings, rows.features, strict=True)
        )
        normal = normal[content_order(scaled)]
        sample = spaced_sample(normal, SAMPLED_ROWS, seed)
        rest = np.setdiff1d(normal, sample, assume_unique=True)
        self.sampled, self.normal_count = len(sample), len(normal)
        self.probes = spaced_sample(np.arange(len(sample)), probes, seed)
        self.asked = len(normal) + np.arange(len(asked))
        self._is_own = reference[asked]
        geometry = Geometry(tuple(scalings), "l2", _MISMATCH)
        order, contexts = np.concatenate([sample, rest, asked]), context_codes(rows.context)
        self.space = Space(geometry, rows.features, order, run, contexts)

    def judge(
        self,
        columns: Columns,
        run: Run,
        on_all_rows: bool = False,
        among: np.ndarray | slice = slice(None),
    ) -> Judgement:
        """`among` picks some of the asked rows."""
        reference, asked = self.normal_count if on_all_rows else self.sampled, self.asked[among]
        k = min(_NEIGHBORS, max(1, reference // 4))
        space = self.space.excerpt(columns, np.append(np.arange(reference), asked))
        _decorrelate(space, self.sampled)
        rows = np.append(self.probes, reference + np.arange(len(asked)))
        found = Neighbors(space, tuple(range(len(columns))), reference, k + 1, run).distances(rows)
        # A reference row is its own first neighbor. One with too few in its context is not judged.
        is_own = np.append(np.ones(len(self.probes), dtype=bool), self._is_own[among])
        means = np.where(is_own, found[:, 1:].mean(axis=1), found[:, :k].mean(axis=1))
        normal, isolation = np.split(np.nan_to_num(means, posinf=0).round(9), [len(self.probes)])
        ordinary = max(np.quantile(normal, 0.95), _RESOLUTION)
        # Where rare levels meet, few rows are to be expected, however far off the others are.
        is_sparse = self._expected_alike(space, reference, rows) < _SPARSE * k
        most = np.split(np.where(is_sparse, np.log(reference + 1), np.inf), [len(self.probes)])
        return Judgement(
            isolation / ordinary,
            np.minimum(surprise_by_rank(isolation, normal, _RESOLUTION), most[1]),
            np.minimum(surprise_by_rank(normal, normal, _RESOLUTION, own=1), most[0]),
        )

    @staticmethod
    def _expected_alike(space: Space, reference: int, rows: np.ndarray) -> np.ndarray:
        """How many reference rows would share each row's levels, were the columns unrelated."""
        levels = [space.values[j] for j in np.flatnonzero(space.is_category)]
        expected = np.full(len(rows), reference if levels or space.missing else np.inf, dtype=float)
        for codes in [*levels, *space.missing.values()]:
            codes = codes.astype(int)
            counts = np.bincount(codes[:reference], minlength=codes.max() + 1)
            expected *= counts[codes[rows]] / reference
        return expected

    def is_in_a_hole(self, row: int, j: int) -> bool:
        """Whether an asked row lies amid the others. Tails and levels have checks of their own."""
        own, values = self.asked[row], self.space.values[j]
        if self.space.is_category[j] or (j in self.space.missing and self.space.missing[j][own]):
            return False
        return bool(0.05 < np.mean(values[: self.sampled] < values[own]) < 0.95)

    def part_played(self, row: int, columns: Columns, j: int) -> tuple[float, float]:
        """The share of an outlier's isolation that is left without column j, and a chance.

        That is the chance of its having so few neighbors, were the normal rows' j shuffled.
        """
        from scipy.special import pdtr

        outlier, among = self.asked[row : row + 1], slice(self.sampled)
        rest = self.space.summed(tuple(c for c in columns if c != j), outlier, among)
        own, k = self.space.term(j, outlier, among), min(_NEIGHBORS, self.sampled)
        squares = smallest(rest + own, k) * (1 - 1e-9)
        left = np.sqrt(smallest(rest.copy(), k)).sum() / (np.sqrt(squares).sum() or 1)
        room = squares[:, None] - rest[rest < squares[-1]]
        expected = np.searchsorted(np.sort(own), room).sum(axis=1) / self.sampled
        # Inside the radius of its k-th neighbor, the row has k - 1.
        return float(left), float(pdtr(np.arange(k), expected).min())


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
