"""Read the columns that say which rows belong together: the context and the time."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from pandas_outlier._common.warnings import Notices, warn
from pandas_outlier._table.cells import note_near_levels, read_category, read_column
from pandas_outlier._table.column import Column, combined_codes
from pandas_outlier._table.field import Field
from pandas_outlier._table.names import Names

# With a lag-1 autocorrelation of ranks above this, the previous row is a good guide to a value.
_LEAST_AUTOCORRELATION = 0.5
# With this many rows, that threshold is three standard errors away from no correlation.
_LEAST_ROWS = 40
# A hint must be cheap, so it looks at no more rows than this.
_TRIED_ROWS = 5_000
# For the same reason, it looks at no more columns than this.
_TRIED_COLUMNS = 50


def with_index_levels(frame: pd.DataFrame, labels: Sequence[Hashable]) -> pd.DataFrame:
    """Return the frame with a column for each of the labels that only names an index level."""
    names = Names(frame)
    for label in labels:
        if isinstance(label, Hashable) and label not in names and label in frame.index.names:
            frame = frame.copy(deep=False)
            frame[label] = frame.index.get_level_values(frame.index.names.index(label))
            names = Names(frame)
    return frame


def read_context(frame: pd.DataFrame, names: Names, positions: Sequence[int]) -> tuple[Column, ...]:
    """Return the context columns at these positions. Text is never cast to numbers or dates."""
    notices, read = Notices(), []
    for j in positions:
        label, series = names.labels[j], frame.iloc[:, j]
        column = read_column(label, series, own := Notices())
        if column is None or column.field.was_text or column.is_category:
            # A context is always a label, whatever its text looks like.
            column = read_category(label, series)
            note_near_levels(column, own := Notices())
        notices.extend(own)
        read.append(names.with_clashes(column))
    notices.emit()
    return tuple(read)


def read_time(label: Hashable, series: pd.Series) -> Column:
    """Return the time column, or raise ValueError if its values have no order.

    An ordered category becomes the positions of its levels.
    """
    if isinstance(series.dtype, pd.CategoricalDtype) and series.dtype.ordered:
        codes, levels = series.cat.codes.to_numpy(), tuple(series.cat.categories)
        return Column(Field(label, "number", levels), np.where(codes < 0, np.nan, codes))
    notices = Notices()
    column = read_column(
        label, series.astype(object) if series.dtype == "category" else series, notices
    )
    notices.emit()
    if column is None or column.is_category:
        raise ValueError(
            f"time names {label!r}, which has no order. Convert it with pd.to_datetime, or make it "
            "numbers or an ordered category."
        )
    return column


def warn_of_missing_time(time: Column | None) -> None:
    if time is not None and time.missing.any():
        rows = f"{time.missing.sum():,} of {len(time.values):,} rows"
        warn(f"{time.label!r} is missing in {rows}, which are judged without regard to time.")


def hint_at_time(index: pd.Index, features: Sequence[Column], context: Sequence[Column]) -> None:
    """Warn that `time=` would help, if a numeric column is autocorrelated in time.

    The dates are those of the index, or else of the only date column. Rows are sorted by series and
    date, where a series is a group of the context, of the other index levels or of a category that
    looks like a series key. The statistic is the lag-1 autocorrelation of the ranks within each
    series. There is no hint if most neighboring rows have the same date.
    """
    if len(index) < _LEAST_ROWS:
        return
    levels = [index.get_level_values(i) for i in range(index.nlevels)]
    taken, groups = {column.label for column in context}, [column.values for column in context]
    dated = [
        level
        for level in levels
        if isinstance(level, pd.DatetimeIndex | pd.PeriodIndex) and level.name not in taken
    ]
    dates = [column for column in features if column.kind == "date"]
    if dated:
        groups += [pd.factorize(level)[0] for level in levels if level is not dated[0]]
        holder, name, times = "The index", dated[0].name, pd.factorize(dated[0], sort=True)[0]
        fix = 'df.rename_axis("date") and time="date"' if name is None else f"time={name!r}"
    elif len(dates) == 1:
        holder, times, fix = repr(dates[0].label), dates[0].values, f"time={dates[0].label!r}"
        if not context and (series := _series_key(dates[0], features)) is not None:
            groups, fix = [series.values], f"{fix} and context={series.label!r}"
    else:
        return
    rows = np.lexsort([times, *groups])[:_TRIED_ROWS]
    if np.mean(np.diff(times[rows]) == 0) > 0.5:
        return
    series_of = combined_codes([np.zeros(len(rows)), *(group[rows] for group in groups)])
    for column in [c for c in features if c.kind == "number" and not c.field.is_year][
        :_TRIED_COLUMNS
    ]:
        values = pd.Series(column.values[rows])
        shares = values.groupby(series_of).rank(pct=True)
        ranks = (shares - shares.groupby(series_of).transform("mean")).dropna().to_numpy()
        if len(ranks) >= _LEAST_ROWS and ranks[1:] @ ranks[:-1] > _LEAST_AUTOCORRELATION * (
            ranks @ ranks
        ):
            warn(
                f"{holder} holds dates, and {column.label!r} follows them: rows that are close in "
                f"time have similar values. To compare each with its neighbors in time, use {fix}."
            )
            return


def _series_key(dates: Column, features: Sequence[Column]) -> Column | None:
    """Return the category that tells apart several series on the same dates, or None.

    Nearly every pair of its level and a date must be unique, and at least half of the possible
    pairs must occur. Of several such columns, the one with the fewest levels is taken.
    """
    rows = len(dates.values)
    if (moments := len(pd.unique(dates.values))) > 0.9 * rows:
        return None
    fitting = [c for c in features if rows <= moments * len(c.field.levels) <= 2 * rows]
    for column in sorted(fitting, key=lambda column: len(column.field.levels))[:_TRIED_COLUMNS]:
        if combined_codes([dates.values, column.values]).max() > 0.95 * rows:
            return column
    return None
