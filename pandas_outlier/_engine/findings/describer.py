"""Build the findings that compare a cell with similar rows, on behalf of the checks."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pandas_outlier._engine.case import CONTEXT, Case
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.findings.comparison import Cell, Comparison, Condition, Count
from pandas_outlier._engine.findings.finding import Finding, Kind, Topic
from pandas_outlier._engine.findings.peer_statistics import ENOUGH_PEERS, TAIL
from pandas_outlier._engine.findings.peers import PeerFinder
from pandas_outlier._geometry.space import Columns
from pandas_outlier._table.digits import usual_decimals

# For one and for two given columns, windows of these many rows are tried, the wider first.
_WINDOW_ROWS = (100, 25), (50, 12)
# Nearby rows take long to find, so a column with more suspects than this makes do with estimates.
_MOST_WINDOWS = 2_000
# A window may hold about one in this many of the table's rows, or they are not near each other.
_WIDEST = 5
# A number is "far too high", an issue of its own, from this many widths beyond its usual range.
_FAR_WIDTHS = 10
# Nearby rows make a model's point if the cell lies this share of their range beyond it.
_MARGINS = {"outside": 0.2, "most": 0.3, "tail": 0.7}


class Describer:
    """Give the checks access to a case's recorded values and peers, to word their findings.

    Methods that take `cells` and `i` describe row i of those cells. `given` holds the columns that
    the check conditions on.
    """

    def __init__(self, case: Case, suspects: Mapping[int, np.ndarray]) -> None:
        """Index the case. `suspects` gives, by feature, the rows with masked or blamed cells."""
        self.case, self._suspects = case, suspects
        self.finder = PeerFinder(case.rows.columns, case.reference, case.counted, suspects)
        self._positions = {column.field: j for j, column in enumerate(case.rows.columns)}
        self._cells: dict[tuple[object, int], Cells] = {}
        self._decimals: dict[int, int | None] = {}

    def trusted(self, j: int) -> np.ndarray:
        """Return the sorted reference values of column j that are neither missing nor suspect."""
        return self.finder.peers(j, ()).trusted

    def usual_decimals(self, j: int) -> int | None:
        """Return the decimals that column j is usually recorded with, or None if unknown."""
        if j not in self._decimals:
            self._decimals[j] = usual_decimals(self.case.rows.columns[j].field, self.trusted(j))
        return self._decimals[j]

    def cell(self, j: int, row: int) -> Cell:
        return self.finder.columns[j].cell(row)

    def time(self, row: int) -> Cell:
        """Return the row's cell in the time column, which is the last of the case's columns."""
        return self.cell(-1, row)

    def context(self, cells: Cells, given: Columns = ()) -> Columns:
        """Return the context's columns if a check with these inputs conditions on it, else none."""
        is_within = cells.codebook.is_within or CONTEXT in given
        return tuple(self.case.rows.context_positions) if is_within else ()

    def same_context(self, row: int) -> tuple[Condition, ...]:
        """Return the conditions that select the rows of this row's context."""
        return self.finder.same_as(row, self.case.rows.context_positions)

    def suspects(self, like: Cells, j: int) -> Cells:
        """Return the rows whose cell j is suspect, coded with the codebook of `like`."""
        if (key := (like.codebook, j)) not in self._cells:
            rows = self._suspects.get(j, np.empty(0, dtype=int))
            self._cells[key] = Cells(like.codebook, self.case.judged.take(rows), rows, rows < 0)
        return self._cells[key]

    def finding(self, row: int, comparison: Comparison, kind: Kind | None = None) -> Finding:
        """Return a finding that states the comparison. Its kind is inferred unless given."""
        cell, width = comparison.target, self.case.rows.width
        named = [self._positions[cell.field]]
        named += [
            self._positions[c.cell.field]
            for c in comparison.conditions
            if c.cell.field is not cell.field
        ]
        columns = tuple([j for j in named if j < width])
        if cell.is_missing or comparison.form == "filled":
            own: Kind = "missing"
        else:
            own = "category" if cell.is_level else "relation" if len(columns) > 1 else "extreme"
        return Finding(
            kind=kind or own,
            row=row,
            cell=cell,
            columns=columns,
            topics=_topics(comparison, columns, is_set_against=len(named) > 1),
            comparison=comparison,
            conditions=comparison.conditions,
            expected=comparison.center,
            usual=comparison.usual_range,
            alike=comparison.alike,
            shows_outlier=comparison.shows_outlier,
        )

    def with_small_context_note(self, finding: Finding) -> Finding:
        """Return the finding with a note that its context has too few rows to compare it with."""
        context = self.same_context(finding.row)
        count = int(self.case.reference[self.finder.meeting(context)].sum())
        few = "No {row} has" if not count else f"Only {{few}} {'has' if count == 1 else 'have'}"
        return replace(
            finding,
            notes=f"{finding.notes} {few} {{small}}, so it is compared with the whole table.",
            parts={**finding.parts, "few": Count(count, "{row}"), "small": context},
        )

    def in_group(self, cells: Cells, i: int, target: int, given: Columns) -> Finding:
        """Return a finding that compares a number with those of its group.

        A value between the column's mode and its other values has an ordinary rank, such as 0.4
        among zeros and sixties. It is compared with the values on its own side of the mode.
        """
        row, column = int(cells.positions[i]), self.finder.columns[target]
        conditions = self._conditions(cells, row, given, in_bins=False)
        comparison = self.finder.among(row, target, conditions).as_number(column.spread)
        if (
            comparison.form == "rank"
            and abs(comparison.target.value - cells.codings[target].mode) > 0
        ):
            conditions += (self._condition(cells, target, row, in_bins=False),)
            amounts = self.finder.among(row, target, conditions).as_number(column.spread)
            comparison = amounts if amounts.shows_outlier else comparison
        return self.finding(row, comparison)

    def by_level(
        self, cells: Cells, i: int, target: int, given: Columns, is_mostly_missing: bool = False
    ) -> Finding:
        """Return a finding that the value is rare in its group, with numeric inputs binned.

        A number is compared by size, or by frequency if it is a rare value inside the range. With
        `is_mostly_missing`, the finding is that the row has a value at all.
        """
        row = int(cells.positions[i])
        among = self.finder.among(row, target, self._conditions(cells, row, given, in_bins=True))
        if self.cell(target, row).is_level:
            return self.finding(row, among.as_level())
        if is_mostly_missing:
            return self.finding(row, among.as_filled())
        comparison = among.as_number(self.finder.columns[target].spread)
        is_rare = comparison.form == "rank" and TAIL * comparison.copies < comparison.peers
        return self.finding(row, among.as_level() if is_rare else comparison)

    def by_peers(
        self, cells: Cells, i: int, target: int, given: Columns, expected: float
    ) -> Finding | None:
        """Return a finding that shows a model's objection with nearby rows, or None if none does.

        Rows that a reader can look up persuade more than a model. Windows in the first one or two
        inputs are tried. One serves if its range contains the model's `expected` value, and the
        cell lies well beyond it. None is tried if the column has over `_MOST_WINDOWS` suspects.
        """
        if len(self._suspects.get(target, ())) > _MOST_WINDOWS:
            return None
        row = int(cells.positions[i])
        spread = self.finder.columns[target].spread
        context = self.context(cells, given)
        most = len(self.case.rows) // _WIDEST + ENOUGH_PEERS
        given = tuple(j for j in given if j >= 0 and not self.cell(j, row).is_missing)
        for count, wanted in enumerate(_WINDOW_ROWS[: len(given)], start=1):
            sizes = [min(size, most) for size in wanted]
            for _, conditions in self.finder.windows(row, given[:count], context, sizes):
                comparison = self.finder.among(row, target, conditions).as_number(spread)
                agrees = (
                    comparison.peers >= ENOUGH_PEERS
                    and comparison.low <= expected <= comparison.high
                )
                if agrees and _is_beyond(comparison, _MARGINS.get(comparison.form, math.inf)):
                    return self.finding(row, comparison, "relation")
        return None

    def _conditions(
        self, cells: Cells, row: int, given: Columns, in_bins: bool
    ) -> tuple[Condition, ...]:
        """Return the conditions that select the row's group, including its context."""
        own = tuple(self._condition(cells, j, row, in_bins) for j in given if j >= 0)
        return own + self.finder.same_as(row, self.context(cells, given))

    def _condition(self, cells: Cells, j: int, row: int, in_bins: bool) -> Condition:
        """Return the condition that selects the rows in this row's group by column j.

        Levels and special values must match. Any other number is selected by the interval between
        the special values, and with `in_bins` the bin edges, on either side of it.
        """
        cell = self.cell(j, row)
        coding = cells.codings[j]
        spikes = [coding.mode, *coding.fillers]
        if cell.is_level or cell.value in spikes or coding.few_values is not None:
            return Condition(cell)
        edges = spikes + coding.edges.tolist() if in_bins else spikes
        above = max((edge for edge in edges if edge < cell.value), default=-math.inf)
        below = min((edge for edge in edges if edge >= cell.value), default=math.inf)
        return self.finder.columns[j].between(cell, above, below, may_equal=below not in spikes)


