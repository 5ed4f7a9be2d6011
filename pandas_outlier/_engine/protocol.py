"""Define the interface between the engine and its checks, and the data that they are fitted on."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import spaced_sample
from pandas_outlier._engine.case import CONTEXT, Case
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.error_types import ErrorType
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._geometry.space import Columns

if TYPE_CHECKING:
    from pandas_outlier._engine.checks.numbers import NumberCheck

# Slopes and tails are fitted on this many rows, since they settle long before all rows are in.
_SAMPLED_ROWS = 8_000
# One ordinary cell in twenty has this -log p. A lower score is not worth a second look.
NOTABLE = 3
# Rounding to this many decimals settles ties alike in any units and any row order.
DECIMALS = 6
# A violated law scores at least this, so that it stays significant after the correction.
_VIOLATION_SCORE = 12.0
# An obeyed law scores below any statistical check, so that it never supplies a weak reason.
_OBEYED_SCORE = -20.0


class CellScores(NamedTuple):
    """What one check says of the target's cell in each row."""

    # For a statistical check, this is -log p, where p is the chance that an ordinary cell is as far
    # off. For an exact one, it is 0 where the rule holds, and else 1, or more for a large miss.
    score: np.ndarray
    # The spread of the prediction in recording steps, or NaN if there is none. A check with a much
    # smaller width can overrule another.
    width: np.ndarray | float = np.nan
    deviation: np.ndarray | float = 0.0  # The standardized residual.


class Law(NamedTuple):
    """A rule that a check has learnt, in words."""

    statement: str  # Such as "start <= end".
    support: str  # Such as "in 998 of 1,000 rows".


@dataclass(frozen=True, eq=False, kw_only=True)
class Check(ABC):
    """Ask of each row whether its cell in column `target` is ordinary, given some other columns.

    A subclass is one kind of check, and an instance is that kind fitted to one column. It scores
    cells in `judge`, proposes values in `repair`, and words a finding in `describe`. The engine
    turns the scores into evidence, and tries the repairs to decide which cell of a row to blame.
    """

    name: ClassVar[str]
    description: ClassVar[str]  # The question that it asks of a cell.
    # Whether it is robust enough for the first fit, when no outliers have been masked yet.
    is_initial: ClassVar[bool] = False
    target: int
    given: Columns = ()  # The columns that it conditions on, the most informative first.
    weight: float = 1.0  # How much of a test it counts as, in the multiple-testing correction.
    error_type: ErrorType | None = None  # The entry error that it looks for, if any.

    error_share: float = 0.0  # The share of the rows with that error, if it was estimated.
    is_exact: ClassVar[bool] = False  # A cell obeys it or does not, and no estimate does better.
    estimates: ClassVar[bool] = False  # It predicts each row by a model, and so may judge a mode.
    is_result: bool = False  # The target follows from the others, so it is the first suspect.
    has_exceptions: bool = True  # Whether a subpopulation that violates it may be excused.

    @classmethod
    @abstractmethod
    def fit(cls, training: "Training", targets: list[int]) -> Iterator["Check"]:
        """Yield the fitted checks of this class: none, one or several for each target column."""

    @property
    def odds(self) -> float:
        """Return how many reference rows obey an exact check for each that violates it."""
        return 1.0

    @property
    def names_cause(self) -> bool:
        """Return whether it says what went wrong, and not only that the cell is unusual."""
        return self.error_type is not None

    @property
    def columns_at_fault(self) -> Columns:
        """Return the columns whose cells are wrong where it objects: two in a swap, or else one."""
        return self.error_type.columns if self.error_type else (self.target,)

    def cell_scores(self, cells: Cells) -> CellScores:
        """Return the result of `judge`, which is cached on the cells."""
        return cells.cached(self, lambda: self.judge(cells))

    def neg_log_p(self, cells: Cells) -> np.ndarray:
        """Return the scores of the target's cells on the scale of `-log p`.

        Only an exact check needs converting. A violation scores 12, plus half the log odds with
        which the reference rows obey the rule, plus the check's own measure of the violation.
        """
        score = self.cell_scores(cells).score
        if not self.is_exact:
            return score
        least = _VIOLATION_SCORE + max(0, math.log(self.odds)) / 2
        return np.where(score, least + score, _OBEYED_SCORE)

    @abstractmethod
    def judge(self, cells: Cells) -> CellScores:
        """Compute the scores of the target's cells. Callers use `cell_scores`."""

    def repair(self, cells: Cells) -> dict[int, np.ndarray]:
        """Return values that would satisfy the check, for each column at fault.

        By default an `error_type` is undone. Without one, a number becomes unknown, which is coded
        as infinity, and a text stays as it is.
        """
        if self.error_type is not None:
            return self.error_type.undo(cells)
        if cells.rows.columns[self.target].is_category:
            return {self.target: cells.values(self.target)}
        return {self.target: np.full(len(cells), np.inf)}

    def describe(self, cells: Cells, i: int, describer: Describer) -> Finding:
        """Return the finding about row `i`. By default, it sets a number against its column."""
        return describer.in_group(cells, i, self.target, ())

    def usual(self, cells: Cells) -> np.ndarray | None:
        """Return a prediction and the ends of its usual range, with shape (3, rows), or None."""
        return None

    def for_case(self, case: Case) -> Self:
        """Return the check for a case with new rows. One that holds figures by row redoes them."""
        return self

    def law(self, names: Sequence[str]) -> Law | None:
        """Return the rule to list in a baseline's summary, if any. `names` are the columns'."""
        return None

    def as_predictor(self) -> "NumberCheck | None":
        """Return this check if it has a predictive distribution that others can build on."""
        return None


