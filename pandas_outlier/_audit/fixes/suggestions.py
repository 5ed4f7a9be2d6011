"""Decide which fixes are suggested, and which of them are likely to be right.

A value is suggested where it makes its row ordinary. That a cell is unusual does not show that it
is wrong, so a fix is likely only if it also has a witness, and the rest of the table raises no
objection.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._audit.fixes.objections import Objections
from pandas_outlier._audit.fixes.witnesses import Change, Prediction, Witness, find_witness
from pandas_outlier._audit.issues.keys import key_of
from pandas_outlier._engine.case import Case
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.checks.spelling import is_retyped
from pandas_outlier._engine.error_types import Factor
from pandas_outlier._engine.evidence import CLEAR_AMONG_ALL, CLEAR_IF_FLAGGED, Checklist
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding, Fix, Topic
from pandas_outlier._engine.protocol import Check
from pandas_outlier._engine.reasoning import RowFindings

# Titles for a cause that has a witness, by the first word of its topic's key.
_CONFIRMED = {"spelling": "{name} is misspelt", "swapped": "{name} and {partner} are swapped"}
_IN_DOUBT = ", in cells that may be meant"  # It is part of a key, so it must not be reworded.


class Suggestion(NamedTuple):
    """The fixes that one decision covers, which make one line of `Report.fixes`."""

    key: str
    words: str  # A template for what the fix does.
    findings: list[Finding]
    witness: Witness | None

    @property
    def is_sure(self) -> bool:
        """Whether `repair()` applies it by default."""
        return self.witness is not None and self.witness.is_sure


@np.errstate(all="ignore")
def suggestions(row_findings: RowFindings, frame: pd.DataFrame) -> list[Suggestion]:
    """Return the fixes of the suspect cells, grouped by the decision that covers them.

    `frame` holds the last rows of the case, with the columns that were not examined. Findings whose
    cause is confirmed by a witness are retitled to say so.
    """
    case = row_findings.case
    lines = defaultdict[tuple[int, str], dict[Finding, Change]](dict)
    fixable = {own[0].row: own for own in row_findings.by_row if any(each.fix for each in own)}
    for part in row_findings.parts:
        rows = part.rows[np.isin(part.rows, list(fixable))]
        for cells in part.model.chunks(case, rows):
            by_row = [fixable[row] for row in cells.positions.tolist()]
            trial = _Trial(case, part.checklist, cells, by_row)
            for finding, change in trial.changes():
                lines[change.fix.column, change.fix.key][finding] = change
    objections = Objections(row_findings, frame)
    found = [
        line
        for own in lines.values()
        for line in _with_witness(own, objections, row_findings.describer)
    ]
    _name_confirmed_causes(row_findings, found)
    return found


def _name_confirmed_causes(row_findings: RowFindings, lines: Sequence[Suggestion]) -> None:
    """Let a title name a doubtful cause only if at least half of its findings have a witness.

    Real words resemble each other, a swap repairs any broken order, and some small unit roughly
    fits any departure. So without a witness, the titles of those causes say only what was seen.
    """
    confirmed = {finding for line in lines if line.witness for finding in line.findings}
    findings = [each for own in row_findings.by_row for each in own if each.cause]
    votes = Counter[tuple[int, str]]()
    for finding in findings:
        for topic in finding.topics:
            votes[topic[:2]] += 1 if finding in confirmed else -1
    for finding in findings:
        finding.topics = tuple(
            topic._replace(title=_title(finding, topic, is_confirmed=votes[topic[:2]] >= 0))
            for topic in finding.topics
        )


def _title(finding: Finding, topic: Topic, is_confirmed: bool) -> str:
    """Return a topic's title. An unconfirmed small unit gets the plain one, such as "is high"."""
    if is_confirmed:
        return _CONFIRMED.get(topic.key.partition(" ")[0], topic.title)
    error_type = finding.error_type
    is_small_unit = isinstance(error_type, Factor) and not error_type.offset and error_type.is_small
    return finding.topics[0].title if is_small_unit else topic.title


def _with_witness(
    changes: dict[Finding, Change], objections: Objections, describer: Describer
) -> Iterator[Suggestion]:
    """Yield one line of fixes, with its witness unless the rest of the table objects.

    Where it objects to only a minority of the cells, such as a total among values in the wrong
    unit, those cells get a line of their own, and the others are judged without them.
    """
    findings = sorted(changes, key=lambda finding: -finding.evidence)
    fix = changes[findings[0]].fix
    key, words = key_of(describer.case.rows.columns[fix.column].label, fix.key), fix.words
    support = find_witness(list(changes.values()), describer)
    if support is not None and not support.is_sure:
        fixes = [changes[finding].fix for finding in findings]
        is_objected = objections.against([finding.row for finding in findings], fixes)
        if 2 * is_objected.sum() >= len(findings):
            support = None
        elif is_objected.any():
            yield Suggestion(
                key + _IN_DOUBT,
                f"{words}, in cells that may be right as they are",
                list(compress(findings, is_objected)),
                None,
            )
            findings = list(compress(findings, ~is_objected))
            support = find_witness([changes[finding] for finding in findings], describer)
    yield Suggestion(key, words, findings, support)


