"""The result of `describe_rules`."""

import copy
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pandas_outlier._display import html
from pandas_outlier._display.plain import plain_values
from pandas_outlier._display.sections import Summary, as_text
from pandas_outlier._rules.results.gather import gather_pictures
from pandas_outlier._rules.results.rule_set import RuleSet
from pandas_outlier._rules.views.data import RuleData, RulePicture
from pandas_outlier._rules.views.summary import summarize_rules
from pandas_outlier._table.conditions import ByLabel
from pandas_outlier._table.labels import Labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PICTURES = 8  # On a page.


@dataclass(frozen=True, eq=False, repr=False)
class RuleDescription(RuleSet):
    """What the outliers share, as a filter, and how good it is. `describe_rules` makes it."""

    _data: RuleData
    _columns: ByLabel  # Those that the rules name.
    _labels: Labels
    _matches: np.ndarray
    _index: pd.Index
    _settings: dict[str, Any]
    _runtime: float

    @property
    def precision(self) -> float:
        """The share of outliers among the given rows that match. 0 without rules."""
        return self._data.precision

    @property
    def recall(self) -> float:
        """The share of the given outliers that match."""
        return self._data.recall

    @property
    def held_out_precision(self) -> float | None:
        """The precision to expect on new rows. None with under ten outliers, or if time ran out."""
        held_out = self._data.held_out
        return None if held_out is None else held_out.precision

    @property
    def held_out_recall(self) -> float | None:
        """The recall to expect on new rows. None with under ten outliers, or if time ran out."""
        held_out = self._data.held_out
        return None if held_out is None else held_out.recall

    @property
    def explained(self) -> pd.Index:
        """The outliers that match."""
        return self._index[self._labels.outlier & self._matches]

    @property
    def unexplained(self) -> pd.Index:
        """The other outliers."""
        return self._index[self._labels.outlier & ~self._matches]

    @property
    def contested(self) -> pd.Index:
        """The normal rows that match: the recall list."""
        return self._index[self._labels.normal & self._matches]

    @property
    def settings(self) -> dict[str, Any]:
        """Every option as used."""
        return copy.deepcopy(self._settings)

    @property
    def runtime(self) -> float:
        """Seconds that the call took."""
        return self._runtime

    def to_frame(self) -> pd.DataFrame:
        """A line per rule, counted on the given rows.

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
        """The members as plain values, which `json.dumps(..., allow_nan=False)` takes."""
        members = ["features", "precision", "recall", "held_out_precision", "held_out_recall"]
        members += ["explained", "unexplained", "contested", "settings", "runtime"]
        values = {name: getattr(self, name) for name in members}
        return plain_values({"rules": list(map(str, self.rules))} | values)

    def summary(self) -> str:
        """What to expect on new rows, the rules, and what to review or try next."""
        return as_text(self._summary)

    def plot(self, ax: Any = None) -> "np.ndarray | Axes":
        """Draw the rows along each rule's first two conditions, and shade where they match.

        Parameters
        ----------
        ax : matplotlib Axes, or an array of them, optional
            One for each rule.

        Returns
        -------
        matplotlib Axes, or an array of them
            `ax`, or without it a new array.

        Raises
        ------
        ImportError
            Without matplotlib.
        ValueError
            If there are no rules, or `ax` holds the wrong number of Axes.
        """
        from pandas_outlier._rules.views.plots import plot_rules

        if not self._rules:
            raise ValueError("There are no rules to plot. summary() says why, and what to try.")
        return plot_rules(self._pictures, ax)

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """One self-contained page.

        Parameters
        ----------
        path : str or path, optional
            Also write the page there.

        Returns
        -------
        str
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
