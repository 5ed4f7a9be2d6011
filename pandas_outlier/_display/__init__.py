"""Provide what the text, pages and plots of all features share. Nothing is analyzed here.

- `values.py` writes values, labels and counts as text, and `characters.py` escapes control
  characters. `sections.py` lays out a summary.
- `query.py` writes conditions for `DataFrame.query`, and `plain.py` converts results for JSON.
- `html.py` renders the Jinja templates and embeds pictures, in the colors of `theme.py`.
- `canvas.py` makes and styles figures, `ruler.py` lays a column along an axis, and `roles.py`
  samples the rows to draw. The first two import matplotlib, so import them only when drawing.
"""
