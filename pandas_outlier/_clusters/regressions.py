"""Build the design matrices of the note's two L1 regressions, and fit them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from pandas_outlier._clusters.clustering import Clustering, day_around
from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import mean_and_sd, present
from pandas_outlier._geometry.scaling import Scaling

# This says how a number enters a regression. "and distance" adds a second term, the distance from
# the cluster's center, which lets an effect be V-shaped.
Encoding = Literal["values", "ranks", "values and distance", "ranks and distance"]

# Rarer levels of a category share one indicator, to bound the memory.
_MOST_INDICATORS = 30
# The logistic penalties, as shares of the smallest one that would leave no weight at all.
_PENALTY_PATH = (0.5, 0.25, 0.1, 0.03, 0.01)
# This many terms may enter the working set at once. Few of them will get a weight.
_ENTERING = 20
# The Lasso's least penalty, as a share of the smallest one that would leave no weight at all.
_LASSO_PENALTY = 0.02


@dataclass(frozen=True)
class Design:
    """Hold a design matrix. A covariate may own several terms, such as a category's indicators."""

    terms: np.ndarray  # The shape is (terms, rows). Each term has mean 0 and variance 1.
    owner: np.ndarray  # The covariate that each term belongs to.
    covariates: int

    def effect(self, weights: np.ndarray, j: int) -> np.ndarray:
        """Return what the terms of covariate j add to each row's prediction."""
        return weights[self.owner == j] @ self.terms[self.owner == j]

    def importance(self, weights: np.ndarray) -> np.ndarray:
        """Return the standard deviation of each covariate's effect: `|weight|` for one term."""
        total = np.zeros(self.covariates)
        for j in np.unique(self.owner[weights != 0]):
            total[j] = self.effect(weights, j).std()
        return total

    def evidence(self, target: np.ndarray) -> np.ndarray:
        """Return the largest absolute correlation of each covariate's terms with the target."""
        evidence = np.zeros(self.covariates)
        np.maximum.at(evidence, self.owner, np.abs(self.terms @ z_scores(target)) / len(target))
        return evidence


def z_scores(values: np.ndarray) -> np.ndarray:
    """Return the values with mean 0 and variance 1. Missing or constant values become 0."""
    mean, sd = mean_and_sd(present(values))
    return np.nan_to_num(Scaling(mean, sd)(values)) if sd else np.zeros(len(values))


def ranks(values: np.ndarray) -> np.ndarray:
    """Return ranks, with the mean rank for ties, and NaN for missing values."""
    return pd.Series(values).rank().to_numpy()


