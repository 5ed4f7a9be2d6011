"""Find entry errors that many rows share, such as a wrong unit, a wrong sign or swapped columns.

A column is modelled as a mixture. Most cells follow the predictive distribution of a base check. A
small share were drawn from that distribution too, and then transformed by an error type, such as a
factor of 1,000.

Far cells suggest candidate error types. One is accepted if undoing it brings many of them back
among the ordinary values, and if the mixture is much likelier than a single distribution with a
long tail. Unlike EM, the fit is greedy: it adds one component at a time, and estimates its share
from one hard assignment.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from pandas_outlier._engine.case import Case
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.checks.numbers import NumberCheck
from pandas_outlier._engine.coding import AMOUNT, MAX_CONTAMINATION, UNKNOWN
from pandas_outlier._engine.error_types import (
    DayAndMonth,
    ErrorType,
    Factor,
    Sign,
    Swap,
    degrees,
    is_amount,
)
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.fitting.distribution_tests import distributions_differ
from pandas_outlier._engine.protocol import DECIMALS, CellScores, Check, Training
from pandas_outlier._engine.tail_model import TailModel, fit_tail_model

# A cell is far if its standardized residual is beyond this, which normal noise hardly reaches.
_FAR = 4.0
# A cell is ordinary if its residual is within this, as 95% of normal noise is.
_NEAR = 2.0
# A corrected value, or an estimated factor, may be off by this many standard errors.
_SLACK = 3.0
# Far cells that a correction leaves between `_SLACK` and this are near misses, typical of a tail.
_NEAR_MISS = 7.0
# An error type must raise the log likelihood by this much, a ratio of about 1,000. It also adds no
# more than this to a cell's score, since the type was chosen from the same rows.
_LEAST_GAIN = 7.0
# The median member must have more than these log odds of being an error, or about 7 to 1.
_LEAST_LOG_ODDS = 2
# Fewer far cells than this cannot show that they share a cause.
_LEAST_ROWS = 3
# The search of one column stops after this many error types, which bounds its time.
_MOST_ERROR_TYPES = 5
# A conversion of units needs this many far cells, since some known unit fits any handful.
_ROWS_FOR_A_UNIT = 8
# A valley is sought at this fraction of the way from the expected value to the erroneous one.
_VALLEY = 0.68
# Rows are counted within this fraction of the valley and of the peak, so the bands do not overlap.
_BAND = 0.12
# Predictions share their bias, so a factor's standard error keeps this share of one row's.
_LEAST_ERROR = 0.1
# A large divisor takes any value to about 0, so the result must be this share of the least value.
_SMALLEST = 0.25
# This many ordinary rows are enough to estimate their mean log density.
_ORDINARY_ROWS = 300


@dataclass(frozen=True, eq=False, kw_only=True)
class SystematicErrorCheck(Check):
    """Score each cell by how much likelier it is under one error type than as an ordinary value.

    The score is a log likelihood ratio. It can stand in for `-log p` because, by Markov's
    inequality, an ordinary cell reaches a ratio of r with a probability of at most 1 / r.
    """

    name = "systematic error"
    description = "Does the number share a wrong unit, sign or swap with other rows?"
    is_initial = True
    error_type: ErrorType

    base: NumberCheck  # Its tails are fitted without the rows that have a systematic error.
    partner: NumberCheck | None  # The base check of the other column in a swap.
    least: float  # A corrected value that is smaller than this in size is not credible.

    @classmethod
    def fit(cls, training: Training, targets: list[int]) -> Iterator[Check]:
        """Yield a check for each error type that is found in a numeric column.

        The search runs on two base checks: the most precise one, and the first, which uses no other
        column. The latter still works in a row where a second cell is wrong.
        """
        sample = training.sample
        by_target = defaultdict[int, list[NumberCheck]](list)
        for check in training.checks:
            if predictor := check.as_predictor():
                by_target[check.target].append(predictor)
        univariate = {j: checks[0] for j, checks in by_target.items()}
        best = {
            j: min(own, key=lambda c: _mean_log_width(c, sample.trusted))
            for j, own in by_target.items()
        }
        for j in training.numbers(targets):
            training.run.check()
            shares = _carried_over(training, j)
            for bases in (univariate,) if best[j] is univariate[j] else (best, univariate):
                yield from _MixtureSearch(bases, j, sample).checks(shares)

    def judge(self, cells: Cells) -> CellScores:
        """Return the log likelihood ratio of the cells that probably have the error, and else 0.

        A cell has it if the ratio times the error's share exceeds 1. Its score is kept between the
        base check's one-sided `-log p` and `_LEAST_GAIN` more.
        """
        deviations = self.base.deviations(cells)
        neg_log_p = np.zeros(len(cells))
        rows = np.flatnonzero((np.abs(deviations) > _NEAR) & (cells.state(self.target) != UNKNOWN))
        if len(rows):
            correction = _Correction(self.base, self.partner, cells.take(rows), self.error_type)
            ratios = correction.log_ratios(self.base.tails)
            by_tail = self.base.tails.neg_log_p(deviations[rows]) + math.log(2)
            is_member = (ratios + math.log(self.error_share) > 0) & (
                np.abs(correction.values) >= self.least
            )
            neg_log_p[rows] = np.where(is_member, ratios.clip(by_tail, by_tail + _LEAST_GAIN), 0)
        # The width is inflated, so that a much more precise check can still overrule this one.
        width = self.base.width(cells) * (_NEAR if self.given else _FAR)
        return CellScores(neg_log_p, np.where(neg_log_p > 0, width, np.nan))

    def usual(self, cells: Cells) -> np.ndarray | None:
        return self.base.usual(cells)

    def describe(self, cells: Cells, i: int, describer: Describer) -> Finding:
        """Compare the cell with its column, or use the base check's words if that shows nothing."""
        alone = super().describe(cells, i, describer)
        is_swapped = not set(self.error_type.columns).isdisjoint(self.given)
        return (
            alone if alone.shows_outlier or is_swapped else self.base.describe(cells, i, describer)
        )

    def for_case(self, case: Case) -> Self:
        partner = self.partner and self.partner.for_case(case)
        return replace(self, base=self.base.for_case(case), partner=partner)


