"""Rules in words that a manager can read."""

from collections.abc import Hashable, Iterator, Sequence

from pandas_outlier._common.warnings import quoted
from pandas_outlier._display.sections import Section, Summary
from pandas_outlier._display.values import show_count, show_label, show_share
from pandas_outlier._rules.chance import LEAST_TO_VALIDATE
from pandas_outlier._rules.views.data import RuleCounts, RuleData

NAMED_ROWS = 5
# Below this recall or precision, a filter leaves much to be desired.
_POOR = 0.5
# The rules lean on the rows at hand where they do this much better there than on held-out rows.
_OVERFITTED = 0.1


def summarize_rules(
    data: RuleData, unexplained: Sequence[Hashable], contested: Sequence[Hashable]
) -> Summary:
    """It takes the first few labels of each list."""
    sections = [Section("What to try", list(_advice(data)))]
    if data.rules:
        title = "A row matches if" + " any of these holds" * (len(data.rules) > 1)
        sections[:0] = [
            Section(title, [rule_line(rule, len(data.rules)) for rule in data.rules]),
            Section("How firm this is", list(_firmness(data))),
            Section("To review", list(_to_review(data, unexplained, contested))),
        ]
    return Summary(headline(data), [section for section in sections if section.lines])


def headline(data: RuleData) -> str:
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
            f"On the rows given, {rules} {'catches' if is_one else 'catch'} {data.hits:,} of the "
            f"{outliers}, and {_precision(data.hits, data.false)} of the matching rows are "
            f"outliers, {against}. That is untested on new rows."
        )
    hits, false = data.held_out.hits, data.held_out.false
    return (
        f"On new rows, expect {rules} to catch about {show_share(hits / data.outliers)} of the "
        f"outliers. About {_precision(hits, false)} of the matching rows will be "
        f"outliers, {against}."
    )


def rule_line(rule: RuleCounts, rules: int) -> str:
    counts = f"{show_count(rule.outliers, 'outlier')}, {show_count(rule.normal, 'normal row')}"
    if rules > 1 and rule.only_here < rule.outliers:
        counts += f"; {rule.only_here:,} of the outliers meet no other rule"
    return f"{rule.text} ({counts})"


def _precision(hits: int, false: int) -> str:
    return show_share(hits / max(1, hits + false))


def _firmness(data: RuleData) -> Iterator[str]:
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
            f"The figures for new rows come from searching {held_out.folds} more times, each time "
            "without some of the rows, and trying the result on those."
        )
        yield (
            f"On the rows given, {data.hits + data.false:,} match: {data.hits:,} of the "
            f"{data.outliers:,} outliers (recall {show_share(data.hits / data.outliers)}) and "
            f"{show_count(data.false, 'normal row')} (precision "
            f"{_precision(data.hits, data.false)})."
        )
        if least is not None and held_out.hits < least * (held_out.hits + held_out.false):
            yield f"So min_precision={least:g} holds for the rows given, but not for new ones."
        elif (
            _f1(data, data.hits, data.false)
            > _f1(data, held_out.hits, held_out.false) + _OVERFITTED
        ):
            yield (
                "That is much better than on new rows, so some conditions may fit these rows alone."
            )
    yield "A rule shows what outliers share, not what causes them, and better rules may exist."


def _f1(data: RuleData, hits: int, false: int) -> float:
    return 2 * hits / (data.outliers + hits + false)


def _to_review(
    data: RuleData, unexplained: Sequence[Hashable], contested: Sequence[Hashable]
) -> Iterator[str]:
    for title, labels, count in (
        ("Outliers that match no rule", unexplained, data.outliers - data.hits),
        ("Normal rows that match, and may be outliers too", contested, data.false),
    ):
        if count:
            more = f" and {count - len(labels):,} more" * (count > len(labels))
            yield f"{title}: {', '.join(map(show_label, labels))}{more}."


def _advice(data: RuleData) -> Iterator[str]:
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
    if len(data.rules) == options.max_rules and data.hits < 0.9 * data.outliers:
        yield f"max_rules={options.max_rules + 2} allows for more causes."
    if options.min_precision is None and data.hits < _POOR * (data.hits + data.false):
        yield "min_precision= gives fewer false alarms, and catches fewer outliers."
    if data.hits < _POOR * data.outliers:
        yield "df.outliers.explain(...) gives a reason for each outlier, matched or not."
