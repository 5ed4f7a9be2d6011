"""Hold the rows that an explanation draws on, and build and score changed rows from them."""

from functools import cached_property, partial

import numpy as np
import pandas as pd

from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import equal_to
from pandas_outlier._common.warnings import Notices
from pandas_outlier._models.one_hot import find_parts
from pandas_outlier._models.scorers import Scorer
from pandas_outlier._table.cells import read_as_written, read_category, take_rows
from pandas_outlier._table.column import Column

# So many changed cells are in memory at once, or a copy of each row that is held.
CELLS_AT_ONCE = 4_000_000


class RowPool:
    """Hold the donors, which are unflagged rows that give values, followed by the flagged rows.

    Rows are referred to by their position in the pool. A changed row is described by its *sources*:
    for each part, the row that its value comes from.
    """

    def __init__(
        self, frame: pd.DataFrame, scorer: Scorer, donors: np.ndarray, flagged: np.ndarray
    ) -> None:
        self.scorer = scorer
        self.positions = np.append(donors, flagged)  # In the frame.
        self.rows = take_rows(frame, self.positions.tolist())
        self.scores = scorer.scores[self.positions]
        self.parts = find_parts(frame)
        owners = {j: slot for slot, part in enumerate(self.parts) for j in part}
        self.part_of = np.array([owners[j] for j in sorted(owners)])  # For each column.
        self.donor_count = len(donors)
        self.flagged = np.arange(len(donors), len(self.positions))

    @cached_property
    def columns(self) -> list[Column]:
        return [_read(series) for _, series in self.rows.items()]

    def _changed(self, sources: np.ndarray) -> pd.DataFrame:
        """Return a frame of changed rows, whose part p in row i is from row `sources[i, p]`."""
        taken = [
            series.take(sources[:, part]).reset_index(drop=True)
            for (_, series), part in zip(self.rows.items(), self.part_of, strict=True)
        ]
        return pd.DataFrame(dict(enumerate(taken))).set_axis(self.rows.columns, axis=1)

    def changed_cells(self, row: int, sources: np.ndarray) -> dict[int, int]:
        """Return the donor of each column whose value really differs in one changed row."""
        return {
            j: donor
            for j, donor in enumerate(sources[self.part_of])
            if donor != row and not equal_to(*self.columns[j].values[[donor, row]])
        }

    def column_of(self, row: int, part: int) -> int:
        """Return the column that stands for a part. For a one-hot category it is the row's level.

        If the row has the level that the encoding dropped, it is the category's first column.
        """
        columns = self.parts[part]
        return max(columns, key=partial(self.is_on, row)) if columns[1:] else columns[0]

    def is_on(self, row: int, j: int) -> bool:
        """Return whether a column of a one-hot category has its higher value in this row."""
        return bool(self.rows.iat[row, j] > self.rows.iloc[:, j].min())

    def score(self, sources: np.ndarray, rows: np.ndarray, run: Run) -> np.ndarray:
        """Return the model's scores for the changed copies of `rows` that `sources` describes.

        They are scored in batches, to bound memory and to keep the scorer's limit on copies.
        """
        scores, origins = np.empty(len(rows)), self.positions[rows]
        step = max(len(self.rows), CELLS_AT_ONCE // self.rows.shape[1])
        earlier_copies = pd.Series(rows).groupby(rows).cumcount().to_numpy()
        turns = earlier_copies // (self.scorer.copies or len(rows) + 1)
        for turn in np.unique(turns):
            slots = np.flatnonzero(turns == turn)
            for batch in np.split(slots, range(step, len(slots), step)):
                run.check()
                score = partial(self.scorer.score, self._changed(sources[batch]), origins[batch])
                scores[batch] = run.wait_for(score)
        return scores


def _read(series: pd.Series) -> Column:
    column = read_as_written(series.name, series, Notices())
    if column is None or column.field.was_text:
        return read_category(series.name, series.map(str).mask(series.isna()))
    return column
