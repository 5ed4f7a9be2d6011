"""Which cell is at fault. A wrong cell makes its partners look wrong too.

So each suspect is repaired in turn, and the blame goes to the one whose repair leaves the row most
ordinary.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.evidence import CLEAR_AMONG_ALL, CLEAR_IF_FLAGGED, Checklist
from pandas_outlier._engine.protocol import DECIMALS, NOTABLE

# A cell is a suspect if it is among a row's strongest few.
_MOST_SUSPECTS = 6
# Of two repairs, neither is to be preferred if their costs differ by less than this.
_TOO_CLOSE = 1.5
# Where nothing else can choose, a total is blamed before its parts, and a known fault before both.
_RESULT, _KNOWN_FAULT = 2.0, 6.0
# A repair is only a guess, so surprise beyond this counts little more.
_MUCH = 5
# Another cell takes the blame only if its repair leaves this share of the strongest evidence.
_CURED = 0.6


@dataclass(frozen=True, eq=False)
class Blamed:
    """A cell in each of some rows. Checks are given by their slot in the checklist."""

    cells: Cells  # With the repairs of the cells that were blamed before.
    evidence: np.ndarray
    has_say: np.ndarray  # (checks, rows): those of the blamed cell that may word its finding.
    repairers: np.ndarray  # The check that knows best what the cell should hold.
    rivals: np.ndarray  # A feature that may as well be the wrong one, or -1.

    @cached_property
    def speakers(self) -> list[list[int]]:
        """For each row, the checks that have a say."""
        found = [list[int]() for _ in self.evidence]
        for i, slot in np.argwhere(self.has_say.T).tolist():
            found[i].append(slot)
        return found


def blame(checklist: Checklist, cells: Cells, most: int, clear: float) -> Iterator[Blamed]:
    """Each row's most suspect cell, and then the clear ones that no repair has cured."""
    evidence = checklist.evidence(cells)
    for rank in range(1, most + 1):
        targets, rivals = _choose(checklist, cells, evidence)
        is_own = checklist.owners[:, None] == targets
        own = np.where(is_own, evidence, -np.inf)
        repairers = _repairers(own)
        has_say = own >= np.minimum(own.max(axis=0), np.maximum(CLEAR_IF_FLAGGED, _half(own)))
        yield Blamed(cells, evidence.max(axis=0), has_say, repairers, rivals)
        evidence = np.where(is_own | (checklist.owners[:, None] == rivals), -np.inf, evidence)
        left = np.flatnonzero(evidence.max(axis=0) > clear)
        if rank == most or not len(left):
            return
        cells = repaired(checklist, cells.take(left), repairers[left])
        evidence = np.minimum(evidence[:, left], checklist.evidence(cells))
        left = np.flatnonzero(evidence.max(axis=0) > clear)
        if not len(left):
            return
        cells, evidence = cells.take(left), evidence[:, left]


def repaired(checklist: Checklist, cells: Cells, slots: np.ndarray) -> Cells:
    """Each row as one check would have it."""
    changed: dict[int, np.ndarray] = {}
    for slot in np.unique(slots).tolist():
        check, rows = checklist.checks[slot], slots == slot
        for j, values in check.repair(cells).items():
            changed.setdefault(j, cells.values(j).copy())[rows] = values[rows]
    cells = cells.changed(changed)
    # An estimate or a rounded factor would leave the cell's laws broken.
    for slot in np.flatnonzero(checklist.is_exact & ~checklist.is_alone).tolist():
        check = checklist.checks[slot]
        rows = (checklist.owners[slots] == check.target) & (slots != slot)
        if rows.any() and (rows := rows & (check.cell_scores(cells).size > 0)).any():
            own = np.where(rows, check.repair(cells)[check.target], cells.values(check.target))
            cells = cells.changed({check.target: own.astype(cells.values(check.target).dtype)})
    return cells


