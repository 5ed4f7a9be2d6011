"""Notice a file that was read with the wrong separator, or with a title above its header."""

import numpy as np
import pandas as pd

from pandas_outlier._table.cells import take_rows
from pandas_outlier._table.date_format import DATE
from pandas_outlier._table.number_format import AMOUNT
from pandas_outlier._table.text import is_missing_word

# Delimited files nearly always use one of these.
_SEPARATORS = ";\t|,"
# This many rows reach past a title and its notes.
_FIRST_ROWS = 30


def misread_message(frame: pd.DataFrame) -> str | None:
    """Return what seems to have gone wrong in reading the file and how to fix it, or None."""
    labels = [str(label) for label in frame.columns]
    for separator in _SEPARATORS:
        count = "".join(labels).count(separator)
        if count >= max(1, len(labels)) and _most_rows_hold(frame, separator, count):
            return (
                f"The header and the rows are full of {separator!r}, so the file seems to have "
                f"been read with the wrong separator: pass sep={separator!r} when reading it."
            )
    is_unnamed = np.array(["Unnamed: " in label for label in labels], dtype=bool)
    if (row := _header_row(frame, is_unnamed)) is not None:
        return (
            "One of the first rows holds names above numbers or dates, so the header may be on "
            f"another row, below a title: pass header={row + 1} when reading the file."
        )
    if 2 * is_unnamed.sum() >= len(labels) > 2:
        return (
            "Most columns are unnamed, so the header may be on another row: pass header= or "
            "skiprows= when reading the file."
        )
    return None


def _first_lines(frame: pd.DataFrame) -> np.ndarray:
    """Return the first rows as an array of text, including an index of text.

    pandas moves the leading fields to the index if a line has more fields than the header.
    """
    head = take_rows(frame, range(min(len(frame), _FIRST_ROWS)))
    cells = head.to_numpy(dtype=object)
    if head.index.dtype.kind == "O":
        cells = np.hstack([pd.DataFrame(head.index.tolist(), dtype=object), cells])
    return np.frompyfunc(str, 1, 1)(cells)


def _most_rows_hold(frame: pd.DataFrame, separator: str, count: int) -> bool:
    """Return whether most of the first rows contain the separator at least `count` times."""
    lines = _first_lines(frame)
    return 2 * sum("".join(line).count(separator) >= count for line in lines) > len(lines)


def _header_row(frame: pd.DataFrame, is_unnamed: np.ndarray) -> int | None:
    """Return the position of the row that seems to be the real header, or None.

    A title above the header leaves columns of text unnamed, or pushes the first ones into the
    index. The header is then the first row without missing cells, if it holds no numbers or dates
    and some column below it mostly does.
    """
    is_text = np.array([dtype.kind == "O" for dtype in frame.dtypes], dtype=bool)
    is_pushed = frame.index.dtype.kind == "O" and not any(frame.index.names)
    if not (is_text & (is_unnamed | is_pushed)).any():
        return None
    lines = _first_lines(frame.head(_FIRST_ROWS).loc[:, is_text])
    is_value = np.frompyfunc(_is_value, 1, 1)(lines).astype(bool)
    for row, line in enumerate(lines[:-1]):
        if not any(map(is_missing_word, line)):  # The first full line is the header, or else data.
            has_values_below = (2 * is_value[row + 1 :].mean(axis=0) > 1).any()
            return row if has_values_below and not is_value[row].any() else None
    return None


def _is_value(cell: str) -> bool:
    return bool(AMOUNT.fullmatch(cell.strip()) or DATE.fullmatch(cell.strip()))
