"""Find violations of a functional dependency, as where a postcode fixes its town."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.checks.exact import ExactCheck, with_distinct_decimals
from pandas_outlier._engine.checks.levels import ContingencyTable
from pandas_outlier._engine.findings.comparison import Comparison
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Fix, Topic
from pandas_outlier._engine.fitting.drift import drifts
from pandas_outlier._engine.group_statistics import Partition
from pandas_outlier._engine.protocol import DECIMALS, CellScores, Check, Law, Training
from pandas_outlier._geometry.space import Columns
from pandas_outlier._table.column import Column

# A dependency needs this many groups. With fewer, other checks weigh exceptions by their rarity.
_LEAST_GROUPS = 15
# This many rows make a group, and this many with one value show that the value is intended.
_SEVERAL = 3
# A column keeps at most this many dependencies, since more would repeat the same findings.
_MOST_KEPT = 3
# The screen allows this many times `_MOST_VIOLATIONS`: a pair has two rows, and a sample is noisy.
_SCREEN_SLACK = 3
# At most this share of the rows, and of the groups, may break a dependency.
_MOST_VIOLATIONS = 0.06
# A row with another group's value may be right, and the law wrong. Guessing without the law must
# go wrong so many times as often as that happens.
_TIMES_BETTER = 30
# A value is replaced only where so many rows have the other for each that has it.
_MAJORITY_TO_FIX = 5
# A dependency may be false for a small group, as where a journal changed its publisher. A value
# ranks as a contradiction only where this many rows have the other for each that has it.
_MAJORITY_TO_CONTRADICT = 20
# Candidates are screened on a sample of about this many rows, and then verified on all rows.
_SCREENED_ROWS = 20_000
# This many pairs of rows estimate an agreement to within about a percent.
_PAIRS = 3_000
# The screen takes time quadratic in the columns, so it takes at most this many, categories first.
_MOST_COLUMNS = 100
# A number may be an identifier, as a postcode is, if all but this share at each end are as long.
_ODD_LENGTHS = 0.02
# Smaller numbers are more often counts than identifiers.
_SHORTEST_NAME = 1_000


class _GroupModes:
    """The two commonest values of a column in each group. The last group is for unknown rows."""

    def __init__(self, cells: Cells, target: int, by: int) -> None:
        """Count the rows: `most` have the `first` value, and `next_most` the `second`."""
        self._by = by
        self._partition = cells.cached(("partition", by), lambda: Partition([cells.values(by)]))
        known = _is_known(cells, (target, by))
        groups = self.of(cells)[known]
        count = self._partition.count + 1
        codes, values = pd.factorize(cells.values(target)[known], sort=True)
        counts = ContingencyTable(groups, count, codes, len(values))
        differs = codes != counts.commonest[groups]
        others = ContingencyTable(groups[differs], count, codes[differs], len(values))
        self.sizes, self.most, self.next_most = counts.sizes, counts.most, others.most
        self.first, self.second = values[counts.commonest], values[others.commonest]

    def of(self, cells: Cells) -> np.ndarray:
        """Return each row's group."""
        return cells.cached(
            self._partition, lambda: self._partition.codes([cells.values(self._by)])
        )


def _is_known(cells: Cells, columns: Columns) -> np.ndarray:
    """Return a mask of the rows where none of these columns is missing or masked."""
    unknown = [cells.rows.columns[j].missing | np.isinf(cells.values(j)) for j in columns]
    return ~np.any(unknown, axis=0)


