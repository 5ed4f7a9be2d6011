"""A summary: a headline, and sections of lines."""

from typing import NamedTuple


class Section(NamedTuple):
    title: str
    lines: list[str]


class Summary(NamedTuple):
    headline: str
    sections: list[Section]


def as_text(summary: Summary) -> str:
    blocks = ["\n- ".join([f"{title}:", *lines]) for title, lines in summary.sections]
    return "\n\n".join([summary.headline, *blocks])
