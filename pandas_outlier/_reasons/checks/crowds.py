"""A number that a slip explains better than chance does, since other rows share that slip.

Far cells suggest slips. One is believed if undoing it brings a crowd of them back to where
ordinary rows lie, and if that is much likelier than one long tail which holds them all.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.causes import Slip, is_pinned, nearest_known_factor, roundest
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.checks.numbers import NumberCheck
from pandas_outlier._reasons.coding import AMOUNT, LARGEST_CROWD, UNKNOWN
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.reason import Account
from pandas_outlier._reasons.fitting.samples import are_apart
from pandas_outlier._reasons.protocol import Check, Misfit, Training
from pandas_outlier._reasons.tails import Tails, fit_tails
from pandas_outlier._statistics import spaced_sample

# In spreads: beyond this a cell is far, and within half of it a cell is back among the ordinary.
_FAR = 4.0
# Real tables have shoulders and second humps about as far out as that, so only a known unit is
# believed of a crowd that lies nearer than the first figure. Past the second, a crowd is gross.
_APART, _GROSS = 1.2 * _FAR, 2 * _FAR
# A slip must make the table this much likelier, as a log. One that was not sought freely, such
# as a power of ten, needs half of that.
_BELIEVED = 14.0


@dataclass(frozen=True, eq=False, kw_only=True)
class CrowdCheck(Check):
    """Its surprise is a log likelihood ratio, which bounds a chance by Markov's inequality."""

    slip: Slip
    base: NumberCheck  # With the tails of the rows that are in no crowd.
    share: float
    partner: NumberCheck | None = None  # Of the other column in a swap.
    # A large factor takes any value to about 0, so the result must be of a size that others have.
    least: float = 0.0

    def judge(self, cells: Cells) -> Misfit:
        deviations, surprise = self.base.deviations(cells), np.zeros(len(cells))
        if self.slip.cause == "filler":
            # An ordinary cell would have to be beyond all others, and hit this very value.
            surprise = self.base.tails.surprise(deviations) + 10
            return Misfit(np.where(cells.values(self.target) == self.slip.offset, surprise, 0))
        rows = np.flatnonzero(
            (np.abs(deviations) > _FAR / 2) & (cells.state(self.target) != UNKNOWN)
        )
        if len(rows):
            ratios = _Trial(self.base, self.partner, cells.take(rows), self.slip).log_ratios(
                self.base.tails
            )
            by_tail = self.base.tails.surprise(deviations[rows]) + math.log(2)
            is_member = ratios + math.log(self.share) > 0
            is_member &= np.abs(self.slip.undo(cells)[self.target][rows]) >= self.least
            surprise[rows] = np.where(is_member, ratios.clip(by_tail, by_tail + 5), 0)
        width = self.base.width(cells) * (2 if self.given else 4)
        return Misfit(surprise, np.where(surprise > 0, width, np.nan))

    def repair(self, cells: Cells) -> dict[int, np.ndarray]:
        return self.slip.undo(cells)

    def usual(self, cells: Cells) -> np.ndarray | None:
        return self.base.usual(cells)

    def describe(self, cells: Cells, i: int, describer: Describer) -> Account:
        if self.slip.cause == "swap":
            alone = describer.in_group(cells, i, self.target, ())
            if alone.facts.makes_its_point or self.slip.partner in self.given:
                return alone
        return self.base.describe(cells, i, describer)

    def for_case(self, case: Case) -> Self:
        return replace(
            self,
            base=self.base.for_case(case),
            partner=self.partner and self.partner.for_case(case),
        )


class _Trial:
    """Some cells as they are, and with a slip undone."""

    def __init__(
        self, base: NumberCheck, partner: NumberCheck | None, cells: Cells, slip: Slip
    ) -> None:
        undone = slip.undo(cells)
        after, values = cells if partner is None else cells.changed(undone), undone[slip.target]
        self.before, self.after = base.deviations(cells), base.deviations(after, values)
        self._rest = np.log(base.width(cells) / base.width(after, values) / abs(slip.factor))
        self.off, self.far = np.abs(self.after), np.abs(self.before)
        if partner is not None:
            self.far = np.hypot(self.far, np.nan_to_num(partner.deviations(cells)))
            for sign, own in ((1, after), (-1, cells)):
                self._rest += sign * (
                    partner.tails.log_density(partner.deviations(own)) - np.log(partner.width(own))
                )
            self.off = np.maximum(self.off, np.abs(partner.deviations(after)) / 1.5)

    def log_ratios(self, tails: Tails) -> np.ndarray:
        """How much likelier each cell is if it slipped."""
        ratios = tails.log_density(self.after) - tails.log_density(self.before) + self._rest
        return np.where(np.isnan(ratios), -np.inf, ratios)


