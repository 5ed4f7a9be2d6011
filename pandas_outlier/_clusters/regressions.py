"""The two L1 regressions. `terms` are standardized, as (terms, rows)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pandas_outlier._clusters.clustering import Clustering
from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import mean_and_sd, present
from pandas_outlier._geometry.scaling import Scaling

# The Lasso's penalty, as a share of the smallest one that would leave no weight at all.
_LASSO_PENALTY = 0.02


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


def l1_logistic(terms: np.ndarray, target: np.ndarray, run: Run) -> tuple[np.ndarray, float]:
    """The weights that minimize the summed log loss plus their L1 norm, and that log loss.

    The intercept is free. scikit-learn has no quick solver for this that all its supported versions
    share. Writing each weight as a difference of two that are at least 0 makes the problem smooth,
    for L-BFGS-B.
    """
    from scipy.optimize import minimize
    from scipy.special import expit, logit

    count = len(terms)

    def loss_and_gradient(x: np.ndarray) -> tuple[float, np.ndarray]:
        run.check()
        # Not @: numpy's BLAS threads and SciPy's would fight over the cores at every step.
        odds = np.einsum("t,tr", x[:count] - x[count:-1], terms) + x[-1]
        residual = expit(odds) - target
        slope = np.einsum("tr,r", terms, residual)
        loss = (np.logaddexp(0, odds) - odds * target).sum() + x[:-1].sum()
        return loss, np.concatenate([1 + slope, 1 - slope, [residual.sum()]])

    start = np.append(np.zeros(2 * count), logit(target.mean()))
    bounds = [(0, None)] * (2 * count) + [(None, None)]
    options = {"ftol": 1e-11, "gtol": 1e-4, "maxiter": 2_000}
    x = minimize(
        loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    ).x
    return x[:count] - x[count:-1], loss_and_gradient(x)[0] - x[:-1].sum()


def l1_linear(terms: np.ndarray, target: np.ndarray, run: Run) -> np.ndarray:
    """For a standardized target."""
    from sklearn.linear_model import Lasso

    count, rows = terms.shape
    # With few rows per term, a light penalty would fit noise.
    share = min(0.5, max(_LASSO_PENALTY, 0.5 * np.sqrt(np.log(count + 1) / rows)))
    penalty = max(share * np.abs(terms @ target).max() / rows, 1e-9)
    # Without a seed of its own, Lasso draws one from numpy's global state.
    model = Lasso(
        penalty, fit_intercept=False, precompute=rows > count, max_iter=10**5, random_state=0
    )
    return run.wait_for(lambda: model.fit(terms.T, target)).coef_
