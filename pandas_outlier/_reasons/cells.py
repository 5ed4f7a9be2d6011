"""Rows in coded form, worked out as the checks ask for it."""

from collections.abc import Sequence

import numpy as np

from pandas_outlier._reasons.coding import AMOUNT, Coding, fit_coding
from pandas_outlier._reasons.grouping import Grouping
from pandas_outlier._reasons.rows import Rows
from pandas_outlier._run import Run
from pandas_outlier._table.column import Column


class Coder:
    """How each feature is coded, and the groups that the reference rows form."""

    def __init__(self, reference: Rows, run: Run) -> None:
        self.codings: list[Coding] = []
        for column in reference.features:
            run.check()
            self.codings.append(fit_coding(column))
        self.contexts = (
            Grouping([c.values for c in reference.context]) if reference.context else None
        )
        self.groupings: dict[tuple[object, ...], Grouping] = {}


class Cells:
    """`is_own` marks rows that the checks were fitted on, and that must not vouch for themselves.

    `positions` says where each row is among those that were asked about.
    """

    def __init__(self, coder: Coder, rows: Rows, is_own: np.ndarray, positions: np.ndarray) -> None:
        self.coder, self.rows, self.is_own, self.positions = coder, rows, is_own, positions
        self.codings, self.columns = coder.codings, rows.features
        self._known: dict[tuple[object, ...], np.ndarray] = {}

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: np.ndarray) -> "Cells":
        return Cells(self.coder, self.rows.take(rows), self.is_own[rows], self.positions[rows])

    def repaired(self, targets: np.ndarray, values: np.ndarray) -> "Cells":
        """With one cell of each row replaced. A target of -1 leaves the row as it is."""
        columns = list(self.rows.columns)
        for j in np.unique(targets[targets >= 0]).tolist():
            cells = columns[j].values.copy()
            cells[targets == j] = values[targets == j]
            columns[j] = Column(columns[j].field, cells)
        return Cells(self.coder, self.rows.holding(columns), self.is_own, self.positions)

    def state(self, j: int) -> np.ndarray:
        if ("state", j) not in self._known:
            self._known["state", j] = self.codings[j].state(self.columns[j])
        return self._known["state", j]

    def amount(self, j: int) -> np.ndarray:
        """On the column's own scale. NaN where the cell is missing, the mode or a filler."""
        if ("amount", j) not in self._known:
            amounts = self.codings[j].scale(self.columns[j].values)
            self._known["amount", j] = np.where(self.state(j) == AMOUNT, amounts, np.nan)
        return self._known["amount", j]

    def context(self) -> tuple[np.ndarray, int]:
        """Each row's context, and how many numbers there are for it."""
        contexts = self.coder.contexts
        if ("context",) not in self._known:
            keys = [column.values for column in self.rows.context]
            codes = (
                np.zeros(len(self), dtype=np.int64) if contexts is None else contexts.codes(keys)
            )
            self._known["context",] = codes
        return self._known["context",], 1 if contexts is None else contexts.count + 1

    def groups(self, given: Sequence[int], finely: bool = True) -> tuple[np.ndarray, int]:
        """Rows by their context and their bins of these columns, and how many groups there may be.

        The first rows that this is asked of must be the reference rows.
        """
        key = ("groups", finely, *given)
        if not given:
            return self.context()
        is_plain = len(given) == 1 and self.coder.contexts is None
        if key not in self._known:
            keys = [self.state(j) for j in given]
            if finely:
                keys = [self.codings[j].bin(self.columns[j], self.state(j)) for j in given]
            if not is_plain:
                keys.append(self.context()[0])
                if key[1:] not in self.coder.groupings:
                    self.coder.groupings[key[1:]] = Grouping(keys)
                keys = [self.coder.groupings[key[1:]].codes(keys)]
            self._known[key] = keys[0].astype(np.int64)
        if is_plain:
            coding = self.codings[given[0]]
            return self._known[key], coding.states + len(coding.edges) + 1
        return self._known[key], self.coder.groupings[key[1:]].count + 1
