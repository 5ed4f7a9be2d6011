"""Rows in an empty corner of a subspace, though each of their values is ordinary."""
