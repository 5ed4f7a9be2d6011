"""The facts that the words and pictures of rules are made from."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from pandas_outlier._rules.describe import Confusion
from pandas_outlier._rules.options import RuleOptions
from pandas_outlier._table.column import Column
from pandas_outlier._table.conditions import Conditions, Term


@dataclass(frozen=True)
class RuleCounts:
    text: str
    outliers: int
    normal: int
    only_here: int  # Outliers that no other rule matches.

    @property
    def precision(self) -> float:
        return self.outliers / max(1, self.outliers + self.normal)


@dataclass(frozen=True)
class RuleData(Confusion):
    normal: int
    rules: list[RuleCounts]
    held_out: Confusion | None
    is_cut_short: bool
    options: RuleOptions
    identifiers: list[Hashable]  # The columns that were left out for being identifiers.

    @property
    def base_rate(self) -> float:
        return self.outliers / (self.outliers + self.normal)


@dataclass(frozen=True)
class RulePicture:
    """A sample of the rows along one or two of a rule's terms. They meet its other conditions."""

    rule: Conditions
    terms: list[Term]
    columns: list[Column]
    roles: np.ndarray
    totals: dict[str, int]
