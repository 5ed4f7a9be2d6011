"""Fit a baseline on past rows, and judge later batches of rows against it.

`methods.py` has the signature of `fit`, `api.py` its steps, and `baseline.py` the result. A
baseline is a sample of real rows, which `history.py` chooses, and an engine that is fitted on them.
`saved.py` writes those rows to a file, after `redaction.py` has removed their identifiers.
`summary.py` describes them.

A batch goes through these steps:

1. `reading.py` reads it as the history was read, and reports columns that differ.
2. `later_dates.py` moves new dates back into the history's range, and `date_dependent.py` adjusts
   the columns that depend on them, so that being later does not make a row an outlier.
3. The engine checks each cell. `known_formats.py` drops its findings about formats that are common
   in the history too.
4. `verdict.py` runs the tests of `drift/` on the batch as a whole, and compares its share of
   suspect rows with that of held-out rows of the history.
5. `_audit` assembles the report.
"""
