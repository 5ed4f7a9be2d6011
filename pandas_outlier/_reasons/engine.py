"""The engine: fitted on reference rows, and asked about any rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pandas_outlier._reasons.case import Aim, Case, Finding
from pandas_outlier._reasons.check import Prediction
from pandas_outlier._reasons.coding import fit_coding
from pandas_outlier._reasons.evidence import CLEAR_AMONG_ALL
from pandas_outlier._reasons.hidden.isolation import Isolation
from pandas_outlier._reasons.hidden.search import search_subspaces
from pandas_outlier._reasons.hidden.watch import Watch
from pandas_outlier._reasons.judge import Hearing, Judge
from pandas_outlier._reasons.ranking import ranked
from pandas_outlier._reasons.rows import Rows
from pandas_outlier._reasons.timeline import TimeCheck, Timeline
from pandas_outlier._run import Run
from pandas_outlier._table.column import context_codes

# A context with fewer reference rows says too little of its spread, and borrows the whole table.
LEAST_CONTEXT_ROWS = 8


class Engine:
    """Every case that it hears must hold the same reference rows, in the same positions.

    It has a judge within contexts and one for the whole table. Each is fitted when first needed:
    on the case at hand, or on the `history` that every case starts with.
    """

    def __init__(
        self, targets: list[int], max_features: int, seed: int, history: Rows | None = None
    ) -> None:
        self.targets, self.max_features, self.seed = targets, max_features, seed
        self._history = history
        self._judges: dict[bool, Judge] = {}
        self._watches: dict[bool, Watch] = {}

    def judge(self, rows: Rows, reference: np.ndarray, run: Run) -> Judge:
        if bool(rows.context) not in self._judges:
            rows = self._fitted_on(rows)
            self._judges[bool(rows.context)] = Judge(
                rows, reference[: len(rows)], self.targets, self.seed, run
            )
        return self._judges[bool(rows.context)]

    def watch(self, judge: Judge, rows: Rows, run: Run) -> Watch:
        if bool(rows.context) not in self._watches:
            self._watches[bool(rows.context)] = Watch(
                judge, self._fitted_on(rows), self.max_features, self.seed, run
            )
        return self._watches[bool(rows.context)]

    def _fitted_on(self, rows: Rows) -> Rows:
        """Not on a case's new levels, or its answers would depend on which case came first."""
        if self._history is None:
            return rows
        return self._history if rows.context else self._history.without_context()


class _Part(NamedTuple):
    """The rows that one judge hears."""

    slots: np.ndarray  # Among the asked rows.
    rows: Rows
    reference: np.ndarray
    judge: Judge
    hearing: Hearing


