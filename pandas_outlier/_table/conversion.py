"""Convert between a column of text and its values, for the fixes that a report offers."""

import datetime as dt

import numpy as np
import pandas as pd

from pandas_outlier._table.cells import EXACT_INTEGERS, distinct_values
from pandas_outlier._table.date_format import DateFormat
from pandas_outlier._table.field import Field
from pandas_outlier._table.number_format import NumberFormat
from pandas_outlier._table.reading import read_as
from pandas_outlier._table.recovery import format_of_text

_EPOCH = dt.datetime.fromisoformat("1970-01-01")


def converted(series: pd.Series, field: Field) -> pd.Series:
    """Return the text as numbers or dates. Cells that break the format become missing.

    Numbers become integers if all are whole and the format has no decimals.
    """
    text_format = format_of_text(series, field)
    assert text_format is not None
    codes, distinct = distinct_values(series)
    values = np.append(read_as(text_format, distinct).values, [None])  # Code -1 picks the None.
    if isinstance(text_format, DateFormat):
        dtype = "datetime64[us]" if field.zone is None else "datetime64[us, UTC]"
    else:
        numbers = values[codes].astype(float)
        known = numbers[~np.isnan(numbers)]
        is_whole = (np.abs(known) < EXACT_INTEGERS).all() and not (known % 1).any()
        integers = "int64" if len(known) == len(numbers) else "Int64"
        dtype = integers if is_whole and not text_format.decimals else "float64"
    return pd.Series(values[codes], series.index, dtype, series.name)


def written(field: Field, value: float) -> str:
    """Return a stored value as the text that its column would hold."""
    assert field.text_format is not None
    if isinstance(field.text_format, NumberFormat):
        return field.text_format.write(value)
    return field.text_format.write(_moment(field, value))


def fits_the_format(field: Field, value: float) -> bool:
    """Return whether a column's format can hold a value. Years of two digits hold few of them."""
    if not isinstance(own := field.text_format, DateFormat) or np.isnan(value):
        return True
    moment = _moment(field, value)
    read_back = own.parse(moment.strftime(own.day))
    return read_back is not None and read_back.date() == moment.date()


def _moment(field: Field, value: float) -> dt.datetime:
    since = dt.timedelta(seconds=field.offset) + dt.timedelta(seconds=value)
    return _EPOCH.replace(tzinfo=field.zone) + since


def with_day_and_month_swapped(field: Field, unparseable: str) -> float | None:
    """Return the stored value of a cell when its day and month are swapped, or None if invalid."""
    if not isinstance(field.text_format, DateFormat):
        return None
    if (moment := field.text_format.swapped().parse(unparseable.strip())) is None:
        return None
    since = moment - _EPOCH.replace(tzinfo=dt.UTC if moment.tzinfo else None)
    return (since - dt.timedelta(seconds=field.offset)).total_seconds()
