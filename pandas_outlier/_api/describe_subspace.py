"""`describe_subspace`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pandas_outlier._api.labelled import as_setting, read_labelled, read_pairs
from pandas_outlier._options.shared import ColumnChoice, Effort, Flagging
from pandas_outlier._options.subspace import SubspaceOptions
from pandas_outlier._results.settings import settings_of
from pandas_outlier._results.subspaces.description import SubspaceDescription, solve
from pandas_outlier._run import Run
from pandas_outlier._subspace.describe import load_libraries
from pandas_outlier._subspace.diagnostics.obstacles import skewed_columns, small_context_groups
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._table.keys import read_context
from pandas_outlier._table.personal import with_identifiers_as_categories
from pandas_outlier._table.table import Table, check_frame
from pandas_outlier._warnings import quoted, warn


def describe_subspace(
    frame: pd.DataFrame,
    flagging: Flagging,
    choice: ColumnChoice,
    options: SubspaceOptions,
    effort: Effort,
) -> SubspaceDescription:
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
    )
    _warn_of_obstacles(problem, table)
    return problem, table


def _warn_of_obstacles(problem: Problem, table: Table) -> None:
    if small := small_context_groups(problem, problem.options.k_max):
        warn(
            f"{small:,} of the groups of context {quoted(c.label for c in problem.context)} have "
            f"fewer than k_max={problem.options.k_max} rows, so at that k their "
            "rows look sparse everywhere. "
            "Bin the column, with pd.cut or pd.qcut."
        )
    if problem.options.scale == "log" and (unlogged := skewed_columns(problem, positive=False)):
        warn(
            f'scale="log" does not log {quoted(table.labels(unlogged))}: skewed, but with zeros or '
            "negative values. Transform such columns first, with np.log1p or np.arcsinh."
        )