def _needs_no_trial(finding: Finding, value: float | str) -> bool:
    """Return whether the fix only blanks the cell, tidies its text, or parses unreadable text."""
    if isinstance(value, str) or math.isnan(value) or finding.unread is not None:
        return True
    return finding.cell.is_level and is_retyped(finding.cell.name, finding.cell.at(value).name)


class _Trial:
    """Runs the checks again on some rows with all of their fixes applied, to see which fixes help.

    `cells` holds the rows as they are, and `by_row` their findings. Arrays of evidence have the
    shape (checked columns, rows), and a slot is a position along their first axis.
    """

    def __init__(
        self, case: Case, checklist: Checklist, cells: Cells, by_row: Sequence[Sequence[Finding]]
    ) -> None:
        """Apply the fixes, and compute each cell's evidence afterwards."""
        self._case, self._checklist, self._before, self._by_row = case, checklist, cells, by_row
        self._after = cells.changed(self._new_values())
        self._evidence = checklist.by_cell(checklist.evidence(self._after))
        self._is_still_suspect = self._evidence.max(axis=0) > CLEAR_AMONG_ALL
        alone = checklist.uncapped_evidence(cells, checklist.is_univariate)
        self._is_outlier_alone = checklist.by_cell(alone) > CLEAR_IF_FLAGGED
        self._slots = {j: slot for slot, j in enumerate(checklist.targets.tolist())}
        self._predictions = cache(self._predict)

    def _fixes(self) -> Iterator[tuple[int, Finding, Fix]]:
        """Yield each finding that has a fix, after the position of its row in the trial."""
        for i, findings in enumerate(self._by_row):
            yield from ((i, finding, finding.fix) for finding in findings if finding.fix)

    def _new_values(self) -> dict[int, np.ndarray]:
        """Return each changed column with its fixes applied, on the scale that the checks see.

        A cell that a fix makes missing is masked with infinity, so that the checks ignore it
        instead of reporting a missing value. New text is left out, since it has no category code.
        """
        values, cells = defaultdict[int, dict[int, float]](dict), self._before
        for i, _, fix in self._fixes():
            for j, value in fix.values.items():
                if not isinstance(value, str):
                    values[j][i] = math.inf if math.isnan(value) else value
        changed = {j: cells.values(j).copy() for j in values}
        for j, own in values.items():
            changed[j][[*own]] = [*own.values()] - self._case.offset(j, cells.positions[[*own]])
        return changed

    def changes(self) -> Iterator[tuple[Finding, Change]]:
        """Yield each finding whose fix helps, with what the witnesses need to know about it."""
        for i, finding, fix in self._fixes():
            j, slots = finding.columns[0], [self._slots[k] for k in fix.values if k in self._slots]
            if self._helps(i, finding, fix, slots):
                is_outlier = all(self._is_outlier_alone[slot, i] for slot in slots)
                new, prediction = fix.values[j], self._predictions(j)[i]
                yield (
                    finding,
                    Change(fix, finding.cell, new, prediction, is_outlier, finding.error_type),
                )

    def _helps(self, i: int, finding: Finding, fix: Fix, slots: list[int]) -> bool:
        """Return whether a fix makes its cell ordinary, and leaves no other cell suspect.

        A corrected spelling only has to stop being suspect, since the right level may itself be
        rare.
        """
        value, own = fix.values[finding.columns[0]], max(self._evidence.item(s, i) for s in slots)
        if _needs_no_trial(finding, value):
            return True
        if finding.cell.is_level and fix.undoes_entry_error:
            return own <= CLEAR_AMONG_ALL
        # If a wrong cell of the row has no fix, that cell may be why others are still suspect.
        fixes_all = all(each.fix for each in self._by_row[i])
        return own <= CLEAR_IF_FLAGGED and not (fixes_all and self._is_still_suspect[i])

    def _predict(self, j: int) -> list[Prediction]:
        """Return each row's prediction of column `j` by the check with the narrowest range."""
        found = [Prediction()] * len(self._after)
        offset = self._case.offset(j, self._after.positions)
        for check in self._checklist.checks:
            if check.target == j and (usual := self._usual_range(check)) is not None:
                for i, (estimate, low, high) in enumerate((usual + offset).T.tolist()):
                    if high - low < found[i].high - found[i].low:
                        found[i] = Prediction(estimate, low, high, check.given)
        return found

    def _usual_range(self, check: Check) -> np.ndarray | None:
        """Return a check's estimate, low and high for each row, or None if it makes no prediction.

        A check of the column alone is no independent evidence, unless it works within a context.
        """
        before, j = self._before, check.target
        if not (check.given or before.codebook.is_within):
            return None
        if not (check.is_exact and check.given and before.rows.columns[j].is_category):
            return check.usual(self._after)
        # Where a law between categories is broken, it predicts the level that it requires.
        level = np.where(check.cell_scores(before).score > 0, check.repair(before)[j], np.nan)
        return np.array([level, level, level])
