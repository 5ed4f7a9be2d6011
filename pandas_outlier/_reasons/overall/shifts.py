"""A batch in which a number lies elsewhere than in the history, or varies more or less."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from pandas_outlier._reasons.coding import fit_coding
from pandas_outlier._reasons.facts.comparison import Cell
from pandas_outlier._reasons.overall.batch import LEAST_ROWS, Batch, Measure
from pandas_outlier._reasons.overall.finding import Overall
from pandas_outlier._reasons.slips import nearest_known_factor
from pandas_outlier._statistics import present
from pandas_outlier._table.column import Column, combined_codes
from pandas_outlier._table.digits import recorded_decimals

# A center matters if it moves by so many standard deviations, or by this factor.
_LARGE, _LARGE_FACTOR = 0.4, 1.1
# A spread matters if it changes by this share of itself. It has less of the allowance.
_LARGE_SPREAD, _SPREAD_TRIES = 0.5, 4
# Beyond so many median deviations a value counts by its log, so that a few wild ones move nothing.
_KNEE = 3
# Another number foretells this one by so many classes of its values. A column that foretells it
# leaves at most this share of its variance.
_CLASSES, _LEFT = 30, 0.3
# A sentence gives the median, or these quantiles around it.
_TAIL = 0.1
_QUANTILES = (_TAIL, 1 / 2, 1 - _TAIL)
# A factor is named from the first. Days differ by more than the small units do, such as miles and
# knots, so it is rounded to a unit only from the second.
_NAMED_FACTOR, _NAMED_UNIT = 1.5, 7


def shifts(batch: Batch, j: int) -> Iterator[Measure]:
    """Fillers are no amounts, and nor are zeros that heap or are the least."""
    column = batch.columns[j]
    coding = fit_coding(column.take(batch.is_old))
    is_positive = (
        pd.Series(column.values[batch.is_old]).quantile(_TAIL) >= 0 and not column.field.offset
    )
    zero = 0 if is_positive or coding.mode == 0 else math.nan
    values = np.where(np.isin(column.values, [*coding.fillers, zero]), np.nan, column.values)
    if len(known := present(values[batch.is_old])) < LEAST_ROWS:
        return
    amounts, usual, raised = (
        coding.scale(own) / _KNEE for own in (values, known, known * _LARGE_FACTOR)
    )
    scores, large = np.arcsinh(amounts), _LARGE * (np.arcsinh(usual).std() if np.ptp(usual) else 1)
    if is_positive:
        large = min(large, np.median(np.arcsinh(raised) - np.arcsinh(usual)))
    word = partial(_worded, j, Column(column.field, values))
    yield Measure(j, scores, large, partial(word, scores, False), is_center=True)
    if coding.few_values is None and not coding.heaps:
        spreads = _absolute_deviations(batch, amounts)
        large = _LARGE_SPREAD * pd.Series(spreads[batch.is_old]).mean()
        yield Measure(j, spreads, large, partial(word, spreads, True), tries=_SPREAD_TRIES)


def _absolute_deviations(batch: Batch, amounts: np.ndarray) -> np.ndarray:
    """Return each row's damped distance from its day's median, as in the Brown-Forsythe test.

    Days are used even where the batch has several, so that a change from one day to the next is
    not taken for spread. A sparse feed has too few groups in a day, so there it is the period's
    median. The result is NaN where the median rests on too few observations.
    """
    periods, values = batch.periods, pd.Series(amounts)
    if batch.is_sparse:
        parts = periods.blocks
        sizes = pd.Series(batch.groups).where(values.notna()).groupby(parts).transform("nunique")
    else:
        days = periods.days.of_rows if periods.is_dated else periods.slots
        parts = combined_codes([periods.slots, days])
        sizes = values.groupby(parts).transform("count")
    distances = np.abs(amounts - values.groupby(parts).transform("median").to_numpy())
    return np.where(sizes < LEAST_ROWS, np.nan, np.arcsinh(distances))


def steadied(batch: Batch, center: Measure, compared: Sequence[int]) -> Measure | None:
    """The scores less what other days' rows have, by a column that foretells most of them.

    The day's mix of articles then no longer hides that each has become dearer. Only the
    `compared` columns serve: one that runs with the date foretells the history, but no new day.
    """
    scores = pd.Series(center.scores)
    teaches = batch.is_old & ~np.isnan(center.scores)
    best, own = scores, np.where(teaches, scores, 0)
    for other in (batch.columns[j] for j in compared if j != center.column):
        edges = np.sort(other.values[teaches])[:: 1 + teaches.sum() // _CLASSES]
        codes = other.values if other.is_category else edges.searchsorted(other.values)
        same_day = combined_codes([codes, batch.periods.slots])
        total, rows = (
            np.bincount(codes, each)[codes] - np.bincount(same_day, each)[same_day]
            for each in (own, teaches)
        )
        seen = pd.Series(other.values[teaches])
        # A number beyond the history's foretells nothing: both may have risen together.
        is_known = (other.values >= seen.min()) & (other.values <= seen.max()) & ~other.missing
        rest = (scores - total / rows).where((rows > 0) & is_known)
        if rest[teaches].fillna(scores).var() < min(
            best[teaches].var(), _LEFT * scores[teaches].var()
        ):
            best = rest
    # Were it the other column that changed, the two would not move alike.
    plain, steady = (
        each[batch.is_new].mean() - each[batch.is_like].mean() for each in (scores, best)
    )
    is_alike = best is not scores and _LEFT < steady / plain < 1 / _LEFT
    return center._replace(scores=best.to_numpy()) if is_alike else None


def _worded(
    j: int, column: Column, scores: np.ndarray, is_spread: bool, old: np.ndarray, new: np.ndarray
) -> Overall:
    before = np.quantile(column.values[old], _QUANTILES, method="nearest")
    now = np.quantile(column.values[new], _QUANTILES, method="nearest")
    shown = np.append(before, now)
    decimals = recorded_decimals(column.field, shown, np.ptp(before) or np.ptp(shown) or 1.0)
    names = "old_low", "old", "old_high", "low", "middle", "high"
    cells = (Cell(column.field, value, decimals) for value in shown.tolist())
    parts = dict(zip(names, cells, strict=True))
    words = "{name} has a median of {middle} in the {rows} rows{where}; in the baseline, {old}."
    is_more = scores[new].mean() > scores[old].mean()
    key, figure, usual = "up" if is_more else "down", now[1], before[1]
    if is_spread or abs(figure - usual) <= _TAIL / 2 * max(np.ptp(before), np.ptp(now)):
        words = "{name} is {low} to {high} in 80% of the {rows} rows{where}; "
        words += "in the baseline, {old_low} to {old_high}."
    if is_spread:
        key, figure, usual = "wider" if is_more else "narrower", np.ptp(now), np.ptp(before)
    if not column.field.offset:
        words += _factor(np.log(now / before))
    return Overall("shift", (j,), 0, words, parts, "values", key=key, figure=figure, usual=usual)


def _factor(logs: np.ndarray) -> str:
    """A sentence, if the quantiles have all grown or shrunk by about one factor."""
    size = float(np.exp(abs(logs.mean())))
    if not (np.ptp(logs) < abs(logs[1]) / 2 and _NAMED_FACTOR < size < math.inf):
        return ""
    unit = nearest_known_factor(size, _TAIL + np.ptp(logs)) if size > _NAMED_UNIT else None
    factor = f"{unit:,.5g}" if unit else f"about {float(f'{size:.2g}'):,g}"
    return f" It looks {'multiplied' if logs[1] > 0 else 'divided'} by {factor}."
