"""Search for the fewest changes that clear each row, and then for the most plausible of those.

A row is *cleared* when its score is at most the cutoff, and a *trial* is a set of changes that the
model has scored. This is a beam search, batched over many rows, and it proves no minimum. Two
greedy paths beside the beam only reset cells to their column's median or mode, so no answer needs
more cells than those baselines do. One resets the cell that helps most. The other resets the most
extreme cells, because a score may stay flat until the last gross error of a row is gone.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from operator import methodcaller
from typing import NamedTuple

import numpy as np

from pandas_outlier._common.run import OutOfTime, Run
from pandas_outlier._models.donors import Donors
from pandas_outlier._models.invariants import Change, Changes, Invariants
from pandas_outlier._models.row_pool import RowPool

# The beam is narrow, since each member costs a model call for every value of every part.
_BEAM = 3
# After the first step, the beam tries only so many of the parts that helped most by themselves.
_MOST_PARTS = 16
# So many sets of parts are tried with the values of each donor that resembles the flagged row.
_REFINED_SETS = 14
# To learn whether a part clears a row by itself, so many values from its whole range are tried.
_VALUES_ALONE = 50
# A row is only marginally flagged if more than this share of the parts each clear it alone.
_MARGINAL_SHARE = 0.6
# That share means something only if at least this many parts affect the score.
_SEVERAL = 4
# At most so many rows are searched side by side, to bound the memory of their trials.
_ROWS_AT_ONCE = 1_000


class Answer(NamedTuple):
    """Hold the best changes found for one row."""

    changes: Changes = ()  # The one that matters most comes first.
    is_marginal: bool = False  # Almost any change clears the row.
    enough_alone: Iterable[int] = ()  # The parts that were seen to clear it by themselves.
    is_finished: bool = False  # If not, the time ran out.


class Task(NamedTuple):
    """Hold the settings that the searches for all rows share."""

    pool: RowPool
    donors: Donors
    invariants: Invariants
    cutoff: float  # A row is cleared at this score or below.
    parts: Sequence[int]  # Those that may change.
    max_features: int
    tries_each_alone: bool  # Whether `enough_alone` is wanted in full.
    run: Run


def search_rows(task: Task, rows: np.ndarray) -> list[Answer]:
    """Return an answer for each of these flagged rows, even if the time runs out."""
    searches, is_finished = list[_Row](), False
    with suppress(OutOfTime):
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            task.run.check()
            batch = [_Row(task, row) for row in rows[start : start + _ROWS_AT_ONCE].tolist()]
            searches += batch
            for size in range(1, task.max_features + 1):
                _try(batch, methodcaller("extensions", size))
            _try(batch, _Row.refinements)
            _prune(batch)
            if task.tries_each_alone:
                _try_each_alone(task, batch)
        _confirm_together(searches)
        is_finished = True
    return [own.answer(is_finished) for own in searches] + [Answer()] * (len(rows) - len(searches))


class _Row:
    """Keep the state of one row's search: the values on offer, and the score of each trial."""

    def __init__(self, task: Task, row: int) -> None:
        """Offer for each part a few values across its range, and the median of similar donors."""
        self.task, self.row, donors = task, row, task.donors
        self.scores: dict[Changes, float] = {(): task.pool.scores[row]}
        self.sizes: dict[Changes, int] = {(): 0}  # How many parts change, with those tied to them.
        self.ruled_out: set[Changes] = set()  # Trials that are no answer, whatever their score.
        self.enough_alone: set[int] = set()
        self.was_misled = False  # By scores that the changes to other rows have since raised.
        self._greedy: Changes = ()
        self.offers: dict[int, list[Change]] = {}  # The most extreme part first.
        distances = donors.distances(row)
        parts = task.invariants.changeable(row, task.parts)
        for part in sorted(parts, key=lambda part: -donors.extremeness[row, part]):
            near = donors.typical(part, donors.nearest(distances, [part]))
            self.offers[part] = self.options(part, near + donors.candidates[part][::-1])
        self._resets = self._effective((part, donors.candidates[part][0]) for part in self.offers)

    def options(self, part: int, donors: Iterable[int]) -> list[Change]:
        """Return a change for each new value among these donors, from the last one that has it."""
        codes = self.task.donors.codes[:, part]
        by_value = {codes[donor]: (part, donor) for donor in donors}
        by_value.pop(codes[self.row], None)
        return list(by_value.values())

    def _effective(self, changes: Iterable[Change]) -> Changes:
        return tuple(option for part, donor in changes for option in self.options(part, [donor]))

    def _valid(self) -> list[Changes]:
        return [changes for changes in self.scores if changes not in self.ruled_out]

    def _cleared(self) -> list[Changes]:
        """Return the smallest of the trials that clear the row, the most plausible first."""
        found = [changes for changes in self._valid() if self.scores[changes] <= self.task.cutoff]
        fewest = min(map(self.sizes.__getitem__, found), default=0)
        found = [changes for changes in found if self.sizes[changes] == fewest]
        sources = self.task.invariants.sources([(self.row, changes) for changes in found])
        order = np.argsort(self.task.donors.implausibility(sources).round(9), kind="stable")
        return [found[slot] for slot in order]

    def best(self) -> Changes:
        """Return the most plausible trial that clears the row, or else the lowest-scoring one."""
        cleared = self._cleared()
        return cleared[0] if cleared else min(self._valid(), key=lambda c: (self.scores[c], len(c)))

    def _best_sets(self, size: int) -> list[Changes]:
        """Return the best trial for each set of `size` parts, the lowest score first."""
        best: dict[tuple[int, ...], Changes] = {}
        for changes in sorted(self.scores, key=self.scores.__getitem__):
            if len(changes) == size:
                best.setdefault(tuple(dict(changes)), changes)
        return list(best.values())

    def extensions(self, size: int) -> Iterator[Changes]:
        """Yield the trials with `size` changes, from the two greedy paths and from the beam.

        Nothing is yielded once the row is cleared by a change that is no larger.
        """
        if any(self.sizes[changes] <= size for changes in self._cleared()):
            return
        parts = list(self.offers)
        if size > 1:
            tried = _one_more(self._greedy, self._resets)
            self._greedy = min(tried, key=self.scores.__getitem__, default=self._greedy)
            parts = [changes[0][0] for changes in self._best_sets(1)[:_MOST_PARTS]]
        yield from _one_more(self._greedy, self._resets)
        yield tuple(sorted(self._resets[:size]))
        with_room = [c for c in self._best_sets(size - 1) if self.sizes[c] < self.task.max_features]
        for changes in with_room[:_BEAM]:
            yield from _one_more(changes, chain(*map(self.offers.__getitem__, parts)))

    def refinements(self) -> Iterator[Changes]:
        """Yield variants of the best trials that take all their values from one similar donor."""
        donors, cleared = self.task.donors, self._cleared()[:1]
        distances = donors.distances(self.row)
        others = self._best_sets(len(cleared[0]) if cleared else self.task.max_features)
        for changes in cleared + others[:_REFINED_SETS]:
            parts = list(dict(changes))
            for donor in donors.nearest(distances, parts).tolist():
                yield self._effective((part, donor) for part in parts)

    def neighbors(self, changes: Changes) -> Iterator[Changes]:
        """Yield the trials that differ from `changes` in one cell.

        A row whose scores proved too low only gains changes, since other trials would mislead
        again.
        """
        if not self.was_misled:
            for (part, _), rest in zip(changes, _one_fewer(changes), strict=True):
                yield from _one_more(rest, self.offers[part])
        if len(changes) < self.task.max_features:
            yield from _one_more(changes, self._resets)

    def answer(self, is_finished: bool) -> Answer:
        """Return the best trial, led by the change without which the score is highest."""
        best = self.best()
        without = [-self.scores.get(rest, np.inf) for rest in _one_fewer(best)]
        singly = np.array([self.scores[changes] for changes in self._best_sets(1)])
        clears = singly[singly != self.scores[()]] <= self.task.cutoff
        is_marginal = len(clears) >= _SEVERAL and clears.mean() > _MARGINAL_SHARE
        changes = tuple(best[slot] for slot in np.argsort(without, kind="stable"))
        return Answer(changes, is_marginal, self.enough_alone, is_finished)


