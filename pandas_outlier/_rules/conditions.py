"""Define the conditions that rules are made of. They apply to any table with their columns."""

import operator
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np

from pandas_outlier._table.column import Column
from pandas_outlier._table.field import Field, Kind, level_text

ByLabel = Mapping[Hashable, Column]
Operation = Literal["-", "*", "/"]
Sign = Literal[">", ">=", "<", "<="]

_COMPARE = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_CALCULATE = {"-": operator.sub, "*": operator.mul, "/": operator.truediv}


@dataclass(frozen=True)
class Term:
    """Represent a column, or the difference, product or ratio of two.

    Two dates have only a difference, which is a duration.
    """

    fields: tuple[Field, ...]
    operation: Operation | None = None

    @property
    def labels(self) -> list[Hashable]:
        return [field.label for field in self.fields]

    @property
    def kind(self) -> Kind:
        kind = self.fields[0].kind
        return "duration" if self.operation and kind == "date" else kind

    def column(self, columns: ByLabel) -> Column:
        """Return the term's value for each row.

        Arithmetic is done in float64, and a ratio is missing where the divisor is 0. A difference
        of dates is rounded to the microsecond.
        """
        first, *others = (_as_compared(field, columns[field.label]) for field in self.fields)
        if self.operation is None:
            return first
        second = others[0]
        with np.errstate(all="ignore"):
            if first.kind == "date":
                shift = first.field.offset - second.field.offset
                values = (first.values - second.values + shift).round(6)
            else:
                values = _CALCULATE[self.operation](_whole(first), _whole(second))
        if self.operation == "/":
            values[_whole(second) == 0] = np.nan
        return Column(Field((first.label, self.operation, second.label), self.kind), values)


def _as_compared(field: Field, column: Column) -> Column:
    """Return the column with infinity as missing, if the original table had unusable cells.

    Only then do the generated query and SQL test for infinity, and all three must agree.
    """
    if field.lost_cells and field.kind == "number":
        return Column(column.field, np.where(np.isinf(column.values), np.nan, column.values))
    return column


def _whole(column: Column) -> np.ndarray:
    """Return the values with the field's offset added back."""
    return column.values + float(column.field.offset) if column.field.offset else column.values


@dataclass(frozen=True)
class Bound:
    """Compare a term with a threshold. The condition is false where the term is missing."""

    term: Term
    sign: Sign
    threshold: Fraction  # For a date, seconds since 1970; for a duration, seconds.

    @property
    def is_lower(self) -> bool:
        return self.sign.startswith(">")

    def holds(self, columns: ByLabel) -> np.ndarray:
        column = self.term.column(columns)
        return _COMPARE[self.sign](column.values, stored_threshold(self.threshold, column.field))


def stored_threshold(threshold: Fraction, field: Field) -> float:
    """Return the threshold in the offset and precision of a column's stored values."""
    return field.stored(float(threshold - field.offset))


@dataclass(frozen=True)
class Among:
    """Test whether a category is one of these levels, or none of them. None means missing."""

    term: Term
    levels: tuple[Hashable, ...]
    is_negated: bool = False

    def holds(self, columns: ByLabel) -> np.ndarray:
        column, texts = self.term.column(columns), set(map(level_text, self.levels))
        by_level = np.array([text in texts for text in column.field.level_texts], dtype=bool)
        return (by_level != self.is_negated)[column.values]


@dataclass(frozen=True)
class Missing:
    """Test whether a number, date or duration is missing, or if negated whether it is present."""

    term: Term
    is_negated: bool = False

    def holds(self, columns: ByLabel) -> np.ndarray:
        return self.term.column(columns).missing != self.is_negated


Condition = Bound | Among | Missing
Conditions = tuple[Condition, ...]  # One rule: a row must meet them all.


def fields_of(rules: Iterable[Conditions]) -> list[Field]:
    """Return the fields that the rules use, each once, in the order of their first use."""
    fields = (field for rule in rules for condition in rule for field in condition.term.fields)
    return list({field.label: field for field in fields}.values())


def meets_all(conditions: Iterable[Condition], columns: ByLabel, rows: int) -> np.ndarray:
    """Return a mask of the rows that meet every condition. `rows` is their number."""
    met = np.ones(rows, dtype=bool)
    for condition in conditions:
        met &= condition.holds(columns)
    return met


def meets_any(rules: Iterable[Conditions], columns: ByLabel, rows: int) -> np.ndarray:
    """Return a mask of the rows that meet at least one rule. `rows` is their number."""
    met = np.zeros(rows, dtype=bool)
    for rule in rules:
        met |= meets_all(rule, columns, rows)
    return met
