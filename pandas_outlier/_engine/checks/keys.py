"""Find repeats of a key, such as an order number, that is unique in all but a few rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._engine.case import Case
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.checks.exact import LEAST_ROWS, ExactCheck
from pandas_outlier._engine.findings.comparison import Count
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Topic
from pandas_outlier._engine.protocol import Check, Law, Training
from pandas_outlier._table import text
from pandas_outlier._table.column import Column, combined_codes
from pandas_outlier._table.digests import DigestField
from pandas_outlier._table.identifiers import looks_like_identifiers

# The key of this check's topic. Users store it, so it must never change.
NOT_UNIQUE = "not unique"

# With more repeats than this share of the rows, a column names things that come again.
_MOST_REPEATS = 0.03
# Repeats are errors if chance would give at most this share of them.
_UNLIKELY = 0.01
# They are errors too if they are at most this share of what chance gives, as among serial numbers.
_FAR_FEWER = 0.25
# This many keys are enough to see which characters each position can hold.
_SAMPLED_KEYS = 1_000
# A column that numbers repeats has one value, such as 1, in this share of the unrepeated rows.
_AT_ITS_DEFAULT = 0.99
# Such a column might tell fewer repeats apart by coincidence.
_LEAST_NUMBERED = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class KeyCheck(ExactCheck):
    """Flag every row whose key another row has too."""

    name = "key"
    description = "Is the identifier repeated, where nearly all are unique?"
    kind = "category"
    has_exceptions: bool = False
    copies: np.ndarray  # For each row of one case, the other rows with its key.

    @classmethod
    def fit(cls, training: Training, targets: list[int]) -> Iterator[Check]:
        """Yield a check for each identifier, or category of many values, that is a key alone."""
        case = training.case
        for j in targets:
            column = case.rows.columns[j]
            if j < len(case.rows.features) and not 2 * len(column.field.levels) > len(case.rows):
                continue
            judged = case.reference & ~column.missing
            rows = np.flatnonzero(judged)
            if is_a_key(column, case.reference) and not are_numbered(
                case, rows, column.values[rows]
            ):
                copies = _copies(case, j)
                n_violations = int(np.count_nonzero(copies[judged]))
                yield cls(
                    target=j, n_judged=int(judged.sum()), n_violations=n_violations, copies=copies
                )

    def for_case(self, case: Case) -> "KeyCheck":
        return replace(self, copies=_copies(case, self.target)) if case.is_new.any() else self

    def violations(self, cells: Cells) -> np.ndarray:
        return self.copies[cells.positions] > 0

    def words(self, cells: Cells, i: int, describer: Describer) -> dict[str, Any]:
        copies = int(self.copies[cells.positions[i]])
        return {
            "words": "{name} is {value}, as in {copies}; "
            "it is unique in {obeying} of {judged} {rows}.",
            "topics": (Topic(self.target, NOT_UNIQUE, "{name} is not unique"),),
            "parts": {"copies": Count(copies, "other row")},
            "alike": copies,
            "contradicts": True,
        }

    def law(self, names: Sequence[str]) -> Law:
        return self.stated(f"{names[self.target]} is unique")


def _copies(case: Case, j: int) -> np.ndarray:
    """Return how many other rows have each row's key.

    Against a baseline, copies of the whole row do not count, since the batch's checks report those.
    """
    column = case.rows.columns[j]
    keys = pd.factorize(column.values, use_na_sentinel=False)[0]
    copies = np.where(column.missing, 0, np.bincount(keys)[keys] - 1)
    if case.is_new.any() and len(rows := np.flatnonzero(copies)):
        whole = combined_codes([each.values[rows] for each in case.rows.columns])
        copies[rows] -= np.bincount(whole)[whole] - 1
    return copies


def _possible_keys(column: Column) -> float:
    """Estimate how many keys of this format there could be, or 0 for amounts, dates or phrases.

    For numbers that is their range. For texts it is the product, over the positions, of the number
    of characters seen there.
    """
    if not column.is_category:
        return float(np.nanmax(column.values) - np.nanmin(column.values) + 1)
    levels = column.field.level_texts
    some = list(filter(None, levels[:: 1 + len(levels) // _SAMPLED_KEYS]))
    if 2 * sum(map(_is_free_text_or_value, some)) > len(some):
        return 0.0
    length = sorted(map(len, some))[len(some) // 2]
    # In a shorter text the fixed parts lie elsewhere, and would seem to vary.
    places = zip(*(own for own in some if len(own) == length), strict=True)
    return math.prod(float(len(set(characters))) for characters in places)


def _is_free_text_or_value(key: str) -> bool:
    """Return whether a text is an address, a title, an amount or a date, and so no key."""
    is_value = text.ANY_DATE.fullmatch(key) or text.ANY_NUMBER.fullmatch(key)
    return key.count(" ") > 1 or (is_value is not None and not key.isdigit())


def is_a_key(column: Column, among: np.ndarray | bool = True) -> bool:
    """Return whether a column is meant to be unique, judging by the rows in the mask `among`.

    By the birthday problem, n random draws from N possible keys give about `n**2 / (2 * N)`
    repeats. The column is a key if chance cannot account for its few repeats, or if it has far
    fewer than chance would give.
    """
    if isinstance(column.field, DigestField):
        return column.field.is_key
    values = column.values[among & ~column.missing]
    if len(values) < LEAST_ROWS or not looks_like_identifiers(column):
        return False
    repeats = len(values) - len(pd.unique(values))
    if repeats > _MOST_REPEATS * len(values) or not (possible := _possible_keys(column)):
        return False
    by_chance = len(values) ** 2 / 2 / possible
    return by_chance < _UNLIKELY * max(1, repeats) or repeats + 2 < by_chance * _FAR_FEWER


def are_numbered(case: Case, rows: np.ndarray, keys: np.ndarray) -> bool:
    """Return whether another column numbers the repeats of some `keys`, which these rows have.

    An example is a version that is 1 wherever an order appears once, and 2 where it appears again.
    That column is then part of the true key, and the repeats are intended.
    """
    is_repeated = pd.Series(keys).duplicated(keep=False).to_numpy()
    if np.count_nonzero(is_repeated) - len(pd.unique(keys[is_repeated])) < _LEAST_NUMBERED:
        return False
    for column in case.rows.features:
        values = column.values[rows]
        both = pd.Series(combined_codes([keys[is_repeated], values[is_repeated]]))
        if both.is_unique and not column.missing[rows][is_repeated].any():
            shares = pd.Series(values[~is_repeated]).value_counts(normalize=True, dropna=False)
            if shares.max() >= _AT_ITS_DEFAULT:
                return True
    return False
