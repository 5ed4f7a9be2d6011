"""A baseline's history, and the adjustments that let new rows be checked against it.

`history` chooses the rows to keep, and joins new rows to them. Before the checks run, `later` moves
new dates back into the history's range, `followers` adjusts the columns that depend on the date,
and `seasons` hides calendar columns whose cycle the history has not completed. `folds` cuts the
history into folds, on which `replay` measures how many ordinary rows the checks flag.
"""
