"""Define the rules as a filter that applies to any rows."""

from collections.abc import Hashable
from dataclasses import dataclass

import pandas as pd

from pandas_outlier._common.docstrings import with_passages
from pandas_outlier._common.warnings import Notices
from pandas_outlier._persist.file import FilePath
from pandas_outlier._rules.conditions import Conditions, fields_of, meets_any
from pandas_outlier._rules.saved import save_rules
from pandas_outlier._rules.views.query import rules_query
from pandas_outlier._rules.views.text import condition_text
from pandas_outlier._table.names import Names
from pandas_outlier._table.redacted import Secret
from pandas_outlier._table.schema import read_rows_as_written


@dataclass(frozen=True, repr=False)
class Rule:
    """Conditions that a row must all meet. It prints as `Torque * Tool wear > 11,000 and Type = L`.

    Attributes
    ----------
    conditions : tuple of str
        The text of each condition.
    features : tuple
        The labels of the columns that they name.
    """

    conditions: tuple[str, ...]
    features: tuple[Hashable, ...]

    def __repr__(self) -> str:
        return " and ".join(self.conditions)


@dataclass(frozen=True, eq=False, repr=False)
class RuleSet:
    """A filter that a row matches if it meets any one of the rules. It holds no rows of data."""

    _rules: tuple[Conditions, ...]
    _features: tuple[Hashable, ...]

    @property
    def rules(self) -> tuple[Rule, ...]:
        """The rules, in descending order of matched outliers. It is empty if none beats chance."""
        return tuple(
            Rule(tuple(map(condition_text, rule)), tuple(f.label for f in fields_of([rule])))
            for rule in self._rules
        )

    @property
    def features(self) -> list[Hashable]:
        """The columns that the rules name, in the frame's order."""
        return list(self._features)

    def match(self, other: pd.DataFrame) -> pd.Series:
        """Return whether each row of `other` meets at least one rule.

        Parameters
        ----------
        other : DataFrame
            The rows to test. They need the columns in `features`, in any order and dtype.

        Returns
        -------
        Series of bool
            It has the index of `other`.

        Raises
        ------
        KeyError
            If `other` lacks a column.
        ValueError
            If a column holds another kind of value than it did, such as text for dates.
        """
        Names(other)  # This refuses anything but a DataFrame, even if there are no rules.
        notices = Notices()
        columns = read_rows_as_written(other, fields_of(self._rules), notices)
        notices.emit()
        matches = meets_any(self._rules, columns, len(other))
        return pd.Series(matches, index=other.index.copy(), name="match")

    def to_query(self) -> str:
        """Return an expression for `DataFrame.query` that selects the rows that `match` does.

        Raises
        ------
        ValueError
            If `DataFrame.query` cannot name or compare a column. The message gives the fix.
        """
        return rules_query(self._rules)

    def to_sql(self, dialect: str | None = None) -> str:
        """Return a condition to put after WHERE that selects the rows that `match` does.

        Parameters
        ----------
        dialect : str, optional
            "postgres", "duckdb" or "sqlite". By default, PostgreSQL's spelling with plain date
            literals. Another name that sqlglot knows is accepted only if every condition compares
            one numeric column with numbers, since the output is not tested on that engine.

        Returns
        -------
        str

        Raises
        ------
        ValueError
            If the dialect is unknown, or cannot express a condition. The message gives the fix.
        """
        from pandas_outlier._rules.views.sql import rules_sql

        return rules_sql(self._rules, dialect)

    @with_passages
    def save(self, path: FilePath, *, secret: Secret = None) -> None:
        """Write a JSON file that `pandas_outlier.load` opens as a RuleSet.

        It holds the values that the rules' text shows, even if they are identifiers, and no others.

        <saving>
        """
        texts = [str(rule) for rule in self.rules]
        save_rules(path, secret, self._rules, self._features, texts)

    def __repr__(self) -> str:
        if not self._rules:
            return "No rules: no row matches."
        return "\n- ".join(["A row matches if it meets any of:", *map(str, self.rules)])