@dataclass(frozen=True, eq=False, kw_only=True)
class MappingCheck(ExactCheck):
    """Flag each cell that differs from the value that clearly leads in its group."""

    name = "mapping"
    description = "Does the cell differ from the value that another column fixes?"
    by: int  # The column that fixes the target. It is in `given` unless it is a context.
    groups: _GroupModes
    rules: np.ndarray  # The value of each group, or NaN.
    # Errors scatter. A second value that recurs is intended, or was right at another time.
    second_values: np.ndarray

    @classmethod
    def fit(cls, training: Training, targets: list[int]) -> Iterator[Check]:
        """Yield the targets' checks. Dependencies are sought once, and cached for later fits."""
        found = training.raw.cached("mappings", lambda: list(_search(training)))
        return (check for check in found if check.target in targets)

    def _rule(self, cells: Cells) -> np.ndarray:
        """Return the value that each row should have, or NaN where its group does not decide."""
        groups = self.groups.of(cells)
        is_decided = _is_known(cells, (self.target, self.by))
        is_decided &= cells.values(self.target) != self.second_values[groups]
        return np.where(is_decided, self.rules[groups], np.nan)

    def violations(self, cells: Cells) -> np.ndarray:
        return np.abs(self._rule(cells) - cells.values(self.target)) > 0

    def judge(self, cells: Cells) -> CellScores:
        """Return the violations. A number that its whole group has is confirmed, however rare."""
        is_confirmed = self._rule(cells) == cells.values(self.target)
        return CellScores(self.violations(cells), np.where(is_confirmed, 0, np.nan))

    def repair(self, cells: Cells) -> dict[int, np.ndarray]:
        rule = self._rule(cells)
        return {self.target: np.where(np.isnan(rule), cells.values(self.target), rule)}

    def words(self, cells: Cells, i: int, describer: Describer) -> dict[str, Any]:
        """Return the finding's fields. It has a fix if the row's group clearly outvotes it."""
        j = self.target
        row = int(cells.positions[i])
        case = describer.case
        group = self.groups.of(cells)[i]
        cell = describer.cell(j, row)
        most = int(self.groups.most[group])
        size = int(self.groups.sizes[group])
        right = float(self.rules[group] + (0 if cell.is_level else case.offset(j, row)))
        conditions = describer.finder.same_as(row, (self.by,))
        peers = describer.finder.meeting(conditions)
        by = conditions[0].cell
        same = int(np.sum(case.rows.columns[j].values[peers] == cell.value))
        value, usual = with_distinct_decimals(cell, right)
        label = by.field.label
        wide = Topic(j, f"does not fit {label}", "{name} does not fit its {by}")
        title = "{name} is {value}, which does not fit its {by}"
        narrow = Topic(j, f"is {cell.name} for {label} {by.name}", title)
        words = "use the value that most rows with its {by} have"
        fix = Fix(
            j, f"use the usual value for {label}", words, {j: right}, undoes_entry_error=False
        )
        return {
            "words": "{name} is {value}{error_type}, but {most} of the {size} {rows} with {which} "
            "have {right}; {by} fixes {name} in {obeying} of {judged} {rows}.",
            "topics": (wide, narrow),
            "parts": {
                "most": most,
                "size": size,
                "value": value,
                "right": usual,
                "which": conditions,
                "by": by.field,
            },
            "comparison": Comparison(cell, conditions, int(case.reference[peers].sum()), "share"),
            "conditions": conditions,
            "alike": same - int(case.counted[row]),
            "expected": np.nan if cell.is_level else right,
            "fix": fix if most >= _MAJORITY_TO_FIX * same else None,
            "contradicts": most >= _MAJORITY_TO_CONTRADICT * same,
        }

    def law(self, names: Sequence[str]) -> Law:
        return self.stated(f"{names[self.target]} follows from {names[self.by]}")


def _search(training: Training) -> Iterator[MappingCheck]:
    """Yield the few best dependencies of each column."""
    offers = defaultdict[int, dict[int, float]](dict)
    for j, by, agreement in _screen(training):
        if j < training.raw.rows.width and j != by:
            offers[j][by] = round(agreement, DECIMALS)
    for j, offered in offers.items():
        tried = sorted(offered, key=offered.__getitem__, reverse=True)[: 2 * _MOST_KEPT]
        yield from islice(filter(None, (_verified(training, j, by) for by in tried)), _MOST_KEPT)


