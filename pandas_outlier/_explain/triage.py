"""Group the flagged rows into a few types, by the cells that set them apart.

A *trait* is one way in which a cell is unusual, such as "amount is high", and its weight is the
cell's score. A row's *main* traits are those that weigh nearly as much as its heaviest. The types
are a greedy set cover of the rows by main traits, so every row of a type has the trait that defines
it. That needs no number of clusters, and may leave a row out rather than force it into a type.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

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
# A main trait has at least this share of the weight of its row's heaviest. Columns that move
# together, such as a count and a total, then do not split their rows into several types.
_MAIN = 0.7
# A cell is a trait from this score on, which one normal value in fifty reaches. So is any cell that
# its row's reason names.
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
    example: int  # The position of the row that stands out most in the type's way.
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
    strongest_first = sorted(kept.by_row, key=lambda own: -reader.reasons[own[0].row].strength)
    leads = {own[0].row: own[0] for own in strongest_first}
    traits = {row: reader.traits(lead) for row, lead in leads.items() if lead.is_clear}
    groups = [(reader.sentence(own, rows), own, rows) for own, rows in _cover(traits)]
    groups.append(("No clear reason.", [], [row for row in leads if row not in traits]))
    # The heat map has two columns for each type, and then those that are most often unusual.
    named = chain(*(shared[:2] for _, shared, _ in groups), _by_frequency(traits.values()))
    columns, types = list(dict.fromkeys(j for j, _ in named))[:_MAP_COLUMNS], []
    for text, shared, rows in groups:
        if rows:
            typical = [row for row in rows if all(own in traits[row] for own in shared)] or rows
            example = min(typical, key=lambda row: leads[row].columns[0] not in dict(shared[:1]))
            reason = reason_sentence(leads[example], "normal row")
            shown = spaced_sample(np.array(rows), _MAP_ROWS, 0).tolist()
            lines = [(index[row], [reader.map_cell(row, j) for j in columns]) for row in shown]
            types.append(RowType(text, sorted(rows), example, index[example], reason, lines))
    return Triage(types, [kept.case.rows.columns[j].label for j in columns])


def _cover(traits: dict[int, dict[Trait, float]]) -> Iterator[tuple[list[Trait], list[int]]]:
    """Yield the traits and the rows of each type, the largest first, and then the remaining rows.

    The most frequent main trait defines a type, and the step is repeated on the rows that lack it.
    Each row then joins the type of its heaviest such trait. A type's own trait is listed first,
    followed by those that most of its rows also have.
    """
    main = {
        row: [trait for trait in own if own[trait] >= _MAIN * max(own.values())]
        for row, own in traits.items()
    }
    members: dict[Trait, list[int]] = {}
    for _ in range(_MOST_TYPES):
        uncovered = (own for own in main.values() if members.keys().isdisjoint(own))
        members |= {trait: [] for trait in _by_frequency(uncovered)[:1]}
    others: list[int] = []
    for row, own in main.items():
        next((members[trait] for trait in own if trait in members), others).append(row)
    for first, rows in sorted(members.items(), key=lambda item: -len(item[1])):
        shared = _by_frequency([traits[row] for row in rows], more_than=len(rows) / 2)
        # A broken relation is stated without a count, so it must hold for every row.
        shared = [t for t in shared if t[1] != "together" or all(t in traits[row] for row in rows)]
        yield list(dict.fromkeys([first, *shared]))[:_NAMED_TRAITS], rows
    yield [], others


def _by_frequency(rows: Iterable[Iterable[Trait]], more_than: float = 0) -> list[Trait]:
    """Return the traits that more than so many rows have, the most frequent first."""
    counts = Counter(chain.from_iterable(rows))
    return [trait for trait, count in counts.most_common() if count > more_than]


class _TraitReader:
    """Read the traits of explained rows, and put traits into words."""

    def __init__(self, explanation: Explanation) -> None:
        self.reasons = {reason.findings[0].row: reason for reason in explanation.reasons}
        self._scores: Any = pd.DataFrame(
            explanation.scores, [*self.reasons], [*explanation.targets]
        )
        self._case = explanation.row_findings.case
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
        """Return a row's traits by falling weight. Those of its leading finding weigh the most."""
        scores = self._scores.loc[lead.row].nlargest(_TRAITS_PER_ROW)
        weights = dict.fromkeys(lead.columns, max(scores.max(), _TRAIT))
        is_trait = (scores > _TRAIT) | scores.index.isin(self.reasons[lead.row].features)
        weights |= scores[is_trait].drop(list(weights), errors="ignore").to_dict()
        return {(j, self._state(lead, j)): weight for j, weight in weights.items()}

    def map_cell(self, row: int, j: int) -> MapCell:
        """Return a cell of the heat map. Those of a clear leading finding are always shaded."""
        cell, lead = self._cell(j, row), self.reasons[row].findings[0]
        score = self._scores.at[row, j] if j in self._scores else 0
        score = max(score, _TRAIT) if lead.is_clear and j in lead.columns else score
        value = quote_value(cell.field, cell.value, cell.decimals)
        return MapCell(value, self._state(lead, j), float(score))

    def sentence(self, traits: Sequence[Trait], rows: list[int]) -> str:
        """Return what the rows of a type share, with figures that can be recounted from them."""
        if not (traits and rows):
            return "Other rows, which stand out in different ways."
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
        if context := [show_column(each.label) for each in self._case.rows.context]:
            return f"{name} is {side} for its {show_list(context)} (median {own})"
        return f"{name} is {side} (median {own}, against {show(self._usual(j)[0])} in normal rows)"
