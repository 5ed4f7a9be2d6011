"""Hold the counts and samples from which the summary and the plots of rules are made."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from pandas_outlier._rules.conditions import Conditions, Term
from pandas_outlier._rules.describe import Confusion
from pandas_outlier._rules.options import RuleOptions
from pandas_outlier._table.column import Column


@dataclass(frozen=True)
class RuleCounts:
    """Hold one rule's text, and how many outliers and normal rows meet it."""

    text: str
    outliers: int
    normal: int
    only_here: int  # This counts the outliers that no other rule matches.

    @property
    def precision(self) -> float:
        return self.outliers / max(1, self.outliers + self.normal)


@dataclass(frozen=True)
class RuleData(Confusion):
    """Hold what the summary shows. The inherited counts are of all rules, on the given rows."""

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
    """Hold a sample of the rows that meet a rule's other conditions, along one or two terms."""

    rule: Conditions
    terms: list[Term]
    columns: list[Column]
    roles: np.ndarray
    totals: dict[str, int]