def has_long_tail(values: np.ndarray) -> bool:
    """Return whether the most extreme 1% of the values hold over half of the variance."""
    squares = np.sort(z_scores(values) ** 2)
    return bool(squares[len(squares) * 99 // 100 :].sum() > squares.sum() / 2)


def build_design(
    clustering: Clustering, rows: np.ndarray, inside: int, encoding: Encoding
) -> Design:
    """Return the design matrix of these rows, of which the first `inside` are in the cluster.

    Terms are standardized on these rows. On the whole table's scale, one huge value in another
    cluster would flatten them. Constant terms are left out.
    """
    terms, owner = [], []
    for j in range(len(clustering.columns)):
        for term in map(z_scores, _terms(clustering, j, rows, inside, encoding)):
            if term.any():
                terms.append(term)
                owner.append(j)
    matrix = np.array(terms).reshape(len(terms), len(rows))
    return Design(matrix, np.array(owner, dtype=int), len(clustering.columns))


def _terms(
    clustering: Clustering, j: int, rows: np.ndarray, inside: int, encoding: Encoding
) -> Iterator[np.ndarray]:
    """Yield the terms of covariate j, not yet standardized.

    A category is one-hot encoded. A missing number is put at the mean, and gets an indicator. A
    time of day is unwrapped around the cluster, and always gets its distance, since a circle has no
    high end. With "values and distance", a long-tailed column also gets its ranks, since its few
    huge values hide how the others vary.
    """
    column, length = clustering.columns[j], clustering.day_lengths[j]
    values = column.values[rows]
    if column.is_category:
        levels, counts = np.unique(values, return_counts=True)
        common = levels[np.argsort(-counts, kind="stable")[:_MOST_INDICATORS]]
        yield from (1.0 * (values == level) for level in common)
        yield 1.0 * ~np.isin(values, common)
        return
    if (missing := np.isnan(values)).any():
        yield 1.0 * missing
    values = day_around(values[:inside], length).unwrap(values)
    if encoding == "values and distance" and has_long_tail(values):
        yield ranks(values)
    yield (scaled := z_scores(ranks(values) if "ranks" in encoding else values))
    if "distance" in encoding or length:
        # This is rounded, since two values that are equally common are equally far from their mean.
        yield np.abs(scaled - scaled[:inside].mean()).round(9)


def l1_logistic_path(terms: np.ndarray, target: np.ndarray, run: Run) -> Iterator[np.ndarray]:
    """Yield the weights of L1 logistic regressions, from a strong penalty to a light one.

    This is an active-set method with warm starts, as in glmnet. Each fit uses only a working set of
    terms, which grows until no other term's gradient exceeds the penalty (the KKT condition).
    """
    from scipy.special import expit, logit

    # The last weight is the intercept, which is always in the working set.
    weights = np.append(np.zeros(len(terms)), logit(target.mean()))
    gradient = np.abs(terms @ (target - target.mean()))
    for penalty in max(gradient.max(initial=0), 1) * np.array(_PENALTY_PATH):
        working, is_solved = weights[:-1] != 0, False
        while (violating := ~working & (gradient > penalty)).any() or not is_solved:
            steepest = np.argsort(-(gradient * violating).round(6), kind="stable")[:_ENTERING]
            working[steepest] |= violating[steepest]
            fitted, own = np.append(working, True), terms[working]
            weights[fitted] = _l1_logistic(own, target, penalty, weights[fitted], run)
            residual = expit(weights[fitted][:-1] @ own + weights[-1]) - target
            gradient, is_solved = np.abs(terms @ residual), True
        yield weights[:-1].copy()


def _l1_logistic(
    terms: np.ndarray, target: np.ndarray, penalty: float, start: np.ndarray, run: Run
) -> np.ndarray:
    """Return the weights that minimize `log loss + penalty * sum(|weights|)`, then the intercept.

    The intercept is not penalized. scikit-learn has no quick solver for this that all its supported
    versions share. Writing each weight as the difference of two non-negative ones makes the problem
    smooth, so that L-BFGS-B can solve it. `start` has the same form as the result.
    """
    from scipy.optimize import minimize
    from scipy.special import expit

    count = len(terms)

    def loss_and_gradient(x: np.ndarray) -> tuple[float, np.ndarray]:
        run.check()
        # With @, numpy's BLAS threads and SciPy's would compete for the cores at every step.
        odds = np.einsum("t,tr", x[:count] - x[count:-1], terms) + x[-1]
        residual = expit(odds) - target
        slope = np.einsum("tr,r", terms, residual)
        loss = (np.logaddexp(0, odds) - odds * target).sum() + penalty * x[:-1].sum()
        return loss, np.concatenate([penalty + slope, penalty - slope, [residual.sum()]])

    split = np.concatenate([start[:-1].clip(0), (-start[:-1]).clip(0), start[-1:]])
    bounds = [(0, None)] * (2 * count) + [(None, None)]
    x = minimize(loss_and_gradient, split, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-8).x
    return np.append(x[:count] - x[count:-1], x[-1])


def lasso(terms: np.ndarray, target: np.ndarray, run: Run) -> np.ndarray:
    """Return the weights of an L1 linear regression of a standardized target.

    The penalty is 2% to 50% of the smallest one that leaves no weight. Between those, its share is
    `0.5 * sqrt(log(terms + 1) / rows)`, the rate at which chance correlations shrink.
    """
    from sklearn.linear_model import Lasso

    count, rows = terms.shape
    share = min(0.5, max(_LASSO_PENALTY, 0.5 * np.sqrt(np.log(count + 1) / rows)))
    penalty = max(share * np.abs(terms @ target).max() / rows, 1e-9)
    # Without a seed of its own, Lasso draws one from numpy's global state.
    model = Lasso(
        penalty, fit_intercept=False, precompute=rows > count, max_iter=10**5, random_state=0
    )
    return run.wait_for(lambda: model.fit(terms.T, target)).coef_
