"""A report as HTML, within a size that mail takes. Users' text passes through `escape`."""

import zlib
from collections.abc import Sequence
from functools import partial
from html import escape

import pandas as pd

from pandas_outlier._render import html
from pandas_outlier._render.report.facts import (
    Bars,
    FixFacts,
    Listing,
    ReportFacts,
    RowFacts,
    Section,
)
from pandas_outlier._render.report.text import (
    NO_CLEAR_REASON,
    headline,
    left_out,
    rules_text,
    split_fixes,
)
from pandas_outlier._render.theme import LIGHT
from pandas_outlier._render.values import show_cell, show_count, show_label
from pandas_outlier._warnings import listing

MOST_ISSUES, MOST_PICTURES, _MOST_FIXES, _MOST_COLUMNS = 60, 24, 40, 8
_OPEN_ROWS, MOST_ROWS = 5, 100  # Of each issue: those in plain sight, and with the folded ones.
_OPEN_LINES, _LISTED_COLUMNS = 10, 100  # Of the lists of issues, fixes and columns.
# In bytes. With the lists and headings, which are cut to length, a page stays under 2 MB.
_ROOM_FOR_PICTURES, _ROOM_FOR_ROWS = 950_000, 400_000
_CELL_LENGTH, _HEADING_LENGTH, _SENTENCE_LENGTH = 40, 200, 700
_SEVERITIES = (
    "An error cannot be right as it stands. A doubt is unusual, and may be true. "
    "Tidy means that only the form is off."
)


