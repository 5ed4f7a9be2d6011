"""Summarize in a few conditions where some rows lie. This predicts nothing about other rows."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._rules.conditions import Bound, ByLabel, Conditions, meets_all, stored_threshold
from pandas_outlier._rules.options import RuleOptions
from pandas_outlier._rules.problem import RuleProblem
from pandas_outlier._rules.refine import Evaluator
from pandas_outlier._rules.rounding import rounded_rule
from pandas_outlier._rules.search import search
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import Field
from pandas_outlier._table.schema import from_midnight

# A reader wants few conditions, so each must add this much to F1, or 1 / n_outliers if that is
# more.
_PRICE = 0.03
# The price is set as if there were at least this many outliers, or one could afford no condition.
_FEWEST_ROWS = 8
# Values that differ by less than this share of their size may be equal but for rounding.
_ROUNDING_ERROR = 1e-9


@dataclass(frozen=True)
class Line:
    """Label a column of regression residuals: `target` less each other column times its slope."""

    target: Hashable
    slopes: tuple[tuple[Hashable, float], ...]


@np.errstate(all="ignore")  # What overflows is infinite, and compares as such.
def summarize_rows(
    features: Sequence[Column], outliers: np.ndarray, normal: np.ndarray, arithmetic: bool = True
) -> tuple[list[Conditions], ByLabel]:
    """Return rules that match the `outliers` and few `normal` rows, and the columns that they use.

    Three searches allow ever harder terms: the features, then regression residuals too, and then
    pairs of columns. Each must beat the simpler result by half the price of a condition.
    Without `arithmetic`, only the first search is made. No significance is tested.
    """
    plain = {column.label: from_midnight(column) for column in features}
    residuals = _residual_columns(features, normal) if arithmetic else ()
    columns = plain | {line.label: line for line in residuals}
    shuffle = np.random.default_rng(0).permutation
    price = max(_PRICE, 1 / max(len(outliers), _FEWEST_ROWS))
    rows = shuffle(outliers), shuffle(normal)
    problem = RuleProblem(columns, *rows, frozenset(), (), RuleOptions(seed=0), summary_price=price)
    rules, evaluator = search(replace(problem, columns=plain), False, Run()), Evaluator(problem)
    # Residuals are harder to read than plain bounds, and products and ratios harder still.
    for with_pairs in (False, True) if arithmetic else ():
        harder = search(problem, with_pairs, Run())
        if evaluator.value(harder) > evaluator.value(rules) + price / 2:
            rules = harder
    return [_rounded(rule, columns, int(_PRICE * len(outliers))) for rule in rules], columns


def _residual_columns(features: Sequence[Column], normal: np.ndarray) -> Iterator[Column]:
    """Yield the residuals of linear fits among the numeric features: of every two, and of all."""
    numbers = [each for each in features if each.kind == "number" and not each.field.offset]
    for group in dict.fromkeys([*combinations(numbers, 2), tuple(numbers)]):
        if len(group) > 1 and (line := _residual_column(group, normal)) is not None:
            yield line


def _residual_column(group: Sequence[Column], normal: np.ndarray) -> Column | None:
    """Return the residuals of the last column on the others, or None if R squared is below 0.5.

    The slopes come from least squares on the normal rows, rounded to two digits so that a reader
    can recompute the column. The intercept is left in the residuals. None is also returned for too
    few rows, huge values or a slope of 0.
    """
    values = np.column_stack([column.values for column in group])
    usual = values[normal][np.isfinite(values[normal]).all(axis=1)]
    if len(usual) <= 2 * len(group) or np.abs(usual).max() > 1 / _ROUNDING_ERROR**2:
        return None
    centered = usual - usual.mean(axis=0)
    fitted = np.linalg.lstsq(centered[:, :-1], centered[:, -1])[0]
    slopes = np.array([float(f"{slope:.2g}") for slope in fitted])
    weights = np.append(-slopes, 1)
    if not slopes.all() or (centered @ weights).var() > centered[:, -1].var() / 2:
        return None
    given = tuple(zip((column.label for column in group[:-1]), slopes.tolist(), strict=True))
    # With this storage, the search does not multiply or divide by it.
    field = Field(Line(group[-1].label, given), "number", storage="other")
    return Column(field, values @ weights)


def _rounded(rule: Conditions, columns: ByLabel, slack: int) -> Conditions:
    """Return the rule with round thresholds, for which fewer than `slack` rows may cross each."""
    rows = len(next(iter(columns.values())).values)
    must_stay = np.ones(rows, dtype=bool)
    for bound in rule:
        if isinstance(bound, Bound):
            column = bound.term.column(columns)
            away = np.abs(column.values - stored_threshold(bound.threshold, column.field))
            deciding = meets_all([each for each in rule if each != bound], columns, rows)
            must_stay &= ~(away < np.sort(away[deciding])[:slack].max(initial=0))
    # No row may lie on a residual's threshold, where a recount would depend on rounding error. So
    # each row is included twice, a little above and a little below its value.
    twice = {label: column.followed_by(column) for label, column in columns.items()}
    jitter = np.repeat([_ROUNDING_ERROR, -_ROUNDING_ERROR], rows)
    jittered = {
        label: Column(column.field, column.values + jitter * np.nanmedian(np.abs(column.values)))
        for label, column in twice.items()
        if isinstance(label, Line)
    }
    return rounded_rule(rule, twice, twice | jittered, np.tile(must_stay, 2))
