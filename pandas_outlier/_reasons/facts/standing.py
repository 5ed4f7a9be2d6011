"""Set a cell against its peers' values.

Bounds are rounded first and rows are counted afterwards, so the printed numbers are the true ones.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from pandas_outlier._reasons.facts.comparison import Cell, Comparison, Likeness
from pandas_outlier._statistics import LARGEST, present
from pandas_outlier._table.digits import round_down, round_up, rounded

ENOUGH_PEERS = 8
_FEW = 0.05  # A tail or a hole holds at most this share of the peers.
# The whole range misleads where a few other errors make it this many times as wide as the bulk's.
_STRETCHED, _ROWS_FOR_A_BULK = 4, 100


class Peers:
    """One column of the rows that meet some conditions: reference rows, and flagged ones."""

    def __init__(self, reference: np.ndarray, flagged: np.ndarray, trusted: np.ndarray) -> None:
        self.total, self.trusted = len(reference), np.sort(present(trusted))
        self.ordered, self.flagged = np.sort(present(reference)), np.sort(present(flagged))
        self.missing, self.flagged_missing = (
            self.total - len(self.ordered),
            len(flagged) - len(self.flagged),
        )

    @cached_property
    def commonest(self) -> tuple[float, int]:
        levels, rows = np.unique(self.ordered, return_counts=True)
        return (float(levels[rows.argmax()]), int(rows.max())) if len(rows) else (math.nan, 0)


def _around(ordered: np.ndarray, value: float) -> tuple[int, int, int]:
    """How many are below, equal and above."""
    start, end = int(ordered.searchsorted(value)), int(ordered.searchsorted(value, "right"))
    return start, end - start, len(ordered) - end


def _between(ordered: np.ndarray, low: float, high: float) -> int:
    return int(ordered.searchsorted(high) - ordered.searchsorted(low, "right"))


def _trust(peers: int) -> float:
    return min(1, peers / ENOUGH_PEERS) ** 2 * math.log1p(peers)


class Standing:
    """`is_peer` and `is_flagged` say which of the peers' two sets holds the row itself."""

    def __init__(
        self,
        cell: Cell,
        conditions: tuple[Likeness, ...],
        peers: Peers,
        is_peer: bool,
        is_flagged: bool,
    ) -> None:
        self._cell, self._peers, self._is_peer, self._is_flagged = cell, peers, is_peer, is_flagged
        self._facts = Comparison(cell, conditions, peers.total, "no peers", is_peer, clarity=-1)

    def as_level(self) -> Comparison:
        peers, value = self._peers, self._cell.value
        others = peers.total - self._is_peer
        if not others:
            return self._facts
        same, flagged = peers.missing, peers.flagged_missing
        if not math.isnan(value):
            same, flagged = _around(peers.ordered, value)[1], _around(peers.flagged, value)[1]
        same, flagged = same - self._is_peer, flagged - self._is_flagged
        center, usual = peers.commonest if self._cell.field.is_category else (self._median(), 0)
        clarity = _trust(others) * 0.5 * (1 - same / others) ** 8 / (1 + same / 5)
        facts = replace(self._facts, form="share", center=center, usual=usual, clarity=clarity)
        return replace(facts, count=same, flagged=flagged, copies=same + flagged)

    def beside_a_mode(self, spread: float, mode: float) -> Comparison:
        """A value between the mode and the other amounts is odd among those."""
        facts = self.as_number(spread, may_be_gap=False)
        amounts = self._peers.trusted[self._peers.trusted != mode]
        if facts.form == "rank" and len(amounts) >= ENOUGH_PEERS:
            for cut in (len(amounts) // 20, len(amounts) // 8):
                if (
                    most := self._most(facts, amounts[cut], amounts[-1 - cut], amounts)
                ) is not None:
                    return most
        return facts

    def as_filled(self) -> Comparison:
        """The row has a value where its peers mostly have none."""
        peers = self._peers
        count, flagged = len(peers.ordered) - self._is_peer, len(peers.flagged) - self._is_flagged
        return replace(
            self._facts, form="filled", usual=peers.missing, count=count, flagged=flagged
        )

    def as_number(self, spread: float, may_be_gap: bool) -> Comparison:
        """`spread` is the whole column's."""
        peers, value = self._peers, self._cell.value
        total, others = len(peers.ordered), len(peers.ordered) - self._is_peer
        facts = replace(self._facts, peers=total, has_gaps=peers.missing > 0)
        if not others:
            return facts
        below, same, above = _around(peers.ordered, value)
        flagged, same, is_high = _around(peers.flagged, value), same - self._is_peer, below > above
        copies = flagged[1] - self._is_flagged
        facts = replace(
            facts,
            center=self._median(),
            is_high=is_high,
            count=same + min(below, above),
            flagged=copies + flagged[2 if is_high else 0],
            copies=same + copies,
        )
        rank = max(0, total // 20 - self._is_peer)
        bulk = self._at(rank, below), self._at(others - 1 - rank, below)
        if not facts.count:
            ends = self._at(0, below), self._at(others - 1, below)
            return self._among_trusted(self._outside(facts, ends, bulk, spread))
        if facts.count <= _FEW * others:
            clarity = _trust(others) * 0.3 * (1 - 20 * facts.count / (others + 1))
            facts = self._ranged(replace(facts, form="tail", clarity=clarity), *bulk)
        else:
            gap = self._gap(facts, below, above) if may_be_gap else None
            facts = gap or replace(facts, form="rank", clarity=0)
        return self._among_trusted(facts)

    def _among_trusted(self, facts: Comparison) -> Comparison:
        """Where other suspects lie in the range that was found, the trusted peers give one."""
        trusted, value = self._peers.trusted, facts.target.value
        if facts.form == "gap" or not len(trusted):
            return facts
        below, same, above = _around(trusted, value)
        facts = replace(facts, is_lone=same + min(below, above) <= 1 + len(trusted) // 200)
        whole = self._most(facts, trusted[0], trusted[-1], trusted)
        if len(trusted) == len(self._peers.ordered) or (
            whole and whole.low <= facts.low <= facts.high <= whole.high
        ):
            return facts
        cut = len(trusted) // 20
        return whole or self._most(facts, trusted[cut], trusted[-1 - cut], trusted) or facts

    def _most(
        self, facts: Comparison, low: float, high: float, among: np.ndarray
    ) -> Comparison | None:
        """How many of the peers are in this range, unless the value is too."""
        ranged, ordered = self._ranged(replace(facts, form="most"), low, high), self._peers.ordered
        if ranged.form != "most":
            return None
        low, high = map(facts.target.field.stored, (ranged.low, ranged.high))
        usual, center = (
            len(ordered) - _around(ordered, low)[0] - _around(ordered, high)[2],
            float(among[len(among) // 2]),
        )
        return replace(ranged, usual=usual, center=center, is_high=facts.target.value > center)

    def _outside(
        self, facts: Comparison, ends: tuple[float, float], bulk: tuple[float, float], spread: float
    ) -> Comparison:
        (least, most), cell = ends, facts.target
        beyond = min(max(least - cell.value, cell.value - most), LARGEST / 4)
        clarity = 0.3 + beyond / (beyond + 0.5 * (most - least) + 0.05 * spread)
        # Enough decimals to show that the value is beyond the range.
        needed = min(-math.floor(math.log10(beyond * 1.001)), cell.decimals + 3)
        cell = replace(cell, decimals=max(cell.decimals, needed))
        facts = replace(facts, target=cell, clarity=_trust(facts.peers - self._is_peer) * clarity)
        # Among rows that nobody has cleaned, the ends of the range are other errors.
        is_stretched = most - least > _STRETCHED * (bulk[1] - bulk[0]) > 0
        if self._is_peer and is_stretched and facts.peers >= _ROWS_FOR_A_BULK:
            return self._ranged(replace(facts, form="tail"), *bulk)
        return self._ranged(replace(facts, form="outside"), least, most)

    def _gap(self, facts: Comparison, below: int, above: int) -> Comparison | None:
        ordered, cell = self._peers.ordered, facts.target
        if not below or not above:
            return None
        # A stray normal row or two should not hide a hole.
        strays = min(len(ordered) // 200, 2)
        low, high = (
            float(ordered[max(0, below - 1 - strays)]),
            float(ordered[-max(1, above - strays)]),
        )
        width = float(ordered[-1]) - float(ordered[0])
        clarity = _trust(len(ordered)) * 0.6 * min(cell.value - low, high - cell.value) / width
        low, high = (
            round_up(cell.field, low, cell.decimals),
            round_down(cell.field, high, cell.decimals),
        )
        if not low < cell.value < high:
            return None
        ends = cell.field.stored(low), cell.field.stored(high)
        count = _between(ordered, *ends) - self._is_peer
        if count > 2:
            return None
        flagged = _between(self._peers.flagged, *ends) - self._is_flagged
        return replace(
            facts, form="gap", low=low, high=high, count=count, flagged=flagged, clarity=clarity
        )

    def _at(self, rank: int, own: int) -> float:
        """Among the other peers. `own` is the row's own rank."""
        return float(self._peers.ordered[rank + (self._is_peer and rank >= own)])

    def _median(self) -> float:
        ordered = self._peers.ordered
        if not len(ordered):
            return math.nan
        low, high = float(ordered[(len(ordered) - 1) // 2]), float(ordered[len(ordered) // 2])
        return low if low == high else low / 2 + high / 2

    @staticmethod
    def _ranged(facts: Comparison, low: float, high: float) -> Comparison:
        """A range that holds the value, as both are printed, shows nothing. Its rank still does."""
        cell = facts.target
        low, high = (
            round_down(cell.field, low, cell.decimals),
            round_up(cell.field, high, cell.decimals),
        )
        if facts.form != "outside" and low <= rounded(cell.value, cell.decimals) <= high:
            return replace(facts, form="rank")
        return replace(facts, low=low, high=high)