def fit(training: Training, targets: list[int], earlier: Sequence[Check]) -> Iterator[CrowdCheck]:
    sample, by_target = training.sample, defaultdict[int, list[NumberCheck]](list)
    for check in earlier:
        if isinstance(check, NumberCheck):
            by_target[check.target].append(check)
    plainest = {j: checks[0] for j, checks in by_target.items()}
    best = {
        j: min(own, key=lambda c: _vagueness(c, sample.trusted)) for j, own in by_target.items()
    }
    for j in training.numbers(targets):
        training.run.check()
        for value in sample.raw.codings[j].fillers:
            slip = Slip("filler", j, offset=value)
            yield CrowdCheck(target=j, slip=slip, base=plainest[j], share=1.0, weight=0.0)
        shares: dict[Slip, float] = {}
        # A row with another wrong cell is judged by the plainest check, and the rest by the best.
        for bases in (best, plainest)[best[j] is plainest[j] :]:
            tails = _seek(bases, j, sample, shares)
            for slip, share in shares.items():
                base, partner = replace(bases[j], tails=tails), bases.get(slip.partner)
                is_factor = slip.cause == "scale" and not slip.offset
                sizes = np.abs(sample.raw.values(j)[sample.raw.state(j) == AMOUNT])
                yield CrowdCheck(
                    target=j,
                    given=base.given,
                    slip=slip,
                    base=base,
                    partner=partner,
                    share=share,
                    least=is_factor * float(sizes.min()) / 4,
                )


def _vagueness(check: NumberCheck, cells: Cells) -> float:
    widths = check.misfit(cells).width
    known = check.width(cells)[~np.isnan(widths)]
    return (
        round(float(np.log(known).mean()), 6)
        if 2 * len(known) > np.sum(cells.state(check.target) == AMOUNT)
        else math.inf
    )


def _seek(
    bases: Mapping[int, NumberCheck], j: int, sample: Training, shares: dict[Slip, float]
) -> Tails:
    """Add the slips that this check shows to those known. Returns its tails without their rows."""
    base, raw = bases[j], sample.raw
    deviations = base.deviations(sample.trusted, raw.values(j))
    deviations[raw.state(j) != AMOUNT] = np.nan
    total, rows = (
        int(np.count_nonzero(~np.isnan(deviations))),
        np.flatnonzero(np.abs(deviations) > _FAR / 2),
    )
    if np.count_nonzero(np.abs(deviations[rows]) > _FAR) < 3:
        return base.tails
    # The other columns are as trusted, except for the partner in a swap.
    cells = sample.trusted.take(rows).changed({j: raw.values(j)[rows]})
    own = raw.take(rows)

    def trial(slip: Slip) -> _Trial:
        partner = {slip.partner: own.values(slip.partner)} if slip.cause == "swap" else {}
        return _Trial(
            base, bases.get(slip.partner), cells.changed(partner) if partner else cells, slip
        )

    is_free = np.ones(len(rows), dtype=bool)
    for slip, share in shares.items():
        is_free &= trial(slip).log_ratios(base.tails) + math.log(share) < 0
    measured = own.values(j) - (0 if (origin := base.origin(cells)) is None else origin)
    for _ in range(5):
        rest = np.delete(deviations, rows[~is_free])
        found = []
        for slip, is_known in _candidates(
            bases, j, cells, own, is_free & (np.abs(deviations[rows]) > _FAR)
        ):
            tried = trial(slip)
            is_back = _brought_back(tried, is_free, measured, total)
            expected = base.at(cells, 0)[is_free]
            if not (is_back.any() and _has_a_valley(slip, own.values(j)[is_free], expected)):
                continue
            # A known slip that is gross needs no more proof.
            is_gross = np.median(tried.far[is_back]) > _GROSS
            is_sure = is_known and is_gross and slip.cause != "swap"
            if not (is_sure or _falls_anywhere(bases, sample, slip, rows[is_back], is_known)):
                continue
            gain, share, members = _gain(tried, is_free, rest, total)
            is_unit = is_known and slip.cause == "scale"
            if members.any() and (is_unit or np.median(tried.far[members]) > _APART):
                # It takes more to overwrite a cell than to doubt it.
                is_fixed = slip.is_pinned and bool(is_gross or gain > 2 * _BELIEVED)
                gain = round(gain - _BELIEVED / (1 + is_known), 6)
                found.append((gain, replace(slip, is_pinned=is_fixed), share, members))
        if not found or (best := max(found, key=lambda each: each[0]))[0] < 0:
            break
        shares[best[1]], is_free = best[2], is_free & ~best[3]
    if is_free.all():
        return base.tails
    deviations[rows[~is_free]] = np.nan
    return fit_tails(deviations, sample.distrusted[j])


