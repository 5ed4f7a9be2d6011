"""A key that is unique but for a few rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.checks.exact import ExactCheck
from pandas_outlier._reasons.facts.comparison import Breach
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.reason import Account
from pandas_outlier._reasons.protocol import Check, Training
from pandas_outlier._table import text
from pandas_outlier._table.column import Column, combined_codes
from pandas_outlier._table.naming import holds_codes

# With more repeats than this share of the rows, a column names things that come again.
_MOST_REPEATS = 0.03


@dataclass(frozen=True, eq=False, kw_only=True)
class KeyCheck(ExactCheck):
    has_exceptions: bool = False
    copies: np.ndarray  # For each row of one case, the other rows with its key.

    def for_case(self, case: Case) -> "KeyCheck":
        return replace(self, copies=_copies(case, self.target)) if case.is_new.any() else self

    def breaches(self, cells: Cells) -> np.ndarray:
        return self.copies[cells.positions] > 0

    def account(self, cells: Cells, i: int, describer: Describer) -> Account:
        row = int(cells.positions[i])
        copies = int(self.copies[row])
        facts = Breach(
            target=describer.cell(self.target, row),
            cause="law",
            words="{name} is {value}, as in {copies} other row"
            + "s" * (copies > 1)
            + "; it is unique in {obeying} of {judged} {rows}.",
            title="{name} is not unique",
            parts={"copies": copies, **self.counts()},
            alike=copies,
        )
        return Account("category", facts, (self.target,))


def _copies(case: Case, j: int) -> np.ndarray:
    """A new row that only comes again whole is a matter for the batch, not for its key."""
    column = case.rows.columns[j]
    keys = pd.factorize(column.values, use_na_sentinel=False)[0]
    copies = (np.bincount(keys)[keys] - 1) * ~column.missing
    if case.is_new.any() and len(rows := np.flatnonzero(copies)):
        whole = combined_codes([each.values[rows] for each in case.rows.columns])
        copies[rows] -= np.bincount(whole)[whole] - 1
    return copies


def _possible_keys(column: Column) -> float:
    """About how many there could be. 0 for text that holds amounts or dates."""
    if not column.is_category:
        return float(np.nanmax(column.values) - np.nanmin(column.values) + 1)
    levels = column.field.level_texts
    some = [level for level in levels[:: 1 + len(levels) // 2_000] if level]
    read = (text.ANY_DATE.fullmatch(t) or text.ANY_NUMBER.fullmatch(t) for t in some[::10])
    if 2 * sum(bool(found) and not found[0].isdigit() for found in read if found) > len(some[::10]):
        return 0.0
    if np.mean([own.count(" ") > 1 for own in some]) > 0.5:  # Addresses and titles come again.
        return 0.0
    length = int(np.quantile([len(own) for own in some], 0.5, method="higher"))
    # In a shorter text the fixed parts lie elsewhere, and would seem to vary.
    alike = [own for own in some if len(own) == length]
    return math.prod(float(len({own[at] for own in alike})) for at in range(length))


def fit(training: Training, targets: list[int], earlier: Sequence[Check]) -> Iterator[KeyCheck]:
    case = training.case
    for j in targets:
        column = case.rows.columns[j]
        if j < len(case.rows.features) and not 2 * len(column.field.levels) > len(case.rows):
            continue
        judged = case.reference & ~column.missing
        if (rows := int(judged.sum())) < 50 or not holds_codes(column):
            continue
        repeats = rows - len(pd.unique(column.values[judged]))
        if repeats > _MOST_REPEATS * rows or not (possible := _possible_keys(column)):
            continue
        # Codes that are drawn at random repeat about so often, and are no key.
        by_chance = rows**2 / 2 / possible
        if by_chance < 0.01 * max(1, repeats) or repeats + 2 < by_chance / 4:
            copies = _copies(case, j)
            broken = int(np.count_nonzero(copies[judged]))
            yield KeyCheck(target=j, judged=rows, broken=broken, copies=copies)
