"""Which findings the accepted lines of `issues` silence."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from pandas_outlier._reasons.case import Rows
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.finding import Finding
from pandas_outlier._reasons.issues import gather
from pandas_outlier._reasons.overall.finding import Overall
from pandas_outlier._reasons.reasoning import Audit
from pandas_outlier._render.reasons.keys import key_of, overall_key
from pandas_outlier._results.reasons.tables import numbers_of

# A line silences its issue up to so many times as far from the usual as it went.
_REACH = 2
_ROUNDING = 1e-12  # What a trip through a file may do to a number.


class AcceptedIssues:
    def __init__(self, tables: Iterable[pd.DataFrame]) -> None:
        self._ranges = defaultdict[str, list[tuple[float, float]]](list)
        for table in tables:
            lines = table[table["key"].notna()]
            ends = (
                pd.to_numeric(lines[end]).to_numpy(float, na_value=np.nan)
                for end in ("low", "high")
            )
            for key, low, high in zip(lines["key"], *ends, strict=True):
                self._ranges[str(key)].append(
                    (low - _ROUNDING * abs(low), high + _ROUNDING * abs(high))
                )

    def cover(self, finding: Overall, rows: Rows) -> bool:
        return self.reach(overall_key(finding, rows), finding.figure, finding.usual)

    def reach(self, key: str, value: float, usual: float) -> bool:
        return any(_is_in_reach(value, usual, *ends) for ends in self._ranges.get(key, ()))

    def among(self, audit: Audit) -> set[Finding]:
        """Where all of an issue's own findings are silenced, so is what else its events show."""
        clear = [each for own in audit.by_row for each in own if each.is_clear and self._ranges]
        fine = {finding for finding in clear if self._silence(finding, audit.describer)}
        for issue in gather(clear, audit.describer) if fine else ():
            if fine.issuperset(issue.findings):
                fine.update(issue.all_findings)
        return fine

    def _silence(self, finding: Finding, describer: Describer) -> bool:
        columns, (value, expected, *_) = describer.case.rows.columns, numbers_of(finding)
        # Without a range to hold it to, a slip is only silenced by its own key.
        topics = finding.topics[1:] if finding.slip and math.isnan(value) else finding.topics
        keys = [key_of(columns[topic.column].label, topic.key) for topic in topics]
        median = describer.finder.peers(finding.columns[0], ()).median + finding.cell.field.offset
        for low, high in (ends for key in keys for ends in self._ranges.get(key, ())):
            # If this row expects as much as the line had, the column's middle is the usual.
            is_beyond = high > expected if value > expected else low < expected
            if _is_in_reach(value, expected if is_beyond else median, low, high):
                return True
        # What is far out by itself may be taken for a slip on one day, and not on another.
        own = key_of(finding.cell.field.label, "")
        ranges = (
            ends for key, lines in self._ranges.items() if key.startswith(own) for ends in lines
        )
        return finding.kind == "extreme" and any(low <= value <= high for low, high in ranges)


def _is_in_reach(value: float, usual: float, low: float, high: float) -> bool:
    """True also where there is no number to go by."""
    return not abs(value - usual) > _REACH * max(abs(low - usual), abs(high - usual))
