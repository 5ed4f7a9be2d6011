"""Build the four tables of a report from their lines. `Report` describes their columns."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import pandas as pd

from pandas_outlier._audit.views.data import WrongCell
from pandas_outlier._engine.views.tables import as_texts, column_labels, optional_labels

_Dtypes = Mapping[str, Callable[[list], pd.Series]]

_integers = partial(pd.Series, dtype="int64")
_floats = partial(pd.Series, dtype=float)
_booleans = partial(pd.Series, dtype=bool)
_objects = partial(pd.Series, dtype=object)  # Values keep the types that the frame's cells have.

_ISSUES: _Dtypes = {
    "key": as_texts,
    "column": optional_labels,
    "cause": as_texts,
    "severity": as_texts,
    "rows": _integers,
    "positions": lambda lines: _objects([list(own) for own in lines]),
    "low": _floats,
    "high": _floats,
    "evidence": _floats,
    "text": as_texts,
}
_FIXES: _Dtypes = {
    "key": as_texts,
    "column": optional_labels,
    "cause": as_texts,
    "cells": _integers,
    "fix": as_texts,
    "found": _objects,
    "suggested": _objects,
    "sure": _booleans,
    "likely": _booleans,
    "witness": as_texts,
}
_CELLS: _Dtypes = {
    "position": _integers,
    "column": _integers,
    "found": _objects,
    "cause": as_texts,
    "repairable": _booleans,
    "suggested": _objects,
    "expected": _floats,
    "key": as_texts,
    "reason": as_texts,
}
_COLUMNS: _Dtypes = {
    "column": column_labels,
    "read_as": as_texts,
    "examined": _booleans,
    "missing": _integers,
    "distinct": _integers,
    "low": _objects,
    "high": _objects,
    "issues": _integers,
    "note": as_texts,
}


def _table(dtypes: _Dtypes, lines: Sequence[object]) -> pd.DataFrame:
    """Return a column for each of these attributes, in the same dtype if there is no line."""
    return pd.DataFrame(
        {name: typed([getattr(line, name) for line in lines]) for name, typed in dtypes.items()}
    )


issue_table = partial(_table, _ISSUES)
fix_table = partial(_table, _FIXES)
column_table = partial(_table, _COLUMNS)


def cell_table(cells: Sequence[WrongCell], frame: pd.DataFrame) -> pd.DataFrame:
    """Return a line for each of these cells of `frame`, indexed by the label of its row."""
    table = _table(_CELLS, cells)
    table["column"] = column_labels([frame.columns[cell.column] for cell in cells])
    return table.set_axis(frame.index[table["position"]])
