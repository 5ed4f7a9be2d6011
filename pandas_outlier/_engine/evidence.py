"""Turn the scores of the checks into evidence on one scale.

A statistical check scores a cell by `-log p`, where p is the probability that an ordinary row is as
far off. Its evidence is that score minus the log of a Bonferroni correction, so `exp(-evidence)`
roughly bounds the probability that any check of an ordinary row gives as much. A law is an exact
rule and has no such probability. Its violation gets a conventional score that is always
significant, and only serves to rank findings. Logs are natural until `to_base_10` converts them for
users.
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
from pandas_outlier._engine.protocol import DECIMALS, NOTABLE, CellScores, Check, RowCheck
from pandas_outlier._engine.subgroups import Subgroup

# A reason for a row that was flagged beforehand is clear (significant) at the 2% level.
CLEAR_IF_FLAGGED = -math.log(0.02)
# Where every row is tested, the level is 0.1%, so that clean tables give next to nothing.
CLEAR_AMONG_ALL = -math.log(0.001)
# Below the 10% level, a finding about a whole row is a worse hint than one about a single cell.
LEAST_ROW_EVIDENCE = math.log(10)
# The correction counts at most this many families of checks. There are more, but they raise their
# false alarms on the same rows.
_MOST_FAMILIES = 3
# A number counts as predicted by a check if it is within this many spreads of the estimate.
_PREDICTED_WITHIN = 4
# Beyond this evidence, `1 - exp(-p)` equals p to the precision of a float.
_LARGE_EVIDENCE = 30


@dataclass(frozen=True, eq=False)
class Checklist:
    """Score rows by a list of fitted checks, and convert the scores to evidence.

    The checks are sorted by target column. A check's position in the list is called its slot, and
    arrays have the shape `(n_checks, n_rows)` unless a method says otherwise.
    """

    checks: Sequence[Check]
    subgroups: Mapping[int, Sequence[Subgroup]] = field(default_factory=dict)  # By slot.
    row_checks: Sequence[RowCheck] = ()
    # If true, a rare value is excused where the rest of its row accounts for it.
    seeks_errors: bool = True

    @cached_property
    def target_of(self) -> np.ndarray:
        """Return the target column of each check."""
        return np.array([check.target for check in self.checks])

    @cached_property
    def targets(self) -> np.ndarray:
        """Return the columns that have checks, in order."""
        return np.unique(self.target_of)

    @cached_property
    def is_exact(self) -> np.ndarray:
        return np.array([check.is_exact for check in self.checks])

    @cached_property
    def is_univariate(self) -> np.ndarray:
        """Return a mask of the univariate checks, which use no column but their target."""
        return np.array([not check.given for check in self.checks])

    @cached_property
    def log_corrections(self) -> np.ndarray:
        """Return the log of a Bonferroni correction for each check, with shape `(n_checks, 1)`.

        The false alarm rate is split evenly among the families (classes) of checks, and then among
        a family's tests. The factor is `n_families * n_tests`, where a check counts by its
        `weight`. Unlike the textbook correction, it allows for dependence: one family's checks on
        one column are one test at most, and no more than three families are counted.
        """
        by_cell = defaultdict[tuple[type, int], float](float)
        for check in self.checks:
            by_cell[type(check), check.target] += check.weight
        n_tests = defaultdict[type, float](float)
        for (family, _), weight in by_cell.items():
            n_tests[family] += min(1, weight)
        n_families = np.clip(sum(min(1, own) for own in n_tests.values()), 1, _MOST_FAMILIES)
        return np.log([[n_families * max(1, n_tests[type(check)])] for check in self.checks])

    @cached_property
    def _spans(self) -> list[slice]:
        """Return the slice of the checks that belongs to each target."""
        edges = [*np.searchsorted(self.target_of, self.targets).tolist(), len(self.checks)]
        return list(map(slice, edges, edges[1:]))

    def for_case(self, case: Case) -> "Checklist":
        return replace(self, checks=[check.for_case(case) for check in self.checks])

    def by_cell(self, by_check: np.ndarray) -> np.ndarray:
        """Return the maximum over each target's checks, with shape `(n_targets, n_rows)`."""
        return np.array([by_check[span].max(axis=0) for span in self._spans])

    def evidence(self, cells: Cells) -> np.ndarray:
        """Return each check's evidence against each row.

        When errors are sought, a cell's scores are first capped by its most precise predictor.
        """
        evidence = np.empty((len(self.checks), len(cells)))
        for span in self._spans:
            scores = [
                self._scores_within_subgroups(slot, cells) for slot in range(span.start, span.stop)
            ]
            evidence[span] = [cell_scores.score for cell_scores in scores]
            if self.seeks_errors:
                _cap_by_best_predictor(evidence[span], scores)
        evidence -= self.log_corrections
        return evidence.round(DECIMALS, out=evidence)

    def uncapped_evidence(self, cells: Cells, asked: np.ndarray) -> np.ndarray:
        """Return the uncapped evidence of the checks in the mask `asked`, and `-inf` for others."""
        neg_log_p = np.full((len(self.checks), len(cells)), -np.inf)
        for slot in np.flatnonzero(asked).tolist():
            neg_log_p[slot] = self._scores_within_subgroups(slot, cells).score
        return (neg_log_p - self.log_corrections).round(DECIMALS)

    def of_rows(self, cells: Cells) -> np.ndarray:
        """Return the evidence of the row checks, with shape `(n_row_checks, n_rows)`.

        Each is a family of one test, beside the families of the checks of cells.
        """
        neg_log_p = np.array([check.judge(cells) for check in self.row_checks])
        return (neg_log_p - math.log(_MOST_FAMILIES)).round(DECIMALS)

    def strongest_of_rows(self, cells: Cells) -> np.ndarray:
        """Return each row's highest evidence among the checks of whole rows."""
        return self.of_rows(cells).max(axis=0)

    def strongest(self, cells: Cells) -> np.ndarray:
        """Return each row's highest evidence among the checks of cells."""
        return self.evidence(cells).max(axis=0)

    def _scores_within_subgroups(self, slot: int, cells: Cells) -> CellScores:
        """Return a check's `-log p`, discounted for rows in subgroups that it is wrong about.

        Such a row keeps only the part of its score beyond the subgroup's own level, but at least
        `NOTABLE`. Its width becomes NaN, so that this check does not overrule others there. When
        flagged rows are explained, only checks that name a cause are discounted, since belonging
        to the subgroup may be the very reason for the flag.
        """
        check = self.checks[slot]
        _, width, deviation = check.cell_scores(cells)
        neg_log_p = full = check.neg_log_p(cells)
        if self.seeks_errors or check.names_cause:
            for subgroup in self.subgroups.get(slot, ()):
                discounted = (full - subgroup.neg_log_p).clip(NOTABLE)
                is_lower = subgroup.holds(cells) & (discounted < neg_log_p)
                neg_log_p = np.where(is_lower, discounted, neg_log_p)
                width = np.where(is_lower, np.nan, width)
        return CellScores(neg_log_p, width, deviation)


