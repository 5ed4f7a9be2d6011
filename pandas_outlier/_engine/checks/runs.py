"""Find runs of rows in time that are stuck at one value, or are all off by the same amount."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pandas_outlier._engine.case import TIME, Case
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.checks.time import decompositions
from pandas_outlier._engine.coding import COMMON, MAX_CONTAMINATION
from pandas_outlier._engine.findings.comparison import Condition, TemplateValue
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding, Topic
from pandas_outlier._engine.fitting.decomposition import Decomposition, SeriesSpec
from pandas_outlier._engine.group_statistics import robust_spread
from pandas_outlier._engine.protocol import NOTABLE, CellScores, Check, Training
from pandas_outlier._engine.tail_model import fit_tail_model

# A shifted run needs this many rows, and a stuck one this many repeats. Fewer are single spikes.
_SHORTEST = 3
# Beyond their 99th percentile, the lengths of ordinary runs get a Pareto tail of this index.
_PARETO_INDEX = 4
# A jump must be this many robust standard deviations, which normal noise hardly ever reaches.
_JUMP = 4.5
# A jump compares up to this many rows on each side: a week of daily data.
_JUMP_WINDOW = 7
# This share of a shifted run must be off by its shift, which leaves room for a single spike.
_NEARLY_ALL = 0.9
# A row counts as off by the shift if it is within this share of it, to allow for noise.
_SLACK = 0.6


class _Run(NamedTuple):
    """A run of consecutive rows, and the score that each of them gets."""

    rows: np.ndarray  # In the timeline.
    neg_log_p: float
    shift: float  # On the decomposition's scale. It is 0 for a stuck run.


class _RowInRun(NamedTuple):
    """What a finding needs to know of one row in a run."""

    neg_log_p: float
    shift: float  # In the column's own values.
    first: int  # The ends of its run in the case, and how many rows that has.
    last: int
    length: int


class _Jump(NamedTuple):
    """A change of level, just before the row at position `at`."""

    at: int
    size: float
    neg_log_p: float


@dataclass(frozen=True, eq=False, kw_only=True)
class RunCheck(Check):
    """Give each row of a run that run's score. The check holds the runs of one case."""

    name = "run"
    description = "Is the number in a run of rows that are stuck or shifted in time?"
    spec: SeriesSpec
    members: dict[int, _RowInRun]  # For each row that is in a run.

    @classmethod
    def fit(cls, training: Training, targets: list[int]) -> Iterator[Check]:
        for spec, _ in decompositions(training, targets):
            yield cls.of(spec, training.case)

    @classmethod
    def of(cls, spec: SeriesSpec, case: Case) -> "RunCheck":
        """Return the check with the stuck and the shifted runs of the case."""
        decomposition = spec.decomposition(case)
        assert decomposition is not None
        runs = list(_stuck(decomposition, spec.coding.mode))
        # A column that is mostly at one value holds single events, and has no level to shift.
        if np.mean(decomposition.values == spec.coding.mode) < 1 / 2:
            runs += list(_shifted(decomposition, runs))
        members = {}
        for run in reversed(runs):
            rows, values = decomposition.timeline.rows[run.rows], decomposition.values[run.rows]
            shifts = values - decomposition.scale.inverse(decomposition.scale(values) - run.shift)
            for row, shift in zip(rows.tolist(), shifts.tolist(), strict=True):
                members[row] = _RowInRun(
                    run.neg_log_p, run.shift and shift, rows[0], rows[-1], len(rows)
                )
        return cls(target=spec.target, given=(TIME,), spec=spec, members=members)

    def for_case(self, case: Case) -> "RunCheck":
        return self.of(self.spec, case) if case.is_new.any() else self

    @property
    def names_cause(self) -> bool:
        return True

    def judge(self, cells: Cells) -> CellScores:
        """Return the score of each row's run, and 0 outside runs or where the cell is masked."""
        neg_log_p = np.zeros(len(cells))
        is_in = np.isin(cells.positions, list(self.members)) & np.isfinite(
            cells.values(self.target)
        )
        neg_log_p[is_in] = [self.members[row].neg_log_p for row in cells.positions[is_in].tolist()]
        return CellScores(neg_log_p)

    def describe(self, cells: Cells, i: int, describer: Describer) -> Finding:
        """Return a finding that gives the run's length, its ends and any shift."""
        j = self.target
        row = int(cells.positions[i])
        if row not in self.members:
            return super().describe(cells, i, describer)
        _, shift, first, last, count = self.members[row]
        cell = describer.cell(j, row)
        conditions = describer.same_context(row)
        which = " with {context}" if conditions else ""
        run = f"a run of {{count}} rows{which} from {{first}} to {{last}}"
        how = f"stuck at that value for {run}"
        topic = Topic(j, "stuck", "{name} is stuck at one value")
        if shift:
            shift, side = float(f"{shift:.2g}"), cell.side(shift > 0)
            how = f"about {{shift}} too {side} for the rows around {run}, which are all off alike"
            topic = Topic(j, f"{side} for its time", f"{{name}} is {side} for {{against}}")
        parts: dict[str, TemplateValue] = {
            "first": describer.time(first),
            "last": describer.time(last),
        }
        parts |= {"moment": Condition(describer.time(row)), "shift": cell.span(abs(shift))}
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
    """Yield the runs of one repeated value that are too long for chance.

    A run's score is the smaller of two. One is from a Markov chain, `(length - 1) * -log(q)`, where
    q is how often the rest of its context repeats a value, with Laplace smoothing. The other ranks
    it among the column's other runs, with a Pareto tail. The log of the length is taken off, since
    one run flags that many rows.

    A run does not count if it is at the column's `mode`, at 0 or at either end of the range, if it
    takes over 30% of its context, or if it spans too few distinct moments.
    """
    rows = np.flatnonzero(~np.isnan(decomposition.values))
    values, contexts = decomposition.values[rows], decomposition.timeline.contexts[rows]
    repeats = np.append(
        False, (np.diff(values) == 0) & (np.diff(decomposition.timeline.series[rows]) == 0)
    )
    starts = np.flatnonzero(~repeats)
    lengths = np.diff(starts, append=len(rows))
    own = contexts[starts]
    sizes = np.bincount(contexts)[own]
    repeated = np.bincount(contexts, repeats)[own]
    by_markov = (lengths - 1) * -np.log((repeated - lengths + 2) / (sizes - lengths + 2))
    # A reading may well stay at 0, or at the end of its scale.
    may_stay = np.isin(values[starts], [mode, 0, values.min(), values.max()])
    is_long = (
        (by_markov > 2 * NOTABLE) & (lengths > _SHORTEST) & (lengths <= MAX_CONTAMINATION * sizes)
    )
    others = np.sort(lengths[~may_stay])[::-1]
    rank = min(max(_SHORTEST, int(COMMON * len(others))), len(others) - 1)
    for slot in np.flatnonzero(is_long & ~may_stay).tolist():
        beyond = _PARETO_INDEX * math.log(lengths[slot] / others[rank])
        neg_log_p = min(by_markov[slot], math.log(len(others) / (rank + 1)) + beyond)
        run = rows[starts[slot] : starts[slot] + lengths[slot]]
        # The rows of one moment have no order: those of a group booking are not stuck.
        if np.count_nonzero(np.diff(decomposition.timeline.times[run])) >= _SHORTEST:
            yield _Run(run, max(0, neg_log_p - math.log(len(run))), 0.0)


