"""`score`."""

from typing import get_args

import pandas as pd

from pandas_outlier import _arguments, _limits
from pandas_outlier._api.clustered import read_clustered
from pandas_outlier._clusters.scores import score_rows
from pandas_outlier._options.clusters import ClusterColumns, ScoreMethod
from pandas_outlier._options.shared import Effort


def score(
    frame: pd.DataFrame, columns: ClusterColumns, method: ScoreMethod, effort: Effort
) -> pd.Series:
    _arguments.one_of("method", method, get_args(ScoreMethod))
    with effort.start() as run:
        clustered = read_clustered(frame, columns, run)
        covariates, codes = clustered.table.columns, clustered.clustering.codes
        if method == "mahalanobis":
            what, fix = 'columns for "mahalanobis"', 'Use method="distance", or fewer columns.'
            _limits.refuse_above(_limits.MAHALANOBIS_COLUMNS, len(covariates), what, fix)
        scores = score_rows(clustered.fitted, covariates, codes, method, run)
    return pd.Series(scores, index=clustered.table.index, name="outlier")
