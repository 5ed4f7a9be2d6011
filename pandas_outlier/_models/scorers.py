"""Ask a fitted model of any supported kind how odd some rows are. Higher is odder."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._warnings import quoted

# Of some rows, given which row of the user's frame each is a changed copy of.
Score = Callable[[pd.DataFrame, np.ndarray], np.ndarray]
_OnArrays = Callable[[Any, np.ndarray], Any]
# Among so many rows, one more copy of an outlier hardly moves a mean or a rank.
_ROWS_PER_COPY = 1_000


@dataclass(frozen=True, eq=False)
class Scorer:
    name: str
    score: Score
    cutoff: float | None  # The model flags rows above this, if it flags any by itself.
    scores: np.ndarray  # Of the frame's own rows.
    is_relative: bool = False  # A row's score depends on the other rows.


def is_function(model: Any) -> bool:
    return callable(model) and not hasattr(model, "fit")


def needed_columns(model: Any) -> list[Hashable] | None:
    names = getattr(model, "feature_names_in_", None)
    return None if names is None else list(names)


def make_scorer(model: Any, frame: pd.DataFrame, sign: int) -> Scorer:
    """`frame` has just the columns that the model gets."""
    if is_function(model):
        name = "The function"
        return _scorer(name, _checked(name, lambda rows, _: _call(model, rows), sign), None, frame)
    last, steps = model, []
    while hasattr(last, "steps"):
        steps += [step for _, step in last.steps[:-1] if step not in (None, "passthrough")]
        last = last.steps[-1][1]
    name = last.__name__ if isinstance(last, type) else type(last).__name__
    _check_fitted(last, name)
    takes_array = needed_columns(model) is None and all(isinstance(c, str) for c in frame.columns)
    if (width := getattr(model, "n_features_in_", frame.shape[1])) != frame.shape[1]:
        raise ValueError(
            f"{name} was fitted on {width} columns without names, and would get {frame.shape[1]}: "
            f"{quoted(frame.columns)}. Choose them, in order, with features=."
        )

    def encoded(rows: pd.DataFrame) -> Any:
        values = rows.to_numpy() if takes_array else rows.copy()
        for step in steps:
            values = step.transform(values)
        return values

    if hasattr(last, "negative_outlier_factor_") and not last.novelty:
        score = _checked(name, _beside(_LocalFactor(last, frame, encoded), encoded))
        return Scorer(name, score, 0.0, last.offset_ - last.negative_outlier_factor_)
    ask, cutoff = _way_to_ask(last, name)
    return _scorer(name, _checked(name, _beside(ask, encoded)), cutoff, frame)


def _call(function: Callable[[pd.DataFrame], Any], rows: pd.DataFrame) -> Any:
    """A function that sorts or groups may return its scores in another order."""
    answer = function(rows.reset_index(drop=True))
    if isinstance(answer, pd.Series | pd.DataFrame):
        labels = answer.index.get_level_values(-1)
        if labels.dtype.kind == "i" and np.array_equal(np.sort(labels), np.arange(len(rows))):
            return answer.iloc[np.argsort(labels)]
    return answer


def _scorer(name: str, score: Score, cutoff: float | None, frame: pd.DataFrame) -> Scorer:
    """A z-score or a rank is relative to the rows that it is given, so those must be the frame."""
    scores = score(frame, np.arange(len(frame)))
    oddest, finite = np.argsort(-scores, kind="stable")[:8], scores[np.isfinite(scores)]
    with suppress(ValueError):  # A few rows may have no spread to divide by.
        # Models that work in single precision differ a little from call to call.
        noise = 1e-4 * finite.std() if len(finite) else 0
        if np.allclose(score(frame.iloc[oddest], oddest), scores[oddest], 0, noise):
            return Scorer(name, score, cutoff, scores)
    return Scorer(name, partial(_in_the_frame, score, frame), cutoff, scores, is_relative=True)


def _in_the_frame(
    score: Score, frame: pd.DataFrame, rows: pd.DataFrame, origins: np.ndarray
) -> np.ndarray:
    """Each changed row takes its origin's place. Many copies of one would shift the scale."""
    copies = pd.Series(origins).groupby(origins).cumcount().to_numpy()
    turns, scores = copies // (1 + len(frame) // _ROWS_PER_COPY), np.empty(len(rows))
    both = pd.concat([frame, rows], ignore_index=True)
    places = np.append(np.arange(len(frame)), origins)
    for turn in range(turns.max(initial=-1) + 1):
        own = np.flatnonzero(turns == turn)
        taken = np.append(np.delete(np.arange(len(frame)), origins[own]), len(frame) + own)
        taken = taken[np.argsort(places[taken], kind="stable")]
        is_changed = taken >= len(frame)
        scores[taken[is_changed] - len(frame)] = score(both.iloc[taken], places[taken])[is_changed]
    return scores


