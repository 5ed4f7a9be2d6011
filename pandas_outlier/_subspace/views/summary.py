"""A description in words: the finding, how far to trust it, and what to try."""

from collections.abc import Hashable, Iterator

from pandas_outlier._display.sections import Section, Summary
from pandas_outlier._display.values import (
    show_column,
    show_count,
    show_label,
    show_list,
    show_share,
)
from pandas_outlier._engine.views.comparisons import sentence
from pandas_outlier._subspace.description import Description
from pandas_outlier._subspace.objectives import Criterion
from pandas_outlier._subspace.solution import Solution
from pandas_outlier._subspace.views.advice import advice, names, obstacles, rows
from pandas_outlier._subspace.views.data import DescriptionFacts, SubspaceFacts
from pandas_outlier._subspace.views.places import place_text


def summarize(facts: DescriptionFacts) -> Summary:
    if facts.subspaces:
        headline = _headline(facts)
        sections = [
            Section("Where they are", list(_places(facts))),
            *(_examples(subspace, len(facts.subspaces)) for subspace in facts.subspaces),
            Section("How firm this is", list(_firmness(facts))),
            Section("To review", list(_to_review(facts))),
        ]
    else:
        headline, sections = _no_description(facts), [Section("Why", list(obstacles(facts)))]
    sections.append(Section("What to try", list(advice(facts))))
    return Summary(headline, [section for section in sections if section.lines])


def _no_description(facts: DescriptionFacts) -> str:
    outliers = show_count(facts.outliers, "outlier")
    if facts.description.status == "unknown":
        return f"No description of the {outliers} was found in time (status: unknown)."
    return f"No description of the {outliers} exists with these settings (status: infeasible)."


def _headline(facts: DescriptionFacts) -> str:
    whom = f"{facts.explained:,} of the {facts.outliers:,} outliers"
    if facts.explained == facts.outliers:
        whom = "the outlier" if facts.outliers == 1 else f"all {facts.outliers:,} outliers"
    elif facts.is_little:
        whom = f"only {whom}"
    but = f"all but {len(facts.contested):,} of " if facts.contested else ""
    text = _finding(facts, whom, f"{but}the {show_count(facts.normal, 'normal row')}")
    if facts.is_little:
        text += " That is little: most of the outliers remain unexplained."
    if facts.explained <= facts.by_searching:
        text += " Chance alone may do as well: test it with .significance()."
    return text


def _finding(facts: DescriptionFacts, whom: str, others: str) -> str:
    first, *more = facts.subspaces
    causes = names(first.features)
    if more:
        causes = "; ".join(f"{names(s.features)} ({s.explained:,})" for s in facts.subspaces)
    assert facts.description.solution is not None
    if facts.description.solution.quality.gap == 0:  # Then nothing is set apart.
        verb = "is" if facts.explained == 1 else "are"
        return (
            f"By {causes}, {whom} {verb} more isolated than {others}, though with no gap between "
            "them."
        )
    if more:
        return f"{len(facts.subspaces)} groups of columns set {whom} apart from {others}: {causes}."
    return f"{causes} {'sets' if len(first.features) == 1 else 'set'} {whom} apart from {others}."


def _places(facts: DescriptionFacts) -> Iterator[str]:
    for subspace in facts.subspaces:
        for place in subspace.places:
            counts = show_count(place.outliers, "outlier"), show_count(place.normal, "normal row")
            yield f"{place_text(place.rule)}: {' and '.join(counts)}."
        if sum(place.outliers for place in subspace.places) < subspace.explained / 2:
            yield (
                f"Most of those that {names(subspace.features)} can explain are scattered, so "
                "that no few bounds hold them. .plot() shows where."
            )


def _examples(subspace: SubspaceFacts, subspaces: int) -> Section:
    title = "For example" if subspaces == 1 else f"For example, by {names(subspace.features)}"
    alike: dict[str, list[Hashable]] = {}
    for row, comparison in subspace.examples:
        alike.setdefault(sentence(comparison), []).append(row)
    lines = [
        f"{'Rows' if len(same) > 1 else 'Row'} {show_list(list(map(show_label, same)))}: {text}"
        for text, same in alike.items()
    ]
    return Section(title, lines)


