"""`explain_model`."""

from collections.abc import Hashable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._common.arguments import flag, one_of, whole
from pandas_outlier._common.options import ColumnChoice, ColumnLabels, Effort, Flagging
from pandas_outlier._common.run import OutOfTime, Run
from pandas_outlier._common.statistics import equal_to
from pandas_outlier._common.warnings import quoted, warn
from pandas_outlier._engine.views.tables import as_texts
from pandas_outlier._models.estimators import needed_columns
from pandas_outlier._models.row_pool import RowPool
from pandas_outlier._models.scorers import Scorer, is_function, make_scorer
from pandas_outlier._models.search import Answer, Search, Task, sources_of
from pandas_outlier._models.sentences import model_sentence
from pandas_outlier._models.thread_safe import ThreadSafeCall
from pandas_outlier._table.labels import read_labels
from pandas_outlier._table.misread import misread_message
from pandas_outlier._table.rows import find_rows
from pandas_outlier._table.table import check_frame, choose_columns

# Values come from so many unflagged rows.
_DONORS = 2_000
# The model is asked about so many flagged rows at once, or in a wide table about so many cells.
_ROWS_AT_ONCE, _CELLS_AT_ONCE = 100, 2_000
# A relative score takes the whole frame at each call, so more rows share that cost.
_RELATIVE_ROWS_AT_ONCE = 1_000
# A level that this share of the rows have is common, as is a number with so many on each side.
_COMMON = 0.1


def explain_model(
    frame: pd.DataFrame,
    model: Any,
    flagging: Flagging,
    choice: ColumnChoice,
    about: ColumnLabels,
    max_features: int,
    seed: int,
    effort: Effort,
    *,
    layout: str,
    rows: Any,
) -> pd.DataFrame:
    most, sign = whole("max_features", max_features, 1), _sign(flagging, model)
    by_column = one_of("layout", layout, ["rows", "columns"]) == "columns"
    make = ThreadSafeCall(
        make_scorer, may_copy=False
    )  # Loads scikit-learn before the clock starts.
    with effort.start() as run:
        positions, may_change = _columns(frame, model, choice, about)
        wanted = None if rows is None else find_rows(frame.index, "rows", rows)
        given = frame.iloc[:, positions].set_flags(allows_duplicate_labels=True)
        unlimited = run.until(np.inf)
        scorer = unlimited.wait_for(partial(make, model, given, sign))
        is_flagged, cutoff = _flag(scorer, given, flagging, is_function(model), unlimited)
        flagged = _explained(scorer.scores, is_flagged, wanted, frame.index)
        held = RowPool(given, _donors(is_flagged, scorer.name, seed), flagged)
        allowed = [slot for slot, part in enumerate(held.parts) if may_change.issuperset(part)]
        task = Task(held.donors, partial(held.ask, scorer, run), cutoff, allowed, most, by_column)
        answers = _search(task, scorer.scores[flagged], scorer.is_relative, run)
        if by_column:
            shares = _shares(held, answers, allowed).set_axis(positions)
            return _by_column(shares, frame.columns)
        after = _scores_after(held, scorer, answers, unlimited)
    top = None if flagging.top is None else int(is_flagged.sum())
    lines = [
        _line(held, *own, top) for own in zip(held.flagged, answers, after <= cutoff, strict=True)
    ]
    data = {
        "features": pd.Series([list(changes) for changes, _ in lines], dtype=object),
        "changes": pd.Series([changes for changes, _ in lines], dtype=object),
        "score": sign * scorer.scores[flagged],
        "score_after": sign * after,
        "cleared": after <= cutoff,
        "reason": as_texts([text for _, text in lines]),
    }
    return pd.DataFrame(data).set_axis(frame.index[flagged])


def _sign(flagging: Flagging, model: Any) -> int:
    if not flag("ascending", flagging.ascending):
        return 1
    if not is_function(model):
        raise ValueError("ascending is for a function. Which way a model's score runs is known.")
    return -1


