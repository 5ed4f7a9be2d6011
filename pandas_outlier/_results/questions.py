"""Read a frame and its arguments as a question about known outliers."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._run import Run
from pandas_outlier._subspace.diagnosis import skewed_columns, small_context_groups
from pandas_outlier._subspace.options import check_options
from pandas_outlier._subspace.problem import Question
from pandas_outlier._table.cells import read_column
from pandas_outlier._table.column import Column
from pandas_outlier._table.labels import Labels, read_labels, warn_of_restated_label
from pandas_outlier._table.names import Names, as_list
from pandas_outlier._table.table import Table, check_frame, choose_columns, read_table
from pandas_outlier._warnings import Notices, quoted, warn


@dataclass(frozen=True, eq=False)
class Asked:
    """A question, and what it takes to answer in the user's own labels."""

    question: Question
    table: Table
    index: pd.Index
    given: dict[str, Any]


def read_labelled(
    frame: pd.DataFrame,
    given: dict[str, Any],
    run: Run,
    context: Sequence[int] = (),
    required: Sequence[int] = (),
) -> tuple[Table, Labels]:
    names = check_frame(frame)
    position = names.position("outlier_col", given["outlier_col"])
    roles = dict.fromkeys(context, "context")
    if position in roles:
        raise ValueError(f"{names.labels[position]!r} is both outlier_col and a context.")
    roles[position] = "outlier_col"
    chosen = choose_columns(names, len(frame), given["features"], given["ignore"], roles)
    ignored = names.positions("ignore", given["ignore"])
    for j in set(required) - set(chosen):
        clash = (
            f"is in {roles.get(j, 'ignore')}" if j in (*roles, *ignored) else "is not in features"
        )
        raise ValueError(
            f"require names {names.labels[j]!r}, which {clash}. Change one of the two."
        )
    ways = given["outlier_value"], given["top"], given["threshold"]
    labels = read_labels(frame.iloc[:, position], *ways)
    wanted = required if given["features"] is None else chosen
    table = read_table(frame, names, chosen, labels.known, run, wanted)
    warn_of_restated_label(table, labels)
    return table, labels


def read_question(frame: pd.DataFrame, given: dict[str, Any], run: Run) -> Asked:
    options, names = check_options(given), check_frame(frame)
    context = names.positions("context", given["context"])
    required = names.positions("require", given["require"])
    apart = _read_pairs(names, given["never_together"])
    if len(required) > options.max_features:
        raise ValueError(
            f"require names {len(required)} columns, which contradicts "
            f"max_features={options.max_features}."
        )
    for pair in apart:
        if set(pair) <= set(required):
            both = quoted(names.labels[j] for j in pair)
            raise ValueError(f"require and never_together contradict each other on {both}.")
    table, labels = read_labelled(frame, given, run, context, required)
    slots = {position: j for j, position in enumerate(table.positions)}
    for j in set(required) - set(slots) if table.complete else ():
        raise ValueError(f"require names {names.labels[j]!r}, which is left out: see the warning.")
    options = replace(
        options,
        require=tuple(slots[j] for j in required if j in slots),
        never_together=tuple((slots[a], slots[b]) for a, b in apart if a in slots and b in slots),
    )
    shared = _read_context(frame, names, context)
    question = Question(table.columns, shared, labels, np.zeros(len(frame), dtype=bool), options)
    if small := small_context_groups(question):
        warn(
            f"{small:,} of the groups of context {quoted(c.label for c in shared)} have fewer than "
            f"k_max={options.k_max} rows, so their rows look sparse everywhere. "
            "Bin the column, with pd.cut or pd.qcut."
        )
    if options.scale == "log" and (unlogged := skewed_columns(question, positive=False)):
        warn(
            f'scale="log" does not log {quoted(table.labels(unlogged))}: skewed, but with zeros or '
            "negative values. Transform such columns first, with np.log1p or np.arcsinh."
        )

    def labelled(positions: Sequence[int]) -> list[Hashable]:
        return [names.labels[j] for j in positions]

    resolved = {
        "features": table.labels(range(len(table.columns))),
        "ignore": labelled(names.positions("ignore", given["ignore"])),
        "require": labelled(required),
        "never_together": [tuple(labelled(pair)) for pair in apart],
        "context": labelled(context),
        "radius": options.radius,
        "random_state": options.seed,
    }
    return Asked(question, table, frame.index.copy(), given | resolved)


def _read_pairs(names: Names, never_together: Any) -> list[tuple[int, int]]:
    """A list of pairs or larger groups, or one group on its own."""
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
    return pairs


def _read_context(
    frame: pd.DataFrame, names: Names, positions: Sequence[int]
) -> tuple[Column, ...]:
    notices = Notices()
    read = [read_column(names.labels[j], frame.iloc[:, j], notices) for j in positions]
    notices.emit()
    if None in read:
        label = names.labels[positions[read.index(None)]]
        raise ValueError(f"context names {label!r}, which cannot be used: see the warning.")
    return tuple(filter(None, read))
