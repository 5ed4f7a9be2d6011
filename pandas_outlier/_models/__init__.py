"""Explain why the user's model flags a row, by a counterfactual or by Shapley values.

`api` has the steps of a call. `estimators` works out how to call a fitted estimator, with
`training_rows` for detectors that remember their rows. `scorers` wraps that, or a function, in one
interface, `thread_safe` guards the calls, and `flags` finds the cutoff. `row_pool` builds and
scores changed rows, which is all that `shapley` needs.

`search` looks for the fewest changes that remove a flag. `donors` proposes their values from
unflagged rows, and `invariants` keeps them consistent with the table. `tables` and `sentences`
present the answers.

A *part* is what changes as a unit: one column, or all the columns of a category that `one_hot`
has recognized.
"""