class _Correction:
    """Compare some cells as they are with the same cells after an error type is undone.

    `values` are the corrected values, and `before` and `after` the signed standardized residuals.
    `size_before` and `size_after` are the sizes of those two. In a swap, both sizes also take in
    the residual of the partner column.
    """

    def __init__(
        self, base: NumberCheck, partner: NumberCheck | None, cells: Cells, error_type: ErrorType
    ) -> None:
        """Compute the residuals, and the Jacobian that turns their densities into the values'.

        `partner` is the base check of the other column in a swap. Its residual is scaled down in
        `size_after`, so that it may be off by `_SLACK` where the target's must be within `_NEAR`.
        """
        undone = error_type.undo(cells)
        after = cells if partner is None else cells.changed(undone)
        self.values = undone[error_type.target]
        self.before = base.deviations(cells)
        self.after = base.deviations(after, self.values)
        self._log_adjustment = np.log(
            base.width(cells) / base.width(after, self.values) / error_type.jacobian
        )
        self.size_after = np.abs(self.after)
        self.size_before = np.abs(self.before)
        if partner is not None:
            self.size_before = np.hypot(self.size_before, np.nan_to_num(partner.deviations(cells)))
            self._log_adjustment += _log_density(partner, after) - _log_density(partner, cells)
            self.size_after = np.maximum(
                self.size_after, np.abs(partner.deviations(after)) * _NEAR / _SLACK
            )

    def log_ratios(self, tails: TailModel) -> np.ndarray:
        """Return each cell's log likelihood ratio of having the error against being ordinary.

        That is `log f(after) - log f(before)` for the density f of `tails`, plus the log Jacobian
        and, in a swap, the partner's own ratio. It is minus infinity where undefined.
        """
        ratios = (
            tails.log_density(self.after) - tails.log_density(self.before) + self._log_adjustment
        )
        return np.where(np.isnan(ratios), -np.inf, ratios)


def _log_density(check: NumberCheck, cells: Cells) -> np.ndarray:
    """Return the log predictive density of each cell, per recording step of its column."""
    return check.tails.log_density(check.deviations(cells)) - np.log(check.width(cells))


def _carried_over(training: Training, j: int) -> dict[ErrorType, float]:
    """Return the previous fit's common and exactly known error types, with their shares.

    Their cells have been masked since, so a new search might not find them again.
    """
    least = _ROWS_FOR_A_UNIT / len(training.sample.raw)
    previous = (c for c in training.previous if c.target == j and c.error_share >= least)
    return {
        c.error_type: c.error_share for c in previous if c.error_type and c.error_type.is_identified
    }


