"""Choose the one format in which a column of text is read as numbers or dates.

The whole column decides, never the single cell: one day above 12 shows that days come first. A
column is read only if one format fits nearly all of it, and `lossless.py` finds that no information
would be lost.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np
import pandas as pd

from pandas_outlier._table import lossless
from pandas_outlier._table.date_format import DATE, date_formats
from pandas_outlier._table.field import PLAIN, TextFormat
from pandas_outlier._table.lossless import FEW_ROWS, Refusal
from pandas_outlier._table.number_format import AMOUNT, DIGITS, NumberFormat, number_formats
from pandas_outlier._table.text import (
    ANY_DATE,
    ANY_NUMBER,
    CLEAR_MAJORITY,
    FEW_LEVELS,
    NUMBER,
    Texts,
)

_TWO_READINGS = {
    "number": (
        "it is unclear whether the comma or point marks thousands or decimals, so the numbers "
        "cannot be read safely. Pass thousands= or decimal= to pd.read_csv, or use "
        "pd.to_numeric(df[column].str.replace(...))."
    ),
    "date": (
        "the order of day, month and year is unclear, so the dates cannot be read safely. Convert "
        "them with pd.to_datetime(df[column], dayfirst=True), or with dayfirst=False or format=."
    ),
}
_NO_READING = {
    "number": (
        "the units or formats differ, so the numbers cannot be read safely. Take them apart with "
        r'df[column].str.extract(r"(\D*)([\d.,]+)(.*)"), and convert them to one unit.'
    ),
    "date": (
        "the cells hold dates in several formats, or times without a date, which cannot be read "
        'safely. Convert them with pd.to_datetime(df[column], format="mixed") or pd.to_timedelta.'
    ),
}
# With more broken rows than this for each that is read, the column has several formats or units.
_MOST_BROKEN = 0.1
# Taking a thousands mark for a decimal one makes a number smaller by this factor.
_THOUSAND = 1_000

_Format = TypeVar("_Format", bound=TextFormat)


@dataclass(frozen=True, eq=False)
class Reading(Generic[_Format]):
    """Hold the distinct cells of a column as one format reads them."""

    format: _Format
    values: np.ndarray  # A float or a datetime for each cell, or None if it breaks the format.

    @cached_property
    def is_read(self) -> np.ndarray:
        return pd.notna(self.values)


def read_as(text_format: _Format, distinct: np.ndarray) -> Reading[_Format]:
    """Read cells in a given format.

    A cell that is a number or a date already, as from a spreadsheet, is taken as it is. That does
    not hold where the texts have a unit that it lacks: 0.45 beside "45%" is not 0.45 percent.
    """
    needs_unit = isinstance(text_format, NumberFormat) and text_format.needs_unit
    of_objects = text_format if needs_unit else PLAIN[text_format.kind]
    values = [
        (text_format if isinstance(cell, str) else of_objects).parse(str(cell).strip())
        for cell in distinct
    ]
    return Reading(text_format, np.array(values, dtype=object))


def choose_reading(texts: Texts) -> Reading | Refusal | None:
    """Return the reading of a column, or why it has none, or None if it is ordinary text."""
    if texts.mostly(DATE) or texts.mostly(ANY_DATE):
        found, familiar = _read_dates(texts), ANY_DATE
    elif texts.mostly(AMOUNT) or texts.mostly(NUMBER):
        found, familiar = lossless.labels_or_limits(texts) or _read_numbers(texts), ANY_NUMBER
    else:
        return None
    # "2B", "1st" and "<=50K" have the shape of a number, but nobody expects them to be cast.
    return found if isinstance(found, Reading) or texts.mostly(familiar) else None


def _read_numbers(texts: Texts) -> Reading | Refusal:
    """Choose among plain numbers, and formatted ones with a decimal point or a decimal comma."""
    readings = (read_as(own, texts.distinct) for own in number_formats(texts))
    plain = next(readings)
    best: Reading | None = plain
    if not plain.is_read.all() or texts.mostly(DIGITS[","]):
        point, comma = readings
        rivals = [plain, point]
        # Among many numbers, one or two like "1,5" are errors, and do not make a decimal comma.
        if (
            len(texts.sample) <= FEW_LEVELS
            or _rows_read(comma, texts) - _rows_read(plain, texts) > FEW_ROWS
        ):
            rivals.append(comma)
        best = _with_thousands(plain, point, comma) or _unambiguous_best(rivals, texts)
    found = lossless.words_of_a_scale((best or plain).values, texts) or _reading_or_refusal(
        best, plain, texts
    )
    if isinstance(found, Refusal):
        return found
    refusal = lossless.lost_digits(found.format, found.values, texts)
    return refusal or lossless.lost_words(found.values, texts) or found


def _with_thousands(plain: Reading, point: Reading, comma: Reading) -> Reading | None:
    """Return the reading in which "1,268" or "1.268" is over a thousand, if other cells say so.

    They do if they are whole numbers. Were the mark a decimal one, with zeros dropped from the
    end, cells with one or two decimals would be far more common than cells with none.
    """
    by_point, by_comma = np.abs(point.values.astype(float)), np.abs(comma.values.astype(float))
    is_larger = by_point > by_comma
    large, small = (point, comma) if is_larger.any() else (comma, point)
    disputed = np.fmin(by_point, by_comma)[is_larger | (by_point < by_comma)]
    whole, against = by_point[by_point == by_comma], np.sum(small.is_read & ~large.is_read)
    if 2 * against >= len(disputed):
        return None
    if large is comma and np.array_equal(plain.is_read, point.is_read):
        # pandas would take these for decimals. Only whole numbers just below them overrule that.
        is_below = np.sqrt(_THOUSAND) * disputed.min() < whole.max(initial=0) < _THOUSAND
        return large if is_below and 2 * against < len(whole) else None
    # Where these signs come before an amount, a comma is never its decimal mark.
    is_dollars = large is point and point.format.positive.startswith(("$", "£", "¥", "₹"))
    return large if is_dollars or 2 * against < len(whole) else None


def _read_dates(texts: Texts) -> Reading | Refusal:
    """Choose ISO 8601 if it fits, or else the order of day, month and year that clearly does."""
    readings = (read_as(own, texts.distinct) for own in date_formats(texts))
    plain = next(readings)
    best: Reading | None = plain
    if not _fits(plain, texts):  # If it does, "2014-1-01" has lost a digit, and is no other format.
        best = _unambiguous_best(_without_unlikely_years([plain, *readings]), texts)
    found = _reading_or_refusal(best, plain, texts)
    if isinstance(found, Refusal):
        return found
    refusal = lossless.lost_dates(found.format, found.values, texts)
    return refusal or lossless.lost_words(found.values, texts) or found


def _without_unlikely_years(readings: list[Reading]) -> list[Reading]:
    """Drop the readings with a year of two digits first, unless that gives fewer years."""
    years = [len({moment.year for moment in own.values if moment}) for own in readings]
    last = [n for n, own in zip(years, readings, strict=True) if own.format.day.endswith("%y")]
    return [
        own
        for n, own in zip(years, readings, strict=True)
        if not own.format.day.startswith("%y") or n < max(last, default=np.inf)
    ]


def _unambiguous_best(readings: list[Reading], texts: Texts) -> Reading | None:
    """Return the first reading that reads the most rows.

    Return None if another one gives other values, and too few rows decide between the two.
    """
    best = max(readings, key=lambda own: _rows_read(own, texts))
    for other in readings:
        both = best.is_read & other.is_read
        only_best, only_other = (texts.counts[own.is_read & ~both].sum() for own in (best, other))
        is_close = only_best <= CLEAR_MAJORITY * (only_best + only_other)
        if is_close and (best.values[both] != other.values[both]).any():
            return None
    return best


def _reading_or_refusal(best: Reading | None, plain: Reading, texts: Texts) -> Reading | Refusal:
    """Return the best reading if it fits, else the plain one if that does, or else the reason."""
    if best and _fits(best, texts):
        return best
    is_nearly_plain = _broken_rows(plain, texts) < min(FEW_ROWS + 1, _rows_read(plain, texts))
    if is_nearly_plain or _fits(plain, texts):
        return plain
    causes, unread = (_NO_READING, best) if best else (_TWO_READINGS, plain)
    return Refusal(causes[plain.format.kind], texts.first(~unread.is_read), is_category=False)


def _fits(reading: Reading, texts: Texts) -> bool:
    """Return whether so few rows break the format that they may be entry errors."""
    return _broken_rows(reading, texts) < _MOST_BROKEN * _rows_read(reading, texts)


def _rows_read(reading: Reading, texts: Texts) -> int:
    return texts.counts[reading.is_read].sum()


def _broken_rows(reading: Reading, texts: Texts) -> int:
    """Count the unread rows that have a digit. A word says nothing against the format."""
    unread = np.flatnonzero(~reading.is_read)
    return sum(texts.counts[j] for j in unread if re.search(r"\d", str(texts.distinct[j])))
