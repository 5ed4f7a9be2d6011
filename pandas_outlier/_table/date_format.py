"""Detect, parse and write formats of dates, such as "31/12/2024" or "Dec 31, 2024 5:30 PM"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from typing import ClassVar

from pandas_outlier._table.text import ISO_DATE, MONTH, Texts

# This matches a day in any supported format, with or without a time.
DATE = re.compile(
    rf"(?P<day>\d{{1,4}}[-/.] ?\d\d?[-/.] ?\d{{1,4}}"
    rf"|(\d\d?(st|nd|rd|th)?[-/ ]?)?{MONTH}[-/ ]?(\d\d?(st|nd|rd|th)?,? )?\d{{2,4}})"
    r"(?P<clock>(,?\s+|T)(?P<hour>\d\d?)(?P<minutes>:\d\d(:\d\d(\.\d+)?)?)\s?(?P<half>[ap]m)?"
    r"\s?(?P<zone>Z|UTC|GMT|[+-]\d\d(:?\d\d)?)?|)",
    re.IGNORECASE,
)
_ISO_DAY = "%Y-%m-%d"
_IN_DIGITS = ("%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%y/%m/%d")
_NAMED = ("%d/%b/%Y", "%d/%b/%y", "%b/%Y")
# These are the supported formats of a day, in the directives of `strftime`.
DAYS = (
    *(day.replace("/", mark) for day in _IN_DIGITS for mark in ("-", "/", ".", ". ")),
    *(day.replace("/", mark) for day in _NAMED for mark in (" ", "-", "/", "")),
    *(day.replace("%b", name) for day in ("%b %d, %Y", "%b %d %Y") for name in ("%b", "%B")),
    "%d %B %Y",
    "%B %Y",
)
# So many cells are tried with each of those, to see which are worth trying on the whole column.
_TRIED = 50
# Applied in order, these substitutions turn the time in a cell into its `strftime` format.
_CLOCK_CODES = {
    r"(Z|UTC|GMT|[+-][\d:]+)$": "%z",
    r"\d\d?:\d\d": "%H:%M",
    r":\d\d": ":%S",
    r"\.\d+": ".%f",
    r"%H(.*)[ap]m": r"%I\1%p",
}
_NOON = 12
# Messages show a format by this moment, whose day, month and hour cannot be confused.
_EXAMPLE = datetime.fromisoformat("2024-12-31T17:30")


@dataclass(frozen=True)
class DateFormat:
    """Represent a format of dates, in the directives of `strftime`.

    Only `day` decides what is read, since any cell may have a time. `clock` is for writing.
    """

    kind: ClassVar = "date"
    is_plain: bool = False  # Only ISO 8601 is read.
    day: str = _ISO_DAY
    clock: str = ""

    @property
    def words(self) -> str:
        return f"dates written like {_EXAMPLE.strftime(self.day + self.clock)!r}"

    def parse(self, cell: str) -> datetime | None:
        """Return the date in a stripped cell, or None if the cell breaks the format."""
        if self.is_plain:
            if not ISO_DATE.fullmatch(cell):
                return None
            with suppress(ValueError):  # The quick way takes most spellings.
                return datetime.fromisoformat(cell)
        if (parts := DATE.fullmatch(cell)) is None:
            return None
        with suppress(ValueError):  # Such as the 31st of February.
            return datetime.fromisoformat(f"{_day(parts['day'], self.day)}T{_time(parts)}")
        return None

    def write(self, moment: datetime) -> str:
        """Return a date as text, with a finer time or a longer year if it needs one."""
        usual = moment.strftime(self.day + self.clock)
        if self.parse(usual) == moment:
            return usual
        return f"{moment.strftime(self.day.replace('%y', '%Y'))} {moment.timetz()}"

    def swapped(self) -> "DateFormat":
        """Return the format in which the day and the month have changed places."""
        return DateFormat(day=self.day.translate(str.maketrans("dm", "md")))


def date_formats(texts: Texts) -> Iterator[DateFormat]:
    """Yield ISO 8601, and then each format that reads some of the cells.

    Formats that would write those cells exactly as they are come first.
    """
    cells = texts.matching(DATE)
    tried = list(filter(None, map(DATE.fullmatch, cells[:: 1 + len(cells) // _TRIED])))
    clock = max((parts["clock"] for parts in tried), key=len, default="")
    for written, code in _CLOCK_CODES.items():
        clock = re.sub(written, code, clock, flags=re.IGNORECASE)
    yield DateFormat(is_plain=True, clock=clock)
    alike = {}
    for day in DAYS:
        own = DateFormat(day=day, clock=clock)
        if read := {parts["day"]: moment for parts in tried if (moment := own.parse(parts[0]))}:
            alike[own] = sum(moment.strftime(day) == cell for cell, moment in read.items())
    yield from sorted(alike, key=lambda own: -alike[own])


@lru_cache(maxsize=2**14)  # Many cells share a day.
def _day(text: str, pattern: str) -> date:
    """Return the day in the text, ignoring ordinal endings and all but three letters of a month.

    Unlike pandas 2, `strptime` reaches the year 9999, which databases use for "no end".
    """
    text = re.sub(r"(?i)(?<=\d)(?:st|nd|rd|th)|([a-z]{3})[a-z]*\.?", r"\1", text)
    return datetime.strptime(text, pattern.replace("%B", "%b")).date()


def _time(parts: re.Match[str]) -> str:
    """Return the time in a match of `DATE`, as ISO 8601 writes it."""
    hour = int(parts["hour"] or 0)
    if parts["half"] and hour <= _NOON:
        hour = hour % _NOON + (_NOON if parts["half"].lower() == "pm" else 0)
    zone = parts["zone"] or ""
    return f"{hour:02}{parts['minutes'] or ':00'}{'Z' if zone.isalpha() else zone}"
