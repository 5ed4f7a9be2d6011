"""Evaluate the expressions that users pass as `checks=`, and the key that they pass as `unique=`.

`options.py` validates the keywords, `checker.py` applies them to a frame, and `violations.py` turns
the outcome into issues. `evaluation.py` parses an expression and walks its syntax tree. The
operators are in `operands.py`, which relies on `integers.py` to avoid overflow and on
`text_values.py` to read text as numbers or dates.
"""
