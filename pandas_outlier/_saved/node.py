"""Read a JSON document that may be damaged: every value is checked as it is taken."""

import math
import reprlib
from collections.abc import Iterable
from typing import Any, TypeVar

T = TypeVar("T")

_NOT_FINITE = ("nan", "inf", "-inf")
_REQUIRED = object()


class Damaged(ValueError):
    """Its message says where in the document, and what is wrong there."""


def number_to_json(number: float) -> float | str:
    """JSON has no NaN and no infinity, so those are written as text."""
    return float(number) if math.isfinite(number) else str(float(number))


def _span(low: float, high: float) -> str:
    if high == math.inf:
        return "" if low == -math.inf else f" from {low:,.10g} up"
    return f" {low:,.10g}" if low == high else f" from {low:,.10g} to {high:,.10g}"


class Node:
    """A value of the document, and the path that leads to it."""

    def __init__(self, value: Any, path: str = "") -> None:
        self.value, self._path = value, path

    def damaged(self, expected: str) -> Damaged:
        return Damaged(f"{self._path} should be {expected}, but is {reprlib.repr(self.value)}")

    def require(self, is_met: object, expected: str) -> None:
        if not is_met:
            raise self.damaged(expected)

    def __contains__(self, key: str) -> bool:
        self.require(isinstance(self.value, dict), "an object")
        return key in self.value

    def get(self, key: str, default: Any = _REQUIRED) -> "Node":
        path = f"{self._path}.{key}".removeprefix(".")
        if key not in self and default is _REQUIRED:
            raise Damaged(f"{path} is missing")
        return Node(self.value.get(key, default), path)

    def items(self, least: int = 0, most: float = math.inf) -> "list[Node]":
        self.require(isinstance(self.value, list), "a list")
        self.require(least <= len(self.value) <= most, f"a list of length{_span(least, most)}")
        return [Node(item, f"{self._path}[{i}]") for i, item in enumerate(self.value)]

    def exactly(self, count: int) -> "list[Node]":
        return self.items(count, count)

    def text(self) -> str:
        self.require(isinstance(self.value, str), "text")
        return self.value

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
        """Without bounds, it may also be NaN."""
        is_small_integer = type(self.value) is int and abs(self.value) < 2**63
        is_number = is_small_integer or type(self.value) is float or self.value in _NOT_FINITE
        self.require(is_number, "a number")
        number, is_unbounded = float(self.value), (low, high) == (-math.inf, math.inf)
        self.require(is_unbounded or low <= number <= high, f"a number{_span(low, high)}")
        return number
