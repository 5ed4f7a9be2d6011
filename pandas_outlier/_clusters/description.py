"""Work out what the summary, the plot and the page say of each cluster.

Every part is computed when it is first asked for, since a view shows only some of many clusters.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from pandas_outlier._clusters.clustered_rows import ClusteredRows
from pandas_outlier._clusters.clustering import Clustering, day_length
from pandas_outlier._clusters.heuristics import Effect, discriminating
from pandas_outlier._clusters.membership import LEFT_OUT, NOISE
from pandas_outlier._clusters.model import ChosenClusters
from pandas_outlier._clusters.profile import Trait, compare
from pandas_outlier._common.run import Run
from pandas_outlier._explain import departures
from pandas_outlier._geometry.order import in_content_order
from pandas_outlier._rules.chance import is_significant
from pandas_outlier._rules.conditions import Conditions, meets_any
from pandas_outlier._rules.summarize import summarize_rows
from pandas_outlier._table.column import Column

# A cell is far from its cluster's mean at this many standard deviations, as 5% of normal data are.
FAR = 2
# The summary lists this many rows of each cluster, which still fits on a screen.
_WORST_ROWS = 3
# A sentence about a row names at most this many cells.
_MOST_CELLS = 3
# Below this F1, a rule is wrong about more rows than it is right about.
_LEAST_F1 = 0.5


class Feature(NamedTuple):
    column: Column
    trait: Trait
    effect: Effect | None  # How it moves the score, if that is what it was selected for.

    @property
    def is_notable(self) -> bool:
        return self.effect is not None or self.trait.direction != "typical"


class Definition(NamedTuple):
    """Hold rules of which the cluster's rows meet any, and how well they match those rows."""

    rules: list[Conditions]
    precision: float
    recall: float


class FarCell(NamedTuple):
    """Hold one cell of a row, and the center and spread by which `score` measures it."""

    column: Column
    value: float
    center: float  # For a category, it is the share of the cluster that has the row's level.
    spread: float  # It is 0 if the cluster has only one value, although the score borrows a spread.
    distance: float  # The signed z-score.
    is_selected: bool
    beyond_range: float  # It is positive if the cell is far outside the other rows' range.

    @property
    def is_far(self) -> bool:
        return self.beyond_range > 0 or abs(self.distance) >= FAR


class ClusterOutlier(NamedTuple):
    """Hold a row, and the cells that put it far from the `cluster` that it is scored against."""

    position: int
    label: Hashable
    cluster: str
    score: float
    cells: list[FarCell]


@dataclass(frozen=True, eq=False)
class ClusterDescription:
    """Describe one cluster, or the noise if `code` is NOISE."""

    selected: ChosenClusters
    rows: ClusteredRows
    code: int
    effects: Sequence[Effect] = ()

    @property
    def is_noise(self) -> bool:
        return self.code == NOISE

    @property
    def name(self) -> str:
        return "noise" if self.is_noise else self.selected.names.clusters[self.code]

    @property
    def is_member(self) -> np.ndarray:
        return self.rows.membership.codes == self.code

    @property
    def in_use(self) -> np.ndarray:
        return self.rows.membership.codes != LEFT_OUT

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(self.is_member))

    @property
    def share(self) -> float:
        return self.size / int(np.count_nonzero(self.in_use))

    @cached_property
    def features(self) -> list[Feature]:
        """Return the selected features, best first. Noise gets only those that set it apart."""
        chosen = self._noise_features() if self.is_noise else self.selected.chosen[self.code]
        columns, in_use = [self.rows.columns[j] for j in chosen], self.in_use
        traits = [compare(c.take(in_use), self.is_member[in_use], day_length(c)) for c in columns]
        found = [Feature(*each) for each in zip_longest(columns, traits, self.effects)]
        return [each for each in found if each.is_notable or not self.is_noise]

    def _noise_features(self) -> Sequence[int]:
        """Return the columns that "discriminating" selects for the noise, taken as one cluster."""
        if self.size < 2:
            return []
        # The noise is the only cluster here, and all other rows take the place of noise.
        codes = np.select([self.is_member, self.in_use], [0, NOISE], LEFT_OUT)
        clustering = Clustering([*self.rows.columns.values()], codes, 1)
        n_out = len(self.selected.chosen[0])
        return discriminating(clustering, n_out, 0, Run())[0].features.tolist()

    @cached_property
    def definition(self) -> Definition | None:
        """Return a few conditions on the features that pick out the cluster, or None.

        They come from the search of `describe_rules`, without arithmetic. They must reach an F1 of
        0.5, match the cluster's rows twice as often as other rows, and pass Fisher's exact test
        with a Bonferroni correction.
        """
        if self.is_noise or self.share == 1:
            return None
        features = [feature.column for feature in self.features]
        order = in_content_order(features, self.in_use, Run())
        inside, outside = order[self.is_member[order]], order[~self.is_member[order]]
        rules, columns = summarize_rows(features, inside, outside, arithmetic=False)
        matches = meets_any(rules, columns, len(self.in_use))
        tp, fp = int(matches[inside].sum()), int(matches[outside].sum())
        conditions, sizes = sum(map(len, rules)), (len(inside), len(outside))
        is_good = (
            2 * tp / (self.size + tp + fp) >= _LEAST_F1
            and tp / len(inside) >= 2 * fp / len(outside)
            and is_significant((tp, fp), sizes, conditions, len(self.rows.columns))
        )
        return Definition(rules, tp / (tp + fp), tp / self.size) if is_good else None

    @cached_property
    def worst(self) -> list[ClusterOutlier]:
        """Return the rows with the highest scores, or none if there is no score."""
        scored = np.flatnonzero(self.is_member & ~np.isnan(self.rows.scores))
        highest = scored[np.argsort(-self.rows.scores[scored], kind="stable")[:_WORST_ROWS]]
        return describe_outliers(self.selected, self.rows, highest)


