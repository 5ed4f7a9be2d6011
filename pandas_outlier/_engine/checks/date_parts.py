"""Confirm a month, day or hour that agrees with the row's `time`, although it looks unusual."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pandas_outlier._engine.case import TIME
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.fitting.calendar import DatePart, part_of_the_date
from pandas_outlier._engine.protocol import CellScores, Check, Training


@dataclass(frozen=True, eq=False, kw_only=True)
class DatePartCheck(Check):
    """Confirm cells, and never object to one.

    A month that differs from the row's time may be that of the bill, so other checks judge it.
    """

    name = "date part"
    description = "Does the row's time confirm a month, day or hour that looks unusual?"
    is_exact = True
    weight: float = 0.0
    has_exceptions: bool = False
    part: DatePart

    @classmethod
    def fit(cls, training: Training, targets: list[int]) -> Iterator[Check]:
        """Yield a check for each numeric column that restates a part of the time."""
        cells = training.sample.raw
        if (time := cells.rows.time) is None:
            return
        for j in training.numbers(targets):
            known = ~time.missing & np.isfinite(cells.values(j))
            if part := part_of_the_date(time.take(known), cells.values(j)[known]):
                yield cls(target=j, given=(TIME,), part=part)

    def judge(self, cells: Cells) -> CellScores:
        """Return scores of 0, and a width of 0 (an exact prediction) where the cell agrees.

        When errors are sought, the narrowest width overrules the column's other checks that have
        one, such as regressions. See `evidence._cap_by_best_predictor`.
        """
        time = cells.rows.time
        widths = np.full(len(cells), np.nan)
        assert time is not None
        if len(rows := np.flatnonzero(~time.missing)):
            widths[rows[self.part.of(time.take(rows)) == cells.values(self.target)[rows]]] = 0
        return CellScores(np.zeros(len(cells)), widths)

    def repair(self, cells: Cells) -> dict[int, np.ndarray]:
        """Return the values as they are, since this check never objects."""
        return {self.target: cells.values(self.target)}

    def describe(self, cells: Cells, i: int, describer: Describer) -> Finding:
        return describer.by_level(cells, i, self.target, ())
