"""A level that is another spelling of a commoner one, or a slip of the hand away from it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pandas_outlier._reasons.case import Case
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.checks.exact import ExactCheck
from pandas_outlier._reasons.facts.comparison import Breach
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.reason import Account
from pandas_outlier._reasons.fitting.samples import are_apart
from pandas_outlier._reasons.protocol import Check, Training
from pandas_outlier._table.column import group_rows

# A level is established with so many rows. A slip has at most one for so many of its level's.
_ESTABLISHED = 4
# Slips are sought among so many of the rarest levels, beside so many of the commonest, if the
# text is no longer than this.
_MOST_RARE, _MOST_COMMON, _LONGEST = 10_000, 1_000, 300
_MARKS = re.compile(r"[\s.,;:'\u2019`\"()/_\u0300-\u036f\u200b\ufeff\u2013-]+")
_NUMBERS, _NUMERAL = re.compile(r"(?:^-)?\d+"), re.compile("[ivx]+")


@dataclass(frozen=True, eq=False, kw_only=True)
class SpellingCheck(ExactCheck):
    has_exceptions: bool = False
    vocabulary: "_Vocabulary"
    rights: np.ndarray  # For each level, the one that it should be.

    def for_case(self, case: Case) -> "SpellingCheck":
        new = case.rows.columns[self.target].field.level_texts[len(self.rights) :]
        if not new:
            return self
        rights = self.vocabulary.rights_of_new(new)
        own = len(self.rights) + np.arange(len(new))
        return replace(self, rights=np.append(self.rights, np.where(rights < 0, own, rights)))

    def breaches(self, cells: Cells) -> np.ndarray:
        return self.rights[cells.values(self.target)] != cells.values(self.target)

    def repair(self, cells: Cells) -> dict[int, np.ndarray]:
        return {self.target: self.rights[cells.values(self.target)]}

    def account(self, cells: Cells, i: int, describer: Describer) -> Account:
        cell = describer.cell(self.target, int(cells.positions[i]))
        right = int(self.rights[int(cell.value)])
        texts = cell.field.level_texts
        facts = Breach(
            target=cell,
            cause="spelling",
            words="{name} is {own}, which looks like another spelling of {right}; "
            "{count} {rows} have that.",
            title="{name} is misspelt",
            parts={
                "own": texts[int(cell.value)] or "",
                "right": texts[right] or "",
                "count": int(self.vocabulary.counts[right]),
            },
            alike=self.others(cells, i),
            right=None if texts[int(cell.value)] in self.vocabulary.in_doubt else float(right),
        )
        return Account("category", facts, (self.target,))


def _plain(text: str) -> tuple[str, ...]:
    """Without case, accents, spaces or punctuation. Signs stay in numbers and grades: 1.5, A-."""
    bare = _MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    if len(bare) <= 3:
        return (re.sub(r"\s|\.(?!\d)", "", text).casefold(),)
    return bare, *_NUMBERS.findall(text)


def _may_be_another_word(text: str, other: str) -> bool:
    """By a letter in front, as XLarge is, or by the capital at its end, as TypeB is."""
    if text[:-1] == other[:-1] and text[-2:-1].islower() and (text[-1] + other[-1]).isupper():
        return True
    short, long = sorted((text.casefold(), other.casefold()), key=len)
    return long[1:] == short and long[0] != short[0]


def _digits_hidden(text: str) -> str:
    return re.sub(r"\d", "9", text)


class _Vocabulary:
    """The levels of a column, and how many reference rows have each."""

    def __init__(self, texts: Sequence[str | None], counts: np.ndarray) -> None:
        self.texts, self.counts = [text or "" for text in texts], counts
        self._by_count = [j for j in np.argsort(-counts, kind="stable").tolist() if self.texts[j]]
        self._by_plain = {_plain(self.texts[j]): j for j in reversed(self._by_count) if counts[j]}
        self._common = [j for j in self._by_count[:_MOST_COMMON] if counts[j] >= _ESTABLISHED]
        covered = counts[self._common].sum() / max(1, counts[self._by_count].sum())
        self.allows_slips, self._is_closed = covered >= 0.6, covered >= 0.9
        self.in_doubt: set[str] = set()  # Slips that are as near to two levels.

    def other_spellings(self) -> Iterator[tuple[int, int]]:
        """Where case is all that two short codes have, as in mW and MW, one must be rare."""
        for j in self._by_count:
            right = self._by_plain.get(plain := _plain(self.texts[j]), j)
            is_short = len(plain[0]) <= 2 and self.texts[j].strip() != self.texts[right].strip()
            if right != j and self.counts[right] >= max(2, 10 * is_short * self.counts[j]):
                yield j, right

    def slips(self, taken: set[int]) -> list[tuple[int, int]]:
        """None in a column whose established levels are as often near each other, as names are."""
        self._common = [j for j in self._common if j not in taken]
        if not self.allows_slips or not self._common:
            return []
        most = self.counts[self._common[0]] / _ESTABLISHED
        rare = [j for j in self._by_count if j not in taken and self.counts[j] <= most][
            -_MOST_RARE:
        ]
        rights = self._nearest([self.texts[j] for j in rare], _ESTABLISHED * self.counts[rare])
        found = [(j, right) for j, right in zip(rare, rights.tolist(), strict=True) if right >= 0]
        slipped = {j for j, _ in found}
        self._common = [j for j in self._common if j not in slipped]
        self.in_doubt.clear()  # Some were as near to a slip that had passed for established.
        rare_slips = [j for j, _ in found]
        again = self._nearest(
            [self.texts[j] for j in rare_slips], _ESTABLISHED * self.counts[rare_slips]
        )
        found = [
            (j, right) for j, right in zip(rare_slips, again.tolist(), strict=True) if right >= 0
        ]
        # What may be another word is a slip only where the column has plain slips too.
        plain = [pair for pair in found if not _may_be_another_word(*(self.texts[j] for j in pair))]
        found = found if len(plain) > 1 else plain
        own = self._nearest([self.texts[j] for j in self._common], np.zeros(len(self._common)))
        crowding = np.count_nonzero(own >= 0) / max(1, len(own))
        by_chance = crowding / (1.01 - crowding) * (len(rare) - len(found) + 1)
        self.allows_slips = crowding < 0.1
        return found if len(found) > 3 * by_chance else []

    def rights_of_new(self, texts: Sequence[str | None]) -> np.ndarray:
        """-1 for a level that is like none of these."""
        own = [text or "" for text in texts]
        same = np.array([self._by_plain.get(_plain(text), -1) if text else -1 for text in own])
        if not self.allows_slips or not self._common or len(own) > _MOST_RARE:
            return same
        return np.where(same < 0, self._nearest(own, np.zeros(len(own))), same)

    def _nearest(self, texts: Sequence[str], least_rows: np.ndarray) -> np.ndarray:
        """For each text, the established level that it may be a slip of, or -1."""
        from rapidfuzz.distance import OSA
        from rapidfuzz.process import cdist

        found, least = np.full(len(texts), -1), np.full(len(texts), 99)
        own, common = (
            [text.casefold() if len(text) <= _LONGEST else "" for text in each]
            for each in (texts, [self.texts[j] for j in self._common])
        )
        edits = cdist(own, common, scorer=OSA.distance, score_cutoff=8, dtype=np.int8)
        # One edit from four letters on, and one more for each seven.
        lengths = np.array([len(text) for text in common])
        allowed = np.where(lengths < 4, 0, np.minimum(1 + (lengths - 3) // 7, 8))
        for i, k in sorted(
            np.argwhere((edits <= allowed) & (edits > 0)).tolist(), key=lambda at: edits[*at]
        ):
            if self.counts[self._common[k]] < least_rows[i] or edits[i, k] > least[i] or not own[i]:
                continue
            if self._may_be_a_slip(own[i], common[k], int(edits[i, k])):
                if found[i] >= 0:
                    self.in_doubt.add(texts[i])
                else:
                    found[i], least[i] = self._common[k], edits[i, k]
        return found

    def _may_be_a_slip(self, text: str, right: str, edits: int) -> bool:
        """Not so another number, another short word such as I and II, or a word that others use."""
        if _NUMBERS.sub("", text) == _NUMBERS.sub("", right):
            return (
                len(self._forms) == 1
                and len(self._common) > 1
                and _digits_hidden(text) not in self._forms
                and not text.isdigit()
            )
        if _NUMBERS.findall(text) != _NUMBERS.findall(right) and not self._is_closed:
            return False
        own, its = (re.findall(r"\w+", each) for each in (text, right))
        new, lost = set(own) - set(its), set(its) - set(own)
        if len(own) != len(its):
            return edits == 1 or bool(new and lost)
        is_short = len(its) > 1 and all(len(w) < 3 or _NUMERAL.fullmatch(w) for w in new | lost)
        is_short &= bool(new | lost)
        # Two edits in one word give north and south, unless they are one slip made twice.
        wrong = {a for a, b in zip(text, right, strict=False) if a != b}
        is_far = edits > max(len(new), 1) and (len(text) != len(right) or len(wrong) > 1)
        return not (is_short or is_far or (len(its) > 1 and new and new <= self._words))

    @cached_property
    def _forms(self) -> set[str]:
        most = self.counts[self._common[0]]
        return {
            _digits_hidden(self.texts[j].casefold())
            for j in self._common
            if self.counts[j] > most / 20
        }

    @cached_property
    def _words(self) -> set[str]:
        """Those of two levels or more."""
        words = [w for j in self._common for w in set(re.findall(r"\w+", self.texts[j].casefold()))]
        distinct, counts = np.unique(words, return_counts=True)
        return set(distinct[counts > 1].tolist())


def _unless_both_are_real(
    pairs: Sequence[tuple[int, int]], cells: Cells, j: int
) -> Iterator[tuple[int, int]]:
    """Rows with a slip are like the other rows of their level. Those of Niger are not Nigeria's."""
    others = [
        c
        for k, c in enumerate(cells.columns)
        if k != j and c.kind != "date" and not c.field.is_year
    ][:60]
    others += cells.rows.context
    if not pairs or not others:
        yield from pairs
        return
    table = np.column_stack([np.where(c.missing, np.nan, c.values) for c in others])
    table[np.isinf(table)] = np.nan
    rows, is_amount = (
        group_rows(cells.values(j), len(cells.rows.columns[j].field.levels)),
        np.array([not c.is_category for c in others]),
    )
    ordered: dict[int, np.ndarray] = {}
    for level, right in pairs:
        if right not in ordered:
            ordered[right] = np.sort(table[rows[right][:: 1 + len(rows[right]) // 500]], axis=0)
        own, its = table[rows[level]], ordered[right]
        if len(own) and len(its):
            known = np.count_nonzero(~np.isnan(its), axis=0)
            low, high = (
                its[(share * known).astype(int), np.arange(len(others))] for share in (0.05, 0.949)
            )
            margin = (high - low) * is_amount
            is_off = ((own < low - margin) | (own > high + margin)).mean(axis=0) > 0.5
            is_fixed = (low == high) & (known >= _ESTABLISHED)
            is_telling = is_fixed & ((table[:: 1 + len(table) // 500] == low).mean(axis=0) < 0.8)
            if (is_off & is_telling).sum() > is_telling.sum() / 2 or (
                is_off & is_amount
            ).sum() * len(own) > 2:
                continue
            pairs_of = (
                (a[~np.isnan(a)], b[~np.isnan(b)]) for a, b in zip(own.T, its.T, strict=True)
            )
            if len(own) >= 8 and any(
                len(a) and len(b) and are_apart(np.sort(a), b) for a, b in pairs_of
            ):
                continue
        yield level, right


def fit(
    training: Training, targets: list[int], earlier: Sequence[Check]
) -> Iterator[SpellingCheck]:
    case = training.case
    for j in training.features(targets):
        column = case.rows.features[j]
        if not column.field.holds_text:
            continue
        training.run.check()
        counts = np.bincount(column.values[case.reference], minlength=len(column.field.levels))
        vocabulary, rights = _Vocabulary(column.field.level_texts, counts), np.arange(len(counts))
        pairs = dict(vocabulary.other_spellings())
        pairs.update(_unless_both_are_real(vocabulary.slips(set(pairs)), training.trusted, j))
        rights[list(pairs)] = list(pairs.values())
        yield SpellingCheck(
            target=j,
            judged=int(counts.sum()),
            broken=int(counts[list(pairs)].sum()),
            vocabulary=vocabulary,
            rights=rights[rights],
        )
