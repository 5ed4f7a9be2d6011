"""A baseline as JSON: rows and options, and nothing of the engine, which is fitted on loading."""

from pandas_outlier._reasons.baseline.history import History
from pandas_outlier._reasons.case import Rows
from pandas_outlier._saved.columns import column_to_json, read_column, require_distinct
from pandas_outlier._saved.file import Json
from pandas_outlier._saved.node import Node
from pandas_outlier._table.schema import schema_of


def history_to_json(history: History) -> Json:
    rows = history.rows
    return {
        "rows": len(rows),
        "rows seen": history.seen,
        "max_features": history.max_features,
        "seed": history.seed,
        "about": list(history.targets),
        "columns": [
            {"position": position} | column_to_json(column)
            for column, position in zip(rows.features, history.positions, strict=True)
        ],
        "context": [column_to_json(column) for column in rows.context],
        "time": None if rows.time is None else column_to_json(rows.time),
    }


def read_history(root: Node) -> History:
    count, nodes, time = root.get("rows").whole(2), root.get("columns").items(1), root.get("time")
    rows = Rows(
        tuple(read_column(node, count) for node in nodes),
        tuple(read_column(node, count) for node in root.get("context").items()),
        None if time.value is None else read_column(time, count),
    )
    require_distinct(root.get("columns"), schema_of(rows.columns))
    time.require(rows.time is None or not rows.time.is_category, "a column with an order")
    for node, column in zip(nodes, rows.features, strict=True):
        node.require(column.is_category or not column.field.levels, "a column without levels")
    return History(
        rows=rows,
        targets=tuple(sorted({j.position(len(nodes)) for j in root.get("about").items(1)})),
        positions=tuple(node.get("position").whole(0) for node in nodes),
        max_features=root.get("max_features").whole(1),
        seed=root.get("seed").whole(0, 2**32 - 1),
        seen=root.get("rows seen").whole(count),
    )
