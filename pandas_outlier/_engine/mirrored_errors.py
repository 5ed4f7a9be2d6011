"""Drop systematic errors that only mirror those of another column.

If some rows have a quantity in the wrong unit, their totals seem to be off by a factor too. As in
`blame`, each is repaired in turn, and the error whose repair explains the other is kept.
"""

import numpy as np

from pandas_outlier._common.statistics import spaced_sample
from pandas_outlier._engine.blame import repaired, row_anomaly_scores
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.error_types import ErrorType
from pandas_outlier._engine.evidence import CLEAR_AMONG_ALL, Checklist
from pandas_outlier._engine.protocol import Check

# Two systematic errors are compared on a sample of this many rows that have both, for speed.
_TRIAL_ROWS = 100


def without_mirrored_errors(checklist: Checklist, cells: Cells) -> list[Check]:
    """Return the checks without those for an error type that another column's error explains."""
    errors = _systematic_errors(checklist, cells)
    for error_type, error in list(errors.items()):
        others = [own for other, own in errors.items() if other.target != error_type.target]
        if any(_is_explained_by(checklist, cells, error, other) for other in others):
            del errors[error_type]
    return [
        c for c in checklist.checks if c.error_type is None or c.is_exact or c.error_type in errors
    ]


def _systematic_errors(
    checklist: Checklist, cells: Cells
) -> dict[ErrorType, tuple[int, np.ndarray]]:
    """Return, for each inferred error type, the slot and rows of the check that finds it most."""
    errors: dict[ErrorType, tuple[int, np.ndarray]] = {}
    for slot, check in enumerate(checklist.checks):
        if check.error_type is not None and not check.is_exact:
            rows = np.flatnonzero(check.cell_scores(cells).score)
            if len(rows) > len(errors.get(check.error_type, (0, ()))[1]):
                errors[check.error_type] = slot, rows
    return errors


def _is_explained_by(
    checklist: Checklist, cells: Cells, error: tuple[int, np.ndarray], other: tuple[int, np.ndarray]
) -> bool:
    """Return whether one systematic error goes away when the other is repaired.

    Each is given as `(slot, rows)`. Most rows of `error` must have `other` too. Repairing `other`
    must clear the first column in most of them, and leave them no more anomalous on average than
    repairing `error` does.
    """
    shared = np.intersect1d(error[1], other[1], assume_unique=True)
    if 2 * len(shared) <= len(error[1]):
        return False
    both = cells.take(np.tile(spaced_sample(shared, _TRIAL_ROWS, 0), 2))
    slots = np.repeat([error[0], other[0]], len(both) // 2)
    evidence = checklist.evidence(repaired(checklist, both, slots))
    after_own, after_other = row_anomaly_scores(checklist, evidence).reshape(2, -1).mean(axis=1)
    left = evidence[checklist.target_of == checklist.target_of[error[0]], len(both) // 2 :].max(
        axis=0
    )
    return bool(after_other <= after_own and np.median(left) < CLEAR_AMONG_ALL)
