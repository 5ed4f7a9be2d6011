"""A reason, with the facts that a reader can check."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._reasons.causes import Cause, Slip
from pandas_outlier._reasons.facts.comparison import (
    Breach,
    Cell,
    Comparison,
    Estimate,
    Likeness,
    Stretch,
)

ReasonKind = Literal["extreme", "relation", "category", "missing", "time", "many", "hidden"]


@dataclass(frozen=True, eq=False)
class Account:
    """What a check has to say of one row."""

    kind: ReasonKind
    facts: Comparison | Estimate | Stretch | Breach
    columns: Columns  # The features that it rests on, with the suspect one first.
    also_far: tuple[Cell, ...] = ()


@dataclass(frozen=True)
class Diagnosis:
    slip: Slip
    others: int  # Rows that have it too.
    partner: Cell | None = None  # In a swap.


@dataclass(frozen=True, eq=False, kw_only=True)
class Reason(Account):
    row: int
    evidence: float
    is_clear: bool
    diagnosis: Diagnosis | None = None
    rival: Cell | None = None  # A cell that may as well be the wrong one.
    cause: Cause | None = None
    # By feature or code, what the cause gives in its place: a stored value, or new text.
    fix: Mapping[int, float | str] = field(default_factory=dict)
    # For any rows of the case, what a check of this cell or of a partner expects them to have.
    expects: Callable[[int, np.ndarray], np.ndarray | None] | None = None
    # Where the whole table stood in for the row's context: that context, and its reference rows.
    small_context: tuple[tuple[Likeness, ...], int] | None = None

    @property
    def alike(self) -> int:
        """Other rows that share the oddity."""
        return (self.diagnosis and self.diagnosis.others) or self.facts.alike