def _columns(
    frame: pd.DataFrame, model: Any, choice: ColumnChoice, about: ColumnLabels
) -> tuple[list[int], set[int]]:
    """The positions of those that the model gets, and which of these may change."""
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
                f"about names {quoted(names.at(sorted(unread)))}, which the model does not get."
            )
    if not set(chosen) & set(positions):
        raise ValueError("No column is left to change. Check about=, features= and ignore=.")
    return positions, {slot for slot, j in enumerate(positions) if j in chosen}


def _flag(
    scorer: Scorer, frame: pd.DataFrame, flagging: Flagging, may_be_reversed: bool, run: Run
) -> tuple[np.ndarray, float]:
    """Which rows are flagged, and the highest score that clears one."""
    if flagging.top is None and flagging.threshold is None:
        cutoff = _own_cutoff(scorer, frame, run)
        return scorer.scores > cutoff, cutoff
    sign = -1 if flagging.ascending else 1
    series = pd.Series(sign * scorer.scores, name="score")
    labels = read_labels(series, flagging, needs_outliers=False, may_be_reversed=may_be_reversed)
    if flagging.threshold is None:
        return labels.outlier, float(scorer.scores[~labels.outlier].max())
    return labels.outlier, float(np.nextafter(sign * flagging.threshold, -np.inf))


def _own_cutoff(scorer: Scorer, frame: pd.DataFrame, run: Run) -> float:
    """The usual one for such a model, unless its `predict` shows that it has another."""
    if scorer.cutoff is None:
        raise ValueError(f"{scorer.name} scores rows, but flags none. Pass top= or threshold=.")
    if scorer.predict is None:
        return scorer.cutoff
    predicted = run.wait_for(partial(scorer.predict, frame, np.arange(len(frame)))) == 1
    for cutoff in (scorer.cutoff, scorer.scores[~predicted].max(initial=-np.inf)):
        if np.array_equal(predicted, scorer.scores > cutoff):
            return float(cutoff)
    warn(
        f"This {scorer.name} does not predict by a cutoff on its decision_function, so other rows "
        "are flagged here than by its predict. Pass a function from a frame to scores instead."
    )
    return scorer.cutoff


def _explained(
    scores: np.ndarray, is_flagged: np.ndarray, wanted: np.ndarray | None, index: pd.Index
) -> np.ndarray:
    """The flagged rows that are wanted, oddest first."""
    flagged = np.flatnonzero(is_flagged)
    if wanted is not None:
        if len(unflagged := np.setdiff1d(wanted, flagged)):
            warn(f"Left out of rows=, since they are not flagged: {quoted(index[unflagged])}.")
        flagged = np.intersect1d(flagged, wanted)
    return flagged[np.argsort(-scores[flagged], kind="stable")]


def _donors(is_flagged: np.ndarray, name: str, seed: int) -> np.ndarray:
    rest = np.flatnonzero(~is_flagged)
    if not len(rest):
        raise ValueError(
            f"{name} flags every row, so none shows what it lets go. Pass the whole table, "
            "with its ordinary rows; top= then picks the oddest."
        )
    return np.sort(np.random.default_rng(seed).choice(rest, min(len(rest), _DONORS), replace=False))


