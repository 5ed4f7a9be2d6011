"""Show rules as text, plots and filters.

- `data.py` holds the counts and samples that are shown.
- `text.py` writes a rule for a reader, `summary.py` the whole result, and `plots.py` draws it.
- `query.py` writes the rules for pandas. `sql.py` writes them for databases, with the names and
  literals of `sql_values.py` and the comparisons of `sql_dates.py`.
"""
