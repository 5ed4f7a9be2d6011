"""Find dates that do not exist, in a column whose formats are too mixed or unclear to be read."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from pandas_outlier._table.date_format import DATE, DAYS, DateFormat
from pandas_outlier._table.text import CLEAR_MAJORITY

# This many texts are enough to see whether a column holds dates at all.
_SAMPLED = 50
# Read with a year of two digits first, 31/06/12 would be a date. That reading is only tried if the
# other formats fail on more than this share of the days.
_NEEDS_YEAR_FIRST = 0.02
# Any day will do to find the layout of a format.
_ANY_DAY = date(2024, 12, 31)


def dates_that_exist(texts: Sequence[str | None]) -> dict[str, bool]:
    """Return, for each text that is written as a date, whether any format makes it one.

    "12/25/2012" exists even if most cells have the day first, and "31/06/2012" does not. Texts
    are judged by layout, such as digits between slashes. A layout in which many texts are no dates
    holds something else, such as version numbers or bank sort codes, and is left out.
    """
    sample = list(filter(None, texts[:: 1 + len(texts) // _SAMPLED]))
    if 2 * sum(bool(DATE.fullmatch(text.strip())) for text in sample) <= len(sample):
        return {}
    day_of = {t: parts["day"] for t in texts if t and (parts := DATE.fullmatch(t.strip()))}
    by_layout, exists = defaultdict[str, set[str]](set), dict[str, bool]()
    for day in set(day_of.values()):
        by_layout[_layout(day)].add(day)
    for layout, days in by_layout.items():
        unread = _unread(days, layout)
        if len(unread) <= (1 - CLEAR_MAJORITY) * len(days):
            exists |= {day: day not in unread for day in days}
    return {text: exists[day] for text, day in day_of.items() if day in exists}


def _layout(day: str) -> str:
    """Return a day with 9 for each number and a for each word: "9-a-9" for "31-Dec-2024"."""
    return re.sub(r"\d+", "9", re.sub("[A-Za-z]+", "a", day))


def _unread(days: set[str], layout: str) -> set[str]:
    """Return the days that no format of this layout can read."""
    unread = days
    for pattern in DAYS:
        is_needless = pattern.startswith("%y") and len(unread) <= _NEEDS_YEAR_FIRST * len(days)
        if not is_needless and _layout(_ANY_DAY.strftime(pattern)) == layout:
            reader = DateFormat(day=pattern)
            unread = {day for day in unread if reader.parse(day) is None}
    return unread
