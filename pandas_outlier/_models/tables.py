"""Build the tables that show the answers of the search, by row or by column."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._common.statistics import equal_to
from pandas_outlier._engine.views.tables import as_texts
from pandas_outlier._models import sentences
from pandas_outlier._models.row_pool import RowPool
from pandas_outlier._models.search import Answer, Task

# A level that this share of the rows have is common, as is a number with so many on each side.
_COMMON = 0.1
# A contribution below this share of a row's largest is not worth naming.
_NEGLIGIBLE = 0.05


def by_column(
    task: Task, answers: list[Answer], labels: pd.Index, positions: list[int]
) -> pd.DataFrame:
    """Return the share of the answers that name each column, and that it would clear alone.

    `positions` says where the model's columns are among the frame's `labels`. The other columns
    clear no row. For a column that may not change the second share is missing, as it was not tried.
    """
    pool, (named, alone) = task.pool, np.zeros((2, len(positions)))
    for row, answer, sources in zip(pool.flagged, answers, _sources(task, answers), strict=True):
        named[list(pool.changed_cells(int(row), sources))] += 1
        alone += np.isin(pool.part_of, [*answer.enough_alone])
    alone[~np.isin(pool.part_of, task.parts)] = np.nan
    shares = pd.DataFrame({"named": named, "clears_alone": alone}, positions) / len(answers)
    shares = shares.reindex(range(len(labels)), fill_value=0.0).set_axis(labels)
    return shares.sort_values(["clears_alone", "named"], ascending=False)


def _sources(task: Task, answers: list[Answer]) -> np.ndarray:
    changes = (answer.changes for answer in answers)
    return task.invariants.sources(list(zip(task.pool.flagged, changes, strict=True)))


def by_row(
    task: Task,
    answers: list[Answer],
    shapley_values: Callable[[np.ndarray], np.ndarray],
    sign: int,
    top: int | None,
) -> pd.DataFrame:
    """Return a line for each flagged row, after scoring all the changed rows together.

    `shapley_values` is called for the rows whose changes do not show which columns are to blame:
    those that are not cleared, and those in which tied parts changed together.
    """
    pool, sources = task.pool, _sources(task, answers)
    sizes, before = np.array([len(own.changes) for own in answers]), pool.scores[pool.flagged]
    after = pool.score(sources, pool.flagged, task.run.until(np.inf))
    if not pool.scorer.is_relative:  # A training row may score otherwise than it was labelled.
        after = np.where(sizes, after, before)
    is_cleared = after <= task.cutoff
    needed = ~is_cleared | ((sources != pool.flagged[:, None]).sum(axis=1) > sizes)
    values = np.zeros((len(answers), len(pool.part_of)))
    values[needed] = shapley_values(needed)
    lines = map(partial(_line, task, top), pool.flagged, answers, sources, is_cleared, values)
    table = pd.DataFrame(lines, columns=["features", "changes", "reason"], dtype=object)
    reasons = as_texts(table.pop("reason").tolist())
    return table.assign(
        score=sign * before, score_after=sign * after, cleared=is_cleared, reason=reasons
    )


def _line(
    task: Task,
    top: int | None,
    row: int,
    answer: Answer,
    sources: np.ndarray,
    is_cleared: bool,
    contributions: np.ndarray,
) -> tuple[list[Hashable], dict[Hashable, Any], str]:
    """Return one row's features, its new values, and its sentence.

    In each group of tied parts that changed, the one with the largest contribution is to blame, and
    the others only follow it.
    """
    if not (answer.changes or answer.is_finished):
        return [], {}, sentences.OUT_OF_TIME
    pool, groups, blamed = task.pool, task.invariants.groups[row], []
    donors = pool.changed_cells(row, sources)
    for group in dict.fromkeys(groups[part] for part, _ in answer.changes):
        tied = [j for j in donors if groups[pool.part_of[j]] == group]
        main = max(tied, key=contributions.__getitem__)
        blamed += [j for j in tied if pool.part_of[j] == pool.part_of[main]]

    def cells(columns: Iterable[int], donors: Mapping[int, int]) -> dict[Hashable, Any]:
        """Return `{label: value}` for some columns, from their donors or else from the row."""
        rows = pool.rows
        return {_plain(rows.columns[j]): _plain(rows.iat[donors.get(j, row), j]) for j in columns}

    new = cells([*blamed, *donors], donors)
    if not is_cleared:
        largest = np.argsort(-contributions, kind="stable")[: task.max_features]
        least = _NEGLIGIBLE * contributions[largest[0]]
        old = cells([j for j in largest if least <= contributions[j] > 0], {})
        return list(old), new, sentences.not_cleared(old, task.max_features)
    common = cells([j for j in blamed if _is_common(pool, row, j)], {})
    alone = sorted(answer.enough_alone, key=lambda part: -task.donors.extremeness[row, part])
    others = cells([pool.column_of(row, p) for p in alone if sources[p] == row], {})
    reason = sentences.cleared(cells(blamed, {}), new, top, common, others, answer.is_marginal)
    return list(new), new, reason


def _is_common(pool: RowPool, row: int, j: int) -> bool:
    """Return whether a row's value in a column is ordinary among the donors."""
    column = pool.columns[j]
    own, others = column.values[row], column.values[: pool.donor_count]
    if [j] not in pool.parts and not pool.is_on(row, j):
        return False
    if not column.is_category and min(np.mean(others <= own), np.mean(others >= own)) >= _COMMON:
        return True
    return bool(equal_to(others, own).mean() >= _COMMON)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.float64 | np.integer | np.bool_) else value