def report_view(facts: ReportFacts, columns: pd.DataFrame) -> str:
    parts = [f"<p>{escape(headline(facts))}</p>"] if facts.title else []
    parts += [f"<p><mark>{escape(facts.misread)}</mark></p>"] if facts.misread else []
    parts += _issues(facts) + _fixes(facts)
    if facts.rules is not None:
        expected, rules = rules_text(facts.rules)
        parts.append("<h2>What the flagged rows share</h2>")
        parts.append(html.bullets(_cut(rule, _SENTENCE_LENGTH) for rule in rules))
        parts.append(html.paragraph("note", expected))
    pictures, shown = _pictures(facts.sections), set[int]()
    for slot, section in enumerate(facts.sections):
        tables, count = _rows(section, facts, _ROOM_FOR_ROWS // len(facts.sections))
        shown.update(section.positions[:count])
        parts += [_heading(section), _listing(section), pictures.get(slot, ""), tables]
    parts += ["<h2>Columns</h2>", _columns(columns)]
    parts += ["<h2>About this report</h2>", html.bullets(_notes(facts, len(pictures), len(shown)))]
    return html.view(_cut(facts.title or headline(facts), _HEADING_LENGTH), parts)


def _anchor(text: str) -> str:
    """By an issue's text, so that the reports of one notebook do not share it."""
    return f"pdo-{zlib.crc32(text.encode(errors='replace')):x}"


def _issues(facts: ReportFacts) -> list[str]:
    lines, has_rows = [], {section.issue.key for section in facts.sections if section.issue}
    for issue in facts.issues[:MOST_ISSUES]:
        title = escape(_cut(issue.title, _SENTENCE_LENGTH))
        if issue.key in has_rows:
            title = f'<a href="#{_anchor(issue.text)}">{title}</a>'
        severity = f'<span class="pdo-{issue.severity}">{issue.severity}</span>'
        lines.append([severity, title, f"{len(issue.positions):,}" if issue.positions else ""])
    if not lines:
        return []
    table = _folded_table(["Severity", "Issue", "Rows"], lines, "more issue")
    return ["<h2>Issues</h2>", table, html.paragraph("note", _SEVERITIES)]


def _fixes(facts: ReportFacts) -> list[str]:
    sure, others = split_fixes(facts)
    parts, header = list[str](), ["Column", "Fix", "Cells", "Example"]
    if sure:
        table = _folded_table([*header, "Why it is sure"], _fix_lines(sure), "more line")
        parts += ["<h2>What repair() will change</h2>", table]
    if others:
        note = (
            "These cells may be right as they are. To apply a line, pass it to repair(fixes=...)."
        )
        table = _folded_table(header, _fix_lines(others), "more line")
        parts += ["<h2>What is only suggested</h2>", table, html.paragraph("note", note)]
    return parts


def _fix_lines(fixes: Sequence[FixFacts]) -> list[list[str]]:
    lines = []
    for fix in fixes[:_MOST_FIXES]:
        example = " → ".join(_cut(show_cell(v), _CELL_LENGTH) for v in (fix.found, fix.suggested))
        column, example = ("", "") if fix.found is None else (show_label(fix.column), example)
        texts = column, fix.fix, f"{fix.cells:,}", example, fix.witness
        lines.append([escape(_cut(text, _HEADING_LENGTH)) for text in texts if text is not None])
    return lines


def _columns(table: pd.DataFrame) -> str:
    lines = []
    for line in table.head(_LISTED_COLUMNS).to_dict("records"):
        ends = [show_cell(line[end]) for end in ("low", "high") if line[end] is not None]
        counts = (f"{line[name]:,}" for name in ("missing", "distinct", "issues"))
        note = "" if pd.isna(line["note"]) else line["note"]
        note = note if line["examined"] else f"Not examined. {note}"
        texts = show_label(line["column"]), line["read_as"], " to ".join(ends), *counts, note
        lines.append([escape(_cut(text, 2 * _HEADING_LENGTH)) for text in texts])
    header = ["Column", "Read as", "Range", "Missing", "Distinct", "Issues", "Note"]
    hidden = show_count(len(table) - len(lines), "more column")
    note = html.paragraph("note", f"Not shown: {hidden}.") if len(table) > len(lines) else ""
    return _folded_table(header, lines, "more column") + note


def _folded_table(header: Sequence[str], lines: Sequence[Sequence[str]], noun: str) -> str:
    """Of cells that are HTML already."""
    rows = ["<tr>" + "".join(f"<td>{cell}</td>" for cell in line) + "</tr>" for line in lines]
    return _fold("".join(f"<th>{name}</th>" for name in header), rows, _OPEN_LINES, noun)


def _fold(header: str, rows: Sequence[str], shown: int, noun: str) -> str:
    first, rest = (
        html.scrolling_table(f"<tr>{header}</tr>", "".join(own))
        for own in (rows[:shown], rows[shown:])
    )
    if len(rows) <= shown:
        return first if rows else ""
    return (
        f"{first}<details><summary>{show_count(len(rows) - shown, noun)}</summary>{rest}</details>"
    )


def _heading(section: Section) -> str:
    size = f"<small>({show_count(section.count, 'row')})</small>"
    if section.issue is None:
        return f"<h2>{NO_CLEAR_REASON} {size}</h2>"
    title = escape(_cut(section.issue.title, _HEADING_LENGTH))
    return f'<h2 id="{_anchor(section.issue.text)}">{title} {size}</h2>'


def _listing(section: Section) -> str:
    if not isinstance(picture := section.picture, Listing):
        return ""
    header, *lines = (
        [_cut(c, _CELL_LENGTH) for c in line] for line in (picture.header, *picture.lines)
    )
    return f'<div class="pdo-listing">{html.table(header, lines)}</div>'


def _pictures(sections: Sequence[Section]) -> dict[int, str]:
    """By position. One theme only, which leaves room for twice as many."""
    if not html.can_draw():
        return {}
    from pandas_outlier._render.report.plots import issue_figure

    pictures, room = {}, _ROOM_FOR_PICTURES
    for slot, section in enumerate(sections):
        if section.issue and isinstance(section.picture, list | Bars):
            alt_text = _cut(section.issue.title, _HEADING_LENGTH)
            image = html.image(partial(issue_figure, section.picture, alt_text), LIGHT)
            if (room := room - len(image)) < 0:
                break
            pictures[slot] = image
    return pictures


def _shown_columns(section: Section, facts: ReportFacts) -> list[int]:
    allowed = set(facts.columns)
    return [j for j in section.columns if j in allowed][:_MOST_COLUMNS]


def _rows(section: Section, facts: ReportFacts, room: int) -> tuple[str, int]:
    """And how many fitted."""
    columns, lines = _shown_columns(section, facts), []
    names = [" / ".join(map(str, filter(None, facts.values.index.names))) or "Row"]
    names += [show_label(facts.values.columns[j]) for j in columns]
    header = "".join(f"<th>{escape(_cut(name, _CELL_LENGTH))}</th>" for name in names)
    room -= 2 * len(header.encode(errors="replace"))
    for line in range(len(section.positions)):
        text = _row(facts, section, line, columns)
        if (room := room - len(text.encode(errors="replace"))) < 0:
            break
        lines.append(text)
    tables = _fold(header, lines, _OPEN_ROWS, "more row")
    if hidden := section.count - len(lines):
        tables += html.paragraph("note", f"Not shown: {show_count(hidden, 'more row')}.")
    return f'<div class="pdo-rows">{tables}</div>', len(lines)


def _row(facts: ReportFacts, section: Section, line: int, columns: Sequence[int]) -> str:
    row, cells = (
        section.positions[line],
        [escape(_cut(show_label(section.rows.index[line]), _CELL_LENGTH))],
    )
    own = facts.rows.get(row, RowFacts(None, [], set(), {}))
    for j in columns:
        text = escape(_cut(show_cell(section.rows.iat[line, j]), _CELL_LENGTH))
        text = f"<mark>{text}</mark>" if j in own.suspects else text
        if j in own.suggestions:
            right = escape(_cut(show_cell(own.suggestions[j]), _CELL_LENGTH))
            text += f"<span> → {right}</span>"
        cells.append(text)
    sentences = dict.fromkeys(filter(None, [section.sentences.get(row), *own.sentences]))
    why = "<br>".join(escape(_cut(text, _SENTENCE_LENGTH)) for text in sentences)
    return (
        f'<tr class="pdo-cells">{"".join(f"<td>{cell}</td>" for cell in cells)}</tr>'
        f'<tr><td></td><td class="pdo-why" colspan="{len(columns)}"><div>{why}</div></td></tr>'
    )


def _notes(facts: ReportFacts, pictures: int, rows: int) -> list[str]:
    notes = ["A marked cell is unusual, which does not prove it wrong. The reason says why."]
    if not facts.sections:
        notes = ["Each value was compared with its column, and with the rest of its row."]
    if facts.unexamined:
        names = (_cut(show_label(label), _CELL_LENGTH) for label in facts.unexamined)
        notes.append(f"Columns that were not examined: {listing(names)}.")
    if excluded := facts.values.shape[1] - len(facts.columns):
        notes.append(f"Excluded from this report: {show_count(excluded, 'column')}.")
    if any(row.suggestions for row in facts.rows.values()):
        notes.append("An arrow points to a suggested value.")
    drawable = sum(
        bool(s.issue and s.sentences) and not isinstance(s.picture, Listing) for s in facts.sections
    )
    if not html.can_draw() and drawable:
        notes.append("There are no pictures, because matplotlib 3.10 or later was not installed.")
        drawable = 0
    return notes + left_out(facts) + _what_was_cut(facts, (pictures, drawable), rows)


def _what_was_cut(facts: ReportFacts, pictures: tuple[int, int], rows: int) -> list[str]:
    columns = [len(_shown_columns(section, facts)) for section in facts.sections]
    counts = {
        "issues": (MOST_ISSUES, len(facts.issues)),
        "fixes": (sum(len(own[:_MOST_FIXES]) for own in split_fixes(facts)), len(facts.fixes)),
        "pictures": pictures,
        "rows": (rows, len(facts.rows)),
        "columns for each row": (
            min(columns, default=len(facts.columns)),
            len(facts.columns),
        ),
    }
    cut = [
        f"{some:,} of {every:,} {what}" for what, (some, every) in counts.items() if some < every
    ]
    note = f"To stay small, this page shows {listing(cut)}. The report's Excel file has them all."
    return [note] if cut else []


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
