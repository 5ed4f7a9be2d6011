"""What a check is fitted on, and what it must be able to say. Nothing else is known of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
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

# Slopes and tails settle long before all rows are in.
_SAMPLED_ROWS = 8_000
# One ordinary cell in twenty has so much surprise. Less is not worth a second look.
NOTABLE = 3
# Rounding to so many decimals settles ties alike in any units and any row order.
DECIMALS = 6


class CellScores(NamedTuple):
    """How far some cells are from what one check expects of them."""

    # For an estimate, its surprise: minus the log of the chance that an ordinary row is as far
    # off. For a law, 0 where it holds, and else 1, or more where the miss is large.
    size: np.ndarray
    # How closely the check foretold each number, in steps of its column. NaN if it did not try.
    width: np.ndarray | float = np.nan
    deviation: np.ndarray | float = 0.0  # Of the number, in widths.


class Law(NamedTuple):
    """A rule that a check has learnt, in words."""

    statement: str  # Such as "start <= end".
    support: str  # Such as "in 998 of 1,000 rows".


@dataclass(frozen=True, eq=False, kw_only=True)
class Check(ABC):
    """Asks of each row whether its cell in `target` is ordinary, given some other columns."""

    name: ClassVar[str]
    description: ClassVar[str]  # The question that it asks of a cell.
    # Whether it is robust enough for the first fit, when no outliers have been masked yet.
    is_initial: ClassVar[bool] = False
    target: int
    given: Columns = ()  # The most telling first.
    weight: float = 1.0  # How much of a try it is, where false alarms are shared out.
    error_type: ErrorType | None = None  # What it takes the cause to be.
    error_share: float = 0.0  # The share of the rows with that error, if it was estimated.
    is_exact: ClassVar[bool] = False  # A cell obeys it or does not, and no estimate does better.
    estimates: ClassVar[bool] = False  # It only approaches what a formula would say.
    is_result: bool = False  # The target follows from the others, so it is the first suspect.
    has_exceptions: bool = True  # Whether a population that breaks it is in order.

    @classmethod
    @abstractmethod
    def fit(
        cls, training: "Training", targets: list[int], earlier: Sequence["Check"]
    ) -> Iterator["Check"]:
        """Yield the fitted checks of this class: none, one or several for each target column."""

    @property
    def odds(self) -> float:
        """For a law, how many reference rows obey it for each that breaks it."""
        return 1.0

    @property
    def knows_the_fault(self) -> bool:
        """Whether it says what went wrong, and not only that the cell is odd."""
        return self.error_type is not None

    def cell_scores(self, cells: Cells) -> CellScores:
        return cells.once(self, lambda: self.judge(cells))

    @abstractmethod
    def judge(self, cells: Cells) -> CellScores:
        """Work out what `cell_scores` gives."""

    @abstractmethod
    def repair(self, cells: Cells) -> dict[int, np.ndarray]:
        """For the target, and any other feature at fault, values that would satisfy it."""

    @abstractmethod
    def describe(self, cells: Cells, i: int, describer: Describer) -> Finding:
        """The finding about one of these rows."""

    def usual(self, cells: Cells) -> np.ndarray | None:
        """If it foretells a number: (3, rows) of its estimate and the ends of the usual range."""
        return None

    def replaces(self, other: "Check") -> bool:
        """Whether the other says only what this one says, and more loosely."""
        return False

    def for_case(self, case: Case) -> Self:
        """A check that looks at a row's neighbors must see the table that it is asked about."""
        return self

    def law(self, names: Sequence[str]) -> Law | None:
        """Return the rule to list in a baseline's summary, if any. `names` are the columns'."""
        return None

    def as_predictor(self) -> "NumberCheck | None":
        """Return this check if it has a predictive distribution that others can build on."""
        return None


class RowCheck(ABC):
    """Asks whether a whole row is ordinary."""

    weight = 1.0

    @abstractmethod
    def judge(self, cells: Cells) -> np.ndarray:
        """Each row's surprise."""

    @abstractmethod
    def describe(
        self, cells: Cells, i: int, describer: Describer, said: Sequence[Finding]
    ) -> tuple[Finding, Finding | None]:
        """A finding beside what is clearly `said` of the row, and which of that it replaces."""


@dataclass(frozen=True, eq=False)
class Training:
    """The reference rows, and which of their cells are distrusted so far."""

    case: Case
    raw: Cells
    masked: np.ndarray  # (features and codes, rows)
    seed: int
    run: Run
    last: Sequence[Check] = ()  # The checks that this fit replaces.

    @cached_property
    def trusted(self) -> Cells:
        """A distrusted number is unknown here. Levels stay, since a count is robust as it is."""
        cells, numbers = (
            self.raw,
            self.numbers(np.flatnonzero(self.masked.any(axis=1)).tolist()),
        )
        hidden = {j: np.where(self.masked[j], np.inf, cells.values(j)) for j in numbers}
        return cells.changed(hidden) if hidden else cells

    @cached_property
    def sample(self) -> "Training":
        if len(self.raw) <= _SAMPLED_ROWS:
            return self
        rows = spaced_sample(np.arange(len(self.raw)), _SAMPLED_ROWS, self.seed)
        return Training(self.case, self.raw.take(rows), self.masked[:, rows], self.seed, self.run)

    @property
    def groupings(self) -> list[int]:
        """The columns that may sort rows into groups. The context is one, unless it binds."""
        cells = self.raw
        is_loose = cells.rows.context and not cells.codebook.is_within
        return [*range(len(cells.columns)), *([CONTEXT] if is_loose else [])]

    def features(self, targets: Iterable[int]) -> list[int]:
        return [j for j in targets if j < len(self.raw.columns)]

    def numbers(self, targets: Iterable[int]) -> list[int]:
        return [j for j in self.features(targets) if not self.raw.columns[j].is_category]


# Fits the checks of one kind for some targets. It is also given those fitted before it.
Fitter = Callable[[Training, list[int], Sequence[Check]], Iterable[Check]]
