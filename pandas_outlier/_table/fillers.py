"""Find fillers, which are sentinel values for "not known" such as -999 or 1900-01-01."""

import re
from collections.abc import Iterator

import numpy as np

from pandas_outlier._common.statistics import present
from pandas_outlier._common.warnings import Notices
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import DAY, Field

_FILLER = (
    "Filler values, which stand for missing data, may be present: {}. Each lies far from the rest "
    'of its column, and was left unchanged. If it means "not known", make it missing with '
    "df.replace({{column: {{value: np.nan}}}})."
)
# Surveys and instruments use runs of one digit, such as 99, -999.9, 9998 and 888.
_NINES = re.compile(r"-?(9{2,}[78]?(\.9+)?|8{3,}|7{3,})|-9")
# These are small negative numbers, and the ends of the shorter integer types.
_OTHER_FILLERS = {
    -1,
    -100,
    -200,
    255,
    2**15 - 1,
    -(2**15),
    2**16 - 1,
    2**31 - 1,
    -(2**31),
    2**32 - 1,
}
# Past this lie the ends of the 64-bit types and the fill values of NetCDF.
_HUGE = 1e18
# These are the first and last days of common databases and spreadsheets.
_FILLER_DATES = np.array(
    ["0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1904-01-01",
     "1970-01-01", "2099-12-31", "2999-12-31", "9999-01-01", "9999-12-31"],
    dtype="M8[s]",
).astype(np.int64)  # fmt: skip
# Excel's day 0 is the next day, which a time zone may move back to this one.
_SPREADSHEET_ZERO = np.datetime64("1899-12-29")
# Numbers that only name things, such as ports, have at least this many rows each on average.
_LIST_ROWS = 10
# Fewer equal values than this may be a coincidence, unless they are a common filler.
_REPEATS = 5
# Among fewer distinct values, a far one is just another step of the scale, such as a dearer plan.
_MANY_VALUES = 10
# Zeros are real values if they fill more than this share of the rows.
_ZERO_HEAVY = 0.1
# This many rows are enough to estimate the 1st and 99th percentiles.
_SAMPLED_ROWS = 20_000
# A negative number nearer to 0 than this, such as -1, may be meant even among positive ones.
_NEAREST_NEGATIVE = -9
# These may be meant too, as round refunds or percentages.
_ROUND_NEGATIVES = (-100, -200)
# A number up to this size, such as 99 or 255, may be a real count or intensity.
_LARGEST_PLAUSIBLE = 255
# A larger one is a filler for certain only at this many times the size of every other value.
_FAR_TIMES = 4
# If this share of the values end in 9, as prices do, then 999 may be one of them.
_USUAL_ENDING = 0.3


def note_fillers(column: Column, notices: Notices) -> None:
    """Add a notice for each filler in the column, with the number of rows that hold it."""
    for filler, rows in find_fillers(column):
        where = f"{_show(column.field, filler)} in {rows:,} of {len(column.values):,} rows"
        notices.add_subject(_FILLER, f"{column.label!r} is {where}")


def find_fillers(column: Column) -> Iterator[tuple[float, int]]:
    """Yield each value that seems to be a filler, with the number of rows that hold it.

    Only the extremes are candidates. One must be a common filler or repeat often, and must lie
    apart from the other values. Two may lie apart together, as -999 and -998 do.
    """
    if column.is_category or column.field.is_clock:
        return
    values = present(column.values)
    for side in (-1, 1):
        rest = values
        extremes: list[tuple[float, int]] = []
        while len(extremes) < 2 and len(rest):
            value = float(rest.max() if side > 0 else rest.min())
            count = int(np.count_nonzero(rest == value))
            if count < _REPEATS and not is_filler_code(column.field, value):
                break
            rest = rest[rest != value]
            extremes.append((value, count))
            if _lies_apart(column.field, side * value, count, side * rest, side):
                yield from extremes
                extremes = []


