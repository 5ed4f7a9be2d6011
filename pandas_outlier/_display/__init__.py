"""Provide what the text, pages and plots of all features share. Nothing is analyzed here.

- `values.py` writes values, labels and counts as text, and converts results for JSON.
- `description.py` lays out a summary, and samples the rows that a plot draws.
- `query.py` writes conditions for `DataFrame.query`.
- `html.py` renders the Jinja templates, and embeds pictures in a light and a dark theme.
- `canvas.py` makes and styles figures, and `ruler.py` lays a column along an axis. Both import
  matplotlib, so import them only when drawing.
"""
