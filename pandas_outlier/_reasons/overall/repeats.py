"""Rows that come twice where chance does not explain it: whole, under a new id, or by their key."""

import math
from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.facts.comparison import Part
from pandas_outlier._reasons.overall.finding import RARELY, Overall
from pandas_outlier._reasons.overall.periods import count_surprise
from pandas_outlier._table.column import Column, combined_codes
from pandas_outlier._table.naming import are_serial

# For some rows of the table, codes that differ where the columns differ that the case lacks. The
# second argument says whether identifiers count.
OtherColumns = Callable[[np.ndarray, bool], np.ndarray]

# An identifier has this share of different values. A column that is as uniform tells nothing.
_NEARLY_ALL = 0.9
# Rows that mostly come more than twice are a list of a few things.
_LEAST_DISTINCT = 0.3
# Columns are not independent, so chance may give this many times what is worked out, and this much.
_MARGIN, _ALWAYS = 3, 0.01
# Two columns are a key if chance would repeat so many times as many rows, up to this share.
_FAR_FEWER, _MOST_REPEATS = 20, 0.02
_MOST_KEY_COLUMNS = 8


def repeats(case: Case, others: OtherColumns) -> Iterator[Overall]:
    columns = list(range(len(case.rows.columns)))
    if case.is_new.any():
        yield from _in_a_batch(case, _keys(case, columns), others)
        return
    told = np.zeros(len(case.rows), dtype=bool)
    codes = range(len(case.rows.features), case.rows.width)
    named = [j for j in codes if _is_an_id(case.rows.columns[j])]
    for key, where, with_ids in (
        ("rows", "", True),
        ("rows under new ids", " but an identifier", False),
    ):
        own = [j for j in columns if with_ids or j not in named]
        rows = np.setdiff1d(_copies(_keys(case, own), others, with_ids), np.flatnonzero(told))
        if not len(rows):
            continue
        rest = pd.util.hash_array(others(np.arange(len(told)), with_ids))
        if surprise := _surprise(case, own, rest, len(rows)):
            told[rows] = True
            words = f"{{copies}} of the {{rows}} rows repeat an earlier row in every column{where}."
            yield _finding(rows, len(told), surprise, key, words, {})
    yield from _of_a_key(case, np.flatnonzero(~told))


def _is_an_id(code: Column) -> bool:
    if not code.is_category:
        return True
    return len(code.field.levels) > _NEARLY_ALL * len(code.values) and are_serial(code.field.levels)


def _finding(
    rows: np.ndarray, total: int, surprise: float, key: str, words: str, parts: dict[str, Part]
) -> Overall:
    parts = {"copies": len(rows), "rows": total, **parts}
    return Overall(
        "repeat", (), surprise, words, parts, key=key, figure=len(rows), rows=rows.tolist()
    )


def _keys(case: Case, columns: list[int]) -> np.ndarray:
    """A hash of each row in these columns. That of one column can be taken off it again."""
    keys = np.zeros(len(case.rows), np.uint64)
    for j in columns:
        keys += pd.util.hash_array(
            pd.util.hash_array(case.rows.columns[j].values + 0.0) + np.uint64(j)
        )
    return keys


def _pairs(keys: np.ndarray) -> float:
    counts = np.bincount(pd.factorize(keys, use_na_sentinel=False)[0])
    return float(counts @ (counts - 1.0)) / 2


def _copies(keys: np.ndarray, others: OtherColumns, with_ids: bool = True) -> np.ndarray:
    """The rows that repeat an earlier one."""
    rows = np.flatnonzero(pd.Series(keys).duplicated(keep=False))
    if not len(rows):
        return rows
    return rows[pd.DataFrame({0: keys[rows], 1: others(rows, with_ids)}).duplicated()]


def _surprise(case: Case, columns: list[int], rest: np.ndarray, copies: int) -> float:
    """0 if chance explains them. Then many more rows would agree in all columns but one.

    `rest` is a hash of each row in the columns that the case lacks.
    """
    if len(columns) < 2 or copies > (1 - _LEAST_DISTINCT) * len(rest):
        return 0.0
    columns = _telling(case, columns, rest)
    keys = _keys(case, columns) + rest
    pairs, everyone, nearly, independent = _pairs(keys), math.comb(len(keys), 2), 0.0, 1.0
    for j in columns:
        own = _keys(case, [j])
        independent *= (_pairs(own) - pairs) / (everyone - pairs)
        nearly = max(nearly, _one_step_apart(case.rows.columns[j], keys - own) / 2)
        # Gaps agree because the column does not apply there, which says nothing of chance.
        is_filled = ~case.rows.columns[j].missing
        copied, filled = _pairs(keys[is_filled]), math.comb(int(is_filled.sum()), 2)
        if (agreement := (_pairs(own[is_filled]) - copied) / max(1, filled - copied)) < _NEARLY_ALL:
            nearly = max(nearly, (_pairs(keys - own) - pairs) * agreement / (1 - agreement))
    by_chance = max(nearly, _MARGIN * independent * everyone, _ALWAYS)
    surprise = copies * math.log(copies / by_chance) - copies + by_chance
    return surprise if copies > 2 * by_chance and surprise > math.log(RARELY) else 0.0


