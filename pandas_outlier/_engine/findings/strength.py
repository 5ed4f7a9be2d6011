"""The `strength` of `explain`'s released table."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._engine.case import Case
from pandas_outlier._engine.findings.among_peers import TAIL
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.rows.hidden.isolation import Isolation
from pandas_outlier._geometry.space import Columns

# A strength stops at these, long before it could overflow.
_STRONGEST, _MOST_EVIDENCE = 1e100, 20


def strengths(case: Case, findings: Sequence[Finding], seed: int, run: Run) -> np.ndarray:
    """How many times more isolated each row is than 95% of the reference rows, or rarer.

    Where copies or neighbors hide the row, how many times farther off it is than is usual.
    """
    found = np.array([_rarity(case, finding) for finding in findings], dtype=float)
    by_subspace: dict[Columns, list[int]] = {}
    for slot in np.flatnonzero(np.isnan(found)).tolist():
        by_subspace.setdefault(tuple(sorted(findings[slot].columns)), []).append(slot)
    if by_subspace:
        rows, asked = replace(case.rows, context=()), np.array([each.row for each in findings])
        isolation = Isolation(rows, case.reference, asked, case.counted, seed, run)
        run.stage("Measuring strength", len(by_subspace))
        for subspace, slots in by_subspace.items():
            found[slots] = isolation.judge(subspace, run, True, np.array(slots)).strength
            run.advance()
    for slot, finding in enumerate(findings):
        if finding.is_clear and found[slot] <= 1:
            found[slot] = _times_the_usual(finding)
    return found


def _rarity(case: Case, finding: Finding) -> float:
    """For one level, against the size that 95% of the rows reach. NaN if isolation tells more."""
    if not finding.is_clear or max(finding.columns) >= len(case.rows.features):
        return 1.0
    if len(finding.columns) > 1:
        return math.nan
    if finding.breaks_a_law:
        return 1.0
    if finding.comparison is None or not finding.cell.is_level:
        return math.nan
    column = case.rows.features[finding.columns[0]].take(case.reference)
    sizes = np.sort(np.bincount(column.values if column.is_category else column.missing))
    usual = sizes[np.searchsorted(np.cumsum(sizes), len(column.values) / TAIL)]
    return float(usual) / (finding.comparison.as_far + 1)


def _times_the_usual(finding: Finding) -> float:
    off = finding.cell.value / 2 - finding.expected / 2
    usual = abs(finding.usual[1 if off > 0 else 0] / 2 - finding.expected / 2)
    if 0 < usual < abs(off) < usual * _STRONGEST:
        return abs(off) / usual
    # With no range to measure by, it is how many times rarer the row is than one in twenty.
    return math.exp(min(finding.evidence, _MOST_EVIDENCE)) / TAIL
