"""Build the tables of reasons that users get."""

import math
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from pandas_outlier._display.values import encodable, show_label, show_value
from pandas_outlier._engine.evidence import to_base_10
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.views.peers_query import peers_query
from pandas_outlier._engine.views.sentences import reason_sentence


def long_table(
    by_row: Sequence[Sequence[Finding]], labels: pd.Index, noun: str, most: int
) -> pd.DataFrame:
    """Return a frame with one line for each of a row's first `most` findings.

    `labels` has the index label of each row, and `noun` is what the reference rows are called. A
    row without findings gets no line. docs/reference.md describes the columns.
    """
    by_row = [own[:most] for own in by_row]
    reasons = [reason for own in by_row for reason in own]
    comparisons = [reason.comparison for reason in reasons]
    queries = {
        (c.target.field, c.conditions, c.has_missing): c for c in comparisons if c is not None
    }
    texts = {key: peers_query(comparison) for key, comparison in queries.items()}
    numbers = np.array([numbers_of(reason) for reason in reasons], dtype=float).reshape(-1, 4)
    data = {
        "rank": np.array([rank + 1 for own in by_row for rank in range(len(own))], dtype=np.int64),
        "column": column_labels([reason.cell.field.label for reason in reasons]),
        **dict(zip(["value", "expected", "low", "high"], numbers.T, strict=True)),
        "level": as_texts([_level(reason) for reason in reasons]),
        "peers": as_texts(
            [c and texts[c.target.field, c.conditions, c.has_missing] for c in comparisons]
        ),
        "n_peers": pd.array(
            [None if comparison is None else comparison.peers for comparison in comparisons],
            "Int64",
        ),
        "n_alike": np.array(
            [reason.n_same_error or reason.alike for reason in reasons], dtype=np.int64
        ),
        "kind": as_texts([reason.kind for reason in reasons]),
        "evidence": to_base_10(np.array([reason.evidence for reason in reasons], dtype=float)),
        "clear": np.array([reason.is_clear for reason in reasons], dtype=bool),
        "reason": as_texts([reason_sentence(reason, noun) for reason in reasons]),
    }
    return pd.DataFrame(data).set_axis(labels.repeat([len(own) for own in by_row]))


def value_and_level(reason: Finding) -> tuple[float, str | None]:
    return numbers_of(reason)[0], _level(reason)


def numbers_of(reason: Finding) -> list[float]:
    """Return the value, the expected value and the two ends of the usual range.

    Durations are in seconds. Dates, times of day and categories give NaN.
    """
    field = reason.cell.field
    if field.kind not in ("number", "duration") or field.is_clock:
        return [math.nan] * 4
    return [v + field.offset for v in (reason.cell.value, reason.expected, *reason.usual)]


def _level(reason: Finding) -> str | None:
    """Return the cell as text, or None if it is a plain number."""
    cell = reason.cell
    if reason.unread is not None:
        return reason.unread
    if cell.is_missing:
        return "missing"
    if cell.field.is_category:
        return cell.field.level_name(int(cell.value))
    return (
        None if cell.field.kind == "number" else show_value(cell.field, cell.value, cell.decimals)
    )


def as_texts(texts: Sequence[str | None]) -> pd.Series:
    """Return a series in pandas' default dtype for text, with undecodable bytes escaped."""
    texts = [text and encodable(text) for text in texts]
    return pd.Series(texts, dtype=pd.Series(["text"]).dtype)


def column_labels(labels: Sequence[Hashable]) -> pd.Series:
    """Return labels as a series, as text if their types are mixed, which Parquet cannot hold."""
    types = set(map(type, labels))
    parts = {type(part) for label in labels if isinstance(label, tuple) for part in label}
    if len(types) == 1 and types != {str} and len(parts) <= 1:
        return pd.Series(labels)
    return as_texts([show_label(label) for label in labels])


def optional_labels(labels: Sequence[Hashable]) -> pd.Series:
    """Return column labels as a series, where some may be None."""
    is_text = all(isinstance(label, str | None) for label in labels)
    return as_texts(labels) if is_text else pd.Series(labels, dtype=object)  # type: ignore[arg-type]
