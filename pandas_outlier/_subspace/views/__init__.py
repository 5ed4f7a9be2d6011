"""Show a description as text and as plots. Each view takes the `ViewData` of `data.py`.

`summary.py` writes the text, with `places.py` for where the outliers lie, `examples.py` for single
rows and `advice.py` for what to try next. `plots.py` draws the rows and their neighbor counts.
"""
