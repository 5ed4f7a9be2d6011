"""A batch in which a number lies elsewhere than in the history, or varies more or less."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from pandas_outlier._reasons.baseline.later import is_far_off
from pandas_outlier._reasons.coding import fit_coding
from pandas_outlier._reasons.facts.comparison import Cell, Part
from pandas_outlier._reasons.facts.sorted_column import SortedColumn
from pandas_outlier._reasons.overall.finding import RARELY, Overall
from pandas_outlier._reasons.overall.periods import RECENT, Batch, normal_surprise
from pandas_outlier._reasons.slips import nearest_known_factor

_LEAST_ROWS = 8
# For the center, in standard deviations, and for the log of the spread: the least change that
# matters, and how much periods are taken to differ where the history has no dates.
_LARGE, _USUAL_SPREAD = (0.4, math.log(1.8)), (0.1, 0.1)
_LEAST_SPREAD = 0.02


def shifts(batch: Batch, columns: list[int]) -> Iterator[Overall]:
    """Of columns that go together and moved together, only the first is a finding."""
    numbers = [j for j in columns if not batch.rows.columns[j].is_category and j < batch.rows.width]
    found = filter(None, (_shift(batch, j, math.log(RARELY * 2 * len(numbers))) for j in numbers))
    told: list[int] = []
    for finding in sorted(found, key=lambda each: -each.surprise):
        if not any(_moved_together(batch, finding.columns[0], j) for j in told):
            yield finding
        told.append(finding.columns[0])


def far_off_time(batch: Batch) -> Iterator[Overall]:
    """The time is never blamed in a row, so only this can tell that it was lost to 1970."""
    time = batch.rows.time
    if time is None or time.kind != "date":
        return
    far = batch.new[is_far_off(time.take(batch.old), time.take(batch.new))]
    if len(far):
        words = (
            "{name} is years outside the baseline in {count} of the {rows} rows, such as {some}."
        )
        some = Cell(time.field, float(time.values[far[0]]), 0)
        parts: dict[str, Part] = {
            "name": time.field,
            "count": len(far),
            "rows": len(batch.new),
            "some": some,
        }
        surprise = math.log(RARELY) + math.log1p(len(far))
        yield Overall(
            "shift",
            (len(batch.rows.columns) - 1,),
            surprise,
            words,
            parts,
            key="far off",
            figure=len(far),
        )


def _moved_together(batch: Batch, j: int, k: int) -> bool:
    pair = pd.DataFrame({own: batch.rows.columns[own].values[batch.old] for own in (j, k)})
    return bool(abs(pair.corr("spearman").to_numpy()[0, 1]) > 0.7)


def _figures(amounts: np.ndarray, least: float) -> tuple[float, float, int]:
    """The center and the log of the spread, with the outer tenths drawn in. And the rows."""
    amounts = np.sort(amounts[~np.isnan(amounts)])
    if len(amounts) < 3:
        return math.nan, math.nan, 0
    tamed = amounts.clip(amounts[len(amounts) // 10], amounts[-1 - len(amounts) // 10])
    return float(tamed.mean()), math.log(tamed.std() + least), len(amounts)


def _shift(batch: Batch, j: int, bar: float) -> Overall | None:
    column = batch.rows.columns[j]
    coding = fit_coding(column.take(batch.old))
    values = np.where(
        np.isin(column.values, [*coding.fillers, coding.mode if coding.mode == 0 else math.nan]),
        np.nan,
        column.values,
    )
    amounts = coding.scale(values)
    known = amounts[batch.old][~np.isnan(amounts[batch.old])]
    if min(len(known), int(np.sum(~np.isnan(amounts[batch.new])))) < _LEAST_ROWS:
        return None
    # A number with few values jumps by whole steps, which its tamed spread does not show.
    unit = max(
        float(known.clip(*np.quantile(known, [0.01, 0.99])).std()),
        float(np.mean(coding.scale.rounding(np.zeros(1)))),
    )
    old, new = (_figures(amounts[rows] / unit, 0.1) for rows in (batch.old, batch.new))
    periods = np.array([_figures(amounts[rows] / unit, 0.1) for rows in batch.periods]).reshape(
        -1, 3
    )
    for slot in (0, 1)[: 1 if coding.few_values is not None or coding.heaps else 2]:
        center, spread, variance = old[slot], _USUAL_SPREAD[slot], (1.2, 1.5)[slot]
        if expected := batch.expect(periods[:, slot], variance / periods[:, 2]):
            center, spread = expected.center, max(expected.spread, _LEAST_SPREAD)
        change = new[slot] - center
        surprise = 1.5 * normal_surprise(
            change / math.sqrt(spread**2 + variance * (1 / new[2] + 1 / old[2]))
        )
        if abs(change) > _LARGE[slot] and surprise > bar:
            recent = np.concatenate(batch.periods[-RECENT:]) if expected else batch.old
            return _worded(batch, j, values[recent], values[batch.new], slot, surprise - bar)
    return None


def _worded(
    batch: Batch, j: int, old: np.ndarray, new: np.ndarray, slot: int, excess: float
) -> Overall:
    column, case = batch.rows.columns[j], batch.case
    decimals = SortedColumn(column, case.reference, case.reference | case.is_new).cell(0).decimals
    before, now = (np.nanquantile(own, [0.1, 0.5, 0.9], method="nearest") for own in (old, new))
    parts = {
        f"{when}{k}": Cell(column.field, float(value), decimals)
        for when, own in (("old", before), ("new", now))
        for k, value in enumerate(own)
    }
    words = "{name} has a median of {new1} in the {rows} rows; in the baseline, {old1}."
    if slot or now[1] == before[1]:
        words = "{name} is {new0} to {new2} in 80% of the {rows} rows; "
        words += "in the baseline, {old0} to {old2}."
    logs, rows = np.log(now / before), int(np.count_nonzero(~np.isnan(new)))
    if not column.field.offset and np.isfinite(logs).all() and np.ptp(logs) < abs(logs[1]) / 2:
        size, how = math.exp(abs(logs.mean())), "multiplied" if logs[1] > 0 else "divided"
        # Days differ by more than the small units do from each other, such as miles and knots.
        known = nearest_known_factor(size, min(0.25, abs(logs[1]) / 10)) if size > 7 else None
        by = f"{known:,.5g}" if known else f"about {float(f'{size:.2g}'):,g}"
        words += f" It looks {how} by {by}." * (size > 1.5)
    figure, usual = (np.ptp(now), np.ptp(before)) if slot else (now[1], before[1])
    return Overall(
        "shift",
        (j,),
        excess + math.log(RARELY),
        words,
        {"name": column.field, "rows": rows, **parts},
        "values",
        key=("wider" if figure > usual else "narrower")
        if slot
        else ("up" if figure > usual else "down"),
        figure=float(figure),
        usual=float(usual),
    )
