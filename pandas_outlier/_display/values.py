"""Write values, labels and counts as text in the user's own units, or as values for JSON."""

import math
import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from datetime import UTC
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._table.digits import decimals_of, rounded
from pandas_outlier._table.field import DAY, ZONED_YEARS, Field

# A number with at most this many significant digits was typed or recorded, and not computed.
_TYPED_DIGITS = 11
# A computed number keeps at least this many significant digits, so that it never reads as 0.
_LEAST_DIGITS = 2
# XML 1.0 forbids most control characters, lone surrogates and two noncharacters.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def as_pandas(field: Field, values: np.ndarray) -> pd.Index:
    """Return stored floats as the numbers, dates or durations that they stand for."""
    if field.kind == "number":
        return pd.Index(values + float(field.offset))
    if field.is_clock:
        return as_pandas(Field(field.label, "duration"), (values + field.offset) % DAY)
    missing = np.isnan(values)
    seconds = np.where(missing, 0, values)
    # Nanoseconds reach only 292 years, so they are used only where a duration needs them.
    is_fine = field.kind == "duration" and 0 < np.abs(seconds).max(initial=0) < 1e6
    is_fine = is_fine and bool((np.round(seconds * 1e9) % 1_000).any())
    unit, per_second = ("ns", 10**9) if is_fine else ("us", 10**6)
    ticks = np.round((seconds * per_second).clip(-9e18, 9e18)).astype(np.int64)
    ticks += field.offset * per_second
    ticks[missing] = np.iinfo(np.int64).min  # NaT
    if field.kind == "duration":
        return pd.TimedeltaIndex(ticks.view(f"m8[{unit}]"))
    dates = pd.DatetimeIndex(ticks.view("M8[us]"))
    return dates if field.zone is None else dates.tz_localize("UTC").tz_convert(field.zone)


def quote_value(field: Field, value: float, decimals: int) -> str:
    """Return a value as a sentence quotes it, with more than `decimals` where those would mislead.

    A typed number is quoted in full, so that a reader can search the table for it.
    """
    if field.kind == "number" and value and math.isfinite(value):
        short = float(f"{value:.{min(_TYPED_DIGITS, field.digits - 2)}g}")
        if short == float(f"{value:.{field.digits}g}"):
            decimals = max(decimals, decimals_of(field, short))
        else:
            decimals = max(decimals, _LEAST_DIGITS - 1 - math.floor(math.log10(abs(value))))
    return show_value(field, value, decimals)


def show_value(field: Field, value: float, decimals: int) -> str:
    """Return a stored value in the user's units, rounded to `decimals`, without trailing zeros."""
    if field.is_category:
        return show_level(field.level_texts[int(value)])
    if math.isnan(value):
        return "missing or unreadable" if field.lost_cells else "missing"
    if field.levels:  # An ordered category that serves as the time.
        return show_level(field.level_texts[int(value)])
    value = rounded(value, decimals)
    if field.kind == "number":
        text = _show_number(value, field.offset, decimals)
        return text.replace(",", "") if field.is_year else text
    if field.zone is not None and not ZONED_YEARS[0] < value + field.offset < ZONED_YEARS[1]:
        field = replace(field, zone=UTC)
    moment = as_pandas(field, np.array([value]))[0]
    if field.kind == "duration":
        is_negative = value < 0 and not field.is_clock
        text = str(abs(moment)).removeprefix("0 days ").removesuffix(" 00:00:00")
        return "-" * is_negative + re.sub("^1 days", "1 day", text)
    text = moment.tz_localize(None).isoformat(sep=" ").removesuffix(" 00:00:00")
    return text if field.zone is None else f"{text} {moment.tzname()}"


def show_level(level: str | None) -> str:
    """Return a category as text, in quotes only where it would be misread without them."""
    if level is None:
        return "missing"
    is_plain = level == level.strip() and level.isprintable() and level != "missing"
    return level if is_plain else repr(level)


def _show_number(value: float, offset: int, decimals: int) -> str:
    """Return a number with thousands separators, or with an exponent if it is tiny or huge."""
    if offset:
        return f"{offset + round(value):,}"
    if value and not 1e-5 <= abs(value) < 1e16:
        return repr(value)
    text = f"{value:,.{max(decimals, 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def show_label(label: Hashable) -> str:
    """Return a column or index label as text. The parts of a tuple are joined with slashes."""
    if isinstance(label, tuple):
        return " / ".join(show_label(part) for part in label if part != "")
    text = encodable(str(label))
    return text.removesuffix(" 00:00:00") if isinstance(label, pd.Timestamp) else text


def encodable(text: str) -> str:
    """Return text with each undecodable byte as its escape, which any file or font accepts."""
    return text.encode(errors="backslashreplace").decode()


def show_cell(value: Any) -> str:
    """Return a cell of the frame as text, with all the digits that a float can vouch for."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "missing"
    if isinstance(value, float | np.floating):
        return f"{float(str(value)):.15g}"  # By way of text, a float32 keeps its own digits.
    return show_label(value)


def show_column(label: Hashable) -> str:
    """Return a column's label. A bare number gets the word "column" in front."""
    return f"column {label}" if isinstance(label, Real) else show_label(label)


def show_list(items: list[str], last: str = "and") -> str:
    """Join items as in a sentence: "a, b and c"."""
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def show_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def show_share(share: float) -> str:
    """Return a share in percent, never rounded to 0% or 100%."""
    for decimals in range(1 if 0 < share < 0.1 else 0, 8):
        percent = round(100 * share, decimals)
        if share in (0, 1) or 0 < percent < 100:
            break
    return f"{percent:.{decimals}f}".removesuffix(".0") + "%"


def with_visible_controls(text: str) -> str:
    """Return the text with each character that a page or workbook cannot hold as its escape."""
    return _FORBIDDEN.sub(lambda found: ascii(found[0])[1:-1], text)


def plain_values(value: Any) -> Any:
    """Return the value in types that strict JSON can hold, converting collections recursively.

    Collections become lists or dicts, missing values None, and dates ISO 8601 text. Infinity and
    any other object become their text.
    """
    if isinstance(value, np.number | np.bool_ | np.str_) and not isinstance(value, np.timedelta64):
        value = value.item()
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain_values(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [plain_values(item) for item in value]
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
