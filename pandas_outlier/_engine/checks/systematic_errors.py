"""A number that a slip explains better than chance does, since other rows share that slip.

Far cells suggest slips of the kinds that people make: a known unit, a slipped point, a sign, a
swap. One is believed if undoing it brings a crowd of them back to where ordinary rows lie, and if
that is much likelier than one long tail which holds them all.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from pandas_outlier._common.statistics import spaced_sample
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
from pandas_outlier._engine.fitting.samples import distributions_differ
from pandas_outlier._engine.protocol import DECIMALS, CellScores, Check, Training
from pandas_outlier._engine.tails import Tails, fit_tails

# In spreads: beyond the first a cell is far, and within the second it is among the ordinary. An
# undone slip may miss by the third, and a long tail spills over up to the fourth.
_FAR, _NEAR, _SLACK, _SPILL = 4.0, 2.0, 3.0, 7.0
# A slip must make the table this much likelier, as a log. It adds no more to a cell's surprise.
_BELIEVED = 7.0
_LEAST_ROWS, _MOST_SLIPS = 3, 5
_ROWS_FOR_A_UNIT = 8
# Rows are counted this far along the way of a slip, and at its end, give or take the second figure.
_VALLEY, _BAND = 0.68, 0.12
# The error of a factor that so many rows show is never below this share of one row's.
_LEAST_ERROR = 0.1
# A large factor takes any value to about 0, so the result must be this share of the least value.
_SMALLEST = 0.25
# Rows that show a swap's surroundings, and that stand in for all the ordinary ones.
_SWAPPED_ROWS, _ORDINARY_ROWS = 30, 300


@dataclass(frozen=True, eq=False, kw_only=True)
class SystematicErrorCheck(Check):
    """Its surprise is a log likelihood ratio, which bounds a chance by Markov's inequality."""

    name = "systematic error"
    description = "Does the number share a wrong unit, sign or swap with other rows?"
    is_initial = True
    error_type: ErrorType
    base: NumberCheck  # With the tails of the rows that are in no crowd.
    partner: NumberCheck | None  # Of the other column in a swap.
    least: float

    @classmethod
    def fit(
        cls, training: Training, targets: list[int], earlier: Sequence[Check]
    ) -> Iterator[Check]:
        sample, by_target = training.sample, defaultdict[int, list[NumberCheck]](list)
        for check in earlier:
            if predictor := check.as_predictor():
                by_target[check.target].append(predictor)
        plainest = {j: checks[0] for j, checks in by_target.items()}
        best = {
            j: min(own, key=lambda c: _vagueness(c, sample.trusted)) for j, own in by_target.items()
        }
        for j in training.numbers(targets):
            training.run.check()
            shares = _still_believed(training, j)
            # A row with another wrong cell is judged by the plainest check, others by the best.
            for bases in (plainest,) if best[j] is plainest[j] else (best, plainest):
                yield from _Search(bases, j, sample).checks(shares)

    def judge(self, cells: Cells) -> CellScores:
        deviations, neg_log_p = self.base.deviations(cells), np.zeros(len(cells))
        rows = np.flatnonzero((np.abs(deviations) > _NEAR) & (cells.state(self.target) != UNKNOWN))
        if len(rows):
            trial = _Trial(self.base, self.partner, cells.take(rows), self.error_type)
            ratios = trial.log_ratios(self.base.tails)
            by_tail = self.base.tails.neg_log_p(deviations[rows]) + math.log(2)
            is_member = (ratios + math.log(self.error_share) > 0) & (
                np.abs(trial.values) >= self.least
            )
            neg_log_p[rows] = np.where(is_member, ratios.clip(by_tail, by_tail + _BELIEVED), 0)
        # As for its base, a check that is much closer may still overrule it.
        width = self.base.width(cells) * (_NEAR if self.given else _FAR)
        return CellScores(neg_log_p, np.where(neg_log_p > 0, width, np.nan))

    def repair(self, cells: Cells) -> dict[int, np.ndarray]:
        return self.error_type.undo(cells)

    def usual(self, cells: Cells) -> np.ndarray | None:
        return self.base.usual(cells)

    def describe(self, cells: Cells, i: int, describer: Describer) -> Finding:
        alone = describer.in_group(cells, i, self.target, ())
        is_swapped = not set(self.error_type.columns).isdisjoint(self.given)
        return (
            alone
            if alone.makes_its_point or is_swapped
            else self.base.describe(cells, i, describer)
        )

    def for_case(self, case: Case) -> Self:
        partner = self.partner and self.partner.for_case(case)
        return replace(self, base=self.base.for_case(case), partner=partner)


