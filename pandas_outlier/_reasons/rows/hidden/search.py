"""Find the subspace in which each flagged row stands out most."""

import math
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.rows.hidden.candidates import candidate_families
from pandas_outlier._reasons.rows.hidden.corner import CornerCheck
from pandas_outlier._reasons.rows.hidden.isolation import Isolation, Judgement
from pandas_outlier._reasons.tails import tempered
from pandas_outlier._run import Run

# The share of ordinary rows that may be given a reason.
_FALSE_REASONS = 0.03
# A column can be a passenger only if the row is this rare without it.
_RARE = 0.01
# A neighborhood with a smaller chance than this of being so empty is empty for a reason.
_TOO_EMPTY = 0.005
_SUBSPACES_PER_TASK = 25


class SearchCheck(CornerCheck):
    """It knows only the rows that it was sought for, by their positions in the case."""

    def __init__(
        self,
        isolation: Isolation,
        rows: np.ndarray,
        targets: Sequence[int],
        max_features: int,
        run: Run,
    ) -> None:
        self.targets, found = targets, _search(isolation, set(targets), max_features, run)
        self._found = {row: own for row, own in zip(rows.tolist(), found, strict=True) if own}

    def judge(self, cells: Cells) -> np.ndarray:
        return np.array(
            [self._found.get(row, ((), -np.inf))[1] for row in cells.positions.tolist()]
        )

    def subspace(self, cells: Cells, i: int) -> Columns:
        return self._found[cells.positions[i]][0]


def _search(
    isolation: Isolation, targets: set[int], max_features: int, run: Run
) -> Iterator[tuple[Columns, float] | None]:
    """For each asked row, a subspace with one of the targets and the surprise there, or None."""
    best, evidence, threshold = _most_surprising(isolation, targets, max_features, run)
    run.stage("Checking reasons", len(best))
    width = len(isolation.space.values)

    @cache
    def judge(subspace: Columns, on_all_rows: bool = False) -> Judgement:
        return isolation.judge(subspace, run, on_all_rows)

    def without_passengers(row: int, subspace: Columns) -> Columns:
        def surprise(without: int) -> float:
            return judge(tuple(j for j in subspace if j != without)).surprise[row]

        def is_passenger(j: int) -> bool:
            if surprise(j) >= judge(subspace).surprise[row]:
                return True
            if surprise(j) < -math.log(_RARE):
                return False
            left, chance = isolation.part_played(row, subspace, j)
            is_reason_alone = surprise(j) > threshold + math.log(
                math.comb(width, len(subspace) - 1)
            )
            return chance > _TOO_EMPTY or (is_reason_alone and left > 0.5)

        for j in sorted(subspace, key=surprise, reverse=True) if len(subspace) > 1 else ():
            if is_passenger(j):
                return without_passengers(row, tuple(c for c in subspace if c != j))
        return subspace

    for row, subspace in enumerate(best):
        run.advance()
        if evidence[row] <= threshold:
            yield None
            continue
        subspace = without_passengers(row, subspace)
        # A sample can make a row look more isolated than it is.
        is_sampled = isolation.sampled < isolation.normal_count
        strength = (judge(subspace, True) if is_sampled else judge(subspace)).strength[row]
        is_one_value = len(subspace) == 1 and not isolation.is_in_a_hole(row, subspace[0])
        if strength <= 1 or is_one_value or targets.isdisjoint(subspace):
            yield None
            continue
        yield subspace, float(tempered(evidence[row] - threshold - math.log(_FALSE_REASONS)))


def _most_surprising(
    isolation: Isolation, targets: set[int], max_features: int, run: Run
) -> tuple[list[Columns], np.ndarray, float]:
    """Each asked row's best subspace and evidence, and the evidence that ordinary rows reach.

    Evidence is surprise, less an allowance for how many subspaces there were to choose from.
    """
    allowances: dict[Columns, float] = {}
    for family, allowance in candidate_families(isolation, max_features, run):
        for subspace in family:
            if not targets.isdisjoint(subspace):
                allowances[subspace] = min(allowance, allowances.get(subspace, allowance))
    subspaces = sorted(allowances, key=lambda subspace: (len(subspace), subspace))
    step = _SUBSPACES_PER_TASK
    batches = [subspaces[start : start + step] for start in range(0, len(subspaces), step)]
    best = np.zeros(len(isolation.asked), dtype=int)
    evidence, ordinary = np.full(len(best), -np.inf), np.full(len(isolation.probes), -np.inf)
    run.stage("Judging subspaces", len(subspaces))
    results = run.map(_judge_batch, ((isolation, batch, run.quiet()) for batch in batches))
    for slot, judgement in enumerate(each for batch in results for each in batch):
        allowance = allowances[subspaces[slot]]
        better = judgement.surprise - allowance > evidence + 1e-6
        best[better], evidence[better] = slot, judgement.surprise[better] - allowance
        ordinary = np.maximum(ordinary, judgement.normal_surprise - allowance)
        run.advance()
    threshold = max(float(np.quantile(ordinary, 1 - _FALSE_REASONS)), -math.log(_FALSE_REASONS))
    return [subspaces[slot] for slot in best], evidence, threshold


def _judge_batch(isolation: Isolation, batch: list[Columns], run: Run) -> list[Judgement]:
    return [isolation.judge(subspace, run) for subspace in batch]
