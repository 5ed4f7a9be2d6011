"""One way to write numbers as text, such as "$1,234.50" or "1.234,5 kg"."""

import re
import sys
from collections import Counter
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from pandas_outlier._table.text import NUMBER, Texts

# A number in any format. Letters before the digits make a code, unless they are a currency.
AMOUNT = re.compile(
    r"'?(?P<limit>[<>≤≥]=?\s?)?(?P<lead>[-+\u2212(]?)"
    r"(?P<before>([a-z]{0,2}[$€£¥₹₩₽₺]|usd|eur|gbp|chf)\s*|)(?P<inner>[-+\u2212(]?)"
    r"(?P<digits>[.,]?\d+([.,'\u2019\s]\d+)*\.?(e[+-]?\d+)?)(?P<close>\)?)"
    r"(?P<after>\s*([%‰$€£¥₹₩₽₺]|°?[^\W\d_]+(/[^\W\d_]+)?\.?|°)|)(?P<trail>[-)]?)",
    re.IGNORECASE,
)
_SIGNS = {"": 1, "+": 1, "-": -1, "\u2212": -1, "()": -1}
# For each decimal mark, the digits that go with it. 12,34,567 is how India groups them.
DIGITS = {
    ".": re.compile(
        r"(\d*|[1-9]\d{0,2}([,'\u2019\s])(\d{3}\2)*\d{3}|[1-9]\d?(,\d\d)+,\d{3})"
        r"(\.\d*)?([eE].*)?"
    ),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.'\u2019\s])(\d{3}\2)*\d{3})(,\d+)?([eE].*)?"),
}
_GROUP_MARK = re.compile(r"[.,'\u2019\s]")
MOST_DECIMALS = sys.float_info.dig  # No number is padded with zeros beyond what a float holds.
_EXAMPLE = 1234.5


@dataclass(frozen=True)
class NumberFormat:
    """The decimal mark and the unit decide what is read. The rest is for writing."""

    kind: ClassVar = "number"
    is_plain: bool = False  # Only what `float` takes is read.
    decimal: str = "."
    thousands: str = ""
    decimals: int = 0  # The fewest that are written.
    positive: str = "#"  # The text around the digits, for which # stands.
    negative: str = "-#"
    has_limits: bool = False  # Some cells are like "<0.5".
    is_lenient: bool = False  # As in files of version 3.

    @property
    def unit(self) -> str:
        return _unit(self.positive.replace("#", ""))

    @property
    def words(self) -> str:
        limits = ", with a cell such as '<5' taken as 5" if self.has_limits else ""
        is_usual = self.negative.startswith("-") or "-#" in self.negative
        below = "" if is_usual else f", or {self.write(-_EXAMPLE)!r} if negative"
        return f"numbers written like {self.write(_EXAMPLE)!r}{below}{limits}"

    def parse(self, cell: str) -> float | None:
        """The number in a stripped cell, or None. A cell may lack the unit, but have no other."""
        if self.is_plain:
            return float(cell) if NUMBER.fullmatch(cell) else None
        parts = AMOUNT.fullmatch(cell)
        if parts is None or not DIGITS[self.decimal].fullmatch(parts["digits"]):
            return None
        sign = _SIGNS.get(_signs(parts))
        if sign is None or _unit(parts["before"] + parts["after"]) not in ("", self.unit):
            return None
        whole, _, fraction = parts["digits"].partition(self.decimal)
        digits = _GROUP_MARK.sub("", whole)
        return sign * float(f"{digits}.{fraction}" if fraction else digits)

    def write(self, number: float) -> str:
        """No digit is lost: it has more decimals than the other cells if it needs them."""
        whole, _, fraction = np.format_float_positional(abs(number)).partition(".")
        digits = f"{int(whole):,}".replace(",", self.thousands)
        if fraction := fraction.ljust(self.decimals, "0"):
            digits += self.decimal + fraction
        return (self.negative if number < 0 else self.positive).replace("#", digits)


def number_formats(texts: Texts) -> list[NumberFormat]:
    """Plain numbers, then the column's commonest unit with a decimal point and a decimal comma."""
    amounts = [parts for cell, _ in texts.sample if (parts := AMOUNT.fullmatch(cell))]
    positive = _commonest([f"{parts['before']}#{parts['after']}" for parts in amounts], "#")
    negatives = [
        parts.expand(r"\g<lead>\g<before>\g<inner>#\g<close>\g<after>\g<trail>")
        for parts in amounts
        if _SIGNS.get(_signs(parts)) == -1 and parts["before"] + parts["after"] in positive
    ]
    around = NumberFormat(
        positive=positive,
        negative=_commonest(negatives, f"-{positive}"),
        has_limits=any(parts["limit"] for parts in amounts),
    )
    digits = [parts["digits"] for parts in amounts]
    point, comma = (_with_marks(around, decimal, digits) for decimal in DIGITS)
    return [NumberFormat(is_plain=True, decimals=point.decimals), point, comma]


def _with_marks(around: NumberFormat, decimal: str, digits: list[str]) -> NumberFormat:
    halves = [own.partition(decimal) for own in digits if DIGITS[decimal].fullmatch(own)]
    marks = _GROUP_MARK.findall("".join(whole for whole, _, _ in halves))
    decimals = min((len(fraction[:MOST_DECIMALS]) for _, _, fraction in halves), default=0)
    return replace(around, decimal=decimal, thousands=_commonest(marks, ""), decimals=decimals)


def _signs(parts: re.Match[str]) -> str:
    return "".join(parts.group("lead", "inner", "close", "trail"))


def _unit(text: str) -> str:
    """Without padding, and without the s of a plural: "day" and "days" are one unit."""
    return re.sub(r"(?<=[a-z]{3})s$", "", text.strip())


def _commonest(texts: list[str], default: str) -> str:
    counts = Counter(texts)
    return max(counts, key=counts.__getitem__, default=default)
