"""Sets a cell against comparable rows, for the checks that word their findings so."""

import math
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from pandas_outlier._engine.case import CONTEXT, Case
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.findings.among_peers import ENOUGH_PEERS, TAIL
from pandas_outlier._engine.findings.comparison import Cell, Comparison, Condition
from pandas_outlier._engine.findings.finding import Finding, Kind, Topic
from pandas_outlier._engine.findings.peers import PeerFinder
from pandas_outlier._geometry.space import Columns
from pandas_outlier._table.digits import usual_decimals

# For one and for two given columns, how many rows the windows around a row take in.
_WINDOW_ROWS = (100, 25), (50, 12)
# Nearby rows take long to find, so a column with more suspects than this makes do with estimates.
_MOST_WINDOWS = 2_000
_WIDEST = 5  # Rows are only near each other if they are one in so many of the table's.
# A number is wild, and an issue of its own, if it lies so many usual ranges beyond that range.
_WILD = 10
# Nearby rows make a model's point if the cell lies this share of their range beyond it.
_MARGINS = {"outside": 0.2, "most": 0.3, "tail": 0.7}


class Describer:
    def __init__(self, case: Case, suspects: Mapping[int, np.ndarray]) -> None:
        """`suspects` gives, by feature, the rows whose cells are distrusted or blamed."""
        self.case, self._suspects = case, suspects
        self.finder = PeerFinder(case.rows.columns, case.reference, case.counted, suspects)
        self._positions = {column.field: j for j, column in enumerate(case.rows.columns)}
        self._cells: dict[tuple[object, int], Cells] = {}
        self._decimals: dict[int, int | None] = {}

    def trusted(self, j: int) -> np.ndarray:
        """The reference rows' values that are neither missing nor suspect, in order."""
        return self.finder.peers(j, ()).trusted

    def usual_decimals(self, j: int) -> int | None:
        if j not in self._decimals:
            self._decimals[j] = usual_decimals(self.case.rows.columns[j].field, self.trusted(j))
        return self._decimals[j]

    def cell(self, j: int, row: int) -> Cell:
        return self.finder.columns[j].cell(row)

    def context(self, cells: Cells, given: Columns = ()) -> Columns:
        """The context's columns, if a check that is given these compares rows within it."""
        is_within = cells.codebook.is_within or CONTEXT in given
        return tuple(self.case.rows.context_positions) if is_within else ()

    def suspects(self, like: Cells, j: int) -> Cells:
        if (key := (like.codebook, j)) not in self._cells:
            rows = self._suspects.get(j, np.empty(0, dtype=int))
            self._cells[key] = Cells(like.codebook, self.case.judged.take(rows), rows, rows < 0)
        return self._cells[key]

    def finding(self, row: int, facts: Comparison, kind: Kind | None = None) -> Finding:
        cell, width = facts.target, self.case.rows.width
        named = [self._positions[cell.field]]
        named += [
            self._positions[c.cell.field]
            for c in facts.conditions
            if c.cell.field is not cell.field
        ]
        columns = tuple([j for j in named if j < width])
        if cell.is_missing or facts.form == "filled":
            own: Kind = "missing"
        else:
            own = "category" if cell.is_level else "relation" if len(columns) > 1 else "extreme"
        return Finding(
            kind=kind or own,
            row=row,
            cell=cell,
            columns=columns,
            topics=_topics(facts, columns, is_set_against=len(named) > 1),
            comparison=facts,
            conditions=facts.conditions,
            expected=facts.center,
            usual=facts.usual_range,
            alike=facts.alike,
            makes_its_point=facts.makes_its_point,
        )

    def in_group(self, cells: Cells, i: int, target: int, given: Columns) -> Finding:
        """The number among those of its group."""
        row, column = int(cells.positions[i]), self.finder.columns[target]
        conditions = self._conditions(cells, row, given, in_bins=False)
        facts = self.finder.among(row, target, conditions).as_number(column.spread)
        if facts.form == "rank" and abs(facts.target.value - cells.codings[target].mode) > 0:
            # A value between the mode and the other amounts is odd among those.
            conditions += (self._condition(cells, target, row, in_bins=False),)
            amounts = self.finder.among(row, target, conditions).as_number(column.spread)
            facts = amounts if amounts.makes_its_point else facts
        return self.finding(row, facts)

    def by_level(
        self, cells: Cells, i: int, target: int, given: Columns, is_mostly_missing: bool = False
    ) -> Finding:
        """The level among those of its group. For a number, that it has one, or has this one."""
        row = int(cells.positions[i])
        among = self.finder.among(row, target, self._conditions(cells, row, given, in_bins=True))
        if self.cell(target, row).is_level:
            return self.finding(row, among.as_level())
        if is_mostly_missing:
            return self.finding(row, among.as_filled())
        facts = among.as_number(self.finder.columns[target].spread)
        is_rare = facts.form == "rank" and TAIL * facts.copies < facts.peers
        return self.finding(row, among.as_level() if is_rare else facts)

    def by_peers(
        self, cells: Cells, i: int, target: int, given: Columns, expected: float
    ) -> Finding | None:
        """Rows that a reader can look up persuade more than a model, if they make its point."""
        if len(self._suspects.get(target, ())) > _MOST_WINDOWS:
            return None
        row, spread = int(cells.positions[i]), self.finder.columns[target].spread
        context, most = self.context(cells, given), len(self.case.rows) // _WIDEST + ENOUGH_PEERS
        given = tuple(j for j in given if j >= 0 and not self.cell(j, row).is_missing)
        for count, wanted in enumerate(_WINDOW_ROWS[: len(given)], start=1):
            sizes = [min(size, most) for size in wanted]
            for _, conditions in self.finder.windows(row, given[:count], context, sizes):
                facts = self.finder.among(row, target, conditions).as_number(spread)
                beyond = max(facts.low - facts.target.value, facts.target.value - facts.high)
                agrees = facts.peers >= ENOUGH_PEERS and facts.low <= expected <= facts.high
                if agrees and beyond > _MARGINS.get(facts.form, math.inf) * (
                    facts.high - facts.low
                ):
                    return self.finding(row, facts, "relation")
        return None

    def _conditions(
        self, cells: Cells, row: int, given: Columns, in_bins: bool
    ) -> tuple[Condition, ...]:
        if not (given or self.case.rows.context):
            return ()
        own = tuple(self._condition(cells, j, row, in_bins) for j in given if j >= 0)
        return own + self.finder.same_as(row, self.context(cells, given))

    def _condition(self, cells: Cells, j: int, row: int, in_bins: bool) -> Condition:
        """The rows that share this row's group by column j."""
        cell, coding = self.cell(j, row), cells.codings[j]
        spikes = [coding.mode, *coding.fillers]
        if cell.is_level or cell.value in spikes or coding.few_values is not None:
            return Condition(cell)
        edges = spikes + coding.edges.tolist() if in_bins else spikes
        above = max((edge for edge in edges if edge < cell.value), default=-math.inf)
        below = min((edge for edge in edges if edge >= cell.value), default=math.inf)
        return self.finder.columns[j].between(cell, above, below, may_equal=below not in spikes)


