"""Look for a witness of a fix: evidence that it is right, beyond the old value being unusual.

A refund and a lost minus sign give the same table, so a change of sign never has a witness. Nor
does a value that only follows from a law, since another of the law's cells may be the wrong one.
"""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._engine.checks.spelling import is_mistyped
from pandas_outlier._engine.error_types import ErrorType, Factor
from pandas_outlier._engine.findings.comparison import Cell
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Fix
from pandas_outlier._table.fillers import is_never_a_value

# An error is systematic if it hit this many different values. Fewer may agree by chance.
_SYSTEMATIC = 5
# Two numbers are close if they differ by less than this share, so in their second digit.
_CLOSE = 0.05
# The predictions for a systematic error may typically miss by this share, since there are many.
_ROUGHLY = 0.2
# A usual range spans about this many standard deviations.
_DEVIATIONS_IN_A_RANGE = 4
# A lost decimal point only leaves a final 0 if the factor exceeds the usual two decimals.
_LEAST_FACTOR = 1_000
# Some small units are only 5% apart, so new values must center on their predictions to within this.
_SMALL_BIAS = 0.02
# A column with fewer distinct values is a list, such as one of prices, which may hold one more.
_MANY_VALUES = 20
# The range of a column leaves out this share at each end, which may be unnoticed errors.
_TAIL = 0.01
# A column is narrow if an arbitrary number has at most this chance of being scaled into its range.
_BY_CHANCE = 0.2
# A longer list of categories is likely to have two real entries that are one letter apart.
_MOST_ENTRIES = 100
# A category with this many rows is an established entry of its list.
_ENTRY_ROWS = 10
# A list is closed if its established entries hold this share of the rows.
_CLOSED = 0.85
# A text with fewer different letters may be a symbol, such as mW or Aa.
_WORD_LETTERS = 3

ONLY_WHITESPACE = "only whitespace changes"
_PREDICTED = "the new value is predicted by {given}"
_WORDS = re.compile(r"[^\W_]+")
_SYMBOLS = re.compile(r"[^\w\s]")


class Prediction(NamedTuple):
    """The value that the `given` columns predict for a cell, and the usual range around it."""

    estimate: float = math.nan
    low: float = -math.inf
    high: float = math.inf
    given: tuple[int, ...] = ()


class Change(NamedTuple):
    """What a fix does to one cell."""

    fix: Fix
    old: Cell
    new: float | str
    prediction: Prediction
    is_outlier_alone: bool  # Whether each cell that it changes is unusual within its own column.
    error_type: ErrorType | None


class Witness(NamedTuple):
    """The evidence for a fix, as `Report.fixes` shows it."""

    words: str  # A template, in which {given} stands for the predicting columns.
    given: tuple[int, ...] = ()
    keeps_the_meaning: bool = False
    is_sure: bool = False  # Whether the fix only strips leading and trailing whitespace.


def find_witness(changes: Sequence[Change], describer: Describer) -> Witness | None:
    """Return the first witness that supports all of these changes, which share one fix.

    Each kind of witness is a function of the changes and of the column's trusted values, which are
    those that no check has masked as outliers.
    """
    fix, cell = changes[0][:2]
    if not fix.undoes_entry_error:
        return None
    if len(fix.values) > 1:
        return _swapped_cells(changes)
    has_a_sign = not cell.is_level and cell.field.kind != "date"
    if has_a_sign and any(change.new == -change.old.value for change in changes):
        return None
    witnesses = _FOR_TEXT if cell.field.is_category else _FOR_NUMBERS
    trusted = describer.trusted(fix.column)
    return next(filter(None, (witness(changes, trusted) for witness in witnesses)), None)


def _swapped_cells(changes: Sequence[Change]) -> Witness | None:
    """Return a witness if two cells of each row clearly changed places.

    A swap fixes any two cells that are out of order, so that alone is no evidence. Both cells must
    be outliers within their own columns. In a systematic error it is enough that most rows have
    such cells, or move by more than the width of their predicted range. Numbers that are nearly
    equal are never taken to be swapped.
    """
    old, new, _, low, high = _values(changes)
    is_outlier = np.array([change.is_outlier_alone for change in changes])
    is_clear = is_outlier | (np.abs(old - new) > high - low)
    is_systematic = len(changes) >= _SYSTEMATIC and 2 * is_clear.sum() > len(changes)
    differ = changes[0].old.field.kind == "date" or np.median(np.abs(old / new - 1)) > _CLOSE
    holds = differ and (is_systematic or is_outlier.all())
    return Witness("both cells are ordinary once they are swapped back") if holds else None


