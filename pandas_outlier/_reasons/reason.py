"""From a finding to the facts that a reader can check."""

import math
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from pandas_outlier._geometry.space import Columns
from pandas_outlier._reasons.case import Finding
from pandas_outlier._reasons.check import Kind, Prediction
from pandas_outlier._reasons.coding import Coding
from pandas_outlier._reasons.comparison import Cell, Comparison, Condition, Estimate
from pandas_outlier._reasons.engine import Inquiry
from pandas_outlier._reasons.evidence import CLEAR_IF_FLAGGED
from pandas_outlier._reasons.models import ModelCheck
from pandas_outlier._reasons.peers import Comparer
from pandas_outlier._reasons.timeline import TimeCheck
from pandas_outlier._table.digits import round_down, round_up, rounded

# Peers stand in for a model if so many of them put the value well outside their range.
_LEAST_PEERS = 8
# For one and for two given columns, how many rows the windows take in.
_WINDOW_ROWS = ((100, 25), (50, 12))
_NAMED_INPUTS = 3


@dataclass(frozen=True, eq=False)
class Reason:
    row: int
    kind: Kind
    evidence: float
    is_clear: bool
    facts: Comparison | Estimate
    columns: Columns  # The features that it rests on, with the suspect one first.
    also_far: tuple[Cell, ...] = ()
    # Where the whole table stood in for the row's context: that context, and its reference rows.
    small_context: tuple[tuple[Condition, ...], int] | None = None


