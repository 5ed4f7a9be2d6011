"""Test whether a batch as a whole differs from the history of its feed.

All tests share one idea. The history is cut into periods as long as the batch (`periods.py`), and a
statistic of each period is forecast from the other periods. The batch has drifted if its own
forecast error is clearly larger than theirs (`backtest.py`). `groups.py` finds correlated rows,
which reduce the effective sample size, and `batch.py` holds the rows with their periods and groups.

Most statistics are the mean of a score for each row, which is called a `Measure`. `shares.py`
defines the measures for missing values, zeros and categories, `shifts.py` those for the center and
spread of numbers, and `shifted_dates.py` the one for the time of day. `changes.py` is the entry
point: it tests every measure, asks `segments.py` and `swaps.py` where a change lies, and reports
each cause once. `counts.py` tests the number of rows, and `repeats.py` the number of copies.

Throughout, `neg_log_p` is minus the natural log of a p-value, and 0 stands for "not significant".
"""
