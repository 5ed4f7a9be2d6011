"""Group the flagged rows into a few types, by the cells that set them apart.

Each row becomes a sparse vector of *traits*, such as "amount is high", weighted by its cell scores.
The vectors are grouped by sphere exclusion (Taylor-Butina clustering) on their cosine similarity.
That needs no number of clusters, and may leave a row out rather than force it into a type.
"""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._common.statistics import median, present, spaced_sample
from pandas_outlier._display.values import quote_value, show_column, show_list, show_value
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.reasoning import RowFindings
from pandas_outlier._engine.views.sentences import reason_sentence
from pandas_outlier._explain.reasons import Explanation
from pandas_outlier._table.column import context_codes

# A reader can keep about this many types apart.
_MOST_TYPES = 6
# A row belongs to a type if its cosine similarity to it is above this.
_SIMILAR = 0.45
# Types are sought among this many rows, since all pairs of them are compared.
_SAMPLED_ROWS = 1_000
# A cell is a trait from this score on, which one normal value in fifty reaches.
_TRAIT = math.log(50)
# Only a row's highest cells are traits, so that a very wide table stays cheap.
_TRAITS_PER_ROW = 20
# A type's sentence names this many traits.
_NAMED_TRAITS = 3
# It rounds the decimals of a median to this many significant digits.
_MEDIAN_DIGITS = 4
# The heat map has room for this many columns.
_MAP_COLUMNS = 12
# It shows this many rows of each type, evenly spaced from the strongest to the weakest.
_MAP_ROWS = 15

# A column of the case, and one of "high", "low", "missing", "rare", "together" and "time".
Trait = tuple[int, str]


class MapCell(NamedTuple):
    """A cell of the heat map."""

    value: str
    state: str  # As in a trait.
    score: float


class RowType(NamedTuple):
    """Some flagged rows that stand out in the same way."""

    text: str
    positions: list[int]  # In the frame.
    example: int  # The position of the most typical row.
    example_label: Hashable
    example_reason: str
    lines: list[tuple[Hashable, list[MapCell]]]  # For the heat map: some rows' labels and cells.


class Triage(NamedTuple):
    """The types, the largest first, and the labels of the heat map's columns."""

    types: list[RowType]
    columns: list[Hashable]


NO_TRIAGE = Triage([], [])


def triage(explanation: Explanation, kept: RowFindings, index: pd.Index) -> Triage:
    """Return the types of the rows in `kept`, which lacks the findings that the user accepted.

    Rows that fit no type come after the types, and rows without a clear reason come last.
    """
    reader = _TraitReader(explanation)
    rows = sorted(kept.by_row, key=lambda own: -reader.reasons[own[0].row].strength)
    leads = {own[0].row: own[0] for own in rows}
    traits = {row: reader.traits(lead) for row, lead in leads.items() if lead.is_clear}
    groups, others = _groups(traits)
    named, parts = [], []
    for members in groups:
        shared = _shared([traits[row] for row in members])
        named.append([j for j, _ in shared])
        parts.append((reader.sentence(shared, members), members))
    parts.append(("Other rows, which stand out in different ways.", others))
    parts.append(("No clear reason.", [row for row in leads if row not in traits]))
    counts = Counter(j for own in traits.values() for j, _ in own)
    wanted = [j for rank in range(_NAMED_TRAITS) for own in named for j in own[rank : rank + 1]]
    chosen = list(dict.fromkeys([*wanted, *dict(counts.most_common())]))[:_MAP_COLUMNS]
    columns = [j for j in dict.fromkeys(chain(*named, chosen)) if j in chosen]
    types = []
    for text, members in (part for part in parts if part[1]):
        example, positions = members[0], sorted(members)
        ranked = np.array(sorted(members, key=lambda row: -reader.reasons[row].strength))
        shown = spaced_sample(ranked, _MAP_ROWS, 0).tolist()
        lines = [(index[row], [reader.map_cell(row, j) for j in columns]) for row in shown]
        reason = reason_sentence(leads[example], "normal row")
        types.append(RowType(text, positions, example, index[example], reason, lines))
    return Triage(types, [kept.case.rows.columns[j].label for j in columns])


def _groups(traits: dict[int, dict[Trait, float]]) -> tuple[list[list[int]], list[int]]:
    """Return the rows of each type, the most typical first, and the rows that fit none.

    The row with the most similar rows founds a type with them, and the step is repeated on the
    rest. Then every row joins the type whose mean vector is most similar, if it is similar enough.
    """
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.preprocessing import normalize

    if not traits:
        return [], []
    rows, vectors = np.array([*traits]), normalize(DictVectorizer().fit_transform(traits.values()))
    sample, centers = vectors[spaced_sample(np.arange(len(rows)), _SAMPLED_ROWS, 0)], []
    is_similar = (sample @ sample.T).toarray() > _SIMILAR
    while is_similar.any() and len(centers) < _MOST_TYPES:
        members = np.flatnonzero(is_similar[is_similar.sum(axis=1).argmax()])
        centers.append(np.ravel(sample[members].mean(axis=0)))
        is_similar[members] = is_similar[:, members] = False
    similarity = vectors @ normalize(centers).T
    best = similarity.max(axis=1)
    codes, order = np.where(best > _SIMILAR, similarity.argmax(axis=1), -1), np.argsort(-best)
    groups = [rows[order[codes[order] == code]].tolist() for code in range(len(centers))]
    return sorted(filter(None, groups), key=len, reverse=True), rows[codes < 0].tolist()


