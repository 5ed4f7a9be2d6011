"""Rank the issues that have the same severity.

Contradictions come first, since the table itself shows that something in those rows is wrong. Other
issues follow by effect size. Those that chance alone could give come last.
"""

import math
from collections.abc import Sequence

from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding

# An effect size is the log of a distance in robust standard deviations. A wrong category or a
# missing value has no distance, and counts as about two of them.
_SIZE_OF_A_CATEGORY = 0.5
# A billion standard deviations: nothing is gained by ranking values that are further out.
_LARGEST_SIZE = 9
# Evidence breaks near ties. From this much on, more of it makes no difference.
_MOST_EVIDENCE = 30
# The number of rows breaks near ties too. This many weigh as much as the strongest evidence.
_MANY_ROWS = 1_000
# The chance that a table without errors may have a statistical issue that is not marked as weak.
_FAMILYWISE_ERROR_RATE = 0.05
# A number is far out if it lies this many times the width of its usual range beyond that range,
# by analogy with Tukey's outer fences.
_FAR_OUT = 3
# Among the many subgroups that are tried, some are narrow by chance, so there it takes this many.
_FAR_OUT_IN_A_SUBGROUP = 10
# A number only continues a tail if it lies less than this share of that width beyond the range.
_END_OF_A_TAIL = 0.1


def is_contradiction(findings: Sequence[Finding]) -> bool:
    """Return whether at least half of the findings contradict other cells of the table."""
    return 2 * sum(each.is_impossible or each.contradicts for each in findings) >= len(findings)


def magnitude(findings: Sequence[Finding], describer: Describer) -> float:
    """Return the largest effect size, plus a little for a known cause, evidence and many rows."""
    evidence = min(max(each.evidence for each in findings) / _MOST_EVIDENCE, 1)
    has_a_cause = bool(findings[0].error_type) or all(map(_may_stand_for_missing, findings))
    ties = has_a_cause + evidence + math.log(len(findings), _MANY_ROWS)
    return max(_effect_size(each, describer) for each in findings) + ties / 2


def _may_stand_for_missing(finding: Finding) -> bool:
    """Return whether the value is 0, which many systems write where they have no measurement.

    That is a likely cause even if the zero is not far from the usual values.
    """
    return finding.cell.value == 0 and not finding.cell.is_level


def _effect_size(finding: Finding, describer: Describer) -> float:
    """Return log10(1 + z), where z is the robust z-score of a value around its expected one."""
    if finding.cell.is_level or math.isnan(finding.expected):
        return _SIZE_OF_A_CATEGORY
    half_distance = abs(finding.cell.value / 2 - finding.expected / 2)  # Halves cannot overflow.
    spread = describer.finder.columns[finding.columns[0]].spread
    return min(math.log10(1 + 2 * (half_distance / spread)), _LARGEST_SIZE)


def is_far_out(finding: Finding) -> bool:
    """Return whether a number lies several widths of its usual range beyond that range."""
    (low, high), value = finding.usual, finding.cell.value
    widths = _FAR_OUT_IN_A_SUBGROUP if finding.kind == "relation" else _FAR_OUT
    return max(low - value, value - high) > widths * (high - low) > 0


def _continues_a_tail(finding: Finding) -> bool:
    """Return whether a number is barely outside its column's range, in distance and in ratio."""
    (low, high), value = finding.usual, finding.cell.value
    end = low if value < low else high
    margin = min(_END_OF_A_TAIL * (high - low), abs(end) / 2)
    return finding.kind == "extreme" and abs(value - end) < margin


def may_be_chance(finding: Finding, rows: int) -> bool:
    """Return whether a table of this many ordinary rows could give such a finding.

    `find` tests each row by itself, so a large table has some findings by chance: the ends of
    ordinary tails, and values that are rare in some subgroup. This test adds a Bonferroni
    correction for the number of rows, and distrusts the fitted tail just past the other values.
    It spares findings that have a known cause or are far out. It also spares a lone category or
    missing value, which can never be rarer than one in all the rows.
    """
    is_lone_level = finding.cell.is_level and not finding.conditions
    if finding.cause or is_lone_level or is_far_out(finding):
        return False
    return _continues_a_tail(finding) or finding.evidence < math.log(rows / _FAMILYWISE_ERROR_RATE)
