"""Recognize personal identifiers: e-mail addresses, and phone, card and account numbers.

The evidence is the format of the values and the label of their column. A name, or a short number
under a label that says nothing, cannot be told from other data.
"""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._common.statistics import present
from pandas_outlier._common.warnings import Notices
from pandas_outlier._table.cells import EXACT_INTEGERS, UNREADABLE, read_category, read_column
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import Field, level_text
from pandas_outlier._table.identifiers import is_counter
from pandas_outlier._table.redacted import RedactedLevel
from pandas_outlier._table.table import is_identifier
from pandas_outlier._table.text import FEW_LEVELS

# Labels are matched as lowercase words with spaces between them, by their last words: "card" and
# "card no" name identifiers, and "card limit" does not.
_ACCOUNT_WORDS = (
    "(tele|cell)?phone|tel|mobile|fax|msisdn|(credit)?card|cc|pan|account|acct|iban|ssn|passport"
)
_PERSON_WORDS = "customer|cust|client|member|patient|user|employee|subscriber|person|tax|national"
_QUALIFIER = "( (from|to|home|work|main|primary|other|src|dst))?"
_BARE_LABEL = re.compile(rf"\b({_ACCOUNT_WORDS}|cell){_QUALIFIER}$")
_NUMBERED_LABEL = re.compile(
    rf"\b({_ACCOUNT_WORDS}|{_PERSON_WORDS}|acc) ?(id|no|nr|num|number){_QUALIFIER}$"
)
# A long number under such a word is no time, although a phone number may look like one.
_PERSONAL_WORD = re.compile(rf"\b({_ACCOUNT_WORDS}|contact|caller|customer|payer|payee)$")
# These are words for quantities, times and goods, whose long numbers belong to no person.
_IMPERSONAL_LABEL = re.compile(
    r"\b(amount|total|sum|count|price|cost|cents|balance|revenue|sales|income|profit|assets"
    r"|budget|gdp|cap|volume|size|bytes|population|pop|views|distance|area|usd|eur|gbp"
    r"|time|timestamp|ts|epoch|date|duration|seconds|ms|ns|sku|ean|upc|gtin|isbn|barcode)\b"
)

_EMAIL = re.compile(r"[^\s@]@[\w.-]{1,80}\.[^\W\d_]{2}")
# These digits are part of a date, or of a number with decimals other than a float's ".0".
_DATE_OR_DECIMAL = re.compile(
    r"(?<![\d.-])((19|20)\d\d([-/.])[01]?\d\3[0-3]?\d|[0-3]?\d([-/.])[0-3]?\d\4(19|20)\d\d"
    r"|\d+\.(?!0\b)\d+)(?!\.?\d)|\.0\b"
)
# These are digits with the marks that people type between the groups of a phone or card number.
_DIGIT_GROUPS = re.compile(r"\+?\d(?:[\s()./\u2010-\u2015-]{0,3}\d)*")
_LOCAL_PHONE = re.compile(r"\+\d[\d\s()./-]{6,}|\d{3}-\d{4}")
_ROUND_RANGE = re.compile(r"\d+(00|01)\s?[\u2013-]\s?\d+(00|99)")
_PLAIN_NUMBER = re.compile(r"[1-9]\d{0,29}")
_COMPACT_TIME = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d([0-2]\d([0-5]\d){0,2}(\d{3})?)?")
_CARD = re.compile(r"[2-6]\d{12,18}")

