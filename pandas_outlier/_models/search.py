"""Search for the fewest changes that clear each row, and then for the most plausible of those.

A row is cleared when its score is at most the cutoff. This is a beam search, batched over many
rows, and it proves no minimum. Two greedy paths beside the beam only reset cells to their column's
median or mode, so no answer needs more cells than those baselines do. One resets the cell that
helps most. The other resets the most extreme cells, because a score may stay flat until the last
gross error of a row is gone.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pandas_outlier._models.donors import Donors
from pandas_outlier._models.invariants import Changes, Invariants

# Scores rows, given for each part the row that it comes from, and the row that was changed.
Ask = Callable[[np.ndarray, np.ndarray], np.ndarray]

# The beam is narrow, since each member costs a model call for every value of every part.
_BEAM = 3
# After the first step, the beam tries only so many of the parts that helped most by themselves.
_MOST_PARTS = 16
# So many sets of parts are tried with the values of each row like the flagged one.
_REFINED_SETS = 14
# To learn whether a part clears a row by itself, so many values from its whole range are tried.
_VALUES_ALONE = 50
# A row is only marginally flagged if more than this share of the parts each clear it alone.
_MOST = 0.6
# That share means something only if at least this many parts affect the score.
_SEVERAL = 4


class Answer(NamedTuple):
    """Hold the best changes found for one row."""

    changes: Changes  # The most telling first.
    is_marginal: bool  # Almost any change clears the row.
    enough_alone: frozenset[int]  # The parts that were seen to clear it by themselves.


@dataclass(frozen=True, eq=False)
class Task:
    """Hold the settings that the searches for all rows share."""

    donors: Donors
    invariants: Invariants
    ask: Ask
    cutoff: float  # A row is cleared at this score or below.
    parts: Sequence[int]  # Those that may change.
    most: int
    tries_each_alone: bool  # Whether `enough_alone` is wanted in full.


class _Row:
    """Keep the state of one row's search: the values on offer, and the score of each trial."""

    def __init__(self, task: Task, row: int, score: float) -> None:
        """Offer for each part a few values across its range, and the local and global median."""
        self.task, self.row, donors = task, row, task.donors
        self.scores: dict[Changes, float] = {(): score}
        self.sizes: dict[Changes, int] = {(): 0}  # How many parts change, with those that follow.
        self.ruled_out: set[Changes] = set()  # Trials that are no answer, whatever their score.
        self.greedy: Changes = ()
        self.was_misled = False  # By scores that the changes to other rows have since raised.
        self.enough_alone: set[int] = set()
        self.offers: dict[int, list[int]] = {}  # The most extreme part first.
        distances = donors.distances(row)
        parts = task.invariants.changeable(row, task.parts)
        for part in sorted(parts, key=lambda part: -donors.extremeness[row, part]):
            near = donors.middle(part, donors.like(distances, [part]))
            self.offers[part] = self._new(
                part, [*donors.spread_out[part], near, donors.usual[part]]
            )
        self.resets = self._real(tuple((part, donors.usual[part]) for part in self.offers))

    def _new(self, part: int, donors: Iterable[int]) -> list[int]:
        """Return one of these donors for each distinct value other than the row's own."""
        codes = self.task.donors.codes[:, part]
        by_value = {codes[donor]: donor for donor in donors}
        by_value.pop(codes[self.row], None)
        return list(by_value.values())

    def _real(self, changes: Changes) -> Changes:
        codes = self.task.donors.codes
        return tuple((p, donor) for p, donor in changes if codes[donor, p] != codes[self.row, p])

    def _valid(self) -> list[Changes]:
        return [changes for changes in self.scores if changes not in self.ruled_out]

    def cleared(self) -> list[Changes]:
        """Return the smallest of the tried sets of changes that clear the row."""
        found = [changes for changes in self._valid() if self.scores[changes] <= self.task.cutoff]
        fewest = min((self.sizes[changes] for changes in found), default=0)
        return [changes for changes in found if self.sizes[changes] == fewest]

    def extensions(self, size: int) -> Iterator[Changes]:
        """Yield the trials with `size` changes, from the two greedy paths and from the beam.

        Nothing is yielded once the row is cleared by a change that is no larger.
        """
        if any(self.sizes[changes] <= size for changes in self.cleared()):
            return
        parts = list(self.offers)
        if size > 1:
            self.greedy = min(
                self._one_more_reset(self.greedy), key=self.scores.__getitem__, default=self.greedy
            )
            parts = [changes[0][0] for changes in self._best_sets(1)[:_MOST_PARTS]]
        yield from self._one_more_reset(self.greedy)
        yield tuple(sorted(self.resets[:size]))
        with_room = [c for c in self._best_sets(size - 1) if self.sizes[c] < self.task.most]
        for changes in with_room[:_BEAM]:
            taken = dict(changes)
            yield from (
                _plus(changes, p, d) for p in parts if p not in taken for d in self.offers[p]
            )

    def _one_more_reset(self, changes: Changes) -> list[Changes]:
        taken = dict(changes)
        return [_plus(changes, part, donor) for part, donor in self.resets if part not in taken]

    def next_to(self, changes: Changes) -> Iterator[Changes]:
        """Yield the trials that differ from `changes` in one cell.

        A row whose scores proved too low only gains changes, since other trials would mislead
        again.
        """
        if not self.was_misled:
            yield from self._one_cell_otherwise(changes)
        if len(changes) < self.task.most:
            yield from self._one_more_reset(changes)

    def _best_sets(self, size: int) -> list[Changes]:
        """Return the best trial for each set of `size` parts, the lowest score first."""
        best: dict[tuple[int, ...], Changes] = {}
        for changes in sorted(
            (c for c in self.scores if len(c) == size), key=self.scores.__getitem__
        ):
            best.setdefault(tuple(part for part, _ in changes), changes)
        return list(best.values())

    def refinements(self) -> Iterator[Changes]:
        """Yield more plausible variants of the best trials.

        All changed parts take their values from one similar donor, or from the medians of similar
        donors. Trials that clear the row are also varied in one cell, or lose one.
        """
        donors, distances = self.task.donors, self.task.donors.distances(self.row)
        plausible = self._by_plausibility(self.cleared())[: _REFINED_SETS // 2]
        others = self._best_sets(len(plausible[0]) if plausible else self.task.most)[:_REFINED_SETS]
        for parts in dict.fromkeys(tuple(dict(c)) for c in plausible + others):
            like = donors.like(distances, parts)
            yield from (self._real(tuple((p, donor) for p in parts)) for donor in like.tolist())
            yield self._real(tuple((p, donors.middle(p, like)) for p in parts))
        for changes in plausible:
            yield from self._one_cell_otherwise(changes)

    def _one_cell_otherwise(self, changes: Changes) -> Iterator[Changes]:
        for (part, _), rest in zip(changes, _subsets(changes), strict=True):
            yield from (rest, *(_plus(rest, part, donor) for donor in self.offers[part]))

    def each_alone(self, values: dict[int, list[int]]) -> Iterator[Changes]:
        """Yield single changes to the parts that are not yet known to clear the row alone."""
        for part in sorted(self.offers.keys() - self.enough_alone):
            yield from (((part, donor),) for donor in self._new(part, values[part]))

    def _by_plausibility(self, found: list[Changes]) -> list[Changes]:
        """Return the trials sorted by plausibility, with a small penalty for distance moved."""
        if not found:
            return found
        donors = self.task.donors
        sources = self.task.invariants.sources([(self.row, changes) for changes in found])
        cost = (
            donors.implausibility(sources) + donors.distances(self.row, sources).sum(axis=1) / 100
        )
        return [found[slot] for slot in np.argsort(cost.round(9), kind="stable")]

    def best(self) -> Changes:
        if cleared := self.cleared():
            return self._by_plausibility(cleared)[0]
        return min(self._valid(), key=lambda changes: (self.scores[changes], len(changes)))

    def correct(self, changes: Changes, score: float) -> None:
        """Shift all scores by the error in this trial's, if it wrongly seemed to clear the row."""
        if self.scores[changes] <= self.task.cutoff:
            rise, self.was_misled = score - self.scores[changes], True
            self.scores = {tried: old + rise for tried, old in self.scores.items()}

    def answer(self) -> Answer:
        """Return the best trial, led by the change without which the score is highest."""
        best = self.best()
        without = [self.scores.get(rest, np.inf) for rest in _subsets(best)]
        singly = [self.scores[c] for c in self._best_sets(1) if self.scores[c] != self.scores[()]]
        is_marginal = (
            len(singly) >= _SEVERAL and np.mean(np.array(singly) <= self.task.cutoff) > _MOST
        )
        order = np.argsort(-np.array(without), kind="stable")
        changes = tuple(best[slot] for slot in order)
        return Answer(changes, bool(is_marginal), frozenset(self.enough_alone))


def _plus(changes: Changes, part: int, donor: int) -> Changes:
    return tuple(sorted((*changes, (part, donor))))


def _subsets(changes: Changes) -> list[Changes]:
    return [changes[:slot] + changes[slot + 1 :] for slot in range(len(changes))]


class Search:
    """Search for several flagged rows at once. It has answers even if it is interrupted."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._rows: list[_Row] = []

    def add(self, rows: Sequence[int], scores: Sequence[float]) -> None:
        """Search for these rows side by side."""
        added = [_Row(self._task, *own) for own in zip(rows, scores, strict=True)]
        self._rows += added
        for size in range(1, self._task.most + 1):
            self._try([(own, changes) for own in added for changes in own.extensions(size)])
        self._try([(own, changes) for own in added for changes in own.refinements()])
        self._prune(added)
        if self._task.tries_each_alone:
            self._try_each_alone(added)

    def settle(self) -> None:
        """Score all the answers together, and improve those that fail until none gets better.

        Where scores depend on the other rows, the changes to one row may flag another again.
        """
        bests = {own: own.best() for own in self._rows}
        while True:
            tries = list(bests.items())
            failed = []
            for (own, best), score in zip(tries, self._ask(tries), strict=True):
                if score > self._task.cutoff:
                    own.correct(best, score)
                    failed.append(own)
            self._try([(own, changes) for own in failed for changes in own.next_to(bests[own])])
            self._prune([own for own in failed if not own.was_misled])
            bests |= {own: own.best() for own in failed}
            if bests == dict(tries):
                return

    def _prune(self, rows: list[_Row]) -> None:
        """Try dropping each change of each best trial, until no smaller trial is left untried."""
        while self._try([(own, rest) for own in rows for rest in _subsets(own.best())]):
            pass

    def _try_each_alone(self, rows: list[_Row]) -> None:
        """Record which parts clear each row alone, without keeping scores or changing answers."""
        shares, spread = np.linspace(0, 1, _VALUES_ALONE), self._task.donors.spread
        values = {part: spread(part, shares, _VALUES_ALONE) for part in self._task.parts}
        self._ask([(own, changes) for own in rows for changes in own.each_alone(values)])

    def _try(self, tries: Sequence[tuple[_Row, Changes]]) -> bool:
        new = [(own, changes) for own, changes in dict.fromkeys(tries) if changes not in own.scores]
        for (own, changes), score in zip(new, self._ask(new), strict=True):
            own.scores[changes] = score
        return bool(new)

    def _ask(self, tries: Sequence[tuple[_Row, Changes]]) -> list[float]:
        """Return the trials' scores, and note their sizes and which clear a row by one change.

        A trial is ruled out if it breaks an invariant, or if tied parts make it too large. One
        group of tied parts may be of any size, or it could never change.
        """
        if not tries:
            return []
        task, rows = self._task, np.array([own.row for own, _ in tries])
        sources = task.invariants.sources([(own.row, changes) for own, changes in tries])
        scores, codes = task.ask(sources, rows).tolist(), task.donors.codes
        sizes = (np.take_along_axis(codes, sources, axis=0) != codes[rows]).sum(axis=1).tolist()
        broken = task.invariants.are_broken(sources, rows)
        for slot, (own, changes) in enumerate(tries):
            own.sizes[changes] = sizes[slot]
            if broken[slot] or (len(changes) > 1 and sizes[slot] > task.most):
                own.ruled_out.add(changes)
            elif len(changes) == 1 and scores[slot] <= task.cutoff:
                own.enough_alone.add(changes[0][0])
        return scores

    def answers(self) -> list[Answer]:
        return [own.answer() for own in self._rows]
