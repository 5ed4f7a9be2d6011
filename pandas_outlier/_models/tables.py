"""Build the tables that show the answers of the search, by row or by column."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._common.run import Run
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
        named[list(pool.changed_cells(row, sources))] += 1
        alone[[j for part in answer.enough_alone for j in pool.parts[part]]] += 1
    for part in set(range(len(pool.parts))) - set(task.parts):
        alone[pool.parts[part]] = np.nan
    shares = pd.DataFrame({"named": named, "clears_alone": alone}, positions) / len(answers)
    shares = shares.reindex(range(len(labels)), fill_value=0.0).set_axis(labels)
    return shares.sort_values(["clears_alone", "named"], ascending=False)


def _sources(task: Task, answers: list[Answer]) -> np.ndarray:
    changes = (answer.changes for answer in answers)
    return task.invariants.sources(list(zip(task.pool.flagged, changes, strict=True)))


class Changed:
    """Hold the flagged rows with their best changes made, and the model's scores for them."""

    def __init__(self, task: Task, answers: list[Answer], run: Run) -> None:
        """Score all the changed rows together, since some scores depend on the other rows."""
        pool = self._pool = task.pool
        self._task, self._answers, self._sources = task, answers, _sources(task, answers)
        self._sizes = np.array([len(answer.changes) for answer in answers])
        self._after = pool.score(self._sources, pool.flagged, run)
        if not pool.scorer.is_relative:  # A training row may score otherwise than it was labelled.
            self._after = np.where(self._sizes, self._after, pool.scores[pool.flagged])
        self._is_cleared = self._after <= task.cutoff

    def needing_contributions(self) -> np.ndarray:
        """Return the slots of the rows whose changes do not show which columns are to blame.

        Those are the rows that are not cleared, and those in which tied parts changed together.
        """
        changed_parts = (self._sources != self._pool.flagged[:, None]).sum(axis=1)
        return np.flatnonzero(~self._is_cleared | (changed_parts > self._sizes))

    def by_row(self, contributions: np.ndarray, sign: int, top: int | None) -> pd.DataFrame:
        """Return a line for each row. `contributions` is NaN where they were not computed."""
        pool = self._pool
        lines = [self._line(slot, values, top) for slot, values in enumerate(contributions)]
        return pd.DataFrame(
            {
                "features": pd.Series([features for features, _, _ in lines], dtype=object),
                "changes": pd.Series([changes for _, changes, _ in lines], dtype=object),
                "score": sign * pool.scores[pool.flagged],
                "score_after": sign * self._after,
                "cleared": self._is_cleared,
                "reason": as_texts([reason for _, _, reason in lines]),
            }
        )

    def _line(
        self, slot: int, contributions: np.ndarray, top: int | None
    ) -> tuple[list[Hashable], dict[Hashable, Any], str]:
        """Return one row's features, its new values, and its sentence."""
        pool, answer, row = self._pool, self._answers[slot], self._pool.flagged[slot]
        if not (answer.changes or answer.is_finished):
            return [], {}, sentences.OUT_OF_TIME
        donors = pool.changed_cells(row, self._sources[slot])
        blamed, following = self._blamed_and_following(row, answer, donors, contributions)
        new = self._cells({j: donors[j] for j in blamed + following})
        if not self._is_cleared[slot]:
            largest = np.argsort(-contributions, kind="stable")[: self._task.max_features]
            largest = largest[contributions[largest] >= _NEGLIGIBLE * contributions[largest[0]]]
            old = self._cells({j: row for j in largest if contributions[j] > 0})
            return list(old), new, sentences.not_cleared(old, self._task.max_features)
        reason = sentences.cleared(
            self._cells(dict.fromkeys(blamed, row)),
            new,
            top,
            self._cells({j: row for j in blamed if _is_common(pool, row, j)}),
            answer.is_marginal,
        )
        return list(new), new, reason

    def _blamed_and_following(
        self, row: int, answer: Answer, donors: dict[int, int], contributions: np.ndarray
    ) -> tuple[list[int], list[int]]:
        """Split the changed columns into those to blame, and those that only follow them.

        In each group of tied parts, the one with the largest contribution is to blame.
        """
        parts, groups, blamed = self._pool.parts, self._task.invariants.groups[row], []
        for group in dict.fromkeys(groups[part] for part, _ in answer.changes):
            tied = [[j for j in parts[p] if j in donors] for p in np.flatnonzero(groups == group)]
            blamed += max(
                filter(None, tied), key=lambda js: sum(contributions[j] for j in js), default=[]
            )
        return blamed, [j for j in donors if j not in blamed]

    def _cells(self, sources: dict[int, int]) -> dict[Hashable, Any]:
        """Return `{label: value}` for columns and the rows that their values come from."""
        rows = self._pool.rows
        values = {rows.columns[j]: rows.iat[row, j] for j, row in sources.items()}
        return {_plain(label): _plain(value) for label, value in values.items()}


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