# A number needs this many digits to identify someone if its column's label does not say so.
_LONG_DIGITS = 9
# Under a label such as "phone" or "account no", this many digits are enough.
_SHORT_DIGITS = 4
# Numbers this long that differ only in their last digits are ticks of a clock or a counter.
_LONGEST_DIGITS = 19
# The lengths of one kind of identifier differ by this much at most, as with country codes.
_MOST_LENGTHS = 3
# A running number with this many digits is no plain count of rows, days or steps.
_SERIAL_DIGITS = 6
# These are the Unix times of 1990 and 2033 in seconds. They also come in ms, us and ns.
_UNIX_TIMES = 6.3e8, 2e9
# This share of a column's values decides what it holds. The others may be fillers or typos.
_MAJORITY = 0.8
# With identifiers in a larger share of its rows, a column is of no use without them.
_SCATTERED_SHARE = 0.05
# A long number that is this many times the largest short one is no part of their distribution.
_FAR_LARGER = 1_000
# The central 95% of evenly spread values are 1.9 interquartile ranges wide, and of a normal
# distribution 2.9. Values that reach farther than this have tails.
_TAIL_WIDTH = 2.3
# Fewer distinct values than this do not show the shape of their distribution.
_LEAST_FOR_SHAPE = 20
# A column is judged by about this many evenly spaced rows or values.
_SAMPLE = 2_000


def looks_personal(text: str) -> bool:
    """Return whether the text holds an e-mail address, or a number as long as a phone number."""
    if _EMAIL.search(text) or _LOCAL_PHONE.fullmatch(text.strip()):
        return True
    return any(
        sum(map(str.isdigit, digits)) >= _LONG_DIGITS and not _ROUND_RANGE.fullmatch(digits)
        for digits in _DIGIT_GROUPS.findall(_DATE_OR_DECIMAL.sub("_", text))
    )


def is_contact(text: str) -> bool:
    """Return whether the text is an e-mail address, or a phone or card number beyond doubt."""
    is_phone = text.startswith("+") and _LOCAL_PHONE.fullmatch(text)
    return bool(_EMAIL.search(text) or is_phone or is_card_number(re.sub("[ -]", "", text)))


def is_card_number(digits: str) -> bool:
    """Return whether the digits have the length, first digit and Luhn checksum of a card."""
    if not _CARD.fullmatch(digits):
        return False
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(sum(divmod(product, 10)) for product in weighted) % 10 == 0


def personal_levels(field: Field) -> np.ndarray:
    """Return a mask of the levels that are, or contain, a personal identifier.

    Plain whole numbers are judged together, since one alone may as well be a time or an amount.
    """
    texts = [text or "" for text in field.level_texts]
    long = [int(t) for t in texts if len(t) >= _LONG_DIGITS and _PLAIN_NUMBER.fullmatch(t)]
    are_harmless = bool(long) and _are_times_or_amounts(field.label, _sampled(sorted(long)))
    is_among_others = len(long) < _MAJORITY * len(texts)
    return np.array(
        [
            isinstance(level, RedactedLevel)
            or (is_among_others and is_card_number(text))
            or (not (are_harmless and _PLAIN_NUMBER.fullmatch(text)) and looks_personal(text))
            for level, text in zip(field.levels, texts, strict=True)
        ],
        dtype=bool,
    )


def holds_identifiers(column: Column) -> bool:
    """Return whether the column as a whole identifies people or rows.

    That is so for near-unique text, for long running numbers, and for personal identifiers however
    often they repeat. A column with only a few scattered addresses among its values is not one.
    """
    if column.is_category:
        if is_identifier(column) or _is_labelled(column.label, column.field.level_texts):
            return True
        rows = np.count_nonzero(personal_levels(column.field)[column.values])
        return bool(rows > _SCATTERED_SHARE * np.count_nonzero(~column.missing))
    is_long = column.field.offset or (column.values >= 10 ** (_SERIAL_DIGITS - 1)).any()
    if not (is_long or _has_personal_label(column.label)) or not (numbers := whole_numbers(column)):
        return False
    is_serial = len(str(numbers[0])) >= _SERIAL_DIGITS and is_counter(column)
    if is_serial and not _are_times_or_amounts(column.label, numbers):
        return True
    values = present(column.values)
    return are_personal_numbers(
        column.label, numbers, len(pd.unique(values)) < _MAJORITY * len(values)
    )


def moments_reveal_identifiers(column: Column) -> bool:
    """Return whether the mean, median or spread of a numeric column would reveal an identifier.

    A single card number among amounts does so, since it dominates their standard deviation.
    """
    if column.kind != "number":
        return False
    long = column.values[scattered_long_numbers(column)]
    return any(is_card_number(f"{value:.0f}") for value in long) or holds_identifiers(column)


