"""Which slip explains a blamed cell, and what the cell then should hold.

A wrong repair is worse than none. So a value is only suggested where a cause gives it, and where it
makes the row ordinary.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pandas_outlier._reasons.blame import Findings
from pandas_outlier._reasons.causes import Slip, slip_of_one
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.facts.comparison import Cell
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.reason import Reason
from pandas_outlier._reasons.policy.evidence import CLEAR_AMONG_ALL, CLEAR_IF_FLAGGED, Checklist
from pandas_outlier._reasons.protocol import Check
from pandas_outlier._table.digits import rounded, usual_decimals
from pandas_outlier._table.field import DAY, YEAR

# A lone slip is only believed beside so many ordinary rows.
_LEAST_ROWS = 20
# A repair must be right to this share, whatever was rounded away.
_PRECISE = 0.01


def closest(checklist: Checklist, found: Findings, i: int) -> Check | None:
    """Of the checks that object to a cell, the one with the narrowest usual range."""
    best, least = None, math.inf
    for slot in np.flatnonzero(found.has_say[:, i]).tolist():
        usual = checklist.checks[slot].usual(found.cells)
        if usual is not None and usual[2, i] - usual[1, i] < least:
            best, least = checklist.checks[slot], usual[2, i] - usual[1, i]
    return best


def lone_slip(check: Check | None, cells: Cells, i: int, describer: Describer) -> Slip | None:
    if check is None or (usual := check.usual(cells)) is None or describer.size < _LEAST_ROWS:
        return None
    j = check.target
    value = cells.values(j)[i]
    slip = slip_of_one(j, cells.columns[j].field, value, *usual[1:, i].tolist())
    if slip is not None and slip.cause == "filler":
        # Among other wrong values, 99 is just one more.
        others = describer.case.rows.features[j].values[describer.case.counted]
        return None if (others < value).any() and (others > value).any() else slip
    return None if value in cells.codings[j].heaps else slip


def lone_swaps(checklist: Checklist, found: Findings) -> np.ndarray:
    """For each row, the feature whose cell its blamed one was swapped with, or -1.

    Both must be odd by themselves or beside third columns, and the swap must cure the whole row.
    Where only models object to them, they may as well be rare.
    """
    cells, targets = found.cells, checklist.owners[found.repairers]
    partners, evidence = np.full(len(cells), -1), checklist.evidence(cells)
    has_slip = np.array([check.slip is not None for check in checklist.checks])[found.repairers]
    kinds = {j: c.kind for j, c in enumerate(cells.columns) if not c.is_category}
    is_plain = np.array([check.is_exact or not check.given for check in checklist.checks])[:, None]
    plain = checklist.by_cell(np.where(is_plain, checklist.one_by_one(cells), -np.inf))
    is_wrong = dict(zip(checklist.targets.tolist(), plain > CLEAR_IF_FLAGGED, strict=True))
    trials: list[tuple[int, int, int]] = []
    for j in set(targets[~has_slip].tolist()) & set(kinds):
        is_apart = np.array([j not in check.given[:1] for check in checklist.checks])[:, None]
        is_odd = checklist.by_cell(np.where(is_apart, evidence, -np.inf)) > CLEAR_IF_FLAGGED
        for slot, row in np.argwhere(is_odd & (targets == j) & ~has_slip).tolist():
            k = int(checklist.targets[slot])
            if k != j and kinds.get(k) == kinds[j] and (is_wrong[j][row] or is_wrong[k][row]):
                trials += [(row, j, k)] * (
                    not math.isnan(cells.values(j)[row] + cells.values(k)[row])
                )
    if not trials:
        return partners
    rows, blamed, others = np.array(trials).T
    tried, swapped = cells.take(rows), dict[int, np.ndarray]()
    for j, k in {trial[1:] for trial in trials}:
        own = (blamed == j) & (others == k)
        for column, values in Slip("swap", j, partner=k).undo(tried).items():
            swapped.setdefault(column, tried.values(column).copy())[own] = values[own]
    cures = checklist.strongest(tried.changed(swapped)) < CLEAR_IF_FLAGGED
    partners[rows[cures]] = others[cures]
    return partners


def has_a_twin(slip: Slip, check: Check | None, cells: Cells, i: int) -> bool:
    """Whether the point may as well have slipped by one place more, or one fewer."""
    usual = None if check is None else check.usual(cells)
    if usual is None or slip.cause != "scale" or not math.log10(slip.factor).is_integer():
        return False
    right = cells.values(slip.target)[i] / slip.factor
    return any(usual[1, i] <= other <= usual[2, i] for other in (right * 10, right / 10))


def undone(slip: Slip, row: int, describer: Describer) -> dict[int, float | str]:
    """The row's values without the slip, in their columns' digits. Nothing if those are unsure."""
    j, cell = slip.target, describer.cell(slip.target, row)
    if slip.cause == "filler":
        return {j: math.nan}
    if slip.cause == "swap":
        other = describer.cell(slip.partner, row)
        shift = cell.field.offset - other.field.offset
        return {j: other.value - shift, slip.partner: cell.value + shift}
    if not slip.is_pinned:
        return {}
    if cell.field.kind == "date" and (slip.offset / YEAR).is_integer():
        return {j: _years_earlier(cell, round(slip.offset / YEAR))}
    value, decimals = (cell.value - slip.offset) / slip.factor, describer.usual_decimals(j)
    if decimals is None:
        return {j: float(f"{value:.15g}")}
    own = usual_decimals(cell.field, np.array([cell.value]))
    lost = 0.0 if own is None else 0.5 * 10.0 ** -max(own, decimals) / abs(slip.factor)
    # A slipped point moves digits and loses none.
    is_exact = math.log10(abs(slip.factor)).is_integer() and (own or 0) > decimals
    is_precise = is_exact or lost <= max(_PRECISE * abs(value), 0.5 * 10.0**-decimals)
    return {j: rounded(value, decimals)} if is_precise else {}


def _years_earlier(cell: Cell, years: int) -> float:
    day = np.datetime64(int((cell.value + cell.field.offset) // DAY), "D")
    month = day.astype("M8[M]")
    earlier = (month - np.timedelta64(12 * years, "M")).astype("M8[D]")
    return cell.value - DAY * int((month.astype("M8[D]") - earlier).astype(int))


def confirmed(
    checklist: Checklist, cells: Cells, by_row: Sequence[list[Reason]], describer: Describer
) -> list[list[Reason]]:
    """Without the fixes that leave their cell odd, or that make another one so."""
    changes: dict[int, np.ndarray] = {}
    for i, reasons in enumerate(by_row):
        for reason in reasons:
            for j, value in reason.fix.items():
                if not isinstance(value, str):
                    way = describer.case.way_back(j, reason.row) if j < len(cells.columns) else 0
                    own = changes.setdefault(j, cells.values(j).copy())
                    own[i] = math.inf if math.isnan(value) else value - way
    evidence = checklist.by_cell(checklist.evidence(cells.changed(changes)))
    kept = []
    for own, reasons in zip(evidence.T, by_row, strict=True):
        fixed = {j for reason in reasons for j in reason.fix}
        is_whole = all(reason.columns[0] in fixed for reason in reasons)
        odd, doubted = (
            set(checklist.targets[own > bar].tolist())
            for bar in (CLEAR_AMONG_ALL, CLEAR_IF_FLAGGED)
        )
        # While another cell of the row is wrong, that one may be why some are still odd.
        odd = odd if is_whole else set()
        kept.append([r if _holds(r, odd, doubted) else replace(r, fix={}) for r in reasons])
    return kept


def _holds(reason: Reason, odd: set[int], doubted: set[int]) -> bool:
    if reason.cause in ("filler", "form"):
        return True
    if reason.cause == "spelling":
        return reason.columns[0] not in odd
    return not (odd or doubted & set(reason.fix))
