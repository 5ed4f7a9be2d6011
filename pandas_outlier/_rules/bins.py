"""Discretize every term on a sample, so that one histogram counts all conditions on it.

This is how histogram-based gradient boosting finds its splits.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from pandas_outlier._common.statistics import LARGEST, present
from pandas_outlier._rules.conditions import Among, Bound, Condition, Missing, Term
from pandas_outlier._rules.problem import RuleProblem
from pandas_outlier._rules.terms import term_cost
from pandas_outlier._table.column import Column

# Thresholds are refined on all rows afterwards, so this many bins will do.
_BINS = 48
# One more bin holds the missing numbers, or the levels that have no bin of their own.
_WIDTH = _BINS + 1
# A condition names at most this many levels, so that it stays readable.
_MOST_LEVELS = 8
# A level's share of outliers is smoothed with this many extra normal rows, to discount rare levels.
_PRIOR_ROWS = 4
# This small extra cost makes `= a` win over an equivalent `!= b`.
_NEGATION_COST = 0.01


class Stratum(NamedTuple):
    """Hold a sample of rows that all have the same weight."""

    rows: np.ndarray
    weight: float  # How many rows each stands for.


class BinCondition(NamedTuple):
    """Represent a condition as the bins of one term that meet it, or fail it if negated."""

    term: int
    bins: tuple[int, ...]
    is_negated: bool
    cost: float


class Refinements(NamedTuple):
    """Hold the counts of every condition that could be added to some rules.

    `tp` and `fp` have shape (n_rules, n_terms, 2 * _BINS + 1), where the last axis is the *choice*.
    For a number, choice i is "up to bin i", choice `_BINS + i` is "from bin i on", and the last is
    "missing". For a category, choice i is "in the first i + 1 levels of `best`", and choice `_BINS
    + i` is "not in the first i + 1 levels of `worst`".
    """

    tp: np.ndarray
    fp: np.ndarray
    best: np.ndarray
    worst: np.ndarray


class Bins:
    """Hold a stratified sample in bins. The first stratum is the outliers, and the rest are normal.

    Masks are over the rows of the sample, and counts are weighted to stand for the whole table.
    """

    def __init__(self, problem: RuleProblem, terms: list[Term], strata: Sequence[Stratum]) -> None:
        """Bin each term, and compute the histograms of all rows and the cost of each choice."""
        self.terms, self._weights = terms, [stratum.weight for stratum in strata]
        self._edges = np.cumsum([0, *(len(stratum.rows) for stratum in strata)])
        rows = np.concatenate([stratum.rows for stratum in strata])
        self.size, outliers = len(rows), len(strata[0].rows)
        labels = {label for term in terms for label in term.labels}
        sample = {label: problem.columns[label].take(rows) for label in labels}
        self._cuts: list[np.ndarray] = []  # Where each bin but the first starts, or its level.
        self._by_term = np.empty((len(terms), self.size), dtype=np.uint8)
        self._offsets = []
        for slot, term in enumerate(terms):
            column = term.column(sample)
            discretize = _bin_levels if column.is_category else _bin_numbers
            cuts, self._by_term[slot] = discretize(column, outliers)
            self._cuts.append(cuts)
            self._offsets.append(column.field.offset)
        self._by_row = self._by_term.T.astype(np.int16, order="C")
        self._by_row += np.arange(len(terms), dtype=np.int16) * _WIDTH
        self._categories = [slot for slot, term in enumerate(terms) if term.kind == "category"]
        self._least_tp = min(2, outliers) * self._weights[0]
        self._totals = [self._count(self._by_row[part]) for part in self._parts()]
        self._masks: dict[BinCondition, np.ndarray] = {}
        self.costs = np.array([self._costs(slot) for slot in range(len(terms))], dtype=np.float32)

    def mask(self, rule: Sequence[BinCondition]) -> np.ndarray:
        """Return a mask of the sampled rows that meet every condition of the rule."""
        met = np.ones(self.size, dtype=bool)
        for condition in rule:
            if condition not in self._masks:
                by_bin = np.full(_WIDTH, condition.is_negated)
                by_bin[list(condition.bins)] = not condition.is_negated
                self._masks[condition] = by_bin.take(self._by_term[condition.term])
            met &= self._masks[condition]
        return met

    def counts(self, mask: np.ndarray) -> tuple[float, float]:
        """Return how many outliers and normal rows the masked rows stand for."""
        tp, *fp = (
            weight * np.count_nonzero(mask[part])
            for weight, part in zip(self._weights, self._parts(), strict=True)
        )
        return float(tp), float(sum(fp))

    def packed(self, mask: np.ndarray) -> np.ndarray:
        """Return the mask as a bit set of 64-bit words, in which each stratum starts a new word."""
        parts = [np.packbits(mask[part]) for part in self._parts()]
        padded = [piece for p in parts for piece in (p, np.zeros(-len(p) % 8, dtype=np.uint8))]
        return np.concatenate(padded).view(np.uint64)

    def word_weights(self) -> np.ndarray:
        """Return the outliers and normal rows that a bit stands for, with shape (n_words, 2)."""
        words = -(-np.diff(self._edges) // 64)
        by_stratum = [(w, 0) if slot == 0 else (0, w) for slot, w in enumerate(self._weights)]
        return np.repeat(np.array(by_stratum, dtype=float), words, axis=0)

    def refinements(self, masks: Sequence[np.ndarray]) -> Refinements:
        """Return the counts of every further condition, within each of these masks of rows.

        Cumulative sums of a histogram give all thresholds at once. As in CART, a category's levels
        are sorted by their smoothed share of outliers, and only the prefixes of that order are
        tried.
        """
        counts = np.stack([self._histograms(mask) for mask in masks], axis=1)
        up_to = counts[..., :_BINS].cumsum(axis=-1)
        from_on = up_to[..., -1:] - up_to + counts[..., :_BINS]
        choices = np.concatenate([up_to, from_on, counts[..., _BINS:]], axis=-1)
        best, worst = np.zeros((2, len(masks), len(self.terms), _MOST_LEVELS), dtype=int)
        if slots := self._categories:
            total = counts[:, :, slots].sum(axis=-1, keepdims=True)
            named = counts[:, :, slots, :_BINS]
            tp, rows, usual = named[0], named.sum(axis=0), total[0] / total.sum(axis=0).clip(1)
            # A level needs two outliers to be included, and two rows to be excluded. `high` is its
            # smoothed share of outliers, and `low` its smoothed ratio of observed to expected
            # outliers.
            high = np.where(tp >= self._least_tp, tp / (rows + _PRIOR_ROWS), -np.inf)
            low = np.where(rows > 1, (tp + 1) / (rows * usual + 1), np.inf)
            for order, keys, start in ((best, -high, 0), (worst, low, _BINS)):
                order[:, slots] = first = np.argsort(keys, kind="stable")[..., :_MOST_LEVELS]
                sums = np.take_along_axis(named, first[None], axis=-1).cumsum(axis=-1)
                is_usable = np.isfinite(np.take_along_axis(keys, first, axis=-1))
                met = (total - sums if start else sums) * is_usable
                choices[:, :, slots, start : start + _MOST_LEVELS] = met
        return Refinements(choices[0], choices[1], best, worst)

    def bin_condition(
        self, refinements: Refinements, rule: int, term: int, choice: int
    ) -> BinCondition:
        """Return the condition at this position of the refinements."""
        cost, (side, last) = round(float(self.costs[term, choice]), 4), divmod(choice, _BINS)
        if term in self._categories:
            levels = (refinements.worst if side else refinements.best)[rule, term, : last + 1]
            return BinCondition(term, tuple(sorted(levels.tolist())), bool(side), cost)
        bins = [range(last + 1), range(last, _BINS), [_BINS]][side]
        return BinCondition(term, tuple(bins), False, cost)

    def condition(self, condition: BinCondition) -> Condition:
        """Return the condition in terms of the column's values, so that it applies to any rows."""
        term, cuts = self.terms[condition.term], self._cuts[condition.term]
        first, last = condition.bins[0], condition.bins[-1]
        if term.kind == "category":
            codes = sorted(cuts[list(condition.bins)].tolist())
            return Among(
                term, tuple(term.fields[0].levels[code] for code in codes), condition.is_negated
            )
        if first == _BINS or (first == 0 and last >= len(cuts)):
            return Missing(term, is_negated=first == 0)
        if first == 0:
            return Bound(term, "<", Fraction(cuts[last]) + self._offsets[condition.term])
        return Bound(term, ">=", Fraction(cuts[first - 1]) + self._offsets[condition.term])

    def _parts(self) -> list[slice]:
        return [slice(*self._edges[i : i + 2]) for i in range(len(self._weights))]

    def _count(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(rows.ravel(), minlength=len(self.terms) * _WIDTH)

    def _histograms(self, mask: np.ndarray) -> np.ndarray:
        """Return the weighted histograms of outliers and normal rows, shaped (2, n_terms, _WIDTH).

        If most rows are in the mask, it is quicker to count the others and subtract.
        """
        counts = np.zeros((2, len(self.terms) * _WIDTH), dtype=np.float32)
        for slot, part in enumerate(self._parts()):
            met, rows = mask[part], self._by_row[part]
            if 2 * np.count_nonzero(met) <= len(met):
                own = self._count(rows.compress(met, axis=0))
            else:
                own = self._totals[slot] - self._count(rows.compress(~met, axis=0))
            counts[min(slot, 1)] += self._weights[slot] * own
        return counts.reshape(2, -1, _WIDTH)

    def _costs(self, slot: int) -> np.ndarray:
        """Return the cost of each choice for this term, or infinity where it does not exist."""
        term, cuts, costs = self.terms[slot], self._cuts[slot], np.full(2 * _BINS + 1, np.inf)
        if term.kind == "category":
            for count in range(1, min(len(cuts), _MOST_LEVELS) + 1):
                costs[count - 1] = term_cost(term, count)
                costs[_BINS + count - 1] = term_cost(term, count) + _NEGATION_COST
            return costs
        costs[: len(cuts)] = costs[_BINS + 1 : _BINS + 1 + len(cuts)] = term_cost(term)
        if term.operation is None:
            # Of two conditions that select the same rows, the one on being missing is the plainer.
            costs[[_BINS, 2 * _BINS]] = term_cost(term) - _NEGATION_COST
        return costs


def _bin_numbers(column: Column, outliers: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the lower edges of all bins but the first, and each row's bin.

    The edges are 13 quantiles of the normal rows and 34 of the outliers, since good thresholds lie
    at outliers. The outliers are the first `outliers` rows.
    """
    values = column.values.clip(-LARGEST / 2, LARGEST / 2)
    own, others = np.sort(present(values[:outliers])), np.sort(present(values[outliers:]))
    cuts = [np.empty(0)]
    if len(others):
        shares = np.array([0.005, 0.02, *np.linspace(0.1, 0.9, 9), 0.98, 0.995])
        cuts += [others[(shares * (len(others) - 1)).astype(int)]]
    if len(own):
        ranks = np.linspace(0, len(own) - 1, _BINS - 14).round().astype(int)
        # A bound that keeps the low outliers must lie just past the last of them.
        is_past = np.arange(len(ranks)) % 2 == 1
        cuts += [own[ranks[~is_past]], _next_value(own[ranks[is_past]], own, others)]
    starts = np.unique(np.concatenate(cuts))
    starts = starts[starts > min(own[:1].min(initial=np.inf), others[:1].min(initial=np.inf))]
    starts = starts[np.isfinite(starts)]
    return starts, np.where(np.isnan(values), _BINS, starts.searchsorted(values, "right"))


def _next_value(values: np.ndarray, *ordered: np.ndarray) -> np.ndarray:
    """Return the next larger value in any of the sorted arrays, or infinity if there is none."""
    return np.min([np.append(o, np.inf)[o.searchsorted(values, "right")] for o in ordered], axis=0)


def _bin_levels(column: Column, outliers: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the codes of the levels that get a bin of their own, and each row's bin.

    They are those whose count of outliers is farthest from the expected one, on the square-root
    scale that stabilizes the variance of a count.
    """
    levels, codes = np.unique(column.values, return_inverse=True)
    rows = np.bincount(codes)
    expected = rows * outliers / len(codes)
    off = np.abs(np.sqrt(np.bincount(codes[:outliers], minlength=len(rows))) - np.sqrt(expected))
    named = np.sort(np.argsort(-off, kind="stable")[:_BINS])
    bins = np.full(len(levels), _BINS)
    bins[named] = np.arange(len(named))
    return levels[named], bins[codes]
