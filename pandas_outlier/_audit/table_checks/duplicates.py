"""Find rows that are repeated more often than chance explains.

A row may be repeated whole, under a new identifier, or only in a pair of columns that is its key.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from pandas_outlier._audit.table_checks.finding import EVIDENCE_ODDS, TableFinding
from pandas_outlier._audit.table_checks.other_columns import OtherColumns, equal_pairs
from pandas_outlier._display.values import show_column
from pandas_outlier._engine.case import Case
from pandas_outlier._engine.checks.keys import are_numbered
from pandas_outlier._table.column import Column, combined_codes
from pandas_outlier._table.identifiers import are_serial

# An identifier or a key has at least this many distinct values for each row.
_NEARLY_UNIQUE = 0.9
# A column in which this share of the pairs of rows agree says nothing about chance.
_NEARLY_CONSTANT = 0.9
# With a smaller share of distinct rows, the table lists a few things over and over.
_LEAST_DISTINCT = 0.3
# The words of a text are not independent, so it may repeat this many times as often as calculated.
_MARGIN = 3
# However unlikely a copy seems, chance is taken to give this many. So a single copy is no finding.
_LEAST_EXPECTED = 0.01
# Two columns are a key if shuffling one of them would repeat this many times as many rows.
_FAR_FEWER = 20
# If a larger share of the rows repeat the two columns, they were never meant to be a key.
_MOST_REPEATS = 0.02
# Only the columns with the most distinct values are tried in pairs, to bound the time.
_MOST_KEY_COLUMNS = 8


@dataclass(frozen=True, kw_only=True)
class WholeCopies(TableFinding):
    """Rows that repeat an earlier row in every column. `rows` holds the later ones."""

    with_originals: frozenset[int]


def repeats(case: Case, others: OtherColumns) -> Iterator[TableFinding]:
    """Yield the findings about repeated rows. Each row is in one of them at most.

    Rows are compared first in all columns, then without their serial numbers, and last in pairs
    of columns that may be a key.
    """
    total, columns = len(case.rows), case.rows.columns
    is_reported = np.zeros(total, dtype=bool)
    ids = [j for j in range(len(case.rows.features), case.rows.width) if _is_serial(columns[j])]
    for with_ids in (True, False):
        compared = [j for j in range(len(columns)) if with_ids or j not in ids]
        hashes = row_hashes(case, compared)
        rows = later_copies(hashes, others, with_ids)
        if not len(rows := rows[~is_reported[rows]]):
            continue
        rest = pd.util.hash_array(others(np.arange(total), with_ids))
        if not (neg_log_p := _evidence(case, compared, rest, len(rows), others)):
            continue
        is_reported[rows] = True
        words = "repeat an earlier row in every column"
        if with_ids:
            found = repeat_finding(rows, total, neg_log_p, "rows", words)
            involved = np.flatnonzero(np.isin(hashes + rest, (hashes + rest)[rows]))
            yield WholeCopies(**vars(found), with_originals=frozenset(involved.tolist()))
        else:
            words += " but an identifier"
            yield repeat_finding(rows, total, neg_log_p, "rows under new ids", words)
    yield from _repeated_pairs(case, np.flatnonzero(~is_reported))


def _is_serial(identifier: Column) -> bool:
    """Return whether an identifier only numbers its rows, so that a copy would get a new one."""
    if not identifier.is_category:
        return True
    levels = identifier.field.levels
    return len(levels) > _NEARLY_UNIQUE * len(identifier.values) and are_serial(levels)


def repeat_finding(
    rows: np.ndarray, total: int, neg_log_p: float, key: str, predicate: str
) -> TableFinding:
    """Return the finding that these `rows`, of so many in `total`, do what `predicate` says."""
    text = f"{len(rows):,} of the {total:,} rows {predicate}."
    return TableFinding(
        "repeat", (), neg_log_p, text, key=key, figure=len(rows), rows=rows.tolist()
    )


def row_hashes(case: Case, columns: Iterable[int]) -> np.ndarray:
    """Return a hash of each row in these columns. One column's hash can be subtracted from it."""
    keys = np.zeros(len(case.rows), np.uint64)
    for j in columns:
        keys += pd.util.hash_array(
            pd.util.hash_array(case.rows.columns[j].values + 0.0) + np.uint64(j)
        )
    return keys


def later_copies(keys: np.ndarray, others: OtherColumns, with_ids: bool = True) -> np.ndarray:
    """Return the rows that repeat an earlier one, in their `keys` and in the other columns."""
    rows = np.flatnonzero(pd.Series(keys).duplicated(keep=False))
    if not len(rows):
        return rows
    return rows[pd.DataFrame({0: keys[rows], 1: others(rows, with_ids)}).duplicated()]


def _evidence(
    case: Case, columns: list[int], rest: np.ndarray, copies: int, others: OtherColumns
) -> float:
    """Return -log p of so many copies, or 0 if chance explains them.

    The number of chance copies is taken to be Poisson, and the p-value is the Chernoff bound on its
    tail. Since the expected number is only a rough estimate, the copies must also be more than
    twice as many. `rest` is a hash of each row in the columns that the case lacks.
    """
    if copies > (1 - _LEAST_DISTINCT) * len(rest):
        return 0.0
    expected = min(_copies_by_chance(case, columns, rest), _MARGIN * others.text_collisions)
    expected = max(expected, _LEAST_EXPECTED)
    if copies <= 2 * expected:
        return 0.0
    neg_log_p = copies * math.log(copies / expected) - copies + expected
    return neg_log_p if neg_log_p > math.log(EVIDENCE_ODDS) else 0.0


