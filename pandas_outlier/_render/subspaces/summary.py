"""A description in words: the finding, how far to trust it, and what to try."""

from collections.abc import Hashable, Iterator, Sequence

from pandas_outlier._render.reasons.comparisons import sentence
from pandas_outlier._render.sections import Section, Summary
from pandas_outlier._render.subspaces.facts import DescriptionFacts, SubspaceFacts
from pandas_outlier._render.values import show_column, show_count, show_label, show_list
from pandas_outlier._subspace.objectives import Criterion
from pandas_outlier._warnings import listing


def summarize(facts: DescriptionFacts) -> Summary:
    if not facts.subspaces:
        sections = [Section("Why", list(_obstacles(facts)))]
    else:
        sections = [_examples(subspace, len(facts.subspaces)) for subspace in facts.subspaces]
        sections.append(Section("How firm this is", list(_firmness(facts))))
        sections.append(Section("To review", list(_to_review(facts))))
    sections.append(Section("What to try", list(_advice(facts))))
    return Summary(_headline(facts), [section for section in sections if section.lines])


def _names(labels: Sequence[Hashable]) -> str:
    return show_list([show_column(label) for label in labels])


def _rows(labels: Sequence[Hashable]) -> str:
    return listing(map(show_label, labels), most=5)


def _headline(facts: DescriptionFacts) -> str:
    if not facts.subspaces:
        outliers = show_count(facts.outliers, "outlier")
        if facts.description.status == "unknown":
            return f"No description of the {outliers} was found in time (status: unknown)."
        return f"No description of the {outliers} exists with these settings (status: infeasible)."
    whom = f"{facts.explained:,} of the {facts.outliers:,} outliers"
    if facts.explained == facts.outliers:
        whom = "the outlier" if facts.outliers == 1 else f"all {facts.outliers:,} outliers"
    elif _is_little(facts):
        whom = f"only {whom}"
    but = f"all but {len(facts.contested):,} of " if facts.contested else ""
    apart = f"{whom} apart from {but}the {show_count(facts.normal, 'normal row')}"
    if len(facts.subspaces) == 1:
        features = facts.subspaces[0].features
        text = f"{_names(features)} {'sets' if len(features) == 1 else 'set'} {apart}."
    else:
        causes = "; ".join(f"{_names(s.features)} ({s.explained:,})" for s in facts.subspaces)
        text = f"{len(facts.subspaces)} groups of columns set {apart}: {causes}."
    if facts.description.solution is not None and facts.description.solution.quality.gap == 0:
        text = _as_a_cutoff(facts, whom, but)
    if _is_little(facts):
        text += " That is little: most of the outliers remain unexplained."
    if facts.explained <= facts.by_searching:
        text += " Chance alone may do as well: test it with .significance()."
    return text


def _as_a_cutoff(facts: DescriptionFacts, whom: str, but: str) -> str:
    """With a gap of 0, nothing is set apart."""
    causes = "; ".join(
        _names(s.features) + f" ({s.explained:,})" * (len(facts.subspaces) > 1)
        for s in facts.subspaces
    )
    verb = "is" if facts.explained == 1 else "are"
    return (
        f"By {causes}, {whom} {verb} more isolated than {but}the "
        f"{show_count(facts.normal, 'normal row')}, though with no gap between them."
    )


def _is_little(facts: DescriptionFacts) -> bool:
    return facts.explained < facts.outliers / 2


def _examples(subspace: SubspaceFacts, subspaces: int) -> Section:
    title = "For example" if subspaces == 1 else f"For example, by {_names(subspace.features)}"
    rows: dict[str, list[Hashable]] = {}
    for row, comparison in subspace.examples:
        rows.setdefault(sentence(comparison), []).append(row)
    lines = [
        f"Row{'s' * (len(same) > 1)} {show_list(list(map(show_label, same)))}: {text}"
        for text, same in rows.items()
    ]
    return Section(title, lines)


