"""The steps of `explain_model`: score the frame, pick the flagged rows, and explain them."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._common.arguments import flag
from pandas_outlier._common.options import ColumnChoice, ColumnLabels, Effort, Flagging
from pandas_outlier._common.warnings import quoted, warn
from pandas_outlier._models import tables
from pandas_outlier._models.donors import Donors
from pandas_outlier._models.estimators import needed_columns
from pandas_outlier._models.flags import find_cutoff
from pandas_outlier._models.invariants import Invariants
from pandas_outlier._models.options import ModelOptions
from pandas_outlier._models.row_pool import RowPool
from pandas_outlier._models.scorers import is_function, make_scorer
from pandas_outlier._models.search import Answer, Task, search_rows
from pandas_outlier._models.shapley import choose_background, contributions
from pandas_outlier._models.thread_safe import ThreadSafeCall
from pandas_outlier._table.misread import misread_message
from pandas_outlier._table.rows import find_rows
from pandas_outlier._table.table import check_frame, choose_columns

# New values come from a sample of so many unflagged rows, which holds a close match for most rows.
_DONORS = 2_000
# So many flagged rows are searched side by side, to share the overhead of each model call.
_ROWS_AT_ONCE = 100
# In a wide table, fewer rows are, so that they have at most this many cells between them.
_CELLS_AT_ONCE = 2_000


def explain_model(
    frame: pd.DataFrame,
    model: Any,
    flagging: Flagging,
    choice: ColumnChoice,
    options: ModelOptions,
    effort: Effort,
) -> pd.DataFrame:
    """Return the table that `options.layout` asks for.

    Inside, a higher score is always odder, and `sign` turns scores back to the user's direction.
    Scoring the frame and confirming the answers are exempt from the time limit.
    """
    sign = -1 if flag("ascending", flagging.ascending) else 1
    if sign < 0 and not is_function(model):
        raise ValueError("ascending=True is only for a function. A model's direction is known.")
    make = ThreadSafeCall(make_scorer, may_copy=False)  # Imports scikit-learn before the clock.
    with effort.start() as run:
        positions, may_change = _choose_columns(frame, model, choice, options.about)
        wanted = None if options.rows is None else find_rows(frame.index, "rows", options.rows)
        given = frame.iloc[:, positions].set_flags(allows_duplicate_labels=True)
        unlimited = run.until(np.inf)
        scorer = unlimited.wait_for(partial(make, model, given, sign))
        cutoff = find_cutoff(scorer, given, flagging, is_function(model), unlimited)
        is_flagged = scorer.scores > cutoff
        flagged = _rows_to_explain(scorer.scores, is_flagged, wanted, frame.index)
        if is_flagged.all():
            raise ValueError(
                f"{scorer.name} flags every row, so there is no ordinary row to compare with. Pass "
                "the whole table, with its ordinary rows, or pick the oddest with top=."
            )
        background = choose_background(scorer, is_flagged, len(may_change))
        if options.layout == "wide":
            pool = RowPool(given, scorer, background, flagged)
            players = _parts_within(pool, may_change)
            shown = _free_columns(pool, players, may_change)
            values = sign * contributions(pool, players, options.seed, run) + 0.0  # Never -0.0.
            _warn_if_cut_short(np.isnan(values).all(axis=1))
            wide = pd.DataFrame(values, frame.index[flagged], given.columns)
            return wide.iloc[:, sorted(shown, key=positions.__getitem__)]

        shuffled = np.random.default_rng(options.seed).permutation(np.flatnonzero(~is_flagged))
        pool = RowPool(given, scorer, np.sort(shuffled[:_DONORS]), flagged)
        donors = Donors(pool.columns, pool.parts, pool.donor_count)
        invariants, allowed = Invariants(donors), _parts_within(pool, may_change)
        _free_columns(pool, invariants.changeable(0, allowed), may_change)
        by_column = options.layout == "columns"
        task = Task(pool, donors, invariants, cutoff, allowed, options.max_features, by_column, run)
        answers = _search(task)
        if by_column:
            return tables.by_column(task, answers, frame.columns, positions)

        def shapley_values(among: np.ndarray) -> np.ndarray:
            compared = RowPool(given, scorer, background, flagged[among])
            return contributions(compared, allowed, options.seed, run)

        top = None if flagging.top is None else is_flagged.sum()
        table = tables.by_row(task, answers, shapley_values, sign, top)
    return table.set_axis(frame.index[flagged])


def _choose_columns(
    frame: pd.DataFrame, model: Any, choice: ColumnChoice, about: ColumnLabels
) -> tuple[list[int], set[int]]:
    """Return the positions of the columns that the model gets, and which of them may change.

    A model that knows its columns' names gets those, in its own order. The second result counts
    among the model's columns, not the frame's.
    """
    names = check_frame(frame)
    if (message := misread_message(frame)) is not None:
        warn(message)
    chosen = positions = choose_columns(names, len(frame), choice, {})
    if (needed := needed_columns(model)) is not None:
        if lacking := [label for label in needed if label not in names]:
            raise KeyError(
                f"The frame lacks {quoted(lacking)}, which the model was fitted on. Add them, or "
                "pass the whole Pipeline that makes them."
            )
        positions = names.positions("features", needed)
    if about is not None:
        chosen = names.positions("about", about)
        if unread := set(chosen) - set(positions):
            raise ValueError(
                f"about names {quoted(names.at(sorted(unread)))}, which the model does not use."
            )
    if not set(chosen) & set(positions):
        raise ValueError("No column is left to change. Check about=, features= and ignore=.")
    return positions, {slot for slot, j in enumerate(positions) if j in chosen}


def _rows_to_explain(
    scores: np.ndarray, is_flagged: np.ndarray, wanted: np.ndarray | None, index: pd.Index
) -> np.ndarray:
    """Return the positions of the flagged rows that are `wanted`, the oddest first."""
    flagged = np.flatnonzero(is_flagged)
    if wanted is not None:
        if len(unflagged := np.setdiff1d(wanted, flagged)):
            warn(f"Some of rows= get no line, as they are not flagged: {quoted(index[unflagged])}.")
        flagged = np.intersect1d(flagged, wanted)
    return flagged[np.argsort(-scores[flagged], kind="stable")]


def _parts_within(pool: RowPool, may_change: set[int]) -> list[int]:
    """Return the parts whose columns may all change."""
    return [slot for slot, part in enumerate(pool.parts) if may_change.issuperset(part)]


def _free_columns(pool: RowPool, parts: list[int], may_change: set[int]) -> set[int]:
    """Return the columns of `parts`, and warn of any others that the user allowed to change."""
    free = {j for part in parts for j in pool.parts[part]}
    if stuck := sorted(may_change - free):
        warn(
            f"{quoted(pool.rows.columns[stuck])} cannot change without columns that are left out, "
            "since they are tied together in every row, as the parts of a sum or of a one-hot "
            "encoded category are. Allow all of them with about=, features= or ignore=."
        )
    return free


def _search(task: Task) -> list[Answer]:
    """Return an answer for each flagged row.

    The rows are shared out among the workers, unless their scores depend on each other.
    """
    rows, run, answers = task.pool.flagged, task.run, []
    run.stage("Asking the model", len(rows))
    step = 1 + min(len(rows) // run.workers, _ROWS_AT_ONCE, _CELLS_AT_ONCE // (1 + len(task.parts)))
    batches = np.split(rows, [] if task.pool.scorer.is_relative else range(step, len(rows), step))
    for batch in run.map(search_rows, ((task, batch) for batch in batches)):
        answers += batch
        run.advance(len(batch))
    _warn_if_cut_short([not answer.is_finished for answer in answers])
    return answers


def _warn_if_cut_short(is_cut_short: Any) -> None:
    if count := sum(is_cut_short):
        warn(
            f"The time limit cut the search short for {count:,} of {len(is_cut_short):,} rows, so "
            "their answers are incomplete. Raise time_limit, or take fewer rows with top= or rows=."
        )