def _copies_by_chance(case: Case, columns: list[int], rest: np.ndarray) -> float:
    """Return how many pairs of rows would agree in every column by chance.

    Where chance makes copies, it makes many more near copies, which differ in one column. Each
    column gives up to two estimates from those, and the largest of all is returned:

    - The number of near copies times the odds that two rows agree in that column. This assumes that
      the column is independent of the others.
    - For a number, half of the near copies that are one step apart. This holds however strongly the
      columns are correlated.
    """
    if len(columns) + bool((rest != rest[0]).any()) < 2:
        return math.inf
    columns = _underived(case, columns, rest)
    keys = row_hashes(case, columns) + rest
    pairs, expected = equal_pairs(keys), 0.0
    for column in [*columns, None]:  # None stands for the `rest`, as one more column.
        own, is_filled = rest, np.ones(len(keys), dtype=bool)
        if column is not None:
            own, is_filled = row_hashes(case, [column]), ~case.rows.columns[column].missing
            neighbors = _one_step_apart(case.rows.columns[column], keys - own)
            expected = max(expected, neighbors / 2)
        # Missing values agree because the column does not apply, which says nothing of chance.
        copied, filled = equal_pairs(keys[is_filled]), math.comb(int(is_filled.sum()), 2)
        agreement = (equal_pairs(own[is_filled]) - copied) / max(1, filled - copied)
        if agreement < _NEARLY_CONSTANT:
            near_copies = equal_pairs(keys - own) - pairs
            expected = max(expected, near_copies * agreement / (1 - agreement))
    return expected


def _one_step_apart(column: Column, rest: np.ndarray) -> float:
    """Count the pairs of rows that agree in the `rest`, and are one step apart in this column.

    A step is the smallest difference between two of the column's values. Categories have none.
    """
    values, rest = column.values[~column.missing], rest[~column.missing]
    if column.is_category or not len(spacings := np.diff(np.unique(values))):
        return 0.0
    steps = ((values - values.min()) / spacings.min()).round()
    own, shifted = (rest + pd.util.hash_array(steps + more) for more in (0, 1))
    if (own == shifted).any():  # The step was lost in rounding.
        return 0.0
    return equal_pairs(np.append(own, shifted)) - 2 * equal_pairs(own)


def _underived(case: Case, columns: list[int], rest: np.ndarray) -> list[int]:
    """Return the columns that do not follow from the others, as a total does.

    A derived column makes no copy less likely. Up to half of the columns are taken to be derived,
    if no more pairs of rows agree without them.
    """
    kept, keys = list(columns), row_hashes(case, columns) + rest
    pairs = equal_pairs(keys)
    for j in columns:
        if (
            2 * len(kept) > len(columns) + 1
            and equal_pairs(fewer := keys - row_hashes(case, [j])) == pairs
        ):
            keys = fewer
            kept.remove(j)
    return kept


def _possible_keys(case: Case, rows: int) -> Iterator[tuple[int, int]]:
    """Yield the pairs of categories or dates that have enough combinations to be a key."""
    columns = enumerate(case.rows.columns)
    labels = {j: c for j, c in columns if c.kind in ("category", "date") or c.field.is_year}
    sizes = {j: len(pd.unique(column.values)) for j, column in labels.items()}
    tried = sorted((j for j in sizes if 2 * sizes[j] <= rows), key=lambda j: -sizes[j])
    for a, b in combinations(sorted(tried[:_MOST_KEY_COLUMNS]), 2):
        # A context and its time have a finding of their own.
        if sizes[a] * sizes[b] >= _NEARLY_UNIQUE * rows and a < case.rows.width:
            yield a, b


def _repeated_pairs(case: Case, rows: np.ndarray) -> Iterator[TableFinding]:
    """Yield a finding about the `rows` that repeat a pair of columns which is otherwise a key.

    A pair is a key if it has far fewer repeats than it would have with one of its columns shuffled.
    Only the pair with the highest such ratio is reported, and its evidence is nominal. Repeats that
    a third column numbers, such as a version, do not count.
    """
    columns, found = case.rows.columns, []
    for a, b in _possible_keys(case, len(rows)):
        known = rows[~(columns[a].missing | columns[b].missing)[rows]]
        first, second = columns[a].values[known], columns[b].values[known]
        pair = combined_codes([first, second])
        copies = known[pd.Series(pair).duplicated()]
        if 0 < len(copies) <= _MOST_REPEATS * len(known) and not are_numbered(case, known, pair):
            shuffled = combined_codes([first, np.random.default_rng(0).permutation(second)])
            found.append(((len(known) - 1 - shuffled.max()) / (len(copies) + 1), a, b, copies))
    if found and (best := max(found, key=lambda each: each[0]))[0] >= _FAR_FEWER:
        times, a, b, copies = best
        names = " and ".join(show_column(columns[j].label) for j in (a, b))
        words = f"repeat the {names} of an earlier row, a pair that is unique in all other rows"
        key = " and ".join(sorted(str(columns[j].label) for j in (a, b)))
        yield repeat_finding(copies, len(case.rows), math.log(EVIDENCE_ODDS * times), key, words)