def _mean_log_width(check: NumberCheck, cells: Cells) -> float:
    """Return the mean log width of a check's predictions, or infinity if it judges few rows."""
    known = check.width(cells)[~np.isnan(check.cell_scores(cells).width)]
    if 2 * len(known) <= np.sum(cells.state(check.target) == AMOUNT):
        return math.inf
    return round(float(np.log(known).mean()), DECIMALS)


class _Component(NamedTuple):
    """An error type as a component of the mixture."""

    gain: float  # The log likelihood that the mixture gains over one long tail.
    error_type: ErrorType
    share: float
    members: np.ndarray  # A mask of the searched rows.


class _MixtureSearch:
    """Search one column for error types, among the rows that its base check finds unusual."""

    def __init__(self, bases: Mapping[int, NumberCheck], j: int, sample: Training) -> None:
        """Select the unusual rows of column j. `bases` has a base check for each numeric column."""
        self._bases, self._base, self._j, self._sample = bases, bases[j], j, sample
        values = sample.raw.values(j)
        is_amount = sample.raw.state(j) == AMOUNT
        self._deviations = np.where(is_amount, bases[j].deviations(sample.trusted, values), np.nan)
        self._total = int(np.count_nonzero(~np.isnan(self._deviations)))
        self._rows = np.flatnonzero(np.abs(self._deviations) > _NEAR)
        self._is_far = np.abs(self._deviations[self._rows]) > _FAR
        self._is_free = np.ones(len(self._rows), dtype=bool)  # Not yet in any component.
        self._least = _SMALLEST * float(
            np.abs(values[is_amount & (values != 0)]).min(initial=math.inf)
        )

    def checks(self, shares: dict[ErrorType, float]) -> Iterator[SystematicErrorCheck]:
        """Add the error types that it finds to `shares`, and yield a check for each one in there.

        The base check's tails are fitted again without their rows, which had made them too heavy.
        """
        if self._is_far.sum() >= _LEAST_ROWS:
            self._seek(shares)
        base = self._base
        if not self._is_free.all():
            self._deviations[self._rows[~self._is_free]] = np.nan
            base = replace(
                base, tails=fit_tail_model(self._deviations, self._sample.masked[self._j])
            )
        for error_type, share in shares.items():
            yield SystematicErrorCheck(
                target=self._j,
                given=base.given,
                error_type=error_type,
                base=base,
                partner=self._partner(error_type),
                error_share=share,
                least=self._least if error_type.is_power_of_ten else 0,
            )

    def _seek(self, shares: dict[ErrorType, float]) -> None:
        """Add error types to `shares` by forward selection, the largest gain in likelihood first.

        Rows that the types already in `shares` account for are set aside beforehand.
        """
        self._raw = self._sample.raw.take(self._rows)
        trusted = self._sample.trusted.take(self._rows)
        self._cells = trusted.changed({self._j: self._raw.values(self._j)})
        for error_type, share in shares.items():
            self._is_free &= (
                self._correction(error_type).log_ratios(self._base.tails) + math.log(share) < 0
            )
        for _ in range(_MOST_ERROR_TYPES):
            candidates = self._candidates(self._is_free & self._is_far)
            if not (components := list(filter(None, map(self._component, candidates)))):
                return
            best = max(components, key=lambda component: component.gain)
            shares[best.error_type] = best.share
            self._is_free &= ~best.members

    def _partner(self, error_type: ErrorType) -> NumberCheck | None:
        """Return the base check of the other column in a swap, or None for another error type."""
        return next((self._bases[k] for k in error_type.columns[1:]), None)

    def _correction(self, error_type: ErrorType) -> _Correction:
        """Undo an error type. Other columns stay masked, except for the partner in a swap."""
        partner = {k: self._raw.values(k) for k in error_type.columns[1:]}
        cells = self._cells.changed(partner) if partner else self._cells
        return _Correction(self._base, self._partner(error_type), cells, error_type)

    def _component(self, error_type: ErrorType) -> _Component | None:
        """Return the error type as a mixture component, or None if the data do not support it.

        Its members are the free rows that undoing it moves at least one spread closer, to within
        `_SLACK`. This is a likelihood ratio test. The null model is one distribution g, fitted to
        all residuals. The alternative is `(1 - share) * f(x) + share * f(undo(x)) * Jacobian`,
        where f is fitted without the members. The gain is compared with a fixed threshold, since
        the chi-square approximation fails for mixtures.
        """
        correction = self._correction(error_type)
        is_free = self._is_free
        members = is_free & (
            correction.size_after < np.minimum(np.abs(correction.before) - 1, _SLACK)
        )
        if not members.any() or not self._is_plausible(correction, error_type, members):
            return None
        deviations = np.delete(self._deviations, self._rows[~is_free])
        others = deviations[~np.isin(deviations, correction.before[members])]
        long_tail = fit_tail_model(deviations, censored=0)
        tails = fit_tail_model(others, censored=0)
        share = members.sum() / self._total
        odds = np.where(
            is_free, correction.log_ratios(tails) + math.log(share / (1 - share)), -np.inf
        )
        far = deviations[np.abs(deviations) > _NEAR]
        near = deviations[np.abs(deviations) <= _NEAR]
        some = near[:: 1 + len(near) // _ORDINARY_ROWS]
        gain = (tails.log_density(far) - long_tail.log_density(far)).sum()
        gain += len(near) * (tails.log_density(some) - long_tail.log_density(some)).mean()
        gain += np.logaddexp(0, odds).sum() + self._total * math.log1p(-share)
        # If most members could as well be ordinary, they are only a shoulder of the distribution.
        if gain < _LEAST_GAIN or np.median(odds[members]) <= _LEAST_LOG_ODDS:
            return None
        return _Component(round(float(gain), DECIMALS), error_type, float(share), odds > 0)

    def _is_plausible(
        self, correction: _Correction, error_type: ErrorType, members: np.ndarray
    ) -> bool:
        """Return whether the rows look like errors of this type, and not like a long tail.

        Undoing it must bring far cells back to several distinct values, since one repeated value is
        rather a filler. It must also bring back twice as many as it narrowly misses, since a tail
        has no edge. The remaining conditions depend on the type:

        - Swapped columns must be far off, and look like a random sample.
        - Swapped days and months must be very far off.
        - A factor or sign needs a valley in the histogram. Unless its rows are very far off, they
          must also look like a random sample.
        """
        is_far = self._is_free & self._is_far
        is_restored = is_far & (correction.size_after < _NEAR)
        n_restored = is_restored.sum()
        n_near_misses = np.sum(
            is_far & (correction.size_after > _SLACK) & (correction.size_after < _NEAR_MISS)
        )
        distinct = len(np.unique(correction.values[is_restored]))
        if distinct < np.clip(n_restored / 2, _LEAST_ROWS, 2 * _LEAST_ROWS):
            return False
        if not 2 * n_near_misses <= n_restored <= MAX_CONTAMINATION * self._total:
            return False
        rows = self._rows[is_restored]
        far = np.median(correction.size_before[members])
        if len(error_type.columns) > 1:
            return far > _FAR + 1 and self._is_independent_of_the_value(error_type, rows)
        if not error_type.is_approximate:
            return bool(far > 2 * _FAR)
        return self._has_a_valley(error_type) and (
            far > 2 * _FAR or self._is_independent_of_the_value(error_type, rows)
        )

    def _has_a_valley(self, error_type: ErrorType) -> bool:
        """Return whether the histogram has a second mode where the error would put the values.

        Each value is placed on a line from its prediction (0) to its prediction with the error (1),
        in logs for a power of ten. A tail only thins out along that line. So the count near 1 must
        exceed the count near `_VALLEY`, by one standard deviation of the difference of two Poisson
        counts.
        """
        j = self._j
        expected = self._base.at(self._cells, 0)
        with_error = error_type.reverse.undo(self._cells.changed({j: expected}))[j]
        values = np.array([self._cells.values(j), with_error, expected])[:, self._is_free]
        values, with_error, expected = (
            np.log(np.abs(values)) if error_type.is_power_of_ten else values
        )
        way = (values - expected) / (with_error - expected)
        peak, valley = (np.count_nonzero(np.abs(way - at) < _BAND) for at in (1, _VALLEY))
        return bool(peak > valley + math.sqrt(2 * valley))

    def _is_independent_of_the_value(self, error_type: ErrorType, rows: np.ndarray) -> bool:
        """Return whether the corrected values look like a random sample of the ordinary ones.

        An entry error strikes whatever the true value is. A Kolmogorov-Smirnov test compares the
        corrected values with those of the ordinary rows in which the error would be noticed. The
        answer is no if those are fewer than the corrected ones.
        """
        base, cells = self._base, self._sample.trusted
        with_error = base.deviations(cells.changed(error_type.reverse.undo(cells)))
        shows = (np.abs(with_error) > _FAR) & (np.abs(base.deviations(cells)) < _NEAR)
        for j, values in error_type.undo(self._sample.raw.take(rows)).items():
            own, others = (np.sort(v[np.isfinite(v)]) for v in (values, cells.values(j)[shows]))
            if len(others) < len(own) or distributions_differ(own, others):
                return False
        return True

    def _candidates(self, is_far: np.ndarray) -> Iterator[ErrorType]:
        """Yield the error types that the far cells in the mask suggest, for a closer test.

        Amounts suggest factors, and a wrong sign if several are on the other side of 0. Units other
        than powers of ten take more rows, and are not tried on years. Any date column suggests
        swapped days and months, and any column a swap with another of its kind.
        """
        if is_far.sum() < _LEAST_ROWS:
            return
        j, base, cells = self._j, self._base, self._cells
        values = cells.values(j)[is_far]
        expected = base.at(cells, 0)[is_far]
        errors = np.abs(base.at(cells, 1)[is_far] - expected)
        if is_amount(field := cells.columns[j].field):
            has_units = not field.is_year and is_far.sum() >= _ROWS_FOR_A_UNIT
            error_types = self._factors(values / expected, errors / np.abs(expected))
            yield from (each for each in error_types if has_units or each.is_power_of_ten)
            if np.sum(values / expected < 0) >= _LEAST_ROWS:
                yield Sign(j)
        if cells.columns[j].kind == "date":
            yield DayAndMonth(j)
        yield from self._swaps(is_far, expected, _SLACK * float(np.median(errors)))

    def _factors(self, ratios: np.ndarray, errors: np.ndarray) -> Iterator[ErrorType]:
        """Yield the known factors near the modes of the log ratios, and temperature conversions.

        `ratios` holds each far cell over its prediction, and `errors` that prediction's relative
        standard error. The two conversions are always yielded for numbers, since they have an
        offset and so show no common ratio.
        """
        # Around 0, any far value is some large multiple of what was expected.
        usable = (ratios > 0) & np.isfinite(ratios) & ((errors < 1) | (self._base.scale.is_log))
        for center, error in _modes(np.log(ratios[usable]), errors[usable]):
            if error_type := Factor.near(self._j, math.exp(center), _SLACK * error):
                yield error_type
        if self._cells.columns[self._j].kind == "number":
            yield from degrees(self._j)

    def _swaps(
        self, is_far: np.ndarray, expected: np.ndarray, margin: float
    ) -> Iterator[ErrorType]:
        """Yield a swap with each column of the same kind that enough far cells could trade with.

        The cell must be within the other column's range. The other cell must be nearer to the
        prediction, and within `margin` of the range of the predictions.
        """
        raw, j = self._raw, self._j
        field = raw.columns[j].field
        values = raw.values(j)[is_far]
        for k, column in enumerate(raw.columns):
            if k == j or k not in self._bases or column.kind != field.kind:
                continue
            shift = column.field.offset - field.offset
            theirs = column.values[is_far] + shift
            fits = np.abs(raw.codings[k].scale(values - shift)) < 2 * _FAR
            fits &= (theirs >= expected.min() - margin) & (theirs <= expected.max() + margin)
            fits &= np.abs(theirs - expected) < np.abs(values - expected)
            if fits.sum() >= max(_LEAST_ROWS, len(values) / _MOST_ERROR_TYPES):
                yield Swap(j, k)


def _modes(values: np.ndarray, widths: np.ndarray) -> Iterator[tuple[float, float]]:
    """Yield up to two modes of the values, each with its standard error.

    `widths` are the values' own standard errors. A mode is the median around the fullest sliding
    window of three such widths. Its values are removed before the next one is sought.
    """
    ordered = np.sort(values)
    width = float(np.nanmedian(widths)) if len(ordered) else math.nan
    for _ in range(2):
        counts = ordered.searchsorted(ordered + _SLACK * width, "right") - np.arange(len(ordered))
        if not width > 0 or counts.max(initial=0) < _LEAST_ROWS:
            return
        center = ordered[counts.argmax() + counts.max() // 2]
        near = np.abs(ordered - center) <= _SLACK * width
        yield float(np.median(ordered[near])), width * (1 / math.sqrt(near.sum()) + _LEAST_ERROR)
        ordered = ordered[~near]
