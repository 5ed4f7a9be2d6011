"""Roll like reasons up into patterns."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pandas_outlier._reasons.facts.comparison import Cell, Comparison
from pandas_outlier._reasons.facts.reason import Reason

# The suspect cell is odd by itself, beside other cells, or over time. Or nothing clearly is.
Against = Literal["table", "row", "time", "nothing"]
Way = Literal["high", "low", "missing", "filled", "other"]

# A value that so many of the suspects hold is a pattern of its own, such as "z is 0".
_SHARED_VALUE = 3


@dataclass(frozen=True, eq=False)
class Pattern:
    against: Against
    way: Way
    reasons: list[Reason]  # One for each row, the strongest first.

    @property
    def target(self) -> int:
        return self.reasons[0].columns[0]

    @property
    def shared_cell(self) -> Cell | None:
        """If all the rows hold the same value. Of a single number, its direction tells more."""
        cells = [reason.facts.target for reason in self.reasons]
        if len(cells) == 1 and self.way != "other" and cells[0].value != 0:
            return None
        return cells[0] if all(cell.value == cells[0].value for cell in cells) else None

    @property
    def partners(self) -> list[tuple[int, int]]:
        """What the suspect is set against, the commonest column first, and in how many rows."""
        if self.against != "row":
            return []
        return Counter(j for reason in self.reasons for j in reason.columns[1:]).most_common()


class _Key(NamedTuple):
    against: Against
    way: Way
    target: int = -1
    value: float | None = None


def roll_up(reasons: Sequence[Reason]) -> list[Pattern]:
    """Each reason goes into one pattern. The largest comes first, and of those the strongest."""
    reasons = sorted(reasons, key=lambda reason: -reason.evidence)
    keys = [_key(reason) for reason in reasons]
    rows = Counter(keys)
    groups: dict[_Key, list[Reason]] = {}
    for key, reason in zip(keys, reasons, strict=True):
        is_shared = rows[key] >= _SHARED_VALUE
        groups.setdefault(key if is_shared else key._replace(value=None), []).append(reason)
    patterns = [Pattern(key.against, key.way, own) for key, own in groups.items()]
    return sorted(patterns, key=lambda pattern: -len(pattern.reasons))


def _key(reason: Reason) -> _Key:
    if not reason.is_clear:
        return _Key("nothing", "other")
    cell, target, way = reason.facts.target, reason.columns[0], _way(reason)
    if reason.kind == "time":
        return _Key("time", way, target)
    if len(reason.columns) > 1 and reason.kind != "many":
        return _Key("row", way, target)
    # Equal values in the midst of a tail are chance, and no pattern.
    is_repeated = isinstance(reason.facts, Comparison) and reason.facts.is_mostly_copies
    return _Key("table", way, target, cell.value if is_repeated and not cell.is_missing else None)


def _way(reason: Reason) -> Way:
    facts = reason.facts
    if facts.target.is_missing:
        return "missing"
    if not isinstance(facts, Comparison):
        if math.isnan(facts.center):
            return "other"
        return "high" if facts.target.value > facts.center else "low"
    if facts.form in ("outside", "tail", "most", "rank"):
        return "high" if facts.is_high else "low"
    return "filled" if facts.form == "filled" else "other"
