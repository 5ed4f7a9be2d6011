"""Compare a cluster with the other rows in one column, by a statistic that suits the column."""

import math
from typing import Literal, NamedTuple

import numpy as np

from pandas_outlier._clusters.clustering import day_around, unwrapped
from pandas_outlier._clusters.regressions import z_scores
from pandas_outlier._common.statistics import (
    MAD_TO_SD,
    difference,
    mean_and_sd,
    median,
    typical_deviation,
)
from pandas_outlier._table.column import Column

Direction = Literal["high", "low", "typical", "middle", "spread out"]
Statistic = Literal["mean", "median", "share", "median where not zero"]

# A difference under this many standard deviations is typical, however certain: Cohen's "small".
_NOTABLE = 0.2
# A difference must also exceed this many standard errors.
_BEYOND_CHANCE = 2.0
# A column is skewed if the mean of |z|^3 exceeds this. It is 1.6 for normal data, and 2.4 for
# exponential data. Unlike the skewness, it also sees long tails on both sides.
_SKEWED = 2.1
# A group's range holds this share of its rows, and leaves as many out at either end.
CENTRAL_SHARE = 0.9
# One group lies within another if at least this share of that one is on each side of its range.
_ON_EACH_SIDE = 0.1
# This share of the other group must be outside the range, as with twice the spread.
_OUTSIDE = 0.4
# Where the centers differ too, "high" or "low" is simpler, unless this share is outside.
_OUTSIDE_IF_SHIFTED = 0.8


class Trait(NamedTuple):
    """Hold a statistic of the cluster (`center`) and of the `others`, and how they differ.

    A share is that of the rows with the `level`, which for a number is a state such as "missing".
    """

    center: float
    others: float
    direction: Direction
    statistic: Statistic
    level: str | None = None
    ranges: tuple[list[float], ...] = ()  # Those of both groups, for "middle" and "spread out".


def compare(column: Column, is_own: np.ndarray, day_length: float) -> Trait:
    """Return how the rows in the mask `is_own` differ from the others in this column.

    A number whose values do not set them apart may still do so by how often it is missing.
    """
    if column.is_category:
        return _most_overrepresented(column, is_own)
    values, own = column.values[~column.missing], is_own[~column.missing]
    if day_length:
        trait = _by_time_of_day(values, own, day_length)
    else:
        has_zero = column.kind != "date" and not column.field.offset
        trait = (has_zero and _by_zeros(values, own)) or _by_range(
            values, own, _by_center(values, own)
        )
    missing = _by_share("missing", column.missing, is_own)
    return missing if trait.direction == "typical" != missing.direction else trait


