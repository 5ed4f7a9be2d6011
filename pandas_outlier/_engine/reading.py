"""Read a frame for the engine, and give each column its role."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._common.arguments import as_list
from pandas_outlier._common.options import ColumnChoice, Flagging
from pandas_outlier._common.run import Run
from pandas_outlier._engine.case import Rows
from pandas_outlier._engine.options import ReasonOptions
from pandas_outlier._table.collinear import find_collinear
from pandas_outlier._table.identifiers import split_off_identifiers
from pandas_outlier._table.keys import (
    hint_at_time,
    read_context,
    read_time,
    warn_of_missing_time,
    with_index_levels,
)
from pandas_outlier._table.labelled import read_features, read_labelled
from pandas_outlier._table.labels import Labels
from pandas_outlier._table.names import Names
from pandas_outlier._table.table import Table, check_frame


@dataclass(frozen=True, eq=False)
class Compared:
    """Hold a frame as the engine's rows, with what is needed to relate results to the frame."""

    rows: Rows
    targets: list[int]  # The features and identifiers that may be blamed.
    positions: tuple[int, ...]  # Where each feature and identifier is in the frame.
    labels: Labels  # Without flags, every row is normal.
    table: Table  # The features before collinear columns were dropped.


def read_compared(
    frame: pd.DataFrame,
    flagging: Flagging | None,
    choice: ColumnChoice,
    options: ReasonOptions,
    run: Run,
    for_new_rows: bool = False,
) -> Compared:
    """Return the frame's features, identifiers, context and time, and the labels of its rows.

    Context and time may also name index levels. Of collinear columns only one is kept, preferably
    one that may be blamed. `for_new_rows` keeps those and constant columns, since rows that are
    judged later may well differ in them. Identifiers may be blamed unless `about` names the
    targets.
    """
    check_frame(frame)
    keys = _labels(frame, options.context) + ([] if options.time is None else [options.time])
    frame = with_index_levels(frame, keys)
    names = Names(frame)
    context = names.positions("context", options.context)
    roles = dict.fromkeys(context, "context")
    time = None if options.time is None else names.position("time", options.time)
    if time is not None:
        if time in roles:
            raise ValueError(f"{names.labels[time]!r} is both time and context. Keep it in one.")
        roles[time] = "time"
    about = names.positions("about", options.about)
    if options.about is not None and not about:
        raise ValueError("about is empty. Name the columns that may be blamed, or leave it out.")
    if flagging is None:
        everyone = np.ones(len(frame), dtype=bool)
        labels = Labels(~everyone, everyone)
        table = read_features(
            frame, names, choice, roles, everyone, about, "about", run, for_new_rows
        )
    else:
        table, labels = read_labelled(
            frame, flagging, choice, run, roles, about, "about", for_new_rows
        )
    wanted = about if choice.features is None else table.positions
    features, codes = split_off_identifiers(frame, table, wanted)
    positions = list(features)
    columns = list(features.values())
    blamed = [positions.index(j) for j in about] or range(len(columns))
    kept = list(range(len(columns)))
    if not for_new_rows:
        for collinear in find_collinear(columns, np.flatnonzero(labels.known)):
            first = min(collinear, key=lambda j: (j not in blamed, j))
            kept = [j for j in kept if j == first or j not in collinear]
    rows = Rows(
        tuple(columns[j] for j in kept),
        read_context(frame, names, context),
        None if time is None else read_time(names.labels[time], frame.iloc[:, time]),
        tuple(codes.values()),
    )
    warn_of_missing_time(rows.time)
    if time is None:
        hint_at_time(frame.index, rows.features, rows.context)
    targets = [slot for slot, j in enumerate(kept) if j in blamed]
    targets += [] if about else range(len(kept), len(kept) + len(codes))
    return Compared(rows, targets, (*(positions[j] for j in kept), *codes), labels, table)


def _labels(frame: pd.DataFrame, labels: Any) -> list[Hashable]:
    """Return one column label, or several, as a list. A tuple may be a single label."""
    if labels is None:
        return []
    return [labels] if labels in Names(frame) else as_list(labels)
