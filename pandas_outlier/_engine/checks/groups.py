"""A number that is far from those of its group: the rows that share a level of another column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pandas_outlier._common.statistics import present
from pandas_outlier._engine.case import CONTEXT
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.checks.numbers import LEAST_SPREAD, NumberCheck
from pandas_outlier._engine.coding import Scale
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.fitting.drift import drifts
from pandas_outlier._engine.partition import group_medians, group_spreads
from pandas_outlier._engine.protocol import DECIMALS, NOTABLE, CellScores, Check, Training
from pandas_outlier._geometry.space import Columns

LEAST_ROWS = 3
# Each number is checked within so many groupings at most.
_MOST_GROUPINGS = 3
_MANY_GROUPS = 30  # From here on, a group may be one thing that changes with time.
_SMALL_GROUP = 1.5  # The spread of n rows is taken to be larger by this over n.
_DEGREES = 3  # Of freedom, of the rather heavy tails by which two scales are compared.
# In nats: what a group must tell of each of its rows, and of them all, unless the whole column
# tells the third figure of each.
_TELLS, _BEYOND_CHANCE, _ALL_TELL = 0.12, 7, 0.5
_WILD = 1e3  # No deviation, nor its inverse, counts as larger.


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupCheck(NumberCheck):
    name = "group"
    description = "Is the number far from those of the rows that share a category with it?"
    centers: np.ndarray
    spreads: np.ndarray  # NaN for a group that has nothing to say.
    seen_spreads: np.ndarray  # Before any floor, so 0 where all rows agree.
    sizes: np.ndarray
    bonuses: np.ndarray | None = None  # Few ordinary rows are in a small group at all.

    @classmethod
    def fit(
        cls, training: Training, targets: list[int], earlier: Sequence[Check]
    ) -> Iterator[Check]:
        cells = training.trusted
        # Things have their spells, so a date is not expected from a group.
        numbers = [j for j in training.numbers(targets) if cells.columns[j].kind != "date"]
        columns = [j for j in training.groupings if np.ptp(training.raw.levels(j)[0])]
        if not columns or not numbers:
            return
        screen = _Screen(cells, columns)
        for j in numbers:
            training.run.check()
            yield from _fit_number(training, j, screen)

    @classmethod
    def on_scale(cls, cells: Cells, target: int, given: Columns, scale: Scale) -> Self:
        rows = cells.once(("order", target), lambda: _in_order(cells.amount(target)))
        codes, count = cells.groups(given)
        ordered, codes = cells.scaled(target, scale)[rows], codes[rows]
        sizes = np.bincount(codes, minlength=count)
        centers = group_medians(ordered, codes, count, is_sorted=True)
        deviations, is_large = ordered - centers[codes], sizes >= (LEAST_ROWS if given else 1)
        # The middle row of a small group is its own center, and says nothing of the spread.
        middles = np.full(count, -1)
        at_center = np.flatnonzero(deviations == 0)
        middles[codes[at_center]] = at_center
        tells = is_large[codes]
        tells[middles[middles >= 0]] = False
        seen = group_spreads(deviations[tells], codes[tells], count) * (
            1 + _SMALL_GROUP / sizes.clip(1)
        )
        spreads = np.maximum(seen, np.maximum(LEAST_SPREAD, scale.rounding(centers)))
        return cls(
            target=target,
            given=given,
            scale=scale,
            centers=centers,
            spreads=np.where(is_large, spreads, np.nan),
            seen_spreads=seen,
            sizes=sizes,
        )

    @classmethod
    def on_best_scale(cls, cells: Cells, target: int, given: Columns) -> Self:
        """Groups of different size often vary alike by their ratios."""
        fits = [cls.on_scale(cells, target, given, scale) for scale in cells.codings[target].scales]
        return min(fits, key=lambda check: round(check._badness(cells), DECIMALS))

    def _badness(self, cells: Cells) -> float:
        """Minus the mean log likelihood of the amounts, if their tails are rather heavy."""
        deviations = self.deviations(cells)
        misfits = present(
            np.log(self.width(cells)) + 2 * np.log1p(np.square(deviations) / _DEGREES)
        )
        return float(misfits.mean()) if len(misfits) else np.inf

    def _forecast(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        codes = cells.groups(self.given)[0]
        return self.centers[codes], self.spreads[codes]

    def judge(self, cells: Cells) -> CellScores:
        neg_log_p, width, deviations = super().judge(cells)
        codes, far = cells.groups(self.given)[0], np.flatnonzero(neg_log_p > NOTABLE)
        if self.bonuses is not None:
            neg_log_p[far] += np.minimum(self.bonuses[codes[far]], neg_log_p[far] - NOTABLE)
        return CellScores(neg_log_p, width * (self.seen_spreads / self.spreads)[codes], deviations)

    def describe(self, cells: Cells, i: int, describer: Describer) -> Finding:
        return describer.in_group(cells, i, self.target, self.given)


def _in_order(amounts: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(~np.isnan(amounts))
    return rows[np.argsort(amounts[rows])]


def _fit_number(training: Training, j: int, screen: "_Screen") -> Iterator[GroupCheck]:
    cells, scale = training.trusted, None
    chosen, is_telling = screen(
        GroupCheck.on_scale(cells, j, (), cells.codings[j].scale).deviations(cells), j
    )
    for slot in chosen:
        given = (screen.columns[slot],)
        if cells.groups(given)[1] <= _MANY_GROUPS or not drifts(training, j, given):
            scale = scale or GroupCheck.on_best_scale(training.sample.trusted, j, given).scale
            check = GroupCheck.on_scale(cells, j, given, scale)
            yield _finished(check, training, is_telling[screen.span(slot)])


def _finished(check: GroupCheck, training: Training, is_telling: np.ndarray) -> GroupCheck:
    """All groups show the shape of the tails, but only those that differ from the table judge."""
    check, sizes = check.with_tails(training), check.sizes * is_telling
    bonuses = np.log(len(training.raw) / np.count_nonzero(sizes) / sizes.clip(1))
    return replace(
        check,
        spreads=np.where(is_telling, check.spreads, np.nan),
        bonuses=(bonuses + np.log(sizes.sum() / len(training.raw)) / 2).clip(0),
        weight=float(np.sqrt(sizes.sum() / len(training.raw))),
    )


class _Screen:
    """Sums up a number within the groups of every column at once."""

    def __init__(self, cells: Cells, columns: list[int]) -> None:
        from scipy.sparse import csc_array

        groups = [cells.groups((j,)) for j in columns]
        self.columns, self._starts = columns, np.cumsum([0, *(count for _, count in groups)])
        codes = np.column_stack([g[0] for g in groups]) + self._starts[:-1]
        self._members = csc_array(
            (np.ones(codes.size), codes.ravel(), np.arange(len(cells) + 1) * len(columns)),
            shape=(self._starts[-1], len(cells)),
        )
        # That a figure is missing says how its row was recorded, and nothing of its other numbers.
        self._is_gap = np.zeros(self._starts[-1], dtype=bool)
        for slot, j in enumerate(columns):
            self._is_gap[codes[cells.columns[j].missing & (j != CONTEXT), slot]] = True

    def span(self, slot: int) -> slice:
        return slice(self._starts[slot], self._starts[slot + 1])

    def __call__(self, deviations: np.ndarray, target: int) -> tuple[list[int], np.ndarray]:
        """The slots of the columns that tell most, on average or at best; and which groups tell."""
        known = ~np.isnan(deviations)
        own = np.where(known, np.arcsinh(deviations.clip(-_WILD, _WILD)), 0)
        if known.sum() < 2 * LEAST_ROWS or not own[known].std():
            return [], known[:0]
        own = (own - own[known].mean()) / own[known].std() * known
        rows, sums, squares = (self._members @ np.column_stack([known, own, own * own])).T
        means, counts, firsts = sums / rows.clip(1), np.diff(self._starts), self._starts[:-1]
        errors, freedom = (squares - sums * means).clip(0), (rows - 1).clip(0)
        pooled = np.add.reduceat(errors, firsts) / np.add.reduceat(freedom, firsts).clip(1)
        variances = ((errors + 2 * np.repeat(pooled, counts)) / (freedom + 2)).clip(_WILD**-2)
        gains = ((variances + means**2 - 1 - np.log(variances)) / 2 - 1 / rows.clip(1)).round(
            DECIMALS
        )
        gains[
            (rows < LEAST_ROWS) | self._is_gap | np.repeat(np.equal(self.columns, target), counts)
        ] = 0
        mean_gains = np.add.reduceat(gains * rows, firsts) / known.sum()
        # A group tells if it differs enough, and beyond chance: by itself, or with all the others.
        is_telling = (gains > _TELLS) & (
            (gains * rows > _BEYOND_CHANCE) | np.repeat(mean_gains > _ALL_TELL, counts)
        )
        best = np.maximum.reduceat(np.where(is_telling, gains, 0), firsts)
        slots = [*np.argsort(-mean_gains, kind="stable")[:2], *np.argsort(-best, kind="stable")]
        return [slot for slot in dict.fromkeys(slots) if best[slot] > 0][
            :_MOST_GROUPINGS
        ], is_telling
