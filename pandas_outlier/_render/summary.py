"""A description in words: the finding, how far to trust it, and what to try."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from pandas_outlier._render.report import Report, SubspaceFacts
from pandas_outlier._render.sentences import sentence
from pandas_outlier._render.values import show_column, show_count, show_label, show_list
from pandas_outlier._warnings import listing


class Section(NamedTuple):
    title: str
    lines: list[str]


class Summary(NamedTuple):
    headline: str
    sections: list[Section]


def summarize(report: Report) -> Summary:
    if not report.subspaces:
        sections = [Section("Why", list(_obstacles(report)))]
    else:
        sections = [_examples(facts, len(report.subspaces)) for facts in report.subspaces]
        sections.append(Section("How firm this is", list(_firmness(report))))
        sections.append(Section("To review", list(_to_review(report))))
    sections.append(Section("What to try", list(_advice(report))))
    return Summary(_headline(report), [section for section in sections if section.lines])


def as_text(summary: Summary) -> str:
    blocks = ["\n- ".join([f"{title}:", *lines]) for title, lines in summary.sections]
    return "\n\n".join([summary.headline, *blocks])


def _names(labels: Sequence[Hashable]) -> str:
    return show_list([show_column(label) for label in labels])


def _rows(labels: Sequence[Hashable]) -> str:
    return listing(map(show_label, labels), most=5)


def _headline(report: Report) -> str:
    if not report.subspaces:
        outliers = show_count(report.outliers, "outlier")
        if report.status == "unknown":
            return f"No description of the {outliers} was found in time (status: unknown)."
        return f"No description of the {outliers} exists with these settings (status: infeasible)."
    whom = f"{report.explained:,} of the {report.outliers:,} outliers"
    if report.explained == report.outliers:
        whom = "the outlier" if report.outliers == 1 else f"all {report.outliers:,} outliers"
    elif _is_little(report):
        whom = f"only {whom}"
    but = f"all but {len(report.contested):,} of " if report.contested else ""
    apart = f"{whom} apart from {but}the {show_count(report.normal, 'normal row')}"
    if len(report.subspaces) == 1:
        features = report.subspaces[0].features
        text = f"{_names(features)} {'sets' if len(features) == 1 else 'set'} {apart}."
    else:
        causes = "; ".join(f"{_names(s.features)} ({s.explained:,})" for s in report.subspaces)
        text = f"{len(report.subspaces)} groups of columns set {apart}: {causes}."
    if _is_little(report):
        text += " That is little: most of the outliers remain unexplained."
    if report.explained <= report.by_searching:
        text += " Chance alone may do as well: test it with .significance()."
    return text


def _is_little(report: Report) -> bool:
    return report.explained < report.outliers / 2


def _examples(facts: SubspaceFacts, subspaces: int) -> Section:
    title = "For example" if subspaces == 1 else f"For example, by {_names(facts.features)}"
    rows: dict[str, list[Hashable]] = {}
    for row, comparison in facts.examples:
        rows.setdefault(sentence(comparison), []).append(row)
    lines = [
        f"Row{'s' * (len(same) > 1)} {show_list(list(map(show_label, same)))}: {text}"
        for text, same in rows.items()
    ]
    return Section(title, lines)


def _firmness(report: Report) -> Iterator[str]:
    assert report.k_normal is not None
    assert report.k_outlier is not None
    gap, settings = report.k_normal - report.k_outlier, report.settings
    radii = show_list([f"{facts.radius:.3g}" for facts in report.subspaces])
    unit = {"standard": " standard deviations", "robust": " robust standard deviations"}.get(
        settings["scale"] if settings["metric"] != "hamming" else "", ""
    )
    whose = "normal " if settings["neighbors"] == "normal" else ""
    few = f"at most {show_count(report.k_outlier - 2, whose + 'neighbor')}"
    few = f"no {whose}neighbor" if report.k_outlier == 2 else few
    but = f" but {len(report.contested):,}" if report.contested else ""
    same = f" with the same {_names(settings['context'])}" if settings["context"] else ""
    yield (
        f"Within {'a radius' if len(report.subspaces) == 1 else 'radii'} of {radii}{unit}, each "
        f"explained outlier has {few}{same}; every normal row{but} has at least "
        f"{report.k_normal - 1:,} (k_outlier={report.k_outlier}, k_normal={report.k_normal}, "
        f"gap {gap})."
    )
    if gap == 0:
        yield "A gap of 0 is a cutoff, not a separation: rows on either side of it may be alike."
    if report.strict_status is not None:
        how = (
            "has no solution" if report.strict_status == "infeasible" else "was not solved in time"
        )
        yield (
            f'The strict problem (objective "gap") {how}, so this description explains as many '
            'outliers as it can ("coverage").'
        )
    if report.objective == "coverage":
        yield (
            f"By chance, these columns would explain about {report.by_chance:.1f} of "
            f"{show_count(report.outliers, 'random row')}, and the luckiest choice of columns "
            f"up to about {max(report.by_searching, round(report.by_chance)):,}."
        )
        for facts in report.subspaces:
            pairs = zip(facts.features, facts.gains, strict=True)
            adds = show_list([f"{show_column(label)} adds {gain:,}" for label, gain in pairs])
            yield f"To the outliers explained, {adds}."
    if report.comes_easily:
        yield (
            "With so few rows for so many columns, a description comes easily by chance. "
            "Test this one with .significance()."
        )
    if report.status == "optimal":
        yield f"Status optimal: no other choice of columns {_BETTER[report.objective]} (proved)."
    else:
        limit = _BOUND[report.objective].format(report.bound)
        yield f"Status feasible: the search was cut short. It proved only that {limit}."


_BETTER = {"gap": "has a larger gap", "size": "is smaller", "coverage": "explains more"}
_BOUND = {
    "gap": "the gap is at most {}",
    "size": "it takes at least {} of the columns",
    "coverage": "at most {} can be explained",
}


def _to_review(report: Report) -> Iterator[str]:
    if report.unexplained:
        yield f"Unexplained outliers: {_rows(report.unexplained)}."
    if report.copies:
        yield f"Outliers identical to a normal row: {_rows(report.copies)}."
    if report.contested:
        yield f"Contested normal rows, which look like outliers here: {_rows(report.contested)}."


def _obstacles(report: Report) -> Iterator[str]:
    settings = report.settings
    if report.status == "unknown":
        yield "The search was cut short, so a description may still exist."
        return
    k_outlier = settings["k_outlier"] or max(2, settings["k_min"])
    k_normal = settings["k_normal"] or k_outlier + settings["min_gap"]
    rows = report.normal + (report.outliers if settings["neighbors"] == "all" else 0)
    if k_outlier < 2 or max(k_normal, k_outlier) > min(
        settings["k_max"], settings["k_normal"] or rows
    ):
        yield (
            "Every row counts itself, so k_outlier is at least 2, and k_normal at least min_gap "
            f"more. k_normal cannot pass k_max={settings['k_max']}, or the {rows:,} rows to count."
        )
        return
    if k_normal > rows:
        yield f"k_normal={k_normal} is more than the {rows:,} rows that there are to count."
        return
    budget = settings["max_contested"]
    who = "every outlier has" if report.objective == "coverage" else "some outlier has"
    whom = f"the {budget + 1:,} sparsest normal rows" if budget else "the sparsest normal row"
    most = show_count(settings["max_features"], "column")
    at = " at the given radius" if settings["radius"] is not None else ""
    yield (
        f"In every allowed choice of up to {most}, {who} too many neighbors{at} "
        f"to be told from {whom}."
    )
    if report.copies:
        yield f"Some outliers are identical to a normal row: {_rows(report.copies)}."
    if report.small_groups:
        yield "Some context groups are so small that their normal rows are always sparse."


def _advice(report: Report) -> Iterator[str]:
    settings, found = report.settings, bool(report.subspaces)
    if report.status in ("unknown", "feasible"):
        yield "Raise time_limit, or narrow the search with features= or a lower max_features."
    if found and report.explained == report.outliers:
        return
    if not found:
        if report.objective != "coverage":
            yield 'objective="coverage" explains as many outliers as it can, rather than all.'
        yield "A larger max_contested lets more normal rows be sparse."
        if settings["neighbors"] == "all" and report.outliers > 1:
            yield 'neighbors="normal" stops outliers from counting as each other\'s neighbors.'
        limits = ("k_normal", "k_outlier", "min_gap", "require", "never_together")
        given = ["radius"] * (settings["radius"] is not None)
        given += [name for name in limits if settings[name]]
        if given:
            yield f"Loosen {show_list(given, 'or')}."
        if report.status == "infeasible":
            yield "A larger max_features allows more columns together."
    if report.skewed and settings["scale"] != "log":
        skewed = listing(map(show_column, report.skewed), most=5)
        yield f'scale="log": skewed columns ({skewed}) may hide a cause.'
    if report.outliers > 1:
        yield (
            f"n_subspaces={settings['n_subspaces'] + 1} allows for another cause, and "
            "df.outliers.explain(...) looks for each outlier's own."
        )
