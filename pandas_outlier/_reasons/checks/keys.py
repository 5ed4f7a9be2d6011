"""A key that is unique but for a few rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.checks.exact import LEAST_ROWS, ExactCheck
from pandas_outlier._reasons.facts.comparison import Count
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.finding import Topic
from pandas_outlier._reasons.protocol import Check, Training
from pandas_outlier._table import text
from pandas_outlier._table.column import Column, combined_codes
from pandas_outlier._table.naming import holds_codes
from pandas_outlier._table.sealed import Sealed

# With more repeats than this share of the rows, a column names things that come again.
_MOST_REPEATS = 0.03
# Repeats are errors if chance gives this share of them at most, or if they are this share of what
# chance gives, as among running numbers.
_UNLIKELY, _FAR_FEWER = 0.01, 0.25
_SAMPLED_KEYS = 1_000


@dataclass(frozen=True, eq=False, kw_only=True)
class KeyCheck(ExactCheck):
    kind = "category"
    has_exceptions: bool = False
    copies: np.ndarray  # For each row of one case, the other rows with its key.

    def for_case(self, case: Case) -> "KeyCheck":
        return replace(self, copies=_copies(case, self.target)) if case.is_new.any() else self

    def breaches(self, cells: Cells) -> np.ndarray:
        return self.copies[cells.positions] > 0

    def words(self, cells: Cells, i: int, describer: Describer) -> dict[str, Any]:
        copies = int(self.copies[cells.positions[i]])
        return {
            "words": "{name} is {value}, as in {copies}; "
            "it is unique in {obeying} of {judged} {rows}.",
            "topics": (Topic(self.target, "not unique", "{name} is not unique"),),
            "parts": {"copies": Count(copies, "other row")},
            "alike": copies,
            "contradicts": True,
        }


def _copies(case: Case, j: int) -> np.ndarray:
    """A new row that only comes again whole is a matter for the batch, not for its key."""
    column = case.rows.columns[j]
    keys = pd.factorize(column.values, use_na_sentinel=False)[0]
    copies = np.where(column.missing, 0, np.bincount(keys)[keys] - 1)
    if case.is_new.any() and len(rows := np.flatnonzero(copies)):
        whole = combined_codes([each.values[rows] for each in case.rows.columns])
        copies[rows] -= np.bincount(whole)[whole] - 1
    return copies


def _possible_keys(column: Column) -> float:
    """About how many there could be. 0 for text that holds amounts, dates or phrases."""
    if not column.is_category:
        return float(np.nanmax(column.values) - np.nanmin(column.values) + 1)
    levels = column.field.level_texts
    some = list(filter(None, levels[:: 1 + len(levels) // _SAMPLED_KEYS]))
    if 2 * sum(map(_may_come_again, some)) > len(some):
        return 0.0
    length = sorted(map(len, some))[len(some) // 2]
    # In a shorter text the fixed parts lie elsewhere, and would seem to vary.
    places = zip(*(own for own in some if len(own) == length), strict=True)
    return math.prod(float(len(set(characters))) for characters in places)


def _may_come_again(key: str) -> bool:
    """An address, a title, an amount or a date."""
    is_value = text.ANY_DATE.fullmatch(key) or text.ANY_NUMBER.fullmatch(key)
    return key.count(" ") > 1 or (is_value is not None and not key.isdigit())


def is_a_key(column: Column, among: np.ndarray | bool = True) -> bool:
    """Whether the masked rows repeat fewer of its values than chance would."""
    if isinstance(column.field, Sealed):
        return column.field.is_key
    values = column.values[among & ~column.missing]
    if len(values) < LEAST_ROWS or not holds_codes(column):
        return False
    repeats = len(values) - len(pd.unique(values))
    if repeats > _MOST_REPEATS * len(values) or not (possible := _possible_keys(column)):
        return False
    # Codes that are drawn at random repeat about so often, and are no key.
    by_chance = len(values) ** 2 / 2 / possible
    return by_chance < _UNLIKELY * max(1, repeats) or repeats + 2 < by_chance * _FAR_FEWER


def fit(training: Training, targets: list[int], earlier: Sequence[Check]) -> Iterator[KeyCheck]:
    case = training.case
    for j in targets:
        column = case.rows.columns[j]
        if j < len(case.rows.features) and not 2 * len(column.field.levels) > len(case.rows):
            continue
        judged = case.reference & ~column.missing
        if is_a_key(column, case.reference):
            copies = _copies(case, j)
            broken = int(np.count_nonzero(copies[judged]))
            yield KeyCheck(target=j, judged=int(judged.sum()), broken=broken, copies=copies)
