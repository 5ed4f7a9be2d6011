"""Choose the one format in which a column of text is read. The column decides, not the cell."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from pandas_outlier._table.date_format import DATE, date_formats
from pandas_outlier._table.field import PLAIN, TextFormat
from pandas_outlier._table.number_format import AMOUNT, DIGITS, number_formats
from pandas_outlier._table.text import (
    ANY_DATE,
    ANY_NUMBER,
    CLEAR_MAJORITY,
    FEW_LEVELS,
    ISO_DATE,
    NUMBER,
    Texts,
)

CODES = "a few numbers mixed with words, or codes such as postcodes."
_TWO_READINGS = {
    "number": (
        "the mark may set off thousands or decimals, so the numbers cannot be read safely. Pass "
        "thousands= or decimal= to pd.read_csv, or use pd.to_numeric(df[column].str.replace(...))."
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
        "times, or dates in several formats, cannot be read safely. Convert them with "
        'pd.to_datetime(df[column], format=...), whose format may be "mixed", or pd.to_timedelta.'
    ),
}
# Too long for a float; a phone number; an IP address.
_ALWAYS_A_CODE = re.compile(r"\d{16,}|\d{3} \d{3} \d{3}|\d{1,3}(\.\d{1,3}){3}")
_LONG_DIGITS = re.compile(r"\d{4,}")
# Leading zeros; capitals among digits; a ZIP code with its four more digits.
_NO_AMOUNT = re.compile(r"0\d{3,}|(?=.*\d)(?=.*[A-Z])[A-Z\d]+( \d[A-Z\d]+)?|\d+-\d+")
# In a larger share of the rows, such cells are no slips.
_MOST_SLIPS = 0.015
# With more broken rows for each that is read, the column has several formats or units.
_MOST_BROKEN = 0.1
_THOUSAND = 1_000

_Format = TypeVar("_Format", bound=TextFormat)


@dataclass(frozen=True, eq=False)
class Reading(Generic[_Format]):
    format: _Format
    values: np.ndarray  # A float or a datetime for each distinct cell, or None.

    @cached_property
    def is_read(self) -> np.ndarray:
        return pd.notna(self.values)


class Doubt(NamedTuple):
    """Why text that looks like numbers or dates is not read, and a cell that shows it."""

    cause: str
    example: str


def read_as(text_format: _Format, distinct: np.ndarray) -> Reading[_Format]:
    """A cell that is a number or a date already, as from a spreadsheet, is in no format."""
    plain = PLAIN[text_format.kind]
    values = [
        (text_format if isinstance(cell, str) else plain).parse(str(cell).strip())
        for cell in distinct
    ]
    return Reading(text_format, np.array(values, dtype=object))


def choose_reading(texts: Texts) -> Reading | Doubt | None:
    """None for text that holds neither numbers nor dates."""
    if texts.mostly(DATE) or texts.mostly(ANY_DATE):
        found, familiar = _dates(texts), ANY_DATE
    elif texts.mostly(AMOUNT) or texts.mostly(NUMBER):
        found, familiar = _code(texts) or _numbers(texts), ANY_NUMBER
    else:
        return None
    # "2B" and "1st" have the shape of a number with a unit, but need no warning.
    return found if isinstance(found, Reading) or texts.mostly(familiar) else None


def _code(texts: Texts) -> Doubt | None:
    """Digits are codes if they are too long, or if many cells beside them can only be codes."""
    if len(texts.matching(_ALWAYS_A_CODE)) == len(texts.sample):
        return Doubt(CODES, texts.sample[0][0])
    rows, codes = dict(texts.sample), texts.matching(_NO_AMOUNT)
    is_even = len({*codes, *texts.matching(_LONG_DIGITS)}) > CLEAR_MAJORITY * len(rows)
    # Beside short numbers, such as 10 beside 10A, it takes more of them.
    share = _MOST_SLIPS if is_even else 1 - CLEAR_MAJORITY
    are_many = sum(rows[code] for code in codes) > max(2, share * sum(rows.values()))
    return Doubt(CODES, codes[0]) if are_many else None


def _numbers(texts: Texts) -> Reading | Doubt:
    readings = (read_as(own, texts.distinct) for own in number_formats(texts))
    plain = next(readings)
    if plain.is_read.all() and not texts.mostly(DIGITS[","]):
        return plain
    point, comma = readings
    rivals = [plain, point]
    # Among many numbers, one or two like "1,5" are slips, and do not make a decimal comma.
    if len(texts.sample) <= FEW_LEVELS or _rows(comma, texts) - _rows(plain, texts) > 2:
        rivals.append(comma)
    best = _with_thousands(plain, point, comma) or _clear_best(rivals, texts)
    return _word(best or plain, texts) or _accepted(best, plain, texts)


def _word(reading: Reading, texts: Texts) -> Doubt | None:
    """Among a few numbers, a word shows that they are categories, as "S" does among 38 and 40."""
    unread = (cell for cell, _ in texts.sample if reading.format.parse(cell) is None)
    words = (Doubt(CODES, cell) for cell in unread if not ANY_NUMBER.fullmatch(cell))
    return next(words, None) if len(texts.sample) <= FEW_LEVELS else None


def _with_thousands(plain: Reading, point: Reading, comma: Reading) -> Reading | None:
    """The reading in which "1,268" or "1.268" is over a thousand, if the other cells say so.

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


