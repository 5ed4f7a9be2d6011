"""Find identifiers whose letters, digits and signs are not arranged like the others'."""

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
from pandas_outlier._table.identifiers import LONGEST_CODE, looks_like_identifiers
from pandas_outlier._table.text import ANY_DATE, ANY_NUMBER, FEW_LEVELS

# A text's shape has 9 for each digit, A for each capital and a for each small letter.
_CLASSES = str.maketrans(
    dict.fromkeys(string.digits, "9")
    | dict.fromkeys(string.ascii_uppercase, "A")
    | dict.fromkeys(string.ascii_lowercase, "a")
)
# Shapes are compared in three views. The first takes a shape such as AA-999 as it is.
_EXACT = str
# The second ignores the length of each run, and gives A-9.
_ANY_LENGTH = partial(re.sub, r"([9Aa])\1+", r"\1")
# The third does not tell letters from digits, and gives 99-999.
_ANY_CHARACTER = partial(re.sub, "[9Aa]", "9")
# A view is a rule if this share of the rows have the main shape in it.
_NEARLY_ALL = 0.95
# Length alone is a rule only for identifiers as long as this, such as hashes.
_LONG = 8
# A counter may go on beyond its known range by this factor, and so gain or lose a digit.
_GROWTH = 1.2
# It may also go this far below its range, since a factor means little for small numbers.
_BELOW = 8
# A counter is read from at most this many digits, so that it fits a float.
_MOST_DIGITS = 30
# A text of another shape that this many rows have is intended, as "none" is.
_INTENDED_ROWS = 5
# Fewer rows than this never show that such a text is intended.
_LEAST_WORD_ROWS = 3
# More such texts than this are a second format, and not words.
_MOST_WORDS = 3


def _shapes(texts: Sequence[str | None]) -> tuple[np.ndarray, np.ndarray]:
    """Return each text's position among the distinct shapes, and those shapes."""
    shapes = [(text or "")[: 2 * LONGEST_CODE].translate(_CLASSES) for text in texts]
    return pd.factorize(np.array(shapes, dtype=object))


@dataclass(frozen=True, eq=False)
class _Form:
    """The format that nearly all of a column's identifiers have, and its exceptions."""

    allowed: dict[Callable[[str], str], str]  # The main shape, in each view that is a rule.
    numbers: tuple[float, float] | None  # The range of a counter.
    words: frozenset[str]  # Texts such as "none", which are intended.
    pattern: re.Pattern[str] | None  # Matches amounts or dates, which come in many shapes.

    def violations(self, texts: Sequence[str | None]) -> np.ndarray:
        """Return a mask of the texts that violate the format."""
        slots, shapes = _shapes(texts)
        fits = [all(view(shape) == own for view, own in self.allowed.items()) for shape in shapes]
        is_malformed = ~np.array(fits, dtype=bool)[slots]
        for j in np.flatnonzero(is_malformed).tolist():
            is_malformed[j] = not self._is_excused(texts[j], shapes[slots[j]])
        return is_malformed

    def _is_excused(self, text: str | None, shape: str) -> bool:
        """Return whether a text of another shape is missing, a word, a value or a grown counter."""
        if text is None or text in self.words or (self.pattern and self.pattern.fullmatch(text)):
            return True
        if self.numbers is None or self.allowed.get(_ANY_LENGTH) != _ANY_LENGTH(shape):
            return False
        return self.numbers[0] / _GROWTH - _BELOW <= _number(text) <= _GROWTH * self.numbers[1]


def _number(text: str) -> float:
    """Return the text's digits read as one number, or NaN if it has none."""
    return float(re.sub("[^0-9]", "", text)[:_MOST_DIGITS] or "nan")


