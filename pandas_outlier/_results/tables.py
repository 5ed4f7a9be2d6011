"""The pandas objects that `score`, `explain` and `all_subspaces` return."""

from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier import _arguments, _limits
from pandas_outlier._clusters.scores import METHODS, score_rows
from pandas_outlier._explain.comparison import Comparer
from pandas_outlier._explain.search import explain_rows
from pandas_outlier._render.sentences import NO_REASON, sentence
from pandas_outlier._results.clustered import read_clustered
from pandas_outlier._results.questions import Asked, read_labelled
from pandas_outlier._run import Run
from pandas_outlier._subspace.enumeration import list_subspaces
from pandas_outlier._warnings import quoted, warn


def scores(frame: pd.DataFrame, given: dict[str, Any], run: Run) -> pd.Series:
    method = _arguments.one_of("method", given["method"], METHODS)
    arguments = (given[name] for name in ("cluster", "noise", "features", "ignore"))
    clusters = read_clustered(frame, None, *arguments).clusters
    if method == "mahalanobis":
        what, fix = 'columns for "mahalanobis"', 'Use method="distance", or fewer columns.'
        _limits.refuse_above(_limits.MAHALANOBIS_COLUMNS, len(clusters.columns), what, fix)
    if given["features"] is None and "outlier" in (column.label for column in clusters.columns):
        warn("'outlier' is used as a covariate. If it is an earlier score, pass it in ignore=.")
    found, infinite = score_rows(clusters, method, run)
    if np.isinf(found).any():
        warn(
            f"Some noise or lone rows score infinity: in {quoted(infinite)} they differ from a "
            "cluster that has no spread there. Pass such columns in ignore= for finite scores."
        )
    return pd.Series(found, index=frame.index.copy(), name="outlier")


def reasons(frame: pd.DataFrame, given: dict[str, Any], run: Run) -> pd.DataFrame:
    max_features = _arguments.whole("max_features", given["max_features"], 1)
    seed = _arguments.seed(given["random_state"])
    table, labels = read_labelled(frame, given, run)
    findings = explain_rows(table.columns, labels, max_features, seed, run)
    rows, comparer = np.flatnonzero(labels.outlier), Comparer(table.columns, labels.normal)
    run.stage("Writing reasons", len(rows))
    sentences = []
    for row, finding in zip(rows.tolist(), findings, strict=True):
        features = table.in_frame_order(finding.columns)
        sentences.append(sentence(comparer.compare(row, features)) if features else NO_REASON)
        run.advance()
    data = {
        "features": [table.labels(finding.columns) for finding in findings],
        "strength": [finding.strength for finding in findings],
        "reason": sentences,
    }
    return pd.DataFrame(data, index=frame.index[rows])


def subspace_list(asked: Asked, run: Run) -> pd.DataFrame:
    found, cut_at = list_subspaces(asked.question, run)
    if cut_at is not None:
        warn(
            f"The list is incomplete: time_limit ran out among the subspaces of {cut_at} "
            "features. Raise time_limit, or lower max_features."
        )
    grid = asked.question.options.grid
    lines = [
        (
            asked.table.labels(solution.parts[0].profile.columns),
            solution.parts[0].radius(grid),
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
