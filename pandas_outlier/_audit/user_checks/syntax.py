"""Parse the syntax of `DataFrame.eval`, which is Python's but for backticks, `&` and `|`."""

import ast
import re

# A string literal, which must stay as it is; a label in backticks; or a boolean operator.
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`(?P<label>(?:``|[^`])*)`|[&|]""")
# As in pandas, these bind less tightly than comparisons, so `a > 0 & b > 0` needs no brackets.
_BOOLEAN_OPERATORS = {"&": " and ", "|": " or "}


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
