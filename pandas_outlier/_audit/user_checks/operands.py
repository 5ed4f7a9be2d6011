"""The values within a check, and the operators on them.

Every operator gives what pandas gives, and notes besides in which rows that result is unknown
because a value is missing. This is the three-valued logic of SQL, also called Kleene logic.
"""

import datetime as dt
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_list_like, is_scalar

from pandas_outlier._audit.user_checks.integers import (
    as_floats,
    as_objects,
    is_beyond_int64,
    without_overflow,
)
from pandas_outlier._audit.user_checks.text_values import TextValues
from pandas_outlier._common.warnings import warn
from pandas_outlier._table.field import Field, Kind
from pandas_outlier._table.text import NUMBER

Operator = Callable[[Any, Any], Any]

# The names that `infer_dtype` has for each kind of value, whether in a dtype or as objects.
_KINDS: dict[Kind, tuple[str, ...]] = {
    "number": ("integer", "floating", "mixed-integer-float", "decimal"),
    "date": ("datetime64", "datetime", "date"),
    "duration": ("timedelta64", "timedelta"),
}
# Its names for text, alone or among other objects, as in a column from a spreadsheet.
_TEXT = ("string", "mixed", "mixed-integer")


@dataclass(frozen=True, eq=False)
class Operand:
    """A part of a check: a Series with a value for each row, a constant, or any other object."""

    value: Any
    unknown: Any = np.False_  # One boolean for all rows, or an array with one for each.
    text: TextValues | None = None  # Set if the value is a Series of text.

    @classmethod
    def of(cls, value: Any, unknown: Any = np.False_, field: Field | None = None) -> "Operand":
        """Wrap a value. It is unknown where it is missing, and also where `unknown` says so."""
        if not isinstance(value, pd.Series):
            return cls(value, np.bool_(pd.isna(value)) if is_scalar(value) else unknown)
        if np.shape(unknown) not in ((), value.shape):  # As for `a.mode()`, which has other rows.
            unknown = np.False_
        if value.dtype == object and value.hasnans:
            value = as_objects(value)
        cells = value.cat.categories if _is_categorical(value) else value
        text = TextValues(value, field) if infer_dtype(cells) in _TEXT else None
        return cls(value, unknown | np.asarray(value.isna()), text)

    @property
    def kind(self) -> Kind | None:
        """Whether it holds numbers, dates or durations. Text is none of these."""
        if isinstance(self.value, pd.Series):
            inferred = infer_dtype(self.value)
            return next((kind for kind, names in _KINDS.items() if inferred in names), None)
        if isinstance(self.value, dt.date | dt.timedelta):
            return "date" if isinstance(self.value, dt.date) else "duration"
        return "number" if isinstance(self.value, Number) and not self.is_boolean else None

    @property
    def is_boolean(self) -> bool:
        """Whether it is true or false. With missing values, pandas holds booleans as objects."""
        if not isinstance(self.value, pd.Series):
            return isinstance(self.value, bool | np.bool_)
        return infer_dtype(self.value) == "boolean" or bool(self.value.isna().all())

    @property
    def is_true(self) -> Any:
        """The rows in which a boolean operand is known to be true."""
        if not isinstance(self.value, pd.Series):
            return np.bool_(self.value) & ~self.unknown
        return self.value.to_numpy(bool, na_value=False) & ~self.unknown

    @property
    def is_false(self) -> Any:
        """The rows in which a boolean operand is known to be false."""
        return ~self.is_true & ~self.unknown

    def as_values(self, kind: Kind | None = None, other: TextValues | None = None) -> "Operand":
        """Return text as values of this kind, or else of its own. Anything else stays as it is."""
        if self.text is None or (kind := kind or self.text.kind) is None:
            return self
        values = self.text.read(kind, other)
        self.text.note_unread(kind, values.isna().to_numpy())
        return Operand.of(values, self.unknown)


def all_of(operands: Sequence[Operand]) -> Operand:
    """Return `a and b`: false if any operand is false, even if the others are unknown."""
    if not all(each.is_boolean for each in operands):
        return reduce(lambda a, b: calculate(operator.and_, a, b), operands)
    is_true = reduce(operator.and_, (each.is_true for each in operands))
    is_false = reduce(operator.or_, (each.is_false for each in operands))
    return _boolean(is_true, ~is_true & ~is_false, operands)


def any_of(operands: Sequence[Operand]) -> Operand:
    """Return `a or b`: true if any operand is true, even if the others are unknown."""
    if not all(each.is_boolean for each in operands):
        return reduce(lambda a, b: calculate(operator.or_, a, b), operands)
    return negated(all_of([negated(each) for each in operands]))


def negated(operand: Operand) -> Operand:
    """Return `not a`, which is unknown where `a` is. Of integers it flips the bits."""
    if not operand.is_boolean:
        return Operand.of(~operand.value, operand.unknown)
    return _boolean(operand.is_false, operand.unknown, [operand])


def calculate(operation: Operator, left: Operand, right: Operand) -> Operand:
    """Return the result of an arithmetic operator. Text takes part as the values that it holds.

    Only `+` means something for text itself: it joins texts, unless both sides hold values.
    A NaN that the calculation makes, as 0 / 0 does, is no missing value, and fails a comparison.
    """
    sides = [left, right]
    if operation is not operator.add or all(map(_holds_values, sides)):
        left, right = (side.as_values(_kind_to_calculate(side)) for side in sides)
    a, b = _values(left, right)
    if operation in (operator.add, operator.sub, operator.mul, operator.pow):
        result = without_overflow(operation, a, b)
    elif is_beyond_int64(a) or is_beyond_int64(b):  # Python's integers refuse to divide by 0.
        is_exact = operation is not operator.truediv and not np.any(b == 0)
        result = operation(a, b) if is_exact else operation(as_floats(a), as_floats(b))
    else:
        result = operation(a, b)
    unknown = left.unknown | right.unknown
    return Operand.of(result, unknown) if left.text or right.text else Operand(result, unknown)


