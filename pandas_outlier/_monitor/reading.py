"""Read a batch as the history was read, and report columns that are absent, unreadable or new."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from pandas_outlier._audit.issues.keys import key_of
from pandas_outlier._audit.views.data import IssueData
from pandas_outlier._common import limits
from pandas_outlier._common.warnings import quoted, warn
from pandas_outlier._display.values import show_column, show_count, show_value
from pandas_outlier._engine.case import Case, Rows
from pandas_outlier._monitor.history import History
from pandas_outlier._monitor.later_dates import is_far_off
from pandas_outlier._table.digests import with_matched_digests
from pandas_outlier._table.keys import warn_of_missing_time, with_index_levels
from pandas_outlier._table.names import Names
from pandas_outlier._table.schema import (
    read_new_identifiers,
    read_new_rows,
    schema_of,
    why_unreadable,
)

OnMismatch = Literal["raise", "report"]


def read_batch(history: History, new: pd.DataFrame) -> Case:
    """Read the new rows as the history was read, and return both as one table.

    The history's identifiers are only kept as digests. Those that come again in the new rows
    are recognized by their digests, so that a repeated key can be reported.

    A batch past the limits on size is refused. New contexts, and times that are far outside the
    history, draw a warning.
    """
    kept = history.rows
    frame, advice = _with_keys(history, new), "Judge them in parts."
    limits.refuse_above(limits.ROWS, len(frame), "rows", advice)
    limits.refuse_above(limits.CELLS, len(frame) * len(kept.columns), "cells", advice)
    read = read_new_rows(frame, schema_of(kept.features + kept.keys), warns_of_levels=False)
    pairs = [
        with_matched_digests(column, read_new_identifiers(frame, column.field))
        for column in kept.identifiers
    ]
    kept = replace(kept, identifiers=tuple(old for old, _ in pairs))
    identifiers, width = [matched for _, matched in pairs], len(kept.features)
    rows = kept.holding([*read[:width], *identifiers, *read[width:]])
    _warn_of_context_and_time(kept, rows)
    return replace(history, rows=kept).case(rows)


def _with_keys(history: History, new: pd.DataFrame) -> pd.DataFrame:
    """Return the frame with a column for each context or time that it holds in its index."""
    return with_index_levels(new, [column.label for column in history.rows.keys])


def _warn_of_context_and_time(kept: Rows, new: Rows) -> None:
    """Warn of new contexts and of times far outside the history, since no check reports those."""
    warn_of_missing_time(new.time)
    for old, column in zip(kept.context, new.context, strict=True):
        if unknown := column.field.levels[len(old.field.levels) :]:
            warn(
                f"The context {column.label!r} has new values ({quoted(unknown)}), whose rows are "
                "compared with the whole baseline."
            )
    if kept.time is not None and new.time is not None and new.time.kind == "date":
        far = new.time.values[is_far_off(kept.time, new.time)]
        if len(far):
            warn(
                f"The time {new.time.label!r} is years outside the baseline in "
                f"{show_count(len(far), 'row')}, such as {show_value(new.time.field, far[0], 0)}. "
                "Check those dates, or fit again."
            )


def mismatches(history: History, new: pd.DataFrame) -> Iterator[IssueData]:
    """Yield an issue for each column that is absent from `new`, unreadable there, or new.

    A file of format 1 or 2 does not list the columns that it left out, so none is new to it.
    """
    frame = _with_keys(history, new)
    names, rows = Names(frame), history.rows
    for column in rows.columns:
        if column.label not in names:
            yield _issue(column.label, "absent", "The baseline expects this column.")
        elif column not in rows.identifiers and (why := why_unreadable(frame, column.field)):
            yield _issue(column.label, "unreadable", why)
    known = {names.position("", each.label) for each in rows.columns if each.label in names}
    for j, label in enumerate(names.labels):
        if history.labels and j not in known and str(label) not in history.labels:
            yield _issue(label, "new", "The table that the baseline was fitted on did not have it.")


def _issue(label: Hashable, what: str, why: str) -> IssueData:
    """Return the issue about a column. `what` is part of its key, and must not be reworded."""
    title = f"{show_column(label)} is {'a new column' if what == 'new' else what}"
    return IssueData(
        key=key_of(label, f"{what} column"),
        column=label,
        cause="schema",
        severity="error",
        positions=[],
        evidence=math.inf,
        title=title,
        text=f"{title}, and was not judged. {why}",
    )


def without_mismatches(
    history: History, new: pd.DataFrame, issues: list[IssueData]
) -> tuple[History, pd.DataFrame]:
    """Return the history without the columns that these issues are about, and the rows to judge.

    If no feature would be left, the features stay and count as empty in the new rows.
    """
    rows, labels = history.rows, [issue.column for issue in issues]
    if not any(column.label in labels for column in rows.features + rows.keys):
        return history, new
    lost = [column.label for column in rows.features if column.label in labels]
    if len(lost) == len(rows.features):
        new, labels = new.copy(), [label for label in labels if label not in lost]
        for label in lost:
            new[label] = np.nan
    return history.without(labels), new