def _one_step_apart(column: Column, rest: np.ndarray) -> float:
    """The pairs of rows that agree in the `rest`, and are one least step apart in this column.

    By chance half as many have the same number, however closely the columns go together.
    """
    values, rest = column.values[~column.missing], rest[~column.missing]
    if column.is_category or not len(gaps := np.diff(np.unique(values))):
        return 0.0
    steps = ((values - values.min()) / gaps.min()).round()
    own, shifted = (rest + pd.util.hash_array(steps + more) for more in (0, 1))
    # Where a step is lost in rounding, nothing was shifted.
    return 0.0 if (own == shifted).any() else _pairs(np.append(own, shifted)) - 2 * _pairs(own)


def _telling(case: Case, columns: list[int], rest: np.ndarray) -> list[int]:
    """A column that follows from the others, as a total does, makes no copy less likely.

    Up to half of them are taken to be such, if no more pairs of rows agree without them.
    """
    kept, keys = list(columns), _keys(case, columns) + rest
    pairs = _pairs(keys)
    for j in columns:
        if 2 * len(kept) > len(columns) + 1 and _pairs(fewer := keys - _keys(case, [j])) == pairs:
            keys = fewer
            kept.remove(j)
    return kept


def _possible_keys(case: Case, rows: int) -> Iterator[tuple[int, int]]:
    """Pairs of labels or dates with enough values between them."""
    columns = enumerate(case.rows.columns)
    labels = {j: c for j, c in columns if c.kind in ("category", "date") or c.field.is_year}
    sizes = {j: len(pd.unique(column.values)) for j, column in labels.items()}
    tried = sorted((j for j in sizes if 2 * sizes[j] <= rows), key=lambda j: -sizes[j])
    for a, b in combinations(sorted(tried[:_MOST_KEY_COLUMNS]), 2):
        # A context and its time have a finding of their own.
        if sizes[a] * sizes[b] >= _NEARLY_ALL * rows and a < case.rows.width:
            yield a, b


def _of_a_key(case: Case, rows: np.ndarray) -> Iterator[Overall]:
    """The pair of columns that comes once in most rows, where chance would repeat it often."""
    columns, found = case.rows.columns, []
    for a, b in _possible_keys(case, len(rows)):
        known = rows[~(columns[a].missing | columns[b].missing)[rows]]
        first, second = columns[a].values[known], columns[b].values[known]
        copies = known[pd.Series(combined_codes([first, second])).duplicated()]
        if 0 < len(copies) <= _MOST_REPEATS * len(known):
            shuffled = combined_codes([first, np.random.default_rng(0).permutation(second)])
            found.append(((len(known) - 1 - shuffled.max()) / (len(copies) + 1), a, b, copies))
    if found and (best := max(found, key=lambda each: each[0]))[0] >= _FAR_FEWER:
        times, a, b, copies = best
        words = (
            "{copies} of the {rows} rows repeat the {pair} of an earlier row; all others differ."
        )
        key = " and ".join(sorted(str(columns[j].label) for j in (a, b)))
        parts: dict[str, Part] = {"pair": (columns[a].field, columns[b].field)}
        yield _finding(copies, len(case.rows), math.log(RARELY * times), key, words, parts)


def _in_a_batch(case: Case, keys: np.ndarray, others: OtherColumns) -> Iterator[Overall]:
    old, new, first = keys[case.reference], keys[case.is_new], int(case.is_new.argmax())
    before = 1 - len(pd.unique(old)) / len(old)
    # More rows meet more often. With a date in them they meet only within it, and so as often.
    if not any(column.kind == "date" for column in case.rows.columns):
        some = np.random.default_rng(0).permutation(old)[: max(len(new), RARELY // 2)]
        before = 1 - len(pd.unique(some)) / len(some)
    likely = 1 - (1 - min(1, before + _MARGIN / len(old))) ** max(1, len(new) / len(old))
    likely = min(2 * likely, (1 + likely) / 2)
    found = {"repeat an earlier row of the batch": _copies(new, others)}
    if case.rows.time is not None and 2 * len(new) < len(old):
        found["are in the baseline already"] = np.flatnonzero(np.isin(new, old))
    for what, rows in found.items():
        surprise = count_surprise(len(rows), len(new), likely)
        if len(rows) > max(2, likely * len(new)) and surprise > math.log(RARELY):
            words = f"{{copies}} of the {{rows}} rows {what}; in the baseline, {{before}} repeat."
            yield _finding(
                first + rows, len(new), surprise, "rows", words, {"before": float(before)}
            )
            return
