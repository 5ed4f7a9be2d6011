"""From blamed cells to findings: each check words its own, and a row's are put in order."""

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
from pandas_outlier._engine.evidence import CLEAR_IF_FLAGGED, WORTH_A_HINT, is_shown
from pandas_outlier._engine.findings.comparison import Count
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.model import TRIALS

# A row with more wrong cells than this is wrong as a whole.
_MOST_CELLS = 12


@dataclass(frozen=True, eq=False)
class RowFindings:
    """The findings of some rows, each row's strongest first, and the checks that gave them."""

    case: Case
    parts: Sequence[Part]
    describer: Describer
    by_row: Sequence[Sequence[Finding]]

    def expected(self, finding: Finding, j: int, rows: np.ndarray) -> np.ndarray | None:
        """By the closest check of column j. If another is blamed, it must rest on that."""
        part, blamed = next(p for p in self.parts if finding.row in p.rows), finding.columns[0]
        cells = part.model.cells(self.case, rows)
        checks = (c for c in part.checklist.checks if c.target == j and blamed in (j, *c.given))
        with np.errstate(all="ignore"):
            usual = [own for check in checks if (own := check.usual(cells)) is not None]
            widths = [np.median(np.nan_to_num(own[2] - own[1], nan=np.inf)) for own in usual]
        return usual[int(np.argmin(widths))][0] + self.case.offset(j, rows) if usual else None


class _Batch(NamedTuple):
    part: Part
    blamed: Blamed
    is_first: bool  # Whether these are their rows' first cells to be blamed.


