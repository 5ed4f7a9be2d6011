"""Find levels that are another spelling of a commoner level, or a typo of one.

Variants are found by key collision: they have the same fingerprint once case, accents and
punctuation are dropped. Typos are found by edit distance. Two real names can be as close, so a pair
is dropped if the other columns tell its rows apart.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import chain
from typing import Any

import numpy as np

from pandas_outlier._common.statistics import present
from pandas_outlier._engine.case import Case
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.checks.exact import ExactCheck
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Fix, Topic
from pandas_outlier._engine.findings.peer_statistics import TAIL
from pandas_outlier._engine.fitting.distribution_tests import distributions_differ
from pandas_outlier._engine.protocol import Check, Training
from pandas_outlier._table.column import group_rows
from pandas_outlier._table.redacted import legible_texts

# A level with this many rows is established: it is probably intended, and may be a correction.
_ESTABLISHED = 4
# A correction has at least this many times the rows of its typo.
_TIMES_AS_COMMON = 4
# A column's typos must be this many times as many as chance resemblances would give.
_TIMES_CHANCE = 4
# Typos are sought among this many of the rarest levels, which bounds the matrix of distances.
_MOST_RARE = 10_000
# Corrections are sought among this many of the commonest levels, for the same reason.
_MOST_COMMON = 1_000
# Longer texts are prose, and edit distance takes time quadratic in their length.
_LONGEST = 300
# In a text shorter than this, one edit too often gives another word.
_SHORTEST = 4
# A longer text may have one more edit for each so many letters.
_LETTERS_PER_EDIT = 7
# No typo has more edits than this, so distances are cut off here.
_MOST_EDITS = 8
# Unless established levels hold this share of the rows, the column is free text or names.
_MOSTLY = 0.6
# If they hold this share, the vocabulary is closed, and even an extra digit may be a typo.
_CLOSED = 0.9
# Something is rare if it is at most one in this many.
_RARE = 10
# Two levels are compared in at most this many other columns, which bounds the time.
_MOST_COLUMNS = 60
# About this many rows of each level are enough for that comparison.
_PROFILED_ROWS = 500
# Spaces, punctuation, accents and invisible characters, which a fingerprint drops.
_MARKS = re.compile(r"[\s.,;:'\u2019`\"()/_\u0300-\u036f\u200b\ufeff\u2013-]+")
# Runs of digits, with a leading minus sign.
_NUMBERS = re.compile(r"(?:^-)?\d+")
# A word of one or two characters, or a Roman numeral. Such words tell levels apart.
_SHORT = re.compile(r"\w\w?|[ivx]+")
# What may stand between two words of one name.
_SEPARATORS = re.compile(r"(?<=\w)[ _-](?=\w)")
# Symbols that change the meaning of a text, as in ">50K".
_SYMBOLS = re.compile("[<>=+%$€£#&*≤≥]")


@dataclass(frozen=True, eq=False, kw_only=True)
class SpellingCheck(ExactCheck):
    """Flag each cell whose level has a correction."""

    name = "spelling"
    description = "Is the category another spelling of a commoner one?"
    kind, cause = "category", "spelling"
    has_exceptions: bool = False
    vocabulary: "_Vocabulary"
    corrections: np.ndarray  # For each level, the one that it should be, which may be itself.

    @classmethod
    def fit(cls, training: Training, targets: list[int]) -> Iterator[Check]:
        for j in training.features(targets):
            if training.case.rows.features[j].field.holds_text:
                training.run.check()
                yield training.raw.cached(("spelling", j), partial(_fit_column, training, j))

    def for_case(self, case: Case) -> "SpellingCheck":
        """Return the check with corrections for the levels that only the new rows have."""
        new = case.rows.columns[self.target].field.level_texts[len(self.corrections) :]
        if not new:
            return self
        corrections = self.vocabulary.corrections_of_new(new)
        own = len(self.corrections) + np.arange(len(new))
        return replace(
            self,
            corrections=np.append(self.corrections, np.where(corrections < 0, own, corrections)),
        )

    def violations(self, cells: Cells) -> np.ndarray:
        return self.corrections[cells.values(self.target)] != cells.values(self.target)

    def repair(self, cells: Cells) -> dict[int, np.ndarray]:
        return {self.target: self.corrections[cells.values(self.target)]}

    def words(self, cells: Cells, i: int, describer: Describer) -> dict[str, Any]:
        """Return the sentence, topics and fix of a level that resembles a commoner one.

        Two real words can be one letter apart, as SKIRT and SHIRT are. So the titles say only what
        was seen, and the sentence suggests another spelling only for a typical typing error, or
        where the letters are the same.
        """
        j = self.target
        level = int(cells.values(self.target)[i])
        right = int(self.corrections[level])
        texts = describer.case.rows.columns[j].field.level_texts
        own, its = (str(texts[k])[:_LONGEST] for k in (level, right))
        if own.split() == its.split():
            topics = [Topic(j, "padding", "{name} has values that differ only in spaces")]
        elif is_retyped(own, its):
            topics = [Topic(j, "case", "{name} has values that differ only in case")]
        else:
            title = "{name} has a value that resembles a commoner one"
            topics = [Topic(j, key, title) for key in ("spelling", f"spelling {own!r}")]
        is_variant = _fingerprint(own) == _fingerprint(its) or is_mistyped(own, its)
        seen = "looks like another spelling of" if is_variant else "resembles"
        fix = Fix(j, f"{own!r} to {its!r}", "{own} to {right}", {j: float(right)})
        count = int(self.vocabulary.counts[right])
        return {
            "words": f"{{name}} is {{own}}, which {seen} {{right}}; "
            + ("1 {row} has that." if count == 1 else "{count} {rows} have that."),
            "topics": tuple(topics),
            "parts": {"own": texts[level], "right": texts[right], "count": count},
            "fix": None if texts[level] in self.vocabulary.in_doubt else fix,
        }


def is_mistyped(text: str, right: str) -> bool:
    """Return whether a text is a typical typing error for another.

    That is so if an inner letter is dropped or doubled, two letters change places, or one
    separator stands for another. A very short text is too often a word or code of its own.
    """
    from rapidfuzz.distance import Prefix

    if _SEPARATORS.sub(" ", text) == _SEPARATORS.sub(" ", right):
        return True
    same = Prefix.similarity(text, right)
    typed = (_mistyped_at(right, at) for at in range(max(1, same - 1), min(same + 2, len(right))))
    return len(text) >= _SHORTEST and any(text in own for own in typed)


def _mistyped_at(text: str, at: int) -> list[str]:
    """Return the typing errors at one letter. It must have a case, and no digit beside it."""
    head = text[:at]
    letter = text[at]
    tail = text[at + 1 :]
    if letter.lower() == letter.upper() or re.search(r"\d", text[at - 1 : at + 2]):
        return []
    variants = [head[:-1] + letter + head[-1] + tail] if head[-1].isalpha() else []
    if letter.islower() and tail[:1].isalpha():
        variants += [head + tail, head + letter * 2 + tail]
    return variants


def is_retyped(text: str, other: str) -> bool:
    """Return whether two texts differ in nothing but spaces and case."""
    return text.casefold().split() == other.casefold().split()


def _fingerprint(text: str) -> tuple[str, ...]:
    """Return a key that ignores case, accents, spaces and punctuation.

    Numbers are kept apart, so that 1.5 is not 15. A short text keeps its signs, as the grade A-
    does.
    """
    bare = _MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    if len(bare) < _SHORTEST:
        return (re.sub(r"\s|\.(?!\d)", "", text).casefold(),)
    return bare, *_NUMBERS.findall(text)


def _may_be_another_word(text: str, other: str) -> bool:
    """Return whether texts differ by a first letter (XLarge) or by a final capital (TypeB)."""
    if text[:-1] == other[:-1] and text[-2:-1].islower() and (text[-1] + other[-1]).isupper():
        return True
    short, long = sorted((text.casefold(), other.casefold()), key=len)
    return long[1:] == short and long[0] != short[0]


class _Vocabulary:
    """Match the levels of a column with their corrections, given each level's reference rows."""

    def __init__(self, texts: Sequence[str | None], counts: np.ndarray) -> None:
        """Find the established levels, and the preferred spelling of each fingerprint."""
        self.texts = [text or "" for text in texts]
        self.counts = counts
        self._by_count = [j for j in np.argsort(-counts, kind="stable").tolist() if self.texts[j]]
        # Of a level's spellings, the right one is the commonest of those with least padding.
        used = sorted((j for j in self._by_count if counts[j]), key=self._padding)
        self._by_fingerprint = {_fingerprint(self.texts[j]): j for j in reversed(used)}
        self._common = [j for j in self._by_count[:_MOST_COMMON] if counts[j] >= _ESTABLISHED]
        self._covered = counts[self._common].sum() / max(1, counts[self._by_count].sum())
        self._allows_typos = self._covered >= _MOSTLY
        self.in_doubt: set[str] = set()  # Typos that are equally near to two levels.

    def _padding(self, j: int) -> int:
        """Return how many needless spaces level j has."""
        return len(self.texts[j]) - len(" ".join(self.texts[j].split()))

    def other_spellings(self) -> Iterator[tuple[int, int]]:
        """Yield each level that shares its fingerprint with a preferred one, and that one.

        Unless they differ only in spaces, the preferred one needs two rows. Case may be all that
        tells two short codes apart, as in mW and MW, so there the variant must be rare.
        """
        for j in self._by_count:
            right = self._by_fingerprint.get(key := _fingerprint(self.texts[j]), j)
            least = 1 if self.texts[j].split() == self.texts[right].split() else 2
            if least > 1 and len(key[0]) <= 2:
                least = max(least, _RARE * self.counts[j])
            if right != j and self.counts[right] >= least:
                yield j, right

    def typos(self, taken: set[int]) -> list[tuple[int, int]]:
        """Return pairs of a typo and its correction, among the levels that are not `taken`.

        The established levels serve as a control group. How often they resemble each other, as
        names do, gives the number of matches to expect by chance. Unless there are several times as
        many, none is returned. If a tenth of them resemble another, new rows are not searched for
        typos either.
        """
        self._common = [j for j in self._common if j not in taken]
        if not self._allows_typos or not self._common:
            return []
        most = self.counts[self._common[0]] / _TIMES_AS_COMMON
        rare = [j for j in self._by_count if j not in taken and self.counts[j] <= most]
        found = self._likely_typos(rare[-_MOST_RARE:])
        own = self._nearest([self.texts[j] for j in self._common], np.zeros(len(self._common)))
        resembling = int(np.sum(own >= 0))
        by_chance = resembling / max(1 / 2, len(own) - resembling) * (len(rare) - len(found) + 1)
        self._allows_typos = _RARE * resembling < len(own)
        return found if len(found) > _TIMES_CHANCE * by_chance else []

    def _likely_typos(self, rare: list[int]) -> list[tuple[int, int]]:
        """Return the rare levels that resemble a much commoner one, each with that one.

        A frequent typo can pass for established, so the candidates are removed from the established
        levels and matched again. What may be another word counts only if the column has two clear
        typos.
        """
        candidates = dict(self._with_corrections(rare))
        self._common = [j for j in self._common if j not in candidates]
        self.in_doubt.clear()
        found = self._with_corrections(list(candidates))
        certain = [
            (j, k) for j, k in found if not _may_be_another_word(self.texts[j], self.texts[k])
        ]
        return found if len(certain) > 1 else certain

    def _with_corrections(self, levels: list[int]) -> list[tuple[int, int]]:
        """Return `(level, correction)` for each level that is near a much commoner one.

        A level that is equally near to two is also added to `in_doubt`.
        """
        corrections = self._nearest(
            [self.texts[j] for j in levels], _TIMES_AS_COMMON * self.counts[levels]
        )
        return [
            (j, right) for j, right in zip(levels, corrections.tolist(), strict=True) if right >= 0
        ]

    def corrections_of_new(self, texts: Sequence[str | None]) -> np.ndarray:
        """Return the known level that each new text is a variant or typo of, or -1."""
        own = [text or "" for text in texts]
        same = np.array(
            [self._by_fingerprint.get(_fingerprint(text), -1) if text else -1 for text in own]
        )
        if not self._allows_typos or not self._common:
            return same
        # In parts, since each holds its distances to all the common levels.
        parts = (own[start : start + _MOST_RARE] for start in range(0, len(own), _MOST_RARE))
        near = np.concatenate([self._nearest(part, np.zeros(len(part))) for part in parts])
        return np.where(same < 0, near, same)

    def _nearest(self, texts: Sequence[str], least_rows: np.ndarray) -> np.ndarray:
        """Return, for each text, the nearest established level that it may be a typo of, or -1.

        The distance is optimal string alignment, in which inserting, deleting, replacing or
        transposing letters is one edit. The level needs `least_rows` rows. A tie goes to the
        commoner level, and puts the text `in_doubt`.
        """
        from rapidfuzz.distance import OSA
        from rapidfuzz.process import cdist

        own = _folded(texts)
        common = _folded([self.texts[j] for j in self._common])
        edits = cdist(own, common, scorer=OSA.distance, score_cutoff=_MOST_EDITS, dtype=np.int8)
        beyond = np.array(list(map(len, common)), dtype=int) - _SHORTEST
        allowed = np.where(beyond < 0, 0, 1 + (beyond + 1) // _LETTERS_PER_EDIT).clip(
            max=_MOST_EDITS
        )
        is_near = (
            (edits <= allowed) & (edits > 0) & (self.counts[self._common] >= least_rows[:, None])
        )
        found = np.full(len(texts), -1)
        least = np.full(len(texts), _MOST_EDITS)
        for i, k in sorted(np.argwhere(is_near).tolist(), key=lambda at: edits[*at]):
            if edits[i, k] > least[i] or not self._may_be_a_typo(own[i], common[k], edits[i, k]):
                continue
            if found[i] >= 0:
                self.in_doubt.add(texts[i])
            else:
                found[i], least[i] = self._common[k], edits[i, k]
        return found

    def _may_be_a_typo(self, text: str, right: str, edits: int) -> bool:
        """Return whether the difference between two texts, `edits` apart, could be unintended.

        A new symbol is intended, as in ">50K", and so is a difference only in numbers, as in A319
        and A320. Digits that differ along with letters are a typo only in a closed vocabulary.
        """
        if set(_SYMBOLS.findall(text)) - set(_SYMBOLS.findall(right)):
            return False
        if _NUMBERS.sub("", text) == _NUMBERS.sub("", right):
            return False
        if _NUMBERS.findall(text) != _NUMBERS.findall(right) and self._covered < _CLOSED:
            return False
        return not self._has_another_word(text, right, edits)

    def _has_another_word(self, text: str, right: str, edits: int) -> bool:
        """Return whether the text has a different word than `right`, and not a mistyped one.

        The two are `edits` apart. Any of these shows a different word:

        - A whole word was added or dropped, at a cost of several edits. A word that was split or
          joined is a typo.
        - Among several words, the new ones are used by several levels, or are as short as I and II.
        - There are more edits than changed words, as in north and south. The exception is a text of
          the same length whose wrong letters are all the same, as where 0 is typed for each o.
        """
        words = re.findall(r"\w+", text)
        right_words = re.findall(r"\w+", right)
        new = set(words) - set(right_words)
        lost = set(right_words) - set(words)
        if len(words) != len(right_words):
            return edits > 1 and not (new and lost)
        if (
            len(words) > 1
            and new
            and (new <= self._words or all(map(_SHORT.fullmatch, new | lost)))
        ):
            return True
        wrong_letters = {a for a, b in zip(text, right, strict=False) if a != b}
        return edits > max(len(new), 1) and (len(text) != len(right) or len(wrong_letters) > 1)

    @cached_property
    def _words(self) -> set[str]:
        """Return the words that two or more established levels use."""
        words = (set(re.findall(r"\w+", self.texts[j].casefold())) for j in self._common)
        return {word for word, levels in Counter(chain(*words)).items() if levels > 1}


