"""Find the subspace, or set of columns, in which each flagged row is most isolated.

A row can be ordinary in every column and still have a combination of values that no normal row has.
Candidate subspaces are scored by the distance to the nearest normal rows. The same search is run
for the normal rows themselves, which sets the threshold that a flagged row must pass.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations, repeat

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.model import Scope
from pandas_outlier._engine.rows.hidden.candidates import structured_sets
from pandas_outlier._engine.rows.hidden.isolation import Isolation, Judgement
from pandas_outlier._engine.rows.hidden.subspace_check import SubspaceCheck
from pandas_outlier._engine.tail_model import damped
from pandas_outlier._geometry.space import Columns

# The false positive rate: the share of ordinary rows that may be given a subspace.
_FALSE_POSITIVE_RATE = 0.03
_LEAST_EVIDENCE = -math.log(_FALSE_POSITIVE_RATE)
# Each subspace costs a neighbor search. A hundred columns in small groups give about 500 sets.
_MOST_RELATED = 500
# All subspaces of one size are tried only if there are at most this many, for the same reason.
_MOST_OF_A_SIZE = 200
# Subspaces of up to so many columns are all tried, if they are few.
_LARGEST_SMALL = 3
# The search for parities stops at the size that would take more multiplications than this.
_PARITY_WORK = 4e10
# Scores this close are equal but for rounding, and the smaller subspace wins.
_TIE = 1e-6


class SearchCheck(SubspaceCheck):
    """Search all candidate subspaces for some given rows. Every other row scores `-inf`.

    `features` has the position in the case of each column of `isolation`.
    """

    def __init__(
        self, isolation: Isolation, rows: np.ndarray, features: list[int], scope: Scope, run: Run
    ) -> None:
        self.targets, self._features = scope.targets, features
        targets = {slot for slot, j in enumerate(features) if j in scope.targets}
        found = _search(isolation, targets, scope.max_features, run)
        self._found = {rows[slot]: own for slot, own in found}

    def judge(self, cells: Cells) -> np.ndarray:
        return np.array(
            [self._found.get(row, ((), -np.inf))[1] for row in cells.positions.tolist()]
        )

    def subspace(self, cells: Cells, i: int) -> Columns:
        return tuple(self._features[slot] for slot in self._found[cells.positions[i]][0])


def _search(
    isolation: Isolation, targets: set[int], max_features: int, run: Run
) -> Iterator[tuple[int, tuple[Columns, float]]]:
    """Yield the slot of each asked row that has a subspace, with that and its `-log p` there.

    The subspace must contain a target column, and its score must pass the threshold that ordinary
    rows set. After pruning, the row must be more isolated than 95% of all reference rows. A single
    column counts only if the value lies in an empty interval inside its range. Scores are shifted
    so that the threshold corresponds to the false positive rate.
    """
    best, evidence, threshold = _best_subspaces(isolation, targets, max_features, run)
    run.stage("Checking reasons", (evidence > threshold).sum())

    @cache
    def judge(subspace: Columns, on_all_rows: bool) -> Judgement:
        return isolation.judge(subspace, run, on_all_rows)

    for row in np.flatnonzero(evidence > threshold).tolist():
        subspace = _pruned(best[row], row, judge)
        # A sample can make a row look more isolated than it is.
        strength = judge(subspace, isolation.sampled < isolation.normal_count).strength[row]
        is_one_value = len(subspace) == 1 and not isolation.is_in_a_hole(row, subspace[0])
        if strength > 1 and not is_one_value and targets.intersection(subspace):
            yield row, (subspace, float(damped(evidence[row] - threshold + _LEAST_EVIDENCE)))
        run.advance()


def _pruned(subspace: Columns, row: int, judge: Callable[[Columns, bool], Judgement]) -> Columns:
    """Return the subspace after backward elimination of columns that do not raise the score."""

    def score(columns: Columns) -> float:
        return judge(columns, False).neg_log_p[row]

    smaller = [own for own in combinations(subspace, len(subspace) - 1) if own]
    best = max([*smaller, subspace], key=score)
    return subspace if best == subspace else _pruned(best, row, judge)


def _best_subspaces(
    isolation: Isolation, targets: set[int], max_features: int, run: Run
) -> tuple[list[Columns], np.ndarray, float]:
    """Return each asked row's best subspace and its evidence, and the threshold for evidence.

    Evidence is `-log p` minus the log of a Bonferroni correction for the subspace's family. The
    threshold is the 97th percentile of the best evidence that reference rows reach in the same
    search (a maximum-statistic calibration), and at least `-log(0.03)`.
    """
    corrections: dict[Columns, float] = {}
    for family, correction in _candidate_families(isolation, max_features, run):
        for subspace in family:
            if not targets.isdisjoint(subspace):
                corrections[subspace] = min(correction, corrections.get(subspace, correction))
    subspaces = sorted(corrections, key=lambda subspace: (len(subspace), subspace))
    best = np.zeros(len(isolation.asked), dtype=int)
    evidence, ordinary = np.full(len(best), -np.inf), np.full(len(isolation.probes), -np.inf)
    run.stage("Judging subspaces", len(subspaces))
    judgements = run.map(isolation.judge, zip(subspaces, repeat(run.quiet())))
    for slot, judgement in enumerate(judgements):
        correction = corrections[subspaces[slot]]
        better = judgement.neg_log_p - correction > evidence + _TIE
        best[better], evidence[better] = slot, judgement.neg_log_p[better] - correction
        ordinary = np.maximum(ordinary, judgement.normal_neg_log_p - correction)
        run.advance()
    threshold = max(np.quantile(ordinary, 1 - _FALSE_POSITIVE_RATE), _LEAST_EVIDENCE)
    return [subspaces[slot] for slot in best], evidence, threshold


def _candidate_families(
    isolation: Isolation, max_features: int, run: Run
) -> Iterator[tuple[list[Columns], float]]:
    """Yield each family of subspaces, with the log of its Bonferroni correction.

    The families are single columns, dependent sets, all pairs and all triples. A family counts as
    no fewer tests than there are columns.
    """
    width = len(isolation.space.values)
    yield [(j,) for j in range(width)], math.log(width)
    if max_features < 2 or width < 2:
        return
    related = structured_sets(isolation, max_features, _MOST_RELATED, _PARITY_WORK, run)
    yield related, math.log(max(len(related), width))
    for size in range(2, min(_LARGEST_SMALL, max_features) + 1):
        if (count := math.comb(width, size)) <= _MOST_OF_A_SIZE:
            yield list(combinations(range(width), size)), math.log(max(count, width))
