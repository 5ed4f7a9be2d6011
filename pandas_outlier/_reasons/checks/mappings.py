"""One column, or two, that fix another: a postcode and its town, a route and its length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pandas_outlier._geometry.space import Columns
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.checks.exact import ExactCheck
from pandas_outlier._reasons.facts.comparison import Breach, Part
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.reason import Account
from pandas_outlier._reasons.fitting.drift import drifts
from pandas_outlier._reasons.partition import Partition
from pandas_outlier._reasons.protocol import Check, Misfit, Training
from pandas_outlier._table.column import Column

# A law is about many things. With fewer groups, exceptions are weighed by how rare they are.
_LEAST_GROUPS = 15
# Of the rows, this share may break it. Guessing without it must go wrong so many times as often.
_MOST_BROKEN, _TIMES_BETTER = 0.06, 5
# A value is replaced only where so many rows have the other for each that has it.
_OUTVOTED = 5
# Columns are screened on so many pairs of rows, and only so many of them are.
_PAIRS, _MOST_COLUMNS = 3_000, 100


@dataclass(frozen=True, eq=False)
class _Groups:
    """The commonest value of a column in each group. The last group is for unknown rows."""

    partition: Partition
    commonest: np.ndarray
    most: np.ndarray
    second: np.ndarray  # The rows of the next commonest value.
    sizes: np.ndarray

    @classmethod
    def of(cls, cells: Cells, target: int, given: Columns) -> "_Groups":
        partition = cells.once(
            ("partition", given), lambda: Partition([cells.values(j) for j in given])
        )
        known = _is_known(cells, (target, *given))
        slots, values = pd.factorize(cells.values(target)[known], sort=True)
        pairs, rows = np.unique(
            _codes(cells, partition, given)[known] * len(values) + slots, return_counts=True
        )
        order = np.argsort(rows, kind="stable")
        (groups, slots), rows = np.divmod(pairs[order], max(1, len(values))), rows[order]
        commonest, most, second = np.zeros((3, partition.count + 1))
        commonest[groups], most[groups] = values[slots], rows
        is_other = values[slots] != commonest[groups]
        second[groups[is_other]] = rows[is_other]
        return cls(partition, commonest, most, second, np.bincount(groups, rows, len(most)))


def _codes(cells: Cells, partition: Partition, given: Columns) -> np.ndarray:
    return cells.once((partition, given), lambda: partition.codes([cells.values(j) for j in given]))


def _is_known(cells: Cells, columns: Columns) -> np.ndarray:
    return ~np.any(
        [cells.rows.columns[j].missing | np.isinf(cells.values(j)) for j in columns], axis=0
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class MappingCheck(ExactCheck):
    by: Columns  # Positions among all the columns. `given` leaves out the context.
    groups: _Groups
    has_rule: np.ndarray
    is_law: bool = True  # If not, the rows of a group are reports of one thing, and often differ.

    def _rule(self, cells: Cells) -> np.ndarray:
        """What each row should have, or NaN."""
        codes = _codes(cells, self.groups.partition, self.by)
        has_say = self.has_rule[codes] & _is_known(cells, (self.target, *self.by))
        return np.where(has_say, self.groups.commonest[codes], np.nan)

    def breaches(self, cells: Cells) -> np.ndarray:
        return np.abs(self._rule(cells) - cells.values(self.target)) > 0

    def judge(self, cells: Cells) -> Misfit:
        """It vouches for a number that its whole group has."""
        is_obeyed = self._rule(cells) == cells.values(self.target)
        is_large = self.groups.most[_codes(cells, self.groups.partition, self.by)] >= 3
        return Misfit(self.breaches(cells), np.where(is_obeyed & is_large, 0, np.nan))

    def repair(self, cells: Cells) -> dict[int, np.ndarray]:
        rule = self._rule(cells)
        return {self.target: np.where(np.isnan(rule), cells.values(self.target), rule)}

    def account(self, cells: Cells, i: int, describer: Describer) -> Account:
        row, group = int(cells.positions[i]), _codes(cells, self.groups.partition, self.by)[i]
        cell, context = describer.cell(self.target, row), describer.finder.same_as(row, self.by)
        right, most, size = (
            a[group] for a in (self.groups.commonest, self.groups.most, self.groups.sizes)
        )
        right += (
            describer.case.way_back(self.target, row)
            if not cell.is_level and self.target < len(cells.columns)
            else 0
        )
        names = " and ".join(f"{{by{k}}}" for k in range(len(context)))
        which = " and ".join(f"{{by{k}}} = {{at{k}}}" for k in range(len(context)))
        fixes = "fixes" if len(context) == 1 else "fix"
        law = f"; {names} {fixes} {{name}} in {{obeying}} of {{judged}} {{rows}}" * self.is_law
        peers = describer.finder.meeting(context)
        same = describer.case.rows.columns[self.target].values[peers] == cell.value
        parts: dict[str, Part] = {"most": int(most), "size": int(size), **self.counts()}
        parts["right"] = replace(cell, value=right)
        for k, each in enumerate(context):
            parts |= {f"by{k}": each.cell.field, f"at{k}": each.cell}
        facts = Breach(
            target=cell,
            cause="law",
            words="{name} is {value}{slip}, but {most} of the {size} {rows} "
            f"with {which} have {{right}}{law}.",
            title=f"{{name}} does not fit its {names}",
            parts=parts,
            alike=int(same.sum()) - int(describer.case.counted[row]),
            right=float(right) if most >= max(0.75 * size, _OUTVOTED * same.sum()) else None,
            center=np.nan if cell.is_level else float(right),
            context=context,
            peers=int(describer.case.reference[peers].sum()),
        )
        return Account("relation", facts, (self.target, *self.given))


def fit(training: Training, targets: list[int], earlier: Sequence[Check]) -> Iterator[MappingCheck]:
    found = training.raw.once("mappings", lambda: list(_search(training)))
    return (check for check in found if check.target in targets)


def _search(training: Training) -> Iterator[MappingCheck]:
    cells = training.raw
    sample = (
        cells if len(cells) < 30_000 else cells.take(np.arange(0, len(cells), len(cells) // 15_000))
    )
    columns = sample.rows.columns[: cells.rows.context_positions.stop]
    codes = {j: own for j, c in enumerate(columns) if (own := _repeated_values(c)) is not None}
    slots = sorted(codes, key=lambda j: not columns[j].is_category)[:_MOST_COLUMNS]
    if len(slots) < 2:
        return
    table = np.column_stack([codes[j] for j in slots])
    by_chance = np.array([_agreement(codes[j]) for j in slots])
    offers: dict[int, list[tuple[float, Columns]]] = {j: [] for j in slots}
    things: list[tuple[float, int, list[int]]] = []
    can_fix = np.array([_may_name_things(columns[j]) for j in slots])
    for slot in np.flatnonzero(can_fix & (by_chance < 0.5)).tolist():
        training.run.check()
        same, known = _pairs(table, slot)
        agree = same.sum(axis=0) / known.sum(axis=0).clip(1)
        is_fixed = (1 - agree < 2.5 * _MOST_BROKEN) & (1 - agree < 0.6 * (1 - by_chance))
        is_many = np.count_nonzero(np.bincount(table[:, slot] + 1)[1:] > 2) >= _LEAST_GROUPS
        for k in np.flatnonzero(is_fixed & is_many).tolist():
            offers[slots[k]].append((agree[k], (slots[slot],)))
        # Two are tried only where one gets part of the way.
        for k in np.flatnonzero(~is_fixed & (agree > 2 * by_chance + 0.1)).tolist():
            pairs = same[known[:, k]].sum(axis=0)
            jointly = same[same[:, k]].sum(axis=0) / pairs.clip(1) * (pairs >= 50) * can_fix
            jointly[k] = 0
            if 1 - jointly.max() < min(_MOST_BROKEN, (1 - agree[k]) / 4):
                offers[slots[k]].append(
                    (jointly.max() - 1, tuple(sorted((slots[slot], slots[jointly.argmax()]))))
                )
        if is_many and _are_reports(cells, agree, by_chance, len(columns)):
            voted = [
                slots[k] for k in np.flatnonzero(~is_fixed & (agree > 0.2) & (by_chance < 0.1))
            ]
            things.append(
                (
                    round(float(agree.sum() * np.mean(table[:, slot] >= 0) ** 2), 9),
                    slots[slot],
                    voted,
                )
            )
    for _, thing, voted in sorted(things)[-1:]:
        yield from (
            _by_vote(cells, j, thing)
            for j in voted
            if j < cells.rows.width and columns[j].is_category
        )
    for j, offered in offers.items():
        tried = [
            by for _, by in sorted(offered, key=lambda offer: -round(offer[0], 9)) if j not in by
        ]
        checks: list[MappingCheck] = []
        for by in list(dict.fromkeys(tried))[: 5 * (j < cells.rows.width)]:
            is_needed = len(checks) < 3 and (len(by) == 1 or not checks)
            if is_needed and (check := _as_a_law(cells, j, by)) and not drifts(training, j, by):
                checks.append(check)
        yield from checks


def _repeated_values(column: Column) -> np.ndarray | None:
    """Codes with -1 for a gap, if there are several values and most come again."""
    values = np.where(column.missing, np.nan, column.values)
    if not column.is_category and len(values) > 4_000 and len(pd.unique(values[:4_000])) > 3_600:
        return None
    codes, distinct = pd.factorize(values, sort=True)
    return codes if 1 < len(distinct) <= np.count_nonzero(codes >= 0) / 2 else None


def _may_name_things(column: Column) -> bool:
    """A number may if it is whole and always as long, as a postcode is."""
    if column.kind != "number":
        return column.is_category
    low, high = np.nanquantile(column.values + column.field.offset, [0.02, 0.98])
    return (
        low >= 1_000
        and int(np.log10(low)) == int(np.log10(high))
        and not (column.values % 1 > 0).any()
    )


def _agreement(codes: np.ndarray) -> float:
    """The chance that two rows have the same value."""
    return float(np.square(np.bincount(codes[codes >= 0]) / np.count_nonzero(codes >= 0)).sum())


def _pairs(table: np.ndarray, slot: int) -> tuple[np.ndarray, np.ndarray]:
    """For pairs of rows that share one column's value: which other cells are equal, and known."""
    order = np.random.default_rng(0).permutation(len(table))
    order = order[np.argsort(table[order, slot], kind="stable")]
    own = table[order, slot]
    at = np.flatnonzero((own[1:] == own[:-1]) & (own[1:] >= 0))
    at = at[:: 1 + len(at) // _PAIRS]
    first, second = table[order[at]], table[order[at + 1]]
    known = (first >= 0) & (second >= 0)
    return (first == second) & known, known


def _are_reports(cells: Cells, agree: np.ndarray, by_chance: np.ndarray, columns: int) -> bool:
    """Rows are reports of one thing if all but their source tend to agree, and none has a date."""
    is_dated = cells.rows.time is not None or any(
        c.kind == "date" or c.field.is_year for c in cells.columns
    )
    return not is_dated and int(np.sum(agree > 0.15 + 3 * by_chance)) >= max(4, columns - 1)


def _check(
    cells: Cells, target: int, by: Columns, groups: _Groups, has_rule: np.ndarray
) -> MappingCheck:
    judged = groups.sizes >= 3
    return MappingCheck(
        target=target,
        given=tuple(j for j in by if j < cells.rows.width),
        by=by,
        is_result=True,
        groups=groups,
        has_rule=has_rule,
        judged=int(groups.sizes[judged].sum()),
        broken=int((groups.sizes - groups.most)[judged].sum()),
    )


def _by_vote(cells: Cells, target: int, by: int) -> MappingCheck:
    groups = _Groups.of(cells, target, (by,))
    has_rule = (groups.most >= np.maximum(3, 0.3 * groups.sizes)) & (groups.most > groups.second)
    return replace(
        _check(cells, target, (by,), groups, has_rule), is_law=False, has_exceptions=False
    )


def _as_a_law(cells: Cells, target: int, by: Columns) -> MappingCheck | None:
    groups = _Groups.of(cells, target, by)
    # A group that has two values, both common, follows no rule.
    has_rule = (groups.most >= np.maximum(2, 0.65 * groups.sizes)) & (
        groups.second <= np.maximum(2, 0.15 * groups.sizes)
    )
    check, judged = _check(cells, target, by, groups, has_rule), groups.sizes >= 3
    if judged.sum() < _LEAST_GROUPS or has_rule[judged].mean() < 0.93:
        return None
    # Errors are scattered. They do not split one large group after another.
    if np.count_nonzero(~has_rule & (groups.second >= 4)) > 1 + judged.sum() / 100:
        return None
    if check.broken > _MOST_BROKEN * check.judged or 2 * check.judged < groups.sizes.sum():
        return None
    rows = np.bincount(pd.factorize(groups.commonest[judged])[0], groups.most[judged])
    misses = check.broken - _misspelt(check, cells)
    # Where all but a few groups have one value, it is that value which is common, and no law.
    is_telling = rows.sum() - rows.max() >= max(10, _TIMES_BETTER * misses)
    return check if is_telling and (len(rows) > 2 or misses < 0.01 * check.judged) else None


def _misspelt(check: MappingCheck, cells: Cells) -> int:
    """How many breaches are near their group's text, and are no group's own."""
    from rapidfuzz.distance import OSA

    texts, values = cells.rows.columns[check.target].field.level_texts, cells.values(check.target)
    rows = np.flatnonzero(
        check.breaches(cells) & ~np.isin(values, check.groups.commonest[check.has_rule])
    )
    if not texts or not len(rows):
        return 0
    pairs = zip(
        values[rows].tolist(), check.repair(cells)[check.target][rows].tolist(), strict=True
    )
    return sum(
        OSA.normalized_distance(str(texts[a])[:300], str(texts[int(b)])[:300]) <= 0.5
        for a, b in pairs
    )