def compare(comparison: Operator, left: Operand, right: Operand) -> Operand:
    """Return a comparison, which is unknown where either side is.

    Text is compared as text, unless the other side shows that it stands for values. Then a cell
    that cannot be read is unknown too, except that a word is known not to equal any value.
    """
    is_ordering = comparison not in (operator.eq, operator.ne)
    if not is_ordering and (is_list_like(right.value) and not isinstance(right.value, pd.Series)):
        found = is_among(left, right)  # `DataFrame.eval` takes `a == [1, 2]` for `a in [1, 2]`.
        return found if comparison is operator.eq else negated(found)
    if not is_ordering:
        _warn_of_quoted_numbers(left, [right.value])
        _warn_of_quoted_numbers(right, [left.value])
    left, right = _comparable(left, right, is_ordering)
    right, left = _comparable(right, left, is_ordering)
    unknown = left.unknown | right.unknown
    if np.all(unknown):  # An empty column comes from a file as floats, whatever it should hold.
        return _boolean(~unknown, unknown, [left, right])
    result = Operand.of(comparison(*_values(left, right)))
    # Nullable dtypes have NA for a word, and for 0 / 0. Other dtypes have NaN, which is unequal.
    return _boolean(
        result.is_true | (result.unknown & (comparison is operator.ne)), unknown, [result]
    )


def is_among(left: Operand, right: Operand) -> Operand:
    """Return `a in b`: whether each value of `a` equals any value of a list or a column."""
    if not isinstance(left.value, pd.Series):
        if isinstance(right.value, pd.Series):  # pandas takes `'x' in a` for `a in ['x']`.
            return is_among(right, left)
        return Operand(left.value in right.value)
    if isinstance(right.value, pd.Series):
        left, right = _comparable(left, right, is_ordering=False)
        right, left = _comparable(right, left, is_ordering=False)
        return Operand.of(left.value.isin(right.value.dropna()), left.unknown)
    items = list(right.value) if is_list_like(right.value) else [right.value]
    _warn_of_quoted_numbers(left, items)
    is_plain = left.kind not in ("date", "duration")
    if left.text is not None:
        is_plain = all(
            isinstance(item, str) and not left.text.meaning_of(item, False) for item in items
        )
    if is_plain or not items:
        return Operand.of(left.value.isin(items), left.unknown)
    return any_of([compare(operator.eq, left, Operand.of(item)) for item in items])


def _warn_of_quoted_numbers(column: Operand, items: list[Any]) -> None:
    """Warn of `store != '1003'` on a column of numbers, which passes every row as in pandas."""
    quoted = [item for item in items if isinstance(item, str) and NUMBER.fullmatch(item)]
    if quoted and isinstance(column.value, pd.Series) and column.kind == "number":
        warn(
            f"A check compares the numbers in {column.value.name!r} with the text {quoted[0]!r}, "
            "which no number equals. Remove the quotes, or read the column with dtype=str."
        )


def _comparable(own: Operand, other: Operand, is_ordering: bool) -> tuple[Operand, Operand]:
    """Return both sides of a comparison, with `own` read as values if `other` calls for that."""
    if own.text is None:
        return own, other
    kind = other.kind
    if kind is None and not _is_categorical(own.value):  # Categories have an order of their own.
        if isinstance(other.value, str):
            if (meaning := own.text.meaning_of(other.value, is_ordering)) is not None:
                kind, other = own.text.kind, Operand(meaning)
        elif is_ordering and other.text is not None:
            kind = _shared_kind(own.text, other.text)
    if kind is None:
        return own, other
    if is_ordering:
        return own.as_values(kind, other.text), other
    values = own.text.read(kind)
    is_unread = values.isna().to_numpy() & ~own.text.is_word
    own.text.note_unread(kind, is_unread)
    return Operand(values, own.unknown | is_unread), other


def _shared_kind(a: TextValues, b: TextValues) -> Kind | None:
    """Return the kind of values that two columns of text both hold, as a start and an end do."""
    if (kind := a.kind or b.kind) is None:
        return None
    for own, other in ((a, b), (b, a)):
        if own.kind != kind and 2 * own.read(kind, other).count() <= own.series.count():
            return None
    return kind


def _values(left: Operand, right: Operand) -> list[Any]:
    """Return the values of both sides. Beside objects, a nullable dtype's NA would raise."""
    values = [left.value, right.value]
    if not any(isinstance(own, pd.Series) and own.dtype == object for own in values):
        return values
    return [as_objects(own) if isinstance(own, pd.Series) else own for own in values]


def _holds_values(operand: Operand) -> bool:
    return not isinstance(operand.value, str) and (operand.text is None or bool(operand.text.kind))


def _kind_to_calculate(operand: Operand) -> Kind:
    return (operand.text and operand.text.kind) or "number"


def _boolean(is_true: Any, unknown: Any, sources: Sequence[Operand]) -> Operand:
    """Return a boolean operand with the index of the Series that it was worked out from."""
    for source in sources:
        if isinstance(source.value, pd.Series):
            return Operand(pd.Series(is_true, source.value.index, dtype=bool), unknown)
    return Operand(is_true, unknown)


def _is_categorical(series: pd.Series) -> bool:
    return isinstance(series.dtype, pd.CategoricalDtype)
