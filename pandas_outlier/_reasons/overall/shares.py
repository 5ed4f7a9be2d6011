"""A batch whose share of gaps, of zeros or of a level is not the history's."""

import math
from collections.abc import Collection, Hashable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pandas_outlier._reasons.facts.comparison import Cell
from pandas_outlier._reasons.overall.finding import RARELY, Overall
from pandas_outlier._reasons.overall.periods import RECENT, Batch, count_surprise, normal_surprise
from pandas_outlier._table.column import Column

# Shares are compared as angles, whose sampling variance is one over the rows. A change must be as
# large as from 50% to 65%, or from 2% to 8%. Real periods differ by the second figure at least,
# and are taken to differ by the third where the history has no dates.
_LARGE, _LEAST_SPREAD, _USUAL_SPREAD = 0.3, 0.02, 0.05
_MOST_LEVELS, _LISTED = 300, 5


class _Change(NamedTuple):
    finding: Overall
    size: float
    rows: np.ndarray  # A mask: in the batch if there are more of them, else in the history.


def _angle(share: np.ndarray | float) -> np.ndarray:
    return 2 * np.arcsin(np.sqrt(share))


def shares(batch: Batch, columns: list[int], absent: Collection[Hashable]) -> Iterator[Overall]:
    """Changes that fall on the same rows have one cause, and are one finding.

    New rows need not bring their codes, so the `absent` columns have no gaps.
    """
    everything = [j for j, column in enumerate(batch.rows.columns) if column.label not in absent]
    changes = [c for j in everything for c in _changes(batch, j, j in columns, len(everything))]
    changes.sort(key=lambda change: (change.finding.covers != "gaps", -round(change.size, 9)))
    while changes:
        first, *changes = changes
        is_same = [
            (first.rows & other.rows).sum() > 0.8 * other.rows.sum()
            or other.finding.columns == first.finding.columns
            for other in changes
        ]
        same = [c.finding for c, own in zip(changes, is_same, strict=True) if own]
        changes = [c for c, own in zip(changes, is_same, strict=True) if not own]
        finding, also = first.finding, [f.columns[0] for f in same if f.covers == "gaps"]
        if finding.covers == "gaps" and also:
            fields = tuple(batch.rows.columns[j].field for j in also)
            words = f"{finding.words} Missing in the same rows: {{also}}."
            finding = replace(
                finding,
                columns=(*finding.columns, *also),
                words=words,
                parts={**finding.parts, "also": fields},
            )
        if finding.kind == "gap":
            finding = _with_other_levels(finding, [f for f in same if f.kind == "gap"])
        yield finding


def _with_other_levels(finding: Overall, others: list[Overall]) -> Overall:
    """Those of its column that have stopped coming too."""
    values = [f.parts["value"] for f in others if f.columns == finding.columns]
    levels = tuple(value for value in values if isinstance(value, Cell))
    if not levels:
        return finding
    more = " ({more} more)" * (len(levels) > _LISTED)
    parts = {**finding.parts, "also": levels[:_LISTED], "more": len(levels) - _LISTED}
    return replace(finding, words=f"{finding.words} Also absent: {{also}}{more}.", parts=parts)


def _states(column: Column, is_compared: bool) -> tuple[np.ndarray, list[float]]:
    """Each row's slot among the values to count. The last slot is for all others."""
    if column.is_category and is_compared:
        return column.values, list(range(len(column.field.levels)))
    values = [float(column.field.missing_code) if column.is_category else math.nan]
    slots = np.where(column.missing, 0, 2)
    if is_compared and not column.field.offset:
        slots[column.values == 0] = 1
    return slots, [*values, 0.0]


def _changes(batch: Batch, j: int, is_compared: bool, columns: int) -> Iterator[_Change]:
    column, n, total = batch.rows.columns[j], len(batch.new), len(batch.old)
    slots, values = _states(column, is_compared)
    old, new = (
        np.bincount(slots[rows], minlength=len(values) + 1) for rows in (batch.old, batch.new)
    )
    by_period = np.array([np.bincount(slots[rows], minlength=len(old)) for rows in batch.periods])
    sizes = by_period.sum(axis=1) if batch.periods else np.empty(0)
    tried = np.argsort(-np.maximum(old / total, new / n)[:-1], kind="stable")[:_MOST_LEVELS]
    bar = math.log(RARELY * columns * max(1, int(np.count_nonzero(old[tried])) - 1))
    # A level that the history lacks is as likely as its one-off levels were.
    unseen = (1 + np.count_nonzero(old == 1) * column.is_category) / (total + 1)
    for slot in tried[(old + new)[tried] > 0].tolist():
        before, now, spread = old[slot] / total, new[slot] / n, _USUAL_SPREAD
        if batch.periods and (
            expected := batch.expect(_angle(by_period[:, slot] / sizes), 1 / sizes)
        ):
            recent = by_period[-RECENT:, slot].sum() / sizes[-RECENT:].sum()
            before, spread = (
                min(before, recent, key=lambda own: abs(own - now)),
                max(expected.spread, _LEAST_SPREAD),
            )
        size = float(abs(_angle(now) - _angle(before)))
        likely = min(max(before, unseen), 1 - 1 / (total + 1))
        surprise = (
            count_surprise(new[slot], n, likely) * total / (total + n)
            if (now - likely) * (now - before) > 0
            else 0
        )
        cell = Cell(column.field, values[slot], 0)
        is_level = column.is_category and not cell.is_missing
        has_stopped = is_level and not now and _always_came(by_period, slot, sizes, n)
        if has_stopped:
            surprise = max(surprise, bar + math.log(len(sizes)))
        elif not (is_level and (not now or not before) and size > _LARGE / 1.5):
            if size < _LARGE or not (now > 1.25 * before or before > 1.25 * now):
                continue
            surprise = min(
                surprise, normal_surprise(size / math.sqrt(spread**2 + 1 / n + 1 / total)) * 1.5
            )
        elif not now and batch.periods and np.mean(by_period[-RECENT:, slot] == 0) > 0.05:
            continue
        if surprise > bar and max(new[slot], before * n + 3 * has_stopped) >= 3:
            rows = (slots == slot) & (batch.case.is_new if now > before else batch.case.reference)
            yield _Change(_worded(j, cell, n, now, before, surprise - bar), size, rows)


def _always_came(by_period: np.ndarray, slot: int, sizes: np.ndarray, rows: int) -> bool:
    """As often in each of the last periods, as a shop's daily line does. The batch is as large."""
    if len(sizes) < RECENT:
        return False
    own = by_period[-RECENT:, slot]
    return bool(
        own.min() > 0 and own.var() < own.mean() / 20 and rows >= 0.7 * np.median(sizes[-RECENT:])
    )


def _worded(j: int, cell: Cell, rows: int, now: float, before: float, excess: float) -> Overall:
    is_absent = cell.field.is_category and not cell.is_missing and not now
    words = "{name} is {value} in " + ("{now}" if now else "none") + " of the {rows} rows; "
    return Overall(
        "gap" if is_absent else "share",
        (j,),
        excess + math.log(RARELY),
        words + ("in the baseline, {before}." if before else "in the baseline, never."),
        {
            "name": cell.field,
            "value": cell,
            "now": float(now),
            "before": float(before),
            "rows": rows,
        },
        None if now < before else "gaps" if cell.is_missing else "values",
        key=f"{'more' if now > before else 'less'} {cell.name}",
        figure=float(now),
        usual=float(before),
    )
