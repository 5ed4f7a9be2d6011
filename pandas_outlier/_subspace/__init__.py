"""Find the few columns in which known outliers have few neighbors and normal rows have many.

This solves the problem of Kuo and Davidson, "A Framework for Outlier Description Using Constraint
Programming" (AAAI 2016). docs/method.md states it, and lists the departures from the paper. A row's
*count* is the number of rows within a radius of it, itself included. An outlier is *explained* if
its count is below `k_outlier`. A normal row is *contested* if its count is below `k_normal`, and
the *budget* (the paper's w_max) limits how many are.

The paper gives a solver one Boolean for each pair of rows. This package mostly works with
*k-distances*, the distances from a row to its k-th nearest neighbor: a count reaches k exactly when
the radius reaches the k-distance. Each file builds on those before it:

- `objectives.py` ranks solutions, and `catalog.py` lists the allowed subspaces.
- `problem.py` holds a call's input, and `scaled_problem.py` prepares it for one objective.
- `profile.py` holds a subspace's k-distances, and computes the best that it can do alone.
- `solution.py` gives chosen subspaces their radii, and `description.py` adds what is proved.
- `solvers/` chooses among profiles, and `search/` finds the subspaces worth a profile.
- `describe.py` is the entry point. `enumeration.py` lists all feasible subspaces instead.
- `model.py` applies a description to new rows, and `diagnostics/` assesses one.

Around these algorithms, `methods.py` has the public signatures, `options.py` checks the keywords,
and `api.py` reads the frame and runs a call. `results/` holds what users get back, `views/` its
text and plots, and `saved.py` its file format.
"""
