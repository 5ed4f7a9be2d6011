"""Read which rows are outliers, and outlier scores."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_outlier._common import arguments
from pandas_outlier._common.arguments import as_list
from pandas_outlier._common.options import Flagging
from pandas_outlier._common.warnings import quoted, warn
from pandas_outlier._table import text
from pandas_outlier._table.cells import distinct_values, float_type, plain
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import level_text
from pandas_outlier._table.names import Names

# Flags that were saved as text are read with these words, in any case.
_WORDS = {"true": 1.0, "t": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "f": 0.0, "no": 0.0, "n": 0.0}
# One tail of a score is clearly the longer if it reaches this many times as far as the other.
_TAIL_RATIO = 1.3
# A small sample is skewed by chance, so this over the root of its size is added to that ratio.
_BY_CHANCE = 6.0


@dataclass(frozen=True, eq=False)
class Labels:
    """Hold masks of the outliers and of the normal rows. A row without a label is in neither."""

    outlier: np.ndarray
    normal: np.ndarray

    @property
    def known(self) -> np.ndarray:
        return self.outlier | self.normal


class RowValues(NamedTuple):
    """Hold a label or a score for each row of a frame."""

    series: pd.Series
    position: int | None  # This is their column's position, or None if they are not in the frame.

    @property
    def column(self) -> Hashable:
        return None if self.position is None else self.series.name


def row_values(frame: pd.DataFrame, names: Names, argument: str, given: Any) -> RowValues:
    """Return the values of an argument that is a column label, a Series or an array.

    A Series is aligned on the index. If it has the name and the values of a column, it counts as
    that column, which is then no feature.
    """
    if isinstance(given, Hashable | pd.DataFrame | dict | set):
        position = names.position(argument, given)
        return RowValues(frame.iloc[:, position], position)
    if not isinstance(given, pd.Series):
        if np.ndim(given) != 1 or len(given) != len(frame):
            raise ValueError(
                f"{argument} takes a column label, or one value for each of the {len(frame):,} "
                f"rows; got values of shape {np.shape(given)}."
            )
        return RowValues(pd.Series(given, name=argument).set_axis(frame.index), None)
    series = _aligned(given, frame.index, argument)
    if series.name is None:
        return RowValues(series.rename(argument), None)
    if series.name in names:
        position = names.position(argument, series.name)
        if frame.iloc[:, position].equals(series):
            return RowValues(series, position)
    return RowValues(series, None)


def _aligned(series: pd.Series, index: pd.Index, argument: str) -> pd.Series:
    """Return the Series in the order of this index, with a warning if it lacks some rows."""
    if series.index.equals(index):
        return series
    by_position = "If it is in the order of the rows, pass its .to_numpy()."
    if series.index.has_duplicates:
        raise ValueError(
            f"{argument} cannot be aligned with the frame: its index has repeats. {by_position}"
        )
    is_known = index.isin(series.index)
    if not is_known.any():
        raise ValueError(f"The index of {argument} has none of the frame's labels. {by_position}")
    if not is_known.all():
        warn(
            f"The index of {argument} lacks {(~is_known).sum():,} of the frame's labels, so it is "
            f"missing there. {by_position}"
        )
    return series.reindex(index)


def warn_if_made_from_a_feature(values: RowValues, features: Iterable[Column]) -> None:
    """Warn if a Series has the name of a feature, as `df.grade == 2` does, and so may leak."""
    name = values.series.name
    if values.position is None and any(column.label == name for column in features):
        warn(
            f"The Series that you passed is named like the column {name!r}, which is still used "
            "as a feature. If the Series was computed from that column, list it in ignore=."
        )


def read_labels(
    series: pd.Series,
    flagging: Flagging,
    needs_outliers: bool = True,
    may_be_reversed: bool = True,
    keeps_unlabelled: bool = False,
) -> Labels:
    """Return which rows are outliers and which are normal, from flags, labels or scores.

    Rows without a value are left out with a warning, or count as normal with `keeps_unlabelled`.
    Having no outliers is an error only with `needs_outliers`. With `may_be_reversed`, a score draws
    a warning if its other end looks like the outlying one.
    """
    outlier_value, top, threshold = flagging.outlier_value, flagging.top, flagging.threshold
    ways = {"outlier_value": outlier_value, "top": top, "threshold": threshold}
    given = [way for way, value in ways.items() if value is not None]
    if len(given) > 1:
        raise ValueError(f"{' and '.join(given)} contradict each other: pass only one.")
    name, sign = series.name, -1 if arguments.flag("ascending", flagging.ascending) else 1
    if top is not None or threshold is not None:
        known, outlier = _by_score(series, flagging, sign, may_be_reversed)
    elif sign < 0:
        raise ValueError("ascending=True is for a score: pass top= or threshold= with it.")
    else:
        known, outlier = _by_value(series, outlier_value)
    known |= keeps_unlabelled
    warn_of_missing(name, known)
    labels = Labels(outlier, known & ~outlier)
    if needs_outliers or outlier.any():
        check_labels(labels, f"{name!r}" + "".join(f" with {way}={ways[way]!r}" for way in given))
    return labels


def _by_score(
    series: pd.Series, flagging: Flagging, sign: int, may_be_reversed: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return masks of the rows that have a score, and of the outliers.

    `sign` is -1 if low scores mark the outliers, and otherwise 1.
    """
    scores = sign * read_scores(series)
    if flagging.top is not None:
        cutoff = _cutoff(scores, flagging.top, series.name, sign)
    elif arguments.is_number(flagging.threshold):
        # pandas too would compare in the scores' own precision.
        cutoff = sign * float(float_type(series)(flagging.threshold))
    else:
        raise ValueError(f"threshold must be a number; got {flagging.threshold!r}.")
    if may_be_reversed:
        _warn_of_the_other_end(scores[np.isfinite(scores)], series.name, sign)
    return ~np.isnan(scores), scores >= cutoff


