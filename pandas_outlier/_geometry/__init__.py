"""Scaling, distances and neighbors: fitted on reference rows, asked about any rows."""
