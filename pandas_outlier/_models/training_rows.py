"""Score changed rows for a LocalOutlierFactor that has no method for new ones."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

# A sample of this size shows whether the frame is the one that the model was fitted on.
_COMPARED_ROWS = 500
# Distances may differ by this share, since the model may have worked in single precision.
_TOLERANCE = 1e-3
# scikit-learn adds this to a distance, for rows that are repeated.
_LEAST_DISTANCE = 1e-10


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
            self._others(encode(frame.iloc[some], some), some)[0],
            distances[some],
            _TOLERANCE,
            _TOLERANCE * distances.mean(),
        )
        if not is_own:
            raise ValueError(
                "A LocalOutlierFactor with novelty=False only knows the rows that it was fitted "
                "on, and this frame has others, or another order. Use that frame, or novelty=True."
            )

    def _others(self, values: Any, origins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        distances, neighbors = self._model.kneighbors(values, self._k + 1)
        order = np.argsort(neighbors == origins[:, None], axis=1, kind="stable")[:, : self._k]
        return np.take_along_axis(distances, order, 1), np.take_along_axis(neighbors, order, 1)

    def _density(self, distances: np.ndarray, neighbors: np.ndarray) -> np.ndarray:
        return 1 / (np.maximum(distances, self._reaches[neighbors]).mean(axis=1) + _LEAST_DISTANCE)

    def __call__(self, values: Any, origins: np.ndarray) -> np.ndarray:
        distances, neighbors = self._others(values, origins)
        factors = self._densities[neighbors].mean(axis=1) / self._density(distances, neighbors)
        return factors + self._model.offset_
