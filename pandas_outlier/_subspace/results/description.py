"""The result of `describe_subspace`."""

import copy
import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pandas_outlier._common import arguments
from pandas_outlier._common.docstrings import with_passages
from pandas_outlier._common.options import Effort, RandomState
from pandas_outlier._common.run import Run
from pandas_outlier._common.warnings import quoted, warn
from pandas_outlier._display import html
from pandas_outlier._display.description import ROLES, Summary, as_text
from pandas_outlier._display.values import plain_values
from pandas_outlier._persist.file import FilePath
from pandas_outlier._subspace.describe import describe
from pandas_outlier._subspace.description import Description, Status
from pandas_outlier._subspace.diagnostics.counting import NeighborCounter
from pandas_outlier._subspace.diagnostics.significance import permutation_test
from pandas_outlier._subspace.model import FittedSubspaces, fit_subspaces
from pandas_outlier._subspace.options import MatchCriterion
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.results.model import SubspaceModel
from pandas_outlier._subspace.results.tradeoff import tradeoff
from pandas_outlier._subspace.views.data import ViewData
from pandas_outlier._subspace.views.summary import summarize
from pandas_outlier._table.labels import Labels, check_labels
from pandas_outlier._table.redacted import Secret
from pandas_outlier._table.rows import find_rows
from pandas_outlier._table.table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Counting more pairs of rows than this takes minutes.
_MOST_PAIRS_COUNTED = 3e9


@dataclass(frozen=True, eq=False)
class Subspace:
    """One group of columns, with its radius and the outliers that it explains.

    Attributes
    ----------
    features : list
        Column labels, in the frame's order.
    radius : float
        The distance within which rows are neighbors, in scaled units.
    margin : float
        From 0 to 1: how much the radius could vary, with the description still holding.
    outliers : pandas.Index
        The labels of the outliers that it explains.
    """

    features: list[Hashable]
    radius: float
    margin: float
    outliers: pd.Index

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Subspace) and self._values() == other._values()

    def __hash__(self) -> int:
        return hash(self._values())

    def _values(self) -> tuple[Any, ...]:
        return tuple(self.features), self.radius, self.margin, tuple(self.outliers)


