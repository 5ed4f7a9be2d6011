"""Turn an explanation into sentences, and into the three layouts of `explain`."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from pandas_outlier._display.values import quote_value, show_count, show_list
from pandas_outlier._engine.findings.comparison import Comparison
from pandas_outlier._engine.views.comparisons import conditions_text, statement
from pandas_outlier._engine.views.sentences import main_sentence, reason_sentence
from pandas_outlier._engine.views.tables import as_texts, long_table
from pandas_outlier._explain.options import ExplainOptions
from pandas_outlier._explain.reasons import Explanation, RowReason

NO_REASON = "Nothing clearly sets this row apart from the normal rows. Most unusual, but weak:"


def reasons_table(
    explanation: Explanation,
    options: ExplainOptions,
    positions: Sequence[int],
    index: pd.Index,
    noun: str,
) -> pd.DataFrame:
    """Return the table that `explain` gives, in the layout that `options` asks for.

    `positions` says where each column of the case is in the frame, and `index` has the labels of
    the explained rows. `noun` is what a reference row is called, such as "normal row".
    """
    reasons, columns = explanation.reasons, explanation.row_findings.case.rows.columns

    def labels(features: Sequence[int]) -> list[object]:
        return [columns[j].label for j in sorted(features, key=positions.__getitem__)]

    if options.layout == "long":
        return long_table(explanation.row_findings.by_row, index, noun, options.n_reasons)
    if options.layout == "wide":
        places = [positions[j] for j in explanation.targets]
        wide = pd.DataFrame(explanation.scores, index, places).sort_index(axis=1)
        return wide.set_axis(labels(explanation.targets), axis=1)
    table = {
        "features": pd.Series([labels(reason.features) for reason in reasons], dtype=object),
        "strength": pd.Series([reason.strength for reason in reasons], dtype=float),
        "reason": as_texts([row_text(reason, noun) for reason in reasons]),
    }
    return pd.DataFrame(table).set_axis(index)


def row_text(reason: RowReason, noun: str) -> str:
    """Return the leading finding's sentence, followed by the row's other unusual cells."""
    lead = reason.findings[0]
    text = reason_sentence(replace(lead, is_clear=True), noun)
    if not lead.is_clear:
        return f"{NO_REASON} {text}"
    if reason.opening:
        text = f"{main_sentence(reason.opening, noun)} {text}"
    if reason.also:
        context = reason.also[0].conditions
        among = f" among {noun}s with {conditions_text(context)}" if context else ""
        text += f" Also unusual{among}: {show_list([_clause(own, noun) for own in reason.also])}."
    if reason.also and reason.more_outside:
        more = show_count(reason.more_outside, "more column")
        text += f" It is outside the range of those rows in at least {more}."
    # Beside a value outside the normal range, this would read as a contradiction.
    if lead.kind == "many" and lead.comparison and lead.comparison.form != "outside":
        text += " No one value is decisive, but together they set the row apart."
    return text


def _clause(facts: Comparison, noun: str) -> str:
    """Return a cell's value, with a short comparison in parentheses."""
    cell = facts.target
    if facts.form == "outside":
        ends = (quote_value(cell.field, end, cell.decimals) for end in (facts.low, facts.high))
        return f"{statement(cell)} ({noun}s have {' to '.join(dict.fromkeys(ends))})"
    has, are = ("has", "is") if facts.as_far == 1 else ("have", "are")
    if cell.is_level:
        what = f"{has} {'it missing' if cell.is_missing else 'that value'}"
    elif facts.form == "filled":
        what = f"{has} a value"
    else:
        what = f"{are} this {cell.side(facts.is_high)}"
    return f"{statement(cell)} ({facts.as_far:,} of {show_count(facts.peers, noun)} {what})"