def _screen(training: Training) -> Iterator[tuple[int, int, float]]:
    """Yield a column, another that may fix it, and how often rows that share that one agree.

    The agreement must be near 1, and far above that of any two rows. Only columns whose values
    repeat take part, and only categories and identifiers may fix others.
    """
    cells = training.raw
    rows = cells.rows.take(slice(None, None, 1 + len(cells) // _SCREENED_ROWS))
    columns = rows.columns[: rows.context_positions.stop]
    codes = {j: own for j, c in enumerate(columns) if (own := _repeated_values(c)) is not None}
    slots = sorted(codes, key=lambda j: not columns[j].is_category)[:_MOST_COLUMNS]
    table = np.array([codes[j] for j in slots]).T
    by_chance = np.array([_agreement(codes[j]) for j in slots])
    most_unequal = np.minimum(_SCREEN_SLACK * _MOST_VIOLATIONS, (1 - by_chance) / 2)
    for slot, by in enumerate(slots):
        training.run.check()
        groups = np.count_nonzero(np.bincount(codes[by] + 1)[1:] >= _SEVERAL)
        if (
            groups >= _LEAST_GROUPS
            and by_chance[slot] < 1 / 2
            and _may_be_an_identifier(columns[by])
        ):
            agreements = _pair_agreements(table, slot)
            for k in np.flatnonzero(1 - agreements < most_unequal).tolist():
                yield slots[k], by, agreements[k]


def _repeated_values(column: Column) -> np.ndarray | None:
    """Return category codes, with -1 for missing, if there are several values and most repeat."""
    codes, distinct = pd.factorize(np.where(column.missing, np.nan, column.values))
    return codes if 1 < len(distinct) <= np.count_nonzero(codes >= 0) / 2 else None


def _may_be_an_identifier(column: Column) -> bool:
    """Return whether a column is a category, or holds whole numbers of one length, as postcodes."""
    if column.kind != "number" or (column.values % 1 > 0).any():
        return column.is_category
    ends = np.nanquantile(column.values + column.field.offset, [_ODD_LENGTHS, 1 - _ODD_LENGTHS])
    return ends[0] >= _SHORTEST_NAME and not np.ptp(np.floor(np.log10(ends)))


def _agreement(codes: np.ndarray) -> float:
    """Return the chance that two rows have the same value (Simpson's index)."""
    return float(np.square(np.bincount(codes[codes >= 0]) / np.count_nonzero(codes >= 0)).sum())


def _pair_agreements(table: np.ndarray, slot: int) -> np.ndarray:
    """Sample pairs of rows that are equal in one column. Return how often each column is equal."""
    order = np.random.default_rng(0).permutation(len(table))
    order = order[np.argsort(table[order, slot], kind="stable")]
    own = table[order, slot]
    at = np.flatnonzero((own[1:] == own[:-1]) & (own[1:] >= 0))
    at = at[:: 1 + len(at) // _PAIRS]
    first = table[order[at]]
    second = table[order[at + 1]]
    known = (first >= 0) & (second >= 0)
    return ((first == second) & known).sum(axis=0) / known.sum(axis=0).clip(1)


def _verified(training: Training, target: int, by: int) -> MappingCheck | None:
    """Return a check if `by` fixes the target in nearly all rows, and that is informative.

    The measure is the g3 error of an approximate functional dependency: the share of the rows that
    lack their group's commonest value. Unlike the usual g3, it leaves out tiny groups, which agree
    trivially, but those may hold no more than half of the rows.

    A group has a rule if its commonest value has three times the rows of the next. It is split if
    that next value is too frequent for an error, and both are then accepted. The dependency is
    dropped if many groups are split, if the target is nearly constant anyway, or if it changes with
    time.
    """
    cells = training.raw
    groups = _GroupModes(cells, target, by)
    is_judged = groups.sizes >= _SEVERAL
    n_judged = groups.sizes[is_judged].sum()
    n_violations = (groups.sizes - groups.most)[is_judged].sum()
    if is_judged.sum() < _LEAST_GROUPS or 2 * n_judged < groups.sizes.sum():
        return None
    has_rule = groups.most >= _SEVERAL * np.maximum(1, groups.next_most)
    is_split = groups.next_most >= _SEVERAL * np.maximum(1, groups.sizes * n_violations / n_judged)
    if (
        n_violations > _MOST_VIOLATIONS * n_judged
        or np.mean(is_split[is_judged]) > _MOST_VIOLATIONS
    ):
        return None
    # Where all but a few groups have one value, it is that value which is common, and no law.
    rows = np.bincount(pd.factorize(groups.first[is_judged])[0], groups.most[is_judged])
    values = cells.values(target)
    own = groups.of(cells)
    is_off = is_judged[own] & _is_known(cells, (target, by)) & (values != groups.first[own])
    n_conflicts = np.isin(values[is_off], groups.first[has_rule]).sum()
    if rows.sum() - rows.max() < _TIMES_BETTER * max(n_conflicts, 1 / 2) or drifts(
        training, target, (by,)
    ):
        return None
    return MappingCheck(
        target=target,
        given=(by,) if by < cells.rows.width else (),
        by=by,
        is_result=True,
        groups=groups,
        rules=np.where(has_rule, groups.first, np.nan),
        second_values=np.where(is_split, groups.second, np.nan),
        n_judged=int(n_judged),
        n_violations=int(n_violations),
    )