def _one_more(changes: Changes, options: Iterable[Change]) -> list[Changes]:
    """Return `changes` extended by each of the options whose part it does not change yet."""
    taken = dict(changes)
    return [tuple(sorted((*changes, option))) for option in options if option[0] not in taken]


def _one_fewer(changes: Changes) -> list[Changes]:
    return [changes[:slot] + changes[slot + 1 :] for slot in range(len(changes))]


def _confirm_together(rows: list[_Row]) -> None:
    """Score all the answers together, and improve those that fail until none gets better.

    Where scores depend on the other rows, the changes to one row may flag another again. All the
    scores of such a row are then raised by the error that its answer turned out to have.
    """
    bests, tried = {own: own.best() for own in rows}, None
    while bests != tried:
        tried, failed = dict(bests), []
        for (own, best), score in zip(tried.items(), _score([*tried.items()]), strict=True):
            if score > own.task.cutoff:
                failed.append(own)
                if own.scores[best] <= own.task.cutoff:
                    rise, own.was_misled = score - own.scores[best], True
                    own.scores = {changes: old + rise for changes, old in own.scores.items()}
        _try(failed, lambda own: own.neighbors(bests[own]))
        _prune([own for own in failed if not own.was_misled])
        bests.update((own, own.best()) for own in failed)


