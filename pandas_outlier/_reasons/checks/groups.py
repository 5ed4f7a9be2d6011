"""A number that is far from those of its group: a category, two of them, or a gap elsewhere."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._reasons.case import CONTEXT
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.checks.numbers import LEAST_SPREAD, NumberCheck
from pandas_outlier._reasons.coding import Scale
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.reason import Account
from pandas_outlier._reasons.fitting.drift import drifts
from pandas_outlier._reasons.partition import group_medians, group_spreads
from pandas_outlier._reasons.protocol import Check, Misfit, Training
from pandas_outlier._statistics import present

LEAST_ROWS = 3
# Each number is checked within so many groupings at most.
_MOST_GROUPINGS = 6


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupCheck(NumberCheck):
    centers: np.ndarray
    spreads: np.ndarray  # NaN for a group that has nothing to say.
    seen_spreads: np.ndarray  # Before any floor, so 0 where all rows agree.
    sizes: np.ndarray
    bonuses: np.ndarray | None = None  # Few ordinary rows are in a small group at all.

    @classmethod
    def fit(cls, cells: Cells, target: int, given: Columns, scale: Scale) -> Self:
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
        seen = group_spreads(deviations[tells], codes[tells], count) * (1 + 1.5 / sizes.clip(1))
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
    def fit_on_best_scale(cls, cells: Cells, target: int, given: Columns) -> Self:
        """Groups of different size often vary alike by their ratios."""
        fits = [cls.fit(cells, target, given, scale) for scale in cells.codings[target].scales]
        return min(fits, key=lambda check: round(check._badness(cells), 6))

    def _badness(self, cells: Cells) -> float:
        """Minus the mean log likelihood of the amounts, if their tails are rather heavy."""
        deviations = self.deviations(cells)
        misfits = present(np.log(self.width(cells)) + 2 * np.log1p(np.square(deviations) / 3))
        return float(misfits.mean()) if len(misfits) else np.inf

    def _forecast(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        codes = cells.groups(self.given)[0]
        return self.centers[codes], self.spreads[codes]

    def judge(self, cells: Cells) -> Misfit:
        surprise, width, deviations = super().judge(cells)
        codes, far = cells.groups(self.given)[0], np.flatnonzero(surprise > 3)
        if self.bonuses is not None:
            surprise[far] += np.minimum(self.bonuses[codes[far]], surprise[far] - 3)
        return Misfit(surprise, width * (self.seen_spreads / self.spreads)[codes], deviations)

    def describe(self, cells: Cells, i: int, describer: Describer) -> Account:
        return describer.in_group(cells, i, self.target, self.given)


def _in_order(amounts: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(~np.isnan(amounts))
    return rows[np.argsort(amounts[rows])]


def fit(training: Training, targets: list[int], earlier: Sequence[Check]) -> Iterator[GroupCheck]:
    cells, numbers = training.trusted, training.numbers(targets)
    columns = [j for j in range(len(cells.columns)) if np.ptp(training.raw.levels(j)[0])]
    columns += [CONTEXT] * bool(cells.rows.context and not cells.codebook.is_within)
    if not columns or not numbers:
        return
    screen = _Screen(cells, columns)
    for j in numbers:
        training.run.check()
        whole = GroupCheck.fit(cells, j, (), cells.codings[j].scale)
        deviations = whole.deviations(cells)
        gains, best_gains, is_telling = screen(deviations, j)
        chosen = [*np.argsort(-gains, kind="stable")[:2], *np.argsort(-best_gains, kind="stable")]
        chosen = [slot for slot in dict.fromkeys(chosen) if best_gains[slot] > 0][:_MOST_GROUPINGS]
        scale = None
        for slot in chosen:
            if cells.groups((columns[slot],))[1] > 30 and drifts(training, j, (columns[slot],)):
                continue
            if scale is None:
                check = GroupCheck.fit_on_best_scale(training.sample.trusted, j, (columns[slot],))
                scale = check.scale
            check = GroupCheck.fit(cells, j, (columns[slot],), scale)
            yield _finished(check, training, is_telling[screen.span(slot)])
            if slot == chosen[0] and gains[slot] > 1 and (pair := _pair(check, cells, screen)):
                yield _finished(pair, training, pair.sizes >= LEAST_ROWS)


def _pair(single: GroupCheck, cells: Cells, screen: "_Screen") -> GroupCheck | None:
    """A second column that fixes what the first leaves open, as origin does beside destination."""
    amounts, codes = cells.amount(single.target, single.scale), cells.groups(single.given)[0]
    errors = amounts - single.centers[codes]
    error = float(np.nanmean(np.minimum(np.abs(errors), 4 * single.seen_spreads[codes])))
    gains = screen(errors / (error or 1), single.target)[0]
    for slot in np.argsort(-gains, kind="stable")[:2].tolist():
        if gains[slot] > 0.01 and screen.columns[slot] not in single.given:
            pair = GroupCheck.fit(
                cells, single.target, (*single.given, screen.columns[slot]), single.scale
            )
            sizes = pair.sizes * (pair.sizes >= LEAST_ROWS)
            if (
                2 * sizes.sum() > pair.sizes.sum()
                and sizes @ pair.seen_spreads < sizes.sum() * error / 2
            ):
                return pair
    return None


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

    def span(self, slot: int) -> slice:
        return slice(self._starts[slot], self._starts[slot + 1])

    def __call__(self, deviations: np.ndarray, target: int) -> tuple[np.ndarray, ...]:
        """What each column tells of a row, in nats, on average and at best; which groups tell."""
        known = ~np.isnan(deviations)
        own = np.where(known, np.arcsinh(deviations.clip(-1e3, 1e3)), 0)
        if known.sum() < 2 * LEAST_ROWS or not own[known].std():
            return np.zeros(len(self.columns)), np.zeros(len(self.columns)), known[:0]
        own = (own - own[known].mean()) / own[known].std() * known
        rows, sums, squares = (self._members @ np.column_stack([known, own, own * own])).T
        means, counts, firsts = sums / rows.clip(1), np.diff(self._starts), self._starts[:-1]
        errors, freedom = (squares - sums * means).clip(0), (rows - 1).clip(0)
        pooled = np.add.reduceat(errors, firsts) / np.add.reduceat(freedom, firsts).clip(1)
        variances = ((errors + 2 * np.repeat(pooled, counts)) / (freedom + 2)).clip(1e-6)
        gains = ((variances + means**2 - 1 - np.log(variances)) / 2 - 1 / rows.clip(1)).round(9)
        gains *= (rows >= LEAST_ROWS) & np.repeat(np.array(self.columns) != target, counts)
        mean_gains = np.add.reduceat(gains * rows, firsts) / known.sum()
        # A group tells if it differs enough, and beyond chance: by itself, or with all the others.
        is_telling = (gains > 0.12) & ((gains * rows > 7) | np.repeat(mean_gains > 0.5, counts))
        return mean_gains, np.maximum.reduceat(gains * is_telling, firsts), is_telling
