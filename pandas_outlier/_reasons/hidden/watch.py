"""The few subspaces that every row is judged in, where trying them all would take too long.

They are chosen with decoys: reference rows with one cell taken from another row. A subspace earns
its place by isolating decoys that the checks of single cells let through.
"""

import math
from dataclasses import replace

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._reasons.case import Finding
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.evidence import CLEAR_IF_FLAGGED, SHARES, tempered
from pandas_outlier._reasons.hidden.candidates import structured_sets
from pandas_outlier._reasons.hidden.isolation import SAMPLED_ROWS, Isolation
from pandas_outlier._reasons.judge import Judge
from pandas_outlier._reasons.panel import Panel
from pandas_outlier._reasons.rows import Rows
from pandas_outlier._run import Run
from pandas_outlier._statistics import spaced_sample
from pandas_outlier._table.column import Column

# Fewer rows show no empty corner. More are not needed to see which subspaces have one.
_LEAST_ROWS, _TRIAL_ROWS = 200, 800
_DECOYS_PER_COLUMN, _MOST_COLUMNS = 50, 200
_MOST_TRIED, _MOST_WATCHED, _PARITY_WORK = 250, 30, 2e9
# A decoy is caught if it is this many times as isolated as 95% of the reference rows.
_CAUGHT = 2.0
# A subspace must catch this share of the decoys of its columns, where nothing else does.
_LEAST_GAIN = 0.1
_ROWS_AT_ONCE = 50_000


class Watch:
    def __init__(self, judge: Judge, rows: Rows, max_features: int, seed: int, run: Run) -> None:
        self._sample, self._seed = spaced_sample(judge.fitted, SAMPLED_ROWS, seed), seed
        self.subspaces: list[Columns] = []
        is_wide = not 2 <= len(rows.features) <= _MOST_COLUMNS
        if len(self._sample) >= _LEAST_ROWS and max_features > 1 and not is_wide:
            trial = rows.take(spaced_sample(judge.fitted, _TRIAL_ROWS, seed))
            self.subspaces = _choose(judge, trial, max_features, seed, run)

    def judge(self, rows: Rows, asked: np.ndarray, run: Run) -> tuple[np.ndarray, np.ndarray]:
        """Each asked row's best evidence, and which of the subspaces gives it."""
        evidence, best = np.full(len(asked), -np.inf), np.zeros(len(asked), dtype=int)
        if not self.subspaces:
            return evidence, best
        allowance = math.log(len(self.subspaces) / SHARES["hidden"])
        for start in range(0, len(asked), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            held, slots = np.unique(np.append(self._sample, asked[part]), return_inverse=True)
            is_sampled = np.isin(held, self._sample)
            own = slots[len(self._sample) :]
            isolation = Isolation(rows.take(held), is_sampled, own, is_sampled, self._seed, run)
            surprise = np.array([isolation.judge(s, run).surprise for s in self.subspaces])
            evidence[part] = tempered(surprise.max(axis=0) - allowance)
            best[part] = surprise.argmax(axis=0)
        return evidence, best

    def findings(self, rows: Rows, asked: np.ndarray, run: Run) -> list[Finding | None]:
        evidence, best = self.judge(rows, asked, run)
        return [
            Finding("hidden", -1, self.subspaces[slot], own) if own > -math.inf else None
            for own, slot in zip(evidence.tolist(), best.tolist(), strict=True)
        ]


def _choose(judge: Judge, rows: Rows, max_features: int, seed: int, run: Run) -> list[Columns]:
    decoys, changed = _decoys(rows, judge.targets, seed)
    panel, nobody = Panel(judge.checks), np.zeros(len(decoys), dtype=bool)
    surprise = panel.surprise(Cells(judge.coder, decoys, nobody, np.arange(len(decoys))))
    is_free = (surprise - panel.allowances).max(axis=0) < CLEAR_IF_FLAGGED
    both = rows.followed_by(decoys)
    is_real = np.arange(len(both)) < len(rows)
    isolation = Isolation(both, is_real, np.flatnonzero(~is_real), is_real, seed, run)
    caught: dict[Columns, np.ndarray] = {}
    tried = structured_sets(isolation, max_features, _MOST_TRIED, _PARITY_WORK, run)
    run.stage("Trying subspaces", len(tried))
    for subspace in tried:
        among = np.flatnonzero(is_free & np.isin(changed, subspace))
        # A rare level isolates a row anywhere, and the checks have weighed that already.
        if len(among) and isolation.space.is_category[list(subspace)].sum() < 2:
            caught[subspace] = among[isolation.judge(subspace, run, among=among).strength > _CAUGHT]
        run.advance()

    def gain(subspace: Columns) -> float:
        decoys = _DECOYS_PER_COLUMN * max(1, len(set(subspace) & set(judge.targets)))
        return is_free[caught[subspace]].sum() / decoys

    chosen: list[Columns] = []
    while caught and len(chosen) < _MOST_WATCHED:
        best = max(caught, key=gain)
        if gain(best) < _LEAST_GAIN:
            break
        chosen.append(best)
        is_free[caught.pop(best)] = False
    return chosen


def _decoys(rows: Rows, targets: list[int], seed: int) -> tuple[Rows, np.ndarray]:
    """And the column that was changed in each."""
    changed = np.repeat(targets, _DECOYS_PER_COLUMN)
    takers, givers = np.random.default_rng(seed).integers(len(rows), size=(2, len(changed)))
    features = tuple(
        Column(column.field, column.values[np.where(changed == j, givers, takers)])
        for j, column in enumerate(rows.features)
    )
    return replace(rows.take(takers), features=features), changed
