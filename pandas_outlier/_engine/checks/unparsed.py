"""Find unparseable values: cells that are no number or date, in a column of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._engine.case import Case
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.checks.exact import ExactCheck
from pandas_outlier._engine.error_types import DayAndMonth
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Fix, Topic
from pandas_outlier._engine.protocol import Check, Training
from pandas_outlier._table.column import Column
from pandas_outlier._table.conversion import with_day_and_month_swapped
from pandas_outlier._table.impossible_dates import dates_that_exist


@dataclass(frozen=True, eq=False, kw_only=True)
class UnparsedCheck(ExactCheck):
    """Flag unparseable cells among numbers, dates, or dates that stayed text in mixed formats."""

    name = "unparseable"
    description = "Is the cell no number or date, in a column of them?"
    kind, cause = "missing", "form"
    has_exceptions: bool = False
    texts: np.ndarray | None  # For each row of one case, its unparseable text or None.

    @classmethod
    def fit(cls, training: Training, targets: list[int]) -> Iterator[Check]:
        """Yield a check for each such column, even a clean one, since new rows may not be."""
        for j in targets:
            column = training.case.rows.columns[j]
            is_measured = j < len(training.raw.columns) and column.kind in ("number", "date")
            if not (is_measured or column.is_category):
                continue
            texts, parsed = training.raw.cached(("unparseable", j), partial(_unparseable, column))
            if is_measured or parsed:
                n_violations = 0 if texts is None else int(np.count_nonzero(texts))
                yield cls(
                    target=j, texts=texts, n_judged=parsed + n_violations, n_violations=n_violations
                )

    def for_case(self, case: Case) -> "UnparsedCheck":
        if not case.is_new.any():
            return self
        return replace(self, texts=_unparseable(case.rows.columns[self.target]).texts)

    def violations(self, cells: Cells) -> np.ndarray:
        """Return a mask of the rows whose text could not be parsed."""
        if self.texts is None:
            return np.zeros(len(cells))
        is_unparseable = self.texts[cells.positions].astype(bool)
        if cells.rows.columns[self.target].is_category:
            return is_unparseable
        return is_unparseable & np.isnan(cells.values(self.target))  # Unless it was repaired.

    def words(self, cells: Cells, i: int, describer: Describer) -> dict[str, Any]:
        """Return the finding's fields, with a fix if swapping day and month gives a date."""
        assert self.texts is not None
        row = int(cells.positions[i])
        field = cells.rows.columns[self.target].field
        what = "date" if field.is_category else field.kind
        words: dict[str, Any] = {
            "words": f"{{name}} is {{text}}, which is no {what}; "
            f"{{obeying}} of {{judged}} cells are {what}s.",
            "topics": (Topic(self.target, f"no {what}", f"{{name}} is no {what}"),),
            "parts": {"text": self.texts[row]},
            "alike": max(0, self.n_violations - int(describer.case.counted[row])),
            "unread": self.texts[row],
            "is_impossible": True,
        }
        if field.is_category:
            return words | {"kind": "category"}
        if (swapped := with_day_and_month_swapped(field, self.texts[row])) is not None:
            error_type = DayAndMonth(self.target)
            topic = Topic(self.target, error_type.words[0], error_type.title)
            fix = Fix(self.target, error_type.words[1], error_type.words[1], {self.target: swapped})
            words |= {"topics": (topic,), "cause": error_type.cause, "fix": fix}
        return words


class _Unparseable(NamedTuple):
    texts: np.ndarray | None  # For each row, its unparseable text or None.
    parsed: int  # How many cells are numbers or dates.


def _unparseable(column: Column) -> _Unparseable:
    """Return the unparseable cells of a column.

    One word that outnumbers the values, such as "not taken", is the table's own word for a
    missing value, and does not count.
    """
    if column.is_category:
        levels = column.field.level_texts
        exists = dates_that_exist(levels)
        verdicts = np.array([exists.get(text or "") for text in levels], dtype=object)
        texts = np.where(np.equal(verdicts, False), np.array(levels, dtype=object), np.array(None))
        return _Unparseable(texts[column.values], int(verdicts.astype(bool)[column.values].sum()))
    parsed = int(np.count_nonzero(~column.missing))
    if column.unparsed is None:
        return _Unparseable(None, parsed)
    counts = pd.Series(column.unparsed).value_counts()
    texts = column.unparsed.copy()
    texts[pd.Series(texts).isin(counts.index[counts > parsed])] = None
    return _Unparseable(texts, parsed)