def scattered_long_numbers(column: Column) -> list[int]:
    """Return the few rows in which a phone or card number stands among far smaller numbers."""
    if column.kind != "number" or column.field.offset:
        return []
    sizes = np.abs(present(column.values))
    is_long = sizes >= 10 ** (_LONG_DIGITS - 1)
    if not 0 < is_long.sum() <= _SCATTERED_SHARE * len(sizes):
        return []
    least = max(10 ** (_LONG_DIGITS - 1), _FAR_LARGER * sizes[~is_long].max())
    rows = np.flatnonzero(column.values >= least).tolist()
    return [row for row in rows if _may_identify(float(column.values[row]))]


def _may_identify(value: float) -> bool:
    """Return whether a long number is neither round nor a filler such as 999999999 or 2**31-1."""
    number = int(value)
    is_filler = len(set(str(number))) == 1 or (number + 1).bit_count() == 1
    is_exact = value.is_integer() and value < EXACT_INTEGERS
    return is_exact and not is_filler and number % 10_000 > 0


def whole_numbers(column: Column) -> list[int]:
    """Return a sample of the distinct positive values in order, or [] unless most are whole."""
    if column.kind != "number" or column.field.levels or column.field.is_year:
        return []
    values = present(column.values)
    if not len(values) or np.mean(_sampled(values) % 1 == 0) < _MAJORITY:
        return []
    numbers = (column.field.offset + int(value) for value in _sampled(np.unique(values)))
    return [number for number in numbers if number > 0]


def are_personal_numbers(label: Hashable, numbers: Sequence[int], do_repeat: bool) -> bool:
    """Return whether distinct whole numbers, in order, are identifiers and not measurements.

    Unless the label or a checksum settles it, identifiers are long numbers of about one length that
    are neither times nor rounded. A measurement with so many digits would never repeat a value, and
    its distribution would be smooth with thin tails. Identifiers are spread evenly, or in blocks.
    """
    if are_named_or_checked(label, numbers):
        return True
    low, high = (len(str(numbers[int(share * len(numbers))])) for share in (0.2, 0.9))
    if low < _LONG_DIGITS or _are_times_or_amounts(label, numbers):
        return False
    is_shifted = low >= _LONGEST_DIGITS and numbers[-1] - numbers[0] < 10**_LONG_DIGITS
    if is_shifted or high - low > _MOST_LENGTHS:
        return False
    if numbers[-1] >= EXACT_INTEGERS and all(float(number) == number for number in numbers):
        # Every float of this size is whole, so that is no evidence.
        return do_repeat and high <= _LONGEST_DIGITS
    return do_repeat or not _have_smooth_tails(numbers)


def are_named_or_checked(label: Hashable, numbers: Sequence[int]) -> bool:
    """Return whether the label calls the numbers identifiers, or they pass a card's checksum."""
    texts = list(map(str, numbers))
    return _is_labelled(label, texts) or sum(map(is_card_number, texts)) > _MAJORITY * len(texts)


