"""Find numbers that are far from what a robust regression on the other columns predicts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pandas_outlier._common.statistics import median, spaced_sample
from pandas_outlier._engine.case import CONTEXT
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.checks.numbers import LEAST_SPREAD, NumberCheck
from pandas_outlier._engine.coding import AMOUNT, MODE, Scale
from pandas_outlier._engine.findings.comparison import Cell, Condition, Count, TemplateValue
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding, Topic
from pandas_outlier._engine.fitting.predictors import find_anchor, origin_of
from pandas_outlier._engine.fitting.robust_regression import (
    LEAST_FITTED_ROWS,
    Regression,
    RegressionFitter,
)
from pandas_outlier._engine.group_statistics import group_medians
from pandas_outlier._engine.protocol import DECIMALS, Check, Training
from pandas_outlier._geometry.space import Columns

# A context needs this many rows for a regression of its own. Smaller ones share one.
_OWN_REGRESSION_ROWS = 60
# With more large contexts than this, separate fits take too long, so all share one.
_MOST_REGRESSIONS = 12
# A regression is fitted on a sample of about this many cells, which bounds its time.
_FITTED_CELLS = 150_000
# The sample's rows stay in this range: enough for a wide table, and no more than slopes need.
_FITTED_ROWS = 2_000, 6_000
# A regression must cut the mean log error by this much, about 8%, to be worth another test.
_LEAST_GAIN = 0.08
# One that cuts it by this much, about 40%, is tight enough to be tried on the mode as well.
_TIGHT = 0.5
# A predictor is named if it moves the prediction by this share of what the strongest one does.
_INFLUENTIAL = 0.2
# A sentence with more predictors than this is hard to read.
_MOST_NAMED = 4


@dataclass(frozen=True, eq=False, kw_only=True)
class RegressionCheck(NumberCheck):
    """Score the residual of a sparse, robust regression whose error scale is modelled too.

    `fitting/robust_regression.py` fits the regressions. This file chooses their rows and their
    scale, decides whether they are worth keeping, and words the findings.
    """

    name = "regression"
    description = "Is the number far from what the rest of its row predicts?"
    estimates = True
    regressions: Sequence[Regression | None]
    of_context: np.ndarray  # Which regression each context has.
    anchor: int | None  # A date is predicted as the time since the date in this column.
    ends: tuple[float, float]  # The range of the unmasked values, on `scale`.

    @classmethod
    def fit(cls, training: Training, targets: list[int]) -> Iterator[Check]:
        """Yield a check for each numeric column that the other columns help to predict."""
        cells = training.trusted
        numbers = training.numbers(targets)
        if len(cells.columns) < 2 or len(cells) < LEAST_FITTED_ROWS or not numbers:
            return
        contexts, count = cells.groups(())
        is_large = np.bincount(contexts, minlength=count) >= _OWN_REGRESSION_ROWS
        is_large &= is_large.sum() <= _MOST_REGRESSIONS
        of_context = np.where(is_large, np.cumsum(is_large) - 1, is_large.sum())
        size = int(np.clip(_FITTED_CELLS // len(cells.columns), *_FITTED_ROWS))
        parts = [
            np.flatnonzero(of_context[contexts] == slot) for slot in range(of_context.max() + 1)
        ]
        parts = [spaced_sample(rows, size, training.seed) for rows in parts]
        fitters = [
            RegressionFitter(cells.take(r)) if len(r) >= LEAST_FITTED_ROWS else None for r in parts
        ]
        for j in numbers:
            training.run.check()
            if check := _fit_check(training, j, fitters, of_context):
                # In-sample residuals are too small, so they are widened by 1 + 2p/n for p terms.
                slopes = len(next(filter(None, check.regressions)).line.slopes)
                yield check.with_tails(training, 1 + 2 * (slopes + 1) / max(map(len, parts)))

    def origin(self, cells: Cells) -> np.ndarray | None:
        return None if self.anchor is None else origin_of(cells, self.target, self.anchor)

    def _forecast(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's center and spread, from the regression of its context.

        There is none where one of the first two `given` columns, which all contexts share, is
        missing. A prediction outside the column's range is clipped, and the amount clipped is added
        to its spread in quadrature. The spread is at least `LEAST_SPREAD` and half a recording
        step.
        """
        center, spread = np.full((2, len(cells)), np.nan)
        slots = self.of_context[cells.groups(())[0]]
        for slot, regression in enumerate(self.regressions):
            if regression is not None and len(rows := np.flatnonzero(slots == slot)):
                center[rows], spread[rows] = regression(
                    cells if len(rows) == len(cells) else cells.take(rows)
                )
        for j in self.given[:2]:
            if j != CONTEXT:
                center[cells.columns[j].missing] = np.nan
        center, unbounded = center.clip(*self.ends), center
        spread = np.hypot(spread, unbounded - center)
        return center, np.maximum(spread, np.maximum(LEAST_SPREAD, self.scale.rounding(center)))

    def describe(self, cells: Cells, i: int, describer: Describer) -> Finding:
        """Compare the cell with similar rows if it lies far from them, or else with the model."""
        regression = self.regressions[self.of_context[cells.groups(())[0][i]]]
        if regression is None or np.isnan(self.forecast(cells)[0][i]):
            return super().describe(cells, i, describer)
        found = self.estimated(cells, i, describer, "row")
        given = _influential_columns(regression, self.anchor)
        if self.anchor is None and (
            by_peers := describer.by_peers(cells, i, self.target, given, found.expected)
        ):
            return by_peers
        inputs = [j for j in _influential_columns(regression, self.anchor, share=0) if j >= 0]
        # "And 1 more column" is no shorter than naming it.
        shown = _MOST_NAMED if len(inputs) == _MOST_NAMED else _MOST_NAMED - 1
        found.columns = self.target, *[j for j in given if j >= 0][:shown]
        return self._with_basis(cells, found, describer, inputs, shown)

    def _with_basis(
        self, cells: Cells, found: Finding, describer: Describer, inputs: list[int], shown: int
    ) -> Finding:
        """Return the finding with a sentence that quotes the first `shown` of its predictors."""
        basis: list[TemplateValue] = [
            Condition(describer.cell(j, found.row)) for j in inputs[:shown]
        ]
        if inputs[shown:]:
            basis.append(Count(len(inputs[shown:]), "more column"))
        opening, direction = "{name} is {value}", ""
        if self.anchor is not None:
            anchor = describer.cell(self.anchor, found.row)
            if (anchor.field.zone is None) == (found.cell.field.zone is None):
                found, apart, direction = _as_time_apart(found, anchor, self.anchor)
                opening = opening + apart
                basis = basis[1:]
        opening += "{error_type}; from {basis}, " if basis else "{error_type}; "
        return replace(
            found,
            words=opening + self.estimate_in_words(cells, found, direction),
            parts={**found.parts, "basis": (*basis,)},
        )