def _shifted(decomposition: Decomposition, stuck: Sequence[_Run]) -> Iterator[_Run]:
    """Yield the runs that start with a jump away from the level and end with a jump back.

    This is known as an epidemic change point. Rows in `stuck` runs are left out. Each jump is tried
    with the next few of its series, and runs may neither overlap nor take over 30% of the series.
    A run scores the weaker jump's `-log p` plus half the stronger's, less the log of its length.
    """
    is_free = ~np.isnan(decomposition.deseasonalized)
    for run in stuck:
        is_free[run.rows] = False
    rows = np.flatnonzero(is_free)
    deseasonalized = decomposition.deseasonalized[rows]
    series = decomposition.timeline.series[rows]
    taken = -1
    jumps = list(_jumps(decomposition, rows))
    for slot, first in enumerate(jumps):
        longest = MAX_CONTAMINATION * np.sum(series == series[first.at])
        for second in jumps[slot + 1 : slot + 1 + _SHORTEST]:
            fits = series[first.at] == series[second.at] and second.at - first.at <= longest
            # If there are zeros on both sides, it is the zeros that are off.
            fits &= bool(decomposition.values[rows[[first.at - 1, second.at]]].any())
            if first.at > taken and fits and (shift := _shift(deseasonalized, first, second)):
                # Volatile periods bring jumps in pairs, so the two are not independent.
                weaker, stronger = sorted((first.neg_log_p, second.neg_log_p))
                inside, taken = rows[first.at : second.at], second.at
                yield _Run(inside, weaker + stronger / 2 - math.log(len(inside)), shift)


