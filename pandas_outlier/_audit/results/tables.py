"""Build the tables `issues`, `fixes` and `cells` of a report. `Report` describes their columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pandas_outlier._audit.results.cells import WrongCell
from pandas_outlier._audit.views.data import FixData, IssueData
from pandas_outlier._engine.views.tables import as_texts, column_labels, optional_labels


def issue_table(issues: Sequence[IssueData]) -> pd.DataFrame:
    """Return a line for each issue. The dtypes are the same if there is none."""
    data = {
        "key": as_texts([issue.key for issue in issues]),
        "column": optional_labels([issue.column for issue in issues]),
        "cause": as_texts([issue.cause for issue in issues]),
        "severity": as_texts([issue.severity for issue in issues]),
        "rows": np.array([len(issue.positions) for issue in issues], dtype=np.int64),
        "positions": pd.Series([list(issue.positions) for issue in issues], dtype=object),
        "low": np.array([issue.low for issue in issues], dtype=float),
        "high": np.array([issue.high for issue in issues], dtype=float),
        "evidence": np.array([issue.evidence for issue in issues], dtype=float),
        "text": as_texts([issue.text for issue in issues]),
    }
    return pd.DataFrame(data)


def fix_table(fixes: Sequence[FixData]) -> pd.DataFrame:
    """Return a line for each fix. Its example keeps the types that the frame's cells have."""
    data = {
        "key": as_texts([fix.key for fix in fixes]),
        "column": optional_labels([fix.column for fix in fixes]),
        "cause": as_texts([fix.cause for fix in fixes]),
        "cells": np.array([fix.cells for fix in fixes], dtype=np.int64),
        "fix": as_texts([fix.fix for fix in fixes]),
        "found": pd.Series([fix.found for fix in fixes], dtype=object),
        "suggested": pd.Series([fix.suggested for fix in fixes], dtype=object),
        "sure": np.array([fix.sure for fix in fixes], dtype=bool),
        "likely": np.array([fix.witness is not None for fix in fixes], dtype=bool),
        "witness": as_texts([fix.witness for fix in fixes]),
    }
    return pd.DataFrame(data)


def cell_table(cells: Sequence[WrongCell], frame: pd.DataFrame) -> pd.DataFrame:
    """Return a line for each of these cells of `frame`, indexed by the label of its row."""
    positions = np.array([cell.row for cell in cells], dtype=np.int64)
    data = {
        "position": positions,
        "column": column_labels([frame.columns[cell.column] for cell in cells]),
        "found": pd.Series([cell.found for cell in cells], dtype=object),
        "cause": as_texts([cell.cause for cell in cells]),
        "repairable": np.array([cell.is_sure for cell in cells], dtype=bool),
        "suggested": pd.Series([cell.suggested for cell in cells], dtype=object),
        "expected": np.array([cell.expected for cell in cells], dtype=float),
        "key": as_texts([cell.key for cell in cells]),
        "reason": as_texts([cell.reason for cell in cells]),
    }
    return pd.DataFrame(data).set_axis(frame.index[positions])