class Reasoning:
    def __init__(
        self, case: Case, parts: Sequence[Part], clear: float, max_features: int, run: Run
    ) -> None:
        """It blames cells in all the parts' rows."""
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
        rows, model, checklist = part
        for j in np.flatnonzero(model.masked.any(axis=1)).tolist():
            self._suspects[j].update(model.fitted[model.masked[j]].tolist())
        for error_type, own in model.error_types.items():
            self._error_types[error_type].update(own.tolist())
        for cells in model.chunks(self._case, rows, TRIALS):
            self._run.check()
            for rank, blamed in enumerate(blame(checklist, cells, _MOST_CELLS, self._clear)):
                self._batches.append(_Batch(part, blamed, not rank))
                positions = blamed.cells.positions
                counts = (blamed.evidence > self._clear) & self._case.counted[positions]
                for slot in np.unique(blamed.repairers[counts]).tolist():
                    own = positions[counts & (blamed.repairers == slot)].tolist()
                    self._suspects[checklist.owners[slot]].update(own)
                    if error_type := checklist.checks[slot].error_type:
                        self._error_types[error_type].update(own)
            self._run.advance(len(cells))

    def row_findings(self, rows: np.ndarray, evidence: np.ndarray | None = None) -> RowFindings:
        """The strongest of each row, and its other clear ones. `evidence` is that of whole rows."""
        self._run.stage("Writing reasons", len(rows))
        by_row: dict[int, list[Finding]] = {row: [] for row in rows.tolist()}
        for batch in self._batches:
            self._word(batch, by_row)
        for batch in self._batches:
            if batch.is_first and batch.part.checklist.row_checks:
                self._add_whole_rows(batch, by_row)
        findings = [self._settled(own, evidence) for own in by_row.values()]
        return RowFindings(self._case, self._parts, self._describer, findings)

    def _word(self, batch: _Batch, by_row: dict[int, list[Finding]]) -> None:
        part, blamed, is_first = batch
        diagnoser = Diagnoser(part.checklist, blamed, self._describer, is_first)
        for i, row in enumerate(blamed.cells.positions.tolist()):
            if row not in by_row:
                continue
            self._run.check()
            finding, may_be_entry_error = self._plainest(batch, i)
            finding = self._weighed(self._in_context(finding, batch), blamed.evidence[i])
            if finding.is_clear and may_be_entry_error:
                finding = diagnoser.diagnosed(finding, i)
            if finding.is_clear and part.checklist.seeks_errors and not is_shown(finding):
                finding = self._weighed(finding, self._clear)
            if finding.error_type and self._case.counted[row]:
                self._error_types[finding.error_type].add(row)
            by_row[row].append(finding)
            self._run.advance(int(is_first))

    def _plainest(self, batch: _Batch, i: int) -> tuple[Finding, bool]:
        """A law words it, or else the first check that makes its point. And may it be a slip?"""
        checklist, blamed = batch.part.checklist, batch.blamed
        checks = [checklist.checks[slot] for slot in blamed.speakers[i]]
        if laws := [check for check in checks if check.is_exact]:
            findings = [check.describe(blamed.cells, i, self._describer) for check in laws]
            return _with_one_fix(findings), True
        tried = []
        for check in checks:
            tried.append(finding := check.describe(blamed.cells, i, self._describer))
            if finding.makes_its_point:
                return finding, bool(check.error_type) or not check.knows_the_fault
        return max(reversed(tried), key=lambda each: not math.isnan(each.usual[0])), True

    def _in_context(self, finding: Finding, batch: _Batch) -> Finding:
        """With a note where the whole table stood in for a small context."""
        rows, finder = self._case.rows, self._describer.finder
        if batch.blamed.cells.codebook.is_within or not rows.context or finding.breaks_a_law:
            return finding
        if any(c.cell.field is rows.context[0].field for c in finding.conditions):
            return finding
        own = finder.same_as(finding.row, rows.context_positions)
        count = int(self._case.reference[finder.meeting(own)].sum())
        few = "No {row} has" if not count else f"Only {{few}} {'has' if count == 1 else 'have'}"
        return replace(
            finding,
            notes=f"{finding.notes} {few} {{small}}, so it is compared with the whole table.",
            parts={**finding.parts, "few": Count(count, "{row}"), "small": own},
        )

    def _add_whole_rows(self, batch: _Batch, by_row: dict[int, list[Finding]]) -> None:
        checklist, cells = batch.part.checklist, batch.blamed.cells
        for check, evidence in zip(checklist.row_checks, checklist.of_rows(cells), strict=True):
            for i in np.flatnonzero(evidence > WORTH_A_HINT).tolist():
                own = by_row.get(cells.positions[i])
                if not own or evidence[i] <= min(self._clear, own[0].evidence):
                    continue
                said = [finding for finding in own if finding.evidence > CLEAR_IF_FLAGGED]
                finding, replaced = check.describe(cells, i, self._describer, said)
                if replaced is not None:
                    evidence[i] = max(evidence[i], replaced.evidence)
                    own.remove(replaced)
                finding = finding if finding is replaced else self._in_context(finding, batch)
                own.append(self._weighed(finding, evidence[i]))
                own.sort(key=lambda each: -each.evidence)

    def _settled(self, findings: list[Finding], evidence: np.ndarray | None) -> list[Finding]:
        """One for each cell, with the rows that share its slip counted."""
        kept, told = list[Finding](), set[int]()
        for finding in sorted(findings, key=lambda each: -each.evidence):
            if evidence is not None:
                whole = evidence[finding.row]
                finding = self._weighed(finding, min(finding.evidence, whole) if kept else whole)
            if finding.columns[0] in told or (kept and not finding.is_clear):
                continue
            told.add(finding.columns[0])
            if finding.error_type is not None:
                rows = self._error_types[finding.error_type]
                finding.n_same_error = len(rows) - int(finding.row in rows)
                told.update(() if finding.n_same_error else finding.error_type.columns)
            kept.append(finding)
        return kept

    def _weighed(self, finding: Finding, evidence: float) -> Finding:
        finding.columns, finding.evidence = finding.columns[: self._max_features], float(evidence)
        finding.is_clear = finding.evidence > self._clear
        return finding


def _with_one_fix(findings: Sequence[Finding]) -> Finding:
    """The first that has a fix, if all the laws that know of one agree. Else the first, without."""
    values = {finding: finding.fix.values for finding in findings if finding.fix}
    # A known level is a better suggestion than text that is merely well formed.
    known = [each for each in values if not isinstance(values[each][each.columns[0]], str)]
    fixing = known or list(values)
    if not fixing:
        return findings[0]
    agree = all(values[each] == values[fixing[0]] for each in fixing)
    return fixing[0] if agree else replace(findings[0], fix=None)
