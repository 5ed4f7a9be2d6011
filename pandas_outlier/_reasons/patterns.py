"""Roll reasons up into patterns. A pattern is one issue: one explanation or one fix covers it."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.causes import Slip
from pandas_outlier._reasons.facts.comparison import Breach, Cell, Comparison, Likeness, Stretch
from pandas_outlier._reasons.facts.reason import Reason
from pandas_outlier._reasons.overall.finding import Overall
from pandas_outlier._statistics import median_and_mad, present

# The suspect cell is odd by itself, beside other cells, or over time; a slip or a law tells what is
# wrong; the time between two dates is odd; the whole batch is. Or nothing clearly is.
Against = Literal["table", "row", "time", "slip", "law", "date", "batch", "nothing"]
Way = Literal["high", "low", "missing", "filled", "stuck", "other"]

# A value that so many of the suspects hold is a pattern of its own, such as "z is 0".
_SHARED_VALUE = 3


class Issue(NamedTuple):
    against: Against
    way: Way = "other"
    target: int = -1
    partner: int = -1  # The earlier of two dates.
    slip: Slip | None = None
    law: str = ""
    shared: tuple[Cell, tuple[Likeness, ...]] | None = None  # A value, and where it is wrong.


@dataclass(frozen=True, eq=False)
class Pattern:
    issue: Issue
    reasons: list[Reason]  # The strongest first.
    sizes: np.ndarray  # How far off each is, as a log of its column's own spread.

    @property
    def own_reasons(self) -> list[Reason]:
        """Without those that blame the other column of the same relation."""
        return [r for r in self.reasons if r.columns[0] == self.issue.target] or self.reasons

    @property
    def partners(self) -> list[tuple[int, int]]:
        """What the suspect is set against, the commonest column first, and in how many rows."""
        return Counter(j for reason in self.own_reasons for j in reason.columns[1:]).most_common()

    @property
    def gravity(self) -> float:
        """Mostly how far off its worst cell is. Evidence and rows only settle near ties."""
        evidence = min(self.reasons[0].evidence, 30) / 60
        return float(self.sizes.max()) + evidence + math.log10(len(self.reasons)) / 6

    def typical(self, among: Callable[[Reason], bool]) -> Reason:
        slots = [slot for slot, reason in enumerate(self.reasons) if among(reason)]
        own = self.sizes[slots]
        return self.reasons[slots[int(np.abs(own - np.median(own)).argmin())]]


def roll_up(reasons: Sequence[Reason], case: Case, overall: Sequence[Overall]) -> list[Pattern]:
    """Each reason goes into one pattern."""
    reasons, columns = sorted(reasons, key=lambda reason: -reason.evidence), case.rows.columns
    pairs = Counter(
        reason.columns[:2] for reason in reasons if reason.is_clear and reason.cause is None
    )

    @cache
    def rise_together(j: int, k: int) -> bool:
        some = np.flatnonzero(case.reference)[:: 1 + len(case.rows) // 2_000]
        ranks = pd.DataFrame({own: columns[own].values[some] for own in (j, k)}).rank()
        return bool(np.nansum((ranks - ranks.mean()).prod(axis=1, skipna=False)) > 0)

    @cache
    def spread(j: int) -> float:
        return median_and_mad(present(columns[j].values[case.reference] * 1.0))[1]

    def one_way_round(issue: Issue, reason: Reason) -> Issue:
        """A relation is one issue, whichever of its two columns is blamed."""
        pair = reason.columns[:2]
        if (
            issue.against != "row"
            or issue.way not in ("high", "low")
            or columns[pair[1]].is_category
        ):
            return issue
        if columns[pair[0]].kind == columns[pair[1]].kind == "date":
            return _time_between(issue, reason, case)
        if (pairs[pair[::-1]], pair[::-1]) <= (pairs[pair], pair):
            return issue
        return issue._replace(
            target=pair[1], way="high" if (issue.way == "high") != rise_together(*pair) else "low"
        )

    issues = [one_way_round(_issue(reason, overall), reason) for reason in reasons]
    rows, groups = Counter(issues), dict[Issue, list[Reason]]()
    for issue, reason in zip(issues, reasons, strict=True):
        groups.setdefault(
            issue if rows[issue] >= _SHARED_VALUE else issue._replace(shared=None), []
        ).append(reason)
    return [
        Pattern(issue, own, np.array([_size(r, spread) for r in own]))
        for issue, own in groups.items()
    ]


def _size(reason: Reason, spread: Callable[[int], float]) -> float:
    """A wrong level or a gap counts as a number that is off by two spreads."""
    cell, center = reason.facts.target, reason.facts.center
    if cell.is_level or math.isnan(center) or not spread(reason.columns[0]) > 0:
        return 0.5
    return math.log10(
        1 + min(abs(cell.value / 2 - center / 2) / spread(reason.columns[0]), 1e9) * 2
    )


def _time_between(issue: Issue, reason: Reason, case: Case) -> Issue:
    own, other = (case.rows.columns[j] for j in reason.columns[:2])
    if own.missing[reason.row] or other.missing[reason.row]:
        return issue
    is_later = (
        reason.facts.center + own.field.offset > other.values[reason.row] + other.field.offset
    )
    later, earlier = reason.columns[:2][:: 1 if is_later else -1]
    return Issue("date", "high" if (issue.way == "high") == is_later else "low", later, earlier)


def _issue(reason: Reason, overall: Sequence[Overall]) -> Issue:
    if not reason.is_clear:
        return Issue("nothing")
    facts, cell, target = reason.facts, reason.facts.target, reason.columns[0]
    for finding in overall:
        is_about = not set(finding.columns).isdisjoint(reason.columns[:2])
        if is_about and (
            finding.covers == "values" or (finding.covers == "gaps" and reason.kind == "missing")
        ):
            return Issue(
                "batch", "missing" if finding.covers == "gaps" else "other", finding.columns[0]
            )
    if reason.diagnosis is not None:
        slip = reason.diagnosis.slip
        if slip.cause == "swap" and slip.partner < slip.target:
            slip = Slip("swap", slip.partner, partner=slip.target)
        return Issue("slip", target=slip.target, slip=slip)
    if isinstance(facts, Breach):
        shared = (cell, facts.context) if facts.peers is not None else None
        # A formula is one issue, whichever of its columns is blamed.
        about = tuple(sorted(reason.columns)) if shared is None else (target,)
        return Issue(
            "law",
            target=about[0],
            law=f"{facts.title}{about}" if shared is None else "fit",
            shared=shared,
        )
    if reason.kind == "time":
        return Issue("time", _way(reason), target)
    is_plain = isinstance(facts, Comparison) and not cell.is_missing
    if len(reason.columns) > 1 and reason.kind != "many":
        conditions = facts.conditions if isinstance(facts, Comparison) else ()
        exact = tuple(c for c in conditions if c.low is None and not c.cell.is_missing)
        return Issue("row", _way(reason), target, shared=(cell, exact) if is_plain else None)
    # Equal values in the midst of a tail are chance, and no pattern.
    is_repeated = is_plain and isinstance(facts, Comparison) and facts.is_mostly_copies
    return Issue("table", _way(reason), target, shared=(cell, ()) if is_repeated else None)


def _way(reason: Reason) -> Way:
    facts = reason.facts
    if facts.target.is_missing:
        return "missing"
    if not isinstance(facts, Comparison):
        if math.isnan(facts.center):
            return "stuck" if isinstance(facts, Stretch) else "other"
        return "high" if facts.target.value > facts.center else "low"
    if facts.form in ("outside", "tail", "most", "rank"):
        return "high" if facts.is_high else "low"
    return "filled" if facts.form == "filled" else "other"
