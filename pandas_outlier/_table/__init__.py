"""Frames become arrays here. No other part of the package knows about dtypes."""
