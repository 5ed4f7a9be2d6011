"""The base class of the checks that a cell either obeys or violates: formats and laws."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.error_types import Cause
from pandas_outlier._engine.findings.comparison import Cell
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding, Kind
from pandas_outlier._engine.protocol import CellScores, Check, Law
from pandas_outlier._table.digits import rounded

# With fewer rows than this, a law could hold by coincidence.
LEAST_ROWS = 50


@dataclass(frozen=True, eq=False, kw_only=True)
class ExactCheck(Check):
    """A rule that nearly all reference rows obey. A subclass supplies `violations` and `words`.

    A violation has no p-value. Its evidence is always clear, and grows with the rule's `odds`.
    """

    is_exact = True
    kind: ClassVar[Kind] = "relation"
    cause: ClassVar[Cause] = "law"
    weight: float = 0.0  # It has no share in the false alarms.
    n_judged: int  # The reference rows that the rule applies to.
    n_violations: int  # Those of them that violate it.

    @abstractmethod
    def violations(self, cells: Cells) -> np.ndarray:
        """Return 0 for each row that obeys the check, and otherwise 1, or more for a large miss."""

    @abstractmethod
    def words(self, cells: Cells, i: int, describer: Describer) -> dict[str, Any]:
        """Return the fields of the `Finding` that are particular to this check, for row `i`.

        Its templates may also say how many rows are `obeying` it, of those `n_judged`.
        """

    @property
    def odds(self) -> float:
        return (self.n_judged - self.n_violations + 1) / (self.n_violations + 1)

    def judge(self, cells: Cells) -> CellScores:
        return CellScores(self.violations(cells))

    def describe(self, cells: Cells, i: int, describer: Describer) -> Finding:
        """Return the finding of a violation, or else compare the cell with its whole column."""
        if not self.cell_scores(cells).score[i] > 0:
            return describer.by_level(cells, i, self.target, ())
        row = int(cells.positions[i])
        own = self.words(cells, i, describer)
        parts = {"obeying": self.n_judged - self.n_violations, "judged": self.n_judged}
        shared: dict[str, Any] = {
            "kind": self.kind,
            "cause": self.cause,
            "columns": (self.target, *(j for j in self.given if j >= 0)),
            "alike": max(0, self.n_violations - int(cells.is_training[i])),
        }
        fields = shared | own | {"parts": parts | own.get("parts", {})}
        return Finding(row=row, cell=describer.cell(self.target, row), breaks_a_law=True, **fields)

    def stated(self, statement: str, unit: str = "rows") -> Law:
        """Return the statement as a law, with the number of reference rows that obey it."""
        return Law(
            statement, f"in {self.n_judged - self.n_violations:,} of {self.n_judged:,} {unit}"
        )


def with_distinct_decimals(cell: Cell, other: float) -> tuple[Cell, Cell]:
    """Return a cell and another value of its column, with enough decimals to look different."""
    decimals = cell.decimals
    while cell.value != other and rounded(cell.value, decimals) == rounded(other, decimals):
        decimals += 1
    cell = replace(cell, decimals=decimals)
    return cell, cell.at(other)
