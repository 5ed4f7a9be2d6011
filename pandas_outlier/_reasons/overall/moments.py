"""Absent and repeated moments in a regular series. Weekends off and clock changes are neither."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.facts.comparison import Cell, Part
from pandas_outlier._reasons.fitting.calendar import wall_seconds
from pandas_outlier._reasons.overall.finding import RARELY, Overall
from pandas_outlier._table.column import Column, context_codes
from pandas_outlier._table.field import DAY

# A series is regular if it has this share of its moments, and has them once.
_REGULAR, _LEAST_MOMENTS = 0.85, 12
_LISTED = 3
_HOUR, _WEEK = 3_600, 7 * DAY


class _Grid(NamedTuple):
    """Numbers each moment that a regular series should have."""

    slots: np.ndarray  # Of the rows.
    values: Callable[[np.ndarray], np.ndarray]  # The column's value at some slots.
    phases: Callable[[np.ndarray], np.ndarray]  # Their place in the week.


def moments(case: Case) -> Iterator[Overall]:
    """In a baseline's case, only among the new rows. The history shows what is regular."""
    time = case.rows.time
    if time is None or len(rows := np.flatnonzero(~time.missing)) < _LEAST_MOMENTS:
        return
    contexts = context_codes(case.rows.context)
    series = (
        2 * (np.zeros(len(rows), dtype=int) if contexts is None else contexts[rows])
        + case.is_new[rows]
    )
    rows, series = rows[order := np.lexsort((time.values[rows], series))], series[order]
    is_step = np.diff(series) == 0
    if (grid := _grid(time.take(rows), is_step)) is None:
        return
    steps = np.diff(grid.slots) * is_step
    repeated, holes = np.flatnonzero(is_step & (steps == 0)), np.flatnonzero(steps > 1)
    if len(repeated) > (1 - _REGULAR) * len(rows) or steps.sum() > 20 * len(rows):
        return
    before = np.repeat(holes, steps[holes] - 1)
    absent = grid.slots[before] + 1 + np.arange(len(before)) - np.searchsorted(before, before)
    # A place in the week that is empty more often than not is time off.
    has, lacks = (np.bincount(grid.phases(own), minlength=7 * 24) for own in (grid.slots, absent))
    is_due = (has > lacks)[grid.phases(absent)] & ~_is_clock_change(time, grid.values(absent))
    if is_due.sum() > (1 - _REGULAR) * len(rows):
        return
    at_ends = _absent_at_the_ends(grid, series)
    before, absent = np.hstack([(before[is_due], absent[is_due]), at_ends])
    repeated = repeated[~_is_clock_change(time, time.values[rows[repeated]])]
    is_asked = case.is_new if case.is_new.any() else case.reference
    for kind, what, near, values in (
        ("gap", "lacks", rows[before], grid.values(absent)),
        ("repeat", "repeats", rows[repeated], time.values[rows[repeated]]),
    ):
        if is_asked[near].any():
            yield _worded(
                case, kind, what, near[is_asked[near]], values[is_asked[near]], int(is_asked.sum())
            )


def _absent_at_the_ends(grid: _Grid, series: np.ndarray) -> np.ndarray:
    """(2, moments): a row of a new series, and a slot that it lacks while most others run.

    Only a place in the week that its context has in the history is due.
    """
    firsts = np.flatnonzero(np.diff(series, prepend=-1))
    lasts, is_new = np.append(firsts[1:], len(series)) - 1, series[firsts] % 2 == 1
    found = [np.empty((2, 0), dtype=int)]
    if not is_new.any():
        return found[0]
    start = np.quantile(grid.slots[firsts[is_new]], 0.5, method="lower")
    end = np.quantile(grid.slots[lasts[is_new]], 0.5, method="higher")
    if end - start > 20 * len(series):
        return found[0]
    phases = grid.phases(grid.slots)
    for first, last in zip(firsts[is_new].tolist(), lasts[is_new].tolist(), strict=True):
        slots = np.r_[
            start : min(end + 1, grid.slots[first]), max(start, grid.slots[last] + 1) : end + 1
        ]
        if len(slots):
            history = slice(*np.searchsorted(series, [series[first] - 1, series[first]]))
            slots = slots[np.isin(grid.phases(slots), phases[history])]
            found.append(np.stack([np.full(len(slots), first), slots]))
    return np.hstack(found)


