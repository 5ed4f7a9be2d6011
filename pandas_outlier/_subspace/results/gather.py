"""Gather, once, what a description's summary and plots show."""

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import spaced_sample
from pandas_outlier._display.roles import sample_by_role
from pandas_outlier._engine.findings.peers import PeerFinder
from pandas_outlier._rules.results.gather import in_reading_order
from pandas_outlier._rules.summarize import summarize_rows
from pandas_outlier._subspace.description import Description
from pandas_outlier._subspace.diagnostics import chance, obstacles
from pandas_outlier._subspace.diagnostics.counting import NeighborCounter
from pandas_outlier._subspace.diagnostics.gains import gain_by_feature
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.results.trials import try_settings
from pandas_outlier._subspace.solution import ChosenSubspace
from pandas_outlier._subspace.views.data import (
    DescriptionData,
    Place,
    SubspaceData,
    SubspacePicture,
)
from pandas_outlier._table.conditions import meets_all
from pandas_outlier._table.table import Table

# Examples are the clearest few of so many outliers.
_EXAMPLES, _COMPARED = 3, 12


def role_codes(problem: Problem, description: Description, explained: np.ndarray) -> np.ndarray:
    """Positions in ROLES, or -1 for a row without a label."""
    codes = np.select([problem.labels.normal, problem.labels.outlier], [0, 3], -1)
    codes[description.contested], codes[explained] = 1, 2
    return codes


def gather_view_data(
    problem: Problem, description: Description, table: Table, run: Run
) -> DescriptionData:
    unexplained = np.setdiff1d(problem.outlier_rows, description.explained)
    finder = PeerFinder(problem.columns + problem.context, problem.labels.normal)
    found = description.solution is not None
    by_chance, by_searching = 0.0, 0
    if found and not description.objective.explains_all:
        by_chance = chance.explained_by_chance(problem, description, run)
        by_searching = chance.explained_by_searching(problem, description)
    skewed = obstacles.skewed_columns(problem, positive=True) if len(unexplained) else []
    return DescriptionData(
        description=description,
        options=problem.options,
        context=[column.label for column in problem.context],
        who_counts=problem.who_counts,
        columns=len(problem.columns),
        outliers=len(problem.outlier_rows),
        normal=problem.normal_count,
        unexplained=table.index[unexplained].tolist(),
        contested=table.index[description.contested].tolist(),
        subspaces=[
            _subspace_data(problem, description, subspace, table, finder, run)
            for subspace in description.subspaces
        ],
        by_chance=by_chance,
        by_searching=by_searching,
        comes_easily=found and chance.comes_easily_by_chance(problem),
        skewed=table.labels(skewed),
        copies=table.index[obstacles.outliers_with_copies(problem, unexplained)].tolist(),
        small_groups=obstacles.small_context_groups(problem, problem.options.least_k_normal) > 0,
        tried=try_settings(problem, description, table, bool(skewed), run),
    )


def _subspace_data(
    problem: Problem,
    description: Description,
    subspace: ChosenSubspace,
    table: Table,
    finder: PeerFinder,
    run: Run,
) -> SubspaceData:
    features, outliers = (
        table.in_frame_order(subspace.columns),
        problem.outlier_rows[subspace.explains],
    )
    context = range(len(problem.columns), len(problem.columns) + len(problem.context))
    rows = spaced_sample(outliers, _COMPARED, 0)
    compared = [
        (label, finder.compare(row, features, context))
        for row, label in zip(rows, table.index[rows].tolist(), strict=True)
    ]
    gains = []
    if not description.objective.explains_all:
        by_feature = gain_by_feature(problem, description, subspace, run)
        gains = [by_feature[j] for j in features]
    # The clearest example of each kind comes first, so that the few shown differ.
    compared.sort(key=lambda item: -item[1].clarity)
    kinds = [(c.target.field.label, c.target.value > c.high) for _, c in compared]
    order = sorted(range(len(kinds)), key=lambda i: kinds[:i].count(kinds[i]))[:_EXAMPLES]
    examples = [compared[i] for i in sorted(order)]
    labels = table.labels(features)
    categories = sum(problem.columns[j].is_category for j in features)
    places = _places(problem, features, outliers)
    return SubspaceData(
        labels, categories, subspace.radius, subspace.margin, len(outliers), gains, examples, places
    )


def _places(problem: Problem, features: list[int], explained: np.ndarray) -> list[Place]:
    labels, shown = problem.labels, [*problem.context, *(problem.columns[j] for j in features)]
    rules, columns = summarize_rows(shown, explained, np.flatnonzero(labels.normal))
    places = []
    for rule in in_reading_order(rules, columns, labels):
        met = meets_all(rule, columns, len(labels.known))
        places.append(Place(rule, int(met[labels.outlier].sum()), int(met[labels.normal].sum())))
    return places


def gather_pictures(
    problem: Problem, description: Description, table: Table, run: Run
) -> list[SubspacePicture]:
    solution, pictures = description.solution, []
    assert solution is not None
    most = max(10, 2 * solution.k_normal)
    for subspace in solution.subspaces:
        codes = role_codes(problem, description, problem.outlier_rows[subspace.explains])
        rows, roles, totals = sample_by_role(codes)
        picture = SubspacePicture(
            columns=[problem.columns[j].take(rows) for j in table.in_frame_order(subspace.columns)],
            roles=roles,
            counts=NeighborCounter(problem, description.geometry, subspace, most, run).capped(rows),
            most=most,
            k_normal=solution.k_normal,
            k_outlier=solution.k_outlier,
            totals=totals,
        )
        pictures.append(picture)
    return pictures
