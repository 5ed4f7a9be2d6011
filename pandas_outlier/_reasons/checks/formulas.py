"""A sum, a difference, a product or a ratio that nearly all rows obey."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.checks.exact import ExactCheck
from pandas_outlier._reasons.facts.comparison import Breach
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.reason import Account
from pandas_outlier._reasons.fitting.equations import Equation, find_equations
from pandas_outlier._reasons.protocol import Check, Training
from pandas_outlier._table.digits import rounded, usual_decimals


@dataclass(frozen=True, eq=False, kw_only=True)
class FormulaCheck(ExactCheck):
    """An equation has one for each column that it can be solved for."""

    equation: Equation
    decimals: int | None  # A count that would have to be 3.4 is not the wrong cell.

    def breaches(self, cells: Cells) -> np.ndarray:
        misses = cells.once(self.equation, lambda: self.equation.misses(cells))
        return np.where(misses > 1, 1 + np.log(misses.clip(max=1e6)) / 2, 0)

    def repair(self, cells: Cells) -> dict[int, np.ndarray]:
        solved = self.usual(cells)[0]
        solved = solved if self.decimals is None else solved.round(self.decimals)
        return {self.target: np.where(np.isfinite(solved), solved, np.inf)}

    def usual(self, cells: Cells) -> np.ndarray:
        solved = cells.once(("solved", self), lambda: self.equation.solved(cells, self.target))
        return solved + np.abs(solved) * np.array([[0], [-0.01], [0.01]])

    def replaces(self, other: Check) -> bool:
        return other.estimates and other.given[0] in self.given

    def account(self, cells: Cells, i: int, describer: Describer) -> Account:
        row, result = int(cells.positions[i]), next(iter(self.equation.powers))
        cell = describer.cell(self.target, row)
        value = self.usual(cells)[0, i]
        value += describer.case.way_back(self.target, row)
        # Solved for a part, a product loses what its result was rounded by.
        is_sure = np.isfinite(value) and (self.target == result or not self.equation.is_product)
        value = value if np.isfinite(value) else np.nan
        right = replace(cell, value=float(value), decimals=cell.decimals + (not is_sure))
        names = {f"c{j}": describer.cell(j, row).field for j in self.equation.powers}
        side = self._side(self.target)
        facts = Breach(
            target=cell,
            cause="law",
            words=f"{{name}} is {{value}}{{slip}}, but {side} is {{right}}; "
            "they agree in {obeying} of {judged} {rows}.",
            title=f"{{c{result}}} is not {self._side(result)}",
            parts={"right": right, **names, **self.counts()},
            alike=self.others(cells, i),
            right=rounded(value, cell.decimals) if is_sure else None,
            center=rounded(value, right.decimals),
        )
        return Account("relation", facts, (self.target, *self.given))

    def _side(self, j: int) -> str:
        """The other side of the equation, where column j stands alone."""
        equation, sign = self.equation, self.equation.powers[j]
        terms = [
            (f"{{c{k}}}" + "²" * (abs(p) == 2), p * sign < 0)
            for k, p in equation.powers.items()
            if k != j
        ]
        constant = f"{equation.constant if equation.is_product else abs(equation.constant):.10g}"
        if equation.is_product and equation.constant != 1:
            terms.insert(0 if sign > 0 else len(terms), (constant, sign > 0))
        elif not equation.is_product and equation.constant:
            terms.append((constant, sign * equation.constant > 0))
        more, less = (" * ", " / ") if equation.is_product else (" + ", " - ")
        first = more.join(term for term, is_added in terms if is_added) or str(
            int(equation.is_product)
        )
        return less.join([first, *(term for term, is_added in terms if not is_added)])


def fit(training: Training, targets: list[int], earlier: Sequence[Check]) -> Iterator[FormulaCheck]:
    found = training.raw.once("formulas", lambda: list(_search(training)))
    return (check for check in found if check.target in targets)


def _search(training: Training) -> Iterator[FormulaCheck]:
    numbers = training.numbers(range(len(training.raw.columns)))
    for equation in find_equations(training.sample.trusted, numbers, training.run):
        misses = equation.misses(training.raw)
        for slot, (j, power) in enumerate(equation.powers.items()):
            if abs(power) == 1:
                yield FormulaCheck(
                    target=j,
                    given=tuple(k for k in equation.powers if k != j),
                    is_result=slot == 0,
                    equation=equation,
                    decimals=usual_decimals(
                        training.raw.columns[j].field, training.trusted.values(j)
                    ),
                    judged=int(np.count_nonzero(~np.isnan(misses))),
                    broken=int(np.count_nonzero(misses > 1)),
                )
