"""Read a JSON document that may be damaged: every value is checked as it is taken."""

import math
import re
import reprlib
from collections.abc import Iterable
from typing import Any, TypeVar

from pandas_outlier._table.redacted import Key

T = TypeVar("T")

_NOT_FINITE = ("nan", "inf", "-inf")
_REQUIRED = object()


class Damaged(ValueError):
    """Report where in a document a value is wrong, and what was expected there."""


def number_to_json(number: float) -> float | str:
    """Return a float, or the text of NaN or infinity, which JSON cannot hold as numbers."""
    return float(number) if math.isfinite(number) else str(float(number))


def _span(low: float, high: float) -> str:
    if high == math.inf:
        return "" if low == -math.inf else f" from {low:,.10g} up"
    return f" {low:,.10g}" if low == high else f" from {low:,.10g} to {high:,.10g}"


class Node:
    """Hold a value of the document, the path that leads to it, and the key of the file's digests.

    Each method returns the value as one type, or raises Damaged with the path.
    """

    def __init__(self, value: Any, path: str = "", key: Key | None = None) -> None:
        self.value, self._path, self.key = value, path, key

    def damaged(self, expected: str) -> Damaged:
        return Damaged(f"{self._path} should be {expected}, but is {reprlib.repr(self.value)}")

    def require(self, is_met: object, expected: str) -> None:
        if not is_met:
            raise self.damaged(expected)

    def __contains__(self, key: str) -> bool:
        self.require(isinstance(self.value, dict), "an object")
        return key in self.value

    def get(self, key: str, default: Any = _REQUIRED) -> "Node":
        """Return the node under a key. Without a `default`, a missing key is damage."""
        path = f"{self._path}.{key}".removeprefix(".")
        if key not in self and default is _REQUIRED:
            raise Damaged(f"{path} is missing")
        return Node(self.value.get(key, default), path, self.key)

    def items(self, least: int = 0, most: float = math.inf) -> "list[Node]":
        self.require(isinstance(self.value, list), "a list")
        self.require(least <= len(self.value) <= most, f"a list of length{_span(least, most)}")
        return [Node(item, f"{self._path}[{i}]", self.key) for i, item in enumerate(self.value)]

    def exactly(self, count: int) -> "list[Node]":
        return self.items(count, count)

    def text(self) -> str:
        self.require(isinstance(self.value, str), "text")
        return self.value

    def hexadecimal(self, size: int) -> bytes:
        self.require(re.fullmatch(f"[0-9a-f]{{{2 * size}}}", self.text()), f"{size} bytes in hex")
        return bytes.fromhex(self.value)

    def flag(self) -> bool:
        self.require(isinstance(self.value, bool), "true or false")
        return self.value

    def choice(self, choices: Iterable[T]) -> T:
        choices = list(choices)
        self.require(self.value in choices, f"one of {choices}")
        return choices[choices.index(self.value)]

    def whole(self, low: float = -math.inf, high: float = math.inf) -> int:
        is_met = type(self.value) is int and low <= self.value <= high
        self.require(is_met, f"a whole number{_span(low, high)}")
        return self.value

    def position(self, among: int) -> int:
        return self.whole(0, among - 1)

    def number(self, low: float = -math.inf, high: float = math.inf) -> float:
        """Return a number within the bounds. NaN is accepted only if there are no bounds."""
        is_small_integer = type(self.value) is int and abs(self.value) < 2**63
        is_number = is_small_integer or type(self.value) is float or self.value in _NOT_FINITE
        self.require(is_number, "a number")
        number, is_unbounded = float(self.value), (low, high) == (-math.inf, math.inf)
        self.require(is_unbounded or low <= number <= high, f"a number{_span(low, high)}")
        return number
