"""Fill the template of a report's page, and keep the page small enough to send by mail."""

import zlib
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from html import escape
from pathlib import Path
from typing import NamedTuple

from pandas_outlier._audit.views import text
from pandas_outlier._audit.views.data import (
    ColumnData,
    FixData,
    IssueData,
    ReportData,
    RowData,
    Section,
)
from pandas_outlier._common.warnings import listing
from pandas_outlier._display import html
from pandas_outlier._display.html import LIGHT
from pandas_outlier._display.values import (
    show_cell,
    show_count,
    show_label,
    show_level,
    show_list,
    with_visible_controls,
)
from pandas_outlier._explain.triage import RowType

_TEMPLATE = Path(__file__).with_name("report.html.jinja")

MOST_ISSUES = 60  # Nobody reads a longer list, and the workbook has all of them.
MOST_PICTURES = 24  # Each takes a noticeable time to draw.
MOST_ROWS = 100  # Of one issue. All but the first few are folded away.
_MOST_FIXES = 80  # An issue may have several.
_MOST_COLUMNS = 8  # Of one row. More do not fit the width of the page.
_LISTED_COLUMNS = 100  # In the table that says how each column was read.
# The heat map gets darker at these cell scores: about 1 normal value in 20, 100, 1,000 and 20,000.
_SHADES = 3, 4.6, 6.9, 10

# With these two budgets in bytes, and with all texts cut to length, a page stays under 2 MB.
_ROOM_FOR_PICTURES = 950_000
_ROOM_FOR_ROWS = 400_000
_TAG_BYTES = 40  # About what the tags around one cell or sentence take.
_CELL_LENGTH = 40  # Characters that fit a column of a table.
_HEADING_LENGTH = 200  # About two lines.
_SENTENCE_LENGTH = 700  # Only a sentence that quotes very long text is longer.


class _Cell(NamedTuple):
    text: str
    is_suspect: bool = False
    suggested: str | None = None


class _Row(NamedTuple):
    position: int
    cells: list[_Cell]  # The first is the row's label.
    sentences: list[str]


class _Evidence(NamedTuple):
    """The part of the page that shows one issue: a picture, and some of its rows."""

    title: str
    anchor: str
    size: str
    picture: html.Picture | None
    header: list[str]
    rows: list[_Row]
    not_shown: str | None


def report_view(data: ReportData, columns: Sequence[ColumnData]) -> str:
    """Return the HTML of a report, given the lines of its table `columns` that may be shown."""
    # Converting a column that is held as text changes nothing that a reader of the data could see.
    fixes = [fix for fix in data.fixes if fix.cause != "text"]
    issues, folded = text.fold_text_columns(data.issues)
    data = replace(data, issues=issues + folded, fixes=fixes)
    pictures = _pictures(data.sections)
    sections = [_evidence(section, data, next(pictures, None)) for section in data.sections]
    anchors = {section.anchor for section in sections}
    rules_note, rules = text.rules_text(data.rules) if data.rules else ("", [])
    return html.render(
        _TEMPLATE,
        verdict=data.verdict if _has_verdict(data) else None,
        heading=_heading(data),
        opening=[
            data.title and text.headline(data),
            _has_verdict(data) and text.why_the_verdict(data),
        ],
        is_misread=data.misread is not None,
        issues=[_issue_line(issue, anchors) for issue in data.issues[:MOST_ISSUES]],
        rules=[_cut(rule, _SENTENCE_LENGTH) for rule in rules],
        rules_note=rules_note,
        types=[_type_lines(own) for own in data.triage.types],
        map_columns=[_cut(show_label(label), _CELL_LENGTH) for label in data.triage.columns],
        sections=sections,
        fixes=[_fix_line(fix) for fix in data.fixes[:_MOST_FIXES]],
        columns=[_column_line(line) for line in columns[:_LISTED_COLUMNS]],
        notes=[*_notes(data, columns), *_what_was_cut(data, sections)],
    )


