"""Find how a batch has drifted, locate each change in a segment, and report each cause once."""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._audit.table_checks.finding import TableFinding, show_some
from pandas_outlier._display.values import show_column, show_share
from pandas_outlier._engine.findings.comparison import Cell, Condition
from pandas_outlier._engine.fitting.calendar import is_named_for_the_calendar, part_of_the_date
from pandas_outlier._engine.views.comparisons import conditions_text
from pandas_outlier._monitor.date_dependent import is_monotonic_in_date
from pandas_outlier._monitor.drift.backtest import corrected_evidence
from pandas_outlier._monitor.drift.batch import Batch, ComparedRows, Measure
from pandas_outlier._monitor.drift.counts import row_count_finding
from pandas_outlier._monitor.drift.segments import Segment, Segments
from pandas_outlier._monitor.drift.shares import levels, missing_values, zeros
from pandas_outlier._monitor.drift.shifted_dates import shifted_clock
from pandas_outlier._monitor.drift.shifts import covariate_adjusted, shifts
from pandas_outlier._monitor.drift.swaps import swap

# Two changes have one cause if their correlation or overlap is above this.
_SAME_CAUSE = 0.7
# A segment's center moves whenever the mix within it does, so it counts as this many tests.
_SEGMENT_TESTS = 10
# A sentence quotes the whole history if the recent periods differ from it by at most this share of
# the change.
_MOST_RECENT_DRIFT = 0.1


class _Change(NamedTuple):
    """A significant change in one measure, and the segment in which it lies."""

    measure: Measure
    segment: Segment
    finding: TableFinding  # Its key does not name the segment yet.
    rows: np.ndarray  # The positions of the batch's rows that were scored.


def changes(batch: Batch, absent: Collection[Hashable], counts: bool) -> Iterator[TableFinding]:
    """Yield a finding for each distinct way in which the batch differs from its history.

    Every measure is tested. The significant changes are then taken greedily, beginning with the one
    that explains most. After each, the others are tested again without the rows that it accounts
    for, and dropped if they no longer hold. The row count is tested last, if `counts` is set. The
    `absent` columns are identifiers that the batch need not bring, so their missing values are not
    tested.
    """
    compared = [j for j in range(len(batch.columns)) if _is_compared(batch, j)]
    segments = Segments(batch, compared)
    tried = (
        _test_measure(batch, measure, segments) for measure in _measures(batch, compared, absent)
    )
    found = sorted(filter(None, tried), key=_sort_key)
    rest = everyone = np.ones_like(batch.is_new)
    while found:
        first, *found = found
        finding, rest = _final_finding(batch, first, found), _unexplained_rows(batch, first, rest)
        found = [each for each in found if _still_holds(batch, each, finding.columns, rest)]
        if first.segment.levels and len(finding.columns) == 1:
            # Another segment may have changed too.
            scores = np.where(first.segment.among, np.nan, first.measure.scores)
            found += filter(
                None, [_test_measure(batch, first.measure._replace(scores=scores), segments)]
            )
        yield finding
    # A count is only reported if it is also off without the rows that other findings explain.
    counted = row_count_finding(batch, everyone) if counts else None
    if counted and row_count_finding(batch, rest):
        yield _with_lost_segment(batch, counted, segments)


def _with_lost_segment(batch: Batch, counted: TableFinding, segments: Segments) -> TableFinding:
    """Add to a finding of too few rows the segment that lost them, if there is one.

    `counted` is the finding about the row count. One about too many rows is returned as it is.
    """
    lost = segments.lost(counted.figure / counted.usual) if counted.figure < counted.usual else None
    if lost is None:
        return counted
    levels, before, now = lost
    text = (
        f"{counted.text} Rows{_segment_text(batch, levels)} are {show_share(now)} of them; "
        f"lately in the baseline, {show_share(before)}."
    )
    return _in_segment(batch, replace(counted, text=text), levels)


def _measures(batch: Batch, compared: list[int], absent: Collection[Hashable]) -> Iterator[Measure]:
    """Yield the measures to test: missing values in all columns, and values in the `compared`.

    Dates are only tested for a shifted time of day. Columns with a label in `absent` are
    identifiers that the batch did not bring, so their missing values are not tested.
    """
    for j, column in enumerate(batch.columns):
        if column.label not in absent:
            yield from missing_values(batch, j)
        if column.kind == "date":
            yield from shifted_clock(batch, j)
        elif j in compared:
            yield from (
                levels(batch, j) if column.is_category else chain(zeros(batch, j), shifts(batch, j))
            )


