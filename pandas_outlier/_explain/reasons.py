"""Merge what single cells show and what the engine finds into each flagged row's reasons."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._display.values import show_count
from pandas_outlier._engine.case import Case
from pandas_outlier._engine.engine import Engine
from pandas_outlier._engine.findings.comparison import Comparison
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.reasoning import RowFindings
from pandas_outlier._explain.relations import relation_findings
from pandas_outlier._explain.unusual_cells import CLEAR, NamedCell, UnusualCells

# A relation already accounts for its row's flag, so a further cell must pass the 1% level.
_BESIDE_A_RELATION = math.log(100)
# In a column with this many missing values for each present one, it is unusual to have a value.
_MOSTLY_MISSING = 9


class RowReason(NamedTuple):
    """Why one row stands out."""

    findings: list[Finding]  # The leading one first. An ordinary row has one, which is not clear.
    opening: Finding | None  # The range that the lead's cell is outside, if the lead omits it.
    features: list[int]  # Those of the leading finding, and then those of `also`.
    also: list[Comparison]  # Further unusual cells, each against its own column.
    more_outside: int  # The number of other features in which it is beyond the reference range.
    strength: float


@dataclass(frozen=True, eq=False)
class Explanation:
    """The reasons of the asked rows, and the scores of their cells in the features `targets`."""

    reasons: list[RowReason]
    row_findings: RowFindings  # The same findings, with the checks behind them.
    targets: Sequence[int]
    scores: np.ndarray  # Shape `(n_asked, n_targets)`.


def explain_rows(engine: Engine, case: Case, asked: np.ndarray, run: Run) -> Explanation:
    """Return what is most unusual about each asked row, compared with the reference rows.

    In the scores, the cell that a leading relation blames and its most telling partner count at
    least as much as a value at the end of the reference range. So they rank above ordinary cells,
    and a relation of many columns does not bury the row's most extreme value.
    """
    scope = engine.scope
    targets = [j for j in scope.targets if j < len(case.rows.features)]
    cells = UnusualCells(case, asked, targets, scope.seed, run)
    named = cells.named(scope.max_features)
    is_extreme = np.array([own[0].is_extreme for own in named], dtype=bool)
    related = relation_findings(engine, case, asked, is_extreme, run)
    by_row = {own[0].row: own for own in related.by_row}
    describer, scores, reasons = Describer(case, {}), cells.scores.copy(), []
    for i, row in enumerate(asked.tolist()):
        run.check()
        plain = [_plain_finding(describer, row, cell, cells.is_within[i]) for cell in named[i]]
        found = by_row.get(row, [])
        findings = _merged(plain, found, is_extreme[i])
        outside = {targets[slot] for slot in np.flatnonzero(cells.excess[i])}
        is_subtle = not is_extreme[i] and len(findings[0].columns) > 1
        least = _BESIDE_A_RELATION if is_subtle else CLEAR
        reasons.append(_reason(findings, plain, least, outside, scope.max_features))
        if findings[0].is_clear and findings[0] in found:
            slots = np.isin(targets, findings[0].columns[:2])
            scores[i, slots] = scores[i, slots].clip(cells.edge[i])
    row_findings = replace(related, by_row=[reason.findings for reason in reasons])
    return Explanation(reasons, row_findings, targets, scores)


def _plain_finding(describer: Describer, row: int, cell: NamedCell, is_within: bool) -> Finding:
    """Return a finding that sets the cell against its own column, within its context if asked."""
    finder, j = describer.finder, cell.column
    context = describer.same_context(row)
    conditions = context if is_within else ()
    among, peers = finder.among(row, j, conditions), finder.peers(j, conditions)
    if describer.cell(j, row).is_level:
        comparison = among.as_level()
    elif peers.missing > len(peers.ordered) * _MOSTLY_MISSING:
        comparison = among.as_filled()
    else:
        comparison = among.as_number(finder.columns[j].spread)
    finding = describer.finding(row, comparison, "many" if cell.is_one_of_many else None)
    if comparison.form == "share" and comparison.as_far:
        # Normal and flagged rows with this level are counted apart, and not also together.
        finding.comparison = comparison._replace(copies=0)
        if others := comparison.flagged:
            finding.notes = f" The same is true of {show_count(others, 'other flagged row')}."
    if context and not is_within:
        finding = describer.with_small_context_note(finding)
    return replace(finding, evidence=cell.evidence, is_clear=cell.evidence > CLEAR)


def _merged(plain: list[Finding], hints: Sequence[Finding], is_extreme: bool) -> list[Finding]:
    """Return a row's findings with the leading one first, and at most one for each cell.

    `plain` has the findings of single cells, and `hints` the engine's. If the row is extreme, its
    own cells lead, and otherwise the strongest evidence does. Where both are about one cell, the
    plain comparison stands unless the engine's finding says more.
    """
    found = [finding for finding in hints if finding.is_clear]
    if not plain[0].is_clear:
        return found or [max([*plain, *hints], key=lambda finding: finding.evidence)]
    others, merged = {finding.columns[0]: finding for finding in found}, []
    for finding in plain:
        rival = others.pop(finding.columns[0], finding)
        # How extreme a number is has one measure, whatever the engine takes its cause to be.
        evidence = max(finding.evidence, 0 if rival.kind == "extreme" else rival.evidence)
        merged.append(rival if _says_more(rival, finding, is_extreme) else finding)
        merged[-1].evidence = evidence
    merged += others.values()
    if is_extreme:
        return merged
    # The evidence of many cells together speaks only for the highest of them.
    candidates = merged[:1] + [finding for finding in merged if finding.kind != "many"]
    lead = max(candidates, key=lambda finding: finding.evidence)
    return list(dict.fromkeys([lead, *merged]))


def _says_more(rival: Finding, plain: Finding, is_extreme: bool) -> bool:
    """Return whether the engine's finding about a cell tells more than the plain comparison."""
    if rival.error_type or rival.cause or rival.breaks_a_law or rival.unread is not None:
        return True
    if rival.kind == "time":
        return True
    is_outside = plain.kind != "many" and plain.comparison and plain.comparison.form == "outside"
    return (
        not (is_extreme or is_outside)
        and len(rival.columns) > 1
        and rival.evidence > plain.evidence
    )


def _reason(
    findings: list[Finding],
    plain: list[Finding],
    least_evidence: float,
    outside: set[int],
    max_features: int,
) -> RowReason:
    """Return the row's reason. `outside` has the features in which it is beyond the range.

    The cells in `plain` that have more than `least_evidence` are named after the leading finding.
    The strength is the highest evidence, as a multiple of that at the reference rows' 95th
    percentile.
    """
    lead = findings[0]
    if not lead.is_clear:
        return RowReason(findings, None, [], [], 0, 1.0)
    further = [own for own in plain if own.evidence > least_evidence]
    further = [own for own in further if own.columns[0] not in lead.columns]
    further = further[: max_features - len(lead.columns)]
    features = [*lead.columns, *(finding.columns[0] for finding in further)]
    also = [finding.comparison for finding in further if finding.comparison]
    strength = max(finding.evidence for finding in findings) / CLEAR
    omits_range = (lead.words or lead.columns[1:]) and lead.columns[0] in outside
    opening = next((own for own in plain if omits_range and own.columns == lead.columns[:1]), None)
    return RowReason(findings, opening, features, also, len(outside - set(features)), strength)
