"""Judges rows by their single cells, and by how many of those are far out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pandas_outlier._geometry.order import in_content_order
from pandas_outlier._reasons.blame import blame
from pandas_outlier._reasons.case import Aim, Finding
from pandas_outlier._reasons.cells import Cells, Coder
from pandas_outlier._reasons.check import Check
from pandas_outlier._reasons.checks import fit_checks
from pandas_outlier._reasons.evidence import SHARES, tempered
from pandas_outlier._reasons.many import NAMED, Many
from pandas_outlier._reasons.panel import Panel
from pandas_outlier._reasons.rows import Rows
from pandas_outlier._run import Run
from pandas_outlier._statistics import spaced_sample

# Beyond so many rows, a thousand groups have hundreds of rows each, and more would add nothing.
_FITTED_ROWS = 200_000
_ROWS_FOR_MANY = 20_000
# Rows are judged in chunks, whose evidence takes so many floats.
_FLOATS_AT_ONCE, _MOST_ROWS_AT_ONCE = 3_000_000, 20_000
# One row in ten is as unusual in several columns. Below that, a single cell is the better hint.
_WORTH_SAYING = math.log(10)


class Judge:
    def __init__(
        self, rows: Rows, reference: np.ndarray, targets: list[int], seed: int, run: Run
    ) -> None:
        ordered = in_content_order(rows.columns, reference, run)
        self.fitted = spaced_sample(ordered, _FITTED_ROWS, seed)
        fitted = rows.take(self.fitted)
        self.coder, self.targets = Coder(fitted, run), targets
        cells = Cells(self.coder, fitted, np.ones(len(fitted), dtype=bool), self.fitted)
        self.checks = fit_checks(cells, targets, seed, run)
        single = Panel([check for check in self.checks if check.family in ("extreme", "rarity")])
        size = min(_ROWS_FOR_MANY, max(500, _FLOATS_AT_ONCE // len(targets)))
        sample = cells.take(spaced_sample(np.arange(len(cells)), size, seed))
        is_number = np.array([not rows.features[j].is_category for j in single.targets])
        self.many = Many(single.alone(single.surprise(sample)), is_number)

    def chunks(self, rows: Rows, asked: np.ndarray, checks: int) -> Iterator[Cells]:
        is_own = np.zeros(len(rows), dtype=bool)
        is_own[self.fitted] = True
        step = min(_MOST_ROWS_AT_ONCE, max(100, _FLOATS_AT_ONCE // checks))
        for start in range(0, len(asked), step):
            chunk = asked[start : start + step]
            yield Cells(self.coder, rows.take(chunk), is_own[chunk], chunk)


class Hearing:
    """A judge at work on one table."""

    def __init__(self, judge: Judge, rows: Rows, over_time: Sequence[Check], aim: Aim) -> None:
        self._judge, self._rows, self._aim = judge, rows, aim
        fitting = [check for check in judge.checks if len(check.given) < aim.max_features]
        self._panel = Panel([*fitting, *over_time])
        self._weigher = _Weigher(self._panel, judge.many, aim)

    def screen(self, asked: np.ndarray, run: Run) -> np.ndarray:
        """Each row's strongest evidence."""
        parts = []
        chunks = self._judge.chunks(self._rows, asked, len(self._panel.checks))
        tasks = ((self._weigher, cells, run.quiet()) for cells in chunks)
        for part in run.map(_screen_chunk, tasks):
            parts.append(part)
            run.advance(len(part))
        return np.concatenate(parts)

    def findings(self, asked: np.ndarray, run: Run) -> Iterator[list[Finding]]:
        panel, aim, weigh = self._panel, self._aim, self._weigher
        # Each row may be judged again for each of its suspects.
        for cells in self._judge.chunks(self._rows, asked, 4 * len(panel.checks)):
            run.check()
            evidence, alone, many = weigh(cells)
            found = blame(panel, cells, lambda c: weigh(c)[0], evidence, aim.n_reasons, aim.clear)
            for row, own in enumerate(found):
                if many[row] > min(aim.clear, max(_WORTH_SAYING, own[0].evidence)):
                    own.append(self._in_many_columns(alone[:, row], float(many[row])))
                yield own
            run.advance(len(cells))

    def _in_many_columns(self, alone: np.ndarray, evidence: float) -> Finding:
        ranked = np.argsort(-alone, kind="stable")[: np.count_nonzero(alone > NAMED)]
        target, *others = self._panel.targets[ranked].tolist()
        return Finding("many", target, tuple(others), evidence)


@dataclass(frozen=True, eq=False)
class _Weigher:
    """All that a worker needs to judge rows."""

    panel: Panel
    many: Many
    aim: Aim

    def __call__(self, cells: Cells) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each check's evidence, each cell's surprise by itself, and the evidence of them all."""
        surprise = self.panel.surprise(cells)
        evidence = self.panel.evidence(surprise, cells, self.aim.seeks_errors)
        if self.aim.seeks_errors or self.aim.max_features < 2:
            return evidence, np.empty((0, len(cells))), np.full(len(cells), -np.inf)
        alone = self.panel.alone(surprise)
        return evidence, alone, tempered(self.many.surprise(alone) + math.log(SHARES["many"]))


def _screen_chunk(weigh: _Weigher, cells: Cells, run: Run) -> np.ndarray:
    run.check()
    evidence, _, many = weigh(cells)
    return np.maximum(evidence.max(axis=0), many)