def _grid(time: Column, is_step: np.ndarray) -> _Grid | None:
    values, is_date = time.values, time.kind == "date"
    steps = np.diff(values)[is_step]
    if len(steps := steps[steps > 0]) < _LEAST_MOMENTS:
        return None
    step, origin, back = float(np.quantile(steps, 0.4, method="nearest")), values[0], np.zeros(1)
    if is_date and step >= 0.9 * DAY:
        # Days and months go by the local calendar, whatever the clocks do.
        wall = wall_seconds(time)
        if step >= 27 * DAY:
            months = wall.astype("M8[s]").astype("M8[M]").astype(np.int64)
            each, into = (
                round(step / 30.4 / DAY),
                wall - months.astype("M8[M]").astype("M8[s]").astype(np.int64),
            )
            at_end = int(np.median(into) >= 27 * DAY)
            shift = values[0] - wall[0] + (-DAY + into[0] % DAY if at_end else np.median(into))
            return _Grid(
                (months - months[0]) // each,
                lambda s: (
                    (s * each + months[0] + at_end).astype("M8[M]").astype("M8[s]").astype(np.int64)
                    + shift
                ),
                np.zeros_like,
            )
        step, values, back = round(step / DAY) * DAY, wall // DAY * DAY, values - wall // DAY * DAY
        origin = values[0]
    places = (values - origin) / step
    if np.mean(np.abs(places - places.round()) < 0.1) < 0.98 or np.abs(places).max() > 1e15:
        return None
    slots = places.round().astype(np.int64)
    order = np.argsort(slots, kind="stable")

    def values_at(at: np.ndarray) -> np.ndarray:
        nearest = order[np.searchsorted(slots[order], at).clip(max=len(slots) - 1)]
        return origin + at * step + np.broadcast_to(back, slots.shape)[nearest]

    def phases(at: np.ndarray) -> np.ndarray:
        if not is_date or step > DAY or not len(at):
            return np.zeros_like(at)
        hours = wall_seconds(Column(time.field, values_at(at))) % _WEEK // _HOUR
        return hours if step < DAY else hours // 24

    return _Grid(slots, values_at, phases)


def _is_clock_change(time: Column, values: np.ndarray) -> np.ndarray:
    """Without a zone: the small hours of a Sunday on which some country changes its clocks."""
    if (
        time.kind != "date"
        or time.field.zone is not None
        or not np.ptp(time.values[~time.missing] % DAY)
    ):
        return np.zeros(len(values), dtype=bool)
    dates = pd.DatetimeIndex(wall_seconds(Column(time.field, values)).astype("M8[s]"))
    week = np.where(dates.days_in_month - dates.day < 7, 9, (dates.day - 1) // 7 + 1)
    is_changing = np.isin(10 * dates.month + week, [32, 39, 41, 99, 101, 109, 111])
    return is_changing & (dates.day_of_week == 6) & (dates.hour >= 1) & (dates.hour <= 3)


def _worded(
    case: Case, kind: str, what: str, rows: np.ndarray, values: np.ndarray, total: int
) -> Overall:
    time, context = case.rows.columns[-1], case.rows.context
    distinct, decimals = np.unique(values), 6 * bool((values % 1).any())
    parts: dict[str, Part] = {
        "name": time.field,
        "count": len(values),
        "total": total,
        "some": tuple(Cell(time.field, value, decimals) for value in distinct[:_LISTED].tolist()),
    }
    words = f"{{name}} is regular in {{total}} rows, but {what} {{count}} moment"
    words += "s" * (len(values) > 1)
    words += ", such as {some}" if len(distinct) > _LISTED else ": {some}"
    if context:
        own = np.unique(context[0].values[rows])
        parts |= {"context": context[0].field, "more": len(own) - _LISTED}
        parts["which"] = tuple(Cell(context[0].field, float(value), 6) for value in own[:_LISTED])
        words += ", for {context} = {which}" + " ({more} more)" * (len(own) > _LISTED)
    surprise = math.log(RARELY) + math.log1p(total / len(values))
    columns = (len(case.rows.columns) - 1,)
    return Overall(kind, columns, surprise, f"{words}.", parts, key="moments", figure=len(values))  # type: ignore[arg-type]
