"""The order of the issues that have one severity."""

import math
from collections.abc import Sequence

from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.finding import Finding

# Sizes are logs of how many spreads a number is off. A wrong level or a gap counts as two spreads.
_OF_A_LEVEL, _WILD = 0.5, 9
# Evidence up to this adds half a unit of size, and so do a thousand rows.
_MOST_EVIDENCE, _MANY_ROWS = 30, 1_000


def size(finding: Finding, describer: Describer) -> float:
    """How far off it is, as a log of its column's own spread."""
    if finding.cell.is_level or math.isnan(finding.expected):
        return _OF_A_LEVEL
    off = abs(finding.cell.value / 2 - finding.expected / 2)
    return min(
        math.log10(1 + 2 * (off / describer.finder.columns[finding.columns[0]].spread)), _WILD
    )


def priority(findings: Sequence[Finding], describer: Describer) -> float:
    """Mostly how far off the worst cell is. A cause, evidence and rows only settle near ties."""
    evidence = min(max(each.evidence for each in findings) / _MOST_EVIDENCE, 1)
    has_a_slip = 1 if findings[0].slip else 0
    ties = has_a_slip + evidence + math.log(len(findings), _MANY_ROWS)
    return max(size(each, describer) for each in findings) + ties / 2
