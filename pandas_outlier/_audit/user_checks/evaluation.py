"""Parse a check, and evaluate its syntax tree one pandas operation at a time.

`DataFrame.eval` cannot do this for us. It returns only the final booleans, in which a missing value
looks like a false one, and it offers no way to widen integers or to read text on the way. The tests
compare the two on random expressions.
"""

import ast
import datetime as dt
import operator
import re
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._audit.user_checks.integers import as_floats, is_beyond_int64, without_overflow
from pandas_outlier._audit.user_checks.operands import (
    Operand,
    all_of,
    any_of,
    calculate,
    compare,
    is_among,
    negated,
)

# A string literal, which must stay as it is; a label in backticks; or a boolean operator.
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`(?P<label>(?:``|[^`])*)`|[&|]""")
# As in pandas, these bind less tightly than comparisons, so `a > 0 & b > 0` needs no brackets.
_BOOLEAN_OPERATORS = {"&": " and ", "|": " or "}

_ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
}
_COMPARISONS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
# The methods of a Series that are another spelling of an operator, such as `a.le(b)`.
_COMPARING_METHODS = {each.__name__: each for each in _COMPARISONS.values()}
_CALCULATING_METHODS = {each.__name__: each for each in _ARITHMETIC.values()}
# The functions and other names that `DataFrame.eval` knows.
_FUNCTIONS = {
    *("abs", "sqrt", "exp", "expm1", "log", "log1p", "log10", "floor", "ceil", "arctan2"),
    *(arc + name + h for arc in ("", "arc") for name in ("sin", "cos", "tan") for h in ("", "h")),
}
CONSTANTS = {"inf": np.inf, "Inf": np.inf, "Timestamp": pd.Timestamp, "datetime": dt.datetime}
# Methods whose result for integers can be larger than any of them.
_OVERFLOWING_METHODS = {"abs", "diff", "sum", "cumsum", "prod", "cumprod"}
# Methods that are meant for numbers or dates, so that they see text as the values that it holds.
_METHODS_OF_VALUES = _OVERFLOWING_METHODS | {
    *("round", "clip", "min", "max", "cummin", "cummax", "mean", "median", "quantile", "std"),
    *("var", "rank", "pct_change", "rolling", "expanding", "interpolate", "div"),
}
# Methods, and keywords of others, that give a known result for a row whose value is missing.
_METHODS_FOR_MISSING = {
    *("isna", "notna", "isnull", "notnull", "fillna", "ffill", "bfill", "interpolate"),
    *("combine_first", "where", "mask", "shift", "transform"),
}
_KEYWORDS_FOR_MISSING = {"na", "fill_value"}


def parse_check(text: str) -> tuple[ast.expr, list[str]]:
    """Return the syntax tree of a check, and the names in it from left to right.

    A label in backticks becomes a name like any other, even if it is no Python identifier.
    """
    labels: dict[str, str] = {}

    def as_python(token: re.Match[str]) -> str:
        if token["label"] is None:
            return _BOOLEAN_OPERATORS.get(token[0], token[0])
        placeholder = f"_quoted_label_{len(labels)}_"
        labels[placeholder] = token["label"].replace("``", "`")
        return placeholder

    tree = ast.parse(_TOKEN.sub(as_python, text), mode="eval").body
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    names.sort(key=lambda node: (node.lineno, node.col_offset))
    for node in names:
        node.id = labels.get(node.id, node.id)
    return tree, [node.id for node in names]


class Evaluator:
    """Evaluates expressions whose names are resolved by `lookup`."""

    def __init__(self, lookup: Callable[[str], Operand]) -> None:
        self._lookup = lookup

    def evaluate(self, node: ast.expr) -> Operand:
        """Return the value of an expression, with the rows in which it is unknown."""
        match node:
            case ast.Constant(value):
                return Operand.of(value)
            case ast.Name(name):
                return self._lookup(name)
            case ast.List(items) | ast.Tuple(items):
                return Operand([self.evaluate(item).value for item in items])
            case ast.BoolOp(op, parts):
                combine = all_of if isinstance(op, ast.And) else any_of
                return combine([self.evaluate(part) for part in parts])
            case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
                return negated(self.evaluate(operand))
            case ast.UnaryOp(op, operand):
                sign = operator.neg if isinstance(op, ast.USub) else operator.pos
                return _apply(sign, self.evaluate(operand))
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return calculate(_ARITHMETIC[type(op)], self.evaluate(left), self.evaluate(right))
            case ast.Compare(left, ops, rest):
                sides = [self.evaluate(side) for side in (left, *rest)]
                return all_of(list(map(_comparison, ops, sides, sides[1:])))
            case ast.Attribute(owner, name):
                return _attribute(self.evaluate(owner), name)
            case ast.Subscript(owner, key):
                whole = self.evaluate(owner)
                return Operand.of(whole.value[self.evaluate(key).value], whole.unknown)
            case ast.Slice(lower, upper, step):
                ends = (end and self.evaluate(end).value for end in (lower, upper, step))
                return Operand(slice(*ends))
            case ast.Call():
                return self._call(node)
        raise _unsupported(node)

    def _call(self, node: ast.Call) -> Operand:
        """Return the result of a method, a mathematical function or a constructor."""
        arguments = [self.evaluate(argument) for argument in node.args]
        keywords = {str(each.arg): self.evaluate(each.value) for each in node.keywords}
        if isinstance(node.func, ast.Attribute):
            return _method(self.evaluate(node.func.value), node.func.attr, arguments, keywords)
        if isinstance(node.func, ast.Name) and node.func.id in _FUNCTIONS:
            return _apply(getattr(np, node.func.id), *arguments)
        return Operand.of(_called(self.evaluate(node.func).value, arguments, keywords))