class Inquiry:
    """The engine at work on one case."""

    def __init__(self, engine: Engine, case: Case, aim: Aim, run: Run) -> None:
        self.case, self.aim, self.targets = case, aim, engine.targets
        self._engine, self._run = engine, run
        self._contexts = context_codes(case.rows.context)
        self._is_inside = np.zeros(len(case.rows), dtype=bool)
        if self._contexts is not None:
            sizes = np.bincount(self._contexts, case.reference)
            self._is_inside = sizes[self._contexts] >= LEAST_CONTEXT_ROWS
        self._over_time: list[TimeCheck] | None = None

    def prepare(self) -> None:
        """Fit now what the reference rows would need."""
        for part in self._parts(np.flatnonzero(self.case.reference)):
            self._engine.watch(part.judge, part.rows, self._run)

    def screen(self, asked: np.ndarray) -> np.ndarray:
        """Each row's strongest evidence."""
        evidence, run = np.empty(len(asked)), self._run
        for part in self._parts(asked):
            own, watch = asked[part.slots], self._engine.watch(part.judge, part.rows, run)
            run.stage("Judging rows", len(own))
            of_cells = part.hearing.screen(own, run)
            evidence[part.slots] = np.maximum(of_cells, watch.judge(part.rows, own, run)[0])
        return evidence

    def findings(self, asked: np.ndarray, searches: bool = False) -> list[list[Finding]]:
        """For each row, the strongest finding and other clear ones.

        With `searches`, subspaces are sought for these very rows, instead of watching a few.
        """
        findings: list[list[Finding]] = [[] for _ in asked]
        for part in self._parts(asked):
            own, run = asked[part.slots], self._run
            run.stage("Weighing evidence", len(own))
            of_cells = list(part.hearing.findings(own, run))
            if searches:
                hidden = self._search(part, own, of_cells)
            else:
                hidden = self._engine.watch(part.judge, part.rows, run).findings(
                    part.rows, own, run
                )
            is_borrowed = len(part.rows.context) < len(self.case.rows.context)
            for slot, found, corner in zip(part.slots.tolist(), of_cells, hidden, strict=True):
                found = ranked(found, corner, self.aim)
                if is_borrowed:
                    found = [replace(f, is_borrowed=f.family != "time") for f in found]
                findings[slot] = [self._in_true_time(f, int(asked[slot])) for f in found]
        return findings

    def judge_of(self, row: int) -> Judge:
        return next(self._parts(np.array([row]))).judge

    def deviations(self, check: Prediction, row: int) -> np.ndarray:
        """Of all rows, by a check that has judged this row. 0 where the check has no say."""
        part, parts = next(self._parts(np.array([row]))), []
        for cells in part.judge.chunks(part.rows, np.arange(len(part.rows)), 100):
            self._run.check()
            parts.append(np.where(check.judges(cells), check.deviations(cells), 0))
        deviations = np.concatenate(parts).round(6)
        return deviations * self._is_inside if part.rows.context else deviations

    def _in_true_time(self, finding: Finding, row: int) -> Finding:
        target = self.case.rows.features[finding.target]
        if self.case.moved is None or finding.target < 0 or target.is_category:
            return finding
        (value, low, high), way = finding.expected, float(self.case.way_back(finding.target, row))
        return replace(finding, expected=(value + way, low + way, high + way))

    def _parts(self, asked: np.ndarray) -> Iterator[_Part]:
        case, is_inside = self.case, self._is_inside[asked]
        for slots, rows, reference in (
            (np.flatnonzero(is_inside), case.judged, case.reference & self._is_inside),
            (np.flatnonzero(~is_inside), case.judged.without_context(), case.reference),
        ):
            if len(slots):
                judge = self._engine.judge(rows, reference, self._run)
                if self._over_time is None:
                    self._over_time = self._fit_time()
                hearing = Hearing(judge, rows, self._over_time, self.aim)
                yield _Part(slots, rows, reference, judge, hearing)

    def _fit_time(self) -> list[TimeCheck]:
        rows, run = self.case.rows, self._run
        if rows.time is None:
            return []
        contexts = np.zeros(len(rows), dtype=int) if self._contexts is None else self._contexts
        is_new = self.case.trusted & ~self.case.reference
        timeline, checks = Timeline(rows, contexts, self.case.trusted, is_new), []
        numbers = [j for j in self.targets if not rows.features[j].is_category]
        run.stage("Following time", len(numbers))
        for j in numbers:
            run.check()
            coding = fit_coding(rows.features[j].take(self.case.reference))
            if check := timeline.fit(j, rows.features[j].values, coding):
                is_moved = self.case.moved is not None
                checks.append(
                    check.moved(self.case.way_back(j, slice(None))) if is_moved else check
                )
            run.advance()
        return checks

    def _search(
        self, part: _Part, asked: np.ndarray, of_cells: list[list[Finding]]
    ) -> list[Finding | None]:
        """Not for rows that a value or its group accounts for beyond doubt."""
        hidden: list[Finding | None] = [None] * len(asked)
        slots = [
            i
            for i, found in enumerate(of_cells)
            if found[0].family == "model" or found[0].evidence < CLEAR_AMONG_ALL
        ]
        if slots:
            known, seed, run = self.case.counted, self._engine.seed, self._run
            isolation = Isolation(part.rows, part.reference, asked[slots], known, seed, run)
            found = search_subspaces(isolation, set(self.targets), self.aim.max_features, run)
            for slot, finding in zip(slots, found, strict=True):
                hidden[slot] = finding
        return hidden
