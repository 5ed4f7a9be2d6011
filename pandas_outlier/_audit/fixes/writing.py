"""Turn a suggested value into the type and format in which the frame holds its column."""

import datetime as dt
import math
import re
import statistics
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._display.values import as_pandas
from pandas_outlier._table.conversion import written
from pandas_outlier._table.date_format import DATE
from pandas_outlier._table.field import DAY, Field

_SAMPLED_CELLS = 500  # Enough to show how a column pads its days and how many decimals it has.
_NUMBER = re.compile(r"\d+")


class ColumnWriter:
    """Writes new values for one column of a frame, in the way its other cells are written."""

    def __init__(self, field: Field, series: pd.Series) -> None:
        self._field, self._series = field, series

    def as_held(self, value: float | str, old: Any) -> Any:
        """Return a stored value in the type and format of the cell `old`, which it replaces."""
        field = self._field
        if isinstance(value, str):
            return value
        if math.isnan(value):
            return None
        if field.is_category:
            return field.levels[int(value)]
        if field.is_formatted and isinstance(old, str):
            new = written(field, value)
        elif field.kind == "number":
            return self._number(field.offset + int(value) if value.is_integer() else value, old)
        else:
            new = _moment(value, field, old)
        return self._in_style(new, old) if field.kind == "date" and isinstance(old, str) else new

    def _number(self, number: float, old: Any) -> Any:
        """Return a number in the type of `old`. Text gets at least the column's decimals."""
        if not isinstance(old, str | Decimal):
            return type(old)(number) if isinstance(old, float | np.floating) else number
        exact = Decimal(str(number))
        return type(old)(f"{exact:.{max(self._decimals, -int(exact.as_tuple().exponent))}f}")

    def _in_style(self, new: str, old: str) -> str:
        """Return a date with the column's leading zeros and capitals, and the old cell's clock.

        The clock is kept, as it was typed, if the fix only changes the day.
        """
        own, its = DATE.fullmatch(new), DATE.fullmatch(old.strip())
        if own is None or its is None:
            return new
        numbers = iter(self._widths)
        day = _NUMBER.sub(lambda part: part[0].lstrip("0").zfill(next(numbers, 2)), own["day"])
        day = day.upper() if its["day"].isupper() else day.lower() if its["day"].islower() else day
        parse = self._field.text_format.parse  # type: ignore[union-attr]
        has_the_time = parse(day + its["clock"]) == parse(new) is not None
        return day + (its["clock"] if has_the_time else own["clock"])

    @cached_property
    def _texts(self) -> list[str]:
        known = self._series.dropna()
        return [str(cell).strip() for cell in known.iloc[:: 1 + len(known) // _SAMPLED_CELLS]]

    @cached_property
    def _decimals(self) -> int:
        """The decimals that the column pads to. Only numbers whose last digit is 0 show that."""
        padded = [len(text.partition(".")[2]) for text in self._texts if text.endswith("0")]
        return statistics.mode(padded or [0])

    @cached_property
    def _widths(self) -> list[int]:
        """The digits that each number of a date is padded to: 1 for a day in 7/4/2020."""
        days = (parts["day"] for text in self._texts if (parts := DATE.fullmatch(text)))
        numbers = pd.DataFrame([_NUMBER.findall(day) for day in days], dtype=object)
        small = (own[own.astype(float) < 10].str.len() for _, own in numbers.items())
        return [int(widths.median()) if len(widths) else 2 for widths in small]


def _moment(value: float, field: Field, old: Any) -> Any:
    """Return a date, time or duration as the kind of object that `old` is. Text is ISO 8601."""
    moment = as_pandas(field, np.array([value]))[0]
    if field.is_clock:
        return (dt.datetime.min + moment).time()
    if isinstance(old, pd.Period):
        return moment.to_period(old.freq)
    if not isinstance(old, str):
        return moment.date() if type(old) is dt.date else moment
    if ":" not in old and not (value + field.offset) % DAY:
        return str(moment.date())
    moment = moment if field.zone is None else moment.tz_convert(pd.Timestamp(old).tz)
    return moment.isoformat(sep="T" if "T" in old else " ")
