"""Put a description into words.

The first five lines are for any reader: which columns, how many outliers, where they lie, and what
to expect of new rows. Examples follow, and then the radii, the counts and what is proved.
"""

from collections.abc import Hashable, Iterator

from pandas_outlier._display.description import Section, Summary
from pandas_outlier._display.values import show_count, show_label, show_list, show_share
from pandas_outlier._engine.views.comparisons import sentence
from pandas_outlier._subspace.description import Description
from pandas_outlier._subspace.objectives import Criterion
from pandas_outlier._subspace.solution import Solution
from pandas_outlier._subspace.views.advice import advice, names, obstacles, rows
from pandas_outlier._subspace.views.data import DescriptionData, SubspaceData
from pandas_outlier._subspace.views.places import place_text

_UNITS = {"standard": " standard deviations", "robust": " robust standard deviations"}
# For each goal, this says what a further column must gain to be worth its price.
_GAIN = {
    Criterion.GAP: " A further column had to widen the gap by {} or more.",
    Criterion.EXPLAINED: " A further column had to explain at least {} more outliers.",
}
# For each goal, this says what a bound on it means.
_BOUND = {
    Criterion.GAP: "the gap is at most {}",
    Criterion.FEATURES: "it takes at least {} of the columns",
    Criterion.EXPLAINED: "at most {} can be explained",
}


def summarize(data: DescriptionData) -> Summary:
    """Return the headline and every section that has something to say."""
    if data.subspaces:
        headline = _headline(data)
        sections = [
            Section("In short", [_where(data), _on_new_rows(data)]),
            *(_examples(subspace, len(data.subspaces)) for subspace in data.subspaces),
            Section("To review", list(_to_review(data))),
            Section("In detail", list(_details(data))),
        ]
    else:
        headline, sections = _no_description(data), [Section("Why", list(obstacles(data)))]
    sections.append(Section("What to try", list(advice(data))))
    return Summary(headline, [section for section in sections if section.lines])


def _no_description(data: DescriptionData) -> str:
    outliers = show_count(data.outliers, "outlier")
    if data.description.status == "unknown":
        return f"No description of the {outliers} was found in time (status: unknown)."
    return f"No description of the {outliers} exists with these settings (status: infeasible)."


def _headline(data: DescriptionData) -> str:
    """Say which columns set how many outliers apart, and warn if that is little or may be luck."""
    whom = f"{data.explained:,} of the {data.outliers:,} outliers"
    if data.explained == data.outliers:
        whom = "the outlier" if data.outliers == 1 else f"all {data.outliers:,} outliers"
    elif data.explained < data.outliers / 2:
        whom = f"only {whom}"
    but = f"all but {len(data.contested):,} of " if data.contested else ""
    text = _finding(data, whom, f"{but}the {show_count(data.normal, 'normal row')}")
    if data.explained <= data.by_searching or data.comes_easily:
        text += " Chance alone may do as well: test it with .significance()."
    return text


def _finding(data: DescriptionData, whom: str, others: str) -> str:
    """Return the main sentence. It claims that rows are set apart only if there is a gap."""
    first, *more = data.subspaces
    causes = names(first.features)
    if more:
        causes = "; ".join(f"{names(s.features)} ({s.explained:,})" for s in data.subspaces)
    assert data.description.solution is not None
    if data.description.solution.quality.gap == 0:
        verb = "is" if data.explained == 1 else "are"
        return f"Judged by {causes}, {whom} {verb} more isolated than {others}, with no clear gap."
    if more:
        return f"{len(data.subspaces)} groups of columns set {whom} apart from {others}: {causes}."
    return f"{causes} {'sets' if len(first.features) == 1 else 'set'} {whom} apart from {others}."


def _where(data: DescriptionData) -> str:
    """Say where the outliers lie in the table's own units, with counts that can be checked."""
    places = [place for subspace in data.subspaces for place in subspace.places]
    texts = [
        f"{place_text(place.rule)}, which holds {show_count(place.outliers, 'outlier')} and "
        f"{show_count(place.normal, 'normal row')}"
        for place in places
    ]
    if sum(place.outliers for place in places) < data.explained / 2:
        texts.insert(0, "mostly scattered, as .plot() shows")
    return f"Where they are: {'; also '.join(texts)}."


def _on_new_rows(data: DescriptionData) -> str:
    """Say how well `match` did on rows that were left out.

    These figures are given as an upper estimate, because the same rows chose the columns and the
    cutoff.
    """
    assert data.validation is not None
    _, found, false = data.validation
    if data.outliers == 1:
        return "On new rows: one outlier is too few to tell how well .match() will do."
    how = "less, and perhaps much less" if data.has_few_outliers else "somewhat less"
    return (
        f"On new rows: when each row is left out in turn, .match() finds {found:,} of the "
        f"{data.outliers:,} outliers ({show_share(found / data.outliers)}) and wrongly selects "
        f"{show_count(false, 'normal row')} ({show_share(false / data.normal)}). "
        f"These rows also chose the columns, so expect {how}."
    )


