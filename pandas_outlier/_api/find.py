"""`find`."""

import numpy as np
import pandas as pd

from pandas_outlier._api.compared import Compared, read_compared
from pandas_outlier._engine.answers import find_rows
from pandas_outlier._engine.case import Case
from pandas_outlier._engine.engine import Engine
from pandas_outlier._engine.midnight import past_midnight
from pandas_outlier._engine.model import Scope
from pandas_outlier._engine.reasoning import Audit
from pandas_outlier._options.reasons import FindOptions, ReasonOptions
from pandas_outlier._options.shared import ColumnChoice, Effort
from pandas_outlier._results.reasons.review import Reviewer
from pandas_outlier._results.reasons.tables import long_table
from pandas_outlier._run import Run


def find(
    frame: pd.DataFrame,
    choice: ColumnChoice,
    options: ReasonOptions,
    asking: FindOptions,
    effort: Effort,
) -> pd.DataFrame:
    with effort.start() as run:
        compared = read_compared(frame, None, choice, options, run)
        reasons = find_suspects(frame, compared, options, asking, run)[0].by_row
        return long_table(
            reasons, frame.index[[own[0].row for own in reasons]], "row", asking.n_reasons
        )


def find_suspects(
    frame: pd.DataFrame, compared: Compared, options: ReasonOptions, asking: FindOptions, run: Run
) -> tuple[Audit, Reviewer]:
    everyone = compared.labels.normal
    case = Case(
        compared.rows, everyone, everyone, ~everyone, past_midnight(compared.rows, everyone)
    )
    reviewer = Reviewer(asking.review, case, frame)
    engine = Engine(case, Scope(tuple(compared.targets), options.max_features, options.seed))
    audit = find_rows(engine, case, np.arange(len(everyone)), asking, run)
    return reviewer.kept(audit, asking, len(frame)), reviewer
