"""Fill in the templates that a check wrote, to give a sentence that can stand by itself."""

from collections.abc import Mapping
from dataclasses import dataclass

from pandas_outlier._display.values import (
    quote_value,
    show_column,
    show_count,
    show_list,
    show_share,
)
from pandas_outlier._engine.findings.comparison import (
    Cell,
    Condition,
    Count,
    Statement,
    TemplateValue,
)
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.views.comparisons import condition_text, sentence, statement
from pandas_outlier._table.field import Field

# This follows a reason that is not significant.
_WEAK = "This is weak evidence."
# Longer text is cut off, so that one cell cannot swamp a sentence.
_LONGEST_QUOTE = 300


def reason_sentence(finding: Finding, noun: str) -> str:
    """Return a finding's full text. `noun` is what reference rows are called: "normal row", say.

    That is the main sentence with a clause for any error type, followed by the notes.
    """
    error_type = ""
    if finding.error_type is not None and (how := finding.error_type.words[0]):
        error_type = f", as if {filled_in(how, finding)}"
        if finding.n_same_error:
            error_type += f", like {show_count(finding.n_same_error, 'other row')}"
    text = main_sentence(finding, noun, error_type) + filled_in(finding.notes, finding, noun)
    return text if finding.is_clear else f"{text} {_WEAK}"


def main_sentence(finding: Finding, noun: str, error_type: str = "") -> str:
    """Return the finding's own sentence, or else its comparison in words."""
    if finding.words or finding.comparison is None:
        return filled_in(finding.words, finding, noun, error_type=error_type)
    return sentence(finding.comparison, noun, error_type)


def filled_in(template: str, finding: Finding, noun: str = "row", **words: str) -> str:
    """Return a template filled in from the finding's cell and parts, and from `words`."""
    parts = {"name": finding.cell.field, "value": finding.cell, **finding.parts}
    return fill(template, parts, row=noun, rows=f"{noun}s", **words)


def fill(template: str, parts: Mapping[str, TemplateValue], **words: str) -> str:
    """Return the template with its `parts` put into words, and its `words` taken as they are."""
    return template.format_map(_Shown(parts, words))


@dataclass(frozen=True)
class _Shown:
    """Serve as the mapping for `str.format_map`, and word only the parts that are asked for."""

    parts: Mapping[str, TemplateValue]
    words: Mapping[str, str]

    def __getitem__(self, name: str) -> str:
        return self._show(self.parts[name]) if name in self.parts else self.words[name]

    def _show(self, part: TemplateValue) -> str:
        """Return a part in words: a cell by its value, a field by its name, a float as a share."""
        match part:
            case Cell():
                return quote_value(part.field, part.value, part.decimals)
            case Field():
                return show_column(part.label)
            case Condition():
                return condition_text(part)
            case Statement():
                return statement(part.cell)
            case Count():
                return show_count(part.number, part.noun.format_map(self.words))
            case tuple():
                return show_list([self._show(each) for each in part])
            case str():
                return repr(part if len(part) <= _LONGEST_QUOTE else part[:_LONGEST_QUOTE] + "…")
        return show_share(part) if isinstance(part, float) else f"{part:,}"