def _lies_apart(field: Field, value: float, count: int, rest: np.ndarray, side: int) -> bool:
    """Return whether an extreme value that `count` rows hold is too far from the rest to be real.

    `value` and `rest` have been multiplied by `side`, so that the value is above the rest. Its
    distance from them must exceed their width from the 1st to the 99th percentile, and half their
    width from the 1st percentile to the maximum. A single row must be twice as far. A repeated
    common filler needs no distance if it is the only negative value.
    """
    if len(rest) < _MANY_VALUES:
        return False
    is_zero = value == 0 and field.kind != "date" and not field.offset
    if is_zero and count > _ZERO_HEAVY * (count + len(rest)):
        return False
    sample = np.sort(rest[:: max(1, len(rest) // _SAMPLED_ROWS)])
    low, high = float(sample[len(sample) // 100]), float(sample[-1 - len(sample) // 100])
    distinct = np.unique(sample)
    nearest, is_common = float(rest.max()), is_filler_code(field, side * value)
    if len(distinct) < (2 if is_common else _MANY_VALUES):
        return False
    # A negative filler in a column of amounts is out of place, however wide the column is.
    is_only_negative = side < 0 and field.kind == "number" and nearest <= 0 and value > 0
    # But -1 beside 0 may be the last step of a scale.
    is_a_step = value == 1 and nearest == 0 and (len(distinct) < _MANY_VALUES or count < _REPEATS)
    if is_common and count > 1 and is_only_negative and not is_a_step:
        return True
    return value - nearest > max(high - low, (nearest - low) / 2) * (1 if count > 1 else 2)


def is_filler_code(field: Field, value: float) -> bool:
    """Return whether a value is one that is commonly used as a filler, whatever the others are."""
    whole = value + field.offset
    if field.kind == "date":
        return bool((np.abs(_FILLER_DATES - whole) < DAY).any())
    if field.kind != "number":
        return False
    return (
        abs(whole) >= _HUGE
        or whole in _OTHER_FILLERS
        or bool(_NINES.fullmatch(f"{whole:.{field.digits}g}"))
    )


def marks_an_open_end(field: Field, values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return a mask of the dates that stand for "no end" or "since always", such as 9999-12-31.

    Systems choose different years, so any first or last day of a year counts if it is later than
    the column's other values. Of the early ones, only those before the zero of spreadsheets do,
    since a later one, such as 1970-01-01, is what an empty field turns into.
    """
    if not len(others) or not (field.is_year or field.kind == "date"):
        return np.zeros(len(values), dtype=bool)
    if field.is_year:
        return (values > others.max()) & (values % 1_000 == 999)
    days = np.nan_to_num((values + field.offset) // DAY).astype(np.int64).astype("M8[D]")
    # With a day to spare on either side, for time zones.
    is_new_year = (days - 2).astype("M8[Y]") != (days + 2).astype("M8[Y]")
    return is_new_year & ((values > others.max()) | (days < _SPREADSHEET_ZERO))


def is_never_a_value(field: Field, value: float, others: np.ndarray) -> bool:
    """Return whether a common filler cannot be a real value, given the column's other values.

    That does not hold for 0, -1 or 99, for 999 among prices that end in 9, or for 8888 in a list
    of numbers that only name things, such as ports.
    """
    if not is_filler_code(field, value) or not len(others):
        return False
    if field.kind == "date":
        return True
    whole, others = value + field.offset, others + float(field.offset)
    if whole < 0 <= others.min():
        return whole <= _NEAREST_NEGATIVE and (whole not in _ROUND_NEGATIVES)
    nines = np.mean(
        [f"{other:g}".endswith("9") for other in others[:: 1 + len(others) // _SAMPLED_ROWS]]
    )
    is_far = abs(whole) > max(_LARGEST_PLAUSIBLE, _FAR_TIMES * np.abs(others).max())
    return bool(is_far and nines < _USUAL_ENDING and (whole < 0 or not _are_nominal(others)))


def _are_nominal(values: np.ndarray) -> bool:
    """Return whether numbers often repeat, yet are spaced unevenly, unlike the steps of a scale."""
    gaps = np.diff(np.unique(values))
    if not 0 < len(gaps) * _LIST_ROWS < len(values):
        return False
    steps = np.count_nonzero(np.isclose(gaps, gaps.min(), rtol=0.01))
    # Any two numbers are evenly spaced, so they are a scale only if they are neighbors.
    return bool(2 * steps <= len(gaps) or (len(gaps) == 1 and gaps[0] > 1))


def _show(field: Field, value: float) -> str:
    """Return a filler as text for a warning."""
    whole = value + field.offset
    if field.kind == "date":
        # Midnight in a time zone is up to half a day from midnight in UTC.
        seconds = round(whole + DAY / 2 - 1 if field.zone else whole)
        return str(np.datetime64(seconds, "s"))[:10]
    return f"{whole:.{field.digits}g}" + " seconds" * (field.kind == "duration")