def _cap_by_best_predictor(neg_log_p: np.ndarray, scores: Sequence[CellScores]) -> None:
    """Lower, in place, the scores of one column's checks that a far more precise one overrules.

    A high fare is rare in its column, but is no error if the distance predicts it. In each row, the
    best predictor is the check with the smallest width, after widening those that missed the value
    by more than four spreads. Checks that are over twice as wide are capped at `2 + (s / 2) ** 2`,
    where s is the best predictor's score. The cap is a heuristic that is low if that check finds
    the value ordinary, and soon rises out of the way if it does not.
    """
    rows = np.flatnonzero(neg_log_p.max(axis=0) > NOTABLE)
    widths, deviations = np.full((2, len(scores), len(rows)), np.nan)
    for slot, (_, width, deviation) in enumerate(scores):
        if isinstance(width, np.ndarray):
            widths[slot] = width[rows]
        if isinstance(deviation, np.ndarray):
            deviations[slot] = deviation[rows]
    uncertainties = widths * np.fmax(np.abs(deviations) / _PREDICTED_WITHIN, 1)
    best = np.fmin(uncertainties, np.inf).argmin(axis=0)
    cap = 2 + np.square(neg_log_p[best, rows].clip(0) / 2)
    is_overruled = widths > 2 * np.fmin.reduce(uncertainties)
    neg_log_p[:, rows] = neg_log_p[:, rows].clip(max=np.where(is_overruled, cap, np.inf))


def shows_the_anomaly(finding: Finding) -> bool:
    """Return whether a reader can see from the finding's own figures that the cell is unusual."""
    if finding.error_type or finding.breaks_a_law or finding.shows_outlier:
        return True
    return finding.comparison is not None and finding.comparison.form not in ("rank", "no peers")


def to_base_10(evidence: np.ndarray) -> np.ndarray:
    """Return evidence as `-log10` of a probability, which is never negative.

    A Bonferroni bound p can exceed 1. It is read as an expected number of false alarms, so the
    probability of at least one is `1 - exp(-p)` (the Poisson approximation).
    """
    chance = -np.expm1(-np.exp(-evidence.clip(-_LARGE_EVIDENCE, _LARGE_EVIDENCE)))
    return (
        np.where(evidence < _LARGE_EVIDENCE, -np.log10(chance), evidence * math.log10(math.e)) + 0.0
    )
