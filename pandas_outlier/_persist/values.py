"""Convert labels, levels and time zones to JSON, from which each comes back in its own type."""

import datetime as dt
import math
import re
import uuid
from collections.abc import Callable, Hashable
from decimal import Decimal
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from pandas_outlier._persist.node import Damaged, Node, number_to_json
from pandas_outlier._table.field import DAY
from pandas_outlier._table.redacted import DIGEST_BYTES, RedactedLevel

# pandas can hold a date or duration of at most this many seconds, at microsecond precision.
MOST_SECONDS = 2**63 // 10**6
_UNITS = ("s", "ms", "us", "ns")
_NUMPY_TYPE = re.compile(r"bool|u?int(8|16|32|64)|float(16|32|64)|(datetime|timedelta)64\[\w+\]")


def value_to_json(value: Any) -> Any:
    """Return a label or level as JSON: itself if JSON has the type, or {"its type": its parts}."""
    if value is None or type(value) in (bool, int, str):
        return value
    if type(value) is float:
        return value if math.isfinite(value) else {"float": number_to_json(value)}
    if isinstance(value, np.str_):
        return str(value)
    if isinstance(value, np.generic) and _NUMPY_TYPE.fullmatch(value.dtype.name):
        plain = value.astype(np.int64) if value.dtype.kind in "Mm" else value
        return {"numpy": [value.dtype.name, value_to_json(plain.item())]}
    if value is pd.NA or value is pd.NaT:
        return {"missing": str(value)}
    for name, (kind, write, _) in _TYPES.items():
        if type(value) is kind:
            return {name: write(value)}
    raise ValueError(
        f"The label or category {value!r} cannot be saved: a file cannot restore a "
        f"{type(value).__name__}. Convert it with .astype(str) or .rename(columns=str) first."
    )


def read_value(node: Node) -> Hashable:
    """Return the label or level that `value_to_json` wrote, in its own type."""
    if not isinstance(node.value, dict | list):
        return node.value
    readers = {name: read for name, (_, _, read) in _TYPES.items()} | _OTHER_READERS
    is_tagged = isinstance(node.value, dict) and len(node.value) == 1
    node.require(is_tagged and set(node.value) <= set(readers), "a label or a category")
    (name,) = node.value
    try:
        value = readers[name](node.get(name))
        hash(value), str(value)  # Some values that are out of range fail only here.
    except Damaged:
        raise
    except (ArithmeticError, KeyError, NotImplementedError, TypeError, ValueError):
        raise node.damaged(f"a valid {name}") from None
    return value


def zone_to_json(zone: dt.tzinfo | None) -> str | int | None:
    """Return a time zone's IANA name, or else its fixed seconds east of UTC."""
    if zone is None:
        return None
    # dateutil prints a zone as tzfile('/usr/share/zoneinfo/Europe/Oslo').
    name = str(zone).removeprefix("tzfile('").removesuffix("')").rpartition("zoneinfo/")[2]
    offset = zone.utcoffset(None)
    if name in _zone_names() and (not isinstance(zone, dt.timezone) or zone is dt.UTC):
        return name
    if offset is None:
        raise ValueError(
            f"The time zone {zone!r} has no name, so it cannot be saved. Convert the column with "
            '.dt.tz_convert("UTC"), or to a zone such as "Europe/Oslo".'
        )
    return int(offset.total_seconds())


def read_zone(node: Node) -> dt.tzinfo | None:
    """Return the time zone that `zone_to_json` wrote."""
    if node.value is None:
        return None
    if not isinstance(node.value, str):
        return dt.timezone(dt.timedelta(seconds=node.whole(1 - DAY, DAY - 1)))
    node.require(node.value in _zone_names(), "the name of a time zone")
    return dt.UTC if node.value == "UTC" else ZoneInfo(node.value)


@cache
def _zone_names() -> set[str]:
    return available_timezones()


def _write_ticks(value: pd.Timestamp | pd.Timedelta) -> list[Any]:
    return [int(value.to_numpy().astype(np.int64)), value.unit]


