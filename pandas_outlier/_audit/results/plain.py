"""Convert a report's tables to JSON values."""

import math
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._display.values import show_label


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Return a dictionary for each line of a table."""
    lines = table.astype(object).to_dict("records")
    return [{str(name): _plain(value) for name, value in line.items()} for line in lines]


def _plain(value: Any) -> Any:
    """Return a value that JSON can hold. Anything for which it has no type becomes text."""
    if isinstance(value, list):
        return value
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, np.number | np.bool_) and not isinstance(value, np.timedelta64):
        value = float(str(value)) if isinstance(value, np.floating) else value.item()
    is_plain = isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_plain else show_label(value)
