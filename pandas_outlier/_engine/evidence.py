"""From a check's misfit to evidence. Nothing else makes evidence, and nothing changes it.

For an estimate, evidence is minus the natural log of a bound on the chance that an ordinary row
has as much: the check's surprise, less an allowance for all the other checks that the row goes
through. A broken law has no such chance, since no ordinary row breaks it. Its evidence is clear,
and only ranks it among other findings. Users see evidence to base 10.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from pandas_outlier._engine.case import Case
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.populations import Population
from pandas_outlier._engine.protocol import DECIMALS, NOTABLE, CellScores, Check, RowCheck

# What counts as clear where a row was flagged beforehand, and where every row is tried.
CLEAR_IF_FLAGGED, CLEAR_AMONG_ALL = -math.log(0.02), -math.log(0.001)
# Unless one row in ten has as little, a single cell is a better hint than a whole row.
WORTH_A_HINT = math.log(10)
# Each kind of check may use a third of the false alarms. There are more kinds than three, but they
# err on the same rows, and stay well within their bounds.
_KINDS = 3
# A breach of a law stays clear after any allowance. A cell that obeys one lies below all that an
# estimate can say, so that the law words no weak reason.
_BROKEN, _OBEYED = 12.0, -20.0
# A number that lies more spreads than this from an estimate was not foretold by it.
_FORETOLD = 4
# For `look_for="rows"`, the detectors know best, and have this share of the say.
_BY_DETECTORS = 0.75
# Beyond this, a chance is too small to need its levelling off at 1.
_CERTAIN = 30


@dataclass(frozen=True, eq=False)
class Checklist:
    """Checks that are asked as one, sorted by their target. Arrays are (checks, rows)."""

    checks: Sequence[Check]
    populations: Mapping[int, Sequence[Population]] = field(default_factory=dict)  # By slot.
    row_checks: Sequence[RowCheck] = ()
    # An error is a cell that does not fit its row. Otherwise, being far out is reason enough.
    seeks_errors: bool = True

    @cached_property
    def owners(self) -> np.ndarray:
        """The target of each check."""
        return np.array([check.target for check in self.checks])

    @cached_property
    def targets(self) -> np.ndarray:
        return np.unique(self.owners)

    @cached_property
    def is_exact(self) -> np.ndarray:
        return np.array([check.is_exact for check in self.checks])

    @cached_property
    def is_alone(self) -> np.ndarray:
        """Which checks rest on no other column."""
        return np.array([not check.given for check in self.checks])

    @cached_property
    def log_corrections(self) -> np.ndarray:
        return _log_corrections(self.checks)

    @cached_property
    def _spans(self) -> list[slice]:
        edges = [*np.searchsorted(self.owners, self.targets).tolist(), len(self.checks)]
        return list(map(slice, edges, edges[1:]))

    def for_case(self, case: Case) -> "Checklist":
        return replace(self, checks=[check.for_case(case) for check in self.checks])

    def by_cell(self, by_check: np.ndarray) -> np.ndarray:
        """The highest of each target, as (targets, rows)."""
        return np.array([by_check[span].max(axis=0) for span in self._spans])

    def evidence(self, cells: Cells) -> np.ndarray:
        evidence = np.empty((len(self.checks), len(cells)))
        for span in self._spans:
            misfits = [self._excused(slot, cells) for slot in range(span.start, span.stop)]
            evidence[span] = [cell_scores.size for cell_scores in misfits]
            if self.seeks_errors:
                _defer_to_the_closest(evidence[span], misfits)
        evidence -= self.log_corrections
        return evidence.round(DECIMALS, out=evidence)

    def one_by_one(self, cells: Cells, asked: np.ndarray) -> np.ndarray:
        """The evidence of the masked checks, whatever the others say. Those get minus infinity."""
        surprises = np.full((len(self.checks), len(cells)), -np.inf)
        for slot in np.flatnonzero(asked).tolist():
            surprises[slot] = self._excused(slot, cells).size
        return (surprises - self.log_corrections).round(DECIMALS)

    def of_rows(self, cells: Cells) -> np.ndarray:
        """The evidence of the row checks."""
        neg_log_p = np.array([check.judge(cells) for check in self.row_checks])
        log_corrections = _log_corrections(self.row_checks, _KINDS)
        return (neg_log_p.reshape(-1, len(cells)) - log_corrections).round(DECIMALS)

    def strongest(self, cells: Cells) -> np.ndarray:
        return self.evidence(cells).max(axis=0)

    def strongest_of_rows(self, cells: Cells) -> np.ndarray:
        return self.of_rows(cells).max(axis=0)

    def _excused(self, slot: int, cells: Cells) -> CellScores:
        """Among a population that surprises a check, only what goes beyond that counts."""
        check = self.checks[slot]
        cell_scores = neg_log_p_of(check, cells)
        if slot not in self.populations or not (self.seeks_errors or check.knows_the_fault):
            return cell_scores
        neg_log_p, far = cell_scores.size.copy(), np.flatnonzero(cell_scores.size > NOTABLE)
        for population in self.populations[slot] if len(far) else ():
            rows = far[population.holds(cells, far)]
            beyond = (cell_scores.size[rows] - population.neg_log_p).clip(NOTABLE)
            neg_log_p[rows] = np.minimum(neg_log_p[rows], beyond)
        width = np.where(neg_log_p < cell_scores.size, np.nan, cell_scores.width)
        return CellScores(neg_log_p, width, cell_scores.deviation)


def neg_log_p_of(check: Check, cells: Cells) -> CellScores:
    """Its misfit, where a breach of a law counts the more the fewer rows break that law."""
    cell_scores = check.cell_scores(cells)
    if not check.is_exact:
        return cell_scores
    broken = _BROKEN + max(0, math.log(check.odds)) / 2
    return CellScores(
        np.where(cell_scores.size, broken + cell_scores.size, _OBEYED), cell_scores.width
    )


def _log_corrections(checks: Sequence[Check | RowCheck], least_kinds: int = 1) -> np.ndarray:
    """As a column. Checks of one kind on one cell err together, so they are one try at most."""
    by_cell = defaultdict[tuple[type, int], float](float)
    for slot, check in enumerate(checks):
        by_cell[type(check), getattr(check, "target", slot)] += check.weight
    tries = defaultdict[type, float](float)
    for (kind, _), weight in by_cell.items():
        tries[kind] += min(1, weight)
    kinds = np.clip(sum(min(1, own) for own in tries.values()), least_kinds, _KINDS)
    return np.log([kinds * max(1, tries[type(check)]) for check in checks]).reshape(-1, 1)


def _defer_to_the_closest(neg_log_p: np.ndarray, misfits: Sequence[CellScores]) -> None:
    """A rare value is in order if a check that foretold it twice as closely is not surprised."""
    rows = np.flatnonzero(neg_log_p.max(axis=0) > NOTABLE)
    if not len(rows):
        return
    widths, misses = np.full((2, len(misfits), len(rows)), np.nan)
    for slot, (_, width, deviation) in enumerate(misfits):
        if isinstance(width, np.ndarray):
            widths[slot] = misses[slot] = width[rows]
        if isinstance(deviation, np.ndarray):
            misses[slot] *= np.fmax(np.abs(deviation[rows]) / _FORETOLD, 1)
    closest, own = np.where(np.isnan(misses), np.inf, misses).argmin(axis=0), neg_log_p[:, rows]
    at = closest, np.arange(len(rows))
    most = 2 + np.square(own[at].clip(0) / 2)
    neg_log_p[:, rows] = np.where(widths > 2 * misses[at], np.minimum(own, most), own)


def is_shown(finding: Finding) -> bool:
    """Whether a reader sees from its figures that the cell is odd. If not, it is no alarm."""
    if finding.error_type or finding.breaks_a_law or finding.makes_its_point:
        return True
    return finding.comparison is not None and finding.comparison.form not in ("rank", "no peers")


def of_far_rows(detectors: np.ndarray, checks: np.ndarray) -> np.ndarray:
    return _BY_DETECTORS * detectors + (1 - _BY_DETECTORS) * checks


def to_base_10(evidence: np.ndarray) -> np.ndarray:
    """Among many tries some surprise is certain, so that the chance levels off at 1."""
    chance = -np.expm1(-np.exp(-evidence.clip(-_CERTAIN, _CERTAIN)))
    return np.where(evidence < _CERTAIN, -np.log10(chance), evidence * math.log10(math.e)) + 0.0
