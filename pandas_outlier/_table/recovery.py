"""Undo what a CSV file does to new rows, with what is known of the first table."""

import datetime as dt
import re
from collections.abc import Hashable
from decimal import Decimal

import numpy as np
import pandas as pd

from pandas_outlier._common.warnings import Notices
from pandas_outlier._table import text
from pandas_outlier._table.cells import distinct_values, read_column
from pandas_outlier._table.field import PLAIN, Field, TextFormat, level_text
from pandas_outlier._table.times import parse_durations

# Spreadsheets write errors such as #DIV/0! and #NAME? in place of a value.
_SHEET_ERROR = re.compile(r"#\S+[!?]")
_UNPARSEABLE = (
    "Cast {} to durations. Cells that are not durations are treated as missing. Correct them "
    "first to keep their values."
)
# A date gains or loses this ending on its way through a file.
_MIDNIGHT = " 00:00:00"


def format_of_text(series: pd.Series, field: Field) -> TextFormat | None:
    """Return the format in which to read new rows, or None to let their own cells decide.

    It is that of the first table wherever possible, because a small batch is a poor guide: a few
    numbers beside one unparseable cell look like categories.
    """
    own, plain = field.text_format, PLAIN.get(field.kind)
    if plain is None or series.dtype.kind not in "OU":
        return own
    if own is not None:
        # The rows may have been converted since, and written to a file.
        is_converted = not _count_read(series, own) and _count_read(series, plain)
        return plain if is_converted else own
    cells = series.dropna().astype(object)
    missing = sum(
        bool(text.is_missing_word(c) or _SHEET_ERROR.fullmatch(str(c).strip())) for c in cells
    )
    return (
        plain
        if missing == len(cells) or 2 * _count_read(series, plain) > len(cells) - missing
        else None
    )


def _count_read(series: pd.Series, text_format: TextFormat) -> int:
    column = read_column(series.name, series, Notices(), text_format)
    return 0 if column is None else int(np.count_nonzero(~column.missing))


def with_durations(series: pd.Series, field: Field, notices: Notices) -> pd.Series:
    """Return text as durations, where the first table held durations or times of day.

    If most cells are durations, the others become missing with a warning, as among numbers.
    """
    if field.kind != "duration" or series.dtype.kind not in "OU":
        return series
    codes, distinct = distinct_values(series)
    if not all(isinstance(cell, str) for cell in distinct):
        return series
    texts = text.Texts(distinct, np.bincount(codes[codes >= 0], minlength=len(distinct)))
    if texts.sample and not texts.mostly(text.DURATION):
        return series
    durations = parse_durations(distinct)
    if (unparseable := texts.first(durations.isna().to_numpy())) is not None:
        notices.add(_UNPARSEABLE, field.label, unparseable)
    return pd.Series(durations.reindex(codes).array, series.index, name=series.name)


def known_spellings(field: Field, levels: tuple[Hashable, ...]) -> list[str | None]:
    """Return the text of each new level, or of the one known level that it comes from.

    A CSV file turns the category "007" into the number 7, for example.
    """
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
    """Return what a level may come back as from a file, each with whether that is text."""
    if isinstance(level, str | Decimal) and text.NUMBER.fullmatch(str(level).strip()):
        return [(level_text(float(level)), False)]
    if isinstance(level, dt.date) or (isinstance(level, str) and text.ISO_DATE.fullmatch(level)):
        day = str(level).removesuffix(_MIDNIGHT)
        return [(day, True), (day, False), (day + _MIDNIGHT, False)]
    return []
