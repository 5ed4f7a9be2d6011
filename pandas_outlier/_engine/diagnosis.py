"""Decide which type of entry error explains a blamed cell, and which value to suggest.

A check may have found a systematic error, which many rows share. Otherwise the cell is tested for a
lone error, which must be evident from that one row.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from pandas_outlier._engine.blame import Blamed
from pandas_outlier._engine.error_types import ErrorType, Swap, lone_error_type
from pandas_outlier._engine.evidence import CLEAR_IF_FLAGGED, Checklist
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding, Fix, Topic

# With fewer values in a column, the usual range is too unsure to diagnose a lone error.
_LEAST_PEERS = 20
# A law and an error type give the same value if they differ by no more than this share.
_SAME = 0.05


class Diagnoser:
    """Diagnose one round of blamed cells. Lone swaps are sought only in the first round."""

    def __init__(
        self, checklist: Checklist, blamed: Blamed, describer: Describer, is_first: bool
    ) -> None:
        self._checklist, self._blamed, self._describer = checklist, blamed, describer
        self._cells, self._is_first = blamed.cells, is_first

    def diagnosed(self, finding: Finding, i: int) -> Finding:
        """Return the finding for row i with its error type, if one explains the value.

        The type is that of the repairing check, or else a lone swap or another lone error. Without
        one, if another cell is as likely to be the wrong one, the finding loses its fix. It also
        names that rival, unless it states a law of three or more columns, any of which may be
        wrong.
        """
        error_type = self._checklist.checks[self._blamed.repairers[i]].error_type
        if error_type is None and not finding.cell.is_level:
            error_type = self._swaps.get(i) or self._lone_error(finding, i)
        if error_type is not None and error_type.is_identified:
            return self._with_error_type(finding, error_type, i)
        if (rival := int(self._blamed.rivals[i])) < 0:
            return finding
        parts = {**finding.parts, "rival": self._cells.rows.columns[rival].field}
        is_one_of_many = finding.breaks_a_law and len(finding.columns) > 2
        note = "" if is_one_of_many else " Either {name} or {rival} may be the wrong one."
        return replace(finding, fix=None, parts=parts, notes=note + finding.notes)

    def _with_error_type(self, finding: Finding, error_type: ErrorType, i: int) -> Finding:
        """Give the finding its error type, its issue topic and its fix, and return it.

        The fix undoes the error. There is none if the right value is ambiguous, unless a law gives
        nearly the same value, in which case the law's is used.
        """
        cells = (
            finding.cell,
            *(self._describer.cell(j, finding.row) for j in error_type.columns[1:]),
        )
        j, key, fix_key = error_type.keys(cells)
        rights = error_type.right(cells, self._describer.usual_decimals(error_type.target))
        values = dict(zip(error_type.columns, rights, strict=False))
        if self._is_ambiguous(error_type, i):
            values = {}
        # A law knows the digits that the error lost, and tells which of several errors it was.
        if finding.fix and error_type.is_approximate:
            undone = self._cells.cached(error_type, lambda: error_type.undo(self._cells))
            if math.isclose(undone[error_type.target][i], finding.expected, rel_tol=_SAME):
                values = {error_type.target: finding.expected}
        finding.error_type = error_type
        finding.cause = error_type.cause
        finding.notes = error_type.note + finding.notes
        finding.topics = finding.topics[0], Topic(j, key, error_type.title)
        finding.parts = {**finding.parts, "partner": cells[-1].field}
        finding.fix = Fix(j, fix_key, error_type.words[1], values) if values else None
        return finding

    def _is_ambiguous(self, error_type: ErrorType, i: int) -> bool:
        """Return whether another systematic error, or the next power of ten, fits as well."""
        error_types = (
            self._checklist.checks[slot].error_type for slot in self._blamed.describing_slots(i)
        )
        if error_type.is_approximate and any(
            other and other != error_type for other in error_types
        ):
            return True
        low, high = self._usual[:, i].tolist()
        value = self._cells.values(error_type.target).item(i)
        return any(low <= own <= high for own in error_type.alternatives(value))

    @cached_property
    def _usual(self) -> np.ndarray:
        """Return each blamed cell's narrowest usual range, with shape `(2, n_rows)`."""
        found = np.full((2, len(self._cells)), np.nan)
        may_describe = self._blamed.may_describe
        for slot in np.flatnonzero(may_describe.any(axis=1)).tolist():
            if (usual := self._checklist.checks[slot].usual(self._cells)) is not None:
                is_wider = usual[2] - usual[1] >= found[1] - found[0]
                is_closest = may_describe[slot] & ~is_wider & ~np.isnan(usual[0])
                found[:, is_closest] = usual[1:, is_closest]
        return found

    def _lone_error(self, finding: Finding, i: int) -> ErrorType | None:
        """Return the error type that the value in row i shows by itself, or None.

        No other cell may be as likely to be the wrong one. The column must be a feature, since an
        identifier has no usual range, and must have a value in at least 20 reference rows.
        """
        j, cell = finding.columns[0], finding.cell
        if self._blamed.rivals[i] >= 0 or j >= len(self._cells.columns):
            return None
        if len(self._describer.finder.peers(j, ()).ordered) < _LEAST_PEERS:
            return None
        return lone_error_type(
            j, cell.field, self._cells.values(j).item(i), *self._usual[:, i].tolist()
        )

    @cached_property
    def _swaps(self) -> dict[int, ErrorType]:
        """Return, by row, a swap of two cells after which no check objects to the row."""
        trials = list(self._swap_candidates()) if self._is_first else []
        if not trials:
            return {}
        tried = self._cells.take(np.array([i for i, _ in trials]))
        swapped = dict[int, np.ndarray]()
        for slot, (_, swap) in enumerate(trials):
            for j, values in tried.cached(swap, lambda own=swap: own.undo(tried)).items():  # type: ignore[misc]
                swapped.setdefault(j, tried.values(j).copy())[slot] = values[slot]
        cures = self._checklist.strongest(tried.changed(swapped)) < CLEAR_IF_FLAGGED
        return {i: swap for (i, swap), is_cured in zip(trials, cures, strict=True) if is_cured}

    def _swap_candidates(self) -> Iterator[tuple[int, Swap]]:
        """Yield `(row, swap)` for the blamed cell and each other unusual cell of the same kind.

        One of the two must be unusual by itself or violate a law. Where only regressions object,
        both values may be rare but right.
        """
        checklist, cells = self._checklist, self._cells
        direct = checklist.uncapped_evidence(cells, checklist.is_univariate | checklist.is_exact)
        is_wrong = checklist.by_cell(direct) > CLEAR_IF_FLAGGED
        is_unusual = is_wrong | (checklist.by_cell(checklist.evidence(cells)) > CLEAR_IF_FLAGGED)
        blamed = np.searchsorted(checklist.targets, checklist.target_of[self._blamed.repairers])
        is_unusual &= is_wrong | is_wrong[blamed, np.arange(len(cells))]
        for slot, i in np.argwhere(is_unusual).tolist():
            j, k = checklist.targets[[blamed[i], slot]].tolist()
            own, other = cells.rows.columns[j], cells.rows.columns[k]
            are_alike = own.kind == other.kind != "category" and max(j, k) < len(cells.columns)
            if j != k and are_alike and math.isfinite(own.values[i] + other.values[i]):
                yield i, Swap(j, k)
