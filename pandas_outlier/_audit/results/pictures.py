"""Gather what the picture of an issue shows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pandas_outlier._audit.views.data import ROLES, Bars, Scatter
from pandas_outlier._common.statistics import spaced_sample
from pandas_outlier._display.values import show_label
from pandas_outlier._engine.findings.comparison import Condition
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.reasoning import RowFindings
from pandas_outlier._engine.views.comparisons import conditions_text
from pandas_outlier._table.column import Column

# More dots of each role would only make the file larger.
_MOST_SUSPECTS, _MOST_PEERS, _MOST_OTHERS = 200, 400, 1_200
_FARTHEST_ROWS = 10  # These are drawn at each end of a column, so that its range shows.
_MOST_PEER_GROUPS = 20  # Each group of comparable rows takes a pass over the table.
_MOST_BARS = 10  # More would make the chart taller than the rows below it.
_ROWS_AROUND = 60  # Enough of a series around its suspect to show the trend and a short season.


class Illustrator:
    """Chooses the kind of picture for an issue, and samples the rows that it shows."""

    def __init__(self, row_findings: RowFindings) -> None:
        self._findings, self._case = row_findings, row_findings.case
        self._is_ordinary = self._case.reference.copy()
        self._reported = [findings[0].row for findings in row_findings.by_row]
        self._is_ordinary[self._reported] = False
        self._sorted_columns = {own.field: own for own in row_findings.describer.finder.columns}

    def picture(self, findings: Sequence[Finding]) -> Scatter | Bars | None:
        """Return the picture for an issue's findings, of which the strongest comes first.

        Findings about time get a series. Any other column is plotted against the one that most of
        the findings rest on, against its predicted value if they rest on several, or else alone.
        Identifiers and broken laws get no picture, since their rows show all there is to see.
        """
        rows, first = self._case.rows, findings[0]
        j = first.columns[0]
        if j >= len(rows.features) or (first.breaks_a_law and not first.error_type):
            return None
        suspect, findings = rows.columns[j], [each for each in findings if each.columns[0] == j]
        if first.kind == "time":
            return self._over_time(suspect, findings)
        named = Counter(k for each in findings if each.kind != "many" for k in each.columns[1:])
        partners = [
            rows.columns[k] for k, count in named.most_common() if 2 * count >= len(findings)
        ]
        has_several = named and len(partners) != 1 and suspect.kind == "number"
        if has_several and (scatter := self._against_expected(suspect, findings)):
            return scatter
        against = next(iter([*partners, *rows.context]), None)
        if against is None and first.cell.is_level:
            return self._bars(suspect, findings)
        is_peer = np.zeros(len(rows), dtype=bool)
        groups = dict.fromkeys(f.conditions for f in findings if f.comparison and f.conditions)
        for conditions in list(groups)[:_MOST_PEER_GROUPS]:
            is_peer |= self._meeting(conditions)
        is_other = self._is_ordinary & ~is_peer
        drawn = _drawn(suspect, findings, self._is_ordinary & is_peer, is_other)
        return self._scatter(suspect, against, findings, drawn)

    def _against_expected(self, suspect: Column, findings: Sequence[Finding]) -> Scatter | None:
        """Return a plot of observed against predicted values, or None if none were predicted."""
        drawn = _drawn(suspect, findings, False, self._is_ordinary & ~suspect.missing)
        rows = np.concatenate(drawn)
        if (expected := self._findings.expected(findings[0], findings[0].columns[0], rows)) is None:
            return None
        values = np.full(len(suspect.values), np.nan)
        values[rows] = np.where(np.isfinite(expected), expected, np.nan)
        field = replace(suspect.field, label=f"expected {show_label(suspect.label)}")
        return self._scatter(suspect, Column(field, values), findings, drawn)

    def _meeting(self, conditions: Sequence[Condition]) -> np.ndarray:
        """Return a mask of the rows that meet all of these conditions."""
        met = np.ones(len(self._case.rows), dtype=bool)
        for condition in conditions:
            met &= self._sorted_columns[condition.cell.field].meets(slice(None), condition)
        return met

    def _scatter(
        self,
        suspect: Column,
        against: Column | None,
        findings: Sequence[Finding],
        drawn: list[np.ndarray],
    ) -> Scatter:
        """Return a plot of the rows that `_drawn` has chosen."""
        rows = np.concatenate(drawn)
        return Scatter(
            suspect=suspect.take(rows),
            against=against and against.take(rows),
            roles=np.repeat(ROLES, [len(own) for own in drawn]),
            usual=np.array([finding.usual for finding in findings[:_MOST_SUSPECTS]]).T,
            is_series=against is not None and against is self._case.rows.time,
        )

    def _over_time(self, suspect: Column, findings: Sequence[Finding]) -> Scatter:
        """Return a plot of the strongest suspect's series, around its time."""
        time, row = self._case.rows.time, findings[0].row
        assert time is not None
        context = tuple(
            Condition(self._sorted_columns[c.field].cell(row)) for c in self._case.rows.context
        )
        is_near = self._meeting(context) & ~time.missing & ~suspect.missing
        away = np.abs(time.values - time.values[row])
        is_near &= away <= np.sort(away[is_near])[:_ROWS_AROUND][-1]
        here = [finding for finding in findings if is_near[finding.row]]
        is_near[[finding.row for finding in here]] = False
        drawn = _drawn(suspect, here, is_near & self._is_ordinary, is_near & ~self._is_ordinary)
        return self._scatter(suspect, time, here, drawn)._replace(caption=conditions_text(context))

    def _bars(self, column: Column, findings: Sequence[Finding]) -> Bars:
        """Return the number of rows at the suspects' levels and at the commonest ones."""
        codes = column.values if column.is_category else column.missing.astype(int)
        is_counted = self._case.counted.copy()
        is_counted[self._reported] = True
        rows = np.bincount(codes[is_counted])
        own = list(dict.fromkeys(int(codes[finding.row]) for finding in findings))
        common = np.argsort(-rows, kind="stable")[: np.count_nonzero(rows)][:_MOST_BARS].tolist()
        shown = list(dict.fromkeys(own[: _MOST_BARS // 2] + common))[:_MOST_BARS]
        shown.sort(key=lambda code: -rows[code])
        name = (
            column.field.level_name if column.is_category else ["filled in", "missing"].__getitem__
        )
        counted = "baseline rows and suspect new rows" if self._case.is_new.any() else "rows"
        is_suspect = [code in own for code in shown]
        return Bars(column.label, list(map(name, shown)), rows[shown].tolist(), is_suspect, counted)


def _drawn(
    suspect: Column, findings: Sequence[Finding], is_peer: np.ndarray | bool, is_other: np.ndarray
) -> list[np.ndarray]:
    """Return the rows to draw for each of `ROLES`: the strongest suspects, and two samples."""
    return [
        np.array([finding.row for finding in findings[:_MOST_SUSPECTS]]),
        _sample(suspect, np.flatnonzero(is_peer), _MOST_PEERS),
        _sample(suspect, np.flatnonzero(is_other), _MOST_OTHERS),
    ]


def _sample(column: Column, rows: np.ndarray, size: int) -> np.ndarray:
    """Return an even sample of these rows, together with the lowest and the highest."""
    if len(rows) <= size:
        return rows
    values = column.values[rows]
    ends = [np.argpartition(sign * values, _FARTHEST_ROWS)[:_FARTHEST_ROWS] for sign in (1, -1)]
    return np.union1d(spaced_sample(rows, size, seed=0), rows[np.concatenate(ends)])
