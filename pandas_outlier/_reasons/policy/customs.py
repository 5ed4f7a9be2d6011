"""What a history has all along is that feed's custom, and no reason in a new row.

That goes for a sign, the form of a code, and the case or marks of a text. A wrong size stays wrong.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from pandas_outlier._reasons.facts.finding import Finding
from pandas_outlier._reasons.reasoning import Audit
from pandas_outlier._table.sealed import form_of

# So many rows of the history must have it. A sign or a form takes this share of them too.
_LEAST_ROWS, _LEAST_SHARE = 5, 0.01


def without_customs(audit: Audit) -> Audit:
    """Of a baseline's case."""
    case = audit.case
    least = max(_LEAST_ROWS, _LEAST_SHARE * case.reference.sum())

    @cache
    def past(j: int) -> np.ndarray:
        return np.sort(case.rows.columns[j].values[case.reference])

    @cache
    def forms(j: int) -> pd.Series:
        texts = case.rows.columns[j].field.level_texts
        return pd.Series([form_of(text or "") for text in texts]).take(past(j)).value_counts()

    def is_custom(finding: Finding) -> bool:
        j, cell = finding.columns[0], finding.cell
        if finding.cause == "form" and cell.field.is_category:
            return forms(j).get(form_of(cell.name), 0) >= least
        if finding.cause == "spelling" and finding.fix:
            right = cell.at(float(finding.fix.values[j])).name
            rows = int(np.sum(past(j) == cell.value))
            return rows >= _LEAST_ROWS and _letters(cell.name) == _letters(right)
        if finding.cause == "sign" and cell.value < 0:
            as_low, negative = past(j).searchsorted([cell.value, np.nextafter(0, -1)], "right")
            return as_low >= _LEAST_ROWS and least <= negative < len(past(j)) / 2
        return False

    kept = ([each for each in own if not is_custom(each)] for own in audit.by_row)
    # A row that is left with weak reasons alone was there for its custom.
    pairs = zip(kept, audit.by_row, strict=True)
    by_row = [own for own, before in pairs if own and own[0].is_clear == before[0].is_clear]
    return replace(audit, by_row=sorted(by_row, key=lambda own: -own[0].evidence))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
