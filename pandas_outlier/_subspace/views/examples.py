"""Choose a few explained outliers, and say how each differs from comparable normal rows."""

from collections.abc import Iterator

import numpy as np

from pandas_outlier._common.statistics import spaced_sample
from pandas_outlier._display.description import Section
from pandas_outlier._display.values import show_label, show_list
from pandas_outlier._engine.findings.comparison import Comparison
from pandas_outlier._engine.findings.peers import PeerFinder
from pandas_outlier._engine.views.comparisons import sentence
from pandas_outlier._explain.departures import FAR, departures
from pandas_outlier._subspace.problem import Problem
from pandas_outlier._subspace.solution import ChosenSubspace
from pandas_outlier._subspace.views.data import ViewData
from pandas_outlier._table.column import context_codes

# A reader takes in about this many examples.
_EXAMPLES = 3
# They are the clearest among this many outliers, since each comparison takes time.
_COMPARED = 12


def examples(data: ViewData, subspace: ChosenSubspace) -> Section:
    """Return a sentence for each example of a subspace. Rows with the same one share a line.

    Rows that need no second sentence come first. Then the clearest of each kind is taken, so that
    the few examples differ.
    """
    rows = spaced_sample(data.problem.outlier_rows[subspace.explains], _COMPARED, 0)
    comparisons = _compare(data.problem, rows, data.table.in_frame_order(subspace.columns))
    compared = zip(data.table.index[rows].tolist(), comparisons, strict=True)
    ranked = sorted(compared, key=lambda item: (len(item[1]), -item[1][0].clarity))
    kinds = [(c.target.field.label, c.target.value > c.high) for _, (c, *_) in ranked]
    order = sorted(range(len(kinds)), key=lambda i: kinds[:i].count(kinds[i]))[:_EXAMPLES]
    alike: dict[str, list[str]] = {}
    for row, own in (ranked[i] for i in sorted(order)):
        alike.setdefault(" Also, ".join(map(sentence, own)), []).append(show_label(row))
    lines = [
        f"{'Rows' if len(same) > 1 else 'Row'} {show_list(same)}: {text}"
        for text, same in alike.items()
    ]
    by = f", by {data.names(subspace.columns)}" if len(data.description.subspaces) > 1 else ""
    return Section(f"For example{by}", lines)


def _compare(problem: Problem, rows: np.ndarray, features: list[int]) -> Iterator[list[Comparison]]:
    """Yield, for each row, how it differs from comparable normal rows in these features.

    `explain` leads with a row's most extreme cell if that lies far beyond the normal rows. To agree
    with it, that cell is the example if it is in the subspace, and is added to it otherwise.
    """
    labels, groups = problem.labels, context_codes(problem.context)
    finder = PeerFinder(problem.columns + problem.context, labels.normal)
    context = range(len(problem.columns), len(problem.columns) + len(problem.context))
    cells = [departures(c, labels.normal, rows, groups, labels.known) for c in problem.columns]
    for slot, j in enumerate(np.argmax([cell.score for cell in cells], axis=0).tolist()):
        far = [[j]] if cells[j].excess[slot] >= FAR else []
        shown = far if far and j in features else [features, *far]
        yield [finder.compare(rows[slot], columns, context) for columns in shown]
