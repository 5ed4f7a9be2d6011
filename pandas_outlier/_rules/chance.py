"""Whether a rule, or one condition of it, picks more outliers than luck would."""

import math

# With fewer outliers, a held-out figure would be mostly noise.
LEAST_TO_VALIDATE = 10
# In place of the number of terms tried, where rules claim nothing about other rows.
NO_TEST = 0
# Among so many thresholds, one more outlier no longer adds one that differs much from the others.
_DISTINCT_THRESHOLDS = 30
# The rule as a whole must be this many times rarer than the luckiest of those that could be tried.
_RULE_MARGIN = 10
# The same for one condition, beside the others.
_CONDITION_MARGIN = 3


def surprise(tp: float, fp: float, outliers: float, normal: float) -> float:
    """Minus the log of the chance that as many rows, drawn at random, hold so many outliers."""
    fn, tn = outliers - tp, normal - fp
    if tp * tn <= fn * fp:
        return 0.0
    log_chance = _log_choose(outliers, tp) + _log_choose(normal, fp)
    log_chance -= _log_choose(outliers + normal, tp + fp)
    # The rest of the hypergeometric tail falls faster than a geometric series with this ratio.
    ratio = fn * fp / ((tp + 1) * (tn + 1))
    return max(0.0, math.log1p(-ratio) - log_chance)


def is_significant(
    met: tuple[float, float], among: tuple[float, float], cost: float, n_tested: int
) -> bool:
    """Whether a rule does. Both pairs count outliers and normal rows, and `cost` its conditions."""
    if n_tested == NO_TEST:
        return True
    (tp, fp), outliers = met, among[0]
    each = math.log(2 * n_tested * min(max(outliers, 1), _DISTINCT_THRESHOLDS))
    # The order of the conditions does not make another rule.
    threshold = cost * each - math.lgamma(cost + 1) + math.log(_RULE_MARGIN)
    if outliers < LEAST_TO_VALIDATE and fp > tp:
        threshold += math.log(
            _RULE_MARGIN
        )  # No held-out rows will show up a loose rule that was lucky.
    return surprise(*met, *among) > threshold


def condition_threshold(n_tested: int) -> float:
    if n_tested == NO_TEST:
        return 0.0
    return math.log(2 * n_tested * _DISTINCT_THRESHOLDS * _CONDITION_MARGIN)


def most_rows_by_chance(tp: int, fp: int) -> int:
    """The most rows among which luck could put all these hits at one end, in a rule's rows."""
    return round((tp + fp) * math.exp(condition_threshold(1) / tp))


def _log_choose(total: float, chosen: float) -> float:
    return (
        math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(max(total - chosen, 0) + 1)
    )
