"""Test whether a rule, or one of its conditions, matches more outliers than chance would.

The test is Fisher's one-sided exact test, with a Bonferroni correction for the conditions that
could have been tried. That number is only approximate, so the tests are filters against overfitting
and give no exact error rate.
"""

import math

# With fewer outliers, a held-out figure would be mostly noise.
LEAST_TO_VALIDATE = 10
# Passing this as `n_tested` turns the tests off, for rules that claim nothing about other rows.
NO_TEST = 0
# Nearby thresholds give nearly the same test, so a term counts as having at most this many.
_DISTINCT_THRESHOLDS = 30
# A whole rule is tested at a corrected level of 1 in this many.
_RULE_MARGIN = 10
# One condition of a rule that has passed is tested at a laxer level, of 1 in this many.
_CONDITION_MARGIN = 3


def neg_log_p(tp: float, fp: float, outliers: float, normal: float) -> float:
    """Return -log p for drawing at least `tp` outliers among `tp + fp` random rows.

    The rows are drawn without replacement from `outliers + normal`. The hypergeometric tail is
    bounded above by a geometric series, which is conservative and works for weighted counts too.
    The result is 0 if the rows are no richer in outliers than the rest.
    """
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
    """Return whether a rule passes the Bonferroni-corrected test.

    `met` counts the outliers and normal rows that it matches, and `among` those that it could have.
    With 2 directions, `n_tested` terms and t thresholds, there are about `(2 * n_tested * t) **
    cost / cost!` rules with `cost` conditions. Here t is the number of outliers, up to
    `_DISTINCT_THRESHOLDS`.
    """
    if n_tested == NO_TEST:
        return True
    (tp, fp), outliers = met, among[0]
    each = math.log(2 * n_tested * min(max(outliers, 1), _DISTINCT_THRESHOLDS))
    # The order of the conditions does not make another rule.
    threshold = cost * each - math.lgamma(cost + 1) + math.log(_RULE_MARGIN)
    if outliers < LEAST_TO_VALIDATE and fp > tp:
        # No held-out rows will expose a loose rule, so the level is stricter.
        threshold += math.log(_RULE_MARGIN)
    return neg_log_p(*met, *among) > threshold


def condition_threshold(n_tested: int) -> float:
    """Return the -log p that a condition must reach, among the rows that meet the others."""
    if n_tested == NO_TEST:
        return 0.0
    return math.log(2 * n_tested * _DISTINCT_THRESHOLDS * _CONDITION_MARGIN)


def most_rows_by_chance(tp: int, fp: int) -> int:
    """Return the largest group of rows in which chance could put all `tp` outliers at one end.

    If they are spread evenly over n rows, all fall in the first `tp + fp` with a probability of
    about `((tp + fp) / n) ** tp`. This solves for the n at which that reaches the level of one
    condition.
    """
    return round((tp + fp) * math.exp(condition_threshold(1) / tp))


def _log_choose(total: float, chosen: float) -> float:
    return (
        math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(max(total - chosen, 0) + 1)
    )
