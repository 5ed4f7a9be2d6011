"""A run of rows in time that are stuck at one value, or that are all off by the same amount."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pandas_outlier._reasons.case import TIME, Case
from pandas_outlier._reasons.causes import Slip
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.coding import LARGEST_CROWD
from pandas_outlier._reasons.facts.comparison import Stretch
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.reason import Account
from pandas_outlier._reasons.fitting.course import Course, Subject
from pandas_outlier._reasons.partition import robust_spread
from pandas_outlier._reasons.protocol import Check, Misfit, Training
from pandas_outlier._reasons.tails import fit_tails
from pandas_outlier._table.digits import rounded


class _Run(NamedTuple):
    rows: np.ndarray  # In the timeline.
    surprise: float
    shift: float  # As an amount. 0 if it is stuck.


@dataclass(frozen=True, eq=False, kw_only=True)
class RunCheck(Check):
    """Holds the runs of one case. Arrays have an entry for each row that is in one."""

    subject: Subject
    rows: np.ndarray  # In the case, ascending.
    surprises: np.ndarray
    shifts: np.ndarray  # In the column's own values.
    spans: np.ndarray  # (rows, 3): the first and last row of its run, and how many that has.

    @classmethod
    def of(cls, subject: Subject, case: Case) -> "RunCheck":
        course = subject.course(case)
        assert course is not None
        lines = [np.empty((0, 6))]
        stuck = list(_stuck(course, subject.coding.mode))
        # A column that is mostly at one value holds single events, and has no level to shift.
        has_a_level = np.mean(course.values == subject.coding.mode) < 0.5
        for run in [*stuck, *(_shifted(course, stuck) if has_a_level else ())]:
            rows, values = course.line.rows[run.rows], course.values[run.rows]
            shifts = (values - course.scale.back(course.scale(values) - run.shift)) * bool(
                run.shift
            )
            own = np.broadcast_arrays(rows, run.surprise, shifts, rows[0], rows[-1], len(rows))
            lines.append(np.column_stack(own))
        table = np.concatenate(lines)
        table = table[np.unique(table[:, 0], return_index=True)[1]]
        return cls(
            target=subject.target,
            given=(TIME,),
            slip=Slip("run", subject.target),
            subject=subject,
            rows=table[:, 0].astype(int),
            surprises=table[:, 1],
            shifts=table[:, 2],
            spans=table[:, 3:].astype(int),
        )

    def for_case(self, case: Case) -> "RunCheck":
        return self.of(self.subject, case) if case.is_new.any() else self

    def _look_up(self, cells: Cells, values: np.ndarray) -> np.ndarray:
        """0 for a row that is in no run."""
        slots = np.searchsorted(self.rows, cells.positions)
        return np.append(values, 0)[slots] * (np.append(self.rows, -1)[slots] == cells.positions)

    def judge(self, cells: Cells) -> Misfit:
        return Misfit(self._look_up(cells, self.surprises) * np.isfinite(cells.values(self.target)))

    def repair(self, cells: Cells) -> dict[int, np.ndarray]:
        return {self.target: np.full(len(cells), np.inf)}

    def describe(self, cells: Cells, i: int, describer: Describer) -> Account:
        row = int(cells.positions[i])
        if row not in self.rows:
            return describer.in_group(cells, i, self.target, ())
        slot, cell = int(self.rows.searchsorted(row)), describer.cell(self.target, row)
        (first, last, count), shift = self.spans[slot].tolist(), float(self.shifts[slot])
        facts = Stretch(
            cell,
            (describer.cell(-1, row), describer.cell(-1, first), describer.cell(-1, last)),
            count - 1,
            shift and rounded(shift, 1 - math.floor(math.log10(abs(shift)))),
            describer.finder.same_as(row, describer.case.rows.context_positions),
        )
        return Account("time", facts, (self.target,))


def _stuck(course: Course, mode: float) -> Iterator[_Run]:
    """Against how often its series repeats a value, and how long the column's other runs are."""
    rows = np.flatnonzero(~np.isnan(course.values))
    values, contexts = course.values[rows], course.line.contexts[rows]
    repeats = np.append(False, (np.diff(values) == 0) & (np.diff(course.line.series[rows]) == 0))
    starts = np.flatnonzero(~repeats)
    lengths, own = np.diff(starts, append=len(rows)), contexts[starts]
    sizes, repeated = np.bincount(contexts)[own], np.bincount(contexts, repeats)[own]
    oddness = (lengths - 1) * -np.log((repeated - lengths + 2) / (sizes - lengths + 2))
    # A reading may well stay at 0, or at the end of its scale.
    at = values[starts]
    may_stay = (at == mode) | (at == values.min()) | (at == values.max()) | (at == 0)
    suspects = np.flatnonzero(
        (oddness > 8) & (lengths > 3) & (lengths <= LARGEST_CROWD * sizes) & ~may_stay
    )
    # Beyond the longest hundredth, lengths may fall off as slowly as a fourth power.
    others = np.sort(lengths[~may_stay])[::-1]
    rank = min(max(3, len(others) // 100), len(others) - 1)
    for slot in suspects.tolist():
        by_length = math.log(len(others) / (rank + 1)) + 4 * math.log(lengths[slot] / others[rank])
        surprise = min(oddness[slot], by_length) - math.log(lengths[slot])
        yield _Run(rows[starts[slot] : starts[slot] + lengths[slot]], max(0, surprise), 0.0)


def _shifted(course: Course, stuck: Sequence[_Run]) -> Iterator[_Run]:
    """A jump away from the level, and then one back to it."""
    is_free = ~np.isnan(course.rest)
    for run in stuck:
        is_free[run.rows] = False
    rows, width = np.flatnonzero(is_free), min(course.window, 8)
    rest, series, units = course.rest[rows], course.line.series[rows], course.usual_spreads[rows]
    running, at = np.append(0, np.cumsum(rest)), np.arange(width, len(rows) - width + 1)
    jumps = (running[at + width] - 2 * running[at] + running[at - width]) / width
    units = np.maximum(units[at], units[at - 1]) + course.scale.rounding(
        rest[at] + course.season[rows[at]]
    )
    sizes = np.where(series[at - width] == series[at + width - 1], jumps / units, 0)
    sizes /= robust_spread(sizes) or 1.0
    peaks = np.flatnonzero(np.abs(sizes) > 4.5).tolist()
    peaks = [
        p for p in peaks if abs(jumps[p]) >= np.abs(jumps[max(0, p - width + 1) : p + width]).max()
    ]
    if len(peaks) < 2:
        return
    near = (np.array(peaks)[:, None] + np.arange(1 - width, width)).clip(0, len(sizes) - 1)
    # The flanks of a peak are the same jump again, and must not thicken the tail.
    is_flank = np.isin(np.arange(len(sizes)), near[near != np.array(peaks)[:, None]])
    surprises = fit_tails(sizes[~is_flank]).surprise(sizes)
    lengths, taken = np.bincount(series), -1
    for slot, a in enumerate(peaks):
        for b in peaks[slot + 1 : slot + 4] if a > taken else ():
            inside, shift = slice(at[a], at[b]), (jumps[a] - jumps[b]) / 2
            fits = (
                series[at[a]] == series[at[b]]
                and 3 <= b - a <= LARGEST_CROWD * lengths[series[at[a]]]
            )
            if fits and abs(jumps[a] + jumps[b]) < abs(shift) / 2:
                # Between two spikes, the rows are not off. So each end is the middle of several.
                ends = np.median(rest[: at[a]][-7:]), np.median(rest[at[b] :][:7])
                off = (rest[inside] - np.linspace(ends[0], ends[1], b - a)) / shift
                if np.mean(np.abs(off - 1) < 0.6) >= 0.9:
                    # Rough spells bring jumps in pairs, so the second counts for only a part.
                    weaker, stronger = sorted(surprises[[a, b]])
                    yield _Run(rows[inside], weaker + stronger / 2 - math.log(b - a), float(shift))
                    taken = b
                    break


def fit(training: Training, targets: list[int], earlier: Sequence[Check]) -> Iterator[RunCheck]:
    for j in training.numbers(targets) if training.case.rows.time is not None else ():
        training.run.check()
        if (subject := Subject.of(training, j)).course(training.case) is not None:
            yield RunCheck.of(subject, training.case)
