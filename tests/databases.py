"""The SQL engines that filters are tested on. Each loads a frame as the table `t`, and selects.

The servers' time zone is none that a test uses, so a filter that depends on it selects wrong rows.
"""

import os
import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import psycopg
import pyarrow as pa
import pytest
from psycopg import sql

# A connection string. The tests create only temporary objects in that database.
POSTGRESQL = os.environ.get("PANDAS_OUTLIER_TEST_POSTGRESQL")

POSTGRESQL_TYPES = {
    "bool": "boolean",
    "date32": "date",
    "decimal128": "numeric",
    "double": "double precision",
    "duration": "interval",
    "float": "real",
    "int8": "smallint",
    "int16": "smallint",
    "int32": "integer",
    "int64": "bigint",
    "large_string": "text",
    "string": "text",
    "time64": "time",
    "timestamp": "timestamp",
    "uint8": "smallint",
    "uint64": "numeric",
}


class SQLite:
    dialect = "sqlite"
    dialects = ("sqlite",)

    def select(self, frame, clause):
        with closing(sqlite3.connect(":memory:")) as database:
            frame.to_sql("t", database, index_label="id")
            return [row for (row,) in database.execute(selecting(clause))]


class DuckDB:
    dialect = "duckdb"
    dialects = ("duckdb", None)

    def __init__(self):
        self.database = duckdb.connect()
        self.database.execute("SET TimeZone = 'Asia/Tokyo'")

    def select(self, frame, clause, first=None):
        """`first` is a statement that changes the table before the rows are selected."""
        self.database.register("frame", frame.reset_index(names="id"))
        self.database.execute("CREATE OR REPLACE TABLE t AS SELECT * FROM frame")
        if first:
            self.database.execute(first)
        return [row for (row,) in self.database.execute(selecting(clause)).fetchall()]


class PostgreSQL:
    dialect = "postgres"
    dialects = ("postgres", None)

    def __init__(self):
        if not POSTGRESQL:
            pytest.skip("PANDAS_OUTLIER_TEST_POSTGRESQL names no server.")
        self.database = psycopg.connect(
            POSTGRESQL, autocommit=True, options="-c TimeZone=Asia/Tokyo -c DateStyle=ISO,DMY"
        )

    def select(self, frame, clause, first=None):
        """`first` is a statement that changes the table before the rows are selected."""
        columns = {name: as_arrow(cells) for name, cells in frame.reset_index(names="id").items()}
        definitions = sql.SQL(", ").join(
            sql.Identifier(str(name)) + sql.SQL(f" {postgresql_type(cells.type)}")
            for name, cells in columns.items()
        )
        with self.database.transaction(force_rollback=True), self.database.cursor() as cursor:
            cursor.execute(sql.SQL("CREATE TEMPORARY TABLE t ({})").format(definitions))
            with cursor.copy("COPY t FROM STDIN") as copy:
                for row in zip(*(cells.to_pylist() for cells in columns.values()), strict=True):
                    copy.write_row(row)
            if first:
                cursor.execute(first)
            return [row for (row,) in cursor.execute(selecting(clause))]


def selecting(clause):
    return f"SELECT id FROM t WHERE {clause} ORDER BY 1"


def as_arrow(cells):
    """A column of mixed types is stored as text, as `DataFrame.to_sql` stores it."""
    if pd.api.types.infer_dtype(cells).startswith("mixed"):
        cells = cells.map(str, na_action="ignore")
    array = pa.array(cells)
    return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array


def postgresql_type(arrow_type):
    if getattr(arrow_type, "tz", None):
        return "timestamptz"
    return POSTGRESQL_TYPES[str(arrow_type).replace("(", "[").partition("[")[0]]
