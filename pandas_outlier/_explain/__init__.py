"""Say why a flagged row stands out: what is most unusual about it, compared with the normal rows.

The user has already said that the row is an outlier, so the engine's test for errors is too strict
here. The answer starts from single cells, which is cheap at any width, and adds what they miss.

1. `departures` scores each cell against its own column. The cluster and subspace summaries use the
   same scores, so that all three agree about a row's most extreme cell.
2. `unusual_cells` calibrates those scores against the normal rows, and chooses the cells to name.
3. `relations` asks the engine about broken relations and time, and has `hidden_subspaces` search
   for combinations of ordinary values that no normal row has.
4. `reasons` merges the two kinds of finding, for `explain`, a baseline's `explain` and `report`.
5. `views` makes the sentences and tables, and `triage` groups the rows into types for a report.
"""
