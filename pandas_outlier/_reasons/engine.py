"""The models of one set of reference rows, each fitted when it is first needed."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pandas_outlier._reasons.case import LEAST_CONTEXT_ROWS, Case
from pandas_outlier._reasons.model import Model, Scope, fit_model
from pandas_outlier._reasons.policy.evidence import Checklist
from pandas_outlier._reasons.protocol import RowCheck
from pandas_outlier._reasons.rows.hidden.isolation import SAMPLED_ROWS
from pandas_outlier._reasons.rows.hidden.watch import fit_watch
from pandas_outlier._reasons.rows.many import ManyCheck
from pandas_outlier._run import Run
from pandas_outlier._statistics import spaced_sample
from pandas_outlier._table.column import context_codes


class Part(NamedTuple):
    """The rows that one model judges, and its checks as they are put to these."""

    rows: np.ndarray
    model: Model
    checklist: Checklist


class Engine:
    """Every case that it is asked about must start with the rows of its own.

    One model compares rows within their context. Another judges the rows of small contexts by the
    whole table, where the context is just one more category.
    """

    def __init__(self, case: Case, scope: Scope) -> None:
        self.case, self.scope = case, scope
        self._models: dict[bool, Model] = {}
        self._watches: dict[bool, RowCheck | None] = {}

    def parts(
        self, case: Case, asked: np.ndarray, run: Run, seeks_errors: bool, watches: bool = True
    ) -> Iterator[Part]:
        is_inside, seed = _in_large_contexts(case)[asked], self.scope.seed
        for is_within in (True, False):
            if not len(rows := asked[is_inside == is_within]):
                continue
            if is_within not in self._models:
                among = self.case.reference & (_in_large_contexts(self.case) | (not is_within))
                self._models[is_within] = fit_model(self.case, among, is_within, self.scope, run)
            model = self._models[is_within]
            sample = model.cells(self.case, spaced_sample(model.fitted, SAMPLED_ROWS, seed))
            if watches and is_within not in self._watches:
                watch = fit_watch(model.checklist, sample, self.scope.max_features, seed, run)
                self._watches[is_within] = watch
            row_checks = list(filter(None, [self._watches[is_within]] if watches else []))
            if not seeks_errors and self.scope.max_features > 1:
                row_checks.append(ManyCheck(model.checklist.checks, sample))
            checklist = model.checklist.for_case(case)
            yield Part(
                rows, model, replace(checklist, row_checks=row_checks, seeks_errors=seeks_errors)
            )


def _in_large_contexts(case: Case) -> np.ndarray:
    contexts = context_codes(case.rows.context)
    if contexts is None:
        return np.zeros(len(case.rows), dtype=bool)
    return np.bincount(contexts, case.reference)[contexts] >= LEAST_CONTEXT_ROWS
