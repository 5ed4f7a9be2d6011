"""A baseline's history without its personal identifiers."""

from dataclasses import replace

from pandas_outlier._engine.case import Rows
from pandas_outlier._monitor.history import History, with_sealed_codes
from pandas_outlier._persist.redaction import (
    FORMAT_ONLY,
    Redactor,
    needs_identifiers,
    refuse_personal_label,
)
from pandas_outlier._table.column import Column, combined_codes
from pandas_outlier._table.personal import (
    are_named_or_checked,
    is_contact,
    personal_levels,
    whole_numbers,
)
from pandas_outlier._table.sealed import form_of, is_format_only, keyed, without_digests


def redact_history(history: History, redactor: Redactor) -> History:
    """Return the history as a file may hold it.

    A feature that must be left out joins the identifier columns, whose format is still checked.
    """
    rows = history.rows
    redacted = dict(enumerate(map(redactor.column, rows.features)))
    features = {j: column for j, column in redacted.items() if column is not None}
    if not any(j in features for j in history.targets):
        column = rows.features[history.targets[0]]
        raise needs_identifiers(column.label, "all that the baseline judges", column.is_category)
    others = [j for j in range(rows.width) if j not in features]
    codes = with_sealed_codes(
        replace(rows, identifiers=tuple(rows.columns[j] for j in others))
    ).identifiers
    for column in with_sealed_codes(rows).identifiers:
        refuse_personal_label(column.label)
        if not redactor.key and not is_format_only(column.field):
            redactor.notices.add(FORMAT_ONLY, column.label)
    if redactor.key:
        codes = tuple(keyed(column, redactor.key) for column in codes)
    elif codes:
        whole_rows = combined_codes([column.values for column in rows.columns])
        codes = tuple(without_digests(column, whole_rows) for column in codes)
    order = [*features, *others]
    return replace(
        history,
        rows=Rows(
            tuple(features.values()),
            tuple(map(redactor.context, rows.context)),
            rows.time and _checked_time(rows.time),
            codes,
        ),
        targets=tuple(slot for slot, j in enumerate(order) if j in history.targets),
        positions=tuple(history.positions[j] for j in order),
        labels=tuple(form_of(label) if is_contact(label) else label for label in history.labels),
    )


def _checked_time(time: Column) -> Column:
    """Return the time column, unless it is plainly personal. Any running number may be a time."""
    refuse_personal_label(time.label)
    numbers = whole_numbers(time)
    if personal_levels(time.field).any() or (numbers and are_named_or_checked(time.label, numbers)):
        raise ValueError(
            f"The time {time.label!r} holds personal identifiers, which a saved file must not "
            "reveal, and digests have no order. Fit again with a date or a row number as the time."
        )
    return time
