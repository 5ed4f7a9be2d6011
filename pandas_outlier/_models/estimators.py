"""Work out how to get anomaly scores from a fitted estimator. Higher is more anomalous."""

from collections.abc import Callable, Hashable
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._common.warnings import quoted
from pandas_outlier._models.training_rows import LeaveOneOut, LocalFactor, was_fitted_on

Calls = list[Callable[..., Any]]  # The first gets a frame, and each other the result before it.


class Reading(NamedTuple):
    """Describe how to get scores and flags from one estimator."""

    score: Calls
    cutoff: float | None = None  # The model flags rows above this, if it flags any by itself.
    predict: Calls | None = None  # Gives True for the rows that it flags.
    fitted_scores: np.ndarray | None = None  # From fitting, if the frame is the training data.


def call_in_turn(calls: Calls, rows: pd.DataFrame, origins: np.ndarray) -> Any:
    values: Any = rows.copy()
    for call in calls:
        needs_origins = isinstance(call, LocalFactor | LeaveOneOut)
        values = call(values, origins) if needs_origins else call(values)
    return values


def model_name(model: Any) -> str:
    last = _steps(model)[-1]
    return last.__name__ if isinstance(last, type) else type(last).__name__


def needed_columns(model: Any) -> list[Hashable] | None:
    names = getattr(_entry(model), "feature_names_in_", None)
    return None if names is None else list(names)


def input_forms(model: Any, frame: pd.DataFrame) -> list[Calls]:
    """Return the input conversions to try, the likelier first: none, or one to an array."""
    entry = _entry(model)
    knows_width = hasattr(entry, "n_features_in_") and not hasattr(entry, "feature_names_in_")
    if knows_width and all(isinstance(label, str) for label in frame.columns):
        return [[_as_array], []]
    if any(hasattr(step, "feature_names_in_") for step in (entry, *_steps(model))):
        return [[]]
    return [[], [_as_array]]


def _steps(model: Any) -> list[Any]:
    """Return the estimators inside pipelines, searches and frozen wrappers, in order."""
    from sklearn.frozen import FrozenEstimator

    if isinstance(model, FrozenEstimator):
        return _steps(model.estimator)
    if hasattr(model, "best_estimator_"):
        return _steps(model.best_estimator_)
    named = getattr(model, "steps", None)
    members = _in_use(named) if isinstance(named, list | tuple) else []
    return [step for member in members for step in _steps(member)] or [model]


def _entry(model: Any) -> Any:
    """Return the estimator that sees the frame's own columns."""
    first = _steps(model)[0]
    side_by_side = _in_use(getattr(first, "transformer_list", []))
    return _entry(side_by_side[0]) if side_by_side else first


def _in_use(named: Any) -> list[Any]:
    return [member for _, member in named if member not in (None, "passthrough", "drop")]


def _as_array(values: Any) -> Any:
    """Return a frame as an array, with nullable numbers as floats and not as objects."""
    if not isinstance(values, pd.DataFrame):
        return values
    array = values.to_numpy()
    if array.dtype == object and all(dtype.kind in "biuf" for dtype in values.dtypes):
        return values.astype(float).to_numpy()
    return array


def check_usable(model: Any, frame: pd.DataFrame) -> None:
    """Raise an error unless the model is a fitted estimator that can score rows of this frame."""
    *earlier, last = _steps(model)
    name = model_name(model)
    if isinstance(last, type) or not hasattr(last, "fit"):
        raise _refusal(model)
    if not _is_fitted(last):
        raise ValueError(f"This {name} is not fitted. Call its fit(...) first.")
    # An earlier step may work out the distances, if the model can then judge new rows by them.
    ways = [getattr(last, way, None) for way in ("metric", "kernel", "affinity")]
    if "precomputed" in ways and not (earlier and hasattr(last, "decision_function")):
        raise ValueError(
            f"This {name} was fitted on precomputed distances, so it cannot judge a changed row. "
            "Fit it on the columns themselves."
        )
    if (width := getattr(_entry(model), "n_features_in_", frame.shape[1])) != frame.shape[1]:
        raise ValueError(
            f"{name} was fitted on {width} columns without names, and would get {frame.shape[1]}: "
            f"{quoted(frame.columns)}. Choose them, in order, with features=."
        )


def _is_fitted(last: Any) -> bool:
    """Return whether an estimator is fitted, assuming so if it follows no known convention."""
    from sklearn.base import BaseEstimator
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    if _is_from_pyod(last):
        return hasattr(last, "threshold_")
    try:
        if isinstance(last, BaseEstimator):  # Any other will say so when it is asked.
            check_is_fitted(last)
    except NotFittedError:
        return False
    return True


def _is_from_pyod(model: Any) -> bool:
    return any(kind.__module__.startswith("pyod.") for kind in type(model).__mro__)


