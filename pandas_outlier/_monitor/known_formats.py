"""Find the suspect cells of new rows, except for formats that the history has had all along.

A minus sign, the format of an identifier, a word among numbers, and the capitals or punctuation of
a text are no errors in a new row if the history often has them. A value of the wrong size is
reported however often the history has one.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import present
from pandas_outlier._engine.case import Case
from pandas_outlier._engine.engine import Engine
from pandas_outlier._engine.findings.finding import Finding, Fix
from pandas_outlier._engine.options import Ranking
from pandas_outlier._engine.ranking import find_rows
from pandas_outlier._engine.reasoning import RowFindings
from pandas_outlier._table.digests import form_of
from pandas_outlier._table.redacted import RedactedLevel

# A format needs this many rows of the history, or this many levels that are typed in two ways.
_LEAST_ROWS = 5
# A sign or an identifier's format also needs this share, as a long history has a few of any error.
_LEAST_SHARE = 0.01


class _KnownFormats:
    """The formats of a history's cells. `finding in known` says whether one explains a finding."""

    def __init__(self, case: Case) -> None:
        """Prepare the counts of each column, which are only made when a finding needs them."""
        self._case = case
        self._least = max(_LEAST_ROWS, _LEAST_SHARE * int(case.reference.sum()))
        self._past, self._forms = cache(self._sorted_values), cache(self._rows_by_form)
        self._words, self._respelt = cache(self._rows_by_word), cache(self._respelt_levels)

    def __contains__(self, finding: Finding) -> bool:
        """Return whether the history has had the format that the finding objects to.

        An unparseable word is known if five rows of the history have it. So is a spelling that
        differs only in case or punctuation, which is also known if five of the column's levels have
        such variants. A pattern of letters and digits needs 1% of the rows as well. A negative
        number is known if negatives are that common, yet a minority of the values, and five are as
        low as it is.
        """
        j, cell = finding.columns[0], finding.cell
        if finding.unread is not None:
            return self._words(j).get(finding.unread, 0) >= _LEAST_ROWS
        if finding.cause == "form" and cell.field.is_category:
            return self._forms(j).get(form_of(cell.name), 0) >= self._least
        if finding.cause == "spelling" and finding.fix:
            right = cell.at(float(finding.fix.values[j])).name
            rows = int(np.sum(self._past(j) == cell.value))
            is_usual = max(rows, self._respelt(j)) >= _LEAST_ROWS
            return is_usual and _letters(cell.name) == _letters(right)
        if finding.cause == "sign" and cell.value < 0:
            past = self._past(j)
            as_low, negative = past.searchsorted(cell.value, "right"), past.searchsorted(0)
            return bool(as_low >= _LEAST_ROWS and self._least <= negative < len(past) / 2)
        return False

    def _sorted_values(self, j: int) -> np.ndarray:
        """Return the history's values or category codes in column `j`, sorted and without NaN."""
        return np.sort(present(self._case.rows.columns[j].values[self._case.reference]))

    def _rows_by_form(self, j: int) -> pd.Series:
        """Count the history's rows by their pattern of letters and digits, such as AA-999."""
        forms = [form_of(text or "") for text in self._case.rows.columns[j].field.level_texts]
        return pd.Series(forms).take(self._past(j)).value_counts()

    def _rows_by_word(self, j: int) -> pd.Series:
        """Count the history's rows by the text that could not be parsed in column `j`."""
        return pd.Series(
            self._case.rows.columns[j].take(self._case.reference).unparsed
        ).value_counts()

    def _respelt_levels(self, j: int) -> int:
        """Count the history's levels that differ from another only in case or punctuation."""
        texts = self._case.rows.columns[j].field.level_texts
        known = [_letters(texts[code] or "") for code in np.unique(self._past(j))]
        return len(known) - len(set(known))


def _without_known_formats(row_findings: RowFindings) -> RowFindings:
    """Return the findings without those about a format that is common in the history.

    A fix is also removed if it would write a redacted identifier, whose text is unknown.
    """
    known = _KnownFormats(row_findings.case)
    kept = ([each for each in findings if each not in known] for findings in row_findings.by_row)
    # A row whose only clear findings were dropped is not reported for its weak ones.
    pairs = zip(kept, row_findings.by_row, strict=True)
    by_row = [
        findings
        for findings, before in pairs
        if findings and findings[0].is_clear == before[0].is_clear
    ]
    for finding in (each for findings in by_row for each in findings):
        if finding.fix and _writes_a_redacted_level(finding.fix, row_findings.case):
            finding.fix = None
    return replace(row_findings, by_row=sorted(by_row, key=lambda findings: -findings[0].evidence))


def _writes_a_redacted_level(fix: Fix, case: Case) -> bool:
    """Return whether the fix's new value is a level whose text a saved file did not keep."""
    columns = case.rows.columns
    return any(
        isinstance(columns[j].field.levels[int(value)], RedactedLevel)
        for j, value in fix.values.items()
        if columns[j].is_category and not isinstance(value, str) and value >= 0
    )


def _letters(text: str) -> str:
    """Return only the letters and digits of a text, in lower case."""
    return "".join(filter(str.isalnum, text.casefold()))


def find_new_rows(engine: Engine, case: Case, ranking: Ranking, run: Run) -> RowFindings:
    """Return the findings about the new rows, except for formats that the history has too.

    With `top`, the engine is asked for spare rows, so that enough are left once some are dropped.
    The caller cuts the result to `top`.
    """
    ranking = replace(ranking, is_reviewed=True)
    return _without_known_formats(
        find_rows(engine, case, np.flatnonzero(case.is_new), ranking, run)
    )
