"""Define the light and dark colors of pages, and of the pictures in them."""

from typing import NamedTuple


class Theme(NamedTuple):
    """Hold the background color (`paper`) and the text color (`ink`) of a theme."""

    name: str
    paper: str
    ink: str


LIGHT = Theme("light", "#ffffff", "#1f2328")
DARK = Theme("dark", "#16181d", "#e6e8eb")
