"""The `Baseline` that `fit` returns, which checks new rows against a history."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import get_args

import numpy as np
import pandas as pd

from pandas_outlier._audit.accept.options import Accept, Review, Tolerance
from pandas_outlier._audit.accept.reviewer import Reviewer
from pandas_outlier._audit.options import FindOptions, ReportOptions
from pandas_outlier._audit.results.gather import Judged, make_report
from pandas_outlier._audit.results.report import Report
from pandas_outlier._audit.user_checks.options import Checks, UserChecks
from pandas_outlier._common.arguments import one_of
from pandas_outlier._common.docstrings import with_passages
from pandas_outlier._common.files import FilePath
from pandas_outlier._common.options import ColumnLabels
from pandas_outlier._common.run import Run
from pandas_outlier._common.warnings import listing
from pandas_outlier._display.description import Summary, as_text
from pandas_outlier._display.values import (
    show_count,
    show_label,
)
from pandas_outlier._engine.views.tables import long_table
from pandas_outlier._explain.options import ExplainOptions, ReasonLayout
from pandas_outlier._explain.reasons import explain_rows
from pandas_outlier._explain.views import reasons_table
from pandas_outlier._monitor.history import History
from pandas_outlier._monitor.known_formats import find_new_rows
from pandas_outlier._monitor.reading import OnMismatch, mismatches, read_batch, without_mismatches
from pandas_outlier._monitor.saved import save_history
from pandas_outlier._monitor.summary import summary_sections
from pandas_outlier._monitor.verdict import HistoryComparison, held_out_flags
from pandas_outlier._table.redacted import Secret


@dataclass(frozen=True, eq=False, repr=False)
class Baseline:
    """A model of normal rows, which judges new ones. `df.outliers.fit` makes it.

    It holds real rows of the history: all of them, or a sample of bounded size.
    """

    _history: History
    _cached_flags: list[np.ndarray] = field(default_factory=list)  # It holds one array at most.

    @property
    def features(self) -> list[Hashable]:
        """The columns that new rows need besides the context and the time, in the frame's order."""
        history = self._history
        return [
            history.rows.features[j].label
            for j in np.argsort(history.positions[: len(history.rows.features)])
        ]

    @with_passages
    def find(
        self,
        new: pd.DataFrame,
        *,
        top: float | None = None,
        n_reasons: int = 1,
        accept: Accept = None,
        tolerance: Tolerance = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Return the cells of the new rows that look wrong, each with its reason.

        Parameters
        ----------
        new : DataFrame
            Any number of rows with the baseline's columns, in any order and dtype.
        top : int or float, optional
            The number of rows to return, or their share if it is below 1. By default, every row
            with clear evidence is returned.
        n_reasons : int, default 1
            The most lines to return for one row.
        <review>
        n_jobs : int, optional
            Workers, as in joblib.
        progress : bool, optional
            Force the progress bar on or off.

        Returns
        -------
        DataFrame
            The table of reasons, as from `df.outliers.find`. It may be empty.

        Raises
        ------
        KeyError
            If `new` lacks a column.
        ValueError
            If a column is of another kind than it was, or an argument is out of range.
        """
        options = FindOptions(top, "values", n_reasons, Review(accept, tolerance))
        with Run(None, n_jobs, progress) as run:
            case = read_batch(self._history, new)
            reviewer = Reviewer(options.review, case, new)
            row_findings = find_new_rows(self._history.engine, case, options.ranking, run)
            reasons = reviewer.kept(row_findings, options, len(new)).by_row
        rows = [findings[0].row - len(self._history.rows) for findings in reasons]
        return long_table(reasons, new.index[rows], self._noun, options.n_reasons)

    def explain(
        self,
        new: pd.DataFrame,
        *,
        layout: ReasonLayout = "rows",
        n_reasons: int = 3,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> pd.DataFrame:
        """Say why each of the new rows stands out. All of them are taken to be flagged.

        Parameters
        ----------
        new : DataFrame
            Any number of rows with the baseline's columns, in any order and dtype.
        layout : {"rows", "long", "wide"}, default "rows"
            A line for each row, a line for each of its reasons, or a score for each cell.
        n_reasons : int, default 3
            With "long", the most lines to return for one row.
        n_jobs : int, optional
            Workers, as in joblib.
        progress : bool, optional
            Force the progress bar on or off.

        Returns
        -------
        DataFrame
            As from `df.outliers.explain`.

        Raises
        ------
        KeyError
            If `new` lacks a column.
        ValueError
            If a column is of another kind than it was, or an argument is out of range.
        """
        options, history = ExplainOptions(layout, n_reasons), self._history
        with Run(None, n_jobs, progress) as run:
            case = read_batch(self._history, new)
            explanation = explain_rows(self._history.engine, case, np.flatnonzero(case.is_new), run)
        return reasons_table(explanation, options, history.positions, new.index, self._noun)

    @with_passages
    def report(
        self,
        new: pd.DataFrame,
        *,
        title: str | None = None,
        top: float | None = None,
        n_reasons: int = 1,
        accept: Accept = None,
        tolerance: Tolerance = None,
        checks: Checks = None,
        unique: ColumnLabels = None,
        on_mismatch: OnMismatch = "raise",
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> Report:
        """Report on the new rows' suspect cells, and on how the batch differs from the history.

        Parameters
        ----------
        new, top, n_reasons, accept, tolerance, n_jobs, progress
            As in `find`.
        title : str, optional
            The heading of the summary and the page.
        <stated>
        on_mismatch : {"raise", "report"}, default "raise"
            With "report", a column that is absent, added or unreadable is an issue with the cause
            "schema", and the other columns are judged.

        Returns
        -------
        Report

        Raises
        ------
        KeyError, ValueError
            As in `find`.
        """
        finding = FindOptions(top, "values", n_reasons, Review(accept, tolerance))
        options = ReportOptions(title, finding, False, UserChecks.of(checks, unique))
        one_of("on_mismatch", on_mismatch, get_args(OnMismatch))
        if isinstance(new, pd.DataFrame) and new.shape == (0, 0):  # An empty file has no header.
            new = pd.DataFrame(columns=[column.label for column in self._history.rows.columns])
        with Run(None, n_jobs, progress) as run:
            differing = [] if on_mismatch == "raise" else list(mismatches(self._history, new))
            history, new = without_mismatches(self._history, new, differing)
            case = read_batch(history, new)
            reviewer = Reviewer(finding.review, case, new)
            row_findings = find_new_rows(history.engine, case, finding.ranking, run)
            judged = Judged(
                frame=new,
                row_findings=reviewer.kept(row_findings, finding, len(new)),
                n_reasons=finding.n_reasons,
                reviewer=reviewer,
                user_checks=options.user_checks,
                history=HistoryComparison(self._history.folds, lambda: self._held_out_flags(run)),
                mismatches=differing,
                noun=self._noun,
                examined=len(new),
                look_for="values",
            )
            return make_report(judged, options.title, run)

    def summary(self) -> str:
        """Describe the columns, the laws that were learnt, and what a saved file would hold."""
        with Run(None, None, None) as run:
            sections = summary_sections(self._history, self._held_out_flags(run), run)
        return as_text(Summary(repr(self), sections))

    @with_passages
    def save(self, path: FilePath, *, secret: Secret = None) -> None:
        """Write a JSON file that `pandas_outlier.load` opens. It holds real rows of the history.

        Of identifiers it holds only the format, and with `secret` keyed digests. `summary` names
        the columns.

        <saving>
        """
        with Run(None, None, None) as run:
            flags = self._held_out_flags(run)
        save_history(path, secret, self._history, flags)

    def __repr__(self) -> str:
        """Return the number of rows that were kept, and the columns in each role."""
        history, rows = self._history, self._history.rows
        kept = show_count(len(rows), "row")
        if history.is_sample:
            kept += f", kept from {history.seen:,}"
        named = {
            "features": self.features,
            "context": [column.label for column in rows.context],
            "time": [] if rows.time is None else [rows.time.label],
        }
        lines = [f"- {k}: {listing(map(show_label, v))}" for k, v in named.items() if v]
        return "\n".join([f"A baseline of {kept}.", *lines])

    @property
    def _noun(self) -> str:
        """What a sentence calls one of the rows that a new row is compared with."""
        if not self._history.is_sample:
            return "baseline row"
        return "sampled baseline row" if self._history.rows.time is None else "recent baseline row"

    def _held_out_flags(self, run: Run) -> np.ndarray:
        """Return which rows of the history are flagged when held out. This is computed once."""
        if not self._cached_flags:
            saved = self._history.saved_flags
            self._cached_flags.append(
                held_out_flags(self._history, run) if saved is None else saved
            )
        return self._cached_flags[0]
