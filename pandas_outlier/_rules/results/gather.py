"""Gather what the summary and the plots of rules show."""

from collections.abc import Hashable, Sequence

import numpy as np

from pandas_outlier._display.description import sample_by_role
from pandas_outlier._rules.conditions import Bound, ByLabel, Condition, Conditions, meets_all
from pandas_outlier._rules.describe import RuleOutcome
from pandas_outlier._rules.options import RuleOptions
from pandas_outlier._rules.views.data import RuleCounts, RuleData, RulePicture
from pandas_outlier._rules.views.text import rule_text
from pandas_outlier._table.labels import Labels


def in_reading_order(
    rules: Sequence[Conditions], columns: ByLabel, labels: Labels
) -> tuple[Conditions, ...]:
    """Return the rules and their conditions in the order in which they are shown.

    The rule that matches most outliers comes first. Within a rule, the most selective term comes
    first, and a term's lower bound before its upper one.
    """
    rows = len(labels.known)

    def in_order(rule: Conditions) -> Conditions:
        def key(condition: Condition) -> tuple[int, int, bool]:
            alike = [each for each in rule if each.term == condition.term]
            is_upper = isinstance(condition, Bound) and not condition.is_lower
            return meets_all(alike, columns, rows).sum(), rule.index(alike[0]), is_upper

        return tuple(sorted(rule, key=key))

    ranked = sorted(rules, key=lambda rule: -meets_all(rule, columns, rows)[labels.outlier].sum())
    return tuple(map(in_order, ranked))


def gather_view_data(
    rules: Sequence[Conditions],
    columns: ByLabel,
    labels: Labels,
    outcome: RuleOutcome,
    options: RuleOptions,
    identifiers: list[Hashable],
) -> tuple[RuleData, np.ndarray]:
    """Return the counts for each rule and for all together, and a mask of the matching rows."""
    masks = [meets_all(rule, columns, len(labels.known)) for rule in rules]
    times = sum(masks, np.zeros(len(labels.known), dtype=np.int8))

    def counts(mask: np.ndarray) -> tuple[int, int]:
        return int(mask[labels.outlier].sum()), int(mask[labels.normal].sum())

    lines = [
        RuleCounts(rule_text(rule), *counts(mask), counts(mask & (times == 1))[0])
        for rule, mask in zip(rules, masks, strict=True)
    ]
    data = RuleData(
        *counts(times > 0),
        *counts(labels.known),
        lines,
        outcome.held_out,
        outcome.is_cut_short,
        options,
        identifiers,
    )
    return data, times > 0


def gather_pictures(
    rules: Sequence[Conditions], columns: ByLabel, labels: Labels
) -> list[RulePicture]:
    """Return, for each rule, a sample of rows along two of its terms.

    Numeric terms are preferred as axes. Only rows that meet the rule's other conditions are drawn.
    """
    pictures, size = [], len(labels.known)
    for rule in rules:
        terms = list(dict.fromkeys(condition.term for condition in rule))
        terms = sorted(terms, key=lambda term: term.kind == "category")[:2]
        is_shown = labels.known & meets_all([c for c in rule if c.term not in terms], columns, size)
        matches = meets_all(rule, columns, size)
        # These are positions in ROLES: 0 and 1 for normal rows, and 2 and 3 for outliers.
        codes = np.where(is_shown, np.where(labels.outlier, 3 - matches, matches), -1)
        rows, roles, totals = sample_by_role(codes)
        drawn = [term.column(columns).take(rows) for term in terms]
        pictures.append(RulePicture(rule, terms, drawn, roles, totals))
    return pictures
