"""From a question to an answer that has been recounted on the real values."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from pandas_outlier import _limits
from pandas_outlier._run import OutOfTime, Run
from pandas_outlier._subspace.catalog import Catalog
from pandas_outlier._subspace.neighbors import Neighbors
from pandas_outlier._subspace.problem import Problem, Question, build_catalog
from pandas_outlier._subspace.quality import Key, Quality
from pandas_outlier._subspace.solution import Solution
from pandas_outlier._subspace.space import Columns, stretched

# With "auto", the share of the time in which the strict problem must show a description.
_STRICT_SHARE = 0.4


class Region(NamedTuple):
    columns: Columns
    radius: float
    margin: float
    outliers: np.ndarray  # Positions in the frame.


@dataclass(frozen=True, eq=False)
class Answer:
    objective: str
    status: str
    bound: int | None = None
    strict_status: str | None = None  # How "gap" ended, where "auto" went on to "coverage".
    regions: tuple[Region, ...] = ()
    k_normal: int | None = None
    k_outlier: int | None = None
    contested: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))
    quality: Quality | None = None

    @property
    def explained(self) -> np.ndarray:
        return np.unique(np.concatenate([self.contested[:0], *(r.outliers for r in self.regions)]))

    @property
    def merit(self) -> tuple[int, Key]:
        """Larger is better. Under "auto", any strict description beats any fallback."""
        if self.quality is None:
            return 0, ()
        return 1 if self.strict_status else 2, self.quality.key(self.objective)


def describe(question: Question, run: Run, to_match: Answer | None = None) -> Answer:
    """With `to_match`, the search may stop once it is clear whether it does as well."""
    from pandas_outlier._subspace.search import Search

    options, catalog = question.options, build_catalog(question)
    if options.solver == "python-constraint":
        check_small(question, catalog)
    attempts, strict_status = options.attempts, None
    options.budget(attempts[-1], question.normal_count)  # Refuses a bad one, even if time is up.
    try:
        space = question.space(tuple(range(len(question.columns))), run)
    except OutOfTime:
        return Answer(attempts[-1], "unknown", strict_status="unknown" if attempts[1:] else None)
    for objective in attempts:
        problem = Problem(question, objective, space, catalog)
        patience = 1.0 if objective == attempts[-1] else _STRICT_SHARE
        same = to_match is not None and to_match.objective == objective
        key = to_match.merit[1] if to_match and same else None
        outcome = Search(problem, options.solver, run, patience, key).solve()
        answer = Answer(objective, outcome.status, outcome.bound, strict_status)
        if outcome.solution is not None:
            return _recount(question, problem, outcome.solution, answer, run.within(np.inf))
        if same:
            break
        strict_status = outcome.status
    return answer


def check_small(question: Question, catalog: Catalog) -> None:
    fix = 'Use solver="cp-sat", or a smaller table.'
    rows, subspaces = len(question.rows), catalog.count(catalog.sizes)
    _limits.refuse_above(_limits.PYTHON_CONSTRAINT_ROWS, rows, "rows for python-constraint", fix)
    what, fix = "subspaces for python-constraint", 'Use solver="cp-sat", or lower max_features.'
    _limits.refuse_above(_limits.PYTHON_CONSTRAINT_SUBSPACES, subspaces, what, fix)


def _recount(
    question: Question, problem: Problem, solution: Solution, answer: Answer, run: Run
) -> Answer:
    """Count at the radii that are reported.

    A profile comes from the real values of every row, so a row outside it is known to be dense.
    """
    k_normal, k_outlier, regions, sparse_rows = solution.k_normal, solution.k_outlier, [], []
    for part in solution.parts:
        profile, radius = part.profile, part.radius(problem.grid)
        within = stretched(radius, profile.tolerance)
        explained = (profile.reach <= within).sum(axis=1) < k_outlier
        outliers = question.rows[problem.outliers[explained]]
        regions.append(Region(profile.columns, radius, part.margin, outliers))
        sparse_rows.append(profile.rows[profile.sparse[:, k_normal - 1] > within, k_normal - 1])
    contested = np.unique(np.concatenate(sparse_rows))
    regions.sort(key=lambda region: (-len(region.outliers), region.columns))
    answer = replace(answer, regions=tuple(regions), k_normal=k_normal, k_outlier=k_outlier)
    holds = len(contested) <= problem.budget and (contested >= 0).all()
    if not holds or len(answer.explained) != solution.quality.explained:
        raise RuntimeError("pandas_outlier found a description that fails its recount: a bug.")
    ranked = question.rows[_rank_for_review(problem, regions, contested, k_normal, run)]
    return replace(answer, contested=ranked, quality=solution.quality)


def _rank_for_review(
    problem: Problem, regions: list[Region], rows: np.ndarray, k_normal: int, run: Run
) -> np.ndarray:
    """By lowest count, then farthest from the nearest normal row, in each row's worst subspace."""
    worst = [(k_normal, 0.0)] * len(rows)
    for region in regions if len(rows) > 1 else ():
        neighbors = problem.neighbors(region.columns, run)
        counts = neighbors.capped_counts(rows, region.radius)
        if problem.reference > problem.normal_count:
            neighbors = Neighbors(problem.space, region.columns, problem.normal_count, 2, run)
        nearest = neighbors.distances(rows)[:, 1].astype(np.float32)
        worst = list(map(min, worst, zip(counts.tolist(), (-nearest).tolist(), strict=True)))
    return rows[sorted(range(len(rows)), key=worst.__getitem__)]
