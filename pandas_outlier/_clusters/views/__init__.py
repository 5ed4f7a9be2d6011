"""Show a selection as text and as plots. Its page holds both."""
