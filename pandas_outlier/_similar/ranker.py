"""Learn to tell a few known outliers from the other rows, and rank rows by the result.

This is positive-unlabelled learning. The other rows are taken as negatives, although some of them
are outliers. If the known outliers are a fair sample of all outliers, that changes a classifier's
probabilities but not their order (Elkan and Noto, 2008).
"""

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import spaced_sample

# More trees than this hardly change the ranking.
_TREES = 100
# The check against chance needs only a rough ranking, and fits many times.
_TREES_IN_CHECK = 20
# A leaf holds this many rows, so that a known outlier cannot be cut off from all similar rows.
_LEAF_ROWS = 10
# With few known outliers, a leaf may hold just them and this many others, as in one small batch.
_EXTRA_LEAF_ROWS = 2
# A short table has smaller leaves, of at most this share of its rows.
_LEAF_SHARE = 0.05
# Each split tries this share of the inputs, so that a few telling columns are found among many.
_TRIED_INPUTS = 0.25
# The votes of the trees, the regression and the machine. The regression has the least, since it
# fails where the outliers are of several kinds.
_VOTES = (2, 1, 2)
# The inverse penalty of the logistic regression, where each known outlier has a weight of 1.
_LOGISTIC_C = 1.5
# The same for the support vector machine.
_SVM_C = 3
# Its kernel is exp(-gamma * d ** 2), where d ** 2 is a weighted mean over standardized inputs.
_GAMMA = 0.5
# The kernel's cost grows with its training rows, so it gets only this many rows of each class.
_KERNEL_ROWS = 500
# This much weight is spread evenly over the inputs, so that no column is ignored altogether.
_EVEN_WEIGHT = 0.01
# With more known outliers than this, several are left out at a time.
_MOST_FOLDS = 10
# This is the level of each test against chance.
_SIGNIFICANCE = 0.05


class Ranker:
    """Fit three classifiers, which suit different kinds of outlier.

    Extremely randomized trees find boxes in a few columns. A strongly penalized logistic regression
    adds up small shifts in many. A support vector machine with a Gaussian kernel finds slanted and
    curved regions. Its distance weights each input by its importance to the trees, which keeps
    irrelevant columns out. In all three, the two classes have the same total weight.
    """

    def __init__(
        self,
        known: np.ndarray,
        rest: np.ndarray,
        seed: int,
        trees: int = _TREES,
        extra_leaf_rows: int = _EXTRA_LEAF_ROWS,
    ) -> None:
        """Fit on the encoded rows of the known outliers, and of a sample of the other rows."""
        from sklearn.ensemble import ExtraTreesClassifier
        from sklearn.linear_model import LogisticRegression
        from sklearn.svm import SVC

        inputs, labels, weights = _balanced(known, rest)
        leaf = min(_LEAF_ROWS, len(known) + extra_leaf_rows, 1 + int(_LEAF_SHARE * len(inputs)))
        self._trees = ExtraTreesClassifier(
            trees, min_samples_leaf=leaf, max_features=_TRIED_INPUTS, random_state=seed, n_jobs=1
        )
        self._trees.fit(inputs, labels, weights)
        self._logistic = LogisticRegression(C=_LOGISTIC_C, max_iter=1_000)
        self._logistic.fit(inputs, labels, weights)
        self.importances = self._trees.feature_importances_ + _EVEN_WEIGHT / inputs.shape[1]
        self._scales = np.sqrt(self.importances)
        self._known = known * self._scales
        samples = (spaced_sample(rows, _KERNEL_ROWS, seed) * self._scales for rows in (known, rest))
        self._svm = SVC(C=_SVM_C, gamma=_GAMMA).fit(*_balanced(*samples))

    def scores(self, inputs: np.ndarray) -> np.ndarray:
        """Return each classifier's score for some encoded rows, with shape `(n_rows, 3)`."""
        from sklearn.metrics.pairwise import rbf_kernel

        # This is the machine's decision function, less a constant. Its own method is much slower.
        kernel = rbf_kernel(inputs * self._scales, self._svm.support_vectors_, _GAMMA)
        return np.column_stack(
            [
                self._trees.predict_proba(inputs)[:, 1],
                self._logistic.decision_function(inputs),
                kernel @ self._svm.dual_coef_[0],
            ]
        ).round(9)  # Equal rows must tie, whatever the order of a matrix product's sums.

    def nearest(self, inputs: np.ndarray) -> np.ndarray:
        """Return which known outlier is nearest to each row, by the weighted distance."""
        from sklearn.metrics import pairwise_distances_argmin

        return pairwise_distances_argmin(inputs * self._scales, self._known)


def _balanced(known: np.ndarray, rest: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return `(inputs, labels, weights)`. The other rows together weigh as much as the known."""
    labels = np.arange(len(known) + len(rest)) < len(known)
    return np.vstack([known, rest]), labels, np.where(labels, 1, len(known) / len(rest))


def combined(scores: np.ndarray) -> np.ndarray:
    """Return one score per row: the weighted mean, over the classifiers, of -log(rank / n_rows).

    This is the rank product method. It needs no common scale, and it favors the rows that any
    classifier puts near the very top.
    """
    from scipy.stats import rankdata

    logs = [np.log(len(scores) / rankdata(-column)) for column in scores.T]
    return np.average(logs, axis=0, weights=_VOTES)


def left_out_ranks(known: np.ndarray, rest: np.ndarray, seed: int, run: Run) -> np.ndarray:
    """Return each known outlier's rank when it is left out, as a share that is 0 at the top.

    It is ranked among other rows that the ranker has not seen either.
    """
    known = spaced_sample(known, _KERNEL_ROWS, seed)
    rest = spaced_sample(rest, 2 * _KERNEL_ROWS, seed)
    seen, unseen = rest[::2], rest[1::2]
    folds, shares = np.arange(len(known)) % _MOST_FOLDS, []
    for fold in np.unique(folds):
        run.check()
        # The few rows like the known outliers may all have fallen outside this sample.
        ranker = Ranker(known[folds != fold], seen, seed, _TREES_IN_CHECK, extra_leaf_rows=0)
        scores = combined(ranker.scores(np.vstack([unseen, known[folds == fold]])))
        others, left_out = np.split(scores, [len(unseen)])
        shares += [(1 + np.sum(others >= score)) / (1 + len(others)) for score in left_out]
    return np.array(shares)


def beat_chance(ranks: np.ndarray) -> bool:
    """Return whether left-out ranks are higher than those of random rows, which are uniform.

    Either of two tests may show it. Fisher's method suits outliers of several kinds, of which only
    some rank very high. A z-test of the mean rank suits a table in which many hidden outliers crowd
    the top, so that all known ones rank fairly high. The ranks are not quite independent, so the
    level is approximate.
    """
    from scipy.stats import combine_pvalues, norm

    by_mean = norm.cdf(ranks.mean(), 0.5, (12 * len(ranks)) ** -0.5)
    return min(by_mean, combine_pvalues(ranks).pvalue) <= _SIGNIFICANCE
