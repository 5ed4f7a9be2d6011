"""A number that the other columns predict otherwise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._reasons.case import CONTEXT
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.checks.numbers import LEAST_SPREAD, NumberCheck
from pandas_outlier._reasons.coding import AMOUNT, MODE, Scale
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.reason import Account
from pandas_outlier._reasons.fitting.formula import LEAST_FITTED_ROWS, Draft, Formula, FormulaFitter
from pandas_outlier._reasons.fitting.predictors import find_anchor, origin_of
from pandas_outlier._reasons.partition import group_medians
from pandas_outlier._reasons.protocol import Check, Training
from pandas_outlier._statistics import median, spaced_sample

# A few large contexts get formulas of their own. The others share one.
_OWN_FORMULA_ROWS, _OWN_FORMULAS = 60, 12
# The rows that formulas are fitted on may take this many cells.
_FITTED_CELLS = 150_000


@dataclass(frozen=True, eq=False, kw_only=True)
class RegressionCheck(NumberCheck):
    estimates = True
    formulas: Sequence[Formula | None]
    of_context: np.ndarray  # Which formula each context has.
    anchor: int | None  # A date is foretold by how long after this one it is.

    def origin(self, cells: Cells) -> np.ndarray | None:
        return None if self.anchor is None else origin_of(cells, self.target, self.anchor)

    def _forecast(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        center, spread = np.full((2, len(cells)), np.nan)
        slots = self.of_context[cells.groups(())[0]]
        for slot, formula in enumerate(self.formulas):
            if formula is not None and len(rows := np.flatnonzero(slots == slot)):
                center[rows], spread[rows] = formula(
                    cells if len(rows) == len(cells) else cells.take(rows)
                )
        return center, np.maximum(spread, np.maximum(LEAST_SPREAD, self.scale.rounding(center)))

    def describe(self, cells: Cells, i: int, describer: Describer) -> Account:
        formula = self.formulas[self.of_context[cells.groups(())[0][i]]]
        if formula is None or np.isnan(self.forecast(cells)[0][i]):
            return describer.in_group(cells, i, self.target, ())
        estimate, given = self.estimate(cells, i, describer), _named(formula, self.anchor)
        if self.anchor is None and (by_peers := describer.by_peers(cells, i, estimate, given)):
            return by_peers
        row, inputs = int(cells.positions[i]), _named(formula, self.anchor, 0)
        named = [j for j in inputs if j >= 0]
        shown = 4 if len(named) == 4 else 3  # "And 1 more column" is no shorter than naming it.
        estimate = replace(
            estimate,
            context=describer.finder.same_as(row, describer.context(cells, inputs)),
            given=tuple(describer.cell(j, row) for j in named[:shown]),
            unnamed=len(named[shown:]),
        )
        return Account("relation", estimate, (self.target, *[j for j in given if j >= 0][:shown]))


def _named(formula: Formula, anchor: int | None, share: float = 0.2) -> Columns:
    """The inputs that move the prediction this share of what the first one does."""
    telling = (
        each.column for each in formula.inputs if each.part >= share * formula.inputs[0].part
    )
    return tuple(dict.fromkeys([*([] if anchor is None else [anchor]), *telling]))


def fit(
    training: Training, targets: list[int], earlier: Sequence[Check]
) -> Iterator[RegressionCheck]:
    cells, numbers = training.trusted, training.numbers(targets)
    if len(cells.columns) < 2 or len(cells) < LEAST_FITTED_ROWS or not numbers:
        return
    contexts, count = cells.groups(())
    is_large = np.bincount(contexts, minlength=count) >= _OWN_FORMULA_ROWS
    is_large &= is_large.sum() <= _OWN_FORMULAS
    of_context = np.where(is_large, np.cumsum(is_large) - 1, is_large.sum())
    size = int(np.clip(_FITTED_CELLS // len(cells.columns), 2_000, 6_000))
    parts = [np.flatnonzero(of_context[contexts] == slot) for slot in range(of_context.max() + 1)]
    parts = [spaced_sample(rows, size, training.seed) for rows in parts]
    fitters = [FormulaFitter(cells.take(r)) if len(r) >= LEAST_FITTED_ROWS else None for r in parts]
    for j in numbers:
        training.run.check()
        anchor, coding = find_anchor(training.sample.trusted, j) or (None, cells.codings[j])
        scales, formulas = coding.scales, list[Formula | None]()
        for fitter in fitters:
            scale, formula = _fit_formula(fitter, j, anchor, scales) if fitter else (None, None)
            formulas.append(formula)
            scales = (scale,) if scale else scales
        if (first := next(filter(None, formulas), None)) is not None:
            given = _named(first, anchor)[:4]
            check = RegressionCheck(
                target=j,
                given=given,
                scale=scales[0],
                formulas=formulas,
                of_context=of_context,
                anchor=anchor,
            )
            # Rows that a formula was fitted on have pulled it closer.
            pull = 2 * (len(first.line.slopes) + 1) / max(map(len, parts))
            yield check.with_tails(training, 1 + pull)


def _fit_formula(
    fitter: FormulaFitter, j: int, anchor: int | None, scales: Sequence[Scale]
) -> tuple[Scale | None, Formula | None]:
    """On the scale that fits best, and only if it takes a tenth off the column's own error."""
    cells = fitter.cells
    values = np.where(cells.state(j) == AMOUNT, cells.values(j), np.nan)
    values = values if anchor is None else values - origin_of(cells, j, anchor)
    known = np.flatnonzero(~np.isnan(values))
    if len(known) < LEAST_FITTED_ROWS:
        return None, None

    def misfit(scale: Scale, errors: np.ndarray) -> float:
        """The mean log of the errors in steps of the column, which is fair between two scales."""
        sizes = np.abs(errors - median(errors))
        return round(
            float(np.log((sizes + median(sizes) / 2) * scale.stretch(values[known]) + 0.5).mean()),
            6,
        )

    drafts: list[tuple[float, Scale, Draft]] = []
    for scale in scales:
        draft = fitter.draft(j, scale(values))
        drafts.append((misfit(scale, draft.errors[known]), scale, draft))
    error, scale, draft = min(drafts, key=lambda each: each[0])
    amounts, (contexts, count) = scales[0](values[known]), cells.groups(())
    own = misfit(
        scales[0], amounts - group_medians(amounts, contexts[known], count)[contexts[known]]
    )
    if anchor is None and (error > own - 0.08 or not len(draft.chosen)):
        return None, None
    if (
        error < own - 0.5
        and np.count_nonzero(cells.state(j) == MODE) >= LEAST_FITTED_ROWS
        and anchor is None
    ):
        # A tight formula may hold for the mode as well, as a sum does for a part of 0.
        linear = next((each for each in scales if each.knee is None), scale)
        all_values = np.where(cells.state(j) <= MODE, cells.values(j), np.nan)
        with_mode = fitter.draft(j, linear(all_values))
        if misfit(linear, with_mode.errors[known]) < error + 0.3:
            scale, draft, values = linear, with_mode, all_values
    least = max(LEAST_SPREAD, float(np.median(scale.rounding(np.zeros(1)))))
    formula = fitter.finish(j, scale(values), draft, least)
    is_empty = anchor is None and all(each.column == CONTEXT for each in formula.inputs)
    return (None, None) if is_empty else (scale, formula)
