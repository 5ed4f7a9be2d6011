"""Notebook views and self-contained pages. Every piece of text passes through `escape`."""

import base64
import importlib
import io
import math
import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pandas_outlier._render.facts import RowProfile, SelectionPicture
from pandas_outlier._render.summary import Summary
from pandas_outlier._render.theme import DARK, LIGHT, Theme
from pandas_outlier._render.values import show_label
from pandas_outlier._warnings import listing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CLUSTERS, _MOST_FEATURES = 30, 10
_DRAWING = threading.Lock()  # Warning filters are shared by all threads.

# Text takes the host's colors. Only the pictures need to know the theme.
_DARK_HOSTS = '[data-jp-theme-light="false"], .vscode-dark, [theme="dark"], [data-theme="dark"]'
_STYLE = f"""
.pdo {{ font: 14px/1.5 system-ui, sans-serif; max-width: 62em; overflow-wrap: anywhere; }}
.pdo .pdo-headline {{ font-size: 1.25em; font-weight: 600; margin: 0 0 .6em; }}
.pdo .pdo-title {{ font-weight: 600; margin: 1em 0 .2em; }}
.pdo .pdo-note {{ opacity: .75; margin: .3em 0; }}
.pdo ul {{ margin: 0; padding-left: 1.4em; }}
.pdo img {{ max-width: 100%; height: auto; margin: .5em 0; }}
.pdo details {{ margin-top: 1em; }}
.pdo .pdo-scroll {{ overflow-x: auto; }}
.pdo table {{ border-collapse: collapse; table-layout: auto; margin: 0; }}
.pdo th, .pdo td {{ text-align: left; vertical-align: top; padding: .25em .7em;
  border-bottom: 1px solid #8886; overflow-wrap: break-word; max-width: 24em; }}
.pdo .pdo-light {{ display: block; }}
.pdo .pdo-dark {{ display: none; }}
:is({_DARK_HOSTS}) .pdo .pdo-light {{ display: none; }}
:is({_DARK_HOSTS}) .pdo .pdo-dark {{ display: block; }}
"""
_PAGE_STYLE = f"""
body {{ margin: 2em auto; padding: 0 1em; max-width: 56em;
  background: {LIGHT.paper}; color: {LIGHT.ink}; }}
@media (prefers-color-scheme: dark) {{
  body {{ background: {DARK.paper}; color: {DARK.ink}; }}
  body .pdo .pdo-light {{ display: none; }}
  body .pdo .pdo-dark {{ display: block; }}
}}
"""


def page(title: str, view: str, path: str | PathLike[str] | None) -> str:
    text = (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta name="color-scheme" content="light dark">'
        f"<title>{escape(title)}</title><style>{_PAGE_STYLE}</style></head>"
        f"<body>{view}</body></html>\n"
    )
    if path is not None:
        Path(path).write_text(text, encoding="utf-8")
    return text


def description(
    summary: Summary, pictures: Sequence[str], settings: dict[str, Any], pictures_at: int = 0
) -> str:
    """The pictures follow so many sections."""
    sections = [
        _paragraph("title", title)
        + "<ul>"
        + "".join(f"<li>{escape(line)}</li>" for line in lines)
        + "</ul>"
        for title, lines in summary.sections
    ]
    shown = [
        (name, listing(map(show_label, value)) if isinstance(value, list | tuple) else str(value))
        for name, value in settings.items()
        if value is not None
    ]
    table = _table(["Option", "Value"], [line for line in shown if line[1]])
    details = f"<details><summary>Settings</summary>{table}</details>"
    return _view(
        summary.headline, [*sections[:pictures_at], *pictures, *sections[pictures_at:], details]
    )


def selection(
    picture: SelectionPicture, worst: Sequence[RowProfile], pictures: Sequence[str]
) -> str:
    clusters, n_out = picture.scores.shape
    ranks = range(min(n_out, _MOST_FEATURES))
    lines = [
        [
            picture.clusters[c],
            f"{picture.sizes[c]:,}",
            *(f"{show_label(picture.features[c][r])} ({picture.scores[c, r]:.2g})" for r in ranks),
        ]
        for c in range(min(clusters, _MOST_CLUSTERS))
    ]
    note = f"In brackets: the {picture.meaning}."
    if len(lines) < clusters or len(ranks) < n_out:
        note += (
            f" Showing {len(lines)} of {clusters:,} clusters and {len(ranks)} of {n_out:,} "
            "features; .features has them all."
        )
    rows = [
        [
            show_label(row.label),
            row.cluster,
            f"{row.score:.3g}",
            *(f"{row.features[r]} ({_signed(row.distances[r])})" for r in ranks),
        ]
        for row in worst
    ]
    numbered = [f"Feature {rank + 1}" for rank in ranks]
    parts = [
        _table(["Cluster", "Rows", *numbered], lines),
        _paragraph("note", note),
        *pictures,
        _paragraph("title", "The highest outlier scores"),
        _table(["Row", "Cluster", "Score", *numbered], rows),
        _paragraph("note", "In brackets: standard deviations from the cluster's mean."),
    ]
    return _view(f'The columns that matter to each cluster, by "{picture.heuristic}"', parts)


def can_draw() -> bool:
    """Without a matplotlib that is new enough, pages have no pictures."""
    try:
        importlib.import_module("pandas_outlier._render.canvas").require_matplotlib()
    except ImportError:
        return False
    return True


def themed_pictures(draw: Callable[[Theme], "Figure"]) -> list[str]:
    """The figure in both themes, of which the style shows one."""
    pictures = []
    for theme in (LIGHT, DARK):
        png = io.BytesIO()
        with _DRAWING, warnings.catch_warnings():
            # Such as a glyph that the font lacks. The page's text has the label all the same.
            warnings.simplefilter("ignore")
            figure = draw(theme)
            figure.savefig(
                png, format="png", dpi=130, facecolor=theme.paper, metadata={"Software": None}
            )
        source = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
        width, alt = round(figure.get_figwidth() * 90), escape(str(figure.get_label()))
        pictures.append(
            f'<img class="pdo-{theme.name}" width="{width}" alt="{alt}" src="{source}">'
        )
    return pictures


def _signed(distance: float) -> str:
    return "missing" if math.isnan(distance) else f"{distance:+.1f}"


def _view(headline: str, parts: Iterable[str]) -> str:
    # These classes keep MathJax from reading two dollar signs as a formula.
    opening = '<div class="pdo tex2jax_ignore mathjax_ignore">'
    return (
        f"<style>{_STYLE}</style>{opening}{_paragraph('headline', headline)}{''.join(parts)}</div>"
    )


def _paragraph(kind: str, text: str) -> str:
    return f'<p class="pdo-{kind}">{escape(text)}</p>'


def _table(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row("td", line) for line in lines)
    table = f"<table><thead>{row('th', header)}</thead><tbody>{body}</tbody></table>"
    return f'<div class="pdo-scroll">{table}</div>'
