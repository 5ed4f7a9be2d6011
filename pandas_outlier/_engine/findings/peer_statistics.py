"""Summarize how a cell differs from its peers' values, by order statistics.

Bounds are rounded first and rows are counted afterwards, so the printed numbers are the true ones.
A comparison's clarity is a heuristic, and no evidence. It only chooses between several ways to
compare one row: a value outside all others is clearest, then one in a gap or of a rare level, then
one in a tail.
"""

import math
from functools import cached_property

import numpy as np

from pandas_outlier._common.statistics import LARGEST, median, present
from pandas_outlier._engine.findings.comparison import Cell, Comparison, Condition
from pandas_outlier._table.digits import round_down, round_up, rounded

# The range of fewer peers persuades nobody.
ENOUGH_PEERS = 8
# A tail holds at most one peer in this many, so that 90% lie between the two tails.
TAIL = 20
# One peer in this many may be an error itself, and so does not make a value usual.
_ERRORS_ONE_IN = 200
# This is the clarity of a value just outside its peers. A gap or a level may have twice as much.
_BASE_CLARITY = 0.3
# A value is shown with up to so many more decimals than its column, to be seen outside a range.
_MORE_DECIMALS = 3
# This is added to the log of a distance, so that a computed 0.0999 still needs one decimal.
_LOG_SLACK = 0.005


class Peers:
    """Hold one column's sorted values in the reference, flagged and trusted rows of a selection."""

    def __init__(self, reference: np.ndarray, flagged: np.ndarray, trusted: np.ndarray) -> None:
        self.total = len(reference)
        self.trusted = np.sort(present(trusted))
        self.ordered = np.sort(present(reference))
        self.flagged = np.sort(present(flagged))
        self.missing = self.total - len(self.ordered)
        self.flagged_missing = len(flagged) - len(self.flagged)
        self.ranges: dict[tuple[float, float, int], tuple[float, float, int]] = {}

    @cached_property
    def commonest(self) -> tuple[float, int]:
        """Return the most frequent value and its number of rows."""
        levels, rows = np.unique(self.ordered, return_counts=True)
        return (float(levels[rows.argmax()]), int(rows.max())) if len(rows) else (math.nan, 0)

    @cached_property
    def median(self) -> float:
        return median(self.ordered) if len(self.ordered) else math.nan

    def range(self, cell: Cell, low: float, high: float) -> tuple[float, float, int]:
        """Return the ends rounded outward to the cell's decimals, and the count of peers within."""
        if (key := (low, high, cell.decimals)) not in self.ranges:
            field = cell.field
            low = round_down(field, low, cell.decimals)
            high = round_up(field, high, cell.decimals)
            up_to = self.ordered.searchsorted(field.stored(high), "right")
            self.ranges[key] = low, high, int(up_to - self.ordered.searchsorted(field.stored(low)))
        return self.ranges[key]


def _around(ordered: np.ndarray, value: float) -> tuple[int, int, int]:
    """Return how many of the sorted values are below, equal to and above this one."""
    start = int(ordered.searchsorted(value))
    end = int(ordered.searchsorted(value, "right"))
    return start, end - start, len(ordered) - end


def _between(ordered: np.ndarray, low: float, high: float) -> int:
    """Return how many of the sorted values lie strictly between the two ends."""
    return int(ordered.searchsorted(high) - ordered.searchsorted(low, "right"))


def _weight(peers: int) -> float:
    """Return a factor for clarity that grows with the log of the peers, and penalizes few."""
    return min(1, peers / ENOUGH_PEERS) ** 2 * math.log1p(peers)


