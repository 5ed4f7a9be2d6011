"""Report the columns of a batch that are absent, unreadable or new to the baseline."""

import math
from collections.abc import Hashable, Iterator
from typing import Literal

import pandas as pd

from pandas_outlier._audit.issues.keys import key_of
from pandas_outlier._audit.views.data import IssueData
from pandas_outlier._display.values import show_column
from pandas_outlier._monitor.history import History
from pandas_outlier._table.names import Names
from pandas_outlier._table.schema import why_unreadable

OnMismatch = Literal["raise", "report"]


def mismatches(frame: pd.DataFrame, history: History) -> Iterator[IssueData]:
    """Yield an issue for each column that is absent from `frame`, unreadable there, or new.

    A file of format 1 or 2 does not list the columns that it left out, so none is new to it.
    """
    names, rows = Names(frame), history.rows
    for column in rows.columns:
        if column.label not in names:
            yield _issue(column.label, "absent", "The baseline expects this column.")
        elif column not in rows.identifiers and (why := why_unreadable(frame, column.field)):
            yield _issue(column.label, "unreadable", why)
    known = {names.position("", own.label) for own in rows.columns if own.label in names}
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