def _by_value(series: pd.Series, outlier_value: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return masks of the rows that have a label, and of the outliers."""
    codes, distinct = distinct_values(series)
    blank = np.array([isinstance(v, str) and not v.strip() for v in distinct], dtype=bool)
    marked = np.zeros(len(distinct), dtype=bool)
    if outlier_value is None:
        marked[~blank] = _read_flags(series.name, distinct[~blank])
    else:
        marked[~blank] = _match_values(series.name, distinct[~blank], as_list(outlier_value))
    return np.append(~blank, False)[codes], np.append(marked, False)[codes]


def check_labels(labels: Labels, source: str) -> None:
    """Raise ValueError unless both classes occur, and warn if the outliers are the majority."""
    outliers, normal = int(labels.outlier.sum()), int(labels.normal.sum())
    if not outliers or not normal:
        lacking = "normal rows" if outliers else "outliers"
        blanks = " Rows without a label are left out. If they are normal, fill the label in."
        raise ValueError(
            f"There are no {lacking} according to {source}, but both outliers and normal rows are "
            f"needed.{'' if labels.known.all() else blanks}"
        )
    if outliers > normal:
        warn(
            f"There are more outliers ({outliers:,}) than normal rows ({normal:,}) according to "
            f"{source}. The labels may be reversed: pass outlier_value= to say which value marks "
            "an outlier."
        )


def read_scores(series: pd.Series) -> np.ndarray:
    """Return scores as floats with NaN for missing, and warn if they had to be cast."""
    name, series = series.name, plain(series)
    if series.dtype.kind in "iuf":
        return series.to_numpy(dtype=float, na_value=np.nan, copy=True)
    codes, distinct = distinct_values(series)
    numbers = np.array([_score(name, value) for value in distinct])
    if series.dtype == "category" or any(isinstance(v, str | bool | np.bool_) for v in distinct):
        warn(f"The outlier score {name!r} is not numeric, and was cast to numbers.")
    return np.append(numbers, np.nan)[codes]


def _score(name: Hashable, value: Any) -> float:
    """Return one cell of a score as a float, or raise ValueError if it is no number."""
    try:
        return float(value) if level_text(value) else np.nan
    except (TypeError, ValueError):
        raise ValueError(
            f"The outlier score {name!r} must be numeric, but holds {value!r}. "
            "Correct such values, or make them missing."
        ) from None


def warn_of_missing(name: Hashable, known: np.ndarray) -> None:
    if not known.all():
        warn(f"Left out {(~known).sum():,} of {len(known):,} rows: {name!r} is missing there.")


def _cutoff(scores: np.ndarray, top: Any, name: Hashable, sign: int) -> float:
    """Return the lowest of the `top` highest scores, and warn if further rows tie with it."""
    ranked = np.sort(scores[~np.isnan(scores)])[::-1]
    count = arguments.count_or_share("top", top, len(ranked))
    if not 0 < count < len(ranked):
        lacking = "normal rows" if count else "outliers"
        raise ValueError(f"top={top!r} leaves no {lacking} among the {len(ranked):,} scored rows.")
    cutoff = float(ranked[count - 1])
    if ranked[count] == cutoff:
        warn(
            f"top={top!r} falls among tied scores in {name!r}, so all "
            f"{(ranked >= cutoff).sum():,} rows at or {'above' if sign > 0 else 'below'} "
            f"{sign * cutoff:g} are outliers."
        )
    return cutoff


def _warn_of_the_other_end(scores: np.ndarray, name: Hashable, sign: int) -> None:
    """Warn if the scores have a clearly longer tail at the end that was taken to be normal.

    `scores` are oriented so that the highest are the outliers. Each tail is measured from the
    median to the 1st or 99th percentile, as in a quantile measure of skewness.
    """
    if len(scores) < 20:
        return
    # Dividing by 4 keeps the differences from overflowing.
    ranked, tail = np.sort(scores) / 4, max(2, len(scores) // 100)
    center, ratio = ranked[len(ranked) // 2], _TAIL_RATIO + _BY_CHANCE / np.sqrt(len(ranked))
    if center - ranked[tail - 1] > ratio * (ranked[-tail] - center) and ranked[-1] > center:
        taken, odd = ("highest", "low") if sign > 0 else ("lowest", "high")
        warn(
            f"The rows with the {taken} {name!r} are taken as outliers, but its {odd} end has the "
            f"longer tail. If {odd} scores mark the outliers, pass ascending={sign > 0}."
        )


def _as_flag(value: Any) -> float:
    """Return a value as a number, with 1 for words such as "yes", or NaN if it is no flag."""
    if isinstance(value, str):
        word = value.strip().lower()
        return float(word) if text.NUMBER.fullmatch(word) else _WORDS.get(word, np.nan)
    return float(value) if isinstance(value, Real | Decimal | np.bool_) else np.nan


def _read_flags(name: Hashable, distinct: np.ndarray) -> np.ndarray:
    """Return a mask of the distinct values that mark an outlier: 1 among 0/1, and -1 among -1/1."""
    flags = np.array([_as_flag(value) for value in distinct])
    found = set(flags.tolist())
    if not (found <= {0, 1} or found <= {-1, 1}):
        raise ValueError(
            f"Cannot tell which rows are outliers: {name!r} holds {quoted(distinct)}. "
            "For labels, pass outlier_value= (one value or a list). "
            "For a score, pass top= or threshold=."
        )
    marked = flags == (-1 if -1 in found else 1)
    if any(isinstance(value, str) for value in distinct):
        warn(f"Cast {name!r} from text: the outliers are the rows with {quoted(distinct[marked])}.")
    return marked


def _match_values(name: Hashable, distinct: np.ndarray, wanted: list[Any]) -> np.ndarray:
    """Return a mask of the distinct values that equal a wanted one, ignoring case and padding.

    A wanted value that does not occur draws a warning, or a ValueError if none does.
    """

    def folded(value: Any) -> str:
        return (level_text(value) or "").strip().casefold()

    spellings = np.array([folded(value) for value in distinct], dtype=object)
    exact, marked = np.zeros((2, len(distinct)), dtype=bool)
    absent = []
    for value in wanted:
        same = np.array([bool(found == value) for found in distinct], dtype=bool)
        alike = same | (spellings == folded(value))
        exact |= same
        marked |= alike
        if not alike.any():
            absent.append(value)
    if absent:
        message = f"outlier_value {quoted(absent)} is not in {name!r}: it holds {quoted(distinct)}."
        if not marked.any():
            raise ValueError(f"There are no outliers, since {message}")
        warn(message)
    if len(respelt := distinct[marked & ~exact]):
        warn(
            f"Rows of {name!r} with {quoted(respelt)} also count as outliers, "
            "since they differ from outlier_value only by case, spaces or type."
        )
    return marked
