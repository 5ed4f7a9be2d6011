"""Say where outliers lie in the table's units, as in "balance above 1,830"."""

from decimal import Decimal
from itertools import groupby

import numpy as np

from pandas_outlier._display.values import show_column, show_count, show_list
from pandas_outlier._rules.conditions import Bound, Condition, Conditions, meets_all
from pandas_outlier._rules.results.gather import in_reading_order
from pandas_outlier._rules.summarize import Line, summarize_rows
from pandas_outlier._rules.views.text import condition_text, term_text, threshold_text
from pandas_outlier._subspace.views.data import ViewData

_WORDS = {">": "above", ">=": "at or above", "<": "below", "<=": "at or below"}
_DATE_WORDS = {">": "after", ">=": "on or after", "<": "before", "<=": "on or before"}


def where_they_are(data: ViewData) -> str:
    """Return a few rules that hold the explained outliers, each with counts that can be checked."""
    problem, labels, texts, placed = data.problem, data.problem.labels, [], 0
    for subspace in data.description.subspaces:
        features = (problem.columns[j] for j in data.table.in_frame_order(subspace.columns))
        rules, columns = summarize_rows(
            [*problem.context, *features],
            problem.outlier_rows[subspace.explains],
            np.flatnonzero(labels.normal),
        )
        for rule in in_reading_order(rules, columns, labels):
            met = meets_all(rule, columns, len(labels.known))
            outliers = met[labels.outlier].sum()
            if outliers == 1 < data.outliers:  # A box around one row says nothing of the others.
                continue
            placed += outliers
            texts.append(
                f"{_rule_text(rule)}, which holds {show_count(outliers, 'outlier')} and "
                f"{show_count(met[labels.normal].sum(), 'normal row')}"
            )
    if placed < data.explained / 2:
        texts.insert(0, "mostly in no one range of values, as .plot() shows")
    return f"Where they are: {'; also '.join(texts)}."


def _rule_text(rule: Conditions) -> str:
    """Return a rule in words. A column with two bounds is named once."""
    texts = []
    for term, conditions in groupby(rule, key=lambda condition: condition.term):
        first, *others = map(_condition_text, conditions)
        texts += [first, *(text.removeprefix(f"{term_text(term)} ") for text in others)]
    return " and ".join(texts)


def _condition_text(condition: Condition) -> str:
    line = condition.term.labels[0]
    if isinstance(line, Line):
        return _off_the_line(condition, line)
    if not isinstance(condition, Bound):
        return condition_text(condition)
    words = _DATE_WORDS if condition.term.kind == "date" else _WORDS
    return f"{term_text(condition.term)} {words[condition.sign]} {threshold_text(condition)}"


def _off_the_line(condition: Condition, line: Line) -> str:
    """Return a condition on regression residuals, as in "y low for its x (below 9 * x - 20)"."""
    target, given = show_column(line.target), [show_column(label) for label, _ in line.slopes]
    if not isinstance(condition, Bound):
        lacking = f"one of {show_list([target, *given])} is missing"
        return "n" + lacking if condition.is_negated else lacking
    parts = [
        f"{Decimal(repr(slope)).normalize():,f} * {show_column(label)}"
        for label, slope in line.slopes
    ]
    if condition.threshold:
        parts.append(threshold_text(condition))
    formula = " + ".join(parts).replace(" + -", " - ")
    side = "high" if condition.is_lower else "low"
    return f"{target} {side} for its {show_list(given)} ({_WORDS[condition.sign]} {formula})"
