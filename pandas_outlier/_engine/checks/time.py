"""Find numbers that do not fit their neighbors in time, or their hour, weekday or season."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pandas_outlier._engine.case import TIME, Case
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.checks.exact import LEAST_ROWS
from pandas_outlier._engine.checks.numbers import NumberCheck
from pandas_outlier._engine.findings.comparison import Condition
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.fitting.decomposition import Decomposition, SeriesSpec
from pandas_outlier._engine.fitting.timeline import Timeline, timeline_of
from pandas_outlier._engine.protocol import Check, Training
from pandas_outlier._table.column import combined_codes

# A row that is more steps away in time than this is not quoted as a neighbor.
_NEAR_STEPS = 5
# Rows come in bursts if the average row's moment has this many times the rows of the median moment.
_BURST = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class TimeCheck(NumberCheck):
    """Score the residual of a seasonal decomposition, from `fitting/decomposition.py`.

    A prediction depends on the neighboring rows, so the check holds one for each row of a case.
    """

    name = "time"
    description = "Is the number far from its neighbors in time, allowing for the season?"
    estimates = True
    spec: SeriesSpec
    forecasts: np.ndarray  # (2, rows): centers and spreads.
    neighbors: np.ndarray  # (2, rows): the unmasked rows just before and after, or -1.
    origins: np.ndarray | None  # A case's adjusted values, less those of the series.
    cycles: tuple[str, ...]

    @classmethod
    def fit(cls, training: Training, targets: list[int]) -> Iterator[Check]:
        """Yield a check for each numeric column that time predicts better than its median does."""
        for spec, decomposition in decompositions(training, targets):
            if decomposition.beats_the_median:
                yield cls.of(spec, training.case).with_tails(training)

    @classmethod
    def of(cls, spec: SeriesSpec, case: Case) -> "TimeCheck":
        """Return the check, without tails, that predicts each row as its season plus its level."""
        decomposition = spec.decomposition(case)
        size = len(case.rows)
        assert decomposition is not None
        rows = decomposition.timeline.rows
        centers = decomposition.season + decomposition.level
        forecasts = np.full((2, size), np.nan)
        neighbors = np.full((2, size), -1, dtype=np.int32)
        forecasts[:, rows] = (
            centers,
            np.hypot(decomposition.spreads, decomposition.scale.rounding(centers)),
        )
        neighbors[:, rows] = np.append(rows, -1)[decomposition.neighbors.adjacent(_NEAR_STEPS)]
        return cls(
            target=spec.target,
            given=(TIME,),
            scale=decomposition.scale,
            spec=spec,
            forecasts=forecasts,
            neighbors=neighbors,
            origins=None
            if case.adjusted is None
            else np.nan_to_num(
                case.judged.features[spec.target].values - case.series_values(spec.target)
            ),
            cycles=decomposition.cycles,
        )

    def for_case(self, case: Case) -> "TimeCheck":
        """Return the check with predictions for the new rows too. The fitted tails are kept."""
        if not case.is_new.any():
            return self
        return replace(self.of(self.spec, case), tails=self.tails, judges_mode=self.judges_mode)

    def origin(self, cells: Cells) -> np.ndarray | None:
        return None if self.origins is None else self.origins[cells.positions]

    def _forecast(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        return self.forecasts[0, cells.positions], self.forecasts[1, cells.positions]

    def describe(self, cells: Cells, i: int, describer: Describer) -> Finding:
        """Return a finding that quotes the values before and after, and the cycles that count."""
        row = int(cells.positions[i])
        rows = describer.case.rows
        if np.isnan(self.forecasts[:, row]).any():
            return super().describe(cells, i, describer)
        found = self.estimated(cells, i, describer, "time")
        values = rows.features[self.target].values
        opening = "{name} is {value} at {moment}"
        parts = dict(found.parts)
        parts["moment"] = Condition(describer.time(row))
        joint = ","
        # The value comes after its earlier neighbor, and before its later one.
        for word, other in zip(("after", "before"), self.neighbors[:, row], strict=True):
            if other >= 0:
                opening = f"{opening}{joint} {word} {{{word}}}"
                joint = " and"
                parts[word] = found.cell.at(float(values[other]))
        *others, last = "the rows around it", *(f"the {cycle}" for cycle in self.cycles)
        basis = f"{', '.join(others)} and {last}" if others else last
        words = f"{opening}{{error_type}}; from {basis}, {self.estimate_in_words(cells, found)}"
        return replace(found, kind="time", words=words, parts=parts)


def decompositions(
    training: Training, targets: list[int]
) -> Iterator[tuple[SeriesSpec, Decomposition]]:
    """Yield each numeric target that can be treated as a time series, with its decomposition."""
    case = training.case
    if case.rows.time is None or _comes_in_bursts(timeline_of(case)):
        return
    for j in training.numbers(targets):
        training.run.check()
        spec = SeriesSpec.of(training, j)
        if decomposition := spec.decomposition(case):
            yield spec, decomposition


def _comes_in_bursts(timeline: Timeline) -> bool:
    """Return whether a few moments hold most rows, as with the lines of large orders.

    A row's neighbors are then its own order, and show no level in time.
    """
    sizes = np.bincount(combined_codes([timeline.contexts, timeline.times]))
    return len(sizes) >= LEAST_ROWS and sizes @ sizes / sizes.sum() > _BURST * np.median(sizes)