class _Trial:
    """Some cells as they are, and with a slip undone."""

    def __init__(
        self, base: NumberCheck, partner: NumberCheck | None, cells: Cells, error_type: ErrorType
    ) -> None:
        undone = error_type.undo(cells)
        after, self.values = (
            cells if partner is None else cells.changed(undone),
            undone[error_type.target],
        )
        self.before, self.after = base.deviations(cells), base.deviations(after, self.values)
        self._rest = np.log(base.width(cells) / base.width(after, self.values) / error_type.stretch)
        self.off, self.far = np.abs(self.after), np.abs(self.before)
        if partner is not None:
            self.far = np.hypot(self.far, np.nan_to_num(partner.deviations(cells)))
            self._rest += _log_density(partner, after) - _log_density(partner, cells)
            self.off = np.maximum(self.off, np.abs(partner.deviations(after)) * _NEAR / _SLACK)

    def log_ratios(self, tails: Tails) -> np.ndarray:
        """How much likelier each cell is if it slipped."""
        ratios = tails.log_density(self.after) - tails.log_density(self.before) + self._rest
        return np.where(np.isnan(ratios), -np.inf, ratios)


def _log_density(check: NumberCheck, cells: Cells) -> np.ndarray:
    return check.tails.log_density(check.deviations(cells)) - np.log(check.width(cells))


def _still_believed(training: Training, j: int) -> dict[ErrorType, float]:
    """The last fit's large and known slips, which might be lost once their cells are distrusted."""
    least = _ROWS_FOR_A_UNIT / len(training.sample.raw)
    last = (c for c in training.last if c.target == j and c.error_share >= least)
    return {c.error_type: c.error_share for c in last if c.error_type and c.error_type.is_pinned}


def _vagueness(check: NumberCheck, cells: Cells) -> float:
    """The mean log of its width, if it has a say on most rows."""
    known = check.width(cells)[~np.isnan(check.cell_scores(cells).width)]
    if 2 * len(known) <= np.sum(cells.state(check.target) == AMOUNT):
        return math.inf
    return round(float(np.log(known).mean()), DECIMALS)


class _Crowd(NamedTuple):
    gain: float  # The log likelihood that the slip gains over a long tail.
    error_type: ErrorType
    share: float
    members: np.ndarray  # A mask of the searched rows.


