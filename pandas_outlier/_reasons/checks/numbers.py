"""What the checks share that foretell a number: a center, a spread, and tails around those."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.coding import MODE, Scale
from pandas_outlier._reasons.facts.comparison import Estimate
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.protocol import Check, Misfit, Training
from pandas_outlier._reasons.tails import Tails, fit_tails

# No spread counts as less than this amount, which is a hundredth of the column's own spread. A
# miss of a few of those is too small to matter, however exact the other rows are.
LEAST_SPREAD = 0.015
_UNFITTED = fit_tails(np.empty(0))


@dataclass(frozen=True, eq=False, kw_only=True)
class NumberCheck(Check):
    scale: Scale
    tails: Tails = _UNFITTED
    judges_mode: bool = False

    @abstractmethod
    def _forecast(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]: ...

    def forecast(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        """Centers and spreads as amounts, from the other columns. NaN where it has no say."""
        return cells.once(("forecast", self), lambda: self._forecast(cells))

    def origin(self, cells: Cells) -> np.ndarray | None:
        """What the values are measured from, if not from 0."""
        return None

    def deviations(self, cells: Cells, values: np.ndarray | None = None) -> np.ndarray:
        """Of the cells, or of other values in their place."""
        (center, spread), origin = self.forecast(cells), self.origin(cells)
        if values is None and origin is None:
            amounts, values = cells.scaled(self.target, self.scale), cells.values(self.target)
        else:
            values = cells.values(self.target) if values is None else values
            amounts = self.scale(values if origin is None else values - origin)
        deviations = (amounts - center) / spread
        deviations[values == math.inf] = np.nan
        if not self.judges_mode:
            deviations[values == cells.codings[self.target].mode] = np.nan
        elif cells.codings[self.target].mode == 0 and len(cells.codings[self.target].scales) > 1:
            # An amount cannot be below 0, whatever a formula says.
            deviations[(values == 0) & (deviations > 0)] = 0
        return deviations

    def width(self, cells: Cells, values: np.ndarray | None = None) -> np.ndarray:
        values, origin = cells.values(self.target) if values is None else values, self.origin(cells)
        stretch = self.scale.stretch(values if origin is None else values - origin)
        return self.forecast(cells)[1] * stretch

    def judge(self, cells: Cells) -> Misfit:
        deviations = self.deviations(cells)
        return Misfit(
            self.tails.surprise(deviations), self.width(cells) + 0 * deviations, deviations
        )

    def at(self, cells: Cells, deviation: float) -> np.ndarray:
        """The values that would deviate so much."""
        (center, spread), origin = self.forecast(cells), self.origin(cells)
        values = self.scale.back(center + deviation * spread)
        return values if origin is None else values + origin

    def repair(self, cells: Cells) -> dict[int, np.ndarray]:
        return {self.target: self.at(cells, 0)}

    def usual(self, cells: Cells) -> np.ndarray:
        ends = (0, *self.tails.usual)
        return cells.once(("usual", self), lambda: np.array([self.at(cells, d) for d in ends]))

    def estimate(self, cells: Cells, i: int, describer: Describer) -> Estimate:
        """With how many other suspects are far off on the same side."""
        others, row = describer.suspects(cells, self.target), int(cells.positions[i])
        deviations = others.once(("deviations", self), lambda: self.deviations(others))
        own = cells.once(("deviations", self), lambda: self.deviations(cells))[i]
        below, above = self.tails.usual
        is_alike = (deviations > above if own > 0 else deviations < below) & (
            others.positions != row
        )
        return describer.estimate(
            cells, i, self.target, self.usual(cells)[:, i].tolist(), int(is_alike.sum())
        )

    def with_tails(self, training: Training, widening: float = 1.0) -> Self:
        """It judges the mode too if it is mostly right about it, as a sum is about a part of 0."""
        sample, j = training.sample, self.target
        deviations = replace(self, judges_mode=True).deviations(
            sample.trusted, sample.raw.values(j)
        )
        is_mode = sample.raw.state(j) == MODE
        is_aside = sample.distrusted[j] | (sample.raw.state(j) > MODE)
        # Even a power law is only exponential in logs. Other columns account for part of a tail.
        lightness = 1.5 if self.given else 3.0 if self.scale.knee is not None else 1.0
        tails = fit_tails(
            np.where(is_mode, np.nan, deviations * widening), is_aside, lightness=lightness
        )
        at_mode = tails.surprise(deviations[is_mode & ~np.isnan(deviations)])
        judges_mode = bool(self.estimates and len(at_mode) > 5 and np.mean(at_mode > 5) < 0.03)
        return replace(self, tails=tails, judges_mode=judges_mode)