def _values(changes: Sequence[Change]) -> np.ndarray:
    """Return five arrays: the old and new values, the predictions, and their lows and highs."""
    return np.array([(c.old.value, c.new, *c.prediction[:-1]) for c in changes]).T


def _impossible_filler(changes: Sequence[Change], trusted: np.ndarray) -> Witness | None:
    """Return a witness if the fix removes a filler, such as -999, that cannot be a measurement."""
    old, new = changes[0].old, changes[0].new
    holds = pd.isna(new) and is_never_a_value(old.field, old.value, trusted)
    words = "the old value is a code for missing data, and cannot be a real value here"
    return Witness(words) if holds else None


def _predicted_number(changes: Sequence[Change], trusted: np.ndarray) -> Witness | None:
    """Return a witness if other columns predict the new values, and not the old ones.

    Most of the old values must lie outside their predicted ranges. In a systematic error, the
    median prediction error must then be small, and less than half that of the column's median as a
    naive prediction. Otherwise every prediction must be both accurate and precise, and no old value
    may be common, since a row with a common value may be wrong in its other cells.
    """
    old, new, estimate, low, high = values = _values(changes)
    is_outside = ~np.isnan(estimate + new) & ((old < low) | (old > high))
    if 2 * is_outside.sum() <= len(changes) or not len(trusted):
        return None
    field, error_type = changes[0].old.field, changes[0].error_type
    errors, naive_errors = np.abs(new - estimate), np.abs(new - np.median(trusted))
    # A date has no natural zero, so its errors are relative to the column's range.
    sizes = np.ptp(trusted) if field.kind == "date" or field.is_year else np.abs(new)
    is_systematic = (
        len(set(new[is_outside])) >= _SYSTEMATIC
        and 2 * np.median(errors[is_outside]) < np.median(naive_errors[is_outside])
        and np.median((errors / sizes)[is_outside]) < _ROUGHLY
    )
    is_close = np.maximum(errors, (high - low) / _DEVIATIONS_IN_A_RANGE) <= _CLOSE * sizes
    is_common = any(np.sum(trusted == value) >= _SYSTEMATIC for value in old[:_SYSTEMATIC])
    holds = is_systematic or ((is_outside & is_close).all() and not is_common)
    is_small_unit = isinstance(error_type, Factor) and error_type.is_small
    if not holds or (is_small_unit and not _fits_closely(values[:, is_outside])):
        return None
    return Witness(_PREDICTED, changes[int(is_outside.argmax())].prediction.given)


def _fits_closely(values: np.ndarray) -> bool:
    """Return whether the new values match their predictions closely, in rows that differ.

    A small unit, such as miles for kilometers, needs that. Such units lie so close together that
    one of them roughly fits any season or step, and a conversion to Fahrenheit takes any values
    near 0 to about 32.
    """
    _, new, estimate, low, high = values
    errors = new / estimate - 1
    fits = abs(np.median(errors)) < _SMALL_BIAS and np.median(np.abs(errors)) < _CLOSE
    return bool(fits and np.ptp(estimate) > np.median(high - low))


def _trailing_zeros(changes: Sequence[Change], trusted: np.ndarray) -> Witness | None:
    """Return a witness if values that are far too large all end in 0, unlike most of the others."""
    old, new = _values(changes)[:2]
    holds = len(set(old)) >= _SYSTEMATIC and (old / new).round().min() >= _LEAST_FACTOR
    holds = holds and not (old % 10).any() and np.mean(trusted % 10 == 0) < 1 / 2
    return Witness("the old values all end in 0") if holds else None


