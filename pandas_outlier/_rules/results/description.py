"""Define the result of `describe_rules`."""

import copy
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pandas_outlier._display import html
from pandas_outlier._display.description import Summary, as_text
from pandas_outlier._display.values import plain_values
from pandas_outlier._rules.conditions import ByLabel
from pandas_outlier._rules.results.gather import gather_pictures
from pandas_outlier._rules.results.rule_set import RuleSet
from pandas_outlier._rules.views.data import RuleData, RulePicture
from pandas_outlier._rules.views.summary import summarize_rules
from pandas_outlier._table.labels import Labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A page draws only this many rules, since each picture adds to its size.
_MOST_PICTURES = 8


@dataclass(frozen=True, eq=False, repr=False)
class RuleDescription(RuleSet):
    """The rules that `describe_rules` found, and how well they select the outliers.

    It is also a `RuleSet`, so it can be applied to other rows, written as SQL and saved.
    """

    _data: RuleData
    _columns: ByLabel  # These are only the columns that the rules name.
    _labels: Labels
    _matches: np.ndarray
    _index: pd.Index
    _settings: dict[str, Any]
    _runtime: float

    @property
    def precision(self) -> float:
        """The share of the matching rows that are outliers, on the given rows. It is 0 if none."""
        return self._data.precision

    @property
    def recall(self) -> float:
        """The share of the given outliers that match."""
        return self._data.recall

    @property
    def held_out_precision(self) -> float | None:
        """The precision to expect on new rows, by cross-validation.

        It is None with fewer than ten outliers, or if time ran out.
        """
        held_out = self._data.held_out
        return None if held_out is None else held_out.precision

    @property
    def held_out_recall(self) -> float | None:
        """The recall to expect on new rows, by cross-validation.

        It is None with fewer than ten outliers, or if time ran out.
        """
        held_out = self._data.held_out
        return None if held_out is None else held_out.recall

    @property
    def explained(self) -> pd.Index:
        """The index labels of the outliers that match."""
        return self._index[self._labels.outlier & self._matches]

    @property
    def unexplained(self) -> pd.Index:
        """The index labels of the outliers that match no rule."""
        return self._index[self._labels.outlier & ~self._matches]

    @property
    def contested(self) -> pd.Index:
        """The index labels of the normal rows that match, which are the ones to inspect."""
        return self._index[self._labels.normal & self._matches]

    @property
    def settings(self) -> dict[str, Any]:
        """The value that was used for each option."""
        return copy.deepcopy(self._settings)

    @property
    def runtime(self) -> float:
        """The number of seconds that the call took."""
        return self._runtime

    def to_frame(self) -> pd.DataFrame:
        """Return a table with a row for each rule, counted on the given rows.

        Returns
        -------
        DataFrame
            `rule` is its text; `outliers` and `normal` are the rows that meet it; `lift` is its
            `precision` over the share of outliers; `only_here` counts the outliers that meet no
            other rule.
        """
        base_rate = self._data.base_rate
        lines = [
            (r.text, r.outliers, r.normal, r.precision, r.precision / base_rate, r.only_here)
            for r in self._data.rules
        ]
        dtypes = {"rule": str, "outliers": int, "normal": int}
        dtypes |= {"precision": float, "lift": float, "only_here": int}
        return pd.DataFrame(lines, columns=list(dtypes)).astype(dtypes)

    def to_dict(self) -> dict[str, Any]:
        """Return the attributes as plain values that `json.dumps(..., allow_nan=False)` accepts."""
        members = ["features", "precision", "recall", "held_out_precision", "held_out_recall"]
        members += ["explained", "unexplained", "contested", "settings", "runtime"]
        values = {name: getattr(self, name) for name in members}
        return plain_values({"rules": list(map(str, self.rules))} | values)

    def summary(self) -> str:
        """Return the rules in words, with what to expect on new rows and what to try next."""
        return as_text(self._summary)

    def plot(self, ax: Any = None) -> "np.ndarray | Axes":
        """Draw the rows along each rule's first two conditions, and shade where they match.

        Parameters
        ----------
        ax : matplotlib Axes, or an array of them, optional
            The Axes to draw on, one for each rule. By default a new figure is made.

        Returns
        -------
        matplotlib Axes, or an array of them
            `ax` if it was given, and otherwise the new Axes.

        Raises
        ------
        ImportError
            If matplotlib is not installed.
        ValueError
            If there are no rules, or `ax` holds the wrong number of Axes.
        """
        from pandas_outlier._rules.views.plots import plot_rules

        if not self._rules:
            raise ValueError("There are no rules to plot. summary() says why, and what to try.")
        return plot_rules(self._pictures, ax)

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """Return the summary and the plots as one self-contained HTML page.

        Parameters
        ----------
        path : str or path, optional
            If given, the page is also written to this file.

        Returns
        -------
        str
            The HTML of the page.
        """
        return html.page("What these outliers share", self._repr_html_(), path)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        pictures = []
        if self._rules and html.can_draw():
            from pandas_outlier._rules.views.plots import rules_figure

            shown = self._pictures[:_MOST_PICTURES]
            pictures = html.themed_pictures(lambda theme: rules_figure(shown, theme))
        return html.description(self._summary, pictures, self.settings, pictures_at=1)

    @cached_property
    def _summary(self) -> Summary:
        return summarize_rules(self._data, self.unexplained, self.contested)

    @cached_property
    def _pictures(self) -> list[RulePicture]:
        return gather_pictures(self._rules, self._columns, self._labels)
