"""Put a description into words.

The first five lines are for any reader: which columns, how many outliers, where they lie, and what
to expect of new rows. Examples follow, and then the radii, the counts and what is proved.
"""

from collections.abc import Iterator

from pandas_outlier._common.run import Run
from pandas_outlier._display.description import Section, Summary
from pandas_outlier._display.values import show_column, show_count, show_list, show_share
from pandas_outlier._geometry.repeats import repeated_readings
from pandas_outlier._subspace.description import Description
from pandas_outlier._subspace.diagnostics.chance import explained_by_searching, isolated_normal_rows
from pandas_outlier._subspace.model import FittedSubspaces, Validation
from pandas_outlier._subspace.objectives import Criterion
from pandas_outlier._subspace.problem import MANY_OUTLIERS
from pandas_outlier._subspace.solution import ChosenSubspace, Solution
from pandas_outlier._subspace.views.advice import advice, copies, obstacles
from pandas_outlier._subspace.views.data import ViewData
from pandas_outlier._subspace.views.examples import examples
from pandas_outlier._subspace.views.places import where_they_are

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


def summarize(data: ViewData, fitted: FittedSubspaces | None, run: Run) -> Summary:
    """Return the headline and every section that has something to say."""
    problem, description, solution = data.problem, data.description, data.description.solution
    if solution and fitted:
        isolated = isolated_normal_rows(problem, description, run)
        by_luck = explained_by_searching(problem, description)
        headline = _headline(data, solution, isolated)
        if data.explained <= by_luck:
            headline += " Chance alone may do as well: test it with .significance()."
        sections = [
            Section("In short", [where_they_are(data), _on_new_rows(data, fitted.validation)]),
            *(examples(data, subspace) for subspace in solution.subspaces),
            Section("To review", list(_to_review(data, isolated))),
            Section("In detail", list(_details(data, solution, isolated, by_luck))),
        ]
    else:
        how = "was found in time" if description.status == "unknown" else "fits these settings"
        outliers = show_count(data.outliers, "outlier")
        headline = f"No description of the {outliers} {how} (status: {description.status})."
        sections = [Section("Why", list(obstacles(data)))]
    sections.append(Section("What to try", list(advice(data, run))))
    return Summary(headline, [section for section in sections if section.lines])


def _headline(data: ViewData, solution: Solution, isolated: int) -> str:
    """Say which columns set how many outliers apart. Without a gap, claim no separation.

    The exceptions are the `isolated` normal rows, which have as few neighbors as an explained
    outlier may have. Other contested rows have more, so the outliers are set apart from them too.
    """
    whom = f"{data.explained:,} of the {data.outliers:,} outliers"
    if data.explained == data.outliers:
        whom = "the outlier" if data.outliers == 1 else f"all {data.outliers:,} outliers"
    elif data.explained < data.outliers / 2:
        whom = f"only {whom}"
    but = f"all but {isolated:,} of " if isolated else ""
    others = f"{but}the {show_count(data.problem.normal_count, 'normal row')}"
    subspaces, causes = solution.subspaces, data.names(solution.subspaces[0].columns)
    if len(subspaces) > 1:
        causes = "; ".join(f"{data.names(s.columns)} ({s.explains.sum():,})" for s in subspaces)
    if solution.quality.gap == 0:
        verb = "is" if data.explained == 1 else "are"
        return f"Judged by {causes}, {whom} {verb} more isolated than {others}, with no clear gap."
    if len(subspaces) > 1:
        return f"{len(subspaces)} groups of columns set {whom} apart from {others}: {causes}."
    verb = "sets" if solution.quality.features == 1 else "set"
    return f"{causes} {verb} {whom} apart from {others}."


def _on_new_rows(data: ViewData, validation: Validation) -> str:
    """Say how well `match` did on rows that were left out.

    These figures are given as an upper estimate, because the same rows chose the columns and the
    cutoff.
    """
    _, found, false = validation
    if data.outliers == 1:
        return "On new rows: one outlier is too few to tell how well the description will hold."
    how = "worse, perhaps much worse" if data.outliers < MANY_OUTLIERS else "somewhat worse"
    return (
        f"On new rows: selecting the rows that resemble the outliers in these columns finds "
        f"{found:,} of the {data.outliers:,} outliers ({show_share(found / data.outliers)}) and "
        f"wrongly selects {show_count(false, 'normal row')} "
        f"({show_share(false / data.problem.normal_count)}), when each row is treated as new. "
        f"These rows also chose the columns, so expect it to do {how}."
    )