def _narrow_column(changes: Sequence[Change], trusted: np.ndarray) -> Witness | None:
    """Return a witness if the column is so narrow that the fix would hardly reach it by chance.

    Some power of ten takes an arbitrary number into the column's range with a probability equal to
    the width of that range in decades. For a factor below ten, the width is measured in that factor
    instead. For dates, the range is compared with the distance that the fix moves them. Old values
    that are mostly repeated have no witness, since they may be a convention.
    """
    (old, new), field = _values(changes)[:2], changes[0].old.field
    if len(np.unique(trusted)) < _MANY_VALUES or field.is_year or 2 * len(set(old)) <= len(old):
        return None
    low, high = np.quantile(trusted, [_TAIL, 1 - _TAIL])
    if field.kind == "date":
        holds = high - low < _CLOSE * np.abs(old - new).min()
    else:
        decades = np.abs(np.log10(old / new)).clip(max=1)
        holds = low * high > 0 and abs(math.log10(high / low)) < _BY_CHANCE * decades.min()
    return Witness("the new value falls within the column's narrow range") if holds else None


def _texts(change: Change) -> tuple[str, str]:
    """Return the old and the new text of a categorical cell."""
    new = change.new if isinstance(change.new, str) else change.old.at(change.new).name
    return change.old.name, new


def _same_meaning(changes: Sequence[Change], trusted: np.ndarray) -> Witness | None:
    """Return a witness if the fix only removes whitespace, or only changes the case of words."""
    pairs = set(map(_texts, changes))
    if all(
        old.split() == new.split() and len(new) <= len(old) and new == new.strip()
        for old, new in pairs
    ):
        is_sure = all(new == old.strip() for old, new in pairs)
        return Witness(ONLY_WHITESPACE, keeps_the_meaning=True, is_sure=is_sure)
    if all(_differ_in_case(old, new) for old, new in pairs):
        return Witness("only the case of words changes", keeps_the_meaning=True)
    return None


def _differ_in_case(old: str, new: str) -> bool:
    """Return whether two texts are the same words in another case.

    Symbols such as A1b, Mbps and MBps do not count, since case may be all that tells them apart.
    They are recognized by having few letters, letters next to digits, or capitals within a word.
    """
    old = " ".join(old.split())
    is_word = len(set(filter(str.isalpha, old.lower()))) >= _WORD_LETTERS
    is_word = is_word and not re.search(r"\d[^\W\d]|[^\W\d]\d", old)
    is_plain = old in (old.lower(), old.upper()) or not re.search(
        r"\B[A-Z][^A-Za-z]*[a-z]|[a-z][A-Z]", old + " " + new
    )
    return old.casefold() == new.casefold() and is_word and is_plain


def _typing_error(changes: Sequence[Change], trusted: np.ndarray) -> Witness | None:
    """Return a witness if the old texts are typical typing errors in a short, closed list."""
    rows = np.bincount(trusted.astype(int))
    entries = rows[rows >= _ENTRY_ROWS]
    if len(entries) > _MOST_ENTRIES or entries.sum() < _CLOSED * len(trusted):
        return None
    holds = all(is_mistyped(old, new) for old, new in set(map(_texts, changes)))
    return Witness("it is a typical typing error in a column with few values") if holds else None


def _predicted_spelling(changes: Sequence[Change], trusted: np.ndarray) -> Witness | None:
    """Return a witness if another column, such as a postcode, determines the new spelling."""
    known = [change for change in changes if not math.isnan(change.prediction.estimate)]
    agrees = 2 * len(known) > len(changes) and all(c.prediction.estimate == c.new for c in known)
    if agrees and _differ_inside_words(*_texts(changes[0])):
        return Witness(_PREDICTED, known[0].prediction.given)
    return None


def _differ_inside_words(old: str, new: str) -> bool:
    """Return whether two texts differ only in the letters of real words.

    Another ending or symbol may carry meaning, and AK-1 and AL-1 name different things.
    """
    if old.startswith(new) or new.startswith(old) or _SYMBOLS.findall(old) != _SYMBOLS.findall(new):
        return False
    changed = set(_WORDS.findall(new)) - set(_WORDS.findall(old))
    return all(word.isalpha() and len(word) > _WORD_LETTERS for word in changed)


_Witnesses = tuple[Callable[[Sequence[Change], np.ndarray], Witness | None], ...]
_FOR_TEXT: _Witnesses = _same_meaning, _typing_error, _predicted_spelling
_FOR_NUMBERS: _Witnesses = _impossible_filler, _predicted_number, _trailing_zeros, _narrow_column
