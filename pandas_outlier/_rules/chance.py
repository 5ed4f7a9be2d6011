"""Whether a rule, or one condition of it, picks more outliers than luck would."""

import math

# Among so many thresholds, one more outlier no longer adds one that differs much from the others.
_DISTINCT_THRESHOLDS = 30
# The rule as a whole must be this many times rarer than the luckiest of those that could be tried.
_RULE_MARGIN = 10
# The same for one condition, beside the others.
_CONDITION_MARGIN = 3


def surprise(hits: float, false: float, outliers: float, normal: float) -> float:
    """Minus the log of the chance that as many rows, drawn at random, hold so many outliers."""
    missed, spared = outliers - hits, normal - false
    if hits * spared <= missed * false:
        return 0.0
    log_chance = _log_choose(outliers, hits) + _log_choose(normal, false)
    log_chance -= _log_choose(outliers + normal, hits + false)
    # The rest of the hypergeometric tail falls faster than a geometric series with this ratio.
    ratio = missed * false / ((hits + 1) * (spared + 1))
    return max(0.0, math.log1p(-ratio) - log_chance)


def bar_for_a_rule(cost: float, terms: int, outliers: float) -> float:
    """`cost` counts its conditions. Their order does not make another rule."""
    each = math.log(2 * terms * min(max(outliers, 1), _DISTINCT_THRESHOLDS))
    return cost * each - math.lgamma(cost + 1) + math.log(_RULE_MARGIN)


def bar_for_a_condition(terms: int) -> float:
    return math.log(2 * terms * _DISTINCT_THRESHOLDS * _CONDITION_MARGIN)


def _log_choose(total: float, chosen: float) -> float:
    return (
        math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(max(total - chosen, 0) + 1)
    )
