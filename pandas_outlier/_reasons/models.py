"""A number that the other columns predict otherwise."""

from dataclasses import dataclass, replace

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.check import Expectation, Family
from pandas_outlier._reasons.coding import AMOUNT, MODE, Scale
from pandas_outlier._reasons.grouping import group_medians
from pandas_outlier._reasons.regression import Design, Line, fit_line, refit
from pandas_outlier._reasons.tails import Tails, fit_tails
from pandas_outlier._reasons.terms import LEAST_ROWS, MOST_LEVELS, Term, evaluate, list_terms
from pandas_outlier._statistics import median

LEAST_FITTED_ROWS = 20
_MOST_TERMS, _MOST_SPREAD_TERMS = 24, 6
# Rows this many robust standard deviations off are left out of the next round of the fit.
_TRIMMED, _ROUNDS = 4.0, 3
# A model is kept if its typical error is below this share of the column's own.
_USEFUL = 0.9
# Beyond the reference rows' range, a prediction may be off by this share of the way gone.
_EXTRAPOLATION = 0.15
# A column is named in a reason if it moves the prediction this share of what the first one does.
_TELLING, _MOST_NAMED = 0.2, 4
_FAR_BEYOND = 1.0  # In typical deviations of the target.
_CONTEXT = -1  # In place of a column.


@dataclass(frozen=True, eq=False)
class _Offsets:
    """What each level of a category with many adds. Unknown levels add 0, with much doubt."""

    column: int
    values: np.ndarray
    doubts: np.ndarray


def _levels(cells: Cells, j: int) -> tuple[np.ndarray, int]:
    return cells.context() if j == _CONTEXT else (cells.state(j), cells.codings[j].states)


@dataclass(frozen=True, eq=False)
class _Formula:
    """A line, with all that it takes to apply it to other rows."""

    terms: tuple[Term, ...]
    line: Line
    lowest: np.ndarray  # Of each term, among the rows that it was fitted on.
    highest: np.ndarray
    shifts: np.ndarray | None  # (terms, contexts): what is taken off each term.

    def evaluate(self, cells: Cells) -> np.ndarray:
        values = evaluate(self.terms, cells)
        return values if self.shifts is None else values - self.shifts[:, cells.context()[0]]


