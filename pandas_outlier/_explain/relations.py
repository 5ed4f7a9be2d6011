"""Ask the engine what single cells do not show: broken relations, time, and hidden subspaces.

The engine's cost grows faster than the number of columns. In a very wide table it is therefore
asked about a fixed number of them, and only about rows that their own cells do not explain.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pandas_outlier._common.run import Run
from pandas_outlier._engine.case import Case, Rows
from pandas_outlier._engine.engine import Engine, Part
from pandas_outlier._engine.evidence import CLEAR_IF_FLAGGED
from pandas_outlier._engine.reasoning import Reasoning, RowFindings
from pandas_outlier._engine.rows.hidden.isolation import Isolation
from pandas_outlier._explain.hidden_subspaces import SearchCheck

# A table with more features is very wide. The engine's own searches for laws stop here too.
_WIDE = 300
# In such a table, relations are sought for this many columns, which takes a few seconds.
_RELATED_COLUMNS = 100
# Correlations are computed within blocks of this many columns, to keep their cost linear.
_BLOCK = 1_000


@np.errstate(all="ignore")  # In the engine, NaN means that a check has no say.
def relation_findings(
    engine: Engine, case: Case, asked: np.ndarray, is_extreme: np.ndarray, run: Run
) -> RowFindings:
    """Return the engine's findings about the asked rows, or in a wide table about some of them.

    `is_extreme` masks the asked rows that their own cells explain beyond doubt. No subspace is
    sought for those.
    """
    features, scope = case.rows.features, engine.scope
    searched = list(range(len(features)))
    if len(features) > _WIDE:
        asked, is_extreme = asked[~is_extreme], is_extreme[~is_extreme]
        searched = _most_correlated(case, scope.targets)
        # A baseline's engine has been fitted already, for all columns.
        if engine.case is case:
            targets = (j for j in scope.targets if j in searched or j >= len(features))
            engine = Engine(case, replace(scope, targets=tuple(targets)))
    parts = [
        _with_search(
            engine, case, part, np.intersect1d(part.rows, asked[~is_extreme]), searched, run
        )
        for part in engine.parts(case, asked, run, seeks_errors=False)
    ]
    return Reasoning(case, parts, CLEAR_IF_FLAGGED, scope.max_features, run).row_findings(asked)


def _most_correlated(case: Case, targets: Sequence[int]) -> list[int]:
    """Return the features with the strongest Spearman correlation to another, targets first.

    Only reference rows are used, so the choice does not make flagged rows look more unusual.
    """
    features, strongest = case.rows.features, []
    for start in range(0, len(features), _BLOCK):
        block = [column.values[case.reference] for column in features[start : start + _BLOCK]]
        ranks = pd.DataFrame(np.transpose(block)).rank()
        standardized = ((ranks - ranks.mean()) / ranks.std()).fillna(0).to_numpy()
        products = np.abs(standardized.T @ standardized)
        np.fill_diagonal(products, 0)
        strongest += products.max(axis=0).round(3).tolist()
    order = np.lexsort((np.negative(strongest), ~np.isin(np.arange(len(features)), targets)))
    return sorted(order[:_RELATED_COLUMNS].tolist())


def _with_search(
    engine: Engine, case: Case, part: Part, asked: np.ndarray, searched: list[int], run: Run
) -> Part:
    """Return the part with one check of whole rows: a search of the features `searched`."""
    scope, checks = engine.scope, []
    if len(asked) and set(searched) & set(scope.targets):
        context = case.rows.context if part.model.codebook.is_within else ()
        rows = Rows(tuple(case.judged.features[j] for j in searched), context)
        isolation = Isolation(rows, case.reference, asked, case.counted, scope.seed, run)
        checks = [SearchCheck(isolation, asked, searched, scope, run)]
    return part._replace(checklist=replace(part.checklist, row_checks=checks))
