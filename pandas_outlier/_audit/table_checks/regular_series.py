"""Detect missing and repeated timestamps in a regular series.

Regular time off, such as weekends, and changes of the clock for daylight saving are not reported.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._audit.table_checks.daylight_saving import at_clock_change
from pandas_outlier._audit.table_checks.finding import (
    EVIDENCE_ODDS,
    FAULTY_PERIODS,
    MARGIN,
    TableFinding,
    show_some,
)
from pandas_outlier._display.values import quote_value, show_column, show_count
from pandas_outlier._engine.case import Case
from pandas_outlier._engine.fitting.calendar import wall_seconds
from pandas_outlier._table.column import Column, combined_codes
from pandas_outlier._table.field import DAY, HOUR, WEEKDAYS, Field

# With fewer steps than this, even spacing may be a coincidence.
_LEAST_STEPS = 12
# A series that lacks or repeats more than this share of its timestamps is not regular.
_IRREGULAR = 0.15
# A timestamp may be off the grid by this share of a step.
_JITTER = 0.1
# At most this share of the timestamps may be further off, as entry errors.
_OFF_GRID = 0.02
# Even with time off, one step in this many has a row. This also bounds the size of the grid.
_SPARSEST = 20
# Steps at least this long are counted in calendar months.
_SHORTEST_MONTH = 27 * DAY
# This is enough to show any timestamp, since trailing zeros are dropped.
_DECIMALS = 6

_Kind = Literal["gap", "repeat"]


class _Grid(NamedTuple):
    """The expected timestamps of every series, with one entry for each step of each series."""

    rows: np.ndarray  # The position of some row of the step's series.
    steps: np.ndarray  # The step's number, which all series count from the same start.
    counts: np.ndarray  # The number of rows at the step.
    times: Column  # The step's timestamp.
    step: float  # The spacing of the grid, in seconds for dates.


def irregular_times(case: Case) -> Iterator[TableFinding]:
    """Yield a finding for the missing timestamps, and one for the repeated ones.

    Nothing is reported unless the rows lie on a regular grid and nearly fill it. Against a
    baseline, only the new rows are reported, and only if they have clearly more faults than nearly
    all equally long periods of the history. The evidence is nominal, and is higher the rarer the
    faults are.
    """
    time = case.rows.time
    if time is None or (grid := _grid(case, time)) is None:
        return
    absent = (grid.counts == 0) & _is_due(case, grid)
    repeated = (grid.counts - 1).clip(0)
    if max(absent.sum(), repeated.sum()) > _IRREGULAR * grid.counts.sum():
        return
    if time.kind == "date" and grid.step < (1 - _JITTER) * DAY:
        faults = np.flatnonzero(absent | (repeated > 0))
        excused = faults[at_clock_change(grid.times.take(faults), grid.rows[faults], grid.step)]
        absent[excused], repeated[excused] = False, 0
    is_asked = case.is_new if case.is_new.any() else case.reference
    is_own = is_asked[grid.rows]
    if not is_own.any():
        return
    periods = grid.steps[~is_own] // (np.ptp(grid.steps[is_own]) + 1)
    found: dict[_Kind, np.ndarray] = {"gap": absent, "repeat": repeated}
    for kind, counts in found.items():
        usual = np.quantile(
            np.bincount(periods, counts[~is_own], 1), 1 - FAULTY_PERIODS, method="lower"
        )
        if counts[is_own].sum() > MARGIN * usual:
            slots = np.flatnonzero(is_own).repeat(counts[is_own])
            yield _finding(
                case, kind, grid.rows[slots], grid.times.take(slots), int(is_asked.sum())
            )


def _grid(case: Case, time: Column) -> _Grid | None:
    """Return the regular grid on which the rows lie, or None if there is none.

    Each context is a series, and a baseline's new rows form series of their own. The step is the
    median distance between consecutive timestamps. A series runs from its first row to its last,
    but a new one is also expected for as long as most of the other new series run.
    """
    rows = np.flatnonzero(~time.missing)
    series = combined_codes([case.is_new[rows], *(c.values[rows] for c in case.rows.context)])
    order = np.lexsort((time.values[rows], series))
    rows, series = rows[order], series[order]
    is_step = (np.diff(series) == 0) & (np.diff(time.values[rows]) > 0)
    if is_step.sum() < _LEAST_STEPS:
        return None
    ticks, times_at = _ticks(time.take(rows), is_step)
    step = np.quantile(np.diff(ticks)[is_step], 1 / 2, method="lower")
    places = (ticks - ticks.min()) / step
    steps = pd.Series(places.round()).groupby(series)
    first, last, some = (
        steps.min().to_numpy(copy=True),
        steps.max().to_numpy(copy=True),
        rows[series.searchsorted(np.unique(series))],
    )
    if (is_new := case.is_new[some]).any():
        # A new series is due while most of the others run.
        first[is_new] = first[is_new].clip(max=np.quantile(first[is_new], 1 / 2, method="lower"))
        last[is_new] = last[is_new].clip(np.quantile(last[is_new], 1 / 2, method="higher"))
    is_off = ~(np.abs(places - places.round()) < _JITTER)
    if is_off.mean() > _OFF_GRID or not (last - first).sum() < _SPARSEST * len(rows):
        return None
    # Lay the series end to end. Adding its `shifts` to a row's step gives its entry in the grid.
    sizes = (last - first + 1).astype(int)
    shifts = np.cumsum(sizes) - sizes - first
    counts = np.bincount((places.round() + shifts[series]).astype(int), minlength=sizes.sum())
    at = np.arange(len(counts)) - shifts.repeat(sizes)
    seconds = np.ptp(times_at(ticks.min() + np.array([0, step])).values)
    due = times_at(ticks.min() + at * step)
    return _Grid(some.repeat(sizes), at.astype(int), counts, due, float(seconds))


def _ticks(time: Column, is_step: np.ndarray) -> tuple[np.ndarray, Callable[[np.ndarray], Column]]:
    """Return the times on a scale where the steps are even, and a function that converts back.

    Days and months are counted on the local calendar, and shorter steps in elapsed time.
    """
    step = np.median(np.diff(time.values)[is_step])
    if time.kind != "date" or step < (1 - _JITTER) * DAY:
        return time.values, partial(Column, time.field)
    seconds = wall_seconds(time)
    if np.ptp((seconds + HOUR) % DAY) <= HOUR < np.ptp(seconds % DAY):
        # Midnight in London is 23:00 UTC of the day before in summer, and 00:00 UTC in winter.
        seconds = seconds + HOUR
    unit = "M8[D]" if step < _SHORTEST_MONTH else "M8[M]"
    wall = seconds.astype("M8[s]")
    into = np.median((wall - wall.astype(unit)).astype(int))
    # The last day of a month is counted back from the next.
    ahead, into = (1, into % DAY - DAY) if into >= _SHORTEST_MONTH else (0, into)

    def times_at(ticks: np.ndarray) -> Column:
        seconds = (ticks + ahead).astype(int).astype(unit).astype("M8[s]").astype(int)
        return Column(Field(time.label, "date"), seconds + into)

    return wall.astype(unit).astype(int), times_at


def _is_due(case: Case, grid: _Grid) -> np.ndarray:
    """Return a mask of the grid's steps at which a row is expected.

    An hour of the week is time off if it is mostly empty, either in the whole table or in that
    series.
    """
    hours = np.zeros(len(grid.rows))
    if grid.times.kind == "date" and np.diff(grid.times.values[:2]).max() <= DAY:
        hours = wall_seconds(grid.times) % (WEEKDAYS * DAY) // HOUR
    votes = pd.Series(np.where(grid.counts, 1, -1))
    own = [hours, *(column.values[grid.rows] for column in case.rows.context)]
    return (
        (votes.groupby(hours).transform("sum") > 0) & (votes.groupby(own).transform("sum") >= 0)
    ).to_numpy()


def _finding(case: Case, kind: _Kind, rows: np.ndarray, times: Column, total: int) -> TableFinding:
    """Return the finding that lists these missing or repeated `times`.

    `rows` holds a row of each one's series, and `total` is the number of rows that were examined.
    """

    def values(column: Column) -> str:
        show = partial(quote_value, column.field, decimals=_DECIMALS)
        return show_some(np.unique(column.values).tolist(), show)

    verb = "lacks" if kind == "gap" else "repeats"
    text = (
        f"{show_column(times.label)} is evenly spaced in the {total:,} rows, "
        f"but {verb} {show_count(len(rows), 'time point')}: {values(times)}"
    )
    for context in case.rows.context[:1]:
        text += f", for {show_column(context.label)} = {values(context.take(rows))}"
    neg_log_p = math.log(EVIDENCE_ODDS) + math.log1p(total / len(rows))
    columns = (len(case.rows.columns) - 1,)
    return TableFinding(kind, columns, neg_log_p, f"{text}.", key="moments", figure=len(rows))
