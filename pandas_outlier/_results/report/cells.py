"""The wrong cells of a frame as it holds them, with their suggestions."""

import datetime as dt
import math
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._reasons.facts.finding import Finding
from pandas_outlier._reasons.policy.fixes import Suggestion
from pandas_outlier._reasons.reasoning import Audit
from pandas_outlier._render.reasons.keys import key_of
from pandas_outlier._render.reasons.sentences import reason_sentence
from pandas_outlier._render.values import as_pandas
from pandas_outlier._results.reasons.tables import numbers_of
from pandas_outlier._table.conversion import written
from pandas_outlier._table.field import DAY, Field


class WrongCell(NamedTuple):
    row: int  # Positions in the frame.
    column: int
    found: Any
    cause: str | None
    key: str = ""  # The key of its line of `issues`.
    reason: str = ""
    expected: float = math.nan
    fix: str | None = None  # The key of its line of `fixes`.
    suggested: Any = None
    is_sure: bool = False


def wrong_cells(
    frame: pd.DataFrame,
    audit: Audit,
    positions: Sequence[int],
    suggestions: Sequence[Suggestion],
    keys: Mapping[Finding, str],
    noun: str,
) -> Iterator[WrongCell]:
    """The frame's rows are the last of the case. `positions` says where each column is in it."""
    columns, first = audit.case.rows.columns, len(audit.case.rows) - len(frame)
    arrays = {j: frame.iloc[:, at].array for j, at in enumerate(positions) if at >= 0}
    fixes = {
        finding: (key, line.is_sure)
        for line in suggestions
        for key in [key_of(columns[line.fix.column].label, line.fix.key)]
        for finding in line.findings
    }
    for findings in audit.by_row:
        for j, finding in _by_column(findings).items():
            if j not in arrays:
                continue
            row = finding.row - first
            cell = WrongCell(
                row=row,
                column=positions[j],
                found=arrays[j][row],
                cause=finding.cause,
                key=keys[finding],
                reason=reason_sentence(finding, noun),
                expected=numbers_of(finding)[1] if j == finding.columns[0] else math.nan,
            )
            if finding.fix is not None and finding in fixes:
                suggested = as_held(finding.fix.values[j], columns[j].field, cell.found)
                cell = cell._replace(
                    fix=fixes[finding][0], suggested=suggested, is_sure=fixes[finding][1]
                )
            yield cell


def _by_column(findings: Sequence[Finding]) -> dict[int, Finding]:
    """The first clear finding about each cell of a row. A swap is about two."""
    found: dict[int, Finding] = {}
    for finding in findings:
        for j in finding.slip.columns if finding.slip else finding.columns[:1]:
            if finding.is_clear:
                found.setdefault(j, finding)
    return found


def as_held(value: float | str, field: Field, like: Any) -> Any:
    """A stored value, in the type of the cell that it replaces."""
    if isinstance(value, str):
        return value
    if math.isnan(value):
        return None
    if field.is_category:
        return field.levels[int(value)]
    if field.is_formatted and isinstance(like, str):
        return written(field, value)
    if field.kind == "number":
        return _number(field.offset + int(value) if value.is_integer() else value, like)
    return _moment(value, field, like)


def _number(number: float, like: Any) -> Any:
    if isinstance(like, str | Decimal):
        # With as many decimals as the cell had, and more where it takes them.
        had = len(str(like).strip().partition(".")[2])
        needed = -int(Decimal(str(number)).as_tuple().exponent)
        return type(like)(f"{Decimal(str(number)):.{max(had, needed)}f}")
    return type(like)(number) if isinstance(like, float | np.floating) else number


def _moment(value: float, field: Field, like: Any) -> Any:
    moment = as_pandas(field, np.array([value]))[0]
    if field.is_clock:
        return (dt.datetime.min + moment).time()
    if isinstance(like, pd.Period):
        return moment.to_period(like.freq)
    if not isinstance(like, str):
        return moment.date() if type(like) is dt.date else moment
    if ":" not in like and not (value + field.offset) % DAY:
        return str(moment.date())
    moment = moment if field.zone is None else moment.tz_convert(pd.Timestamp(like).tz)
    return moment.isoformat(sep="T" if "T" in like else " ")