def _comparison(op: ast.cmpop, left: Operand, right: Operand) -> Operand:
    """Return the result of one comparison operator, which may also be `in` or `not in`."""
    if type(op) in _COMPARISONS:
        return compare(_COMPARISONS[type(op)], left, right)
    if isinstance(op, ast.In | ast.NotIn):
        found = is_among(left, right)
        return found if isinstance(op, ast.In) else negated(found)
    raise ValueError("'is' does not compare cells. Write ==, or .isna() for missing values.")


def _apply(function: Callable[..., Any], *arguments: Operand) -> Operand:
    """Return a sign or a mathematical function of operands, unknown where any of them is."""
    operands = [argument.as_values() for argument in arguments]
    values = [operand.value for operand in operands]
    if function in (operator.neg, operator.pos, np.abs):
        result = without_overflow(function, *values)
    else:
        result = function(*(as_floats(own) if is_beyond_int64(own) else own for own in values))
    return Operand(result, reduce(operator.or_, (operand.unknown for operand in operands)))


def _attribute(owner: Operand, name: str) -> Operand:
    """Return an attribute, such as `a.str` or `a.dt.year`."""
    if name == "values" and isinstance(owner.value, pd.Series):
        return owner
    if name == "dt" and owner.text is not None:
        owner = owner.as_values(owner.text.kind or "date")
    value = owner.value
    if name in ("str", "dt") and isinstance(value, pd.Series) and value.isna().all():
        # An empty column comes from a file as floats, whatever it should hold.
        value = value.astype("string" if name == "str" else "datetime64[ns]")
    return Operand.of(getattr(value, name), owner.unknown)


def _method(
    owner: Operand, name: str, arguments: list[Operand], keywords: dict[str, Operand]
) -> Operand:
    """Return the result of a method, such as `a.abs()` or `a.str.contains("@")`.

    It is unknown in the rows where it is missing, as the first row of `a.diff()` is. It is also
    unknown where the owner or an argument is, unless the call says what a missing value gives.
    """
    if isinstance(owner.value, pd.Series):
        if name == "between":
            return _between(owner, *arguments, **keywords)
        if len(arguments) == 1 and not keywords:
            if name == "isin":
                return is_among(owner, arguments[0])
            if name in _COMPARING_METHODS:
                return compare(_COMPARING_METHODS[name], owner, arguments[0])
            if name in _CALCULATING_METHODS:
                return calculate(_CALCULATING_METHODS[name], owner, arguments[0])
    if name in _METHODS_OF_VALUES or name == "groupby":
        owner = owner.as_values()

    def call(value: Any) -> Any:
        return _called(getattr(value, name), arguments, keywords)

    can_overflow = name in _OVERFLOWING_METHODS
    result = without_overflow(call, owner.value) if can_overflow else call(owner.value)
    inputs = [owner, *arguments, *keywords.values()]
    if name in _METHODS_FOR_MISSING or _KEYWORDS_FOR_MISSING & set(keywords):
        inputs = []
    masks = (each.unknown for each in inputs if each.unknown.shape == owner.unknown.shape)
    unknown = reduce(operator.or_, masks, np.False_)
    return Operand.of(result, unknown, owner.text.field if owner.text else None)


def _between(
    owner: Operand, left: Operand, right: Operand, inclusive: Operand | None = None
) -> Operand:
    """Return `Series.between` as two comparisons, so that one missing bound spoils only its own."""
    ends = "both" if inclusive is None else inclusive.value
    if ends not in ("both", "left", "right", "neither"):
        raise ValueError("inclusive must be 'both', 'left', 'right' or 'neither'.")
    above = operator.ge if ends in ("both", "left") else operator.gt
    below = operator.le if ends in ("both", "right") else operator.lt
    return all_of([compare(above, owner, left), compare(below, owner, right)])


def _called(function: Any, arguments: list[Operand], keywords: dict[str, Operand]) -> Any:
    named = {name: operand.value for name, operand in keywords.items()}
    return function(*(operand.value for operand in arguments), **named)


def _unsupported(node: ast.expr) -> ValueError:
    return ValueError(f"DataFrame.eval has no syntax like {ast.unparse(node)!r}.")
