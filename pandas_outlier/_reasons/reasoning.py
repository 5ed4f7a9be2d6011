"""From findings to reasons: each check words its own, and a row's are put in order."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from pandas_outlier._reasons.blame import Findings, blame
from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.causes import Slip
from pandas_outlier._reasons.engine import Part
from pandas_outlier._reasons.facts.comparison import Breach, Comparison, Stretch
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.reason import Account, Diagnosis, Reason
from pandas_outlier._reasons.policy.evidence import CLEAR_IF_FLAGGED, Checklist
from pandas_outlier._reasons.repairs import (
    closest,
    confirmed,
    has_a_twin,
    lone_slip,
    lone_swaps,
    undone,
)
from pandas_outlier._run import Run

# A row with more wrong cells than this is wrong as a whole.
_MOST_CELLS = 12


class Reasoning:
    def __init__(
        self,
        case: Case,
        parts: Sequence[Part],
        clear: float,
        max_features: int,
        run: Run,
    ) -> None:
        """It blames cells in all the parts' rows."""
        self._case, self._clear, self._run = case, clear, run
        self._max_features = max_features
        self._found: dict[int, list[tuple[Part, Findings, int]]] = defaultdict(list)
        self._slips: dict[Slip, set[int]] = defaultdict(set)
        suspects: dict[int, set[int]] = defaultdict(set)
        run.stage("Weighing evidence", sum(len(part.rows) for part in parts))
        for part in parts:
            rows, model, checklist = part
            for j in np.flatnonzero(model.distrusted.any(axis=1)).tolist():
                suspects[j].update(model.fitted[model.distrusted[j]].tolist())
            for slip, own in model.slips.items():
                self._slips[slip].update(own.tolist())
            for cells in model.chunks(case, rows, passes=4):
                run.check()
                for found in blame(checklist, cells, _MOST_CELLS, clear):
                    for i, row in enumerate(found.cells.positions.tolist()):
                        self._found[row].append((part, found, i))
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
            reasons.append([own[0], *(reason for reason in own[1:] if reason.is_clear)])
            self._run.advance()
        return self._with_sure_fixes(reasons)

    def _with_sure_fixes(self, by_row: list[list[Reason]]) -> list[list[Reason]]:
        batches: dict[Findings, list[int]] = defaultdict(list)
        for slot, own in enumerate(by_row):
            if any(reason.fix for reason in own):
                batches[self._found[own[0].row][0][1]].append(slot)
        for found, slots in batches.items():
            firsts = [self._found[by_row[slot][0].row][0] for slot in slots]
            cells = found.cells.take(np.array([i for *_, i in firsts]))
            unsure = [by_row[slot] for slot in slots]
            sure = confirmed(firsts[0][0].checklist, cells, unsure, self._describer)
            for slot, reasons in zip(slots, sure, strict=True):
                by_row[slot] = reasons
        return by_row

    def _of_row(self, row: int) -> list[Reason]:
        reasons = [self._of_cell(*each) for each in self._found[row]]
        part, found, i = self._found[row][0]
        checklist, swap = part.checklist, reasons[0].diagnosis
        if swap is not None and swap.partner is not None and not swap.others:
            reasons = reasons[:1]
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

    def _of_cell(self, part: Part, found: Findings, i: int) -> Reason:
        """The plainest account that makes its point."""
        checklist = part.checklist
        accounts, slots = [], np.flatnonzero(found.has_say[:, i]).tolist()
        exact = [checklist.checks[slot] for slot in slots if checklist.checks[slot].is_exact]
        for check in exact or [checklist.checks[slot] for slot in slots]:
            accounts.append(check.describe(found.cells, i, self._describer))
            if not exact and accounts[-1].facts.makes_its_point:
                break
        else:
            accounts = accounts[::-1] if exact else sorted(accounts, key=_has_a_range)
        reason = self._reason(accounts[-1], found, i, float(found.evidence[i]))
        reason = replace(reason, expects=partial(_expected, self._case, part, reason.columns[0]))
        if not reason.is_clear or isinstance(reason.facts, Stretch):
            return reason
        breaches = [account.facts for account in accounts if isinstance(account.facts, Breach)]
        return self._diagnosed(reason, breaches, checklist, found, i)

    def _diagnosed(
        self,
        reason: Reason,
        breaches: Sequence[Breach],
        checklist: Checklist,
        found: Findings,
        i: int,
    ) -> Reason:
        """With the cause, and the fix if all that know of one agree."""
        row, target, describer = reason.row, reason.columns[0], self._describer
        slip = checklist.checks[found.repairers[i]].slip
        if slip is None and not reason.facts.target.is_level and found is self._found[row][0][1]:
            swaps = found.cells.once("swaps", lambda: lone_swaps(checklist, found))
            slip = Slip("swap", target, partner=int(swaps[i])) if swaps[i] >= 0 else None
        if slip is None and not reason.facts.target.is_level:
            slip = lone_slip(closest(checklist, found, i), found.cells, i, describer)
            slip = None if found.rivals[i] >= 0 else slip
        rights = {breach.right for breach in breaches if breach.right is not None}
        # A known level is a better suggestion than text that is merely well formed.
        rights = {right for right in rights if not isinstance(right, str)} or rights
        fix = {target: rights.pop()} if len(rights) == 1 else {}
        if slip is None or slip.cause == "run":
            cause = breaches[-1].cause if breaches else None
            if found.rivals[i] >= 0:
                return replace(reason, cause=cause, rival=describer.cell(found.rivals[i], row))
            return replace(reason, cause=cause, fix=fix)
        others = [check.slip for check in compress(checklist.checks, found.has_say[:, i])]
        is_alone = slip.cause == "filler" or set(others) <= {slip, None}
        is_alone &= not has_a_twin(slip, closest(checklist, found, i), found.cells, i)
        if slip.cause in ("filler", "swap") or not fix:
            fix = undone(slip, row, describer) if is_alone else {}
        partner = describer.cell(slip.partner, row) if slip.cause == "swap" else None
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


def _expected(case: Case, part: Part, blamed: int, j: int, rows: np.ndarray) -> np.ndarray | None:
    """By the closest check of column j, which must rest on the blamed one if that is another."""
    cells = part.model.cells(case, rows)
    checks = [
        c for c in part.checklist.checks if c.target == j and (j == blamed or blamed in c.given)
    ]
    with np.errstate(all="ignore"):
        usual = [own for check in checks if (own := check.usual(cells)) is not None]
        widths = [np.median(np.nan_to_num(own[2] - own[1], nan=np.inf)) for own in usual]
    return usual[int(np.argmin(widths))][0] + case.way_back(j, rows) if usual else None