def _brought_back(trial: _Trial, is_free: np.ndarray, values: np.ndarray, total: int) -> np.ndarray:
    """Undone, a crowd has the shape of the ordinary rows. A long tail spills over."""
    is_far, off = is_free & (np.abs(trial.before) > _FAR), trial.off
    is_back = is_far & (off < _FAR / 2)
    back, beside = int(is_back.sum()), int((is_far & (off > _FAR * 0.7) & (off < _FAR * 1.7)).sum())
    return is_back & (
        2 * beside <= back <= LARGEST_CROWD * total
        and len(np.unique(values[is_back])) >= np.clip(back / 2, 3, 6)
    )


def _has_a_valley(slip: Slip, values: np.ndarray, expected: np.ndarray) -> bool:
    """More rows have gone the whole way of the slip than most of it. A tail only thins out."""
    if slip.cause == "scale" and not slip.offset:
        way = np.log(values / expected) / math.log(slip.factor)
    elif slip.cause in ("scale", "offset"):
        way = (values - expected) / (expected * (slip.factor - 1) + slip.offset)
    else:
        return True
    peak, valley = (np.count_nonzero(np.abs(way - at) < 0.12) for at in (1, 0.68))
    return bool(peak > valley + math.sqrt(2 * valley))


def _falls_anywhere(
    bases: Mapping[int, NumberCheck], sample: Training, slip: Slip, rows: np.ndarray, is_known: bool
) -> bool:
    """Undone, its rows are like the ordinary rows in which it would show.

    For an unknown slip, that must be so in every column.
    """
    base, cells, raw, j = bases[slip.target], sample.trusted, sample.raw, slip.target
    if slip.cause == "swap":
        if not _comes_nearer(raw, slip, base.given, rows):
            return False
        slipped = base.deviations(cells.changed(slip.undo(cells)))
    else:
        slipped = base.deviations(cells, cells.values(j) * slip.factor + slip.offset)
    shows = (np.abs(slipped) > _FAR) & (np.abs(base.deviations(cells)) < _FAR / 2)
    undone = slip.undo(raw.take(rows))
    for k, column in enumerate(cells.columns):
        if k in undone or not (is_known or column.kind == "date" or column.field.is_year):
            own = undone.get(k, column.values[rows]) * 1.0
            own, others = (np.sort(v[np.isfinite(v)]) for v in (own, column.values[shows] * 1.0))
            if k in undone and len(others) < len(own):
                return False
            if len(own) and len(others) and are_apart(own, others):
                return False
    return True


def _comes_nearer(cells: Cells, slip: Slip, given: Sequence[int], rows: np.ndarray) -> bool:
    """Where many other rows lie beside them as they are, the check is at fault and not the rows."""
    numbers = [j for j in given if j >= 0 and not cells.columns[j].is_category]
    columns = list(dict.fromkeys([slip.target, slip.partner, *numbers[:2]]))

    def points(own: Cells) -> np.ndarray:
        return np.column_stack([own.scaled(j, own.codings[j].scale) for j in columns])

    some, others = cells.take(spaced_sample(rows, 30, 0)), np.delete(points(cells), rows, axis=0)
    before, after = (
        np.nanmedian(np.fmin.reduce(np.abs(points(own)[:, None] - others).sum(axis=2), axis=1))
        for own in (some, some.changed(slip.undo(some)))
    )
    return not before < 3 * after


