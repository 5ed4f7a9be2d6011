"""Leave out the findings that someone has accepted, or that are within a tolerance."""

import datetime as dt
import math
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._arguments import count_or_share
from pandas_outlier._options.reasons import FindOptions
from pandas_outlier._options.review import OVERALL_KINDS, Review
from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.facts.reason import Reason
from pandas_outlier._render.values import show_column, show_label, show_level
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
        for table in review.tables:
            for line in table.to_dict("records"):
                if line["kind"] in OVERALL_KINDS:
                    self._overall.add((_plain(line["column"]), line["kind"]))
                elif not pd.isna(line["kind"]):
                    key = _key(line["column"], line["kind"], line["value"], line["level"])
                    self._sentences[key].add(str(line["reason"]))
        self._tolerances = dict(_tolerances(review, case, frame))

    def accepts(self, label: Hashable, kind: str) -> bool:
        """An overall finding."""
        is_accepted = any(
            (own, kind) in self._overall for own in map(_plain, (label, _shown(label)))
        )
        self.left_out += is_accepted
        return is_accepted

    def kept(
        self, by_row: Sequence[list[Reason]], asking: FindOptions | None, rows: int
    ) -> list[list[Reason]]:
        """With `asking`, in order of what is left, and only the top of so many `rows`."""
        if not (self._sentences or self._tolerances):
            kept = list(by_row)
        else:
            kept = [[reason for reason in own if not self._is_fine(reason)] for own in by_row]
            self.left_out += sum(r.is_clear for own in by_row for r in own) - sum(
                r.is_clear for own in kept for r in own
            )
            kept = [own for own in kept if own]
            kept.sort(key=lambda own: -own[0].evidence if asking else 0)
        if asking is None or asking.top is None:
            return kept
        return kept[: count_or_share("top", asking.top, rows)]

    def _is_fine(self, reason: Reason) -> bool:
        label = reason.facts.target.field.label
        for column in (label, _shown(label)):
            sentences = self._sentences.get(_key(column, reason.kind, *value_and_level(reason)), ())
            if any(self._has_its_categories(sentence, reason) for sentence in sentences):
                return True
        return any(self._is_tolerated(reason, j) for j in reason.columns if j in self._tolerances)

    def _has_its_categories(self, sentence: str, reason: Reason) -> bool:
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

    def _is_tolerated(self, reason: Reason, j: int) -> bool:
        """Also where the relation was blamed on another of its columns."""
        expected, value = reason.facts.center, self._case.rows.columns[j].values[reason.row]
        if j != reason.columns[0] or math.isnan(expected):
            if reason.kind != "relation" or reason.expects is None:
                return False
            own = reason.expects(j, np.array([reason.row]))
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
    text = str(cell).removesuffix(" 00:00:00")
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return f"{number:.14g}"
    if text.lower() in NO_VALUE - {"missing", "-", "--", "?", "."}:
        return None
    return text.lower() if text.lower() in ("true", "false") else text
