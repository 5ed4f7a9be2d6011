"""Find violations of a sum, difference, product or ratio that nearly all rows obey."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.checks.exact import ExactCheck, with_distinct_decimals
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Fix, Topic
from pandas_outlier._engine.fitting.equations import Equation, find_equations
from pandas_outlier._engine.protocol import Check, Law, Training
from pandas_outlier._table.digits import rounded, usual_decimals

# A miss of more rounding errors than this ranks no higher.
_LARGEST_MISS = 1e6
# The solution and 1% to each side are the usual range, in which undoing an entry error must land.
_NEAR = np.array([[0], [-1], [1]]) / 100


@dataclass(frozen=True, eq=False, kw_only=True)
class FormulaCheck(ExactCheck):
    """Check one column of an equation, which `fitting/equations.py` has found.

    Each column that the equation can be solved for has such a check, since any may be the wrong
    one.
    """

    name = "formula"
    description = "Does the number break a sum, product or ratio that nearly all rows obey?"
    equation: Equation
    decimals: int | None  # Repairs are rounded, so a count that would have to be 3.4 is not blamed.

    @classmethod
    def fit(cls, training: Training, targets: list[int]) -> Iterator[Check]:
        """Yield the targets' checks. All equations are sought once, and cached for later fits."""
        found = training.raw.cached("formulas", lambda: list(_search(training)))
        return (check for check in found if check.target in targets)

    def violations(self, cells: Cells) -> np.ndarray:
        """Return `1 + log(r) / 2` where the residual is r > 1 rounding tolerances, and else 0."""
        residuals = cells.cached(self.equation, lambda: self.equation.scaled_residuals(cells))
        return np.where(residuals > 1, 1 + np.log(residuals.clip(max=_LARGEST_MISS)) / 2, 0)

    def repair(self, cells: Cells) -> dict[int, np.ndarray]:
        """Return the equation's solution for the target, or infinity (unknown) without one."""
        solved = self.usual(cells)[0]
        solved = solved if self.decimals is None else solved.round(self.decimals)
        return {self.target: np.where(np.isfinite(solved), solved, np.inf)}

    def usual(self, cells: Cells) -> np.ndarray:
        """Return the equation's solution for the target, and the range within 1% of it."""
        solved = cells.cached(("solved", self), lambda: self.equation.solved(cells, self.target))
        return solved + np.abs(solved) * _NEAR

    def words(self, cells: Cells, i: int, describer: Describer) -> dict[str, Any]:
        """Return the finding's fields. Its fix is the solution of the equation for this column."""
        row = int(cells.positions[i])
        result = self.equation.result
        cell = describer.cell(self.target, row)
        value = self.usual(cells)[0, i] + describer.case.offset(self.target, row)
        value = float(value) if np.isfinite(value) else math.nan
        # Solved for a part, a product loses what its result was rounded by.
        is_known = not math.isnan(value) and (self.target == result or not self.equation.is_product)
        decimals = max(cell.decimals, self.decimals or 0) + (0 if is_known else 1)
        cell, right = with_distinct_decimals(replace(cell, decimals=decimals), value)
        right = right.at(rounded(value, right.decimals))
        fields = {f"c{j}": describer.cell(j, row).field for j in self.equation.powers}
        side = self.side_of(self.target)
        values = {self.target: right.value}
        kind = "product" if self.equation.is_product else "sum"
        key = f"{kind} of {', '.join(sorted(str(field.label) for field in fields.values()))}"
        fix = Fix(self.target, f"use the {key}", f"set to {side}", values, undoes_entry_error=False)
        return {
            "words": f"{{name}} is {{value}}{{error_type}}, but {side} is {{right}}; "
            "they agree in {obeying} of {judged} {rows}.",
            "topics": (
                Topic(result, f"breaks the {key}", f"{{c{result}}} is not {self.side_of(result)}"),
            ),
            "parts": {"value": cell, "right": right, **fields},
            "expected": values[self.target],
            "is_impossible": True,
            "fix": fix if is_known else None,
        }

    def side_of(self, j: int) -> str:
        """Return the equation solved for column j, as a template such as `{c1} * {c2}`.

        The power of j must be 1 or -1. Terms whose power has the opposite sign are added or
        multiplied, and the others are subtracted or divided by.
        """
        equation, sign = self.equation, self.equation.powers[j]
        added = list[str]()
        taken = list[str]()
        for k, power in equation.powers.items():
            if k != j:
                term = f"{{c{k}}}²" if abs(power) == 2 else f"{{c{k}}}"
                (added if power * sign < 0 else taken).append(term)
        if equation.is_product:
            return _product(added, taken, equation.constant, sign)
        if constant := sign * equation.constant:
            (added if constant > 0 else taken).append(f"{abs(constant):.10g}")
        return " - ".join([" + ".join(added) or "0", *taken])

    def law(self, names: Sequence[str]) -> Law:
        result = self.equation.result
        side = self.side_of(result).format(**{f"c{j}": name for j, name in enumerate(names)})
        return self.stated(f"{names[result]} is {side}")


def _product(factors: list[str], divisors: list[str], constant: float, sign: int) -> str:
    """Return a product as text. The constant multiplies if `sign` is positive, and else divides."""
    if constant != 1 and sign > 0:
        factors = [f"{constant:.10g}", *factors]
    elif constant != 1:
        divisors = [*divisors, f"{constant:.10g}"]
    return " / ".join([" * ".join(factors) or "1", *divisors])


def _search(training: Training) -> Iterator[FormulaCheck]:
    """Find equations in a sample, and count their violations in all rows."""
    numbers = training.numbers(range(len(training.raw.columns)))
    for equation in find_equations(training.sample.trusted, numbers, training.run):
        residuals = equation.scaled_residuals(training.raw)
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
                    n_judged=int(np.count_nonzero(~np.isnan(residuals))),
                    n_violations=int(np.count_nonzero(residuals > 1)),
                )
