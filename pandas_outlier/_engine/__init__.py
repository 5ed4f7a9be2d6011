"""Learn what is ordinary in a table, and say which cells are not, and why.

The features use this much of the engine:

- `reading.read_compared` reads a frame as `Rows`, with the `options` of the call.
- `Case.of` says which rows are the reference, and `Engine(case, scope)` learns from those.
  `Engine.for_table` does both for a frame that is compared with its own normal rows.
- `ranking.find_rows` ranks rows by suspicion. It returns `RowFindings`, with each row's findings.
- For rows that were flagged beforehand, `Engine.parts` gives the fitted checks, and `Reasoning`
  turns them into `RowFindings`.
- `views/` turns findings into sentences and tables.

A call takes these steps:

1. `coding` fits a robust scale to each column, and `cells` presents rows in that coded form.
2. `model` fits the checks, masks the cells that they reject, and fits again. Each file in `checks/`
   implements `protocol`, with the statistics in `fitting/`, `tail_model` and `group_statistics`.
   The checks in `rows/` judge whole rows. `subgroups` finds the rows that a check is wrong about,
   and `mirrored_errors` the checks that only see another column's error.
3. `evidence` turns the checks' scores into `-log p`, corrected for multiple testing.
4. `blame` decides which cell of a suspicious row is wrong, by trying a repair of each.
5. `reasoning` has the checks word their findings, with comparable rows from `findings/`.
   `diagnosis` names the entry error, out of `error_types`, and suggests a value.

Columns and rows are integer positions in the case: `j` is a column, `row` is a row of the case, `i`
is a row of the cells at hand, and a `slot` is a position in a list, such as that of the checks. NaN
is a missing value, or a score that a check cannot give. Infinity in a cell means that its value is
masked as unreliable. These terms recur:

- A *context* is a group of rows, such as one shop's, that the user wants compared only among
  themselves. It is given by the `context` columns.
- The *target* is the column that a check judges, and the *given* columns are its predictors.
- An *amount* is a number on its column's robust scale, and a *deviation* is a standardized
  residual: the amount less its predicted *center*, divided by the predicted *spread*.
- A *recording step* is a column's resolution, such as 0.01 for prices. A *width* is a spread
  measured in those steps, so that checks on a linear and on a log scale can be compared.
- A *part* is the rows that one model judges. Small contexts have a model of their own.
- Evidence is *clear* if it is statistically significant.
- A row's *peers* are the reference rows that a sentence compares it with.
"""