class RowCheck(ABC):
    """Ask whether a whole row is ordinary."""

    @abstractmethod
    def judge(self, cells: Cells) -> np.ndarray:
        """Return each row's `-log p`."""

    @abstractmethod
    def describe(
        self, cells: Cells, i: int, describer: Describer, earlier: Sequence[Finding]
    ) -> tuple[Finding, Finding | None]:
        """Return the finding about row `i`, and the one already `earlier` that it replaces."""


@dataclass(frozen=True, eq=False)
class Training:
    """Hold the reference rows, and which of their cells are masked as outliers so far."""

    case: Case
    raw: Cells
    masked: np.ndarray  # Its shape is (features and identifiers, rows).
    seed: int
    run: Run
    # The checks that are fitted so far, on which later ones may build. `model` keeps it up to date.
    checks: list[Check] = field(default_factory=list)

    previous: Sequence[Check] = ()  # The checks of the fit that this one replaces.

    @cached_property
    def trusted(self) -> Cells:
        """Return the cells with masked numbers unknown. Levels stay, since counts are robust."""
        numbers = self.numbers(np.flatnonzero(self.masked.any(axis=1)).tolist())
        hidden = {j: np.where(self.masked[j], np.inf, self.raw.values(j)) for j in numbers}
        return self.raw.changed(hidden) if hidden else self.raw

    @cached_property
    def sample(self) -> "Training":
        """Return a systematic sample of the rows, or all of them in a small table."""
        if len(self.raw) <= _SAMPLED_ROWS:
            return self
        rows = spaced_sample(np.arange(len(self.raw)), _SAMPLED_ROWS, self.seed)
        return Training(self.case, self.raw.take(rows), self.masked[:, rows], self.seed, self.run)

    @property
    def groupings(self) -> list[int]:
        """Return the columns that may group rows. The context is one, unless `is_within`."""
        cells = self.raw
        groups_by_context = cells.rows.context and not cells.codebook.is_within
        return [*range(len(cells.columns)), *([CONTEXT] if groups_by_context else [])]

    def features(self, targets: Iterable[int]) -> list[int]:
        """Return the targets that are features, and not identifiers."""
        return [j for j in targets if j < len(self.raw.columns)]

    def numbers(self, targets: Iterable[int]) -> list[int]:
        """Return the targets that hold numbers, dates or durations."""
        return [j for j in self.features(targets) if not self.raw.columns[j].is_category]


# The type of `Check.fit`.
Fitter = Callable[[Training, list[int]], Iterable[Check]]
