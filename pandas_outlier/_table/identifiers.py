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
from pandas_outlier._table.table import IDENTIFIER, Table, is_identifier, names_things
from pandas_outlier._table.text import FEW_LEVELS, NO_VALUE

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
    like prose. Their format is checked as text, unless they are running numbers.
    """
    features = dict(zip(table.positions, table.columns, strict=True))
    identifiers, notices = dict(table.left_out), Notices()
    for j, column in list(features.items()):
        is_whole = column.kind == "number" and not column.field.is_year and are_whole(column.values)
        if is_whole and j not in wanted and len(features) > 1 and numbers_the_rows(column):
            identifiers[j] = features.pop(j)
            notices.add(IDENTIFIER, column.label)
        elif names_things(column) and len(pd.unique(present(column.values))) > FEW_LEVELS:
            features[j] = Names(frame).with_clashes(read_category(column.label, frame.iloc[:, j]))
    notices.emit()
    for j, left_out in table.left_out.items():
        if left_out is None or (names_things(left_out) and not is_counter(left_out)):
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


def is_counter(column: Column) -> bool:
    """Return whether whole numbers only number the rows, by either test for that."""
    return is_identifier(column) or numbers_the_rows(column)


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
