"""Say what stood in the way of a description, and what to try next."""

from collections.abc import Hashable, Iterator, Sequence

from pandas_outlier._common.warnings import listing
from pandas_outlier._display.values import show_column, show_count, show_label, show_list
from pandas_outlier._subspace.views.data import Alternative, DescriptionData, NearMiss

_MOST_NAMED = 5


def names(labels: Sequence[Hashable]) -> str:
    return show_list([show_column(label) for label in labels])


def rows(labels: Sequence[Hashable]) -> str:
    return listing(map(show_label, labels), _MOST_NAMED)


def why_empty(miss: NearMiss | None) -> str:
    """Return the warning for an empty list of subspaces, with the call to make instead."""
    opening = "No subspace sets every outlier apart"
    instead = 'describe_subspace(..., max_contested="auto") explains as many as it can.'
    if miss is None:
        return f"{opening}, and none was found for even one of them. {instead}"
    reasons = []
    if miss.unexplained:
        count = show_count(len(miss.unexplained), "outlier")
        reasons.append(f"{count} among the normal rows ({rows(miss.unexplained)})")
    if miss.contested:
        count = show_count(len(miss.contested), "normal row")
        reasons.append(f"{count} with too few neighbors ({rows(miss.contested)})")
    if not miss.unexplained:
        keywords = [f"max_contested={len(miss.contested)}"] if miss.contested else []
        keywords += ['neighbors="normal"'] if miss.who_counts == "all" else []
        instead = f"all_subspaces(..., {', '.join(keywords)}) lists it, and {instead}"
    reason = " and ".join(reasons) or "outliers that count as each other's neighbors"
    return f"{opening}. The nearest, {names(miss.features)}, has {reason}. {instead}"


def obstacles(data: DescriptionData) -> Iterator[str]:
    """Yield the reasons why there is no description."""
    if data.description.status == "unknown":
        yield "The search was cut short, so a description may still exist."
        return
    if impossible := _impossible_k(data):
        yield impossible
        return
    budget = data.description.budget
    who = "some outlier has" if data.description.objective.explains_all else "every outlier has"
    whom = f"the {budget + 1:,} sparsest normal rows" if budget else "the sparsest normal row"
    most = show_count(data.options.max_features, "column")
    at = " at the given radius" if data.options.radius is not None else ""
    yield (
        f"In every allowed choice of up to {most}, {who} too many neighbors{at} "
        f"to be told from {whom}."
    )
    if data.copies:
        yield f"Some outliers are identical to a normal row: {rows(data.copies)}."
    if data.small_groups:
        yield "Some context groups are so small that their normal rows are always sparse."


def _impossible_k(data: DescriptionData) -> str | None:
    """Return why no pair of k can be met whatever the values are, or None if one can."""
    options = data.options
    k_outlier, k_normal = options.k_outlier or max(2, options.k_min), options.least_k_normal
    counted = data.normal + (data.outliers if data.who_counts == "all" else 0)
    if k_outlier < 2 or max(k_normal, k_outlier) > min(options.k_max, options.k_normal or counted):
        return (
            "Every row counts itself, so k_outlier is at least 2, and k_normal at least min_gap "
            f"more. k_normal cannot pass k_max={options.k_max}, or the {counted:,} rows to count."
        )
    if k_normal > counted:
        return f"k_normal={k_normal} is more than the {counted:,} rows that there are to count."
    return None


def advice(data: DescriptionData) -> Iterator[str]:
    """Yield other settings that may help, and then other methods that suit the case."""
    if data.description.status in ("unknown", "feasible"):
        yield "Raise time_limit, or narrow the search with features= or a lower max_features."
    if not data.subspaces:
        yield from _ways_to_a_description(data)
    yield from _tried_settings(data)
    if data.outliers > 1 and (data.unexplained or data.contested):
        yield "df.outliers.describe_rules(...) gives what outliers share as a pandas or SQL filter."
    if data.has_few_outliers:
        yield "df.outliers.find_similar(...) ranks the other rows by likeness in all the columns."
    if data.unexplained:
        yield "df.outliers.explain(...) looks for each unexplained outlier's own cause."


def _ways_to_a_description(data: DescriptionData) -> Iterator[str]:
    """Yield the constraints that could be relaxed where no description was found."""
    options = data.options
    if data.description.objective.explains_all:
        yield 'objective="coverage" explains as many outliers as it can, rather than all.'
    if data.who_counts == "all" and data.outliers > 1:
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
    if data.description.status == "infeasible" and options.max_features < data.columns:
        yield "A larger max_features allows more columns together."


def _tried_settings(data: DescriptionData) -> Iterator[str]:
    """Yield each setting that did clearly better in a trial, with what it gave."""
    budget, tried = data.description.budget, data.tried
    choose = 'max_contested="auto" chooses the budget, and .tradeoff() shows what each one buys.'
    if data.description.objective.explains_all:
        choose = f'With objective="coverage", {choose}'
    binds = f"The budget of {show_count(budget, 'contested row')} is what holds this back"
    if tried.budget and tried.budget.contested > budget:
        yield f"{binds}: {_outcome(tried.budget)}. {choose}"
    elif tried.budget:
        yield f"Fewer contested rows would do: {_outcome(tried.budget)}. {choose}"
    elif tried.is_cut_short and data.unexplained:
        yield f"Another budget may do better. {choose}"
    if tried.logs:
        skewed = listing(map(show_column, data.skewed), _MOST_NAMED)
        yield (
            f'scale="log": skewed columns ({skewed}) hide a cause. With logs, '
            f"{_outcome(tried.logs)}."
        )
    if tried.another:
        together = len(data.contested) + tried.another.contested
        room = f" with max_contested={together}" if together > budget else ""
        yield (
            f"n_subspaces={data.options.n_subspaces + 1}{room} allows for another cause: "
            f"{_outcome(tried.another, 'more outlier')}."
        )


def _outcome(alternative: Alternative, noun: str = "outlier") -> str:
    return (
        f"{names(alternative.features)} would explain {show_count(alternative.explained, noun)} "
        f"with {show_count(alternative.contested, 'contested row')}"
    )
