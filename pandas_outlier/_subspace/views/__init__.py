"""Show a description as text and as plots, from the view data in `data.py` alone.

`summary.py` writes the text, with `places.py` for where the outliers lie and `advice.py` for what
to try next. `plots.py` draws the rows and their neighbor counts.
"""
