"""Which subspaces are allowed, and how to list them."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from pandas_outlier._geometry.space import Columns


class Family(NamedTuple):
    """Subspaces that differ in one column, so that they share most of their arithmetic."""

    prefix: Columns
    extensions: np.ndarray

    def member(self, slot: int) -> Columns:
        return tuple(sorted((*self.prefix, int(self.extensions[slot]))))

    def only(self, keep: np.ndarray | slice) -> "Family":
        return Family(self.prefix, self.extensions[keep])


class Catalog:
    def __init__(
        self, width: int, max_features: int, require: Columns, apart: Iterable[Iterable[int]]
    ) -> None:
        """No subspace holds two columns of any one set in `apart`."""
        self.width, self.require = width, tuple(sorted(require))
        self.apart = [frozenset(columns) for columns in apart]
        self._conflicts: dict[int, list[frozenset[int]]] = {}
        for columns in self.apart:
            for j in columns:
                self._conflicts.setdefault(j, []).append(columns)
        self.free = self.additions(self.require)
        largest = min(max_features, len(require) + len(self.free))
        self.sizes = range(max(1, len(require)), largest + 1)

    def additions(self, columns: Columns) -> np.ndarray:
        """The columns that may join these."""
        allowed = np.ones(self.width, dtype=bool)
        for j in columns:
            allowed[j] = False
            for conflicts in self._conflicts.get(j, ()):
                allowed[list(conflicts)] = False
        return np.flatnonzero(allowed)

    def allows(self, columns: Columns) -> bool:
        held = set(columns)
        clash = any(
            len(conflicts & held) > 1 for j in columns for conflicts in self._conflicts.get(j, ())
        )
        return len(held) in self.sizes and held.issuperset(self.require) and not clash

    def count(self, sizes: Iterable[int]) -> int:
        """At least the number of subspaces of these sizes."""
        return sum(math.comb(len(self.free), size - len(self.require)) for size in sizes)

    def families(self, size: int) -> Iterator[Family]:
        """Every subspace of this size, once. Dead ends come as empty families, to be timed too."""
        if size == len(self.require):
            yield Family(self.require[:-1], np.array(self.require[-1:]))
            return
        yield from self._grow(self.require, -1, size)

    def _grow(self, prefix: Columns, last: int, size: int) -> Iterator[Family]:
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
        smaller = (columns[:slot] + columns[slot + 1 :] for slot in range(len(columns)))
        return list(filter(self.allows, smaller))
