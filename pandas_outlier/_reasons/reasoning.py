"""From findings to reasons: each check words its own, and a row's are put in order."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pandas_outlier._reasons.blame import Findings, blame
from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.causes import Slip, slip_of_one
from pandas_outlier._reasons.engine import Part
from pandas_outlier._reasons.evidence import CLEAR_IF_FLAGGED, Checklist
from pandas_outlier._reasons.facts.comparison import Breach, Comparison, Stretch
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.reason import Account, Diagnosis, Reason
from pandas_outlier._reasons.facts.standing import ENOUGH_PEERS
from pandas_outlier._run import Run


class Reasoning:
    def __init__(
        self,
        case: Case,
        parts: Sequence[Part],
        most: int,
        clear: float,
        max_features: int,
        run: Run,
    ) -> None:
        """It blames cells in all the parts' rows, `most` in each."""
        self._case, self._most, self._clear, self._run = case, most, clear, run
        self._max_features = max_features
        self._found: dict[int, list[tuple[Checklist, Findings, int]]] = defaultdict(list)
        self._slips: dict[Slip, set[int]] = defaultdict(set)
        suspects: dict[int, set[int]] = defaultdict(set)
        run.stage("Weighing evidence", sum(len(part.rows) for part in parts))
        for rows, model, checklist in parts:
            for j in np.flatnonzero(model.distrusted.any(axis=1)).tolist():
                suspects[j].update(model.fitted[model.distrusted[j]].tolist())
            for slip, own in model.slips.items():
                self._slips[slip].update(own.tolist())
            for cells in model.chunks(case, rows, passes=4):
                run.check()
                for found in blame(checklist, cells, most, clear):
                    for i, row in enumerate(found.cells.positions.tolist()):
                        self._found[row].append((checklist, found, i))
                        check = checklist.checks[found.repairers[i]]
                        if found.evidence[i] > clear and case.counted[row]:
                            suspects[check.target].add(row)
                            if check.slip is not None:
                                self._slips[check.slip].add(row)
                run.advance(len(cells))
        self._describer = Describer(case, {j: np.array(sorted(own)) for j, own in suspects.items()})

    def reasons(self, rows: np.ndarray, evidence: np.ndarray | None = None) -> list[list[Reason]]:
        """The strongest of each row, and its other clear ones. `evidence` is that of whole rows."""
        self._run.stage("Writing reasons", len(rows))
        reasons = []
        for row in rows.tolist():
            self._run.check()
            own = self._of_row(row)
            if evidence is not None:
                first, later = self._weighed(own[0], evidence[row]), own[1:]
                own = [first, *(self._weighed(r, min(r.evidence, first.evidence)) for r in later)]
            reasons.append([own[0], *(reason for reason in own[1 : self._most] if reason.is_clear)])
            self._run.advance()
        return reasons

    def _of_row(self, row: int) -> list[Reason]:
        reasons = [self._of_cell(*each) for each in self._found[row]]
        checklist, found, i = self._found[row][0]
        of_rows = found.cells.once("of rows", lambda: checklist.of_rows(found.cells))[:, i]
        for check, evidence in zip(checklist.row_checks, of_rows.tolist(), strict=True):
            # Unless one row in ten has as little, a single cell is the better hint.
            if evidence <= min(self._clear, max(math.log(10), reasons[0].evidence)):
                continue
            said = [reason for reason in reasons if reason.evidence > CLEAR_IF_FLAGGED]
            account, slot = check.describe(found.cells, i, self._describer, said)
            if slot is not None:
                evidence = max(evidence, said[slot].evidence)
                reasons.remove(said[slot])
            if account in said:
                reasons.append(self._weighed(account, evidence))
            else:
                reasons.append(self._reason(account, found, i, evidence))
            reasons.sort(key=lambda reason: -reason.evidence)
        blamed = [reason.columns[0] for reason in reasons]
        return [reason for slot, reason in enumerate(reasons) if blamed.index(blamed[slot]) == slot]

    def _of_cell(self, checklist: Checklist, found: Findings, i: int) -> Reason:
        """The plainest account that makes its point."""
        accounts, slots = [], np.flatnonzero(found.has_say[:, i]).tolist()
        exact = [checklist.checks[slot] for slot in slots if checklist.checks[slot].is_exact]
        for check in exact or [checklist.checks[slot] for slot in slots]:
            accounts.append(check.describe(found.cells, i, self._describer))
            if not exact and accounts[-1].facts.makes_its_point:
                break
        else:
            accounts = accounts[::-1] if exact else sorted(accounts, key=_has_a_range)
        reason = self._reason(accounts[-1], found, i, float(found.evidence[i]))
        row, facts, slip = reason.row, reason.facts, checklist.checks[found.repairers[i]].slip
        if not reason.is_clear or isinstance(facts, Stretch):
            return reason
        breaches = [account.facts for account in accounts if isinstance(account.facts, Breach)]
        if breaches:
            reason = replace(reason, cause=breaches[-1].cause)
        if slip is None and found.rivals[i] >= 0:
            return replace(reason, rival=self._describer.cell(found.rivals[i], row))
        slip, target = slip or _lone_slip(reason), reason.columns[0]
        rights = {breach.right for breach in breaches if breach.right is not None}
        fix = {target: rights.pop()} if len(rights) == 1 else {}
        if slip is None or slip.cause == "run":
            return replace(reason, fix=fix)
        partner = self._describer.cell(slip.partner, row) if slip.cause == "swap" else None
        members = self._slips.get(slip, set())
        diagnosis = Diagnosis(slip, len(members) - (row in members), partner)
        return replace(reason, diagnosis=diagnosis, cause=slip.cause, fix=fix)

    def _reason(self, account: Account, found: Findings, i: int, evidence: float) -> Reason:
        row, case, finder = int(found.cells.positions[i]), self._case, self._describer.finder
        facts, small_context = account.facts, None
        compared = facts.conditions if isinstance(facts, Comparison) else facts.context
        if (
            case.rows.context
            and not isinstance(facts, Breach)
            and all(c.cell.field is not case.rows.context[0].field for c in compared)
        ):
            own = finder.same_as(row, case.rows.context_positions)
            if not found.cells.codebook.is_within:
                small_context = own, int(case.reference[finder.meeting(own)].sum())
        return Reason(
            account.kind,
            facts,
            account.columns[: self._max_features],
            account.also_far,
            row=row,
            evidence=evidence,
            is_clear=evidence > self._clear,
            small_context=small_context,
        )

    def _weighed(self, reason: Reason, evidence: float) -> Reason:
        """The same words, standing for the evidence of the whole row."""
        return replace(reason, evidence=float(evidence), is_clear=bool(evidence > self._clear))


def _has_a_range(account: Account) -> bool:
    return not math.isnan(account.facts.usual_range[0])


def _lone_slip(reason: Reason) -> Slip | None:
    facts, cell = reason.facts, reason.facts.target
    low, high = facts.usual_range
    if isinstance(facts, Breach):
        low, high = sorted([0.99 * facts.center, 1.01 * facts.center])
    slip = slip_of_one(reason.columns[0], cell.field, cell.value, low, high)
    is_unsure = isinstance(facts, Comparison) and (facts.copies or facts.peers < ENOUGH_PEERS)
    return None if slip and is_unsure and slip.cause != "filler" else slip
