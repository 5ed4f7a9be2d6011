"""Find out which other settings would give a clearly better description."""

from dataclasses import replace

from pandas_outlier._common.run import Run
from pandas_outlier._subspace.description import Description
from pandas_outlier._subspace.diagnostics.alternatives import quick_description
from pandas_outlier._subspace.diagnostics.chance import explained_by_searching
from pandas_outlier._subspace.objectives import f1_score
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.views.data import Alternative, Tried
from pandas_outlier._table.labels import Labels
from pandas_outlier._table.table import Table

# Another call is worth making for this much more F1.
_WORTHWHILE = 0.03
# A summary must not keep its reader waiting for longer than this for each trial.
_SECONDS = 2


def try_settings(
    problem: Problem, description: Description, table: Table, has_skew: bool, run: Run
) -> Tried:
    """Return the changes that clearly raise F1: another budget, logs, or a further subspace.

    Each is tried by a short heuristic search, so that the summary advises only what helps here.
    """
    outliers = len(problem.outlier_rows)
    explained, contested = len(description.explained), len(description.contested)
    to_beat = f1_score(explained, contested, outliers) + _WORTHWHILE
    if to_beat > 1 or not table.complete:
        return Tried()

    def if_better(
        trial: Problem, found: Description | None, before: tuple[int, int] = (0, 0)
    ) -> Alternative | None:
        """Return the trial's result if it beats both chance and the F1 so far.

        `before` counts the explained and contested rows that it would be added to.
        """
        if found is None or len(found.explained) <= explained_by_searching(trial, found):
            return None
        own = len(found.explained), len(found.contested)
        if f1_score(before[0] + own[0], before[1] + own[1], outliers) < to_beat:
            return None
        return Alternative(table.labels(found.features), *own)

    known = [subspace.columns for subspace in description.subspaces]
    budget = logs = another = None
    brief = run.within(_SECONDS)
    if description.f1 is None and problem.options.max_contested != "auto":
        budget = if_better(problem, quick_description(problem, brief, known))
    is_cut_short = brief.remaining <= 0
    if budget is not None:  # Other settings get no credit for what the budget alone would do.
        to_beat = f1_score(budget.explained, budget.contested, outliers) + _WORTHWHILE
    if 0 < explained < outliers and len(known) == problem.options.n_subspaces:
        is_left = problem.labels.outlier.copy()
        is_left[description.explained] = False
        rest = replace(problem, labels=Labels(is_left, problem.labels.normal))
        another = if_better(
            rest, quick_description(rest, run.within(_SECONDS)), (explained, contested)
        )
    if has_skew and problem.options.scale != "log":
        logs = if_better(
            problem, quick_description(problem, run.within(_SECONDS), known, scale="log")
        )
    return Tried(budget, logs, another, is_cut_short)
