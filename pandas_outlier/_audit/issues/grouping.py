"""Group findings into issues, so that each cause is reported once.

Findings with the same topic, such as "kg is high", form an issue. An issue is then listed under
another if both are symptoms of the same events, or if both are about the same rows or numbers.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from pandas_outlier._audit.issues.priority import (
    is_contradiction,
    is_far_out,
    magnitude,
    may_be_chance,
)
from pandas_outlier._engine.case import Case
from pandas_outlier._engine.error_types import Cause
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding, Topic
from pandas_outlier._engine.reasoning import RowFindings
from pandas_outlier._table.column import context_codes

# The key of the issue that collects the weak ones. Users store it, so it must never change.
WEAK_KEY = "weak evidence"

# A wide topic ("town does not fit postcode") is split into its narrow ones ("town is Leeds for
# postcode 1234") if it has at most this many.
_MOST_NARROW = 3
# A category can stand for one event, such as a storm, if it has at most this share of the rows.
_LARGEST_EVENT = 0.05
# It does if chance would put so many unusual rows into any one category at most this often.
_BY_CHANCE = 0.01
# Unusual rows that are at most this many rows apart in time belong to one event.
_NEAR_ROWS = 3


@dataclass(frozen=True, eq=False)
class Issue:
    """The findings of one topic, and the issues that are listed under it."""

    topic: Topic
    findings: list[Finding]  # The strongest first.
    magnitude: float
    also: list["Issue"] = field(default_factory=list)

    @property
    def cause(self) -> Cause | None:
        return self.findings[0].cause

    def members(self) -> Iterator["Issue"]:
        """Yield this issue and all that are listed under it, at any depth."""
        yield self
        for issue in self.also:
            yield from issue.members()

    @property
    def all_findings(self) -> list[Finding]:
        return [finding for issue in self.members() for finding in issue.findings]


def clear_findings(row_findings: RowFindings) -> list[Finding]:
    """Return the findings whose evidence is strong enough to be part of an issue."""
    return [each for own in row_findings.by_row for each in own if each.is_clear]


def separate_issues(findings: Sequence[Finding], describer: Describer) -> list[Issue]:
    """Return an issue for each topic of some clear findings, the largest departure first."""
    issues = [
        Issue(own[0].topics[slot], own, magnitude(own, describer))
        for (*_, slot), own in _by_topic(findings).items()
    ]
    return sorted(issues, key=lambda issue: -issue.magnitude)


def gather(findings: Sequence[Finding], describer: Describer) -> list[Issue]:
    """Return the issues of some clear findings in order of priority, with each cause once.

    Accepting an issue also accepts those that are listed under it. So the issues of the first
    grouping, by events, must stay as they are, or stored lines would stop accepting their symptoms.
    """
    issues = _joined_by_events(separate_issues(findings, describer), describer.case)
    return sorted(_joined(_joined_by_rows(issues), _has_the_same_numbers), key=_priority)


def weak_issues(issues: Iterable[Issue], row_findings: RowFindings) -> list[Issue]:
    """Return the issues that chance could give, among as many rows as were searched for errors."""
    if not all(part.checklist.seeks_errors for part in row_findings.parts):
        return []
    rows = int(row_findings.case.is_new.sum()) or len(row_findings.case.rows)
    return [own for own in issues if all(may_be_chance(each, rows) for each in own.all_findings)]


def with_symptoms(
    accepted: set[Finding], row_findings: RowFindings, accepts_weak: bool
) -> set[Finding]:
    """Return the accepted findings, and those that are listed under a wholly accepted issue.

    With `accepts_weak`, the findings of all weak issues are accepted too.
    """
    if not accepted and not accepts_weak:
        return accepted
    issues = gather(clear_findings(row_findings), row_findings.describer)
    members = (member for issue in issues for member in issue.members())
    settled = [member for member in members if accepted.issuperset(member.findings)]
    settled += weak_issues(issues, row_findings) if accepts_weak else []
    return accepted.union(*(issue.all_findings for issue in settled))


def _priority(issue: Issue) -> tuple[bool, float]:
    """Return a sort key that puts contradictions first, and then the largest departures."""
    members = list(issue.members())
    contradicts = any(is_contradiction(member.findings) for member in members)
    return not contradicts, -max(member.magnitude for member in members)


def _by_topic(findings: Sequence[Finding]) -> dict[tuple[int, str, int], list[Finding]]:
    """Group findings by their topic's column and key, and by its position among their topics."""
    narrow = {(each.topics[0][:2], each.topics[-1][:2]) for each in findings if not each.error_type}
    counts, groups = Counter(wide for wide, _ in narrow), defaultdict(list)
    for finding in sorted(findings, key=lambda each: -each.evidence):
        is_narrow = finding.error_type or counts[finding.topics[0][:2]] <= _MOST_NARROW
        slot = len(finding.topics) - 1 if is_narrow else 0
        groups[*finding.topics[slot][:2], slot].append(finding)
    return groups


