"""What confirms a fix, beyond the oddness of its cells. Each witness sees only old and new values.

A refund and a lost sign give the same table, so no witness speaks for a turned sign. Nor does one
for a value that only follows from a law, since another of its cells may be the wrong one.
"""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._engine.checks.spelling import is_mistyped
from pandas_outlier._engine.coding import COMMON
from pandas_outlier._engine.error_types import DECADE, LUCK, ErrorType, Factor
from pandas_outlier._engine.findings.comparison import Cell
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Fix
from pandas_outlier._table.fillers import is_never_a_value

# So many different values are a crowd. Fewer must each be foretold to within the second figure.
_CROWD, _CLOSELY = 5, 0.05
_SPREADS = 4  # Of an estimate, in its usual range.
_THOUSAND = 1_000
# Some small units are only 5% apart, so new values must center on their estimates to within this.
_SMALL_BIAS = 0.02
# A column with fewer values is a list, such as one of prices, which may well hold one more.
_MANY_VALUES = 20
# A list is short and closed if at most so many entries, each with so many rows, hold this share.
_MOST_ENTRIES, _ENTRY_ROWS, _CLOSED = 100, 10, 0.85
# Fewer different letters may be a code, such as mW or Aa.
_WORD_LETTERS = 3
_FORETOLD = "the new value is foretold by {given}"
_WORDS, _SYMBOLS = re.compile(r"[^\W_]+"), re.compile(r"[^\w\s]")


class Forecast(NamedTuple):
    """What other columns say of a cell, with the usual range around that."""

    estimate: float = math.nan
    low: float = -math.inf
    high: float = math.inf
    given: tuple[int, ...] = ()


class Change(NamedTuple):
    fix: Fix
    old: Cell
    new: float | str
    forecast: Forecast
    is_odd_alone: bool  # Each cell that it changes, whatever the rest of the row holds.
    error_type: ErrorType | None


class Witness(NamedTuple):
    words: str  # A template, which may name what is `given`.
    given: tuple[int, ...] = ()
    keeps_the_meaning: bool = False
    is_sure: bool = False  # Whether the fix only strips leading and trailing whitespace.


def witness(changes: Sequence[Change], describer: Describer) -> Witness | None:
    """The first that speaks for all of these changes, which share one fix."""
    fix, cell = changes[0][:2]
    if not fix.undoes_entry_error:
        return None
    if len(fix.values) > 1:
        return _of_a_swap(changes)
    witnesses = _OF_TEXT if cell.field.is_category else _OF_NUMBERS
    if (
        not cell.is_level
        and cell.field.kind != "date"
        and any(c.new == -c.old.value for c in changes)
    ):
        return None
    trusted = describer.trusted(fix.column)
    return next(filter(None, (ask(changes, trusted) for ask in witnesses)), None)


def _of_a_swap(changes: Sequence[Change]) -> Witness | None:
    """A swap cures any two cells that break an order, so they must be odd beyond that."""
    old, new, _, low, high = _values(changes)
    is_odd = np.array([change.is_odd_alone for change in changes])
    is_foretold = np.abs(old - new) > high - low
    is_crowd = len(changes) >= _CROWD and 2 * np.sum(is_odd | is_foretold) > len(changes)
    differ = changes[0].old.field.kind == "date" or np.median(np.abs(old / new - 1)) > _CLOSELY
    return Witness("the swap cures both cells") if differ and (is_crowd or is_odd.all()) else None


def _values(changes: Sequence[Change]) -> np.ndarray:
    """(5, changes): old, new, and the estimate with its range."""
    return np.array([(c.old.value, c.new, *c.forecast[:-1]) for c in changes]).T


def _a_code(changes: Sequence[Change], trusted: np.ndarray) -> Witness | None:
    old, new = changes[0].old, changes[0].new
    is_code = pd.isna(new) and is_never_a_value(old.field, old.value, trusted)
    return Witness("such a code is never a value here") if is_code else None


def _other_columns(changes: Sequence[Change], trusted: np.ndarray) -> Witness | None:
    """Return a witness if other columns predict the new values, and not the old ones.

    With five different values or more, the predictions must miss by less than half of what the
    column's median does. With fewer, each must be close.
    """
    old, new, estimate, low, high = values = _values(changes)
    is_told = ~np.isnan(estimate + new) & ((old < low) | (old > high))
    if 2 * is_told.sum() <= len(changes) or not len(trusted):
        return None
    misses, by_itself = np.abs(new - estimate), np.abs(new - np.median(trusted))
    is_dated = changes[0].old.field.kind == "date" or changes[0].old.field.is_year
    sizes = np.ptp(trusted) if is_dated else np.abs(new)
    # A crowd is foretold if its estimates are near, and miss by half of what the median does.
    holds = len(set(new[is_told])) >= _CROWD
    holds = holds and 2 * np.median(misses[is_told]) < np.median(by_itself[is_told])
    holds = holds and np.median((misses / sizes)[is_told]) < LUCK
    is_close = np.maximum(misses, (high - low) / _SPREADS) <= _CLOSELY * sizes
    # A value that many other rows have is a real one, and the row's other cells may be wrong.
    is_real = any(np.count_nonzero(trusted == value) >= _CROWD for value in old[:_CROWD])
    holds = holds or ((is_told & is_close).all() and not is_real)
    is_small_unit = isinstance(error_type := changes[0].error_type, Factor) and error_type.is_small
    if not holds or (is_small_unit and not _rules_out_luck(values[:, is_told])):
        return None
    return Witness(_FORETOLD, changes[int(is_told.argmax())].forecast.given)


