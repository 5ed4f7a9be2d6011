"""Test whether a column of text would lose information if it were read as numbers or dates.

Each test returns a `Refusal` that says what would be lost, or None. A few odd cells are taken for
entry errors: they become missing values, which `find` and `report` quote. If there are many, they
are part of what the column holds, and it stays text.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._table.date_format import DateFormat
from pandas_outlier._table.number_format import NumberFormat, is_more_than_a_number
from pandas_outlier._table.text import (
    ANY_NUMBER,
    CLEAR_MAJORITY,
    FEW_LEVELS,
    Texts,
    is_missing_word,
)

LOOKS_LIKE_LABELS = (
    "the cells look like labels, such as postcodes or sizes, and not like amounts. Each value is "
    "a category. To use them as numbers, convert them first."
)
_LIMITS = (
    "some cells hold a limit or a scale, as '<5' and '2.5K' do, which a plain number would lose. "
    "To use the column as numbers, convert it first."
)
_SAME_NUMBER = (
    "cells that differ would become the same number, as the sections 1.1 and 1.10 would. If they "
    "are amounts, convert them with pd.to_numeric."
)
_TOO_LONG = (
    "the numbers have more digits than a float can hold. If the last digits do not matter, "
    "convert them with .astype(float)."
)
_WORDS = (
    "many cells hold words, which would all become missing values. To use the column as numbers "
    "or dates, replace the words first."
)
_CENTURY = (
    "a year of two digits may be in either century, so the dates cannot be read safely. Convert "
    "them with pd.to_datetime(df[column], format=...), and correct the century where needed."
)
_NANOSECONDS = (
    "some times differ by less than a microsecond, which would be lost in reading them from text. "
    "Convert them with pd.to_datetime."
)

# Odd cells in up to this share of the rows may be entry errors.
_MOST_ERRORS = 0.015
# So many odd rows may be entry errors even in a short table.
FEW_ROWS = 2
# Words in this share of the rows are a part of what the column holds.
_MANY_WORDS = 0.1
# A scale, such as school grades or shoe sizes, has no more steps than this.
_MOST_STEPS = 30
# A step of a scale has at least so many rows.
_LEAST_ROWS_OF_A_STEP = 5
# A float holds every whole number of up to so many digits.
_EXACT_DIGITS = 15
# `strptime` puts the years 00 to 68 in this century. From 2040 on, they are as likely to be births
# in the last one. Earlier years cover the usual expiry and due dates.
_FIRST_DOUBTFUL_YEAR = 2040
# Years before this were read as the 1900s.
_CENTURY_START = 2000

# These are phone numbers and IP addresses, whose spaces and dots do not group thousands.
_PHONE_OR_ADDRESS = re.compile(r"\d{3} \d{3} \d{3}|\+\d{9,}|\d{1,3}(\.\d{1,3}){3}")
_LONG_DIGITS = re.compile(r"\d{4,}")
# These are capitals among digits, as in a British postcode, and ZIP+4 codes.
_NO_AMOUNT = re.compile(r"(?=.*\d)(?=.*[A-Z])[A-Z\d]+( \d[A-Z\d]+)?|\d+-\d+")
_BELOW_A_MICROSECOND = re.compile(r":\d\d\.\d{6}(\d+)")


class Refusal(NamedTuple):
    """Say why text that looks like numbers or dates is not read, with a cell that shows it."""

    cause: str
    example: str
    # Whether each text is a value in its own right. If not, the cells stand for numbers or dates
    # that could not be read, and many of them would make no useful categories.
    is_category: bool = True


def labels_or_limits(texts: Texts) -> Refusal | None:
    """Refuse digits that name things, and numbers with a limit or a scale such as <5 or 2.5K."""
    if len(texts.matching(_PHONE_OR_ADDRESS)) == len(texts.sample):
        return Refusal(LOOKS_LIKE_LABELS, texts.sample[0][0])
    rows, labels = dict(texts.sample), texts.matching(_NO_AMOUNT)
    are_long = len({*labels, *texts.matching(_LONG_DIGITS)}) > CLEAR_MAJORITY * len(rows)
    # Beside short numbers, such as 10 beside 10A, it takes more such labels.
    share = _MOST_ERRORS if are_long else 1 - CLEAR_MAJORITY
    if sum(rows[label] for label in labels) > max(FEW_ROWS, share * sum(rows.values())):
        return Refusal(LOOKS_LIKE_LABELS, labels[0])
    return _refuse_if_many(_LIMITS, [cell for cell in rows if is_more_than_a_number(cell)], texts)


def lost_digits(number_format: NumberFormat, values: np.ndarray, texts: Texts) -> Refusal | None:
    """Refuse digits that a float would not keep: leading or trailing zeros, or too many of them.

    `values` has the number of each distinct cell. With a currency or a unit the cells are amounts
    for certain, so their zeros are only formatting.
    """
    digits = {cell: own for cell, _ in texts.sample if (own := number_format.digits(cell))}
    wholes = {cell: whole for cell, (whole, fraction) in digits.items() if not fraction}
    padded = [cell for cell, whole in wholes.items() if _is_padded(whole, number_format)]
    # If all have one width, as postcodes do, even a single leading zero is there on purpose.
    if padded and len(set(map(len, wholes.values()))) == 1:
        return Refusal(LOOKS_LIKE_LABELS, padded[0])
    long = [cell for cell, whole in wholes.items() if len(whole) > _EXACT_DIGITS]
    if refusal := _refuse_if_many(LOOKS_LIKE_LABELS, padded + long, texts) or _refuse_if_rounded(
        number_format, values, texts
    ):
        return refusal
    merged = [
        cell
        for cells in _cells_of_one_value(values, texts)
        if _differ_in_digits(cells, number_format)
        for cell in cells[1:]
    ]
    # A fraction such as .05 shows decimals, since sections and versions do not count that way.
    has_decimals = any(part[:1] == "0" and part.strip("0") for _, part in digits.values())
    if merged and not has_decimals:
        return Refusal(_SAME_NUMBER, merged[0])
    return _refuse_if_many(_SAME_NUMBER, merged, texts)


def lost_dates(date_format: DateFormat, values: np.ndarray, texts: Texts) -> Refusal | None:
    """Refuse years whose century is unclear, and times that differ only in nanoseconds."""
    if "%y" in date_format.day:
        years = np.array([moment.year if moment else _CENTURY_START for moment in values])
        is_late = (years >= _FIRST_DOUBTFUL_YEAR) & [isinstance(c, str) for c in texts.distinct]
        late = [cell.strip() for cell in texts.distinct[is_late]]
        # Among the 1900s, even one such year is likelier to be an early one than an entry error.
        if late and (years.min() < _CENTURY_START or _refuse_if_many(_CENTURY, late, texts)):
            return Refusal(_CENTURY, late[0], is_category=False)
    for cells in _cells_of_one_value(values, texts):
        finest = (_BELOW_A_MICROSECOND.search(cell) for cell in cells)
        if len({found[1].rstrip("0") if found else "" for found in finest}) > 1:
            return Refusal(_NANOSECONDS, cells[1], is_category=False)
    return None


def lost_words(values: np.ndarray, texts: Texts) -> Refusal | None:
    """Refuse a column in which several words would all become the same missing value.

    One word, such as "not taken", is the column's own way to say that a value is missing.
    """
    words = _unread_words(values, texts).most_common()
    rows, others = texts.counts.sum(), sum(count for _, count in words[1:])
    if others > max(FEW_ROWS, _MOST_ERRORS * rows) and words[0][1] + others >= _MANY_WORDS * rows:
        return Refusal(_WORDS, words[0][0])
    return None


def words_of_a_scale(values: np.ndarray, texts: Texts) -> Refusal | None:
    """Refuse a few numbers beside words that are steps like them, as "XL" is beside 38 and 40.

    Among very few values any word counts. In a longer scale whose numbers repeat, such as the
    grades K and 1 to 12, it must be at least half as common as the median number.
    """
    steps = texts.counts[pd.notna(values)]
    if len(texts.sample) <= FEW_LEVELS:
        unread = (str(cell).strip() for cell in texts.distinct[pd.isna(values)])
        words = sorted(
            cell for cell in unread if not (is_missing_word(cell) or ANY_NUMBER.fullmatch(cell))
        )
    elif 0 < len(steps) <= _MOST_STEPS and np.median(steps) > 1:
        least = max(_LEAST_ROWS_OF_A_STEP, float(np.median(steps)) / 2)
        words = sorted(word for word, rows in _unread_words(values, texts).items() if rows >= least)
    else:
        return None
    return Refusal(LOOKS_LIKE_LABELS, words[0]) if words else None


def _refuse_if_many(cause: str, cells: list[str], texts: Texts) -> Refusal | None:
    """Return a refusal if these cells are too many to be entry errors."""
    if not cells:
        return None
    odd = set(cells)
    rows = sum(count for cell, count in texts.sample if cell in odd)
    least = FEW_ROWS if len(texts.sample) > FEW_LEVELS else 0
    is_many = rows > max(least, _MOST_ERRORS * sum(count for _, count in texts.sample))
    return Refusal(cause, cells[0]) if is_many else None


def _unread_words(values: np.ndarray, texts: Texts) -> Counter[str]:
    """Count the rows of each unread text without a digit. A spreadsheet's #REF! is no word."""
    words, is_unread = Counter[str](), pd.isna(values)
    for cell, rows in zip(texts.distinct[is_unread], texts.counts[is_unread], strict=True):
        word = str(cell).strip()
        if not (is_missing_word(word) or word.startswith("#") or any(map(str.isdigit, word))):
            words[word] += int(rows)
    return words


