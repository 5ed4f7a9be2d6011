"""Find the cells that the rest of the table shows to be meant as they stand.

A witness looks only at a cell's old and new values. An objection overrules it: the value is common,
it is a convention, another column of its row explains it, it is a total, it may be another name, or
the new value would not be in the column's format.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._audit.issues.grouping import clear_findings
from pandas_outlier._engine.findings.finding import Fix
from pandas_outlier._engine.reasoning import RowFindings
from pandas_outlier._table.cells import distinct_values
from pandas_outlier._table.column import Column
from pandas_outlier._table.conversion import fits_the_format
from pandas_outlier._table.fillers import marks_an_open_end

# A value in this share of the rows is part of what the column holds, and no accident.
_COMMON_SHARE = 0.1
# In a short table, fewer rows than this reach that share by accident.
_COMMON_ROWS = 5
# The significance level for one column explaining some cells. It is not corrected for the number
# of columns, because an objection that is wrong only leaves a fix to the user.
_SIGNIFICANCE = 0.02
# A column repeats another if they are equal in this share of the rows that have both.
_COPY_SHARE = 0.9
# A total may miss the sum of its parts by this share, since each part was rounded by itself.
_ROUNDING = 0.002
# A column of whole numbers may hold this share of fractions, as errors that went unnoticed.
_UNNOTICED = 0.01
# A column was typed by hand if it has this many different misspellings.
_SEVERAL_TYPOS = 3
_DOUBLED = re.compile(r"([^\W\d])\1")
_TOTAL = re.compile(r"\b(sub|grand)?(totals?|sum)\b|\boverall\b", re.IGNORECASE)


class _Line(NamedTuple):
    """What one line of fixes does to one column. Arrays have an entry for each changed row."""

    j: int
    column: Column
    rows: np.ndarray
    old: np.ndarray
    new: np.ndarray  # NaN for a missing value, and for text that is no level of the column.


class Objections:
    """Compares fixes with the rest of the table. The rows of `frame` are the last of the case."""

    def __init__(self, row_findings: RowFindings, frame: pd.DataFrame) -> None:
        self._columns, self._describer = row_findings.case.rows.columns, row_findings.describer
        self._frame, self._first = frame, len(row_findings.case.rows) - len(frame)
        # By column: the rows with a clear finding, and those whose cell looks like an entry error.
        self._suspects = defaultdict[int, list[int]](list)
        self._mistyped = defaultdict[int, list[int]](list)
        for finding in clear_findings(row_findings):
            self._suspects[finding.columns[0]].append(finding.row)
            for j in finding.fix.values if finding.fix and finding.fix.undoes_entry_error else ():
                self._mistyped[j].append(finding.row)

    def against(self, rows: Sequence[int], fixes: Sequence[Fix]) -> np.ndarray:
        """Return a mask of the rows that should keep their values, among those of one line."""
        at, objected = np.array(rows), np.zeros(len(rows), dtype=bool)
        for j in fixes[0].values:
            new = [np.nan if isinstance(fix.values[j], str) else fix.values[j] for fix in fixes]
            line = _Line(j, self._columns[j], at, self._columns[j].values[at], np.array(new))
            objected |= self._is_conventional(line) | self._leaves_the_format(line)
            objected |= self._is_repeated(line) | self._may_be_another_name(line)
            # A filler such as -999 is no measurement, however many rows have it and whichever do.
            if line.column.kind != "number" or not (np.isnan(line.new) & (line.old < 0)).all():
                objected |= _is_common(line) | self._is_explained(line) | self._is_a_total(line)
        return objected

    def _is_conventional(self, line: _Line) -> np.ndarray:
        """Mark the values that stand for an open end, such as 9999-12-31."""
        return marks_an_open_end(line.column.field, line.old, self._describer.trusted(line.j))

    def _may_be_another_name(self, line: _Line) -> bool:
        """Return whether the fix only makes a letter single or double, as in Philips and Phillips.

        Real names often differ in that way. It points to a typing error only in a column that was
        evidently typed by hand, because it has several different misspellings.
        """
        field = line.column.field
        if not field.is_category or np.isnan(line.new[0]):
            return False
        old, new = (field.level_name(int(own[0])).casefold() for own in (line.old, line.new))
        is_doubling = old != new and _DOUBLED.sub(r"\1", old) == _DOUBLED.sub(r"\1", new)
        return is_doubling and len(set(line.column.values[self._mistyped[line.j]])) < _SEVERAL_TYPOS

    def _leaves_the_format(self, line: _Line) -> np.ndarray:
        """Mark a fraction among whole numbers, and a value that the column's text cannot hold."""
        field, others = line.column.field, self._describer.trusted(line.j)
        if field.kind == "number" and np.sum(others % 1 > 0) <= _UNNOTICED * len(others):
            return line.new % 1 > 0
        return np.array([not fits_the_format(field, value) for value in line.new.tolist()])

    def _is_repeated(self, line: _Line) -> np.ndarray:
        """Mark the cells that another cell of their row repeats. A fix would set the two apart.

        Numbers are often equal by chance, so for them the two columns must be equal as a rule.
        """
        found, frame = np.zeros(len(line.rows), dtype=bool), self._frame
        if line.column.label not in list(frame.columns):
            return found
        own = list(frame.columns).index(line.column.label)
        codes, distinct = self._cells[own]
        rows = line.rows - self._first
        for k, (other_codes, other_distinct) in enumerate(self._cells):
            pairs = zip(codes[rows].tolist(), other_codes[rows].tolist(), strict=True)
            if k == own or not any(
                min(a, b) >= 0 and distinct[a] == other_distinct[b] for a, b in pairs
            ):
                continue
            as_own = np.append(distinct.get_indexer(other_distinct), -1)[other_codes]
            has_both = (codes >= 0) & (other_codes >= 0)
            is_equal = has_both & (as_own == codes)
            if line.column.is_category or is_equal.sum() >= _COPY_SHARE * has_both.sum():
                found |= is_equal[rows]
        return found

    def _is_explained(self, line: _Line) -> np.ndarray:
        """Mark the rows that another column sets apart from those with an ordinary value.

        For a category, the ordinary rows are those that already have the new level.
        """
        is_ordinary = ~line.column.missing
        if line.column.is_category and not np.isnan(line.new).any():
            is_ordinary = np.isin(line.column.values, line.new)
        is_ordinary[[*self._suspects[line.j], *line.rows]] = False
        ordinary, found = np.flatnonzero(is_ordinary), np.zeros(len(line.rows), dtype=bool)
        for groups in self._groupings(line.column):
            found |= _in_groups_of_their_own(groups[line.rows], groups[ordinary])
        return found

    def _is_a_total(self, line: _Line) -> np.ndarray:
        """Mark the numbers that are labelled as totals, or that are the sum of other rows.

        The parts may be the whole column, the rows above or below up to the next changed one, or
        the rows that share a level of another column.
        """
        is_large = np.abs(line.old) > np.abs(line.new)
        if line.column.kind not in ("number", "duration") or not is_large.any():
            return np.zeros(len(line.rows), dtype=bool)
        parts = np.nan_to_num(line.column.values)
        parts[[*self._suspects[line.j], *line.rows]] = parts[: self._first] = 0
        whole = np.nansum(line.column.values[self._first :]) - line.old
        is_cut = np.isin(np.arange(len(parts)), [*self._suspects[line.j], *line.rows])
        runs = np.cumsum(is_cut)
        sums = [whole, np.full(len(whole), parts.sum())]
        for groups in (runs, runs - is_cut, *self._groupings(line.column)):
            sums.append(np.bincount(groups + 1, parts)[groups[line.rows] + 1])
        is_a_sum = np.isclose(sums, line.old, rtol=_ROUNDING, atol=0).any(axis=0)
        return is_large & (is_a_sum | self._is_labelled_as_a_total(line.rows - self._first))

    def _is_labelled_as_a_total(self, rows: np.ndarray) -> np.ndarray:
        """Mark the rows whose index or a cell says "Total", unless most rows have that cell."""
        found = np.array([_names_a_total(str(label)) for label in self._frame.index[rows]])
        for codes, distinct in self._cells:
            for code in np.unique(codes[rows]).tolist():
                if code >= 0 and _names_a_total(distinct[code]):
                    found |= (codes[rows] == code) & (2 * np.sum(codes == code) < len(codes))
        return found

    def _groupings(self, target: Column) -> Iterator[np.ndarray]:
        """Yield each row's group under every grouping column except `target`."""
        return (groups for label, groups in self._groups.items() if label != target.label)

    @cached_property
    def _cells(self) -> list[tuple[np.ndarray, pd.Index]]:
        """Each column of the frame, factorized into codes and distinct values."""
        found = []
        for _, series in self._frame.items():
            try:
                codes, distinct = distinct_values(series)
            except ValueError:  # Lists and dicts explain nothing.
                codes, distinct = np.full(len(series), -1), np.array([])
            # Floats are mostly distinct, and as Python objects they would take four times the room.
            dtype = float if series.dtype == float else object
            found.append((codes, pd.Index(distinct, dtype=dtype)))
        return found

    @cached_property
    def _groups(self) -> dict[object, np.ndarray]:
        """By label, the group of each row in each column that may name a kind of row, or -1.

        Missing values are a group, and columns that were not examined count too. Dates do not:
        that a fault lasted for a day does not make it right. Nor does a cell that looks like an
        entry error itself.
        """
        found: dict[object, np.ndarray] = {}
        examined = {column.label for column in self._columns}
        for (label, series), (codes, _) in zip(self._frame.items(), self._cells, strict=True):
            if label not in examined and series.dtype.kind not in "fmM":
                found[label] = np.append(np.full(self._first, -1), codes + 1)
        for j, column in enumerate(self._columns):
            is_number = column.kind == "number" and not column.field.is_year
            if column.is_category or (is_number and not (column.values % 1 > 0).any()):
                found[column.label] = pd.factorize(column.values, use_na_sentinel=False)[0]
                found[column.label][self._mistyped[j]] = -1
        return found