def _as_time_apart(found: Finding, anchor: Cell, position: int) -> tuple[Finding, str, str]:
    """Restate a finding about a date as one about the time since, or until, its anchor date.

    Also return the templates for the actual span, as in ", 9 days after ordered", and for the
    direction of the expected one. `way` is 1 if the date is expected after its anchor, and else -1.
    """
    cell, words = found.cell, {1: "after", -1: "before"}
    origin = anchor.value + (anchor.field.offset - cell.field.offset)
    way = 1 if found.expected >= origin else -1
    own = int(np.sign(cell.value - origin)) or way
    near, far = (way * (end - origin) for end in found.usual[::way])
    later, earlier = (cell.field, anchor.field)[::way]
    spans = {"center": way * (found.expected - origin), "low": max(near, 0), "high": far}
    parts = {name: cell.span(size) for name, size in spans.items()}
    named: dict[str, TemplateValue] = {
        "apart": cell.span(abs(cell.value - origin)),
        "anchor": anchor.field,
    }
    length = "long" if way * (cell.value - found.expected) > 0 else "short"
    topic = Topic(
        (found.columns[0], position)[::way][0],
        f"{length} after {earlier.label}",
        f"the time from {{earlier}} to {{later}} is {length}",
    )
    found = replace(
        found,
        topics=(topic,),
        parts={**found.parts, **parts, **named, "later": later, "earlier": earlier},
    )
    return found, f", {{apart}} {words[own]} {{anchor}}", f" {words[way]}"


def _influential_columns(
    regression: Regression, anchor: int | None, share: float = _INFLUENTIAL
) -> Columns:
    """Return the anchor, and the predictors with at least `share` of the strongest one's effect.

    The strongest comes first, and `CONTEXT` may be among them.
    """
    influential = [
        e.column for e in regression.inputs if e.effect >= share * regression.inputs[0].effect
    ]
    return tuple(dict.fromkeys(influential if anchor is None else [anchor, *influential]))


