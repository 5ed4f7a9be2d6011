"""Rules in words that a manager can read."""

from collections.abc import Hashable, Iterator, Sequence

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
    view_data: RuleData, unexplained: Sequence[Hashable], contested: Sequence[Hashable]
) -> Summary:
    """It takes the first few labels of each list."""
    sections = [Section("What to try", list(_advice(view_data)))]
    if view_data.rules:
        title = "A row matches if" + " any of these holds" * (len(view_data.rules) > 1)
        sections[:0] = [
            Section(title, [rule_line(rule, len(view_data.rules)) for rule in view_data.rules]),
            Section("How firm this is", list(_firmness(view_data))),
            Section("To review", list(_to_review(view_data, unexplained, contested))),
        ]
    return Summary(headline(view_data), [section for section in sections if section.lines])


def headline(view_data: RuleData) -> str:
    outliers, least = show_count(view_data.outliers, "outlier"), view_data.options.min_precision
    if not view_data.rules:
        if view_data.is_cut_short:
            return f"No rule for the {outliers} was found in time."
        at = "" if least is None else f" at a precision of {show_share(least)}"
        return (
            f"No rule tells the {outliers} from the {show_count(view_data.normal, 'normal row')} "
            f"much better than chance{at}."
        )
    is_one = len(view_data.rules) == 1
    rules = "this rule" if is_one else f"these {len(view_data.rules)} rules"
    against = f"against {show_share(view_data.base_rate)} of all rows"
    if view_data.held_out is None:
        return (
            f"On the rows given, {rules} {'catches' if is_one else 'catch'} {view_data.hits:,} of the "
            f"{outliers}, and {_precision(view_data.hits, view_data.false)} of the matching rows are "
            f"outliers, {against}. That is untested on new rows."
        )
    hits, false = view_data.held_out.hits, view_data.held_out.false
    return (
        f"On new rows, expect {rules} to catch about {show_share(hits / view_data.outliers)} of the "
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


def _firmness(view_data: RuleData) -> Iterator[str]:
    held_out, least = view_data.held_out, view_data.options.min_precision
    if view_data.is_cut_short:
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
            f"On the rows given, {view_data.hits + view_data.false:,} match: {view_data.hits:,} of the "
            f"{view_data.outliers:,} outliers (recall {show_share(view_data.hits / view_data.outliers)}) and "
            f"{show_count(view_data.false, 'normal row')} (precision "
            f"{_precision(view_data.hits, view_data.false)})."
        )
        if least is not None and held_out.hits < least * (held_out.hits + held_out.false):
            yield f"So min_precision={least:g} holds for the rows given, but not for new ones."
        elif (
            _f1(view_data, view_data.hits, view_data.false)
            > _f1(view_data, held_out.hits, held_out.false) + _OVERFITTED
        ):
            yield (
                "That is much better than on new rows, so some conditions may fit these rows alone."
            )
    yield "A rule shows what outliers share, not what causes them, and better rules may exist."


def _f1(view_data: RuleData, hits: int, false: int) -> float:
    return 2 * hits / (view_data.outliers + hits + false)


def _to_review(
    view_data: RuleData, unexplained: Sequence[Hashable], contested: Sequence[Hashable]
) -> Iterator[str]:
    for title, labels, count in (
        ("Outliers that match no rule", unexplained, view_data.outliers - view_data.hits),
        ("Normal rows that match, and may be outliers too", contested, view_data.false),
    ):
        if count:
            more = f" and {count - len(labels):,} more" * (count > len(labels))
            yield f"{title}: {', '.join(map(show_label, labels))}{more}."


def _advice(view_data: RuleData) -> Iterator[str]:
    options = view_data.options
    if view_data.is_cut_short:
        yield "Raise time_limit, or narrow the search with features=."
    elif not view_data.rules:
        if options.min_precision is not None:
            yield "Lower min_precision, or leave it out."
        if options.require or options.never_together:
            yield "Loosen require or never_together."
        yield (
            "The outliers may be too few, or share nothing. df.outliers.explain(...) "
            "looks at each one."
        )
    if view_data.rules:
        yield from _ways_to_better_rules(view_data)


def _ways_to_better_rules(view_data: RuleData) -> Iterator[str]:
    options = view_data.options
    if len(view_data.rules) == options.max_rules and view_data.hits < 0.9 * view_data.outliers:
        yield f"max_rules={options.max_rules + 2} allows for more causes."
    if options.min_precision is None and view_data.hits < _POOR * (
        view_data.hits + view_data.false
    ):
        yield "min_precision= gives fewer false alarms, and catches fewer outliers."
    if view_data.hits < _POOR * view_data.outliers:
        yield "df.outliers.explain(...) gives a reason for each outlier, matched or not."
