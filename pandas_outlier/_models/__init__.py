"""Explain why the user's model flags a row, with a sparse and plausible counterfactual.

`estimators` works out how to call a fitted estimator, with `training_rows` for one special case.
`scorers` wraps that, or a function, in one interface, and `borrowed` makes the calls thread-safe.
`donors` proposes replacement values from unflagged rows, `held` builds and scores the changed rows,
and `search` looks for the fewest changes that remove the flag.

A *part* is what changes as a unit: one column, or all the columns of a one-hot encoded category.
"""
