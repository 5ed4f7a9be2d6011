"""Find the places where a running total falls, within its context and in the order of time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pandas_outlier._engine.case import TIME, Case
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.checks.exact import LEAST_ROWS, ExactCheck, with_distinct_decimals
from pandas_outlier._engine.findings.comparison import Condition
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Topic
from pandas_outlier._engine.fitting.distribution_tests import has_hard_boundary
from pandas_outlier._engine.fitting.timeline import Timeline, timeline_of
from pandas_outlier._engine.protocol import Check, Law, Training
from pandas_outlier._table.column import Column

# A running total has at most this many falls for each rise.
_MOST_FALLS = 0.02
# The first screen allows this many, since it also counts the restarts of a series as falls.
_SOME_FALLS = 0.2
# Falls are errors, and not noise, if their median undoes this many usual steps.
_STEEP = 4
# A restart leaves at most this share of the total.
_AFTER_A_RESTART = 0.25
# It also leaves no more than one large step, which is this quantile of the steps.
_LARGE_STEP = 0.99
# A pause is longer than this many usual steps of time, which allows for months of unequal length.
_PAUSE = 1.5


@dataclass(frozen=True, eq=False, kw_only=True)
class TotalCheck(ExactCheck):
    """Flag one row at each fall of a column that otherwise never decreases."""

    name = "running total"
    description = "Does a running total fall?"
    kind = "time"
    has_exceptions: bool = False
    # For each row of one case that violates the law, the neighbor that shows the fall. Else -1.
    conflicting_rows: np.ndarray

    @classmethod
    def fit(cls, training: Training, targets: list[int]) -> Iterator[Check]:
        """Yield a check for each numeric column that is a running total in `time`."""
        case = training.case
        for j in training.numbers(targets) if case.rows.time is not None else ():
            if _may_be_a_total(case.rows.features[j], timeline_of(case)):
                conflicting_rows, steps = _falls(case, j)
                if _never_falls(steps):
                    falls = int(np.count_nonzero(steps < 0))
                    yield cls(
                        target=j,
                        given=(TIME,),
                        conflicting_rows=conflicting_rows,
                        n_judged=len(steps),
                        n_violations=falls,
                    )

    def for_case(self, case: Case) -> "TotalCheck":
        return (
            replace(self, conflicting_rows=_falls(case, self.target)[0])
            if case.is_new.any()
            else self
        )

    def violations(self, cells: Cells) -> np.ndarray:
        return (self.conflicting_rows[cells.positions] >= 0) & np.isfinite(
            cells.values(self.target)
        )

    def words(self, cells: Cells, i: int, describer: Describer) -> dict[str, Any]:
        """Return the finding's fields, which quote the neighbor in time that shows the fall."""
        row = int(cells.positions[i])
        other = int(self.conflicting_rows[row])
        moment = describer.time(row)
        its_moment = describer.time(other)
        how = (
            "less than the {its} before"
            if its_moment.value < moment.value
            else "more than the {its} after"
        )
        value, its = with_distinct_decimals(
            describer.cell(self.target, row), describer.cell(self.target, other).value
        )
        return {
            "words": f"{{name}} is {{value}} at {{moment}}{{error_type}}, {how} it; "
            "it is a running total, which rises or stays in {obeying} of {judged} steps.",
            "topics": (Topic(self.target, "falls", "{name} falls, though it is a running total"),),
            "parts": {"moment": Condition(moment), "value": value, "its": its},
            "conditions": describer.same_context(row),
            "contradicts": True,
        }

    def law(self, names: Sequence[str]) -> Law:
        return self.stated(f"{names[self.target]} never falls", "steps")


def _falls(case: Case, j: int) -> tuple[np.ndarray, np.ndarray]:
    """Return `TotalCheck.conflicting_rows` for column j, and the steps that are no restarts.

    A fall to near 0 is a restart, unless the next value is back at the old level. So is a fall
    across a pause between old and new rows, if the total has restarted elsewhere. Any other fall is
    blamed on the row before it if the series rises without that row and stays below it, and
    otherwise on the row after it.
    """
    timeline = timeline_of(case)
    column = case.rows.features[j]
    known = ~column.missing[timeline.rows]
    rows, contexts, times = timeline.rows[known], timeline.contexts[known], timeline.times[known]
    values = column.values[rows]
    conflicting_rows = np.full(len(case.rows), -1, dtype=np.int32)
    is_step = (np.diff(contexts) == 0) & (np.diff(times) > 0)
    steps = np.diff(values)
    large = np.quantile(steps[is_step], _LARGE_STEP) if is_step.any() else 0
    is_after_a_pause = np.diff(case.is_new[rows]) & (np.diff(times) > _PAUSE * timeline.usual_step)
    falls = np.flatnonzero(is_step & (steps < 0))
    for at in sorted(falls.tolist(), key=is_after_a_pause.__getitem__):
        earlier = values[at - 1] if at and is_step[at - 1] else -np.inf
        later = values[at + 2] if is_step[at + 1 :][:1].any() else np.nan
        is_small = 0 <= values[at + 1] <= min(large, _AFTER_A_RESTART * values[at])
        # A total that starts anew now and then may have done so since the history ended.
        if (is_small and not later >= values[at]) or (
            is_after_a_pause[at] and not is_step[falls].all()
        ):
            is_step[at] = False
        elif later < values[at] and values[at + 1] >= earlier:
            conflicting_rows[rows[at]] = rows[at + 1]
        else:
            conflicting_rows[rows[at + 1]] = rows[at]
    return conflicting_rows, steps[is_step]


def _may_be_a_total(column: Column, timeline: Timeline) -> bool:
    """Return whether a column mostly rises, and holds no dates."""
    steps = np.diff(column.values[timeline.rows])
    return column.kind != "date" and bool(np.sum(steps < 0) <= _SOME_FALLS * np.sum(steps > 0))


def _never_falls(steps: np.ndarray) -> bool:
    """Return whether the steps rise often enough, and any falls look like errors and not noise."""
    falls = -steps[steps < 0]
    if np.count_nonzero(steps > 0) < max(LEAST_ROWS, len(falls) / _MOST_FALLS):
        return False
    # A trend that seldom falls, as a price index does, has a tail of small steps across 0.
    return (
        not len(falls) or np.median(falls) > _STEEP * np.median(steps) or has_hard_boundary(steps)
    )
