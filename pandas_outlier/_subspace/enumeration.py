"""The paper's mode without an objective: every subspace that explains all the outliers."""

from pandas_outlier._run import OutOfTime, Run
from pandas_outlier._subspace.cover import Covering
from pandas_outlier._subspace.describe import check_small
from pandas_outlier._subspace.problem import Problem, Question, build_catalog
from pandas_outlier._subspace.profile import Profile
from pandas_outlier._subspace.quality import MustExplain
from pandas_outlier._subspace.screen import Clues
from pandas_outlier._subspace.solution import Solution, solve_alone
from pandas_outlier._subspace.sweep import sweep


def list_subspaces(question: Question, run: Run) -> tuple[list[Solution], int | None]:
    """The descriptions, best first, and the size of subspace at which time ran out, if it did."""
    found: list[Solution] = []
    catalog = build_catalog(question)
    if question.options.solver == "python-constraint":
        check_small(question, catalog)
    size = catalog.sizes[0]

    def keep(profile: Profile) -> None:
        if question.options.solver == "python-constraint":
            from pandas_outlier._subspace.csp import choose_cover

            covering = Covering(problem, [profile], None, choose_cover)
            covering.solve(run)
            solution = covering.best
        else:
            solution = solve_alone(problem, profile)
        found.extend(filter(None, [solution]))

    try:
        space = question.space(tuple(range(len(question.columns))), run)
        problem = Problem(question, "gap", space, catalog)
        bar, clues = MustExplain(len(problem.outliers)), Clues(problem)
        for size in catalog.sizes if len(problem.k_outliers) else ():
            sweep(problem, size, lambda: bar, keep, clues, frozenset(), run)
        cut_at = None
    except OutOfTime:
        cut_at = size
    found.sort(key=lambda solution: solution.parts[0].profile.columns)
    return sorted(found, key=lambda solution: solution.quality.key("gap"), reverse=True), cut_at
