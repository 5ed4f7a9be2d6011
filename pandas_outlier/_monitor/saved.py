"""Save a baseline as JSON, and read it back.

The file holds the history's rows, the options and the held-out flags. It holds no fitted model: the
engine is fitted again when a loaded baseline is first used. The keys in the file never change, so
it calls identifiers "codes", folds "stretches" and the flags "odd rows" instead.
"""

import numpy as np

from pandas_outlier._engine.case import Rows
from pandas_outlier._monitor.history import N_FOLDS, History, assign_folds
from pandas_outlier._monitor.redaction import redact_history
from pandas_outlier._persist.columns import (
    array_to_json,
    column_to_json,
    read_array,
    read_column,
    require_distinct,
    unparsed_to_json,
    with_unparsed,
)
from pandas_outlier._persist.file import FilePath, Json, write_file
from pandas_outlier._persist.node import Node
from pandas_outlier._persist.redaction import Redactor
from pandas_outlier._table.column import Column
from pandas_outlier._table.digests import DIGEST, DigestField, forms_and_digests, with_digests
from pandas_outlier._table.redacted import SALT_BYTES, Key, Secret, key_of
from pandas_outlier._table.schema import schema_of

_BYTE = np.dtype("i1")
_SERIAL = np.dtype("<u4")


def save_history(path: FilePath, secret: Secret, history: History, flags: np.ndarray) -> None:
    """Write a baseline without its identifiers. `flags` is the result of `held_out_flags`.

    A baseline that was loaded with a secret already holds keyed digests, so its key is looked up
    for the `Redactor`, which refuses another secret.
    """
    rows = history.rows
    keys = [each.field.key for each in rows.identifiers if isinstance(each.field, DigestField)]
    keys += [key_of(column.field.levels) for column in rows.features + rows.context]
    redactor = Redactor(secret, next(filter(None, keys), None))
    write_file(
        path, "baseline", _history_to_json(redact_history(history, redactor), flags), redactor
    )


def _history_to_json(history: History, flags: np.ndarray) -> Json:
    """Return the rows column by column, with the options that the engine is fitted with."""
    rows = history.rows
    identifiers = [
        {"position": history.positions[j], "blamed": j in history.targets}
        | _identifier_to_json(column)
        for j, column in enumerate(rows.identifiers, len(rows.features))
    ]
    return {
        "rows": len(rows),
        "rows seen": history.seen,
        "max_features": history.max_features,
        "seed": history.seed,
        "about": [j for j in history.targets if j < len(rows.features)],
        "columns": [
            {"position": position} | column_to_json(column) | unparsed_to_json(column)
            for column, position in zip(rows.features, history.positions, strict=False)
        ],
        "context": [column_to_json(column) for column in rows.context],
        "time": None if rows.time is None else column_to_json(rows.time),
        "codes": identifiers,
        "labels": list(history.labels),
        "stretches": array_to_json(history.folds, _BYTE),
        "odd rows": array_to_json(np.nan_to_num(flags, nan=-1), _BYTE),
    }


def _identifier_to_json(column: Column) -> Json:
    """Return an identifier column as each row's format, with a keyed digest or a serial number."""
    (forms, digests), field = forms_and_digests(column), column.field
    assert isinstance(field, DigestField)
    keys = column_to_json(forms) | {"is_key": bool(field.is_key)}
    if field.key is None:
        assert not field.salt, "Digests without a key must not be saved."
        return keys | {"serials": array_to_json(digests, _SERIAL)}
    salt = _masked(np.frombuffer(field.salt, _BYTE), digests, field.key)
    return keys | {"salt": array_to_json(salt, _BYTE), "digests": array_to_json(digests, DIGEST)}


def _read_identifier(node: Node, rows: int) -> Column:
    """Return an identifier column. Version 2 holds real values, and version 3 unkeyed digests.

    Version 4 holds serial numbers or, with a secret, keyed digests and a masked salt.
    """
    column = read_column(node, rows)
    if "serials" in node:
        serials = read_array(node.get("serials"), _SERIAL, rows)
        return with_digests(column, serials, b"", node.get("is_key").flag())
    if "digests" not in node:
        return column
    salt = read_array(node.get("salt"), _BYTE, SALT_BYTES)
    digests = read_array(node.get("digests"), DIGEST, rows)
    salt = _masked(salt, digests, node.key) if node.key else salt
    return with_digests(column, digests, salt.tobytes(), node.get("is_key").flag(), node.key)


def _masked(salt: np.ndarray, digests: np.ndarray, key: Key) -> np.ndarray:
    """Return the salt XOR a keyed digest of the column. Doing so twice gives the salt back.

    A salt that came from a file of version 3 is a hash of all the identifiers, which in clear would
    confirm a guess at a run of numbers.
    """
    mask = key.digest("salt", digests.astype(DIGEST).tobytes(), SALT_BYTES)
    return salt ^ np.frombuffer(mask, _BYTE)


def _read_folds(root: Node, rows: Rows, seen: int) -> tuple[np.ndarray, np.ndarray | None]:
    """Return each row's fold, and whether it was flagged when held out.

    Files before version 3 have neither, so their rows are dealt into the folds in turn, and their
    flags are None.
    """
    if "stretches" not in root:
        return assign_folds(rows, np.arange(len(rows)) % N_FOLDS, seen > len(rows)), None
    folds, flags = (
        read_array(root.get(key), _BYTE, len(rows)) for key in ("stretches", "odd rows")
    )
    is_valid = folds.min() >= -1 and 0 <= folds.max() < N_FOLDS
    root.get("stretches").require(is_valid, f"numbers from -1 to {N_FOLDS - 1}")
    root.get("odd rows").require(np.isin(flags, [-1, 0, 1]).all(), "-1, 0 or 1 for each row")
    return folds.astype(int), np.where(flags < 0, np.nan, flags)


def read_history(root: Node) -> History:
    """Return the history in a baseline's file of any version, after validating every part."""
    count, nodes, time = root.get("rows").whole(2), root.get("columns").items(1), root.get("time")
    identifiers = root.get("codes", []).items()
    rows = Rows(
        tuple(with_unparsed(node, read_column(node, count)) for node in nodes),
        tuple(read_column(node, count) for node in root.get("context").items()),
        None if time.value is None else read_column(time, count),
        tuple(_read_identifier(node, count) for node in identifiers),
    )
    require_distinct(root.get("columns"), schema_of(rows.columns))
    time.require(rows.time is None or not rows.time.is_category, "a column with an order")
    for node, column in zip(nodes + identifiers, rows.features + rows.identifiers, strict=True):
        node.require(column.is_category or not column.field.levels, "a column without levels")
    seen = root.get("rows seen").whole(count)
    folds, flags = _read_folds(root, rows, seen)
    return History(
        rows=rows,
        targets=(
            *sorted({j.position(len(nodes)) for j in root.get("about").items(1)}),
            *(j for j, node in enumerate(identifiers, len(nodes)) if node.get("blamed").flag()),
        ),
        positions=tuple(node.get("position").whole(0) for node in nodes + identifiers),
        max_features=root.get("max_features").whole(1),
        seed=root.get("seed").whole(0, 2**32 - 1),
        seen=seen,
        folds=folds,
        labels=tuple(node.text() for node in root.get("labels", []).items()),
        saved_flags=flags,
    )