def read_estimator(model: Any, frame: pd.DataFrame, form: Calls) -> Reading:
    """Return how to score rows with a PyOD detector, a scikit-learn detector or a clustering.

    `form` converts the frame to the model's input. The model is called as a whole where possible,
    and otherwise its last step is called on the output of the earlier ones.
    """
    from sklearn.base import OutlierMixin

    *earlier, last = _steps(model)
    # A sampler has no transform, and acts only in fitting.
    encode = [*form, *(step.transform for step in earlier if hasattr(step, "transform"))]
    if _is_from_pyod(last):
        # PyOD fits on arrays, and scikit-learn's pipelines refuse to call its older releases.
        return _read_pyod(last, frame, [*encode, _as_array])
    if hasattr(last, "negative_outlier_factor_") and not last.novelty:
        factor = LocalFactor(last, frame, partial(call_in_turn, encode))
        return Reading([*encode, factor], 0.0, None, last.offset_ - last.negative_outlier_factor_)
    if isinstance(last, OutlierMixin) and hasattr(model, "decision_function"):
        predict = (
            [*form, model.predict, partial(np.equal, -1)] if hasattr(model, "predict") else None
        )
        return Reading([*form, model.decision_function, np.negative], 0.0, predict)
    return _read_clustering(model, form, encode)


def _read_pyod(detector: Any, frame: pd.DataFrame, encode: Calls) -> Reading:
    """Return how to score rows with a PyOD detector.

    On its own training rows, the flags are its `labels_`, which may differ from `predict`.
    """
    cutoff, encoded = float(detector.threshold_), partial(call_in_turn, encode)
    if len(frame) == len(detector.decision_scores_):
        values = encoded(frame, np.arange(len(frame)))
        if isinstance(values, np.ndarray) and was_fitted_on(detector, values):
            score: Calls = [*encode, LeaveOneOut(detector, frame, encoded)]
            return Reading(score, cutoff, None, np.ravel(detector.decision_scores_))
    predict = [*encode, detector.predict] if hasattr(detector, "predict") else None
    return Reading([*encode, detector.decision_function], cutoff, predict)


def _read_clustering(model: Any, form: Calls, encode: Calls) -> Reading:
    """Return how to score rows with a clustering or a density model, or raise TypeError.

    DBSCAN scores by the distance to the nearest core point, and flags above `eps`. Models with
    centers score by the distance to the nearest one, and others by negated `score_samples`.
    """
    last = _steps(model)[-1]
    if hasattr(last, "core_sample_indices_"):
        if not len(last.core_sample_indices_):
            raise ValueError(
                "This DBSCAN has no core rows to measure from. Fit it with an eps large enough to "
                "find a cluster."
            )
        metric = {"metric": last.metric, "metric_params": last.metric_params, "p": last.p or 2}
        return Reading(encode + _distance_to(last.components_, **metric), float(last.eps))
    if hasattr(last, "cluster_centers_") or hasattr(last, "subcluster_centers_"):
        if hasattr(model, "transform"):
            return Reading([*form, model.transform, partial(np.min, axis=1)])
        return Reading(encode + _distance_to(last.cluster_centers_))
    if hasattr(model, "score_samples"):
        return Reading([*form, model.score_samples, np.negative])
    raise _refusal(model)


def _distance_to(points: Any, **metric: Any) -> Calls:
    from sklearn.neighbors import NearestNeighbors

    nearest = NearestNeighbors(n_neighbors=1, **metric).fit(points)
    return [_as_array, nearest.kneighbors, itemgetter(0)]


def _refusal(model: Any) -> TypeError:
    """Return the error for an unsupported model, with what to pass instead where that is known."""
    last, name = _steps(model)[-1], model_name(model)
    rows = "rows" if needed_columns(model) is None else f"rows[{needed_columns(model)}]"
    if hasattr(last, "classes_"):
        score = f"predict_proba({rows})[:, -1]"
        if not hasattr(model, "predict_proba"):
            score = f"decision_function({rows}).reshape(len(rows), -1)[:, -1]"
        return TypeError(
            f"{name} is a classifier, and does not say which class is the odd one. For the class "
            f"{quoted(last.classes_[-1:])}, pass `lambda rows: model.{score}` "
            "with top= or threshold=."
        )
    if hasattr(last, "labels_") and hasattr(last, "min_samples"):
        return TypeError(
            f"{name} cannot judge a changed row without clustering again. To have it do so, which "
            f"is slow, pass `lambda rows: sklearn.clone(model).fit_predict({rows}) < 0` "
            "with threshold=1."
        )
    if hasattr(last, "cv_results_"):
        return TypeError(f"This {name} kept no best model. Fit it with refit=True.")
    return TypeError(
        f"Cannot tell how {name} scores a row. Pass a fitted outlier detector, KMeans, "
        "GaussianMixture or DBSCAN, or a function from a frame to scores."
    )
