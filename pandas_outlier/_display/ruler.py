"""Lay a column along an axis, in the user's own units and level names."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates, ticker

from pandas_outlier._common.statistics import present
from pandas_outlier._display.canvas import GRAY, LITERAL, name
from pandas_outlier._display.values import as_pandas
from pandas_outlier._table.column import Column

MOST_LEVELS = 10
_FARTHEST = 1e300  # Beyond this, the width of an axis overflows.
# Where the farthest value is this many times the bulk's, a plain axis would show the bulk as a dot.
_STRETCHED = 25
_UNITS = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}


def jitter(rows: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).uniform(-0.25, 0.25, rows)


class Ruler:
    """Labels the axis, and holds the rows' `positions`. Marked rows have their levels named."""

    def __init__(self, axis: Any, column: Column, is_marked: np.ndarray, label: Any = None) -> None:
        self._axis, self._field, self._unit = axis, column.field, 1.0
        self._label = name(column.label if label is None else label, 44, 2)
        self.levels = np.empty(0, dtype=int)  # Those that have a slot of their own, from 0.
        self.missing_at: float | None = None
        if column.is_category:
            self.positions = self._lay_levels(column, is_marked)
        else:
            self.positions = self._lay_values(
                np.where(np.isinf(column.values), np.nan, column.values)
            )
        axis.set_label_text(self._label, **LITERAL)

    def at(self, values: np.ndarray) -> np.ndarray:
        """Where values of the column lie, other than missing ones."""
        field, values = self._field, values.clip(-_FARTHEST, _FARTHEST) * 1.0
        if field.kind == "date":
            moments = pd.DatetimeIndex(as_pandas(field, values)).tz_localize(None)
            return dates.date2num(moments.to_numpy())
        return (values + float(field.offset)) / self._unit

    def _lay_levels(self, column: Column, is_marked: np.ndarray) -> np.ndarray:
        """The marked rows' levels and the commonest get a slot each; the others share one."""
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
        axis, sizes = self._axis, np.abs(known[known != 0]).clip(max=_FARTHEST)
        bulk = float(np.quantile(sizes, 0.75)) if len(sizes) else 0.0
        if is_complete and not self._field.offset and 0 < _STRETCHED * bulk < sizes.max(initial=0):
            knee = 10 ** np.ceil(np.log10(bulk))
            getattr(axis.axes, f"set_{axis.axis_name}scale")("symlog", linthresh=knee, linscale=2)
            axis.get_major_locator().set_params(numticks=6)
            axis.set_major_formatter("{x:,.7g}")
            self._label += f"\n(log scale beyond {knee:,.7g})"
            return
        is_whole = not (known % 1).any()
        axis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10], integer=is_whole))
        if not self._field.is_year and 1e4 <= sizes.max(initial=0) < 1e10:
            axis.set_major_formatter("{x:,.10g}")

    def _with_missing(self, positions: np.ndarray) -> np.ndarray:
        missing, is_x = np.isnan(positions), self._axis.axis_name == "x"
        if missing.any():
            known = present(positions)
            low, width = (known.min(), np.ptp(known) or 1) if len(known) else (0.0, 1.0)
            positions[missing], self.missing_at = low - 0.15 * width, float(low - 0.075 * width)
            line = self._axis.axes.axvline if is_x else self._axis.axes.axhline
            line(self.missing_at, color=GRAY, linestyle=":")
            self._label += f"\n({'left of' if is_x else 'below'} the dotted line: missing)"
        return positions