def _sort_key(change: _Change) -> tuple[bool, float]:
    """Return a sort key that puts the change that explains most first.

    Spreads come last, because a shift in one segment also widens the spread of the whole. Gains are
    rounded to single precision, so that rounding errors do not decide ties.
    """
    measure = change.measure
    return not (measure.is_share or measure.is_center), -np.float32(change.segment.gain).item()


def _unexplained_rows(batch: Batch, change: _Change, rest: np.ndarray) -> np.ndarray:
    """Return the mask `rest` of unexplained rows, without those that a changed share counts.

    If refunds have doubled, for example, a fall in the mean amount is only a second finding if it
    also shows without the refunds. The mask is unchanged for other measures, or if no row of the
    batch would remain.
    """
    others = rest & ~(change.segment.among & (change.measure.scores == 1))
    others[list(change.finding.rows)] = False
    return others if change.measure.is_share and others[batch.is_new].any() else rest


def _is_compared(batch: Batch, j: int) -> bool:
    """Return whether the values of a column should be tested for drift.

    Identifiers and dates are not tested. Nor are columns that are expected to change with the date,
    such as a month or an invoice number.

    Such a column either was adjusted to the date for the row checks, or is named for the calendar,
    or in the history is a part of the date or monotonic in it.
    """
    column, adjusted = batch.columns[j], batch.case.judged.columns[j]
    if column not in batch.rows.features + batch.rows.context or column.kind == "date":
        return False
    was_adjusted = not np.array_equal(
        column.values[batch.is_new], adjusted.values[batch.is_new], equal_nan=True
    )
    if was_adjusted or column.field.is_year or is_named_for_the_calendar(column):
        return False
    if batch.date_column is None or column.is_category:
        return True
    known = batch.is_old & ~column.missing & ~batch.date_column.missing
    dates, values = batch.date_column.take(known), column.values[known]
    return not (
        np.diff(values).any()
        and (part_of_the_date(dates, values) or is_monotonic_in_date(dates.values, values))
    )


def _test_measure(batch: Batch, measure: Measure, segments: Segments) -> _Change | None:
    """Return the significant change in a measure, or None if there is none.

    The candidate segments are tested in order of how much they would explain. A center is also
    tested after adjusting for a covariate, which gives more power. If the whole table has changed
    and ranks above the significant segment, the change is attributed to the whole table.

    Conversely, a shift in the whole table is attributed to a segment if the other rows lack it.
    """
    tried = segments.screen(measure)
    adjusted = (
        covariate_adjusted(batch, measure, segments.columns)
        if tried and measure.is_center
        else None
    )
    variants = [measure, adjusted] if adjusted else [measure]
    for segment in tried:
        evidence = (
            _evidence(batch, variant, segment, len(segments.levels)) for variant in variants
        )
        if neg_log_p := next(filter(None, evidence), 0):
            # A change in all rows may be significant only in the segment with the least noise.
            segment = next(each for each in tried if each is segment or not each.levels)
            if measure.is_center and not segment.levels:
                segment = _responsible_segment(batch, variants[-1], segments) or segment
            rows = np.flatnonzero(segment.among & batch.is_new & ~np.isnan(measure.scores))
            finding = replace(_describe(batch, measure, segment, rows), neg_log_p=neg_log_p)
            return _Change(measure, segment, finding, rows)
    return None


def _describe(batch: Batch, measure: Measure, segment: Segment, new: np.ndarray) -> TableFinding:
    """Return the finding about a measure in a segment, whose scored rows in the batch are `new`.

    It quotes the whole history, or only the recent periods if their figure differs from that.
    """
    is_scored = segment.among & ~np.isnan(measure.scores)
    rows = f"the {len(new):,} rows{_segment_text(batch, segment.levels)}"
    histories = {"lately in the baseline": batch.is_recent, "in the baseline": ~batch.is_new}
    lately, ever = (
        measure.describe(ComparedRows(np.flatnonzero(is_scored & mask), new, words, rows))
        for words, mask in histories.items()
    )
    drift, change = abs(ever.usual - lately.usual), abs(lately.figure - lately.usual)
    return ever if ever.key == lately.key and drift <= _MOST_RECENT_DRIFT * change else lately


