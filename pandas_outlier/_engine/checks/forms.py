"""A code whose letters, digits and signs are not arranged as in the rest of its column."""

import re
import string
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._engine.case import Case
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.checks.exact import LEAST_ROWS, ExactCheck
from pandas_outlier._engine.coding import COMMON
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Fix, Topic
from pandas_outlier._engine.protocol import Check, Law, Training
from pandas_outlier._table.naming import LONGEST_CODE, holds_codes
from pandas_outlier._table.text import ANY_DATE, ANY_NUMBER, FEW_LEVELS

_CLASSES = str.maketrans(
    dict.fromkeys(string.digits, "9")
    | dict.fromkeys(string.ascii_uppercase, "A")
    | dict.fromkeys(string.ascii_lowercase, "a")
)
# Ways to see a shape such as AA-999: as it is, without lengths, and without telling letters from
# digits. In one of them, the main form must have this share of the rows.
_EXACT, _ANY_LENGTH, _ANY_CHARACTER = (
    str,
    partial(re.sub, r"([9Aa])\1+", r"\1"),
    partial(re.sub, "[9Aa]", "9"),
)
_NEARLY_ALL = 0.95
# Length alone tells only of codes as long as this, such as hashes.
_LONG = 8
# A counter may grow or shrink by this factor, and so gain or lose a digit. No more digits count.
_GROWTH, _MOST_DIGITS = 1.2, 30
# An odd text with so many rows is meant, as "none" is. More than so many such are a form.
_MEANT, _MOST_WORDS = 5, 3


def _shapes(texts: Sequence[str | None]) -> tuple[np.ndarray, np.ndarray]:
    """Each text's position among the distinct shapes, and those."""
    shapes = [(text or "")[: 2 * LONGEST_CODE].translate(_CLASSES) for text in texts]
    return pd.factorize(np.array(shapes, dtype=object))


@dataclass(frozen=True, eq=False)
class _Form:
    """What nearly all of a column's codes look like."""

    allowed: dict[Callable[[str], str], str]  # By view.
    numbers: tuple[float, float] | None  # The range of a counter.
    words: frozenset[str]  # Levels of their own.
    pattern: re.Pattern[str] | None  # Of amounts or dates, which come in many shapes.

    def are_odd(self, texts: Sequence[str | None]) -> np.ndarray:
        slots, shapes = _shapes(texts)
        fits = [all(view(shape) == own for view, own in self.allowed.items()) for shape in shapes]
        is_odd = ~np.array(fits, dtype=bool)[slots]
        for j in np.flatnonzero(is_odd).tolist():
            is_odd[j] = not self._is_excused(texts[j], shapes[slots[j]])
        return is_odd

    def _is_excused(self, text: str | None, shape: str) -> bool:
        if text is None or text in self.words or (self.pattern and self.pattern.fullmatch(text)):
            return True
        if self.numbers is None or self.allowed.get(_ANY_LENGTH) != _ANY_LENGTH(shape):
            return False
        return self.numbers[0] / _GROWTH - _LONG <= _number(text) <= _GROWTH * self.numbers[1]


def _number(text: str) -> float:
    return float(re.sub("[^0-9]", "", text)[:_MOST_DIGITS] or "nan")


