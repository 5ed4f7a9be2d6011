"""What a trip through a CSV file does to new rows, undone with what the first table knows."""

import datetime as dt
import re
from collections.abc import Hashable
from decimal import Decimal

import numpy as np
import pandas as pd

from pandas_outlier._table import text
from pandas_outlier._table.cells import read_column
from pandas_outlier._table.field import PLAIN, Field, TextFormat, level_text
from pandas_outlier._warnings import Notices

_SHEET_ERROR = re.compile(r"#\S+[!?]")
_DURATION = re.compile(r"(-?\d+ days?,? \+?)?\d+:\d\d:\d\d(\.\d+)?|-?\d+ days?")
_MIDNIGHT = " 00:00:00"


def format_of_text(series: pd.Series, field: Field) -> TextFormat | None:
    """How new text is read: as the first rows were. None leaves that to the new rows themselves.

    A few rows with a stray cell may look like codes, though the column holds numbers.
    """
    own, plain = field.text_format, PLAIN.get(field.kind)
    if plain is None or series.dtype.kind not in "OU":
        return own
    if own is not None:
        # The rows may have been converted since, and written to a file.
        is_converted = not _count_read(series, own) and _count_read(series, plain)
        return plain if is_converted else own
    cells = series.dropna().astype(object)
    gaps = sum(bool(text.is_gap(c) or _SHEET_ERROR.fullmatch(str(c).strip())) for c in cells)
    return (
        plain if gaps == len(cells) or 2 * _count_read(series, plain) > len(cells) - gaps else None
    )


def _count_read(series: pd.Series, text_format: TextFormat) -> int:
    column = read_column(series.name, series, Notices(), text_format)
    return 0 if column is None else int(np.count_nonzero(~column.missing))


def with_durations(series: pd.Series, field: Field) -> pd.Series:
    """Where pandas wrote durations or times of day as text."""
    if field.kind != "duration" or series.dtype.kind not in "OU":
        return series
    cells = series.dropna()
    if len(cells) and all(isinstance(cell, str) and _DURATION.fullmatch(cell) for cell in cells):
        return pd.to_timedelta(series.astype(object))
    return series


def known_spellings(field: Field, levels: tuple[Hashable, ...]) -> list[str | None]:
    """Each new level's text, or that of the one known level that a file would turn into it."""
    known, texts = set(field.level_texts), list(map(level_text, levels))
    if known.issuperset(texts):
        return texts
    origins: dict[tuple[str | None, bool], list[str | None]] = {}
    for level, own in zip(field.levels, field.level_texts, strict=True):
        for spelling in _spellings(level):
            origins.setdefault(spelling, []).append(own)
    found = (
        origins.get((own, isinstance(v, str)), []) for own, v in zip(texts, levels, strict=True)
    )
    return [
        origin[0] if own not in known and len(origin) == 1 else own
        for own, origin in zip(texts, found, strict=True)
    ]


def _spellings(level: Hashable) -> list[tuple[str | None, bool]]:
    """What it may come back as, and whether that is text."""
    if isinstance(level, str | Decimal) and text.NUMBER.fullmatch(str(level).strip()):
        return [(level_text(float(level)), False)]
    if isinstance(level, dt.date) or (isinstance(level, str) and text.ISO_DATE.fullmatch(level)):
        day = str(level).removesuffix(_MIDNIGHT)
        return [(day, True), (day, False), (day + _MIDNIGHT, False)]
    return []
