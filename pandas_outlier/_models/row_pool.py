"""Hold the rows that a counterfactual search draws on, and build changed rows from them."""

from functools import partial

import numpy as np
import pandas as pd

from pandas_outlier._common.run import Run
from pandas_outlier._common.warnings import Notices
from pandas_outlier._models.donors import Donors
from pandas_outlier._models.one_hot import find_parts
from pandas_outlier._models.scorers import Scorer
from pandas_outlier._table.cells import read_as_written, read_category, take_rows
from pandas_outlier._table.column import Column

# So many changed cells are in memory at once, or a copy of each row that is held.
_CELLS_AT_ONCE = 4_000_000


class RowPool:
    """Hold the donors, which are unflagged rows that give values, followed by the flagged rows."""

    def __init__(self, frame: pd.DataFrame, donors: np.ndarray, flagged: np.ndarray) -> None:
        self.positions = np.append(donors, flagged)  # In the frame.
        self.rows = take_rows(frame, self.positions.tolist())
        self.parts = find_parts(frame)
        self.columns = [_read(series) for _, series in self.rows.items()]
        self.donors = Donors(self.columns, self.parts, len(donors))
        self.flagged = range(len(donors), len(self.positions))

    def changed(self, sources: np.ndarray) -> pd.DataFrame:
        """Return a frame of changed rows, whose part p in row i is from row `sources[i, p]`."""
        rows = self.rows
        taken = {
            j: rows.iloc[:, j].take(sources[:, slot]).reset_index(drop=True)
            for slot, part in enumerate(self.parts)
            for j in part
        }
        return pd.DataFrame(dict(sorted(taken.items())), copy=False).set_axis(rows.columns, axis=1)

    def ask(self, scorer: Scorer, run: Run, sources: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return the model's scores for the changed copies of `rows` that `sources` describes.

        They are built in chunks to bound memory, and split over calls as `Scorer.turns` requires.
        """
        scores, origins = np.empty(len(rows)), self.positions[rows]
        step = max(len(self.rows), _CELLS_AT_ONCE // len(self.columns))
        for start in range(0, len(rows), step):
            changed = self.changed(sources[start : start + step]).copy()  # In few blocks.
            turns = scorer.turns(origins[start : start + step])
            for turn in range(turns.max() + 1):
                run.check()
                own = np.flatnonzero(turns == turn)
                score = partial(scorer.score, changed.iloc[own], origins[start + own])
                scores[start + own] = run.wait_for(score)
        return scores


def _read(series: pd.Series) -> Column:
    column = read_as_written(series.name, series, Notices())
    if column is None or column.field.was_text:
        return read_category(series.name, series.map(str).mask(series.isna()))
    return column
