"""A number that does not fit its neighbors in time, or its hour, weekday or season."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pandas_outlier._reasons.case import TIME, Case
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.checks.numbers import NumberCheck
from pandas_outlier._reasons.facts.comparison import Condition
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.finding import Finding
from pandas_outlier._reasons.fitting.course import Subject
from pandas_outlier._reasons.protocol import Check, Training

_NEAR_STEPS = 5  # A row that is farther off in time is not named as a neighbor.


@dataclass(frozen=True, eq=False, kw_only=True)
class TimeCheck(NumberCheck):
    """Holds a forecast for each row of one case."""

    estimates = True
    subject: Subject
    forecasts: np.ndarray  # (2, rows): centers and spreads.
    neighbors: np.ndarray  # (2, rows): the trusted rows just before and after, or -1.
    ways_back: np.ndarray | None  # The forecasts are of the true values, not of those moved back.
    cycles: tuple[str, ...]

    @classmethod
    def of(cls, subject: Subject, case: Case) -> "TimeCheck":
        course, size = subject.course(case), len(case.rows)
        assert course is not None
        rows, centers = course.line.rows, course.season + course.level
        forecasts, neighbors = np.full((2, size), np.nan), np.full((2, size), -1, dtype=np.int32)
        forecasts[:, rows] = centers, np.hypot(course.spreads, course.scale.rounding(centers))
        neighbors[:, rows] = np.append(rows, -1)[course.near.beside(_NEAR_STEPS)]
        return cls(
            target=subject.target,
            given=(TIME,),
            scale=course.scale,
            subject=subject,
            forecasts=forecasts,
            neighbors=neighbors,
            ways_back=None
            if case.moved is None
            else np.nan_to_num(
                case.on_the_clock(subject.target) - case.judged.features[subject.target].values
            ),
            cycles=course.cycles,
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
        words = f"{opening}{{slip}}; from {basis}, {found.words}"
        return replace(found, kind="time", words=words, parts=parts)


def fit(training: Training, targets: list[int], earlier: Sequence[Check]) -> Iterator[TimeCheck]:
    for j in training.numbers(targets) if training.case.rows.time is not None else ():
        training.run.check()
        course = (subject := Subject.of(training, j)).course(training.case)
        if course is not None and course.tells_more_than_context:
            yield TimeCheck.of(subject, training.case).with_tails(training)
