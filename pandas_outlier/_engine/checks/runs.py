"""A run of rows in time that are stuck at one value, or that are all off by the same amount."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pandas_outlier._engine.case import TIME, Case
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.checks.time import courses, decomposition_of
from pandas_outlier._engine.coding import COMMON, MAX_CONTAMINATION
from pandas_outlier._engine.findings.comparison import Condition, Part
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding, Topic
from pandas_outlier._engine.fitting.decomposition import Decomposition, Subject
from pandas_outlier._engine.partition import robust_spread
from pandas_outlier._engine.protocol import NOTABLE, CellScores, Check, Training
from pandas_outlier._engine.tails import fit_tails

# A shifted run has so many rows at least, and a stuck one more.
_SHORTEST = 3
# Beyond the longest hundredth, the lengths of honest runs may fall off as slowly as this power.
_FALL_OFF = 4
# A jump is of so many spreads, between the means of up to so many rows on each side.
_JUMP, _AROUND = 4.5, 7
# This share of a shifted run must be off by its shift, give or take the second share of that.
_NEARLY_ALL, _SLACK = 0.9, 0.6


class _Run(NamedTuple):
    rows: np.ndarray  # In the timeline.
    neg_log_p: float
    shift: float  # As an amount. 0 if it is stuck.


class _Line(NamedTuple):
    """One row of a run."""

    neg_log_p: float
    shift: float  # In the column's own values.
    first: int  # The ends of its run in the case, and how many rows that has.
    last: int
    length: int


class _Jump(NamedTuple):
    at: int
    size: float
    neg_log_p: float


@dataclass(frozen=True, eq=False, kw_only=True)
class RunCheck(Check):
    """Holds the runs of one case."""

    name = "run"
    description = "Is the number in a run of rows that are stuck or shifted in time?"
    subject: Subject
    lines: dict[int, _Line]  # For each row that is in a run.

    @classmethod
    def fit(
        cls, training: Training, targets: list[int], earlier: Sequence[Check]
    ) -> Iterator[Check]:
        for subject, _ in courses(training, targets):
            yield cls.of(subject, training.case)

    @classmethod
    def of(cls, subject: Subject, case: Case) -> "RunCheck":
        decomposition = decomposition_of(subject, case)
        assert decomposition is not None
        runs = list(_stuck(decomposition, subject.coding.mode))
        # A column that is mostly at one value holds single events, and has no level to shift.
        if np.mean(decomposition.values == subject.coding.mode) < 1 / 2:
            runs += list(_shifted(decomposition, runs))
        lines = {}
        for run in reversed(runs):
            rows, values = decomposition.line.rows[run.rows], decomposition.values[run.rows]
            shifts = values - decomposition.scale.back(decomposition.scale(values) - run.shift)
            for row, shift in zip(rows.tolist(), shifts.tolist(), strict=True):
                lines[row] = _Line(run.neg_log_p, run.shift and shift, rows[0], rows[-1], len(rows))
        return cls(target=subject.target, given=(TIME,), subject=subject, lines=lines)

    def for_case(self, case: Case) -> "RunCheck":
        return self.of(self.subject, case) if case.is_new.any() else self

    @property
    def knows_the_fault(self) -> bool:
        return True

    def judge(self, cells: Cells) -> CellScores:
        neg_log_p = np.zeros(len(cells))
        is_in = np.isin(cells.positions, list(self.lines)) & np.isfinite(cells.values(self.target))
        neg_log_p[is_in] = [self.lines[row].neg_log_p for row in cells.positions[is_in].tolist()]
        return CellScores(neg_log_p)

    def repair(self, cells: Cells) -> dict[int, np.ndarray]:
        return {self.target: np.full(len(cells), np.inf)}

    def describe(self, cells: Cells, i: int, describer: Describer) -> Finding:
        j, row = self.target, int(cells.positions[i])
        if row not in self.lines:
            return describer.in_group(cells, i, j, ())
        (_, shift, first, last, count), cell = self.lines[row], describer.cell(j, row)
        conditions = describer.finder.same_as(row, describer.case.rows.context_positions)
        which = " with {context}" if conditions else ""
        run = f"a run of {{count}} rows{which} from {{first}} to {{last}}"
        how, topic = (
            f"stuck at that value for {run}",
            Topic(j, "stuck", "{name} is stuck at one value"),
        )
        if shift:
            shift, side = float(f"{shift:.2g}"), cell.side(shift > 0)
            how = f"about {{shift}} too {side} for the rows around {run}, which are all off alike"
            topic = Topic(j, f"{side} for its time", f"{{name}} is {side} for {{against}}")
        parts: dict[str, Part] = {
            "first": describer.cell(-1, first),
            "last": describer.cell(-1, last),
        }
        parts |= {"moment": Condition(describer.cell(-1, row)), "shift": cell.span(abs(shift))}
        return Finding(
            kind="time",
            row=row,
            cell=cell,
            columns=(j,),
            topics=(topic,),
            words=f"{{name}} is {{value}} at {{moment}}; it is {how}.",
            parts=parts | {"count": count, "context": conditions},
            conditions=conditions,
            expected=cell.value - shift if shift else math.nan,
            alike=count - 1,
        )


def _stuck(decomposition: Decomposition, mode: float) -> Iterator[_Run]:
    """Against how often its series repeats a value, and how long the column's other runs are."""
    rows = np.flatnonzero(~np.isnan(decomposition.values))
    values, contexts = decomposition.values[rows], decomposition.line.contexts[rows]
    repeats = np.append(
        False, (np.diff(values) == 0) & (np.diff(decomposition.line.series[rows]) == 0)
    )
    starts = np.flatnonzero(~repeats)
    lengths, own = np.diff(starts, append=len(rows)), contexts[starts]
    sizes, repeated = np.bincount(contexts)[own], np.bincount(contexts, repeats)[own]
    oddness = (lengths - 1) * -np.log((repeated - lengths + 2) / (sizes - lengths + 2))
    # A reading may well stay at 0, or at the end of its scale.
    may_stay = np.isin(values[starts], [mode, 0, values.min(), values.max()])
    is_long = (
        (oddness > 2 * NOTABLE) & (lengths > _SHORTEST) & (lengths <= MAX_CONTAMINATION * sizes)
    )
    others = np.sort(lengths[~may_stay])[::-1]
    rank = min(max(_SHORTEST, int(COMMON * len(others))), len(others) - 1)
    for slot in np.flatnonzero(is_long & ~may_stay).tolist():
        beyond = _FALL_OFF * math.log(lengths[slot] / others[rank])
        neg_log_p = min(oddness[slot], math.log(len(others) / (rank + 1)) + beyond)
        run = rows[starts[slot] : starts[slot] + lengths[slot]]
        # The rows of one moment have no order: those of a group booking are not stuck.
        if np.count_nonzero(np.diff(decomposition.line.times[run])) >= _SHORTEST:
            yield _Run(run, max(0, neg_log_p - math.log(len(run))), 0.0)


