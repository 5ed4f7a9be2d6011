"""Ask the engine which rows of a case are the most suspicious, and why."""

from dataclasses import replace

import numpy as np

from pandas_outlier._common.arguments import count_or_share
from pandas_outlier._common.run import Run
from pandas_outlier._engine.case import Case
from pandas_outlier._engine.engine import Engine, Part
from pandas_outlier._engine.evidence import CLEAR_AMONG_ALL
from pandas_outlier._engine.model import score_chunks
from pandas_outlier._engine.options import Ranking
from pandas_outlier._engine.reasoning import Reasoning, RowFindings
from pandas_outlier._engine.rows.ensemble import ensemble_scores
from pandas_outlier._engine.rows.many_columns import ManyColumnsCheck

# The checks compute with NaN and infinity on purpose, so NumPy must not warn of them.
without_float_warnings = np.errstate(all="ignore")
# For `look_for="rows"`, the detectors rank rare classes better, and so get this weight.
_DETECTOR_WEIGHT = 0.75


@without_float_warnings
def find_rows(
    engine: Engine, case: Case, asked: np.ndarray, options: Ranking, run: Run
) -> RowFindings:
    """Return the findings of the most suspicious among the `asked` rows, strongest first.

    All asked rows are scored, but only the strongest are blamed and worded, since that costs more.
    Without `options.top`, these are the rows with clear evidence. If the caller will review them,
    as many spare rows are added as have clear evidence.
    """
    count = _count(options, len(asked))
    seeks_errors = options.look_for == "values"
    scope = engine.scope
    parts = list(engine.parts(case, asked, run, seeks_errors, with_subspaces=count is not None))
    if not seeks_errors and scope.max_features > 1:
        parts = [_with_many_columns_check(engine, part) for part in parts]
    evidence = np.empty(len(case.rows))
    for part in parts:
        evidence[part.rows] = _screen(case, part, run)
    if not seeks_errors:
        features = [j for j in scope.targets if j < len(case.rows.features)]
        detected = ensemble_scores(case.rows, features, scope.seed, run)
        evidence = _DETECTOR_WEIGHT * detected + (1 - _DETECTOR_WEIGHT) * evidence
    clear = int(np.count_nonzero(evidence[asked] > CLEAR_AMONG_ALL))
    ranked = asked[np.argsort(-evidence[asked], kind="stable")]
    if count is None or options.is_reviewed:
        count = (count or 0) + clear
    # Rows past the top are blamed too, since they count in "like 3 other rows".
    is_blamed = np.zeros(len(case.rows), dtype=bool)
    is_blamed[ranked[: max(count, clear)]] = True
    parts = [part._replace(rows=part.rows[is_blamed[part.rows]]) for part in parts]
    reasoning = Reasoning(case, parts, CLEAR_AMONG_ALL, scope.max_features, run)
    row_findings = reasoning.row_findings(ranked[:count], None if seeks_errors else evidence)
    kept = (own for own in row_findings.by_row if own[0].is_clear or options.top is not None)
    return replace(row_findings, by_row=sorted(kept, key=lambda own: -own[0].evidence))


@without_float_warnings
def prepare(engine: Engine, run: Run) -> None:
    """Fit now the models that rows like the reference rows would need."""
    list(engine.parts(engine.case, np.flatnonzero(engine.case.reference), run))


def _count(options: Ranking, rows: int) -> int | None:
    """Return `top` as a number of rows, or None if it was not given."""
    count = None if options.top is None else count_or_share("top", options.top, rows)
    if count == 0 and rows:
        raise ValueError(f"top={options.top!r} leaves none of the {rows:,} rows. Raise it.")
    return count


def _screen(case: Case, part: Part, run: Run) -> np.ndarray:
    """Return each row's strongest evidence, reusing what the fit found for its training rows."""
    model = part.model
    checklist = part.checklist
    evidence = np.full(len(case.rows), np.nan)
    if checklist.seeks_errors:
        evidence[model.fitted] = model.evidence
    rest = part.rows[np.isnan(evidence[part.rows])]
    run.stage("Judging rows", len(rest))
    evidence[rest] = score_chunks(checklist.strongest, model.chunks(case, rest), run)
    if not checklist.row_checks:
        return evidence[part.rows]
    run.stage("Judging whole rows", len(part.rows))
    of_rows = score_chunks(checklist.strongest_of_rows, model.chunks(case, part.rows), run)
    return np.maximum(evidence[part.rows], of_rows)


def _with_many_columns_check(engine: Engine, part: Part) -> Part:
    """Return the part with a check for rows that are moderately unusual in many columns."""
    many = ManyColumnsCheck(part.model.checklist.checks, engine.sample(part.model))
    row_checks = [*part.checklist.row_checks, many]
    return part._replace(checklist=replace(part.checklist, row_checks=row_checks))
