"""A baseline as JSON: rows, options and what its replay found. The engine is fitted on loading."""

import numpy as np

from pandas_outlier._reasons.baseline.history import History, with_sealed_codes
from pandas_outlier._reasons.baseline.stretches import STRETCHES, stretches_of
from pandas_outlier._reasons.case import Rows
from pandas_outlier._saved.columns import (
    array_to_json,
    column_to_json,
    read_array,
    read_column,
    require_distinct,
    strays_to_json,
    with_strays,
)
from pandas_outlier._saved.file import Json
from pandas_outlier._saved.node import Node
from pandas_outlier._table.column import Column
from pandas_outlier._table.schema import schema_of
from pandas_outlier._table.sealed import DIGEST, SALT, Sealed, forms_and_digests, with_digests

_BYTE = np.dtype("i1")


def history_to_json(history: History, odd: np.ndarray) -> Json:
    rows = with_sealed_codes(history.rows)
    codes = [
        {"position": history.positions[j], "blamed": j in history.targets} | _code_to_json(column)
        for j, column in enumerate(rows.codes, len(rows.features))
    ]
    return {
        "rows": len(rows),
        "rows seen": history.seen,
        "max_features": history.max_features,
        "seed": history.seed,
        "about": [j for j in history.targets if j < len(rows.features)],
        "columns": [
            {"position": position} | column_to_json(column) | strays_to_json(column)
            for column, position in zip(rows.features, history.positions, strict=False)
        ],
        "context": [column_to_json(column) for column in rows.context],
        "time": None if rows.time is None else column_to_json(rows.time),
        "codes": codes,
        "labels": list(history.labels),
        "stretches": array_to_json(history.stretches, _BYTE),
        "odd rows": array_to_json(np.nan_to_num(odd, nan=-1), _BYTE),
    }


def _code_to_json(column: Column) -> Json:
    (forms, digests), field = forms_and_digests(column), column.field
    assert isinstance(field, Sealed)
    return column_to_json(forms) | {
        "salt": array_to_json(np.frombuffer(field.salt, _BYTE), _BYTE),
        "digests": array_to_json(digests, DIGEST),
        "is_key": bool(field.is_key),
    }


def _read_code(node: Node, rows: int) -> Column:
    """Before version 3, it was saved as it was."""
    column = read_column(node, rows)
    if "digests" not in node:
        return column
    salt = read_array(node.get("salt"), _BYTE, SALT).tobytes()
    digests = read_array(node.get("digests"), DIGEST, rows)
    return with_digests(column, digests, salt, node.get("is_key").flag())


def _read_batches(root: Node, rows: Rows, seen: int) -> tuple[np.ndarray, np.ndarray | None]:
    """The stretches and the odd rows. Older files lack the rows' order, so they are dealt out."""
    if "stretches" not in root:
        return stretches_of(rows, np.arange(len(rows)) % STRETCHES, seen > len(rows)), None
    stretches, odd = (
        read_array(root.get(key), _BYTE, len(rows)) for key in ("stretches", "odd rows")
    )
    is_valid = stretches.min() >= -1 and 0 <= stretches.max() < STRETCHES
    root.get("stretches").require(is_valid, f"numbers from -1 to {STRETCHES - 1}")
    root.get("odd rows").require(np.isin(odd, [-1, 0, 1]).all(), "-1, 0 or 1 for each row")
    return stretches.astype(int), np.where(odd < 0, np.nan, odd)


def read_history(root: Node) -> History:
    count, nodes, time = root.get("rows").whole(2), root.get("columns").items(1), root.get("time")
    codes = root.get("codes", []).items()
    rows = Rows(
        tuple(with_strays(node, read_column(node, count)) for node in nodes),
        tuple(read_column(node, count) for node in root.get("context").items()),
        None if time.value is None else read_column(time, count),
        tuple(_read_code(node, count) for node in codes),
    )
    require_distinct(root.get("columns"), schema_of(rows.columns))
    time.require(rows.time is None or not rows.time.is_category, "a column with an order")
    for node, column in zip(nodes + codes, rows.features + rows.codes, strict=True):
        node.require(column.is_category or not column.field.levels, "a column without levels")
    seen = root.get("rows seen").whole(count)
    stretches, odd = _read_batches(root, rows, seen)
    return History(
        rows=rows,
        targets=(
            *sorted({j.position(len(nodes)) for j in root.get("about").items(1)}),
            *(j for j, node in enumerate(codes, len(nodes)) if node.get("blamed").flag()),
        ),
        positions=tuple(node.get("position").whole(0) for node in nodes + codes),
        max_features=root.get("max_features").whole(1),
        seed=root.get("seed").whole(0, 2**32 - 1),
        seen=seen,
        stretches=stretches,
        labels=tuple(node.text() for node in root.get("labels", []).items()),
        odd=odd,
    )
