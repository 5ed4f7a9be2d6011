"""Decide which cell of a suspicious row is wrong, by counterfactual repair.

A wrong cell makes the cells that are predicted from it look wrong too. So each suspect is repaired
in turn, and the blame goes to the one whose repair leaves the row most ordinary. This is a greedy
heuristic, and its costs are on the scale of `-log p` without being probabilities.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.evidence import CLEAR_AMONG_ALL, CLEAR_IF_FLAGGED, Checklist
from pandas_outlier._engine.protocol import DECIMALS, NOTABLE

# Only a row's strongest few cells are tried, since each trial scores the whole row again.
_MOST_SUSPECTS = 6
# Two repairs whose costs differ by less than this are too close to call.
_TOO_CLOSE = 1.5
# This comes off the cost of a law's result, since a total is more often wrong than a given part.
_RESULT_BONUS = 2.0
# This comes off where a check names the error, which is strong evidence of where it lies.
_KNOWN_ERROR_BONUS = 6.0
# A repair is only a guess, so a score that it leaves grows only logarithmically beyond this.
_DAMPING = 5
# Another cell takes the blame only if its repair leaves under this share of the strongest evidence.
_MOST_LEFT_AFTER_REPAIR = 0.6


@dataclass(frozen=True, eq=False)
class Blamed:
    """Hold one blamed cell for each of some rows. Checks are given by their checklist slot."""

    cells: Cells  # With the repairs of the cells that were blamed before.
    evidence: np.ndarray  # The row's strongest, whichever cell is blamed for it.
    may_describe: (
        np.ndarray
    )  # A mask, `(n_checks, n_rows)`, of the checks that may word the finding.
    repairers: np.ndarray  # The check that knows best what the cell should hold.
    rivals: np.ndarray  # A feature that may as well be the wrong one, or -1.

    def describing_slots(self, i: int) -> np.ndarray:
        """Return the slots of the checks that may word the finding of row i."""
        return self.may_describe[:, i].nonzero()[0]


def blame(checklist: Checklist, cells: Cells, most: int, clear: float) -> Iterator[Blamed]:
    """Yield up to `most` rounds of blame, each with one cell of every row that is still suspect.

    The first round covers all rows. After each, the blamed cell is repaired, and it and its rival
    are set aside. A row goes on if another check has evidence above `clear` both before and after
    the repair, so that a poor repair cannot create a finding.
    """
    evidence = checklist.evidence(cells)
    for rank in range(1, most + 1):
        targets, rivals = _choose(checklist, cells, evidence)
        is_blamed = checklist.target_of[:, None] == targets
        own = np.where(is_blamed, evidence, -np.inf)
        repairers = _repairers(own)
        may_describe = own >= np.minimum(
            own.max(axis=0), np.maximum(CLEAR_IF_FLAGGED, _objection_threshold(own))
        )
        yield Blamed(cells, evidence.max(axis=0), may_describe, repairers, rivals)
        evidence = np.where(is_blamed | (checklist.target_of[:, None] == rivals), -np.inf, evidence)
        left = np.flatnonzero(evidence.max(axis=0) > clear)
        if rank == most or not len(left):
            return
        cells = repaired(checklist, cells.take(left), repairers[left])
        evidence = np.minimum(evidence[:, left], checklist.evidence(cells))
        left = np.flatnonzero(evidence.max(axis=0) > clear)
        if not len(left):
            return
        cells = cells.take(left)
        evidence = evidence[:, left]


def repaired(checklist: Checklist, cells: Cells, slots: np.ndarray) -> Cells:
    """Return the cells with each row repaired by the check in its entry of `slots`."""
    changed: dict[int, np.ndarray] = {}
    for slot in np.unique(slots).tolist():
        rows = slots == slot
        for j, values in checklist.checks[slot].repair(cells).items():
            changed.setdefault(j, cells.values(j).copy())[rows] = values[rows]
    return cells.changed(changed)


def row_anomaly_scores(
    checklist: Checklist, evidence: np.ndarray, ordinary: np.ndarray | int = 1
) -> np.ndarray:
    """Return an anomaly score for each whole row: the damped sum of its cells' `-log p`.

    Each cell counts by its strongest check, without the multiple-testing correction. Its excess x
    over `ordinary` adds `5 * log(1 + x / 5)`. The default of 1 is the mean of `-log p` for a
    uniform p.
    """
    neg_log_p = checklist.by_cell(evidence + checklist.log_corrections)
    return _DAMPING * np.log1p((neg_log_p - ordinary).clip(0) / _DAMPING).sum(axis=0)


def _objection_threshold(evidence: np.ndarray) -> np.ndarray:
    """Return, for each row, the evidence from which a check counts as objecting to the cell.

    That is half of the cell's highest evidence, or the significance threshold if that is lower.
    """
    return np.minimum(evidence.max(axis=0) / 2, CLEAR_AMONG_ALL)


def _repairers(own: np.ndarray) -> np.ndarray:
    """Return, by row, the last check that objects, since later checks use more information.

    `own` holds the evidence of one cell's checks in each row, and `-inf` for all other checks.
    """
    objects = own >= np.minimum(own.max(axis=0), _objection_threshold(own))
    return len(own) - 1 - objects[::-1].argmax(axis=0)


def _choose(
    checklist: Checklist, cells: Cells, evidence: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's blamed column, and a rival that is about as likely, or -1.

    Where a row has several suspects, each is repaired in a trial of its own. A trial's cost is the
    anomaly score of the repaired row, less the log of the suspect's own evidence and any bonus.
    The cheapest wins. A suspect other than the strongest is eligible only if its repair removes
    much of the strongest one's evidence, since the two may be separate errors.
    """
    by_cell, has_extreme = _evidence_by_cell(checklist, cells, evidence)
    # These have shape `(n_suspects, n_rows)`, with the strongest suspect first.
    ranked = np.argsort(-by_cell, axis=0, kind="stable")[:_MOST_SUSPECTS]
    strengths = np.take_along_axis(by_cell, ranked, axis=0)
    suspects = checklist.targets[ranked]
    # The bar for a suspect is low, since the wrong cell often looks better than those it spoils.
    least = np.minimum(strengths[0] / 2 - NOTABLE, NOTABLE / 2)
    is_suspect = (strengths > least) & (strengths[0] > 0)
    has_several = is_suspect.sum(axis=0) > 1
    ranks, rows = np.nonzero(is_suspect & has_several)  # One entry for each trial.
    if not len(rows):
        return suspects[0], np.full(len(cells), -1)

    own = np.where(
        checklist.target_of[:, None] == suspects[ranks, rows], evidence[:, rows], -np.inf
    )
    slots = _repairers(own)
    after = checklist.evidence(repaired(checklist, cells.take(rows), slots))
    left = checklist.by_cell(after)[ranked[0, rows], np.arange(len(rows))]
    # A value that is rare but fits its row is not to blame, so a check with predictors must object.
    conflicts_with_row = np.where(checklist.is_univariate[:, None], -np.inf, own).max(axis=0) > -1
    explains_strongest = (left < _MOST_LEFT_AFTER_REPAIR * strengths[0, rows]) & (
        conflicts_with_row | has_extreme[rows]
    )
    violates = np.zeros(ranked.shape, dtype=bool)
    violates[ranks, rows] = (own[checklist.is_exact] > 0).any(axis=0)
    # Among the cells of one law, what is only a little unusual tells nothing.
    cost = row_anomaly_scores(checklist, after, np.where(violates[ranks, rows], NOTABLE, 1))
    cost -= np.log(_DAMPING + strengths[ranks, rows]) + _bonuses(checklist, own, slots)

    costs = np.full(ranked.shape, np.inf)
    costs[0, ~has_several] = 0
    costs[ranks, rows] = np.where(
        explains_strongest | (ranks == 0), cost.round(DECIMALS - 1), np.inf
    )
    order = np.argsort(costs, axis=0, kind="stable")[:2]
    (best, second), (first, rival) = (np.take_along_axis(a, order, 0) for a in (costs, suspects))
    # A law gives a value to whichever cell is blamed, so the bonus alone must not settle it.
    both_violate = np.take_along_axis(violates, order, 0).all(axis=0)
    margins = _TOO_CLOSE + _RESULT_BONUS * both_violate
    return first, np.where((second < best + margins) & ~has_extreme, rival, -1)


