"""Recognize what text cells look like: numbers, dates, durations or words for a missing value."""

import re
from typing import Any

import numpy as np
import pandas as pd

# Every pattern that meets a cell must take time linear in its length. So no two repeats may be able
# to share out the same characters, as those of \d+\.?\d* can where the point is absent.

# This matches what `float` accepts, apart from NaN and underscores.
NUMBER = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf(inity)?)", re.IGNORECASE)
_SYMBOL = r"([$€£¥₹%]|usd|eur|gbp|chf)"
_UNIT = r"(\s+[a-z°µ/²³]{1,4}|(?-i:[kcm]?[gml]|lbs?|oz|[kKM]))"
_GROUPED = r"\d{1,3}(?P<mark>[.,'\u2019\s])(\d{2,3}(?P=mark))*\d{3}((?!(?P=mark))[.,]\d+)?"
# This matches what a reader would take for a number, with a common currency or unit.
ANY_NUMBER = re.compile(
    rf"['(]?[-+\u2212]?{_SYMBOL}?\s?[-+\u2212]?({_GROUPED}|(\d*[.,])?\d+(e[+-]?\d+)?)"
    rf"(\s?{_SYMBOL}|{_UNIT})?[-)]?",
    re.IGNORECASE,
)
_TIME = r"\d{1,2}:\d\d(:\d\d(\.\d+)?)?"
ISO_DATE = re.compile(rf"\d{{4}}-\d\d-\d\d([ T]{_TIME}\s?(Z|[+-]\d\d:?\d\d)?)?")
# This matches the English name of a month, in full or abbreviated.
MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?)\.?"
)
# This matches what a reader would take for a date or a time, whether or not it can be read.
ANY_DATE = re.compile(
    r"((\d{1,2}[-/.]\d{1,2}[-/.](\d\d|\d{4})|\d{4}[-/.]\d{1,2}[-/.]\d{1,2}"
    rf"|\d{{1,2}}[-\s]{MONTH}[-\s,]+\d{{2,4}}|{MONTH}\s\d{{1,2}},?\s\d{{4}})([ T,].*)?"
    rf"|(\d+ days? )?{_TIME}(\s?[ap]m)?)",
    re.IGNORECASE,
)
# This matches a duration as pandas or Python writes it, or a time of day with its seconds.
DURATION = re.compile(r"(-?\d+ days?,? \+?)?\d+:\d\d:\d\d(\.\d+)?|-?\d+ days?")
# These are the usual ways to write a missing value in any column, in lower case.
NO_VALUE = {"", "-", "--", "?", ".", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "missing"}
# These mean missing too among numbers and dates. The first is how databases dump NULL.
_MISSING_WORDS = NO_VALUE | {"\\n", "<na>", "n.a.", "nil", "empty", "..", "...", "\u2013", "\u2014"}
# The shape of a column is judged on at most so many of its distinct cells.
_JUDGED = 2_000
# A column with no more distinct cells than this makes useful categories, whatever they look like.
FEW_LEVELS = 12
# This share of a column's cells decides what it holds. The others may be entry errors.
CLEAR_MAJORITY = 0.8


class Texts:
    """Hold the distinct cells of a column of text, their row counts, and a sample of them."""

    def __init__(self, distinct: np.ndarray, counts: np.ndarray) -> None:
        """Draw the sample. `counts` has the number of rows for each of the `distinct` cells."""
        self.distinct, self.counts = distinct, counts
        judged = np.arange(len(distinct))
        if len(distinct) > _JUDGED:
            # Hashes pick the same values whatever the order of the rows.
            hashes = pd.util.hash_array(distinct, categorize=False)
            judged = np.argpartition(hashes, _JUDGED)[:_JUDGED]
        texts = sorted((str(distinct[j]).strip(), int(counts[j])) for j in judged)
        # The sample has cells that are not missing, stripped and sorted, each with its row count.
        self.sample = [(cell, rows) for cell, rows in texts if not is_missing_word(cell)]

    def matching(self, pattern: re.Pattern[str]) -> list[str]:
        return [cell for cell, _ in self.sample if pattern.fullmatch(cell)]

    def mostly(self, pattern: re.Pattern[str]) -> bool:
        """Return whether most rows that are not missing match, or most of many distinct cells.

        The second test catches a measurement that reads "not taken" in most rows.
        """
        matching = [rows for cell, rows in self.sample if pattern.fullmatch(cell)]
        by_rows = 2 * sum(matching) > sum(rows for _, rows in self.sample)
        return by_rows or len(matching) > max(FEW_LEVELS, CLEAR_MAJORITY * len(self.sample))

    def first(self, among: np.ndarray) -> Any:
        """Return one of these cells to quote in a warning, if possible not a mere "n/a"."""
        found = [value for value in self.distinct[among] if str(value).strip()]
        telling = (value for value in found if not is_missing_word(value))
        return next(telling, found[0] if found else None)


def is_missing_word(cell: object) -> bool:
    """Return whether a cell is a usual way to say that a number or date is missing."""
    return str(cell).strip().lower() in _MISSING_WORDS


def unparsed(values: np.ndarray, is_unread: np.ndarray) -> np.ndarray | None:
    """Return the text of each unparseable cell and None for the others, or None if there is none.

    A word for a missing value is not unparseable. One more None comes last, for the code -1.
    """
    found = np.full(len(values) + 1, None)
    found[:-1][is_unread] = [
        None if is_missing_word(cell) else str(cell) for cell in values[is_unread]
    ]
    return found if found.any() else None
