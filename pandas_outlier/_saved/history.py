"""A baseline as JSON: rows and options, and nothing of the engine, which is fitted on loading."""

from pandas_outlier._reasons.baseline.history import History
from pandas_outlier._reasons.case import Rows
from pandas_outlier._saved.columns import column_to_json, read_column, require_distinct
from pandas_outlier._saved.file import Json
from pandas_outlier._saved.node import Node
from pandas_outlier._table.schema import schema_of


def history_to_json(history: History) -> Json:
    rows = history.rows
    codes = [
        {"position": history.positions[j], "blamed": j in history.targets} | column_to_json(column)
        for j, column in enumerate(rows.codes, len(rows.features))
    ]
    return {
        "rows": len(rows),
        "rows seen": history.seen,
        "max_features": history.max_features,
        "seed": history.seed,
        "about": [j for j in history.targets if j < len(rows.features)],
        "columns": [
            {"position": position} | column_to_json(column)
            for column, position in zip(rows.features, history.positions, strict=False)
        ],
        "context": [column_to_json(column) for column in rows.context],
        "time": None if rows.time is None else column_to_json(rows.time),
    } | ({"codes": codes} if codes else {})


def read_history(root: Node) -> History:
    count, nodes, time = root.get("rows").whole(2), root.get("columns").items(1), root.get("time")
    codes = root.get("codes", []).items()
    rows = Rows(
        tuple(read_column(node, count) for node in nodes),
        tuple(read_column(node, count) for node in root.get("context").items()),
        None if time.value is None else read_column(time, count),
        tuple(read_column(node, count) for node in codes),
    )
    require_distinct(root.get("columns"), schema_of(rows.columns))
    time.require(rows.time is None or not rows.time.is_category, "a column with an order")
    for node, column in zip(nodes + codes, rows.features + rows.codes, strict=True):
        node.require(column.is_category or not column.field.levels, "a column without levels")
    return History(
        rows=rows,
        targets=(
            *sorted({j.position(len(nodes)) for j in root.get("about").items(1)}),
            *(j for j, node in enumerate(codes, len(nodes)) if node.get("blamed").flag()),
        ),
        positions=tuple(node.get("position").whole(0) for node in nodes + codes),
        max_features=root.get("max_features").whole(1),
        seed=root.get("seed").whole(0, 2**32 - 1),
        seen=root.get("rows seen").whole(count),
    )