class Reasoner:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, case = inquiry, inquiry.case
        self._comparer = Comparer(case.rows.columns, case.reference, case.counted)
        self._positions = {column.field: j for j, column in enumerate(case.rows.columns)}
        self._deviations: dict[Prediction, tuple[np.ndarray, np.ndarray]] = {}
        self._codings: dict[bool, list[Coding]] = {}

    def reasons(self, row: int, findings: list[Finding]) -> list[Reason]:
        reasons = [self._reason(row, finding) for finding in findings]
        return sorted(reasons, key=lambda reason: -reason.evidence)

    def _reason(self, row: int, finding: Finding) -> Reason:
        case, aim, comparer = self._inquiry.case, self._inquiry.aim, self._comparer
        context = () if finding.is_borrowed else tuple(case.rows.context_positions)
        facts = self._facts(row, finding, context)
        target = self._positions[facts.target.field]
        given = [j for j in finding.columns if j != target]
        if finding.family == "model" and isinstance(facts, Comparison):
            given = [self._positions[condition.cell.field] for condition in facts.conditions]
            given = [j for j in given if j not in context]
        evidence = finding.evidence
        if isinstance(facts, Comparison) and finding.family == "rarity" and facts.flagged:
            # If a level was flagged as a whole, the normal rows lack it for that very reason.
            share = (facts.alike + 1) / case.counted.sum()
            evidence = min(evidence, max(aim.clear + 0.1, -math.log(share)))
        columns = (target, *given)[: aim.max_features]
        reason = Reason(row, _kind(finding, facts), evidence, evidence > aim.clear, facts, columns)
        if finding.family == "many":
            reason = replace(reason, also_far=tuple(comparer.profiles[j].cell(row) for j in given))
        if finding.is_borrowed:
            own = comparer.same_as(row, case.rows.context_positions)
            size = int(case.reference[comparer.meeting(own)].sum())
            reason = replace(reason, small_context=(own, size))
        return reason

    def _facts(self, row: int, finding: Finding, context: Columns) -> Comparison | Estimate:
        comparer, target = self._comparer, finding.target
        if finding.family == "hidden":
            if target >= 0:
                facts = comparer.compare(row, finding.given, context, [target])
                if facts.pattern == "outside" and facts.peers >= _LEAST_PEERS:
                    return facts
            targets = [j for j in finding.given if j in self._inquiry.targets]
            return comparer.compare(row, finding.given, context, targets)
        if finding.family == "model" and finding.evidence > CLEAR_IF_FLAGGED:
            return self._shown_by_peers(row, finding, context) or self._estimate(
                row, finding, context
            )
        if finding.family in ("model", "time"):
            return self._estimate(row, finding, context)
        given = () if finding.family == "many" else finding.given
        conditions = tuple(self._group(row, j, finding) for j in given)
        if finding.family in ("extreme", "group") and self._is_beside_a_spike(row, finding):
            conditions += (self._among_amounts(row, target, finding, []),)
        contrast = comparer.contrast(row, target, conditions + comparer.same_as(row, context))
        if comparer.profiles[target].cell(row).is_level:
            return contrast.as_level()
        is_about_state = finding.family in ("rarity", "pairing")
        if is_about_state and math.isnan(finding.expected[0]):
            return contrast.as_filled()
        facts = contrast.as_number(comparer.profiles[target].spread, may_be_gap=False)
        # A value in the midst of its peers can still be one that few of them have.
        is_midst = facts.pattern == "rank" and facts.low < facts.target.value < facts.high
        return contrast.as_level() if is_about_state and is_midst else facts

    def _coding(self, row: int, j: int, finding: Finding) -> Coding:
        if finding.is_borrowed not in self._codings:
            self._codings[finding.is_borrowed] = self._inquiry.judge_of(row).coder.codings
        return self._codings[finding.is_borrowed][j]

    def _group(self, row: int, j: int, finding: Finding) -> Condition:
        """The rows that the check put in one group with this row, by column j."""
        cell, coding = self._comparer.profiles[j].cell(row), self._coding(row, j, finding)
        if (
            cell.is_level
            or cell.value in (coding.mode, *coding.fillers)
            or coding.few_values is not None
        ):
            return Condition(cell)
        edges = coding.edges.tolist() if finding.family == "pairing" else []
        return self._among_amounts(row, j, finding, edges)

    def _among_amounts(self, row: int, j: int, finding: Finding, edges: list[float]) -> Condition:
        profile, coding = self._comparer.profiles[j], self._coding(row, j, finding)
        cell, spikes = profile.cell(row), [coding.mode, *coding.fillers]
        above = max((edge for edge in edges + spikes if edge < cell.value), default=-math.inf)
        below = min((edge for edge in edges + spikes if edge >= cell.value), default=math.inf)
        return profile.between(cell, above, below, may_equal=below not in spikes)

    def _is_beside_a_spike(self, row: int, finding: Finding) -> bool:
        """Then the value stands out only among the rows that hold neither a filler nor the mode."""
        coding = self._coding(row, finding.target, finding)
        value, center = self._comparer.profiles[finding.target].cell(row).value, finding.expected[0]
        spikes = [coding.mode, *coding.fillers]
        is_beyond = any(min(value, center) < spike < max(value, center) for spike in spikes)
        is_inward = coding.mode < value < center or center < value < coding.mode
        return not is_beyond and (is_inward or bool(coding.fillers))

    def _shown_by_peers(self, row: int, finding: Finding, context: Columns) -> Comparison | None:
        """Rows that a reader can look up persuade more than a model, if they make its point."""
        comparer, profile = self._comparer, self._comparer.profiles[finding.target]
        is_high = profile.cell(row).value > finding.expected[0]
        if len(finding.subspace) > 1:
            facts = comparer.compare(row, finding.subspace, context, [finding.target])
            if facts.pattern in ("outside", "tail") and facts.is_high == is_high:
                return facts
        for count, sizes in enumerate(_WINDOW_ROWS[: len(finding.given)], start=1):
            for _, conditions in comparer.windows(row, finding.given[:count], context, sizes):
                contrast = comparer.contrast(row, finding.target, conditions)
                facts = contrast.as_number(profile.spread, may_be_gap=False)
                beyond = max(facts.low - facts.target.value, facts.target.value - facts.high)
                margin = {"outside": 0.2, "tail": 0.7}.get(facts.pattern, math.inf)
                expected = rounded(finding.expected[0], facts.target.decimals)
                if (
                    facts.peers >= _LEAST_PEERS
                    and facts.low <= expected <= facts.high
                    and beyond > margin * (facts.high - facts.low)
                ):
                    return facts
        return None

    def _estimate(self, row: int, finding: Finding, context: Columns) -> Estimate:
        profiles, check = self._comparer.profiles, finding.check
        cell, (center, low, high) = profiles[finding.target].cell(row), finding.expected
        low, center, high = profiles[finding.target].within_sign([low, center, high])
        few = self._coding(row, finding.target, finding).few_values
        # A grade is not expected off its scale. At the scale's end, that would leave no reason.
        if few is not None and few[0] < cell.value < few[-1]:
            low, center, high = np.clip([low, center, high], few[0], few[-1]).tolist()
        if step := profiles[finding.target].whole_step:
            low, center, high = (np.round(np.array([low, center, high]) / step) * step).tolist()
        decimals = cell.decimals
        if cell.field.kind == "number" and 0 < high - low < math.inf:
            # An estimate has no more digits than it takes to show its range to two.
            decimals = min(decimals, 1 - math.floor(math.log10(high - low)))
        estimate = Estimate(
            cell,
            rounded(center, decimals),
            round_down(cell.field, low, decimals),
            round_up(cell.field, high, decimals),
            self._as_far_off(row, cast(Prediction, check)),
            self._comparer.same_as(row, context),
        )
        if isinstance(check, TimeCheck):
            values = profiles[finding.target].values
            before, after = (
                math.nan if r < 0 else float(values[r]) for r in check.neighbors[:, row]
            )
            moment = profiles[-1].cell(row)
            return replace(estimate, moment=moment, before=before, after=after, cycles=check.cycles)
        assert isinstance(check, ModelCheck)
        given = tuple(profiles[j].cell(row) for j in check.inputs[:_NAMED_INPUTS])
        return replace(estimate, given=given, unnamed=len(check.parts) - len(given))

    def _as_far_off(self, row: int, check: Prediction) -> int:
        counted = self._inquiry.case.counted
        if check not in self._deviations:
            deviations = self._inquiry.deviations(check, row).astype(np.float32)
            self._deviations[check] = deviations, np.sort(deviations[counted])
        deviations, ordered = self._deviations[check]
        own = deviations[row]
        as_far = (
            len(ordered) - ordered.searchsorted(own)
            if own > 0
            else ordered.searchsorted(own, "right")
        )
        return int(as_far) - bool(counted[row])


def _kind(finding: Finding, facts: Comparison | Estimate) -> Kind:
    if finding.family in ("time", "many", "hidden"):
        return cast(Kind, finding.family)
    if facts.target.is_missing or (isinstance(facts, Comparison) and facts.pattern == "filled"):
        return "missing"
    if facts.target.field.is_category:
        return "category"
    return "relation" if finding.given else "extreme"