def _rules_out_luck(values: np.ndarray) -> bool:
    """Return whether the new values fit their estimates closely, and in rows that differ.

    A small unit needs that. Such units lie so close together that one of them roughly fits any
    season or step, and a conversion to Fahrenheit takes any values near 0 to about 32.
    """
    _, new, estimate, low, high = values
    misses = new / estimate - 1
    fits = abs(np.median(misses)) < _SMALL_BIAS and np.median(np.abs(misses)) < _CLOSELY
    return bool(fits and np.ptp(estimate) > np.median(high - low))


def _digits(changes: Sequence[Change], trusted: np.ndarray) -> Witness | None:
    old, new = _values(changes)[:2]
    holds = len(set(old)) >= _CROWD and (old / new).round().min() >= _THOUSAND
    # Unless the column's own values are as round.
    holds = holds and not (old % DECADE).any() and np.mean(trusted % DECADE == 0) < 1 / 2
    return Witness("the old values all end in 0") if holds else None


def _a_narrow_column(changes: Sequence[Change], trusted: np.ndarray) -> Witness | None:
    """Luck is the column's width against the step to the next slip of this kind."""
    (old, new), field = _values(changes)[:2], changes[0].old.field
    if len(np.unique(trusted)) < _MANY_VALUES or field.is_year or 2 * len(set(old)) <= len(old):
        return None
    low, high = np.quantile(trusted, [COMMON, 1 - COMMON])
    if field.kind == "date":
        is_narrow = high - low < _CLOSELY * np.abs(old - new).min()
    else:
        steps = np.abs(np.log10(old / new)).clip(max=1)
        is_narrow = low * high > 0 and abs(math.log10(high / low)) < LUCK * steps.min()
    return Witness("no honest value lies that far out of so narrow a column") if is_narrow else None


def _texts(change: Change) -> tuple[str, str]:
    new = change.new if isinstance(change.new, str) else change.old.at(change.new).name
    return change.old.name, new


def _the_same_meaning(changes: Sequence[Change], trusted: np.ndarray) -> Witness | None:
    pairs = set(map(_texts, changes))
    if all(
        old.split() == new.split() and len(new) <= len(old) and new == new.strip()
        for old, new in pairs
    ):
        is_sure = all(new == old.strip() for old, new in pairs)
        return Witness("only padding changes", keeps_the_meaning=True, is_sure=is_sure)
    if all(_differ_in_case(old, new) for old, new in pairs):
        return Witness("only the case of words changes", keeps_the_meaning=True)
    return None


def _differ_in_case(old: str, new: str) -> bool:
    """Not so codes, in which case may be all that tells two things apart: A1b, Mbps and MBps."""
    old = " ".join(old.split())
    is_word = len(set(filter(str.isalpha, old.lower()))) >= _WORD_LETTERS
    is_word = is_word and not re.search(r"\d[^\W\d]|[^\W\d]\d", old)
    is_plain = old in (old.lower(), old.upper()) or not re.search(
        r"\B[A-Z][^A-Za-z]*[a-z]|[a-z][A-Z]", old + " " + new
    )
    return old.casefold() == new.casefold() and is_word and is_plain


def _a_slip_of_the_fingers(changes: Sequence[Change], trusted: np.ndarray) -> Witness | None:
    rows = np.bincount(trusted.astype(int))
    entries = rows[rows >= _ENTRY_ROWS]
    if len(entries) > _MOST_ENTRIES or entries.sum() < _CLOSED * len(trusted):
        return None
    is_sure = all(is_mistyped(old, new) for old, new in set(map(_texts, changes)))
    return Witness("a slip of the fingers in a short, closed list") if is_sure else None


def _a_law(changes: Sequence[Change], trusted: np.ndarray) -> Witness | None:
    """A near spelling that another column confirms."""
    told = [change for change in changes if not math.isnan(change.forecast.estimate)]
    is_confirmed = 2 * len(told) > len(changes) and all(c.forecast.estimate == c.new for c in told)
    if is_confirmed and _differ_inside_words(*_texts(changes[0])):
        return Witness(_FORETOLD, told[0].forecast.given)
    return None


def _differ_inside_words(old: str, new: str) -> bool:
    """Not by a symbol or an end. Nor in a code, since AK-1 and AL-1 name different things."""
    if old.startswith(new) or new.startswith(old) or _SYMBOLS.findall(old) != _SYMBOLS.findall(new):
        return False
    changed = set(_WORDS.findall(new)) - set(_WORDS.findall(old))
    return all(word.isalpha() and len(word) > _WORD_LETTERS for word in changed)


_Asker = Callable[[Sequence[Change], np.ndarray], Witness | None]
_OF_TEXT: tuple[_Asker, ...] = _the_same_meaning, _a_slip_of_the_fingers, _a_law
_OF_NUMBERS: tuple[_Asker, ...] = _a_code, _other_columns, _digits, _a_narrow_column
