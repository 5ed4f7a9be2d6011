"""Find numbers that are far from those of their group: the rows that share a category."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pandas_outlier._engine.case import CONTEXT
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.checks.numbers import LEAST_SPREAD, NumberCheck
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.fitting.drift import drifts
from pandas_outlier._engine.group_statistics import group_medians, group_spreads
from pandas_outlier._engine.protocol import DECIMALS, NOTABLE, CellScores, Check, Training
from pandas_outlier._geometry.space import Columns

# A smaller group has no median that one wrong cell cannot move.
LEAST_ROWS = 3
# A number is checked within at most this many groupings, since each adds to the number of tests.
_MOST_GROUPINGS = 3
# With more groups than this, each may be one thing, such as a firm, that changes over time.
_MANY_GROUPS = 30
# The spread of n rows is uncertain, so it is multiplied by `1 + _SMALL_GROUP / n`.
_SMALL_GROUP = 1.5
# A group must gain this many nats per row over the whole column, or it only repeats that check.
_LEAST_GAIN = 0.12
# Its rows must gain this many nats in all, a likelihood ratio of about 1,000, to rule out chance.
_LEAST_TOTAL_GAIN = 7
# That is waived in a column that gains this many nats on average, since its groups clearly differ.
_STRONG_MEAN_GAIN = 0.5
# Deviations are capped at this, and spreads floored at its inverse, to keep the gains finite.
_LARGEST_DEVIATION = 1e3


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupCheck(NumberCheck):
    """Score a robust z-score within each group of the `given` column.

    The center is the group's median. The spread is a winsorized mean absolute deviation, shrunk
    toward the pooled one. The arrays have one entry per group.
    """

    name = "group"
    description = "Is the number far from those of the rows that share a category with it?"
    centers: np.ndarray
    spreads: np.ndarray  # NaN for a group whose rows are not judged.
    raw_spreads: np.ndarray  # Before any floor, so 0 where all rows agree.
    sizes: np.ndarray

    bonuses: np.ndarray | None = None  # Added to high scores. See `_finished`.

    @classmethod
    def fit(cls, training: Training, targets: list[int]) -> Iterator[Check]:
        """Yield a check for each number and each of the few columns that group it best."""
        cells = training.trusted
        # A category, such as a customer, can recur at any time, so a group predicts no date.
        numbers = [j for j in training.numbers(targets) if cells.columns[j].kind != "date"]
        columns = [j for j in training.groupings if np.ptp(training.raw.levels(j)[0])]
        if not columns or not numbers:
            return
        screen = _GroupingScreen(cells, columns)
        for j in numbers:
            training.run.check()
            yield from _fit_number(training, j, screen)

    @classmethod
    def of(cls, cells: Cells, target: int, given: Columns) -> Self:
        """Return the check with each group's center and spread, and no tails yet.

        A spread is inflated in a small group, and is never below the column's rounding error.
        """
        scale = cells.codings[target].scale
        rows = cells.cached(("order", target), lambda: _in_order(cells.amount(target)))
        codes, count = cells.groups(given)
        ordered = cells.scaled(target, scale)[rows]
        codes = codes[rows]
        sizes = np.bincount(codes, minlength=count)
        centers = group_medians(ordered, codes, count, is_sorted=True)
        deviations = ordered - centers[codes]
        is_large = sizes >= (LEAST_ROWS if given else 1)
        # One row of a group may be the median itself. Its deviation of 0 would bias the spread.
        middles = np.full(count, -1)
        at_center = np.flatnonzero(deviations == 0)
        middles[codes[at_center]] = at_center
        shows_spread = is_large[codes]
        shows_spread[middles[middles >= 0]] = False
        seen = group_spreads(deviations[shows_spread], codes[shows_spread], count) * (
            1 + _SMALL_GROUP / sizes.clip(1)
        )
        spreads = np.maximum(seen, np.maximum(LEAST_SPREAD, scale.rounding(centers)))
        return cls(
            target=target,
            given=given,
            scale=scale,
            centers=centers,
            spreads=np.where(is_large, spreads, np.nan),
            raw_spreads=seen,
            sizes=sizes,
        )

    def _forecast(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        codes = cells.groups(self.given)[0]
        return self.centers[codes], self.spreads[codes]

    def judge(self, cells: Cells) -> CellScores:
        """Return the scores, where a notable one gets its group's bonus, up to twice its excess.

        The widths are those before any floor, so a group whose rows all agree counts as precise.
        """
        neg_log_p, width, deviations = super().judge(cells)
        codes, far = cells.groups(self.given)[0], np.flatnonzero(neg_log_p > NOTABLE)
        if self.bonuses is not None:
            neg_log_p[far] += np.minimum(self.bonuses[codes[far]], neg_log_p[far] - NOTABLE)
        return CellScores(neg_log_p, width * (self.raw_spreads / self.spreads)[codes], deviations)

    def describe(self, cells: Cells, i: int, describer: Describer) -> Finding:
        return describer.in_group(cells, i, self.target, self.given)


def _in_order(amounts: np.ndarray) -> np.ndarray:
    """Return the positions of the amounts that are not NaN, from the smallest up."""
    rows = np.flatnonzero(~np.isnan(amounts))
    return rows[np.argsort(amounts[rows])]


def _fit_number(training: Training, j: int, screen: "_GroupingScreen") -> Iterator[GroupCheck]:
    """Yield the checks of column j, except where many groups change their values over time."""
    cells = training.trusted
    chosen, is_informative = screen(GroupCheck.of(cells, j, ()).deviations(cells), j)
    for slot in chosen:
        given = (screen.columns[slot],)
        if cells.groups(given)[1] <= _MANY_GROUPS or not drifts(training, j, given):
            check = GroupCheck.of(cells, j, given)
            yield _finished(check, training, is_informative[screen.span(slot)])


def _finished(check: GroupCheck, training: Training, is_informative: np.ndarray) -> GroupCheck:
    """Return the check with tails fitted on all groups, and judging only the informative ones.

    It then weights the tests, as in a weighted Bonferroni correction. If the informative groups
    hold a share s of the rows, the check counts as `sqrt(s)` of a test. They split its false alarms
    equally, and not by size. So each of k groups, with a share g of the rows, gets a bonus of
    `log(sqrt(s) / (k * g))` if that is positive.
    """
    check, sizes = check.with_tails(training), check.sizes * is_informative
    bonuses = np.log(len(training.raw) / np.count_nonzero(sizes) / sizes.clip(1))
    return replace(
        check,
        spreads=np.where(is_informative, check.spreads, np.nan),
        bonuses=(bonuses + np.log(sizes.sum() / len(training.raw)) / 2).clip(0),
        weight=float(np.sqrt(sizes.sum() / len(training.raw))),
    )


class _GroupingScreen:
    """Rank the columns by how well they group a number, with one sparse matrix product.

    The groups of all columns are numbered in one sequence. `span` gives one column's part of it.
    """

    def __init__(self, cells: Cells, columns: list[int]) -> None:
        """Build the indicator matrix of groups by rows."""
        from scipy.sparse import csc_array

        groups = [cells.groups((j,)) for j in columns]
        self.columns = columns
        self._starts = np.cumsum([0, *(count for _, count in groups)])
        codes = np.column_stack([g[0] for g in groups]) + self._starts[:-1]
        self._members = csc_array(
            (np.ones(codes.size), codes.ravel(), np.arange(len(cells) + 1) * len(columns)),
            shape=(self._starts[-1], len(cells)),
        )
        # That a figure is missing says how its row was recorded, and nothing of its other numbers.
        self._is_missing = np.zeros(self._starts[-1], dtype=bool)
        for slot, j in enumerate(columns):
            self._is_missing[codes[cells.columns[j].missing & (j != CONTEXT), slot]] = True

    def span(self, slot: int) -> slice:
        """Return the numbers of the groups that belong to the column in this slot."""
        return slice(self._starts[slot], self._starts[slot + 1])

    def __call__(self, deviations: np.ndarray, target: int) -> tuple[list[int], np.ndarray]:
        """Return the slots of the best columns, and a mask of the informative groups.

        The deviations are compressed by arcsinh and standardized. A group's gain is the
        Kullback-Leibler divergence of its normal fit from the standard normal, `(variance + mean**2
        - 1 - log(variance)) / 2`, less a penalty of `1 / rows` for fitting it. Variances are shrunk
        toward the column's pooled one, with the weight of two rows. The two columns with the best
        mean gain come first, and then those with the best single group.
        """
        known = ~np.isnan(deviations)
        own = np.where(
            known, np.arcsinh(deviations.clip(-_LARGEST_DEVIATION, _LARGEST_DEVIATION)), 0
        )
        if known.sum() < 2 * LEAST_ROWS or not own[known].std():
            return [], known[:0]
        own = (own - own[known].mean()) / own[known].std() * known
        rows, sums, squares = (self._members @ np.column_stack([known, own, own * own])).T
        means = sums / rows.clip(1)
        counts = np.diff(self._starts)
        firsts = self._starts[:-1]
        errors = (squares - sums * means).clip(0)
        freedom = (rows - 1).clip(0)
        pooled = np.add.reduceat(errors, firsts) / np.add.reduceat(freedom, firsts).clip(1)
        variances = ((errors + 2 * np.repeat(pooled, counts)) / (freedom + 2)).clip(
            _LARGEST_DEVIATION**-2
        )
        gains = ((variances + means**2 - 1 - np.log(variances)) / 2 - 1 / rows.clip(1)).round(
            DECIMALS
        )
        gains[
            (rows < LEAST_ROWS)
            | self._is_missing
            | np.repeat(np.equal(self.columns, target), counts)
        ] = 0
        mean_gains = np.add.reduceat(gains * rows, firsts) / known.sum()
        is_informative = (gains > _LEAST_GAIN) & (
            (gains * rows > _LEAST_TOTAL_GAIN) | np.repeat(mean_gains > _STRONG_MEAN_GAIN, counts)
        )
        best = np.maximum.reduceat(np.where(is_informative, gains, 0), firsts)
        slots = [*np.argsort(-mean_gains, kind="stable")[:2], *np.argsort(-best, kind="stable")]
        return [slot for slot in dict.fromkeys(slots) if best[slot] > 0][
            :_MOST_GROUPINGS
        ], is_informative
