"""The colors of pages and of the pictures in them."""

from typing import NamedTuple


class Theme(NamedTuple):
    name: str
    paper: str
    ink: str


LIGHT = Theme("light", "#ffffff", "#1f2328")
DARK = Theme("dark", "#16181d", "#e6e8eb")
