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

from pandas_outlier import _arguments
from pandas_outlier._render import html
from pandas_outlier._render.plain import plain_values
from pandas_outlier._render.report import SubspacePicture
from pandas_outlier._render.summary import Summary, as_text, summarize
from pandas_outlier._results import facts
from pandas_outlier._results.questions import Asked
from pandas_outlier._run import Run
from pandas_outlier._subspace.counting import Counter, would_be_explained
from pandas_outlier._subspace.describe import Answer, describe
from pandas_outlier._subspace.significance import permutation_test
from pandas_outlier._table.labels import Labels, check_labels
from pandas_outlier._table.rows import find_rows
from pandas_outlier._table.schema import read_new_rows, schema_of
from pandas_outlier._warnings import quoted, warn

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PAIRS_COUNTED = 3e9


@dataclass(frozen=True, eq=False)
class Subspace:
    """One cause: its columns, its radius, and the outliers that it explains.

    Attributes
    ----------
    features : list
        Column labels, in the frame's order.
    radius : float
        In scaled units.
    margin : float
        From 0 to 1: how much the radius could vary, with the description still holding.
    outliers : pandas.Index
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

    _asked: Asked
    _answer: Answer
    _runtime: float

    @property
    def status(self) -> str:
        """One of "optimal" and "infeasible", which are proved, "feasible" and "unknown"."""
        return self._answer.status

    @property
    def objective(self) -> str:
        """The objective that was solved: "gap", "size" or "coverage"."""
        return self._answer.objective

    @property
    def bound(self) -> int | None:
        """The best proved bound on the objective; None if the problem is infeasible."""
        return self._answer.bound

    @property
    def subspaces(self) -> tuple[Subspace, ...]:
        """The one that explains most comes first. Empty without a description."""
        table, index = self._asked.table, self._asked.index
        return tuple(
            Subspace(table.labels(r.columns), r.radius, r.margin, index[r.outliers])
            for r in self._answer.regions
        )

    @property
    def features(self) -> list[Hashable]:
        """The columns of all the subspaces, in the frame's order."""
        return self._asked.table.labels({j for r in self._answer.regions for j in r.columns})

    @property
    def k_normal(self) -> int | None:
        """Every uncontested normal row counts at least this many rows, itself included."""
        return self._answer.k_normal

    @property
    def k_outlier(self) -> int | None:
        """Every explained outlier counts fewer rows than this, itself included."""
        return self._answer.k_outlier

    @property
    def gap(self) -> int | None:
        """`k_normal` minus `k_outlier`."""
        return None if self._answer.quality is None else self._answer.quality.gap

    @property
    def explained(self) -> pd.Index:
        """The outliers that some subspace explains."""
        return self._asked.index[self._answer.explained]

    @property
    def unexplained(self) -> pd.Index:
        """The other outliers."""
        outliers = np.flatnonzero(self._asked.question.labels.outlier)
        return self._asked.index[np.setdiff1d(outliers, self._answer.explained)]

    @property
    def contested(self) -> pd.Index:
        """Normal rows that are sparse, most doubtful first."""
        return self._asked.index[self._answer.contested]

    @property
    def settings(self) -> dict[str, Any]:
        """Every option as used, with defaults resolved."""
        question = self._asked.question
        return copy.deepcopy(self._asked.given) | {
            "objective": self.objective,
            "max_contested": question.options.budget(self.objective, question.normal_count),
            "neighbors": question.options.counted,
        }

    @property
    def runtime(self) -> float:
        """Seconds that the call took."""
        return self._runtime

    def to_frame(self, *, max_count: float | None = None) -> pd.DataFrame:
        """The frame's rows: `role`, and each one's count in each subspace, `neighbors_1, ...`.

        Parameters
        ----------
        max_count : int or math.inf, optional
            Stop counting there, which is quick. By default counts are exact, unless that means
            billions of pairs of rows: then they stop at `k_max`, with a warning.
        """
        asked, answer = self._asked, self._answer
        if max_count not in (None, math.inf):
            _arguments.whole("max_count", max_count, 1, 10_000)
        known = asked.question.labels.known
        rows, codes = np.flatnonzero(known), facts.role_codes(asked, answer, answer.explained)
        result = pd.DataFrame({"role": pd.Series(facts.ROLES).array.take(codes, allow_fill=True)})
        exact = max_count in (None, math.inf)
        most = asked.question.options.k_max if exact else int(max_count or 0)
        with Run(None, asked.given["n_jobs"], asked.given["progress"]) as run:
            counters = [Counter(asked.question, region, most, run) for region in answer.regions]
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
        return result.set_axis(asked.index.copy())

    def to_dict(self) -> dict[str, Any]:
        """The members as plain values, which `json.dumps(..., allow_nan=False)` takes."""
        members = ["status", "objective", "bound", "features", "k_normal", "k_outlier", "gap"]
        members += ["explained", "unexplained", "contested", "settings", "runtime"]
        values = {name: getattr(self, name) for name in members}
        return plain_values(values | {"subspaces": [vars(part) for part in self.subspaces]})

    def summary(self) -> str:
        """The finding in words, with examples, caveats and what to try next."""
        return as_text(self._summary)

    def plot(self, ax: Any = None) -> "np.ndarray | Axes":
        """Draw the rows in each subspace, and their neighbor counts against both k.

        Parameters
        ----------
        ax : matplotlib Axes, or an array of them, optional
            For each subspace, one for its rows, or two for its rows and its counts.

        Returns
        -------
        `ax`, or without it a new array of Axes with a row per subspace and two columns.
        """
        from pandas_outlier._render.subspace_plots import plot_description

        self._require_description("plot")
        return plot_description(self._pictures, ax)

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """One self-contained page, also written to `path` if there is one."""
        return html.page("Why these rows are outliers", self._repr_html_(), path)

    def match(self, other: pd.DataFrame) -> pd.Series:
        """Which rows of `other` would be explained, each counting itself and the normal rows.

        Any row that is sparse in a subspace matches, in whatever direction it lies. So about
        the contested share of healthy rows match too.
        """
        self._require_description("match")
        question, answer = self._asked.question, self._answer
        assert answer.k_outlier is not None
        used = sorted({j for region in answer.regions for j in region.columns})
        columns = read_new_rows(
            other, schema_of([*(question.columns[j] for j in used), *question.context])
        )
        unmeasured = [
            c.label for c in columns[: len(used)] if not c.is_category and c.missing.any()
        ]
        if unmeasured:
            warn(
                f"The new rows have missing values in {quoted(unmeasured)}. They sit at the normal "
                "rows' median, a further 1 away, so such rows may go unmatched whatever the truth."
            )
        matches = np.zeros(0, dtype=bool)
        if len(other):
            features, context = dict(zip(used, columns, strict=False)), columns[len(used) :]
            with Run(None, self._asked.given["n_jobs"], self._asked.given["progress"]) as run:
                matches = would_be_explained(
                    question, answer.regions, answer.k_outlier, features, context, run
                )
        return pd.Series(matches, index=other.index.copy(), name="match")

    def refine(self, outliers: Any = (), normal: Any = ()) -> "SubspaceDescription":
        """Solve again with an expert's verdicts. Verdicts from earlier rounds stay in force.

        Parameters
        ----------
        outliers : index labels, or a boolean mask
            Rows that are outliers after all.
        normal : index labels, or a boolean mask
            Rows that are certainly normal, and so may not be contested.
        """
        asked, question, given = self._asked, self._asked.question, self._asked.given
        if not asked.table.complete:
            raise ValueError(
                "time_limit ran out before the frame was read. Raise it, and ask again."
            )
        with Run(given["time_limit"], given["n_jobs"], given["progress"]) as run:
            guilty, cleared = np.zeros((2, len(asked.index)), dtype=bool)
            guilty[find_rows(asked.index, "outliers", outliers, self._answer.contested)] = True
            cleared[find_rows(asked.index, "normal", normal, self._answer.contested)] = True
            if (both := guilty & cleared).any():
                raise ValueError(f"outliers and normal both name {quoted(asked.index[both])}.")
            old = question.labels
            labels = Labels((old.outlier | guilty) & ~cleared, (old.normal | cleared) & ~guilty)
            check_labels(labels, "these verdicts")
            protected = (question.protected | cleared) & ~guilty
            question = replace(question, labels=labels, protected=protected)
            return solve(replace(asked, question=question), run)

    def significance(
        self,
        n_permutations: int = 99,
        *,
        time_limit: float | None = 60,
        random_state: int | None = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> float:
        """A p-value: how often as many random rows get as good a description.

        The real labels and each shuffle get the same search and an equal share of `time_limit`.
        They are compared by the objective and its tie-breaks, and a tie counts as good. The
        smallest possible value is 1 / (n_permutations + 1). Without a description it is 1.
        """
        permutations = _arguments.whole("n_permutations", n_permutations, 1)
        seed = _arguments.seed(random_state)
        with Run(time_limit, n_jobs, progress) as run:
            if not self._answer.regions:
                return 1.0
            p_value, (rank, key) = permutation_test(self._asked.question, permutations, seed, run)
        if (rank, key[:1]) < (self._answer.merit[0], self._answer.merit[1][:1]):
            warn(
                "With its share of time_limit the search did not find this description again, so "
                "the p-value is that of a weaker one. Raise time_limit or lower n_permutations."
            )
        return p_value

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        pictures = []
        if self._answer.regions and html.can_draw():
            from pandas_outlier._render.subspace_plots import description_figure

            pictures = html.themed_pictures(lambda theme: description_figure(self._pictures, theme))
        return html.description(self._summary, pictures, self.settings)

    def _require_description(self, action: str) -> None:
        if not self._answer.regions:
            raise ValueError(
                f"There is no description to {action}: the status is {self.status!r}. "
                "summary() says why, and what to try."
            )

    @cached_property
    def _summary(self) -> Summary:
        with Run(None, self._asked.given["n_jobs"]) as run:
            return summarize(facts.gather_report(self._asked, self._answer, self.settings, run))

    @cached_property
    def _pictures(self) -> list[SubspacePicture]:
        asked, answer = self._asked, self._answer
        with Run(None, asked.given["n_jobs"]) as run:
            return [facts.gather_picture(asked, answer, region, run) for region in answer.regions]


def solve(asked: Asked, run: Run) -> SubspaceDescription:
    answer = describe(asked.question, run)
    return SubspaceDescription(asked, answer, run.elapsed)
