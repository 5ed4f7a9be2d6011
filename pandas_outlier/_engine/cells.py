"""Present rows to the checks as states, standardized amounts and group codes, with caching."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from pandas_outlier._engine.case import CONTEXT, Rows
from pandas_outlier._engine.coding import AMOUNT, MODE, Coding, Scale
from pandas_outlier._engine.group_statistics import Partition
from pandas_outlier._table.column import Column

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Codebook:
    """Hold each feature's coding, and the groups that the reference rows form."""

    codings: tuple[Coding, ...]
    contexts: Partition | None
    is_within: bool  # Whether rows are compared only within their context.
    partitions: dict[Hashable, Partition] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Cells:
    """Hold some rows of a case, and compute their coded forms when a check first asks for them."""

    codebook: Codebook
    rows: Rows
    positions: np.ndarray  # Where each row is in its case.
    is_training: np.ndarray  # A mask of the training rows, which need leave-one-out estimates.
    _memo: dict[Hashable, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def codings(self) -> tuple[Coding, ...]:
        return self.codebook.codings

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.rows.features

    def cached(self, key: Hashable, work: Callable[[], T]) -> T:
        """Return the result of `work`, cached under the key for the life of these cells."""
        if key not in self._memo:
            self._memo[key] = work()
        return self._memo[key]

    def take(self, rows: np.ndarray) -> "Cells":
        """Return the cells of the rows at these positions, with an empty cache."""
        return Cells(
            self.codebook, self.rows.take(rows), self.positions[rows], self.is_training[rows]
        )

    def changed(self, values: Mapping[int, np.ndarray]) -> "Cells":
        """Return a copy in which the given columns hold other values."""
        columns = list(self.rows.columns)
        for j, own in values.items():
            columns[j] = Column(columns[j].field, own)
        return Cells(self.codebook, self.rows.holding(columns), self.positions, self.is_training)

    def values(self, j: int) -> np.ndarray:
        return self.rows.columns[j].values

    def state(self, j: int) -> np.ndarray:
        """Return the state of each cell of feature j. See `Coding.state`."""
        return self.cached(("state", j), lambda: self.codings[j].state(self.columns[j]))

    def has_number(self, j: int) -> np.ndarray:
        """Return a mask of the cells of feature j that hold an amount or the mode."""
        return self.state(j) <= MODE

    def scaled(self, j: int, scale: Scale) -> np.ndarray:
        """Return feature j standardized on this scale, including its special values."""
        return self.cached(("scaled", j, scale), lambda: scale(self.values(j)))

    def amount(self, j: int, scale: Scale | None = None) -> np.ndarray:
        """Return feature j standardized, with NaN for the mode and missing or unknown cells."""
        own = scale or self.codings[j].scale
        return self.cached(
            ("amount", j, own),
            lambda: np.where(self.state(j) == AMOUNT, self.scaled(j, own), np.nan),
        )

    def levels(self, j: int, in_bins: bool = False) -> tuple[np.ndarray, int]:
        """Return feature j, or the context, as integer codes, and the number of possible codes.

        A number is coded by its state, so that all ordinary amounts share one code. With `in_bins`,
        or if the column has few distinct values, each bin has a code of its own.
        """
        # A category has no bins, so it needs only one copy of its codes.
        in_bins = in_bins and j != CONTEXT and not self.columns[j].is_category
        return self.cached(("levels", j, in_bins), lambda: self._levels(j, in_bins))

    def groups(self, given: Sequence[int], in_bins: bool = False) -> tuple[np.ndarray, int]:
        """Return a code for each row's combination of levels, and the number of possible codes.

        The context is part of the combination if rows are compared within it. The first call for
        some columns fixes their codes in the codebook, so it must be made on the reference rows.
        """
        return self.cached(("groups", in_bins, *given), lambda: self._groups(given, in_bins))

    def _levels(self, j: int, in_bins: bool) -> tuple[np.ndarray, int]:
        """Compute `levels`. The codes of a number's bins follow those of its states."""
        if j == CONTEXT:
            if (contexts := self.codebook.contexts) is None:
                return np.zeros(len(self), dtype=np.int64), 1
            return contexts.codes([each.values for each in self.rows.context]), contexts.count + 1
        coding = self.codings[j]
        states = self.state(j)
        if self.columns[j].is_category or not (in_bins or coding.few_values is not None):
            return states.astype(np.int64), coding.states
        bins = coding.states + np.searchsorted(coding.edges, self.values(j))
        return np.where(states == AMOUNT, bins, states), coding.states + len(coding.edges) + 1

    def _groups(self, given: Sequence[int], in_bins: bool) -> tuple[np.ndarray, int]:
        """Compute `groups`, and record the partition of several columns when it is first needed."""
        columns = (*given, CONTEXT) if self.codebook.is_within else tuple(given)
        if not columns:
            return np.zeros(len(self), dtype=np.int64), 1
        if len(columns) == 1:
            return self.levels(columns[0], in_bins)
        key, partitions = (columns, in_bins), self.codebook.partitions
        keys = [self.levels(j, in_bins)[0] for j in columns]
        if key not in partitions:
            partitions[key] = Partition(keys)
        # There is one more code, for the combinations that the reference rows lack.
        return partitions[key].codes(keys), partitions[key].count + 1