def _shared(members: Sequence[dict[Trait, float]]) -> list[Trait]:
    """Return the heaviest few traits that most of the rows have, or else the heaviest one."""
    table = pd.DataFrame(members)
    weights = table.div(table.max(axis=1), axis=0).sum().sort_values(ascending=False, kind="stable")
    shared = [trait for trait in weights.index if 2 * table[trait].count() > len(table)]
    return shared[:_NAMED_TRAITS] or [weights.index[0]]


class _TraitReader:
    """Reads the traits of explained rows, and puts traits into words."""

    def __init__(self, explanation: Explanation) -> None:
        self.reasons = {reason.findings[0].row: reason for reason in explanation.reasons}
        self._scores = dict(zip(self.reasons, explanation.scores, strict=True))
        self._slots = {j: slot for slot, j in enumerate(explanation.targets)}
        self._targets, self._case = explanation.targets, explanation.row_findings.case
        self._cell = explanation.row_findings.describer.cell
        self._usual = cache(self._medians)

    def _medians(self, j: int) -> np.ndarray:
        """Return, for every row, the median of the normal rows of its context or of the table."""
        values = pd.Series(self._case.rows.columns[j].values).where(self._case.reference)
        overall, contexts = values.median(), context_codes(self._case.rows.context)
        if contexts is None:
            return np.broadcast_to(overall, len(values))
        return values.groupby(contexts).transform("median").fillna(overall).to_numpy()

    def _state(self, lead: Finding, j: int) -> str:
        """Return how a cell of the row with this leading finding is unusual, if it is."""
        cell = self._cell(j, lead.row)
        if j in lead.columns and (len(lead.columns) > 1 or lead.kind == "time"):
            return "time" if lead.kind == "time" else "together"
        if cell.is_level:
            return "missing" if cell.is_missing else "rare"
        return "low" if cell.value < self._usual(j)[lead.row] else "high"

    def traits(self, lead: Finding) -> dict[Trait, float]:
        """Return the weights of a row's traits. Those of its leading finding weigh the most."""
        scores = self._scores[lead.row] - _TRAIT
        highest = np.argsort(-scores, kind="stable")[:_TRAITS_PER_ROW]
        weights = {self._targets[slot]: scores[slot] for slot in highest if scores[slot] > 0}
        weights |= dict.fromkeys(lead.columns, max(scores.max(), 1))
        return {(j, self._state(lead, j)): float(weight) for j, weight in weights.items()}

    def map_cell(self, row: int, j: int) -> MapCell:
        cell, lead = self._cell(j, row), self.reasons[row].findings[0]
        score = self._scores[row][self._slots[j]] if j in self._slots else 0
        score = max(score, _TRAIT) if lead.is_clear and j in lead.columns else score
        value = quote_value(cell.field, cell.value, cell.decimals)
        return MapCell(value, self._state(lead, j), float(score))

    def sentence(self, traits: Sequence[Trait], rows: list[int]) -> str:
        """Return what the rows of a type share, with figures that can be recounted from them."""
        columns = self._case.rows.columns
        together = [show_column(columns[j].label) for j, state in traits if state == "together"]
        clauses = [self._clause(j, state, rows) for j, state in traits if state != "together"]
        if together:
            verb = "do not fit each other" if together[1:] else "does not fit the rest of the row"
            clauses.insert(0, f"{show_list(together)} {verb}")
        return f"{show_list(clauses)}."

    def _clause(self, j: int, state: str, rows: list[int]) -> str:
        """Return one trait in words: with medians for a number, and with a count for a level."""
        column, cell = self._case.rows.columns[j].take(np.array(rows)), self._cell(j, rows[0])
        name = show_column(column.label)

        def show(value: float) -> str:
            digits = _MEDIAN_DIGITS - 1 - math.floor(math.log10(abs(value) or 1))
            return show_value(cell.field, value, min(cell.decimals + 1, max(digits, 0)))

        if state == "time":
            return f"{name} is unusual for its time"
        if state in ("missing", "rare"):
            texts = [show_value(cell.field, own, cell.decimals) for own in column.values.tolist()]
            level, count = Counter(texts).most_common(1)[0]
            if 2 * count <= len(rows):
                return f"{name} is rare or missing"
            return f"{name} is {level}" + (f" (in {count:,} of them)" if count < len(rows) else "")
        side, own = cell.side(state == "high"), show(median(present(column.values)))
        if np.isnan(self._usual(j)[0]):
            return f"{name} has a value, which no normal row has"
        if self._case.rows.context:
            return f"{name} is {side} for its group (median {own})"
        return f"{name} is {side} (median {own}, against {show(self._usual(j)[0])} in normal rows)"
