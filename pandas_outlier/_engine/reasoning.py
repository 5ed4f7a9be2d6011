"""Turn blamed cells into findings: choose the check that words each, and order a row's."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._engine.blame import Blamed, blame
from pandas_outlier._engine.case import Case
from pandas_outlier._engine.diagnosis import Diagnoser
from pandas_outlier._engine.engine import Part
from pandas_outlier._engine.error_types import ErrorType
from pandas_outlier._engine.evidence import CLEAR_IF_FLAGGED, LEAST_ROW_EVIDENCE, shows_the_anomaly
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.model import TRIALS

# A row with more wrong cells than this is wrong as a whole.
_MOST_CELLS = 12


@dataclass(frozen=True, eq=False)
class RowFindings:
    """Hold the findings of some rows, each row's strongest first, and the checks that gave them."""

    case: Case
    parts: Sequence[Part]
    describer: Describer
    by_row: Sequence[Sequence[Finding]]

    def expected(self, finding: Finding, j: int, rows: np.ndarray) -> np.ndarray | None:
        """Return estimates of column j in these rows, or None if no check predicts it.

        They come from the check with the narrowest median usual range. If the finding blames
        another column, only checks that use that column as an input are considered.
        """
        part = next(p for p in self.parts if finding.row in p.rows)
        blamed = finding.columns[0]
        cells = part.model.cells(self.case, rows)
        checks = (c for c in part.checklist.checks if c.target == j and blamed in (j, *c.given))
        with np.errstate(all="ignore"):
            usual = [own for check in checks if (own := check.usual(cells)) is not None]
            widths = [np.median(np.nan_to_num(own[2] - own[1], nan=np.inf)) for own in usual]
        return usual[int(np.argmin(widths))][0] + self.case.offset(j, rows) if usual else None


class _Batch(NamedTuple):
    """Hold one round of blame on one chunk of a part's rows."""

    part: Part
    blamed: Blamed
    is_first: bool  # Whether these are their rows' first cells to be blamed.


