"""Score how isolated rows are in a subspace, by the distance to their nearest reference rows.

This is the k-nearest-neighbor outlier score (Angiulli and Pizzuti 2002): the mean Euclidean
distance to the k nearest reference rows, in standardized columns whose long tails are compressed.
It becomes a p-value by its rank among the scores of reference rows, each left out in turn.
"""

from typing import NamedTuple

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import content_order, spaced_sample
from pandas_outlier._engine.case import Rows
from pandas_outlier._engine.coding import UNUSUAL
from pandas_outlier._engine.group_statistics import DECIMALS
from pandas_outlier._engine.tail_model import neg_log_p_by_rank
from pandas_outlier._geometry.neighbors import Neighbors
from pandas_outlier._geometry.scaling import fit_arcsinh_scaling
from pandas_outlier._geometry.space import Columns, Geometry, Space
from pandas_outlier._table.column import context_codes

# Five neighbors are enough that one misplaced reference row cannot hide an outlier.
_NEIGHBORS = 5
# A small table gets one neighbor for this many rows, or the neighborhoods would not be local.
_ROWS_PER_NEIGHBOR = 4
# Neighbors are sought among this many reference rows, since each subspace needs a new search.
SAMPLED_ROWS = 5_000
# This many of those, the probes, are scored themselves. That is enough for a 97th percentile.
_PROBES = 1_500
# A different category counts as this many standard deviations, as a clearly different number does.
_MISMATCH = 3.0
# Distances below this many standard deviations mean nothing. Tied rows would otherwise give 0.
_RESOLUTION = 0.02
# A combination of levels is sparse if chance would give it fewer rows than this many times k.
_SPARSE = 2


class Judgement(NamedTuple):
    """The scores of the asked rows in one subspace."""

    strength: np.ndarray  # Each row's isolation, divided by the 95th percentile of the probes'.
    neg_log_p: np.ndarray  # Here p is the probability that a reference row is as isolated.
    normal_neg_log_p: np.ndarray  # The same for the probes, each scored as if it had been asked.


class Isolation:
    """Hold the scaled columns once, to score some asked rows in many subspaces.

    The rows of `space` are, in order: a sample of the reference rows, the other reference rows,
    and the asked rows. An asked row may be a reference row too.
    """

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
        """Scale the features by the `reference` rows, and sample those in an order of content.

        `reference` and `known` are masks, and `asked` has positions. The `known` rows set the unit
        of a column in which the reference rows are constant.
        """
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
        self.sampled = len(sample)
        self.normal_count = len(normal)
        self.probes = spaced_sample(np.arange(len(sample)), probes, seed)
        self.asked = len(normal) + np.arange(len(asked))
        self._is_own = reference[asked]
        geometry = Geometry(tuple(scalings), "l2", _MISMATCH)
        order = np.concatenate([sample, rest, asked])
        contexts = context_codes(rows.context)
        self.space = Space(geometry, rows.features, order, run, contexts)

    def judge(
        self,
        columns: Columns,
        run: Run,
        on_all_rows: bool = False,
        among: np.ndarray | slice = slice(None),
    ) -> Judgement:
        """Return the scores in the subspace `columns`, for the asked rows that `among` selects.

        Neighbors are sought in the sample, or with `on_all_rows` among all reference rows. The
        probes are scored along with the asked rows, and give the distribution that p is read from.
        Where a row's combination of levels is sparse, p is at least `1 / (n + 1)` for n reference
        rows.
        """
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
        """Return how many reference rows would share each row's levels under independence.

        A missing number counts as a level. The result is infinite in a subspace without levels.
        """
        levels = [space.values[j] for j in np.flatnonzero(space.is_category)]
        expected = np.full(len(rows), reference if levels or space.missing else np.inf, dtype=float)
        for codes in [*levels, *space.missing.values()]:
            codes = codes.astype(int)
            counts = np.bincount(codes[:reference], minlength=codes.max() + 1)
            expected *= counts[codes[rows]] / reference
        return expected

    def is_in_a_hole(self, row: int, j: int) -> bool:
        """Return whether an asked row's number in column j lies in the middle 90% of the sample."""
        own, values = self.asked[row], self.space.values[j]
        if self.space.is_category[j] or (j in self.space.missing and self.space.missing[j][own]):
            return False
        return bool(UNUSUAL < np.mean(values[: self.sampled] < values[own]) < 1 - UNUSUAL)
