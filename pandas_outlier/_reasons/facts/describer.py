"""Gathers the facts that a check asks for: comparable rows, or its estimate in round numbers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._reasons.case import CONTEXT, Case
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.facts.comparison import Cell, Comparison, Estimate, Likeness
from pandas_outlier._reasons.facts.peers import PeerFinder
from pandas_outlier._reasons.facts.reason import Account, ReasonKind
from pandas_outlier._reasons.facts.standing import ENOUGH_PEERS, Standing
from pandas_outlier._table.digits import round_down, round_up, rounded, usual_decimals


class Describer:
    def __init__(self, case: Case, suspects: Mapping[int, np.ndarray]) -> None:
        """`suspects` gives, by feature, the rows whose cells are distrusted or blamed."""
        self.case, self._suspects = case, suspects
        self.finder = PeerFinder(case.rows.columns, case.reference, case.counted, suspects)
        self._positions = {column.field: j for j, column in enumerate(case.rows.columns)}
        self._cells: dict[tuple[object, int], Cells] = {}
        self.size = int(case.reference.sum())
        self._decimals: dict[int, int | None] = {}

    def usual_decimals(self, j: int) -> int | None:
        """Of the cells that are not suspect."""
        if j not in self._decimals:
            column, is_trusted = self.case.rows.columns[j], self.case.reference.copy()
            is_trusted[self._suspects.get(j, [])] = False
            self._decimals[j] = usual_decimals(column.field, column.values[is_trusted])
        return self._decimals[j]

    def cell(self, j: int, row: int) -> Cell:
        return self.finder.columns[j].cell(row)

    def context(self, cells: Cells, given: Columns = ()) -> Columns:
        """The context's columns, if a check that is given these compares rows within it."""
        is_within = cells.codebook.is_within or CONTEXT in given
        return tuple(self.case.rows.context_positions) * is_within

    def suspects(self, like: Cells, j: int) -> Cells:
        if (key := (like.codebook, j)) not in self._cells:
            rows = self._suspects.get(j, np.empty(0, dtype=int))
            self._cells[key] = Cells(like.codebook, self.case.judged.take(rows), rows, rows < 0)
        return self._cells[key]

    def account(self, facts: Comparison, kind: ReasonKind | None = None) -> Account:
        cells = facts.target, *(likeness.cell for likeness in facts.conditions)
        features = self.case.rows.width
        columns = tuple(j for cell in cells if (j := self._positions[cell.field]) < features)
        if kind is None and (facts.target.is_missing or facts.form == "filled"):
            kind = "missing"
        elif kind is None and facts.target.field.is_category:
            kind = "category"
        return Account(kind or ("relation" if len(columns) > 1 else "extreme"), facts, columns)

    def in_group(self, cells: Cells, i: int, target: int, given: Columns) -> Account:
        """The number among those of its group."""
        standing, spread = (
            self._standing(cells, i, target, given, False),
            self.finder.columns[target].spread,
        )
        return self.account(standing.beside_a_mode(spread, cells.codings[target].mode))

    def by_level(
        self, cells: Cells, i: int, target: int, given: Columns, is_mostly_missing: bool
    ) -> Account:
        """The level among those of its group. For a number, that it has one, or has this one."""
        standing = self._standing(cells, i, target, given, True)
        if self.cell(target, cells.positions[i]).is_level:
            return self.account(standing.as_level())
        if is_mostly_missing:
            return self.account(standing.as_filled())
        facts = standing.as_number(self.finder.columns[target].spread, may_be_gap=False)
        return self.account(
            standing.as_level()
            if facts.form == "rank" and facts.copies < facts.peers / 20
            else facts
        )

    def _standing(
        self, cells: Cells, i: int, target: int, given: Columns, in_bins: bool
    ) -> Standing:
        row = int(cells.positions[i])
        own = tuple(self._likeness(cells, j, row, in_bins) for j in given if j >= 0)
        return self.finder.standing(
            row, target, own + self.finder.same_as(row, self.context(cells, given))
        )

    def _likeness(self, cells: Cells, j: int, row: int, in_bins: bool) -> Likeness:
        """The rows that share this row's group by column j."""
        cell, coding = self.cell(j, row), cells.codings[j]
        spikes = [coding.mode, *coding.fillers]
        if cell.is_level or cell.value in spikes or coding.few_values is not None:
            return Likeness(cell)
        edges = coding.edges.tolist() * in_bins + spikes
        above = max((edge for edge in edges if edge < cell.value), default=-math.inf)
        below = min((edge for edge in edges if edge >= cell.value), default=math.inf)
        return self.finder.columns[j].between(cell, above, below, may_equal=below not in spikes)

    def by_peers(self, cells: Cells, i: int, estimate: Estimate, given: Columns) -> Account | None:
        """Rows that a reader can look up persuade more than a model, if they make its point."""
        row, target = int(cells.positions[i]), self._positions[estimate.target.field]
        context, given = self.context(cells, given), tuple(j for j in given if j >= 0)
        # For one and for two given columns, how many rows the windows take in.
        for count, sizes in enumerate(((100, 25), (50, 12))[: len(given)], start=1):
            for _, conditions in self.finder.windows(row, given[:count], context, sizes):
                standing = self.finder.standing(row, target, conditions)
                facts = standing.as_number(self.finder.columns[target].spread, may_be_gap=False)
                beyond = max(facts.low - facts.target.value, facts.target.value - facts.high)
                margin = {"outside": 0.2, "most": 0.3, "tail": 0.7}.get(facts.form, math.inf)
                agrees = facts.peers >= ENOUGH_PEERS and facts.low <= estimate.center <= facts.high
                if agrees and beyond > margin * (facts.high - facts.low):
                    return self.account(facts, "relation")
        return None

    def estimate(
        self, cells: Cells, i: int, target: int, expected: Sequence[float], alike: int
    ) -> Estimate:
        """`expected` holds the center and the ends of the usual range, as the checks see them."""
        row, column, few = (
            int(cells.positions[i]),
            self.finder.columns[target],
            cells.codings[target].few_values,
        )
        cell, way = column.cell(row), float(self.case.way_back(target, row))
        values = np.array(column.within_sign([value + way for value in expected]))
        # A grade is not expected off its scale. At the scale's end, that would leave no reason.
        if few is not None and few[0] < cell.value < few[-1]:
            values = values.clip(few[0], few[-1])
        if step := column.whole_step:
            values = np.round(values / step) * step
        (center, low, high), decimals = values.tolist(), cell.decimals
        if cell.field.kind == "number" and 0 < high - low < math.inf:
            # An estimate has no more digits than it takes to show its range to two.
            decimals = min(decimals, 1 - math.floor(math.log10(high - low)))
        low, high = round_down(cell.field, low, decimals), round_up(cell.field, high, decimals)
        context = self.finder.same_as(row, self.context(cells))
        estimate = Estimate(cell, rounded(center, decimals), low, high, alike, context)
        is_inside = low <= rounded(cell.value, cell.decimals) <= high
        return replace(estimate, low=math.nan, high=math.nan) if is_inside else estimate
