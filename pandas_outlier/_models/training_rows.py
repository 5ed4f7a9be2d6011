"""Score changed copies of the rows that a neighbor-based detector was fitted on.

In fitting, such a detector leaves each row out of its own neighbors. Its `decision_function` does
not, so it finds a training row less odd than its label says. The scorers here leave the original
row out again. They are called with the rows' values and with the positions of the originals.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

# A sample of this size shows whether the frame is the one that the model was fitted on.
_COMPARED_ROWS = 500
# Distances may differ by this share, since the model may have worked in single precision.
_TOLERANCE = 1e-3
# scikit-learn adds this to a distance, for rows that are repeated.
_LEAST_DISTANCE = 1e-10
# An ensemble keeps its rows this deep: in a list, of detectors, which each wrap a neighbor index.
_DEPTH = 4
# How PyOD's KNN combines the distances to a row's neighbors, by its `method`.
_KNN_METHODS: dict[str, Any] = {"largest": np.max, "mean": np.mean, "median": np.median}


def was_fitted_on(detector: Any, values: np.ndarray) -> bool:
    """Return whether a PyOD detector keeps exactly these rows, in this order, as its training data.

    Detectors keep them under various names, and ensembles spread the columns over their members.
    One that keeps no rows scores its training rows like any others, so it needs no special care.
    """
    kept = {
        column.tobytes()
        for array in _arrays_in(detector, _DEPTH)
        if array.ndim == 2 and len(array) == len(values) and array.dtype.kind in "biuf"
        for column in array.astype(float).T
    }
    return bool(kept) and all(column.tobytes() in kept for column in values.astype(float).T)


def _arrays_in(holder: Any, depth: int) -> Iterator[np.ndarray]:
    if isinstance(holder, np.ndarray):
        yield holder
    elif depth:
        members = holder if isinstance(holder, list) else getattr(holder, "__dict__", {}).values()
        for member in members:
            yield from _arrays_in(member, depth - 1)


def _other_neighbors(
    index: Any, values: Any, origins: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the distances and positions of each row's nearest neighbors, but for its original."""
    distances, neighbors = index.kneighbors(values, count + 1)
    order = np.argsort(neighbors == origins[:, None], axis=1, kind="stable")[:, :count]
    return np.take_along_axis(distances, order, 1), np.take_along_axis(neighbors, order, 1)


class LocalFactor:
    """Compute the local outlier factor (Breunig et al., 2000) of changed training rows.

    The factor is the neighbors' mean local reachability density divided by the row's own. A changed
    row does not count its original as a neighbor, and the training rows' densities are not updated.
    The model's `offset_` is added, so that scores above 0 are flagged.
    """

    def __init__(
        self, model: Any, frame: pd.DataFrame, encode: Callable[[pd.DataFrame, np.ndarray], Any]
    ) -> None:
        """Compute the training densities, and raise ValueError if `frame` was not fitted."""
        self._model, self._k = model, model.n_neighbors_
        some = np.arange(0, len(frame), 1 + len(frame) // _COMPARED_ROWS)
        distances, neighbors = model.kneighbors(n_neighbors=self._k)
        self._reaches = distances[:, -1]
        self._densities = self._density(distances, neighbors)
        is_own = len(frame) == model.n_samples_fit_ and np.allclose(
            _other_neighbors(model, encode(frame.iloc[some], some), some, self._k)[0],
            distances[some],
            _TOLERANCE,
            _TOLERANCE * distances.mean(),
        )
        if not is_own:
            raise ValueError(
                "A LocalOutlierFactor with novelty=False only knows the rows that it was fitted "
                "on, and this frame has others, or another order. Use that frame, or novelty=True."
            )

    def _density(self, distances: np.ndarray, neighbors: np.ndarray) -> np.ndarray:
        return 1 / (np.maximum(distances, self._reaches[neighbors]).mean(axis=1) + _LEAST_DISTANCE)

    def __call__(self, values: Any, origins: np.ndarray) -> np.ndarray:
        distances, neighbors = _other_neighbors(self._model, values, origins, self._k)
        factors = self._densities[neighbors].mean(axis=1) / self._density(distances, neighbors)
        return factors + self._model.offset_


class LeaveOneOut:
    """Score changed training rows for a PyOD detector, with KNN and LOF leaving the original out.

    The score is never below `decision_function`, so that `predict` confirms every cleared row.
    """

    def __init__(
        self, model: Any, frame: pd.DataFrame, encode: Callable[[pd.DataFrame, np.ndarray], Any]
    ) -> None:
        self._model, inner = model, getattr(model, "detector_", None)
        is_lof = hasattr(inner, "negative_outlier_factor_")
        self._factor = LocalFactor(inner, frame, encode) if is_lof else None

    def __call__(self, values: Any, origins: np.ndarray) -> np.ndarray:
        model = self._model
        if hasattr(model, "neigh_") and getattr(model, "method", None) in _KNN_METHODS:
            distances, _ = _other_neighbors(model.neigh_, values, origins, model.n_neighbors)
            return _KNN_METHODS[model.method](distances, axis=1)
        scores = model.decision_function(values)
        if self._factor is None:
            return scores
        return np.maximum(scores, self._factor(values, origins) - model.detector_.offset_)
