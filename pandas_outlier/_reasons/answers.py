"""Put a case to the engine: for the reasons of given rows, or for the rows that have any."""

from dataclasses import replace

import numpy as np

from pandas_outlier._arguments import count_or_share
from pandas_outlier._options.reasons import FindOptions
from pandas_outlier._reasons.case import Aim, Case, Finding
from pandas_outlier._reasons.detector import far_from_the_bulk
from pandas_outlier._reasons.engine import Engine, Inquiry
from pandas_outlier._reasons.evidence import CLEAR_AMONG_ALL, CLEAR_IF_FLAGGED
from pandas_outlier._reasons.reason import Reason, Reasoner
from pandas_outlier._run import Run

# How much the detectors have to say, beside the engine, in which rows are far from the bulk.
_DETECTOR_WEIGHT = 0.75


def explain_rows(
    engine: Engine, case: Case, asked: np.ndarray, n_reasons: int, searches: bool, run: Run
) -> list[list[Reason]]:
    """With `searches`, hidden subspaces are sought for these very rows."""
    inquiry = Inquiry(
        engine, case, Aim(CLEAR_IF_FLAGGED, False, n_reasons, engine.max_features), run
    )
    return _reasons(inquiry, asked, inquiry.findings(asked, searches), run)


def find_rows(
    engine: Engine, case: Case, asked: np.ndarray, options: FindOptions, run: Run
) -> list[list[Reason]]:
    """The most suspicious of the asked rows first."""
    count = None if options.top is None else count_or_share("top", options.top, len(asked))
    if count == 0 and len(asked):
        raise ValueError(f"top={options.top!r} leaves none of the {len(asked):,} rows. Raise it.")
    seeks_errors = options.look_for == "values"
    aim = Aim(CLEAR_AMONG_ALL, seeks_errors, options.n_reasons, engine.max_features)
    inquiry = Inquiry(engine, case, aim, run)
    evidence = inquiry.screen(asked)
    if not seeks_errors:
        far = far_from_the_bulk(case.rows, engine.targets, engine.seed, run)[asked]
        evidence = _DETECTOR_WEIGHT * far + (1 - _DETECTOR_WEIGHT) * evidence
    if count is None:
        count = int(np.count_nonzero(evidence > aim.clear))
    slots = np.argsort(-evidence, kind="stable")[:count]
    findings = [
        [replace(first, evidence=own), *(replace(f, evidence=min(f.evidence, own)) for f in later)]
        for (first, *later), own in zip(
            inquiry.findings(asked[slots]), evidence[slots].tolist(), strict=True
        )
    ]
    return _reasons(inquiry, asked[slots], findings, run)


def prepare(engine: Engine, case: Case, run: Run) -> None:
    Inquiry(engine, case, Aim(CLEAR_AMONG_ALL, True, 1, engine.max_features), run).prepare()


def _reasons(
    inquiry: Inquiry, rows: np.ndarray, findings: list[list[Finding]], run: Run
) -> list[list[Reason]]:
    reasoner, reasons = Reasoner(inquiry), []
    run.stage("Writing reasons", len(rows))
    for row, own in zip(rows.tolist(), findings, strict=True):
        run.check()
        reasons.append(reasoner.reasons(row, own))
        run.advance()
    return reasons
