"""What a check says of one cell, with the facts that a reader can look up."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pandas_outlier._engine.error_types import Cause, ErrorType
from pandas_outlier._engine.findings.comparison import Cell, Comparison, Condition, Part
from pandas_outlier._geometry.space import Columns

Kind = Literal["extreme", "relation", "category", "missing", "time", "many", "hidden"]


class Topic(NamedTuple):
    """What a finding has in common with the others of its issue."""

    column: int
    key: str  # Users store it, so it holds no figure of the day and must never be reworded.
    title: str  # A template. It may name what all of the findings are set `against`.


class Fix(NamedTuple):
    """What a cause gives in a cell's place. Only the policy says whether it is sure."""

    column: int
    key: str  # Users store it too. One decision covers the fixes that share it.
    words: str  # A template.
    values: Mapping[int, float | str]  # By feature or code: a stored value, or new text.
    undoes_entry_error: bool = True  # If not, the value only follows from other cells or rows.


@dataclass(eq=False, kw_only=True, slots=True)
class Finding:
    """Its templates are for `str.format`.

    They may use the `parts`, the cell's `name` and `value`, the `error_type` that explains it,
    and what
    the reference `rows` are called.
    """

    kind: Kind
    row: int
    cell: Cell
    columns: Columns  # The features that it rests on, with the suspect one first.
    topics: tuple[Topic, ...]  # A wide one, such as "high", and maybe a narrow one.
    words: str = ""  # One sentence. Without it, the comparison is put into words.
    notes: str = ""  # More sentences.
    parts: Mapping[str, Part] = field(default_factory=dict)
    comparison: Comparison | None = None
    conditions: tuple[Condition, ...] = ()  # What the comparable rows share with this one.
    expected: float = math.nan
    usual: tuple[float, float] = (math.nan, math.nan)
    alike: int = 0  # Other rows that share the oddity.
    makes_its_point: bool = True  # Whether its figures show that the cell is odd.
    unread: str | None = None  # The cell's text, where that could not be read.
    breaks_a_law: bool = False
    is_impossible: bool = False  # The row cannot be right as it stands.
    contradicts: bool = False  # It conflicts with other cells, though there may be a reason.
    cause: Cause | None = None
    fix: Fix | None = None
    # The rest is set once all of the row's checks are heard.
    evidence: float = math.nan
    is_clear: bool = False
    error_type: ErrorType | None = None
    n_same_error: int = 0  # Other rows that have that slip.