def oddness(
    checklist: Checklist, evidence: np.ndarray, ordinary: np.ndarray | int = 1
) -> np.ndarray:
    """Of each row: the surprise of its cells beyond what is `ordinary`, added up."""
    neg_log_p = checklist.by_cell(evidence + checklist.log_corrections)
    return _MUCH * np.log1p((neg_log_p - ordinary).clip(0) / _MUCH).sum(axis=0)


def _half(evidence: np.ndarray) -> np.ndarray:
    return np.minimum(evidence.max(axis=0) / 2, CLEAR_AMONG_ALL)


def _repairers(own: np.ndarray) -> np.ndarray:
    """Of a cell's checks that object to it, the last in their order knows most."""
    objects = own >= np.minimum(own.max(axis=0), _half(own))
    return len(own) - 1 - objects[::-1].argmax(axis=0)


def _choose(
    checklist: Checklist, cells: Cells, evidence: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's blamed feature, and its rival."""
    # Where a value is wrong beyond doubt by itself, its partners are not asked.
    # That goes also for cells that only agree with each other, such as a row of zeros.
    is_alone, by_cell = checklist.is_alone[:, None], checklist.by_cell(evidence)
    alone = np.where(
        np.isfinite(evidence), checklist.one_by_one(cells, checklist.is_alone), -np.inf
    )
    is_wild = np.minimum(checklist.by_cell(alone), by_cell) > CLEAR_AMONG_ALL
    has_wild = is_wild.any(axis=0)
    by_cell = np.where(is_wild | ~has_wild, by_cell, -np.inf)
    ranked = np.argsort(-by_cell, axis=0, kind="stable")[:_MOST_SUSPECTS]
    strengths, suspects = np.take_along_axis(by_cell, ranked, axis=0), checklist.targets[ranked]
    least = np.minimum(strengths[0] / 2 - NOTABLE, NOTABLE / 2)
    is_suspect = (strengths > least) & (strengths[0] > 0)
    has_several = is_suspect.sum(axis=0) > 1
    ranks, rows = np.nonzero(is_suspect & has_several)
    if not len(rows):
        return suspects[0], np.full(len(cells), -1)
    own = np.where(checklist.owners[:, None] == suspects[ranks, rows], evidence[:, rows], -np.inf)
    slots = _repairers(own)
    after = checklist.evidence(repaired(checklist, cells.take(rows), slots))
    # Another cell takes the blame from the strongest only if the two are at odds with each other.
    left = checklist.by_cell(after)[ranked[0, rows], np.arange(len(rows))]
    cures = left < _CURED * strengths[0, rows]
    cures &= (np.where(is_alone, -np.inf, own).max(axis=0) > -1) | has_wild[rows]
    breaks = np.zeros(ranked.shape, dtype=bool)
    breaks[ranks, rows] = (own[checklist.is_exact] > 0).any(axis=0)
    # Among the cells of one law, what is only a little unusual tells nothing.
    cost = oddness(checklist, after, np.where(breaks[ranks, rows], NOTABLE, 1))
    cost -= np.log(_MUCH + strengths[ranks, rows]) + _preferences(checklist, own, slots)
    costs = np.full(ranked.shape, np.inf)
    costs[0, ~has_several] = 0
    costs[ranks, rows] = np.where(cures | (ranks == 0), cost.round(DECIMALS - 1), np.inf)
    order = np.argsort(costs, axis=0, kind="stable")[:2]
    (best, second), (first, rival) = (np.take_along_axis(a, order, 0) for a in (costs, suspects))
    # A law gives a value to whichever cell is blamed, so it takes more to be sure of which.
    margins = _TOO_CLOSE + np.where(np.take_along_axis(breaks, order, 0).all(axis=0), _RESULT, 0)
    return first, np.where((second < best + margins) & ~has_wild, rival, -1)


def _preferences(checklist: Checklist, own: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """How much each suspect is blamed before others whose repair does as well."""
    knows_the_fault = np.array([check.knows_the_fault for check in checklist.checks])
    is_result = (own[[check.is_result for check in checklist.checks]] > 0).any(axis=0)
    return np.where(knows_the_fault[slots], _KNOWN_FAULT, 0) + np.where(is_result, _RESULT, 0)