def _folded(texts: Sequence[str]) -> list[str]:
    """Return the texts in lower case for edit distances. One that is too long becomes empty."""
    return [text.casefold() if len(text) <= _LONGEST else "" for text in texts]


class _Profiles:
    """Compare the rows of two levels in the other columns, apart from dates and years."""

    def __init__(self, cells: Cells, j: int) -> None:
        """Gather the other columns into one array, and the rows of each level of column j."""
        others = [c for k, c in enumerate(cells.columns) if k != j and c.kind != "date"]
        others = [c for c in others if not c.field.is_year][:_MOST_COLUMNS]
        others += cells.rows.context
        table = np.array([np.where(c.missing, np.nan, c.values) for c in others])
        self._table = np.where(np.isinf(table), np.nan, table).reshape(-1, len(cells)).T
        self._is_amount = np.array([not column.is_category for column in others], dtype=bool)
        self._rows = group_rows(cells.values(j), len(cells.rows.columns[j].field.levels))

    def _some(self, rows: np.ndarray) -> np.ndarray:
        """Return a sample of these rows, with each column sorted by itself."""
        return np.sort(self._table[rows[:: 1 + len(rows) // _PROFILED_ROWS]], axis=0)

    def tell_apart(self, level: int, right: int) -> bool:
        """Return whether the other columns show that two levels are different things.

        Rows with a typo resemble those of the `right` level, while Niger's are not Nigeria's. Any
        of three signs is enough:

        - They differ in most of the columns that are constant within `right` but not in the table.
        - Their numbers are mostly far outside its usual range, in columns that hold over two cells.
        - A Kolmogorov-Smirnov test tells them apart in some column.
        """
        own = self._some(self._rows[level])
        its = self._some(self._rows[right])
        if not own.size or not its.size:
            return False
        known = np.sum(~np.isnan(its), axis=0)
        everyone = self._some(np.arange(len(self._table)))
        ranks = np.array([known // TAIL, (known - 1 - known // TAIL).clip(0)])
        low, high = np.take_along_axis(its, ranks, axis=0)
        margin = np.where(self._is_amount, high - low, 0)
        is_off = ((own < low - margin) | (own > high + margin)).mean(axis=0) > 1 / 2
        is_telling = (
            (low == high) & (known >= _ESTABLISHED) & ((everyone == low).mean(axis=0) < _CLOSED)
        )
        if np.sum(is_off & is_telling) > is_telling.sum() / 2:
            return True
        if np.sum(is_off & self._is_amount) * len(own) > 2:
            return True
        pairs = zip(map(present, own.T), map(present, its.T), strict=True)
        return any(
            len(a) >= 2 * _ESTABLISHED and len(b) and distributions_differ(a, b) for a, b in pairs
        )


def _fit_column(training: Training, j: int) -> SpellingCheck:
    """Return the check of column j.

    A pair is dropped if the other columns tell it apart, unless it differs only in spaces or case.
    """
    case, column = training.case, training.case.rows.features[j]
    counts = np.bincount(column.values[case.reference], minlength=len(column.field.levels))
    vocabulary = _Vocabulary(legible_texts(column.field), counts)
    corrections = np.arange(len(counts))
    pairs = dict(vocabulary.other_spellings())
    texts = vocabulary.texts
    pairs.update(vocabulary.typos(set(pairs)))
    profiles = cache(lambda: _Profiles(training.trusted, j))
    for level, right in pairs.items():
        if is_retyped(texts[level], texts[right]) or not profiles().tell_apart(level, right):
            corrections[level] = right
    return SpellingCheck(
        target=j,
        n_judged=int(counts.sum()),
        n_violations=int(counts[corrections != np.arange(len(counts))].sum()),
        vocabulary=vocabulary,
        corrections=corrections[corrections],
    )
