"""What the checks share that a cell either obeys or breaks: those of text, and the laws."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.reason import Account
from pandas_outlier._reasons.protocol import Check, Misfit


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

    @property
    def odds(self) -> float:
        return (self.judged - self.broken + 1) / (self.broken + 1)

    def judge(self, cells: Cells) -> Misfit:
        return Misfit(self.breaches(cells))

    def repair(self, cells: Cells) -> dict[int, np.ndarray]:
        """Unless it knows better, a number becomes unknown and a text stays."""
        if cells.rows.columns[self.target].is_category:
            return {self.target: cells.values(self.target)}
        return {self.target: np.full(len(cells), np.inf)}

    def describe(self, cells: Cells, i: int, describer: Describer) -> Account:
        if self.misfit(cells).size[i] > 0:
            return self.account(cells, i, describer)
        return describer.by_level(cells, i, self.target, (), False)

    def counts(self) -> dict[str, int]:
        return {"obeying": self.judged - self.broken, "judged": self.judged}

    def others(self, cells: Cells, i: int) -> int:
        return max(0, self.broken - int(cells.is_own[i]))
