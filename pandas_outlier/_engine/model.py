"""Fit the checks to the reference rows, masking outliers and refitting until that settles."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import spaced_sample
from pandas_outlier._engine.blame import blame
from pandas_outlier._engine.case import Case
from pandas_outlier._engine.cells import Cells, Codebook, T
from pandas_outlier._engine.checks import FITTERS, INITIAL_FITTERS
from pandas_outlier._engine.coding import fit_coding
from pandas_outlier._engine.error_types import ErrorType
from pandas_outlier._engine.evidence import CLEAR_AMONG_ALL, Checklist
from pandas_outlier._engine.group_statistics import Partition
from pandas_outlier._engine.mirrored_errors import without_mirrored_errors
from pandas_outlier._engine.protocol import Check, Fitter, Training
from pandas_outlier._engine.subgroups import SubgroupFinder
from pandas_outlier._geometry.order import in_content_order

# At this many rows, a thousand groups have a hundred rows each, and more would add little.
_FITTED_ROWS = 120_000
# Rows are scored in chunks whose evidence takes about this many floats, to bound memory.
_FLOATS_AT_ONCE = 1_500_000
# A chunk's rows stay within these bounds: long ones leave the cache, and short ones are overhead.
_CHUNK_ROWS = 500, 12_000
# Every check is robust to a few errors, so it is refitted only if the mask changes in this share
# of a column that it uses.
_WORTH_REFITTING = 0.005
# Later fits change little, so there are no more than this.
_MOST_FITS = 3
# Blame tries about this many repairs of a row, so its chunks are that much shorter.
TRIALS = 4
# While fitting, at most this many cells of a row are blamed, since each takes a round of trials.
_MOST_CELLS = 3
# From this `max_features` on, the default, a law may have any number of columns. It is one fact.
_ANY_LAW = 5


@dataclass(frozen=True)
class Scope:
    """Say which columns get checks, how many a reason may name, and the seed for samples."""

    targets: tuple[int, ...]  # The features and identifiers that may be blamed.
    max_features: int
    seed: int

    def allows(self, check: Check) -> bool:
        """Return whether the check's reasons would name few enough columns."""
        if check.is_exact and self.max_features >= _ANY_LAW:
            return True
        return sum(j >= 0 for j in check.given) < self.max_features


@dataclass(frozen=True, eq=False)
class Model:
    """Hold the fitted checks, and what they say of the rows that they were fitted on."""

    codebook: Codebook
    checklist: Checklist
    fitted: np.ndarray  # The positions of those rows in the case.
    evidence: np.ndarray  # The strongest evidence against each of them.
    masked: np.ndarray  # A mask of their blamed cells, with shape `(n_columns, n_fitted)`.
    error_types: dict[ErrorType, set[int]]  # The fitted rows that have each.

    def cells(self, case: Case, rows: np.ndarray) -> Cells:
        """Return these rows of the case in coded form."""
        return Cells(
            self.codebook, case.judged.take(rows), rows, np.isin(rows, self.fitted, kind="table")
        )

    def chunks(self, case: Case, rows: np.ndarray, passes: int = 1) -> Iterator[Cells]:
        """Return the rows in coded chunks, small enough to score each row `passes` times over."""
        return (
            self.cells(case, chunk) for chunk in _split(rows, passes * len(self.checklist.checks))
        )


def fit_model(case: Case, among: np.ndarray, is_within: bool, scope: Scope, run: Run) -> Model:
    """Return a model of the rows in the mask `among`, fitted by iterative outlier rejection.

    The checks that need only medians and counts are fitted first, and the cells that they blame are
    masked. The scales of those columns are estimated again, and all checks are fitted without the
    masked cells. After each fit the mask is computed afresh, so a cell can be cleared again.
    Columns whose checks use a column with a much changed mask are then refitted.

    With `is_within`, a row is compared only with its own context. A large table is sampled in the
    order of its content, so that the order of its rows does not matter.
    """
    ordered = in_content_order(case.rows.features + case.rows.keys, among, run)
    fitted = spaced_sample(ordered, _FITTED_ROWS, scope.seed)
    rows = case.judged.take(fitted)
    contexts = Partition([column.values for column in rows.context]) if rows.context else None
    codings = list(map(fit_coding, rows.features))

    def coded() -> Cells:
        return Cells(Codebook(tuple(codings), contexts, is_within), rows, fitted, among[fitted])

    nothing = np.zeros((rows.width, len(fitted)), dtype=bool)
    training = Training(case, coded(), nothing, scope.seed, run)
    model = _model_of(training, _fit_checks(training, INITIAL_FITTERS, list(scope.targets), scope))
    training = replace(training, masked=model.masked)
    for j in training.numbers(np.flatnonzero(model.masked.any(axis=1))):
        codings[j] = fit_coding(training.trusted.columns[j], codings[j].fillers)
    cells = coded()
    stale = set(scope.targets)
    for _ in range(_MOST_FITS):
        kept = [check for check in model.checklist.checks if check.target not in stale]
        training = Training(
            case, cells, model.masked, scope.seed, run, kept, model.checklist.checks
        )
        model = _model_of(training, _fit_checks(training, FITTERS, sorted(stale), scope))
        n_changed = (model.masked != training.masked).sum(axis=1)
        is_changed = n_changed > 2 + _WORTH_REFITTING * len(fitted)
        changed = set(training.numbers(np.flatnonzero(is_changed)))
        stale = {c.target for c in model.checklist.checks if changed & {c.target, *c.given}}
        if not stale:
            break
    return model


