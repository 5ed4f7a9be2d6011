"""Detect, parse and write formats of numbers, such as "$1,234.50" or "1.234,5 kg"."""

import re
import statistics
import sys
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from pandas_outlier._table.text import NUMBER, Texts

# This matches a number in any format. Only a currency may put letters before the digits.
AMOUNT = re.compile(
    r"'?(?P<limit>[<>≤≥]=?\s?)?(?P<lead>[-+\u2212(]?)"
    r"(?P<before>([a-z]{0,2}[$€£¥₹₩₽₺]|usd|eur|gbp|chf)\s*|)(?P<inner>[-+\u2212(]?)"
    r"(?P<digits>[.,]?\d+([.,'\u2019\s]\d+)*\.?(e[+-]?\d+)?)(?P<close>\)?)"
    r"(?P<after>\s*([%‰$€£¥₹₩₽₺]|°?[^\W\d_]+(/[^\W\d_]+)?\.?|°)|)(?P<trail>[-)]?)",
    re.IGNORECASE,
)
_SIGNS = {"": 1, "+": 1, "-": -1, "\u2212": -1, "()": -1}
# This has the valid digit groups for each decimal mark. 12,34,567 is how India groups them.
DIGITS = {
    ".": re.compile(
        r"(\d*|[1-9]\d{0,2}([,'\u2019\s])(\d{3}\2)*\d{3}|[1-9]\d?(,\d\d)+,\d{3})"
        r"(\.\d*)?([eE].*)?"
    ),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.'\u2019\s])(\d{3}\2)*\d{3})(,\d+)?([eE].*)?"),
}
# A scale multiplies the number, as in "2.5K" or "3 million". A small m may be metres.
_SCALE = re.compile(r"[kKMbBGT]|(?i:bn|mn|mln|mio|mrd|tsd|thousand|[a-z]{1,2}illion|lakh|crore|cr)")
_CURRENCY = re.compile(r"[a-z]{0,2}[$€£¥₹₩₽₺]|usd|eur|gbp|chf", re.IGNORECASE)
_GROUP_MARK = re.compile(r"[.,'\u2019\s]")
# No number is padded with zeros beyond what a float holds.
MOST_DECIMALS = sys.float_info.dig
# Messages show a format by this number, which needs both marks.
_EXAMPLE = 1234.5


@dataclass(frozen=True)
class NumberFormat:
    """Represent a format of numbers. The decimal mark and the unit decide what is read.

    The marks for thousands, the count of decimals and the place of the sign are for writing.
    """

    kind: ClassVar = "number"
    is_plain: bool = False  # Only what `float` takes is read.
    decimal: str = "."
    thousands: str = ""
    decimals: int = 0  # The fewest that are written.
    positive: str = "#"  # The text around the digits, for which # stands.
    negative: str = "-#"
    # The last two are set only by saved files of version 3, whose models must go on reading "<5" as
    # 5, and a number without a unit as if it had the column's.
    is_lenient: bool = False
    has_limits: bool = False  # Whether the model's own table had cells like "<5".

    @cached_property
    def unit(self) -> str:
        return _unit(self.positive.replace("#", ""))

    @cached_property
    def needs_unit(self) -> bool:
        """Return whether a number without the unit is unsafe. Beside "1.2 kg", 950 may be grams."""
        return bool(self.unit) and not (self.is_lenient or _CURRENCY.fullmatch(self.unit))

    @property
    def words(self) -> str:
        """Describe the format by an example, for a message."""
        limits = ", with a cell such as '<5' taken as 5" if self.has_limits else ""
        is_usual = self.negative.startswith("-") or "-#" in self.negative
        below = "" if is_usual else f", or {self.write(-_EXAMPLE)!r} if negative"
        return f"numbers written like {self.write(_EXAMPLE)!r}{below}{limits}"

    def parse(self, cell: str) -> float | None:
        """Return the number in a stripped cell, or None if the cell breaks the format.

        A limit such as "<5" breaks it, and so does another unit or a missing one. A cell may leave
        out a currency, and 0 needs no unit.
        """
        if self.is_plain:
            return float(cell) if NUMBER.fullmatch(cell) else None
        parts = AMOUNT.fullmatch(cell)
        if parts is None or not DIGITS[self.decimal].fullmatch(parts["digits"]):
            return None
        sign, unit = _SIGNS.get(_signs(parts)), _unit(parts["before"] + parts["after"])
        if sign is None or unit not in ("", self.unit):
            return None
        if not self.is_lenient and _has_limit_or_scale(parts):
            return None
        whole, fraction = self._split(parts["digits"])
        number = sign * float(f"{whole}.{fraction}" if fraction else whole)
        return None if number and not unit and self.needs_unit else number

    def digits(self, cell: str) -> tuple[str, str] | None:
        """Return the digits before and after the decimal mark, as they are written.

        Return None for a cell that breaks the format, or that has an exponent.
        """
        parts = None if self.parse(cell) is None else AMOUNT.fullmatch(cell)
        if parts is None or "e" in parts["digits"].lower():
            return None
        whole, fraction = self._split(parts["digits"])
        return whole or "0", fraction

    def _split(self, digits: str) -> tuple[str, str]:
        whole, _, fraction = digits.partition(self.decimal)
        return _GROUP_MARK.sub("", whole), fraction

    def write(self, number: float) -> str:
        """Return a number as text, with more decimals than the other cells if it needs them."""
        whole, _, fraction = np.format_float_positional(abs(number)).partition(".")
        digits = f"{int(whole):,}".replace(",", self.thousands)
        if fraction := fraction.ljust(self.decimals, "0"):
            digits += self.decimal + fraction
        return (self.negative if number < 0 else self.positive).replace("#", digits)


