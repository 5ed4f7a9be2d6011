"""Run `describe_subspace` and `all_subspaces`: read the frame, search, and wrap the answer."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pandas_outlier._common.options import ColumnChoice, Effort, Flagging, settings_of
from pandas_outlier._common.run import Run
from pandas_outlier._common.warnings import quoted, warn
from pandas_outlier._subspace.describe import load_libraries
from pandas_outlier._subspace.diagnostics.obstacles import skewed_columns, small_context_groups
from pandas_outlier._subspace.enumeration import list_subspaces
from pandas_outlier._subspace.options import SubspaceOptions
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.results.description import SubspaceDescription, solve
from pandas_outlier._subspace.views.advice import why_empty
from pandas_outlier._table.keys import read_context
from pandas_outlier._table.labelled import as_setting, read_labelled, read_pairs
from pandas_outlier._table.personal import with_identifiers_as_categories
from pandas_outlier._table.table import Table, check_frame


def describe_subspace(
    frame: pd.DataFrame,
    flagging: Flagging,
    choice: ColumnChoice,
    options: SubspaceOptions,
    effort: Effort,
) -> SubspaceDescription:
    """Return the best description of the flagged rows that is found within the time limit."""
    load_libraries(options.solver, frame.shape, options.max_features)
    with effort.start() as run:
        problem, table = read_problem(frame, flagging, choice, options, run)
        settings = settings_of(as_setting(flagging), problem.options, effort, table.choice)
        return solve(problem, table, settings, effort, run)


def read_problem(
    frame: pd.DataFrame,
    flagging: Flagging,
    choice: ColumnChoice,
    options: SubspaceOptions,
    run: Run,
) -> tuple[Problem, Table]:
    """Read the frame's columns, flags and context as a problem for the subspace search."""
    names = check_frame(frame)
    frame = with_identifiers_as_categories(frame)
    context = names.positions("context", options.context)
    required = names.positions("require", options.require)
    if len(required) > options.max_features:
        raise ValueError(
            f"require names {len(required)} columns, which contradicts "
            f"max_features={options.max_features}."
        )
    apart = read_pairs(names, options.never_together, required)
    roles = dict.fromkeys(context, "context")
    table, labels = read_labelled(frame, flagging, choice, run, roles, required)
    problem = Problem(
        columns=table.columns,
        context=read_context(frame, names, context),
        labels=labels,
        protected=np.zeros(len(frame), dtype=bool),
        require=table.slots(required),
        never_together=table.slot_pairs(apart),
        options=replace(
            options,
            require=names.at(required),
            never_together=[tuple(names.at(pair)) for pair in apart],
            context=names.at(context),
        ),
        # The named objectives are the paper's, and the Hamming metric asks for equal values.
        ignores_repeats=options.objective == "auto" and options.metric != "hamming",
    )
    _warn_of_obstacles(problem, table)
    return problem, table


def _warn_of_obstacles(problem: Problem, table: Table) -> None:
    """Warn of context groups that are too small, and of columns that cannot be logged."""
    if small := small_context_groups(problem, problem.options.k_max):
        warn(
            f"{small:,} of the groups of context {quoted(c.label for c in problem.context)} have "
            f"fewer than k_max={problem.options.k_max} rows. Rows have neighbors only within their "
            "group, so these may look isolated in any columns. Bin the column with pd.cut or "
            "pd.qcut to make larger groups."
        )
    if problem.options.scale == "log" and (unlogged := skewed_columns(problem, positive=False)):
        warn(
            f'scale="log" does not log {quoted(table.labels(unlogged))}, which are skewed but hold '
            "zeros or negative values. Transform such columns first, with np.log1p or np.arcsinh."
        )


def all_subspaces(
    frame: pd.DataFrame,
    flagging: Flagging,
    choice: ColumnChoice,
    options: SubspaceOptions,
    effort: Effort,
) -> pd.DataFrame:
    """Return a line for each subspace that explains all outliers, or warn why there is none."""
    if options.max_contested == "auto":
        raise ValueError(
            "all_subspaces needs max_contested as a count or a share of the normal rows. Only "
            'describe_subspace can choose it with "auto".'
        )
    load_libraries(None, frame.shape, options.max_features)
    with effort.start() as run:
        problem, table = read_problem(frame, flagging, choice, options, run)
        found, cut_at = list_subspaces(problem, run)
        if not found and cut_at is None:
            warn(why_empty(problem, table, run))
    if cut_at is not None:
        warn(
            f"The list is incomplete: time_limit ran out among the subspaces of {cut_at} "
            "features. Raise time_limit, or lower max_features."
        )
    lines = [
        (
            table.labels(solution.subspaces[0].columns),
            solution.subspaces[0].radius,
            solution.k_normal,
            solution.k_outlier,
            solution.quality.gap,
            solution.quality.margin,
        )
        for solution in found
    ]
    dtypes = {"features": object, "radius": float, "k_normal": int, "k_outlier": int}
    dtypes |= {"gap": int, "margin": float}
    result = pd.DataFrame(lines, columns=list(dtypes)).astype(dtypes)
    result.attrs["complete"] = cut_at is None
    return result
