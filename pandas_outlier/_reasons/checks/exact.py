"""What the checks share that a cell either obeys or breaks: those of text, and the laws."""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.reason import Account
from pandas_outlier._reasons.protocol import Check, Verdict

# A law is only believed far beyond chance, and ordinary rows do not break it. So a breach is
# clear however many rows share it, and this surprise only ranks it among other findings.
_BREACH = 12.0
# Below any surprise that another check can have, so that it words no weak reason.
OBEYED = -20.0


@dataclass(frozen=True, eq=False, kw_only=True)
class ExactCheck(Check):
    is_exact = True
    weight: float = 0.0  # It has no share in the false alarms.
    judged: int  # Reference rows that it has a say on, and those of them that break it.
    broken: int

    @abstractmethod
    def breaches(self, cells: Cells) -> np.ndarray:
        """Above 0 where it is broken: 1, or more where the miss is large."""

    @abstractmethod
    def account(self, cells: Cells, i: int, describer: Describer) -> Account:
        """Of a row that breaks it."""

    def judge(self, cells: Cells) -> Verdict:
        sizes, odds = self.breaches(cells), (self.judged - self.broken + 1) / (self.broken + 1)
        return Verdict(np.where(sizes > 0, _BREACH + max(0, math.log(odds)) / 2 + sizes, OBEYED))

    def repair(self, cells: Cells) -> dict[int, np.ndarray]:
        """Unless it knows better, a number becomes unknown and a text stays."""
        if cells.rows.columns[self.target].is_category:
            return {self.target: cells.values(self.target)}
        return {self.target: np.full(len(cells), np.inf)}

    def describe(self, cells: Cells, i: int, describer: Describer) -> Account:
        if cells.once(self, lambda: self.judge(cells)).surprise[i] > 0:
            return self.account(cells, i, describer)
        return describer.by_level(cells, i, self.target, (), False)

    def counts(self) -> dict[str, int]:
        return {"obeying": self.judged - self.broken, "judged": self.judged}

    def others(self, cells: Cells, i: int) -> int:
        return max(0, self.broken - int(cells.is_own[i]))