def _gain(
    trial: _Trial, is_free: np.ndarray, deviations: np.ndarray, total: int
) -> tuple[float, float, np.ndarray]:
    """The log likelihood that a slip gains over a long tail; its share of the rows; and those."""
    members = is_free & (trial.off < np.minimum(np.abs(trial.before) - 1, 0.75 * _FAR))
    others = deviations[~np.isin(deviations, trial.before[members])]
    long_tail, tails = fit_tails(deviations, censored=0), fit_tails(others, censored=0)
    share = members.sum() / total
    odds = np.where(is_free, trial.log_ratios(tails) + math.log(share / (1 - share)), -np.inf)
    far = deviations[np.abs(deviations) > _FAR / 2]
    gain = (tails.log_density(far) - long_tail.log_density(far)).sum()
    near = deviations[np.abs(deviations) <= _FAR / 2]
    some = near[:: 1 + len(near) // 300]
    gain += len(near) * (tails.log_density(some) - long_tail.log_density(some)).mean()
    gain += np.logaddexp(0, odds).sum() + total * math.log1p(-share)
    # Where most of its rows are in doubt, it is only a shoulder of the ordinary ones.
    is_apart = np.median(odds[members]) > 2
    return float(gain) if is_apart else -math.inf, float(share), odds > 0


def _candidates(
    bases: Mapping[int, NumberCheck], j: int, cells: Cells, raw: Cells, is_far: np.ndarray
) -> Iterator[tuple[Slip, bool]]:
    """Each with whether it is one of the few that are known beforehand."""
    base, field = bases[j], cells.columns[j].field
    if is_far.sum() < 3:
        return
    values, expected = cells.values(j)[is_far], base.at(cells, 0)[is_far]
    errors = np.abs(base.at(cells, 1)[is_far] - expected)
    if field.kind != "date" and not field.offset and not field.is_clock:
        ratios = values / expected
        if (ratios < 0).sum() >= 3:
            yield Slip("sign", j, factor=-1.0), True
        # Around 0, any far value is some large multiple of what was expected.
        usable = (
            (ratios > 0)
            & np.isfinite(ratios)
            & ((errors < np.abs(expected)) | (base.scale.knee is not None))
        )
        logs, widths = np.log(ratios[usable]), (errors / np.abs(expected))[usable]
        for center, error in _modes(logs, widths):
            known = nearest_known_factor(math.exp(center), 3 * error)
            factor = known or roundest(math.exp(center), error * math.exp(center))
            pinned = is_pinned(known, math.exp(center), error)
            yield Slip("scale", j, factor=factor, is_pinned=pinned), known is not None
        if field.kind == "number":
            for factor, offset in ((1.8, 32), (1 / 1.8, -32 / 1.8)):  # Degrees.
                yield Slip("scale", j, factor=factor, offset=offset), False
    for center, error in _modes(values - expected, errors):
        # A small offset is more likely a fee that the table does not list.
        if abs(center) > 1.1 * base.scale.stretch(base.scale.back(np.zeros(1))) * base.scale.step:
            offset = roundest(center, 2 * error, field.kind != "number")
            size = abs(offset if field.kind == "date" else np.median(expected))
            yield Slip("offset", j, offset=offset, is_pinned=bool(error < size / 200)), False

    low, high = np.quantile(expected, [0, 1]) + 3 * np.median(errors) * np.array([-1, 1])
    for k, column in enumerate(raw.columns):
        if k != j and k in bases and column.kind == field.kind:
            theirs = column.values[is_far] + (column.field.offset - field.offset)
            fits = (
                np.abs(raw.codings[k].scale(values - column.field.offset + field.offset)) < 2 * _FAR
            )
            fits &= (
                (theirs >= low)
                & (theirs <= high)
                & (np.abs(theirs - expected) < np.abs(values - expected))
            )
            if fits.sum() >= max(3, len(values) / 5):
                yield Slip("swap", j, partner=k), True


def _modes(values: np.ndarray, widths: np.ndarray) -> Iterator[tuple[float, float]]:
    """The two places where values lie thickest, given their own widths. Each with its error."""
    ordered = np.sort(values[np.isfinite(values)])
    width = float(np.nanmedian(widths)) if len(ordered) else math.nan
    for _ in range(2):
        if len(ordered) < 3 or not width > 0:
            return
        counts = ordered.searchsorted(ordered + 3 * width, "right") - np.arange(len(ordered))
        center = ordered[counts.argmax() + counts.max() // 2]
        near = np.abs(ordered - center) <= 3 * width
        if counts.max() < 3:
            return
        yield float(np.median(ordered[near])), 1.25 * width / math.sqrt(near.sum()) + width / 10
        ordered = ordered[~near]
