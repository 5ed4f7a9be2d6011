"""Measures for the share of missing values, of zeros, of each level and of new levels."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from pandas_outlier._audit.table_checks.finding import TableFinding, show_some
from pandas_outlier._display.values import quote_value, show_column, show_share
from pandas_outlier._engine.findings.comparison import Cell
from pandas_outlier._monitor.drift.batch import Batch, ComparedRows, Measure, arcsine
from pandas_outlier._monitor.drift.periods import MIN_PERIODS
from pandas_outlier._table.column import Column

# A share must change by this effect size (Cohen's h, "small" by convention): from 50% to 60%, from
# 20% to 13%, or from never to 1%.
_MIN_EFFECT = 0.2
# Only this many levels of a column are tested: those whose share has changed most.
_MOST_LEVELS = 8
# A level is expected if it came on this share of the days, or is this likely to be drawn.
_EXPECTED = 0.9
# A column with more levels may be an open list, such as invoices. Without dates, the usual rate of
# new levels is unknown, so they are not tested.
_CLOSED_LIST = 100
# A new level may be an absent one's new name if their shares differ by less than this factor.
_SIMILAR_SHARES = 3
# A sentence omits levels with less than this share of the rows of the largest that it names.
_MINOR = 0.05


def missing_values(batch: Batch, j: int) -> Iterator[Measure]:
    """Yield the share of missing values in column `j`, if it has any."""
    column = batch.columns[j]
    if column.missing.any():
        yield _share_measure(batch, j, column.values[column.missing.argmax()], 1.0 * column.missing)


def zeros(batch: Batch, j: int) -> Iterator[Measure]:
    """Yield the share of zeros among the values of column `j`, if it has any.

    A column with an offset holds huge numbers, so its stored 0 is no real zero.
    """
    column = batch.columns[j]
    if not column.field.offset and (column.values == 0).any():
        yield _share_measure(batch, j, 0.0, np.where(column.missing, np.nan, column.values == 0))


def _share_measure(batch: Batch, j: int, value: float, scores: np.ndarray) -> Measure:
    """Return the measure for the share of rows in which column `j` has this value.

    `scores` is 1 where it does, 0 where it does not, and NaN for rows that do not count. If the
    share has grown, the finding blames the rows that have the value.
    """
    cell = Cell(batch.columns[j].field, value, 0)

    def describe(sides: ComparedRows) -> TableFinding:
        """Return the finding, which quotes the share on both sides."""
        now, before = float(scores[sides.new].mean()), float(scores[sides.old].mean())
        usually = "in the baseline, never"
        if (scores[batch.case.reference] == 1).any():
            usually = f"{sides.in_history}, {show_share(before)}"
        text = (
            f"{show_column(cell.field.label)} is {_show(cell)} in {show_share(now)} "
            f"of {sides.new_rows}; {usually}."
        )
        key = f"{'more' if now > before else 'less'} {cell.name}"
        finding = TableFinding(
            "share", (j,), neg_log_p=0, text=text, key=key, figure=now, usual=before
        )
        if now <= before:
            return finding
        rows = sides.new[scores[sides.new] == 1]
        return replace(finding, covers="missing" if cell.is_missing else "values", rows=rows)

    return Measure(j, scores, _MIN_EFFECT, describe, is_share=True)


def levels(batch: Batch, j: int) -> Iterator[Measure]:
    """Yield measures for the levels whose shares changed most, and one for all new levels.

    Shares are taken among the rows that have a value. The Bonferroni correction is weighted: a
    level with share p counts as 1 / p tests, up to the number of levels, so common levels are
    tested with more power. A level is absent if the batch lacks it although it came on nearly every
    recent day, or would nearly always be drawn. It is tested first, however small it is.

    A boolean column is tested once, for True. New levels are tested together, and only if their
    share is above the recent rate of new levels.
    """
    column = batch.columns[j]
    # `before` and `now` become each level's share in the recent periods and in the batch.
    before, now, history_rows = (
        np.bincount(column.values, among & ~column.missing, len(column.field.levels))
        for among in (batch.is_recent, batch.is_new, batch.case.reference)
    )
    before, now, known = before / before.sum(), now / now.sum(), np.flatnonzero(history_rows)
    days = pd.Series(batch.periods.day_index[batch.is_recent])
    days_seen = (
        days.groupby(column.values[batch.is_recent]).nunique().reindex(range(len(now))).to_numpy()
    )
    # Each group of the batch is one draw, so chance alone leaves out most of the rare levels.
    chance_of_none = (1 - before) ** len(np.unique(batch.groups[batch.is_new]))
    is_expected = (chance_of_none < 1 - _EXPECTED) & (arcsine(before) > _MIN_EFFECT)
    is_absent = (
        (now == 0) & (before > 0) & (is_expected | (days_seen >= _EXPECTED * days.nunique()))
    )
    describe = partial(
        _describe_absent_and_new, column, j, is_absent, (history_rows == 0) & (now > 0)
    )
    changes = arcsine(now) - arcsine(before)
    # Known levels come first, the absent ones before the others, and then by the size of their
    # change. Of two levels that changed alike, the one that fell is named.
    # Single precision keeps rounding errors from deciding such a tie.
    ranked = np.lexsort(
        (changes, -np.abs(changes).astype(np.float32), ~is_absent, history_rows == 0)
    )
    for code in ranked[: min(len(known), _MOST_LEVELS)].tolist():
        scores = np.where(column.missing, np.nan, column.values == code)
        measure = _share_measure(batch, j, code, scores)._replace(
            n_tests=min(len(known), 1 / before[code])
        )
        if column.field.is_boolean:  # One test covers both levels, and is worded for True.
            if column.field.level_name(code) == "True" or len(known) == 1:
                yield measure
        elif is_absent[code]:
            yield measure._replace(
                min_effect=min(_MIN_EFFECT, before[code]),
                describe=describe,
                n_tests=min(measure.n_tests, _MOST_LEVELS),
            )
        else:
            yield measure
    if len(known) > _CLOSED_LIST and not batch.periods.is_dated:
        return
    scores = _is_new_level(batch, j)
    if now[history_rows == 0].sum() > pd.Series(scores[batch.is_recent]).mean():
        yield Measure(j, scores, _MIN_EFFECT, describe, is_share=True)


def _is_new_level(batch: Batch, j: int) -> np.ndarray:
    """Return 1 for each row whose level is new, 0 if it is known, and NaN if it is missing.

    A row of the history counts as new if its level was unknown one forecast horizon earlier. That
    gives the usual rate of new levels, against which the batch is tested. The first quarter of the
    history is always taken as known, since every level is new at the start.
    """
    column, periods = batch.columns[j], batch.periods
    days = np.where(batch.is_new, np.inf, np.where(batch.is_old, periods.days.of_rows, -np.inf))
    first = pd.Series(days).groupby(column.values).transform("min")
    start = periods.history_days[len(periods.history_days) // MIN_PERIODS]
    known_by = (days - periods.horizon).clip(start, periods.history_days[-1])
    return np.where(column.missing, np.nan, first > known_by)


def _describe_absent_and_new(
    column: Column, j: int, is_absent: np.ndarray, is_unseen: np.ndarray, sides: ComparedRows
) -> TableFinding:
    """Return the finding for levels that are absent from the batch or new in it.

    If the absent levels had about as many rows as the new ones have, it says that they were
    renamed. Otherwise it reports the larger side. `is_absent` and `is_unseen` are masks of level
    codes.
    """
    old, new, name = sides.old, sides.new, show_column(column.label)
    rows = new[is_unseen[column.values[new]]]
    absent_levels, absent_share = _main_levels(column, old, old[is_absent[column.values[old]]])
    new_levels, new_share = _main_levels(column, new, rows)
    if absent_share > _SIMILAR_SHARES * new_share:
        share = show_share(float(np.mean(column.values[old] == absent_levels[0].value)))
        text = (
            f"{name} is {_show(absent_levels[0])} in none of {sides.new_rows}; "
            f"{sides.in_history}, {share}."
        )
        if absent_levels[1:]:
            text += f" Also absent: {show_some(absent_levels[1:], _show)}."
        key = f"less {absent_levels[0].name}"
        return TableFinding(
            "gap", (j,), neg_log_p=0, text=text, key=key, figure=0, usual=absent_share
        )
    text = (
        f"{name} is {show_some(new_levels, _show)} in {show_share(new_share)} of {sides.new_rows}; "
        "in the baseline, never."
    )
    key = f"more {new_levels[0].name}" if len(new_levels) == 1 else "more new levels"
    if new_share < _SIMILAR_SHARES * absent_share:
        text += (
            f" It looks like a new name for {show_some(absent_levels, _show)}, "
            f"which had {show_share(absent_share)} and is absent."
        )
        key = f"renamed {absent_levels[0].name} to {new_levels[0].name}"
    return TableFinding(
        "share", (j,), neg_log_p=0, text=text, covers="values", key=key, figure=new_share, rows=rows
    )


def _show(cell: Cell) -> str:
    """Return a cell's value as a sentence quotes it."""
    return quote_value(cell.field, cell.value, cell.decimals)


def _main_levels(column: Column, among: np.ndarray, rows: np.ndarray) -> tuple[list[Cell], float]:
    """Return the main levels of `rows`, most common first, and their share of the rows `among`.

    Both arguments hold row positions, and `rows` is a part of `among`. A level is a main one if it
    has over 5% as many rows as the commonest.
    """
    counts = pd.Series(column.values[rows]).value_counts(sort=False).sort_index()
    counts = counts[counts > _MINOR * counts.max()].sort_values(ascending=False, kind="stable")
    return [Cell(column.field, code, 0) for code in counts.index], float(counts.sum() / len(among))