def _firmness(facts: DescriptionFacts) -> Iterator[str]:
    description = facts.description
    assert description.solution is not None
    yield (
        f"On the rows given, it explains {facts.explained:,} of "
        f"{show_count(facts.outliers, 'outlier')} (recall "
        f"{show_share(facts.explained / facts.outliers)}) and contests "
        f"{show_count(len(facts.contested), 'normal row')} (precision "
        f"{show_share(description.precision)})."
    )
    if description.f1 is not None:
        yield (
            f"The budget was chosen for the best F1 that was found ({description.f1:.2f}): "
            f"max_contested={description.budget}."
        )
    yield _counts(facts, description.solution)
    if description.solution.quality.gap == 0:
        yield "A gap of 0 is a cutoff, not a separation: rows on either side of it may be alike."
    if not description.objective.explains_all:
        yield from _coverage(facts)
    if facts.comes_easily:
        yield (
            "With so few rows for so many columns, a description comes easily by chance. "
            "Test this one with .significance()."
        )
    yield _status(description)


def _counts(facts: DescriptionFacts, solution: Solution) -> str:
    radii = show_list([_radius(each, facts.options.radius is None) for each in facts.subspaces])
    whose = "normal " if facts.who_counts == "normal" else ""
    few = f"at most {show_count(solution.k_outlier - 2, whose + 'neighbor')}"
    few = f"no {whose}neighbor" if solution.k_outlier == 2 else few
    but = f" but {len(facts.contested):,}" if facts.contested else ""
    same = f" with the same {names(facts.context)}" if facts.context else ""
    return (
        f"Within {'a radius' if len(facts.subspaces) == 1 else 'radii'} of {radii}{_unit(facts)}, "
        f"each explained outlier has {few}{same}; every normal row{but} has at least "
        f"{solution.k_normal - 1:,} (k_outlier={solution.k_outlier}, k_normal={solution.k_normal}, "
        f"gap {solution.quality.gap})."
    )


def _unit(facts: DescriptionFacts) -> str:
    options, unit = facts.options, ""
    has_numbers = any(each.categories < len(each.features) for each in facts.subspaces)
    if has_numbers and options.metric != "hamming" and options.scale in _UNITS:
        unit = _UNITS[options.scale]
    if any(each.categories for each in facts.subspaces):
        unit += " (another category is 1 away)"
    return unit


def _coverage(facts: DescriptionFacts) -> Iterator[str]:
    if (strict := facts.description.strict_status) is not None:
        how = "has no solution" if strict == "infeasible" else "was not solved in time"
        yield (
            f'The strict problem (objective "gap") {how}, so this description explains as many '
            'outliers as it can ("coverage").'
        )
    yield (
        f"By chance, these columns would explain about {facts.by_chance:.1f} of "
        f"{show_count(facts.outliers, 'random row')}, and the luckiest choice of columns "
        f"up to about {max(facts.by_searching, round(facts.by_chance)):,}."
    )
    for subspace in facts.subspaces:
        if len(facts.subspaces) > 1 or len(subspace.features) > 1:
            pairs = zip(subspace.features, subspace.gains, strict=True)
            adds = show_list([f"{show_column(label)} adds {gain:,}" for label, gain in pairs])
            yield f"To the outliers explained, {adds}."


def _status(description: Description) -> str:
    goal, price = description.objective.goal, description.objective.price
    if description.status == "optimal":
        priced = f", once {_PRICE[goal].format(price)} for each column" if price else ""
        return f"Status optimal: no other choice of columns {_BETTER[goal]}{priced} (proved)."
    limit = _BOUND[goal].format(description.bound) + (" with so few columns" if price else "")
    return f"Status feasible: the search was cut short. It proved only that {limit}."


def _radius(subspace: SubspaceFacts, may_round: bool) -> str:
    """With as many digits as keep it within its margin, where the sentence stays true."""
    radius, room = subspace.radius, may_round * 0.49 * subspace.margin * subspace.radius
    texts = (f"{radius:.{digits}g}" for digits in range(3, 18))
    return next(text for text in texts if abs(float(text) - radius) <= room)


_UNITS = {"standard": " standard deviations", "robust": " robust standard deviations"}
_BETTER = {
    Criterion.GAP: "has a larger gap",
    Criterion.FEATURES: "is smaller",
    Criterion.EXPLAINED: "explains more",
}
_PRICE = {
    Criterion.GAP: "{} is taken off the gap",
    Criterion.EXPLAINED: "{} is taken off that count",
}
_BOUND = {
    Criterion.GAP: "the gap is at most {}",
    Criterion.FEATURES: "it takes at least {} of the columns",
    Criterion.EXPLAINED: "at most {} can be explained",
}


def _to_review(facts: DescriptionFacts) -> Iterator[str]:
    if facts.unexplained:
        yield f"Unexplained outliers: {rows(facts.unexplained)}."
    if facts.copies:
        yield f"Outliers identical to a normal row: {rows(facts.copies)}."
    if facts.contested:
        yield f"Contested normal rows, as isolated as the outliers: {rows(facts.contested)}."