@dataclass(frozen=True, eq=False)
class ModelCheck:
    target: int
    scale: Scale
    center: _Formula
    offsets: _Offsets | None
    parts: dict[int, float]  # How much each given column moves the prediction.
    unknown: dict[int, np.ndarray]  # For each given column, the states that it cannot read.
    log_spread: _Formula | None = None
    tails: Tails | None = None
    judges_mode: bool = False
    contexts: np.ndarray | None = None  # A mask of those that it is for.
    reach: float = 1.0
    family: Family = "model"

    @property
    def inputs(self) -> list[int]:
        """All the columns that it uses, the most telling first."""
        return sorted(self.parts, key=lambda j: -round(self.parts[j], 9))

    @property
    def given(self) -> Columns:
        inputs = self.inputs
        least = _TELLING * self.parts[inputs[0]]
        return tuple(j for j in inputs[:_MOST_NAMED] if self.parts[j] >= least)

    def serves(self, cells: Cells) -> np.ndarray:
        if self.contexts is None:
            return np.ones(len(cells), dtype=bool)
        return self.contexts[cells.context()[0]]

    def judges(self, cells: Cells) -> np.ndarray:
        is_number = cells.state(self.target) <= (MODE if self.judges_mode else AMOUNT)
        return is_number & self.serves(cells)

    def vouches(self, cells: Cells) -> np.ndarray:
        """Not where its inputs are far beyond the reference rows': those may be wrong as well."""
        chosen, lowest, highest = (
            self.center.evaluate(cells),
            self.center.lowest,
            self.center.highest,
        )
        beyond = np.abs(chosen - chosen.clip(lowest[:, None], highest[:, None]))
        return self.judges(cells) & (np.abs(self.center.line.weights) @ beyond < _FAR_BEYOND)

    def surprise(self, cells: Cells) -> np.ndarray:
        assert self.tails is not None
        judged = self.judges(cells)
        if self.contexts is not None:
            rows, surprise = np.flatnonzero(judged), np.zeros(len(cells))
            if len(rows):
                surprise[rows] = self.tails.surprise(self.deviations(cells.take(rows)))
            return surprise
        return self.tails.surprise(self.deviations(cells)) * judged

    def expect(self, cells: Cells) -> Expectation:
        assert self.tails is not None
        (center, spread), back = self.predict(cells), self.scale.back
        low, high = center - spread * self.tails.reach(-1), center + spread * self.tails.reach(1)
        return Expectation(back(center), back(low), back(high))

    def deviations(self, cells: Cells) -> np.ndarray:
        center, spread = self.predict(cells)
        return (self.scale(cells.columns[self.target].values) - center) / spread

    def predict(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        """The center, and a spread that allows for what the model does not know of each row."""
        line, chosen = self.center.line, self.center.evaluate(cells)
        inside = chosen.clip(self.center.lowest[:, None], self.center.highest[:, None])
        center = line.predict(chosen)
        variance = np.square(_EXTRAPOLATION * (np.abs(line.weights) @ np.abs(chosen - inside)))
        for j, states in self.unknown.items():
            variance += states[cells.state(j)] * self.parts[j] ** 2
        if self.offsets is not None:
            levels = _levels(cells, self.offsets.column)[0]
            center += self.offsets.values[levels]
            variance += self.offsets.doubts[levels] ** 2
        if (formula := self.log_spread) is not None:
            terms = formula.evaluate(cells).clip(formula.lowest[:, None], formula.highest[:, None])
            variance += np.exp(2 * formula.line.predict(terms)) * (1 + line.leverage(inside))
        return center, np.sqrt(variance + np.square(self.scale.step_at(center) / 2))


class ModelFitter:
    """Holds the terms of some reference rows, which all the columns' models share."""

    def __init__(self, cells: Cells, is_far: np.ndarray) -> None:
        """`is_far` marks rows with a wild cell, which would bend the first round of any fit."""
        self._cells, self._is_far, self._terms = cells, is_far, list_terms(cells)
        values, (contexts, count) = evaluate(self._terms, cells), cells.context()
        self._shifts = None
        if contexts.min() < contexts.max() and self._terms:
            # Contexts that share a model share its slopes, but each has a center of its own.
            sizes = np.bincount(contexts, ~is_far, count).clip(1)
            self._shifts = (
                np.array([np.bincount(contexts, v * ~is_far, count) for v in values]) / sizes
            )
            values -= self._shifts[:, contexts]
        self._design = Design.of(values)
        self._owners = np.array([term.column for term in self._terms], dtype=int)
        self._many_levels = [
            j for j, column in enumerate(cells.columns)
            if column.is_category and np.count_nonzero(np.bincount(column.values)) > MOST_LEVELS
        ]  # fmt: skip

    def fit(self, target: int) -> ModelCheck | None:
        cells, coding = self._cells, self._cells.codings[target]
        rows = cells.state(target) == AMOUNT
        if (rows & ~self._is_far).sum() < LEAST_FITTED_ROWS or not len(self._terms):
            return None
        scales = [coding.scale] + [
            s for s in (coding.linear, coding.logged) if s and s is not coding.scale
        ]
        first = self._fit_center(target, scales[0], rows)
        if first is None:
            return None
        fits = filter(
            None, [first, *(self._fit_center(target, scale, rows) for scale in scales[1:])]
        )
        error, model, kept = min(fits, key=lambda fit: round(fit[0], 6))
        amounts, contexts = cells.amount(target)[rows], cells.context()[0][rows]
        order = np.argsort(amounts)
        centers = group_medians(amounts[order], contexts[order], np.bincount(contexts))
        if error > _log_error(amounts - centers[contexts], amounts, coding.scale) + np.log(_USEFUL):
            return None
        return self._with_spread(model, rows, kept)

    def _fit_center(
        self, target: int, scale: Scale, rows: np.ndarray
    ) -> tuple[float, ModelCheck, np.ndarray] | None:
        """The typical error, the model, and the rows that it was last fitted on."""
        design, allowed = self._design, self._owners != target
        amounts = np.where(rows, scale(self._cells.columns[target].values), 0)
        kept, fitted = rows & ~self._is_far, np.zeros(len(rows))
        for round_ in range(_ROUNDS + 1):
            offsets = self._fit_offsets(amounts - fitted, kept)
            rest = amounts - (
                0 if offsets is None else offsets.values[_levels(self._cells, offsets.column)[0]]
            )
            if round_ < _ROUNDS:
                line = fit_line(design, rest, kept, allowed, _MOST_TERMS)
            else:
                line = refit(design, rest, kept, line.terms)
            if not len(line.terms) and (offsets is None or offsets.column == _CONTEXT):
                return None
            fitted = line.predict(design.values[line.terms])
            model = self._model(target, scale, line, offsets, kept)
            residual = rest - fitted
            if round_ < _ROUNDS:
                kept = self._trim(model, residual, rows)
            if kept.sum() < LEAST_FITTED_ROWS // 2:
                return None
        return _log_error(residual[rows], amounts[rows], scale), model, kept

    def _trim(self, model: ModelCheck, residual: np.ndarray, rows: np.ndarray) -> np.ndarray:
        readable = rows.copy()
        for j, states in model.unknown.items():
            readable &= ~states[self._cells.state(j)]
        if readable.sum() < max(LEAST_FITTED_ROWS, 0.3 * rows.sum()):
            readable = rows
        sizes = np.abs(residual - median(residual[readable]))
        spread = max(np.quantile(sizes[readable], 0.8) / 1.28, float(model.scale.step_at(0.0)) / 2)
        return readable & (sizes <= _TRIMMED * spread + 1e-9)

    def _fit_offsets(self, residual: np.ndarray, kept: np.ndarray) -> _Offsets | None:
        """For the context, or the category that explains most of the residual, if a tenth."""
        own, j = residual[kept] - residual[kept].mean(), _CONTEXT
        if self._shifts is None:
            errors = []
            for j in self._many_levels:
                codes = self._cells.state(j)[kept]
                others = np.bincount(codes, own)[codes] - own
                errors.append(np.square(own - others / np.bincount(codes)[codes]).sum())
            if not errors or min(errors) >= 0.9 * (own @ own):
                return None
            j = self._many_levels[int(np.argmin(errors))]
        codes, count = _levels(self._cells, j)
        codes, order = codes[kept], np.argsort(own)
        sizes = np.bincount(codes, minlength=count)
        values = np.where(sizes >= 3, group_medians(own[order], codes[order], sizes), 0)
        within = np.median(np.abs(own - values[codes])) * 1.5
        return _Offsets(
            j, values, np.where(sizes >= 3, 1.5 * within / np.sqrt(sizes.clip(1)), own.std())
        )

    def _model(
        self, target: int, scale: Scale, line: Line, offsets: _Offsets | None, kept: np.ndarray
    ) -> ModelCheck:
        cells, owners, parts, unknown = self._cells, self._owners[line.terms], {}, {}
        chosen = self._design.values[line.terms][:, kept]
        for j in np.unique(owners).tolist():
            parts[j] = float((line.weights[owners == j] @ chosen[owners == j]).std())
            if cells.columns[j].is_category:
                unknown[j] = (
                    np.bincount(cells.state(j), minlength=cells.codings[j].states) < LEAST_ROWS
                )
            else:
                unknown[j] = np.arange(4) > MODE
        if offsets is not None and offsets.column != _CONTEXT:
            own = float(offsets.values[cells.state(offsets.column)][kept].std())
            parts[offsets.column] = parts.get(offsets.column, 0) + own
            unknown.pop(offsets.column, None)
        return ModelCheck(target, scale, self._formula(line, chosen), offsets, parts, unknown)

    def _formula(self, line: Line, chosen: np.ndarray) -> _Formula:
        terms = tuple(self._terms[slot] for slot in line.terms)
        shifts = None if self._shifts is None else self._shifts[line.terms]
        return _Formula(terms, line, chosen.min(axis=1), chosen.max(axis=1), shifts)

    def _with_spread(self, model: ModelCheck, rows: np.ndarray, kept: np.ndarray) -> ModelCheck:
        """The size of the errors is modelled too, on a log scale, where wild ones weigh little."""
        cells, design, target = self._cells, self._design, model.target
        center, floor = model.predict(cells)
        residual = np.where(rows, model.scale(cells.columns[target].values) - center, 0)
        leverage = model.center.line.leverage(design.values[model.center.line.terms])
        # A row that the line was fitted on has pulled it closer.
        sizes = np.abs(residual) / np.where(kept, 1 - leverage.clip(max=0.8), 1)
        typical = max(float(np.quantile(sizes[kept], 0.6)), float(np.median(floor[kept])), 1e-9)
        logs = np.log(np.minimum(sizes, 20 * typical) + typical / 2)
        usable = rows & ~self._is_far
        line = fit_line(design, logs, usable, self._owners != target, _MOST_SPREAD_TERMS)
        model = replace(model, log_spread=self._formula(line, design.values[line.terms][:, usable]))
        spread = model.predict(cells)[1]
        tails = fit_tails((np.sign(residual) * sizes / spread)[rows], step=0.5)
        model = replace(model, tails=tails, reach=float(rows.mean()))
        at_mode = np.flatnonzero(cells.state(target) == MODE)
        if len(at_mode) >= LEAST_ROWS:
            # In a sum, a part that is often 0 is as exact there as anywhere.
            surprise = tails.surprise(model.deviations(cells.take(at_mode)))
            model = replace(model, judges_mode=bool(np.quantile(surprise, 0.97) < 5))
        return model


def _log_error(residual: np.ndarray, amounts: np.ndarray, scale: Scale) -> float:
    """The mean log of the errors in steps of the column, which is fair between two scales."""
    steps = scale.step_at(amounts)
    sizes = np.abs(residual)
    return float(np.log((sizes + median(sizes) / 2) / steps + 0.5).mean())