def _groups(values: np.ndarray, is_own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return values[is_own], values[~is_own]


def _by_center(values: np.ndarray, is_own: np.ndarray) -> Trait:
    """Compare the means, or the medians if the column is skewed and they differ.

    Medians are tested by how often each group lies above the overall one, as in Mood's median test.
    That test can pass while the medians are almost equal, if many values are tied. So their
    difference must also be notable beside the median absolute deviation.
    """
    groups = _groups(values, is_own)
    if all(map(len, groups)) and np.mean(np.abs(z_scores(values)) ** 3) > _SKEWED:
        center, others = map(median, groups)
        if center != others:
            deviations = difference(values, median(values))
            is_notable = abs(center - others) >= _NOTABLE * MAD_TO_SD * typical_deviation(
                deviations
            )
            direction = _direction(np.sign(deviations), is_own) if is_notable else "typical"
            return Trait(center, others, direction, "median")
    center, others = (mean_and_sd(group)[0] for group in groups)
    return Trait(center, others, _direction(values, is_own), "mean")


def _by_zeros(values: np.ndarray, is_own: np.ndarray) -> Trait | None:
    """Compare the shares that are not zero, or return None unless one group is mostly zero.

    If those shares are alike, the groups may still differ in the size of the other values.
    """
    is_amount = values != 0
    trait = _by_share("not zero" if (values < 0).any() else "above zero", is_amount, is_own)
    if not (trait.center < 0.5 or trait.others < 0.5):
        return None
    if trait.direction == "typical" and trait.center > 0 and trait.others > 0:
        amounts, own = values[is_amount], is_own[is_amount]
        if (
            direction := _direction(np.sign(difference(amounts, median(amounts))), own)
        ) != "typical":
            center, others = map(median, _groups(amounts, own))
            return Trait(center, others, direction, "median where not zero")
    return trait


def _by_time_of_day(values: np.ndarray, is_own: np.ndarray, length: float) -> Trait:
    """Compare times on the day that is centered on the cluster, so that "high" means later.

    Each group's own figures come from the day that is centered on that group.
    """
    centered = day_around(values[is_own], length).unwrap(values)
    trait = _by_range(centered, is_own, _by_center(centered, is_own))
    groups = [unwrapped(each, length) for each in _groups(values, is_own)]
    center, others = (mean_and_sd(group)[0] % length for group in groups)
    ranges = tuple([end % length for end in _range(group)] for group in groups if trait.ranges)
    return Trait(center, others, trait.direction, "mean", None, ranges)


def _range(values: np.ndarray) -> list[float]:
    tail = (1 - CENTRAL_SHARE) / 2
    return np.quantile(values, [tail, 1 - tail], method="nearest").tolist()


def _by_range(values: np.ndarray, is_own: np.ndarray, trait: Trait) -> Trait:
    """Return the trait as it is, unless one group's central range lies well within the other's.

    A range from few rows is short by chance. Of further rows from the same distribution, about
    `2 / sqrt(rows)` more than usual may fall outside it, so that much more is asked for.
    """
    own, others = _groups(values, is_own)
    if not (len(own) and len(others)):
        return trait
    ranges = _range(own), _range(others)
    needed = _OUTSIDE if trait.direction == "typical" else _OUTSIDE_IF_SHIFTED
    needed = max(needed, 1 - CENTRAL_SHARE + _BEYOND_CHANCE / math.sqrt(min(len(own), len(others))))
    for (low, high), outer in zip(ranges, (others, own), strict=True):
        below, above = np.mean(outer < low), np.mean(outer > high)
        if min(below, above) >= _ON_EACH_SIDE and below + above >= needed:
            return trait._replace(
                direction="middle" if outer is others else "spread out", ranges=ranges
            )
    return trait


def _most_overrepresented(column: Column, is_own: np.ndarray) -> Trait:
    """Compare the shares of the level whose share in the cluster most exceeds that in the rest."""
    levels = len(column.field.levels)
    own, others = (
        np.bincount(group, minlength=levels) / max(1, len(group))
        for group in _groups(column.values, is_own)
    )
    level, tests = int((own - others).round(12).argmax()), int(np.count_nonzero(own + others)) - 1
    return _by_share(column.field.level_name(level), column.values == level, is_own, tests)


def _by_share(level: str, has_level: np.ndarray, is_own: np.ndarray, tests: int = 1) -> Trait:
    center, others = (each.mean() if len(each) else math.nan for each in _groups(has_level, is_own))
    return Trait(center, others, _direction(1.0 * has_level, is_own, tests), "share", level)


def _direction(values: np.ndarray, is_own: np.ndarray, tests: int = 1) -> Direction:
    """Return whether the cluster's mean is notably and significantly above or below the others'.

    This is a two-sample z-test. If the values were picked as the best of several `tests`, the
    squared threshold grows by `2 * log(tests)`, which approximates a Bonferroni correction.
    """
    own, others = _groups(z_scores(values), is_own)
    if not (len(own) and len(others)):
        return "typical"
    apart = own.mean() - others.mean()
    threshold = math.sqrt(_BEYOND_CHANCE**2 + 2 * math.log(max(1, tests)))
    if abs(apart) < max(_NOTABLE, threshold * math.sqrt(1 / len(own) + 1 / len(others))):
        return "typical"
    return "high" if apart > 0 else "low"
