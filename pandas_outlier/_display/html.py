"""Render notebook views and self-contained pages from Jinja templates.

Each template lies beside the module that fills it, and may use those beside this one. Autoescaping
is always on, so users' text stays text.
"""

import base64
import importlib
import io
import threading
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pandas_outlier._common.files import replace_file
from pandas_outlier._common.warnings import listing
from pandas_outlier._display.description import Summary
from pandas_outlier._display.values import show_label, with_visible_controls

if TYPE_CHECKING:
    from jinja2 import Environment
    from matplotlib.figure import Figure

_HERE = Path(__file__).parent
_DRAWING = threading.Lock()  # Warning filters are shared by all threads.
# Pictures have more pixels than are shown, so that they are sharp on dense screens.
_DRAWN_DPI = 130
# At this size a picture's labels are about as large as the page's text.
_SHOWN_DPI = 90


class Theme(NamedTuple):
    """Hold the background color (`paper`) and the text color (`ink`) of a theme."""

    name: str
    paper: str
    ink: str


LIGHT = Theme("light", "#ffffff", "#1f2328")
DARK = Theme("dark", "#16181d", "#e6e8eb")


class Picture(NamedTuple):
    """Hold the attributes of an `img` element that holds its own PNG."""

    source: str
    alt: str
    width: int
    css_class: str


def render(template: Path, **values: Any) -> str:
    """Return the HTML of a template file that is filled with these values."""
    return _environment(template.parent).get_template(template.name).render(values)


@cache
def _environment(folder: Path) -> "Environment":
    """Return the Jinja environment for the templates in a folder. Jinja is first imported here."""
    import jinja2

    return jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, _HERE]),
        autoescape=True,
        # The output of a macro is a subclass of str, and is finished already.
        finalize=lambda value: with_visible_controls(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def page(title: str, view: str, path: str | PathLike[str] | None) -> str:
    """Return a whole page around a rendered view, and write it to `path` if one is given."""
    text = render(_HERE / "page.html.jinja", title=title, view=view, light=LIGHT, dark=DARK)
    if path is not None:
        replace_file(path, text.encode(errors="backslashreplace"))
    return text


def description(
    summary: Summary, pictures: Sequence[Picture], settings: dict[str, Any], pictures_at: int = 0
) -> str:
    """Return the view of a description. The pictures follow the first `pictures_at` sections."""
    shown = [
        (name, listing(map(show_label, value)) if isinstance(value, list | tuple) else str(value))
        for name, value in settings.items()
        if value is not None
    ]
    return render(
        _HERE / "description.html.jinja",
        headline=summary.headline,
        sections=summary.sections,
        pictures=pictures,
        pictures_at=pictures_at,
        settings=[(name, text) for name, text in shown if text],
    )


def can_draw() -> bool:
    """Return whether a recent matplotlib is installed. Without it, pages have no pictures."""
    try:
        importlib.import_module("pandas_outlier._display.canvas").require_matplotlib()
    except ImportError:
        return False
    return True


def themed_pictures(draw: Callable[[Theme], "Figure"]) -> list[Picture]:
    """Return a figure in both themes, of which the style sheet shows one."""
    return [picture(draw, theme, f"pdo-{theme.name}") for theme in (LIGHT, DARK)]


def picture(draw: Callable[[Theme], "Figure"], theme: Theme, css_class: str = "") -> Picture:
    """Draw a figure, and return it as an embedded PNG whose alternative text is its label."""
    from PIL import Image  # It comes with matplotlib.

    png = io.BytesIO()
    with _DRAWING, warnings.catch_warnings():
        # matplotlib warns of glyphs that its font lacks, but the page's text has the label too.
        warnings.simplefilter("ignore")
        figure = draw(theme)
        figure.savefig(
            png, format="png", dpi=_DRAWN_DPI, facecolor=theme.paper, metadata={"Software": None}
        )
    # With a palette, the file is a third of the size and looks the same.
    small = io.BytesIO()
    Image.open(png).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(small, "png")
    source = "data:image/png;base64," + base64.b64encode(small.getvalue()).decode()
    width = round(figure.get_figwidth() * _SHOWN_DPI)
    return Picture(source, str(figure.get_label()), width, css_class)
