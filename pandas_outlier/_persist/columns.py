"""Convert fields, columns and scalings to JSON and back."""

import base64
import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import get_args

import numpy as np

from pandas_outlier._common.statistics import LARGEST
from pandas_outlier._geometry.scaling import Scaling
from pandas_outlier._persist.file import Json
from pandas_outlier._persist.node import Node, number_to_json
from pandas_outlier._persist.values import (
    MOST_SECONDS,
    read_value,
    read_zone,
    value_to_json,
    zone_to_json,
)
from pandas_outlier._table.column import Column
from pandas_outlier._table.date_format import DAYS, DateFormat
from pandas_outlier._table.field import DAY, PLAIN, Field, Kind, Storage, TextFormat, level_text
from pandas_outlier._table.names import same_nan
from pandas_outlier._table.number_format import DIGITS, MOST_DECIMALS, NumberFormat
from pandas_outlier._table.redacted import RedactedLevel

_EPSILONS = {name: float(np.finfo(name).eps) for name in ("float64", "float32", "float16")}
_FLAGS = ("was_text", "lost_cells", "is_year", "is_clock", "clashes_in_query", "clashes_by_case")
# A file leaves out the keys of a field that have these values.
_DEFAULTS: Json = {
    "levels": [],
    "offset": 0,
    "zone": None,
    "precision": "float64",
    "storage": "native",
    **dict.fromkeys(_FLAGS, False),
}
# Arrays are little-endian on every machine, so that a file opens on any other.
_FLOATS = np.dtype("<f8")
_CODES = np.dtype("<i4")
# A larger offset would overflow when a value is shown, so it means that the file is damaged.
_MOST_OFFSET = {"number": LARGEST, "date": MOST_SECONDS, "duration": DAY, "category": 0}
# The format of a time may hold only these directives and separators.
_CLOCK = re.compile(r"(%[HIMSfpz]|[\s,:.Tt])*")
# A scaling's unit is a divisor, so it must be at least the smallest positive float.
_SMALLEST = float(np.nextafter(0, 1))


def field_to_json(field: Field) -> Json:
    """Return what is known of a column apart from its values, without the keys at their default."""
    keys: Json = {
        "levels": [value_to_json(level) for level in field.levels],
        "offset": int(field.offset),
        "zone": zone_to_json(field.zone),
        "precision": field.float_type.__name__,
        "storage": field.storage,
        **{flag: bool(getattr(field, flag)) for flag in _FLAGS},
    }
    special = {key: value for key, value in keys.items() if value != _DEFAULTS[key]}
    if field.text_format and field.is_formatted:
        special["text_format"] = asdict(field.text_format)
        del special["text_format"]["is_plain"]
    return {"label": value_to_json(field.label), "kind": field.kind, **special}


def read_field(node: Node) -> Field:
    """Return the field that `field_to_json` wrote, checking that its keys suit its kind."""

    def get(key: str) -> Node:
        return node.get(key, _DEFAULTS[key])

    kind: Kind = node.get("kind").choice(get_args(Kind))
    flags: Json = {flag: get(flag).flag() for flag in _FLAGS}
    field = Field(
        label=same_nan(read_value(node.get("label"))),
        kind=kind,
        levels=tuple(map(read_value, get("levels").items(least=kind == "category"))),
        offset=get("offset").whole(-_MOST_OFFSET[kind], _MOST_OFFSET[kind]),
        zone=read_zone(get("zone")),
        epsilon=_EPSILONS[get("precision").choice(_EPSILONS)],
        storage=get("storage").choice(get_args(Storage)),
        text_format=_read_format(node, kind) if flags.pop("was_text") else None,
        **flags,
    )
    get("zone").require(field.zone is None or kind == "date", "set only for dates")
    get("is_clock").require(not field.is_clock or kind == "duration", "set only for durations")
    legible = [level_text(level) for level in field.levels if not isinstance(level, RedactedLevel)]
    get("levels").require(len(set(legible)) == len(legible), "without repeats")
    return field


def _read_format(column: Node, kind: Kind) -> TextFormat | None:
    """Return how a column's text is read as numbers or dates. Plain text needs no key."""
    if "text_format" not in column:
        return PLAIN.get(kind)
    get = column.get("text_format").get
    if column.get("kind").choice(PLAIN) == "date":
        get("clock").require(_CLOCK.fullmatch(get("clock").text()), "the format of a time")
        return DateFormat(day=get("day").choice(DAYS), clock=get("clock").value)
    return NumberFormat(
        decimal=get("decimal").choice(DIGITS),
        thousands=get("thousands").text(),
        decimals=get("decimals").whole(0, MOST_DECIMALS),
        positive=get("positive").text(),
        negative=get("negative").text(),
        has_limits=get("has_limits").flag(),
        is_lenient=get("is_lenient", True).flag(),  # Version 3 has no such key, and was lenient.
    )


def require_distinct(node: Node, fields: Sequence[Field]) -> None:
    node.require(len({field.label for field in fields}) == len(fields), "without repeated labels")


def array_to_json(values: np.ndarray, dtype: np.dtype) -> str:
    return base64.b64encode(values.astype(dtype).tobytes()).decode()


def read_array(node: Node, dtype: np.dtype, count: int) -> np.ndarray:
    """Return the `count` values that `array_to_json` wrote in base64."""
    try:
        raw = base64.b64decode(node.text(), validate=True)
    except ValueError:
        raise node.damaged("base64") from None
    node.require(len(raw) == count * dtype.itemsize, f"{count:,} values")
    return np.frombuffer(raw, dtype).astype(dtype.newbyteorder("="))


def column_to_json(column: Column) -> Json:
    values = array_to_json(column.values, _CODES if column.is_category else _FLOATS)
    return field_to_json(column.field) | {"values": values}


def unparsed_to_json(column: Column) -> Json:
    """Return the key that lists the unparseable cells as pairs of row and text, if any."""
    if column.unparsed is None:
        return {}
    return {"strays": [[row, text] for row, text in enumerate(column.unparsed) if text]}


def with_unparsed(node: Node, column: Column) -> Column:
    """Return the column with the unparseable cells that `unparsed_to_json` wrote."""
    if "strays" not in node:
        return column
    unparsed = np.full(len(column.values), None)
    for row, text in (pair.exactly(2) for pair in node.get("strays").items()):
        unparsed[row.position(len(unparsed))] = text.text()
    return replace(column, unparsed=unparsed)


def read_column(node: Node, rows: int) -> Column:
    """Return the column that `column_to_json` wrote, checking that its values suit its field."""
    field, encoded = read_field(node), node.get("values")
    values = read_array(encoded, _CODES if field.is_category else _FLOATS, rows)
    encoded.require(not np.isinf(values).any(), "finite")
    if field.levels:
        is_outside = (values < 0) | (values >= len(field.levels))
        encoded.require(not is_outside.any(), "positions among the levels")
    return Column(field, values)


def scaling_to_json(scaling: Scaling) -> Json:
    return {
        "center": number_to_json(scaling.center),
        "unit": number_to_json(scaling.unit),
        "logged": bool(scaling.logged),
        "tolerance": number_to_json(scaling.tolerance),
    }


def read_scaling(node: Node) -> Scaling:
    return Scaling(
        center=node.get("center").number(),
        unit=node.get("unit").number(_SMALLEST),
        logged=node.get("logged").flag(),
        tolerance=node.get("tolerance").number(0),
    )
