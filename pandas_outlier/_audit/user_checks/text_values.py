"""Read a column of text as numbers, dates or durations, for a check that treats it as such."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._common.warnings import quoted, warn
from pandas_outlier._table.cells import EXACT_INTEGERS, distinct_values
from pandas_outlier._table.date_format import DATE, DateFormat
from pandas_outlier._table.field import PLAIN, Field, Kind, TextFormat
from pandas_outlier._table.number_format import AMOUNT
from pandas_outlier._table.reading import Reading, choose_reading, read_as
from pandas_outlier._table.recovery import format_of_text
from pandas_outlier._table.text import DURATION, ISO_DATE, Texts, is_missing_word
from pandas_outlier._table.times import parse_durations


class TextValues:
    """A Series of text, and the values that it stands for. Nothing is read until it is needed.

    `field` describes the column as the report read it, if it did. For a baseline that is how the
    history was read, which settles formats that a small batch leaves open, such as 01/02/2024.
    """

    def __init__(self, series: pd.Series, field: Field | None) -> None:
        self.series, self.field = series, field
        self._read: dict[Kind, pd.Series] = {}
        self._has_warned = False

    @cached_property
    def _cells(self) -> tuple[np.ndarray, Texts]:
        """Each row's position among the distinct cells, or -1 if it is missing, and those cells."""
        codes, distinct = distinct_values(self.series)
        return codes, Texts(distinct, np.bincount(codes[codes >= 0], minlength=len(distinct)))

    @cached_property
    def text_format(self) -> TextFormat | None:
        """The format of the column, or None if it holds neither numbers nor dates."""
        if self.field is not None and (known := format_of_text(self.series, self.field)):
            return known
        reading = choose_reading(self._cells[1])
        return reading.format if isinstance(reading, Reading) else None

    @cached_property
    def kind(self) -> Kind | None:
        """What the column holds, judged by its cells alone. None is for words and codes."""
        if self.text_format is not None:
            return "date" if isinstance(self.text_format, DateFormat) else "number"
        return "duration" if self._cells[1].mostly(DURATION) else None

    @cached_property
    def is_word(self) -> np.ndarray:
        """Which rows hold text that is no number or date in any format, and no word for missing."""
        codes, texts = self._cells
        cells = (str(cell).strip() for cell in texts.distinct)
        is_word = [
            not (
                is_missing_word(cell)
                or any(shape.fullmatch(cell) for shape in (AMOUNT, DATE, DURATION))
            )
            for cell in cells
        ]
        return np.array([*is_word, False])[codes]

    def read(self, kind: Kind, other: "TextValues | None" = None) -> pd.Series:
        """Return the cells as values of this kind, with those that are none missing.

        A column without a format of its own takes that of the `other` column in the comparison,
        or else is read as plain numbers or ISO dates. So codes such as "007" can be compared.
        """
        if kind not in self._read:
            codes, texts = self._cells
            if kind == "duration":
                values = parse_durations(texts.distinct)
            else:
                formats = (self.text_format, other and other.text_format, PLAIN[kind])
                text_format = next(own for own in formats if own and own.kind == kind)
                as_values = _as_numbers if kind == "number" else _as_dates
                values = as_values(read_as(text_format, texts.distinct).values, texts.distinct)
            rows = values.reindex(codes).array
            self._read[kind] = pd.Series(rows, self.series.index, name=self.series.name)
        return self._read[kind]

    def note_unread(self, kind: Kind, is_unread: np.ndarray) -> None:
        """Warn of cells that a check cannot judge, or raise if the whole column is unreadable."""
        codes, texts = self._cells
        slots = np.unique(codes[is_unread & (codes >= 0)])
        example = next((cell for cell in texts.distinct[slots] if not is_missing_word(cell)), None)
        if example is None or self._has_warned:
            return
        cells = f"cells of {self.series.name!r} such as {quoted([example])}"
        if is_unread.all() and (self.field is None or self.field.kind != kind):
            raise ValueError(f"{cells} cannot be read as {kind}s. Convert the column first.")
        warn(f"The checks treat {cells} as missing, since they cannot be read as {kind}s.")
        self._has_warned = True

    def meaning_of(self, literal: str, is_ordering: bool) -> Any:
        """Return the date or duration that a string in a check stands for, or else None.

        The syntax has no other way to write these. A number has one, so quoted digits are text.
        The result is a string that pandas understands, so that it takes the column's time zone.
        """
        if not any(map(str.isdigit, literal)):
            return None
        with suppress(ValueError):
            if isinstance(self.text_format, DateFormat):
                if moment := self.text_format.parse(literal):
                    return str(moment)
                if is_ordering or ISO_DATE.fullmatch(literal):
                    return str(pd.Timestamp(literal))
            elif self.kind == "duration" and is_ordering:
                return str(pd.Timedelta(literal))
        return None


def _as_numbers(values: np.ndarray, cells: np.ndarray) -> pd.Series:
    """Return floats, except that whole numbers which a float would round stay exact."""
    numbers = pd.Series(values.astype(float))
    too_long = np.flatnonzero(numbers.abs() >= EXACT_INTEGERS)
    if len(too_long):
        numbers = numbers.astype(object)
    for slot in too_long.tolist():
        with suppress(ValueError):  # Such as 1e20, which is not meant to be exact.
            numbers[slot] = int(cells[slot])
    return numbers


def _as_dates(values: np.ndarray, cells: np.ndarray) -> pd.Series:
    """Return dates in the time zone that they are written in, or in UTC if they have several."""
    zones = {moment.tzinfo for moment in values if moment is not None}
    if zones <= {None}:
        return pd.Series(values, dtype="datetime64[us]")
    dates = pd.Series(values, dtype="datetime64[us, UTC]")
    return dates.dt.tz_convert(zones.pop()) if len(zones) == 1 else dates
