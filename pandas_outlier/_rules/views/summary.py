"""Write the summary of rules in words that need no knowledge of statistics."""

from collections.abc import Iterator

import pandas as pd

from pandas_outlier._common.warnings import quoted
from pandas_outlier._display.description import Section, Summary
from pandas_outlier._display.values import show_count, show_label, show_share
from pandas_outlier._rules.chance import LEAST_TO_VALIDATE
from pandas_outlier._rules.describe import count_folds
from pandas_outlier._rules.views.data import RuleCounts, RuleData

# The summary names this many rows of each list, and the result's members have them all.
_NAMED_ROWS = 5
# Below this recall or precision, the summary suggests how to improve it.
_POOR = 0.5
# At this recall, further rules could add little.
_NEARLY_ALL = 0.9
# Rules count as overfitted if their F1 is this much higher on the given rows than held out.
_OVERFITTED = 0.1


def summarize_rules(data: RuleData, unexplained: pd.Index, contested: pd.Index) -> Summary:
    """Return the summary: the rules, how reliable they are, rows to review, and what to try.

    `unexplained` has the outliers that match no rule, and `contested` the normal rows that match.
    """
    sections = [Section("What to try", list(_advice(data)))]
    if data.rules:
        title = "A row matches if" + " any of these holds" * (len(data.rules) > 1)
        sections[:0] = [
            Section(title, [rule_line(rule, len(data.rules)) for rule in data.rules]),
            Section("How firm this is", list(_reliability(data))),
            Section("To review", list(_to_review(unexplained, contested))),
        ]
    return Summary(headline(data), [section for section in sections if section.lines])


def headline(data: RuleData) -> str:
    """Return the opening sentences: the recall and precision, or that no rule was found.

    They give the cross-validated figures if there are any, and otherwise say that they are
    untested.
    """
    outliers, least = show_count(data.outliers, "outlier"), data.options.min_precision
    if not data.rules:
        if data.is_cut_short:
            return f"No rule for the {outliers} was found in time."
        at = "" if least is None else f" at a precision of {show_share(least)}"
        return (
            f"No rule tells the {outliers} from the {show_count(data.normal, 'normal row')} "
            f"much better than chance{at}."
        )
    is_one = len(data.rules) == 1
    rules = "this rule" if is_one else f"these {len(data.rules)} rules"
    against = f"against {show_share(data.base_rate)} of all rows"
    if data.held_out is None:
        return (
            f"On the rows given, {rules} {'catches' if is_one else 'catch'} {data.tp:,} of "
            f"the {outliers}, and {show_share(data.precision)} of the matching rows are "
            f"outliers, {against}. That is untested on new rows."
        )
    return (
        f"On new rows, expect {rules} to catch about {show_share(data.held_out.recall)} of the "
        f"outliers. About {show_share(data.held_out.precision)} of the matching rows will be "
        f"outliers, {against}."
    )


def rule_line(rule: RuleCounts, rules: int) -> str:
    counts = f"{show_count(rule.outliers, 'outlier')}, {show_count(rule.normal, 'normal row')}"
    if rules > 1 and rule.only_here < rule.outliers:
        counts += f"; {rule.only_here:,} of the outliers meet no other rule"
    return f"{rule.text} ({counts})"


def _reliability(data: RuleData) -> Iterator[str]:
    """Yield sentences on how the figures were estimated, and on any sign of overfitting."""
    held_out, least = data.held_out, data.options.min_precision
    if data.is_cut_short:
        yield "Time ran out before the search could be tested on rows that it had not seen."
    elif held_out is None:
        yield (
            f"It takes {LEAST_TO_VALIDATE} outliers to test the search on rows that "
            "it has not seen."
        )
    else:
        yield (
            f"The figures for new rows come from searching {count_folds(data.outliers)} more "
            "times, each time without some of the rows, and trying the result on those."
        )
        yield (
            f"On the rows given, {data.tp + data.fp:,} match: {data.tp:,} of the "
            f"{data.outliers:,} outliers (recall {show_share(data.recall)}) and "
            f"{show_count(data.fp, 'normal row')} (precision {show_share(data.precision)})."
        )
        if least is not None and held_out.precision < least:
            yield f"So min_precision={least:g} holds for the rows given, but not for new ones."
        elif data.f1 > held_out.f1 + _OVERFITTED:
            yield (
                "That is much better than on new rows, so some conditions may fit these rows alone."
            )
    yield "A rule shows what outliers share, not what causes them, and better rules may exist."


def _to_review(unexplained: pd.Index, contested: pd.Index) -> Iterator[str]:
    for title, rows in (
        ("Outliers that match no rule", unexplained),
        ("Normal rows that match, and may be outliers too", contested),
    ):
        if len(rows):
            more = f" and {len(rows) - _NAMED_ROWS:,} more" * (len(rows) > _NAMED_ROWS)
            yield f"{title}: {', '.join(map(show_label, rows[:_NAMED_ROWS]))}{more}."


def _advice(data: RuleData) -> Iterator[str]:
    """Yield suggestions for getting rules where there are none, or for getting better ones."""
    options = data.options
    if data.is_cut_short:
        yield "Raise time_limit, or narrow the search with features=."
    elif not data.rules:
        if options.min_precision is not None:
            yield "Lower min_precision, or leave it out."
        if options.require or options.never_together:
            yield "Loosen require or never_together."
        if data.identifiers:
            yield (
                f"Columns that look like identifiers were left out: {quoted(data.identifiers)}. "
                "If the outliers may lie in a range of serial numbers, list that column in "
                "features=."
            )
        yield (
            "The outliers may be too few for a rule. df.outliers.find_similar(...) ranks the other "
            "rows by how much they resemble the outliers, and needs only one."
        )
        yield "If they share nothing, df.outliers.explain(...) gives a reason for each one."
    if data.rules:
        yield from _ways_to_better_rules(data)


def _ways_to_better_rules(data: RuleData) -> Iterator[str]:
    options = data.options
    if len(data.rules) == options.max_rules and data.recall < _NEARLY_ALL:
        yield f"max_rules={options.max_rules + 2} allows for more causes."
    if options.min_precision is None and data.precision < _POOR:
        yield "min_precision= gives fewer false alarms, and catches fewer outliers."
    if data.recall < _POOR:
        yield "df.outliers.explain(...) gives a reason for each outlier, matched or not."
