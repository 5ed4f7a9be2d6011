"""Choose subspaces with constraint solvers.

- `cover.py` reduces the choice among verified subspaces to a series of covering problems.
- `request.py` defines one such problem, and the interface of a solver.
- `cpsat.py` (after `presolve.py`) and `csp.py` solve it exactly, and `greedy.py` heuristically.
- `pairwise.py` stands apart. It is the paper's own model, which chooses the columns too, and serves
  tables with few rows and too many columns to enumerate.
"""
