"""Which cell is at fault. A wrong cell makes its partners look wrong too.

So each suspect is replaced in turn by what was expected of it, and the blame goes to the one whose
repair leaves the row most ordinary.
"""

from collections.abc import Callable

import numpy as np

from pandas_outlier._reasons.case import Finding
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.evidence import CLEAR_AMONG_ALL, CLEAR_IF_FLAGGED
from pandas_outlier._reasons.models import ModelCheck
from pandas_outlier._reasons.panel import Panel

# A cell is a suspect if it is among a row's strongest few, and has this much evidence.
_MOST_SUSPECTS, _SUSPECT = 6, -1.0
# A value with this much evidence by itself is wild.
_WILD = CLEAR_AMONG_ALL
# A repair cures another cell if it leaves less than this share of its evidence.
_CURED = 0.6
# A repair is only a guess, so what it leaves counts less and less above this surprise.
_KNEE = 5.0
# A simpler check words the reason if it has this share of the best one's evidence.
_NEARLY_AS_GOOD = 0.5


def blame(
    panel: Panel,
    cells: Cells,
    weigh: Callable[[Cells], np.ndarray],
    evidence: np.ndarray,
    most: int,
    clear: float,
) -> list[list[Finding]]:
    """For each row, its strongest finding, and then the clear ones that no repair has cured."""
    findings: list[list[Finding]] = [[] for _ in range(len(cells))]
    rows = np.arange(len(cells))
    for rank in range(1, most + 1):
        by_cell = panel.by_cell(evidence)
        is_own = panel.owners[:, None] == panel.targets[_choose(panel, cells, evidence, by_cell)]
        own = np.where(is_own, evidence, -np.inf)
        slots = _simplest(panel, own)
        expected, strongest = _expect(panel, cells, slots).T.tolist(), by_cell.max(axis=0).tolist()
        for i, (row, slot) in enumerate(zip(rows.tolist(), slots.tolist(), strict=True)):
            check = panel.checks[slot]
            findings[row].append(
                Finding(
                    check.family, check.target, check.given, strongest[i], check, tuple(expected[i])
                )
            )
        rest = np.where(is_own, -np.inf, evidence)
        left = np.flatnonzero(rest.max(axis=0) > clear)
        if rank == most or not len(left):
            break
        cells = _repaired(panel, cells.take(left), own[:, left].argmax(axis=0))
        evidence = np.minimum(rest[:, left], weigh(cells))
        still = np.flatnonzero(evidence.max(axis=0) > clear)
        if not len(still):
            break
        rows, cells, evidence = rows[left[still]], cells.take(still), evidence[:, still]
    return findings


def _choose(panel: Panel, cells: Cells, evidence: np.ndarray, by_cell: np.ndarray) -> np.ndarray:
    """For each row, a position among the panel's targets."""
    # Where a value is wrong beyond doubt by itself, its partners are not asked.
    is_wild = panel.by_cell(np.where(panel.of("extreme"), evidence, -np.inf)) > _WILD
    by_cell = np.where(is_wild | ~is_wild.any(axis=0), by_cell, -np.inf)
    ranked = np.argsort(-by_cell, axis=0, kind="stable")[:_MOST_SUSPECTS]
    strengths = np.take_along_axis(by_cell, ranked, axis=0)
    is_suspect = (strengths > _SUSPECT) & (strengths[0] > 0)
    ranks, rows = np.nonzero(is_suspect & (is_suspect.sum(axis=0) > 1))
    if not len(rows):
        return ranked[0]
    is_own = panel.owners[:, None] == panel.targets[ranked[ranks, rows]]
    slots = np.where(is_own, evidence[:, rows], -np.inf).argmax(axis=0)
    surprise = panel.surprise(_repaired(panel, cells.take(rows), slots))
    # An ordinary cell's surprise is 1 on average.
    left = _KNEE * np.log1p((panel.by_cell(surprise) - 1).clip(0) / _KNEE).sum(axis=0)
    # Another cell takes the blame from the strongest only if the two are at odds with each other.
    strongest_after = panel.by_cell(surprise - panel.allowances)[
        ranked[0, rows], np.arange(len(rows))
    ]
    cures = strongest_after < _CURED * strengths[0, rows]
    related = np.where(is_own & ~panel.of("extreme", "rarity"), evidence[:, rows], -np.inf)
    cures &= (related.max(axis=0) > _SUSPECT) | is_wild[:, rows].any(axis=0)
    costs = np.full(ranked.shape, np.inf)
    # Between repairs that do about as well, the cell that looks worse is blamed.
    cost = (left - np.log(_KNEE + strengths[ranks, rows])).round(5)
    costs[ranks, rows] = np.where(cures | (ranks == 0), cost, np.inf)
    return np.take_along_axis(ranked, costs.argmin(axis=0)[None], axis=0)[0]


def _simplest(panel: Panel, evidence: np.ndarray) -> np.ndarray:
    """For each row, the check that words the reason: the value alone, a group, or a model."""
    slots = evidence.argmax(axis=0)
    enough = np.maximum(CLEAR_IF_FLAGGED, _NEARLY_AS_GOOD * evidence.max(axis=0))
    for is_simpler, bar in (
        (panel.of("group", "pairing") & panel.of("model")[slots, 0], enough),
        (panel.of("extreme", "rarity"), np.minimum(enough, CLEAR_AMONG_ALL)),
    ):
        simpler = np.where(is_simpler, evidence, -np.inf)
        slots = np.where(simpler.max(axis=0) >= bar, simpler.argmax(axis=0), slots)
    return slots


def _expect(panel: Panel, cells: Cells, slots: np.ndarray) -> np.ndarray:
    """(3, rows): the value, low and high that each row's own check expects."""
    expected = np.empty((3, len(cells)))
    for slot in np.unique(slots).tolist():
        rows = np.flatnonzero(slots == slot)
        expected[:, rows] = panel.checks[slot].expect(cells.take(rows))
    return expected


def _repaired(panel: Panel, cells: Cells, slots: np.ndarray) -> Cells:
    """Where an amount is expected and the column has a model, that knows best which amount."""
    targets, values = panel.owners[slots], _expect(panel, cells, slots)[0]
    for slot in np.flatnonzero(panel.of("model")[:, 0] & np.isin(panel.owners, targets)):
        model = panel.checks[slot]
        assert isinstance(model, ModelCheck)
        is_amount = ~np.isnan(values) & (values != cells.codings[model.target].mode)
        is_amount &= ~panel.of("model", "time")[slots, 0]
        rows = np.flatnonzero((targets == model.target) & is_amount & model.serves(cells))
        values[rows] = model.expect(cells.take(rows)).value
    return cells.repaired(targets, values)
