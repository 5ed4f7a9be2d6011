"""Hold what users get back from a subspace search.

`description.py` is the result of `describe_subspace`, and `model.py` the part that is saved.
`tradeoff.py` solves the problem again under a series of budgets.
"""