def _dates(texts: Texts) -> Reading | Doubt:
    readings = (read_as(own, texts.distinct) for own in date_formats(texts))
    plain = next(readings)
    if _fits(plain, texts):  # Then "2014-1-01" has lost a digit, and is no other format.
        return plain
    return _accepted(_clear_best(_without_unlikely_years([plain, *readings]), texts), plain, texts)


def _without_unlikely_years(readings: list[Reading]) -> list[Reading]:
    """A year of two digits comes last, unless the column holds fewer years with it first."""
    years = [len({moment.year for moment in own.values if moment}) for own in readings]
    last = [n for n, own in zip(years, readings, strict=True) if own.format.day.endswith("%y")]
    return [
        own
        for n, own in zip(years, readings, strict=True)
        if not own.format.day.startswith("%y") or n < max(last, default=np.inf)
    ]


def _clear_best(readings: list[Reading], texts: Texts) -> Reading | None:
    """The first that reads the most rows. None if too few rows decide against another meaning."""
    best = max(readings, key=lambda own: _rows(own, texts))
    for other in readings:
        both = best.is_read & other.is_read
        only_best, only_other = (texts.counts[own.is_read & ~both].sum() for own in (best, other))
        is_close = only_best <= CLEAR_MAJORITY * (only_best + only_other)
        if is_close and (best.values[both] != other.values[both]).any():
            return None
    return best


def _rows(reading: Reading, texts: Texts) -> int:
    return texts.counts[reading.is_read].sum()


def _fits(reading: Reading, texts: Texts) -> bool:
    """Whether it reads nearly all rows. Words, as for a gap, do not count against it."""
    unread = np.flatnonzero(~reading.is_read)
    broken = sum(texts.counts[j] for j in unread if re.search(r"\d", str(texts.distinct[j])))
    return broken < _MOST_BROKEN * _rows(reading, texts)


def _accepted(best: Reading | None, plain: Reading, texts: Texts) -> Reading | Doubt:
    """The best reading if it fits, else the plain one if that reads most cells."""
    kind = plain.format.kind
    if best and _fits(best, texts):
        return best
    if texts.mostly(NUMBER if kind == "number" else ISO_DATE):
        return plain
    if best is None:
        return Doubt(_TWO_READINGS[kind], texts.first(~plain.is_read))
    return Doubt(_NO_READING[kind], texts.first(~best.is_read))
