"""A report as an Excel workbook. Users' text is always written as text, never as a formula."""

import datetime as dt
import io
import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._audit.views.data import ReportData
from pandas_outlier._audit.views.text import NO_CLEAR_REASON, headline
from pandas_outlier._audit.views.xlsx_escapes import with_escaped_text
from pandas_outlier._common import limits
from pandas_outlier._common.files import FilePath, replace_file
from pandas_outlier._display.values import show_cell, show_label, with_visible_controls
from pandas_outlier._table.cells import take_rows

try:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.utils import get_column_letter
except ImportError as error:
    raise ImportError(
        'to_excel needs openpyxl: pip install openpyxl, or install the "excel" extra.'
    ) from error

_MOST_ROWS = 1_048_576  # Excel's limit for a sheet.
_MOST_COLUMNS = 16_384  # Excel's limit for a sheet.
_MOST_CHARACTERS = 32_767  # Excel's limit for a cell, in UTF-16 code units.
_MOST_DIGITS = 15  # Excel turns any further digits of a number into zeros.
_FIRST_YEAR = 1900  # Where Excel's calendar starts.
_MOST_DAYS = 2_958_465  # Where it ends, which also bounds a duration.
_FORMULA_OPENINGS = ("=", "+", "-", "@")  # Excel evaluates such text once a reviewer edits it.

_CELL_WIDTH = 19  # In characters. Excel shows #### for a date and time in a narrower column.
# Columns of sentences and phrases are wider, and their text wraps.
_WIDTHS = dict.fromkeys(["Reason", "reason", "text"], 60)
_WIDTHS |= dict.fromkeys(["Issue", "Suggested", "key", "fix", "witness", "note"], 30)
_SUSPECT = PatternFill("solid", fgColor="FFFFD9D0")
_BOLD = Font(bold=True)
_TOP = Alignment(vertical="top")
_WRAPPED = Alignment(wrap_text=True, vertical="top")

_Column = tuple[Any, Any]  # A name, and a sequence of values.


def write_workbook(data: ReportData, tables: Mapping[str, pd.DataFrame], path: FilePath) -> None:
    """Write the sheet "Rows", and a sheet for each of `tables` under its name.

    The file at `path` is replaced only once the new one is complete.
    """
    fix = "Write the report's tables with to_csv instead."
    lines = max(len(data.rows), *map(len, tables.values()))
    limits.refuse_above(_MOST_ROWS - 1, lines, "rows for Excel", fix)
    room = _MOST_COLUMNS - data.frame.index.nlevels - 3
    limits.refuse_above(room, len(data.columns), "columns for Excel", fix)
    book = Workbook(write_only=True)
    book.properties.creator = None
    book.properties.title = _text(data.title or headline(data))[:255]
    _write_rows(book.create_sheet("Rows"), data)
    for name, table in tables.items():
        index = _index_columns(table.index) if name == "Cells" else []
        index = [(f"row {own}" if own in table else own, labels) for own, labels in index]
        _write_sheet(book.create_sheet(name), [*index, *table.items()], {})
    whole = io.BytesIO()
    book.save(whole)
    replace_file(path, with_escaped_text(whole.getvalue()))


def _index_columns(index: pd.Index) -> list[_Column]:
    return [
        ("Row" if name is None else show_label(name), index.get_level_values(level))
        for level, name in enumerate(index.names)
    ]


def _write_rows(sheet: Any, data: ReportData) -> None:
    """Write each reported row after its issue, reasons and fixes, with suspect cells colored."""
    values, rows = take_rows(data.frame, list(data.rows)), data.rows.values()
    names = [show_label(label) for label in values.columns]
    fixes = (
        [f"{names[j]}: {show_cell(new)}" for j, new in row.suggestions.items()] for row in rows
    )
    columns = [
        *_index_columns(values.index),
        ("Issue", [row.issue or NO_CLEAR_REASON for row in rows]),
        ("Reason", ["\n".join(row.sentences) for row in rows]),
        ("Suggested", ["\n".join(own) or None for own in fixes]),
    ]
    places = {j: place for place, j in enumerate(data.columns, start=len(columns))}
    columns += [(names[j], values.iloc[:, j].array) for j in data.columns]
    colored = {
        line: [places[j] for j in row.suspects if j in places] for line, row in enumerate(rows)
    }
    _write_sheet(sheet, columns, colored)


def _write_sheet(sheet: Any, columns: Sequence[_Column], colored: Mapping[int, list[int]]) -> None:
    """Write columns under a header that stays in view and has filters.

    `colored` has the positions of the cells to color, by their line.
    """
    names, values = zip(*columns, strict=True)
    for number, name in enumerate(names, start=1):
        sheet.column_dimensions[get_column_letter(number)].width = _WIDTHS.get(name, _CELL_WIDTH)
    sheet.freeze_panes = "B2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(names))}{len(values[0]) + 1}"
    header = [_cell(sheet, name, is_wrapped=True) for name in names]
    for cell in header:
        cell.font = _BOLD
    sheet.append(header)
    for line, row in enumerate(zip(*values, strict=True)):
        cells = [_cell(sheet, own, name in _WIDTHS) for name, own in zip(names, row, strict=True)]
        for place in colored.get(line, ()):
            cells[place].fill = _SUSPECT
        sheet.append(cells)


def _cell(sheet: Any, value: Any, is_wrapped: bool) -> Any:
    """Return a cell that holds the value. Text is marked so that it is never a formula."""
    value = _as_excel_holds_it(value)
    cell = WriteOnlyCell(sheet, value)
    cell.alignment = _WRAPPED if is_wrapped else _TOP
    if isinstance(value, str):
        cell.data_type = "s"
        cell.quotePrefix = value.startswith(_FORMULA_OPENINGS)
    return cell


def _as_excel_holds_it(value: Any) -> Any:
    """Return a value in a type that Excel holds exactly, or else as text."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, np.timedelta64):  # It passes for an integer.
        return str(value)
    if isinstance(value, dt.timedelta) and 0 <= value.total_seconds() < _MOST_DAYS * 86_400:
        return value
    if isinstance(value, int | np.integer) and len(str(abs(int(value)))) <= _MOST_DIGITS:
        return int(value)
    if isinstance(value, Decimal) and value.is_finite():
        return float(value) if Decimal(f"{float(value):.{_MOST_DIGITS}g}") == value else str(value)
    if isinstance(value, float | np.floating) and math.isfinite(value):
        return float(str(value))  # By way of text, a float32 keeps its own digits.
    is_plain = isinstance(value, dt.date | dt.time) and getattr(value, "tzinfo", None) is None
    # Excel rounds to milliseconds, which would take the very last moment past its calendar.
    is_last = isinstance(value, dt.datetime) and value.year == dt.MAXYEAR and value.microsecond > 0
    if (
        is_plain
        and not is_last
        and _FIRST_YEAR <= getattr(value, "year", _FIRST_YEAR) <= dt.MAXYEAR
    ):
        is_day = isinstance(value, dt.datetime) and value.time() == dt.time()
        return value.date() if is_day else value
    return _text(str(value))


def _text(text: str) -> str:
    """Return text that a cell can hold. If it is too long, it ends in an ellipsis."""
    text = with_visible_controls(text)
    units = text.encode("utf-16-le")  # Excel counts an emoji as two characters.
    if len(units) <= 2 * _MOST_CHARACTERS:
        return text
    return units[: 2 * _MOST_CHARACTERS - 2].decode("utf-16-le", "ignore") + "…"
