"""Find rare levels. A number's levels are its states: an amount, its mode, or missing.

A number's fourth state, `UNKNOWN`, marks a filler or a masked cell, and is left to other checks.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.coding import AMOUNT, MISSING, MODE, UNKNOWN
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.protocol import CellScores, Check, Training

# This pseudocount keeps the probability of an unseen level above 0.
UNSEEN = 0.1
# Scores are tabulated in advance if there are fewer combinations than this.
_SMALL_TABLE = 5_000


class ContingencyTable:
    """Hold a sparse contingency table of rows by group and level.

    `sizes`, `commonest` and `most` give each group's rows, its commonest level and that level's
    rows. `shares` gives each level's share of all rows.
    """

    def __init__(
        self, groups: np.ndarray, n_groups: int, levels: np.ndarray, n_levels: int
    ) -> None:
        """Count the rows, whose codes are below `n_groups` for groups and `n_levels` for levels."""
        self.n_groups, self.n_levels = n_groups, n_levels
        self._keys, rows = np.unique(groups * n_levels + levels, return_counts=True)
        group, level = np.divmod(self._keys, n_levels)
        self._rows = rows
        self.sizes = np.bincount(group, rows, n_groups)
        self.shares = np.bincount(level, rows, n_levels) / len(groups)
        # Cells are sorted by group and then by rows, through the key `group * stride + rows`. A
        # running total then gives the rows of all levels that are as rare, by binary search.
        self._stride = len(groups) + 2
        order = np.argsort(group * self._stride + rows, kind="stable")
        self._by_rarity = (group * self._stride + rows)[order]
        self._running = np.append(0, np.cumsum(rows[order]))
        self.commonest, self.most = np.zeros((2, n_groups), dtype=np.int64)
        # The last write to a group wins, and that is its level with the most rows.
        self.commonest[group[order]], self.most[group[order]] = level[order], rows[order]

    def p_values(
        self, groups: np.ndarray, levels: np.ndarray, is_counted: np.ndarray
    ) -> np.ndarray:
        """Return a p-value for each row's level within its group.

        The p-value is the share of the group's other rows whose level is about as rare or rarer. As
        in Good-Turing estimation, a new level is unremarkable where many levels occur once.
        `is_counted` marks the rows that were counted, which are left out of their own figures.
        """
        keys = groups * self.n_levels + levels
        slots = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        others = (np.where(self._keys[slots] == keys, self._rows[slots], 0) - is_counted).clip(0)
        first = groups * self._stride
        # "About as rare" is at most one row more than this level's other rows.
        starts, ends = np.searchsorted(self._by_rarity, [first, first + others + 2])
        as_rare = (self._running[ends] - self._running[starts] - is_counted).clip(0)
        return ((as_rare + UNSEEN) / ((self.sizes[groups] - is_counted).clip(0) + UNSEEN)).clip(
            max=1
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class LevelCheck(Check):
    """Score a cell by how rare its level is, among the rows that share the `given` columns."""

    name = "rare level"
    description = "Is the category rare, or the cell missing where few are?"
    is_initial = True
    counts: ContingencyTable

    @classmethod
    def fit(cls, training: Training, targets: list[int]) -> Iterator[Check]:
        """Yield a check for each feature."""
        for j in training.features(targets):
            counts = count_levels(training.raw, j, ())
            # A number that is never missing seldom raises a false alarm, so it weighs little.
            is_complete_number = (
                not training.raw.columns[j].is_category and not counts.shares[MISSING]
            )
            can_differ = not is_complete_number or counts.shares[AMOUNT] < 1 / 2
            yield cls(target=j, counts=counts, weight=1.0 if can_differ else UNSEEN / 2)

    def _neg_log_p(
        self, groups: np.ndarray, levels: np.ndarray, is_counted: np.ndarray
    ) -> np.ndarray:
        return -np.log(self.counts.p_values(groups, levels, is_counted))

    @cached_property
    def _table(self) -> np.ndarray | None:
        """Return the score of every group, level and `is_counted`, or None if too many."""
        shape = self.counts.n_groups, self.counts.n_levels, 2
        return (
            self._neg_log_p(*np.indices(shape).reshape(len(shape), -1))
            if np.prod(shape) < _SMALL_TABLE
            else None
        )

    def judge(self, cells: Cells) -> CellScores:
        """Return `-log p` of each cell's level in its group, or 0 for a filler or a masked number.

        A training row is left out of its own counts.
        """
        groups = cells.groups(self.given, in_bins=True)[0]
        levels = cells.state(self.target)
        if self._table is None:
            neg_log_p = self._neg_log_p(groups, levels, cells.is_training)
        else:
            # This is the flat index of [group, level, is_training], which is faster than three.
            neg_log_p = self._table[
                (groups * self.counts.n_levels + levels) * 2 + cells.is_training
            ]
        if not cells.columns[self.target].is_category:
            neg_log_p[levels == UNKNOWN] = 0
        return CellScores(neg_log_p)

    def repair(self, cells: Cells) -> dict[int, np.ndarray]:
        """Return the commonest level of each row's group. For an amount, that is the median."""
        states = self.counts.commonest[cells.groups(self.given, in_bins=True)[0]]
        if cells.columns[self.target].is_category:
            return {self.target: states}
        coding = cells.codings[self.target]
        usual = [coding.scale.inverse(np.zeros(1))[0], coding.mode]
        return {self.target: np.select([states == AMOUNT, states == MODE], usual, np.nan)}

    def describe(self, cells: Cells, i: int, describer: Describer) -> Finding:
        """Return a finding that the level is rare, or that the cell is filled where few are."""
        usual = cells.cached(("repair", self), lambda: self.repair(cells))[self.target][i]
        return describer.by_level(cells, i, self.target, self.given, bool(np.isnan(usual)))


def count_levels(cells: Cells, target: int, given: Sequence[int]) -> ContingencyTable:
    """Return the contingency table of the target's states by the groups of the given columns."""
    groups = cells.groups(given, in_bins=True)
    return ContingencyTable(*groups, cells.state(target), cells.codings[target].states)
