"""Carry out a call of `describe_rules`: read the frame, search, and build the result."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from pandas_outlier._common.arguments import as_list
from pandas_outlier._common.options import ColumnChoice, Effort, Flagging, settings_of
from pandas_outlier._common.run import Run
from pandas_outlier._common.warnings import Notices, warn
from pandas_outlier._geometry.order import in_content_order
from pandas_outlier._rules.conditions import fields_of
from pandas_outlier._rules.describe import describe
from pandas_outlier._rules.options import RuleOptions
from pandas_outlier._rules.problem import RuleProblem
from pandas_outlier._rules.results.description import RuleDescription
from pandas_outlier._rules.results.gather import gather_view_data, in_reading_order
from pandas_outlier._rules.rounding import rounded_rule
from pandas_outlier._table.collinear import find_collinear
from pandas_outlier._table.column import Column
from pandas_outlier._table.labelled import as_setting, read_labelled, read_pairs
from pandas_outlier._table.labels import Labels
from pandas_outlier._table.schema import from_midnight, read_rows_as_written
from pandas_outlier._table.table import Table, check_frame

# Rows are put in order by so many columns. More would tell hardly any more of them apart.
_ORDERING_COLUMNS = 30


def describe_rules(
    frame: pd.DataFrame,
    flagging: Flagging,
    choice: ColumnChoice,
    options: RuleOptions,
    effort: Effort,
) -> RuleDescription:
    """Read the frame and return its rules, with a warning if the time limit ran out."""
    with effort.start() as run:
        names = check_frame(frame)
        required = names.positions("require", options.require)
        if len(required) > options.max_conditions:
            raise ValueError(
                f"require names {len(required)} columns, which contradicts "
                f"max_conditions={options.max_conditions}. Raise that, or require fewer columns."
            )
        apart = read_pairs(names, options.never_together, required)
        table, labels = read_labelled(frame, flagging, choice, run, None, required)
        options = replace(
            options,
            require=names.at(required),
            never_together=[tuple(names.at(pair)) for pair in apart],
        )
        settings = settings_of(as_setting(flagging), options, effort, table.choice)
        found = describe_table(frame, table, labels, options, settings, run)
    if found._data.is_cut_short:
        warn(
            f"time_limit={effort.time_limit} ran out, so better rules may have been missed, and "
            "there are no held-out figures. Raise it, or pass None."
        )
    return found


def describe_table(
    frame: pd.DataFrame,
    table: Table,
    labels: Labels,
    options: RuleOptions,
    settings: dict[str, object],
    run: Run,
) -> RuleDescription:
    """Return the rules for a table that has been read from `frame`.

    The search uses the cleaned columns of the table. The thresholds are then rounded, and the
    matches counted, on the columns as the frame holds them, so that they agree with pandas and SQL.
    """
    problem = _problem(table, labels, options)
    outcome = describe(problem, run)
    fields = fields_of(outcome.rules)
    # Reading the table has already given the warnings about these columns.
    written = read_rows_as_written(frame, fields, Notices())
    everyone = np.ones(len(frame), dtype=bool)
    rounded = [rounded_rule(rule, problem.columns, written, everyone) for rule in outcome.rules]
    rules = in_reading_order(rounded, written, labels)
    identifiers = [column.label for column in table.left_out.values() if column is not None]
    data, matches = gather_view_data(rules, written, labels, outcome, options, identifiers)
    features = table.labels(j for j, column in enumerate(table.columns) if column.label in written)
    return RuleDescription(
        rules,
        tuple(features),
        data,
        written,
        labels,
        matches,
        table.index,
        settings,
        run.elapsed,
    )


def _problem(table: Table, labels: Labels, options: RuleOptions) -> RuleProblem:
    """Return the input of the search, without collinear columns and with the rows shuffled.

    The rows are sorted by their values before they are shuffled, so that samples and folds do not
    depend on the order of the frame.
    """
    required = frozenset(as_list(options.require or ()))
    apart = tuple(frozenset(as_list(pair)) for pair in options.never_together or ())
    named = required.union(*apart)
    columns: dict[Hashable, Column] = {c.label: from_midnight(c) for c in table.columns}
    # One of x and 2 * x is enough, and their ratio would vary by rounding error alone.
    for collinear in find_collinear(table.columns, np.flatnonzero(labels.known)):
        for j in sorted(collinear, key=lambda j: (table.columns[j].label not in required, j))[1:]:
            if table.columns[j].label not in named:
                del columns[table.columns[j].label]
    rows = in_content_order(table.columns[:_ORDERING_COLUMNS], labels.known, Run())
    rows = np.random.default_rng(options.seed).permutation(rows)
    is_outlier = labels.outlier[rows]
    return RuleProblem(columns, rows[is_outlier], rows[~is_outlier], required, apart, options)
