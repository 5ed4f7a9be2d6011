"""A running total that falls, within its context and time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pandas_outlier._reasons.case import TIME, Case
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.checks.exact import ExactCheck
from pandas_outlier._reasons.facts.comparison import Breach
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.reason import Account
from pandas_outlier._reasons.fitting.calendar import part_of_the_date
from pandas_outlier._reasons.fitting.samples import has_an_edge
from pandas_outlier._reasons.fitting.timeline import timeline_of
from pandas_outlier._reasons.protocol import Check, Training

_LEAST_STEPS, _MOST_FALLS = 50, 0.02


@dataclass(frozen=True, eq=False, kw_only=True)
class TotalCheck(ExactCheck):
    has_exceptions: bool = False
    beside: np.ndarray  # For each row of one case that breaks it, the row that shows so. Else -1.

    def for_case(self, case: Case) -> "TotalCheck":
        return replace(self, beside=_falls(case, self.target)[0]) if case.is_new.any() else self

    def breaches(self, cells: Cells) -> np.ndarray:
        return (self.beside[cells.positions] >= 0) & np.isfinite(cells.values(self.target))

    def account(self, cells: Cells, i: int, describer: Describer) -> Account:
        row = int(cells.positions[i])
        other, (moment, its_moment) = (
            int(self.beside[row]),
            (describer.cell(-1, r) for r in (row, self.beside[row])),
        )
        how = (
            "less than the {its} before"
            if its_moment.value < moment.value
            else "more than the {its} after"
        )
        facts = Breach(
            target=describer.cell(self.target, row),
            cause="law",
            words=f"{{name}} is {{value}} at {{time}} = {{moment}}{{slip}}, {how} it; "
            "it is a running total, which rises or stays in {obeying} of {judged} steps.",
            title="{name} falls, though it is a running total",
            parts={
                "time": moment.field,
                "moment": moment,
                "its": describer.cell(self.target, other),
                **self.counts(),
            },
            alike=self.others(cells, i),
            context=describer.finder.same_as(row, describer.case.rows.context_positions),
        )
        return Account("time", facts, (self.target,))


def _falls(case: Case, j: int) -> tuple[np.ndarray, np.ndarray]:
    """Which rows break it, as `TotalCheck.beside`; and the steps, but for those of a new start."""
    line, column = timeline_of(case), case.rows.features[j]
    known = ~column.missing[line.rows]
    rows, contexts, times = line.rows[known], line.contexts[known], line.times[known]
    values, beside = column.values[rows], np.full(len(case.rows), -1, dtype=np.int32)
    is_step, steps = (np.diff(contexts) == 0) & (np.diff(times) > 0), np.diff(values)
    large = np.quantile(steps[is_step], 0.99) if is_step.any() else 0
    for at in np.flatnonzero(is_step & (steps < 0))[: 10 + len(steps) // 5].tolist():
        earlier = values[at - 1] if at and is_step[at - 1] else -np.inf
        later = values[at + 2] if is_step[at + 1 :][:1].any() else np.nan
        if not later >= values[at] and 0 <= values[at + 1] <= min(large, values[at] / 4):
            is_step[at] = False
        elif later < values[at] and values[at + 1] >= earlier:
            beside[rows[at]] = rows[at + 1]
        else:
            beside[rows[at + 1]] = rows[at]
    return beside, steps[is_step]


def fit(training: Training, targets: list[int], earlier: Sequence[Check]) -> Iterator[TotalCheck]:
    case = training.case
    for j in training.numbers(targets) if case.rows.time is not None else ():
        column, line = case.rows.features[j], timeline_of(case)
        steps = np.diff(values := column.values[line.rows])
        if np.count_nonzero(steps < 0) > 0.2 * np.count_nonzero(steps > 0):
            continue
        known = ~np.isnan(values)
        if column.kind == "date" or part_of_the_date(line.time.take(known), values[known]):
            continue
        beside, steps = _falls(case, j)
        falls = int(np.count_nonzero(steps < 0))
        if np.count_nonzero(steps > 0) >= max(_LEAST_STEPS, falls / _MOST_FALLS):
            # A trend that seldom falls, as a price index does, has a tail of steps across 0.
            is_far = -np.median(steps[steps < 0]) > 3 * np.median(steps) if falls else True
            if is_far or has_an_edge(steps):
                yield TotalCheck(
                    target=j, given=(TIME,), beside=beside, judged=len(steps), broken=falls
                )
