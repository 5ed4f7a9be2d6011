"""The keywords `accept` and `tolerance`: what a person has already decided is fine."""

import datetime as dt
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pandas_outlier._common.arguments import is_number
from pandas_outlier._common.warnings import quoted

Accept = pd.DataFrame | Sequence[pd.DataFrame] | None
Tolerance = Mapping[Hashable, float | dt.timedelta | np.timedelta64] | None

# The columns that an accepted line is matched on. Its sentence is never one of them.
_ISSUE_COLUMNS = ("key", "low", "high")
_FINDING_COLUMNS = ("column", "kind", "value", "expected", "level", "peers", "n_peers")
# Findings of these kinds are about a whole table. Only the key of their issue identifies them.
_TABLE_LEVEL_KINDS = ("share", "shift", "count", "repeat", "gap")

ACCEPT_THE_ISSUE = (
    "Call report() without this line, and accept the matching line of its `issues` instead."
)


@dataclass(frozen=True, eq=False)
class Review:
    """The validated `accept` and `tolerance` of one call."""

    accept: Accept = None
    tolerance: Tolerance = None

    def __post_init__(self) -> None:
        for table in self._tables:
            _check_table(table)
        _check_tolerance(self.tolerance)

    @property
    def _tables(self) -> list[pd.DataFrame]:
        if self.accept is None:
            return []
        return list(self.accept) if isinstance(self.accept, list | tuple) else [self.accept]  # type: ignore[list-item]

    @property
    def issues(self) -> list[pd.DataFrame]:
        """The accepted lines of `Report.issues`, a table at a time."""
        return [lines for table in self._tables if len(lines := _issue_lines(table))]

    @property
    def findings(self) -> list[pd.DataFrame]:
        """The accepted lines of `find`, a table at a time."""
        return [lines for table in self._tables if len(lines := _finding_lines(table))]

    @property
    def is_empty(self) -> bool:
        return not (self.tolerance or any(map(len, self._tables)))


def _is_filled(table: pd.DataFrame, name: str) -> np.ndarray:
    """Return which lines have a value in this column, which the table may lack."""
    if name not in table:
        return np.zeros(len(table), dtype=bool)
    return table[name].to_numpy(object, na_value="") != ""


def _issue_lines(table: pd.DataFrame) -> pd.DataFrame:
    return table[_is_filled(table, "key")]


def _finding_lines(table: pd.DataFrame) -> pd.DataFrame:
    return table[_is_filled(table, "kind") & ~_is_filled(table, "key")]


def _check_table(table: object) -> None:
    """Raise a ValueError unless every line can be matched on its structured columns.

    One table may hold lines of both kinds, as it does after `pd.concat`.
    """
    if not isinstance(table, pd.DataFrame):
        raise ValueError(
            "accept takes a table with lines of `issues` or of `find`, or a list of such tables; "
            f"got {type(table).__name__}. For one line, use .loc[[label]]."
        )
    findings, has_issues = _finding_lines(table), "key" in table or "severity" in table
    if has_issues:
        _check_columns(table, _ISSUE_COLUMNS, numeric=("low", "high", "rows"))
    if len(findings):
        _refuse_lines_that_need_a_key(findings)
    if len(findings) or not has_issues:
        _check_columns(findings, _FINDING_COLUMNS, numeric=("value", "expected"))


def _refuse_lines_that_need_a_key(lines: pd.DataFrame) -> None:
    """Raise for a line that only its sentence tells from a different fault."""
    if len(kinds := lines["kind"][lines["kind"].isin(_TABLE_LEVEL_KINDS)].unique()):
        raise ValueError(
            f"accept cannot take a line of `overall` from version 0.2 (of kind {quoted(kinds)}). "
            "It does not say which change was accepted, so it could hide the opposite one. "
            f"{ACCEPT_THE_ISSUE}"
        )
    # A violation involves no chance, so it alone has infinite evidence.
    if "evidence" in lines and np.isinf(as_numbers(lines["evidence"])).any():
        raise ValueError(
            "accept cannot take a line of `reasons` from version 0.2 about a violation of checks= "
            f"or unique=. Only its sentence says which check was violated. {ACCEPT_THE_ISSUE}"
        )


def _check_columns(lines: pd.DataFrame, required: Sequence[str], numeric: Sequence[str]) -> None:
    """Raise if a required column is absent, or if a numeric one holds anything but numbers."""
    if lacking := [name for name in required if name not in lines]:
        raise ValueError(
            f"A table in accept lacks {quoted(lacking)}. Pass lines of `issues` or of `find`, with "
            'all their columns. In a workbook, `issues` is the sheet "Issues".'
        )
    for name in (name for name in numeric if name in lines):
        unreadable = lines[name][_is_filled(lines, name) & np.isnan(as_numbers(lines[name]))]
        if len(unreadable):
            raise ValueError(f"In accept, {name!r} must hold numbers; got {quoted(unreadable)}.")


def as_numbers(cells: pd.Series) -> np.ndarray:
    """Return a column of accepted lines as floats, with NaN where a cell is no number."""
    return pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)


def _check_tolerance(tolerance: object) -> None:
    """Raise a ValueError unless this is None, or maps columns to amounts of 0 or more."""
    if not isinstance(tolerance, Mapping | None):
        raise ValueError(f"tolerance must be {{column: amount}}; got {tolerance!r}.")
    for label, amount in (tolerance or {}).items():
        if isinstance(amount, dt.timedelta | np.timedelta64):
            is_valid = pd.Timedelta(amount) >= pd.Timedelta(0)
        else:
            is_valid = is_number(amount) and amount >= 0
        if not is_valid:
            raise ValueError(
                f"The tolerance of {label!r} must be a number or a Timedelta, "
                f"0 or more; got {amount!r}."
            )