def _fit_check(
    training: Training, j: int, fitters: Sequence[RegressionFitter | None], of_context: np.ndarray
) -> RegressionCheck | None:
    """Return the check of column j without its tails, or None if no regression is useful.

    The first context that has one chooses the scale and the `given` columns for all. A regression
    that uses nothing but the context is dropped, since `ExtremeCheck` covers that.
    """
    anchor, coding = find_anchor(training.sample.trusted, j) or (None, training.raw.codings[j])
    scales = coding.scales
    regressions = list[Regression | None]()
    for fitter in fitters:
        regressions.append(None)
        if (fitted := fitter and _fit_regression(fitter, j, anchor, scales)) and set(
            _influential_columns(fitted[1], anchor, share=0)
        ) - {CONTEXT}:
            scales, regressions[-1] = fitted[:1], fitted[1]
    if (first := next(filter(None, regressions), None)) is None:
        return None
    columns = training.raw.columns
    given = _influential_columns(first, anchor)[:_MOST_NAMED]
    if columns[j].kind == "date" and given[0] not in training.numbers(range(len(columns))):
        return None  # A category, such as a customer, can recur at any time and predicts no date.
    values = training.trusted.values(j)
    amounts = scales[0](values[np.isfinite(values)])
    return RegressionCheck(
        ends=(amounts.min(), amounts.max()) if anchor is None else (-np.inf, np.inf),
        target=j,
        given=given,
        scale=scales[0],
        regressions=regressions,
        of_context=of_context,
        anchor=anchor,
    )


def _mean_log_error(scale: Scale, values: np.ndarray, errors: np.ndarray) -> float:
    """Return a robust loss: the mean log of the absolute errors, in recording steps.

    The Jacobian makes it comparable between scales. Half the median error and half a step are
    added, so that errors near 0 do not dominate.
    """
    sizes = np.abs(errors - median(errors))
    steps = (sizes + median(sizes) / 2) * scale.jacobian(values)
    return round(float(np.log(steps + 1 / 2).mean()), DECIMALS)


def _fit_regression(
    fitter: RegressionFitter, j: int, anchor: int | None, scales: Sequence[Scale]
) -> tuple[Scale, Regression] | None:
    """Return the scale with the least loss and the regression on it, or None if it predicts little.

    The loss is compared with that of each context's median. A date with an `anchor` is always kept,
    since the time between the two is worth checking by itself. Cells at the mode are left out,
    unless the fit is tight and stays nearly as good with them, on the linear scale.
    """
    cells = fitter.cells
    values = np.where(cells.state(j) == AMOUNT, cells.values(j), np.nan)
    values = values if anchor is None else values - origin_of(cells, j, anchor)
    known = np.flatnonzero(~np.isnan(values))
    if len(known) < LEAST_FITTED_ROWS:
        return None
    own = values[known]
    fits = {scale: fitter.initial_fit(j, scale(values)) for scale in scales}
    errors = {scale: _mean_log_error(scale, own, d.errors[known]) for scale, d in fits.items()}
    scale = min(errors, key=errors.__getitem__)
    fit = fits[scale]
    amounts = scales[0](own)
    contexts, count = cells.groups(())
    alone = amounts - group_medians(amounts, contexts[known], count)[contexts[known]]
    gain = _mean_log_error(scales[0], own, alone) - errors[scale]
    if anchor is None and (gain < _LEAST_GAIN or not len(fit.chosen)):
        return None
    if anchor is None and gain > _TIGHT and np.sum(cells.state(j) == MODE) >= LEAST_FITTED_ROWS:
        # A tight regression may hold for the mode as well, as a sum does for a part of 0.
        linear = min(scales, key=lambda each: each.is_log)
        with_mode = np.where(cells.has_number(j), cells.values(j), np.nan)
        other = fitter.initial_fit(j, linear(with_mode))
        if _mean_log_error(linear, own, other.errors[known]) < errors[scale] + _TIGHT / 2:
            scale, fit, values = linear, other, with_mode
    return scale, fitter.final_fit(j, scale(values), fit, max(LEAST_SPREAD, scale.central_rounding))