@dataclass(frozen=True, eq=False, kw_only=True)
class FormCheck(ExactCheck):
    """Flag each identifier that violates its column's format."""

    name = "form"
    description = "Does the identifier lack the format that the others have?"
    kind, cause = "category", "form"
    form: _Form
    is_malformed: np.ndarray  # By level.
    example: str

    @classmethod
    def fit(cls, training: Training, targets: list[int]) -> Iterator[Check]:
        """Yield a check for each column of identifiers that has a format."""
        case = training.case
        for j in targets:
            column = case.rows.columns[j]
            if len(column.field.levels) <= FEW_LEVELS or not looks_like_identifiers(column):
                continue
            training.run.check()
            texts = [text or "" for text in column.field.level_texts]
            counts = np.bincount(
                column.values[case.reference & ~column.missing], minlength=len(texts)
            )
            if (form := _fit_form(np.array(texts, dtype=object), counts)) is not None:
                is_malformed = form.violations(column.field.level_texts)
                usual = np.where(
                    is_malformed | pd.Series(texts).isin(form.words).to_numpy(), 0, counts
                )
                yield cls(
                    target=j,
                    n_judged=int(counts.sum()),
                    n_violations=int(counts[is_malformed].sum()),
                    form=form,
                    is_malformed=is_malformed,
                    example=texts[usual.argmax()],
                )

    def for_case(self, case: Case) -> "FormCheck":
        """Return the check extended to the levels that only the new rows have."""
        new = case.rows.columns[self.target].field.level_texts[len(self.is_malformed) :]
        return (
            replace(self, is_malformed=np.append(self.is_malformed, self.form.violations(new)))
            if new
            else self
        )

    def violations(self, cells: Cells) -> np.ndarray:
        return self.is_malformed[cells.values(self.target)]

    def words(self, cells: Cells, i: int, describer: Describer) -> dict[str, Any]:
        """Return the finding's fields, with a fix if trimming or a change of case is enough."""
        j = self.target
        text = describer.cell(self.target, int(cells.positions[i])).name
        tidied = {"strip the padding": text.strip(), "use capitals": text.strip().upper()}
        tidied["use small letters"] = text.strip().lower()
        fits = ~self.form.violations(list(tidied.values()))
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
    """Return the format of a column's sorted levels, given their rows, or None if it has none.

    The main shape is the one with most rows. A few frequent texts of quite another shape are words,
    and are set aside. Frequent means three to five rows where identifiers repeat, and 2% of the
    rows where they do not. If any other text is frequent too, the exact shape is not required.

    The first and last texts of the main shape stand for the rest. Without leading zeros they give
    the range of a counter. If both are dates or amounts, any date or amount is accepted.
    """
    slots, shapes = _shapes(texts.tolist())
    is_main = (slots == np.bincount(slots, counts).argmax()) & (counts > 0)
    if np.count_nonzero(counts) <= FEW_LEVELS:
        return None
    # Among identifiers that come once, a malformed one that comes often may still be a filler.
    usual = np.median(counts[is_main])
    main = shapes[slots[is_main][0]]
    least = (
        np.clip(usual / 2, _LEAST_WORD_ROWS, _INTENDED_ROWS)
        if usual > 2
        else 2 * COMMON * counts.sum()
    )
    is_word = np.array([_ANY_LENGTH(shape) != _ANY_LENGTH(main) for shape in shapes])[slots]
    is_word &= counts >= max(least, _LEAST_WORD_ROWS)
    is_word &= is_word.sum() <= _MOST_WORDS
    allowed = _main_shapes(shapes, np.bincount(slots, np.where(is_word, 0, counts)), main)
    if (counts[~is_main & ~is_word] >= _INTENDED_ROWS).any():
        allowed.pop(_EXACT, None)
    first, last = texts[is_main][[0, -1]]
    numbers = None if re.search(r"(?<!\d)0\d", first) else (_number(first), _number(last))
    patterns = (p for p in (ANY_DATE, ANY_NUMBER) if p.fullmatch(first) and p.fullmatch(last))
    pattern = None if first.isdigit() else next(patterns, None)
    return _Form(allowed, numbers, frozenset(texts[is_word]), pattern) if allowed else None


def _main_shapes(
    shapes: np.ndarray, rows: np.ndarray, main: str
) -> dict[Callable[[str], str], str]:
    """Return the `main` shape in each view in which nearly all rows have it.

    `rows` has the number of rows for each of the `shapes`. The view that counts only the length is
    used for long identifiers alone.
    """
    shares = {
        view: rows[[view(shape) == view(main) for shape in shapes]].sum() / rows.sum()
        for view in (_EXACT, _ANY_LENGTH, _ANY_CHARACTER)
    }
    # Where digits often stand in the place of letters, the identifiers are made of both.
    if shares[_ANY_CHARACTER] - shares[_EXACT] > COMMON + _INTENDED_ROWS / rows.sum():
        del shares[_EXACT], shares[_ANY_LENGTH]
    if len(main) < _LONG:
        del shares[_ANY_CHARACTER]
    is_enough = rows.sum() >= LEAST_ROWS
    return {
        view: view(main) for view, share in shares.items() if is_enough and share >= _NEARLY_ALL
    }
