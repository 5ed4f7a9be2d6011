"""`explain`."""

import numpy as np
import pandas as pd

from pandas_outlier._api.labelled import read_labelled
from pandas_outlier._options.reasons import ReasonOptions
from pandas_outlier._options.shared import ColumnChoice, Effort, Flagging
from pandas_outlier._reasons.comparison import Comparer
from pandas_outlier._reasons.hidden.search import explain_rows
from pandas_outlier._render.sentences import NO_REASON, sentence


def explain(
    frame: pd.DataFrame,
    flagging: Flagging,
    choice: ColumnChoice,
    options: ReasonOptions,
    effort: Effort,
) -> pd.DataFrame:
    with effort.start() as run:
        table, labels = read_labelled(frame, flagging, choice, run)
        findings = explain_rows(table.columns, labels, options.max_features, options.seed, run)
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