def with_identifiers_as_categories(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the frame with its phone, card and account numbers cast to categories.

    A model then only asks whether two of them are equal, which a keyed digest can answer once the
    model is saved. Running numbers stay as they are, since reading a table leaves them out.
    """
    frame = frame.copy(deep=False)
    for j, label in enumerate(frame.columns):
        with suppress(*UNREADABLE):  # Reading the table will warn of such a column.
            if _holds_personal_numbers(label, series := frame.iloc[:, j]):
                column = read_category(label, series)
                levels = pd.Series(column.field.levels, dtype=object)
                cast = levels.astype(pd.CategoricalDtype(pd.Index(levels.dropna(), dtype=object)))
                frame.isetitem(j, cast.array.take(column.values))
    return frame


def _holds_personal_numbers(label: Hashable, series: pd.Series) -> bool:
    """Return whether the series would be read as numbers that are really personal identifiers."""
    if series.dtype.kind in "bMm" or isinstance(series.dtype, pd.CategoricalDtype):
        return False
    # A quick look at a sample spares most columns from being read twice.
    sample = series.iloc[:: 1 + len(series) // _SAMPLE].dropna()
    if not _has_personal_label(label):
        if sample.dtype.kind in "iuf":
            if not (sample.to_numpy(float) >= 10 ** (_LONG_DIGITS - 1)).any():
                return False
        elif not any(looks_personal(level_text(value) or "") for value in sample.unique()):
            return False
    column = read_column(label, series, Notices())
    if column is None or not whole_numbers(column) or is_counter(column):
        return False
    # A plus sign or a leading zero is lost in the cast, and shows an identifier.
    marked = [cell for cell in sample if isinstance(cell, str) and cell.startswith(("+", "0"))]
    return sum(map(looks_personal, marked)) > _MAJORITY * len(sample) or holds_identifiers(column)


def _words(label: Hashable) -> str:
    """Return a label as lowercase words: `homePhone_2` gives "home phone"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(label)).lower()
    return " ".join(re.findall(r"[^\W\d_]+", spaced.replace("#", " no")))


def _has_personal_label(label: Hashable) -> bool:
    return any(pattern.search(_words(label)) for pattern in (_BARE_LABEL, _NUMBERED_LABEL))


def _is_labelled(label: Hashable, texts: Sequence[str | None]) -> bool:
    """Return whether the label names a personal identifier, and the distinct values bear it out.

    "card" alone may also be the amount paid by card, so its values must be about equally long.
    """
    if not _has_personal_label(label):
        return False
    digits = np.array([sum(map(str.isdigit, text)) for text in _sampled(texts) if text] or [0])
    usual = np.median(digits)
    if _NUMBERED_LABEL.search(_words(label)):
        return bool(usual >= _SHORT_DIGITS or len(digits) > FEW_LEVELS)
    is_even = np.mean(digits == usual) > _MAJORITY and not _IMPERSONAL_LABEL.search(_words(label))
    return bool(usual >= _LONG_DIGITS or (usual > _SHORT_DIGITS and is_even))


def _are_times_or_amounts(label: Hashable, numbers: Sequence[int]) -> bool:
    """Return whether the label or the digits show that long numbers belong to no person.

    The digits do if they are rounded, are Unix times, or spell a date such as 20240131.
    """
    if are_named_or_checked(label, numbers):
        return False
    if _IMPERSONAL_LABEL.search(_words(label)):
        return True
    if _PERSONAL_WORD.search(_words(label)):
        return False
    values = np.array(numbers, dtype=float)
    seconds = values / 1_000.0 ** ((np.log10(np.median(values)) - 9) // 3).clip(0, 3)
    is_unix_time = (_UNIX_TIMES[0] < seconds) & (seconds < _UNIX_TIMES[1])
    shares = (
        np.mean(is_unix_time) * (np.median(seconds) >= 1e9),
        np.mean([bool(_COMPACT_TIME.fullmatch(str(number))) for number in numbers]),
        np.mean([number % 100 == 0 for number in numbers]),
        # Sizes in bytes, and figures that were once float32, are round in binary.
        np.mean([number % 64 == 0 and number < EXACT_INTEGERS for number in numbers]),
    )
    return bool(max(shares) > _MAJORITY)


def _have_smooth_tails(numbers: Sequence[int]) -> bool:
    """Return whether ordered values thin out toward their ends, with no wide gap in between."""
    if len(numbers) < _LEAST_FOR_SHAPE:
        return False
    values = np.array(numbers, dtype=float)
    least, lower, upper, most = np.quantile(values, [0.025, 0.25, 0.75, 0.975])
    gaps = np.diff(values[len(values) // 10 : -len(values) // 5])
    has_blocks = gaps.max() > 10 * np.log(len(gaps)) * gaps.mean() or 2 * gaps.max() > gaps.sum()
    return bool(most - least > _TAIL_WIDTH * (upper - lower) and not has_blocks)


def _sampled(values: Any) -> Any:
    return values[:: 1 + len(values) // _SAMPLE]
