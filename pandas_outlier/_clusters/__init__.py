"""Describe clusters and their outliers, after Gaurav Sood's note on interpreting outliers.

A *covariate* is a column that may be used, and a cluster's *features* are the few that were
selected for it. A *singleton* is a cluster of one row. A row's *reference cluster* is the one that
it is measured against: its own, or the nearest one if it is noise or its own is too small.

- `methods.py` has the public signatures, `options.py` their keywords, and `api.py` their steps.
- `membership.py` reads cluster labels, and `clustered_rows.py` pairs them with outlier scores.
- `reading.py` turns a frame into the `Clustering` of `clustering.py`, which unwraps times of day.
- `model.py` fits each cluster's statistics. `interpret` uses the note's plain ones.
- `scores.py` computes `score`, from the resistant centers and spreads of `spreads.py`.
- `heuristics.py` selects the features, with the design matrices and L1 fits of `regressions.py`.
- `description.py` works out what is said of a cluster: its features as `profile.py` compares them,
  its rule, and its worst rows. `views/` turns that into text, plots and a page.
- `results/` has the objects and tables that users get.
- `saved.py` writes and reads a model, after `redaction.py` has taken its identifiers out.
"""
