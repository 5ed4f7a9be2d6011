"""Tell identifiers and numeric labels, whose size means nothing, from measurements."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from pandas_outlier._common.statistics import are_whole, present
from pandas_outlier._common.warnings import Notices
from pandas_outlier._table.cells import UNREADABLE, read_category
from pandas_outlier._table.column import Column
from pandas_outlier._table.names import Names
from pandas_outlier._table.table import IDENTIFIER, Table, is_identifier
from pandas_outlier._table.text import FEW_LEVELS, NO_VALUE

# A label that ends in one of these words says that its numbers name things.
_NAMING_LABEL = re.compile(r"(?i:(^|[\W_])(id|code|zip|zipcode|postcode|key|phone))$|[a-z]I[Dd]$")
# Longer text is prose, whatever digits it holds.
LONGEST_CODE = 40
# This many values are enough to judge what a column holds.
_SAMPLED_ROWS = 5_000
# A serial number has a digit and no spaces.
_SERIAL = re.compile(r"(?=.*\d)[\w#/-]+")
# This share of the values must be serial numbers, and distinct. The rest may be entry errors.
_NEARLY_ALL = 0.9


def split_off_identifiers(
    frame: pd.DataFrame, table: Table, wanted: Collection[int]
) -> tuple[dict[int, Column], dict[int, Column]]:
    """Return the features and the identifier columns, each by position in the frame.

    Whole numbers that name things, such as shops, become categories. Those that number the rows
    become identifiers, unless they are `wanted` or the last feature. The columns that the table
    left out as near-unique or unreadable are identifiers too, if their values look like it and not
    like prose.
    """
    features = dict(zip(table.positions, table.columns, strict=True))
    identifiers, notices = dict(table.left_out), Notices()
    for j, column in list(features.items()):
        if column.kind != "number" or column.field.is_year or not are_whole(column.values):
            continue
        may_leave = j not in wanted and len(features) > 1
        is_running = may_leave and numbers_the_rows(column)
        names_things = not is_running and _names_things(column)
        if names_things:
            features[j] = Names(frame).with_clashes(read_category(column.label, frame.iloc[:, j]))
        if is_running or (names_things and may_leave and is_identifier(features[j])):
            identifiers[j] = features.pop(j)
            notices.add(IDENTIFIER, column.label)
    notices.emit()
    for j in [j for j, column in identifiers.items() if column is None]:
        with suppress(*UNREADABLE):  # They have had their warning.
            identifiers[j] = read_category(frame.columns[j], frame.iloc[:, j])
    order = sorted(identifiers, key=lambda j: repr(frame.columns[j]))
    return features, {
        j: c for j in order if (c := identifiers[j]) is not None and looks_like_identifiers(c)
    }


def looks_like_identifiers(column: Column) -> bool:
    """Return whether most values look like identifiers: short, with a digit or all in capitals."""
    if not column.is_category:
        return True
    levels = column.field.levels
    texts = [str(level) for level in levels[:: 1 + len(levels) // 500] if level is not None]
    texts = [text for text in texts if text.strip().lower() not in NO_VALUE]
    fit = [
        len(text) <= LONGEST_CODE
        and (any(map(str.isdigit, text)) or (text.isalpha() and text.isupper()))
        for text in texts
    ]
    return sum(fit) > 0.7 * len(texts)


def are_serial(values: Sequence[object]) -> bool:
    """Return whether the values only number their rows, as 1041 or T-0007 do, unlike names."""
    some = [str(value) for value in values[:: 1 + len(values) // _SAMPLED_ROWS]]
    is_serial = np.mean([bool(_SERIAL.fullmatch(text)) for text in some]) > _NEARLY_ALL
    return bool(is_serial and len(set(map(str, values))) > _NEARLY_ALL * len(values))


def numbers_the_rows(column: Column) -> bool:
    """Return whether the column is a running number, perhaps with skips and a few repeats.

    A measurement whose values often lie one step apart would repeat a value about as often.
    """
    steps = np.diff(np.sort(present(column.values)))
    sizes, counts = np.unique(steps[steps > 0], return_counts=True)
    most, repeats = counts.max(initial=0), np.count_nonzero(steps == 0)
    if most < max(50, len(steps) / 20) or repeats > min(most / 10, 0.03 * len(steps)):
        return False
    # Evenly spaced values with a wider step are a setting, such as a dose or a depth.
    return bool(sizes[counts.argmax()] == 1 or most < len(steps) / 2)


def _names_things(column: Column) -> bool:
    """Return whether whole numbers stand for many categories, as their label `shop_id` says."""
    is_named = _NAMING_LABEL.search(str(column.label))
    return bool(is_named and len(pd.unique(present(column.values))) > FEW_LEVELS)
