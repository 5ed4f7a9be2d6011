"""Set a cell against its peers' values.

Bounds are rounded first and rows are counted afterwards, so the printed numbers are the true ones.
A comparison's clarity only chooses between several ways to compare one row: a value outside all
others is clearest, then one in a hole or of a rare level, then one in a tail.
"""

import math
from functools import cached_property

import numpy as np

from pandas_outlier._common.statistics import LARGEST, present
from pandas_outlier._engine.findings.comparison import Cell, Comparison, Condition
from pandas_outlier._table.digits import round_down, round_up, rounded

ENOUGH_PEERS = 8
# A tail holds at most one peer in so many. One in the second figure may be a stray anywhere.
TAIL, _STRAY = 20, 200
# The whole range misleads where a few other errors make it this many times as wide as the bulk's.
_STRETCHED, _ROWS_FOR_A_BULK = 4, 100
# The clarity of a value that is just outside its peers. A hole or a level may have twice as much.
_CLEAR = 0.3
# A value is shown with up to so many more decimals than its column, to be seen outside a range.
_MORE_DECIMALS = 3


class Peers:
    """One column of the rows that meet some conditions: reference rows, and flagged ones."""

    def __init__(self, reference: np.ndarray, flagged: np.ndarray, trusted: np.ndarray) -> None:
        self.total, self.trusted = len(reference), np.sort(present(trusted))
        self.ordered, self.flagged = np.sort(present(reference)), np.sort(present(flagged))
        self.missing = self.total - len(self.ordered)
        self.flagged_missing = len(flagged) - len(self.flagged)
        self.ranges: dict[tuple[float, float, int], tuple[float, float, int]] = {}

    @cached_property
    def commonest(self) -> tuple[float, int]:
        levels, rows = np.unique(self.ordered, return_counts=True)
        return (float(levels[rows.argmax()]), int(rows.max())) if len(rows) else (math.nan, 0)

    @cached_property
    def median(self) -> float:
        count = len(self.ordered)
        if not count:
            return math.nan
        low, high = self.ordered[[(count - 1) // 2, count // 2]].tolist()
        return low if low == high else low / 2 + high / 2

    def range(self, cell: Cell, low: float, high: float) -> tuple[float, float, int]:
        """Its ends rounded outward as the cell is shown, and how many peers lie within."""
        if (key := (low, high, cell.decimals)) not in self.ranges:
            field = cell.field
            low, high = round_down(field, low, cell.decimals), round_up(field, high, cell.decimals)
            up_to = self.ordered.searchsorted(field.stored(high), "right")
            self.ranges[key] = low, high, int(up_to - self.ordered.searchsorted(field.stored(low)))
        return self.ranges[key]


def _around(ordered: np.ndarray, value: float) -> tuple[int, int, int]:
    """How many are below, equal and above."""
    if not len(ordered):
        return 0, 0, 0
    start, end = int(ordered.searchsorted(value)), int(ordered.searchsorted(value, "right"))
    return start, end - start, len(ordered) - end


def _between(ordered: np.ndarray, low: float, high: float) -> int:
    return int(ordered.searchsorted(high) - ordered.searchsorted(low, "right"))


def _weight(peers: int) -> float:
    return min(1, peers / ENOUGH_PEERS) ** 2 * math.log1p(peers)


class AmongPeers:
    """`is_peer` and `is_flagged` say which of the peers' two sets holds the row itself."""

    def __init__(
        self,
        cell: Cell,
        conditions: tuple[Condition, ...],
        peers: Peers,
        is_peer: bool,
        is_flagged: bool,
    ) -> None:
        self._cell, self._peers, self._is_peer, self._is_flagged = cell, peers, is_peer, is_flagged
        self._conditions = conditions

    @property
    def _data(self) -> Comparison:
        cell, total = self._cell, self._peers.total
        return Comparison(cell, self._conditions, total, "no peers", self._is_peer, clarity=-1)

    def as_level(self) -> Comparison:
        peers, value = self._peers, self._cell.value
        others = peers.total - self._is_peer
        if not others:
            return self._data
        same, flagged = peers.missing, peers.flagged_missing
        if not math.isnan(value):
            same, flagged = _around(peers.ordered, value)[1], _around(peers.flagged, value)[1]
        same, flagged = same - self._is_peer, flagged - self._is_flagged
        center, usual = peers.commonest if self._cell.field.is_category else (peers.median, 0)
        rarity = (1 - same / others) ** ENOUGH_PEERS / (1 + same / ENOUGH_PEERS)
        return self._data._replace(
            form="share",
            center=center,
            usual=usual,
            clarity=_weight(others) * 2 * _CLEAR * rarity,
            as_far=same,
            flagged=flagged,
            copies=same + flagged,
        )

    def as_filled(self) -> Comparison:
        """The row has a value where its peers mostly have none."""
        peers = self._peers
        return self._data._replace(
            form="filled",
            usual=peers.missing,
            as_far=len(peers.ordered) - self._is_peer,
            flagged=len(peers.flagged) - self._is_flagged,
        )

    def as_number(self, spread: float, may_be_gap: bool = False) -> Comparison:
        """`spread` is the whole column's."""
        peers, value = self._peers, self._cell.value
        total, others = len(peers.ordered), len(peers.ordered) - self._is_peer
        if not others:
            return self._data._replace(peers=total, has_gaps=peers.missing > 0)
        below, same, above = _around(peers.ordered, value)
        flagged, same, is_high = _around(peers.flagged, value), same - self._is_peer, below > above
        copies = flagged[1] - self._is_flagged
        facts = Comparison(
            self._cell,
            self._conditions,
            total,
            "rank",
            self._is_peer,
            has_gaps=peers.missing > 0,
            center=peers.median,
            is_high=is_high,
            as_far=same + min(below, above),
            flagged=copies + flagged[2 if is_high else 0],
            copies=same + copies,
        )
        rank = max(0, total // TAIL - self._is_peer)
        if not facts.as_far:
            facts = self._outside(facts, self._ends(0, below), self._ends(rank, below), spread)
        elif TAIL * facts.as_far <= others:
            clarity = _weight(others) * _CLEAR * (1 - TAIL * facts.as_far / (others + 1))
            facts = self._in_a_tail(facts._replace(clarity=clarity), self._ends(rank, below))
        elif may_be_gap and (gap := self._gap(facts, below, above)):
            return gap
        return self._among_trusted(facts)

    def _among_trusted(self, facts: Comparison) -> Comparison:
        """Where other suspects lie in the range that was found, the trusted peers give one."""
        trusted = self._peers.trusted
        if not len(trusted):
            return facts
        below, same, above = _around(trusted, facts.target.value)
        if same + min(below, above) > 1 + len(trusted) // _STRAY:
            facts = facts._replace(is_lone=False)
        if len(trusted) == len(self._peers.ordered):
            return facts
        whole = self._most(facts, 0)
        if whole and whole.low <= facts.low <= facts.high <= whole.high:
            return facts
        return whole or self._most(facts, len(trusted) // TAIL) or facts

    def _most(self, facts: Comparison, cut: int) -> Comparison | None:
        """The trusted peers' range less so many at each end, if it holds most and not the cell."""
        trusted, cell = self._peers.trusted, facts.target
        low, high, usual = self._peers.range(cell, trusted.item(cut), trusted.item(-1 - cut))
        if 2 * usual <= facts.peers + 1 or low <= rounded(cell.value, cell.decimals) <= high:
            return None
        center = trusted.item(len(trusted) // 2)
        return facts._replace(
            form="most", low=low, high=high, usual=usual, center=center, is_high=cell.value > center
        )

    def _outside(
        self, facts: Comparison, ends: tuple[float, float], bulk: tuple[float, float], spread: float
    ) -> Comparison:
        (least, most), cell = ends, facts.target
        beyond = min(max(least - cell.value, cell.value - most), LARGEST / 2)
        clarity = _CLEAR + beyond / (beyond + (most - least) / 2 + spread / TAIL)
        needed = min(-math.floor(math.log10(beyond) + 1 / _STRAY), cell.decimals + _MORE_DECIMALS)
        cell = Cell(cell.field, cell.value, max(cell.decimals, needed))
        facts = facts._replace(target=cell, clarity=_weight(facts.peers - self._is_peer) * clarity)
        # Among rows that nobody has cleaned, the ends of the range are other errors.
        is_stretched = most - least > _STRETCHED * (bulk[1] - bulk[0]) > 0
        if self._is_peer and is_stretched and facts.peers >= _ROWS_FOR_A_BULK:
            return self._in_a_tail(facts, bulk)
        low, high, _ = self._peers.range(cell, least, most)
        return facts._replace(form="outside", low=low, high=high)

    def _in_a_tail(self, facts: Comparison, bulk: tuple[float, float]) -> Comparison:
        """A range that holds the value, as both are printed, shows nothing. Its rank still does."""
        cell = facts.target
        low, high, _ = self._peers.range(cell, *bulk)
        if low <= rounded(cell.value, cell.decimals) <= high:
            return facts
        return facts._replace(form="tail", low=low, high=high)

    def _gap(self, facts: Comparison, below: int, above: int) -> Comparison | None:
        ordered, cell = self._peers.ordered, facts.target
        if not below or not above:
            return None
        # A stray normal row or two should not hide a hole.
        unparsed = min(len(ordered) // _STRAY, 2)
        low, high = ordered[[max(0, below - 1 - unparsed), -max(1, above - unparsed)]].tolist()
        depth = min(cell.value - low, high - cell.value) / (float(ordered[-1]) - float(ordered[0]))
        low = round_up(cell.field, low, cell.decimals)
        high = round_down(cell.field, high, cell.decimals)
        ends = cell.field.stored(low), cell.field.stored(high)
        count = _between(ordered, *ends) - self._is_peer
        if not low < cell.value < high or count > 2:
            return None
        return facts._replace(
            form="gap",
            low=low,
            high=high,
            as_far=count,
            flagged=_between(self._peers.flagged, *ends) - self._is_flagged,
            clarity=_weight(len(ordered)) * 2 * _CLEAR * depth,
        )

    def _ends(self, cut: int, own: int) -> tuple[float, float]:
        """Of the other peers, less so many at each end. `own` is the row's own rank."""
        ordered = self._peers.ordered
        low, high = cut, len(ordered) - 1 - cut
        if self._is_peer:
            low, high = low + 1 if low >= own else low, high - 1 if high <= own else high
        return ordered.item(low), ordered.item(high)
