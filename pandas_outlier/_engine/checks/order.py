"""Find pairs of numbers or dates that are out of their usual order, as an end before its start."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pandas_outlier._common.statistics import median, present
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.checks.exact import LEAST_ROWS, ExactCheck, with_distinct_decimals
from pandas_outlier._engine.coding import MODE
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Topic
from pandas_outlier._engine.fitting.distribution_tests import has_hard_boundary
from pandas_outlier._engine.fitting.predictors import time_between
from pandas_outlier._engine.protocol import Check, Law, Training

# The share of rows that may break an order. Two numbers need a better case than two dates.
_MOST_VIOLATIONS = {"date": 0.03, "duration": 0.01, "number": 0.005}
# With its columns paired at random, an order must fail in this share of the rows.
_BY_CHANCE = 0.15
# Pairs are screened on about this many rows, which is enough to rule most of them out.
_SCREENED_ROWS = 400
# The screen takes time quadratic in the columns, so it takes at most this many of each kind.
_MOST_COLUMNS = 100
# Numbers within this many machine epsilons are equal but for floating-point error.
_ROUNDING = 64


@dataclass(frozen=True, eq=False, kw_only=True)
class OrderCheck(ExactCheck):
    """Flag the target where it is on the wrong side of the one `given` column."""

    name = "order"
    description = "Are two numbers or dates out of their usual order?"
    sign: int  # 1 if the target is the higher one.
    usual_difference: float  # The median of the higher less the lower, which a repair restores.

    @classmethod
    def fit(cls, training: Training, targets: list[int]) -> Iterator[Check]:
        """Yield the targets' checks. All orders are sought once, and cached for later fits."""
        found = training.raw.cached("orders", lambda: list(_search(training)))
        return (check for check in found if check.target in targets)

    def violations(self, cells: Cells) -> np.ndarray:
        return self.sign * _differences(cells, self.target, *self.given) < 0

    def repair(self, cells: Cells) -> dict[int, np.ndarray]:
        """Return the target, with violations moved to the usual distance from the other column."""
        change = self.sign * self.usual_difference - _differences(cells, self.target, *self.given)
        return {
            self.target: cells.values(self.target) + np.where(self.violations(cells), change, 0)
        }

    def words(self, cells: Cells, i: int, describer: Describer) -> dict[str, Any]:
        """Return the finding's fields. Both columns of the pair share one topic."""
        row = int(cells.positions[i])
        (other,) = self.given
        high, low = (self.target, other)[:: self.sign]
        its = describer.cell(other, row)
        fields = [cells.columns[j].field for j in (high, low)]
        less, more = ("before", "after") if its.field.kind == "date" else ("below", "above")
        value = describer.cell(self.target, row)
        if its.field.kind == "number":
            value = replace(value, decimals=max(value.decimals, its.decimals))
            value = with_distinct_decimals(value, its.value)[0]
            its = replace(its, decimals=value.decimals)
        side = less if self.sign > 0 else more
        return {
            "words": f"{{name}} is {{value}}, which is {side} {{other}} ({{its}}){{error_type}}; "
            "the two are in order in {obeying} of {judged} {rows}.",
            "topics": (Topic(high, f"{less} {fields[1].label}", f"{{high}} is {less} {{low}}"),),
            "parts": {
                "value": value,
                "other": its.field,
                "its": its,
                "high": fields[0],
                "low": fields[1],
            },
            # Two numbers can be in order in most rows without having to be, as hits and runs are.
            "contradicts": its.field.kind == "date",
        }

    def law(self, names: Sequence[str]) -> Law:
        high, low = (self.target, *self.given)[:: self.sign]
        return self.stated(f"{names[low]} <= {names[high]}")


def _differences(cells: Cells, j: int, other: int) -> np.ndarray:
    """Return column j minus the other: NaN if either is unknown, or a 0 that may mean "none"."""
    differences = np.where(cells.has_number(j), time_between(cells, j, other), np.nan)
    if cells.columns[j].kind == "number":
        rounding = _ROUNDING * cells.columns[j].field.epsilon * np.abs(cells.values(j))
        differences[np.abs(differences) < rounding] = 0
    for k in (j, other):
        if cells.codings[k].mode == 0 and cells.columns[k].kind != "date":
            differences[cells.state(k) == MODE] = np.nan
    return differences


