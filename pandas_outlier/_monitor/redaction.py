"""Remove the personal identifiers from a baseline's history before it is saved."""

from dataclasses import replace

from pandas_outlier._engine.case import Rows
from pandas_outlier._monitor.history import History, digested
from pandas_outlier._persist.redaction import (
    FORMAT_ONLY,
    Redactor,
    needs_identifiers,
    refuse_personal_label,
)
from pandas_outlier._table.column import Column, combined_codes
from pandas_outlier._table.digests import form_of, is_format_only, keyed, without_digests
from pandas_outlier._table.personal import (
    are_named_or_checked,
    is_contact,
    personal_levels,
    whole_numbers,
)


def redact_history(history: History, redactor: Redactor) -> History:
    """Return the history as a file may hold it.

    A feature that must be left out joins the identifier columns, whose format is still checked.
    With a secret, identifiers are saved as keyed digests. Without one, only their formats and
    serial numbers are saved, from which nothing can be recovered. Raise a ValueError if no feature
    would be left to judge.

    A context column gets digests or raises, and a column label that is itself an identifier is
    replaced by its format in the list of labels.
    """
    rows = history.rows
    redacted = dict(enumerate(map(redactor.column, rows.features)))
    features = {j: column for j, column in redacted.items() if column is not None}
    if not any(j in features for j in history.targets):
        column = rows.features[history.targets[0]]
        raise needs_identifiers(column.label, "all that the baseline judges", column.is_category)
    others = [j for j in range(rows.width) if j not in features]
    identifiers = digested(rows.columns[j] for j in others)
    for column in digested(rows.identifiers):
        refuse_personal_label(column.label)
        if not redactor.key and not is_format_only(column.field):
            redactor.notices.add(FORMAT_ONLY, column.label)
    if redactor.key:
        identifiers = tuple(keyed(column, redactor.key) for column in identifiers)
    elif identifiers:
        whole_rows = combined_codes([column.values for column in rows.columns])
        identifiers = tuple(without_digests(column, whole_rows) for column in identifiers)
    context, time = (
        tuple(map(redactor.context, rows.context)),
        rows.time and _checked_time(rows.time),
    )
    saved = Rows(tuple(features.values()), context, time, identifiers)
    labels = tuple(form_of(label) if is_contact(label) else label for label in history.labels)
    return replace(history.rearranged(saved, [*features, *others]), labels=labels)


def _checked_time(time: Column) -> Column:
    """Return the time column, or raise a ValueError if it clearly holds personal identifiers.

    A running number is allowed, although it would count as an identifier in any other role.
    """
    refuse_personal_label(time.label)
    numbers = whole_numbers(time)
    if personal_levels(time.field).any() or (numbers and are_named_or_checked(time.label, numbers)):
        raise ValueError(
            f"The time {time.label!r} holds personal identifiers, which a saved file must not "
            "reveal. Fit again with a date or a row number as the time."
        )
    return time