def _joined(issues: Iterable[Issue], belongs: Callable[[Issue, Issue], bool]) -> list[Issue]:
    """List each issue under the first earlier one that it `belongs` to, and return the others."""
    leaders = list[Issue]()
    for issue in issues:
        leader = next((leader for leader in leaders if belongs(issue, leader)), None)
        (leaders if leader is None else leader.also).append(issue)
    return leaders


def _joined_by_events(issues: Sequence[Issue], case: Case) -> list[Issue]:
    """Join the symptoms of the same events, such as the high wind and the width of a storm.

    An issue that has a fix or cannot be right is left alone, since it needs its own decision.
    """
    rows = {each.row for issue in issues for each in issue.findings if not each.error_type}
    event_of = _events(sorted(rows), case)
    events = {own: {event_of[f.row] for f in own.findings if f.row in rows} for own in issues}

    def belongs(issue: Issue, leader: Issue) -> bool:
        first = issue.findings[0]
        if first.fix or first.error_type or first.is_impossible or issue.cause != leader.cause:
            return False
        return 2 * len(events[issue] & events[leader]) > len(events[issue])

    return _joined(issues, belongs)


def _joined_by_rows(issues: Sequence[Issue]) -> list[Issue]:
    """Join issues about mostly the same rows, such as a row that is wrong in three columns.

    Issues with a known cause lead. Different known causes stay apart. An issue without a cause is
    taken for a symptom, except that a spelling explains nothing else, and only an entry error
    explains a number that is far out.
    """
    rows_of = cache(lambda issue: {finding.row for finding in issue.all_findings})

    def belongs(issue: Issue, leader: Issue) -> bool:
        own, its = rows_of(issue), rows_of(leader)
        shared = len(own & its)
        if 2 * shared <= len(own) or 2 * shared < len(its):
            return False
        if issue.cause is not None or leader.cause is None:
            return issue.cause == leader.cause
        if leader.findings[0].error_type:
            return True
        return leader.cause != "spelling" and not any(map(is_far_out, issue.all_findings))

    def leadership(issue: Issue) -> tuple[object, ...]:
        return issue.cause is None, not issue.findings[0].is_impossible, *_priority(issue)

    return _joined(sorted(issues, key=leadership), belongs)


def _has_the_same_numbers(issue: Issue, leader: Issue) -> bool:
    """Return whether two issues without a cause are about the same numbers in the same column.

    A rare number that two rows share may be reported by a different check in each of them.
    """
    if issue.cause or leader.cause or issue.findings[0].cell.is_level:
        return False
    return {each.cell for each in issue.findings} == {each.cell for each in leader.findings}


def _events(rows: list[int], case: Case) -> dict[int, int]:
    """Return a number for each of these unusual rows, which the rows of one event share.

    Rows belong to one event if they follow each other in time, or if they share a small category
    that holds more of the unusual rows than chance allows (by a Chernoff bound).
    """
    suspects = np.array(rows, dtype=int)
    events = _runs_in_time(suspects, case)
    for column in case.rows.columns if len(suspects) > 2 else ():
        if not column.is_category:
            continue
        shares = np.bincount(column.values) / len(case.rows)
        counts, expected = (
            np.bincount(column.values[suspects], minlength=len(shares)),
            shares * len(suspects),
        )
        with np.errstate(all="ignore"):
            minus_log_p = counts * np.log(counts / expected) - counts + expected
        is_event = (minus_log_p > math.log(len(shares) / _BY_CHANCE)) & (counts > 1 + expected)
        for level in np.flatnonzero(is_event & (shares <= _LARGEST_EVENT)).tolist():
            own = events[column.values[suspects] == level]
            events[np.isin(events, own)] = own[0]
    return dict(zip(rows, events.tolist(), strict=True))


def _runs_in_time(suspects: np.ndarray, case: Case) -> np.ndarray:
    """Return a number for each of these rows, which rows near in time and context share."""
    time = case.rows.time or next((c for c in case.rows.features if c.kind == "date"), None)
    if time is None or not len(suspects):
        return np.arange(len(suspects))
    contexts = context_codes(case.rows.context)
    order = np.lexsort((time.values,) if contexts is None else (time.values, contexts))
    ranks = np.argsort(order)[suspects]
    in_order = np.argsort(ranks)
    runs = np.cumsum(np.diff(ranks[in_order], prepend=0) > _NEAR_ROWS)
    return runs[np.argsort(in_order)]
