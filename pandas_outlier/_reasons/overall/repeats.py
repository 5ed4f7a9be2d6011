"""Rows that come twice, where chance does not explain them."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.overall.finding import RARELY, Overall
from pandas_outlier._reasons.overall.periods import count_surprise

# For some rows of the table, codes that differ where the columns differ that the case lacks.
OtherColumns = Callable[[np.ndarray], np.ndarray]

# Rows that mostly come more than twice are a list of a few things.
_LEAST_DISTINCT = 0.3


def _hashes(case: Case, j: int) -> np.ndarray:
    return pd.util.hash_array(pd.util.hash_array(case.rows.columns[j].values + 0.0) + np.uint64(j))


def _pairs(keys: np.ndarray) -> float:
    counts = np.bincount(pd.factorize(keys, use_na_sentinel=False)[0])
    return float(counts @ (counts - 1.0)) / 2


def _copies(keys: np.ndarray, others: OtherColumns) -> int:
    """How many rows repeat an earlier one."""
    rows = np.flatnonzero(pd.Series(keys).duplicated(keep=False))
    return (
        int(pd.DataFrame({0: keys[rows], 1: others(rows)}).duplicated().sum()) if len(rows) else 0
    )


def repeats(case: Case, others: OtherColumns) -> Iterator[Overall]:
    keys = sum(
        (_hashes(case, j) for j in range(len(case.rows.columns))),
        np.zeros(len(case.rows), np.uint64),
    )
    if case.is_new.any():
        yield from _in_a_batch(case, keys, others)
        return
    if not (copies := _copies(keys, others)) or copies > (1 - _LEAST_DISTINCT) * len(keys):
        return
    # If rows agree by chance, many more agree in all columns but one.
    pairs, everyone, by_chance, independent = (
        _pairs(keys),
        len(keys) * (len(keys) - 1) / 2,
        0.0,
        1.0,
    )
    for j in range(len(case.rows.columns)):
        own = _hashes(case, j)
        if (agreement := (_pairs(own) - pairs) / (everyone - pairs)) < 0.9:
            by_chance = max(by_chance, (_pairs(keys - own) - pairs) * agreement / (1 - agreement))
        independent *= agreement
    by_chance = max(3 * by_chance, 3 * independent * everyone, 0.01)
    surprise = copies * math.log(copies / by_chance) - copies + by_chance
    if copies > 2 * by_chance and surprise > math.log(RARELY):
        words = "{copies} of the {rows} rows repeat an earlier row in every column."
        yield Overall(
            "repeat",
            (),
            surprise,
            words,
            {"copies": copies, "rows": len(keys)},
            key="rows",
            figure=copies,
        )


def _in_a_batch(case: Case, keys: np.ndarray, others: OtherColumns) -> Iterator[Overall]:
    old, new = keys[case.reference], keys[case.is_new]
    before = (len(old) - len(pd.unique(old))) / len(old)
    # More rows meet more often. With a date in them they meet only within it, and so as often.
    is_dated = any(column.kind == "date" for column in case.rows.columns)
    if before and len(new) < len(old) and not is_dated:
        some = np.random.default_rng(0).permutation(old)[: max(len(new), 1_000)]
        before = 1 - len(pd.unique(some)) / len(some)
    likely = 1 - (1 - min(1, before + 3 / len(old))) ** max(1, len(new) / len(old))
    likely = min(2 * likely, (1 + likely) / 2)
    found = {"repeat an earlier row of the batch": _copies(new, others)}
    if case.rows.time is not None and 2 * len(new) < len(old):
        found["are in the baseline already"] = int(np.isin(new, old).sum())
    for what, copies in found.items():
        if copies > max(2, likely * len(new)) and (
            surprise := count_surprise(copies, len(new), likely)
        ) > math.log(RARELY):
            words = f"{{copies}} of the {{rows}} rows {what}; in the baseline, {{before}} repeat."
            yield Overall(
                "repeat",
                (),
                surprise,
                words,
                {"copies": copies, "rows": len(new), "before": float(before)},
                key="rows",
                figure=copies,
            )
            return