def _topics(facts: Comparison, columns: Columns, is_set_against: bool) -> tuple[Topic, ...]:
    """The narrow one is that of a level, or of a number that other rows share."""
    cell, j = facts.target, columns[0]
    beside = " for its row" if len(columns) > 1 else ""
    unusual = ", which is unusual for {against}" if is_set_against else ""
    if cell.is_missing:
        return (Topic(j, f"is missing{beside}", "{name} is missing" + unusual),)
    if facts.form == "filled":
        return (Topic(j, f"filled{beside}", "{name} is filled in" + unusual),)
    wide, wild = _by_size(
        j, cell.side(facts.is_high), beside, " for {against}" if is_set_against else ""
    )
    if facts.form in ("share", "gap", "no peers"):
        title = "{name} does not fit {against}" if is_set_against else "{name} has a rare value"
        wide = Topic(j, f"rare{beside}", title)
    elif cell.value != 0 and (beside or not facts.is_mostly_copies):
        beyond = max(facts.low - cell.value, cell.value - facts.high)
        return (wide, wild) if beyond > _WILD * (facts.high - facts.low) > 0 else (wide,)
    return wide, Topic(j, f"is {cell.name}{beside}", "{name} is {value}" + unusual)


@lru_cache
def _by_size(j: int, side: str, beside: str, against: str) -> tuple[Topic, Topic]:
    """For a number that is off to one side, and for one that is wild."""
    how = side + against if against else f"unusually {side}"
    wild = Topic(j, f"far too {side}{beside}", f"{{name}} is far too {side}{against}")
    return Topic(j, side + beside, f"{{name}} is {how}"), wild
