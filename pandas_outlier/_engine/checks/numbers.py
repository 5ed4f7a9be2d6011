"""The base class of the checks that predict a number and score its residual."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pandas_outlier._common.statistics import present
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.coding import MODE, UNKNOWN, Scale
from pandas_outlier._engine.findings.comparison import Count, TemplateValue
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding, Topic
from pandas_outlier._engine.protocol import CellScores, Check, Training
from pandas_outlier._engine.tail_model import TailModel, fit_tail_model
from pandas_outlier._table.digits import round_down, round_up, rounded

# This floors every spread, at about a hundredth of the column's standard deviation. A miss of a few
# such spreads is too small to matter, however exact the other rows are.
LEAST_SPREAD = 0.015
# The prior odds of light tails are multiplied by this for a check with `given` columns, on any
# scale. Those account for part of a tail, but a model that is wrong for some rows adds its own.
_LIGHT_IF_GIVEN = 1.5
# A check with no `given` column gets this factor on a log scale, where a power law is exponential.
_LIGHT_IF_LOGGED = 3.0
# It takes more rows at the mode than this to tell whether a check predicts them.
_ROWS_AT_THE_MODE = 5
# A row at the mode is mispredicted if its score is above this, which is a p of under 1%.
_MISPREDICTED = 5
# A check may judge the mode if it mispredicts less than this share of those rows.
_MOST_MISPREDICTED = 0.03
# These are the tails of the prior alone, which a check has until `with_tails` is called.
_UNFITTED = fit_tail_model(np.empty(0))


@dataclass(frozen=True, eq=False, kw_only=True)
class NumberCheck(Check):
    """Score a number by the tail probability of `(scale(value) - center) / spread`.

    That standardized residual is called the deviation. A subclass supplies each row's center and
    spread in `_forecast`. Cells at the column's mode, such as the zeros of a zero-inflated column,
    are skipped unless `judges_mode` is set.
    """

    scale: Scale
    tails: TailModel = _UNFITTED
    judges_mode: bool = False

    def as_predictor(self) -> Self:
        return self

    @abstractmethod
    def _forecast(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        """Compute each row's center and spread. Callers use `forecast`, which caches them."""

    def forecast(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's center and spread on `scale`, or NaN where there is no prediction."""
        return cells.cached(("forecast", self), lambda: self._forecast(cells))

    def origin(self, cells: Cells) -> np.ndarray | None:
        """Return what each value is measured from, such as an earlier date, or None for 0."""
        return None

    def deviations(self, cells: Cells, values: np.ndarray | None = None) -> np.ndarray:
        """Return the standardized residuals of the cells, or of other `values` in their place.

        They are NaN for masked and missing cells, and for a mode that the check does not judge.
        """
        center, spread = self.forecast(cells)
        origin = self.origin(cells)
        coding = cells.codings[self.target]
        if values is None and origin is None:
            amounts = cells.scaled(self.target, self.scale)
            values = cells.values(self.target)
        else:
            values = cells.values(self.target) if values is None else values
            amounts = self.scale(values if origin is None else values - origin)
        deviations = (amounts - center) / spread
        deviations[values == math.inf] = np.nan
        if not self.judges_mode:
            deviations[values == coding.mode] = np.nan
        elif coding.mode == 0 and len(coding.scales) > 1:
            # An amount cannot be below 0, whatever a formula says.
            deviations[(values == 0) & (deviations > 0)] = 0
        return deviations

    def width(self, cells: Cells, values: np.ndarray | None = None) -> np.ndarray:
        """Return each prediction's spread in recording steps, which is comparable across scales.

        On a log scale that depends on the value, so other `values` may stand in for the cells'.
        """
        values = cells.values(self.target) if values is None else values
        origin = self.origin(cells)
        jacobian = self.scale.jacobian(values if origin is None else values - origin)
        return self.forecast(cells)[1] * jacobian

    def judge(self, cells: Cells) -> CellScores:
        """Return the tail model's `-log p` of each deviation, with the width of the prediction."""
        deviations = self.deviations(cells)
        width = np.where(np.isnan(deviations), np.nan, self.width(cells))
        return CellScores(self.tails.neg_log_p(deviations), width, deviations)

    def at(self, cells: Cells, deviation: float) -> np.ndarray:
        """Return the value that would have this deviation in each row."""
        center, spread = self.forecast(cells)
        origin = self.origin(cells)
        values = self.scale.inverse(center + deviation * spread)
        return values if origin is None else values + origin

    def repair(self, cells: Cells) -> dict[int, np.ndarray]:
        return {self.target: self.at(cells, 0)}

    def usual(self, cells: Cells) -> np.ndarray:
        """Return the prediction and its 95% prediction interval, with shape `(3, n_rows)`."""
        ends = (0, *self.tails.usual)
        return cells.cached(("usual", self), lambda: np.array([self.at(cells, d) for d in ends]))

    def with_tails(self, training: Training, widening: float = 1.0) -> Self:
        """Return the check with a tail model fitted to its deviations in the training rows.

        The deviations are multiplied by `widening`, which makes up for in-sample residuals being
        too small. Masked cells and fillers count as censored, and cells at the mode are left out.
        A check that predicts each row by a model (`estimates`) may then judge the mode too, if it
        predicts nearly all of those cells, as a sum does for a part that is 0.
        """
        sample, j = training.sample, self.target
        deviations = replace(self, judges_mode=True).deviations(
            sample.trusted, sample.raw.values(j)
        )
        is_mode = sample.raw.state(j) == MODE
        is_censored = sample.masked[j] | (sample.raw.state(j) == UNKNOWN)
        lightness = _LIGHT_IF_GIVEN if self.given else _LIGHT_IF_LOGGED if self.scale.is_log else 1
        off_mode = np.where(is_mode, np.nan, deviations * widening)
        tails = fit_tail_model(off_mode, is_censored, lightness=lightness)
        is_mispredicted = tails.neg_log_p(present(deviations[is_mode])) > _MISPREDICTED
        predicts_the_mode = (
            len(is_mispredicted) > _ROWS_AT_THE_MODE and is_mispredicted.mean() < _MOST_MISPREDICTED
        )
        return replace(self, tails=tails, judges_mode=bool(self.estimates and predicts_the_mode))

    def estimated(self, cells: Cells, i: int, describer: Describer, beside: str) -> Finding:
        """Return a finding that sets row `i` against its rounded prediction, without a sentence.

        The usual range is left out if it holds the cell. `beside` is "row" or "time", for the
        issue's key. The caller builds the sentence with `estimate_in_words`.
        """
        j = self.target
        row = int(cells.positions[i])
        cell = describer.cell(j, row)
        center, low, high = self._round(cells, i, describer)
        if low <= rounded(cell.value, cell.decimals) <= high:
            low = high = math.nan
        is_high = cell.value > center
        alike = self._count_alike(cells, i, describer)
        conditions = describer.finder.same_as(row, describer.context(cells, self.given))
        parts: dict[str, TemplateValue] = {"center": cell.at(center), "low": cell.at(low)}
        parts |= {"high": cell.at(high), "context": conditions, "alike": Count(alike, "other row")}
        parts["mode"] = cell.at(cells.codings[j].mode)
        side = cell.side(is_high)
        return Finding(
            kind="relation",
            row=row,
            cell=cell,
            columns=(j,),
            topics=(Topic(j, f"{side} for its {beside}", f"{{name}} is {side} for {{against}}"),),
            parts=parts,
            conditions=conditions,
            expected=center,
            usual=(low, high),
            alike=alike,
            shows_outlier=not math.isnan(low),
        )

    def estimate_in_words(self, cells: Cells, found: Finding, direction: str = "") -> str:
        """Return the template that ends the sentence of a finding from `estimated`.

        `direction` follows the estimate where that is a span of time, as in "3 days after".
        """
        words = "a model for {context}" if found.conditions else "a model"
        words += " estimates about {center}" + direction
        if found.usual[0] < found.usual[1]:
            words += " (usually {low} to {high})"
        if not (self.judges_mode or math.isnan(cells.codings[self.target].mode)):
            words += " where it is not {mode}"
        if found.alike:
            verb, whose = ("is", "its") if found.alike == 1 else ("are", "their")
            side = "above" if found.cell.value > found.expected else "below"
            words += f", and {{alike}} {verb} also far {side} {whose} estimate"
        return f"{words}."

    def _round(self, cells: Cells, i: int, describer: Describer) -> tuple[float, float, float]:
        """Return row i's prediction and its usual range, as values that the column could hold.

        They are kept from turning negative or leaving a short scale, and are rounded to the
        column's step. The range is rounded outward.
        """
        j = self.target
        row = int(cells.positions[i])
        column, few = describer.finder.columns[j], cells.codings[j].few_values
        cell = column.cell(row)
        values = column.within_sign(self.usual(cells)[:, i] + describer.case.offset(j, row))
        # A grade is not expected off its scale. At the scale's end, that would leave no reason.
        if few is not None and few[0] < cell.value < few[-1]:
            values = values.clip(few[0], few[-1])
        if step := column.whole_step:
            values = np.round(values / step) * step
        center, low, high = values.tolist()
        decimals = cell.decimals
        field = cell.field
        if field.kind == "number" and 0 < high - low < math.inf:
            # An estimate has no more digits than it takes to show its range to two.
            decimals = min(decimals, 1 - math.floor(math.log10(high - low)))
        ends = round_down(field, low, decimals), round_up(field, high, decimals)
        return rounded(center, decimals), *ends

    def _count_alike(self, cells: Cells, i: int, describer: Describer) -> int:
        """Return how many other suspect rows are far from their own prediction, on the same side.

        Far means over twice as far as the end of the 95% prediction interval.
        """
        others = describer.suspects(cells, self.target)
        below, above = self.tails.usual

        def sides() -> tuple[set[int], ...]:
            deviations = self.deviations(others)
            masks = deviations < 2 * below, deviations > 2 * above
            return tuple(set(others.positions[mask].tolist()) for mask in masks)

        own = cells.cached(("deviations", self), lambda: self.deviations(cells))[i]
        rows = others.cached(("sides", self), sides)[1 if own > 0 else 0]
        return len(rows) - int(cells.positions[i] in rows)
