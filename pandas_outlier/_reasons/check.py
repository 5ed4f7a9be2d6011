"""What every kind of evidence about a single cell provides."""

from typing import Literal, NamedTuple, Protocol

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._reasons.cells import Cells

Kind = Literal["extreme", "relation", "category", "missing", "time", "many", "hidden"]
Family = Literal["extreme", "rarity", "model", "group", "pairing", "time", "many", "hidden"]


class Expectation(NamedTuple):
    """In the column's own values. A category's level is its code, and has no range."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


class Check(Protocol):
    """Asks of each row whether its cell in `target` is ordinary, given some other columns."""

    @property
    def family(self) -> Family: ...

    @property
    def target(self) -> int: ...

    @property
    def given(self) -> Columns:
        """The most telling first."""

    @property
    def reach(self) -> float:
        """The share of the rows that it has anything to say about."""

    def surprise(self, cells: Cells) -> np.ndarray: ...

    def expect(self, cells: Cells) -> Expectation: ...


class Prediction(Check, Protocol):
    """A check that works out a number for each row, instead of looking at a group of rows."""

    def judges(self, cells: Cells) -> np.ndarray:
        """A mask of the rows that it has a say on."""

    def vouches(self, cells: Cells) -> np.ndarray:
        """A mask of the rows whose value is in order if it fits the prediction."""

    def deviations(self, cells: Cells) -> np.ndarray:
        """From the prediction, in units of its usual error."""
