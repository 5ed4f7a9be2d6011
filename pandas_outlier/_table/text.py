"""Tell what text cells really hold: numbers, dates, or words."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?)", re.IGNORECASE)
_SYMBOL = r"([$€£¥₹%]|usd|eur|gbp|chf)"
_UNIT = r"(\s+[a-z°µ/²³]{1,4})"
_GROUPED = r"\d{1,3}(?P<mark>[.,'\u2019\s])(\d{2,3}(?P=mark))*\d{3}((?!(?P=mark))[.,]\d+)?"
ANY_NUMBER = re.compile(
    rf"['(]?[-+\u2212]?{_SYMBOL}?\s?[-+\u2212]?({_GROUPED}|\d*[.,]?\d+(e[+-]?\d+)?)"
    rf"(\s?{_SYMBOL}|{_UNIT})?[-)]?",
    re.IGNORECASE,
)
_TIME = r"\d{1,2}:\d\d(:\d\d(\.\d+)?)?"
ISO_DATE = re.compile(rf"\d{{4}}-\d\d-\d\d([ T]{_TIME}\s?(Z|[+-]\d\d:?\d\d)?)?")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
ANY_DATE = re.compile(
    r"((\d{1,2}[-/.]\d{1,2}[-/.](\d\d|\d{4})|\d{4}[-/.]\d{1,2}[-/.]\d{1,2}"
    rf"|\d{{1,2}}[-\s]{_MONTH}[-\s,]+\d{{2,4}}|{_MONTH}\s\d{{1,2}},?\s\d{{4}})([ T,].*)?"
    rf"|(\d+ days? )?{_TIME}(\s?[ap]m)?)",
    re.IGNORECASE,
)
NO_VALUE = {"", "-", "--", "?", ".", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "missing"}
_JUDGED = 2_000
FEW_LEVELS = 12


class Texts:
    """The distinct values of a column, and how many rows hold each."""

    def __init__(self, distinct: np.ndarray, counts: np.ndarray) -> None:
        self._distinct = distinct
        judged = np.arange(len(distinct))
        if len(distinct) > _JUDGED:
            # Hashes pick the same values whatever the order of the rows.
            hashes = pd.util.hash_array(distinct, categorize=False)
            judged = np.argpartition(hashes, _JUDGED)[:_JUDGED]
        texts = ((str(distinct[j]).strip(), int(counts[j])) for j in judged)
        self._judged = [(cell, rows) for cell, rows in texts if cell.lower() not in NO_VALUE]

    def mostly(self, pattern: re.Pattern[str]) -> bool:
        """Whether over half of the rows that say something match, or of many distinct values.

        The second catches a measurement that reads "not taken" in most rows.
        """
        matching = [rows for cell, rows in self._judged if pattern.fullmatch(cell)]
        by_rows = 2 * sum(matching) > sum(rows for _, rows in self._judged)
        return by_rows or len(matching) > max(FEW_LEVELS, 0.8 * len(self._judged))

    def code(self) -> str | None:
        """A value which shows that these numbers are codes: sizes 38, 40 and "S", or accounts."""
        cells = sorted(cell for cell, _ in self._judged)
        if all(cell.isdigit() and len(cell) > 15 for cell in cells):
            return cells[0]
        words = [
            cell for cell in cells if not (NUMBER.fullmatch(cell) or ANY_NUMBER.fullmatch(cell))
        ]
        return words[0] if words and len(cells) <= FEW_LEVELS else None

    def first(self, among: np.ndarray) -> Any:
        """A value to show in a warning, preferring one that is not a mere "n/a"."""
        found = [value for value in self._distinct[among] if str(value).strip()]
        telling = (value for value in found if str(value).strip().lower() not in NO_VALUE)
        return next(telling, found[0] if found else None)


def to_numbers(values: np.ndarray) -> np.ndarray:
    """NaN where a value is not a plain number."""
    cells = (str(value).strip() for value in values)
    return np.array([float(cell) if NUMBER.fullmatch(cell) else np.nan for cell in cells])


def to_dates(values: np.ndarray) -> np.ndarray:
    """Datetimes, with NaT where a value is not an ISO 8601 date."""
    return np.array([_to_date(str(value).strip()) for value in values], dtype=object)


def _to_date(cell: str) -> datetime | np.datetime64:
    if match := ISO_DATE.fullmatch(cell):
        with suppress(ValueError):  # Such as the 31st of February.
            zone = match[4] or ""
            clock = (match[1] or "").removesuffix(zone).strip(" T")
            clock = clock if clock[1:2] != ":" else f"0{clock}"
            return datetime.fromisoformat(f"{cell[:10]}T{clock or '00:00'}{zone}")
    return np.datetime64("NaT", "us")


def strays(values: np.ndarray, is_unread: np.ndarray) -> np.ndarray | None:
    """The unread texts that are no usual word for a gap, else None. One more None comes last."""
    found = np.full(len(values) + 1, None)
    for slot in np.flatnonzero(is_unread).tolist():
        if str(values[slot]).strip().lower() not in NO_VALUE:
            found[slot] = str(values[slot])
    return found if found.any() else None
