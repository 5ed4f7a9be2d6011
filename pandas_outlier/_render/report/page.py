"""A report as HTML, within a size that mail takes. Users' text passes through `escape`."""

from collections.abc import Sequence
from functools import partial
from html import escape

from pandas_outlier._render import html
from pandas_outlier._render.report.facts import Bars, Listing, PatternFacts, ReportFacts
from pandas_outlier._render.report.text import headline, left_out, rules_text, strongest
from pandas_outlier._render.theme import LIGHT
from pandas_outlier._render.values import show_cell, show_count, show_label
from pandas_outlier._warnings import listing

MOST_PICTURES = 24
_MOST_PATTERNS, _LISTED_PATTERNS, _STRONGEST, _MOST_COLUMNS = 60, 10, 3, 8
_OPEN_ROWS, _MOST_ROWS = 5, 100  # Of each pattern: those in plain sight, and with the folded ones.
# In bytes. With the headings, which are cut to length, a page stays under 2 MB.
_ROOM_FOR_PICTURES, _ROOM_FOR_ROWS = 1_050_000, 450_000
_CELL_LENGTH, _HEADING_LENGTH, _SENTENCE_LENGTH = 40, 200, 700


def report_view(facts: ReportFacts) -> str:
    patterns = facts.gravest_first[:_MOST_PATTERNS]
    parts = [f"<p>{escape(headline(facts))}</p>"] if facts.title else []
    if facts.overall:
        shown = (_cut(text, _SENTENCE_LENGTH) for text in facts.overall[:_MOST_PATTERNS])
        parts += ["<h2>The table as a whole</h2>", html.bullets(shown)]
        parts += ["<h2>Single rows</h2>"] * (len(patterns) > 1)
    if len(patterns) > 1:
        parts.append(html.table(["Pattern", "Rows"], _overview(facts)))
        parts.append(html.paragraph("note", "Each row counts once, under its strongest reason."))
        if found := strongest(facts, _STRONGEST):
            parts += [
                "<h2>The strongest evidence</h2>",
                html.bullets(_cut(s, _SENTENCE_LENGTH) for s in found),
            ]
    if facts.rules is not None:
        expected, rules = rules_text(facts.rules)
        parts.append("<h2>What the flagged rows share</h2>")
        parts += [
            html.bullets(_cut(r, _SENTENCE_LENGTH) for r in rules),
            html.paragraph("note", expected),
        ]
    pictures, shown_rows = _pictures(patterns), 0
    for slot, pattern in enumerate(patterns):
        tables, count = _rows(pattern, facts, _ROOM_FOR_ROWS // len(patterns))
        size, shown_rows = show_count(len(pattern.lines), "row"), shown_rows + count
        heading = f"<h2>{escape(_cut(pattern.text, _HEADING_LENGTH))} <small>({size})</small></h2>"
        parts += [heading, *[html.paragraph("note", pattern.remedy)] * bool(pattern.remedy)]
        if isinstance(picture := pattern.picture, Listing):
            header, *lines = (
                [_cut(c, _CELL_LENGTH) for c in line] for line in (picture.header, *picture.lines)
            )
            parts.append(f'<div class="pdo-listing">{html.table(header, lines)}</div>')
        parts += [pictures.get(slot, ""), tables]
    notes = _notes(facts, patterns, len(pictures), shown_rows)
    parts += ["<h2>About this report</h2>", html.bullets(notes)]
    return html.view(_cut(facts.title or headline(facts), _HEADING_LENGTH), parts)


def _overview(facts: ReportFacts) -> list[list[str]]:
    clear = [pattern for pattern in facts.gravest_first if pattern.is_clear]
    counts = [(_cut(p.text, _HEADING_LENGTH), len(p.lines)) for p in clear[:_LISTED_PATTERNS]]
    if rest := clear[_LISTED_PATTERNS:]:
        counts.append((show_count(len(rest), "more pattern"), sum(len(p.lines) for p in rest)))
    counts += [(p.text, len(p.lines)) for p in facts.patterns if not p.is_clear]
    return [[text, f"{rows:,}"] for text, rows in counts]


def _pictures(patterns: Sequence[PatternFacts]) -> dict[int, str]:
    """By position. One theme only, which leaves room for twice as many."""
    if not html.can_draw():
        return {}
    from pandas_outlier._render.report.plots import pattern_figure

    pictures, room = {}, _ROOM_FOR_PICTURES
    for slot, pattern in enumerate(patterns):
        if isinstance(pattern.picture, list | Bars):
            draw = partial(pattern_figure, pattern.picture, _cut(pattern.text, _HEADING_LENGTH))
            image = html.image(draw, LIGHT)
            if (room := room - len(image)) < 0:
                break
            pictures[slot] = image
    return pictures


def _rows(pattern: PatternFacts, facts: ReportFacts, room: int) -> tuple[str, int]:
    """And how many fitted."""
    columns, lines = pattern.columns[:_MOST_COLUMNS], []
    names = [" / ".join(map(str, filter(None, facts.rows.index.names))) or "Row"]
    names += [show_label(facts.rows.columns[j]) for j in columns]
    header = "".join(f"<th>{escape(_cut(name, _CELL_LENGTH))}</th>" for name in names)
    room -= 2 * len(header.encode(errors="replace"))
    for line in pattern.lines[:_MOST_ROWS]:
        text = _row(facts, line, columns)
        if (room := room - len(text.encode(errors="replace"))) < 0:
            break
        lines.append(text)
    tables = html.scrolling_table(f"<tr>{header}</tr>", "".join(lines[:_OPEN_ROWS])) * bool(lines)
    if folded := lines[_OPEN_ROWS:]:
        more = html.scrolling_table(f"<tr>{header}</tr>", "".join(folded))
        tables += (
            f"<details><summary>{show_count(len(folded), 'more row')}</summary>{more}</details>"
        )
    if hidden := len(pattern.lines) - len(lines):
        tables += html.paragraph("note", f"Not shown: {show_count(hidden, 'more row')}.")
    return f'<div class="pdo-rows">{tables}</div>', len(lines)


def _row(facts: ReportFacts, line: int, columns: Sequence[int]) -> str:
    cells = [escape(_cut(show_label(facts.rows.index[line]), _CELL_LENGTH))]
    for j in columns:
        text = escape(_cut(show_cell(facts.rows.iat[line, j]), _CELL_LENGTH))
        text = f"<mark>{text}</mark>" if j in facts.suspects[line] else text
        if j in facts.suggestions[line]:
            right = escape(_cut(show_cell(facts.suggestions[line][j]), _CELL_LENGTH))
            text += f"<span> → {right}</span>"
        cells.append(text)
    why = "<br>".join(escape(_cut(text, _SENTENCE_LENGTH)) for text in facts.sentences[line])
    return (
        f'<tr class="pdo-cells">{"".join(f"<td>{cell}</td>" for cell in cells)}</tr>'
        f'<tr><td></td><td class="pdo-why" colspan="{len(columns)}"><div>{why}</div></td></tr>'
    )


def _notes(
    facts: ReportFacts, shown: Sequence[PatternFacts], pictures: int, rows: int
) -> list[str]:
    notes = ["A marked cell is unusual, which does not prove it wrong. The reason says why."]
    if not shown:
        notes = ["Each value was compared with its column, and with the rest of its row."]
    if facts.unexamined:
        names = (_cut(show_label(label), _CELL_LENGTH) for label in facts.unexamined)
        notes.append(f"Columns that were not examined: {listing(names)}.")
    notes += ["An arrow points to a suggested value."] * any(facts.suggestions) + left_out(facts)
    drawable = sum(p.is_clear and not isinstance(p.picture, Listing) for p in shown)
    counts = {
        "patterns": (len(shown), len(facts.patterns)),
        "pictures": (pictures, drawable if html.can_draw() else 0),
        "rows": (rows, len(facts.rows)),
        "columns for each row": (
            min([_MOST_COLUMNS, *(len(p.columns) for p in shown)]),
            facts.rows.shape[1] * bool(shown),
        ),
    }
    if cut := [
        f"{some:,} of {every:,} {what}" for what, (some, every) in counts.items() if some < every
    ]:
        notes.append(
            f"To stay small, this page shows {listing(cut)}. The report's Excel file has every "
            "pattern, row and column."
        )
    if drawable and not html.can_draw():
        notes.append("There are no pictures, because matplotlib 3.10 or later was not installed.")
    return notes


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
