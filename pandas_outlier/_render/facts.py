"""The facts that words and pictures are made from."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pandas_outlier._clusters.profile import Trait
from pandas_outlier._options.reasons import LookFor
from pandas_outlier._options.rules import RuleOptions
from pandas_outlier._options.subspace import SubspaceOptions, WhoCounts
from pandas_outlier._reasons.comparison import Comparison
from pandas_outlier._rules.describe import HeldOut
from pandas_outlier._subspace.description import Description
from pandas_outlier._table.column import Column
from pandas_outlier._table.conditions import Conditions, Term
from pandas_outlier._table.field import Field


@dataclass(frozen=True)
class SubspaceFacts:
    features: list[Hashable]
    categories: int  # How many of them are.
    radius: float
    margin: float
    explained: int
    gains: list[int]  # By feature, where the objective is "coverage".
    examples: list[tuple[Hashable, Comparison]]


@dataclass(frozen=True)
class DescriptionFacts:
    description: Description
    options: SubspaceOptions
    context: list[Hashable]
    who_counts: WhoCounts
    budget: int
    outliers: int
    normal: int
    unexplained: list[Hashable]
    contested: list[Hashable]
    subspaces: list[SubspaceFacts]
    by_chance: float  # Outliers explained by chance in these subspaces,
    by_searching: int  # and in the luckiest ones.
    comes_easily: bool
    skewed: list[Hashable]
    copies: list[Hashable]  # Unexplained outliers that equal a normal row.
    small_groups: bool

    @property
    def explained(self) -> int:
        return len(self.description.explained)


@dataclass(frozen=True)
class SubspacePicture:
    """A sample of the rows in one subspace, with every marked row that fits."""

    columns: list[Column]
    roles: np.ndarray
    counts: np.ndarray  # They stop at `most`.
    most: int
    k_normal: int
    k_outlier: int
    totals: dict[str, int]  # Rows of each role in the whole frame.


@dataclass(frozen=True)
class SelectionPicture:
    heuristic: str
    clusters: list[str]
    sizes: list[int]
    fields: list[list[Field]]  # Of each cluster's features.
    traits: list[list[Trait]]


@dataclass(frozen=True)
class RowProfile:
    label: Hashable
    cluster: str
    score: float
    features: list[str]
    distances: np.ndarray


@dataclass(frozen=True)
class RuleCounts:
    text: str
    outliers: int
    normal: int
    only_here: int  # Outliers that no other rule matches.

    @property
    def precision(self) -> float:
        return self.outliers / max(1, self.outliers + self.normal)


@dataclass(frozen=True)
class RuleFacts:
    rules: list[RuleCounts]
    outliers: int
    normal: int
    hits: int
    false: int
    held_out: HeldOut | None
    is_cut_short: bool
    options: RuleOptions

    @property
    def base_rate(self) -> float:
        return self.outliers / (self.outliers + self.normal)


@dataclass(frozen=True)
class RulePicture:
    """A sample of the rows along one or two of a rule's terms. They meet its other conditions."""

    rule: Conditions
    terms: list[Term]
    columns: list[Column]
    roles: np.ndarray
    totals: dict[str, int]


@dataclass(frozen=True)
class Panel:
    """A sample of the rows: along the suspect column, and maybe along what it is set against."""

    suspect: Column
    against: Column | None
    roles: np.ndarray  # "other", "comparable" or "suspect". Suspects come first, by strength.
    totals: dict[str, int]
    labels: list[Hashable]  # Of the suspects.
    usual: np.ndarray  # (2, suspects): the ends of the usual range, or NaN.
    is_series: bool = False
    caption: str = ""


@dataclass(frozen=True)
class Bars:
    """Rows by level, for a category that is rare or a value that is missing."""

    label: Hashable
    names: list[str]
    rows: list[int]
    is_suspect: list[bool]


@dataclass(frozen=True)
class PatternFacts:
    text: str
    is_clear: bool
    lines: list[int]  # Positions in the report's rows, the strongest first.
    columns: list[int]  # Positions in the frame, the most telling first.
    picture: list[Panel] | Bars | None


@dataclass(frozen=True)
class ReportFacts:
    title: str | None
    look_for: LookFor | None  # None where rows were flagged.
    examined: int
    rows: pd.DataFrame  # Those reported on, with all their columns.
    suspects: list[list[int]]  # For each of them, positions in the frame. Only clear ones.
    sentences: list[list[str]]
    strongest: list[int]  # All the rows, by their evidence.
    patterns: list[PatternFacts]
    unexamined: list[Hashable]  # Columns.
    rules: RuleFacts | None  # Only if they are good.

    @property
    def clear_first(self) -> list[PatternFacts]:
        """Rows without a clear reason tell least, so they come last however many they are."""
        return sorted(self.patterns, key=lambda pattern: not pattern.is_clear)
