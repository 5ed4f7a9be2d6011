"""Match findings against the accepted lines of `find`."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import pandas as pd

from pandas_outlier._audit.accept.options import ACCEPT_THE_ISSUE, as_numbers
from pandas_outlier._display.values import show_label
from pandas_outlier._engine.case import Rows
from pandas_outlier._engine.findings.comparison import Cell, Comparison, Condition
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.views.peers_query import peers_query
from pandas_outlier._engine.views.tables import numbers_of, value_and_level

# `peers` is a query such as "pay == 'cash' and km >= 2 and km <= 3". It comes from a file, so it is
# only ever compared as text, and never evaluated.
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`"""
_CLAUSE = re.compile(rf"(?:^| and )((?:{_QUOTED}|(?! and ).)+)")
_ASKS_FOR_ONE_VALUE = re.compile(r" == | in \[|\.eq\(|^(?!not |.*notna).*\.isna\(\)")
# The value that was expected moves a little whenever rows are added. If it has moved by more than
# this share of its distance from the cell, the finding differs from the accepted one.
_EXPECTED_MAY_MOVE = 0.5
# pandas reads these texts, in lower case here, as missing values.
_READ_AS_MISSING = {"", "na", "n/a", "#n/a", "#na", "<na>", "nan", "-nan", "null", "none"}


class _Line(NamedTuple):
    """What an accepted line says besides its column, kind and value."""

    level: Any
    expected: float
    group: set[str]  # The clauses of `peers` that ask for one value, such as "pay == 'cash'".
    hides_its_group: bool  # Neither `peers` nor a model's estimate says what it was compared with.


class AcceptedFindings:
    """The accepted lines of `find`.

    A line covers the findings with its column, kind and value, in rows of the same group and with
    about the same expected value. A tip of 6 that is accepted for cash is still reported for
    vouchers.
    """

    def __init__(self, tables: Iterable[pd.DataFrame]) -> None:
        """Index the lines of these tables by their column, kind and value."""
        self._lines = defaultdict[tuple[object, ...], list[_Line]](list)
        for table in tables:
            numbers = {name: as_numbers(table[name]) for name in ("value", "expected", "n_peers")}
            for line in table.assign(**numbers).to_dict("records"):
                peers = "" if pd.isna(line["peers"]) else _escaped(line["peers"])
                is_estimate = math.isnan(line["n_peers"]) and not math.isnan(line["expected"])
                key = _key(line["column"], line["kind"], line["value"], line["level"])
                hides_its_group = not (peers or is_estimate)
                self._lines[key].append(
                    _Line(line["level"], line["expected"], _group(peers), hides_its_group)
                )

    def __bool__(self) -> bool:
        return bool(self._lines)

    def cover(self, finding: Finding, rows: Rows) -> bool:
        """Return whether a line covers the finding. Raise if only its sentence could tell."""
        label, (value, level) = finding.cell.field.label, value_and_level(finding)
        keys = {_key(column, finding.kind, value, level) for column in (label, show_label(label))}
        lines = [
            line
            for key in keys
            for line in self._lines.get(key, ())
            if _has_level(line, value, level) and _expects_the_same(line, finding)
        ]
        is_in_a_group = any(condition.low is None for condition in finding.conditions)
        if is_in_a_group and any(line.hides_its_group for line in lines):
            raise ValueError(
                f"accept cannot take the line of `find` about {label!r}. It has no `peers`, so "
                f"only its sentence says which rows it was compared with. {ACCEPT_THE_ISSUE}"
            )
        own = _clauses_of_row(finding.row, rows) if any(line.group for line in lines) else set()
        return any(line.group <= own for line in lines)


def _group(peers: str) -> set[str]:
    """Return the clauses that ask for one value. Ranges are left out, since they move daily."""
    clauses = _CLAUSE.findall(peers)
    return {each for each in clauses if _ASKS_FOR_ONE_VALUE.search(re.sub(_QUOTED, "", each))}


def _clauses_of_row(row: int, rows: Rows) -> set[str]:
    """Return, for each cell of a row, the clause that selects the rows with the same value."""
    cells = (Cell(column.field, column.values.item(row), 0) for column in rows.columns)
    clauses = (peers_query(Comparison(cell, (Condition(cell),), 0, "share")) for cell in cells)
    return {_escaped(clause) for clause in clauses if clause}


def _has_level(line: _Line, value: float, level: str | None) -> bool:
    """Compare exactly a level that is still text, so that "1.1" does not cover "1.10"."""
    is_text = math.isnan(value) and isinstance(line.level, str) and line.level != ""
    return not is_text or _escaped(line.level) == _escaped(level)


def _expects_the_same(line: _Line, finding: Finding) -> bool:
    """Return whether both expect about the same value, or either has no expected value."""
    value, expected, *_ = numbers_of(finding)
    allowed = _EXPECTED_MAY_MOVE * abs(value - line.expected)
    return math.isnan(expected + allowed) or math.isclose(expected, line.expected, abs_tol=allowed)


def _key(column: Any, kind: str, value: float, level: Any) -> tuple[object, ...]:
    return _canonical(column), kind, _canonical(level if math.isnan(value) else value)


def _escaped(cell: Any) -> str:
    """Return a cell's text with its unprintable characters escaped, as a workbook has them."""
    # XML makes all line ends alike.
    text = re.sub(r"\r\n?|_x000D_\n?", "\n", str(cell))
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _canonical(cell: Any) -> str | None:
    """Return a form of the cell that a trip through CSV or Excel does not change.

    On such a trip "007" becomes 7, "NA" becomes a missing value, "true" becomes True, and a
    number loses its last digits.
    """
    if not isinstance(cell, tuple) and pd.isna(cell):
        return None
    text = _escaped(cell).removesuffix(" 00:00:00")
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return f"{number:.14g}"
    if text.lower() in _READ_AS_MISSING:
        return None
    return text.lower() if text.lower() in ("true", "false") else text