def _fit_checks(
    training: Training, fitters: Sequence[Fitter], targets: list[int], scope: Scope
) -> Checklist:
    """Add new checks for the targets to those of `training`, and return all, ready to score rows.

    Errors that only mirror another column's are dropped, and the subgroups that each remaining
    check is wrong about are found.
    """
    training.run.stage("Learning what is ordinary", len(fitters))
    for fit in fitters:
        for check in filter(scope.allows, fit(training, targets)):
            training.run.check()
            training.checks.append(check)
        training.run.advance()
    checks = sorted(training.checks, key=lambda check: check.target)
    checks = without_mirrored_errors(Checklist(checks), training.sample.raw)
    finder = SubgroupFinder(training.sample.raw)
    subgroups = {}
    for slot, check in enumerate(checks):
        training.run.check()
        subgroups[slot] = list(finder.subgroups(check))
    return Checklist(checks, subgroups)


def _model_of(training: Training, checklist: Checklist) -> Model:
    """Return the model of these checks, by scoring the training rows and blaming the clear ones.

    A blamed cell is masked. If its check names an error type, such as a swap, so are the other
    cells that the error involves.
    """
    cells = training.raw
    training.run.stage("Judging rows", len(cells))
    chunks = _split(np.arange(len(cells)), len(checklist.checks))
    # A single chunk is not copied, so that the scores which fitting has cached are used again.
    parts = map(cells.take, chunks) if len(chunks) > 1 else [cells]
    evidence = score_chunks(checklist.strongest, parts, training.run)
    masked = np.zeros((cells.rows.width, len(training.case.rows)), dtype=bool)
    error_types = defaultdict[ErrorType, set[int]](set)
    for chunk in _split(np.flatnonzero(evidence > CLEAR_AMONG_ALL), TRIALS * len(checklist.checks)):
        training.run.check()
        for blamed in blame(checklist, cells.take(chunk), _MOST_CELLS, CLEAR_AMONG_ALL):
            for slot in np.unique(blamed.repairers):
                check = checklist.checks[slot]
                rows = blamed.cells.positions[blamed.repairers == slot]
                masked[np.ix_(check.columns_at_fault, rows)] = True
                if check.error_type:
                    error_types[check.error_type].update(rows.tolist())
    masked = masked[:, cells.positions]
    return Model(cells.codebook, checklist, cells.positions, evidence, masked, error_types)


def score_chunks(score: Callable[[T], np.ndarray], chunks: Iterable[T], run: Run) -> np.ndarray:
    """Apply `score` to each chunk of rows on the run's workers, and return the results joined."""
    parts = [np.empty(0)]
    for part in run.map(_score_chunk, ((score, chunk, run.quiet()) for chunk in chunks)):
        parts.append(part)
        run.advance(len(part))
    return np.concatenate(parts)


@np.errstate(all="ignore")  # A worker does not inherit the caller's setting.
def _score_chunk(score: Callable[[T], np.ndarray], chunk: T, run: Run) -> np.ndarray:
    run.check()
    return score(chunk)


def _split(rows: np.ndarray, floats: int) -> list[np.ndarray]:
    """Return the rows in chunks of bounded memory, given that each row takes so many floats."""
    step = int(np.clip(_FLOATS_AT_ONCE // floats, *_CHUNK_ROWS))
    return [rows[start : start + step] for start in range(0, len(rows), step)]
