"""Gather what the picture of an issue shows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pandas_outlier._audit.views.data import Bars, Listing, Panel
from pandas_outlier._common.statistics import spaced_sample
from pandas_outlier._display.values import show_label, show_value
from pandas_outlier._engine.findings.comparison import Condition
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.reasoning import RowFindings
from pandas_outlier._engine.views.comparisons import conditions_text
from pandas_outlier._table.column import Column

# More dots would only make the file larger. The farthest rows are drawn whatever the sample.
_MOST_DRAWN = {"suspect": 200, "comparable": 400, "other": 1_200}
_FARTHEST_ROWS = 10  # These are drawn at each end of a column, so that its range shows.
_MOST_PEER_GROUPS = 20  # Each group of comparable rows takes a pass over the table.
_MOST_BARS = 10  # More would make the chart taller than the rows below it.
_MOST_LISTED = 5  # A listing only gives examples.
_MOST_SERIES = 2  # A picture over time takes a panel for each series.
_ROWS_AROUND = 60  # Enough of a series around its suspect to show the trend and a short season.


class Illustrator:
    """Chooses the kind of picture for an issue, and samples the rows that it shows."""

    def __init__(self, row_findings: RowFindings, labels: pd.Index) -> None:
        """Take the findings, and the index of the frame, whose rows end the case."""
        self._findings, self._case, self._labels = row_findings, row_findings.case, labels
        self._is_ordinary = self._case.reference.copy()
        self._reported = [findings[0].row for findings in row_findings.by_row]
        self._is_ordinary[self._reported] = False
        self._sorted_columns = {own.field: own for own in row_findings.describer.finder.columns}

    def picture(self, findings: Sequence[Finding]) -> list[Panel] | Bars | Listing:
        """Return the picture for an issue's findings, of which the strongest comes first.

        Identifiers and broken laws get a listing, and findings about time a series. Any other
        column is set against the one that most of the findings rest on.
        """
        rows, first = self._case.rows, findings[0]
        if first.columns[0] >= len(rows.features) or (first.breaks_a_law and not first.error_type):
            return self._listing(findings)
        suspect = rows.columns[first.columns[0]]
        findings = [finding for finding in findings if finding.columns[0] == first.columns[0]]
        if first.kind == "time":
            return self._over_time(suspect, findings)
        named = Counter(
            j for finding in findings if finding.kind != "many" for j in finding.columns[1:]
        )
        partners = [
            rows.columns[j] for j, count in named.most_common() if 2 * count >= len(findings)
        ]
        has_several = bool(named) and len(partners) != 1 and suspect.kind == "number"
        return self._against(suspect, [*partners, *rows.context], findings, has_several)

    def _against(
        self,
        suspect: Column,
        against: Sequence[Column],
        findings: Sequence[Finding],
        has_several: bool,
    ) -> list[Panel] | Bars:
        """Return a plot of `suspect` against the first of `against`, or else of it alone.

        If the findings rest on several columns, it is set against its expected value instead.
        """
        if has_several and (own := self._against_expected(suspect, findings)):
            return [own]
        if not against and (suspect.is_category or findings[0].kind == "missing"):
            return self._bars(suspect, findings)
        other = next(iter(against), None)
        return [self._panel(suspect, other, findings, self._peer_masks(findings))]

    def _peer_masks(self, findings: Sequence[Finding]) -> dict[str, np.ndarray]:
        """Split the ordinary rows into those that a finding was compared with, and the others."""
        groups = dict.fromkeys(r.conditions for r in findings if r.comparison and r.conditions)
        is_peer = np.zeros(len(self._case.rows), dtype=bool)
        for conditions in list(groups)[:_MOST_PEER_GROUPS]:
            is_peer |= self._meeting(conditions)
        return {"comparable": self._is_ordinary & is_peer, "other": self._is_ordinary & ~is_peer}

    def _against_expected(self, suspect: Column, findings: Sequence[Finding]) -> Panel | None:
        """Return a panel of observed against predicted values, or None if none were predicted."""
        masks = {"other": self._is_ordinary & ~suspect.missing}
        rows = np.concatenate(list(self._drawn(suspect, findings, masks).values()))
        if (expected := self._findings.expected(findings[0], findings[0].columns[0], rows)) is None:
            return None
        values = np.full(len(suspect.values), np.nan)
        own = [r for r in findings if not np.isnan(r.expected)]
        values[rows] = np.where(np.isfinite(expected), expected, np.nan)
        values[[finding.row for finding in own]] = [finding.expected for finding in own]
        field = replace(suspect.field, label=f"expected {show_label(suspect.label)}")
        return self._panel(suspect, Column(field, values), findings, masks)

    def _listing(self, findings: Sequence[Finding]) -> Listing:
        """Return the commonest pairs of found and expected values, with their counts."""
        lines = Counter(map(_found_and_expected, findings))
        shown = [[*line, f"{count:,}"] for line, count in lines.most_common(_MOST_LISTED)]
        header = ["Column", "Found", "Expected", "Rows"]
        if not any(line[2] for line in shown):
            header, *shown = ([*line[:2], line[3]] for line in (header, *shown))
        if len({line[0] for line in shown}) == 1:
            header, shown = [shown[0][0], *header[2:]], [line[1:] for line in shown]
        return Listing(header, shown)

    def _drawn(
        self, suspect: Column, findings: Sequence[Finding], masks: dict[str, np.ndarray]
    ) -> dict[str, np.ndarray]:
        """Return the rows to draw, by role: the strongest suspects, and samples of `masks`."""
        drawn = {
            "suspect": np.array([finding.row for finding in findings[: _MOST_DRAWN["suspect"]]])
        }
        return drawn | {role: _sample(suspect, m, _MOST_DRAWN[role]) for role, m in masks.items()}

    def _meeting(self, conditions: Sequence[Condition]) -> np.ndarray:
        """Return a mask of the rows that meet all of these conditions."""
        met = np.ones(len(self._case.rows), dtype=bool)
        for condition in conditions:
            met &= self._sorted_columns[condition.cell.field].meets(slice(None), condition)
        return met

    def _panel(
        self,
        suspect: Column,
        against: Column | None,
        findings: Sequence[Finding],
        masks: dict[str, np.ndarray],
        caption: str = "",
    ) -> Panel:
        """Return a panel of the suspects, and of a sample of the rows in each of `masks`."""
        shown = findings[: _MOST_DRAWN["suspect"]]
        drawn = self._drawn(suspect, findings, masks)
        rows = np.concatenate(list(drawn.values()))
        return Panel(
            suspect=suspect.take(rows),
            against=None if against is None else against.take(rows),
            roles=np.repeat(list(drawn), [len(own) for own in drawn.values()]),
            totals={"suspect": len(findings)} | {role: int(m.sum()) for role, m in masks.items()},
            labels=[self._labels[finding.row - len(self._case.rows)] for finding in shown],
            usual=np.array([finding.usual for finding in shown]).T,
            is_series=against is not None and against is self._case.rows.time,
            caption=caption,
        )

    def _over_time(self, suspect: Column, findings: Sequence[Finding]) -> list[Panel]:
        """Return a panel for each of the strongest suspects, with its series around its time."""
        time = self._case.rows.time
        assert time is not None
        panels: list[Panel] = []
        while findings and len(panels) < _MOST_SERIES:
            row = findings[0].row
            context = [
                Condition(self._sorted_columns[c.field].cell(row)) for c in self._case.rows.context
            ]
            is_near = self._meeting(context) & ~time.missing & ~suspect.missing
            away = np.abs(time.values - time.values[row])
            is_near &= away <= np.sort(away[is_near])[:_ROWS_AROUND][-1]
            here = [finding for finding in findings if is_near[finding.row]]
            findings = [finding for finding in findings if not is_near[finding.row]]
            is_near[[finding.row for finding in here]] = False
            masks = {
                "comparable": is_near & self._is_ordinary,
                "other": is_near & ~self._is_ordinary,
            }
            panels.append(self._panel(suspect, time, here, masks, conditions_text(tuple(context))))
        return panels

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


def _found_and_expected(finding: Finding) -> tuple[str, str, str]:
    """Return the texts of a finding's column, its value and the value that was expected."""
    cell = finding.cell
    right = finding.fix.values[finding.columns[0]] if finding.fix else finding.expected
    if not isinstance(right, str):
        right = "" if np.isnan(right) else show_value(cell.field, right, cell.decimals)
    found = finding.unread or show_value(cell.field, cell.value, cell.decimals)
    return show_label(cell.field.label), found, right


def _sample(column: Column, mask: np.ndarray, size: int) -> np.ndarray:
    """Return an even sample of the masked rows, together with the lowest and the highest."""
    rows = np.flatnonzero(mask)
    if len(rows) <= size:
        return rows
    values = column.values[rows]
    ends = [np.argpartition(sign * values, _FARTHEST_ROWS)[:_FARTHEST_ROWS] for sign in (1, -1)]
    return np.union1d(spaced_sample(rows, size, seed=0), rows[np.concatenate(ends)])
