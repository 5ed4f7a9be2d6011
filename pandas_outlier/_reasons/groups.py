"""A number that is far from those of the whole table, of its context, or of a group."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.check import Expectation, Family
from pandas_outlier._reasons.grouping import group_medians, group_spreads
from pandas_outlier._reasons.tails import Tails, fit_tails

_LEAST_ROWS = 5
# A group's spread is drawn toward the common one, as if that had been seen in so many rows.
_PRIOR_ROWS = 5
# A group says something new where its spread is below this share of the table's, or where its
# center is a spread away. Either must be more than so many standard errors.
_TIGHTER, _STANDARD_ERRORS = 0.7, 3.5
_MOST_GROUPINGS = 8


@dataclass(frozen=True, eq=False)
class GroupCheck:
    target: int
    given: Columns
    finely: bool
    centers: np.ndarray
    spreads: np.ndarray  # NaN for a group that has nothing to say.
    tails: Tails
    reach: float
    rarity: float  # The surprise of holding an amount at all, in a column that is mostly its mode.

    @property
    def family(self) -> Family:
        return "group" if self.given else "extreme"

    def surprise(self, cells: Cells) -> np.ndarray:
        codes = cells.groups(self.given, self.finely)[0]
        deviations = (cells.amount(self.target) - self.centers[codes]) / self.spreads[codes]
        surprise, coding = self.tails.surprise(deviations), cells.codings[self.target]
        # An amount that lies toward the mode is as near to the usual as any, by another measure.
        values = cells.columns[self.target].values
        ends = np.sort([coding.mode, coding.linear.center])
        is_inward = (values > ends[0]) & (values < ends[1])
        return np.where(
            np.isnan(deviations), 0, np.where(is_inward, surprise / 2, self.rarity + surprise)
        )

    def expect(self, cells: Cells) -> Expectation:
        codes, back = (
            cells.groups(self.given, self.finely)[0],
            cells.codings[self.target].scale.back,
        )
        center, spread = self.centers[codes], self.spreads[codes]
        low, high = center - spread * self.tails.reach(-1), center + spread * self.tails.reach(1)
        return Expectation(back(center), back(low), back(high))


def fit_group_checks(cells: Cells, target: int, with_partners: bool) -> Iterator[GroupCheck]:
    """The check against the table or the context, and those against the most telling groupings."""
    amounts = cells.amount(target)
    rows = np.argsort(amounts)[: np.count_nonzero(~np.isnan(amounts))]
    if not len(rows):
        return
    ordered, scale = amounts[rows], cells.codings[target].scale
    step = float(scale.step_at(0.0))
    rarity = float(np.log(len(cells) / len(rows)))

    def summarize(given: Columns, finely: bool) -> tuple[np.ndarray, ...]:
        codes, count = cells.groups(given, finely)
        codes = codes[rows]
        sizes = np.bincount(codes, minlength=count)
        centers = group_medians(ordered, codes, sizes)
        judged = sizes[codes] >= (_LEAST_ROWS if given else 1)
        if not judged.any():
            return codes, sizes, centers, np.full(count, np.nan)
        deviations = (ordered - centers[codes])[judged]
        spreads = group_spreads(deviations, codes[judged], count, _PRIOR_ROWS, step / 2)
        # A median of few rows is itself uncertain.
        spreads = np.maximum(spreads, scale.step_at(centers) / 2) * (1 + 1.5 / sizes.clip(1))
        return (
            codes,
            sizes,
            centers,
            np.where(sizes >= (_LEAST_ROWS if given else 1), spreads, np.nan),
        )

    def check(
        given: Columns, finely: bool, codes: np.ndarray, centers: np.ndarray, spreads: np.ndarray
    ) -> GroupCheck:
        deviations = (ordered - centers[codes]) / spreads[codes]
        judged = ~np.isnan(deviations)
        tails = fit_tails(deviations[judged], step / float(np.median(spreads[codes][judged])))
        reach = judged.sum() / len(cells)
        return GroupCheck(
            target, given, finely, centers, spreads, tails, reach, 0.0 if given else rarity
        )

    context, _, usual, usual_spread = summarize((), True)
    yield check((), True, context, usual, usual_spread)
    if not with_partners:
        return
    found = []
    for j, finely in _groupings(cells, target):
        codes, sizes, centers, spreads = summarize((j,), finely)
        home = np.zeros(len(sizes), dtype=int)
        home[codes] = context
        tighter = np.log(usual_spread[home] / spreads)
        shift = np.abs(centers - usual[home]) / usual_spread[home]
        error = _STANDARD_ERRORS / np.sqrt(sizes.clip(1))
        is_telling = (tighter > np.maximum(-np.log(_TIGHTER), 0.8 * error)) | (
            shift > np.maximum(1, 1.6 * error)
        )
        if np.nansum(tighter * sizes) > np.log(2) * sizes[~np.isnan(spreads)].sum() > 0:
            is_telling = ~np.isnan(spreads)  # Each group may be small, but together they are clear.
        is_telling &= ~np.isnan(spreads)
        if is_telling.any():
            merit = (tighter.clip(0) + np.log1p(shift) / 2)[is_telling].max()
            found.append(
                (
                    -round(float(merit), 9),
                    j,
                    finely,
                    codes,
                    centers,
                    np.where(is_telling, spreads, np.nan),
                )
            )
    for _, j, finely, *summary in sorted(found, key=lambda item: item[:2])[:_MOST_GROUPINGS]:
        yield check((j,), finely, *summary)


def _groupings(cells: Cells, target: int) -> Iterator[tuple[int, bool]]:
    """Categories, numbers with few values, and whether a number is missing or its mode."""
    for j, (column, coding) in enumerate(zip(cells.columns, cells.codings, strict=True)):
        if j == target:
            continue
        if column.is_category or coding.few_values is not None:
            yield j, True
        elif cells.state(j).any():
            yield j, False