def _shifted(decomposition: Decomposition, stuck: Sequence[_Run]) -> Iterator[_Run]:
    """A jump away from the level, and then one back to it."""
    is_free = ~np.isnan(decomposition.rest)
    for run in stuck:
        is_free[run.rows] = False
    rows = np.flatnonzero(is_free)
    rest, series, taken = decomposition.rest[rows], decomposition.line.series[rows], -1
    jumps = list(_jumps(decomposition, rows))
    for slot, first in enumerate(jumps):
        longest = MAX_CONTAMINATION * np.sum(series == series[first.at])
        for second in jumps[slot + 1 : slot + 1 + _SHORTEST]:
            fits = series[first.at] == series[second.at] and second.at - first.at <= longest
            # Between two stretches of zeros, it is those that are off.
            fits &= bool(decomposition.values[rows[[first.at - 1, second.at]]].any())
            if first.at > taken and fits and (shift := _shift(rest, first, second)):
                # Rough spells bring jumps in pairs, so the second counts for only a part.
                weaker, stronger = sorted((first.neg_log_p, second.neg_log_p))
                inside, taken = rows[first.at : second.at], second.at
                yield _Run(inside, weaker + stronger / 2 - math.log(len(inside)), shift)


def _jumps(decomposition: Decomposition, rows: np.ndarray) -> Iterator[_Jump]:
    """Where the mean of the next few rows differs most from that of the last few."""
    width, rest, series = (
        min(decomposition.window, _AROUND),
        decomposition.rest[rows],
        decomposition.line.series[rows],
    )
    running, at = np.append(0, np.cumsum(rest)), np.arange(width, len(rows) - width + 1)
    jumps = (running[at + width] - 2 * running[at] + running[at - width]) / width
    units = np.maximum(
        decomposition.usual_spreads[rows[at]], decomposition.usual_spreads[rows[at - 1]]
    )
    units += decomposition.scale.rounding(rest[at] + decomposition.season[rows[at]])
    sizes = np.where(series[at - width] == series[at + width - 1], jumps / units, 0)
    sizes /= robust_spread(sizes) or 1.0
    peaks = np.flatnonzero(np.abs(sizes) > _JUMP)
    near = (peaks[:, None] + np.arange(1 - width, width)).clip(0, len(sizes) - 1)
    is_peak = np.abs(jumps[peaks]) >= np.abs(jumps[near]).max(axis=1)
    peaks, near = peaks[is_peak], near[is_peak]
    if len(peaks) > 1:
        # The flanks of a peak are the same jump again, and must not thicken the tail.
        surprises = fit_tails(np.delete(sizes, near[near != peaks[:, None]])).neg_log_p(
            sizes[peaks]
        )
        yield from map(_Jump, at[peaks].tolist(), jumps[peaks].tolist(), surprises.tolist())


def _shift(rest: np.ndarray, first: _Jump, second: _Jump) -> float:
    """By how much the rows between two jumps are off. 0 unless nearly all are off alike."""
    shift, inside = (first.size - second.size) / 2, rest[first.at : second.at]
    if len(inside) < _SHORTEST or abs(first.size + second.size) >= abs(shift) / 2:
        return 0.0
    # Between two spikes, the rows are not off. So each end is the middle of several.
    ends = np.median(rest[: first.at][-_AROUND:]), np.median(rest[second.at :][:_AROUND])
    off = (inside - np.linspace(*ends, len(inside))) / shift
    return shift if np.mean(np.abs(off - 1) < _SLACK) >= _NEARLY_ALL else 0.0
