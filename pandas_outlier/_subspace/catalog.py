"""Decide which subspaces are allowed, and list them."""

import math
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pandas_outlier._geometry.space import Columns


class Family(NamedTuple):
    """Hold the subspaces that extend one prefix by one column each.

    They are processed together, since they share the prefix's part of every distance.
    """

    prefix: Columns
    extensions: np.ndarray

    def member(self, slot: int) -> Columns:
        """Return the sorted columns of the subspace at this position."""
        return tuple(sorted((*self.prefix, int(self.extensions[slot]))))

    def only(self, keep: np.ndarray | slice) -> "Family":
        return Family(self.prefix, self.extensions[keep])


class Catalog:
    """Represent the search space: the sets of columns that meet the user's constraints.

    `sizes` is the range of allowed sizes. `free` lists the columns that may join the required ones.
    """

    def __init__(
        self, width: int, max_features: int, require: Columns, apart: Iterable[Iterable[int]]
    ) -> None:
        """Allow subspaces with all of `require`, and at most one column of each `apart` set."""
        self.width, self.require = width, tuple(sorted(require))
        self.apart = [frozenset(columns) for columns in apart]
        self.free = self.additions(self.require)
        largest = min(max_features, len(require) + len(self.free))
        self.sizes = range(max(1, len(require)), largest + 1)

    def additions(self, columns: Columns) -> np.ndarray:
        """Return the columns that are not among these and conflict with none of them."""
        allowed = np.ones(self.width, dtype=bool)
        allowed[list(columns)] = False
        for conflicts in self.apart:
            if not conflicts.isdisjoint(columns):
                allowed[list(conflicts)] = False
        return np.flatnonzero(allowed)

    def count(self, sizes: Iterable[int]) -> int:
        """Return an upper bound on the number of subspaces of these sizes.

        It ignores conflicts among the free columns, and is exact where there are none.
        """
        return sum(math.comb(len(self.free), size - len(self.require)) for size in sizes)

    def families(self, size: int) -> Iterator[Family]:
        """Yield every allowed subspace of this size once, by a depth-first search over prefixes.

        A dead end yields an empty family, so that the caller can check its deadline there too.
        """
        if size == len(self.require):
            yield Family(self.require[:-1], np.array(self.require[-1:]))
            return
        yield from self._grow(self.require, -1, size)

    def _grow(self, prefix: Columns, last: int, size: int) -> Iterator[Family]:
        """Yield the families that complete the prefix with columns after position `last`."""
        extensions = self.additions(prefix)
        extensions = extensions[extensions > last]
        if len(prefix) + 1 == size:
            yield Family(prefix, extensions)
        elif len(prefix) + len(extensions) < size:
            yield Family(prefix, extensions[:0])
        else:
            for j in extensions.tolist():
                yield from self._grow(tuple(sorted((*prefix, j))), j, size)

    def without_one(self, columns: Columns) -> list[Columns]:
        """Return the allowed subspaces that lack exactly one column of an allowed subspace."""
        smaller = combinations(columns, len(columns) - 1)
        return [each for each in smaller if each and set(each).issuperset(self.require)]
