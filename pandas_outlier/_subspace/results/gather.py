"""Gather, once, what a description's summary and plots show."""

from collections.abc import Iterator

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import spaced_sample
from pandas_outlier._display.description import sample_by_role
from pandas_outlier._engine.findings.comparison import Comparison
from pandas_outlier._engine.findings.peers import PeerFinder
from pandas_outlier._explain.departures import FAR, departures
from pandas_outlier._geometry.repeats import repeated_readings
from pandas_outlier._rules.conditions import meets_all
from pandas_outlier._rules.results.gather import in_reading_order
from pandas_outlier._rules.summarize import summarize_rows
from pandas_outlier._subspace.description import Description
from pandas_outlier._subspace.diagnostics import chance, obstacles
from pandas_outlier._subspace.diagnostics.counting import NeighborCounter
from pandas_outlier._subspace.model import FittedSubspaces
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.results.trials import try_settings
from pandas_outlier._subspace.solution import ChosenSubspace
from pandas_outlier._subspace.views.data import (
    DescriptionData,
    Place,
    SubspaceData,
    SubspacePicture,
)
from pandas_outlier._table.column import context_codes
from pandas_outlier._table.table import Table

# A reader takes in about this many examples.
_EXAMPLES = 3
# They are the clearest among this many outliers, since each comparison takes time.
_COMPARED = 12


def role_codes(problem: Problem, description: Description, explained: np.ndarray) -> np.ndarray:
    """Return each row's position in ROLES, or -1 for a row without a label."""
    codes = np.select([problem.labels.normal, problem.labels.outlier], [0, 3], -1)
    codes[description.contested], codes[explained] = 1, 2
    return codes


def gather_view_data(
    problem: Problem,
    description: Description,
    fitted: FittedSubspaces | None,
    table: Table,
    run: Run,
) -> DescriptionData:
    """Return all that the summary says, with positions turned into the frame's labels."""
    unexplained = np.setdiff1d(problem.outlier_rows, description.explained)
    finder = PeerFinder(problem.columns + problem.context, problem.labels.normal)
    used = description.features
    repeats = repeated_readings([problem.columns[j] for j in used], problem.labels.normal)
    is_partial = fitted is not None and not description.objective.explains_all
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
            _subspace_data(problem, subspace, table, finder) for subspace in description.subspaces
        ],
        validation=fitted.validation if fitted else None,
        isolated_normal=chance.isolated_normal_rows(problem, description, run),
        by_searching=chance.explained_by_searching(problem, description) if is_partial else 0,
        comes_easily=fitted is not None and chance.comes_easily_by_chance(problem),
        repeated=table.labels([used[j] for j in repeats if problem.ignores_repeats]),
        skewed=table.labels(skewed),
        copies=table.index[obstacles.outliers_with_copies(problem, unexplained)].tolist(),
        small_groups=obstacles.small_context_groups(problem, problem.options.least_k_normal) > 0,
        tried=try_settings(problem, description, table, bool(skewed), run),
    )


def _subspace_data(
    problem: Problem, subspace: ChosenSubspace, table: Table, finder: PeerFinder
) -> SubspaceData:
    """Return one subspace with its examples, and the places where its outliers lie."""
    features = table.in_frame_order(subspace.columns)
    outliers = problem.outlier_rows[subspace.explains]
    rows = spaced_sample(outliers, _COMPARED, 0)
    compared = zip(
        table.index[rows].tolist(), _compare(problem, rows, features, finder), strict=True
    )
    # Rows that need no second sentence come first. Then the clearest of each kind is taken, so that
    # the few examples differ.
    ranked = sorted(compared, key=lambda item: (len(item[1]), -item[1][0].clarity))
    kinds = [(c.target.field.label, c.target.value > c.high) for _, (c, *_) in ranked]
    order = sorted(range(len(kinds)), key=lambda i: kinds[:i].count(kinds[i]))[:_EXAMPLES]
    return SubspaceData(
        features=table.labels(features),
        categories=sum(problem.columns[j].is_category for j in features),
        radius=subspace.radius,
        margin=subspace.margin,
        explained=len(outliers),
        examples=[ranked[i] for i in sorted(order)],
        places=_places(problem, features, outliers),
    )


def _compare(
    problem: Problem, rows: np.ndarray, features: list[int], finder: PeerFinder
) -> Iterator[list[Comparison]]:
    """Yield, for each row, how it differs from comparable normal rows in these features.

    `explain` leads with a row's most extreme cell if that lies far beyond the normal rows. To agree
    with it, that cell is the example if it is in the subspace, and is added to it otherwise.
    """
    labels, groups = problem.labels, context_codes(problem.context)
    context = range(len(problem.columns), len(problem.columns) + len(problem.context))
    cells = [departures(c, labels.normal, rows, groups, labels.known) for c in problem.columns]
    for slot, j in enumerate(np.argmax([cell.score for cell in cells], axis=0).tolist()):
        far = [[j]] if cells[j].excess[slot] >= FAR else []
        shown = far if far and j in features else [features, *far]
        yield [finder.compare(rows[slot], columns, context) for columns in shown]


def _places(problem: Problem, features: list[int], explained: np.ndarray) -> list[Place]:
    """Return a few rules that hold the explained outliers, each with a count of all its rows."""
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
    """Return, for each subspace, a sample of the rows with their roles and neighbor counts."""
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