def _read_ticks(node: Node, dtype: str) -> Any:
    ticks, unit = node.exactly(2)
    return np.array(ticks.whole(1 - 2**63), dtype=f"{dtype}[{unit.choice(_UNITS)}]")[()]


def _read_timestamp(node: Node) -> pd.Timestamp:
    ticks, zone = node.exactly(2)
    stamp = pd.Timestamp(_read_ticks(ticks, "M8"))
    return stamp if zone.value is None else stamp.tz_localize("UTC").tz_convert(read_zone(zone))


def _write_wall_time(value: dt.datetime | dt.time) -> list[Any]:
    return [value.replace(tzinfo=None).isoformat(), zone_to_json(value.tzinfo), value.fold]


def _read_wall_time(node: Node, kind: type[dt.datetime] | type[dt.time]) -> Hashable:
    text, zone, fold = node.exactly(3)
    return kind.fromisoformat(text.text()).replace(tzinfo=read_zone(zone), fold=fold.whole(0, 1))


def _read_interval(node: Node) -> Hashable:
    left, right, closed = node.exactly(3)
    ends: list[Any] = [read_value(left), read_value(right)]
    return pd.Interval(ends[0], ends[1], closed.choice(("left", "right", "both", "neither")))


def _read_period(node: Node) -> Hashable:
    ordinal, frequency = node.exactly(2)
    return pd.Period(ordinal=ordinal.whole(), freq=frequency.text())


def _read_redacted(node: Node) -> RedactedLevel:
    """Return a redacted level from its format and its digest, which may be null."""
    form, digest = node.exactly(2)
    if digest.value is None:
        return RedactedLevel(form.text())
    digest.require(node.key, "null in a file without a secret")
    return RedactedLevel.of(form.text(), node.key, digest.hexadecimal(DIGEST_BYTES))


def _read_numpy(node: Node) -> Hashable:
    dtype, plain = node.exactly(2)
    dtype.require(_NUMPY_TYPE.fullmatch(dtype.text()), "the name of a numpy type")
    with np.errstate(over="raise"):
        return np.array([read_value(plain)], dtype=dtype.text()).reshape(1)[0]


# This maps each type's name in a file to the type, its writer and its reader.
_TYPES: dict[str, tuple[type, Callable[[Any], Any], Callable[[Node], Hashable]]] = {
    "tuple": (
        tuple,
        lambda value: [value_to_json(part) for part in value],
        lambda node: tuple(read_value(part) for part in node.items()),
    ),
    "hidden": (
        RedactedLevel,
        lambda own: [str(own), own.digest and own.digest.hex()],
        _read_redacted,
    ),
    "bytes": (bytes, bytes.hex, lambda node: bytes.fromhex(node.text())),
    "decimal": (Decimal, str, lambda node: Decimal(node.text())),
    "uuid": (uuid.UUID, str, lambda node: uuid.UUID(node.text())),
    "date": (dt.date, dt.date.isoformat, lambda node: dt.date.fromisoformat(node.text())),
    "time": (dt.time, _write_wall_time, lambda node: _read_wall_time(node, dt.time)),
    "datetime": (dt.datetime, _write_wall_time, lambda node: _read_wall_time(node, dt.datetime)),
    "timedelta": (
        dt.timedelta,
        lambda value: value // dt.timedelta(microseconds=1),
        lambda node: dt.timedelta(microseconds=node.whole()),
    ),
    "Timestamp": (
        pd.Timestamp,
        lambda value: [_write_ticks(value), zone_to_json(value.tzinfo)],
        _read_timestamp,
    ),
    "Timedelta": (pd.Timedelta, _write_ticks, lambda node: pd.Timedelta(_read_ticks(node, "m8"))),
    "Period": (pd.Period, lambda value: [value.ordinal, value.freqstr], _read_period),
    "Interval": (
        pd.Interval,
        lambda value: [value_to_json(value.left), value_to_json(value.right), value.closed],
        _read_interval,
    ),
}
_OTHER_READERS: dict[str, Callable[[Node], Hashable]] = {
    "float": Node.number,
    "numpy": _read_numpy,
    "missing": lambda node: pd.NA if node.choice(("<NA>", "NaT")) == "<NA>" else pd.NaT,
}
