"""A number that does not fit its neighbors in time, or its hour, weekday or season."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pandas_outlier._engine.case import TIME, Case
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.checks.exact import LEAST_ROWS
from pandas_outlier._engine.checks.numbers import NumberCheck
from pandas_outlier._engine.findings.comparison import Condition
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.fitting.decomposition import Decomposition, Subject
from pandas_outlier._engine.fitting.timeline import Timeline, timeline_of
from pandas_outlier._engine.protocol import Check, Training
from pandas_outlier._table.column import combined_codes

_NEAR_STEPS = 5  # A row that is farther off in time is not named as a neighbor.
_FEW_ZEROS = 0.05  # As a share of the rows.
# Rows come in bursts if a row's moment has so many times as many rows as the usual moment.
_BURST = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class TimeCheck(NumberCheck):
    """Holds a forecast for each row of one case."""

    name = "time"
    description = "Is the number far from its neighbors in time, allowing for the season?"
    estimates = True
    subject: Subject
    forecasts: np.ndarray  # (2, rows): centers and spreads.
    neighbors: np.ndarray  # (2, rows): the trusted rows just before and after, or -1.
    ways_back: np.ndarray | None  # The forecasts are of the true values, not of those moved back.
    cycles: tuple[str, ...]

    @classmethod
    def fit(
        cls, training: Training, targets: list[int], earlier: Sequence[Check]
    ) -> Iterator[Check]:
        for subject, decomposition in courses(training, targets):
            if decomposition.tells_more_than_context:
                yield cls.of(subject, training.case).with_tails(training)

    @classmethod
    def of(cls, subject: Subject, case: Case) -> "TimeCheck":
        decomposition, size = decomposition_of(subject, case), len(case.rows)
        assert decomposition is not None
        rows, centers = decomposition.line.rows, decomposition.season + decomposition.level
        forecasts, neighbors = np.full((2, size), np.nan), np.full((2, size), -1, dtype=np.int32)
        forecasts[:, rows] = (
            centers,
            np.hypot(decomposition.spreads, decomposition.scale.rounding(centers)),
        )
        neighbors[:, rows] = np.append(rows, -1)[decomposition.near.beside(_NEAR_STEPS)]
        return cls(
            target=subject.target,
            given=(TIME,),
            scale=decomposition.scale,
            subject=subject,
            forecasts=forecasts,
            neighbors=neighbors,
            ways_back=None
            if case.adjusted is None
            else np.nan_to_num(
                case.series_values(subject.target) - case.judged.features[subject.target].values
            ),
            cycles=decomposition.cycles,
        )

    def for_case(self, case: Case) -> "TimeCheck":
        if not case.is_new.any():
            return self
        return replace(self.of(self.subject, case), tails=self.tails, judges_mode=self.judges_mode)

    def origin(self, cells: Cells) -> np.ndarray | None:
        return None if self.ways_back is None else -self.ways_back[cells.positions]

    def _forecast(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        return self.forecasts[0, cells.positions], self.forecasts[1, cells.positions]

    def describe(self, cells: Cells, i: int, describer: Describer) -> Finding:
        row, rows = int(cells.positions[i]), describer.case.rows
        if np.isnan(self.forecasts[:, row]).any():
            return describer.in_group(cells, i, self.target, ())
        found = self.estimated(cells, i, describer, "time")
        values = rows.features[self.target].values
        opening, parts = "{name} is {value} at {moment}", dict(found.parts)
        parts["moment"], joint = Condition(describer.cell(-1, row)), ","
        for word, other in zip(("after", "before"), self.neighbors[:, row], strict=True):
            if other >= 0:
                opening, joint = f"{opening}{joint} {word} {{{word}}}", " and"
                parts[word] = found.cell.at(float(values[other]))
        *others, last = "the rows around it", *(f"the {cycle}" for cycle in self.cycles)
        basis = f"{', '.join(others)} and {last}" if others else last
        words = f"{opening}{{error_type}}; from {basis}, {self.estimate_in_words(cells, found)}"
        return replace(found, kind="time", words=words, parts=parts)


def courses(training: Training, targets: list[int]) -> Iterator[tuple[Subject, Decomposition]]:
    """Of each number that can be followed in time."""
    case = training.case
    if case.rows.time is None or _comes_in_bursts(timeline_of(case)):
        return
    for j in training.numbers(targets):
        training.run.check()
        if decomposition := decomposition_of(subject := Subject.of(training, j), case):
            yield subject, decomposition


def decomposition_of(subject: Subject, case: Case) -> Decomposition | None:
    """A few zeros among positive amounts, such as free articles, are no level for the others."""
    values = case.rows.features[subject.target].values
    if np.mean(values[case.reference] <= 0) < _FEW_ZEROS:
        zeros = np.flatnonzero(values == 0).tolist()
        subject = subject._replace(masked=(*subject.masked, *zeros))
    return subject.decomposition(case)


def _comes_in_bursts(line: Timeline) -> bool:
    """As the lines of orders do. A row's neighbors are then its own order, and show no level."""
    sizes = np.bincount(combined_codes([line.contexts, line.times]))
    return len(sizes) >= LEAST_ROWS and sizes @ sizes / sizes.sum() > _BURST * np.median(sizes)
