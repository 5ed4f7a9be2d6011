"""Say what stood in the way of a description, and what to try next."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pandas_outlier._common.run import Run
from pandas_outlier._common.warnings import listing
from pandas_outlier._display.values import show_column, show_count, show_list
from pandas_outlier._subspace.description import Description
from pandas_outlier._subspace.diagnostics.alternatives import quick_description
from pandas_outlier._subspace.diagnostics.chance import explained_by_searching
from pandas_outlier._subspace.diagnostics.obstacles import (
    outliers_with_copies,
    skewed_columns,
    small_context_groups,
)
from pandas_outlier._subspace.objectives import GAP, f1_score
from pandas_outlier._subspace.problem import MANY_OUTLIERS, Problem
from pandas_outlier._subspace.views.data import MOST_NAMED, ViewData
from pandas_outlier._table.labels import Labels
from pandas_outlier._table.table import Table

# Another call is worth making for this much more F1.
_WORTHWHILE = 0.03
# A trial of other settings must not keep the reader waiting for more than this many seconds.
_TRIAL_SECONDS = 2


def why_empty(problem: Problem, table: Table, run: Run) -> str:
    """Return the warning for an empty list of subspaces, with the call to make instead.

    It names the subspace that comes closest, and the rows that keep that one off the list. The
    search for it may take as long as making the list did.
    """
    opening = "No subspace sets every outlier apart"
    instead = 'describe_subspace(..., max_contested="auto") explains as many as it can.'
    brief = run.within(min(run.remaining, max(_TRIAL_SECONDS, run.elapsed)))
    closest = quick_description(problem, brief, thorough=True, neighbors="normal")
    if closest is None:
        return f"{opening}, and none was found for even one of them. {instead}"
    data, reasons, keywords = ViewData(problem, closest, table), [], []
    if unexplained := len(data.unexplained_rows):
        count = show_count(unexplained, "outlier")
        reasons.append(f"{count} among the normal rows ({data.rows(data.unexplained_rows)})")
    if data.contested > problem.budget(GAP):
        count = show_count(data.contested, "normal row")
        reasons.append(f"{count} with too few neighbors ({data.rows(closest.contested)})")
        keywords.append(f"max_contested={data.contested}")
    if not unexplained:
        keywords += ['neighbors="normal"'] if problem.who_counts == "all" else []
        instead = f"all_subspaces(..., {', '.join(keywords)}) lists it, and {instead}"
    reason = " and ".join(reasons) or "outliers that count as each other's neighbors"
    return f"{opening}. The closest, {data.names(closest.features)}, has {reason}. {instead}"


def obstacles(data: ViewData) -> Iterator[str]:
    """Yield the reasons why there is no description."""
    problem, description, options = data.problem, data.description, data.problem.options
    if description.status == "unknown":
        yield "The search ran out of time, so a description may still exist."
        return
    most = min(options.k_normal or options.k_max, problem.reference)
    if options.k_outlier == 1 or max(options.least_k_normal, 2 + options.min_gap) > most:
        yield (
            "Every row counts itself, so k_outlier must be at least 2, and k_normal at least "
            f"min_gap more. With these settings and rows, k_normal can be at most {most:,}."
        )
        return
    who = "some outlier has" if description.objective.explains_all else "every outlier has"
    yield (
        f"In every allowed choice of up to {show_count(options.max_features, 'column')}, {who} too "
        f"many neighbors{'' if options.radius is None else ' at the given radius'} to be told from "
        "the most isolated normal row that is not contested."
    )
    yield from copies(data)
    if small_context_groups(problem, options.least_k_normal):
        yield "Some context groups are so small that their normal rows always have few neighbors."


def copies(data: ViewData) -> Iterator[str]:
    """Yield a line on the unexplained outliers that equal a normal row, if there are any."""
    if len(rows := outliers_with_copies(data.problem, data.unexplained_rows)):
        yield f"Outliers that are identical to a normal row: {data.rows(rows)}."


def advice(data: ViewData, run: Run) -> Iterator[str]:
    """Yield other settings that may help, and then other methods that suit the case."""
    has_unexplained = data.explained < data.outliers
    if data.description.status in ("unknown", "feasible"):
        yield "Raise time_limit, or narrow the search with features= or a lower max_features."
    if not data.description.subspaces:
        yield from _ways_to_a_description(data)
    if has_unexplained and data.table.complete:
        yield from _tried_settings(data, run)
    if data.outliers < MANY_OUTLIERS:
        yield "df.outliers.find_similar(...) ranks the other rows by likeness in all the columns."
    if data.outliers > 1 and (has_unexplained or data.contested):
        yield "df.outliers.describe_rules(...) gives what outliers share as a pandas or SQL filter."
    if has_unexplained:
        yield "df.outliers.explain(...) looks for each unexplained outlier's own cause."


def _ways_to_a_description(data: ViewData) -> Iterator[str]:
    """Yield the constraints that could be relaxed where no description was found."""
    problem, options = data.problem, data.problem.options
    if data.description.objective.explains_all:
        yield 'objective="coverage" explains as many outliers as it can, rather than all.'
    if problem.who_counts == "all" and data.outliers > 1:
        yield 'neighbors="normal" stops outliers from counting as each other\'s neighbors.'
    limits = "radius", "k_normal", "k_outlier", "min_gap", "require", "never_together"
    if given := [name for name in limits if getattr(options, name)]:
        yield f"Loosen {show_list(given, 'or')}."
    if data.description.status == "infeasible" and options.max_features < len(problem.columns):
        yield "A larger max_features allows more columns together."


def _tried_settings(data: ViewData, run: Run) -> Iterator[str]:
    """Yield the changes that clearly raise F1: a larger budget, logs, or a further subspace.

    Each is tried by a short heuristic search, so that the summary advises only what helps here.
    """
    problem, description, options = data.problem, data.description, data.problem.options
    known = [subspace.columns for subspace in description.subspaces]
    to_beat = f1_score(data.explained, data.contested, data.outliers) + _WORTHWHILE

    def f1(*parts: Description) -> float:
        explained = sum(len(part.explained) for part in parts)
        return f1_score(explained, sum(len(part.contested) for part in parts), data.outliers)

    def better(trial: Problem, *beside: Description, **changes: Any) -> Description | None:
        """Return the result if it beats chance and, added to `beside`, the F1 so far."""
        found = quick_description(trial, run.within(_TRIAL_SECONDS), known, **changes)
        if found is None or len(found.explained) <= explained_by_searching(trial, found):
            return None
        return found if f1(found, *beside) >= to_beat else None

    def outcome(found: Description, noun: str = "outlier") -> str:
        return (
            f"{data.names(found.features)} would explain {show_count(len(found.explained), noun)} "
            f"with {show_count(len(found.contested), 'contested row')}."
        )

    if description.f1 is None and (found := better(problem)):
        # Other settings get no credit for what the budget alone would do.
        to_beat = f1(found) + _WORTHWHILE
        if len(found.contested) > description.budget:
            yield (
                f"A larger max_contested does better: {outcome(found)} With "
                'max_contested="auto" the search chooses it, and .tradeoff() compares the choices.'
            )
    skewed = [] if options.scale == "log" else skewed_columns(problem, positive=True)
    if skewed and (found := better(problem, scale="log")):
        names = listing(map(show_column, data.table.labels(skewed)), MOST_NAMED)
        yield f'scale="log": skewed columns ({names}) hide a cause. With logs, {outcome(found)}'
    is_left = problem.labels.outlier.copy()
    is_left[description.explained] = False
    rest = replace(problem, labels=Labels(is_left, problem.labels.normal))
    if len(known) == options.n_subspaces and (found := better(rest, description)):
        together = data.contested + len(found.contested)
        room = f" with max_contested={together}" if together > description.budget else ""
        yield (
            f"n_subspaces={options.n_subspaces + 1}{room} allows for another cause: "
            + outcome(found, "more outlier")
        )
