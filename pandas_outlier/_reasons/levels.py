"""A level that is rare, by itself or beside the row's other cells.

For a number the levels are its states: it holds an amount, is its mode, or is missing.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.check import Expectation, Family
from pandas_outlier._reasons.coding import AMOUNT, MODE

# What stands in for a count of 0.
_UNSEEN = 0.1
# A level that is common elsewhere, and absent here, breaks a rule. That counts for this much more.
_BROKEN_RULE = 0.5
# A column is worth asking if it takes this share off the guesses that would be wrong, or if some
# group lacks a level that it should hold so many times.
_FEWER_WRONG, _CONSPICUOUS = 0.3, 12
_MOST_PARTNERS = 4
# Groups that hold at most this share of exceptions follow one rule, and can pool their evidence.
_NEARLY_ALL = 0.03


class _Counts:
    """Rows by group and level. Only the pairs that occur are held."""

    def __init__(self, groups: np.ndarray, count: int, levels: np.ndarray, width: int) -> None:
        self._width = width
        keys = groups * width + levels
        if count * width <= 4 * len(keys):
            everything = np.bincount(keys)
            self._keys = np.flatnonzero(everything)
            self.rows = everything[self._keys]
        else:
            self._keys, self.rows = np.unique(keys, return_counts=True)
        self.group, self.level = np.divmod(self._keys, width)
        self.sizes = np.bincount(self.group, self.rows, count)
        # Within each group from the rarest level up, for sums over the levels that are as rare.
        self._stride = len(keys) + 2
        order = np.argsort(self.group * self._stride + self.rows, kind="stable")
        self._by_rarity = (self.group * self._stride + self.rows)[order]
        self._running = np.append(0, np.cumsum(self.rows[order]))
        self.commonest, self.most = np.zeros((2, count), dtype=np.int64)
        self.commonest[self.group[order]], self.most[self.group[order]] = (
            self.level[order],
            self.rows[order],
        )

    def alike(self, groups: np.ndarray, levels: np.ndarray) -> np.ndarray:
        keys = groups * self._width + levels
        slots = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        return np.where(self._keys[slots] == keys, self.rows[slots], 0)

    def in_levels_of_at_most(self, groups: np.ndarray, rows: np.ndarray) -> np.ndarray:
        first = groups * self._stride
        starts, ends = np.searchsorted(self._by_rarity, [first, first + rows + 1])
        return self._running[ends] - self._running[starts]


@dataclass(frozen=True, eq=False)
class LevelCheck:
    target: int
    given: Columns
    counts: _Counts
    shares: np.ndarray  # Of each level in the whole table.
    exceptions: float | None  # Where groups follow one rule: the share of rows that break it.
    reach: float = 1.0

    @property
    def family(self) -> Family:
        return "pairing" if self.given else "rarity"

    def surprise(self, cells: Cells) -> np.ndarray:
        groups, levels, own = cells.groups(self.given)[0], cells.state(self.target), cells.is_own
        others = (self.counts.alike(groups, levels) - own).clip(0)
        size = (self.counts.sizes[groups] - own).clip(0)
        # A reference row in a level of c + 1 has c others like it. So where one-off levels are
        # common, one more is no surprise.
        as_rare = (self.counts.in_levels_of_at_most(groups, others + 1) - own).clip(0)
        chance = ((as_rare + _UNSEEN) / (size + _UNSEEN)).clip(max=1)
        if not self.given:
            return -np.log(chance)
        if self.exceptions is not None:
            is_exception = (self.counts.most[groups] >= np.maximum(3, 0.75 * size)) & (others == 0)
            chance = np.where(is_exception, np.minimum(chance, self.exceptions), chance)
        lift = np.log(self.shares[levels].clip(chance) / chance)
        # A level that is as rare everywhere has nothing to do with the given columns.
        return np.minimum(-np.log(chance), 3 * lift) + _BROKEN_RULE * lift

    def expect(self, cells: Cells) -> Expectation:
        states, coding = (
            self.counts.commonest[cells.groups(self.given)[0]],
            cells.codings[self.target],
        )
        values = states.astype(float)
        if not cells.columns[self.target].is_category:
            values = np.select(
                [states == AMOUNT, states == MODE], [coding.linear.center, coding.mode], np.nan
            )
        unknown = np.full(len(values), np.nan)
        return Expectation(values, unknown, unknown)


def fit_level_checks(cells: Cells, target: int, with_partners: bool) -> Iterator[LevelCheck]:
    levels, width = cells.state(target), cells.codings[target].states
    shares = np.bincount(levels, minlength=width) / len(cells)
    alone = _Counts(*cells.groups(()), levels, width)
    can_differ = shares.max() < 1 or cells.columns[target].is_category or shares[AMOUNT] < 1
    yield LevelCheck(target, (), alone, shares, None, reach=1.0 if can_differ else 0.25)
    wrong_alone = _wrong_guesses(alone)
    if wrong_alone < _CONSPICUOUS or not with_partners:
        return

    def tried(given: Columns) -> tuple[float, float, Columns, _Counts]:
        counts = _Counts(*cells.groups(given), levels, width)
        return _wrong_guesses(counts), _most_conspicuous(counts, shares), given, counts

    partners = [tried((j,)) for j in range(len(cells.columns)) if j != target]
    by_guesses = sorted(partners, key=lambda found: found[0])
    chosen = [found for found in by_guesses[:2] if found[0] < (1 - _FEWER_WRONG) * wrong_alone]
    if chosen and chosen[0][0] > _NEARLY_ALL * len(cells):
        pairs = [tried(chosen[0][2] + other[2]) for other in by_guesses[1:4]]
        chosen += [
            found
            for found in sorted(pairs, key=lambda found: found[0])[:1]
            if found[0] < (1 - _FEWER_WRONG) * chosen[0][0]
        ]
    for found in sorted(partners, key=lambda found: -found[1]):
        if (
            found[1] > _CONSPICUOUS
            and len(chosen) < _MOST_PARTNERS
            and all(found is not c for c in chosen)
        ):
            chosen.append(found)
    for _, _, given, counts in chosen:
        judged = counts.sizes >= 4
        rows, exceptions = counts.sizes[judged].sum(), (counts.sizes - counts.most)[judged].sum()
        follows_rule = exceptions < _NEARLY_ALL * min(rows, wrong_alone)
        yield LevelCheck(
            target, given, counts, shares, (exceptions + _UNSEEN) / rows if follows_rule else None
        )


def _wrong_guesses(counts: _Counts) -> float:
    """Of each row's level from its group. A group's first row cannot be guessed."""
    return float((counts.sizes - counts.most).sum() + np.count_nonzero(counts.sizes) - 1)


def _most_conspicuous(counts: _Counts, shares: np.ndarray) -> float:
    """The most rows that chance would put where a group holds (next to) none of a level."""
    held = counts.rows > 1 + 0.02 * counts.sizes[counts.group] * shares[counts.level]
    lacking = 1 - np.bincount(counts.group[held], shares[counts.level[held]], len(counts.sizes))
    # Many rare levels are lacking by chance alone, so only the common ones count.
    rare = shares[shares * counts.sizes.max() < _CONSPICUOUS].sum()
    return float((counts.sizes * (lacking - rare)).max())
