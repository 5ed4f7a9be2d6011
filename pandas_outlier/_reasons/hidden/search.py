"""Find the subspace in which each outlier stands out most."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from pandas_outlier._geometry.identical import count_identical
from pandas_outlier._geometry.space import Columns
from pandas_outlier._reasons.hidden.candidates import candidate_families
from pandas_outlier._reasons.hidden.isolation import Isolation, Judgement
from pandas_outlier._run import Run
from pandas_outlier._table.column import Column
from pandas_outlier._table.labels import Labels
from pandas_outlier._table.twins import find_twins

# The share of ordinary rows that may be given a reason, by isolation and by a rare category.
_FALSE_REASONS, _FALSE_RARITIES = 0.03, 0.01
# A column can be a passenger only if the row is this rare without it.
_RARE = 0.01
# A neighborhood with a smaller chance than this of being so empty is empty for a reason.
_TOO_EMPTY = 0.005
_MANY_COPIES = 10
_SUBSPACES_PER_TASK = 25


class Finding(NamedTuple):
    columns: Columns  # Empty where nothing sets the row apart.
    strength: float


_NOTHING = Finding((), 1.0)


def explain_rows(
    columns: Sequence[Column], labels: Labels, max_features: int, seed: int, run: Run
) -> list[Finding]:
    """A finding for each outlier, in the frame's order."""
    copies = {j for twins in find_twins(columns, np.flatnonzero(labels.known)) for j in twins[1:]}
    kept = [j for j in range(len(columns)) if j not in copies]
    geometry = Isolation([columns[j] for j in kept], labels, seed, run)
    best, evidence, threshold = _most_surprising(geometry, max_features, run)
    run.stage("Checking reasons", len(best))

    @cache
    def judge(subspace: Columns, on_all_rows: bool = False) -> Judgement:
        return geometry.judge(subspace, run, on_all_rows)

    def without_passengers(row: int, subspace: Columns) -> Columns:
        def surprise(without: int) -> float:
            return judge(tuple(j for j in subspace if j != without)).surprise[row]

        def is_passenger(j: int) -> bool:
            if surprise(j) >= judge(subspace).surprise[row]:
                return True
            if surprise(j) < -math.log(_RARE):
                return False
            left, chance = geometry.part_played(row, subspace, j)
            is_reason_alone = surprise(j) > threshold + math.log(
                math.comb(len(kept), len(subspace) - 1)
            )
            return chance > _TOO_EMPTY or (is_reason_alone and left > 0.5)

        for j in sorted(subspace, key=surprise, reverse=True) if len(subspace) > 1 else ():
            if is_passenger(j):
                return without_passengers(row, tuple(c for c in subspace if c != j))
        return subspace

    outliers, normal = np.flatnonzero(labels.outlier), np.flatnonzero(labels.normal)
    copies_of_each = count_identical(columns, outliers, normal)
    rare, findings = _rarities(geometry, copies_of_each), []
    for row, subspace in enumerate(best):
        finding = _NOTHING
        if evidence[row] > threshold:
            subspace = without_passengers(row, subspace)
            # A sample can make a row look more isolated than it is.
            on_all_rows = geometry.sampled < geometry.normal_count
            strength = float(
                (judge(subspace, True) if on_all_rows else judge(subspace)).strength[row]
            )
            finding = Finding(subspace, strength) if strength > 1 else _NOTHING
        if rare[row].columns and (
            rare[row].columns[0] in finding.columns or rare[row].strength > finding.strength
        ):
            finding = rare[row]
        findings.append(Finding(tuple(kept[j] for j in finding.columns), finding.strength))
        run.advance()
    return findings


def _most_surprising(
    geometry: Isolation, max_features: int, run: Run
) -> tuple[list[Columns], np.ndarray, float]:
    """Each outlier's best subspace and evidence, and the evidence that ordinary rows reach.

    Evidence is surprise, less an allowance for how many subspaces there were to choose from.
    """
    allowances: dict[Columns, float] = {}
    for family, allowance in candidate_families(geometry, max_features, run):
        for subspace in family:
            allowances[subspace] = min(allowance, allowances.get(subspace, allowance))
    subspaces = sorted(allowances, key=lambda subspace: (len(subspace), subspace))
    step = _SUBSPACES_PER_TASK
    batches = [subspaces[start : start + step] for start in range(0, len(subspaces), step)]
    best = np.zeros(len(geometry.outliers), dtype=int)
    evidence, ordinary = np.full(len(best), -np.inf), np.full(len(geometry.probes), -np.inf)
    run.stage("Judging subspaces", len(subspaces))
    results = run.map(_judge_batch, ((geometry, batch, run.quiet()) for batch in batches))
    for slot, (surprise, normal) in enumerate(each for batch in results for each in batch):
        allowance = allowances[subspaces[slot]]
        better = surprise - allowance > evidence + 1e-6
        best[better], evidence[better] = slot, surprise[better] - allowance
        ordinary = np.maximum(ordinary, normal - allowance)
        run.advance()
    threshold = max(float(np.quantile(ordinary, 1 - _FALSE_REASONS)), -math.log(_FALSE_REASONS))
    return [subspaces[slot] for slot in best], evidence, threshold


def _judge_batch(
    geometry: Isolation, batch: list[Columns], run: Run
) -> list[tuple[np.ndarray, np.ndarray]]:
    judgements = (geometry.judge(subspace, run) for subspace in batch)
    return [(judgement.surprise, judgement.normal_surprise) for judgement in judgements]


def _rarities(geometry: Isolation, copies: np.ndarray) -> list[Finding]:
    """For each outlier, its rarest category or missing value, if that is rare enough to count."""
    space, found = geometry.space, [_NOTHING] * len(geometry.outliers)
    columns = sorted({*np.flatnonzero(space.is_category).tolist(), *space.missing})
    for j in columns:
        judgement = geometry.judge_rarity(j)
        for row in np.flatnonzero(judgement.surprise > math.log(len(columns) / _FALSE_RARITIES)):
            strength = float(judgement.strength[row])
            if strength > found[row].strength and copies[row] < _MANY_COPIES:
                found[row] = Finding((j,), strength)
    return found
