"""Gather findings into issues: what one explanation, or one decision, covers."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.finding import Finding, Topic
from pandas_outlier._reasons.policy.priority import priority
from pandas_outlier._table.column import context_codes

# A wide topic is told by its narrow ones, if it has no more than these.
_MOST_NARROW = 3
# A level is one thing, such as a storm or a booking, if it has at most this share of the rows, and
# chance would gather so many of the odd ones in any level this seldom.
_ONE_THING, _BY_CHANCE = 0.05, 0.01
# Odd rows that are no more than so many rows apart in time belong to one event.
_NEAR_ROWS = 3


@dataclass(frozen=True, eq=False)
class Issue:
    topic: Topic
    findings: list[Finding]  # The strongest first.
    priority: float
    also: list["Issue"] = field(default_factory=list)  # What else its events show.

    @property
    def all_findings(self) -> list[Finding]:
        return [finding for issue in (self, *self.also) for finding in issue.findings]


def gather(findings: Sequence[Finding], describer: Describer) -> list[Issue]:
    """Of clear findings, the gravest first. An issue whose events are another's joins that one."""
    issues = [
        Issue(own[0].topics[slot], own, priority(own, describer))
        for (*_, slot), own in _by_topic(findings).items()
    ]
    issues.sort(key=lambda issue: -issue.priority)
    events = _events(sorted({each.row for each in findings if not each.slip}), describer.case)
    leaders: list[tuple[Issue, set[int]]] = []
    for issue in issues:
        own = {events[each.row] for each in issue.findings if each.row in events}
        joined = (
            leader
            for leader, its in leaders
            if _may_join(issue, leader) and 2 * len(own & its) > len(own)
        )
        if (leader := next(joined, None)) is None:
            leaders.append((issue, own))
        else:
            leader.also.append(issue)
    return [issue for issue, _ in leaders]


def _may_join(issue: Issue, leader: Issue) -> bool:
    """What has a fix, or cannot be right, is a decision of its own."""
    is_open = not any(each.fix or each.slip or each.is_impossible for each in issue.findings[:1])
    return is_open and issue.findings[0].cause == leader.findings[0].cause


def _by_topic(findings: Sequence[Finding]) -> dict[tuple[int, str, int], list[Finding]]:
    """By the topic's column, its key, and its slot among the finding's."""
    narrow = {(each.topics[0][:2], each.topics[-1][:2]) for each in findings if not each.slip}
    counts, groups = Counter(wide for wide, _ in narrow), defaultdict(list)
    for finding in sorted(findings, key=lambda each: -each.evidence):
        is_narrow = finding.slip or counts[finding.topics[0][:2]] <= _MOST_NARROW
        slot = len(finding.topics) - 1 if is_narrow else 0
        groups[*finding.topics[slot][:2], slot].append(finding)
    return groups


def _events(rows: list[int], case: Case) -> dict[int, int]:
    """Numbers the rows alike that follow each other in time, or that are about one thing."""
    odd = np.array(rows, dtype=int)
    events = _spells(odd, case)
    for column in case.rows.columns if len(odd) > 2 else ():
        if not column.is_category:
            continue
        shares = np.bincount(column.values) / len(case.rows)
        counts, expected = np.bincount(column.values[odd], minlength=len(shares)), shares * len(odd)
        with np.errstate(all="ignore"):  # By Chernoff's bound.
            surprise = counts * np.log(counts / expected) - counts + expected
        is_event = (surprise > math.log(len(shares) / _BY_CHANCE)) & (counts > 1 + expected)
        for level in np.flatnonzero(is_event & (shares <= _ONE_THING)).tolist():
            own = events[column.values[odd] == level]
            events[np.isin(events, own)] = own[0]
    return dict(zip(rows, events.tolist(), strict=True))


def _spells(odd: np.ndarray, case: Case) -> np.ndarray:
    """A number for each of these rows, which near ones in time and context share."""
    time = case.rows.time or next((c for c in case.rows.features if c.kind == "date"), None)
    if time is None or not len(odd):
        return np.arange(len(odd))
    contexts = context_codes(case.rows.context)
    order = np.lexsort((time.values,) if contexts is None else (time.values, contexts))
    ranks = np.argsort(order)[odd]
    in_order = np.argsort(ranks)
    spells = np.cumsum(np.diff(ranks[in_order], prepend=0) > _NEAR_ROWS)
    return spells[np.argsort(in_order)]