@dataclass(frozen=True, eq=False, repr=False)
class SubspaceDescription:
    """What sets the outliers apart as a group. `describe_subspace` makes it.

    It keeps its own copy of the columns, so later changes to the frame do not affect it.
    """

    _description: Description
    _fitted: FittedSubspaces | None  # All that `match` needs.
    # The rows are for what looks at them again: the views, `refine` and `significance`.
    _problem: Problem
    _table: Table
    _settings: dict[str, Any]
    _effort: Effort
    _runtime: float

    @property
    def status(self) -> Status:
        """What is proved: "optimal" or "infeasible", or "feasible" or "unknown" if time ran out."""
        return self._description.status

    @property
    def objective(self) -> str:
        """The objective that was solved: "gap", "size" or "coverage"."""
        return self._description.objective.name

    @property
    def bound(self) -> int | None:
        """The best proved bound on the objective; None if the problem is infeasible.

        Under "auto", it holds for descriptions with no more features than this one.
        """
        return self._description.bound

    @property
    def subspaces(self) -> tuple[Subspace, ...]:
        """The chosen subspaces, with the one that explains most first. There may be none."""
        outliers = self._table.index[self._problem.outlier_rows]
        return tuple(
            Subspace(self._table.labels(s.columns), s.radius, s.margin, outliers[s.explains])
            for s in self._description.subspaces
        )

    @property
    def features(self) -> list[Hashable]:
        """The columns of all the subspaces, in the frame's order."""
        return self._table.labels(self._description.features)

    @property
    def k_normal(self) -> int | None:
        """Every uncontested normal row counts at least this many rows, itself included."""
        solution = self._description.solution
        return None if solution is None else solution.k_normal

    @property
    def k_outlier(self) -> int | None:
        """Every explained outlier counts fewer rows than this, itself included."""
        solution = self._description.solution
        return None if solution is None else solution.k_outlier

    @property
    def gap(self) -> int | None:
        """`k_normal` minus `k_outlier`."""
        solution = self._description.solution
        return None if solution is None else solution.quality.gap

    @property
    def explained(self) -> pd.Index:
        """The outliers that some subspace explains."""
        return self._table.index[self._description.explained]

    @property
    def unexplained(self) -> pd.Index:
        """The outliers that no subspace explains."""
        return self._table.index[self._view_data.unexplained_rows]

    @property
    def contested(self) -> pd.Index:
        """The normal rows that have few neighbors, with the most isolated first."""
        return self._table.index[self._description.contested]

    @property
    def precision(self) -> float:
        """The share of outliers among the explained and contested rows, or 0 if there are none."""
        return self._description.precision

    @property
    def recall(self) -> float:
        """The share of the outliers that are explained."""
        return len(self._description.explained) / len(self._problem.outlier_rows)

    @property
    def settings(self) -> dict[str, Any]:
        """Every option as used, with defaults resolved."""
        return copy.deepcopy(self._settings) | {
            "objective": self.objective,
            "max_contested": self._description.budget,
            "neighbors": self._problem.who_counts,
            "feature_price": self._description.objective.price,
        }

    @property
    def runtime(self) -> float:
        """Seconds that the call took."""
        return self._runtime

    def to_frame(self, *, max_count: float | None = None) -> pd.DataFrame:
        """Return each row's `role`, and its count in each subspace as `neighbors_1, ...`.

        Parameters
        ----------
        max_count : int or math.inf, optional
            Stop counting there, which is quick. By default counts are exact, unless that means
            billions of pairs of rows: then they stop at `k_max`, with a warning.

        Returns
        -------
        DataFrame
            `role` is "normal", "contested", "explained" or "unexplained".

        Raises
        ------
        ValueError
            If `max_count` is not from 1 to 10,000, or infinite.
        """
        problem, description = self._problem, self._description
        if max_count not in (None, math.inf):
            arguments.whole("max_count", max_count, 1, 10_000)
        known = problem.labels.known
        rows, codes = np.flatnonzero(known), self._view_data.role_codes(description.explained)
        result = pd.DataFrame({"role": pd.Series(ROLES).array.take(codes, allow_fill=True)})
        exact = max_count in (None, math.inf)
        most = problem.options.k_max if exact else int(max_count or 0)
        with self._effort.start_unlimited() as run:
            counters = [
                NeighborCounter(problem, description.geometry, subspace, most, run)
                for subspace in description.subspaces
            ]
            if max_count is None and any(
                c.exact_work(rows) > _MOST_PAIRS_COUNTED for c in counters
            ):
                exact = False
                warn(
                    f"Neighbor counts stop at k_max={most}, since counting all would take minutes. "
                    "Pass max_count= to choose where they stop, or max_count=math.inf."
                )
            for number, counter in enumerate(counters, 1):
                counts = np.zeros(len(known), dtype=np.int64)
                counts[rows] = counter.exact(rows) if exact else counter.capped(rows)
                masked = pd.arrays.IntegerArray(counts, ~known)
                result[f"neighbors_{number}"] = counts if known.all() else masked
        return result.set_axis(self._table.index.copy())

    def to_dict(self) -> dict[str, Any]:
        """Return the members as plain values that `json.dumps(..., allow_nan=False)` takes."""
        members = ["status", "objective", "bound", "features", "k_normal", "k_outlier", "gap"]
        members += ["explained", "unexplained", "contested", "settings", "runtime"]
        values = {name: getattr(self, name) for name in members}
        return plain_values(values | {"subspaces": [vars(part) for part in self.subspaces]})

    def summary(self) -> str:
        """Return the finding in words, with examples, caveats and what to try next."""
        return as_text(self._summary)

    def plot(self, ax: Any = None) -> "np.ndarray | Axes":
        """Draw the rows in each subspace, and their neighbor counts against both k.

        Parameters
        ----------
        ax : matplotlib Axes, or an array of them, optional
            For each subspace, one for its rows, or two for its rows and its counts.

        Returns
        -------
        matplotlib Axes, or an array of them
            `ax`, or without it a new array with a row per subspace and two columns.

        Raises
        ------
        ImportError
            Without matplotlib.
        ValueError
            If there is no description, or `ax` holds the wrong number of Axes.
        """
        from pandas_outlier._subspace.views.plots import plot_description, sample_pictures

        self._require_description("plot")
        return plot_description(list(sample_pictures(self._view_data)), ax)

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """Return the summary and the plots as one self-contained page.

        Parameters
        ----------
        path : str or path, optional
            Also write the page there.

        Returns
        -------
        str
        """
        return html.page("Why these rows are outliers", self._repr_html_(), path)

    def match(self, other: pd.DataFrame, *, criterion: MatchCriterion | None = None) -> pd.Series:
        """Return whether each row of `other` fits the description.

        Parameters
        ----------
        other : DataFrame
            Rows with the features and the context, in any order and dtype.
        criterion : {"similar", "isolated"}, optional
            "similar", the default, selects the rows whose `score` is above a cutoff, which
            leave-one-out cross-validation chooses. "isolated" is the paper's test, and selects
            every row with few normal neighbors in a subspace, in whatever direction it lies.

        Returns
        -------
        Series of bool

        Raises
        ------
        KeyError
            If `other` lacks a column.
        ValueError
            If there is no description, or a column is of another kind than it was.
        """
        return self._model("match").match(other, criterion=criterion)

    def score(self, other: pd.DataFrame) -> pd.Series:
        """Return how much each row of `other` resembles the known outliers, from 0 to 1.

        The score compares a row's distances to its nearest outliers and to its nearest normal rows,
        in the subspace where that favors the outliers most. It ranks, and is not a probability.

        Parameters
        ----------
        other : DataFrame
            Rows with the features and the context, in any order and dtype.

        Returns
        -------
        Series of float

        Raises
        ------
        KeyError
            If `other` lacks a column.
        ValueError
            If there is no description, or a column is of another kind than it was.
        """
        return self._model("score by").score(other)

    @with_passages
    def save(self, path: FilePath, *, secret: Secret = None) -> None:
        """Write a JSON file that `pandas_outlier.load` opens as a SubspaceModel.

        It holds the normal rows and the outliers, in the chosen columns only. There must be a
        description.

        <saving>
        """
        self._model("save").save(path, secret=secret)

    def refine(self, outliers: Any = (), normal: Any = ()) -> "SubspaceDescription":
        """Solve again with an expert's verdicts. Verdicts from earlier rounds stay in force.

        Parameters
        ----------
        outliers : index labels, or a boolean mask
            Rows that are outliers after all.
        normal : index labels, or a boolean mask
            Rows that are certainly normal, and so may not be contested.

        Returns
        -------
        SubspaceDescription
            A new one, with the same settings.

        Raises
        ------
        KeyError
            If no row has a label.
        ValueError
            If a row is in both lists, or a label is ambiguous.
        """
        problem, index, contested = self._problem, self._table.index, self._description.contested
        self._require_whole_table()
        with self._effort.start() as run:
            confirmed, cleared = np.zeros((2, len(index)), dtype=bool)
            confirmed[find_rows(index, "outliers", outliers, contested)] = True
            cleared[find_rows(index, "normal", normal, contested)] = True
            if (both := confirmed & cleared).any():
                raise ValueError(f"outliers and normal both name {quoted(index[both])}.")
            old = problem.labels
            labels = Labels(
                (old.outlier | confirmed) & ~cleared, (old.normal | cleared) & ~confirmed
            )
            check_labels(labels, "these verdicts")
            problem = replace(
                problem, labels=labels, protected=(problem.protected | cleared) & ~confirmed
            )
            return solve(problem, self._table, self._settings, self._effort, run)

    def tradeoff(self, *, time_limit: float | None = 60) -> pd.DataFrame:
        """Solve again under a series of budgets of contested rows, with the same other settings.

        The budgets are 0, 1, 2, 5, 10, 20, 50... and this description's own. They stop at five
        for each outlier, or at half of the normal rows.

        Parameters
        ----------
        time_limit : float or None, default 60
            Seconds for all the budgets together.

        Returns
        -------
        DataFrame
            A line per `max_contested`, with what `describe_subspace` gives for it: `features`,
            `radius` (of the first subspace), `gap`, how many rows are `explained` and
            `contested`, `precision`, `recall` and `status`.

        Raises
        ------
        ValueError
            If `time_limit` is out of range.
        """
        self._require_whole_table()
        with replace(self._effort, time_limit=time_limit).start() as run:
            return tradeoff(self._problem, self._description.budget, self._table, run)

    def significance(
        self,
        n_permutations: int = 99,
        *,
        time_limit: float | None = 60,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> float:
        """Return a permutation p-value: how often random rows get as good a description.

        The real labels and each shuffle get the same search and an equal share of `time_limit`.
        They are compared by the objective and its tie-breaks, and a tie counts as good. The
        smallest possible value is 1 / (n_permutations + 1). Without a description it is 1.

        Parameters
        ----------
        n_permutations : int, default 99
            How many times the labels are shuffled.
        time_limit : float or None, default 60
            Seconds for all the searches together.
        random_state, n_jobs, progress
            As in `df.outliers.describe_subspace`.

        Returns
        -------
        float

        Raises
        ------
        ValueError
            If an argument is out of range.
        """
        permutations = arguments.whole("n_permutations", n_permutations, 1)
        seed = arguments.seed(random_state)
        with Run(time_limit, n_jobs, progress) as run:
            if not self._description.subspaces:
                return 1.0
            p_value, (rank, key), skipped = permutation_test(self._problem, permutations, seed, run)
        if (rank, key[:1]) < (self._description.merit[0], self._description.merit[1][:1]):
            warn(
                "Each search of the test had too little time to find this description again, so "
                "the p-value is that of a weaker one. Raise time_limit or lower n_permutations."
            )
        elif skipped:
            warn(
                f"time_limit ran out before {skipped:,} of the {permutations:,} shuffles were "
                "tried. They count as doing as well, so the p-value is too high. Raise time_limit."
            )
        return p_value

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        pictures = []
        if self._description.subspaces and html.can_draw():
            from pandas_outlier._subspace.views.plots import description_figure, sample_pictures

            samples = list(sample_pictures(self._view_data))
            pictures = html.themed_pictures(lambda theme: description_figure(samples, theme))
        return html.description(self._summary, pictures, self.settings, pictures_at=1)

    def _model(self, action: str) -> SubspaceModel:
        self._require_description(action)
        assert self._fitted is not None
        return SubspaceModel(self._fitted, tuple(self.features), self._effort)

    def _require_whole_table(self) -> None:
        if not self._table.complete:
            raise ValueError(
                "time_limit ran out before the frame was read. Call describe_subspace again with a "
                "higher one."
            )

    def _require_description(self, action: str) -> None:
        if not self._description.subspaces:
            raise ValueError(
                f"There is no description to {action}: the status is {self.status!r}. "
                "summary() says why, and what to try."
            )

    @cached_property
    def _summary(self) -> Summary:
        with Run(None, self._effort.n_jobs) as run:
            return summarize(self._view_data, self._fitted, run)

    @property
    def _view_data(self) -> ViewData:
        return ViewData(self._problem, self._description, self._table)


def solve(
    problem: Problem, table: Table, settings: dict[str, Any], effort: Effort, run: Run
) -> SubspaceDescription:
    """Search for the best description, and wrap it with all that its methods need."""
    description = describe(problem, run)
    fitted = fit_subspaces(problem, description)
    return SubspaceDescription(description, fitted, problem, table, settings, effort, run.elapsed)
