"""The terms that a column's model is made of: lines, logs, bends and indicators."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.coding import AMOUNT, MISSING, MODE

# A level needs so many rows for a term of its own, and only the commonest get one.
LEAST_ROWS, MOST_LEVELS = 6, 10
_BENDS = (0.1, 0.3, 0.5, 0.7, 0.9)
_ROWS_FOR_BENDS = 100
# Wider tables get only each column's line, or the terms would not fit in memory.
_MOST_COLUMNS_WITH_BENDS = 200


@dataclass(frozen=True)
class Term:
    column: int
    shape: Literal["line", "log", "bend", "state"]
    at: float = 0.0  # Where it bends, or the state that it marks.

    def __call__(self, cells: Cells) -> np.ndarray:
        """0, which is about the center, where the cell has no number."""
        states, coding = cells.state(self.column), cells.codings[self.column]
        if self.shape == "state":
            return (states == self.at).astype(float)
        if self.shape == "bend":
            # It opens toward the nearer end, so that few rows rest on it.
            beyond = (cells.amount(self.column) - self.at) * (1 if self.at >= 0 else -1)
            return np.where(beyond > 0, beyond, 0)
        scale = coding.logged if self.shape == "log" and coding.logged else coding.linear
        has_number = states <= (AMOUNT if self.shape == "log" else MODE)
        return np.where(has_number, scale(cells.columns[self.column].values), 0)


def list_terms(cells: Cells) -> list[Term]:
    terms, is_narrow = [], len(cells.columns) <= _MOST_COLUMNS_WITH_BENDS
    for j, (column, coding) in enumerate(zip(cells.columns, cells.codings, strict=True)):
        counts = np.bincount(cells.state(j), minlength=coding.states)
        if column.is_category:
            common = np.argsort(-counts, kind="stable")[:MOST_LEVELS].tolist()
            terms += [Term(j, "state", level) for level in common if counts[level] >= LEAST_ROWS]
            continue
        terms.append(Term(j, "line"))
        if not is_narrow:
            continue
        terms += [
            Term(j, "state", state) for state in (MODE, MISSING) if counts[state] >= LEAST_ROWS
        ]
        if coding.logged:
            terms.append(Term(j, "log"))
        if counts[AMOUNT] >= _ROWS_FOR_BENDS:
            amounts = np.sort(cells.amount(j))[: counts[AMOUNT]]
            bends = np.unique(amounts[(np.array(_BENDS) * len(amounts)).astype(int)])
            terms += [Term(j, "bend", at) for at in bends.tolist() if amounts[0] < at < amounts[-1]]
    return terms


def evaluate(terms: Sequence[Term], cells: Cells) -> np.ndarray:
    """(terms, rows)."""
    values = np.empty((len(terms), len(cells)))
    for slot, term in enumerate(terms):
        values[slot] = term(cells)
    return values
