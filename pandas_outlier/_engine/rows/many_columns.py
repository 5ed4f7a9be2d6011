"""Detect rows that are moderately extreme in many columns at once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.findings.comparison import Count, Statement
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.protocol import DECIMALS, Check, RowCheck
from pandas_outlier._engine.tail_model import damped, neg_log_p_by_rank

# A cell is named in the reason from this -log p, which a tenth of all cells reach.
_NAMED = 2.3
# A row needs this many such cells to count as unusual in many columns.
_LEAST_NAMED = 3
# A cell adds to the total from this -log p, which a fifth of all cells reach.
_COUNTS = 1.6
# Its score is capped here, so that one extreme cell does not pass for many.
_CAP = 7


class ManyColumnsCheck(RowCheck):
    """Combine the p-values of a row's cells by a truncated form of Fisher's method.

    Each cell's `-log p` is clipped before the sum. Since columns are dependent, the sum is compared
    with those of the reference rows, not with a chi-square distribution.
    """

    def __init__(self, checks: Sequence[Check], reference: Cells) -> None:
        """Keep each column's univariate checks, and the totals that reference rows reach."""
        self._checks = defaultdict[int, list[Check]](list)
        for check in checks:
            if not (check.given or check.error_type or check.is_exact):
                self._checks[check.target].append(check)
        self._ordinary = _total(self._by_cell(reference))

    def _by_cell(self, cells: Cells) -> np.ndarray:
        """Return each cell's highest `-log p` among its checks, shape `(n_columns, n_rows)`."""
        by_check = ([check.neg_log_p(cells) for check in own] for own in self._checks.values())
        return cells.cached(self, lambda: np.round([np.max(s, axis=0) for s in by_check], DECIMALS))

    def judge(self, cells: Cells) -> np.ndarray:
        """Return `-log p` of each row's total, or `-inf` unless three of its cells are unusual."""
        by_cell = self._by_cell(cells)
        neg_log_p = neg_log_p_by_rank(_total(by_cell), self._ordinary, least_mean_excess=1.0)
        is_many = np.count_nonzero(by_cell > _NAMED, axis=0) >= _LEAST_NAMED
        return np.where(is_many, damped(neg_log_p), -np.inf)

    def describe(
        self, cells: Cells, i: int, describer: Describer, earlier: Sequence[Finding]
    ) -> tuple[Finding, Finding | None]:
        """Return a finding that lists row i's unusual cells, and the finding that it covers.

        Cells that a finding in `earlier` already blames are not listed. If too few others remain,
        the first of those findings stands for the row, and is returned as both.
        """
        own = self._by_cell(cells)[:, i]
        far = np.array([*self._checks])[np.argsort(-own, kind="stable")[: np.sum(own > _NAMED)]]
        blamed = {finding.columns[0] for finding in earlier}
        rest = [j for j in far.tolist() if j not in blamed]
        if earlier and (len(rest) < _LEAST_NAMED or len(far) <= _LEAST_NAMED + 1):
            return earlier[0], earlier[0]
        check = max(self._checks[rest[0]], key=lambda each: each.neg_log_p(cells)[i])
        found = check.describe(cells, i, describer)
        others = [describer.cell(j, found.row) for j in rest[1:]]
        named = tuple(Statement(cell) for cell in others[:_LEAST_NAMED])
        such_as = ", such as" if others[_LEAST_NAMED:] else ""
        notes = f" The row is also unusual in {{more}}{such_as}: {{named}}."
        parts = {**found.parts, "more": Count(len(others), "more column"), "named": named}
        return replace(found, kind="many", columns=tuple(rest), notes=notes, parts=parts), None


def _total(by_cell: np.ndarray) -> np.ndarray:
    """Return each row's sum of its cells' `-log p` above a threshold, with each cell capped."""
    return (by_cell.clip(_COUNTS, _CAP) - _COUNTS).sum(axis=0).round(DECIMALS)
