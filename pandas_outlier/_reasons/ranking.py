"""Put a row's findings in order, so that each says something new."""

from dataclasses import replace

from pandas_outlier._reasons.case import Aim, Finding
from pandas_outlier._reasons.evidence import CLEAR_IF_FLAGGED
from pandas_outlier._reasons.many import LEAST_NAMED


def ranked(found: list[Finding], hidden: Finding | None, aim: Aim) -> list[Finding]:
    if hidden is not None:
        found = _with_hidden(found, hidden)
    found = _with_many(found)
    kept: list[Finding] = []
    said: set[int] = set()
    for finding in sorted(found, key=lambda finding: -finding.evidence):
        suspects = set(finding.columns if finding.family == "hidden" else [finding.target])
        if finding.family == "many":
            rest = [j for j in finding.columns if j not in said]
            if len(rest) < LEAST_NAMED:
                continue
            finding, suspects = (
                replace(finding, target=rest[0], given=tuple(rest[1:])),
                set(rest[:1]),
            )
        if not kept or (finding.evidence > aim.clear and said.isdisjoint(suspects)):
            kept.append(finding)
            said |= suspects
    return kept[: aim.n_reasons]


def _with_many(found: list[Finding]) -> list[Finding]:
    """A cell that is a clear reason by itself comes before a few that are only odd together."""
    first, many = found[0], next((f for f in found if f.family == "many"), None)
    if many is None or first.evidence <= CLEAR_IF_FLAGGED or len(many.columns) > LEAST_NAMED + 1:
        return found
    return [replace(first, evidence=max(first.evidence, many.evidence)), *found[1:]]


def _with_hidden(found: list[Finding], hidden: Finding) -> list[Finding]:
    """A cell that is clearly at fault is the plainer way to say why its subspace is empty."""
    for slot, cell in enumerate(found):
        if cell.family == "many" or cell.target not in hidden.given:
            continue
        if cell.evidence <= CLEAR_IF_FLAGGED:
            # Too weak to be a reason, a model can still tell which of the columns is off.
            hidden = replace(hidden, target=cell.target) if cell.family == "model" else hidden
            break
        if cell.family == "model":
            # The model knows which cell is off, and the subspace which columns show it.
            cell = replace(cell, subspace=hidden.given)
        elif cell.given and not set(hidden.given) <= set(cell.columns):
            break
        cell = replace(cell, evidence=max(cell.evidence, hidden.evidence))
        return [*found[:slot], cell, *found[slot + 1 :]]
    return [*found, hidden]
