"""The only place that says how much evidence, how grave, and whether a fix is sure."""
