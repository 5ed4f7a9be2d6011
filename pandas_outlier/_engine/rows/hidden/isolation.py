"""How isolated rows are from the normal rows, and how surprising that is."""

from typing import NamedTuple

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import content_order, spaced_sample
from pandas_outlier._engine.case import Rows
from pandas_outlier._engine.coding import UNUSUAL
from pandas_outlier._engine.partition import DECIMALS
from pandas_outlier._engine.tails import neg_log_p_by_rank
from pandas_outlier._geometry.neighbors import Neighbors
from pandas_outlier._geometry.scaling import fit_arcsinh_scaling
from pandas_outlier._geometry.space import Columns, Geometry, Space
from pandas_outlier._table.column import context_codes

# So many neighbors are sought, but no more than one for every four rows.
_NEIGHBORS, _ROWS_PER_NEIGHBOR = 5, 4
# Neighbors are sought among so many normal rows. So many of those show what is usual.
SAMPLED_ROWS, _PROBES = 5_000, 1_500
# In standard deviations: a different category, and the least distance that means anything.
_MISMATCH, _RESOLUTION = 3.0, 0.02
# A meeting of levels is sparse if chance would fill it with fewer than twice the neighbors sought.
_SPARSE = 2


class Judgement(NamedTuple):
    """One subspace. Surprise is minus the log of the chance that a normal row is as isolated."""

    strength: np.ndarray  # How many times more isolated than 95% of the normal rows.
    neg_log_p: np.ndarray
    normal_neg_log_p: np.ndarray  # Of the probes: normal rows judged as if they were outliers.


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
        probes: int = _PROBES,
    ) -> None:
        """The `known` rows set the unit of a column in which the reference rows are constant."""
        scalings = []
        for column in rows.features:
            run.check()
            scalings.append(fit_arcsinh_scaling(column, reference, known))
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
        k = min(_NEIGHBORS, max(1, reference // _ROWS_PER_NEIGHBOR))
        space = self.space.excerpt(columns, np.append(np.arange(reference), asked))
        rows = np.append(self.probes, reference + np.arange(len(asked)))
        found = Neighbors(space, tuple(range(len(columns))), reference, k + 1, run).distances(rows)
        # A reference row is its own first neighbor. One with too few in its context is not judged.
        is_own = np.append(np.ones(len(self.probes), dtype=bool), self._is_own[among])
        means = np.where(is_own, found[:, 1:].mean(axis=1), found[:, :k].mean(axis=1))
        normal, isolation = np.split(
            np.nan_to_num(means, posinf=0).round(DECIMALS), [len(self.probes)]
        )
        ordinary = max(np.quantile(normal, 1 - UNUSUAL), _RESOLUTION)
        # Where rare levels meet, few rows are to be expected, however far off the others are.
        is_sparse = self._expected_alike(space, reference, rows) < _SPARSE * k
        most = np.split(np.where(is_sparse, np.log(reference + 1), np.inf), [len(self.probes)])
        return Judgement(
            isolation / ordinary,
            np.minimum(neg_log_p_by_rank(isolation, normal, _RESOLUTION), most[1]),
            np.minimum(neg_log_p_by_rank(normal, normal, _RESOLUTION, leaves_out=True), most[0]),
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
        return bool(UNUSUAL < np.mean(values[: self.sampled] < values[own]) < 1 - UNUSUAL)