class Reasoning:
    """Blame cells in the rows of some parts, and then word findings for any of those rows.

    All rows are blamed before any is worded, because a sentence leaves other suspect cells out of
    its usual range, and counts the rows that have the same error type.
    """

    def __init__(
        self, case: Case, parts: Sequence[Part], clear: float, max_features: int, run: Run
    ) -> None:
        """Blame cells in all the parts' rows. Evidence above `clear` is significant."""
        self._case, self._parts, self._clear, self._run = case, parts, clear, run
        self._max_features = max_features
        self._batches: list[_Batch] = []
        self._error_types: dict[ErrorType, set[int]] = defaultdict(set)
        self._suspects: dict[int, set[int]] = defaultdict(set)
        run.stage("Weighing evidence", sum(len(part.rows) for part in parts))
        for part in parts:
            self._blame(part)
        suspects = {j: np.array(sorted(own)) for j, own in self._suspects.items()}
        self._describer = Describer(case, suspects)

    def _blame(self, part: Part) -> None:
        """Blame cells in the rows that one model judges, and keep each round in `_batches`.

        A row is recorded as suspect, under the column and the error type of the check that repairs
        it, if its evidence is clear and it is among the rows that sentences count. So are the cells
        that were masked while the model was fitted.
        """
        rows, model, checklist = part
        for j in np.flatnonzero(model.masked.any(axis=1)).tolist():
            self._suspects[j].update(model.fitted[model.masked[j]].tolist())
        for error_type, rows_with_error in model.error_types.items():
            self._error_types[error_type] |= rows_with_error
        for cells in model.chunks(self._case, rows, TRIALS):
            self._run.check()
            for rank, blamed in enumerate(blame(checklist, cells, _MOST_CELLS, self._clear)):
                self._batches.append(_Batch(part, blamed, not rank))
                positions = blamed.cells.positions
                is_recorded = (blamed.evidence > self._clear) & self._case.counted[positions]
                for slot in np.unique(blamed.repairers[is_recorded]).tolist():
                    own = positions[is_recorded & (blamed.repairers == slot)].tolist()
                    self._suspects[checklist.target_of[slot]].update(own)
                    if error_type := checklist.checks[slot].error_type:
                        self._error_types[error_type].update(own)
            self._run.advance(len(cells))

    def row_findings(self, rows: np.ndarray, evidence: np.ndarray | None = None) -> RowFindings:
        """Return the strongest finding of each of these rows, and its other clear ones.

        If given, `evidence` has a score for every row of the case, which replaces that of the row's
        strongest finding and caps those of the others.
        """
        self._run.stage("Writing reasons", len(rows))
        by_row: dict[int, list[Finding]] = {row: [] for row in rows.tolist()}
        for batch in self._batches:
            self._add_cell_findings(batch, by_row)
        for batch in self._batches:
            if batch.is_first and batch.part.checklist.row_checks:
                self._add_row_findings(batch, by_row)
        findings = [self._final_findings(own, evidence) for own in by_row.values()]
        return RowFindings(self._case, self._parts, self._describer, findings)

    def _add_cell_findings(self, batch: _Batch, by_row: dict[int, list[Finding]]) -> None:
        """Append a finding to `by_row` for each blamed cell of the batch whose row is wanted.

        A clear finding is diagnosed for an error type. When errors are sought, one whose own
        figures do not show the anomaly is lowered to the threshold, so that it is not clear.
        """
        part, blamed, is_first = batch
        diagnoser = Diagnoser(part.checklist, blamed, self._describer, is_first)
        for i, row in enumerate(blamed.cells.positions.tolist()):
            if row not in by_row:
                continue
            self._run.check()
            finding, may_be_entry_error = self._simplest_finding(batch, i)
            finding = self._with_evidence(
                self._with_small_context_note(finding, batch), blamed.evidence[i]
            )
            if finding.is_clear and may_be_entry_error:
                finding = diagnoser.diagnosed(finding, i)
            if finding.is_clear and part.checklist.seeks_errors and not shows_the_anomaly(finding):
                finding = self._with_evidence(finding, self._clear)
            if finding.error_type and self._case.counted[row]:
                self._error_types[finding.error_type].add(row)
            by_row[row].append(finding)
            self._run.advance(int(is_first))

    def _simplest_finding(self, batch: _Batch, i: int) -> tuple[Finding, bool]:
        """Return the finding for the batch's row i, and whether to look for its error type.

        A violated law comes first. Otherwise it is that of the first check whose figures show the
        anomaly, or failing that, the last one that has a usual range. No error type is sought if
        the check names a fault of another kind.
        """
        checklist, blamed = batch.part.checklist, batch.blamed
        checks = [checklist.checks[slot] for slot in blamed.describing_slots(i)]
        if laws := [check for check in checks if check.is_exact]:
            findings = [check.describe(blamed.cells, i, self._describer) for check in laws]
            return _with_one_fix(findings), True
        tried = []
        for check in checks:
            tried.append(finding := check.describe(blamed.cells, i, self._describer))
            if finding.shows_outlier:
                return finding, bool(check.error_type) or not check.names_cause
        return max(reversed(tried), key=lambda each: not math.isnan(each.usual[0])), True

    def _with_small_context_note(self, finding: Finding, batch: _Batch) -> Finding:
        """Return the finding, with a note if the whole table stood in for its small context.

        A law holds across contexts, and a finding whose peers share the context needs no such note.
        """
        context = self._case.rows.context
        if batch.blamed.cells.codebook.is_within or not context or finding.breaks_a_law:
            return finding
        if any(each.cell.field is context[0].field for each in finding.conditions):
            return finding
        return self._describer.with_small_context_note(finding)

    def _add_row_findings(self, batch: _Batch, by_row: dict[int, list[Finding]]) -> None:
        """Add the findings of the checks of whole rows to `by_row`.

        One is added if it is clear, or stronger than the row's best so far. Where it restates a
        finding about a cell, it takes that one's place with the higher evidence of the two.
        """
        checklist, cells = batch.part.checklist, batch.blamed.cells
        for check, evidence in zip(checklist.row_checks, checklist.of_rows(cells), strict=True):
            for i in np.flatnonzero(evidence > LEAST_ROW_EVIDENCE).tolist():
                own = by_row.get(cells.positions[i])
                if not own or evidence[i] <= min(self._clear, own[0].evidence):
                    continue
                earlier = [finding for finding in own if finding.evidence > CLEAR_IF_FLAGGED]
                finding, replaced = check.describe(cells, i, self._describer, earlier)
                if replaced is not None:
                    evidence[i] = max(evidence[i], replaced.evidence)
                    own.remove(replaced)
                if finding is not replaced:
                    finding = self._with_small_context_note(finding, batch)
                own.append(self._with_evidence(finding, evidence[i]))
                own.sort(key=lambda each: -each.evidence)

    def _final_findings(
        self, findings: list[Finding], evidence: np.ndarray | None
    ) -> list[Finding]:
        """Return a row's strongest finding and its other clear ones, at most one for each column.

        It also counts the other rows that have each error type. A swap that no other row has is
        reported for only one of its two cells.
        """
        kept = list[Finding]()
        blamed_columns = set[int]()
        for finding in sorted(findings, key=lambda each: -each.evidence):
            if evidence is not None:
                whole = evidence[finding.row]
                finding = self._with_evidence(
                    finding, min(finding.evidence, whole) if kept else whole
                )
            if finding.columns[0] in blamed_columns or (kept and not finding.is_clear):
                continue
            blamed_columns.add(finding.columns[0])
            if finding.error_type is not None:
                rows = self._error_types[finding.error_type]
                finding.n_same_error = len(rows) - int(finding.row in rows)
                blamed_columns.update(() if finding.n_same_error else finding.error_type.columns)
            kept.append(finding)
        return kept

    def _with_evidence(self, finding: Finding, evidence: float) -> Finding:
        """Set the finding's evidence and significance, trim its columns, and return it."""
        finding.columns = finding.columns[: self._max_features]
        finding.evidence = float(evidence)
        finding.is_clear = finding.evidence > self._clear
        return finding


def _with_one_fix(findings: Sequence[Finding]) -> Finding:
    """Return one of the findings of several laws about one cell.

    It is the first that has a fix, if the fixes agree. Otherwise it is the first, with no fix.
    """
    values = {finding: finding.fix.values for finding in findings if finding.fix}
    # A known level is a better suggestion than text that is merely well formed.
    known = [each for each in values if not isinstance(values[each][each.columns[0]], str)]
    fixing = known or list(values)
    if not fixing:
        return findings[0]
    agree = all(values[each] == values[fixing[0]] for each in fixing)
    return fixing[0] if agree else replace(findings[0], fix=None)
