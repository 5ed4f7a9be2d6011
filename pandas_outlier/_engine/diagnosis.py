"""Which slip explains a blamed cell, and which value that gives."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from pandas_outlier._engine.blame import Blamed
from pandas_outlier._engine.error_types import Slip, Swap, lone_slip
from pandas_outlier._engine.evidence import CLEAR_IF_FLAGGED, Checklist
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding, Fix, Topic

# A lone slip is only believed beside so many ordinary rows.
_LEAST_ROWS = 20
# A law and a slip give the same value if they differ by no more than this share.
_SAME = 0.05


class Diagnoser:
    """For the blamed cells of some rows. Only the first of a row may be part of a lone swap."""

    def __init__(
        self, checklist: Checklist, blamed: Blamed, describer: Describer, is_first: bool
    ) -> None:
        self._checklist, self._blamed, self._describer = checklist, blamed, describer
        self._cells, self._is_first = blamed.cells, is_first

    def diagnosed(self, finding: Finding, i: int) -> Finding:
        """With its slip if one explains it, or else with the cell that may as well be wrong."""
        slip = self._checklist.checks[self._blamed.repairers[i]].slip
        if slip is None and not finding.cell.is_level:
            slip = self._swaps.get(i) or self._lone_slip(finding, i)
        if slip is not None and slip.is_pinned:
            return self._with_slip(finding, slip, i)
        if (rival := int(self._blamed.rivals[i])) < 0:
            return finding
        parts = {**finding.parts, "rival": self._cells.rows.columns[rival].field}
        is_one_of_many = finding.breaks_a_law and len(finding.columns) > 2
        note = "" if is_one_of_many else " Either {name} or {rival} may be the wrong one."
        return replace(finding, fix=None, parts=parts, notes=note + finding.notes)

    def _with_slip(self, finding: Finding, slip: Slip, i: int) -> Finding:
        cells = finding.cell, *(self._describer.cell(j, finding.row) for j in slip.columns[1:])
        j, key, fix_key = slip.keys(cells)
        rights = slip.right(cells, self._describer.usual_decimals(slip.target))
        values = dict(zip(slip.columns, rights, strict=False))
        if self._is_ambiguous(slip, i):
            values = {}
        # A law knows the digits that the slip lost, and tells which of several slips it was.
        if finding.fix and slip.is_approximate:
            undone = self._cells.once(slip, lambda: slip.undo(self._cells))[slip.target][i]
            is_same = math.isclose(undone, finding.expected, rel_tol=_SAME)
            values = {slip.target: finding.expected} if is_same else values
        finding.slip, finding.cause, finding.notes = slip, slip.cause, slip.note + finding.notes
        finding.topics = finding.topics[0], Topic(j, key, slip.title)
        finding.parts = {**finding.parts, "partner": cells[-1].field}
        finding.fix = Fix(j, fix_key, slip.words[1], values) if values else None
        return finding

    def _is_ambiguous(self, slip: Slip, i: int) -> bool:
        """Whether another crowd's slip, or a point that slipped one place more, fits as well."""
        slips = (self._checklist.checks[slot].slip for slot in self._blamed.speakers[i])
        if slip.is_approximate and any(other and other != slip for other in slips):
            return True
        (low, high), value = self._usual[:, i].tolist(), self._cells.values(slip.target).item(i)
        return any(low <= own <= high for own in slip.rivals(value))

    @cached_property
    def _usual(self) -> np.ndarray:
        """(2, rows): the narrowest usual range of the checks that object to each cell."""
        found, has_say = np.full((2, len(self._cells)), np.nan), self._blamed.has_say
        for slot in np.flatnonzero(has_say.any(axis=1)).tolist():
            if (usual := self._checklist.checks[slot].usual(self._cells)) is not None:
                is_wider = usual[2] - usual[1] >= found[1] - found[0]
                is_closest = has_say[slot] & ~is_wider & ~np.isnan(usual[0])
                found[:, is_closest] = usual[1:, is_closest]
        return found

    def _lone_slip(self, finding: Finding, i: int) -> Slip | None:
        j, cells = finding.columns[0], self._cells
        if self._blamed.rivals[i] >= 0 or j >= len(cells.columns):
            return None
        value, peers = float(cells.values(j)[i]), self._describer.finder.peers(j, ())
        slip = lone_slip(j, cells.columns[j].field, value, *self._usual[:, i].tolist())
        if slip is None or peers.total < _LEAST_ROWS:
            return None
        if slip.is_approximate:
            return None if value in cells.codings[j].heaps else slip
        # Among other wrong values, 99 is just one more.
        ends = [*peers.ordered[:1], *peers.ordered[-1:], *peers.flagged[:1], *peers.flagged[-1:]]
        return None if min(ends) < value < max(ends) else slip

    @cached_property
    def _swaps(self) -> dict[int, Slip]:
        """By row, where two cells are odd and their swap cures the whole row."""
        trials = list(self._odd_pairs()) if self._is_first else []
        if not trials:
            return {}
        tried, swapped = self._cells.take(np.array([i for i, _ in trials])), dict[int, np.ndarray]()
        for slot, (_, swap) in enumerate(trials):
            for j, values in tried.once(swap, lambda own=swap: own.undo(tried)).items():  # type: ignore[misc]
                swapped.setdefault(j, tried.values(j).copy())[slot] = values[slot]
        cures = self._checklist.strongest(tried.changed(swapped)) < CLEAR_IF_FLAGGED
        return {i: swap for (i, swap), is_cured in zip(trials, cures, strict=True) if is_cured}

    def _odd_pairs(self) -> Iterator[tuple[int, Swap]]:
        """One must be odd by itself or by a law. Where only models object, both may be rare."""
        checklist, cells = self._checklist, self._cells
        plain = checklist.one_by_one(cells, checklist.is_alone | checklist.is_exact)
        is_wrong = checklist.by_cell(plain) > CLEAR_IF_FLAGGED
        is_odd = is_wrong | (checklist.by_cell(checklist.evidence(cells)) > CLEAR_IF_FLAGGED)
        blamed = np.searchsorted(checklist.targets, checklist.owners[self._blamed.repairers])
        is_odd &= is_wrong | is_wrong[blamed, np.arange(len(cells))]
        for slot, i in np.argwhere(is_odd).tolist():
            j, k = checklist.targets[[blamed[i], slot]].tolist()
            own, other = cells.rows.columns[j], cells.rows.columns[k]
            are_alike = own.kind == other.kind != "category" and max(j, k) < len(cells.columns)
            if j != k and are_alike and math.isfinite(own.values[i] + other.values[i]):
                yield i, Swap(j, k)