def _prune(rows: list[_Row]) -> None:
    """Try dropping each change of each best trial, until no smaller trial is left untried."""
    while _try(rows, lambda own: _one_fewer(own.best())):
        pass


def _try_each_alone(task: Task, rows: list[_Row]) -> None:
    """Record which parts clear each row alone, without keeping scores or changing answers."""
    quantiles, donors = np.linspace(0, 1, _VALUES_ALONE), np.arange(task.donors.count)
    values = {p: task.donors.typical(p, donors, quantiles, _VALUES_ALONE) for p in task.parts}
    _score(
        [
            (own, (option,))
            for own in rows
            for part in sorted(own.offers.keys() - own.enough_alone)
            for option in own.options(part, values[part])
        ]
    )


def _try(rows: list[_Row], propose: Callable[[_Row], Iterable[Changes]]) -> bool:
    """Score and record the new trials that are proposed for the rows. Return whether any were."""
    new = [(own, c) for own in rows for c in dict.fromkeys(propose(own)) if c not in own.scores]
    for (own, changes), score in zip(new, _score(new), strict=True):
        own.scores[changes] = score
    return bool(new)


def _score(trials: Sequence[tuple[_Row, Changes]]) -> list[float]:
    """Return the trials' scores, and note their sizes and which clear a row by one change.

    A trial is ruled out if it breaks an invariant, or if tied parts make it too large. One group of
    tied parts may be of any size, or it could never change.
    """
    if not trials:
        return []
    task, rows = trials[0][0].task, np.array([own.row for own, _ in trials])
    sources = task.invariants.sources([(own.row, changes) for own, changes in trials])
    scores, codes = task.pool.score(sources, rows, task.run).tolist(), task.donors.codes
    sizes = (np.take_along_axis(codes, sources, axis=0) != codes[rows]).sum(axis=1).tolist()
    broken = task.invariants.are_broken(sources, rows)
    for (own, changes), score, size, is_broken in zip(trials, scores, sizes, broken, strict=True):
        own.sizes[changes] = size
        if is_broken or (len(changes) > 1 and size > task.max_features):
            own.ruled_out.add(changes)
        elif len(changes) == 1 and score <= task.cutoff:
            own.enough_alone.add(changes[0][0])
    return scores