def _evidence(batch: Batch, measure: Measure, segment: Segment, n_segments: int) -> float:
    """Return minus the log p-value after a Bonferroni correction, or 0 if not significant.

    The correction counts the columns, the tests on this column and, for a segment, all segments.
    """
    n_tests = measure.n_tests * len(batch.columns)
    if segment.levels:
        n_tests *= n_segments * (_SEGMENT_TESTS if measure.is_center else 1)
    return corrected_evidence(batch.neg_log_p(measure, segment.among), n_tests)


def _responsible_segment(batch: Batch, center: Measure, segments: Segments) -> Segment | None:
    """Return the segment that causes a shift in the whole batch, or None.

    The other rows must differ significantly from what they would be if they had shifted as much.

    That is, with the segment's shift subtracted from the batch, they must appear to have drifted.
    """
    if (found := segments.responsible(center)) is None:
        return None
    segment, shift = found
    unshifted = center._replace(scores=center.scores - shift * batch.is_new)
    return segment if corrected_evidence(batch.neg_log_p(unshifted, ~segment.among), 1) else None


def _still_holds(
    batch: Batch, change: _Change, reported: tuple[int, ...], rest: np.ndarray
) -> bool:
    """Return whether a change is separate from the finding that was just reported.

    `reported` holds that finding's columns. The change must be about another column. If it is a
    share within a segment, the segment must be defined by other columns too, since a renamed or
    lost level changes every share within it. Finally, it must stay significant within `rest`, the
    mask of the rows that no finding has explained yet.
    """
    if change.measure.column in reported or (
        change.measure.is_share and set(reported) & set(change.segment.levels)
    ):
        return False
    among = change.segment.among & rest
    return bool(rest.all() or corrected_evidence(batch.neg_log_p(change.measure, among), 1))


def _share_a_cause(batch: Batch, first: _Change, other: _Change) -> bool:
    """Return whether two changes probably have one cause.

    They do if values are missing in mostly the same rows (by the Jaccard index), or if both are
    shifts in numbers that are strongly correlated in the history.
    """
    one, two = first.measure.scores, other.measure.scores
    if first.finding.covers == other.finding.covers == "missing":
        return bool(np.mean((one * two)[batch.is_new & (one + two > 0)]) > _SAME_CAUSE)
    if first.finding.kind == other.finding.kind == "shift":
        return abs(pd.Series(one[batch.is_old]).corr(pd.Series(two[batch.is_old]))) > _SAME_CAUSE
    return False


def _final_finding(batch: Batch, change: _Change, others: list[_Change]) -> TableFinding:
    """Return the finding for a change, with the columns of the `others` that share its cause.

    If the column was swapped with another, the finding says that instead. A change in a segment
    blames the segment's rows, unless it already blames some of them.
    """
    finding, levels = change.finding, change.segment.levels
    if swapped := swap(batch, change.measure.column):
        finding, levels = replace(swapped, neg_log_p=finding.neg_log_p), {}
    together = {each.measure.column for each in others if _share_a_cause(batch, change, each)}
    if also := sorted(together - set(finding.columns)):
        intro = "Missing in the same rows" if finding.covers == "missing" else "Changed with it"
        names = show_some([batch.columns[j].label for j in also], show_column)
        text = f"{finding.text} {intro}: {names}."
        finding = replace(finding, columns=(*finding.columns, *also), text=text)
    blamed = change.rows if levels and not len(finding.rows) else finding.rows
    return _in_segment(batch, replace(finding, rows=list(map(int, blamed))), levels)


def _segment_cells(batch: Batch, levels: dict[int, int]) -> list[Cell]:
    """Return the levels that define a segment, in the order of their columns' labels."""
    cells = [Cell(batch.columns[j].field, code, 0) for j, code in levels.items()]
    return sorted(cells, key=lambda cell: str(cell.field.label))


def _segment_text(batch: Batch, levels: dict[int, int]) -> str:
    """Return the words for a segment, such as " with country = DE", or none for the whole table."""
    conditions = tuple(map(Condition, _segment_cells(batch, levels)))
    return f" with {conditions_text(conditions)}" if levels else ""


def _in_segment(batch: Batch, finding: TableFinding, levels: dict[int, int]) -> TableFinding:
    """Return the finding with a segment's levels added to its key.

    A finding about a segment explains the findings about single cells only in its own rows.
    """
    names = [f"{cell.field.label} = {cell.name}" for cell in _segment_cells(batch, levels)]
    return (
        replace(finding, covers="rows", key=", ".join([finding.key, *names])) if names else finding
    )
