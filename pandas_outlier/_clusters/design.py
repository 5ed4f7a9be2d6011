"""Covariates as the standardized matrix that a regression takes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pandas_outlier._clusters.clustering import Clustering
from pandas_outlier._common.statistics import mean_and_sd, present
from pandas_outlier._geometry.scaling import Scaling

_MOST_INDICATORS = 30


@dataclass(frozen=True)
class Design:
    """A covariate may own several terms: a category's indicators, or a mark for missing values."""

    terms: np.ndarray  # (terms, rows), each of mean 0 and variance 1.
    owner: np.ndarray
    is_indicator: np.ndarray
    covariates: int

    def weight_by_covariate(self, weights: np.ndarray) -> np.ndarray:
        """A number's weights add up. Indicators count by the spread of their joint effect."""
        plain = ~self.is_indicator
        total = np.bincount(self.owner[plain], np.abs(weights[plain]), self.covariates)
        total = total.astype(float)
        for j in np.unique(self.owner[self.is_indicator]):
            own = self.is_indicator & (self.owner == j)
            total[j] += (weights[own] @ self.terms[own]).std()
        return total

    def evidence(self, target: np.ndarray) -> np.ndarray:
        """Each covariate's strongest correlation with the target, on its own."""
        centered = target - target.mean()
        correlation = np.abs(self.terms @ centered) / (len(target) * (centered.std() or 1))
        evidence = np.zeros(self.covariates)
        np.maximum.at(evidence, self.owner, correlation)
        return evidence


def build_design(clustering: Clustering, rows: np.ndarray, around: slice | None) -> Design:
    """With `around`, a number also gets a term for its distance from the mean of those rows."""
    terms, owner, is_indicator = [], [], []
    for j in range(len(clustering.columns)):
        for term, indicator in _terms(clustering, j, rows, around):
            mean, spread = mean_and_sd(term.astype(float))
            if spread > 0:
                terms.append((term - mean) / spread)
                owner.append(j)
                is_indicator.append(indicator)
    return Design(
        np.array(terms).reshape(len(terms), len(rows)),
        np.array(owner, dtype=int),
        np.array(is_indicator, dtype=bool),
        len(clustering.columns),
    )


def _terms(
    clustering: Clustering, j: int, rows: np.ndarray, around: slice | None
) -> Iterator[tuple[np.ndarray, bool]]:
    column = clustering.columns[j]
    values = column.values[rows]
    if column.is_category:
        levels, counts = np.unique(values, return_counts=True)
        common = levels[np.argsort(-counts, kind="stable")[:_MOST_INDICATORS]]
        yield from ((values == level, True) for level in common)
        if len(levels) > len(common):
            yield ~np.isin(values, common), True
        return
    missing = np.isnan(values)
    if missing.all():
        return
    # On these rows' own scale: on the table's, one huge row elsewhere would flatten them.
    mean, sd = mean_and_sd(present(values))
    values = Scaling(mean, sd)(values) if sd else np.zeros(len(values))
    if missing.any():
        yield missing, True
        values[missing] = values[~missing].mean()
    yield values, False
    if around is not None:
        # Rounded, since two values held equally often are equally far from their mean.
        yield np.abs(values - values[around].mean()).round(9), False
