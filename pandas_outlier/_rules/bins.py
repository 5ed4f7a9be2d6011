"""Discretize every term on a sample, so that one histogram counts all conditions on it.

This is how histogram-based gradient boosting finds its splits.
"""

import math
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
# These quantiles of the normal rows are edges of bins.
_NORMAL_QUANTILES = np.array([0.005, 0.02, *np.linspace(0.1, 0.9, 9), 0.98, 0.995])
# All other edges are quantiles of the outliers, since good thresholds lie at outliers.
_OUTLIER_QUANTILES = np.linspace(0, 1, 34)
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


class Binned(NamedTuple):
    """Hold one discretized term."""

    cuts: np.ndarray  # Where each bin but the first starts, or for a category each bin's level.
    bins: np.ndarray  # Each sampled row's bin.
    offset: int  # This is added to a cut to give a threshold.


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
        self.terms, sizes = terms, [len(stratum.rows) for stratum in strata]
        self._edges = np.cumsum(sizes[:-1])
        # For each stratum, these are the outliers and the normal rows that one row stands for.
        self._weights = np.array([(strata[0].weight, 0), *((0, s.weight) for s in strata[1:])])
        self.word_weights = self._weights.repeat([math.ceil(size / 64) for size in sizes], axis=0)
        rows = np.concatenate([stratum.rows for stratum in strata])
        labels = {label for term in terms for label in term.labels}
        sample = {label: problem.columns[label].take(rows) for label in labels}
        self._binned = [_discretize(term.column(sample), sizes[0]) for term in terms]
        # Each cell's position in one flat histogram of shape (n_strata, n_terms, _WIDTH).
        starts = _WIDTH * np.arange(len(strata) * len(terms), dtype=np.int16)
        self._cells = starts.reshape(len(strata), -1).repeat(sizes, axis=0)
        self._cells += np.transpose([binned.bins for binned in self._binned])
        self._categories = [slot for slot, term in enumerate(terms) if term.kind == "category"]
        self._least_tp = min(2, sizes[0]) * strata[0].weight
        self._masks: dict[BinCondition, np.ndarray] = {}
        self._total = self._histograms(self.mask(()))
        self.costs = np.array([self._costs(slot) for slot in range(len(terms))], dtype=np.float32)

    def mask(self, rule: Sequence[BinCondition]) -> np.ndarray:
        """Return a mask of the sampled rows that meet every condition of the rule."""
        met = np.ones(len(self._cells), dtype=bool)
        for condition in rule:
            if condition not in self._masks:
                by_bin = np.full(_WIDTH, condition.is_negated)
                by_bin[list(condition.bins)] = not condition.is_negated
                self._masks[condition] = by_bin.take(self._binned[condition.term].bins)
            met &= self._masks[condition]
        return met

    def counts(self, mask: np.ndarray) -> tuple[float, float]:
        """Return how many outliers and normal rows the masked rows stand for."""
        tp, fp = list(map(np.count_nonzero, np.split(mask, self._edges))) @ self._weights
        return tp, fp

    def packed(self, mask: np.ndarray) -> np.ndarray:
        """Return the mask as a bit set of 64-bit words, in which each stratum starts a new word."""
        parts = [np.append(p, np.zeros(-len(p) % 64, bool)) for p in np.split(mask, self._edges)]
        return np.packbits(np.concatenate(parts)).view(np.uint64)

    def refinements(self, masks: Sequence[np.ndarray]) -> Refinements:
        """Return the counts of every further condition, within each of these masks of rows.

        Cumulative sums of a histogram give all thresholds at once. As in CART, a category's levels
        are sorted by their smoothed share of outliers, and only the prefixes of that order are
        tried.
        """
        # If most rows are in a mask, it is quicker to count the others and subtract.
        histograms = [
            self._total - self._histograms(~mask) if mask.mean() > 0.5 else self._histograms(mask)
            for mask in masks
        ]
        counts = np.stack(histograms, axis=1, dtype=np.float32)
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
        term, (cuts, _, offset) = self.terms[condition.term], self._binned[condition.term]
        first, last = condition.bins[0], condition.bins[-1]
        if term.kind == "category":
            codes = sorted(cuts[list(condition.bins)].tolist())
            return Among(
                term, tuple(term.fields[0].levels[code] for code in codes), condition.is_negated
            )
        if first == _BINS or (first == 0 and last >= len(cuts)):
            return Missing(term, is_negated=first == 0)
        if first == 0:
            return Bound(term, "<", Fraction(cuts[last]) + offset)
        return Bound(term, ">=", Fraction(cuts[first - 1]) + offset)

    def _histograms(self, mask: np.ndarray) -> np.ndarray:
        """Return the weighted counts of outliers and normal rows, shaped (2, n_terms, _WIDTH)."""
        strata, cells = len(self._weights), self._cells.compress(mask, axis=0)
        counts = np.bincount(cells.ravel(), minlength=strata * len(self.terms) * _WIDTH)
        return (self._weights.T @ counts.reshape(strata, -1)).reshape(2, -1, _WIDTH)

    def _costs(self, slot: int) -> np.ndarray:
        """Return the cost of each choice for this term, or infinity where it does not exist."""
        term, cuts, costs = (
            self.terms[slot],
            self._binned[slot].cuts,
            np.full(2 * _BINS + 1, np.inf),
        )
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


def _discretize(column: Column, outliers: int) -> Binned:
    """Return the bins of a sampled column, whose first `outliers` rows are the outliers."""
    cuts, bins = (_bin_levels if column.is_category else _bin_numbers)(column, outliers)
    return Binned(cuts, bins.astype(np.uint8), column.field.offset)


def _bin_numbers(column: Column, outliers: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the lower edges of all bins but the first, and each row's bin.

    A lower bound is best placed at an outlier, and an upper bound just past one. So every other
    quantile of the outliers is moved on to the next larger value.
    """
    values = column.values.clip(-LARGEST / 2, LARGEST / 2)
    ordered = np.sort(np.append(values, np.nan))
    own = _quantiles(values[:outliers], _OUTLIER_QUANTILES)
    own[1::2] = ordered[ordered.searchsorted(own[1::2], "right")]
    starts = np.union1d(own, _quantiles(values[outliers:], _NORMAL_QUANTILES))
    starts = starts[starts > ordered[0]]
    return starts, np.where(np.isnan(values), _BINS, starts.searchsorted(values, "right"))


def _quantiles(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return the nearest value to each quantile, or no values if all are missing."""
    ordered = np.sort(present(values))
    return ordered[np.rint(shares * (len(ordered) - 1)).astype(int)] if len(ordered) else ordered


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
