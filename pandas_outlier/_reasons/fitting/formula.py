"""A robust regression of one column on the others, which knows how far off it tends to be."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pandas_outlier._reasons.case import CONTEXT
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.coding import AMOUNT, MODE
from pandas_outlier._reasons.fitting.least_squares import Design, prune, solve, within
from pandas_outlier._reasons.fitting.predictors import (
    LEAST_ROWS,
    MOST_LEVELS,
    Predictor,
    evaluate,
    list_predictors,
)
from pandas_outlier._reasons.partition import group_medians, robust_spread
from pandas_outlier._statistics import median

LEAST_FITTED_ROWS = 20
_MOST_PREDICTORS = 20
# Beyond the range that it has seen, a prediction may be off by this share of the way gone.
_EXTRAPOLATION = 0.15
# Within it, what lines leave out grows with the square of the way from the middle.
_CURVATURE = 0.008


class Line(NamedTuple):
    predictors: tuple[Predictor, ...]
    slopes: np.ndarray

    def __call__(self, cells: Cells) -> np.ndarray:
        return self.slopes @ evaluate(self.predictors, cells)


class Offsets(NamedTuple):
    """What each level of one category adds, where it has too many for a predictor each."""

    column: int
    values: np.ndarray
    variances: np.ndarray


class Curve(NamedTuple):
    """By what a line says: what the rows really have, and how much they vary."""

    knots: np.ndarray
    shifts: np.ndarray
    spreads: np.ndarray

    @classmethod
    def fit(cls, centers: np.ndarray, errors: np.ndarray) -> "Curve":
        """In bins that get narrower toward the ends, where lines go wrong."""
        order, count = np.argsort(centers, kind="stable"), len(centers)
        edges = [e for e in (count // 200, count // 50, count // 12, count // 4) if e >= 30]
        edges += [count // 2] * (count >= 100) + [count - e for e in reversed(edges)]
        ordered = centers[order].round(9)
        edges = np.unique(ordered.searchsorted(ordered[edges])).tolist()  # Ties stay together.
        edges = [e for e, before in zip(edges, [0, *edges], strict=False) if e - before >= 20]
        bins = [
            (ordered[a:b], errors[order[a:b]])
            for a, b in zip([0, *edges], [*edges, count], strict=True)
        ]
        shifts = [median(own) for _, own in bins]
        spreads = [robust_spread(own - shift) for (_, own), shift in zip(bins, shifts, strict=True)]
        return cls(
            np.array([at[len(at) // 2] for at, _ in bins]), np.array(shifts), np.array(spreads)
        )

    def __call__(self, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        both = np.interp(centers, self.knots, self.shifts + 1j * self.spreads)
        return centers + both.real, both.imag


class Input(NamedTuple):
    """A column that a formula uses, and what the fitted rows had of it."""

    column: int
    part: float  # How much it moves the prediction.
    is_unread: np.ndarray  # By state. Empty for the category that has the offsets.
    ends: tuple[float, float, float] | None  # Of the amounts, and their standard deviation.

    def variance(self, cells: Cells) -> np.ndarray:
        """What it leaves in doubt, in units of its part."""
        variance = self.is_unread[cells.state(self.column)] * 1.0
        if self.ends is not None:
            (low, high, unit), amounts = self.ends, cells.amount(self.column)
            beyond = np.fmax(np.fmax(low - amounts, amounts - high), 0)
            inside = np.nan_to_num(amounts.clip(low, high)) / unit
            variance += np.square(_EXTRAPOLATION / unit * beyond + _CURVATURE * inside**2)
        return variance


@dataclass(frozen=True, eq=False)
class Formula:
    line: Line
    offsets: Offsets | None
    curve: Curve
    inputs: tuple[Input, ...]  # The most telling first.
    log_spread: Line = Line((), np.empty(0))  # noqa: RUF009
    spread_ends: tuple[float, float] = (0, 0)
    unit: float = 1.0

    def __call__(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        """The center, and a spread that allows for what the formula does not know of each row."""
        center, variance = self.line(cells), np.zeros(len(cells))
        if self.offsets is not None:
            levels = cells.levels(self.offsets.column)[0]
            center += self.offsets.values[levels]
            variance += self.offsets.variances[levels]
        center, spread = self.curve(center)
        if self.log_spread.predictors:
            spread = spread * np.exp(self.log_spread(cells).clip(*self.spread_ends))
        for each in self.inputs:
            if not len(each.is_unread):
                continue
            key = "variance", each.column, each.ends, each.is_unread.tobytes()
            variance += each.part**2 * cells.once(key, lambda own=each: own.variance(cells))  # type: ignore[misc]
        return center, np.sqrt(np.square(self.unit * spread) + variance)


class Draft(NamedTuple):
    chosen: np.ndarray  # Positions among the fitter's predictors.
    slopes: np.ndarray
    offsets: Offsets | None
    centers: np.ndarray
    errors: np.ndarray
    rows: np.ndarray  # A mask of those whose inputs it can read.


class FormulaFitter:
    """Holds the predictors of some trusted rows, which all the columns' formulas share."""

    def __init__(self, cells: Cells) -> None:
        self.cells, self._predictors = cells, list(list_predictors(cells))
        self._values, contexts = evaluate(self._predictors, cells), cells.groups(())[0]
        # Contexts that share a formula share its slopes, but each has a center of its own.
        self._is_shared = bool(np.ptp(contexts))
        everyone = np.ones(len(cells))
        self._design = Design(
            within(self._values, contexts, everyone) if self._is_shared else self._values,
            [slot for slot, each in enumerate(self._predictors) if each.shape == "line"],
        )
        self._owners = np.array([(p.columns[0], p.columns[-1]) for p in self._predictors]).reshape(
            -1, 2
        )
        self._factors = [
            j
            for j, c in enumerate(cells.columns)
            if c.is_category and cells.codings[j].states > MOST_LEVELS + 1
        ]
        self._factors += [CONTEXT] * bool(cells.rows.context and not cells.codebook.is_within)
        self._inputs: dict[int, Input] = {}

    def draft(self, target: int, amounts: np.ndarray) -> Draft:
        """The robust start: a few predictors, fitted to the rows that they fit best."""
        rows, amounts = ~np.isnan(amounts), np.nan_to_num(amounts)
        factor = CONTEXT if self._is_shared else None
        tamed = amounts.clip(*np.quantile(amounts[rows], [0.005, 0.995]))
        chosen = self._choose(target, tamed, rows, factor, _MOST_PREDICTORS // 2)
        draft = self._solve(chosen, tamed, rows, self._readable(chosen, rows) * 1.0, factor)
        for _ in range(2):
            errors = np.abs(draft.errors - median(draft.errors[draft.rows]))
            kept = draft.rows & (errors <= 2 * robust_spread(errors[draft.rows]) + 1e-9)
            draft = self._solve(chosen, amounts, rows, kept * 1.0, factor)
        return draft

    def finish(self, target: int, amounts: np.ndarray, draft: Draft, least: float) -> Formula:
        """Each row counts by how much rows like it vary. No spread counts as less than `least`."""
        rows, amounts = ~np.isnan(amounts), np.nan_to_num(amounts)
        weights = self._weights(draft, least)
        factor = CONTEXT if self._is_shared else self._best_factor(draft, weights > 0)
        if factor is not None and not self._is_shared:
            draft = self._solve(draft.chosen, amounts, rows, weights, factor)
            weights = self._weights(draft, least)
        rest = amounts
        if draft.offsets is not None and not self._is_shared:
            rest = amounts - draft.offsets.values[self.cells.levels(draft.offsets.column)[0]]
        chosen = self._choose(
            target, rest, weights > 0, factor if self._is_shared else None, _MOST_PREDICTORS
        )
        weights *= self._readable(chosen, rows)
        chosen = chosen[prune(*self._centered(chosen, amounts, weights, factor), weights)]
        draft = self._solve(chosen, amounts, rows, weights, factor)
        draft = self._solve(chosen, amounts, rows, self._weights(draft, least), factor)
        curve = Curve.fit(draft.centers[draft.rows], draft.errors[draft.rows])
        curve = curve._replace(spreads=np.maximum(curve.spreads, least / 2))
        formula = Formula(
            self._line(chosen, draft.slopes), draft.offsets, curve, self._inputs_of(draft)
        )
        # What is left of the errors' size is modelled on a log scale, where wild ones weigh little.
        centers, spreads = curve(draft.centers)
        logs = np.log(np.minimum(np.abs(amounts - centers) / spreads, 10) + 0.4)
        chosen = self._choose(target, logs, draft.rows, None, 4)
        if not len(chosen):
            return formula
        slopes = solve(self._values[chosen], logs, draft.rows * 1.0)[0]
        own = (slopes @ self._values[chosen])[draft.rows]
        ends = float(np.quantile(own, 0.01)), float(own.max())
        unit = robust_spread(((amounts - centers) / spreads)[draft.rows] / np.exp(own.clip(*ends)))
        return replace(formula, log_spread=self._line(chosen, slopes), spread_ends=ends, unit=unit)

    def _line(self, chosen: np.ndarray, slopes: np.ndarray) -> Line:
        return Line(tuple(self._predictors[slot] for slot in chosen), slopes)

    def _choose(
        self, target: int, amounts: np.ndarray, rows: np.ndarray, factor: int | None, most: int
    ) -> np.ndarray:
        amounts = self._centered(np.empty(0, dtype=int), amounts, rows * 1.0, factor)[1]
        return self._design.choose(amounts, rows, (self._owners != target).all(axis=1), most)

    def _centered(
        self, chosen: np.ndarray, amounts: np.ndarray, weights: np.ndarray, factor: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        if factor is None:
            return self._values[chosen], amounts
        both = within(
            np.vstack([self._values[chosen], amounts]), self.cells.levels(factor)[0], weights
        )
        return both[:-1], both[-1]

    def _solve(
        self,
        chosen: np.ndarray,
        amounts: np.ndarray,
        rows: np.ndarray,
        weights: np.ndarray,
        factor: int | None,
    ) -> Draft:
        slopes = solve(*self._centered(chosen, amounts, weights, factor), weights)[0]
        centers, rows, offsets = slopes @ self._values[chosen], self._readable(chosen, rows), None
        if factor is not None:
            (codes, count), errors = self.cells.levels(factor), (amounts - centers)[rows]
            sizes, usual = np.bincount(codes[rows], minlength=count), median(errors)
            values = np.where(sizes >= 3, group_medians(errors, codes[rows], count), usual)
            inside, across = robust_spread(errors - values[codes[rows]]), errors.std()
            offsets = Offsets(
                factor, values, np.where(sizes >= 3, 3 * inside**2 / sizes.clip(1), across**2)
            )
            centers += values[codes]
        return Draft(chosen, slopes, offsets, centers, amounts - centers, rows)

    def _weights(self, draft: Draft, least: float) -> np.ndarray:
        curve = Curve.fit(draft.centers[draft.rows], draft.errors[draft.rows])
        centers, spreads = curve(draft.centers)
        spreads = np.maximum(spreads, max(least, float(np.median(curve.spreads)) / 3))
        is_near = np.abs(draft.errors + draft.centers - centers) <= 3.5 * spreads
        return (draft.rows & is_near) / np.square(spreads)

    def _best_factor(self, draft: Draft, kept: np.ndarray) -> int | None:
        """The category whose other rows foretell most of a row's error, if a tenth."""
        own = draft.errors[kept] - draft.errors[kept].mean()
        best, least = None, 0.9 * float(own @ own)
        for j in self._factors:
            codes = self.cells.levels(j)[0][kept]
            others = (np.bincount(codes, own)[codes] - own) / np.bincount(codes)[codes]
            if (error := float(np.square(own - others).sum())) < least:
                best, least = j, error
        return best

    def _input(self, j: int) -> Input:
        if j not in self._inputs:
            states = self.cells.state(j)
            is_unread, ends = (
                np.bincount(states, minlength=self.cells.codings[j].states) < LEAST_ROWS,
                None,
            )
            if not self.cells.columns[j].is_category:
                is_unread[MODE + 1 :] = True
                if len(amounts := self.cells.amount(j)[states == AMOUNT]):
                    low, high = np.quantile(amounts, [0.005, 0.995]).tolist()
                    ends = low, high, max(1.0, float(amounts.clip(low, high).std()))
            self._inputs[j] = Input(j, 0.0, is_unread, ends)
        return self._inputs[j]

    def _readable(self, chosen: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The rows that have all the numbers needed, unless they are too few."""
        readable = rows.copy()
        for j in set(self._owners[chosen].ravel().tolist()):
            if not self.cells.columns[j].is_category:
                readable &= self.cells.state(j) <= MODE
        return readable if readable.sum() >= max(LEAST_FITTED_ROWS, 0.3 * rows.sum()) else rows

    def _inputs_of(self, draft: Draft) -> tuple[Input, ...]:
        values, owners = self._values[draft.chosen][:, draft.rows], self._owners[draft.chosen]
        inputs = []
        for j in np.unique(owners).tolist():
            part = float((draft.slopes * (owners == j).any(axis=1) @ values).std())
            inputs.append(self._input(j)._replace(part=part))
        if draft.offsets is not None and not self._is_shared:
            j, part = (
                draft.offsets.column,
                draft.offsets.values[self.cells.levels(draft.offsets.column)[0]].std(),
            )
            inputs = [each for each in inputs if each.column != j]
            inputs.append(Input(j, float(part), np.empty(0, dtype=bool), None))
        return tuple(sorted(inputs, key=lambda each: -round(each.part, 9)))
