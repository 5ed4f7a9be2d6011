"""`explain_model`."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._arguments import flag, whole
from pandas_outlier._models.donors import Donors, find_parts
from pandas_outlier._models.scorers import Scorer, is_function, make_scorer, needed_columns
from pandas_outlier._models.search import Answer, Search, Task
from pandas_outlier._options.shared import ColumnChoice, ColumnLabels, Effort, Flagging
from pandas_outlier._render.models import model_sentence
from pandas_outlier._results.reasons.tables import as_texts
from pandas_outlier._run import OutOfTime, Run
from pandas_outlier._statistics import equal_to
from pandas_outlier._table.cells import read_as_written, read_category, take_rows
from pandas_outlier._table.column import Column
from pandas_outlier._table.labels import read_labels
from pandas_outlier._table.table import check_frame, choose_columns
from pandas_outlier._warnings import Notices, quoted, warn

# Values come from so many unflagged rows. The model is asked about so many flagged ones at once.
_DONORS, _ROWS_AT_ONCE, _CELLS_AT_ONCE = 2_000, 100, 4_000_000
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
) -> pd.DataFrame:
    most, sign = (
        whole("max_features", max_features, 1),
        -1 if flag("ascending", flagging.ascending) else 1,
    )
    if sign < 0 and not is_function(model):
        raise ValueError("ascending is for a function. Which way a model's score runs is known.")
    with effort.start() as run:
        given, may_change = _columns(frame, model, choice, about)
        scorer = run.until(np.inf).wait_for(lambda: make_scorer(model, given, sign))
        flagged, cutoff = _flag(scorer, flagging, sign, is_function(model))
        rest = np.setdiff1d(np.arange(len(frame)), flagged)
        if len(rest) > _DONORS:
            rest = np.sort(np.random.default_rng(seed).choice(rest, _DONORS, replace=False))
        positions, parts = np.append(rest, flagged), find_parts(given)
        held = _Held(take_rows(given, positions.tolist()), positions, parts, scorer)
        columns = [_read(held.rows.iloc[:, j]) for j in range(given.shape[1])]
        allowed = [slot for slot, part in enumerate(parts) if may_change.issuperset(part)]
        task = Task(
            Donors(columns, parts, len(rest)), _Asker(held, run.quiet()), cutoff, allowed, most
        )
        answers = _confirmed(_search(task, scorer.scores[flagged], run), held)
    top = None if flagging.top is None else len(flagged)
    lines = [
        _line(held, columns, task, len(rest) + slot, own, top) for slot, own in enumerate(answers)
    ]
    after = np.array(
        [
            own.score if own else scorer.scores[row]
            for own, row in zip(answers, flagged, strict=True)
        ]
    )
    data = {
        "features": pd.Series([list(changes) for changes, _ in lines], dtype=object),
        "changes": pd.Series([changes for changes, _ in lines], dtype=object),
        "score": sign * scorer.scores[flagged],
        "score_after": sign * after,
        "cleared": after <= cutoff,
        "reason": as_texts([text for _, text in lines]),
    }
    return pd.DataFrame(data).set_axis(frame.index[flagged])


def _columns(
    frame: pd.DataFrame, model: Any, choice: ColumnChoice, about: ColumnLabels
) -> tuple[pd.DataFrame, set[int]]:
    """Those that the model gets, and which of them may change."""
    names = check_frame(frame)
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
    return frame.iloc[:, positions], {slot for slot, j in enumerate(positions) if j in chosen}


def _flag(
    scorer: Scorer, flagging: Flagging, sign: int, may_be_reversed: bool
) -> tuple[np.ndarray, float]:
    """The flagged rows, oddest first, and the highest score that clears one."""
    scores = scorer.scores
    if flagging.top is None and flagging.threshold is None:
        if scorer.cutoff is None:
            raise ValueError(f"{scorer.name} scores rows, but flags none. Pass top= or threshold=.")
        is_flagged, cutoff = scores > scorer.cutoff, scorer.cutoff
    else:
        series = pd.Series(sign * scores, name="score")
        is_flagged = read_labels(
            series, flagging, needs_outliers=False, may_be_reversed=may_be_reversed
        ).outlier
        cutoff = (
            scores[~is_flagged].max()
            if flagging.threshold is None
            else np.nextafter(sign * flagging.threshold, -np.inf)
        )
    if is_flagged.all():
        raise ValueError(
            f"{scorer.name} flags every row, so none shows what it lets go. Pass the whole table, "
            "with its ordinary rows; top= then picks the oddest."
        )
    flagged = np.flatnonzero(is_flagged)
    return flagged[np.argsort(-scores[flagged], kind="stable")], float(cutoff)


def _read(series: pd.Series) -> Column:
    column = read_as_written(series.name, series, Notices())
    if column is None or column.field.was_text:
        return read_category(series.name, series.map(str).mask(series.isna()))
    return column


@dataclass(frozen=True, eq=False)
class _Held:
    """The donors and the flagged rows, with their positions in the frame."""

    rows: pd.DataFrame
    positions: np.ndarray
    parts: Sequence[Sequence[int]]
    scorer: Scorer

    def changed(self, sources: np.ndarray) -> pd.DataFrame:
        rows = self.rows
        taken = {
            j: rows.iloc[:, j].take(sources[:, slot]).reset_index(drop=True)
            for slot, part in enumerate(self.parts)
            for j in part
        }
        return pd.DataFrame(dict(sorted(taken.items())), copy=False).set_axis(rows.columns, axis=1)


@dataclass(frozen=True, eq=False)
class _Asker:
    held: _Held
    run: Run

    def __call__(self, sources: np.ndarray, rows: np.ndarray) -> np.ndarray:
        held, scores, step = self.held, [], max(1, _CELLS_AT_ONCE // self.held.rows.shape[1])
        for start in range(0, len(rows), step):
            self.run.check()
            own = slice(start, start + step)
            ask = partial(held.scorer.score, held.changed(sources[own]), held.positions[rows[own]])
            scores.append(self.run.wait_for(ask))
        return np.concatenate(scores)


def _search(task: Task, scores: np.ndarray, run: Run) -> list[Answer | None]:
    """None for a row that the time did not reach."""
    step = int(
        np.clip(
            -(-len(scores) // run.workers),
            1,
            max(5, _ROWS_AT_ONCE * 20 // max(20, len(task.parts))),
        )
    )
    tasks = (
        (task, start, scores[start : start + step], run.quiet())
        for start in range(0, len(scores), step)
    )
    run.stage("Asking the model", len(scores))
    answers, cut = list[Answer | None](), 0
    for own, is_whole in run.map(_search_some, tasks):
        answers, cut = answers + own, cut + len(own) * (not is_whole)
        run.advance(len(own))
    if cut:
        warn(
            f"The time limit cut the search short for {cut:,} of {len(scores):,} rows. They have "
            "the best changes found by then. Raise time_limit, or flag fewer rows with top=."
        )
    return answers


def _search_some(
    task: Task, start: int, scores: np.ndarray, run: Run
) -> tuple[list[Answer | None], bool]:
    if run.remaining <= 0:
        return [None] * len(scores), False
    first = task.donors.count + start
    search = Search(task, range(first, first + len(scores)), scores.tolist())
    with suppress(OutOfTime):
        search.run()
        return [*search.answers()], True
    return [own if own.changes else None for own in search.answers()], False


def _confirmed(answers: list[Answer | None], held: _Held) -> list[Answer | None]:
    """Where scores depend on the other rows, the frame with all the changes has the last word."""
    if not held.scorer.is_relative or not answers:
        return answers
    rows = np.arange(len(held.rows))[-len(answers) :]
    sources = rows[:, None].repeat(len(held.parts), axis=1)
    for own, answer in zip(sources, answers, strict=True):
        for part, donor in answer.changes if answer else ():
            own[part] = donor
    scores = held.scorer.score(held.changed(sources), held.positions[rows]).tolist()
    return [own and own._replace(score=score) for own, score in zip(answers, scores, strict=True)]


def _line(
    held: _Held,
    columns: Sequence[Column],
    task: Task,
    row: int,
    answer: Answer | None,
    top: int | None,
) -> tuple[dict[Hashable, Any], str]:
    if answer is None:
        return {}, "The time ran out before a change was found for this row."
    old: dict[Hashable, Any] = {}
    new: dict[Hashable, Any] = {}
    common: list[Hashable] = []
    for part, donor in answer.changes:
        for j in held.parts[part]:
            label, values = held.rows.columns[j], columns[j].values
            if not equal_to(values[[donor]], values[row])[0]:
                old[label], new[label] = (_plain(held.rows.iat[own, j]) for own in (row, donor))
                others = values[: task.donors.count]
                sides = (
                    0
                    if columns[j].is_category
                    else min(np.mean(others <= values[row]), np.mean(others >= values[row]))
                )
                is_off = len(held.parts[part]) > 1 and not old[label]
                common += [label] * bool(
                    max(sides, equal_to(others, values[row]).mean()) >= _COMMON and not is_off
                )
    return new, model_sentence(
        old, new, top, answer.score <= task.cutoff, common, answer.is_marginal
    )


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.float64 | np.integer | np.bool_) else value
