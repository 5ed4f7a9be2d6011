"""The `strength` of `explain`'s released table."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.facts.comparison import Breach, Comparison
from pandas_outlier._reasons.facts.reason import Reason
from pandas_outlier._reasons.rows.hidden.isolation import Isolation
from pandas_outlier._run import Run


def strengths(case: Case, reasons: Sequence[Reason], seed: int, run: Run) -> np.ndarray:
    """How many times more isolated each row is than 95% of the reference rows, or rarer.

    Where copies or neighbors hide the row, how many times farther off it is than is usual.
    """
    found = np.ones(len(reasons))
    by_subspace: dict[Columns, list[int]] = {}
    for slot, reason in enumerate(reasons):
        facts = reason.facts
        if not reason.is_clear or max(reason.columns) >= len(case.rows.features):
            continue
        if isinstance(facts, Breach) and len(reason.columns) == 1:
            continue
        if isinstance(facts, Comparison) and facts.target.is_level and len(reason.columns) == 1:
            found[slot] = _ordinary_rows(case, reason.columns[0]) / (facts.count + 1)
        else:
            by_subspace.setdefault(tuple(sorted(reason.columns)), []).append(slot)
    if by_subspace:
        rows, asked = replace(case.rows, context=()), np.array([reason.row for reason in reasons])
        isolation = Isolation(rows, case.reference, asked, case.counted, seed, run)
        run.stage("Measuring strength", len(by_subspace))
        for subspace, slots in by_subspace.items():
            found[slots] = isolation.judge(subspace, run, True, np.array(slots)).strength
            run.advance()
    for slot, reason in enumerate(reasons):
        if reason.is_clear and found[slot] <= 1:
            found[slot] = _times_the_usual(reason)
    return found


def _ordinary_rows(case: Case, j: int) -> int:
    """The size of level that 95% of the reference rows reach. A number is missing or is not."""
    column = case.rows.features[j].take(case.reference)
    ordered = np.sort(np.bincount(column.values if column.is_category else column.missing))
    return int(ordered[np.searchsorted(np.cumsum(ordered), 0.05 * len(column.values))])


def _times_the_usual(reason: Reason) -> float:
    facts = reason.facts
    off = facts.target.value / 2 - facts.center / 2
    usual = abs(facts.usual_range[off > 0] / 2 - facts.center / 2)
    if usual > 0 and usual < abs(off) < usual * 1e100:
        return abs(off) / usual
    # With no range to measure by, it is how many times rarer the row is than one in twenty.
    return math.exp(min(reason.evidence, 20)) / 20
