"""Lay out a summary as a headline and titled lists of sentences."""

from typing import NamedTuple


class Section(NamedTuple):
    """Hold one titled list of a summary."""

    title: str
    lines: list[str]


class Summary(NamedTuple):
    """Hold the text of a summary, for printing or for a page."""

    headline: str
    sections: list[Section]


def as_text(summary: Summary) -> str:
    blocks = ["\n- ".join([f"{title}:", *lines]) for title, lines in summary.sections]
    return "\n\n".join([summary.headline, *blocks])