def _firmness(facts: DescriptionFacts) -> Iterator[str]:
    description, solution, options = facts.description, facts.description.solution, facts.options
    assert solution is not None
    gap, goal = solution.quality.gap, description.objective.goal
    radii = show_list([_radius(subspace, options.radius is None) for subspace in facts.subspaces])
    unit, price = "", description.objective.price
    has_numbers = any(each.categories < len(each.features) for each in facts.subspaces)
    if has_numbers and options.metric != "hamming" and options.scale in _UNITS:
        unit = _UNITS[options.scale]
    if any(each.categories for each in facts.subspaces):
        unit += " (another category is 1 away)"
    whose = "normal " if facts.who_counts == "normal" else ""
    few = f"at most {show_count(solution.k_outlier - 2, whose + 'neighbor')}"
    few = f"no {whose}neighbor" if solution.k_outlier == 2 else few
    but = f" but {len(facts.contested):,}" if facts.contested else ""
    same = f" with the same {_names(facts.context)}" if facts.context else ""
    yield (
        f"Within {'a radius' if len(facts.subspaces) == 1 else 'radii'} of {radii}{unit}, each "
        f"explained outlier has {few}{same}; every normal row{but} has at least "
        f"{solution.k_normal - 1:,} (k_outlier={solution.k_outlier}, k_normal={solution.k_normal}, "
        f"gap {gap})."
    )
    if gap == 0:
        yield "A gap of 0 is a cutoff, not a separation: rows on either side of it may be alike."
    if description.strict_status is not None:
        how = (
            "has no solution"
            if description.strict_status == "infeasible"
            else "was not solved in time"
        )
        yield (
            f'The strict problem (objective "gap") {how}, so this description explains as many '
            'outliers as it can ("coverage").'
        )
    if not facts.description.objective.explains_all:
        yield (
            f"By chance, these columns would explain about {facts.by_chance:.1f} of "
            f"{show_count(facts.outliers, 'random row')}, and the luckiest choice of columns "
            f"up to about {max(facts.by_searching, round(facts.by_chance)):,}."
        )
        for subspace in facts.subspaces:
            pairs = zip(subspace.features, subspace.gains, strict=True)
            adds = show_list([f"{show_column(label)} adds {gain:,}" for label, gain in pairs])
            yield f"To the outliers explained, {adds}."
    if facts.comes_easily:
        yield (
            "With so few rows for so many columns, a description comes easily by chance. "
            "Test this one with .significance()."
        )
    if facts.description.status == "optimal":
        priced = f", once {_PRICE[goal].format(price)} for each column" if price else ""
        yield f"Status optimal: no other choice of columns {_BETTER[goal]}{priced} (proved)."
    else:
        limit = _BOUND[goal].format(description.bound) + " with so few columns" * bool(price)
        yield f"Status feasible: the search was cut short. It proved only that {limit}."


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
        yield f"Unexplained outliers: {_rows(facts.unexplained)}."
    if facts.copies:
        yield f"Outliers identical to a normal row: {_rows(facts.copies)}."
    if facts.contested:
        yield f"Contested normal rows, as isolated as the outliers: {_rows(facts.contested)}."


def _obstacles(facts: DescriptionFacts) -> Iterator[str]:
    options = facts.options
    if facts.description.status == "unknown":
        yield "The search was cut short, so a description may still exist."
        return
    k_outlier = options.k_outlier or max(2, options.k_min)
    k_normal = options.least_k_normal
    rows = facts.normal + (facts.outliers if facts.who_counts == "all" else 0)
    if k_outlier < 2 or max(k_normal, k_outlier) > min(options.k_max, options.k_normal or rows):
        yield (
            "Every row counts itself, so k_outlier is at least 2, and k_normal at least min_gap "
            f"more. k_normal cannot pass k_max={options.k_max}, or the {rows:,} rows to count."
        )
        return
    if k_normal > rows:
        yield f"k_normal={k_normal} is more than the {rows:,} rows that there are to count."
        return
    budget = facts.budget
    who = "some outlier has" if facts.description.objective.explains_all else "every outlier has"
    whom = f"the {budget + 1:,} sparsest normal rows" if budget else "the sparsest normal row"
    most = show_count(options.max_features, "column")
    at = " at the given radius" if options.radius is not None else ""
    yield (
        f"In every allowed choice of up to {most}, {who} too many neighbors{at} "
        f"to be told from {whom}."
    )
    if facts.copies:
        yield f"Some outliers are identical to a normal row: {_rows(facts.copies)}."
    if facts.small_groups:
        yield "Some context groups are so small that their normal rows are always sparse."


def _advice(facts: DescriptionFacts) -> Iterator[str]:
    options, found = facts.options, bool(facts.subspaces)
    if facts.description.status in ("unknown", "feasible"):
        yield "Raise time_limit, or narrow the search with features= or a lower max_features."
    if found and facts.explained == facts.outliers:
        return
    if _is_little(facts) and facts.outliers > 1:
        yield (
            "df.outliers.describe_rules(...) finds what outliers share even where they lie among "
            "the normal rows, and gives a filter for pandas or SQL."
        )
    if not found:
        if facts.description.objective.explains_all:
            yield 'objective="coverage" explains as many outliers as it can, rather than all.'
        yield "A larger max_contested lets more normal rows be sparse."
        if facts.who_counts == "all" and facts.outliers > 1:
            yield 'neighbors="normal" stops outliers from counting as each other\'s neighbors.'
        limits = {
            "radius": options.radius is not None,
            "k_normal": options.k_normal,
            "k_outlier": options.k_outlier,
            "min_gap": options.min_gap,
            "require": options.require,
            "never_together": options.never_together,
        }
        if given := [name for name, value in limits.items() if value]:
            yield f"Loosen {show_list(given, 'or')}."
        if facts.description.status == "infeasible":
            yield "A larger max_features allows more columns together."
    if facts.skewed and options.scale != "log":
        skewed = listing(map(show_column, facts.skewed), most=5)
        yield f'scale="log": skewed columns ({skewed}) may hide a cause.'
    # One more subspace cannot help where one that was allowed went unused.
    if facts.outliers > 1 and (
        len(facts.subspaces) == options.n_subspaces
        or (not found and facts.description.objective.explains_all)
    ):
        yield f"n_subspaces={options.n_subspaces + 1} allows for another cause."
    if facts.outliers > 1:
        yield "df.outliers.explain(...) looks for each outlier's own cause."