def _names_a_total(value: object) -> bool:
    return isinstance(value, str) and bool(_TOTAL.search(value))


def _is_common(line: _Line) -> np.ndarray:
    """Mark the values that many rows have, and the levels that outnumber their replacement."""
    known = pd.Series(line.column.values[~line.column.missing])
    counts = known.value_counts()
    old, new = (counts.reindex(values).to_numpy() for values in (line.old, line.new))
    is_common = old >= max(_COMMON_SHARE * len(known), _COMMON_ROWS)
    return is_common | (old > new) if line.column.is_category else is_common


def _in_groups_of_their_own(suspect: np.ndarray, ordinary: np.ndarray) -> np.ndarray:
    """Return a mask of the suspect rows that dominate their group, more often than by chance.

    Both arguments give each row's group, or -1. If rows were suspect at random, the number of
    suspects in a group would be binomial, and the number of groups with a majority of suspects
    about Poisson. That test is made for groups with at least 1 suspect, then 2 and so on. An
    identifier, whose groups are all single rows, therefore explains nothing, while the only row in
    yen is explained.
    """
    from scipy.special import bdtrc, pdtrc

    sizes = np.bincount(np.append(suspect, ordinary) + 1)
    counts = np.bincount(suspect + 1, minlength=len(sizes))
    sizes[0] = counts[0] = 0
    is_dominated, rate = 2 * counts > sizes, counts.sum() / max(1, sizes.sum())
    size, groups = np.unique(sizes, return_counts=True)
    for least in np.unique(counts[is_dominated]).tolist():
        needed = np.maximum(least, size // 2 + 1)
        expected = groups @ bdtrc(np.minimum(needed - 1, size), size, rate)
        is_explained = is_dominated & (counts >= least)
        if pdtrc(is_explained.sum() - 1, expected) < _SIGNIFICANCE:
            return is_explained[suspect + 1]
    return np.zeros(len(suspect), dtype=bool)