def page_title(data: ReportData) -> str:
    """Return the page's heading as plain text, for the browser's tab."""
    return f"Verdict: {data.verdict}. {_heading(data)}" if _has_verdict(data) else _heading(data)


def _has_verdict(data: ReportData) -> bool:
    """Return whether the page judges the table. One on flagged rows does so only if it fails."""
    return data.look_for is not None or data.verdict == "fail"


def _heading(data: ReportData) -> str:
    return _cut(data.title or text.headline(data), _HEADING_LENGTH)


def _anchor(issue: IssueData) -> str:
    """Return an id for an issue. It depends on its rows, so that reports in one notebook differ."""
    return f"pdo-{zlib.crc32(ascii([issue.key, issue.positions]).encode()):x}"


def _issue_line(issue: IssueData, anchors: set[str]) -> dict[str, str]:
    return {
        "severity": issue.severity,
        "title": _cut(issue.title, _SENTENCE_LENGTH),
        "anchor": _anchor(issue) if _anchor(issue) in anchors else "",
        "rows": f"{issue.rows:,}" if issue.positions else "",
    }


def _type_lines(own: RowType) -> dict[str, object]:
    """Return a type of flagged rows as the page shows it, with its lines of the heat map."""
    lines = [
        (
            _cut(show_label(label), _CELL_LENGTH),
            [(_cut(c.value, _CELL_LENGTH), c.state, bisect(_SHADES, c.score)) for c in cells],
        )
        for label, cells in own.lines
    ]
    example = f"For example, row {show_label(own.example_label)}: {own.example_reason}"
    return {
        "rows": len(own.positions),
        "text": _cut(own.text, _SENTENCE_LENGTH),
        "example": _cut(example, _SENTENCE_LENGTH),
        "lines": lines,
    }


def _fix_line(fix: FixData) -> list[str]:
    example = "" if fix.found is None else f"{_shown(fix.found)} → {_shown(fix.suggested)}"
    column = "" if fix.column is None else show_label(fix.column)
    certainty = "Sure" if fix.sure else f"Likely: {fix.witness}" if fix.witness else "Possible"
    texts = column, fix.fix, f"{fix.cells:,}", example, certainty
    return [_cut(own, _HEADING_LENGTH) for own in texts]


def _column_line(line: ColumnData) -> list[str]:
    ends = "" if line.low is None else f"{show_cell(line.low)} to {show_cell(line.high)}"
    counts = (f"{count:,}" for count in (line.missing, line.distinct, line.issues))
    note = (line.note or "") if line.examined else f"Not examined. {line.note}"
    return [_cut(show_label(line.column), _HEADING_LENGTH), line.read_as, ends, *counts, note]


def _pictures(sections: Sequence[Section]) -> Iterator[html.Picture | None]:
    """Yield each section's picture or None, and stop when the page has no room for more.

    They come in the light theme only, which leaves room for twice as many.
    """
    if not html.can_draw():
        return
    from pandas_outlier._audit.views.plots import issue_figure

    room = _ROOM_FOR_PICTURES
    for section in sections:
        picture = None
        if section.picture:
            picture = html.picture(partial(issue_figure, section.picture, _title(section)), LIGHT)
            if (room := room - len(picture.source)) < 0:
                return
        yield picture


def _title(section: Section) -> str:
    return _cut(section.issue.title, _HEADING_LENGTH) if section.issue else text.NO_CLEAR_REASON


