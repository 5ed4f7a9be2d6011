"""Read a frame whose outliers are known, and the arguments that name its columns."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from pandas_outlier._common.arguments import as_list
from pandas_outlier._common.options import ColumnChoice, Flagging, Groups
from pandas_outlier._common.run import Run
from pandas_outlier._common.warnings import quoted
from pandas_outlier._table.labels import (
    Labels,
    read_labels,
    row_values,
    warn_if_made_from_a_feature,
)
from pandas_outlier._table.leaks import warn_of_leaks
from pandas_outlier._table.names import Names
from pandas_outlier._table.table import Table, check_frame, choose_columns, read_table


def read_labelled(
    frame: pd.DataFrame,
    flagging: Flagging,
    choice: ColumnChoice,
    run: Run,
    roles: Mapping[int, str] | None = None,
    required: Sequence[int] = (),
    required_by: str = "require",
    for_new_rows: bool = False,
    keeps_unlabelled: bool = False,
) -> tuple[Table, Labels]:
    """Return the feature columns of a frame and its outlier labels, and warn of label leakage.

    `roles` maps the position of each column that is no feature to the argument that took it, such
    as `context`. `required` and `required_by` are as in `read_features`. With `for_new_rows`, the
    table is for fitting a baseline: it needs no outliers, and keeps its constant columns. With
    `keeps_unlabelled`, rows without a label count as normal instead of being left out.
    """
    names, roles = check_frame(frame), dict(roles or {})
    flags = row_values(frame, names, "outlier_col", flagging.outlier_col)
    if flags.position is not None:
        if flags.position in roles:
            raise ValueError(f"{flags.column!r} is both outlier_col and a {roles[flags.position]}.")
        roles[flags.position] = "outlier_col"
    choose_columns(names, len(frame), choice, roles)  # This refuses a huge table before it is read.
    labels = read_labels(
        flags.series, flagging, not for_new_rows, keeps_unlabelled=keeps_unlabelled
    )
    table = read_features(
        frame, names, choice, roles, labels.known, required, required_by, run, for_new_rows
    )
    warn_if_made_from_a_feature(flags, table.columns)
    if not for_new_rows:
        warn_of_leaks(table.columns, labels)
    return table, labels


def as_setting(flagging: Flagging) -> Flagging:
    """Return the options for a result's `settings`, without labels that were given as an array."""
    is_label = isinstance(flagging.outlier_col, Hashable)
    return flagging if is_label else replace(flagging, outlier_col=None)


def read_features(
    frame: pd.DataFrame,
    names: Names,
    choice: ColumnChoice,
    roles: dict[int, str],
    rows: np.ndarray,
    required: Sequence[int],
    required_by: str,
    run: Run,
    for_new_rows: bool = False,
) -> Table:
    """Return the chosen feature columns, judged on the mask `rows`.

    The positions in `required` must be among them, or a ValueError names the argument
    `required_by`. Columns that are required or listed in `features` are kept even if they look like
    identifiers.
    """
    chosen = choose_columns(names, len(frame), choice, roles)
    ignored = names.positions("ignore", choice.ignore)
    taken = dict.fromkeys(ignored, "ignore") | roles
    for j in set(required) - set(chosen):
        clash = f"is in {taken[j]}" if j in taken else "is not in features"
        raise ValueError(
            f"{required_by} names {names.labels[j]!r}, which {clash}. Change one of the two."
        )
    wanted = required if choice.features is None else chosen
    # New rows may break a constant. An empty column does not even tell what kind it is.
    constant = [j for j in chosen if for_new_rows and frame.iloc[:, j].notna().any()]
    table = read_table(frame, names, chosen, rows, run, wanted, constant)
    if table.complete and (lost := set(required) - set(table.positions)):
        label = names.labels[min(lost)]
        raise ValueError(f"{required_by} names {label!r}, which is left out. The warning says why.")
    return replace(table, ignored=tuple(names.at(ignored)))


def read_pairs(
    names: Names, never_together: Groups, required: Sequence[int]
) -> list[tuple[int, int]]:
    """Return the pairs of column positions that `never_together` keeps apart.

    The argument is a list of groups of two or more labels, or one such group on its own.
    """
    groups = [] if never_together is None else as_list(never_together)
    if groups and all(group in names or isinstance(group, str) for group in groups):
        groups = [groups]
    pairs: list[tuple[int, int]] = []
    for group in groups:
        positions = names.positions("never_together", as_list(group))
        if len(positions) < 2:
            raise ValueError(
                f'never_together takes pairs of different columns, such as [("a", "b")]; '
                f"got {group!r}."
            )
        pairs += combinations(positions, 2)
    for pair in pairs:
        if set(pair) <= set(required):
            both = quoted(names.labels[j] for j in pair)
            raise ValueError(f"require and never_together contradict each other on {both}.")
    return pairs
