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

_TEXT_WIDTH = 60  # In characters, for a sentence.
_CELL_WIDTH = 14  # For a number or a short label.
_DATE_WIDTH = 20  # Excel shows #### for a date and time in a narrower column.
_WIDTHS = dict.fromkeys(["reason", "text"], _TEXT_WIDTH)
_WIDTHS |= dict.fromkeys(["key", "fix", "witness", "note"], _TEXT_WIDTH // 2)
_SUSPECT = PatternFill("solid", fgColor="FFFFD9D0")
_BOLD = Font(bold=True)
_TOP = Alignment(vertical="top")
_WRAPPED = Alignment(wrap_text=True, vertical="top")


def write_workbook(data: ReportData, tables: Mapping[str, pd.DataFrame], path: FilePath) -> None:
    """Write the sheet "Rows", and a sheet for each of `tables` under its name.

    The file at `path` is replaced only once the new one is complete.
    """
    rows, fix = data.values, "Write the report's tables with to_csv instead."
    limits.refuse_above(
        _MOST_ROWS - 1, max(map(len, [rows, *tables.values()])), "rows for Excel", fix
    )
    limits.refuse_above(
        _MOST_COLUMNS - rows.index.nlevels - 3, len(data.columns), "columns for Excel", fix
    )
    book = Workbook(write_only=True)
    book.properties.creator = None
    book.properties.title = _text(data.title or headline(data))[:255]
    _write_rows(book.create_sheet("Rows"), data)
    for name, table in tables.items():
        _write_table(book.create_sheet(name), table, has_rows=name == "Cells")
    whole = io.BytesIO()
    book.save(whole)
    replace_file(path, with_escaped_text(whole.getvalue()))


def _index_names(index: pd.Index) -> list[str]:
    return [show_label(name) if name is not None else "Row" for name in index.names]


def _write_table(sheet: Any, table: pd.DataFrame, has_rows: bool) -> None:
    """Write a table so that `read_excel` gives it back. With `has_rows`, its index comes first."""
    index = table.index
    names = _index_names(index) if has_rows else []
    names = [f"row {name}" if name in table else name for name in names]
    columns = [list(index.get_level_values(level)) for level in range(len(names))]
    columns += [list(table[name].array) for name in table]
    names += list(table.columns)
    _start(sheet, names, [_WIDTHS.get(name, _CELL_WIDTH) for name in names], len(table))
    for line in zip(*columns, strict=True):
        sheet.append([_cell(sheet, value) for value in line])


def _write_rows(sheet: Any, data: ReportData) -> None:
    """Write each reported row after its issue, reasons and fixes, with suspect cells colored."""
    values, levels = data.values, data.values.index.nlevels
    names = [show_label(label) for label in values.columns]
    widths = [_CELL_WIDTH] * levels + [_TEXT_WIDTH // 2, _TEXT_WIDTH, _TEXT_WIDTH // 2]
    widths += [
        _DATE_WIDTH if dtype.kind == "M" else _CELL_WIDTH
        for dtype in values.dtypes.iloc[data.columns]
    ]
    header = [*_index_names(values.index), "Issue", "Reason", "Suggested"]
    header += [names[j] for j in data.columns]
    _start(sheet, header, widths, len(values))
    labels = [list(values.index.get_level_values(level)) for level in range(levels)]
    columns = {j: list(values.iloc[:, j].array) for j in data.columns}
    for line, row in enumerate(data.rows.values()):
        fixes = "\n".join(f"{names[j]}: {show_cell(new)}" for j, new in row.suggestions.items())
        texts = row.issue or NO_CLEAR_REASON, "\n".join(row.sentences), fixes or None
        words = [_cell(sheet, text) for text in texts]
        for cell in words:
            cell.alignment = _WRAPPED
        cells = {j: _cell(sheet, column[line]) for j, column in columns.items()}
        for j in row.suspects.intersection(cells):
            cells[j].fill = _SUSPECT
        sheet.append([*(_cell(sheet, level[line]) for level in labels), *words, *cells.values()])


def _start(sheet: Any, names: Sequence[str], widths: Sequence[int], rows: int) -> None:
    """Write a header that stays in view and has filters, for a sheet of so many `rows`."""
    for number, width in enumerate(widths, start=1):
        sheet.column_dimensions[get_column_letter(number)].width = width
    sheet.freeze_panes = "B2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(names))}{rows + 1}"
    header = [_cell(sheet, name) for name in names]
    for cell in header:
        cell.font, cell.alignment = _BOLD, _WRAPPED
    sheet.append(header)


def _cell(sheet: Any, value: Any) -> Any:
    """Return a cell that holds the value. Text is marked so that it is never a formula."""
    value = _as_excel_holds_it(value)
    cell = WriteOnlyCell(sheet, value)
    cell.alignment = _TOP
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
        return (
            _as_excel_holds_it(own)
            if isinstance(own := value.astype("m8[us]").item(), dt.timedelta)
            and value.dtype not in ("m8[Y]", "m8[M]")
            else str(value)
        )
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
