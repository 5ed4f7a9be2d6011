"""The loop that learns what is ordinary: a robust start, then fit, distrust and fit again."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import spaced_sample
from pandas_outlier._engine.blame import blame, oddness, repaired
from pandas_outlier._engine.case import Case
from pandas_outlier._engine.cells import Cells, Codebook
from pandas_outlier._engine.checks import FITTERS, STARTERS
from pandas_outlier._engine.coding import fit_coding
from pandas_outlier._engine.error_types import ErrorType
from pandas_outlier._engine.evidence import CLEAR_AMONG_ALL, Checklist, neg_log_p_of
from pandas_outlier._engine.partition import Partition
from pandas_outlier._engine.populations import Census, Population
from pandas_outlier._engine.protocol import Check, Fitter, Training
from pandas_outlier._geometry.order import in_content_order

# Beyond so many rows, a thousand groups have a hundred rows each, and more would add little.
_FITTED_ROWS = 120_000
# Rows are judged in chunks, whose evidence takes so many floats.
_FLOATS_AT_ONCE = 1_500_000
# Every check is robust to a few errors. It is fitted again if trust changes in this share of a
# column that it uses, but three times at most.
_WORTH_REFITTING, _MOST_FITS = 0.005, 3
# Blame tries about so many repairs of a row. While fitting, it seeks no more wrong cells than this.
TRIALS, _MOST_CELLS = 4, 3
# Short chunks stay in the cache, and very short ones are all overhead.
_CHUNK_ROWS = 500, 12_000
# With so many features allowed or more, a law may have any number, since it is one fact.
_ANY_LAW = 5
_TRIED_ROWS = 100  # Of those that two slips share.


@dataclass(frozen=True)
class Scope:
    targets: tuple[int, ...]  # The features and codes that may be blamed.
    max_features: int
    seed: int

    def allows(self, check: Check) -> bool:
        """Whether its reasons would name few enough columns."""
        if check.is_exact and self.max_features >= _ANY_LAW:
            return True
        return sum(j >= 0 for j in check.given) < self.max_features


@dataclass(frozen=True, eq=False)
class Model:
    """What is ordinary. The fitted rows are given by their positions in the case."""

    codebook: Codebook
    checklist: Checklist
    fitted: np.ndarray
    evidence: np.ndarray  # Of each fitted row.
    masked: np.ndarray  # (features, fitted rows)
    error_types: dict[ErrorType, np.ndarray]  # The fitted rows that have each.

    def cells(self, case: Case, rows: np.ndarray) -> Cells:
        return Cells(
            self.codebook, case.judged.take(rows), rows, np.isin(rows, self.fitted, kind="table")
        )

    def chunks(self, case: Case, rows: np.ndarray, passes: int = 1) -> Iterator[Cells]:
        return (
            self.cells(case, chunk) for chunk in _split(rows, passes * len(self.checklist.checks))
        )


def fit_model(case: Case, among: np.ndarray, is_within: bool, scope: Scope, run: Run) -> Model:
    """On the masked rows. With `is_within`, a row is compared only with its own context."""
    ordered = in_content_order(case.rows.features + case.rows.keys, among, run)
    fitted = spaced_sample(ordered, _FITTED_ROWS, scope.seed)
    rows, is_own = case.judged.take(fitted), np.ones(len(fitted), dtype=bool)
    contexts = Partition([column.values for column in rows.context]) if rows.context else None
    codebook = Codebook(tuple(map(fit_coding, rows.features)), contexts, is_within)
    nothing = np.zeros((rows.width, len(fitted)), dtype=bool)
    training = Training(case, Cells(codebook, rows, fitted, is_own), nothing, scope.seed, run)
    model = _judged(training, _fit(training, STARTERS, list(scope.targets), [], scope))
    training = replace(training, masked=model.masked, last=model.checklist.checks)
    codings = list(codebook.codings)
    for j in training.numbers(np.flatnonzero(model.masked.any(axis=1))):
        codings[j] = fit_coding(training.trusted.columns[j], codings[j].fillers)
    codebook = Codebook(tuple(codings), contexts, is_within)
    training = replace(training, raw=Cells(codebook, rows, fitted, is_own))
    stale = set(scope.targets)
    for _ in range(_MOST_FITS):
        kept = [check for check in model.checklist.checks if check.target not in stale]
        model = _judged(training, _fit(training, FITTERS, sorted(stale), kept, scope))
        changes = (model.masked != training.masked).sum(axis=1)
        changed = set(
            training.numbers(np.flatnonzero(changes > 2 + _WORTH_REFITTING * len(fitted)))
        )
        stale = {c.target for c in model.checklist.checks if changed & {c.target, *c.given}}
        if not stale:
            break
        training = replace(training, masked=model.masked, last=model.checklist.checks)
    return model


def _fit(
    training: Training,
    fitters: Sequence[Fitter],
    targets: list[int],
    kept: list[Check],
    scope: Scope,
) -> Checklist:
    checks: list[Check] = []
    training.run.stage("Learning what is ordinary", len(fitters))
    for fit in fitters:
        for check in fit(training, targets, (*kept, *checks)):
            training.run.check()
            if scope.allows(check):
                checks.append(check)
        training.run.advance()
    checks = sorted(kept + _without_looser_ones(checks), key=lambda check: check.target)
    checks = _without_side_effects(Checklist(checks), training.sample.raw)
    return Checklist(checks, _populations(checks, training))


def _without_looser_ones(checks: Sequence[Check]) -> list[Check]:
    laws = [check for check in checks if check.is_exact and check.given]
    return [c for c in checks if not any(e.target == c.target and e.replaces(c) for e in laws)]


def _populations(checks: Sequence[Check], training: Training) -> dict[int, list[Population]]:
    cells, populations = training.sample.raw, {}
    census = Census(cells)
    for slot, check in enumerate(checks):
        training.run.check()
        if check.has_exceptions and (
            found := [*census.populations(check, neg_log_p_of(check, cells).size)]
        ):
            populations[slot] = found
    return populations


def _without_side_effects(checklist: Checklist, cells: Cells) -> list[Check]:
    """A slip in one column looks like one in its partners. The one that mends the rows stays."""
    crowds = _crowds(checklist, cells)
    for error_type, crowd in list(crowds.items()):
        others = [own for other, own in crowds.items() if other.target != error_type.target]
        if any(_is_mended_by(checklist, cells, crowd, other) for other in others):
            del crowds[error_type]
    return [
        c for c in checklist.checks if c.error_type is None or c.is_exact or c.error_type in crowds
    ]


def _crowds(checklist: Checklist, cells: Cells) -> dict[ErrorType, tuple[int, np.ndarray]]:
    """For each slip that was inferred, the slot of the check that finds most rows, and those."""
    crowds: dict[ErrorType, tuple[int, np.ndarray]] = {}
    for slot, check in enumerate(checklist.checks):
        if check.error_type is not None and not check.is_exact:
            rows = np.flatnonzero(check.cell_scores(cells).size)
            if len(rows) > len(crowds.get(check.error_type, (0, ()))[1]):
                crowds[check.error_type] = slot, rows
    return crowds


def _is_mended_by(
    checklist: Checklist, cells: Cells, crowd: tuple[int, np.ndarray], other: tuple[int, np.ndarray]
) -> bool:
    shared = np.intersect1d(crowd[1], other[1], assume_unique=True)
    if 2 * len(shared) <= len(crowd[1]):
        return False
    both = cells.take(np.tile(spaced_sample(shared, _TRIED_ROWS, 0), 2))
    slots = np.repeat([crowd[0], other[0]], len(both) // 2)
    evidence = checklist.evidence(repaired(checklist, both, slots))
    own, its = oddness(checklist, evidence).reshape(2, -1).mean(axis=1)
    left = evidence[checklist.owners == checklist.owners[crowd[0]], len(both) // 2 :].max(axis=0)
    return bool(its <= own and np.median(left) < CLEAR_AMONG_ALL)


def _judged(training: Training, checklist: Checklist) -> Model:
    """The model of these checks, with what they say of the rows that they were fitted on."""
    cells, run, everyone = training.raw, training.run, np.arange(len(training.raw))
    run.stage("Judging rows", len(cells))
    chunks = _split(everyone, len(checklist.checks))
    parts = (cells.take(chunk) if len(chunks) > 1 else cells for chunk in chunks)
    evidence = screen(checklist.strongest, parts, run)
    slots = np.zeros(len(training.case.rows), dtype=np.int32)
    slots[cells.positions] = everyone
    masked, error_types = np.zeros_like(training.masked), dict[ErrorType, np.ndarray]()
    for chunk in _split(np.flatnonzero(evidence > CLEAR_AMONG_ALL), TRIALS * len(checklist.checks)):
        run.check()
        for found in blame(checklist, cells.take(chunk), _MOST_CELLS, CLEAR_AMONG_ALL):
            positions = found.cells.positions
            masked[checklist.owners[found.repairers], slots[positions]] = True
            for slot in np.unique(found.repairers).tolist():
                if (error_type := checklist.checks[slot].error_type) is not None:
                    own = positions[found.repairers == slot]
                    error_types[error_type] = np.append(error_types.get(error_type, own[:0]), own)
                    masked[list(error_type.columns), slots[own, None]] = True
    return Model(cells.codebook, checklist, cells.positions, evidence, masked, error_types)


def screen(weigh: Callable[[Cells], np.ndarray], chunks: Iterator[Cells], run: Run) -> np.ndarray:
    """Each row's evidence."""
    parts = [np.empty(0)]
    for part in run.map(_screen_chunk, ((weigh, cells, run.quiet()) for cells in chunks)):
        parts.append(part)
        run.advance(len(part))
    return np.concatenate(parts)


def _screen_chunk(weigh: Callable[[Cells], np.ndarray], cells: Cells, run: Run) -> np.ndarray:
    run.check()
    with np.errstate(all="ignore"):
        return weigh(cells)


def _split(rows: np.ndarray, floats: int) -> list[np.ndarray]:
    """Into chunks, where each row takes so many floats."""
    step = int(np.clip(_FLOATS_AT_ONCE // floats, *_CHUNK_ROWS))
    return [rows[start : start + step] for start in range(0, len(rows), step)]
