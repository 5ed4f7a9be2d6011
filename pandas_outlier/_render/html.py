"""Notebook views and self-contained pages. Every piece of text passes through `escape`."""

import base64
import importlib
import io
import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from html import escape
from os import PathLike
from typing import TYPE_CHECKING, Any

from pandas_outlier._files import replace_file
from pandas_outlier._render.sections import Summary
from pandas_outlier._render.theme import DARK, LIGHT, Theme
from pandas_outlier._render.values import show_label
from pandas_outlier._warnings import listing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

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
  border-bottom: 1px solid #8886; overflow-wrap: break-word; max-width: 40em;
  white-space: pre-wrap; }}
.pdo h2 {{ font-size: 1.15em; margin: 2em 0 .2em; break-after: avoid; }}
.pdo h2 small {{ font-size: inherit; font-weight: 400; opacity: .75; }}
.pdo .pdo-listing {{ margin: .6em 0 1em; }}
.pdo .pdo-rows table {{ width: 100%; }}
.pdo .pdo-rows :is(th, td) {{ white-space: nowrap; max-width: none; }}
.pdo .pdo-rows thead th {{ white-space: normal; vertical-align: bottom; }}
.pdo .pdo-why div {{ max-width: min(48em, 72vw); }}
.pdo .pdo-cells td {{ border-bottom: none; }}
.pdo .pdo-rows .pdo-why {{ white-space: normal; opacity: .8; padding-top: 0; }}
.pdo mark {{ background: #ffd9d0; color: #7a1500; font-weight: 600; padding: 0 .3em;
  print-color-adjust: exact; }}
.pdo :is(.pdo-error, .pdo-doubt, .pdo-tidy) {{ padding: 0 .5em; border-radius: .7em;
  white-space: nowrap; color: #222; background: #e4e4e4; print-color-adjust: exact; }}
.pdo .pdo-error {{ background: #ffd9d0; color: #7a1500; }}
.pdo .pdo-doubt {{ background: #ffefb8; color: #5c4400; }}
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


def page(title: str, body: str, path: str | PathLike[str] | None) -> str:
    text = (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta name="color-scheme" content="light dark">'
        f"<title>{escape(title)}</title><style>{_PAGE_STYLE}</style></head>"
        f"<body>{body}</body></html>\n"
    )
    if path is not None:
        replace_file(path, text.encode(errors="backslashreplace"))
    return text


def description(
    summary: Summary, pictures: Sequence[str], settings: dict[str, Any], pictures_at: int = 0
) -> str:
    """The pictures follow so many sections."""
    sections = [paragraph("title", title) + bullets(lines) for title, lines in summary.sections]
    shown = [
        (name, listing(map(show_label, value)) if isinstance(value, list | tuple) else str(value))
        for name, value in settings.items()
        if value is not None
    ]
    options = table(["Option", "Value"], [line for line in shown if line[1]])
    details = f"<details><summary>Settings</summary>{options}</details>"
    return view(
        summary.headline, [*sections[:pictures_at], *pictures, *sections[pictures_at:], details]
    )


def can_draw() -> bool:
    """Without a matplotlib that is new enough, pages have no pictures."""
    try:
        importlib.import_module("pandas_outlier._render.canvas").require_matplotlib()
    except ImportError:
        return False
    return True


def themed_pictures(draw: Callable[[Theme], "Figure"]) -> list[str]:
    """The figure in both themes, of which the style shows one."""
    return [image(draw, theme, f"pdo-{theme.name}") for theme in (LIGHT, DARK)]


def image(draw: Callable[[Theme], "Figure"], theme: Theme, css_class: str = "") -> str:
    from PIL import Image  # It comes with matplotlib.

    png = io.BytesIO()
    with _DRAWING, warnings.catch_warnings():
        # Such as a glyph that the font lacks. The page's text has the label all the same.
        warnings.simplefilter("ignore")
        figure = draw(theme)
        figure.savefig(
            png, format="png", dpi=130, facecolor=theme.paper, metadata={"Software": None}
        )
    # With a palette, the file is a third of the size and looks the same.
    small = io.BytesIO()
    Image.open(png).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(small, "png")
    source = "data:image/png;base64," + base64.b64encode(small.getvalue()).decode()
    width, alt = round(figure.get_figwidth() * 90), escape(str(figure.get_label()))
    return f'<img class="{css_class}" width="{width}" alt="{alt}" src="{source}">'


def view(headline: str, parts: Iterable[str]) -> str:
    # These classes keep MathJax from reading two dollar signs as a formula.
    opening = '<div class="pdo tex2jax_ignore mathjax_ignore">'
    return (
        f"<style>{_STYLE}</style>{opening}{paragraph('headline', headline)}{''.join(parts)}</div>"
    )


def paragraph(kind: str, text: str) -> str:
    return f'<p class="pdo-{kind}">{escape(text)}</p>'


def bullets(lines: Iterable[str]) -> str:
    return "<ul>" + "".join(f"<li>{escape(line)}</li>" for line in lines) + "</ul>"


def table(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row("td", line) for line in lines)
    return scrolling_table(row("th", header), body)


def scrolling_table(header: str, body: str) -> str:
    """Of rows that are HTML already."""
    whole = f"<table><thead>{header}</thead><tbody>{body}</tbody></table>"
    return f'<div class="pdo-scroll">{whole}</div>'
