"""Keep the models of one set of reference rows, and fit each when it is first needed."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import spaced_sample
from pandas_outlier._engine.case import LEAST_CONTEXT_ROWS, Case
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.evidence import Checklist
from pandas_outlier._engine.model import Model, Scope, fit_model
from pandas_outlier._engine.options import ReasonOptions
from pandas_outlier._engine.protocol import RowCheck
from pandas_outlier._engine.reading import Compared
from pandas_outlier._engine.rows.hidden.isolation import SAMPLED_ROWS
from pandas_outlier._engine.rows.hidden.preselected import fit_preselected
from pandas_outlier._table.column import context_codes


class Part(NamedTuple):
    """Hold the rows that one model judges, and its checks as prepared for their case."""

    rows: np.ndarray
    model: Model
    checklist: Checklist


class Engine:
    """Fit and cache up to two models of a case's reference rows.

    One model compares rows within their context. The other judges the rows of small contexts, or
    all rows if there is no context, by the whole table. There the context is just one more
    category. Any case that the engine is asked about must begin with the rows of its own case.
    """

    def __init__(self, case: Case, scope: Scope) -> None:
        self.case, self.scope = case, scope
        self._models: dict[bool, Model] = {}
        self._subspace_checks: dict[Model, RowCheck | None] = {}

    @classmethod
    def for_table(cls, compared: Compared, options: ReasonOptions) -> "Engine":
        """Return an engine whose reference rows are the table's normal rows. See its `case`."""
        case = Case.of(compared.rows, compared.labels.normal, counted=compared.labels.known)
        return cls(case, Scope(tuple(compared.targets), options.max_features, options.seed))

    def parts(
        self,
        case: Case,
        asked: np.ndarray,
        run: Run,
        seeks_errors: bool = True,
        with_subspaces: bool = False,
    ) -> Iterator[Part]:
        """Yield the `asked` rows, split by the model that judges them.

        `seeks_errors` is passed to the checklist. With `with_subspaces`, rows are also judged in a
        few preselected subspaces, which helps to rank rows that have no clear reason.
        """
        is_inside = _in_large_contexts(case)[asked]
        for is_within in (True, False):
            if not len(rows := asked[is_inside == is_within]):
                continue
            if is_within not in self._models:
                among = self.case.reference & (_in_large_contexts(self.case) | (not is_within))
                self._models[is_within] = fit_model(self.case, among, is_within, self.scope, run)
            model = self._models[is_within]
            checklist = replace(model.checklist.for_case(case), seeks_errors=seeks_errors)
            subspaces = self._subspace_check(model, run) if with_subspaces else None
            yield Part(rows, model, replace(checklist, row_checks=[subspaces] if subspaces else []))

    def sample(self, model: Model) -> Cells:
        """Return a sample of the model's rows, on which checks of whole rows are calibrated."""
        return model.cells(self.case, spaced_sample(model.fitted, SAMPLED_ROWS, self.scope.seed))

    def _subspace_check(self, model: Model, run: Run) -> RowCheck | None:
        if model not in self._subspace_checks:
            self._subspace_checks[model] = fit_preselected(
                model.checklist, self.sample(model), self.scope.max_features, self.scope.seed, run
            )
        return self._subspace_checks[model]


def _in_large_contexts(case: Case) -> np.ndarray:
    """Return a mask of the rows whose context has enough reference rows to stand alone."""
    contexts = context_codes(case.rows.context)
    if contexts is None:
        return np.zeros(len(case.rows), dtype=bool)
    return np.bincount(contexts, case.reference)[contexts] >= LEAST_CONTEXT_ROWS
