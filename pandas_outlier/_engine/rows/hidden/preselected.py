"""Preselect a few subspaces in which to score every row, since a full search is too slow.

They are chosen with decoys: synthetic outliers, each a reference row with one cell taken from
another row. A subspace is selected if it isolates decoys that the checks of single cells miss.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import spaced_sample
from pandas_outlier._engine.case import Rows
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.evidence import CLEAR_IF_FLAGGED, Checklist
from pandas_outlier._engine.rows.hidden.candidates import structured_sets
from pandas_outlier._engine.rows.hidden.isolation import Isolation
from pandas_outlier._engine.rows.hidden.subspace_check import SubspaceCheck
from pandas_outlier._engine.tail_model import damped
from pandas_outlier._geometry.space import Columns

# With fewer rows, an empty region cannot be told from sparse sampling.
_LEAST_ROWS = 200
# A sample of this size is enough to see which subspaces have an empty region.
_TRIAL_ROWS = 800
# This many decoys per column measure a detection rate well enough to compare with the least gain.
_DECOYS_PER_COLUMN = 50
# A subspace must catch this share of the decoys of its columns, where nothing else does.
_LEAST_GAIN = 0.1
# Wider tables are skipped, since decoys and pairs of columns would take too long.
_MOST_COLUMNS = 200
# At most this many dependent sets are tried, since each costs a neighbor search.
_MOST_TRIED = 250
# At most this many are selected, since each costs a neighbor search for every row.
_MOST_SELECTED = 30
# This bounds the multiplications in the search for parities, to keep fitting quick.
_MOST_WORK = 2e9
# Each subspace counts as this many tests, since it was chosen on the rows that it scores.
_TESTS_PER_SUBSPACE = 3


class PreselectedCheck(SubspaceCheck):
    """Score a row by its highest `-log p` in some fixed subspaces, Bonferroni-corrected."""

    def __init__(
        self, reference: Cells, subspaces: list[Columns], targets: Sequence[int], seed: int
    ) -> None:
        self._rows = _as_compared(reference)
        self._positions = pd.Index(reference.positions)
        self._subspaces, self.targets, self._seed = subspaces, targets, seed

    def _scores(self, cells: Cells) -> np.ndarray:
        """Return `-log p` with shape `(n_subspaces, n_rows)`, from distances to reference rows."""
        both = self._rows.followed_by(_as_compared(cells))
        is_reference = np.arange(len(both)) < len(self._rows)
        # A reference row is asked about in its own place, so that it is not its own neighbor.
        places = self._positions.get_indexer(pd.Index(cells.positions))
        asked = np.where(places >= 0, places, np.flatnonzero(~is_reference))
        isolation = Isolation(both, is_reference, asked, is_reference, self._seed, Run())
        return np.array([isolation.judge(own, Run()).neg_log_p for own in self._subspaces])

    def judge(self, cells: Cells) -> np.ndarray:
        """Return each row's highest `-log p`, Bonferroni-corrected and damped."""
        best = cells.cached(self, lambda: self._scores(cells)).max(axis=0)
        return damped(best - math.log(_TESTS_PER_SUBSPACE * len(self._subspaces)))

    def subspace(self, cells: Cells, i: int) -> Columns:
        return self._subspaces[cells.cached(self, lambda: self._scores(cells))[:, i].argmax()]


def _as_compared(cells: Cells) -> Rows:
    """Return the features, with the context only if rows are compared within it."""
    return Rows(cells.rows.features, cells.rows.context if cells.codebook.is_within else ())


def fit_preselected(
    checklist: Checklist, reference: Cells, max_features: int, seed: int, run: Run
) -> PreselectedCheck | None:
    """Return a check on the subspaces that detect the most decoys, or None if none helps.

    A subspace detects a decoy that is over twice as isolated as the 95th percentile of real rows.
    Only decoys that `checklist` misses count, and only in subspaces with their changed column.
    """
    if (
        len(reference) < _LEAST_ROWS
        or max_features < 2
        or not 2 <= len(reference.columns) <= _MOST_COLUMNS
    ):
        return None
    trial = reference.take(spaced_sample(np.arange(len(reference)), _TRIAL_ROWS, seed))
    targets = [j for j in checklist.targets.tolist() if j < len(reference.columns)]
    decoys, changed = _decoys(trial, targets, seed)
    is_undetected = checklist.evidence(decoys).max(axis=0) < CLEAR_IF_FLAGGED
    both = _as_compared(trial).followed_by(_as_compared(decoys))
    is_real = np.arange(len(both)) < len(trial)
    isolation = Isolation(
        both, is_real, np.flatnonzero(~is_real), is_real, seed, run, probes=_LEAST_ROWS
    )
    detected: dict[Columns, np.ndarray] = {}
    tried = structured_sets(isolation, max_features, _MOST_TRIED, _MOST_WORK, run)
    run.stage("Trying subspaces", len(tried))
    for subspace in tried:
        among = np.flatnonzero(is_undetected & np.isin(changed, subspace))
        # A rare level isolates a row anywhere, and the checks have weighed that already.
        if len(among) and isolation.space.is_category[list(subspace)].sum() < 2:
            detected[subspace] = among[isolation.judge(subspace, run, among=among).strength > 2]
        run.advance()
    chosen = _most_useful(detected, is_undetected, set(targets))
    return PreselectedCheck(reference, chosen, targets, seed) if chosen else None


def _most_useful(
    detected: dict[Columns, np.ndarray], is_undetected: np.ndarray, targets: set[int]
) -> list[Columns]:
    """Return subspaces by greedy maximum coverage of the decoys that are still undetected.

    A subspace's gain is the share of its own columns' decoys that it newly detects. The mask of
    undetected decoys and `detected` are both modified in place.
    """

    def gain(subspace: Columns) -> float:
        decoys = _DECOYS_PER_COLUMN * max(1, len(targets.intersection(subspace)))
        return is_undetected[detected[subspace]].sum() / decoys

    chosen: list[Columns] = []
    while (
        detected
        and len(chosen) < _MOST_SELECTED
        and gain(best := max(detected, key=gain)) >= _LEAST_GAIN
    ):
        chosen.append(best)
        is_undetected[detected.pop(best)] = False
    return chosen


def _decoys(cells: Cells, targets: list[int], seed: int) -> tuple[Cells, np.ndarray]:
    """Return random rows with one cell taken from another row, and the column changed in each."""
    changed = np.repeat(targets, _DECOYS_PER_COLUMN)
    recipients, donors = np.random.default_rng(seed).integers(len(cells), size=(2, len(changed)))
    values = {j: cells.values(j)[np.where(changed == j, donors, recipients)] for j in targets}
    return replace(cells.take(recipients).changed(values), is_training=recipients < 0), changed
