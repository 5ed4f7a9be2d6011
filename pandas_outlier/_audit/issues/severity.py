"""The severity of an issue: an error, a doubt, or something to tidy."""

from collections.abc import Mapping, Sequence
from typing import Literal, get_args

from pandas_outlier._audit.fixes.witnesses import Witness
from pandas_outlier._engine.findings.finding import Finding

Severity = Literal["error", "doubt", "tidy"]
Verdict = Literal["pass", "warn", "fail"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


def severity(findings: Sequence[Finding], witnesses: Mapping[Finding, Witness | None]) -> Severity:
    """Return the highest severity that at least half of the findings reach."""
    own = sorted([_severity(each, witnesses.get(each)) for each in findings], key=SEVERITIES.index)
    return own[(len(own) - 1) // 2]


def _severity(finding: Finding, witness: Witness | None) -> Severity:
    """Return "doubt" for a finding unless a witness or a broken law shows that it is wrong."""
    if witness is not None:
        return "tidy" if witness.keeps_the_meaning else "error"
    return "error" if finding.is_impossible else "doubt"
