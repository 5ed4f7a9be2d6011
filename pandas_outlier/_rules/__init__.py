"""Learn a few readable rules that match the outliers and few normal rows.

The model is a rule set in disjunctive normal form: a row matches if it meets every condition of
some rule. A condition tests a *term*, which is a column or the difference, product or ratio of two.
Throughout, `tp` counts matched outliers (true positives) and `fp` matched normal rows (false
positives). The search is a heuristic, and proves no optimum.

- `methods.py` has the public signature, `options.py` checks it, and `api.py` reads the frame.
- `describe.py` chooses the objective and cross-validates. `problem.py` has the input and objective.
- `conditions.py` defines terms and conditions, and tests them on columns.
- `search.py` runs one search, in the next four steps.
- `terms.py` screens the terms, and `bins.py` discretizes them on a sample.
- `grow.py` grows candidate rules by beam search.
- `pool.py` chooses a set of them by swaps.
- `refine.py` optimizes the thresholds on all rows, and prunes.
- `chance.py` has the significance tests, and `rounding.py` makes thresholds readable.
- `summarize.py` uses the same search to summarize where given rows lie, without the tests.
- `results/` has what users get back, `views/` its text, plots and SQL, and `saved.py` its file.
"""
