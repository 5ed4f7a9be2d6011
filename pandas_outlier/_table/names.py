"""Find the columns that arguments name."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._common.arguments import as_list
from pandas_outlier._common.warnings import quoted
from pandas_outlier._table.column import Column
from pandas_outlier._table.misread import misread_message


def same_nan(label: Any) -> Any:
    """Return `np.nan` for any NaN label, so that a dict finds it by identity."""
    return np.nan if isinstance(label, float) and np.isnan(label) else label


class Names:
    """Look up a frame's column labels, which may be of any hashable type, tuples included."""

    def __init__(self, frame: pd.DataFrame) -> None:
        """Index the labels, and raise if this is no pandas DataFrame or has duplicate labels."""
        if not isinstance(frame, pd.DataFrame):
            kind, fix = type(frame), ""
            if hasattr(frame, "to_pandas") or kind.__name__ == "LazyFrame":
                steps = ".to_pandas()" if hasattr(frame, "to_pandas") else ".collect().to_pandas()"
                fix = f" It is from {kind.__module__.split('.')[0]}: convert it with {steps}."
            raise TypeError(f"Expected a DataFrame; got {kind.__name__}.{fix}")
        if frame.columns.has_duplicates:
            repeated = frame.columns[frame.columns.duplicated()].unique()
            raise ValueError(
                f"Duplicate column labels: {quoted(repeated)}. Rename or drop the repeats."
            )
        self._frame = frame
        self.labels: list[Hashable] = list(map(same_nan, frame.columns.tolist()))
        self._positions = {label: j for j, label in enumerate(self.labels)}

    def __contains__(self, label: object) -> bool:
        try:
            return same_nan(label) in self._positions
        except TypeError:  # Not hashable.
            return False

    def position(self, argument: str, label: Any) -> int:
        """Return the position of a column, or raise a KeyError that suggests the nearest label.

        `argument` names the keyword that gave the label, for the error message.
        """
        if label in self:
            return self._positions[same_nan(label)]
        if not isinstance(label, Hashable):
            raise TypeError(
                f"{argument} takes a column label, not a {type(label).__name__}. "
                "Put the values in the frame with df.assign(...), and pass that column's name."
            )
        # df.assign(flag=...) on MultiIndex columns makes the label ("flag", "").
        for known in self.labels:
            if isinstance(known, tuple) and known[0] == label and set(known[1:]) == {""}:
                return self._positions[known]
        raise KeyError(
            f"{argument}: no column {label!r}. {self._suggest(label)}{self.misread_hint}"
        )

    def positions(self, argument: str, labels: Any) -> list[int]:
        """Return the distinct positions for None, one label or a collection of labels."""
        if labels is None:
            return []
        labels = [labels] if labels in self else as_list(labels)
        return list(dict.fromkeys(self.position(argument, label) for label in labels))

    def at(self, positions: Iterable[int]) -> list[Hashable]:
        return [self.labels[j] for j in positions]

    def with_clashes(self, column: Column) -> Column:
        """Return the column, marked if a filter could not tell its label from another one."""
        (in_query, by_case), text = self._spellings, str(column.label)
        clashes = in_query[_as_query_has_it(text)] > 1, by_case[text.lower()] > 1
        if not any(clashes):
            return column
        return column.with_field(clashes_in_query=clashes[0], clashes_by_case=clashes[1])

    @cached_property
    def _spellings(self) -> tuple[Counter, Counter]:
        """Count the labels as `DataFrame.query` spells them, and in lower case."""
        texts = list(map(str, self.labels))
        return Counter(map(_as_query_has_it, texts)), Counter(map(str.lower, texts))

    @property
    def misread_hint(self) -> str:
        """Return a sentence to add to an error if the file seems misread, or else an empty text."""
        message = misread_message(self._frame)
        return "" if message is None else f" {message}"

    def _suggest(self, label: Hashable) -> str:
        """Return a sentence with the most similar label, or else with all of them."""
        folded = {str(known).strip().casefold(): known for known in self.labels}
        wanted = str(label).strip().casefold()
        close = difflib.get_close_matches(wanted, folded, n=1) or [
            text for text in folded if wanted and text.startswith(wanted)
        ]
        if close:
            return f"Did you mean {folded[close[0]]!r}?"
        return f"The columns are {quoted(self.labels)}."


def _as_query_has_it(text: str) -> tuple[bool, str]:
    """Return a key that is equal for labels that `DataFrame.query` cannot tell apart.

    pandas turns the spaces of a quoted name into underscores, and Python normalizes Unicode.
    """
    return text.isidentifier(), re.sub(r"\s", "_", unicodedata.normalize("NFKC", text))
