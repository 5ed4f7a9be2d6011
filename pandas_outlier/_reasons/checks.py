"""All the checks of single cells, fitted on reference rows and put on one scale."""

from dataclasses import replace

import numpy as np

from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.check import Check
from pandas_outlier._reasons.groups import fit_group_checks
from pandas_outlier._reasons.levels import fit_level_checks
from pandas_outlier._reasons.models import ModelCheck, ModelFitter
from pandas_outlier._run import Run
from pandas_outlier._statistics import spaced_sample

# Models settle long before all rows are in. Their terms may take this many floats.
_MODEL_ROWS, _MODEL_CELLS = 12_000, 1_500_000
# A cell this surprising by itself is wild. At most this share of the rows is set aside for one.
_WILD, _MOST_WILD = 8.0, 0.1
# The largest contexts get models of their own. The others share one.
_OWN_MODEL_ROWS, _OWN_MODELS = 60, 12
# Looking for partners compares every column with every other.
_MOST_PAIRED_COLUMNS = 300
_TARGETS_PER_TASK = 4


def fit_checks(cells: Cells, targets: list[int], seed: int, run: Run) -> list[Check]:
    numbers = [j for j in targets if not cells.columns[j].is_category]
    checks: list[Check] = []
    run.stage("Learning groups", len(targets))
    for j in targets:
        run.check()
        pairs = len(cells.columns) <= _MOST_PAIRED_COLUMNS
        checks += fit_level_checks(cells, j, pairs)
        if j in numbers:
            checks += fit_group_checks(cells, j, pairs)
        run.advance()
    if len(cells.columns) < 2:
        return checks
    wildness = _wildness(cells, run)
    is_far = wildness > max(_WILD, np.quantile(wildness, 1 - _MOST_WILD))
    contexts, count = cells.context()
    sizes = np.bincount(contexts, minlength=count)
    largest = np.argsort(-sizes, kind="stable")[:_OWN_MODELS]
    own = [np.arange(count) == c for c in largest[sizes[largest] >= _OWN_MODEL_ROWS]]
    if np.count_nonzero(sizes >= _OWN_MODEL_ROWS) > _OWN_MODELS:
        own = []
    rest = ~np.any(own, axis=0) if own else np.ones(count, dtype=bool)
    size = min(_MODEL_ROWS, max(500, _MODEL_CELLS // len(cells.columns)))
    run.stage("Learning relations", len(numbers) * (len(own) + 1))
    for mask in [*own, rest]:
        rows = spaced_sample(np.flatnonzero(mask[contexts]), size, seed)
        if not len(rows):
            continue
        fitter = ModelFitter(cells.take(rows), is_far[rows])
        step = max(_TARGETS_PER_TASK, len(numbers) // (8 * run.workers))
        batches = [numbers[start : start + step] for start in range(0, len(numbers), step)]
        for batch, models in zip(
            batches, run.map(_fit_models, ((fitter, b, run.quiet()) for b in batches)), strict=True
        ):
            share = sizes[mask].sum() / len(cells)
            checks += [
                replace(m, contexts=mask, reach=m.reach * share) if own else m for m in models
            ]
            run.advance(len(batch))
    return checks


def _fit_models(fitter: ModelFitter, targets: list[int], run: Run) -> list[ModelCheck]:
    models = []
    for target in targets:
        run.check()
        models.append(fitter.fit(target))
    return list(filter(None, models))


def _wildness(cells: Cells, run: Run) -> np.ndarray:
    wildness = np.zeros(len(cells))
    for j, column in enumerate(cells.columns):
        run.check()
        if not column.is_category:
            for check in fit_group_checks(cells, j, with_partners=False):
                wildness = np.maximum(wildness, check.surprise(cells) - check.rarity)
    return wildness
