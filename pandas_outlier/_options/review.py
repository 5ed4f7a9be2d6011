"""What a person has settled beforehand: findings that are fine, and misses that do not matter."""

import datetime as dt
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pandas_outlier._arguments import is_number
from pandas_outlier._warnings import quoted

Accept = pd.DataFrame | Sequence[pd.DataFrame] | None
Tolerance = Mapping[Hashable, float | dt.timedelta | np.timedelta64] | None

OVERALL_KINDS = ("share", "shift", "count", "repeat", "gap")


@dataclass(frozen=True, eq=False)
class Review:
    accept: Accept = None
    tolerance: Tolerance = None

    def __post_init__(self) -> None:
        for table in self.tables:
            if not isinstance(table, pd.DataFrame):
                raise ValueError(
                    "accept takes a table of issues, reasons or overall findings, or a list of "
                    f"those; got {type(table).__name__}. For one line, use .loc[[label]]."
                )
            if lacking := [name for name in _needed(table) if name not in table]:
                raise ValueError(
                    f"A table in accept lacks {quoted(lacking)}. Keep all the columns of issues "
                    'or of reasons. In a workbook, those are the sheets "Issues" and "Reasons".'
                )
            if "key" in table:
                _check_ends(table)
        self._check_tolerance()

    def _check_tolerance(self) -> None:
        if not isinstance(self.tolerance, Mapping | None):
            raise ValueError(f"tolerance must be {{column: amount}}; got {self.tolerance!r}.")
        for label, amount in (self.tolerance or {}).items():
            if isinstance(amount, dt.timedelta | np.timedelta64):
                is_valid = pd.Timedelta(amount) >= pd.Timedelta(0)
            else:
                is_valid = is_number(amount) and amount >= 0
            if not is_valid:
                raise ValueError(
                    f"The tolerance of {label!r} must be a number or a Timedelta, "
                    f"0 or more; got {amount!r}."
                )

    @property
    def tables(self) -> list[pd.DataFrame]:
        if self.accept is None:
            return []
        return list(self.accept) if isinstance(self.accept, list | tuple) else [self.accept]  # type: ignore[list-item]

    @property
    def is_empty(self) -> bool:
        return not (self.tolerance or any(map(len, self.tables)))


def _needed(table: pd.DataFrame) -> list[str]:
    if "key" in table or "severity" in table:
        return ["key", "low", "high"]
    is_overall = "kind" in table and table["kind"].dropna().isin(OVERALL_KINDS).all()
    return ["column", "kind"] if is_overall else ["column", "kind", "value", "level", "reason"]


def _check_ends(issues: pd.DataFrame) -> None:
    for end in ("low", "high"):
        unread = issues[end][pd.to_numeric(issues[end], errors="coerce").isna()].dropna()
        if len(unread):
            raise ValueError(f"In accept, {end!r} must hold numbers; got {quoted(unread)}.")
