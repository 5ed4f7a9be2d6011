"""Save rules as JSON that a person can read, and load them again."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import get_args

from pandas_outlier._common.statistics import LARGEST
from pandas_outlier._persist.columns import field_to_json, read_field, require_distinct
from pandas_outlier._persist.file import FilePath, Json, write_file
from pandas_outlier._persist.node import Node
from pandas_outlier._persist.redaction import Redactor
from pandas_outlier._persist.values import MOST_SECONDS, read_value, value_to_json
from pandas_outlier._rules.conditions import (
    Among,
    Bound,
    Condition,
    Conditions,
    Missing,
    Operation,
    Sign,
    Term,
    fields_of,
)
from pandas_outlier._table.field import Field, level_text
from pandas_outlier._table.redacted import Secret

# In a file, this stands for all the text levels that no rule names.
_OTHER_LEVELS = "(any other)"
# A threshold is a decimal or a fraction, with no more digits than an exact float needs.
_THRESHOLD = re.compile(r"-?[0-9]{1,400}(\.[0-9]{1,1100}|/[1-9][0-9]{0,400})?")


def save_rules(
    path: FilePath,
    secret: Secret,
    rules: Sequence[Conditions],
    features: Sequence[Hashable],
    texts: Sequence[str],
) -> None:
    """Write rules, with no value of the data but those that they name.

    `texts` are for the reader of the file. Loading does not use them.
    """
    fields = {field.label: field for field in fields_of(rules)}
    body = {
        "rules": [
            {"text": text, "conditions": [_condition_to_json(condition) for condition in rule]}
            for rule, text in zip(rules, texts, strict=True)
        ],
        "columns": [field_to_json(_as_named(fields[label], rules)) for label in features],
    }
    write_file(path, "rules", body, Redactor(secret))


def read_rules(root: Node) -> tuple[tuple[Conditions, ...], tuple[Hashable, ...]]:
    """Return a file's rules, and the labels of their columns in the frame's order."""
    fields = [read_field(node) for node in root.get("columns").items()]
    require_distinct(root.get("columns"), fields)
    by_label = {field.label: field for field in fields}
    rules = tuple(
        tuple(_read_condition(node, by_label) for node in rule.get("conditions").items(1))
        for rule in root.get("rules").items()
    )
    root.get("columns").require(len(fields_of(rules)) == len(fields), "those that the rules name")
    return rules, tuple(by_label)


def _as_named(field: Field, rules: Sequence[Conditions]) -> Field:
    """Return the field without the values that no rule shows.

    One placeholder stands for all other levels, to say that they are text. The offset is the
    column's median, such as a real date of birth, so a threshold takes its place.
    """
    if field.offset and not field.is_clock:
        bounds = (own for rule in rules for own in rule if isinstance(own, Bound))
        thresholds = (own.threshold for own in bounds if own.term.labels == [field.label])
        return replace(field, offset=int(next(thresholds, 0)))
    if not field.is_category or field.is_boolean:
        return field
    levels: list[Hashable] = [_OTHER_LEVELS] if field.holds_text else []
    for condition in (condition for rule in rules for condition in rule):
        if isinstance(condition, Among) and condition.term.labels == [field.label]:
            levels += condition.levels
    return replace(field, levels=tuple({level_text(level): level for level in levels}.values()))


def _condition_to_json(condition: Condition) -> Json:
    """Return a condition as its column or pair, its test, and its threshold or levels."""
    first, *second = (value_to_json(label) for label in condition.term.labels)
    term: Json = {"column": first}
    if second:
        term |= {"operation": condition.term.operation, "second column": second[0]}
    if isinstance(condition, Bound):
        return term | {"is": condition.sign, "threshold": _exact_text(condition.threshold)}
    negation = "not " * condition.is_negated
    if isinstance(condition, Missing):
        return term | {"is": f"{negation}missing"}
    return term | {"is": f"{negation}in", "levels": [value_to_json(v) for v in condition.levels]}


def _exact_text(number: Fraction) -> str:
    """Return a threshold as a decimal if that is exact, and otherwise as a fraction."""
    decimal = Decimal(number.numerator) / number.denominator
    return f"{decimal:f}" if Fraction(decimal) == number else str(number)


def _read_condition(node: Node, fields: dict[Hashable, Field]) -> Condition:
    """Return one condition, checking that its test and threshold suit its column."""
    term = _read_term(node, fields)
    if term.kind == "category":
        test = node.get("is").choice(("in", "not in"))
        return Among(term, tuple(map(read_value, node.get("levels").items(1))), test == "not in")
    tests = get_args(Sign) + (() if term.operation else ("missing", "not missing"))
    if (sign := node.get("is").choice(tests)).endswith("missing"):
        return Missing(term, sign == "not missing")
    threshold, most = node.get("threshold"), LARGEST if term.kind == "number" else MOST_SECONDS
    is_number = _THRESHOLD.fullmatch(threshold.text()) and abs(Fraction(threshold.value)) <= most
    threshold.require(is_number, "a number that the column can hold")
    return Bound(term, sign, Fraction(threshold.value))


def _read_term(node: Node, fields: dict[Hashable, Field]) -> Term:
    """Return the column, or the pair of columns, that a condition is about."""

    def field(key: str) -> Field:
        label = read_value(node.get(key))
        node.get(key).require(label in fields, "among the columns")
        return fields[label]

    if "operation" not in node:
        return Term((field("column"),))
    first, second = field("column"), field("second column")
    can_pair = first.kind == second.kind and first.kind in ("number", "date")
    node.require(can_pair, "about two numbers or two dates")
    operations = get_args(Operation) if first.kind == "number" else ("-",)
    return Term((first, second), node.get("operation").choice(operations))
