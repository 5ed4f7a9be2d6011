"""Wrap a model or a function as a scorer of changed rows. Higher is more anomalous."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pandas_outlier._common.warnings import quoted
from pandas_outlier._models import estimators
from pandas_outlier._models.thread_safe import ThreadSafeCall

# Scores some rows, given which row of the user's frame each is a changed copy of.
Score = Callable[[pd.DataFrame, np.ndarray], np.ndarray]
# Among so many rows, one more copy of an outlier hardly moves a mean or a rank.
_ROWS_PER_COPY = 1_000
# So many of the oddest rows are scored apart, and the least odd one alone, to learn whether scores
# depend on the other rows.
_PROBED_ROWS = 8
# In single precision, scores differ from call to call by up to this share of their spread.
_NOISE = 1e-4


@dataclass(frozen=True, eq=False)
class Scorer:
    """Hold a scoring function, with the scores of the original rows and the model's cutoff."""

    name: str
    score: Score
    scores: np.ndarray  # Of the frame's own rows.
    cutoff: float | None = None  # The model flags rows above this, if it flags any by itself.
    predict: Score | None = None  # Gives 1 for the rows that the model flags.
    # If scores depend on the other rows: how many changed copies of one row a call may hold.
    copies: int | None = None

    @property
    def is_relative(self) -> bool:
        return self.copies is not None


def is_function(model: Any) -> bool:
    return callable(model) and not hasattr(model, "fit")


def make_scorer(model: Any, frame: pd.DataFrame, sign: int) -> Scorer:
    """Return a scorer for a fitted estimator, or for a function whose scores get this `sign`.

    `frame` has just the columns that the model gets. Each form of input is tried in turn, and the
    first error is raised if none works.
    """
    if is_function(model):
        ask = ThreadSafeCall(partial(_call, model), may_copy=False)
        return _probed("The function", partial(_checked, "The function", ask, sign), frame)
    estimators.check_usable(model, frame)
    errors = []
    for form in estimators.input_forms(model, frame):
        try:
            return _estimator_scorer(model, frame, form)
        except Exception as error:  # A step that was given the wrong form may fail in any way.
            errors.append(error)
    raise errors[0]


def _estimator_scorer(model: Any, frame: pd.DataFrame, form: estimators.Calls) -> Scorer:
    """Return a scorer that passes rows to the estimator through the conversion `form`."""
    name, reading = estimators.model_name(model), estimators.read_estimator(model, frame, form)

    def asking(calls: estimators.Calls) -> Score:
        """Return the chain of calls as a thread-safe function with validated output."""
        ask = ThreadSafeCall(partial(estimators.call_in_turn, calls), may_copy=True)
        return partial(_checked, name, ask, 1)

    scorer = _probed(name, asking(reading.score), frame)
    return replace(
        scorer,
        scores=scorer.scores if reading.fitted_scores is None else reading.fitted_scores,
        cutoff=reading.cutoff,
        predict=asking(reading.predict) if reading.predict else None,
    )


def _call(function: Callable[[pd.DataFrame], Any], rows: pd.DataFrame, _: np.ndarray) -> Any:
    """Call the user's function, and restore the order of its result if it sorted or grouped."""
    answer = function(rows.reset_index(drop=True))
    if isinstance(answer, pd.Series | pd.DataFrame):
        labels = answer.index.get_level_values(-1)
        if labels.dtype.kind == "i" and np.array_equal(np.sort(labels), np.arange(len(rows))):
            return answer.iloc[np.argsort(labels)]
    return answer


def _probed(name: str, score: Score, frame: pd.DataFrame) -> Scorer:
    """Return a scorer, after testing whether a row's score depends on the other rows.

    That is so for a z-score or a rank, and shows when a few rows score differently by themselves.
    Changed rows are then scored inside the whole frame. Several copies of one row may share a call
    only if two adjacent copies get the same score.
    """
    scores = score(frame, np.arange(len(frame)))
    order, finite = np.argsort(-scores, kind="stable"), scores[np.isfinite(scores)]
    agree = partial(np.allclose, rtol=0, atol=_NOISE * finite.std() if len(finite) else 0)
    ends = order[:_PROBED_ROWS], order[-1:]
    # A model may refuse so few rows, in any way.
    with suppress(Exception):
        if all(agree(score(frame.iloc[e].reset_index(drop=True), e), scores[e]) for e in ends):
            return Scorer(name, score, scores)
    in_place, copies = partial(_in_the_frame, score, frame), 1
    # Copies of a row stand side by side, which a difference or a rolling mean would notice.
    twice = order[[0, 0]]
    with suppress(Exception):
        if agree(*in_place(frame.iloc[twice], twice)):
            copies += len(frame) // _ROWS_PER_COPY
    return Scorer(name, in_place, scores, copies=copies)


def _in_the_frame(
    score: Score, frame: pd.DataFrame, rows: pd.DataFrame, origins: np.ndarray
) -> np.ndarray:
    """Return the scores of changed rows, each put in its original's place in the whole frame."""
    places = np.append(np.arange(len(frame)), origins)
    taken = np.delete(np.arange(len(places)), origins)
    taken = taken[np.argsort(places[taken], kind="stable")]
    whole = pd.concat([frame, rows], ignore_index=True).iloc[taken]
    scores = np.empty(len(places))
    scores[taken] = score(whole.set_axis(frame.index[places[taken]]), places[taken])
    return scores[len(frame) :]


def _checked(
    name: str, ask: Score, sign: int, rows: pd.DataFrame, origins: np.ndarray
) -> np.ndarray:
    """Return `sign` times the scores, or raise ValueError unless there is one number per row."""
    try:
        answer = ask(rows, origins)
    except (ValueError, TypeError, KeyError) as error:
        raise ValueError(
            f"{name} cannot score this frame: {error!s:.300}\n"
            f"It gets {quoted(rows.columns)}. "
            "Pass the whole Pipeline, or the frame as the model was fitted on it."
        ) from error
    try:
        table = pd.DataFrame(getattr(answer, "array", answer))  # A Series may have any name.
        scores = table.to_numpy(dtype=float, na_value=np.nan)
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