class _Search:
    """For the slips that one check of a column shows, among the rows that it finds odd."""

    def __init__(self, bases: Mapping[int, NumberCheck], j: int, sample: Training) -> None:
        self._bases, self._base, self._j, self._sample = bases, bases[j], j, sample
        values, is_amount = sample.raw.values(j), sample.raw.state(j) == AMOUNT
        self._deviations = np.where(is_amount, bases[j].deviations(sample.trusted, values), np.nan)
        self._total = int(np.count_nonzero(~np.isnan(self._deviations)))
        self._rows = np.flatnonzero(np.abs(self._deviations) > _NEAR)
        self._is_far = np.abs(self._deviations[self._rows]) > _FAR
        self._is_free = np.ones(len(self._rows), dtype=bool)  # In no crowd so far.
        self._least = _SMALLEST * float(
            np.abs(values[is_amount & (values != 0)]).min(initial=math.inf)
        )

    def checks(self, shares: dict[ErrorType, float]) -> Iterator[SystematicErrorCheck]:
        """One for each slip in `shares`, to which it adds its own."""
        if self._is_far.sum() >= _LEAST_ROWS:
            self._seek(shares)
        base = self._base
        if not self._is_free.all():
            self._deviations[self._rows[~self._is_free]] = np.nan
            base = replace(base, tails=fit_tails(self._deviations, self._sample.masked[self._j]))
        for error_type, share in shares.items():
            yield SystematicErrorCheck(
                target=self._j,
                given=base.given,
                error_type=error_type,
                base=base,
                partner=self._partner(error_type),
                error_share=share,
                least=self._least if error_type.rivals(1) else 0,
            )

    def _seek(self, shares: dict[ErrorType, float]) -> None:
        self._raw = self._sample.raw.take(self._rows)
        trusted = self._sample.trusted.take(self._rows)
        self._cells = trusted.changed({self._j: self._raw.values(self._j)})
        for error_type, share in shares.items():
            self._is_free &= (
                self._trial(error_type).log_ratios(self._base.tails) + math.log(share) < 0
            )
        for _ in range(_MOST_SLIPS):
            crowds = filter(None, map(self._crowd, self._candidates(self._is_free & self._is_far)))
            if (best := max(crowds, key=lambda crowd: crowd.gain, default=None)) is None:
                return
            shares[best.error_type] = best.share
            self._is_free &= ~best.members

    def _partner(self, error_type: ErrorType) -> NumberCheck | None:
        return next((self._bases[k] for k in error_type.columns[1:]), None)

    def _trial(self, error_type: ErrorType) -> _Trial:
        """The other columns are as trusted, except for the partner in a swap."""
        partner = {k: self._raw.values(k) for k in error_type.columns[1:]}
        cells = self._cells.changed(partner) if partner else self._cells
        return _Trial(self._base, self._partner(error_type), cells, error_type)

    def _crowd(self, error_type: ErrorType) -> _Crowd | None:
        trial, is_free = self._trial(error_type), self._is_free
        members = is_free & (trial.off < np.minimum(np.abs(trial.before) - 1, _SLACK))
        if not members.any() or not self._brings_back(trial, error_type, members):
            return None
        deviations = np.delete(self._deviations, self._rows[~is_free])
        others = deviations[~np.isin(deviations, trial.before[members])]
        long_tail, tails = fit_tails(deviations, censored=0), fit_tails(others, censored=0)
        share = members.sum() / self._total
        odds = np.where(is_free, trial.log_ratios(tails) + math.log(share / (1 - share)), -np.inf)
        far, near = deviations[np.abs(deviations) > _NEAR], deviations[np.abs(deviations) <= _NEAR]
        some = near[:: 1 + len(near) // _ORDINARY_ROWS]
        gain = (tails.log_density(far) - long_tail.log_density(far)).sum()
        gain += len(near) * (tails.log_density(some) - long_tail.log_density(some)).mean()
        gain += np.logaddexp(0, odds).sum() + self._total * math.log1p(-share)
        # Where most of its rows are in doubt, it is only a shoulder of the ordinary ones.
        if gain < _BELIEVED or np.median(odds[members]) <= 2:
            return None
        return _Crowd(round(float(gain), DECIMALS), error_type, float(share), odds > 0)

    def _brings_back(self, trial: _Trial, error_type: ErrorType, members: np.ndarray) -> bool:
        """Undone, a crowd has many values, shaped like the ordinary ones. A tail spills over."""
        is_far = self._is_free & self._is_far
        is_back = is_far & (trial.off < _NEAR)
        back, beside = is_back.sum(), np.sum(is_far & (trial.off > _SLACK) & (trial.off < _SPILL))
        distinct = len(np.unique(trial.values[is_back]))
        if distinct < np.clip(back / 2, _LEAST_ROWS, 2 * _LEAST_ROWS):
            return False
        if not 2 * beside <= back <= MAX_CONTAMINATION * self._total:
            return False
        rows, far = self._rows[is_back], np.median(trial.far[members])
        if len(error_type.columns) > 1:
            is_apart = far > _FAR + 1 and self._comes_nearer(error_type, rows)
            return is_apart and self._falls_anywhere(error_type, rows)
        if not error_type.is_approximate:
            return bool(far > 2 * _FAR)
        return self._has_a_valley(error_type) and (
            far > 2 * _FAR or self._falls_anywhere(error_type, rows)
        )

    def _has_a_valley(self, error_type: ErrorType) -> bool:
        """More rows have gone the whole way of the slip than most of it. A tail only thins out."""
        j, expected = self._j, self._base.at(self._cells, 0)
        n_same_error = error_type.reverse.undo(self._cells.changed({j: expected}))[j]
        values = np.array([self._cells.values(j), n_same_error, expected])[:, self._is_free]
        values, n_same_error, expected = np.log(np.abs(values)) if error_type.rivals(1) else values
        way = (values - expected) / (n_same_error - expected)
        peak, valley = (np.count_nonzero(np.abs(way - at) < _BAND) for at in (1, _VALLEY))
        return bool(peak > valley + math.sqrt(2 * valley))

    def _falls_anywhere(self, error_type: ErrorType, rows: np.ndarray) -> bool:
        """Undone, its rows are like the ordinary rows in which it would show."""
        base, cells = self._base, self._sample.trusted
        n_same_error = base.deviations(cells.changed(error_type.reverse.undo(cells)))
        shows = (np.abs(n_same_error) > _FAR) & (np.abs(base.deviations(cells)) < _NEAR)
        for j, values in error_type.undo(self._sample.raw.take(rows)).items():
            own, others = (np.sort(v[np.isfinite(v)]) for v in (values, cells.values(j)[shows]))
            if len(others) < len(own) or distributions_differ(own, others):
                return False
        return True

    def _comes_nearer(self, error_type: ErrorType, rows: np.ndarray) -> bool:
        """Where other rows lie beside them unswapped, the check is at fault and not the rows."""
        cells = self._sample.raw
        numbers = self._sample.numbers(j for j in self._base.given if j >= 0)
        columns = list(dict.fromkeys([*error_type.columns, *numbers[:2]]))

        def points(own: Cells) -> np.ndarray:
            return np.column_stack([own.scaled(j, own.codings[j].scale) for j in columns])

        some = cells.take(spaced_sample(rows, _SWAPPED_ROWS, 0))
        others = np.delete(points(cells), rows, axis=0)
        before, after = (
            np.nanmedian(np.fmin.reduce(np.abs(points(own)[:, None] - others).sum(axis=2), axis=1))
            for own in (some, some.changed(error_type.undo(some)))
        )
        return not before < _SLACK * after

    def _candidates(self, is_far: np.ndarray) -> Iterator[ErrorType]:
        if is_far.sum() < _LEAST_ROWS:
            return
        j, base, cells = self._j, self._base, self._cells
        values, expected = cells.values(j)[is_far], base.at(cells, 0)[is_far]
        errors = np.abs(base.at(cells, 1)[is_far] - expected)
        if is_amount(field := cells.columns[j].field):
            # A year has no unit, and there are so many units that one fits any handful of rows.
            has_units = not field.is_year and is_far.sum() >= _ROWS_FOR_A_UNIT
            error_types = self._factors(values / expected, errors / np.abs(expected))
            yield from (
                error_type for error_type in error_types if has_units or error_type.rivals(1)
            )
            if np.sum(values / expected < 0) >= _LEAST_ROWS:
                yield Sign(j)
        if cells.columns[j].kind == "date":
            yield DayAndMonth(j)
        yield from self._swaps(is_far, expected, _SLACK * float(np.median(errors)))

    def _factors(self, ratios: np.ndarray, errors: np.ndarray) -> Iterator[ErrorType]:
        """Given each far cell's ratio to what was expected, and the relative error of that."""
        # Around 0, any far value is some large multiple of what was expected.
        usable = (
            (ratios > 0)
            & np.isfinite(ratios)
            & ((errors < 1) | (self._base.scale.knee is not None))
        )
        for center, error in _modes(np.log(ratios[usable]), errors[usable]):
            if error_type := Factor.near(self._j, math.exp(center), _SLACK * error):
                yield error_type
        if self._cells.columns[self._j].kind == "number":
            yield from degrees(self._j)

    def _swaps(
        self, is_far: np.ndarray, expected: np.ndarray, margin: float
    ) -> Iterator[ErrorType]:
        """With each column whose cells would fit here, and where these would fit."""
        raw, j = self._raw, self._j
        field, values = raw.columns[j].field, raw.values(j)[is_far]
        for k, column in enumerate(raw.columns):
            if k == j or k not in self._bases or column.kind != field.kind:
                continue
            shift = column.field.offset - field.offset
            theirs = column.values[is_far] + shift
            fits = np.abs(raw.codings[k].scale(values - shift)) < 2 * _FAR
            fits &= (theirs >= expected.min() - margin) & (theirs <= expected.max() + margin)
            fits &= np.abs(theirs - expected) < np.abs(values - expected)
            if fits.sum() >= max(_LEAST_ROWS, len(values) / _MOST_SLIPS):
                yield Swap(j, k)


def _modes(values: np.ndarray, widths: np.ndarray) -> Iterator[tuple[float, float]]:
    """The two places where values lie thickest, given their own widths. Each with its error."""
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