def _evidence_by_cell(
    checklist: Checklist, cells: Cells, evidence: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's strongest evidence, and a mask of the rows that have an extreme cell.

    A cell is extreme if a univariate check has clear evidence against it. In such a row only the
    extreme cells can be blamed, and the others get `-inf`. That also serves rows of wrong values
    that agree with each other, such as all zeros.
    """
    by_cell = checklist.by_cell(evidence)
    univariate = checklist.uncapped_evidence(cells, checklist.is_univariate)
    univariate[~np.isfinite(evidence)] = -np.inf  # These were set aside in an earlier round.
    is_extreme = np.minimum(checklist.by_cell(univariate), by_cell) > CLEAR_AMONG_ALL
    has_extreme = is_extreme.any(axis=0)
    return np.where(is_extreme | ~has_extreme, by_cell, -np.inf), has_extreme


def _bonuses(checklist: Checklist, own: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """Return what comes off each trial's cost for a named cause, and for a law's result.

    `slots` has the check that repairs each trial, and `own` the evidence of its cell's checks.
    """
    names_cause = np.array([check.names_cause for check in checklist.checks])[slots]
    is_result = (own[[check.is_result for check in checklist.checks]] > 0).any(axis=0)
    return _KNOWN_ERROR_BONUS * names_cause + _RESULT_BONUS * is_result