def _search(training: Training) -> Iterator[OrderCheck]:
    """Yield two checks for each ordered pair, since either column may be the wrong one."""
    cells = training.sample.trusted
    for kind, most in _MOST_VIOLATIONS.items():
        columns = [
            j for j, c in enumerate(cells.columns) if c.kind == kind and not c.field.is_clock
        ]
        for high, low in _likely_pairs(cells, columns[:_MOST_COLUMNS], most):
            training.run.check()
            if (usual_difference := _usual_difference(cells, high, low, most)) is None:
                continue
            differences = present(_differences(training.raw, high, low))
            for sign, target, other in ((1, high, low), (-1, low, high)):
                yield OrderCheck(
                    target=target,
                    given=(other,),
                    is_result=sign > 0,
                    sign=sign,
                    usual_difference=usual_difference,
                    n_judged=len(differences),
                    n_violations=int(np.count_nonzero(differences < 0)),
                )


def _usual_difference(cells: Cells, high: int, low: int, most: float) -> float | None:
    """Return the median of `high - low`, or None unless it is a law that this is not negative.

    At most the share `most` of the rows may be out of order, and the two must not be nearly always
    equal. For dates that is enough, provided that both or neither have a time zone. For numbers,
    the differences must also stop at 0 as at a hard boundary, and not thin out toward it.
    """
    first, second = cells.columns[high].field, cells.columns[low].field
    own = present(_differences(cells, high, low))
    if (first.zone is None) != (second.zone is None) or len(own) < LEAST_ROWS:
        return None
    holds = bool(np.mean(own < 0) <= most and np.mean(own > 0) >= _BY_CHANCE)
    if holds and first.kind != "date":
        holds = has_hard_boundary(own) and not _is_only_a_tendency(cells, high, low)
    return median(own) if holds else None


def _is_only_a_tendency(cells: Cells, high: int, low: int) -> bool:
    """Return whether the rows that are out of order are just the tail of the columns' ratio.

    A player usually has more games than runs. The differences pile up near 0 only because many
    players have few of both. The ratio thins out on its way to 1, and a few rows cross it narrowly.
    """
    first = cells.values(high)
    second = cells.values(low)
    is_positive = (first > 0) & (second > 0) & np.isfinite(first) & np.isfinite(second)
    log_ratios = np.log(first[is_positive]) - np.log(second[is_positive])
    crossings = -log_ratios[log_ratios < 0]
    if not len(crossings) or len(log_ratios) < LEAST_ROWS:
        return False
    # Rows that cross by more than the usual ratio are errors, and no tail.
    if median(crossings) >= median(log_ratios):
        return False
    # Whole numbers that always differ stop one step short of a ratio of 1, so the edge is there.
    return not has_hard_boundary(log_ratios - log_ratios[log_ratios >= 0].min())


def _likely_pairs(cells: Cells, columns: list[int], most: float) -> Iterator[tuple[int, int]]:
    """Yield the pairs of columns that are in order in a sample, the higher column first.

    `most` is the share of rows that may violate an order. The sample may have twice that, plus two
    rows. A permutation test drops the pairs whose order merely follows from their two ranges: with
    the rows paired at random, over 15% must be out of order.
    """
    if len(columns) < 2:
        return
    rows = np.arange(0, len(cells), 1 + len(cells) // _SCREENED_ROWS)
    values = np.array(
        [cells.values(j)[rows] + float(cells.columns[j].field.offset) for j in columns]
    )
    values[np.isinf(values) | (values == 0)] = np.nan
    shuffled = values[:, np.random.default_rng(0).permutation(len(rows))]
    for slot, own in enumerate(values):
        known = np.count_nonzero(~np.isnan(values - own), axis=1)
        n_violations, by_chance = (
            np.count_nonzero(own < others, axis=1) for others in (values, shuffled)
        )
        is_likely = (n_violations <= 2 + 2 * most * known) & (
            by_chance > _BY_CHANCE * (known + LEAST_ROWS)
        )
        yield from ((columns[slot], columns[k]) for k in np.flatnonzero(is_likely) if k != slot)
