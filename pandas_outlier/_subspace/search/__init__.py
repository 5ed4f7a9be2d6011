"""Find the subspaces worth choosing among, and prove that none was missed.

The method is implicit enumeration, a form of branch and bound. Heuristics find a good solution
early, the *incumbent*. Every other subspace is then either kept or *refuted*: shown by an
optimistic bound to be of no use against the incumbent. A superset of a refuted subspace may still
be good, so each subspace is tested, but most need only a few rows.

- `search.py` runs the stages, within the shares of time in `schedule.py`. Start there.
- `beam.py` and `anneal.py` are the heuristics, and `exhaustive.py` is the enumeration.
- `pruning.py` says what a subspace must achieve. `screen.py` tests that on a few rows, with the
  loops in `kernels.py` that `compiling.py` compiles, and `verify.py` tests it on all rows.
- `pool.py` keeps the subspaces that pass, and `proof.py` derives the status and the bound.
- `frontier.py` chooses the budget, and `cache.py` shares work between searches of one problem.
"""