def is_more_than_a_number(cell: str) -> bool:
    """Return whether a cell adds a limit or a scale to a number, as "<5", "65+" and "2.5K" do."""
    parts = AMOUNT.fullmatch(cell.removesuffix("+"))
    return parts is not None and (cell.endswith("+") or _has_limit_or_scale(parts))


def number_formats(texts: Texts) -> list[NumberFormat]:
    """Return the three formats that a column may have.

    They are plain numbers, and its commonest unit with a decimal point and with a decimal comma.
    """
    amounts = [parts for cell, _ in texts.sample if (parts := AMOUNT.fullmatch(cell))]
    positive = _commonest([f"{parts['before']}#{parts['after']}" for parts in amounts], "#")
    negatives = [
        parts.expand(r"\g<lead>\g<before>\g<inner>#\g<close>\g<after>\g<trail>")
        for parts in amounts
        if _SIGNS.get(_signs(parts)) == -1 and parts["before"] + parts["after"] in positive
    ]
    around = NumberFormat(positive=positive, negative=_commonest(negatives, f"-{positive}"))
    digits = [parts["digits"] for parts in amounts]
    point, comma = (_with_marks(around, decimal, digits) for decimal in DIGITS)
    return [NumberFormat(is_plain=True, decimals=point.decimals), point, comma]


def _with_marks(around: NumberFormat, decimal: str, digits: list[str]) -> NumberFormat:
    """Return the format with this decimal mark, and the thousands mark and decimals in use."""
    halves = [own.partition(decimal) for own in digits if DIGITS[decimal].fullmatch(own)]
    marks = _GROUP_MARK.findall("".join(whole for whole, _, _ in halves))
    decimals = min((len(fraction[:MOST_DECIMALS]) for _, _, fraction in halves), default=0)
    return replace(around, decimal=decimal, thousands=_commonest(marks, ""), decimals=decimals)


def _has_limit_or_scale(parts: re.Match[str]) -> bool:
    """Return whether a match of `AMOUNT` has a limit, as in "<5", or a scale, as in "2.5K".

    After an amount of money, a small m is a scale too: "$5m" is not in metres.
    """
    suffix = _unit(parts["after"].rstrip("."))
    is_millions = bool(parts["before"]) and suffix.lower() in ("m", "mm")
    return bool(parts["limit"] or is_millions or _SCALE.fullmatch(suffix))


def _signs(parts: re.Match[str]) -> str:
    return "".join(parts.group("lead", "inner", "close", "trail"))


def _unit(text: str) -> str:
    """Strip padding and the s of a plural, so that "day" and "days" are one unit."""
    return re.sub(r"(?<=[a-z]{3})s$", "", text.strip())


def _commonest(texts: list[str], default: str) -> str:
    return statistics.mode(texts or [default])
