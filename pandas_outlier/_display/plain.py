"""Convert a result's members to the types that JSON has."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd


def plain_values(value: Any) -> Any:
    """Return the value in types that strict JSON can hold, converting collections recursively.

    Collections become lists or dicts, missing values None, and dates ISO 8601 text. Infinity and
    any other object become their text.
    """
    if isinstance(value, np.number | np.bool_ | np.str_) and not isinstance(value, np.timedelta64):
        value = value.item()
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain_values(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [plain_values(item) for item in value]
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
