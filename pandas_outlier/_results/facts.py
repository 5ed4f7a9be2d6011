"""Gather, once, what a description's summary and plots show."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pandas_outlier._explain.comparison import Comparer
from pandas_outlier._render.report import Report, SubspaceFacts, SubspacePicture
from pandas_outlier._results.questions import Asked
from pandas_outlier._run import Run
from pandas_outlier._statistics import spaced_sample
from pandas_outlier._subspace import diagnosis
from pandas_outlier._subspace.counting import Counter
from pandas_outlier._subspace.describe import Answer, Region

ROLES = ("normal", "contested", "explained", "unexplained")
_EXAMPLES, _COMPARED = 3, 12
_DRAWN = {"normal": 5_000, "contested": 1_000, "explained": 1_000, "unexplained": 1_000}


def role_codes(asked: Asked, answer: Answer, explained: np.ndarray) -> np.ndarray:
    """Positions in ROLES, or -1 for a row without a label."""
    labels = asked.question.labels
    codes = np.select([labels.normal, labels.outlier], [0, 3], -1)
    codes[answer.contested], codes[explained] = 1, 2
    return codes


def gather_report(asked: Asked, answer: Answer, settings: dict[str, Any], run: Run) -> Report:
    question, found = asked.question, bool(answer.regions)
    unexplained = np.flatnonzero(role_codes(asked, answer, answer.explained) == 3)
    comparer = Comparer(question.columns + question.context, question.labels.normal)
    by_coverage = found and answer.objective == "coverage"
    searched = diagnosis.count_subspaces(question) if found else 0
    return Report(
        status=answer.status,
        objective=answer.objective,
        bound=answer.bound,
        strict_status=answer.strict_status,
        settings=settings,
        outliers=int(question.labels.outlier.sum()),
        normal=question.normal_count,
        explained=len(answer.explained),
        unexplained=asked.index[unexplained].tolist(),
        contested=asked.index[answer.contested].tolist(),
        k_normal=answer.k_normal,
        k_outlier=answer.k_outlier,
        subspaces=[_subspace_facts(asked, answer, r, comparer, run) for r in answer.regions],
        by_chance=diagnosis.explained_by_chance(question, answer, run) if by_coverage else 0.0,
        by_searching=diagnosis.explained_by_searching(question, answer, searched)
        if by_coverage
        else 0,
        comes_easily=found and diagnosis.comes_easily_by_chance(question, searched),
        skewed=asked.table.labels(
            diagnosis.skewed_columns(question, positive=True) if len(unexplained) else ()
        ),
        copies=asked.index[diagnosis.outliers_with_copies(question, unexplained)].tolist(),
        small_groups=diagnosis.small_context_groups(question) > 0,
    )


def _subspace_facts(
    asked: Asked, answer: Answer, region: Region, comparer: Comparer, run: Run
) -> SubspaceFacts:
    question, features = asked.question, asked.table.in_frame_order(region.columns)
    context = range(len(question.columns), len(question.columns) + len(question.context))
    rows = spaced_sample(region.outliers, _COMPARED, 0)
    compared = [(row, comparer.compare(row, features, context)) for row in rows]
    gains: Sequence[int] = ()
    if answer.objective == "coverage":
        gains = list(
            map(diagnosis.gain_by_feature(question, answer, region, run).__getitem__, features)
        )
    # The clearest example of each kind comes first, so that the few shown differ.
    compared.sort(key=lambda item: -item[1].clarity)
    kinds = [(c.target.column.label, c.target.value > c.high) for _, c in compared]
    order = sorted(range(len(kinds)), key=lambda i: kinds[:i].count(kinds[i]))[:_EXAMPLES]
    examples = [(asked.index[[compared[i][0]]].tolist()[0], compared[i][1]) for i in sorted(order)]
    labels = asked.table.labels(features)
    return SubspaceFacts(
        labels, region.radius, region.margin, len(region.outliers), list(gains), examples
    )


def gather_picture(asked: Asked, answer: Answer, region: Region, run: Run) -> SubspacePicture:
    assert answer.k_normal is not None
    assert answer.k_outlier is not None
    question, codes = asked.question, role_codes(asked, answer, region.outliers)
    everyone = {role: np.flatnonzero(codes == code) for code, role in enumerate(ROLES)}
    rows = np.concatenate([spaced_sample(everyone[role], _DRAWN[role], 0) for role in ROLES])
    features, most = asked.table.in_frame_order(region.columns), max(10, 2 * answer.k_normal)
    columns = [question.columns[j].take(rows) for j in features]
    return SubspacePicture(
        columns=columns,
        roles=np.array(ROLES)[codes[rows]],
        counts=Counter(question, region, most, run).capped(rows),
        most=most,
        k_normal=answer.k_normal,
        k_outlier=answer.k_outlier,
        totals={role: len(everyone[role]) for role in ROLES},
    )
