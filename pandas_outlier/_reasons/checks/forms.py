"""A code whose letters, digits and signs are not arranged as in the rest of its column."""

import re
import string
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.checks.exact import ExactCheck
from pandas_outlier._reasons.facts.comparison import Breach
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.reason import Account
from pandas_outlier._reasons.protocol import Check, Training
from pandas_outlier._table.naming import LONGEST_CODE, holds_codes
from pandas_outlier._table.text import ANY_DATE, ANY_NUMBER, FEW_LEVELS

_CLASSES = str.maketrans(
    string.digits + string.ascii_uppercase + string.ascii_lowercase, "9" * 10 + "A" * 26 + "a" * 26
)
# Ways to see a shape such as AA-999, each with the share of rows that the main form must have: as
# it is, without lengths, and without telling letters from digits.
_VIEWS: tuple[tuple[Callable[[str], str], float], ...] = (
    (str, 0.94),
    (lambda shape: re.sub(r"([9Aa])\1+", r"\1", shape), 0.96),
    (lambda shape: re.sub("[9Aa]", "9", shape), 0.97),
)


def _shapes(texts: Sequence[str | None]) -> tuple[np.ndarray, np.ndarray]:
    """Each text's position among the distinct shapes, and those."""
    shapes = [(text or "")[: 2 * LONGEST_CODE].translate(_CLASSES) for text in texts]
    return pd.factorize(np.array(shapes, dtype=object))


@dataclass(frozen=True, eq=False)
class _Form:
    """What nearly all of a column's codes look like."""

    allowed: dict[int, str]  # By view.
    numbers: tuple[float, float] | None  # The range of a counter, which may gain a digit.
    words: frozenset[str]  # Levels of their own, such as "none".
    pattern: re.Pattern[str] | None  # Of amounts or dates, which come in many shapes.

    def are_odd(
        self, texts: Sequence[str | None], shapes: tuple[np.ndarray, np.ndarray] | None = None
    ) -> np.ndarray:
        slots, distinct = shapes or _shapes(texts)
        breaks = {
            view: np.array([_VIEWS[view][0](shape) != form for shape in distinct])[slots]
            for view, form in self.allowed.items()
        }
        is_odd = np.any(list(breaks.values()), axis=0)
        for j in np.flatnonzero(is_odd).tolist():
            text = texts[j]
            if (
                text is None
                or text in self.words
                or (self.pattern and self.pattern.fullmatch(text))
            ):
                is_odd[j] = False
            elif self.numbers is not None and 1 in breaks and not breaks[1][j]:
                is_odd[j] = not self.numbers[0] / 1.2 - 9 <= _number(text) <= 1.2 * self.numbers[1]
        return is_odd


def _number(text: str) -> float:
    return float(re.sub("[^0-9]", "", text)[:30] or "nan")


@dataclass(frozen=True, eq=False, kw_only=True)
class FormCheck(ExactCheck):
    form: _Form
    is_odd: np.ndarray  # By level.
    example: str

    def for_case(self, case: Case) -> "FormCheck":
        new = case.rows.columns[self.target].field.level_texts[len(self.is_odd) :]
        return replace(self, is_odd=np.append(self.is_odd, self.form.are_odd(new))) if new else self

    def breaches(self, cells: Cells) -> np.ndarray:
        return self.is_odd[cells.values(self.target)]

    def account(self, cells: Cells, i: int, describer: Describer) -> Account:
        cell = describer.cell(self.target, int(cells.positions[i]))
        text = cell.field.level_name(int(cell.value))
        tidied = [text.strip(), text.strip().upper(), text.strip().lower()]
        fitting = [
            own for own, odd in zip(tidied, self.form.are_odd(tidied), strict=True) if not odd
        ]
        facts = Breach(
            target=cell,
            cause="form",
            words="{name} is {own}; {obeying} of {judged} {rows} have the form of {example}.",
            title="{name} does not have the form of {example}",
            parts={"own": text, "example": self.example, **self.counts()},
            alike=self.others(cells, i),
            right=next(iter(fitting), None),
        )
        return Account("category", facts, (self.target,))


def fit(training: Training, targets: list[int], earlier: Sequence[Check]) -> Iterator[FormCheck]:
    case = training.case
    for j in targets:
        column = case.rows.columns[j]
        if len(column.field.levels) <= FEW_LEVELS or not holds_codes(column):
            continue
        training.run.check()
        texts = column.field.level_texts
        counts = np.bincount(column.values[case.reference & ~column.missing], minlength=len(texts))
        shapes = _shapes(texts)
        if (form := _fit_form(texts, counts, *shapes)) is not None:
            is_odd = form.are_odd(texts, shapes)
            yield FormCheck(
                target=j,
                judged=int(counts.sum()),
                broken=int(counts[is_odd].sum()),
                form=form,
                is_odd=is_odd,
                example=next(
                    t
                    for k in np.argsort(-counts * ~is_odd, kind="stable")
                    if (t := texts[k]) and t not in form.words
                ),
            )


def _fit_form(
    texts: Sequence[str | None], counts: np.ndarray, slots: np.ndarray, shapes: np.ndarray
) -> _Form | None:
    rows = np.bincount(slots, counts)
    is_main = slots == rows.argmax()
    # An odd level with as many rows as the others have is meant.
    usual = np.median(counts[is_main & (counts > 0)]) if counts.any() else 0
    is_word = (
        ~is_main
        & (counts >= np.clip(usual / 2, 3, 5))
        & ((usual > 2) | (counts > 0.02 * counts.sum()))
    )
    collapsed = np.array([_VIEWS[1][0](shape) for shape in shapes])
    is_word &= (collapsed != collapsed[rows.argmax()])[slots]
    is_word &= is_word.sum() <= 3  # More are a form of their own.
    rows, allowed = np.bincount(slots, counts * ~is_word), {}
    if rows.sum() < 50 or np.count_nonzero(counts * ~is_word) <= FEW_LEVELS:
        return None
    for slot, (view, share) in enumerate(_VIEWS):
        shares = pd.Series(rows / rows.sum()).groupby([view(shape) for shape in shapes]).sum()
        # Length alone tells only of long codes, such as hashes.
        if shares.max() >= share and (slot < 2 or len(str(shares.idxmax())) >= 8):
            allowed[slot] = str(shares.idxmax())
    if (counts[~is_main & ~is_word] >= 5).any():
        allowed.pop(0, None)
    if not allowed:
        return None
    main_texts = [texts[k] or "" for k in np.flatnonzero(is_main & (counts > 0)).tolist()]
    ends = main_texts[0], main_texts[-1]
    is_padded = re.search(r"(?<!\d)0\d", ends[0]) is not None
    numbers = None if is_padded else (_number(ends[0]), _number(ends[1]))
    words = frozenset(texts[k] or "" for k in np.flatnonzero(is_word).tolist())
    is_bare = ends[0].isdigit()
    pattern = next(
        (p for p in (ANY_DATE, ANY_NUMBER) if not is_bare and all(map(p.fullmatch, ends))), None
    )
    return _Form(allowed, numbers, words, pattern)