def _examples(subspace: SubspaceData, subspaces: int) -> Section:
    """Return a sentence for each example. Rows with the same sentence share a line."""
    title = "For example" if subspaces == 1 else f"For example, by {names(subspace.features)}"
    alike: dict[str, list[Hashable]] = {}
    for row, comparisons in subspace.examples:
        alike.setdefault(" Also, ".join(map(sentence, comparisons)), []).append(row)
    lines = [
        f"{'Rows' if len(same) > 1 else 'Row'} {show_list(list(map(show_label, same)))}: {text}"
        for text, same in alike.items()
    ]
    return Section(title, lines)


def _to_review(data: DescriptionData) -> Iterator[str]:
    """Yield the rows that do not fit the description."""
    if data.unexplained:
        yield f"Unexplained outliers: {rows(data.unexplained)}."
    if data.copies:
        yield f"Outliers identical to a normal row: {rows(data.copies)}."
    if data.contested:
        yield (
            f"Normal rows with few neighbors (contested), fewest first: {rows(data.contested)}. "
            f"The outliers' test of isolation is met by {data.isolated_normal:,} of them."
        )


def _details(data: DescriptionData) -> Iterator[str]:
    """Yield the figures behind the headline, how they were chosen, and what is proved."""
    description = data.description
    assert description.solution is not None
    yield _counts(data, description.solution)
    if data.repeated:
        yield f"Normal rows that repeat a reading of {names(data.repeated)} are not neighbors."
    if description.solution.quality.gap == 0:
        yield "A gap of 0 is a cutoff, not a separation: rows on either side of it may be alike."
    yield (
        f"On the rows given, it explains {data.explained:,} of "
        f"{show_count(data.outliers, 'outlier')} (recall "
        f"{show_share(data.explained / data.outliers)}) and contests "
        f"{show_count(len(data.contested), 'normal row')} (precision "
        f"{show_share(description.precision)})."
    )
    if description.f1 is not None:
        yield (
            "The number of contested rows was chosen for the best F1 that was found "
            f"({description.f1:.2f}): max_contested={description.budget}."
        )
    if (strict := description.strict_status) is not None:
        how = "exists" if strict == "infeasible" else "was found in time"
        yield f'No description of every outlier {how}, so the objective is "coverage".'
    if not description.objective.explains_all:
        by_chance = data.isolated_normal / data.normal * data.outliers
        yield (
            f"By chance, these columns would explain about {by_chance:.1f} of "
            f"{show_count(data.outliers, 'random row')}, and the luckiest choice of columns "
            f"up to about {max(data.by_searching, round(by_chance)):,}."
        )
    yield _status(description)


def _counts(data: DescriptionData, solution: Solution) -> str:
    """Say how many neighbors the rows have. Unlike k, these numbers leave out the row itself."""
    radii = show_list([_radius(each, data.options.radius is None) for each in data.subspaces])
    whose = "normal " if data.who_counts == "normal" else ""
    few = f"at most {show_count(solution.k_outlier - 2, whose + 'neighbor')}"
    few = f"no {whose}neighbor" if solution.k_outlier == 2 else few
    but = f" but {len(data.contested):,}" if data.contested else ""
    same = f" with the same {names(data.context)}" if data.context else ""
    within, some, each = "a radius", "", ""
    if len(data.subspaces) > 1:
        within, some, each = "radii", " in some group of columns", " in each"
    return (
        f"Within {within} of {radii}{_unit(data)}, each explained outlier has {few}{same}{some}; "
        f"every normal row{but} has at least {solution.k_normal - 1:,}{each} "
        f"(k_outlier={solution.k_outlier}, k_normal={solution.k_normal}, "
        f"gap {solution.quality.gap})."
    )


def _unit(data: DescriptionData) -> str:
    has_numbers = any(each.categories < len(each.features) for each in data.subspaces)
    is_scaled = has_numbers and data.options.metric != "hamming"
    unit = _UNITS.get(data.options.scale or "", "") if is_scaled else ""
    if any(each.categories for each in data.subspaces):
        unit += " (another category is 1 away)"
    return unit


def _radius(subspace: SubspaceData, may_round: bool) -> str:
    """Return the radius with the fewest digits, from three up, that keep it within its margin."""
    radius, room = subspace.radius, may_round * 0.49 * subspace.margin * subspace.radius
    texts = (f"{radius:.{digits}g}" for digits in range(3, 18))
    return next(text for text in texts if abs(float(text) - radius) <= room)


def _status(description: Description) -> str:
    """Say what is proved about the description."""
    goal, price = description.objective.goal, description.objective.price
    if description.status == "optimal":
        gain = _GAIN[goal].format(price + 1) if price else ""
        return f"Status optimal: no other allowed choice of columns does better (proved).{gain}"
    limit = _BOUND[goal].format(description.bound) + (" with so few columns" if price else "")
    return f"Status feasible: the search was cut short. It proved only that {limit}."
