"""Leave out the findings that someone has accepted, or that are within a tolerance."""

import datetime as dt
import math
import re
from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._arguments import count_or_share
from pandas_outlier._options.reasons import FindOptions
from pandas_outlier._options.review import OVERALL_KINDS, Review
from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.facts.finding import Finding
from pandas_outlier._reasons.overall.finding import Overall
from pandas_outlier._reasons.reasoning import Audit
from pandas_outlier._render.values import show_column, show_label, show_level
from pandas_outlier._results.reasons.accepted_issues import AcceptedIssues
from pandas_outlier._results.reasons.tables import value_and_level
from pandas_outlier._table.names import Names
from pandas_outlier._table.text import NO_VALUE

# What stands before and after a condition such as "postcode = P101" in a sentence.
_BEFORE, _AFTER = (
    r"(?:with|from|for|and|,) ",
    r"(?:[,;]|\.(?: |$)| (?:and|have|has|from|to) | \(n=)",
)


class Reviewer:
    def __init__(self, review: Review, case: Case, frame: pd.DataFrame) -> None:
        self._case, self.left_out = case, 0
        self._sentences: dict[tuple[object, ...], set[str]] = defaultdict(set)
        self._overall: set[tuple[object, ...]] = set()
        self.issues = AcceptedIssues(table for table in review.tables if "key" in table)
        for table in (table for table in review.tables if "key" not in table):
            for line in table.to_dict("records"):
                if line["kind"] in OVERALL_KINDS:
                    self._overall.add((_plain(line["column"]), line["kind"]))
                elif not pd.isna(line["kind"]):
                    key = _key(line["column"], line["kind"], line["value"], line["level"])
                    self._sentences[key].add(str(line["reason"]))
        self._tolerances = dict(_tolerances(review, case, frame))

    def accepts(self, finding: Overall) -> bool:
        labels = [self._case.rows.columns[j].label for j in finding.columns[:1]] or [None]
        is_accepted = self.issues.cover(finding, self._case.rows) or any(
            (_plain(own), finding.kind) in self._overall for own in (*labels, _shown(*labels))
        )
        self.left_out += is_accepted
        return is_accepted

    def accepts_key(self, key: str) -> bool:
        """An issue that has no figure."""
        is_accepted = bool(self.issues.reach(key, math.nan, math.nan))
        self.left_out += is_accepted
        return is_accepted

    def accepts_breaches(
        self, key: str, sizes: np.ndarray, column: pd.Series, sentences: np.ndarray
    ) -> np.ndarray:
        """Which breaches of a stated check: by its issue, or by their very sentences."""
        accepted = {_plain(text) for texts in self._sentences.values() for text in texts}
        is_fine = np.zeros(len(sizes), dtype=bool)
        if accepted:
            is_fine |= [_plain(text) in accepted for text in sentences]
        if self.issues.reach(key, math.nan, math.nan):
            usual = math.nan if np.isnan(sizes).all() else float(column.median())
            is_fine |= [self.issues.reach(key, size, usual) for size in sizes.tolist()]
        self.left_out += int(is_fine.sum())
        return is_fine

    def kept(self, audit: Audit, asking: FindOptions | None, rows: int) -> Audit:
        """With `asking`, in order of what is left, and only the top of so many `rows`."""
        fine = self.issues.among(audit)
        if self._sentences or self._tolerances:
            fine |= {each for own in audit.by_row for each in own if self._is_fine(each, audit)}
        audit = self.without(audit, fine)
        if asking is None:
            return audit
        by_row = sorted(audit.by_row, key=lambda own: -own[0].evidence) if fine else audit.by_row
        count = None if asking.top is None else count_or_share("top", asking.top, rows)
        return replace(audit, by_row=by_row[:count])

    def without(self, audit: Audit, fine: set[Finding]) -> Audit:
        self.left_out += sum(finding.is_clear for finding in fine)
        kept = ([each for each in own if each not in fine] for own in audit.by_row)
        return replace(audit, by_row=list(filter(None, kept))) if fine else audit

    def _is_fine(self, reason: Finding, audit: Audit) -> bool:
        label = reason.cell.field.label
        for column in (label, _shown(label)):
            sentences = self._sentences.get(_key(column, reason.kind, *value_and_level(reason)), ())
            if any(self._has_its_categories(sentence, reason) for sentence in sentences):
                return True
        tolerant = (j for j in reason.columns if j in self._tolerances)
        return any(self._is_tolerated(reason, j, audit) for j in tolerant)

    def _has_its_categories(self, sentence: str, reason: Finding) -> bool:
        """Whether the row has each category that an accepted sentence rests on."""
        rows = self._case.rows
        for column in rows.columns[: rows.context_positions.stop]:
            name = _BEFORE + re.escape(show_column(column.label))
            value = column.values[reason.row]
            if column.is_category and re.search(f"{name} (?:= |missing{_AFTER})", sentence):
                text = column.field.level_texts[value]
                own = "missing" if text is None else f"= {re.escape(show_level(text))}"
            elif found := re.search(rf"{name} = (-?[\d,]*\d){_AFTER}", sentence):
                # A whole number that the comparable rows share serves as a category.
                if (
                    " rows with " in sentence
                    and float(found[1].replace(",", "")) != value + column.field.offset
                ):
                    return False
                continue
            else:
                continue
            if not re.search(f"{name} {own}{_AFTER}", sentence):
                return False
        return True

    def _is_tolerated(self, reason: Finding, j: int, audit: Audit) -> bool:
        """Also where the relation was blamed on another of its columns."""
        expected, value = reason.expected, self._case.rows.columns[j].values[reason.row]
        if j != reason.columns[0] or math.isnan(expected):
            if reason.kind != "relation":
                return False
            own = audit.expected(reason, j, np.array([reason.row]))
            expected = math.nan if own is None else own[0]
        return bool(abs(value - expected) <= self._tolerances[j] * (1 + 1e-9))


def _tolerances(review: Review, case: Case, frame: pd.DataFrame) -> list[tuple[int, float]]:
    names, found = Names(frame), []
    slots = {column.label: j for j, column in enumerate(case.rows.features)}
    for label, amount in (review.tolerance or {}).items():
        if (j := slots.get(names.labels[names.position("tolerance", label)])) is None:
            continue
        kind, is_span = (
            case.rows.features[j].kind,
            isinstance(amount, dt.timedelta | np.timedelta64),
        )
        if kind == "category" or is_span == (kind == "number"):
            fix = {"category": "Use accept=", "number": "Give a number"}.get(
                kind, "Give a Timedelta"
            )
            raise ValueError(f"tolerance gives {amount!r} for {label!r}, which is a {kind}. {fix}.")
        found.append((j, pd.Timedelta(amount).total_seconds() if is_span else float(amount)))  # type: ignore[arg-type]
    return found


def _shown(label: Hashable) -> str | None:
    return None if label is None else show_label(label)


def _key(column: Any, kind: str, value: Any, level: Any) -> tuple[object, ...]:
    return _plain(column), kind, _plain(value), _plain(level) if pd.isna(value) else None


def _plain(cell: Any) -> str | None:
    """The same before and after a trip through a file, where 007 becomes 7, and NA a gap."""
    if not isinstance(cell, tuple) and pd.isna(cell):
        return None
    # A workbook escapes what cannot be printed, and XML makes every line end alike.
    text = re.sub(r"\r\n?|_x000D_\n?", "\n", str(cell)).removesuffix(" 00:00:00")
    text = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return f"{number:.14g}"
    if text.lower() in NO_VALUE - {"missing", "-", "--", "?", "."}:
        return None
    return text.lower() if text.lower() in ("true", "false") else text
