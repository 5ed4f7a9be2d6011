"""Check a table as a whole, for repeated rows and for gaps in a regular series.

`run.py` is the entry point, and `finding.py` has the record that every check returns.
`duplicates.py` finds repeated rows, also by the columns that `other_columns.py` holds because the
engine does not read them. `regular_series.py` finds missing and repeated time points, except those
that `daylight_saving.py` explains.
"""