def _to_review(data: ViewData, isolated: int) -> Iterator[str]:
    """Yield the rows that do not fit the description."""
    if data.explained < data.outliers:
        yield f"Unexplained outliers: {data.rows(data.unexplained_rows)}."
    yield from copies(data)
    if data.contested:
        rows = data.rows(data.description.contested)
        text = f"Normal rows with few neighbors (contested), fewest first: {rows}."
        if others := data.contested - isolated:
            text += f" The explained outliers are more isolated than {others:,} of them."
        yield text


def _details(data: ViewData, solution: Solution, isolated: int, by_luck: int) -> Iterator[str]:
    """Yield the figures behind the headline, how they were chosen, and what is proved."""
    problem, description, used = data.problem, data.description, data.description.features
    yield _counts(data, solution)
    repeats = repeated_readings([problem.columns[j] for j in used], problem.labels.normal)
    if repeats and problem.ignores_repeats:
        names = data.names([used[j] for j in repeats])
        yield f"Normal rows that repeat a reading of {names} are not neighbors of each other."
    if solution.quality.gap == 0:
        yield "A gap of 0 is a cutoff, not a separation: rows on either side of it may be alike."
    yield (
        f"On the rows given, it explains {data.explained:,} of "
        f"{show_count(data.outliers, 'outlier')} (recall "
        f"{show_share(data.explained / data.outliers)}) and contests "
        f"{show_count(data.contested, 'normal row')} (precision "
        f"{show_share(description.precision)})."
    )
    if description.f1 is not None:
        yield (
            "The number of contested rows was chosen for the best F1 that was found "
            f"({description.f1:.2f}): max_contested={description.budget}."
        )
    if (strict := description.strict_status) is not None:
        how = "exists" if strict == "infeasible" else "was found in time"
        is_default = description.f1 is None and problem.options.max_contested is None
        allowed = show_count(0 if is_default else description.budget, "contested row")
        yield (
            f"No description of every outlier {how} with {allowed} allowed, so the objective is "
            '"coverage".'
        )
    if not description.objective.explains_all:
        expected = round(isolated / problem.normal_count * data.outliers)
        yield (
            f"If the outliers were random rows, these columns would typically explain {expected:,} "
            f"of them, and the luckiest choice of columns up to {max(by_luck, expected):,}."
        )
    yield _status(description)


def _counts(data: ViewData, solution: Solution) -> str:
    """Say how many neighbors the rows have. Unlike k, these numbers leave out the row itself."""
    problem = data.problem
    radii = [_radius(each, problem.options.radius is None) for each in solution.subspaces]
    whose = "normal " if problem.who_counts == "normal" else ""
    few = f"at most {show_count(solution.k_outlier - 2, whose + 'neighbor')}"
    few = f"no {whose}neighbor" if solution.k_outlier == 2 else few
    but = f" but {data.contested:,}" if data.contested else ""
    context = show_list([show_column(column.label) for column in problem.context])
    same = f" with the same {context}" if context else ""
    within, some, each = "a radius", "", ""
    if len(radii) > 1:
        within, some, each = "radii", " in some group of columns", " in each"
    return (
        f"Within {within} of {show_list(radii)}{_unit(data)}, each explained outlier has "
        f"{few}{same}{some}; every normal row{but} has at least {solution.k_normal - 1:,}{each} "
        f"(counting the row itself, k_outlier={solution.k_outlier} and "
        f"k_normal={solution.k_normal}: a gap of {solution.quality.gap})."
    )


def _unit(data: ViewData) -> str:
    options = data.problem.options
    is_category = [data.problem.columns[j].is_category for j in data.description.features]
    is_scaled = not all(is_category) and options.metric != "hamming"
    unit = _UNITS.get(options.scale or "", "") if is_scaled else ""
    return unit + (" (another category is 1 away)" if any(is_category) else "")


def _radius(subspace: ChosenSubspace, may_round: bool) -> str:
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
    return f"Status feasible: the search ran out of time. It proved only that {limit}."