def _evidence(section: Section, data: ReportData, picture: html.Picture | None) -> _Evidence:
    """Return a section as the page shows it, with as many rows as fit its share of the budget."""
    allowed = set(data.columns)
    columns = [j for j in section.columns if j in allowed][:_MOST_COLUMNS]
    names = [" / ".join(map(str, filter(None, data.frame.index.names))) or "Row"]
    names += [show_label(data.frame.columns[j]) for j in columns]
    header = [_cut(name, _CELL_LENGTH) for name in names]
    # The header comes again above the folded rows.
    rows, room = [], _ROOM_FOR_ROWS // len(data.sections) - 2 * _bytes(header)
    for position, sentence in section.sentences.items():
        row = _row(data, position, sentence, columns)
        room -= _bytes(
            [*(cell.text + (cell.suggested or "") for cell in row.cells), *row.sentences]
        )
        if room < 0:
            break
        rows.append(row)
    hidden = section.size - len(rows)
    return _Evidence(
        title=_title(section),
        anchor=_anchor(section.issue) if section.issue else "pdo-weak",
        size=show_count(section.size, "row"),
        picture=picture,
        header=header,
        rows=rows,
        not_shown=show_count(hidden, "more row") if hidden else None,
    )


def _row(data: ReportData, position: int, sentence: str | None, columns: Sequence[int]) -> _Row:
    """Return one row of a section. The section's own `sentence` about it comes first."""
    own = data.rows.get(position, RowData(None, [], set(), {}))
    cells = [_Cell(_cut(show_label(data.frame.index[position]), _CELL_LENGTH))]
    for j in columns:
        suggested = _shown(own.suggestions[j]) if j in own.suggestions else None
        cells.append(_Cell(_shown(data.frame.iat[position, j]), j in own.suspects, suggested))
    sentences = dict.fromkeys(filter(None, [sentence, *own.sentences]))
    return _Row(position, cells, [_cut(each, _SENTENCE_LENGTH) for each in sentences])


def _notes(data: ReportData, columns: Sequence[ColumnData]) -> Iterator[str]:
    """Yield what a reader needs to know about the marks, and about what was not examined."""
    if data.sections:
        yield "A marked cell is unusual, which does not prove it wrong. The reason says why."
    else:
        yield "Each value was compared with its column, and with the rest of its row."
    if any(row.suggestions for row in data.rows.values()):
        yield "An arrow points to a suggested value."
    if names := [_cut(show_label(own.column), _CELL_LENGTH) for own in columns if not own.examined]:
        yield f"Columns that were not examined: {listing(names)}."
    if excluded := data.frame.shape[1] - len(data.columns):
        why = " that the baseline does not use" if data.has_baseline else ""
        yield f"Excluded from this report: {show_count(excluded, 'column')}{why}."
    if any(section.picture for section in data.sections):
        yield (
            "Pictures show a sample of the rows, and are drawn for the first issues only."
            if html.can_draw()
            else "There are no pictures, because matplotlib 3.10 or later was not installed."
        )
    yield from text.left_out(data)


def _what_was_cut(data: ReportData, sections: Sequence[_Evidence]) -> Iterator[str]:
    """Yield a sentence that counts what the page has no room for, if there is anything."""
    width = len(data.columns)
    rows = {row.position for section in sections for row in section.rows}
    counts = {
        "issues": (MOST_ISSUES, len(data.issues)),
        "fixes": (_MOST_FIXES, len(data.fixes)),
        "rows": (len(rows.intersection(data.rows)), len(data.rows)),
        "columns for each row": (min((len(s.header) - 1 for s in sections), default=width), width),
        "columns in their list": (_LISTED_COLUMNS, width),
    }
    cut = [
        f"{some:,} of {every:,} {what}" for what, (some, every) in counts.items() if some < every
    ]
    if cut:
        yield f"To stay small, this page shows {show_list(cut)}. The Excel report has them all."


def _bytes(texts: Sequence[str]) -> int:
    return sum(len(escape(own).encode()) + _TAG_BYTES for own in texts)


def _shown(value: object) -> str:
    """Return a cell's text, in quotes if it has spaces or line breaks that would not be seen."""
    return _cut(show_level(value) if isinstance(value, str) else show_cell(value), _CELL_LENGTH)


def _cut(whole: str, length: int) -> str:
    whole = with_visible_controls(whole)
    return whole if len(whole) <= length else whole[: length - 1] + "…"