def _beside(ask: _OnArrays, encoded: Callable[[pd.DataFrame], Any]) -> Score:
    return lambda rows, origins: ask(encoded(rows), origins)


def _check_fitted(model: Any, name: str) -> None:
    if isinstance(model, type) or not hasattr(model, "fit"):
        raise TypeError(_unknown(name))
    if not any(
        key.endswith("_") and not key.startswith("_") and value is not None
        for key, value in vars(model).items()
    ) or (_is_from_pyod(model) and not hasattr(model, "threshold_")):
        raise ValueError(f"This {name} is not fitted. Call its fit(...) first.")


def _is_from_pyod(model: Any) -> bool:
    return any(kind.__module__.startswith("pyod.") for kind in type(model).__mro__)


def _unknown(name: str) -> str:
    return (
        f"Cannot tell how {name} scores a row. Pass a fitted outlier detector, KMeans, "
        "GaussianMixture or DBSCAN, or a function from a frame to scores."
    )


def _way_to_ask(model: Any, name: str) -> tuple[_OnArrays, float | None]:
    from sklearn.base import OutlierMixin
    from sklearn.metrics import pairwise_distances_argmin_min
    from sklearn.neighbors import NearestNeighbors

    if _is_from_pyod(model):
        return lambda x, _: model.decision_function(
            x.to_numpy() if hasattr(x, "iloc") else x
        ), float(model.threshold_)
    if isinstance(model, OutlierMixin) and hasattr(model, "decision_function"):
        return lambda x, _: -model.decision_function(x), 0.0
    if hasattr(model, "core_sample_indices_"):
        if model.metric == "precomputed" or not len(model.core_sample_indices_):
            raise ValueError(
                "This DBSCAN has no core rows to measure from. Fit it on the columns themselves, "
                "with an eps large enough to find a cluster."
            )
        metric = {"metric": model.metric, "metric_params": model.metric_params, "p": model.p or 2}
        cores = NearestNeighbors(n_neighbors=1, **metric).fit(model.components_)
        return lambda x, _: cores.kneighbors(_bare(x))[0][:, 0], float(model.eps)
    if hasattr(model, "cluster_centers_") or hasattr(model, "subcluster_centers_"):
        if hasattr(model, "transform"):
            return lambda x, _: np.asarray(model.transform(x)).min(axis=1), None
        return lambda x, _: pairwise_distances_argmin_min(_bare(x), model.cluster_centers_)[1], None
    if hasattr(model, "score_samples"):
        return lambda x, _: -model.score_samples(x), None
    raise TypeError(_unknown(name))


def _bare(values: Any) -> Any:
    return values.to_numpy(dtype=float) if isinstance(values, pd.DataFrame) else values


class _LocalFactor:
    """Breunig's factor for changed rows, which must not count their old copy as a neighbor."""

    def __init__(
        self, model: Any, frame: pd.DataFrame, encoded: Callable[[pd.DataFrame], Any]
    ) -> None:
        self._model, self._k = model, model.n_neighbors_
        some = np.arange(0, len(frame), 1 + len(frame) // 500)
        distances, neighbors = model.kneighbors(n_neighbors=self._k)
        self._reaches = distances[:, -1]
        self._densities = self._density(distances, neighbors)
        is_own = len(frame) == model.n_samples_fit_ and np.allclose(
            self._others(encoded(frame.iloc[some]), some)[0],
            distances[some],
            1e-3,
            1e-3 * distances.mean(),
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
        return 1 / (np.maximum(distances, self._reaches[neighbors]).mean(axis=1) + 1e-10)

    def __call__(self, values: Any, origins: np.ndarray) -> np.ndarray:
        distances, neighbors = self._others(values, origins)
        factors = self._densities[neighbors].mean(axis=1) / self._density(distances, neighbors)
        return factors + self._model.offset_


def _checked(name: str, ask: Score, sign: int = 1) -> Score:
    def score(rows: pd.DataFrame, origins: np.ndarray) -> np.ndarray:
        try:
            answer = ask(rows, origins)
        except (ValueError, TypeError, KeyError) as error:
            raise ValueError(
                f"{name} cannot score this frame: {error!s:.300}\n"
                f"It gets {quoted(rows.columns)}. "
                "Pass the whole Pipeline, or the frame as the model was fitted on it."
            ) from error
        try:
            scores = np.asarray(pd.DataFrame(answer).to_numpy(dtype=float, na_value=np.nan))
        except (ValueError, TypeError):
            scores = np.empty((0, 0))
        if scores.shape != (len(rows), 1):
            raise ValueError(
                f"{name} must return one number for each row. For {len(rows):,} rows it returned "
                f"{type(answer).__name__} of shape {np.shape(answer)}."
            )
        if count := int(np.isnan(scores).sum()):
            raise ValueError(
                f"{name} returned NaN for {count:,} of {len(rows):,} rows. Fill in or drop the "
                "missing values, or have it return a number for them."
            )
        return sign * scores[:, 0]

    return score
