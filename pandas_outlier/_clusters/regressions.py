"""The two L1 regressions. `terms` are standardized, as (terms, rows)."""

import numpy as np

from pandas_outlier._common.run import Run

# The Lasso's penalty, as a share of the smallest one that would leave no weight at all.
_LASSO_PENALTY = 0.02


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