def _cells_of_one_value(values: np.ndarray, texts: Texts) -> Iterator[list[str]]:
    """Yield each group of texts that are read as the same value, with the commonest first."""
    is_shared = pd.Series(values, dtype=object).duplicated(keep=False).to_numpy() & pd.notna(values)
    groups = defaultdict[object, list[str]](list)
    for slot in sorted(np.flatnonzero(is_shared), key=lambda slot: -texts.counts[slot]):
        # A float in a column from a spreadsheet was not written in any way.
        if not isinstance(cell := texts.distinct[slot], float):
            groups[values[slot]].append(str(cell).strip())
    return (cells for cells in groups.values() if len(cells) > 1)


def _refuse_if_rounded(
    number_format: NumberFormat, values: np.ndarray, texts: Texts
) -> Refusal | None:
    """Return a refusal if a float changes the last digits of any whole number."""
    sizes = np.abs(values.astype(float))
    for slot in np.flatnonzero(sizes >= 10**_EXACT_DIGITS):
        digits = number_format.digits(cell := str(texts.distinct[slot]).strip())
        if digits and digits[0].lstrip("0") != f"{sizes[slot]:.0f}":
            return Refusal(_TOO_LONG, cell)
    return None


def _is_padded(whole: str, number_format: NumberFormat) -> bool:
    return len(whole) > 1 and whole.startswith("0") and not number_format.unit


def _differ_in_digits(cells: list[str], number_format: NumberFormat) -> bool:
    """Return whether texts of one number differ as 7 and 007 do, or as 1.1 and 1.10 do.

    Writing 5 as 5.0 is only formatting, since programs do that to whole numbers.
    """
    digits = list(filter(None, map(number_format.digits, cells)))
    wholes, fractions = {whole for whole, _ in digits}, {own for _, own in digits if own}
    if number_format.unit:
        wholes, fractions = {w.lstrip("0") for w in wholes}, {f.rstrip("0") for f in fractions}
    return len(wholes) > 1 or len(fractions) > 1
