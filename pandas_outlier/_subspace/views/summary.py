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
from pandas_outlier._subspace.views.data import DescriptionData, SubspaceData
from pandas_outlier._subspace.views.places import place_text


def summarize(data: DescriptionData) -> Summary:
    if data.subspaces:
        headline = _headline(data)
        sections = [
            Section("Where they are", list(_places(data))),
            *(_examples(subspace, len(data.subspaces)) for subspace in data.subspaces),
            Section("How firm this is", list(_firmness(data))),
            Section("To review", list(_to_review(data))),
        ]
    else:
        headline, sections = (
            _no_description(data),
            [Section("Why", list(obstacles(data)))],
        )
    sections.append(Section("What to try", list(advice(data))))
    return Summary(headline, [section for section in sections if section.lines])


def _no_description(data: DescriptionData) -> str:
    outliers = show_count(data.outliers, "outlier")
    if data.description.status == "unknown":
        return f"No description of the {outliers} was found in time (status: unknown)."
    return f"No description of the {outliers} exists with these settings (status: infeasible)."


def _headline(data: DescriptionData) -> str:
    whom = f"{data.explained:,} of the {data.outliers:,} outliers"
    if data.explained == data.outliers:
        whom = "the outlier" if data.outliers == 1 else f"all {data.outliers:,} outliers"
    elif data.is_little:
        whom = f"only {whom}"
    but = f"all but {len(data.contested):,} of " if data.contested else ""
    text = _finding(data, whom, f"{but}the {show_count(data.normal, 'normal row')}")
    if data.is_little:
        text += " That is little: most of the outliers remain unexplained."
    if data.explained <= data.by_searching:
        text += " Chance alone may do as well: test it with .significance()."
    return text


def _finding(data: DescriptionData, whom: str, others: str) -> str:
    first, *more = data.subspaces
    causes = names(first.features)
    if more:
        causes = "; ".join(f"{names(s.features)} ({s.explained:,})" for s in data.subspaces)
    assert data.description.solution is not None
    if data.description.solution.quality.gap == 0:  # Then nothing is set apart.
        verb = "is" if data.explained == 1 else "are"
        return (
            f"By {causes}, {whom} {verb} more isolated than {others}, though with no gap between "
            "them."
        )
    if more:
        return f"{len(data.subspaces)} groups of columns set {whom} apart from {others}: {causes}."
    return f"{causes} {'sets' if len(first.features) == 1 else 'set'} {whom} apart from {others}."


def _places(data: DescriptionData) -> Iterator[str]:
    for subspace in data.subspaces:
        for place in subspace.places:
            counts = show_count(place.outliers, "outlier"), show_count(place.normal, "normal row")
            yield f"{place_text(place.rule)}: {' and '.join(counts)}."
        if sum(place.outliers for place in subspace.places) < subspace.explained / 2:
            yield (
                f"Most of those that {names(subspace.features)} can explain are scattered, so "
                "that no few bounds hold them. .plot() shows where."
            )


def _examples(subspace: SubspaceData, subspaces: int) -> Section:
    title = "For example" if subspaces == 1 else f"For example, by {names(subspace.features)}"
    alike: dict[str, list[Hashable]] = {}
    for row, comparison in subspace.examples:
        alike.setdefault(sentence(comparison), []).append(row)
    lines = [
        f"{'Rows' if len(same) > 1 else 'Row'} {show_list(list(map(show_label, same)))}: {text}"
        for text, same in alike.items()
    ]
    return Section(title, lines)


def _firmness(data: DescriptionData) -> Iterator[str]:
    description = data.description
    assert description.solution is not None
    yield (
        f"On the rows given, it explains {data.explained:,} of "
        f"{show_count(data.outliers, 'outlier')} (recall "
        f"{show_share(data.explained / data.outliers)}) and contests "
        f"{show_count(len(data.contested), 'normal row')} (precision "
        f"{show_share(description.precision)})."
    )
    if description.f1 is not None:
        yield (
            f"The budget was chosen for the best F1 that was found ({description.f1:.2f}): "
            f"max_contested={description.budget}."
        )
    yield _counts(data, description.solution)
    if description.solution.quality.gap == 0:
        yield "A gap of 0 is a cutoff, not a separation: rows on either side of it may be alike."
    if not description.objective.explains_all:
        yield from _coverage(data)
    if data.comes_easily:
        yield (
            "With so few rows for so many columns, a description comes easily by chance. "
            "Test this one with .significance()."
        )
    yield _status(description)


def _counts(data: DescriptionData, solution: Solution) -> str:
    radii = show_list([_radius(each, data.options.radius is None) for each in data.subspaces])
    whose = "normal " if data.who_counts == "normal" else ""
    few = f"at most {show_count(solution.k_outlier - 2, whose + 'neighbor')}"
    few = f"no {whose}neighbor" if solution.k_outlier == 2 else few
    but = f" but {len(data.contested):,}" if data.contested else ""
    same = f" with the same {names(data.context)}" if data.context else ""
    return (
        f"Within {'a radius' if len(data.subspaces) == 1 else 'radii'} of {radii}{_unit(data)}, "
        f"each explained outlier has {few}{same}; every normal row{but} has at least "
        f"{solution.k_normal - 1:,} (k_outlier={solution.k_outlier}, k_normal={solution.k_normal}, "
        f"gap {solution.quality.gap})."
    )


def _unit(data: DescriptionData) -> str:
    options, unit = data.options, ""
    has_numbers = any(each.categories < len(each.features) for each in data.subspaces)
    if has_numbers and options.metric != "hamming" and options.scale in _UNITS:
        unit = _UNITS[options.scale]
    if any(each.categories for each in data.subspaces):
        unit += " (another category is 1 away)"
    return unit


def _coverage(data: DescriptionData) -> Iterator[str]:
    if (strict := data.description.strict_status) is not None:
        how = "has no solution" if strict == "infeasible" else "was not solved in time"
        yield (
            f'The strict problem (objective "gap") {how}, so this description explains as many '
            'outliers as it can ("coverage").'
        )
    yield (
        f"By chance, these columns would explain about {data.by_chance:.1f} of "
        f"{show_count(data.outliers, 'random row')}, and the luckiest choice of columns "
        f"up to about {max(data.by_searching, round(data.by_chance)):,}."
    )
    for subspace in data.subspaces:
        if len(data.subspaces) > 1 or len(subspace.features) > 1:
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


def _radius(subspace: SubspaceData, may_round: bool) -> str:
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


def _to_review(data: DescriptionData) -> Iterator[str]:
    if data.unexplained:
        yield f"Unexplained outliers: {rows(data.unexplained)}."
    if data.copies:
        yield f"Outliers identical to a normal row: {rows(data.copies)}."
    if data.contested:
        yield f"Contested normal rows, as isolated as the outliers: {rows(data.contested)}."
