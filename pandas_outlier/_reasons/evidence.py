"""From surprise to evidence. Nothing else makes it, and nothing changes it.

Evidence is minus the natural log of a bound on the chance that an ordinary row has as much: a
check's surprise, less an allowance for all the other checks that the row goes through. Users see
it to base 10.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.populations import Population
from pandas_outlier._reasons.protocol import Check, RowCheck, Verdict

# What counts as clear where a row was flagged beforehand, and where every row is tried.
CLEAR_IF_FLAGGED, CLEAR_AMONG_ALL = -math.log(0.02), -math.log(0.001)
# Each kind of check may use a third of the false alarms. There are more kinds than three, but they
# err on the same rows, and stay well within their bounds.
_KINDS = 3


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
        return np.array([check.target for check in self.checks])

    @cached_property
    def targets(self) -> np.ndarray:
        return np.unique(self.owners)

    @cached_property
    def allowances(self) -> np.ndarray:
        return _allowances(self.checks)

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
            verdicts = [self._verdict(slot, cells) for slot in range(span.start, span.stop)]
            evidence[span] = [verdict.surprise for verdict in verdicts]
            if self.seeks_errors and len(verdicts) > 1:
                _let_the_closest_vouch(evidence[span], verdicts)
        evidence -= self.allowances
        # Rounding settles ties alike in any units and any row order.
        return evidence.round(6, out=evidence)

    def unvouched(self, cells: Cells) -> np.ndarray:
        """The evidence of each check, whatever the others say."""
        surprises = [self._verdict(slot, cells).surprise for slot in range(len(self.checks))]
        return (surprises - self.allowances).round(6)

    def of_rows(self, cells: Cells) -> np.ndarray:
        """The evidence of the row checks."""
        surprise = np.array([check.judge(cells) for check in self.row_checks])
        return (surprise.reshape(-1, len(cells)) - _allowances(self.row_checks, _KINDS)).round(6)

    def strongest(self, cells: Cells) -> np.ndarray:
        return self.evidence(cells).max(axis=0)

    def strongest_of_rows(self, cells: Cells) -> np.ndarray:
        return self.of_rows(cells).max(axis=0)

    def _verdict(self, slot: int, cells: Cells) -> Verdict:
        """Among a population that surprises a check, only what goes beyond that counts."""
        check = self.checks[slot]
        verdict = cells.once(check, lambda: check.judge(cells))
        if slot not in self.populations or not (self.seeks_errors or check.slip):
            return verdict
        surprise, far = verdict.surprise.copy(), np.flatnonzero(verdict.surprise > 3)
        for population in self.populations[slot] if len(far) else ():
            rows = far[population.holds(cells, far)]
            surprise[rows] = np.minimum(
                surprise[rows], (verdict.surprise[rows] - population.surprise).clip(3)
            )
        width = verdict.width + np.where(surprise < verdict.surprise, np.nan, 0)
        return Verdict(surprise, width, verdict.deviation)


def _allowances(checks: Sequence[Check | RowCheck], least_kinds: int = 1) -> np.ndarray:
    """As a column. Checks of one kind on one cell err together, so they are one try at most."""
    by_cell = defaultdict[tuple[type, int], float](float)
    for slot, check in enumerate(checks):
        by_cell[type(check), getattr(check, "target", slot)] += check.weight
    tries = defaultdict[type, float](float)
    for (kind, _), weight in by_cell.items():
        tries[kind] += min(1, weight)
    kinds = np.clip(sum(min(1, own) for own in tries.values()), least_kinds, _KINDS)
    return np.log([kinds * max(1, tries[type(check)]) for check in checks]).reshape(-1, 1)


def _let_the_closest_vouch(surprise: np.ndarray, verdicts: Sequence[Verdict]) -> None:
    """A rare value is in order if a check that foretold it twice as closely is not surprised."""
    rows = np.flatnonzero(surprise.max(axis=0) > 3)
    widths, misses = np.full((2, len(verdicts), len(rows)), np.nan)
    for slot, (_, width, deviation) in enumerate(verdicts):
        if isinstance(width, np.ndarray):
            widths[slot] = misses[slot] = width[rows]
        if isinstance(deviation, np.ndarray):
            misses[slot] *= np.fmax(np.abs(deviation[rows]) / 4, 1)
    closest, own = np.where(np.isnan(misses), np.inf, misses).argmin(axis=0), surprise[:, rows]
    at = closest, np.arange(len(rows))
    most = 2 + np.square(own[at].clip(0)) / 4
    surprise[:, rows] = np.where(widths > 2 * misses[at], np.minimum(own, most), own)


def of_far_rows(detectors: np.ndarray, checks: np.ndarray) -> np.ndarray:
    """For `look_for="rows"`, where the detectors know best."""
    return 0.75 * detectors + 0.25 * checks


def to_base_10(evidence: np.ndarray) -> np.ndarray:
    """Among many tries some surprise is certain, so that the chance levels off at 1."""
    chance = -np.expm1(-np.exp(-evidence.clip(-30, 30)))
    return np.where(evidence < 30, -np.log10(chance), evidence / math.log(10)) + 0.0