def _search(task: Task, scores: np.ndarray, is_relative: bool, run: Run) -> list[Answer | None]:
    """None for a row that the time did not reach."""
    run.stage("Asking the model", len(scores))
    if is_relative:  # The rows bear on each other, so they cannot be shared out.
        results: Any = [_search_some(task, 0, scores, run)]
    else:
        fitting = _CELLS_AT_ONCE // (1 + len(task.parts))
        step = 1 + min(len(scores) // run.workers, _ROWS_AT_ONCE, fitting)
        tasks = (
            (task, start, scores[start : start + step], run)
            for start in range(0, len(scores), step)
        )
        results = run.map(_search_some, tasks)
    answers, cut = list[Answer | None](), 0
    for own, is_whole in results:
        answers += own
        cut += 0 if is_whole else len(own)
        run.advance(len(own))
    if cut:
        warn(
            f"The time limit cut the search short for {cut:,} of {len(scores):,} rows. Only the "
            "changes found by then count. Raise time_limit, or take fewer rows with top= or rows=."
        )
    return answers


def _search_some(
    task: Task, start: int, scores: np.ndarray, run: Run
) -> tuple[list[Answer | None], bool]:
    """The answers from the flagged row at `start` on, and whether the time was enough."""
    search, rows = Search(task), task.donors.count + start + np.arange(len(scores))
    with suppress(OutOfTime):
        for first in range(0, len(rows), _RELATIVE_ROWS_AT_ONCE):
            run.check()
            own = slice(first, first + _RELATIVE_ROWS_AT_ONCE)
            search.add(rows[own].tolist(), scores[own].tolist())
        search.settle()
        return [*search.answers()], True
    found = [answer if answer.changes else None for answer in search.answers()]
    return found + [None] * (len(rows) - len(found)), False


def _scores_after(
    held: RowPool, scorer: Scorer, answers: list[Answer | None], run: Run
) -> np.ndarray:
    """Where scores depend on the other rows, the frame with all the changes has the last word."""
    if scorer.is_relative and answers:
        changes = [own.changes if own else () for own in answers]
        sources = sources_of(held.donors, list(zip(held.flagged, changes, strict=True)))
        return held.ask(scorer, run, sources, np.array(held.flagged))
    before = scorer.scores[held.positions[held.flagged]]
    return np.array([own.score if own else s for own, s in zip(answers, before, strict=True)])


def _changed_cells(held: RowPool, row: int, answer: Answer) -> dict[int, int]:
    """The donor for each column that changes. In a one-hot category, most stay as they are."""
    return {
        j: donor
        for part, donor in answer.changes
        for j in held.parts[part]
        if not equal_to(held.columns[j].values[[donor]], held.columns[j].values[row])[0]
    }


def _shares(held: RowPool, answers: list[Answer | None], allowed: list[int]) -> pd.DataFrame:
    """A line for each column that the model gets."""
    named, alone = np.zeros((2, len(held.columns)))
    for row, answer in zip(held.flagged, answers, strict=True):
        if answer is not None:
            named[list(_changed_cells(held, row, answer))] += 1
            alone[[j for part in answer.enough_alone for j in held.parts[part]]] += 1
    # A 0 would say that the column was tried.
    for part in set(range(len(held.parts))) - set(allowed):
        alone[held.parts[part]] = np.nan
    return pd.DataFrame({"named": named, "clears_alone": alone}) / len(answers)


def _by_column(shares: pd.DataFrame, labels: pd.Index) -> pd.DataFrame:
    """A column that the model does not get clears no row."""
    shares = shares.reindex(range(len(labels)), fill_value=0.0).set_axis(labels)
    return shares.sort_values(["clears_alone", "named"], ascending=False)


def _line(
    held: RowPool, row: int, answer: Answer | None, is_cleared: bool, top: int | None
) -> tuple[dict[Hashable, Any], str]:
    if answer is None:
        return {}, "The time ran out before a change was found for this row."
    cells, labels = _changed_cells(held, row, answer), list[Hashable](held.rows.columns)
    old = {labels[j]: _plain(held.rows.iat[row, j]) for j in cells}
    new = {labels[j]: _plain(held.rows.iat[donor, j]) for j, donor in cells.items()}
    common = [labels[j] for j in cells if _is_common(held, row, j)]
    return new, model_sentence(old, new, top, is_cleared, common, answer.is_marginal)


def _is_common(held: RowPool, row: int, j: int) -> bool:
    column = held.columns[j]
    own, others = column.values[row], column.values[: held.donors.count]
    if [j] not in held.parts and not held.rows.iat[row, j]:  # A one-hot level that is off.
        return False
    if not column.is_category and min(np.mean(others <= own), np.mean(others >= own)) >= _COMMON:
        return True
    return bool(equal_to(others, own).mean() >= _COMMON)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.float64 | np.integer | np.bool_) else value