class AmongPeers:
    """Build comparisons of one cell with one set of peers.

    `is_peer` says that the row is among the reference peers, and `is_flagged` that it is among the
    flagged ones. Either way it is left out of the counts of other rows.
    """

    def __init__(
        self,
        cell: Cell,
        conditions: tuple[Condition, ...],
        peers: Peers,
        is_peer: bool,
        is_flagged: bool,
    ) -> None:
        """Pair the cell with the peers that the `conditions` selected."""
        self._cell, self._peers, self._is_peer, self._is_flagged = cell, peers, is_peer, is_flagged
        self._conditions = conditions

    @property
    def _without_peers(self) -> Comparison:
        """Return a comparison that claims nothing, on which the other forms build."""
        cell, total = self._cell, self._peers.total
        return Comparison(cell, self._conditions, total, "no peers", self._is_peer, clarity=-1)

    def as_level(self) -> Comparison:
        """Return how many peers have the cell's value, or are missing as it is.

        Clarity falls quickly with both the share and the number of those peers.
        """
        peers, value = self._peers, self._cell.value
        others = peers.total - self._is_peer
        if not others:
            return self._without_peers
        same, flagged = peers.missing, peers.flagged_missing
        if not math.isnan(value):
            same = _around(peers.ordered, value)[1]
            flagged = _around(peers.flagged, value)[1]
        same = same - self._is_peer
        flagged = flagged - self._is_flagged
        center, usual = peers.commonest if self._cell.field.is_category else (peers.median, 0)
        rarity = (1 - same / others) ** ENOUGH_PEERS / (1 + same / ENOUGH_PEERS)
        return self._without_peers._replace(
            form="share",
            center=center,
            usual=usual,
            clarity=_weight(others) * 2 * _BASE_CLARITY * rarity,
            as_far=same,
            flagged=flagged,
            copies=same + flagged,
        )

    def as_filled(self) -> Comparison:
        """Return how many peers lack a value, for a row that has one."""
        peers = self._peers
        return self._without_peers._replace(
            form="filled",
            usual=peers.missing,
            as_far=len(peers.ordered) - self._is_peer,
            flagged=len(peers.flagged) - self._is_flagged,
        )

    def as_number(self, spread: float, may_be_gap: bool = False) -> Comparison:
        """Return the strongest true statement about where the number lies among its peers.

        In order, that is: outside their range, in a 5% tail, in an empty interval (only with
        `may_be_gap`), or merely at some rank. `spread` is the robust spread of the whole column.
        """
        peers, value = self._peers, self._cell.value
        total = len(peers.ordered)
        others = len(peers.ordered) - self._is_peer
        if not others:
            return self._without_peers._replace(peers=total, has_missing=peers.missing > 0)
        below, same, above = _around(peers.ordered, value)
        flagged = _around(peers.flagged, value)
        same = same - self._is_peer
        is_high = below > above
        copies = flagged[1] - self._is_flagged
        comparison = Comparison(
            self._cell,
            self._conditions,
            total,
            "rank",
            self._is_peer,
            has_missing=peers.missing > 0,
            center=peers.median,
            is_high=is_high,
            as_far=same + min(below, above),
            flagged=copies + flagged[2 if is_high else 0],
            copies=same + copies,
        )
        if not comparison.as_far:
            comparison = self._outside(comparison, self._ends(0, below), spread)
        elif TAIL * comparison.as_far <= others:
            depth = 1 - TAIL * comparison.as_far / (others + 1)
            comparison = comparison._replace(clarity=_weight(others) * _BASE_CLARITY * depth)
            bulk = self._ends(max(0, total // TAIL - self._is_peer), below)
            comparison = self._in_a_tail(comparison, bulk)
        elif may_be_gap and (gap := self._gap(comparison, below, above)):
            return gap
        return self._among_trusted(comparison)

    def _among_trusted(self, comparison: Comparison) -> Comparison:
        """Return the comparison, restated among trusted peers if suspect cells widen its range.

        Other wrong values would make the quoted range useless, so the trusted peers' range takes
        its place: in full if the cell is outside it, or else its central 90%. `is_beyond_trusted`
        is cleared if more than one trusted peer, plus one in 200, is as far out as the cell.
        """
        trusted = self._peers.trusted
        if not len(trusted):
            return comparison
        below, same, above = _around(trusted, comparison.target.value)
        if same + min(below, above) > 1 + len(trusted) // _ERRORS_ONE_IN:
            comparison = comparison._replace(is_beyond_trusted=False)
        if len(trusted) == len(self._peers.ordered):
            return comparison
        whole = self._most(comparison, 0)
        if whole and whole.low <= comparison.low <= comparison.high <= whole.high:
            return comparison
        return whole or self._most(comparison, len(trusted) // TAIL) or comparison

    def _most(self, comparison: Comparison, cut: int) -> Comparison | None:
        """Return the comparison with the trusted peers' range, trimmed by `cut` at each end.

        Return None unless that range holds most peers and excludes the cell.
        """
        trusted, cell = self._peers.trusted, comparison.target
        low, high, usual = self._peers.range(cell, trusted.item(cut), trusted.item(-1 - cut))
        if 2 * usual <= comparison.peers + 1 or low <= rounded(cell.value, cell.decimals) <= high:
            return None
        center = trusted.item(len(trusted) // 2)
        return comparison._replace(
            form="most", low=low, high=high, usual=usual, center=center, is_high=cell.value > center
        )

    def _outside(
        self, comparison: Comparison, ends: tuple[float, float], spread: float
    ) -> Comparison:
        """Return the comparison for a value beyond the `ends` of all its peers.

        Clarity grows with the distance relative to the range. The cell gets the decimals that it
        needs to be seen outside.
        """
        (least, most), cell = ends, comparison.target
        beyond = min(max(least - cell.value, cell.value - most), LARGEST / 2)
        clarity = _BASE_CLARITY + beyond / (beyond + (most - least) / 2 + spread / TAIL)
        needed = min(-math.floor(math.log10(beyond) + _LOG_SLACK), cell.decimals + _MORE_DECIMALS)
        cell = Cell(cell.field, cell.value, max(cell.decimals, needed))
        comparison = comparison._replace(
            target=cell, clarity=_weight(comparison.peers - self._is_peer) * clarity
        )
        low, high, _ = self._peers.range(cell, least, most)
        return comparison._replace(form="outside", low=low, high=high)

    def _in_a_tail(self, comparison: Comparison, bulk: tuple[float, float]) -> Comparison:
        """Return the comparison with the central 90%, unless the rounded value is inside that."""
        cell = comparison.target
        low, high, _ = self._peers.range(cell, *bulk)
        if low <= rounded(cell.value, cell.decimals) <= high:
            return comparison
        return comparison._replace(form="tail", low=low, high=high)

    def _gap(self, comparison: Comparison, below: int, above: int) -> Comparison | None:
        """Return the comparison for a value in a nearly empty interval inside the range, or None.

        `below` and `above` count the peers on each side. At most two may lie in the interval.
        Clarity is proportional to the distance from its nearer end, as a share of the range.
        """
        ordered, cell = self._peers.ordered, comparison.target
        if not below or not above:
            return None
        # One or two peers may be errors themselves, and should not hide an empty interval.
        n_ignored = min(len(ordered) // _ERRORS_ONE_IN, 2)
        low, high = ordered[[max(0, below - 1 - n_ignored), -max(1, above - n_ignored)]].tolist()
        depth = min(cell.value - low, high - cell.value) / (float(ordered[-1]) - float(ordered[0]))
        low = round_up(cell.field, low, cell.decimals)
        high = round_down(cell.field, high, cell.decimals)
        ends = cell.field.stored(low), cell.field.stored(high)
        count = _between(ordered, *ends) - self._is_peer
        if not low < cell.value < high or count > 2:
            return None
        return comparison._replace(
            form="gap",
            low=low,
            high=high,
            as_far=count,
            flagged=_between(self._peers.flagged, *ends) - self._is_flagged,
            clarity=_weight(len(ordered)) * 2 * _BASE_CLARITY * depth,
        )

    def _ends(self, cut: int, own: int) -> tuple[float, float]:
        """Return the other peers' range, trimmed by `cut` at each end.

        `own` is the row's rank among the peers. If the row is a peer, an end steps over it.
        """
        ordered = self._peers.ordered
        low = cut
        high = len(ordered) - 1 - cut
        if self._is_peer:
            low = low + 1 if low >= own else low
            high = high - 1 if high <= own else high
        return ordered.item(low), ordered.item(high)
