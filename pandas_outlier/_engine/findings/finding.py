"""Define what a check says of one cell, with the figures that a reader can look up."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pandas_outlier._engine.error_types import Cause, ErrorType
from pandas_outlier._engine.findings.comparison import Cell, Comparison, Condition, TemplateValue
from pandas_outlier._geometry.space import Columns

Kind = Literal["extreme", "relation", "category", "missing", "time", "many", "hidden"]


class Topic(NamedTuple):
    """Name what a finding has in common with the others of its issue."""

    column: int
    key: str  # Users store it, so it has no figure that varies and must never be reworded.
    title: str  # A template. It may name what all of the findings are set `against`.


class Fix(NamedTuple):
    """Suggest values for wrong cells. The audit decides whether the suggestion is likely right."""

    column: int
    key: str  # Users store it too. One decision covers the fixes that share it.
    words: str  # A template.
    values: Mapping[int, float | str]  # By column: a stored value, or new text.
    undoes_entry_error: bool = True  # If not, the value only follows from other cells or rows.


@dataclass(eq=False, kw_only=True, slots=True)
class Finding:
    """Hold what a check says of one cell.

    `words` and `notes` are templates for `str.format`. They may use the keys of `parts`, the cell's
    `name` and `value`, the `error_type` that explains it, and `row` or `rows` for what the
    reference rows are called.
    """

    kind: Kind
    row: int
    cell: Cell
    columns: Columns  # The features that it rests on, with the suspect one first.
    topics: tuple[Topic, ...]  # A wide one, such as "high", and maybe a narrow one.
    words: str = ""  # One sentence. Without it, the comparison is put into words.
    notes: str = ""  # More sentences.
    parts: Mapping[str, TemplateValue] = field(default_factory=dict)
    comparison: Comparison | None = None
    conditions: tuple[Condition, ...] = ()  # What the comparable rows share with this one.
    expected: float = math.nan
    usual: tuple[float, float] = (math.nan, math.nan)
    alike: int = 0  # Other rows that are unusual in the same way.
    shows_outlier: bool = True  # Whether its figures show that the cell is unusual.
    unread: str | None = None  # The cell's text, where that could not be read.
    breaks_a_law: bool = False
    is_impossible: bool = False  # The row cannot be right as it stands.
    contradicts: bool = False  # It conflicts with other cells, though there may be a reason.
    cause: Cause | None = None
    fix: Fix | None = None
    # The rest is set by `reasoning`, once all of the row's checks have been compared.
    evidence: float = math.nan
    is_clear: bool = False
    error_type: ErrorType | None = None
    n_same_error: int = 0  # Other rows that have that error type.
