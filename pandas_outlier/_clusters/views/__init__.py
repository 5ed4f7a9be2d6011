"""Show a selection as text, as plots and as a page."""
