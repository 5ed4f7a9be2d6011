"""Choose a frame's feature columns and read them."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pandas_outlier._common import limits
from pandas_outlier._common.options import ColumnChoice
from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import are_whole, is_constant, present
from pandas_outlier._common.warnings import Notices, quoted, warn
from pandas_outlier._table.cells import CATEGORY_NOTICES, read_column
from pandas_outlier._table.column import Column
from pandas_outlier._table.fillers import note_fillers
from pandas_outlier._table.misread import misread_message
from pandas_outlier._table.names import Names

# A label that ends in one of these words says that its numbers name things.
_NAMING_LABEL = re.compile(r"(?i:(^|[\W_])(id|code|zip|zipcode|postcode|key|phone))$|[a-z]I[Dd]$")
_CONSTANT = (
    "Left out {}: constant or wholly missing columns cannot tell rows apart. To avoid this "
    "warning, list them in ignore=."
)
IDENTIFIER = (
    "Left out {}: the values look like identifiers, since most rows have their own. To have rows "
    "named by such a column, make it the index with df.set_index(column). To use it as a feature, "
    "list it in features=, and to avoid this warning, in ignore=."
)


@dataclass(frozen=True, eq=False)
class Table:
    """Hold the feature columns, sorted by name so that the frame's order never breaks a tie.

    A *position* is a column's place in the frame, and a *slot* is its place in `columns`.
    """

    columns: tuple[Column, ...]
    positions: tuple[int, ...]  # Where each column is in the frame.
    complete: bool  # False if time ran out while reading.
    index: pd.Index
    ignored: tuple[Hashable, ...] = ()
    # This has the identifier columns by position, and None for those that could not be read.
    left_out: dict[int, Column | None] = field(default_factory=dict)

    @property
    def choice(self) -> ColumnChoice:
        """Return the columns that were used and ignored, for a result's settings."""
        return ColumnChoice(self.labels(range(len(self.columns))), list(self.ignored))

    def slots(self, positions: Iterable[int]) -> tuple[int, ...]:
        """Return the slots of the columns at these positions, skipping those that were left out."""
        return tuple(self.positions.index(j) for j in positions if j in self.positions)

    def slot_pairs(self, pairs: Iterable[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
        """Return pairs of positions as pairs of slots, if both columns were kept."""
        return tuple((both[0], both[1]) for both in map(self.slots, pairs) if len(both) == 2)

    def index_of(self, position: int) -> int | None:
        return self.positions.index(position) if position in self.positions else None

    def in_frame_order(self, columns: Iterable[int]) -> list[int]:
        return sorted(map(int, columns), key=self.positions.__getitem__)

    def labels(self, columns: Iterable[int]) -> list[Hashable]:
        return [self.columns[j].label for j in self.in_frame_order(columns)]


def check_frame(frame: pd.DataFrame) -> Names:
    """Return the frame's labels, or raise if it is no DataFrame, is empty or is too long."""
    names = Names(frame)
    if frame.empty:
        rows, columns = frame.shape
        raise ValueError(f"The frame is empty: it has {rows} rows and {columns} columns.")
    limits.refuse_above(limits.ROWS, len(frame), "rows", "Sample the normal rows first.")
    return names


def choose_columns(
    names: Names, rows: int, choice: ColumnChoice, roles: dict[int, str]
) -> list[int]:
    """Return the positions of the feature columns, or raise if there are too many.

    `roles` maps the position of each column that is no feature to the argument that took it.
    """
    taken = dict.fromkeys(names.positions("ignore", choice.ignore), "ignore") | roles
    chosen = names.positions("features", choice.features)
    for j in set(chosen) & set(taken):
        raise ValueError(f"{names.labels[j]!r} is in both features and {taken[j]}. Keep it in one.")
    if choice.features is None:
        chosen = [j for j in range(len(names.labels)) if j not in taken]
    fewer = "Choose fewer columns with features= or ignore="
    limits.refuse_above(limits.COLUMNS, len(chosen), "columns", f"{fewer}.")
    limits.refuse_above(limits.CELLS, rows * len(chosen), "cells", f"{fewer}, or sample the rows.")
    return chosen


def read_table(
    frame: pd.DataFrame,
    names: Names,
    chosen: Sequence[int],
    rows: np.ndarray,
    run: Run,
    wanted: Iterable[int] = (),
    keep_constant: Iterable[int] = (),
) -> Table:
    """Read all rows of the chosen columns, and leave out those of no use, with a warning.

    Whether a column is constant or an identifier is judged on the mask `rows`. Columns that the
    user `wanted` by name are read first, and are kept even if they look like identifiers. If time
    runs out, the table has the columns read so far.
    """
    wanted, keep_constant = set(wanted), set(keep_constant)
    in_use = slice(None) if rows.all() else rows
    notices, complete = Notices(), True
    if (message := misread_message(frame)) is not None:
        warn(message)
    kept: dict[int, Column] = {}
    left_out: dict[int, Column | None] = {}
    for j in sorted(chosen, key=lambda j: j not in wanted):
        if kept and run.remaining <= 0:
            complete = False
            break
        column = read_column(names.labels[j], frame.iloc[:, j], own := Notices())
        if column is None:
            left_out[j] = None
        elif j not in keep_constant and _never_varies(column.take(in_use)):
            own.add(_CONSTANT, column.label)
        elif j not in wanted and _identifies_rows(column.take(in_use)):
            own.add(IDENTIFIER, column.label)
            left_out[j] = column
        else:
            what = f"categories in {column.label!r}"
            fix = "Merge the rare ones, or list the column in ignore=."
            limits.refuse_above(limits.LEVELS, len(column.field.levels), what, fix)
            note_fillers(column.take(in_use), own)
            kept[j] = names.with_clashes(column)
        notices.extend(own, without=() if j in kept else CATEGORY_NOTICES)
    notices.emit()
    if not kept:
        found = quoted(names.at(chosen))
        why = f"{found} cannot be used (see the warnings)" if chosen else "all are excluded"
        raise ValueError(
            f"No usable feature columns: {why}. Check features= and ignore=.{names.misread_hint}"
        )
    order = sorted(kept, key=lambda j: (str(names.labels[j]), repr(names.labels[j])))
    columns = tuple(kept[j] for j in order)
    return Table(columns, tuple(order), complete, frame.index.copy(), left_out=left_out)


def _never_varies(column: Column) -> bool:
    """Return whether every row has the same value, up to rounding, or every row is missing."""
    if column.is_category:
        return bool(column.values.min() == column.values.max())
    values = present(column.values)
    # One value beside missing ones does vary, since being missing may be the clue.
    return not len(values) or (len(values) == len(column.values) and is_constant(values))


def names_things(column: Column) -> bool:
    """Return whether a column holds whole numbers that are only names, as its label says."""
    is_named = column.kind == "number" and _NAMING_LABEL.search(str(column.label))
    return bool(is_named and not column.field.is_year and are_whole(column.values))


def _identifies_rows(column: Column) -> bool:
    """Return whether a column is an identifier. Numbers that are names may repeat, as text may."""
    if names_things(column) and _are_nearly_unique(column.values):
        return True
    return is_identifier(column)


def _are_nearly_unique(values: np.ndarray) -> bool:
    """Return whether there are 10 distinct values and over 0.9 per row, or 50 and over 0.5."""
    levels, rows = len(pd.unique(values)), len(values)
    return (levels >= 10 and levels > 0.9 * rows) or (levels >= 50 and levels > rows / 2)


def is_identifier(column: Column) -> bool:
    """Return whether a column is a running integer, or a category with nearly unique values."""
    if column.is_category:
        return _are_nearly_unique(column.values)
    return _is_dense_and_distinct(column)


def _is_dense_and_distinct(column: Column) -> bool:
    """Return whether the column holds at least 20 distinct integers, packed densely and evenly.

    By the birthday bound, n random measurements among at most n**2 / 20 possible values would
    repeat about ten times. A counter never does, even after rows were filtered out. One wide gap
    between the values suggests a measurement with an outlier instead.
    """
    values = present(column.values)
    if column.kind != "number" or len(values) < 20 or not are_whole(values):
        return False
    rows, span = len(values), float(values.max()) - float(values.min()) + 1
    if not rows <= span <= rows**2 / 20:
        return False
    steps = np.diff(np.sort(values))
    return bool(steps.min() > 0 and steps.max() <= max(20 * span / rows, 0.05 * span))