@dataclass(frozen=True, eq=False, kw_only=True)
class FormCheck(ExactCheck):
    name = "form"
    description = "Does the identifier lack the format that the others have?"
    kind, cause = "category", "form"
    form: _Form
    is_odd: np.ndarray  # By level.
    example: str

    @classmethod
    def fit(
        cls, training: Training, targets: list[int], earlier: Sequence[Check]
    ) -> Iterator[Check]:
        case = training.case
        for j in targets:
            column = case.rows.columns[j]
            if len(column.field.levels) <= FEW_LEVELS or not holds_codes(column):
                continue
            training.run.check()
            texts = [text or "" for text in column.field.level_texts]
            counts = np.bincount(
                column.values[case.reference & ~column.missing], minlength=len(texts)
            )
            if (form := _fit_form(np.array(texts, dtype=object), counts)) is not None:
                is_odd = form.are_odd(column.field.level_texts)
                usual = np.where(is_odd | pd.Series(texts).isin(form.words).to_numpy(), 0, counts)
                yield cls(
                    target=j,
                    judged=int(counts.sum()),
                    broken=int(counts[is_odd].sum()),
                    form=form,
                    is_odd=is_odd,
                    example=texts[usual.argmax()],
                )

    def for_case(self, case: Case) -> "FormCheck":
        new = case.rows.columns[self.target].field.level_texts[len(self.is_odd) :]
        return replace(self, is_odd=np.append(self.is_odd, self.form.are_odd(new))) if new else self

    def violations(self, cells: Cells) -> np.ndarray:
        return self.is_odd[cells.values(self.target)]

    def words(self, cells: Cells, i: int, describer: Describer) -> dict[str, Any]:
        j, text = self.target, describer.cell(self.target, int(cells.positions[i])).name
        tidied = {"strip the padding": text.strip(), "use capitals": text.strip().upper()}
        tidied["use small letters"] = text.strip().lower()
        fits = ~self.form.are_odd(list(tidied.values()))
        fixes = (Fix(j, how, how, {j: tidied[how]}) for how in compress(tidied, fits))
        title = "{name} does not have the form of {example}"
        return {
            "words": "{name} is {own}; {obeying} of {judged} {rows} have the form of {example}.",
            "topics": (Topic(j, "padding" if fits[0] else "form", title),),
            "parts": {"own": text, "example": self.example},
            "fix": next(fixes, None),
        }

    def law(self, names: Sequence[str]) -> Law:
        return self.stated(f"{names[self.target]} has the form of {self.example!r}")


def _fit_form(texts: np.ndarray, counts: np.ndarray) -> _Form | None:
    slots, shapes = _shapes(texts.tolist())
    is_main = (slots == np.bincount(slots, counts).argmax()) & (counts > 0)
    if np.count_nonzero(counts) <= FEW_LEVELS:
        return None
    # Among codes that come once, an odd one that comes often may still be a filler.
    usual, main = np.median(counts[is_main]), shapes[slots[is_main][0]]
    least = np.clip(usual / 2, _MOST_WORDS, _MEANT) if usual > 2 else 2 * COMMON * counts.sum()
    is_word = np.array([_ANY_LENGTH(shape) != _ANY_LENGTH(main) for shape in shapes])[slots]
    is_word &= counts >= max(least, _MOST_WORDS)
    is_word &= is_word.sum() <= _MOST_WORDS
    allowed = _views(shapes, np.bincount(slots, np.where(is_word, 0, counts)), main)
    if (counts[~is_main & ~is_word] >= _MEANT).any():
        allowed.pop(_EXACT, None)
    first, last = texts[is_main][[0, -1]]
    numbers = None if re.search(r"(?<!\d)0\d", first) else (_number(first), _number(last))
    patterns = (p for p in (ANY_DATE, ANY_NUMBER) if p.fullmatch(first) and p.fullmatch(last))
    pattern = None if first.isdigit() else next(patterns, None)
    return _Form(allowed, numbers, frozenset(texts[is_word]), pattern) if allowed else None


def _views(shapes: np.ndarray, rows: np.ndarray, main: str) -> dict[Callable[[str], str], str]:
    """The main shape, in each view in which nearly all rows have it."""
    shares = {
        view: rows[[view(shape) == view(main) for shape in shapes]].sum() / rows.sum()
        for view in (_EXACT, _ANY_LENGTH, _ANY_CHARACTER)
    }
    # Where digits often stand in the place of letters, the codes are made of both.
    if shares[_ANY_CHARACTER] - shares[_EXACT] > COMMON + _MEANT / rows.sum():
        del shares[_EXACT], shares[_ANY_LENGTH]
    if len(main) < _LONG:
        del shares[_ANY_CHARACTER]
    is_enough = rows.sum() >= LEAST_ROWS
    return {
        view: view(main) for view, share in shares.items() if is_enough and share >= _NEARLY_ALL
    }