class SelectionDescription(NamedTuple):
    heuristic: str
    clusters: list[ClusterDescription]
    noise: ClusterDescription

    def largest(self, most: int) -> list[ClusterDescription]:
        """Return the `most` largest clusters in their own order, and then the noise if any."""
        by_size = np.argsort([-cluster.size for cluster in self.clusters], kind="stable")
        return [self.clusters[c] for c in sorted(by_size[:most])] + [self.noise] * (
            self.noise.size > 0
        )


def describe_outliers(
    selected: ChosenClusters, rows: ClusteredRows, positions: np.ndarray
) -> list[ClusterOutlier]:
    """Return the rows at these positions, each with the cells that add most to its score.

    Those are its farthest cell, and others that are far and at least half as far. A number that is
    far beyond the range of the cluster's other rows comes first, as it does in `explain`.
    """
    fitted, own, found = selected.fitted, rows.take(positions), []
    codes = own.membership.codes
    references = fitted.reference_clusters([*own.columns.values()], codes, fitted.scored, Run())
    for row, label, code, reference in zip(positions, own.index, codes, references, strict=True):
        peers = np.setdiff1d(np.flatnonzero(rows.membership.codes == reference), positions)
        features, cells = selected.chosen[reference if code == NOISE else code], []
        for j, column in rows.columns.items():
            value = column.values[[row]]
            plain = fitted.statistics[reference, j].deviation(value)
            scored = fitted.score_statistics[reference, j].deviation(value)
            center = (plain if column.is_category else scored).center
            figures = np.hstack([value, center, (plain.spread > 0) * scored.spread, scored.normed])
            if not np.isnan(figures[-1]):
                beyond = _beyond_range(column.take(np.append(row, peers)))
                cells.append(FarCell._make([column, *figures.tolist(), j in features, beyond]))
        cells.sort(key=lambda cell: (cell.beyond_range, abs(cell.distance)), reverse=True)
        least = max([FAR, *(abs(cell.distance) / 2 for cell in cells)])
        cells[1:] = [cell for cell in cells[1:] if abs(cell.distance) >= least]
        name = selected.names.clusters[reference]
        found.append(ClusterOutlier(row, label, name, rows.scores[row], cells[:_MOST_CELLS]))
    return found


def _beyond_range(column: Column) -> float:
    """Return `explain`'s score of the first value if it is far outside the others' range, or 0."""
    value, others = column.values[0], column.values[1:]
    if day_length(column) or ((others <= value).any() and (others >= value).any()):
        return 0
    score, excess = departures.departures(column, np.arange(len(column.values)) > 0, np.array([0]))
    return score[0] * (excess[0] >= departures.FAR)
