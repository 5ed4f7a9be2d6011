"""Turn the outcome of a user's check into an issue and its cells."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from pandas_outlier._audit.accept.reviewer import Reviewer
from pandas_outlier._audit.issues.keys import key_of
from pandas_outlier._audit.issues.wording import issue_text
from pandas_outlier._audit.user_checks.checker import Broken, Checker
from pandas_outlier._audit.views.data import IssueData, WrongCell
from pandas_outlier._display.values import show_cell, show_column, show_list


class BrokenCheck:
    """A check that is violated or that judged no row, less what a review has accepted.

    `is_issue` says whether anything is left to report, and `rows` has the violations that are.
    """

    def __init__(
        self, frame: pd.DataFrame, broken: Broken, checker: Checker, reviewer: Reviewer
    ) -> None:
        """Word the issue, and leave out the violations that `reviewer` accepts."""
        self._frame, self.columns, self.rows = frame, broken.columns, broken.rows
        self._labels = [frame.columns[j] for j in broken.columns]
        self.is_unique = broken.name is None and len(broken.rows) > 0
        self.key, self.title, self._ending = _wording(broken, self._labels)
        # Only a check on one column of numbers has a range of values that violate it.
        has_range = len(self.columns) == 1 and broken.name is not None
        numbers = checker.numbers(self.columns[0]) if has_range else None
        self._numbers = np.full(len(self.rows), np.nan) if numbers is None else numbers[self.rows]
        if len(self.rows):
            is_kept = ~reviewer.accepts_violations(self.key, self._numbers)
            self.rows, self._numbers = self.rows[is_kept], self._numbers[is_kept]
            self.is_issue = bool(is_kept.any())
        else:
            self.is_issue = not reviewer.accepts_key(self.key)

    def issue(self) -> IssueData:
        """Return the line of `Report.issues`, whose text quotes the first violation."""
        text = f"{self.title}{self._ending}"
        if count := len(self.rows):
            example = self._quoted_cells(self.rows[:1])[0]
            text = issue_text(self.title, count, self._frame.index[self.rows[0]], f"{example}.")
        return IssueData(
            key=self.key,
            column=self._labels[0],
            cause="check",
            severity="error",
            positions=self.rows.tolist(),
            # A violation without a number leaves no range, so `accept` goes by the count of rows.
            low=float(self._numbers.min()) if count else math.nan,
            high=float(self._numbers.max()) if count else math.nan,
            evidence=math.inf,  # No chance is involved.
            title=self.title,
            text=text,
            shown=self.columns,
            repeats=self.is_unique,
        )

    def cells(self) -> Iterator[WrongCell]:
        """Yield each cell that the check names, in each row that violates it."""
        reasons = [quoted + self._ending for quoted in self._quoted_cells(self.rows)]
        for j in self.columns:
            lines = zip(self.rows.tolist(), self._found(j, self.rows), reasons, strict=True)
            for row, found, reason in lines:
                yield WrongCell(row, j, found, cause="check", key=self.key, reason=reason)

    def _found(self, j: int, rows: np.ndarray) -> list[object]:
        return list(self._frame.iloc[:, j].array[rows])

    def _quoted_cells(self, rows: np.ndarray) -> list[str]:
        """Return a phrase for each row, such as "start is 5 and end is 3"."""
        by_column = [
            [f"{show_column(label)} is {show_cell(value)}" for value in self._found(j, rows)]
            for j, label in zip(self.columns, self._labels, strict=True)
        ]
        return [show_list(list(row)) for row in zip(*by_column, strict=True)]


def _wording(broken: Broken, labels: list) -> tuple[str, str, str]:
    """Return the key of an issue, its title, and the end of the sentence that explains it.

    A check that judged no row has a key of its own, so that accepting it accepts no violation.
    """
    names = show_list([show_column(label) for label in labels])
    kind, name = ("unique", names) if broken.name is None else ("check", broken.name)
    if not len(broken.rows):
        subject = f"the check that {names} must be unique" if kind == "unique" else None
        title = f"{subject or f'the check {name!r}'} judged no row"
        ending = ", since every row lacks a value that it needs."
        return key_of(f"{kind} judged no row", name), title, ending
    if broken.name is None:
        title = f"{names} must be unique" + (" together" if labels[1:] else "")
        return key_of(kind, name), title, ", as in an earlier row, though that must be unique."
    text = "" if name == broken.text else f" ({broken.text})"
    ending = f", which breaks the check {name!r}{text}."
    return key_of(kind, name), f"the check {name!r} is broken", ending
