"""Lay a column along an axis, in the user's own units and level names."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates, ticker

from pandas_outlier._common.statistics import present
from pandas_outlier._display.canvas import GRAY, LITERAL, name
from pandas_outlier._display.values import as_pandas
from pandas_outlier._table.column import Column

# The names of more levels than this would overlap on an axis.
MOST_LEVELS = 10
# Beyond this, the width of an axis overflows.
_FARTHEST = 1e300
# If the largest size is this many times the upper quartile, a linear axis shows the rest as a dot.
_LONG_TAIL = 25
# A duration is shown in the largest of these units of which it has at least three.
_UNITS = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
# Ticks on a log scale abbreviate thousands, millions, billions and trillions.
_SUFFIXES = {"k": 1e3, "M": 1e6, "B": 1e9, "T": 1e12}


def jitter(rows: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).uniform(-0.25, 0.25, rows)


def _short_number(value: float) -> str:
    """Return a tick of a log scale as "100k" or "10M", since longer labels would overprint."""
    for suffix, size in _SUFFIXES.items():
        if size <= abs(value) < 1_000 * size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"


class Ruler:
    """Set up one axis for a column, and hold the position of each row along it in `positions`.

    `levels` has the codes of the categories that have a tick of their own, from position 0 on.
    `missing_at` is the position of the line that sets missing values apart, or None without any.
    """

    def __init__(self, axis: Any, column: Column, is_marked: np.ndarray, label: Any = None) -> None:
        """Set the ticks and the label. Levels of the rows in `is_marked` get a tick first."""
        self._axis, self._field, self._unit = axis, column.field, 1.0
        self._label = name(column.label if label is None else label, 44, 2)
        self.levels = np.empty(0, dtype=int)
        self.missing_at: float | None = None
        if column.is_category:
            self.positions = self._lay_levels(column, is_marked)
        else:
            self.positions = self._lay_values(
                np.where(np.isinf(column.values), np.nan, column.values)
            )
        axis.set_label_text(self._label, **LITERAL)

    def at(self, values: np.ndarray) -> np.ndarray:
        """Return the positions of stored numbers, dates or durations on the axis."""
        field, values = self._field, values.clip(-_FARTHEST, _FARTHEST) * 1.0
        if field.kind == "date":
            moments = pd.DatetimeIndex(as_pandas(field, values)).tz_localize(None)
            return dates.date2num(moments.to_numpy())
        return (values + float(field.offset)) / self._unit

    def _lay_levels(self, column: Column, is_marked: np.ndarray) -> np.ndarray:
        """Name the levels on the axis, and return the rows' jittered positions.

        The levels of marked rows come first in getting a tick, then the commonest. The others share
        one.
        """
        levels, codes = np.unique(column.values, return_inverse=True)
        rows, marked = np.bincount(codes), np.bincount(codes, is_marked)
        claims = rows / rows.sum() + marked / max(marked.sum(), 1) + (marked > 0)
        shown = np.sort(np.argsort(-claims, kind="stable")[:MOST_LEVELS])
        slots = np.full(len(levels), len(shown))
        slots[shown], self.levels = np.arange(len(shown)), levels[shown]
        names = [name(column.field.level_name(level), 20) for level in self.levels]
        names += ["(other)"] * (len(levels) > len(shown))
        slanted = self._axis.axis_name == "x" and sum(map(len, names)) > 30
        slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
        self._axis.set_ticks(range(len(names)), names, **slant, **LITERAL)
        return slots[codes] + jitter(len(codes), ord(self._axis.axis_name))

    def _lay_values(self, values: np.ndarray) -> np.ndarray:
        """Choose ticks that suit numbers, dates, times or durations, and return the positions."""
        axis, field, known = self._axis, self._field, present(values)
        if field.kind == "date":
            locator = dates.AutoDateLocator(minticks=3, maxticks=6)
            axis.set_major_locator(locator)
            axis.set_major_formatter(
                dates.ConciseDateFormatter(locator, show_offset=axis.axis_name == "x")
            )
        elif field.is_clock:
            self._unit = _UNITS["hours"]
            axis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 3, 6]))
            axis.set_major_formatter(
                lambda hour, _: "{:02}:{:02}".format(*divmod(round(hour * 60) % 1_440, 60))
            )
        elif field.kind == "duration":
            longest = np.abs(known).max(initial=0)
            unit = next((unit for unit, size in _UNITS.items() if longest >= 3 * size), "seconds")
            self._label, self._unit = f"{self._label} ({unit})", _UNITS[unit]
        else:
            self._tick_numbers(known, len(known) == len(values))
        positions = self._with_missing(self.at(values))
        if field.kind == "date":
            # Beside a sentinel such as 9999-12-31, the usual margin would run off the calendar.
            first, last = dates.date2num(np.array(["0001-01-01", "9999-12-31T23"], dtype="M8[h]"))
            margin = 0.05 * np.ptp(positions) or 1
            limits = max(first, positions.min() - margin), min(last, positions.max() + margin)
            axis.axes.set(**{f"{axis.axis_name}lim": limits})
        return positions

    def _tick_numbers(self, known: np.ndarray, is_complete: bool) -> None:
        """Set round ticks, on a symmetric log scale if the tail is long and no value is missing."""
        axis, sizes = self._axis, np.abs(known[known != 0]).clip(max=_FARTHEST)
        bulk = float(np.quantile(sizes, 0.75)) if len(sizes) else 0.0
        if is_complete and not self._field.offset and 0 < _LONG_TAIL * bulk < sizes.max(initial=0):
            knee = 10 ** np.ceil(np.log10(bulk))
            getattr(axis.axes, f"set_{axis.axis_name}scale")("symlog", linthresh=knee, linscale=2)
            axis.get_major_locator().set_params(numticks=6)
            axis.set_major_formatter(lambda value, _: _short_number(value))
            self._label += f"\n(log scale beyond {knee:,.7g})"
            return
        is_whole = not (known % 1).any()
        axis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10], integer=is_whole))
        if not self._field.is_year and 1e4 <= sizes.max(initial=0) < 1e10:
            axis.set_major_formatter("{x:,.10g}")

    def _with_missing(self, positions: np.ndarray) -> np.ndarray:
        """Return the positions with the missing values placed below all others, behind a line."""
        missing, is_x = np.isnan(positions), self._axis.axis_name == "x"
        if missing.any():
            known = present(positions)
            low, width = (known.min(), np.ptp(known) or 1) if len(known) else (0.0, 1.0)
            positions[missing], self.missing_at = low - 0.15 * width, float(low - 0.075 * width)
            line = self._axis.axes.axvline if is_x else self._axis.axes.axhline
            line(self.missing_at, color=GRAY, linestyle=":")
            self._label += f"\n({'left of' if is_x else 'below'} the dotted line: missing)"
        return positions