def _jumps(decomposition: Decomposition, rows: np.ndarray) -> Iterator[_Jump]:
    """Yield the change points of the seasonally adjusted series, by a moving sum (MOSUM) statistic.

    The statistic is the mean of the next few rows less that of the last few, robustly standardized.
    Its local peaks are scored by tails fitted to the statistic itself, and not by normal theory. A
    lone jump cannot bound a run, and is not yielded.
    """
    width = min(decomposition.window, _JUMP_WINDOW)
    deseasonalized = decomposition.deseasonalized[rows]
    series = decomposition.timeline.series[rows]
    running = np.append(0, np.cumsum(deseasonalized))
    at = np.arange(width, len(rows) - width + 1)
    jumps = (running[at + width] - 2 * running[at] + running[at - width]) / width
    units = np.maximum(
        decomposition.usual_spreads[rows[at]], decomposition.usual_spreads[rows[at - 1]]
    )
    units += decomposition.scale.rounding(deseasonalized[at] + decomposition.season[rows[at]])
    sizes = np.where(series[at - width] == series[at + width - 1], jumps / units, 0)
    sizes /= robust_spread(sizes) or 1.0
    peaks = np.flatnonzero(np.abs(sizes) > _JUMP)
    near = (peaks[:, None] + np.arange(1 - width, width)).clip(0, len(sizes) - 1)
    is_peak = np.abs(jumps[peaks]) >= np.abs(jumps[near]).max(axis=1)
    peaks, near = peaks[is_peak], near[is_peak]
    if len(peaks) > 1:
        # The flanks of a peak are the same jump again, and must not thicken the tail.
        scores = fit_tail_model(np.delete(sizes, near[near != peaks[:, None]])).neg_log_p(
            sizes[peaks]
        )
        yield from map(_Jump, at[peaks].tolist(), jumps[peaks].tolist(), scores.tolist())


def _shift(deseasonalized: np.ndarray, first: _Jump, second: _Jump) -> float:
    """Return how far the rows between two jumps are off, or 0 unless nearly all are off alike.

    The jumps must nearly cancel. The rows are measured from a line that joins the levels outside.
    """
    shift = (first.size - second.size) / 2
    inside = deseasonalized[first.at : second.at]
    if len(inside) < _SHORTEST or abs(first.size + second.size) >= abs(shift) / 2:
        return 0.0
    # Medians keep two spikes from making the rows between them look shifted.
    ends = (
        np.median(deseasonalized[: first.at][-_JUMP_WINDOW:]),
        np.median(deseasonalized[second.at :][:_JUMP_WINDOW]),
    )
    off = (inside - np.linspace(*ends, len(inside))) / shift
    return shift if np.mean(np.abs(off - 1) < _SLACK) >= _NEARLY_ALL else 0.0
