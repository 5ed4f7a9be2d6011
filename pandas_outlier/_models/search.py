"""Search for the fewest changes that clear each row, and then for the most believable of those.

It is a beam search that asks the model about many rows at once. One path of the beam only ever
resets a cell to its column's median, so no answer needs more cells than that plain method does.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pandas_outlier._models.donors import Donors

Changes = tuple[tuple[int, int], ...]  # Each part that changes, with its donor. Sorted.
# Scores rows, given for each part the row that it comes from, and the row that was changed.
Ask = Callable[[np.ndarray, np.ndarray], np.ndarray]

_BEAM = 3
# After the first step, the beam tries only so many of the parts that helped most by themselves.
_MOST_PARTS = 16
# So many sets of parts are tried with the values of each row like the flagged one.
_REFINED_SETS = 14


class Answer(NamedTuple):
    changes: Changes  # The most telling first.
    score: float
    is_marginal: bool  # Almost any change clears the row.


@dataclass(frozen=True, eq=False)
class Task:
    donors: Donors
    ask: Ask
    cutoff: float  # A row is cleared at this score or below.
    parts: Sequence[int]  # Those that may change.
    most: int


class _Row:
    """The search for one row."""

    def __init__(self, task: Task, row: int, score: float) -> None:
        self.task, self.row, donors = task, row, task.donors
        self.scores: dict[Changes, float] = {(): score}
        self.greedy: Changes = ()
        self.distances = donors.distances(row)
        self.offers: dict[int, list[int]] = {}
        for part in task.parts:
            near = donors.middle(part, donors.like(self.distances, [part]))
            by_value = {
                donors.codes[d, part]: d
                for d in (*donors.spread_out[part], near, donors.usual[part])
            }
            by_value.pop(donors.codes[row, part], None)
            self.offers[part] = list(by_value.values())

    def cleared(self) -> list[Changes]:
        """Those with the fewest cells."""
        found = [changes for changes, score in self.scores.items() if score <= self.task.cutoff]
        fewest = min(map(len, found), default=0)
        return [changes for changes in found if len(changes) == fewest]

    def _resets(self) -> list[Changes]:
        usual = self.task.donors.usual
        taken = dict(self.greedy)
        return [
            _plus(self.greedy, p, usual[p])
            for p, own in self.offers.items()
            if p not in taken and usual[p] in own
        ]

    def extensions(self, size: int) -> Iterator[Changes]:
        """Of the best so far, to so many changes."""
        if self.cleared():
            return
        if size > 1:
            self.greedy = min(self._resets(), key=self.scores.__getitem__, default=self.greedy)
        yield from self._resets()
        parts = (
            [changes[0][0] for changes in self._best_sets(1)[:_MOST_PARTS]]
            if size > 1
            else self.offers
        )
        for changes in self._best_sets(size - 1)[:_BEAM]:
            taken = dict(changes)
            yield from (
                _plus(changes, p, d) for p in parts if p not in taken for d in self.offers[p]
            )

    def _best_sets(self, size: int) -> list[Changes]:
        """For each set of so many parts its best values, the best set first."""
        best: dict[tuple[int, ...], Changes] = {}
        for changes in sorted(
            (c for c in self.scores if len(c) == size), key=self.scores.__getitem__
        ):
            best.setdefault(tuple(part for part, _ in changes), changes)
        return list(best.values())

    def refinements(self) -> Iterator[Changes]:
        """The values of like rows, which fit each other as well as the rest. And one cell fewer."""
        cleared, donors = self.cleared(), self.task.donors
        size = len(cleared[0]) if cleared else self.task.most
        believed = self._by_belief(cleared)[: _REFINED_SETS // 2]
        sets = dict.fromkeys(
            tuple(dict(c)) for c in believed + self._best_sets(size)[:_REFINED_SETS]
        )
        for parts in sets:
            like = donors.like(self.distances, parts)
            yield from (self._real(tuple((p, donor) for p in parts)) for donor in like.tolist())
            yield self._real(tuple((p, donors.middle(p, like)) for p in parts))
        for changes in believed:
            for slot, (part, _) in enumerate(changes):
                rest = changes[:slot] + changes[slot + 1 :]
                yield from (rest, *(_plus(rest, part, donor) for donor in self.offers[part]))

    def _real(self, changes: Changes) -> Changes:
        codes = self.task.donors.codes
        return tuple((p, donor) for p, donor in changes if codes[donor, p] != codes[self.row, p])

    def _by_belief(self, found: list[Changes]) -> list[Changes]:
        """What is usual for rows like it comes first, and only then what is near."""
        if not found:
            return found
        oddness = self.task.donors.oddness(_sources(self.task, [(self, c) for c in found]))
        far = np.array([sum(self.distances[donor, part] for part, donor in c) for c in found])
        return [found[slot] for slot in np.argsort((oddness + far / 100).round(9), kind="stable")]

    def best(self) -> Changes:
        if cleared := self.cleared():
            return self._by_belief(cleared)[0]
        return min(self.scores, key=lambda changes: (self.scores[changes], len(changes)))

    def subsets(self) -> list[Changes]:
        best = self.best()
        return [best[:slot] + best[slot + 1 :] for slot in range(len(best))]

    def answer(self) -> Answer:
        best = self.best()
        without = [self.scores.get(rest, np.inf) for rest in self.subsets()]
        singly = [self.scores[c] for c in self._best_sets(1) if self.scores[c] != self.scores[()]]
        is_marginal = len(singly) >= 4 and np.mean(np.array(singly) <= self.task.cutoff) > 0.6
        order = np.argsort(-np.array(without), kind="stable")
        return Answer(tuple(best[slot] for slot in order), self.scores[best], bool(is_marginal))


def _plus(changes: Changes, part: int, donor: int) -> Changes:
    return tuple(sorted((*changes, (part, donor))))


def _sources(task: Task, tries: Sequence[tuple[_Row, Changes]]) -> np.ndarray:
    sources = np.array([own.row for own, _ in tries])[:, None].repeat(task.donors.codes.shape[1], 1)
    cells = [(slot, part, donor) for slot, (_, c) in enumerate(tries) for part, donor in c]
    slots, parts, donors = np.array(cells, dtype=int).reshape(-1, 3).T
    sources[slots, parts] = donors
    return sources


class Search:
    """For some flagged rows. It has answers at any time, should it be cut short."""

    def __init__(self, task: Task, rows: Sequence[int], scores: Sequence[float]) -> None:
        self._task = task
        self._rows = [_Row(task, row, score) for row, score in zip(rows, scores, strict=True)]

    def run(self) -> None:
        for size in range(1, self._task.most + 1):
            self._try([(own, changes) for own in self._rows for changes in own.extensions(size)])
        self._try([(own, changes) for own in self._rows for changes in own.refinements()])
        # Until no cell of any answer is needless.
        while self._try([(own, changes) for own in self._rows for changes in own.subsets()]):
            pass

    def _try(self, tries: Sequence[tuple[_Row, Changes]]) -> bool:
        new = [(own, changes) for own, changes in dict.fromkeys(tries) if changes not in own.scores]
        if new:
            scores = self._task.ask(
                _sources(self._task, new), np.array([own.row for own, _ in new])
            )
            for (own, changes), score in zip(new, scores.tolist(), strict=True):
                own.scores[changes] = score
        return bool(new)

    def answers(self) -> list[Answer]:
        return [own.answer() for own in self._rows]
