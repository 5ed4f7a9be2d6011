"""Screen the terms that conditions may test, and give each condition its cost."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import middle, present, typical_deviation
from pandas_outlier._rules.conditions import Among, Condition, Term
from pandas_outlier._rules.problem import RuleProblem
from pandas_outlier._table.column import Column

# The search's time grows with its terms, so only this many columns are kept.
_MOST_COLUMNS = 60
# Pairs are formed among this many columns, which gives about 1,500 terms to screen.
_MOST_PAIRED_COLUMNS = 32
# This many pairs are kept, which makes the search at most half as long again on a wide table.
_MOST_PAIRS = 30
# Screening only ranks terms roughly, for which this many outliers are enough.
_SCREENED_OUTLIERS = 500
# It takes more normal rows, since a good condition matches only a small share of them.
_SCREENED_NORMAL = 2_000
# If one column spreads this many times as far as another, their difference only repeats the first.
_MOST_SPREAD_RATIO = 20
# A pair costs this many plain conditions. It is harder to read, and likelier to fit by chance.
_PAIR_COST = 1.6
# Each level that a condition names costs at least this share of a plain condition.
_LEAST_LEVEL_COST = 0.5
# Naming one of this many levels costs a whole condition. The cost grows with the log of their
# number, as a description length does.
_LEVELS_PER_CONDITION = 64


def cost_of(condition: Condition) -> float:
    levels = len(condition.levels) if isinstance(condition, Among) else 0
    return term_cost(condition.term, levels)


def term_cost(term: Term, levels: int = 0) -> float:
    """Return the cost of a condition that names this many levels. A plain bound costs 1."""
    if not levels:
        return _PAIR_COST if term.operation else 1.0
    each = math.log(len(term.fields[0].levels), _LEVELS_PER_CONDITION)
    return max(1.0, levels * max(_LEAST_LEVEL_COST, each))


def choose_terms(problem: RuleProblem, with_pairs: bool, run: Run) -> tuple[list[Term], int]:
    """Return the terms to search, and how many were tested, for the Bonferroni correction.

    This is univariate screening on a sample. The columns that separate the classes best are kept,
    with the required ones first. Pairs are kept for their own separation, or for what they add to
    the better of their two columns.
    """
    outliers = problem.outliers[:_SCREENED_OUTLIERS]
    rows = np.append(outliers, problem.normal[:_SCREENED_NORMAL])
    sample = {label: column.take(rows) for label, column in problem.columns.items()}

    def separation(term: Term) -> float:
        run.check()
        return _separation(term.column(sample), len(outliers))

    singles = {label: Term((column.field,)) for label, column in sample.items()}
    separations = {label: separation(term) for label, term in singles.items()}
    ranked = sorted(sample, key=lambda label: (label not in problem.require, -separations[label]))
    terms = [term for label, term in singles.items() if label in ranked[:_MOST_COLUMNS]]
    paired = [label for label in ranked if with_pairs and _can_pair(sample[label])]
    columns = [column for label, column in sample.items() if label in paired[:_MOST_PAIRED_COLUMNS]]
    pairs = [
        pair
        for two in combinations(columns, 2)
        for pair in _pairs_of(*two)
        if problem.allows([pair])
    ]
    own = np.array(list(map(separation, pairs)))
    gains = own - [max(separations[label] for label in pair.labels) for pair in pairs]
    # The best by themselves take turns with those that add most to their two columns.
    turns = np.argsort([-gains, -own], kind="stable").T.ravel()
    chosen = sorted(pd.unique(turns)[:_MOST_PAIRS])
    return terms + [pairs[slot] for slot in chosen], len(singles) + len(pairs)


def _can_pair(column: Column) -> bool:
    """Return whether arithmetic on this column makes sense.

    It must hold dates, or numbers that a float stores without an offset, with more than two values.
    A product of flags would only hide an "and".
    """
    field = column.field
    if field.storage == "other" or field.kind not in ("number", "date"):
        return False
    is_exact = field.kind == "date" or not field.offset
    return is_exact and len(np.unique(present(column.values))) > 2


def _pairs_of(first: Column, second: Column) -> Iterator[Term]:
    """Yield the difference, product and ratio of two columns, where each makes sense.

    Dates have only a difference. The larger column comes first, so that a difference is mostly
    positive and a ratio above 1, but the divisor is the column with fewer zeros.
    """
    if first.kind != second.kind or (first.field.zone is None) != (second.field.zone is None):
        return
    (center, spread) = _center_and_spread(first)
    (other_center, other_spread) = _center_and_spread(second)
    fields = (first.field, second.field)[:: 1 if center >= other_center else -1]
    if first.kind == "date" or max(spread, other_spread) < _MOST_SPREAD_RATIO * min(
        spread, other_spread
    ):
        yield Term(fields, "-")
    if first.kind == "number" and max(spread, other_spread) < 1e100:
        yield Term((first.field, second.field), "*")
        zeros = {c.field: np.count_nonzero(c.values == 0) for c in (first, second)}
        yield Term(fields[:: 1 if zeros[fields[1]] <= zeros[fields[0]] else -1], "/")


def _center_and_spread(column: Column) -> tuple[float, float]:
    """Return a quarter of a sample's median and typical deviation, which cannot overflow."""
    values = present(column.values[:: 1 + len(column.values) // 300]) / 4
    center = float(middle(values)) if len(values) else 0.0
    return center + column.field.offset / 4, typical_deviation(values - center)


def _separation(column: Column, outliers: int) -> float:
    """Return how well one condition separates the column's first `outliers` rows from the rest.

    The score is the largest difference between the two classes' shares in one level, or below one
    threshold. Shares are compared as `arcsin(sqrt(share))`, as in Cohen's h, so that chance moves a
    small share as much as a large one. For numbers, this is a Kolmogorov-Smirnov statistic that
    gives the tails more weight. Missing values sort last.
    """
    own, others = np.sort(column.values[:outliers]), np.sort(column.values[outliers:])
    # The shape is (class, side, threshold). The sides are "below" and "at or below".
    shares = np.array(
        [
            np.divide(
                [values.searchsorted(own), values.searchsorted(own, "right")], len(values) or 1
            )
            for values in (own, others)
        ]
    )
    if column.is_category:
        shares = np.diff(shares, axis=1)
    return np.ptp(np.arcsin(np.sqrt(shares)), axis=0).max().round(9)
