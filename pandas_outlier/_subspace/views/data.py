"""Define the view data from which a description's text and plots are made."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from pandas_outlier._engine.findings.comparison import Comparison
from pandas_outlier._rules.conditions import Conditions
from pandas_outlier._subspace.description import Description
from pandas_outlier._subspace.model import Validation
from pandas_outlier._subspace.options import SubspaceOptions, WhoCounts
from pandas_outlier._subspace.problem import MANY_OUTLIERS
from pandas_outlier._table.column import Column


@dataclass(frozen=True)
class Place:
    """A part of the table in which outliers lie, and all the rows that it holds."""

    rule: Conditions
    outliers: int
    normal: int


@dataclass(frozen=True)
class Alternative:
    """What one subspace gives under other settings."""

    features: list[Hashable]
    explained: int
    contested: int


@dataclass(frozen=True)
class Tried:
    """Other settings, where they gave a clearly better description."""

    budget: Alternative | None = None
    logs: Alternative | None = None
    another: Alternative | None = None  # For the unexplained outliers.
    is_cut_short: bool = False


@dataclass(frozen=True)
class NearMiss:
    """The subspace that comes nearest to explaining every outlier, and the rows in its way."""

    features: list[Hashable]
    unexplained: list[Hashable]
    contested: list[Hashable]  # Empty if they are within the budget.
    who_counts: WhoCounts


@dataclass(frozen=True)
class SubspaceData:
    """What the summary says of one subspace. An example is a row's label and its comparisons."""

    features: list[Hashable]
    categories: int  # So many of the features are categories.
    radius: float
    margin: float
    explained: int
    examples: list[tuple[Hashable, list[Comparison]]]
    places: list[Place]


@dataclass(frozen=True)
class DescriptionData:
    """What the summary says of a whole description. Rows and columns are given by label."""

    description: Description
    options: SubspaceOptions
    context: list[Hashable]
    who_counts: WhoCounts
    columns: int
    outliers: int
    normal: int
    unexplained: list[Hashable]
    contested: list[Hashable]
    subspaces: list[SubspaceData]
    validation: Validation | None  # It is None without a description.
    isolated_normal: int  # So many normal rows have as low a count as an explained outlier may.
    by_searching: int  # The luckiest subspaces would explain so many random rows.
    comes_easily: bool  # There are so many subspaces that some would single out any rows.
    repeated: list[Hashable]  # In these features, normal rows repeat their readings.
    skewed: list[Hashable]
    copies: list[Hashable]  # Unexplained outliers that equal a normal row.
    small_groups: bool
    tried: Tried

    @property
    def explained(self) -> int:
        return len(self.description.explained)

    @property
    def has_few_outliers(self) -> bool:
        return self.outliers < MANY_OUTLIERS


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
