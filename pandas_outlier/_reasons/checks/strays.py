"""A cell that is no number or date, in a column of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.checks.exact import ExactCheck
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.finding import Fix, Topic
from pandas_outlier._reasons.protocol import Check, Training
from pandas_outlier._reasons.slips import DayAndMonth
from pandas_outlier._table.conversion import with_day_and_month_swapped


@dataclass(frozen=True, eq=False, kw_only=True)
class StrayCheck(ExactCheck):
    kind, cause = "missing", "form"
    has_exceptions: bool = False
    texts: np.ndarray | None  # For each row of one case.

    def for_case(self, case: Case) -> "StrayCheck":
        return (
            replace(self, texts=_strays(case, self.target)["texts"]) if case.is_new.any() else self
        )

    def breaches(self, cells: Cells) -> np.ndarray:
        if self.texts is None:
            return np.zeros(len(cells))
        return self.texts[cells.positions].astype(bool) & np.isnan(cells.values(self.target))

    def words(self, cells: Cells, i: int, describer: Describer) -> dict[str, Any]:
        assert self.texts is not None
        row, what = int(cells.positions[i]), cells.columns[self.target].kind
        words: dict[str, Any] = {
            "words": f"{{name}} is {{text}}, which is no {what}; "
            f"{{obeying}} of {{judged}} cells are {what}s.",
            "topics": (Topic(self.target, f"no {what}", f"{{name}} is no {what}"),),
            "parts": {"text": self.texts[row]},
            "alike": max(0, self.broken - int(describer.case.counted[row])),
            "unread": self.texts[row],
            "is_impossible": True,
        }
        field, slip = cells.columns[self.target].field, DayAndMonth(self.target)
        if (swapped := with_day_and_month_swapped(field, self.texts[row])) is not None:
            topic = Topic(self.target, slip.words[0], slip.title)
            fix = Fix(self.target, slip.words[1], slip.words[1], {self.target: swapped})
            words |= {"topics": (topic,), "cause": slip.cause, "fix": fix}
        return words


def _strays(case: Case, j: int) -> dict:
    """One word that outnumbers the values, such as "not taken", is the table's own for a gap."""
    column = case.rows.features[j]
    texts, read = column.strays, int(np.count_nonzero(~column.missing))
    if texts is None:
        return {"texts": None, "judged": read, "broken": 0}
    words = pd.Series(texts).value_counts()
    texts = texts.copy()
    texts[pd.Series(texts).isin(words.index[words > read])] = None
    broken = int(np.count_nonzero(texts))
    return {"texts": texts, "judged": read + broken, "broken": broken}


def fit(training: Training, targets: list[int], earlier: Sequence[Check]) -> Iterator[StrayCheck]:
    for j in training.numbers(targets):
        if training.case.rows.features[j].kind != "duration":
            yield StrayCheck(target=j, **_strays(training.case, j))