def _topics(comparison: Comparison, columns: Columns, is_set_against: bool) -> tuple[Topic, ...]:
    """Return the topics under which a comparison can be grouped into an issue, the wide one first.

    The wide one is "high", "low", "rare" or "missing". A narrow one may follow, for the very value
    if it is a level, 0 or mostly repeated, or for a number that is far too high or low.
    """
    cell, j = comparison.target, columns[0]
    beside = " for its row" if len(columns) > 1 else ""
    unusual = ", which is unusual for {against}" if is_set_against else ""
    if cell.is_missing:
        return (Topic(j, f"is missing{beside}", "{name} is missing" + unusual),)
    if comparison.form == "filled":
        return (Topic(j, f"filled{beside}", "{name} is filled in" + unusual),)
    side = cell.side(comparison.is_high)
    against = " for {against}" if is_set_against else ""
    wide = Topic(j, side + beside, f"{{name}} is {'' if against else 'unusually '}{side}{against}")
    if comparison.form in ("share", "gap", "no peers"):
        title = "{name} does not fit {against}" if is_set_against else "{name} has a rare value"
        wide = Topic(j, f"rare{beside}", title)
    elif cell.value != 0 and (beside or not comparison.is_mostly_copies):
        far_off = Topic(j, f"far too {side}{beside}", f"{{name}} is far too {side}{against}")
        is_far_off = comparison.low < comparison.high and _is_beyond(comparison, _FAR_WIDTHS)
        return (wide, far_off) if is_far_off else (wide,)
    return wide, Topic(j, f"is {cell.name}{beside}", "{name} is {value}" + unusual)


def _is_beyond(comparison: Comparison, widths: float) -> bool:
    """Return whether the cell lies outside its peers' range by over so many times its width."""
    margin = widths * (comparison.high - comparison.low)
    value = comparison.target.value
    return value < comparison.low - margin or value > comparison.high + margin
