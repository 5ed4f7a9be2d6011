"""A row that is far out in many columns at once, though no one of them need be alarming."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.reason import Account
from pandas_outlier._reasons.policy.evidence import Checklist
from pandas_outlier._reasons.protocol import Check, RowCheck
from pandas_outlier._reasons.tails import surprise_by_rank, tempered

# A cell is named in the reason from this surprise, which a tenth of all cells reach.
_NAMED, _LEAST_NAMED = 2.3, 3


class ManyCheck(RowCheck):
    """The numbers are also added up alone, since rare levels are so common that they drown them."""

    def __init__(self, checks: Sequence[Check], reference: Cells) -> None:
        self._alone = Checklist(
            [c for c in checks if not (c.given or c.slip or c.is_exact)], seeks_errors=False
        )
        is_number = np.array([not reference.columns[j].is_category for j in self._alone.targets])
        self._sets = [np.ones(len(is_number), dtype=bool)]
        self._sets += [is_number] * bool(_LEAST_NAMED <= is_number.sum() < len(is_number))
        self._ordinary = [_total(self._by_cell(reference)[columns]) for columns in self._sets]

    def _by_cell(self, cells: Cells) -> np.ndarray:
        alone = self._alone
        return cells.once(self, lambda: alone.by_cell(alone.evidence(cells) + alone.allowances))

    def judge(self, cells: Cells) -> np.ndarray:
        by_cell = self._by_cell(cells)
        surprises = [
            surprise_by_rank(_total(by_cell[columns]), ordinary, least_decay=1.0)
            for columns, ordinary in zip(self._sets, self._ordinary, strict=True)
        ]
        is_many = np.count_nonzero(by_cell > _NAMED, axis=0) >= _LEAST_NAMED
        return np.where(is_many, tempered(np.max(surprises, axis=0)), -np.inf)

    def describe(
        self, cells: Cells, i: int, describer: Describer, said: Sequence[Account]
    ) -> tuple[Account, int | None]:
        """A cell that is a clear reason by itself stands for a few that are only odd together."""
        own, alone = self._by_cell(cells)[:, i], self._alone
        far = alone.targets[
            np.argsort(-own, kind="stable")[: np.count_nonzero(own > _NAMED)]
        ].tolist()
        rest = [j for j in far if all(account.columns[0] != j for account in said)]
        if said and (len(rest) < _LEAST_NAMED or len(far) <= _LEAST_NAMED + 1):
            return said[0], 0
        checks = [check for check in alone.checks if check.target == rest[0]]
        check = max(checks, key=lambda each: each.misfit(cells).size[i])
        others = tuple(describer.cell(j, cells.positions[i]) for j in rest[1:])
        account = check.describe(cells, i, describer)
        return replace(account, kind="many", columns=tuple(rest), also_far=others), None


def _total(by_cell: np.ndarray) -> np.ndarray:
    """A cell counts once it is among the oddest fifth, but one wild cell must not pass for many."""
    return (by_cell.clip(1.6, 7) - 1.6).sum(axis=0).round(6)
